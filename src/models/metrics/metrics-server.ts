import { INSTANT_SECONDS, type Kernel } from "../../sim/kernel.js";
import { type PodReading, type PodSample, toMilli } from "../hpa/observation.js";
import type { MetricSpec } from "../hpa/spec.js";
import { Phase } from "../phase.js";
import type { PodSet } from "../pods/pod-set.js";
import { usefulSlots, type WorkerSettings } from "../work/settings.js";
import type { Station } from "../work/station.js";
import { cpuMillicoresOf, keepsMemory, memoryBytesOf } from "../work/usage.js";
import { Meter } from "./meter.js";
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

/** What a scrape found of a pod. */
interface Point {
  /** The working container's millicores or bytes. */
  amount: number;
  servedPerSecond: number;
  windowSeconds: number;
}

interface Scrape {
  atSeconds: number;
  /** Oldest first, as the pods are, so two such lists can be walked side by side. */
  meters: Meter[];
  /** One for each meter, or just one if the pods were all alike. */
  points: (Point | undefined)[] | Point;
}

/**
 * CPU or memory as the resource metrics API reports it. Memory is that of the last scrape. CPU is the mean since the
 * scrape before, as metrics-server has it, or over a longer window, as prometheus-adapter has it.
 */
export class MetricsServer {
  private meters: Meter[] = [];
  private published: Scrape = { atSeconds: 0, meters: [], points: [] };
  /** The scrapes that cannot be read yet, oldest first. An event for each would cost the batched engine a step. */
  private readonly unpublished: Scrape[] = [];
  private freezes = 0;
  /** While the first pod stands for all: its meter as it was when the others were last scraped. */
  private beforeAlike: Meter | undefined = undefined;
  private readonly scrapesInWindow: number;

  constructor(
    private readonly kernel: Kernel,
    private readonly resource: "cpu" | "memory",
    private readonly pipeline: PipelineSettings,
    private readonly phaseSeconds: number,
    private readonly pods: PodSet,
    private readonly work: Work,
  ) {
    const { periodSeconds, windowSeconds } = pipeline;
    this.scrapesInWindow = resource === "cpu" ? Math.max(1, Math.round(windowSeconds / periodSeconds)) : 1;
    kernel.every(periodSeconds, phaseSeconds, Phase.metricSample, () => {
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

  read({ container }: MetricSpec): PodReading {
    this.publish(true);
    const pods = this.pods.live;
    const { atSeconds, meters, points } = this.published;
    const ageSeconds = this.kernel.nowSeconds - atSeconds;
    if (!Array.isArray(points) && this.allReadyBefore(atSeconds))
      return { kind: "alike", milli: this.milliOf(points, container), ageSeconds };
    const samples = new Array<PodSample | undefined>(pods.length);
    for (let index = 0, place = 0; index < pods.length; index++) {
      const pod = pods[index];
      while (place < meters.length && meters[place].pod.id < pod.id) place++;
      const wasScraped = place < meters.length && meters[place].pod === pod;
      const point = !wasScraped ? undefined : Array.isArray(points) ? points[place] : points;
      samples[index] = point && {
        milli: this.milliOf(point, container),
        atSeconds,
        windowSeconds: point.windowSeconds,
      };
    }
    return { kind: "pods", samples, ageSeconds };
  }

  /** Of one container, or of all. Each is rounded up by itself, before the sum. */
  private milliOf({ amount, servedPerSecond }: Point, container: string | undefined): number {
    const { worker } = this.work;
    const isCpu = this.resource === "cpu";
    let milli = (container ?? worker.container) === worker.container ? roundedUp(amount, isCpu) : 0;
    for (const { name, cpuMillicores, cpuSecondsPerMessage, memoryBytes } of worker.sidecars)
      if ((container ?? name) === name)
        milli += roundedUp(isCpu ? cpuMillicores + 1000 * cpuSecondsPerMessage * servedPerSecond : memoryBytes, isCpu);
    return milli;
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
    const atSeconds = this.kernel.nowSeconds;
    if (this.areAlike()) {
      const { meters } = this;
      this.beforeAlike ??= meters[0].copy();
      return { atSeconds, meters, points: this.measure(meters[0]) as Point };
    }
    if (this.beforeAlike) for (const meter of this.meters.slice(1)) meter.catchUp(this.beforeAlike, this.meters[0]);
    this.beforeAlike = undefined;
    const meters = this.currentMeters();
    const points = new Array<Point | undefined>(meters.length);
    for (let index = 0; index < meters.length; index++) points[index] = this.measure(meters[index]);
    return { atSeconds, meters, points };
  }

  private allReadyBefore(seconds: number): boolean {
    const { live, counts, changedAtSeconds } = this.pods;
    return counts.ready === live.length && changedAtSeconds < seconds;
  }

  /** Whether the pods have all done the same, for the whole window that ends now. */
  private areAlike(): boolean {
    const { station, worker } = this.work;
    const fromSeconds = this.kernel.nowSeconds - this.scrapesInWindow * this.pipeline.periodSeconds - INSTANT_SECONDS;
    return (
      (station.alikeSinceSeconds ?? Infinity) < fromSeconds &&
      this.allReadyBefore(fromSeconds - worker.startupSpike.forSeconds) &&
      this.meters.length > 0 &&
      (this.resource === "cpu" || !keepsMemory(worker))
    );
  }

  private measure(meter: Meter): Point | undefined {
    if (Number.isNaN(meter.pod.runningSinceSeconds)) return undefined;
    meter.use ??= this.work.station.useOf(meter.pod);
    const now = this.kernel.nowSeconds;
    const { use, fromSeconds } = meter;
    const worked = use ? use.workedSeconds : 0;
    const served = use ? use.served : 0;
    const point = Number.isNaN(fromSeconds)
      ? this.firstPoint(meter, worked, served)
      : this.pointOf(meter, fromSeconds, now - fromSeconds, worked - meter.fromWorked, served - meter.fromServed);
    meter.add(now, worked, served);
    return point;
  }

  /** For a process that is younger than the window. */
  private firstPoint(meter: Meter, worked: number, served: number): Point | undefined {
    const { periodSeconds } = this.pipeline;
    const since = meter.pod.runningSinceSeconds;
    const age = this.kernel.nowSeconds - since;
    // Prometheus needs two samples for a rate, and divides by the whole window even if the series is younger.
    if (this.scrapesInWindow > 1)
      return meter.hasTotals
        ? this.pointOf(meter, since, this.scrapesInWindow * periodSeconds, worked, served)
        : undefined;
    // For metrics-server the start serves as a first sample, if that lies far enough back.
    return age >= SHORTEST_FIRST_WINDOW_SECONDS && age < periodSeconds
      ? this.pointOf(meter, since, age, worked, served)
      : undefined;
  }

  private pointOf(
    { pod, use }: Meter,
    fromSeconds: number,
    windowSeconds: number,
    worked: number,
    served: number,
  ): Point {
    const { worker } = this.work;
    const now = this.kernel.nowSeconds;
    const spikeSeconds = Math.max(
      0,
      Math.min(now, pod.runningSinceSeconds + worker.startupSpike.forSeconds) - fromSeconds,
    );
    const amount =
      this.resource === "cpu"
        ? cpuMillicoresOf(worker, windowSeconds, now - fromSeconds, worked, spikeSeconds)
        : memoryBytesOf(worker, use?.keptSlots ?? 0);
    return { amount, servedPerSecond: served / windowSeconds, windowSeconds };
  }

  /** One for each pod. A list is never changed, since earlier scrapes still refer to it. */
  private currentMeters(): Meter[] {
    const pods = this.pods.live;
    const { meters } = this;
    let same = pods.length === meters.length;
    for (let index = 0; same && index < pods.length; index++)
      same = meters[index].pod === pods[index] && meters[index].life === pods[index].life;
    if (same) return meters;
    const known = new Map(meters.flatMap((meter) => (meter.life === meter.pod.life ? [[meter.pod, meter]] : [])));
    this.meters = pods.map((pod) => known.get(pod) ?? new Meter(pod, this.scrapesInWindow));
    return this.meters;
  }

  /** Makes up the scrapes before this one. A pod had its share of the load and the backlog that the run starts with. */
  private lookBack(scrapeSeconds: number): void {
    const { station, worker, startingRate, startingPods, meanWorkSeconds } = this.work;
    for (const meter of this.currentMeters().filter(({ pod }) => pod.runningSinceSeconds === -Infinity)) {
      const busy = Math.max(station.useOf(meter.pod)?.busySlots ?? 0, (startingRate * meanWorkSeconds) / startingPods);
      for (let back = this.scrapesInWindow; back > 0; back--) {
        const atSeconds = scrapeSeconds - back * this.pipeline.periodSeconds;
        const workedSeconds = atSeconds * Math.min(busy, usefulSlots(worker));
        meter.add(atSeconds, workedSeconds, workedSeconds / meanWorkSeconds || 0);
      }
    }
  }
}

/** To thousandths, from millicores or from bytes. */
function roundedUp(amount: number, isCpu: boolean): number {
  return isCpu ? toMilli(amount / 1000) : Math.ceil(amount) * 1000;
}
