// The minimum, maximum and pre-scale time that carry a given load.

import { boundsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { estimateArrivals } from "../../input/scenario/size.js";
import { usefulSlots } from "../../models/work/settings.js";
import { LIMITS } from "../../sim/limits.js";
import { maxOf } from "../../sim/statistics.js";
import { withoutCaps } from "../objectives.js";
import { leastFrom, leastThatPasses } from "../trials/bisect.js";
import { countUp, trialsOf } from "../trials/score.js";
import { withFixedFleet } from "../trials/variants.js";
import { fewestToLift, HARD_LIMITS, hardLiftSettings, type Limit, lifting, limitsOf } from "./limits.js";
import type { Loads } from "./loads.js";

export interface Size {
  minReplicas: number;
  maxReplicas: number;
  /** When the minimum must be raised. Null: it is today's, or must be in place before the run starts. */
  preScaleAtSeconds: number | null;
}

export interface Sized extends Size {
  /** What must go as well, since no setting of the autoscaler gets round it. */
  alsoLift: Limit[];
  /** It also held on seeds that the search had not seen. */
  confirmed: boolean;
}

const MINUTE = 60;
const MARGIN = 1.25;
const CONFIRMATIONS = 6;
const MOST_PODS = LIMITS.livePods / 4;

export class Sizing {
  readonly today: Size;
  largestFleet: number | null = null;
  private alsoLift: Limit[] = [];

  constructor(
    private readonly loads: Loads,
    readonly multiple: number,
  ) {
    const policies = loads.variants.today.targets.flatMap(({ policy }) => (policy.fixed ? [] : boundsOf(policy)));
    this.today = {
      minReplicas: maxOf(policies.map(({ minReplicas }) => minReplicas)),
      maxReplicas: maxOf(policies.map(({ maxReplicas }) => maxReplicas)),
      preScaleAtSeconds: null,
    };
  }

  /** As `--set` takes them. */
  settingsOf({ minReplicas, maxReplicas, preScaleAtSeconds }: Size): Settings {
    const { inputs, targets } = this.loads.variants.today;
    const raised = maxReplicas > this.today.maxReplicas;
    const set: Settings = {
      ...this.loads.settingsAt(this.multiple, maxReplicas),
      ...hardLiftSettings(this.loads.variants.today, this.alsoLift),
      ...(raised && { "hpa.maxReplicas": maxReplicas }),
    };
    if (minReplicas === this.today.minReplicas) return set;
    if (preScaleAtSeconds === null) {
      const initialReplicas = Math.max(minReplicas, Number(set.initialReplicas ?? targets[0].initialReplicas));
      return { ...set, "hpa.minReplicas": minReplicas, initialReplicas };
    }
    const events = inputs.filter(({ key }) => /^events\[\d+\]$/.test(key)).length;
    return { ...set, [`events[${events}]`]: { at: `${preScaleAtSeconds / MINUTE}m`, setPolicy: { minReplicas } } };
  }

  scenarioOf(size: Size): Scenario {
    return this.loads.variants.with(this.settingsOf(size));
  }

  /** Undefined if no fleet up to `largestFleet` gives the service expected. */
  async find(): Promise<Sized | undefined> {
    const { seeds } = this.loads;
    let size = await this.search(seeds);
    if (!size) return undefined;
    const fresh = Math.max(5, seeds.length);
    for (let round = 1; ; round++) {
      // Seeds on which it once failed stay in the set, and each round brings some that it has not met.
      const seen = countUp(seeds.length + round * fresh).reverse();
      const confirmed = await this.serves(this.scenarioOf(size), seen);
      if (confirmed || round === CONFIRMATIONS) return { ...size, alsoLift: this.alsoLift, confirmed };
      // If a little room did not do, the first seeds were lucky, and the answer may be of another kind.
      size = this.withRoom((round === 2 && (await this.search(seen))) || size, round);
    }
  }

  /** The search ends at the very edge, where another seed may fall the other way. */
  private withRoom({ minReplicas, maxReplicas, preScaleAtSeconds }: Size, round: number): Size {
    // Pods that are asked for at 0 s are not ready yet, and no count mends that.
    if (preScaleAtSeconds === 0) return { minReplicas, maxReplicas, preScaleAtSeconds: null };
    if (round === 1 && preScaleAtSeconds)
      return { minReplicas, maxReplicas, preScaleAtSeconds: preScaleAtSeconds - MINUTE };
    const more = (count: number): number => Math.ceil(count * 1.05);
    // A higher maximum did not settle it, so it is the climb that is too slow.
    const min = minReplicas > this.today.minReplicas || round > 2 ? Math.max(1, more(minReplicas)) : minReplicas;
    const tight = maxReplicas > this.today.maxReplicas || minReplicas === this.today.minReplicas;
    return {
      minReplicas: min,
      maxReplicas: Math.max(min, tight ? more(maxReplicas) : maxReplicas),
      preScaleAtSeconds: preScaleAtSeconds && Math.max(0, preScaleAtSeconds - MINUTE),
    };
  }

  /** A bound on the fleet's size or cost is for today's load, and would forbid every answer. */
  serves(scenario: Scenario, seeds?: number[]): Promise<boolean> {
    return this.loads.holds(withoutCaps(scenario), seeds);
  }

  private async search(seeds: number[]): Promise<Size | undefined> {
    const { today } = this;
    const serves = (size: Size): Promise<boolean> => this.serves(this.scenarioOf(size), seeds);
    if (await serves(today)) return today;
    const fixed = await this.fixedFleet(seeds);
    if (fixed === undefined) return undefined;
    if (this.alsoLift.length > 0 && (await serves(today))) return today;
    const leastMax = (size: Size): Promise<number> =>
      leastThatPasses(Math.max(today.maxReplicas, size.minReplicas) - 1, size.maxReplicas, (maxReplicas) =>
        serves({ ...size, maxReplicas }),
      );
    const roomy = { ...today, maxReplicas: Math.max(today.maxReplicas, Math.ceil(fixed * MARGIN)) };
    // An autoscaler that starts late must go past the fixed fleet to catch up.
    for (const maxReplicas of new Set([roomy.maxReplicas, Math.max(roomy.maxReplicas, 2 * fixed)])) {
      const size = { ...today, maxReplicas };
      if (maxReplicas > today.maxReplicas && (await serves(size)))
        return { ...size, maxReplicas: await leastMax(size) };
    }
    // Scaling down can lose work, and then only a minimum at the maximum will do.
    const minReplicas = await leastThatPasses(today.minReplicas, roomy.maxReplicas, (min) =>
      serves({ ...roomy, minReplicas: min }),
    );
    const size = { ...roomy, minReplicas };
    size.maxReplicas = await leastMax(size);
    const at = (minute: number): Size => ({ ...size, preScaleAtSeconds: minute * MINUTE });
    if (!(await serves(at(0)))) return size;
    const minutes = Math.ceil(this.loads.variants.today.durationSeconds / MINUTE);
    return at((await leastThatPasses(0, minutes, async (minute) => !(await serves(at(minute))))) - 1);
  }

  /** The smallest that serves. If none does, it finds what else must go, and tries again without that. */
  private async fixedFleet(seeds: number[]): Promise<number | undefined> {
    const scenario = this.scenarioOf(this.today);
    const [{ columns }] = await trialsOf(this.loads.runner, { ...scenario, expect: [] }, [0], ["demand"]);
    const peak = Math.ceil(maxOf(columns.demand, 1) / scenario.targets.length);
    const {
      stages: [traffic],
      durationSeconds,
      targets,
    } = scenario;
    // Demand is a mean over a sync, and what comes at one instant may need a slot for each message.
    const atOnce = estimateArrivals(traffic?.load ?? [], durationSeconds).largestBurst + (traffic?.queue?.backlog ?? 0);
    const ample = Math.min(MOST_PODS, 4 * peak + 4 + Math.ceil((MARGIN * atOnce) / usefulSlots(targets[0].worker)));
    this.largestFleet = ample;
    const smallest = (): Promise<number | undefined> =>
      leastFrom(peak, ample, (replicas) =>
        this.serves(withFixedFleet(lifting(this.alsoLift)(scenario), replicas), seeds),
      );
    const found = await smallest();
    if (found !== undefined) return found;
    const hard = limitsOf(scenario).filter((limit) => HARD_LIMITS.includes(limit));
    const needed = await fewestToLift(hard, (change) => this.serves(withFixedFleet(change(scenario), ample), seeds));
    this.alsoLift = [...this.alsoLift, ...(needed ?? [])];
    return needed && smallest();
  }
}
