// How much more load a policy passes with.

import { withoutCaps } from "../../../checks/objectives.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { formatShare } from "../../../messages/format.js";
import { asInputError } from "../../../messages/problems.js";
import { countUp, tidy } from "../../../sim/statistics.js";
import { leastThatPasses } from "../../../trials/bisect.js";
import type { Experiment, ScenarioOf } from "../../../trials/experiment.js";
import type { Condition } from "../search/candidate.js";

export const USUAL_HEADROOM = 0.2;
/** The shares of more load that are tried. */
const STEPS = [0.05, 0.1, 0.15, USUAL_HEADROOM, 0.35, 0.5, 1];

export interface HeadroomOptions {
  /** The scenario's own. */
  loadScale: number;
  base: Settings;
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
    private readonly experiment: Experiment,
    private readonly options: HeadroomOptions,
  ) {
    this.steps = [...new Set([...STEPS, options.stated || USUAL_HEADROOM])].sort((a, b) => a - b);
  }

  /** More load needs more pods, so the expectations that limit the fleet's size or cost are set aside. */
  at(share: number): Condition {
    const { experiment } = this;
    const { loadScale, finalSeeds, stated, base } = this.options;
    const loaded: ScenarioOf = (settings) =>
      withoutCaps(experiment.scenarioOf({ ...settings, loadScale: tidy(loadScale * (1 + share)) }));
    const condition = this.conditions.get(share) ?? {
      guard: "headroom",
      label: `with ${formatShare(share)} more load`,
      experiment: experiment.of(loaded),
      seeds: countUp(finalSeeds),
      excusedBy: stated === undefined ? base : undefined,
    };
    this.conditions.set(share, condition);
    return condition;
  }

  /** The largest step up to `most` that the policy passes with, or 0. The search starts at the step `first`. */
  async measure(settings: Settings, first = USUAL_HEADROOM, most = Infinity): Promise<number> {
    const steps = this.steps.filter((share) => share <= most);
    // A load that is too large to run has not been shown to pass.
    const fails = async (place: number): Promise<boolean> =>
      (await this.at(steps[place]).experiment.passes(settings, countUp(this.options.seeds)).catch(asInputError)) !==
      true;
    const start = steps.indexOf(first);
    const [passing, failing] = (await fails(start)) ? [-1, start] : [start, steps.length];
    return steps[(await leastThatPasses(passing, failing, fails)) - 1] ?? 0;
  }
}
