// One run of one variant on one seed, cut down to what is worth sending between threads.
import type { Diagnostic } from "../../engine/diagnostic.js";
import type { Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { Simulation } from "../../engine/simulate.js";
import { InputError } from "../../input/diagnostics.js";
import { BacklogExceeded, LimitExceeded } from "../../sim/invariant.js";
import { judge } from "../expectations.js";
import { figuresOf } from "../figures.js";
import { onSeed } from "../study.js";
import { type Ceiling, Watch } from "./watch.js";

export interface Task {
  scenario: Scenario;
  /** Counts from the scenario's own seed. Seeds and sync phases are those of `test`, which can thus replay any trial. */
  seedIndex: number;
  /** Stops the run once one of these is sure to be passed. */
  ceilings?: Ceiling[];
  /** The columns to bring back, of the first target's timeline. */
  columns?: string[];
}

export type Figures = Record<string, number | null>;

export interface Trial {
  /** Empty, as are the outcomes, unless the run came to its end. */
  figures: Figures;
  outcomes: { passed: boolean; actual: number | null; bound: number }[];
  /** What the run itself met. */
  warnings: Diagnostic[];
  columns: Result["targets"][number]["timeline"];
  /** How much of the run was simulated. */
  share: number;
  /** The ceiling that it passed, and the cost until then. */
  stopped?: { ceiling: Ceiling; cost: number };
  /** Why it could not be run or judged. */
  errors?: Diagnostic[];
  /** The error is a backlog that outgrew the simulator. */
  overwhelmed?: boolean;
}

const STAGES = 24;

export default function runTrial({ scenario, seedIndex, ceilings = [], columns = [] }: Task): Trial {
  const variant = onSeed(scenario, seedIndex, true);
  const unfinished = { figures: {}, outcomes: [], warnings: [], columns: {}, share: 1 };
  try {
    const simulation = new Simulation(variant, { detail: false });
    const watch = new Watch(simulation);
    for (let stage = 1; ceilings.length > 0 && stage < STAGES; stage++) {
      simulation.advance(stage / STAGES);
      const ceiling = ceilings.find((each) => watch.hasPassed(each));
      if (ceiling) return { ...unfinished, share: stage / STAGES, stopped: { ceiling, cost: watch.cost() } };
    }
    const result = simulation.finish();
    return {
      figures: Object.fromEntries(figuresOf(result.summary)),
      outcomes: variant.expect
        .map((expectation) => judge(expectation, result))
        .map(({ passed, actual, bound }) => ({ passed, actual, bound })),
      warnings: result.summary.warnings.slice(variant.warnings.length),
      columns: Object.fromEntries(columns.map((name) => [name, result.targets[0].timeline[name]])),
      share: 1,
    };
  } catch (error) {
    if (error instanceof InputError) return { ...unfinished, errors: error.diagnostics };
    if (!(error instanceof LimitExceeded)) throw error;
    return {
      ...unfinished,
      overwhelmed: error instanceof BacklogExceeded,
      errors: [{ severity: "error", code: "limit", message: error.message, hint: error.hint }],
    };
  }
}
