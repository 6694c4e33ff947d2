import type { Kernel } from "../../sim/kernel.js";
import { type PodSample, type Reading, toMilli } from "../hpa/observation.js";
import type { MetricSpec } from "../hpa/spec.js";
import { Phase } from "../phase.js";
import type { Pod } from "../pods/pod.js";
import type { Footprint } from "../pods/template.js";
import type { Station } from "../station.js";
import { usefulSlots, type WorkerSettings } from "../work/settings.js";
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

interface Point {
  life: number;
  atSeconds: number;
  workedSeconds: number;
  served: number;
}

interface Scrape {
  atSeconds: number;
  usage: Map<Pod, Footprint & { windowSeconds: number; servedPerSecond: number }>;
}

/** CPU and memory as metrics-server reports them: CPU as a mean between two scrapes, memory as of the later one. */
export class MetricsServer {
  private points = new Map<Pod, Point>();
  private published: Scrape = { atSeconds: 0, usage: new Map() };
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
      const scrape = this.scrape();
      const delay = kernel.nowSeconds === 0 ? 0 : pipeline.delaySeconds;
      kernel.after(delay, Phase.metricSample, () => {
        if (this.freezes === 0 || kernel.nowSeconds === 0) this.published = scrape;
      });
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
    this.freezes++;
    return () => void this.freezes--;
  }

  read({ resource, container }: MetricSpec): Extract<Reading, { kind: "pods" }> {
    const { atSeconds, usage } = this.published;
    // Each container's use is rounded up by itself, before the sum.
    const milliOf = (used: Footprint): number =>
      resource === "cpu" ? toMilli(used.cpuMillicores / 1000) : Math.ceil(used.memoryBytes) * 1000;
    const { worker } = this.work;
    const sidecars = worker.sidecars.filter(({ name }) => (container ?? name) === name);
    const countsWorker = container === undefined || container === worker.container;
    const samples = this.pods.map((pod): PodSample | undefined => {
      const used = usage.get(pod);
      if (!used) return undefined;
      let milli = countsWorker ? milliOf(used) : 0;
      for (const { cpuMillicores, cpuSecondsPerMessage, memoryBytes } of sidecars)
        milli += milliOf({
          cpuMillicores: cpuMillicores + 1000 * cpuSecondsPerMessage * used.servedPerSecond,
          memoryBytes,
        });
      return { milli, atSeconds, windowSeconds: used.windowSeconds };
    });
    return { kind: "pods", samples, ageSeconds: this.kernel.nowSeconds - atSeconds };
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
    const points = new Map<Pod, Point>();
    const usage: Scrape["usage"] = new Map();
    for (const pod of this.pods) {
      const since = pod.runningSinceSeconds;
      if (Number.isNaN(since)) continue;
      const { busySlots = 0, workedSeconds = 0, served = 0 } = this.work.station.useOf(pod) ?? {};
      points.set(pod, { life: pod.life, atSeconds: now, workedSeconds, served });
      const earlier = this.earlierPoint(pod);
      if (!earlier) continue;
      const windowSeconds = now - earlier.atSeconds;
      const spikeSeconds = Math.max(0, Math.min(now, since + startupSpike.forSeconds) - earlier.atSeconds);
      const cpuSeconds =
        perSlot.cpuMillicores * (workedSeconds - earlier.workedSeconds) + startupSpike.cpuMillicores * spikeSeconds;
      // The sums behind `workedSeconds` drift in their last bits, which rounding up would turn into a millicore.
      const cpuMillicores = Math.round((idle.cpuMillicores + cpuSeconds / windowSeconds) * 1000) / 1000;
      const memoryBytes = idle.memoryBytes + busySlots * perSlot.memoryBytes;
      const servedPerSecond = (served - earlier.served) / windowSeconds;
      usage.set(pod, {
        windowSeconds,
        cpuMillicores: Math.min(mostMillicores, cpuMillicores),
        memoryBytes,
        servedPerSecond,
      });
    }
    this.points = points;
    return { atSeconds: now, usage };
  }

  /** Makes up the scrape before this one. A pod had its share of the load and the backlog that the run starts with. */
  private lookBack(scrapeSeconds: number): void {
    const { station, worker, startingRate, startingPods, meanWorkSeconds } = this.work;
    const atSeconds = scrapeSeconds - this.pipeline.periodSeconds;
    for (const pod of this.pods.filter(({ runningSinceSeconds }) => runningSinceSeconds === -Infinity)) {
      const busy = Math.max(station.useOf(pod)?.busySlots ?? 0, (startingRate * meanWorkSeconds) / startingPods);
      const workedSeconds = atSeconds * Math.min(busy, usefulSlots(worker));
      this.points.set(pod, { life: pod.life, atSeconds, workedSeconds, served: workedSeconds / meanWorkSeconds || 0 });
    }
  }

  private earlierPoint(pod: Pod): Omit<Point, "life"> | undefined {
    const known = this.points.get(pod);
    if (known?.life === pod.life) return known;
    const since = pod.runningSinceSeconds;
    const age = this.kernel.nowSeconds - since;
    return age >= SHORTEST_FIRST_WINDOW_SECONDS && age < this.pipeline.periodSeconds
      ? { atSeconds: since, workedSeconds: 0, served: 0 }
      : undefined;
  }
}
