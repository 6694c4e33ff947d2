// Which figures the pages show, and how they write them. Labels and units come from the engine's table.

import { figuresOf } from "../../checks/figures.js";
import { formatFigure } from "../../checks/judge.js";
import { LOSSES } from "../../checks/objectives.js";
import { type FigureKey, figureAt, meaningOf, PART_KEYS } from "../../engine/figures.js";
import type { Summary } from "../../engine/result.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatDuration } from "../../messages/format.js";
import { DAY } from "../../sim/span.js";
import type { Page } from "./page.js";

/** These are shown only if they are above 0. */
const IF_ANY: FigureKey[] = [...LOSSES, "pods.oomKilled", "pods.restarts"];
/** The figures that a reader weighs a policy by, the weightiest first. */
const KEY_FIGURES: FigureKey[] = [
  "endToEnd.p99",
  "wait.p99",
  "latency.p99",
  "cost",
  "pods.hours",
  ...IF_ANY,
  "replicas.max",
  "replicas.secondsAtMax",
  "replicas.mean",
  "replicas.changes",
  "wait.max",
  "pods.killed",
  "syncs.metricFailed",
  "work.redelivered",
  "work.retried",
  "work.unfinished",
  "nodes.hours",
];

const STAGE_FIGURES: FigureKey[] = ["wait.p99", "latency.p99", "pods.hours", "replicas.max"];

export const NO_PRICE =
  "The pods' requests are not known, so pod-hours stand for cost. Add the workload's manifest to see it as money.";

const MOST_TILES = 6;

/** With the name of its stage or target, if it is one's own. */
export function labelOf(key: string): string {
  const part = figureAt(key)?.part;
  return `${part ? `${part.name}: ` : ""}${meaningOf(key).label}`;
}

/** What a cost is counted in, and over how long. */
export function costNote({ inputs, durationSeconds }: Pick<Summary, "inputs" | "durationSeconds">): string {
  const currency = hasListPrices(inputs) ? "US dollars at list prices" : "the currency of your price";
  return `in ${currency}, for ${formatDuration(durationSeconds)}`;
}

export function figureText(key: string, amount: number | null | undefined): string {
  if (amount === null || amount === undefined) return "none";
  // Beside days, minutes are noise.
  const isLong = meaningOf(key).unit === "seconds" && amount > DAY;
  return formatFigure(key, isLong ? Math.round(amount / 3600) * 3600 : amount);
}

/** The 95% interval of a mean, or nothing if it has no width. No figure of a page can be below zero, so neither is this. */
function intervalText(key: string, mean: number, halfWidth = 0): string {
  if (!(halfWidth > 0)) return "";
  return halfWidth <= mean ? `± ${figureText(key, halfWidth)}` : `(0 to ${figureText(key, mean + halfWidth)})`;
}

/** The few figures that lead a run's report. A loss leads only if there was one. */
export function leadingFigures(summary: Summary): Page["figures"] {
  const figures = figuresOf(summary);
  const shown = KEY_FIGURES.filter((key) => figures.has(key) && (figures.get(key) || !IF_ANY.includes(key)));
  return shown.slice(0, MOST_TILES).map((key) => {
    const interval = summary.intervals?.[key];
    const details = [
      interval && intervalText(key, interval.mean, interval.high - interval.mean),
      key === "cost" && costNote(summary),
      key === "pods.hours" && summary.cost === undefined && "the requests are not known, so there is no cost",
    ];
    return {
      label: labelOf(key),
      value: figureText(key, figures.get(key)),
      detail: details.filter(Boolean).join(", "),
    };
  });
}

export function stageKeysOf({ stages = {} }: Summary): string[] {
  return Object.keys(stages).flatMap((name) => STAGE_FIGURES.map((key) => `${PART_KEYS.stage}.${name}.${key}`));
}

/** The key figures that a summary has, and those of each stage. */
export function keyFigures(summary: Summary): Record<string, number | null> {
  const figures = figuresOf(summary);
  return Object.fromEntries(
    [...KEY_FIGURES, ...stageKeysOf(summary)].flatMap((key) =>
      figures.has(key) ? [[key, figures.get(key) ?? null]] : [],
    ),
  );
}
