// How much more load a policy passes with.

import { withoutCaps } from "../../checks/objectives.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { formatShare } from "../../messages/format.js";
import { tidy } from "../../sim/statistics.js";
import { leastThatPasses } from "../../trials/bisect.js";
import type { TrialRunner } from "../../trials/score.js";
import { Condition } from "./condition.js";
import { remembering, type ScenarioOf } from "./work.js";

export const USUAL_HEADROOM = 0.2;
/** The shares of more load that are tried. */
const STEPS = [0.05, 0.1, 0.15, USUAL_HEADROOM, 0.35, 0.5, 1];

export interface HeadroomOptions {
  scenarioOf: ScenarioOf;
  /** The scenario's own. */
  loadScale: number;
  /** The seeds that it is measured on, and those that a finalist must pass on. */
  seeds: number;
  finalSeeds: number;
  /** The share that the user asked for, whatever today's policy passes with. */
  stated?: number;
}

export class Headroom {
  readonly steps: number[];
  private readonly conditions = new Map<number, Condition>();

  constructor(
    private readonly options: HeadroomOptions,
    private readonly runner: TrialRunner,
  ) {
    this.steps = [...new Set([...STEPS, options.stated || USUAL_HEADROOM])].sort((a, b) => a - b);
  }

  /** More load needs more pods, so the expectations that limit the fleet's size or cost are set aside. */
  at(share: number): Condition {
    const { scenarioOf, loadScale, finalSeeds, stated } = this.options;
    const loaded = (settings: Settings): Scenario =>
      withoutCaps(scenarioOf({ ...settings, loadScale: tidy(loadScale * (1 + share)) }));
    const label = `with ${formatShare(share)} more load`;
    const spec = { label, scenarioOf: remembering(loaded, 2), seeds: finalSeeds, asToday: stated === undefined };
    const condition = this.conditions.get(share) ?? new Condition({ guard: "headroom", ...spec }, this.runner);
    this.conditions.set(share, condition);
    return condition;
  }

  /** The largest step up to `most` that the policy passes with, or 0. The search starts at the step `first`. */
  async measure(settings: Settings, first = USUAL_HEADROOM, most = Infinity): Promise<number> {
    const steps = this.steps.filter((share) => share <= most);
    const fails = async (place: number): Promise<boolean> =>
      !(await this.at(steps[place]).passes(settings, this.options.seeds));
    const start = steps.indexOf(first);
    const [passing, failing] = (await fails(start)) ? [-1, start] : [start, steps.length];
    return steps[(await leastThatPasses(passing, failing, fails)) - 1] ?? 0;
  }
}
