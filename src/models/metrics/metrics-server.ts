import type { Kernel } from "../../sim/kernel.js";
import { type PodSample, type Reading, toMilli } from "../hpa/observation.js";
import type { MetricSpec } from "../hpa/spec.js";
import { Phase } from "../phase.js";
import type { Pod } from "../pods/pod.js";
import type { Footprint } from "../pods/template.js";
import type { Fleet } from "../work/fleet.js";
import { usefulSlots, type WorkerSettings } from "../work/settings.js";
import type { PipelineSettings } from "./pipeline.js";

/** A container younger than this at its first scrape has no sample until its second. */
const SHORTEST_FIRST_WINDOW_SECONDS = 10;

interface Point {
  life: number;
  atSeconds: number;
  workedSeconds: number;
}

interface Scrape {
  atSeconds: number;
  usage: Map<Pod, Footprint & { windowSeconds: number }>;
}

/** CPU and memory as metrics-server reports them: CPU as a mean between two scrapes, memory as of the later one. */
export class MetricsServer {
  private points = new Map<Pod, Point>();
  private published: Scrape = { atSeconds: 0, usage: new Map() };
  private freezes = 0;

  constructor(
    private readonly kernel: Kernel,
    private readonly pipeline: PipelineSettings,
    private readonly pods: readonly Pod[],
    private readonly fleet: Fleet,
    private readonly worker: WorkerSettings,
    private readonly busyBeforeStart: number,
  ) {
    kernel.every(pipeline.periodSeconds, 0, Phase.metricSample, () => {
      const scrape = this.scrape();
      const delay = kernel.nowSeconds === 0 ? 0 : pipeline.delaySeconds;
      kernel.after(delay, Phase.metricSample, () => {
        if (this.freezes === 0 || kernel.nowSeconds === 0) this.published = scrape;
      });
    });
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
    let sidecarsMilli = 0;
    for (const sidecar of this.worker.sidecars)
      if ((container ?? sidecar.name) === sidecar.name) sidecarsMilli += milliOf(sidecar);
    const countsWorker = container === undefined || container === this.worker.container;
    const samples = this.pods.map((pod): PodSample | undefined => {
      const used = usage.get(pod);
      return (
        used && {
          milli: sidecarsMilli + (countsWorker ? milliOf(used) : 0),
          atSeconds,
          windowSeconds: used.windowSeconds,
        }
      );
    });
    return { kind: "pods", samples, ageSeconds: this.kernel.nowSeconds - atSeconds };
  }

  private scrape(): Scrape {
    const { perSlot, idle, startupSpike, cpuLimitMillicores = Infinity } = this.worker;
    const now = this.kernel.nowSeconds;
    const points = new Map<Pod, Point>();
    const usage: Scrape["usage"] = new Map();
    for (const pod of this.pods) {
      const since = pod.runningSinceSeconds;
      if (Number.isNaN(since)) continue;
      const worker = this.fleet.workerIn(pod);
      const busy = worker?.busy ?? 0;
      const workedSeconds = worker?.workedSeconds(now) ?? 0;
      points.set(pod, { life: pod.life, atSeconds: now, workedSeconds });
      const earlier = this.earlierPoint(pod, busy);
      if (!earlier) continue;
      const windowSeconds = now - earlier.atSeconds;
      const spikeSeconds = Math.max(0, Math.min(now, since + startupSpike.forSeconds) - earlier.atSeconds);
      const cpuSeconds =
        perSlot.cpuMillicores * (workedSeconds - earlier.workedSeconds) + startupSpike.cpuMillicores * spikeSeconds;
      // The sums behind `workedSeconds` drift in their last bits, which rounding up would turn into a millicore.
      const cpuMillicores = Math.round((idle.cpuMillicores + cpuSeconds / windowSeconds) * 1000) / 1000;
      const memoryBytes = idle.memoryBytes + busy * perSlot.memoryBytes;
      usage.set(pod, { windowSeconds, cpuMillicores: Math.min(cpuLimitMillicores, cpuMillicores), memoryBytes });
    }
    this.points = points;
    return { atSeconds: now, usage };
  }

  private earlierPoint(pod: Pod, busy: number): Omit<Point, "life"> | undefined {
    const known = this.points.get(pod);
    if (known?.life === pod.life) return known;
    const { periodSeconds } = this.pipeline;
    const since = pod.runningSinceSeconds;
    // A pod from before the run is taken to have had its share of the load and the backlog that the run starts with.
    if (since === -Infinity) {
      const slots = Math.min(Math.max(busy, this.busyBeforeStart), usefulSlots(this.worker));
      return { atSeconds: -periodSeconds, workedSeconds: -periodSeconds * slots };
    }
    const age = this.kernel.nowSeconds - since;
    return age >= SHORTEST_FIRST_WINDOW_SECONDS && age < periodSeconds
      ? { atSeconds: since, workedSeconds: 0 }
      : undefined;
  }
}
