import type { Kernel } from "../../sim/kernel.js";
import { type PodSample, type Reading, toMilli } from "../hpa/observation.js";
import type { MetricSpec } from "../hpa/spec.js";
import { Phase } from "../phase.js";
import type { Pod } from "../pods/pod.js";
import { usefulSlots, type WorkerSettings } from "../work/settings.js";
import type { PodUse, Station } from "../work/station.js";
import type { PipelineSettings } from "./pipeline.js";

/** A container younger than this at its first scrape has no sample until its second. */
const SHORTEST_FIRST_WINDOW_SECONDS = 10;

/** The work in a target's pods, and what they are taken to have had before the run. */
export interface Work {
  station: Station;
  worker: WorkerSettings;
  /** Arrivals a second, which `startingPods` shared. */
  startingRate: number;
  startingPods: number;
  meanWorkSeconds: number;
}

/** One pod at one scrape. */
interface Point {
  pod: Pod;
  life: number;
  atSeconds: number;
  workedSeconds: number;
  served: number;
  /** Since the point before. NaN if there was none, and the pod then has no sample. */
  windowSeconds: number;
  cpuMillicores: number;
  memoryBytes: number;
  servedPerSecond: number;
}

/** Its points are in the order of the pods, oldest first, so two such lists can be walked side by side. */
interface Scrape {
  atSeconds: number;
  points: Point[];
}

const UNUSED: PodUse = { busySlots: 0, workedSeconds: 0, served: 0 };

function pointOf(pod: Pod, atSeconds: number, workedSeconds: number, served: number): Point {
  const { life } = pod;
  return {
    pod,
    life,
    atSeconds,
    workedSeconds,
    served,
    windowSeconds: Number.NaN,
    cpuMillicores: 0,
    memoryBytes: 0,
    servedPerSecond: 0,
  };
}

/** CPU and memory as metrics-server reports them: CPU as a mean between two scrapes, memory as of the later one. */
export class MetricsServer {
  private points: Point[] = [];
  private published: Scrape = { atSeconds: 0, points: [] };
  /** The scrapes that cannot be read yet, oldest first. An event for each would cost the batched engine a step. */
  private readonly unpublished: Scrape[] = [];
  private freezes = 0;

  constructor(
    private readonly kernel: Kernel,
    private readonly pipeline: PipelineSettings,
    private readonly phaseSeconds: number,
    private readonly pods: readonly Pod[],
    private readonly work: Work,
  ) {
    kernel.every(pipeline.periodSeconds, phaseSeconds, Phase.metricSample, () => {
      if (kernel.nowSeconds === 0) this.lookBack(0);
      this.publish(true);
      if (kernel.nowSeconds === 0) this.published = this.scrape();
      else this.unpublished.push(this.scrape());
    });
  }

  /** Until the first scrape of the run can be read, there is one from before it. */
  start(): void {
    if (this.phaseSeconds === 0) return;
    this.lookBack(0);
    this.published = this.scrape();
    this.lookBack(this.phaseSeconds);
  }

  /** Keeps serving the last scrape, until the returned function is called. */
  freeze(): () => void {
    const change = (by: number): void => {
      // Scripted events come before the metrics of their instant.
      this.publish(false);
      this.freezes += by;
    };
    change(1);
    return () => change(-1);
  }

  read({ resource, container }: MetricSpec): Extract<Reading, { kind: "pods" }> {
    this.publish(true);
    const { atSeconds, points } = this.published;
    // Each container's use is rounded up by itself, before the sum.
    const milliOf = (cpuMillicores: number, memoryBytes: number): number =>
      resource === "cpu" ? toMilli(cpuMillicores / 1000) : Math.ceil(memoryBytes) * 1000;
    const { worker } = this.work;
    const sidecars = worker.sidecars.filter(({ name }) => (container ?? name) === name);
    const countsWorker = container === undefined || container === worker.container;
    const samples: (PodSample | undefined)[] = [];
    let place = 0;
    for (const pod of this.pods) {
      while (place < points.length && points[place].pod.id < pod.id) place++;
      const used = place < points.length ? points[place] : undefined;
      if (used?.pod !== pod || Number.isNaN(used.windowSeconds)) {
        samples.push(undefined);
        continue;
      }
      let milli = countsWorker ? milliOf(used.cpuMillicores, used.memoryBytes) : 0;
      for (const { cpuMillicores, cpuSecondsPerMessage, memoryBytes } of sidecars)
        milli += milliOf(cpuMillicores + 1000 * cpuSecondsPerMessage * used.servedPerSecond, memoryBytes);
      samples.push({ milli, atSeconds, windowSeconds: used.windowSeconds });
    }
    return { kind: "pods", samples, ageSeconds: this.kernel.nowSeconds - atSeconds };
  }

  /** Publishes the scrapes whose delay is over. Those that came due in a freeze are lost. */
  private publish(includingNow: boolean): void {
    const { unpublished, kernel, pipeline } = this;
    while (unpublished.length > 0) {
      const dueSeconds = unpublished[0].atSeconds + pipeline.delaySeconds;
      if (includingNow ? dueSeconds > kernel.nowSeconds : dueSeconds >= kernel.nowSeconds) return;
      const scrape = unpublished.shift() as Scrape;
      if (this.freezes === 0) this.published = scrape;
    }
  }

  private scrape(): Scrape {
    const {
      perSlot,
      idle,
      startupSpike,
      cpuLimitMillicores = Infinity,
      podCpuLimitMillicores = Infinity,
    } = this.work.worker;
    const mostMillicores = Math.min(cpuLimitMillicores, podCpuLimitMillicores);
    const now = this.kernel.nowSeconds;
    const known = this.points;
    const points: Point[] = [];
    let place = 0;
    for (const pod of this.pods) {
      const since = pod.runningSinceSeconds;
      if (Number.isNaN(since)) continue;
      const { busySlots, workedSeconds, served } = this.work.station.useOf(pod) ?? UNUSED;
      const point = pointOf(pod, now, workedSeconds, served);
      points.push(point);
      while (place < known.length && known[place].pod.id < pod.id) place++;
      const isKnown = place < known.length && known[place].pod === pod && known[place].life === pod.life;
      const earlier = isKnown ? known[place] : this.startOf(pod);
      if (!earlier) continue;
      const windowSeconds = now - earlier.atSeconds;
      const spikeSeconds = Math.max(0, Math.min(now, since + startupSpike.forSeconds) - earlier.atSeconds);
      const cpuSeconds =
        perSlot.cpuMillicores * (workedSeconds - earlier.workedSeconds) + startupSpike.cpuMillicores * spikeSeconds;
      // The sums behind `workedSeconds` drift in their last bits, which rounding up would turn into a millicore.
      const cpuMillicores = Math.round((idle.cpuMillicores + cpuSeconds / windowSeconds) * 1000) / 1000;
      point.windowSeconds = windowSeconds;
      point.cpuMillicores = Math.min(mostMillicores, cpuMillicores);
      point.memoryBytes = idle.memoryBytes + busySlots * perSlot.memoryBytes;
      point.servedPerSecond = (served - earlier.served) / windowSeconds;
    }
    this.points = points;
    return { atSeconds: now, points };
  }

  /** Makes up the scrape before this one. A pod had its share of the load and the backlog that the run starts with. */
  private lookBack(scrapeSeconds: number): void {
    const { station, worker, startingRate, startingPods, meanWorkSeconds } = this.work;
    const atSeconds = scrapeSeconds - this.pipeline.periodSeconds;
    const known = new Map(this.points.map((point) => [point.pod, point]));
    this.points = this.pods.flatMap((pod) => {
      if (pod.runningSinceSeconds !== -Infinity) return known.get(pod) ?? [];
      const busy = Math.max(station.useOf(pod)?.busySlots ?? 0, (startingRate * meanWorkSeconds) / startingPods);
      const workedSeconds = atSeconds * Math.min(busy, usefulSlots(worker));
      return pointOf(pod, atSeconds, workedSeconds, workedSeconds / meanWorkSeconds || 0);
    });
  }

  /** The start of a process serves as its first point, if that lies far enough back. */
  private startOf(pod: Pod): Point | undefined {
    const since = pod.runningSinceSeconds;
    const age = this.kernel.nowSeconds - since;
    return age >= SHORTEST_FIRST_WINDOW_SECONDS && age < this.pipeline.periodSeconds
      ? pointOf(pod, since, 0, 0)
      : undefined;
  }
}
