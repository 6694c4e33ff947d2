// The scenario at other loads, and the load at which it breaks.

import { withoutCaps } from "../../checks/objectives.js";
import { boundsOf } from "../../engine/policy.js";
import type { Engine } from "../../engine/scenario.js";
import { type Scenario, targetsOf } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { forTarget, inTurn, withFeeds } from "../../input/scenario/settings.js";
import { InputError } from "../../messages/problems.js";
import { usefulSlots } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
import { SignalReader } from "../../sim/signal.js";
import { sum, tidy } from "../../sim/statistics.js";
import { leastThatPasses } from "../../trials/bisect.js";
import { firstEngine } from "../../trials/engines/rule.js";
import { onEngine, seedsToJudge } from "../../trials/engines/search.js";
import { failuresAllowed, type TrialRunner } from "../../trials/score.js";
import type { Variants } from "../../trials/variants.js";
import { ceilingsOf } from "../../trials/watch.js";

/** Where `expect` stops passing. Each is a multiple of the scenario's load, and null if it lies outside those tried. */
export interface Edge {
  holdsAt: number | null;
  failsAt: number | null;
}

/** The multiples that are tried lie on one ladder, with this many rungs to a doubling: 4.4% apart. */
export const RUNGS = 16;
const LOWEST_RUNG = -4 * RUNGS;
export const HIGHEST_RUNG = 6 * RUNGS;
const SPARE = 1.25;

export function multipleAt(rung: number): number {
  return Number((2 ** (rung / RUNGS)).toPrecision(3));
}

export function rungOf(multiple: number): number {
  return Math.round(Math.log2(multiple) * RUNGS);
}

export class Loads {
  private readonly bases = new WeakMap<Settings, LoadedScenario>();

  constructor(
    readonly variants: Variants,
    readonly runner: TrialRunner,
    readonly seeds: number[],
    /** Whether to set aside the expectations that cap the fleet. */
    private readonly uncapped = false,
    /** The engine of a search. Without it, each load is judged as `test` would judge it. */
    private readonly engine?: Engine,
  ) {}

  /** The same loads, with the caps on the fleet set aside or not. */
  on(engine: Engine | undefined, uncapped = this.uncapped): Loads {
    return new Loads(this.variants, this.runner, this.seeds, uncapped, engine);
  }

  /** A scenario as these loads run it, with the seeds that it needs. */
  runsOf(given: Scenario, seeds = this.seeds): [Scenario, number[]] {
    if (this.engine) return [onEngine(given, this.engine), seeds];
    return [given, given.engine === "auto" && firstEngine(given) === "batched" ? seedsToJudge(given, seeds) : seeds];
  }

  /** The scenario with `change` made, at a multiple of its load. It is what a plan of the changed scenario would run. */
  settingsAt(multiple: number, change: Settings = {}): Settings {
    const { variants } = this;
    const basis = this.bases.get(change) ?? (Object.keys(change).length > 0 ? variants.load(change) : variants.loaded);
    this.bases.set(change, basis);
    const started = startingPods(basis.scenario, multiple).map((initialReplicas, index) => {
      const target = basis.scenario.targets[index];
      return initialReplicas > target.initialReplicas ? forTarget(basis, target, { initialReplicas }) : {};
    });
    return inTurn({ loadScale: tidy((basis.data.loadScale ?? 1) * multiple) }, change, ...started);
  }

  scenarioAt(multiple: number, change?: Settings): Scenario {
    const scenario = this.variants.with(this.settingsAt(multiple, change));
    return this.uncapped ? withoutCaps(scenario) : scenario;
  }

  /** A run that outgrows the simulator has not passed. Any other that cannot be judged throws. */
  async passes(given: Scenario, allSeeds?: number[]): Promise<boolean> {
    const [scenario, seeds] = this.runsOf(given, allSeeds);
    const allowed = failuresAllowed(scenario, seeds.length);
    const ceilings = allowed === 0 ? ceilingsOf(scenario) : [];
    const failures = scenario.expect.map(() => 0);
    for (const seedIndex of seeds) {
      const { errors, overwhelmed, stopped, outcomes } = await this.runner.run({ scenario, seedIndex, ceilings });
      if (errors && !overwhelmed) throw new InputError(errors);
      if (errors || stopped || outcomes.some(({ passed }, index) => !passed && ++failures[index] > allowed))
        return false;
    }
    return true;
  }

  /** Walks from a rung in growing steps until the verdict turns, and then halves the gap. */
  async edge(change: Settings, from: number, firstStep: number, highest = HIGHEST_RUNG): Promise<Edge> {
    const fails = async (rung: number): Promise<boolean> =>
      !(await this.passes(this.scenarioAt(multipleAt(rung), change)));
    const direction = (await fails(from)) ? -1 : 1;
    const end = direction > 0 ? highest : LOWEST_RUNG;
    let rung = from;
    for (let step = firstStep; rung * direction < end * direction; step = Math.min(RUNGS, step * 4)) {
      const next = direction > 0 ? Math.min(end, rung + step) : Math.max(end, rung - step);
      const failed = await fails(next).catch(tooLarge);
      if (failed === undefined) break;
      if (failed === direction > 0) {
        const first = await leastThatPasses(Math.min(rung, next), Math.max(rung, next), fails);
        return { holdsAt: multipleAt(first - 1), failsAt: multipleAt(first) };
      }
      rung = next;
    }
    return direction > 0 ? { holdsAt: multipleAt(rung), failsAt: null } : { holdsAt: null, failsAt: multipleAt(rung) };
  }
}

/**
 * A higher load did not begin at the first second, so the run must not start on the pods of today's. Each autoscaler starts
 * on those that keep up with its first moment, with a little to spare, but never on more than today's in proportion.
 */
function startingPods(scenario: Scenario, multiple: number): number[] {
  const { targets, stages } = scenario;
  const firstRates = stages.map(({ load }) => {
    const steady = load.map((term) => ({ ...term, noise: undefined }));
    return (new SignalReader(steady, 0, "load").valueAt(0) || 0) * multiple;
  });
  const rates = withFeeds(scenario, firstRates);
  return targets.map(({ stage, policy, worker, initialReplicas }) => {
    if (policy.fixed) return 0;
    const sharers = targetsOf(scenario, stage);
    const fixedSlots = sum(
      sharers.map((each) => (each.policy.fixed ? each.initialReplicas * usefulSlots(each.worker) : 0)),
    );
    const slots = SPARE * rates[stage] * meanSeconds(stages[stage].workTime) - fixedSlots;
    const needed = Math.ceil(slots / usefulSlots(worker) / sharers.filter((each) => !each.policy.fixed).length);
    return Math.min(needed, Math.ceil(initialReplicas * multiple), boundsOf(policy).maxReplicas);
  });
}

/** A load that is past the simulator's own limits says nothing of the policy, and ends the search. */
function tooLarge(error: unknown): undefined {
  if (error instanceof InputError && error.diagnostics.every(({ code }) => code === "limit")) return undefined;
  throw error;
}
