import { isEqual, pick } from "es-toolkit";
import { boundsOf } from "../../engine/policy.js";
import type { Target } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { forAutoscaler, forTarget, inTurn, SPARE, sizedTargets } from "../../input/scenario/settings.js";
import { countUp } from "../../sim/statistics.js";
import { leastThatPasses } from "../../trials/bisect.js";
import { FixedFleets } from "../../trials/fixed-fleet.js";
import { fewestToLift, HARD_LIMITS, type Limit, lifting, limitsOf } from "./limits.js";
import type { Loads } from "./loads.js";

/** A fixed fleet's size is both its minimum and its maximum. */
export interface TargetSize {
  name: string;
  fixed: boolean;
  minReplicas: number;
  maxReplicas: number;
}

export interface Size {
  targets: TargetSize[];
  /** When the minimums must be raised. Null: they are today's, or must be in place before the run starts. */
  preScaleAtSeconds: number | null;
}

export interface Sized extends Size {
  /** What must go as well, since no setting of the autoscaler gets round it. */
  alsoLift: Limit[];
  /** It also passed on seeds that the search had not seen. */
  confirmed: boolean;
}

type Bound = "minReplicas" | "maxReplicas";
/** The last word on a size, which is given as its settings with any other change. */
type Judge = (settingsWith: (change?: Settings) => Settings) => Promise<boolean>;
type Test = (size: Size) => Promise<boolean>;

const MINUTE = 60;
const CONFIRMATIONS = 6;
export class Sizing {
  readonly today: Size;
  largestFleet: number | null = null;
  private readonly targets: Target[];
  private alsoLift: Limit[] = [];

  constructor(
    /** A bound on the fleet's size or cost is for today's load and would forbid every answer, so these have none. */
    private readonly loads: Loads,
    readonly multiple: number,
  ) {
    this.targets = sizedTargets(loads.variants.loaded);
    this.today = {
      targets: this.targets.map(({ name, policy }) => ({
        name,
        fixed: policy.fixed !== undefined,
        ...boundsOf(policy),
      })),
      preScaleAtSeconds: null,
    };
  }

  /** The autoscalers' own settings, as they would be applied ahead of the peak. */
  boundsOf({ targets }: Size): Settings {
    const { loaded } = this.loads.variants;
    const own = targets.map((size, index) => {
      const raised = (["maxReplicas", "minReplicas"] as const).filter(
        (key) => size[key] > this.today.targets[index][key],
      );
      return size.fixed ? {} : forAutoscaler(loaded, this.targets[index], pick(size, raised));
    });
    return inTurn(...own);
  }

  /** As `--set` takes them. `change` is made as well. */
  settingsOf(
    { targets, preScaleAtSeconds, alsoLift = this.alsoLift }: Size & Partial<Sized>,
    change: Settings = {},
  ): Settings {
    const { loaded, narrowing } = this.loads.variants;
    const fromSeconds = narrowing.stretch?.fromSeconds ?? 0;
    let event = loaded.data.events?.length ?? 0;
    const own = targets.map(({ minReplicas, maxReplicas }, index): Settings => {
      const [target, today] = [this.targets[index], this.today.targets[index]];
      const raised = maxReplicas > today.maxReplicas;
      if (target.policy.fixed) return raised ? forTarget(loaded, target, { initialReplicas: maxReplicas }) : {};
      const maximum = forAutoscaler(loaded, target, raised ? { maxReplicas } : {});
      if (minReplicas === today.minReplicas) return maximum;
      if (preScaleAtSeconds === null) {
        const initialReplicas = Math.max(minReplicas, target.initialReplicas);
        return {
          ...maximum,
          ...forAutoscaler(loaded, target, { minReplicas }),
          ...forTarget(loaded, target, { initialReplicas }),
        };
      }
      const whose = loaded.scenario.targets.length > 1 && { target: target.name };
      return {
        ...maximum,
        [`events[${event++}]`]: {
          at: `${(fromSeconds + preScaleAtSeconds) / MINUTE}m`,
          ...whose,
          setPolicy: { minReplicas },
        },
      };
    });
    return this.loads.settingsAt(this.multiple, inTurn(change, lifting(loaded, alsoLift), ...own));
  }

  /** Undefined if no fleet up to `largestFleet` gives the service expected. */
  async find(judge: Judge, leastMaximums: Map<string, number>): Promise<Sized | undefined> {
    const { seeds } = this.loads;
    let size = await this.search(seeds);
    if (!size) return undefined;
    const fresh = Math.max(5, seeds.length);
    for (let round = 1; ; round++) {
      // Seeds on which it once failed stay in the set, and each round brings some that it has not met.
      const seen = countUp(seeds.length + round * fresh).reverse();
      const tried = this.each(size, ({ name, maxReplicas }) => ({
        maxReplicas: Math.max(maxReplicas, leastMaximums.get(name) ?? 0),
      }));
      const confirmed =
        (await this.loads.passes(this.settingsOf(tried), seen)) &&
        (await judge((change) => this.settingsOf(tried, change)));
      if (confirmed || round === CONFIRMATIONS) return { ...tried, alsoLift: this.alsoLift, confirmed };
      // If a little room did not do, the first seeds were lucky, and the answer may be of another kind.
      size = this.withRoom((round === 2 && (await this.search(seen))) || tried, round);
    }
  }

  serves(size: Size, change: Settings): Promise<boolean> {
    return this.loads.passes(this.settingsOf(size, change));
  }

  /** The search ends at the very edge, where another seed may fall the other way. */
  private withRoom(size: Size, round: number): Size {
    const { preScaleAtSeconds: at } = size;
    // Pods that are asked for at 0 s are not ready yet, and no count fixes that.
    if (at === 0) return { ...size, preScaleAtSeconds: null };
    if (round === 1 && at) return { ...size, preScaleAtSeconds: at - MINUTE };
    const more = (count: number): number => Math.ceil(count * 1.05);
    const isRaised = size.targets.map(({ minReplicas, maxReplicas }, index) => {
      const today = this.today.targets[index];
      return minReplicas > today.minReplicas || maxReplicas > today.maxReplicas;
    });
    const roomier = this.each(size, ({ minReplicas, maxReplicas }, today, index) => {
      // The targets that had to grow are the likeliest to be short.
      if (round <= 2 && isRaised.includes(true) && !isRaised[index]) return {};
      // A higher maximum did not settle it, so it is the climb that is too slow.
      const min = minReplicas > today.minReplicas || round > 2 ? Math.max(1, more(minReplicas)) : minReplicas;
      const tight = maxReplicas > today.maxReplicas || minReplicas === today.minReplicas;
      return { minReplicas: min, maxReplicas: Math.max(min, tight ? more(maxReplicas) : maxReplicas) };
    });
    return { ...roomier, preScaleAtSeconds: at && Math.max(0, at - MINUTE) };
  }

  private each(
    size: Size,
    change: (bounds: TargetSize, today: TargetSize, index: number) => Partial<TargetSize>,
  ): Size {
    const targets = size.targets.map((bounds, index) => {
      const changed = { ...bounds, ...change(bounds, this.today.targets[index], index) };
      return bounds.fixed ? { ...changed, minReplicas: changed.maxReplicas } : changed;
    });
    return { ...size, targets };
  }

  /** Lowers one bound of each target in turn, toward today's, for as long as the size passes. */
  private async tighten(start: Size, bound: Bound, serves: Test): Promise<Size> {
    let size = start;
    for (const [index, { policy }] of this.targets.entries()) {
      if (policy.fixed && bound === "minReplicas") continue;
      const at = (count: number): Size =>
        this.each(size, (_, __, other) => (other === index ? { [bound]: count } : {}));
      const [own, today] = [size.targets[index], this.today.targets[index]];
      const least = bound === "maxReplicas" && !policy.fixed ? Math.max(today[bound], own.minReplicas) : today[bound];
      // A lone target is known to fail on today's minimum.
      const fails = bound === "minReplicas" && this.targets.length === 1 ? least : least - 1;
      size = at(await leastThatPasses(fails, own[bound], (count) => serves(at(count))));
    }
    return size;
  }

  private async search(seeds: number[]): Promise<Size | undefined> {
    const { today } = this;
    const serves: Test = (size) => this.loads.passes(this.settingsOf(size), seeds);
    if (await serves(today)) return today;
    const fixed = await this.fixedFleets(seeds);
    if (fixed === undefined) return undefined;
    if (this.alsoLift.length > 0 && (await serves(today))) return today;
    const withMargin = (margin: number): Size =>
      this.each(today, ({ maxReplicas }, _, index) => ({
        maxReplicas: Math.max(maxReplicas, Math.ceil(fixed[index] * margin)),
      }));
    // An autoscaler that starts late must go past the fixed fleet to catch up.
    const tried = [today];
    for (const size of [SPARE, 2].map(withMargin)) {
      if (tried.some((other) => isEqual(other, size))) continue;
      tried.push(size);
      if (await serves(size)) return this.tighten(size, "maxReplicas", serves);
    }
    // Scaling down can lose work, and then only a minimum at the maximum will do.
    const pinned = this.each(withMargin(SPARE), ({ maxReplicas }) => ({ minReplicas: maxReplicas }));
    const size = await this.tighten(await this.tighten(pinned, "minReplicas", serves), "maxReplicas", serves);
    const at = (minute: number): Size => ({ ...size, preScaleAtSeconds: minute * MINUTE });
    const raisesMinimum = size.targets.some(
      ({ minReplicas, fixed }, index) => !fixed && minReplicas > today.targets[index].minReplicas,
    );
    if (!raisesMinimum || !(await serves(at(0)))) return size;
    const minutes = Math.ceil(this.loads.variants.today.durationSeconds / MINUTE);
    return at((await leastThatPasses(0, minutes, async (minute) => !(await serves(at(minute))))) - 1);
  }

  /** The smallest fixed fleets that serve. If none do, it finds what else must go, and tries again without that. */
  private async fixedFleets(seeds: number[]): Promise<number[] | undefined> {
    const { loads, multiple } = this;
    const { loaded } = loads.variants;
    const hard = limitsOf(loaded).filter((limit) => HARD_LIMITS.includes(limit));
    const settingsOf = (fleets: Settings, lifted: Limit[]): Settings =>
      loads.settingsAt(multiple, inTurn(lifting(loaded, lifted), fleets));
    const fleets = await FixedFleets.of(loaded, loads.runner, (fixed) =>
      loads.scenarioOf(fixed ? settingsOf(fixed, hard) : this.settingsOf(this.today)),
    );
    this.largestFleet = fleets.ample;
    const smallest = async (): Promise<number[] | undefined> => {
      const count = await fleets.smallest((fixed) => loads.passes(settingsOf(fixed, this.alsoLift), seeds));
      return count === undefined ? undefined : fleets.sizesOf(count);
    };
    const found = await smallest();
    if (found) return found;
    const needed = await fewestToLift(
      hard.filter((limit) => !this.alsoLift.includes(limit)),
      (lifted) => loads.passes(settingsOf(fleets.settingsOf(fleets.ample), [...this.alsoLift, ...lifted]), seeds),
    );
    this.alsoLift = [...this.alsoLift, ...(needed ?? [])];
    return needed && smallest();
  }
}
