// One run of one scenario on one seed, cut down to what is worth sending between threads.

import type { Cause } from "../checks/cause.js";
import { figuresOf } from "../checks/figures.js";
import { judge, type Outcome } from "../checks/judge.js";
import type { EngineCheck, Result, Summary } from "../engine/result.js";
import { type Engine, type Scenario, withSeed } from "../engine/scenario.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { InputError, Problems } from "../messages/problems.js";
import { BacklogExceeded, ExactTooLarge, LimitExceeded } from "../models/limits.js";
import { testedCause } from "./causes/tested.js";
import { atOnce, type Steps, type Stopped } from "./engines/advance.js";
import { checkedRun, type RuleOptions, runByRule } from "./engines/rule.js";
import { joinedLoad, type PodLoad, podLoadsOf } from "./pod-load.js";
import type { StartedStretch } from "./stretches/cut.js";
import { runStretches } from "./stretches/pooled.js";
import type { Ceiling } from "./watch.js";

export interface Task extends Pick<RuleOptions, "quickSeconds" | "mostSeconds"> {
  scenario: Scenario;
  /** Counts from the scenario's own seed. */
  seedIndex: number;
  /** The same scenario under other manifests, for expectations that say `baseline`. */
  baseline?: Scenario;
  /** Stops the run once one of these is sure to be passed. */
  ceilings?: Ceiling[];
  /** Runs only these, and brings back only their pooled figures and outcomes. */
  stretches?: StartedStretch[];
  /** What else to bring back: the summary, the result with its timelines, or that with its decisions and pods too. `check` brings back only how the two engines agree. */
  keep?: "summary" | "timeline" | "detail" | "check";
  /** Whether to find the cause of each failed expectation. */
  causes?: boolean;
}

/** By the keys of summary.json. Null is a figure with no samples. */
export type FigureValues = Record<string, number | null>;

export interface Trial {
  /** Empty, as are the outcomes, unless the run came to its end. */
  figures: FigureValues;
  outcomes: (Omit<Outcome, "expectation"> & { cause?: Cause })[];
  /** One for each stage, if it has figures. */
  podLoads?: PodLoad[];
  /** What the run itself met. */
  warnings: Diagnostic[];
  summary?: Summary;
  result?: Result;
  /** How much of the run was simulated. */
  share: number;
  stopped?: Stopped;
  /** The engine that gave its figures. */
  engine?: Engine;
  engineCheck?: EngineCheck;
  /** Why it could not be run or judged. */
  errors?: Diagnostic[];
  /** The error is a backlog that outgrew the simulator, or a run too large for the exact engine to settle. */
  overwhelmed?: boolean;
}

const UNFINISHED = { figures: {}, outcomes: [], warnings: [], share: 1 };

export function onSeed(scenario: Scenario, index: number): Scenario {
  return withSeed(scenario, scenario.seed + index);
}

/** Runs a trial here and now. */
export function runTrial(task: Task, onProgress?: (share: number) => void): Trial {
  return atOnce(trialSteps(task), onProgress);
}

export function* trialSteps(task: Task): Steps<Trial> {
  const { seedIndex, ceilings, quickSeconds, mostSeconds, stretches, keep, causes = false } = task;
  const scenario = onSeed(task.scenario, seedIndex);
  const needsBaseline = scenario.expect.some(({ baselineFactor }) => baselineFactor !== undefined);
  const baseline = needsBaseline && task.baseline ? onSeed(task.baseline, seedIndex) : undefined;
  try {
    if (keep === "check") return { ...UNFINISHED, engineCheck: (yield* checkedRun(scenario, {})).check };
    if (stretches) return { ...UNFINISHED, ...(yield* runStretches(scenario, stretches)) };
    const detail = causes || keep === "detail";
    const ran = yield* runByRule(scenario, baseline, { detail, mayPack: true, ceilings, quickSeconds, mostSeconds });
    if (ran.stopped) return { ...UNFINISHED, share: ran.stopped.share, stopped: ran.stopped };
    const { result, baseline: base } = ran;
    const problems = new Problems();
    const outcomes = scenario.expect.flatMap((each) => problems.attempt(() => judge(each, result, base)) ?? []);
    problems.throwIfErrors();
    const explained: Trial["outcomes"] = [];
    for (const outcome of outcomes) {
      const { expectation: _, ...rest } = outcome;
      explained.push(
        causes && !outcome.passed ? { ...rest, cause: yield* testedCause(outcome, scenario, result) } : rest,
      );
    }
    return {
      figures: Object.fromEntries(figuresOf(result.summary)),
      outcomes: explained,
      podLoads: podLoadsOf(
        scenario,
        result.targets.map(({ timeline }) => timeline),
      ),
      warnings: result.summary.warnings.slice(scenario.warnings.length),
      summary: keep && result.summary,
      result: keep === "timeline" || keep === "detail" ? result : undefined,
      engine: result.summary.engine,
      engineCheck: result.summary.engineCheck,
      share: 1,
    };
  } catch (error) {
    if (error instanceof InputError) return { ...UNFINISHED, errors: error.diagnostics };
    if (!(error instanceof LimitExceeded)) throw error;
    return {
      ...UNFINISHED,
      overwhelmed: error instanceof BacklogExceeded || error instanceof ExactTooLarge,
      errors: [{ severity: "error", code: "limit", message: error.message, hint: error.hint }],
    };
  }
}

/** What one pod of a stage carried in all these trials. */
export function loadIn(trials: Trial[], stage: number): PodLoad {
  return joinedLoad(trials.flatMap(({ podLoads }) => podLoads?.[stage] ?? []));
}
