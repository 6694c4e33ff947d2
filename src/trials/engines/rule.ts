// The one rule for `engine: auto`. docs/reference/engines.md states it for users.

import { canBatch, estimateSeconds } from "../../engine/engine-limits.js";
import { nearFailuresOf } from "../../engine/near-failures.js";
import type { Result, Table } from "../../engine/result.js";
import { type Engine, type Scenario, withSeed } from "../../engine/scenario.js";
import { type SimulateOptions, Simulation } from "../../engine/simulate.js";
import { RUN_LIMITS } from "../../models/limits.js";
import { checkBacklog } from "../../models/work/exact/line.js";
import { invariant } from "../../sim/invariant.js";
import { maxOf } from "../../sim/statistics.js";
import type { Ceiling } from "../watch.js";
import { advance, atOnce, finished, type Steps, type Stopped } from "./advance.js";
import { checkWithExact, requireExactFits } from "./exact-check.js";
import { type BatchedRun, nearLimit } from "./near-limit.js";

/** The exact engine keeps a run that takes it at most this many seconds: a run that is reported, one of a search's hundreds, or one that only guides a recommendation. */
export const QUICK_SECONDS = { verdict: 5, search: 1, recommendation: 0.1 };
/** With its check, the batched engine gains nothing unless it is this many times as fast. */
const LEAST_SPEED_UP = 3;

export interface RuleOptions {
  /** Default: that of a verdict. */
  quickSeconds?: number;
  /** A run that needs the exact engine for longer than this is refused. */
  mostSeconds?: number;
  /** Whether to keep every decision and pod, and whether a long run may pack them. */
  detail?: boolean;
  mayPack?: boolean;
  /** They stop only a run that needs no check. */
  ceilings?: Ceiling[];
}

export type Ran = { result: Result; baseline?: Result; stopped?: undefined } | { stopped: Stopped };

/** The engine that runs it first. The times are estimated from the scenario alone, so this is the same on every machine. */
export function firstEngine(scenario: Scenario, quickSeconds = QUICK_SECONDS.verdict): Engine {
  if (scenario.stages.length === 0) return "exact";
  if (scenario.engine !== "auto") return scenario.engine;
  const seconds = estimateSeconds(scenario, "exact");
  const gains = seconds > quickSeconds && seconds > LEAST_SPEED_UP * estimateSeconds(scenario, "batched");
  return gains && canBatch(scenario) ? "batched" : "exact";
}

/** Roughly how long one run takes, unless the exact engine has to decide. */
export function expectedSeconds(scenario: Scenario): number {
  return estimateSeconds(scenario, firstEngine(scenario));
}

/** Runs a scenario. The same scenario and seed always give the same result. */
export function simulate(
  scenario: Scenario,
  { seed = scenario.seed, engine = scenario.engine, detail = true }: SimulateOptions = {},
): Result {
  const ran = atOnce(runByRule(withSeed({ ...scenario, engine }, seed), undefined, { detail }));
  invariant(!ran.stopped, "a run with no ceiling comes to its end");
  return ran.result;
}

/** Runs a scenario and its baseline, both on one engine. */
export function* runByRule(scenario: Scenario, baseline: Scenario | undefined, options: RuleOptions): Steps<Ran> {
  const both = baseline ? [scenario, baseline] : [scenario];
  const batches = both.every((each) => firstEngine(each, options.quickSeconds) === "batched");
  if (!batches || scenario.engine !== "auto")
    return yield* runOn(batches ? "batched" : "exact", scenario, baseline, options);

  const own = yield* checkedRun(scenario, options);
  const other = baseline && own.check.agrees ? yield* checkedRun(baseline, {}) : undefined;
  const check = other && !other.check.agrees ? other.check : own.check;
  if (check.agrees) check.nearLimit = nearLimit(own, other);
  const tablesOf = ({ result }: BatchedRun): Table[] => result.targets.map(({ timeline }) => timeline);
  const failures = [own, other].flatMap((run) =>
    run ? nearFailuresOf(run.simulation.world.scenario, tablesOf(run)) : [],
  );
  check.nearFailures = [...new Set(failures)];
  const ran =
    check.agrees && check.nearLimit.length + check.nearFailures.length === 0
      ? { result: own.result, baseline: other?.result }
      : yield* runOn("exact", scenario, baseline, options);
  if (!ran.stopped) ran.result.summary.engineCheck = check;
  return ran;
}

/** A run on the batched engine, with its check. */
export function* checkedRun(scenario: Scenario, { detail = false, mayPack }: RuleOptions): Steps<BatchedRun> {
  const simulation = new Simulation(scenario, { engine: "batched", detail }, mayPack);
  const result = yield* finished(simulation);
  // Past this, the exact engine could check nothing.
  for (const { timeline } of result.targets) {
    const deepest = maxOf(timeline.visible);
    checkBacklog(deepest, timeline.seconds[timeline.visible.findIndex((depth) => depth >= RUN_LIMITS.backlog)]);
  }
  return { simulation, result, check: yield* checkWithExact(scenario, result) };
}

function* runOn(engine: Engine, scenario: Scenario, baseline: Scenario | undefined, options: RuleOptions): Steps<Ran> {
  const { detail = false, mayPack, ceilings, mostSeconds } = options;
  if (engine === "exact" && scenario.engine === "auto" && scenario.stages.length > 0)
    requireExactFits(scenario, mostSeconds);
  const simulation = new Simulation(scenario, { engine, detail }, mayPack);
  const stopped = yield* advance(simulation, (share) => (baseline ? share / 2 : share), ceilings);
  if (stopped) return { stopped };
  const result = simulation.finish();
  if (!baseline) return { result };
  const other = new Simulation(baseline, { engine, detail: false });
  yield* advance(other, (share) => (1 + share) / 2);
  return { result, baseline: other.finish() };
}
