// The stretches of a run on which the engines are most likely to differ.

import type { Result, Stretch, Table } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { maxOf, sum } from "../../sim/statistics.js";

/** The messages in all the stretches, which is about half a second of the exact engine. */
const MESSAGES = 3e6;
/** A stretch is this long, so that the autoscaler acts in it. At very high rates it shrinks to `shortest`. */
const SECONDS = { shortest: 60, least: 600, most: 7200 };
const MOST_MESSAGES_IN_ONE = 10e6;
/** The share of a stretch that comes before its hardest moment, in which the autoscaler gets there by itself. */
const LEAD = 2 / 3;

/** In order of time, and with no overlap: around the longest latency, the highest load, the most lost work and the largest scale-down. */
export function hardestStretches(scenario: Scenario, { targets }: Pick<Result, "targets">): Stretch[] {
  const { durationSeconds, cluster } = scenario;
  const tables = scenario.stages.map(
    (_, stage) => targets[scenario.targets.findIndex((each) => each.stage === stage)].timeline,
  );
  const [{ seconds }] = tables;
  const summed = (own: Table[], column: string): Float64Array =>
    seconds.map((_, row) => sum(own.map((table) => table[column][row] || 0)));
  const timelines = targets.map(({ timeline }) => timeline);
  const [rates, desired] = [summed(tables, "arrivalRate"), summed(timelines, "desired")];
  const drops = desired.map((count, row) => (desired[row - 1] ?? count) - count);
  const moments = [
    summed(tables, "latencyMax"),
    rates,
    summed(tables, "failed"),
    summed(timelines, "interrupted"),
    drops,
  ];
  const rows = moments.flatMap((values) => (maxOf(values) > 0 ? values.indexOf(maxOf(values)) : []));
  const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(most, value));
  const least = clamp(MOST_MESSAGES_IN_ONE / maxOf(rates), SECONDS.shortest, SECONDS.least);
  const length = Math.min(durationSeconds, clamp(MESSAGES / rows.length / maxOf(rates), least, SECONDS.most));
  const onSync = (time: number): number => Math.round(time / cluster.syncPeriodSeconds) * cluster.syncPeriodSeconds;
  const stretches: Stretch[] = [];
  for (const row of rows) {
    const fromSeconds = onSync(clamp(seconds[row] - LEAD * length, 0, durationSeconds - length));
    const toSeconds = Math.min(durationSeconds, fromSeconds + Math.max(cluster.syncPeriodSeconds, onSync(length)));
    if (stretches.every((other) => other.fromSeconds >= toSeconds || fromSeconds >= other.toSeconds))
      stretches.push({ fromSeconds, toSeconds });
  }
  return stretches.sort((a, b) => a.fromSeconds - b.fromSeconds);
}
