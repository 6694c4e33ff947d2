import { type Demand, usefulSlots, type WorkerSettings } from "../settings.js";
import type { BatchedContext } from "./context.js";
import type { Host, Member } from "./lane.js";
import { Pilot, Recorder } from "./pilot-run.js";
import { chanceOfWaiting, type Load, ManyServers, type Steady } from "./steady.js";

/** A line that takes longer than this to settle is followed step by step. */
const LONGEST_SETTLING_SECONDS = 15;
/** So is one that takes more messages than this, if it needs a pilot run. */
const LONGEST_SETTLING_MESSAGES = 600;
/** And so is a line of more places than this that loses this share, unless it settles within this time. */
const LONG_LINE = 12;
const MANY_LOST = 0.003;
const QUICK_SETTLING_SECONDS = 2;
/** The formulas are used for more servers than this, and wherever a wait is rarer than this. */
const FEW_SERVERS = 16;
const RARE_WAIT = 1e-5;
/** A job that must share its CPU is held up far less than one that waits, so that may be this common. */
const RARE_SHARING = 0.01;
/** An answer is used again while the utilization stays this near, as a share of what is left to spare. */
const SAME_LOAD = 0.002;
/** Pilot runs are run at levels of utilization this far apart, and at slowdowns this many times apart. */
const UTILIZATION_STEP = 0.025;
const SLOWDOWN_RATIO = 1.5;
/** A pilot run's first messages, and those that all pilot runs share by the time for which each is used. */
const PILOT_MESSAGES = { first: 1500, shared: 150_000 };

/** A rough run has fewer levels, and fewer messages to share among them. */
const ROUGH = { stride: 2, shared: 15_000 };

/** How the messages of one line get to its pods. */
export interface Sharing {
  /** Whether a message can be held up in one pod while another has a free slot. */
  podsHoldUp: boolean;
  /** The pods that a pilot run needs to behave as this many do. */
  pilotPods(pods: number): number;
}

type Method = "formulas" | "pilot" | "unsettled";

/** The last load that was asked about, with the answer. */
class Asked {
  load: Load | undefined = undefined;
  worker: WorkerSettings | undefined = undefined;
  fleetPods = 0;
  capacity = Number.NaN;
  dispersion = Number.NaN;
  utilization = Number.NaN;
  method: Method = "unsettled";
  pilotPods = 0;
}

interface Level {
  pilot: Pilot | undefined;
  slowdown: number;
  /** The time for which it has been used. */
  seconds: number;
}

/** Says whether a line settles quickly under a load, and how it then behaves. */
export class SteadyStates {
  readonly formulas: ManyServers;
  private recorder: Recorder | undefined;
  private readonly last = new Asked();
  private readonly levels = new Map<WorkerSettings, Map<number, Level>>();

  constructor(
    private readonly host: Host,
    private readonly demand: Demand,
    private readonly context: BatchedContext,
    private readonly sharing: Sharing,
  ) {
    const dispersion = demand.arrivals === "even" && context.clump === 1 ? 0 : context.clump;
    this.formulas = new ManyServers(host.work, host.patienceSeconds, host.work.peakednessOf(dispersion));
  }

  /**
   * Undefined if the line does not settle quickly. `fleetPods` share the station's arrivals, and `seconds` is how much
   * of the run the answer is for.
   */
  under(load: Load, member: Member, fleetPods: number, seconds: number): Steady | undefined {
    const { last } = this;
    const isSame =
      last.load === load &&
      last.worker === member.settings &&
      last.fleetPods === fleetPods &&
      last.capacity === load.capacity &&
      last.dispersion === load.dispersion &&
      Math.abs(last.utilization - load.utilization) <= SAME_LOAD * Math.abs(1 - load.utilization);
    if (!isSame) {
      last.load = load;
      last.worker = member.settings;
      last.fleetPods = fleetPods;
      last.capacity = load.capacity;
      last.dispersion = load.dispersion;
      last.utilization = load.utilization;
      last.method = this.methodFor(load, member);
      if (last.method === "pilot") last.pilotPods = this.sharing.pilotPods(fleetPods);
    }
    if (last.method === "pilot") return this.pilotFor(load, member.settings, last.pilotPods, seconds);
    return last.method === "formulas" ? this.formulas : undefined;
  }

  private methodFor(load: Load, { settings: worker, usefulSlots: podSlots }: Member): Method {
    const { host, sharing } = this;
    const { servers, slots, utilization, capacity, pods } = load;
    const variance = Math.max(0.1, load.dispersion + (load.isShared ? 1 : host.work.variability));
    const places = slots - servers + Math.min(host.queueLimit * pods, host.lineSeconds * capacity);
    // In messages: to cross the line by chance, or to settle at its one end.
    const crossing = (places * places) / (5 * variance);
    // However great the overload, no message is dropped before it has waited for the whole limit.
    const ageing = host.lineSeconds * capacity < host.queueLimit * pods ? host.lineSeconds * capacity : 0;
    const drifting = utilization < 1 ? variance / (1 - utilization) ** 2 : places / (utilization - 1) + ageing;
    const messages = Math.min(crossing + ageing, drifting);
    load.settleSeconds = messages / capacity;
    if (!(load.settleSeconds < LONGEST_SETTLING_SECONDS)) return "unsettled";

    const throttled = podSlots < worker.concurrency;
    const underCeiling = servers < pods * podSlots - 1e-6 && pods > 1;
    const waitingShare = chanceOfWaiting(load, host.work);
    const separate = sharing.podsHoldUp || (throttled && (pods > 1 || podSlots < 1));
    const lossShare = utilization < 1 ? waitingShare * Math.exp((-2 * places * (1 - utilization)) / variance) : 1;
    const lossless = lossShare < 1e-7;
    // Failures begin only once a long line has filled, and their retries then add to the load, so that time must be right.
    const isFilling = lossShare > MANY_LOST && load.settleSeconds > QUICK_SETTLING_SECONDS && places > LONG_LINE;
    if (isFilling) return "unsettled";
    const many = servers > FEW_SERVERS * this.context.clump && !throttled;
    if (
      utilization === 0 ||
      (lossless &&
        (underCeiling ||
          (!separate && (many || waitingShare < (load.isShared && pods === 1 ? RARE_SHARING : RARE_WAIT)))))
    ) {
      this.formulas.take(load, waitingShare);
      return "formulas";
    }
    return underCeiling || messages > LONGEST_SETTLING_MESSAGES ? "unsettled" : "pilot";
  }

  private pilotFor(load: Load, worker: WorkerSettings, pods: number, seconds: number): Pilot {
    const { host, context } = this;
    // Rounding by chance makes the mean over many steps lie between the two nearest levels.
    const stride = context.rough ? ROUGH.stride : 1;
    const step = stride * Math.max(1, host.chance.round(stepOf(load.utilization) / stride));
    const slower = load.slowdown === 1 ? 0 : host.chance.round(Math.log(load.slowdown) / Math.log(SLOWDOWN_RATIO));
    const key = (slower * 1024 + pods) * 1024 + step;
    const levels = this.levels.get(worker) ?? new Map<number, Level>();
    let level = levels.get(key);
    if (!level) {
      level = { pilot: undefined, slowdown: SLOWDOWN_RATIO ** slower, seconds: 0 };
      this.levels.set(worker, levels.set(key, level));
    }
    level.seconds += seconds;
    const settling = load.settleSeconds * load.capacity;
    const deserved = ((context.rough ? ROUGH.shared : PILOT_MESSAGES.shared) * level.seconds) / context.endSeconds;
    if (!level.pilot || deserved > 1.5 * level.pilot.messages) {
      const { slowdown } = level;
      const jobSeconds = (load.jobSeconds * slowdown) / load.slowdown;
      const podCapacity = usefulSlots(worker) / jobSeconds;
      const settings = {
        twin: context.twin,
        // Even arrivals that chance deals out to the pods reach each one unevenly.
        demand: pods === 1 && load.dispersion >= 0.5 ? { ...this.demand, arrivals: "poisson" as const } : this.demand,
        work: host.work,
        worker,
        pods,
        rate: Number((utilizationAt(step) * pods * podCapacity).toPrecision(4)),
        clump: pods === 1 && load.pods === 1 ? Number(clumpFor(load.dispersion).toPrecision(2)) : context.clump,
        slowdown,
        settleSeconds: rounded(settling / podCapacity / (this.sharing.podsHoldUp ? 1 : Math.min(pods, load.pods))),
        messages: rounded(level.pilot ? 2 * deserved : PILOT_MESSAGES.first + 10 * settling),
        patienceSeconds: host.patienceSeconds,
        seed: context.seed,
        name: `${context.streamPrefix}pilot/${key}/`,
      };
      // Without nodes, a request changes nothing that a pod does.
      const family = JSON.stringify([context.twinId, { ...worker, cpuRequestMillicores: 0, memoryLimitBytes: 0 }]);
      level.pilot = new Pilot(settings, family, () => {
        this.recorder ??= new Recorder();
        return this.recorder;
      });
    }
    level.pilot.scale = load.slowdown / level.slowdown;
    return level.pilot;
  }
}

/** Counts up to 4 stay as they are. Larger ones go to the nearest of `steps` levels in each doubling, up to `most`. */
export function nearestPowerOfTwo(count: number, most: number, steps = 1): number {
  return Math.min(most, count <= 4 ? count : Math.round(2 ** (Math.round(steps * Math.log2(count)) / steps)));
}

/** To a power of two, so that similar runs ask for the same pilot run. */
function rounded(amount: number): number {
  return 2 ** Math.round(Math.log2(amount));
}

/** The mean size of the clumps that give arrivals this dispersion. Below 2, they are a mix of ones and twos. */
function clumpFor(dispersion: number): number {
  return dispersion < 2 ? Math.max(1, 2 / (3 - dispersion)) : dispersion;
}

/** Even steps up to a utilization of 1, and steps in proportion above it. */
function stepOf(utilization: number): number {
  return Math.min(1000, (utilization <= 1 ? utilization : 1 + Math.log(utilization)) / UTILIZATION_STEP);
}

function utilizationAt(step: number): number {
  const even = step * UTILIZATION_STEP;
  return even <= 1 ? even : Math.exp(even - 1);
}
