// The stretches of a run on which the engines are most likely to differ.

import { clamp } from "es-toolkit";
import type { Result, Table } from "../../engine/result.js";
import { type Scenario, stageTablesOf } from "../../engine/scenario.js";
import type { Span } from "../../sim/span.js";
import { maxOf, sum } from "../../sim/statistics.js";
import { aroundPeak, chooseStretches } from "../stretches/choose.js";

/** The messages in all the stretches, which is about half a second of the exact engine. */
const MESSAGES = 3e6;

/** A stretch is this long, so that the autoscaler acts in it. At very high rates it shrinks to `shortest`. */
const SECONDS = { shortest: 60, least: 600, most: 7200 };

const MOST_MESSAGES_IN_ONE = 10e6;

/** In order of time, and with no overlap: around the longest latency, the highest load, the most lost work and the largest scale-down. */
export function hardestStretches(scenario: Scenario, { targets }: Pick<Result, "targets">): Span[] {
  const { durationSeconds, cluster } = scenario;
  const timelines = targets.map(({ timeline }) => timeline);
  const tables = stageTablesOf(scenario, timelines);
  const [{ seconds }] = tables;
  const summed = (own: Table[], column: string): Float64Array =>
    seconds.map((_, row) => sum(own.map((table) => table[column][row] || 0)));
  const [rates, desired] = [summed(tables, "arrivalRate"), summed(timelines, "desired")];
  const drops = desired.map((count, row) => (desired[row - 1] ?? count) - count);
  const moments = [
    summed(tables, "latencyMax"),
    rates,
    summed(tables, "failed"),
    summed(timelines, "interrupted"),
    drops,
  ].filter((values) => maxOf(values) > 0);
  const least = clamp(MOST_MESSAGES_IN_ONE / maxOf(rates), SECONDS.shortest, SECONDS.least);
  const lengthSeconds = Math.min(durationSeconds, clamp(MESSAGES / moments.length / maxOf(rates), least, SECONDS.most));
  const frame = { durationSeconds, lengthSeconds, stepSeconds: cluster.syncPeriodSeconds };
  const criteria = moments.map((values) => aroundPeak(seconds, values));
  return chooseStretches(frame, criteria).sort((a, b) => a.fromSeconds - b.fromSeconds);
}
