// The few lines that say how a run went, for the terminal, the report and CI alike.

import { describeOutcome, formatFigure } from "../../checks/judge.js";
import type { Summary } from "../../engine/result.js";
import type { InputRecord, Scenario } from "../../engine/scenario.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatDuration, formatNumber, formatShare, plural } from "../../messages/format.js";
import type { Check } from "../../trials/study.js";
import { backtestLines } from "./backtest.js";
import { uncertaintyLines } from "./calibration.js";

export function headlineOf(summary: Summary): string {
  return `${summary.name}: ${methodOf(summary)}`;
}

export function methodOf({ mode, engine, durationSeconds, seed, seeds }: Summary): string {
  const chance = seeds > 1 ? `mean of seeds ${seed} to ${seed + seeds - 1}` : `seed ${seed}`;
  return `${mode === "replay" ? "replay" : "closed loop"} of ${formatDuration(durationSeconds)}, ${chance}${engineNote(engine)}`;
}

/** For the end of a headline. The exact engine goes without saying. */
function engineNote(engine: Summary["engine"] | undefined): string {
  return engine === "batched" ? ", batched engine" : "";
}

/** A stated price has no currency. */
export function moneyText(amount: string, inputs: InputRecord[]): string {
  return hasListPrices(inputs) ? `$${amount.replace(/^\d+\.\d(?!\d)/, "$&0")} at list prices` : `cost ${amount}`;
}

function replicaRange({ min, max }: Summary["replicas"]): string {
  return min === max ? `always ${formatNumber(min)}` : `${formatNumber(min)} to ${formatNumber(max)}`;
}

/** Each is a label and a line of plain text. */
export function verdictOf(summary: Summary): [string, string][] {
  const { replicas, pods, work, wait, latency, endToEnd, nodes, cost, peak, backtest, durationSeconds } = summary;
  const stages = Object.keys(summary.stages ?? {});
  const figure = (key: string, value: number | null): string => {
    const interval = summary.intervals?.[key];
    const half = interval ? interval.high - interval.mean : 0;
    const wide = interval && half > interval.mean && ` (0 to ${formatFigure(key, interval.high)})`;
    const spread = wide || (half > 0 ? ` ± ${formatFigure(key, half)}` : "");
    return value === null ? "none" : `${formatFigure(key, value)}${spread}`;
  };
  const list = (...parts: (string | false | 0 | undefined | null)[]): string => parts.filter(Boolean).join(", ");
  const count = (value: number, what: string): string | false => value > 0 && `${formatNumber(value)} ${what}`;
  const atMax =
    replicas.secondsAtMax > 0 &&
    `at the maximum for ${formatDuration(replicas.secondsAtMax)} (${formatShare(replicas.secondsAtMax / durationSeconds)})`;
  const lines: [string, string][] = [
    [
      "replicas",
      list(
        replicaRange(replicas),
        `mean ${figure("replicas.mean", replicas.mean)}`,
        plural(replicas.changes, "change"),
        atMax,
      ),
    ],
    [
      "pods",
      list(
        `${figure("pods.hours", pods.hours)} pod-hours`,
        cost !== undefined && moneyText(figure("cost", cost), summary.inputs),
        `${formatNumber(pods.started)} started`,
        count(pods.killed, "killed"),
        pods.oomKilled > 0 && plural(pods.oomKilled, "OOM kill"),
        pods.restarts > 0 && plural(pods.restarts, "restart"),
        peak.vcpu && `peak ${formatNumber(peak.vcpu)} vCPU`,
        nodes && `${formatNumber(nodes.hours)} node-hours on up to ${plural(nodes.max, "node")}`,
      ),
    ],
  ];
  if (work && wait && latency) {
    const setbacks = (["interrupted", "redelivered", "expired", "failed", "unfinished"] as const).map((key) =>
      count(work[key], key),
    );
    lines.push([
      "work",
      list(
        `${formatNumber(work.completed)} of ${formatNumber(work.arrived)} completed`,
        ...setbacks,
        count(work.deadLettered, "dead-lettered"),
      ),
    ]);
    lines.push([
      "wait",
      list(
        `p50 ${figure("wait.p50", wait.p50)}`,
        `p99 ${figure("wait.p99", wait.p99)}`,
        `max ${figure("wait.max", wait.max)}`,
        `latency p99 ${figure("latency.p99", latency.p99)}`,
      ),
    ]);
    if (endToEnd && stages.length > 1)
      lines.push([
        "in all",
        `from the first stage to the last, p50 ${figure("endToEnd.p50", endToEnd.p50)}, p99 ${figure("endToEnd.p99", endToEnd.p99)}`,
      ]);
  } else {
    lines.push([
      "wait",
      "not known, because a replayed metric does not react to the pods. Add `load` to simulate waiting.",
    ]);
  }
  if (backtest) lines.push(...backtestLines(backtest, summary.mode === "closed-loop"));
  const targets = Object.entries(summary.targets);
  for (const [name, own] of targets.length > 1 ? targets : []) {
    lines.push([
      name,
      list(
        `${replicaRange(own.replicas)} replicas`,
        `${formatNumber(own.pods.hours)} pod-hours`,
        count(own.pods.killed, "killed"),
        own.pods.restarts > 0 && plural(own.pods.restarts, "restart"),
      ),
    ]);
  }
  return [...lines, ...uncertaintyLines(summary)];
}

/** How a check came out, with the seeds if there are several. */
export function describeCheck(
  { outcome, seedsPassed, seed }: Check,
  seeds: number,
  scenario: Pick<Scenario, "startEpochSeconds" | "inputs">,
): string {
  if (seeds === 1) return describeOutcome(outcome, scenario);
  return seedsPassed === seeds
    ? `passes on all ${seeds} seeds`
    : `passes on ${seedsPassed} of ${seeds} seeds; on seed ${seed}, ${describeOutcome(outcome, scenario)}`;
}
