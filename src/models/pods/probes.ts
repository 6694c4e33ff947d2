import type { Kernel } from "../../sim/kernel.js";
import type { RandomStream } from "../../sim/random.js";
import { Phase } from "../phase.js";
import type { Pod, PodProcess, Setback } from "./pod.js";
import type { PodSettings, ProbeSettings } from "./settings.js";

/** What the probes need of the set that their pods belong to. */
interface Kubelet {
  readonly kernel: Kernel;
  readonly settings: PodSettings;
  readonly process: PodProcess | undefined;
  setReady(pod: Pod, seconds: number): void;
  setUnready(pod: Pod, why: Setback["kind"]): void;
  restart(pod: Pod, graceSeconds?: number): void;
}

/** The kubelet's readiness and liveness probes, from a pod's first readiness until its process ends. */
export class Prober {
  constructor(
    private readonly pods: Kubelet,
    private readonly phases: RandomStream,
  ) {}

  watch(pod: Pod): void {
    const { pods } = this;
    const { readiness, liveness } = pods.settings.probes;
    // A pod that a scripted event made unready is not this probe's to bring back.
    let isOut = false;
    if (readiness)
      this.repeat(pod, readiness, (passing) => {
        if (passing && isOut) pods.setReady(pod, pods.kernel.nowSeconds);
        const wasReady = pod.ready;
        if (!passing) pods.setUnready(pod, "readinessProbe");
        isOut = !passing && (isOut || wasReady);
        return true;
      });
    if (liveness)
      this.repeat(pod, liveness, (passing) => {
        if (!passing) pods.restart(pod, liveness.gracePeriodSeconds);
        return passing;
      });
  }

  /** `conclude` hears each result that has come as often in a row as its threshold asks, and says whether to go on. */
  private repeat(pod: Pod, probe: ProbeSettings, conclude: (passing: boolean) => boolean): void {
    const { kernel, process } = this.pods;
    const { life } = pod;
    const isOver = (): boolean => pod.life !== life || pod.deleting;
    const firstSeconds = Math.max(kernel.nowSeconds, pod.runningSinceSeconds + probe.initialDelaySeconds);
    let dueSeconds = firstSeconds + this.phases.uniform() * probe.periodSeconds;
    let [last, inARow] = [true, 0];
    const hear = (passed: boolean): void => {
      if (isOver()) return;
      inARow = passed === last ? inARow + 1 : 1;
      last = passed;
      if (inARow >= (passed ? probe.successThreshold : probe.failureThreshold) && !conclude(passed)) return;
      dueSeconds = Math.max(dueSeconds + probe.periodSeconds, kernel.nowSeconds);
      kernel.at(dueSeconds, Phase.podChange, send);
    };
    const send = (): void => {
      if (!isOver()) process?.probe?.(pod, probe.timeoutSeconds, hear);
    };
    if (process?.probe) kernel.at(dueSeconds, Phase.podChange, send);
  }
}
