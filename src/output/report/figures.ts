import { formatFigure } from "../../analysis/expectations.js";
import { figuresOf } from "../../analysis/figures.js";
import type { Summary } from "../../engine/result.js";

export interface Figure {
  /** In summary.json. */
  key: string;
  label: string;
  amount: number | null;
  value: string;
  detail?: string;
}

const LABELS = {
  "wait.p99": "Wait, p99",
  "wait.max": "Longest wait",
  "pods.hours": "Pod-hours",
  cost: "Cost",
  "replicas.max": "Peak replicas",
  "replicas.mean": "Mean replicas",
  "replicas.secondsAtMax": "Time at maximum",
  "replicas.changes": "Replica changes",
  "pods.killed": "Pods killed",
  "work.interrupted": "Jobs cut short",
  "work.failed": "Requests failed",
  "work.deadLettered": "Dead-lettered",
  "work.expired": "Expired",
  "work.unfinished": "Unfinished at the end",
  "nodes.hours": "Node-hours",
};
const MOST_TILES = 6;

/** The figures of a summary that a reader weighs a policy by. */
export function keyFigures(summary: Summary): Figure[] {
  const figures = figuresOf(summary);
  return Object.entries(LABELS).flatMap(([key, label]) => {
    const amount = figures.get(key);
    if (amount === undefined) return [];
    const interval = summary.intervals?.[key];
    const detail =
      interval && interval.high > interval.low ? `± ${formatFigure(key, interval.high - interval.mean)}` : undefined;
    // Beside days, minutes are noise.
    const shown = key.endsWith("AtMax") && amount && amount > 86_400 ? Math.round(amount / 3600) * 3600 : amount;
    return [{ key, label, amount, value: shown === null ? "none" : formatFigure(key, shown), detail }];
  });
}

/** The few that lead the report. A loss leads only if there was one. */
export function leadingFigures(summary: Summary): Figure[] {
  const all = keyFigures(summary);
  const first = all.filter(
    ({ key, amount }) =>
      ["wait.p99", "pods.hours", "cost", "replicas.max", "replicas.secondsAtMax"].includes(key) ||
      (/^work\.(?!unfinished)/.test(key) && amount !== 0),
  );
  const chosen = [...new Set([...first, ...all])].slice(0, MOST_TILES);
  return all.filter((figure) => chosen.includes(figure));
}
