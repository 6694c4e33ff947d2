import { quantileOf } from "../../sim/distribution.js";
import type { Kernel } from "../../sim/kernel.js";
import { Level } from "../../sim/level.js";
import { RandomStream } from "../../sim/random.js";
import { LimitExceeded, RUN_LIMITS } from "../limits.js";
import { Phase } from "../phase.js";
import type { Release } from "../release.js";
import {
  type DeletionCause,
  type Placement,
  Pod,
  type PodProcess,
  type PodState,
  type Setback,
  WARM_AGE_SECONDS,
} from "./pod.js";
import { Prober } from "./probes.js";
import type { PodSettings } from "./settings.js";
import { signalDelays } from "./termination.js";

const CRASH_MEMORY_SECONDS = 600;
/** A pod can fail both probes and run out of memory before it is ready again. */
const SETBACKS_AT_ONCE = 3;

/** The life of one workload's pods, from creation to the end: the kubelet's part. */
export class PodSet {
  /** Every pod that is not gone, oldest first. */
  readonly live: Pod[] = [];
  readonly counts: Record<PodState, number> = { pending: 0, starting: 0, ready: 0, terminating: 0, gone: 0 };
  /** The pods that hold room on a node, and so cost money. */
  readonly onNodes = new Level(0);
  created = 0;
  /** Those of them that were there before the run. */
  warm = 0;
  killed = 0;
  oomKilled = 0;
  restarts = 0;
  /** When a pod last changed its state. */
  changedAtSeconds = 0;
  process: PodProcess | undefined;
  placement: Placement | undefined;
  /** Tells the workload's controller that a pod turned ready or went. */
  onChange: (pod: Pod) => void = () => {};
  onCreate: (pod: Pod) => void = () => {};
  onCrash: (pod: Pod) => void = () => {};
  private readonly startups: RandomStream;
  private readonly uids: RandomStream;
  private readonly prober: Prober;

  constructor(
    readonly kernel: Kernel,
    readonly settings: PodSettings,
    readonly release: Release,
    seed: number,
    name: string,
  ) {
    this.startups = new RandomStream(seed, `startup/${name}`);
    this.uids = new RandomStream(seed, `uid/${name}`);
    this.prober = new Prober(this, new RandomStream(seed, `probes/${name}`));
  }

  /** A `warm` pod was there before the run, and is ready at once if it has a node. A Job's pod has `onSuccess`. */
  create(revision: number, ordinal: number, warm: boolean, onSuccess?: (pod: Pod) => void): Pod {
    if (this.live.length >= RUN_LIMITS.livePods || this.created >= RUN_LIMITS.podsStarted) {
      const message = `The run exceeded the limit of ${RUN_LIMITS.livePods} pods at once, or ${RUN_LIMITS.podsStarted} in total.`;
      throw new LimitExceeded(message, "Lower maxReplicas, the load or the duration.");
    }
    const { kernel } = this;
    const pod = new Pod(this.created++, warm ? -WARM_AGE_SECONDS : kernel.nowSeconds, revision, ordinal);
    if (warm) this.warm++;
    this.live.push(pod);
    this.counts.pending++;
    if (onSuccess) pod.onDone = (seconds) => this.succeed(pod, seconds, onSuccess);
    pod.onOutOfMemory = (seconds) => this.killForMemory(pod, seconds);
    this.onCreate(pod);
    const bound = (): void => {
      pod.scheduled = true;
      this.onNodes.add(1, kernel.nowSeconds);
      if (warm && kernel.nowSeconds === 0) this.startWarm(pod);
      else this.start(pod, this.settings.pendingSeconds);
    };
    if (this.placement) this.placement.place(pod, bound);
    else bound();
    return pod;
  }

  /** `graceCapSeconds` shortens the grace period, as a node autoscaler's eviction does. */
  delete(pod: Pod, cause: DeletionCause, graceCapSeconds = Infinity): void {
    if (pod.deleting) return;
    const { kernel, settings } = this;
    pod.deleting = true;
    pod.cause = cause;
    pod.deletedAtSeconds = kernel.nowSeconds;
    this.move(pod, "terminating");
    this.process?.leaveEndpoints(pod);
    if (Number.isNaN(pod.runningSinceSeconds)) {
      this.later(0, pod, () => this.remove(pod));
      return;
    }
    const grace = Math.min(settings.gracePeriodSeconds, graceCapSeconds);
    const { sigtermSeconds, sigkillSeconds } = signalDelays(grace, settings.preStopSeconds, this.release);
    this.later(sigtermSeconds, pod, () => {
      pod.sigtermAtSeconds = kernel.nowSeconds;
      this.sigterm(pod, () => this.remove(pod));
    });
    this.killAfter(pod, sigkillSeconds);
  }

  killAfter(pod: Pod, delaySeconds: number): void {
    this.kernel.after(delaySeconds, Phase.podKill, () => {
      if (pod.state === "gone") return;
      pod.killed = true;
      this.killed++;
      this.remove(pod);
    });
  }

  /** Stops the process as a deletion would, and starts it again in the same pod. */
  restart(pod: Pod, graceSeconds = this.settings.gracePeriodSeconds): void {
    const { sigtermSeconds, sigkillSeconds } = signalDelays(graceSeconds, this.settings.preStopSeconds, this.release);
    const { life } = pod;
    const end = (): void => {
      if (pod.life === life) this.crash(pod, 0);
    };
    pod.setBack("livenessProbe", this.kernel.nowSeconds);
    this.later(sigtermSeconds, pod, () => pod.deleting || this.sigterm(pod, end));
    this.kernel.after(sigkillSeconds, Phase.podKill, end);
  }

  /** Ends the process. Until `loopsUntilSeconds`, each restart dies before it is ready. */
  crash(pod: Pod, loopsUntilSeconds: number): void {
    // One pod's crash can fail its Job, and so delete the next pod to crash.
    if (pod.deleting) return void this.remove(pod);
    const { nowSeconds } = this.kernel;
    if (nowSeconds - pod.runningSinceSeconds >= CRASH_MEMORY_SECONDS) pod.recentCrashes = 0;
    this.setUnready(pod);
    this.process?.exit(pod);
    pod.runningSinceSeconds = Number.NaN;
    pod.life++;
    this.later(restartDelaySeconds(pod.recentCrashes++), pod, () => {
      if (pod.deleting) return;
      pod.restarts++;
      this.restarts++;
      if (this.kernel.nowSeconds < loopsUntilSeconds) this.crash(pod, loopsUntilSeconds);
      else this.start(pod, 0);
    });
    this.onCrash(pod);
  }

  /** Fails the readiness probe for a while. The process lives on. */
  loseReadiness(pod: Pod, forSeconds: number): void {
    this.setUnready(pod, "unready");
    this.later(forSeconds, pod, () => this.setReady(pod, this.kernel.nowSeconds));
  }

  private startWarm(pod: Pod): void {
    pod.phase = "Running";
    pod.startedAtSeconds = pod.createdAtSeconds;
    pod.runningSinceSeconds = -Infinity;
    this.setReady(pod, pod.createdAtSeconds);
    this.prober.watch(pod);
  }

  private start(pod: Pod, pendingSeconds: number): void {
    const { kernel } = this;
    const { startup, probeDelaySeconds } = this.settings;
    const drawnSeconds = quantileOf(startup)(this.startups.uniform());
    const startupSeconds = Math.max(drawnSeconds, probeDelaySeconds && pendingSeconds + probeDelaySeconds);
    if (pod.phase === "Pending") pod.startedAtSeconds = pod.readyChangedAtSeconds = kernel.nowSeconds;
    const run = (): void => {
      if (pod.deleting) return;
      pod.phase = "Running";
      pod.runningSinceSeconds = kernel.nowSeconds;
      this.move(pod, "starting");
    };
    if (pendingSeconds > 0) this.later(Math.min(pendingSeconds, startupSeconds), pod, run);
    else run();
    const { pullsBeforeReadySeconds } = this.settings;
    if (pullsBeforeReadySeconds > 0) {
      const pullSeconds = Math.max(Math.min(pendingSeconds, startupSeconds), startupSeconds - pullsBeforeReadySeconds);
      this.later(pullSeconds, pod, () => pod.deleting || this.process?.ready(pod));
    }
    this.later(startupSeconds, pod, () => {
      this.setReady(pod, kernel.nowSeconds);
      this.prober.watch(pod);
    });
  }

  setReady(pod: Pod, seconds: number): void {
    if (pod.deleting) return;
    if (pod.readyAtSeconds === undefined) {
      pod.readyAtSeconds = seconds;
      pod.uid = this.uids.uniform();
    }
    for (const setback of pod.setbacks?.slice(-SETBACKS_AT_ONCE) ?? []) setback.untilSeconds ??= seconds;
    pod.ready = true;
    pod.readyChangedAtSeconds = seconds;
    this.move(pod, "ready");
    this.process?.ready(pod);
    this.onChange(pod);
  }

  setUnready(pod: Pod, why?: Setback["kind"]): void {
    if (!pod.ready) return;
    if (why) pod.setBack(why, this.kernel.nowSeconds);
    pod.ready = false;
    pod.readyChangedAtSeconds = this.kernel.nowSeconds;
    this.move(pod, "starting");
    this.process?.leaveEndpoints(pod);
  }

  private killForMemory(pod: Pod, seconds: number): void {
    const { life } = pod;
    this.kernel.at(seconds, Phase.podChange, () => {
      if (pod.life !== life) return;
      this.oomKilled++;
      pod.setBack("oomKilled", seconds);
      this.crash(pod, 0);
    });
  }

  private sigterm(pod: Pod, exit: () => void): void {
    const { kernel, settings } = this;
    if (settings.onSigterm === "ignore") return;
    const done = (seconds: number): void => kernel.at(seconds + settings.shutdownSeconds, Phase.podChange, exit);
    if (this.process) this.process.sigterm(pod, done);
    else done(kernel.nowSeconds);
  }

  private succeed(pod: Pod, doneAtSeconds: number, onSuccess: (pod: Pod) => void): void {
    const { life } = pod;
    this.kernel.at(doneAtSeconds + this.settings.shutdownSeconds, Phase.podChange, () => {
      if (pod.life !== life) return;
      this.remove(pod);
      onSuccess(pod);
    });
  }

  /** Ends the pod at once. */
  remove(pod: Pod): void {
    if (pod.state === "gone") return;
    const { nowSeconds } = this.kernel;
    this.process?.exit(pod);
    pod.goneAtSeconds = nowSeconds;
    pod.life++;
    this.move(pod, "gone");
    this.live.splice(this.live.lastIndexOf(pod), 1);
    if (pod.scheduled) this.onNodes.add(-1, nowSeconds);
    this.placement?.release(pod);
    this.onChange(pod);
  }

  private move(pod: Pod, state: PodState): void {
    this.counts[pod.state]--;
    this.counts[state]++;
    pod.state = state;
    this.changedAtSeconds = this.kernel.nowSeconds;
  }

  /** Schedules a step of this life of the pod. A crash or the pod's end calls it off. */
  private later(delaySeconds: number, pod: Pod, action: () => void): void {
    const { life } = pod;
    this.kernel.after(delaySeconds, Phase.podChange, () => {
      if (pod.life === life) action();
    });
  }
}

/** The delay before a restart: none for the first, then 10 s, doubling up to five minutes. */
function restartDelaySeconds(earlierCrashes: number): number {
  return earlierCrashes === 0 ? 0 : Math.min(300, 10 * 2 ** (earlierCrashes - 1));
}
