import { upperFirst } from "es-toolkit";
import { formatFigure } from "../../checks/judge.js";
import { FIGURES } from "../../engine/figures.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { RULES } from "../../lint/rules.js";
import { formatNumber, plural, roundShare } from "../../messages/format.js";
import { type Dot, scatterChart } from "../../output/chart/scatter.js";
import { moneyOf } from "../../output/pull-request.js";
import type { Page, Section } from "../../output/report/page.js";
import { cautionFor } from "../../output/report/shown-manifest.js";
import { costTitle, seedsText, settingsText, shortKey, shortValue } from "../../output/words/settings.js";
import type { Score } from "../../trials/score.js";
import { guardTable } from "./guards/words.js";
import { PATCH_FILE, type TunedManifest } from "./manifest.js";
import type { Tuning } from "./result.js";
import { headroomText, monthlyCostOf, tuneVerdict } from "./verdict.js";

export interface TuneAnswer {
  manifest?: TunedManifest;
  patch?: string;
  replay?: string;
  overTime?: Section["chart"];
  /** Whether to leave out the chart of all the policies that were tried. */
  isBrief?: boolean;
}

export function tunePage(tuning: Tuning, { manifest, patch, replay, overTime, isBrief }: TuneAnswer = {}): Page {
  const { name, guards, seed, rangeSeeds } = tuning;
  const table = rangeTable(tuning);
  const sections: (Section | undefined | false | "")[] = [
    overTime && { title: "Over time", chart: overTime },
    patch && { title: "The change", text: [`This is ${PATCH_FILE}.`], code: patch },
    manifest &&
      !manifest.isPart && {
        title: "The autoscaler",
        text: manifest.shown.changedLines.length > 0 ? ["The changed lines are marked."] : [],
        code: manifest.shown.text,
        changedLines: manifest.shown.changedLines,
        caution: manifest.shown.redacted ? cautionFor(manifest.file) : undefined,
      },
    table.length > 1 && {
      title: "Safe range",
      text: [
        `Each setting is moved alone, on ${seedsText(seed, rangeSeeds)}. A value is called not safe only if it fails more often than chance would explain. A figure in brackets is that of its worst seed.`,
      ],
      table,
      stacked: true,
    },
    guards.length > 0 && {
      title: "Guards",
      text: [
        "They apply in this order, and each cost is on top of those before it. `--guards`, `--churn` and `--headroom` change them.",
      ],
      table: guardTable(tuning),
      stacked: true,
    },
    !isBrief && { title: "The policies tried", chart: chartOf(tuning) },
    replay && { title: "Replay", code: replay },
  ];
  return {
    command: "tune",
    name,
    tone: toneOf(tuning),
    ...tuneVerdict(tuning, manifest),
    figures: tilesOf(tuning),
    sections: sections.filter((section) => typeof section === "object"),
    warnings: tuning.warnings,
    inputs: tuning.inputs,
  };
}

function toneOf({
  best,
  risks,
  doubts,
  interrupted,
  answerEngine,
  engineCheck,
  calibration,
  warnings,
}: Tuning): Page["tone"] {
  if (interrupted) return "neutral";
  if (!best) return "fail";
  const doubtful = (answerEngine === "batched" && !engineCheck?.agrees) || calibration?.fit === "poor";
  const refused = RULES.some(
    ({ name, severity }) => severity === "error" && warnings.some(({ code }) => code === name),
  );
  const isAtRisk = risks.some(({ serious, fix, kind }) => serious && !fix && kind !== "failsObjectives");
  return doubtful || refused || isAtRisk || doubts.length > 0 ? "warn" : "pass";
}

/** The tuned policy's figures, with today's below them. With no change, today's alone. */
function tilesOf(tuning: Tuning): Page["figures"] {
  const { today, best, outcome, costKey, waitKey, waitingChecked } = tuning;
  const tuned = outcome === "change" ? best : null;
  const tile = (
    label: string,
    read: (policy: Tuning["today"] | NonNullable<typeof best>) => string,
  ): Page["figures"][number] =>
    tuned
      ? { label, value: read(tuned), detail: `today ${read(today)}` }
      : { label, value: read(today), detail: "today" };
  return [
    today.costPerMonth === null
      ? tile(upperFirst(costTitle(tuning)), ({ figures }) => formatNumber(figures[costKey] ?? 0))
      : tile("Cost a month", ({ figures }) => moneyOf(monthlyCostOf(figures, tuning), hasListPrices(tuning.inputs))),
    ...(waitingChecked ? [tile(waitKey, ({ figures }) => formatFigure(waitKey, figures[waitKey] ?? null))] : []),
    ...(["pods.started", "replicas.changes", "replicas.max"] as const).map((key) =>
      tile(FIGURES[key].label, ({ figures }) => formatNumber(figures[key] ?? 0)),
    ),
    ...(waitingChecked ? [tile("Headroom", ({ headroom }) => headroomText(headroom, tuning))] : []),
  ];
}

export function rangeTable({ ranges, best, rangeSeeds }: Tuning): string[][] {
  const rows = ranges.map(({ key, value, safe, unsafe, uncertain }) => {
    const change = best?.changes.find((each) => each.key === key);
    const shown = safe.map((each) => shortValue(each.value));
    const highest = Math.max(...safe.map(({ extraCost }) => extraCost));
    return [
      shortKey(key),
      change ? (change.from === null ? "-" : shortValue(change.from)) : shortValue(value),
      shortValue(value),
      shown.length > 1 ? shown.join(", ") : "no other",
      shown.length > 1 ? `+${roundShare(highest)}` : "",
      uncertain
        .map((each) => `${shortValue(each.value)} ${each.why}, on ${each.seedsFailed} of ${each.seeds} seeds`)
        .join("; "),
      unsafe.map((each) => `${shortValue(each.value)} ${each.why}`).join("; "),
    ];
  });
  const head = [
    "setting",
    "today",
    "tuned",
    `safe on ${plural(rangeSeeds, "seed")}`,
    "most above the tuned cost",
    "may be chance",
    "not safe",
  ];
  const isUsed = (_: string, column: number): boolean => rows.some((row) => row[column]);
  return [head, ...rows].map((row) => row.filter(isUsed));
}

function chartOf({ name, tried, today, best, nearest, costKey, waitKey, inputs }: Tuning): Section["chart"] {
  const named = (label: string, score: Score | null): Dot[] =>
    score
      ? [
          {
            cost: score.figures[costKey] ?? 0,
            wait: score.figures[waitKey] ?? 0,
            label,
            name: label,
            passed: score.passed,
          },
        ]
      : [];
  const dots = tried.map(
    ({ settings, cost, wait, rejected }): Dot => ({
      cost,
      wait,
      label: `${settingsText(settings)}${rejected ? `: ${rejected}` : ""}`,
      passed: !rejected,
    }),
  );
  const once = tried.filter(({ seeds }) => seeds === 1).length;
  return scatterChart("tune", {
    costKey,
    waitKey,
    inputs,
    title: `${name}: the policies tried`,
    subtitle: `${once} of these ${tried.length} ran on only one seed. Runs that were stopped early are not drawn.`,
    dots: [
      ...dots,
      ...named("today", today),
      ...named("tuned", best?.changes.length ? best : null),
      ...named("nearest", nearest),
    ],
    verdicts: ["not ruled out", "rejected"],
    bound: today.expectations.find(({ key }) => key === waitKey)?.bound,
  });
}
