import type { TopLevelSpec } from "vega-lite";
import { formatNumber } from "../../messages/format.js";
import { COLOURS } from "../../output/chart/theme.js";
import { moneyOf } from "../../output/pull-request.js";
import type { Page } from "../../output/report/page.js";
import { type Costs, spanOfCosts } from "../../output/words/costs.js";
import { seedsText } from "../../output/words/settings.js";
import { maxOf } from "../../sim/statistics.js";
import type { Edge } from "./loads.js";
import { countsOnSpareCpu, type Plan } from "./plan.js";
import { asideNote, isResized, namesOf, planVerdict, plausibleRange, reachOf, times } from "./verdict.js";

const KINDS = [
  "as stated",
  "the bottleneck, lifted",
  "another limit, lifted",
  "an input off by half",
  "other plausible values",
];

const NARROW_WIDTH = 310;

interface Case extends Edge {
  label: string;
  kind: string;
  sizedHolds?: boolean | null;
}

function casesOf(plan: Plan): Case[] {
  const { holdsAt, failsAt, uncapped, lifts, binding, guesses, load, setAside, plausible } = plan;
  const sizedHolds = load?.needed?.confirmed;
  const aside = setAside.length > 0;
  const stated = { holdsAt, failsAt, label: "as stated", kind: KINDS[0] };
  const others = [
    ...(aside ? [{ ...stated, ...uncapped, label: "by the other expectations", sizedHolds }] : []),
    ...lifts.map((lift, index) => ({
      ...lift,
      label: `without ${namesOf(lift.limits, lift.stage)}`,
      kind: KINDS[index === 0 && binding.length > 0 ? 1 : 2],
    })),
    ...guesses.map((guess) => ({ ...guess, label: `if ${guess.input} is ${guess.value}`, kind: KINDS[3] })),
    ...(plausible.length > 0 ? plausibleRange(plan) : []).map((edge, index) => ({
      ...edge,
      label: `on the ${index === 0 ? "worst" : "best"} plausible values`,
      kind: KINDS[4],
    })),
  ];
  return [
    { ...stated, sizedHolds: aside ? undefined : sizedHolds && load?.needed?.passed },
    ...others.map((each) => ({ ...each, label: `${each.label}${aside ? " *" : ""}` })),
  ];
}

export function planTable(plan: Plan): string[][] {
  const sized = plan.load?.needed ? [`sized for ${times(plan.load.multiple)}`] : [];
  return [
    ["case", "passes up to", "fails at", ...sized],
    ...casesOf(plan).map((each) => [
      `${each.label}${each.kind === KINDS[1] ? " (the bottleneck)" : ""}`,
      each.holdsAt === null ? "-" : reachOf(each),
      each.failsAt === null ? "-" : times(each.failsAt),
      ...sized.map(() => (typeof each.sizedHolds === "boolean" ? (each.sizedHolds ? "passes" : "fails") : "")),
    ]),
  ];
}

export function planPage(plan: Plan, replay: string | undefined): Page {
  const { name, holdsAt, binding, stage, load } = plan;
  const note = asideNote(plan);
  const { needed } = load ?? {};
  const passed = load ? load.today.passed && !isResized(load) : (holdsAt ?? 0) >= 1;
  return {
    command: "plan",
    name,
    tone: passed ? "pass" : "fail",
    ...planVerdict(plan),
    figures: [
      { label: "Passes up to", value: reachOf(plan), detail: "the scenario's load" },
      {
        label: "Bottleneck",
        value: namesOf(binding) || (countsOnSpareCpu(plan) ? "not known" : "none found"),
        detail: stage ? `stage ${stage}` : countsOnSpareCpu(plan) ? "the CPU of the nodes is not stated" : undefined,
      },
      ...(load && needed
        ? [
            ...needed.targets.map(({ name: target, minReplicas, maxReplicas }) => ({
              label: `Replicas for ${times(load.multiple)}`,
              value: minReplicas === maxReplicas ? String(maxReplicas) : `${minReplicas} to ${maxReplicas}`,
              detail: needed.targets.length > 1 ? target : undefined,
            })),
            ...(needed.peak.vcpu
              ? [{ label: "Peak vCPU", value: formatNumber(needed.peak.vcpu), detail: "requested" }]
              : []),
          ]
        : []),
      ...costTiles(plan.costs),
    ],
    sections: [
      {
        title: "How much load passes",
        text: note ? [note] : undefined,
        chart: { file: "plan", spec: chartOf(plan, false), narrowSpec: chartOf(plan, true) },
      },
      { title: "Each case", table: planTable(plan) },
      ...(replay ? [{ title: "Replay", code: replay }] : []),
    ],
    warnings: plan.warnings,
    inputs: plan.inputs,
  };
}

export function costTiles(costs: Costs | null): Page["figures"] {
  if (!costs) return [];
  const [value, today] = [costs.planned ?? costs.today, costs.today].map((each) => moneyOf(each, costs.listPrices));
  return [{ label: `Cost of ${spanOfCosts(costs.seconds)}`, value, detail: `${today} at today's load` }];
}

/** On a narrow chart, each name stands above its bar. */
function chartOf(plan: Plan, narrow: boolean): TopLevelSpec {
  const { name, load, seed, seeds } = plan;
  const cases = casesOf(plan).map((each) => ({
    label: each.label,
    kind: each.kind,
    holds: each.holdsAt ?? 0,
    text: reachOf(each),
    description: `${each.label}: passes up to ${reachOf(each)}`,
  }));
  const lines = [
    { holds: 1, text: "today" },
    ...(load && load.multiple !== 1 ? [{ holds: load.multiple, text: "planned" }] : []),
  ];
  const most = maxOf([...cases, ...lines].map(({ holds }) => holds));
  const x = {
    field: "holds",
    type: "quantitative",
    title: "multiple of the load up to which it passes",
    scale: { domainMin: 0, domainMax: most * 1.15, nice: false },
    axis: { labelExpr: "datum.label + 'x'", tickCount: narrow ? 4 : 8 },
  } as const;
  const y = {
    field: "label",
    type: "nominal",
    title: null,
    sort: null,
    axis: narrow
      ? {
          labelLimit: NARROW_WIDTH,
          ticks: false,
          labelAlign: "left" as const,
          labelPadding: -4,
          labelOffset: -14,
          zindex: 1,
          grid: false,
        }
      : { labelLimit: 420, ticks: false, labelPadding: 6 },
  } as const;
  const colours = [COLOURS.ink, COLOURS.green, COLOURS.sky, COLOURS.grey, COLOURS.orange];
  const shown = KINDS.map((kind) => cases.some((each) => each.kind === kind));
  const scale = { domain: KINDS.filter((_, index) => shown[index]), range: colours.filter((_, index) => shown[index]) };
  return {
    title: narrow
      ? undefined
      : {
          text: `${name}: how much load it takes`,
          subtitle: [
            `Each bar changes one thing, on ${seedsText(seed, seeds)}.`,
            asideNote(plan)?.replaceAll("`", "") ?? [],
          ].flat(),
        },
    width: narrow ? NARROW_WIDTH : 560,
    height: { step: narrow ? 36 : 22 },
    data: { values: cases },
    layer: [
      {
        mark: { type: "bar", ...(narrow && { height: 14 }) },
        encoding: {
          x,
          y,
          description: { field: "description" },
          color: { field: "kind", title: null, scale, legend: { orient: "bottom", ...(narrow && { columns: 2 }) } },
        },
      },
      {
        data: { values: lines },
        mark: { type: "rule", color: COLOURS.red, strokeDash: [4, 3], aria: false },
        encoding: { x },
      },
      // Each name is on the side of its line that is away from the other.
      ...lines.map((line) => ({
        data: { values: [line] },
        mark: {
          type: "text",
          color: COLOURS.red,
          y: -8,
          align: lines.some(({ holds }) => holds > line.holds) ? "right" : "left",
        } as const,
        encoding: { x, text: { field: "text" } },
      })),
      { mark: { type: "text", align: "left", dx: 4 }, encoding: { x, y, text: { field: "text" } } },
    ],
  };
}
