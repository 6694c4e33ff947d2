// verify.html: each change's figures, and its series before and since.

import { compact, upperFirst } from "es-toolkit";
import { arrivalsOf } from "../../checks/risks/track.js";
import { type Series, timeOf, totalOf } from "../../input/recording/series.js";
import { plural } from "../../messages/format.js";
import { shellQuote } from "../../messages/text.js";
import type { Panel, TimeChart } from "../../output/chart/panel.js";
import { stackedSpec } from "../../output/chart/stack.js";
import { COLOURS } from "../../output/chart/theme.js";
import type { Page, Section } from "../../output/report/page.js";
import { countUp } from "../../sim/statistics.js";
import type { Verdict, Verified } from "./verdict.js";
import { amountText, backText, OUTCOMES, verifyHeadline, verifyTable } from "./words.js";

const UNITS = { seconds: "seconds", share: "percent", count: "count" } as const;
const NARROW_WIDTH = 300;

export function verifyPage(all: Verified[], patchCommand: string): Page {
  const verdicts = all.map(({ verdict }) => verdict);
  const has = (outcome: Verdict["outcome"]): boolean => verdicts.some((each) => each.outcome === outcome);
  return {
    command: "verify",
    name: all.length > 1 ? plural(all.length, "autoscaler") : verdicts[0].folder,
    tone: has("worse") ? "fail" : has("unknown") || has("notShipped") ? "warn" : "pass",
    verdict: [verifyHeadline(verdicts), ...(all.length === 1 ? [verdicts[0].reason] : [])],
    figures: [],
    sections: [
      ...(all.length > 1 ? [{ title: "Outcomes", table: verifyTable(verdicts) }] : []),
      ...all.map((each) => sectionOf(each, all.length > 1, patchCommand)),
    ],
    warnings: verdicts.flatMap(({ folder, diagnostics }) =>
      diagnostics.map((each) => ({ ...each, message: `${folder}: ${each.message}` })),
    ),
    inputs: [],
  };
}

function sectionOf({ verdict, shown, isListPrice }: Verified, needsReason: boolean, patchCommand: string): Section {
  const { folder, outcome, reason, figures, edits } = verdict;
  const rows = figures.map(({ label, unit, before, expected, predicted, actual, isWorse }) => [
    upperFirst(label),
    ...[before, expected, predicted].map((value) => amountText(unit, value, isListPrice)),
    amountText(unit, actual, isListPrice) + (isWorse ? " (worse)" : ""),
  ]);
  const chart = shown && chartOf(shown);
  const [spec, narrowSpec] = chart
    ? [undefined, NARROW_WIDTH].map((width) => stackedSpec(chart, `${folder}, before and since`, [], width))
    : [];
  return {
    title: `${folder}: ${OUTCOMES[outcome].toLowerCase()}`,
    text: [...(needsReason ? [reason] : []), ...backText(verdict)],
    table:
      rows.length > 0
        ? [["", "Before", "Old policy on the new traffic", "Predicted for the change", "Since the change"], ...rows]
        : undefined,
    chart: spec && { file: folder, spec, narrowSpec },
    code: edits.length > 0 ? `${patchCommand} --target ${shellQuote(folder)}` : undefined,
  };
}

function chartOf({ before, since, evidence, estimatedLoad, oldPolicy }: NonNullable<Verified["shown"]>): TimeChart {
  const { durationSeconds, startEpochSeconds } = before.scenario;
  const apart = (since.scenario.startEpochSeconds ?? Number.NaN) - (startEpochSeconds ?? Number.NaN);
  // A long time between the two would leave no room for either, so it is cut out, and the times are no longer dates.
  const isDated = apart >= 0 && apart <= 2 * (durationSeconds + since.scenario.durationSeconds);
  const offset = isDated ? apart : durationSeconds;
  const lineOf = (label: string, colour: string, series: Series, from: number, scale = 1): Panel["series"][number] => ({
    label,
    colour,
    style: "line",
    seconds: countUp(series.values.length + 1).map((index) => from + timeOf(series, index)),
    values: [...series.values, Number.NaN].map((value) => (Number.isFinite(value) ? scale * value : Number.NaN)),
  });
  const both = ([old, now]: Series[], scale = 1): Panel["series"] => [
    lineOf("before", COLOURS.grey, old, 0, scale),
    lineOf("since the change", COLOURS.blue, now, offset, scale),
  ];
  const modelled = (label: string, series: Series | undefined): Panel["series"] =>
    series ? [{ ...lineOf(label, COLOURS.orange, series, offset), style: "dashed" }] : [];
  const simulated = oldPolicy && {
    firstSeconds: 0,
    stepSeconds: since.scenario.cluster.syncPeriodSeconds,
    values: oldPolicy.desired,
  };
  const loads = [before, since].map(({ scenario }) => arrivalsOf(scenario));
  const eventful = evidence.flatMap(({ series, finding, ...each }) =>
    series && (finding !== "none" || each.unit === "seconds" || (!each.key.startsWith("above") && series.some(totalOf)))
      ? { ...each, series }
      : [],
  );
  const cores = compact([before.cores, since.cores]);
  const panels: Panel[] = [
    {
      id: "load",
      title: "Load",
      unit: "rate",
      height: 80,
      series: [...modelled("estimated", estimatedLoad), ...both(loads)],
    },
    {
      id: "replicas",
      title: "Replicas",
      unit: "count",
      height: 130,
      series: [...modelled("old policy, simulated", simulated), ...both([before.replicas, since.replicas])],
    },
    ...(cores.length === 2
      ? [{ id: "cores", title: "CPU of one pod", unit: "cores" as const, height: 80, series: both(cores) }]
      : []),
    ...eventful.map(({ key, label, unit, series }) => ({
      id: key,
      title: upperFirst(label),
      unit: UNITS[unit],
      height: 80,
      series: both(series, unit === "share" ? 100 : 1),
    })),
  ];
  return {
    durationSeconds: offset + since.scenario.durationSeconds,
    startEpochSeconds: isDated ? startEpochSeconds : undefined,
    panels: panels.filter(({ series }) => series.some(({ values }) => Array.from(values).some(Boolean))),
    marks: [],
  };
}
