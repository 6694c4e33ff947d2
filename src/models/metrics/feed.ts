import type { Kernel } from "../../sim/kernel.js";
import { type Signal, SignalReader } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import { type Reading, toMilli } from "../hpa/observation.js";
import { isPerPod, type MetricSpec } from "../hpa/spec.js";
import { Phase } from "../phase.js";
import type { PodSet } from "../pods/pod-set.js";
import { type PodTemplate, requestMilli } from "../pods/template.js";
import { lagOf, type Station } from "../work/station.js";
import { MetricsServer, type Work } from "./metrics-server.js";
import { type MetricAnswer, Pipeline, type PipelineSettings } from "./pipeline.js";

export const MEASURES = ["visible", "inFlight", "backlog", "oldestAge", "arrivalRate"] as const;
export type Measure = (typeof MEASURES)[number];
/** A further measure that a KEDA scaler reads in the same call. */
export type Companion = Measure | "deliveryRate";

/** Where a metric comes from. */
export type MetricSource = { name: string; pipeline: PipelineSettings } & (
  | { kind: "replay"; signal: Signal; recordedReplicas?: Signal }
  | { kind: "measure"; measure: Measure; scale: number; companions?: Companion[] }
  /** CPU or memory, from the simulated work. */
  | { kind: "usage"; resource: "cpu" | "memory" }
);

export type OutageKind = "error" | "zero" | "stale";

export interface FeedContext {
  kernel: Kernel;
  seed: number;
  pods: PodSet;
  template: PodTemplate;
  /** When a loop with this name first runs. */
  phaseOf: (loop: string, periodSeconds: number) => number;
  /** Present in a closed loop. `sharers` are the pods of every target that takes work from the station. */
  work?: Work & { sharers: PodSet[]; earlierWork: (seconds: number) => number };
}

interface Outage {
  kind: OutageKind;
  /** What a stale pipeline goes on answering, and when it took that answer. */
  frozen?: { answer: MetricAnswer; atSeconds: number };
}

const API_DOWN: MetricAnswer = { kind: "error", why: "its API is down during a metricOutage event" };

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
    const { kernel, pods, work, phaseOf } = context;
    const { name, pipeline } = source;
    const phaseSeconds = pipeline.phaseSeconds ?? phaseOf(`metric/${name}`, pipeline.periodSeconds);
    const phases = { pointSeconds: phaseSeconds, refreshSeconds: phaseOf(`refresh/${name}`, pipeline.refreshSeconds) };
    if (source.kind === "replay") this.pipeline = new Pipeline(kernel, pipeline, phases, replayOf(source, context));
    if (!work) return;
    if (source.kind === "usage")
      this.server = new MetricsServer(kernel, source.resource, pipeline, phaseSeconds, pods, work);
    if (source.kind !== "measure") return;
    const { sampleSeconds } = pipeline;
    const sampleBeforeRun = ((phaseSeconds % sampleSeconds) - sampleSeconds) % sampleSeconds || 0;
    const measured = (measure: Companion, settings: PipelineSettings): Pipeline => {
      const take =
        measure === "backlog" ? () => lagOf(work.station) : measureOf(measure, work, kernel, sampleBeforeRun);
      const earlier = measure === "backlog" || measure === "inFlight" ? work.earlierWork : () => 0;
      return new Pipeline(kernel, settings, phases, () => (take() + earlier(kernel.nowSeconds)) * source.scale);
    };
    this.pipeline = measured(source.measure, pipeline);
    this.companions = (source.companions ?? []).map((measure) =>
      measured(measure, measure === "deliveryRate" ? pipeline : { ...pipeline, statistic: "last" }),
    );
  }

  /** Call it once the first pods have taken up the starting backlog, and before anything arrives. */
  start(): void {
    for (const each of [this.pipeline, this.server, ...this.companions]) each?.start();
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
  readTotal(): MetricAnswer {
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
    if (this.outages.length === 0) return this.server.read(metric);
    const outage = this.outages.at(-1)?.kind;
    if (outage === "error") return API_DOWN;
    const reading = this.server.read(metric);
    if (outage !== "zero") return reading;
    if (reading.kind === "alike") return { ...reading, milli: 0 };
    return { ...reading, samples: reading.samples.map((sample) => sample && { ...sample, milli: 0 }) };
  }

  private answerOf(pipeline: Pipeline): MetricAnswer {
    const answer = pipeline.read();
    const { source, context } = this;
    // Only a scaler that asks the brokers itself sees each partition.
    const isDirect =
      source.kind === "measure" &&
      source.measure === "backlog" &&
      source.scale === 1 &&
      source.pipeline.periodSeconds === 0;
    if (answer.kind === "total" && isDirect) answer.partitions = context.work?.station.partitionLags?.();
    if (answer.kind === "error" || this.companions.length === 0) return answer;
    const others = this.companions.map((companion) => companion.read());
    return { ...answer, companions: others.map((other) => (other.kind === "total" ? other.milli / 1000 : 0)) };
  }

  /** Shares a total, in the target's unit, equally among the ready pods. */
  private spread(metric: MetricSpec, total: number, ageSeconds: number): Reading {
    const { pods, work, template, kernel } = this.context;
    const request = metric.targetType === "Utilization" ? requestMilli(template, metric, pods.release) : undefined;
    if (typeof request === "string") return { kind: "error", why: request };
    const sharers = this.source.kind === "measure" && work ? work.sharers : [pods];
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

function replayOf(source: Extract<MetricSource, { kind: "replay" }>, { kernel, seed }: FeedContext): () => number {
  const signal = new SignalReader(source.signal, seed, `metric/${source.name}`);
  const replicas =
    source.recordedReplicas && new SignalReader(source.recordedReplicas, seed, `replicas/${source.name}`);
  return () => signal.valueAt(kernel.nowSeconds) * (replicas?.valueAt(kernel.nowSeconds) ?? 1);
}

/**
 * A function that takes one measure of a station. A rate is the mean since that function's last call, or at first
 * since `sinceSeconds`, which lies before the run. It counts retries too, as the pods' own metrics would.
 */
export function measureOf(
  measure: Companion,
  { station, startingRate }: { station: Station; startingRate: number },
  kernel: Kernel,
  sinceSeconds = 0,
): () => number {
  if (measure === "visible") return () => station.visible;
  if (measure === "inFlight") return () => station.inFlight;
  if (measure === "backlog") return () => station.visible + station.inFlight;
  if (measure === "oldestAge") return () => station.oldestAgeSeconds;
  const count =
    measure === "arrivalRate"
      ? () => station.arrived + station.retried
      : () => station.arrived - station.visible - station.expired + station.redelivered;
  let [counted, seconds] = [count() + sinceSeconds * startingRate, sinceSeconds];
  return () => {
    if (kernel.nowSeconds === 0) return startingRate;
    const rate = Math.max(0, count() - counted) / (kernel.nowSeconds - seconds);
    counted = count();
    seconds = kernel.nowSeconds;
    return rate;
  };
}
