import { metricsOf } from "../../engine/policy.js";
import type { Stage, Target } from "../../engine/scenario.js";
import { podCpuOf } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
// The scenario at other loads, and the load at which it breaks.

import { withoutCaps } from "../../checks/objectives.js";
import { boundsOf } from "../../engine/policy.js";
import type { Engine, Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { forTarget, inTurn, podsToKeepUp, withFeeds } from "../../input/scenario/settings.js";
import { InputError } from "../../messages/problems.js";
import { SignalReader } from "../../sim/signal.js";
import { tidy } from "../../sim/statistics.js";
import { leastThatPasses } from "../../trials/bisect.js";
import { firstEngine } from "../../trials/engines/rule.js";
import { seedsToJudge } from "../../trials/engines/search.js";
import { Experiment } from "../../trials/experiment.js";
import type { Runner } from "../../trials/runner.js";
import type { Variants } from "../../trials/variants.js";

/** Where `expect` stops passing. Each is a multiple of the scenario's load, and null if it lies outside those tried. */
export interface Edge {
  holdsAt: number | null;
  failsAt: number | null;
}

/** The multiples that are tried go up in steps, with this many to a doubling: 4.4% apart. */
export const STEPS_PER_DOUBLING = 16;
const LOWEST_STEP = -4 * STEPS_PER_DOUBLING;
export const HIGHEST_STEP = 6 * STEPS_PER_DOUBLING;
export function multipleAt(step: number): number {
  return Number((2 ** (step / STEPS_PER_DOUBLING)).toPrecision(3));
}

export function stepOf(multiple: number): number {
  return Math.round(Math.log2(multiple) * STEPS_PER_DOUBLING);
}

export class Loads {
  private readonly bases = new WeakMap<Settings, LoadedScenario>();

  private readonly experiment: Experiment;

  constructor(
    readonly variants: Variants,
    readonly runner: Runner,
    readonly seeds: number[],
    /** The engine of a search. Without it, each load is judged as `test` would judge it. */
    private readonly engine?: Engine,
    /** Whether to set aside the expectations that cap the fleet. */
    uncapped = false,
  ) {
    const stated = new Experiment(runner, (set) =>
      uncapped ? withoutCaps(variants.scenarioOf(set)) : variants.scenarioOf(set),
    );
    this.experiment = engine ? stated.on(engine) : stated;
  }

  /** The same loads, on another engine, or with the caps on the fleet set aside. */
  on(engine: Engine | undefined, uncapped: boolean): Loads {
    return new Loads(this.variants, this.runner, this.seeds, engine, uncapped);
  }

  scenarioOf(settings: Settings): Scenario {
    return this.experiment.scenarioOf(settings);
  }

  /** The seeds that it takes to judge a variant. */
  seedsFor(settings: Settings, seeds = this.seeds): number[] {
    const scenario = this.scenarioOf(settings);
    return !this.engine && scenario.engine === "auto" && firstEngine(scenario) === "batched"
      ? seedsToJudge(scenario, seeds)
      : seeds;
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

  async passes(settings: Settings, seeds?: number[]): Promise<boolean> {
    return this.experiment.passes(settings, this.seedsFor(settings, seeds));
  }

  /** Walks from a step in growing strides until the verdict turns, and then halves the gap. */
  async edge(change: Settings, from: number, firstStride: number, highest = HIGHEST_STEP): Promise<Edge> {
    const fails = async (step: number): Promise<boolean> =>
      !(await this.passes(this.settingsAt(multipleAt(step), change)));
    const direction = (await fails(from)) ? -1 : 1;
    const end = direction > 0 ? highest : LOWEST_STEP;
    let step = from;
    for (
      let stride = firstStride;
      step * direction < end * direction;
      stride = Math.min(STEPS_PER_DOUBLING, stride * 4)
    ) {
      const next = direction > 0 ? Math.min(end, step + stride) : Math.max(end, step - stride);
      const failed = await fails(next).catch(tooLarge);
      if (failed === undefined) break;
      if (failed === direction > 0) {
        const first = await leastThatPasses(Math.min(step, next), Math.max(step, next), fails);
        return { holdsAt: multipleAt(first - 1), failsAt: multipleAt(first) };
      }
      step = next;
    }
    return direction > 0 ? { holdsAt: multipleAt(step), failsAt: null } : { holdsAt: null, failsAt: multipleAt(step) };
  }
}

/**
 * A higher load did not begin at the first second, so the run must not start on the pods of today's. Each autoscaler starts
 * on those that its first moment calls for, but never on more than today's in proportion.
 */
function startingPods(scenario: Scenario, multiple: number): number[] {
  const { targets, stages } = scenario;
  const firstRates = stages.map(({ load }) => {
    const steady = load.map((term) => ({ ...term, noise: undefined }));
    return (new SignalReader(steady, 0, "load").valueAt(0) || 0) * multiple;
  });
  const rates = withFeeds(scenario, firstRates);
  return targets.map((target) => {
    const { stage, policy, initialReplicas } = target;
    if (policy.fixed) return 0;
    // A recorded count above the minimum is what the autoscaler had settled on.
    const isSettled = scenario.observed.replicas && initialReplicas > boundsOf(policy).minReplicas;
    const needed = isSettled
      ? Infinity
      : Math.max(podsToKeepUp(scenario, target, rates[stage]), podsAtCpuTarget(target, stages[stage], rates[stage]));
    return Math.min(needed, Math.ceil(initialReplicas * multiple), boundsOf(policy).maxReplicas);
  });
}

function podsAtCpuTarget({ policy, worker }: Target, { workTime }: Stage, rate: number): number {
  const metric = metricsOf(policy).find(
    ({ resource, targetType }) => resource === "cpu" && targetType === "Utilization",
  );
  if (!metric) return 0;
  const { steadyMillicores, perSlotMillicores } = podCpuOf(worker);
  const forWork = (worker.cpuRequestMillicores * metric.targetMilli) / 100_000 - steadyMillicores;
  return forWork > 0 ? Math.floor((rate * meanSeconds(workTime) * perSlotMillicores) / forWork) : 0;
}

/** A load that is past the simulator's own limits says nothing of the policy, and ends the search. */
function tooLarge(error: unknown): undefined {
  if (error instanceof InputError && error.diagnostics.every(({ code }) => code === "limit")) return undefined;
  throw error;
}
