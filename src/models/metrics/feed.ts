import type { Kernel } from "../../sim/kernel.js";
import { type Signal, SignalReader } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import { type Reading, toMilli } from "../hpa/observation.js";
import { isPerPod, type MetricSpec } from "../hpa/spec.js";
import { Phase } from "../phase.js";
import type { PodSet } from "../pods/pod-set.js";
import { type PodTemplate, requestMilli } from "../pods/template.js";
import type { Fleet } from "../work/fleet.js";
import type { WorkerSettings } from "../work/settings.js";
import { MetricsServer } from "./metrics-server.js";
import { type Answer, Pipeline, type PipelineSettings } from "./pipeline.js";

export const MEASURES = ["visible", "inFlight", "backlog", "oldestAge", "arrivalRate"] as const;
export type Measure = (typeof MEASURES)[number];
/** A further measure that a KEDA scaler reads in the same call. */
export type Companion = Measure | "deliveryRate";

/** Where a metric comes from. */
export type MetricSource = { name: string; pipeline: PipelineSettings } & (
  | { kind: "replay"; signal: Signal; recordedReplicas?: Signal }
  | { kind: "measure"; measure: Measure; scale: number; companions?: Companion[] }
  /** CPU or memory, from the simulated work. */
  | { kind: "usage" }
);

export type OutageKind = "error" | "zero" | "stale";

export interface FeedContext {
  kernel: Kernel;
  seed: number;
  pods: PodSet;
  template: PodTemplate;
  /** `busyBeforeStart` is the slots that the first load would keep busy in each initial pod. */
  work?: { fleet: Fleet; worker: WorkerSettings; busyBeforeStart: number };
  /** The pods of every target, which share the load. */
  allPods: PodSet[];
}

interface Outage {
  kind: OutageKind;
  /** What a stale pipeline goes on answering, and when it took that answer. */
  frozen?: { answer: Answer; atSeconds: number };
}

const API_DOWN: Answer = { kind: "error", why: "its API is down, in a scripted outage" };

/** One metric as an autoscaler's API serves it, outages included. */
export class MetricFeed {
  readonly pipeline: Pipeline | undefined;
  private readonly server: MetricsServer | undefined;
  private readonly outages: Outage[] = [];
  private readonly companions: Pipeline[] = [];

  constructor(
    private readonly source: MetricSource,
    private readonly context: FeedContext,
  ) {
    const { kernel, pods, work } = context;
    if (source.kind !== "usage") this.pipeline = new Pipeline(kernel, source.pipeline, truthOf(source, context));
    else if (work)
      this.server = new MetricsServer(
        kernel,
        source.pipeline,
        pods.live,
        work.fleet,
        work.worker,
        work.busyBeforeStart,
      );
    if (source.kind === "measure" && work)
      this.companions = (source.companions ?? []).map((measure) => {
        const settings = { ...source.pipeline, ...(measure !== "deliveryRate" && { statistic: "last" as const }) };
        const take = measureOf(measure, work.fleet, kernel);
        return new Pipeline(kernel, settings, () => take() * source.scale);
      });
  }

  /** Returns the function that ends the outage. */
  beginOutage(kind: OutageKind): () => void {
    const { kernel } = this.context;
    const { pipeline, server, outages } = this;
    const outage: Outage = { kind };
    const thaw = kind === "stale" ? server?.freeze() : undefined;
    if (kind === "stale" && pipeline) {
      // After this instant's sample, so that there is one to keep.
      kernel.after(0, Phase.metricSample, () => {
        outage.frozen = { answer: this.answerOf(pipeline), atSeconds: kernel.nowSeconds };
      });
    }
    outages.push(outage);
    return () => {
      outages.splice(outages.indexOf(outage), 1);
      thaw?.();
    };
  }

  /** The whole of the metric, before it is shared among pods. */
  readTotal(): Answer {
    const outage = this.outages.at(-1);
    if (!this.pipeline || outage?.kind === "error") return API_DOWN;
    if (outage?.kind === "zero") return { kind: "total", milli: 0, ageSeconds: 0 };
    if (!outage?.frozen) return this.answerOf(this.pipeline);
    const { answer, atSeconds } = outage.frozen;
    if (answer.kind === "error") return answer;
    return { ...answer, ageSeconds: answer.ageSeconds + this.context.kernel.nowSeconds - atSeconds };
  }

  read(metric: MetricSpec): Reading {
    if (!this.server) {
      const total = this.readTotal();
      return total.kind === "total" && isPerPod(metric)
        ? this.spread(metric, total.milli / 1000, total.ageSeconds)
        : total;
    }
    const outage = this.outages.at(-1)?.kind;
    if (outage === "error") return API_DOWN;
    const reading = this.server.read(metric);
    return outage === "zero"
      ? { ...reading, samples: reading.samples.map((sample) => sample && { ...sample, milli: 0 }) }
      : reading;
  }

  private answerOf(pipeline: Pipeline): Answer {
    const answer = pipeline.read();
    if (answer.kind === "error" || this.companions.length === 0) return answer;
    const others = this.companions.map((companion) => companion.read());
    return { ...answer, companions: others.map((other) => (other.kind === "total" ? other.milli / 1000 : 0)) };
  }

  /** Shares a total, in the target's unit, equally among the ready pods. */
  private spread(metric: MetricSpec, total: number, ageSeconds: number): Reading {
    const { pods, allPods, template, kernel } = this.context;
    const request = metric.targetType === "Utilization" ? requestMilli(template, metric, pods.release) : undefined;
    if (typeof request === "string") return { kind: "error", why: request };
    const sharers = this.source.kind === "measure" ? allPods : [pods];
    const share = total / sum(sharers.map(({ counts }) => counts.ready));
    const milli = toMilli(request === undefined ? share : (share * request) / 100_000);
    const busy = { milli, atSeconds: kernel.nowSeconds, windowSeconds: 0 };
    // A starting pod has a CPU sample, which the controller sets aside. Of other metrics it has none yet.
    const starting = metric.resource === "cpu" ? { ...busy, milli: 0 } : undefined;
    const samples = pods.live.map(({ state, runningSinceSeconds }) => {
      if (Number.isNaN(runningSinceSeconds)) return undefined;
      return state === "ready" ? busy : starting;
    });
    return { kind: "pods", samples, ageSeconds };
  }
}

function truthOf(source: Exclude<MetricSource, { kind: "usage" }>, { kernel, seed, work }: FeedContext): () => number {
  if (source.kind === "replay") {
    const signal = new SignalReader(source.signal, seed, `metric/${source.name}`);
    const replicas =
      source.recordedReplicas && new SignalReader(source.recordedReplicas, seed, `replicas/${source.name}`);
    return () => signal.valueAt(kernel.nowSeconds) * (replicas?.valueAt(kernel.nowSeconds) ?? 1);
  }
  if (!work) return () => Number.NaN;
  const measure = measureOf(source.measure, work.fleet, kernel);
  return () => measure() * source.scale;
}

/** A function that takes one measure of the fleet. A rate is the mean since that function's last call. */
export function measureOf(measure: Companion, fleet: Fleet, kernel: Kernel): () => number {
  if (measure === "visible") return () => fleet.visible;
  if (measure === "inFlight") return () => fleet.inFlight;
  if (measure === "backlog") return () => fleet.visible + fleet.inFlight;
  if (measure === "oldestAge") return () => fleet.oldestAgeSeconds;
  const count =
    measure === "arrivalRate"
      ? () => fleet.arrived
      : () => fleet.arrived - fleet.visible - fleet.expired + fleet.redelivered;
  let [counted, seconds] = [count(), 0];
  return () => {
    if (kernel.nowSeconds === 0) return Math.max(0, fleet.arrivals.load.valueAt(0));
    const rate = Math.max(0, count() - counted) / (kernel.nowSeconds - seconds);
    [counted, seconds] = [count(), kernel.nowSeconds];
    return rate;
  };
}
