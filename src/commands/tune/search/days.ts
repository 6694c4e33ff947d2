// The days of a long scenario that the search runs on. They only guide it: the answer is confirmed on the whole.

import { chunk } from "es-toolkit";
import { summedColumn } from "../../../engine/fit.js";
import { stageTablesOf } from "../../../engine/scenario.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { invariant } from "../../../sim/invariant.js";
import { DAY } from "../../../sim/span.js";
import { maxOf, mean, minOf, sum } from "../../../sim/statistics.js";
import { Experiment } from "../../../trials/experiment.js";
import { throwIfErrors } from "../../../trials/score.js";
import { byMeasure, chooseStretches, only } from "../../../trials/stretches/choose.js";
import { type StartedStretch, startedAsIn } from "../../../trials/stretches/cut.js";
import { withMovedBounds } from "../moved-bounds.js";

/** With fewer days than this, choosing among them would save too little. */
const FEWEST_DAYS = 5;
/** Rises are measured over this time, which is about how long a fleet takes to follow one. */
const RISE_SECONDS = 600;

/**
 * In order: the day with the highest demand, the one with the steepest rise, the one on which work waited longest, and a
 * typical one. They start at the quietest hour, as today's policy stood there. A short scenario has none.
 */
export async function daysToSearch(whole: Experiment): Promise<StartedStretch[]> {
  const scenario = whole.scenarioOf({});
  const { durationSeconds, cluster, events } = scenario;
  if (durationSeconds < FEWEST_DAYS * DAY) return [];
  const [{ result }] = throwIfErrors([await whole.runner.run({ scenario, seedIndex: 0, keep: "timeline" })]);
  invariant(result !== undefined, "a trial keeps its timeline when it is asked to");
  const tables = stageTablesOf(
    scenario,
    result.targets.map(({ timeline }) => timeline),
  );
  const [{ seconds }] = tables;
  const demand = summedColumn(tables, "demand");
  const byHour = new Float64Array(24);
  for (const [row, at] of seconds.entries())
    if (at < DAY * Math.floor(durationSeconds / DAY)) byHour[Math.floor(at / 3600) % 24] += demand[row];
  const frame = {
    durationSeconds,
    lengthSeconds: DAY,
    stepSeconds: DAY,
    firstSeconds: 3600 * byHour.indexOf(minOf(byHour)),
  };
  const means = (within: number[]): number[] =>
    chunk(within, Math.ceil(RISE_SECONDS / 2 / cluster.syncPeriodSeconds)).map(mean);
  // A rise counts against the level that it starts from, but one from nearly nothing is not the hardest.
  const floor = mean([...demand]) / 4;
  const rise = (levels: number[]): number =>
    maxOf(levels.slice(2).map((level, index) => (level + floor) / (levels[index] + floor)));
  const criteria = [
    only(
      "best",
      byMeasure(seconds, demand, (within) => maxOf(means(within))),
    ),
    only(
      "best",
      byMeasure(seconds, demand, (within) => rise(means(within))),
    ),
    // An event can make a hard day of one with little demand.
    ...(events.length > 0
      ? [
          only(
            "best",
            byMeasure(seconds, summedColumn(tables, "latencyMax"), (within) => maxOf(within)),
          ),
        ]
      : []),
    only("middle", byMeasure(seconds, demand, sum)),
  ];
  return chooseStretches(frame, criteria)
    .sort((a, b) => a.fromSeconds - b.fromSeconds)
    .map((stretch) => startedAsIn(scenario, result, stretch));
}

/** The same policies on these days alone. Each bound keeps the room that today's policy has under it on the whole. */
export async function onDays(whole: Experiment, stretches: StartedStretch[], base: Settings = {}): Promise<Experiment> {
  const days = new Experiment(whole.runner, (settings) => whole.scenarioOf(settings), { stretches });
  const [home, here] = await Promise.all([whole, days].map(async (each) => (await each.trials(base, [0]))[0].figures));
  return days.of((settings) => withMovedBounds(whole.scenarioOf(settings), home, here));
}
