import type { Cluster, Target } from "../../engine/scenario.js";
import { companionsOf } from "../../models/keda/reading.js";
import type { MetricSource } from "../../models/metrics/feed.js";
import type { PipelineSettings } from "../../models/metrics/pipeline.js";
import { constantShape, type Term, termOf } from "../../sim/signal.js";
import { didYouMean, Problems } from "../diagnostics.js";
import { type Field, isSameData } from "../field.js";
import type { Autoscaler, DeclaredMetric } from "../manifest/autoscaler.js";
import { autoscalerObjects, readAutoscaler } from "../manifest/autoscalers.js";
import type { KubeObject } from "../manifest/objects.js";
import type { Clock } from "./clock.js";
import { type Context, isMarkedGuess } from "./context.js";
import { cronShape } from "./cron.js";
import { checkEntry, checkReplayed, checkUsage, reportMissing } from "./metric-checks.js";
import { buildPipeline, describePipeline, type Implied, impliedPipeline, type Truth } from "./pipelines.js";
import type { MetricData, PipelineData, ScenarioData } from "./schema.js";
import { type Signals, termsOf } from "./signals.js";
import type { TargetBuilder } from "./target.js";

/** A cron trigger in a run with no date starts from this Monday, 2026-01-05, at midnight UTC. */
const UNDATED_START_EPOCH_SECONDS = 1_767_571_200;

interface Entry {
  data: MetricData;
  field: Field;
}

function meaningOf({ trigger, query, spec, field }: DeclaredMetric): unknown {
  if (!trigger) return [query, spec.resource];
  return [trigger, field.get("metadata", "query").value];
}

/** Gives each metric its source. A metric with none is an error, never a zero. */
export class Sources {
  private readonly used = new Map<string, DeclaredMetric>();
  private readonly needed = new Set<string>();
  /** The metric that each source was made for. */
  private readonly declared = new Map<MetricSource, DeclaredMetric>();
  private queue: string | undefined;
  private readonly crons: { term: Term; metric: DeclaredMetric }[] = [];

  constructor(
    private readonly data: ScenarioData,
    private readonly cluster: Cluster,
    private readonly objects: KubeObject[],
    private readonly signals: Signals,
    private readonly context: Context,
  ) {}

  /** Adds to the target a source for each metric of this autoscaler that has none yet. */
  add(target: Target, autoscaler: Autoscaler, builder: TargetBuilder): void {
    for (const metric of autoscaler.metrics) {
      const { name } = metric.spec;
      this.needed.add(name);
      this.capAtPartitions(metric, autoscaler);
      const known = target.sources.find((source) => source.name === name);
      const first = known && this.declared.get(known);
      if (first && !isSameData(meaningOf(first), meaningOf(metric))) {
        const message = `This version of ${name} measures something else, yet it keeps the first one's source.`;
        const hint = "Give it a name of its own, and a source under that name.";
        this.context.problems.warn("not-modelled", message, hint, metric.field.place);
      }
      const source = !known && this.sourceOf(metric, this.entryFor(metric, builder), target, autoscaler, builder);
      if (!source) continue;
      target.sources.push(source);
      this.declared.set(source, metric);
    }
  }

  /** Once every target is built and the clock is set. */
  finish(clock: Clock): void {
    const { problems, root } = this.context;
    for (const metrics of [root.get("metrics"), ...root.get("targets").items.map((item) => item.get("metrics"))]) {
      for (const key of metrics.keys.filter((key) => !this.used.has(JSON.stringify(metrics.get(key).path)))) {
        problems.warn(
          "unused-metric",
          `No autoscaler in this run reads a metric named ${key}.`,
          didYouMean(key, [...this.needed]),
          metrics.get(key).place,
        );
      }
    }
    if (this.crons.length > 0 && clock.startEpochSeconds === undefined) {
      clock.startEpochSeconds = UNDATED_START_EPOCH_SECONDS;
      this.context.record("start", "2026-01-05T00:00:00Z", "default", true);
      problems.warn(
        "undated-cron",
        "A cron trigger needs a date, so the run starts on Monday 2026-01-05 at 00:00 UTC.",
        "Set `start` in the scenario.",
        this.crons[0].metric.field.place,
      );
    }
    for (const { term, metric } of this.crons) {
      const cron = metric.trigger?.cron;
      const shape =
        cron &&
        problems.attempt(
          () => cronShape(cron, clock.startEpochSeconds ?? 0, clock.durationSeconds),
          metric.field.get("metadata").place,
        );
      term.shape = shape ?? term.shape;
    }
  }

  private entryFor(metric: DeclaredMetric, { own, ownField }: TargetBuilder): Entry | undefined {
    const { root, problems } = this.context;
    const scopes = [
      { entries: own?.metrics, field: ownField.get("metrics") },
      { entries: this.data.metrics, field: root.get("metrics") },
    ];
    for (const { entries = {}, field } of scopes) {
      const key = [metric.spec.name, ...metric.aliases].find((name) => Object.hasOwn(entries, name));
      if (key === undefined) continue;
      const id = JSON.stringify(field.get(key).path);
      const other = this.used.get(id);
      if (other && !other.trigger && JSON.stringify(other.query) !== JSON.stringify(metric.query)) {
        problems.warn(
          "shared-source",
          `Two different series are both named ${key}, and both are fed from this one source.`,
          "Give each target its own: targets: [{ name, metrics }].",
          field.get(key).place,
        );
      }
      this.used.set(id, metric);
      return { data: entries[key], field: field.get(key) };
    }
    return undefined;
  }

  private sourceOf(
    metric: DeclaredMetric,
    entry: Entry | undefined,
    target: Target,
    autoscaler: Autoscaler,
    builder: TargetBuilder,
  ): MetricSource | undefined {
    const { context, signals } = this;
    const { spec, trigger } = metric;
    const { name } = spec;
    const { data = {}, field = context.root.get("metrics", name) } = entry ?? {};
    const closed = this.data.load !== undefined;
    const key = builder.keyOf("metrics", name);
    const pipeline = (measure: Truth): PipelineSettings =>
      this.pipelineOf(metric, data.via, measure, autoscaler, key, field);
    if (!checkEntry(metric, data, field, closed, context.problems)) return undefined;

    if (data.replay !== undefined) {
      const recordedReplicas =
        data.recordedReplicas === undefined
          ? undefined
          : signals.build(data.recordedReplicas, field.get("recordedReplicas"), "metric");
      const recorded = termsOf(data.replay, field.get("replay")).some(([term]) => term.file !== undefined);
      const signal = signals.build(data.replay, field.get("replay"), "metric");
      checkReplayed(metric, signals.seriesAt(field.get("replay")), context.problems);
      return {
        kind: "replay",
        name,
        signal,
        recordedReplicas,
        pipeline: pipeline(recorded ? "recording" : "replay"),
      };
    }
    if (trigger?.cron) {
      const term = termOf(constantShape(0));
      this.crons.push({ term, metric });
      context.record(
        key,
        `${trigger.cron.desiredReplicas} from "${trigger.cron.start}" to "${trigger.cron.end}", ${trigger.cron.timezone}`,
        "manifest",
      );
      return { kind: "replay", name, signal: [term], pipeline: pipeline("replay") };
    }
    const measure = data.measure ?? trigger?.measure;
    if (closed && measure) {
      context.record(
        `${key}.measure`,
        measure,
        data.measure ? "scenario" : "manifest",
        isMarkedGuess(field.get("measure")),
      );
      if (!data.measure) this.checkOneQueue(metric);
      const settings = pipeline(measure);
      // Rates add up to a count only once each is multiplied by the time that it stands for.
      const counts = measure === "arrivalRate" && settings.statistic === "sum";
      const scale = data.scale ?? (counts ? settings.sampleSeconds : 1);
      if (scale !== 1) context.choose(field.get("scale"), data.scale, scale, { key: `${key}.scale` });
      const companions = measure === trigger?.measure ? companionsOf(trigger.rule) : [];
      return {
        kind: "measure",
        name,
        measure,
        scale,
        pipeline: settings,
        ...(companions.length > 0 && { companions }),
      };
    }
    if (closed && (spec.resource === "cpu" || spec.resource === "memory")) {
      checkUsage(metric, target, context.problems);
      return { kind: "usage", name, pipeline: pipeline("usage") };
    }
    reportMissing(metric, autoscaler, this.data, context.problems);
    return undefined;
  }

  /** A run has one queue. A trigger on another would read it all the same. */
  private checkOneQueue({ trigger, field }: DeclaredMetric): void {
    const queue = trigger?.queue;
    if (queue === undefined) return;
    this.queue ??= queue;
    if (queue === this.queue) return;
    const message = `Triggers read two queues, ${this.queue} and ${queue}. A run has one, so each of them sees all of its messages.`;
    const hint =
      "Under `metrics`, give the other queue's trigger a `replay`, or a `measure` with its share as `scale`.";
    this.context.problems.warn("several-queues", message, hint, field.place);
  }

  private pipelineOf(
    metric: DeclaredMetric,
    stated: MetricData["via"],
    measure: Truth,
    autoscaler: Autoscaler,
    key: string,
    field: Field,
  ): PipelineSettings {
    const { problems } = this.context;
    const via: PipelineData = typeof stated === "string" ? { preset: stated } : (stated ?? {});
    // What a scaler makes of missing data is its own doing, however the data reaches it.
    const implied: Implied =
      via.preset === "direct"
        ? { settings: { missing: metric.trigger?.pipeline?.missing } }
        : impliedPipeline(metric, autoscaler, this.objects, problems);
    const { preset, settings } = buildPipeline(via, implied, measure, this.cluster.syncPeriodSeconds);
    const fromManifest = implied.preset !== undefined || Object.keys(implied.settings).length > 0;
    const replayed = measure === "replay" || measure === "recording";
    const guess =
      via.delay === undefined &&
      measure !== "usage" &&
      (preset !== "direct" || (stated === undefined && !replayed && !metric.trigger?.direct));
    this.context.record(
      `${key}.via`,
      describePipeline(preset, settings),
      stated ? "scenario" : fromManifest ? "manifest" : "default",
      guess || [field.get("via"), field.get("via", "delay")].some(isMarkedGuess),
    );
    if (replayed && stated === undefined && settings.delaySeconds > 0) {
      problems.note(
        "replay-delayed",
        `${metric.spec.name} reaches the autoscaler as the manifests imply (${describePipeline(preset, settings)}).`,
        "If the recording is what the autoscaler itself saw, write `via: direct`.",
      );
    }
    const unused =
      measure === "usage" ? Object.keys(via).filter((name) => !["preset", "period", "delay"].includes(name)) : [];
    if (unused.length > 0)
      problems.warn(
        "not-modelled",
        `For CPU and memory only a pipeline's period and delay apply, not ${unused.join(", ")}.`,
        undefined,
        field.get("via").place,
      );
    if (preset === "datadog" && /^v?(0\.|1\.[0-8](\.|$))/.test(via.agentVersion ?? "") && this.isQueriedTwice(metric)) {
      settings.fault = "another HPA has the same query, which a Datadog Cluster Agent before 1.9 cannot serve";
    }
    return settings;
  }

  /** Every HPA among the manifests counts, simulated or not: the agent sees them all. */
  private isQueriedTwice({ query }: DeclaredMetric): boolean {
    const asks = (object: KubeObject): boolean =>
      readAutoscaler(object, this.objects, this.cluster, new Problems())?.metrics.some(
        (other) => JSON.stringify(other.query) === JSON.stringify(query),
      ) ?? false;
    return !query.name.startsWith("datadogmetric@") && autoscalerObjects(this.objects).filter(asks).length > 1;
  }

  private capAtPartitions({ trigger, spec, field }: DeclaredMetric, { policy }: Autoscaler): void {
    const polled = policy.keda?.triggers.find(({ name }) => name === spec.name);
    if (!trigger?.capsAtPartitions || !polled) return;
    polled.partitionCap = this.data.queue?.partitions;
    if (polled.partitionCap !== undefined) this.context.recordStated(this.context.root.get("queue", "partitions"));
    else
      this.context.problems.warn(
        "unknown-partitions",
        "KEDA caps Kafka lag by the topic's partitions, whose number is not known, so no cap applies.",
        "State queue.partitions.",
        field.place,
      );
  }
}
