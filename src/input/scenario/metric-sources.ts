import { isEqual } from "es-toolkit";
import { metricsOf, triggersOf } from "../../engine/policy.js";
import type { Cluster, Target } from "../../engine/scenario.js";
import { formatNumber } from "../../messages/format.js";
import { didYouMean } from "../../messages/problems.js";
import { isPerPod, type MetricSpec } from "../../models/hpa/spec.js";
import { companionsOf } from "../../models/keda/reading.js";
import type { MetricSource } from "../../models/metrics/feed.js";
import type { PipelineSettings } from "../../models/metrics/pipeline.js";
import { requestMilli } from "../../models/pods/template.js";
import { constantShape, type Term, termOf } from "../../sim/signal.js";
import { type Field, formatPath } from "../files/field.js";
import type { AnyAutoscaler, DeclaredMetric } from "../manifest/autoscaler.js";
import { depthNamed } from "../manifest/depth-series.js";
import type { KubeObject } from "../manifest/objects.js";
import type { Clock } from "./clock.js";
import { type Context, isMarkedGuess } from "./context.js";
import { cronShape } from "./cron.js";
import type { Truth } from "./metric-age.js";
import { checkEntry, checkReplayed, checkUsage, reportMissing, reportMissingReplicas } from "./metric-checks.js";
import { pipelineOf } from "./metric-via.js";
import type { MetricData, ScenarioData } from "./schema.js";
import { type Signals, termsOf } from "./signals.js";
import type { BuiltTarget } from "./target/builder.js";
import type { TargetSetup } from "./target/setup.js";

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

/** The number of queues that share the load equally: all that the triggers name, unless the scenario says how it is shared. */
function queuesOf({ metrics }: AnyAutoscaler, { trigger }: DeclaredMetric, { layers }: TargetSetup): number {
  const onQueues = metrics.filter((metric) => metric.trigger?.queue !== undefined);
  const entries = onQueues.flatMap(({ spec, aliases }) =>
    layers.flatMap((layer) => [spec.name, ...aliases].flatMap((name) => layer.metrics?.[name] ?? [])),
  );
  const isStated = entries.some(({ replay, measure, scale }) => (replay ?? measure ?? scale) !== undefined);
  return isStated || trigger?.queue === undefined ? 1 : new Set(onQueues.map((metric) => metric.trigger?.queue)).size;
}

/** Gives each metric its source. A metric with none is an error, never a zero. */
export class Sources {
  private readonly used = new Map<string, DeclaredMetric>();
  private readonly needed = new Set<string>();
  /** The metric that each source was made for. */
  private readonly declared = new Map<MetricSource, DeclaredMetric>();
  /** For each stage, the queue that its first trigger names. */
  private readonly queues: string[] = [];
  private readonly crons: { term: Term; metric: DeclaredMetric }[] = [];

  constructor(
    private readonly data: ScenarioData,
    private readonly cluster: Cluster,
    private readonly objects: KubeObject[],
    private readonly signals: Signals,
    private readonly asRecorded: (target: Target) => Target,
    private readonly context: Context,
  ) {}

  /** Adds to the target a source for each metric of this autoscaler that has none yet. */
  add(built: BuiltTarget, autoscaler: AnyAutoscaler): void {
    const { target, setup } = built;
    for (const metric of autoscaler.metrics) {
      const { name } = metric.spec;
      this.needed.add(name);
      this.capAtPartitions(metric, autoscaler, setup);
      const known = target.sources.find((source) => source.name === name);
      const first = known && this.declared.get(known);
      if (first && !isEqual(meaningOf(first), meaningOf(metric))) {
        const message = `This version of ${name} measures something else, yet it keeps the first one's source.`;
        const hint = "Give it a name of its own, and a source under that name.";
        this.context.problems.warn("not-modelled", message, hint, metric.field.place);
      }
      const source = !known && this.sourceOf(metric, this.entryFor(metric, setup), built, autoscaler);
      if (!source) continue;
      target.sources.push(source);
      this.declared.set(source, metric);
    }
  }

  /** Once every target is built and the clock is set. */
  finish(clock: Clock): void {
    const { problems, root } = this.context;
    const scopes = [root, ...root.get("stages").items].flatMap((scope) => [scope, ...scope.get("targets").items]);
    for (const metrics of scopes.map((scope) => scope.get("metrics"))) {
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

  private entryFor(metric: DeclaredMetric, { layers, owner }: TargetSetup): Entry | undefined {
    const { problems } = this.context;
    const scopes = layers.map(({ metrics }, index) => ({
      entries: metrics,
      field: owner.layers[index].get("metrics"),
    }));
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
    // Another policy may read another of the same exporter's depths, and that comes through the same pipeline.
    const depth = metric.trigger ? undefined : depthNamed(metric.spec.name);
    for (const { entries = {}, field } of depth ? scopes : []) {
      const key = Object.keys(entries).find(
        (name) => entries[name].measure && depthNamed(name)?.exporter === depth?.exporter,
      );
      if (key === undefined || !depth) continue;
      const message = `The scenario has no source for ${metric.spec.name}. It is taken to measure \`${depth.measure}\` of the same queue as ${key}, through the same pipeline.`;
      problems.note(
        "source-by-name",
        message,
        "If that is wrong, give it an entry of its own under `metrics`.",
        metric.field.place,
      );
      this.used.set(JSON.stringify(field.get(key).path), metric);
      return { data: { measure: depth.measure, via: entries[key].via }, field: field.get(key) };
    }
    return undefined;
  }

  private sourceOf(
    metric: DeclaredMetric,
    entry: Entry | undefined,
    { target, setup }: BuiltTarget,
    autoscaler: AnyAutoscaler,
  ): MetricSource | undefined {
    const { context, signals } = this;
    const { owner } = setup;
    const { spec, trigger } = metric;
    const { name } = spec;
    const { data = {}, field = owner.home.get("metrics", name) } = entry ?? {};
    const closed = context.closedLoop;
    const key = context.inputKey(owner, "metrics", name);
    const ownEntry = context.ownerAt(field, [...owner.inputPath, "metrics", name]);
    const pipeline = (measure: Truth): PipelineSettings =>
      pipelineOf(
        { metric, autoscaler, measure, stated: data.via, entry: ownEntry },
        this.cluster,
        this.objects,
        context,
      );
    if (!checkEntry(metric, data, field, closed, context.problems)) return undefined;

    if (data.replay !== undefined) {
      let recordedReplicas =
        data.recordedReplicas === undefined
          ? undefined
          : signals.build(data.recordedReplicas, field.get("recordedReplicas"), "metric");
      const recorded = termsOf(data.replay, field.get("replay")).some(([term]) => term.file !== undefined);
      const signal = signals.build(data.replay, field.get("replay"), "metric");
      checkReplayed(metric, signals.seriesAt(field.get("replay")), context.problems);
      const factor = spec.resource ? this.unitChange(spec, target, data.recordedRequest) : 1;
      for (const term of signal) term.scale *= factor;
      if (!recordedReplicas && isPerPod(spec)) {
        recordedReplicas = signals.replicasBeside(data.replay, field.get("replay"));
        if (recordedReplicas)
          context.record(
            formatPath([...field.path, "recordedReplicas"]),
            "the REPLICAS column of the replayed file",
            "default",
          );
        // A file that could not be read has its own error.
        else if (signal.length > 0) reportMissingReplicas(metric, field, context.problems);
      }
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
      const queues = data.measure || measure === "oldestAge" ? 1 : queuesOf(autoscaler, metric, setup);
      if (!data.measure) this.checkOneQueue(metric, target.stage, queues > 1);
      const settings = pipeline(measure);
      // Rates add up to a count only once each is multiplied by the time that it stands for.
      const counts = measure === "arrivalRate" && settings.statistic === "sum";
      const scale = data.scale ?? (counts ? settings.sampleSeconds : 1) / queues;
      if (data.scale !== undefined) context.recordStated(field.get("scale"), `${key}.scale`);
      else if (scale !== 1) context.record(`${key}.scale`, formatNumber(scale), "default", queues > 1);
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
      return { kind: "usage", resource: spec.resource, name, pipeline: pipeline("usage") };
    }
    reportMissing(metric, autoscaler, this.data, closed, context.problems);
    return undefined;
  }

  /** What turns recorded CPU or memory into the unit of today's target, so that it stays the same amount. */
  private unitChange(spec: MetricSpec, target: Target, statedRequestMilli: number | undefined): number {
    const milliIn = (metric: MetricSpec, { workload }: Target): number => {
      if (metric.targetType !== "Utilization") return 1000;
      return workload.requestsKnown ? Number(requestMilli(workload.template, metric, this.cluster)) / 100 : Number.NaN;
    };
    const recorded = this.asRecorded(target);
    const own = metricsOf(recorded.policy).find(({ name }) => name === spec.name) ?? spec;
    return (statedRequestMilli ? statedRequestMilli / 100 : milliIn(own, recorded)) / milliIn(spec, target) || 1;
  }

  /** A stage has one queue. A trigger on another would read it all the same. */
  private checkOneQueue({ trigger, field }: DeclaredMetric, stage: number, isShared: boolean): void {
    const queue = trigger?.queue;
    if (queue === undefined) return;
    this.queues[stage] ??= queue;
    if (queue === this.queues[stage]) return;
    const message = `Triggers read two queues, ${this.queues[stage]} and ${queue}. The scenario has one for both, so each of them sees ${isShared ? "an equal share" : "all"} of its messages.`;
    const hint =
      "Use `stages` for queues that have workers of their own. Otherwise, under `metrics`, give each trigger its share as `scale`, or a `replay`.";
    this.context.problems.warn("several-queues", message, hint, field.place);
  }

  private capAtPartitions(
    { trigger, spec, field }: DeclaredMetric,
    { policy }: AnyAutoscaler,
    { selected: { stage } }: TargetSetup,
  ): void {
    const polled = triggersOf(policy).find(({ name }) => name === spec.name);
    if (!trigger?.capsAtPartitions || !polled) return;
    polled.partitionCap = stage.data.queue?.partitions;
    if (polled.partitionCap !== undefined)
      this.context.section("queue", stage.data.queue, stage.owner).get("partitions");
    else
      this.context.problems.warn(
        "unknown-partitions",
        "The number of the topic's partitions is not known. So KEDA's cap on the lag does not apply, and the topic is simulated as a plain queue, with no owners of partitions, rebalances or commits.",
        "State queue.partitions.",
        field.place,
      );
  }
}
