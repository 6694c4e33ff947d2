// One run of one scenario on one seed, cut down to what is worth sending between threads.
import type { Diagnostic } from "../../engine/diagnostic.js";
import type { Result, Summary, Table } from "../../engine/result.js";
import { type Scenario, withSeed } from "../../engine/scenario.js";
import { Simulation } from "../../engine/simulate.js";
import { InputError, Problems } from "../../input/diagnostics.js";
import { BacklogExceeded, LimitExceeded } from "../../models/limits.js";
import { type Cause, causeOf } from "../cause.js";
import { judge, type Outcome } from "../expectations.js";
import { figuresOf } from "../figures.js";
import { type Ceiling, Watch } from "./watch.js";

export interface Task {
  /** Give the same object for every seed, and do not change it: a worker gets each object once. */
  scenario: Scenario;
  /** Counts from the scenario's own seed. */
  seedIndex: number;
  /** The same scenario under other manifests, for expectations that say `baseline`. */
  baseline?: Scenario;
  /** Stops the run once one of these is sure to be passed. */
  ceilings?: Ceiling[];
  /** The columns to bring back, of the first target's timeline. */
  columns?: string[];
  /** What else to bring back: the summary, the result with its timelines, or that with its decisions and pods too. */
  keep?: "summary" | "timeline" | "detail";
  /** Whether to find the cause of each failed expectation. */
  causes?: boolean;
}

/** By the keys of summary.json. Null is a figure with no samples. */
export type Figures = Record<string, number | null>;

export interface Trial {
  /** Empty, as are the outcomes, unless the run came to its end. */
  figures: Figures;
  outcomes: (Omit<Outcome, "expectation"> & { cause?: Cause })[];
  /** What the run itself met. */
  warnings: Diagnostic[];
  columns: Table;
  summary?: Summary;
  result?: Result;
  /** How much of the run was simulated. */
  share: number;
  /** The ceiling that it passed, and the cost until then. */
  stopped?: { ceiling: Ceiling; cost: number };
  /** Why it could not be run or judged. */
  errors?: Diagnostic[];
  /** The error is a backlog that outgrew the simulator. */
  overwhelmed?: boolean;
}

/** Ceilings are checked at fixed places, so that where a run stops does not depend on the machine. */
const CHECKPOINTS = 24;
/** A step is short enough that its thread soon answers Ctrl-C, and long enough that pausing costs nothing. */
const STEP_MILLISECONDS = 10;
const UNFINISHED = { figures: {}, outcomes: [], warnings: [], columns: {}, share: 1 };

export function onSeed(scenario: Scenario, index: number): Scenario {
  return withSeed(scenario, scenario.seed + index);
}

/** Runs a trial here and now. */
export function runTrial(task: Task, onProgress?: (share: number) => void): Trial {
  for (const steps = stepsOf(task); ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    onProgress?.(step.value);
  }
}

/** A trial that pauses now and then, with the share of it that is done. */
export function* stepsOf(task: Task): Generator<number, Trial> {
  const { seedIndex, ceilings = [], columns = [], keep, causes = false } = task;
  const scenario = onSeed(task.scenario, seedIndex);
  const baseline = scenario.expect.some(({ baselineFactor }) => baselineFactor !== undefined) && task.baseline;
  try {
    const simulation = new Simulation(scenario, { detail: causes || keep === "detail" }, true);
    const stopped = yield* advance(simulation, ceilings, (share) => (baseline ? share / 2 : share));
    if (stopped) return { ...UNFINISHED, ...stopped };
    const result = simulation.finish();
    const other = baseline ? new Simulation(onSeed(baseline, seedIndex), { detail: false }) : undefined;
    if (other) yield* advance(other, [], (share) => (1 + share) / 2);
    const base = other?.finish();
    const problems = new Problems();
    const outcomes = scenario.expect.flatMap((each) => problems.attempt(() => judge(each, result, base)) ?? []);
    problems.throwIfErrors();
    return {
      figures: Object.fromEntries(figuresOf(result.summary)),
      outcomes: outcomes.map((outcome) => {
        const { expectation: _, ...rest } = outcome;
        return causes && !outcome.passed ? { ...rest, cause: causeOf(outcome, scenario, result) } : rest;
      }),
      warnings: result.summary.warnings.slice(scenario.warnings.length),
      columns: Object.fromEntries(columns.map((name) => [name, result.targets[0].timeline[name]])),
      summary: keep && result.summary,
      result: keep === "timeline" || keep === "detail" ? result : undefined,
      share: 1,
    };
  } catch (error) {
    if (error instanceof InputError) return { ...UNFINISHED, errors: error.diagnostics };
    if (!(error instanceof LimitExceeded)) throw error;
    return {
      ...UNFINISHED,
      overwhelmed: error instanceof BacklogExceeded,
      errors: [{ severity: "error", code: "limit", message: error.message, hint: error.hint }],
    };
  }
}

/** Takes a run up to its last sync, or to the first checkpoint at which it has passed a ceiling. */
function* advance(
  simulation: Simulation,
  ceilings: Ceiling[],
  progress: (share: number) => number,
): Generator<number, Pick<Trial, "share" | "stopped"> | undefined> {
  const watch = new Watch(simulation);
  for (let [checkpoint, share, stride] = [1, 0, 1 / 1024]; checkpoint <= CHECKPOINTS; checkpoint++) {
    while (share < checkpoint / CHECKPOINTS) {
      const startedAt = performance.now();
      share = Math.min(checkpoint / CHECKPOINTS, share + stride);
      simulation.advance(share);
      stride = performance.now() - startedAt < STEP_MILLISECONDS ? Math.min(1, stride * 2) : Math.max(1e-6, stride / 2);
      yield progress(share);
    }
    const ceiling = checkpoint < CHECKPOINTS && ceilings.find((each) => watch.hasPassed(each));
    if (ceiling) return { share, stopped: { ceiling, cost: watch.cost() } };
  }
  return undefined;
}
