import type { Result, Summary } from "../engine/result.js";
import { type Scenario, withSeed } from "../engine/scenario.js";
import { Simulation, simulate } from "../engine/simulate.js";
import { Problems } from "../input/diagnostics.js";
import { type Cause, causeOf } from "./cause.js";
import { judge, type Outcome } from "./expectations.js";
import { meanSummary } from "./figures.js";

/** An expectation over all the seeds. `outcome` is that of the first seed to fail it, if one did. */
export interface Check {
  passed: boolean;
  seedsPassed: number;
  outcome: Outcome;
  seed: number;
  syncPhaseSeconds: number;
  cause?: Cause;
}

/** A scenario run on one or more seeds, and judged. */
export interface Study {
  scenario: Scenario;
  /** The first seed's, in full. */
  result: Result;
  /** The mean over the seeds. */
  summary: Summary;
  summaries: Summary[];
  checks: Check[];
}

export interface StudyOptions {
  seeds?: number;
  /** Whether every seed but the first also moves the first sync, so that no verdict rests on lucky timing. */
  varyPhase?: boolean;
  /** Whether the first seed keeps its decisions and pods. */
  detail?: boolean;
  /** The same scenario under other manifests, for expectations that say `baseline`. */
  baseline?: Scenario;
  /** Called now and then with the share of the work that is done. */
  onProgress?: (share: number) => void;
}

const STAGES = 50;

export function study(
  scenario: Scenario,
  { seeds = 1, varyPhase, detail = true, baseline, onProgress }: StudyOptions = {},
): Study {
  const needsBaseline = scenario.expect.some(({ baselineFactor }) => baselineFactor !== undefined);
  let first: Result | undefined;
  const runs = Array.from({ length: seeds }, (_, index) => {
    const variant = onSeed(scenario, index, varyPhase);
    const simulation = new Simulation(variant, { detail: detail && index === 0 }, true);
    for (let stage = 1; onProgress && stage < STAGES; stage++) {
      simulation.advance(stage / STAGES);
      onProgress((index + stage / STAGES) / seeds);
    }
    const result = simulation.finish();
    first ??= result;
    const base =
      baseline && needsBaseline ? simulate(onSeed(baseline, index, varyPhase), { detail: false }) : undefined;
    const problems = new Problems();
    const outcomes = scenario.expect.flatMap(
      (expectation) => problems.attempt(() => judge(expectation, result, base)) ?? [],
    );
    problems.throwIfErrors();
    return { variant, summary: result.summary, outcomes };
  });
  const result = first as Result;

  // A failing seed is run again, this time with its decisions, to find the cause.
  const detailed = new Map(detail ? [[runs[0], result]] : []);
  const checks = scenario.expect.map((_, index): Check => {
    const failures = runs.filter(({ outcomes }) => !outcomes[index].passed);
    const run = failures[0] ?? runs[0];
    const seedsPassed = seeds - failures.length;
    const passed = failures.length <= failuresAllowed(scenario, seeds);
    const check = {
      passed,
      seedsPassed,
      outcome: run.outcomes[index],
      seed: run.variant.seed,
      syncPhaseSeconds: run.variant.cluster.syncPhaseSeconds,
    };
    if (passed) return check;
    const full = detailed.get(run) ?? new Simulation(run.variant, {}, true).finish();
    detailed.set(run, full);
    return { ...check, cause: causeOf(check.outcome, scenario, full) };
  });
  const summaries = runs.map(({ summary }) => summary);
  return { scenario, result, summary: meanSummary(summaries), summaries, checks };
}

/** On how many of these seeds an expectation may fail. */
export function failuresAllowed({ passShare }: Scenario, seeds: number): number {
  return Math.floor((1 - passShare) * seeds + 1e-9);
}

export function onSeed(scenario: Scenario, index: number, varyPhase = false): Scenario {
  return withSeed(scenario, scenario.seed + index, varyPhase && index > 0 && scenario.cluster.phases === "aligned");
}
