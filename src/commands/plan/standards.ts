// What a plan holds a load to where the scenario does not say, and on which engine.

import type { EngineCheck } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { leavesConcurrencyOpen } from "../../input/scenario/observed.js";
import { countUp, maxOf, roughly } from "../../sim/statistics.js";
import { firstEngine, QUICK_SECONDS } from "../../trials/engines/rule.js";
import { searchEngine } from "../../trials/engines/search.js";
import { Experiment } from "../../trials/experiment.js";
import { noWorseThan } from "../../trials/objectives.js";
import type { Runner } from "../../trials/runner.js";
import type { Score } from "../../trials/score.js";
import type { Trial } from "../../trials/trial.js";
import type { Variants } from "../../trials/variants.js";

/** Failures may grow with the load, and by chance. */
const FAILURES = { margin: 1.1, shareOfArrivals: 1e-4, least: 10 };
/** A figure below this share of its bound is far from it, even if the engines differ on it. */
const NEAR_BOUND = 0.1;

/** A service that sheds load keeps its latency, so its failures are bounded too. */
export function todaysService(trials: Trial[], scenario: Scenario, multiple = 1): string[] {
  const worst = (key: string): number => maxOf(trials.map(({ figures }) => figures[key] ?? 0));
  const failed = FAILURES.margin * worst("work.failed") + FAILURES.shareOfArrivals * worst("work.arrived");
  const bound = roughly(FAILURES.least + Math.max(1, multiple) * failed);
  const hasService = scenario.stages.some(({ service }) => service);
  return [...noWorseThan(trials, scenario), ...(hasService ? [`work.failed <= ${bound}`] : [])];
}

/** A load that is near its limit needs the exact engine, and these bounds are near by design. So one engine runs all. */
export async function withTodaysService(
  given: Variants,
  runner: Runner,
  seeds: number,
  multiple?: number,
): Promise<Variants> {
  const engine = await searchEngine(runner, given.today, QUICK_SECONDS.recommendation);
  const trials = await new Experiment(runner, given.scenarioOf).on(engine).trials({}, countUp(seeds));
  return given.having({
    expect: todaysService(trials, given.today, multiple),
    ...(engine === "batched" && { engine }),
  });
}

/**
 * A recording with no latency does not show that a pod can take more than it had, unless its backlog settles the concurrency.
 * So each maximum grows with the load.
 */
export function carriedMaximums(
  { calibration, observed, targets }: Scenario,
  today: Score,
  multiple = 1,
): Map<string, number> {
  const isUnchecked = calibration
    ? calibration.waitingChecked === false || (!observed.latency && leavesConcurrencyOpen(calibration))
    : observed.replicas && !observed.latency && !observed.backlog && !observed.visible;
  const peakOf = (name: string): number =>
    today.figures[`targets.${name}.replicas.max`] ?? today.figures["replicas.max"] ?? 0;
  return new Map(isUnchecked ? targets.map(({ name }) => [name, Math.ceil(multiple * peakOf(name))]) : []);
}

/** The exact engine would take minutes for each of many workloads. */
export function onQuickEngine(given: Variants, multiple = 1): Variants {
  const largest = given.with({ loadScale: (given.loaded.data.loadScale ?? 1) * Math.max(1, multiple) });
  return firstEngine(largest, QUICK_SECONDS.recommendation) === "batched" ? given.having({ engine: "batched" }) : given;
}

/** On the hardest stretches, and in what is expected of it. */
export function isNoWorseOnExact(check: EngineCheck | undefined, { expect }: Scenario): boolean {
  const isWorse = ({ key, agrees, exact, batched }: EngineCheck["figures"][number]): boolean =>
    !agrees && exact > batched && expect.some((each) => each.key === key && exact > NEAR_BOUND * each.value);
  return !check || (check.failsOnlyExact.length === 0 && !check.figures.some(isWorse));
}
