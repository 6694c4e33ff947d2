// The scenario at other loads, and the load at which it breaks.

import { boundsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import { InputError } from "../../input/diagnostics.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { parseFactor } from "../../input/units.js";
import { usefulSlots } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
import { SignalReader } from "../../sim/signal.js";
import { tidy } from "../../sim/statistics.js";
import { withoutCaps } from "../objectives.js";
import { leastThatPasses } from "../trials/bisect.js";
import type { Runner } from "../trials/runner.js";
import { failuresAllowed } from "../trials/score.js";
import type { Variants } from "../trials/variants.js";
import { ceilingsOf } from "../trials/watch.js";
import type { Change } from "./limits.js";

/** Where `expect` stops holding. Each is a multiple of the scenario's load, and null if it lies outside those tried. */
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
  private readonly statedScale: number;

  constructor(
    readonly variants: Variants,
    readonly runner: Runner,
    readonly seeds: number[],
    /** Whether to leave out the expectations that hold the fleet down. */
    private readonly uncapped = false,
  ) {
    this.statedScale = parseFactor(variants.today.inputs.find(({ key }) => key === "loadScale")?.value) ?? 1;
  }

  settingsAt(multiple: number, maxReplicas?: number): Settings {
    const { today } = this.variants;
    const initialReplicas = this.startingPods(today, multiple, maxReplicas);
    const raised = initialReplicas > today.targets[0].initialReplicas;
    return { loadScale: tidy(this.statedScale * multiple), ...(raised && { initialReplicas }) };
  }

  scenarioAt(multiple: number, change: Change = (same) => same): Scenario {
    const scenario = this.changed(this.variants.with(this.settingsAt(multiple)), multiple, change);
    return this.uncapped ? withoutCaps(scenario) : scenario;
  }

  /** A change may raise the maximum or slow the work, and with either the pods that the run starts on. */
  changed(scenario: Scenario, multiple: number, change: Change): Scenario {
    const changed = change(scenario);
    const [first, ...others] = changed.targets;
    const warm = this.startingPods(change(this.variants.today), multiple, boundsOf(first.policy).maxReplicas);
    return { ...changed, targets: [{ ...first, initialReplicas: Math.max(first.initialReplicas, warm) }, ...others] };
  }

  /**
   * A higher load did not begin at the first second, so the run must not start on the pods of today's. It starts on
   * those that keep up with its first moment, with a little to spare, but never on more than today's in proportion.
   */
  private startingPods(basis: Scenario, multiple: number, maxReplicas?: number): number {
    const {
      targets,
      stages: [traffic],
    } = basis;
    if (!traffic || targets.length > 1) return 0;
    const [{ initialReplicas, policy }] = targets;
    const steady = traffic.load.map((term) => ({ ...term, noise: undefined }));
    const rate = (new SignalReader(steady, 0, "load").valueAt(0) || 0) * multiple;
    const growth = multiple * (podSecondsOf(basis) / podSecondsOf(this.variants.today) || 1);
    const needed = Math.ceil(SPARE * rate * podSecondsOf(basis));
    return Math.min(needed, Math.ceil(initialReplicas * growth), maxReplicas ?? boundsOf(policy).maxReplicas);
  }

  /** A run that outgrows the simulator's backlog has failed. Any other that cannot be judged throws. */
  async holds(scenario: Scenario, seeds = this.seeds): Promise<boolean> {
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
  async edge(change: Change | undefined, from: number, firstStep: number, highest = HIGHEST_RUNG): Promise<Edge> {
    const fails = async (rung: number): Promise<boolean> =>
      !(await this.holds(this.scenarioAt(multipleAt(rung), change)));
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

/** How much of a pod one message takes up. */
function podSecondsOf({ stages: [traffic], targets }: Scenario): number {
  return traffic ? meanSeconds(traffic.workTime) / usefulSlots(targets[0].worker) : 0;
}

/** A load that is past the simulator's own limits says nothing of the policy, and ends the search. */
function tooLarge(error: unknown): undefined {
  if (error instanceof InputError && error.diagnostics.every(({ code }) => code === "limit")) return undefined;
  throw error;
}
