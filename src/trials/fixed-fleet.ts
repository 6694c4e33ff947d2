// The smallest fleet of a fixed size that gives the expected service.

import { estimateArrivals } from "../engine/estimate.js";
import type { Scenario } from "../engine/scenario.js";
import { LIMITS } from "../input/limits.js";
import type { Settings } from "../input/scenario/overrides.js";
import type { LoadedScenario } from "../input/scenario/resolve.js";
import { fixedFleet, SPARE, sizedTargets, withFeeds } from "../input/scenario/settings.js";
import { usefulSlots } from "../models/work/settings.js";
import { maxOf } from "../sim/statistics.js";
import { leastFrom } from "./bisect.js";
import type { Runner } from "./runner.js";
import { throwIfErrors } from "./score.js";
import type { Task } from "./trial.js";

const MOST_PODS = LIMITS.livePods / 4;

/** The pods that keep up with a target's busiest moment, and a count that is sure to be enough. */
interface Need {
  peak: number;
  ample: number;
}

/** Fleets for all the sized targets, each in proportion to its stage's demand. They go by the size of the largest. */
export class FixedFleets {
  private readonly peak: number;
  readonly ample: number;

  private constructor(
    private readonly loaded: LoadedScenario,
    private readonly needs: Need[],
  ) {
    this.peak = maxOf(needs.map((need) => need.peak));
    this.ample = maxOf(needs.map((need) => need.ample));
  }

  /** `scenarioOf` gives today's scenario, or one with these fixed fleets in which nothing else holds them back. */
  static async of(
    loaded: LoadedScenario,
    runner: Runner,
    scenarioOf: (fleets?: Settings) => Scenario,
  ): Promise<FixedFleets> {
    const targets = sizedTargets(loaded);
    let needs: Need[] | undefined;
    // A stage that falls behind hides the demand on the next, so each round gives one more stage enough pods.
    for (let round = 0; round < Math.max(1, loaded.scenario.stages.length); round++) {
      const peaks = needs?.map(({ peak }) => peak);
      const scenario = scenarioOf(peaks && fixedFleet(loaded, (index) => peaks[index]));
      const task = { scenario: { ...scenario, expect: [] }, seedIndex: 0, keep: "timeline" } satisfies Task;
      const [{ result }] = throwIfErrors([await runner.run(task)]);
      // Demand is a mean over a sync, and what comes at one instant may need a slot for each message.
      const bursts = scenario.stages.map(
        ({ load, queue }) => estimateArrivals(load, scenario.durationSeconds).largestBurst + (queue?.backlog ?? 0),
      );
      const atOnce = withFeeds(scenario, bursts);
      needs = targets.map(({ name, stage, worker }) => {
        const demand = result?.targets.find((each) => each.name === name)?.timeline.demand ?? [];
        const sharers = targets.filter((other) => other.stage === stage).length;
        const peak = Math.min(MOST_PODS - 1, Math.ceil(maxOf(demand, 1) / sharers));
        const forBursts = Math.ceil((SPARE * (atOnce[stage] ?? 0)) / usefulSlots(worker));
        return { peak, ample: Math.min(MOST_PODS, 4 * peak + 4 + forBursts) };
      });
    }
    return new FixedFleets(loaded, needs ?? []);
  }

  /** Up to the peak the others follow their own peaks, and then their bursts. */
  sizesOf(count: number): number[] {
    const { peak, ample } = this;
    return this.needs.map((own) =>
      Math.ceil(
        count <= peak
          ? (own.peak * count) / peak
          : own.peak + ((own.ample - own.peak) * (count - peak)) / (ample - peak),
      ),
    );
  }

  settingsOf(count: number): Settings {
    const sizes = this.sizesOf(count);
    return fixedFleet(this.loaded, (index) => sizes[index]);
  }

  /** Undefined if not even the ample fleet serves. */
  smallest(serves: (fleets: Settings) => Promise<boolean>): Promise<number | undefined> {
    return leastFrom(this.peak, this.ample, (count) => serves(this.settingsOf(count)));
  }
}
