// Sizes a first scenario to a manifest: a load that takes the autoscaler from its minimum well up its range.
import type { Problems } from "../../input/diagnostics.js";
import type { Autoscaler, DeclaredMetric } from "../../input/manifest/autoscaler.js";
import { definitionOf, likelyMeasure } from "../../input/manifest/meaning.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { findWorkload, readWorkload, type WorkloadManifest } from "../../input/manifest/workload.js";
import { parseNumber } from "../../input/units.js";
import type { Measure } from "../../models/metrics/feed.js";
import { requestMilli } from "../../models/pods/template.js";

export interface MetricPlan {
  metric: DeclaredMetric;
  definition?: KubeObject;
  /** `own` needs no entry: a cron trigger, or in a closed loop CPU, memory and KEDA's queue triggers. */
  source: "own" | "measure" | "replay";
  measure?: Measure;
  /** The level to aim for, in the metric's unit. */
  target: number;
  /** For a trigger whose type is not modelled: the metadata's likeliest keys for its target and its activation. */
  unknown?: { targetKey?: string; activation?: number };
}

export interface WorkPlan {
  /** Whether pods pull from a queue, or are sent requests. */
  pulls: boolean;
  seconds: number;
  concurrency: number;
  /** The arrivals a second that keep one pod at its target. */
  ratePerPod: number;
  cpuMillicores?: number;
  idleMebibytes?: number;
  container?: string;
}

export interface Plan {
  /** The scenario's, which also starts the names of its data files. */
  name: string;
  autoscaler: Autoscaler;
  workload?: WorkloadManifest;
  metrics: MetricPlan[];
  /** The pods that the quiet hours and the peak call for. */
  pods: { quiet: number; peak: number };
  /** Unset for a replay. */
  work?: WorkPlan;
  /** Whether a utilization in a closed loop needs requests that no manifest gives. */
  guessesRequests: boolean;
}

export const GUESSED_REQUESTS = { cpu: 500, memory: 512 * 2 ** 20 * 1000 };
export const DURATION_SECONDS = 3600;
/** The share of a pod's slots that are busy when it is at its target. */
const BUSY = 0.7;
/** Above this, a first run would not be quick. */
const MOST_MESSAGES = 6_000_000;
const MOST_RUNAWAY_PODS = 1000;
const NEWEST = { featureGates: {} };

export function planFor(name: string, autoscaler: Autoscaler, objects: KubeObject[], problems: Problems): Plan {
  const object = findWorkload(autoscaler, objects);
  const workload = object && readWorkload(object, objects, NEWEST, problems);
  const { minReplicas, maxReplicas } = autoscaler.policy.hpa;
  const quiet = Math.max(1, minReplicas);
  const peak = Math.min(maxReplicas, Math.max(quiet + 1, Math.min(Math.round(0.7 * maxReplicas), 2 * quiet + 18)));
  const all = autoscaler.metrics.map((metric) => describe(metric, autoscaler, objects));
  const metrics = all.filter(
    ({ metric }, index) => all.findIndex((other) => other.metric.spec.name === metric.spec.name) === index,
  );
  const sized = workFor(metrics, workload);
  // With a backlog target far below one message, a closed loop goes straight to the maximum, however large that is.
  const runsAway = maxReplicas > MOST_RUNAWAY_PODS && metrics.some(({ measure, target }) => measure && target < 1);
  const quick = sized && !runsAway && sized.ratePerPod * peak * DURATION_SECONDS <= MOST_MESSAGES;
  const work = quick ? sized : undefined;
  const sourceOf = ({ metric: { spec, trigger }, measure }: MetricPlan): MetricPlan["source"] => {
    if (trigger?.cron) return "own";
    if (work && (trigger?.measure || spec.resource === "cpu" || spec.resource === "memory")) return "own";
    return work && measure ? "measure" : "replay";
  };
  const utilization = metrics.some(({ metric }) => metric.spec.targetType === "Utilization");
  return {
    name,
    autoscaler,
    workload,
    metrics: metrics.map((each) => ({ ...each, source: sourceOf(each) })),
    pods: { quiet, peak },
    work,
    guessesRequests: work !== undefined && utilization && !workload?.spec.requestsKnown,
  };
}

function describe(metric: DeclaredMetric, autoscaler: Autoscaler, objects: KubeObject[]): MetricPlan {
  const definition = definitionOf(metric, autoscaler, objects);
  const { spec, trigger, field } = metric;
  const { hpa } = autoscaler.policy;
  // Under a formula, only the result has a target. Each trigger is given an equal part of it.
  const composite = hpa.metrics[hpa.metrics.length - 1].targetMilli / autoscaler.metrics.length;
  const target = (hpa.metrics.includes(spec) ? spec.targetMilli : composite) / 1000;
  const plan: MetricPlan = { metric, definition, source: "replay", measure: likelyMeasure(metric, definition), target };
  if (trigger?.targetIn !== "scenario" || !hpa.metrics.includes(spec)) return plan;

  const numberAt = (key = ""): number | undefined => parseNumber(field.get("metadata", key).value);
  const keys = field.get("metadata").keys.filter((key) => (numberAt(key) ?? 0) >= 0.001);
  const plain = keys.filter((key) => !/^activation/.test(key));
  const targetKey = [/^target|threshold/i, /length|value|count|size|lag/i]
    .map((pattern) => plain.find((key) => pattern.test(key)))
    .find(Boolean);
  const measure = plan.measure ?? (/queue|lag|message|pending|list/i.test(targetKey ?? "") ? "backlog" : undefined);
  const activation = numberAt(keys.find((key) => /^activation/.test(key)));
  return { ...plan, measure, target: numberAt(targetKey) ?? 10, unknown: { targetKey, activation } };
}

/** Undefined if no metric follows from the load, which leaves a replay. */
function workFor(metrics: MetricPlan[], workload: WorkloadManifest | undefined): WorkPlan | undefined {
  const queue = metrics.find(({ measure }) => measure && measure !== "arrivalRate");
  const rate = metrics.find(({ measure, metric }) => measure === "arrivalRate" && metric.spec.targetType !== "Value");
  const [cpu, memory] = ["cpu", "memory"].map((name) => metrics.find(({ metric }) => metric.spec.resource === name));
  if (!queue && !rate && !cpu) return undefined;

  let [concurrency, seconds] = [8, 0.2];
  if (rate) {
    concurrency = Math.ceil((rate.target * seconds) / BUSY);
    seconds = (BUSY * concurrency) / rate.target;
  } else if (queue) {
    const depth = queue.measure === "oldestAge" ? 10 : queue.target;
    concurrency = Math.max(1, Math.min(10, Math.floor(depth)));
    // A deep backlog for each pod suggests quick messages.
    seconds = Math.max(0.2, Math.min(2, (30 * concurrency) / depth));
  }
  const atTarget = ({ metric: { spec } }: MetricPlan): number => {
    if (spec.targetType !== "Utilization") return spec.targetMilli;
    const request = workload?.spec.requestsKnown ? requestMilli(workload.spec.template, spec, NEWEST) : undefined;
    const fallback = spec.resource === "cpu" ? GUESSED_REQUESTS.cpu : GUESSED_REQUESTS.memory;
    return ((typeof request === "number" ? request : fallback) * spec.targetMilli) / 100_000;
  };
  const named = (cpu ?? memory)?.metric.spec.container;
  const exists = workload?.spec.template.containers.some(({ name }) => name === named);
  return {
    pulls: queue !== undefined || rate?.metric.trigger?.type === "rabbitmq",
    seconds: Math.max(0.001, roughly(seconds)),
    concurrency,
    ratePerPod: (BUSY * concurrency) / seconds,
    cpuMillicores: cpu && Math.max(1, Math.round(atTarget(cpu) / (BUSY * concurrency))),
    // Half the target, so that memory does not hold the count up.
    idleMebibytes: memory && Math.max(1, Math.round(atTarget(memory) / 2000 / 2 ** 20)),
    container: exists && named !== workload?.mainContainers[0] ? named : undefined,
  };
}

/** Two significant digits: a guess should not look measured. */
export function roughly(value: number): number {
  return Number(value.toPrecision(2));
}

/** A name as a file or a folder can have it. */
export function nameOf(text: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, "-")
      .slice(-100)
      .replace(/^[.-]+/, "") || "autoscaler"
  );
}

/** The file that a metric's history, or another series, is exported to. It lies beside the scenario. */
export function fileOf({ name }: Plan, series: string): string {
  return `${name}.${nameOf(series.replace(/.*\|/, "").slice(-60))}.json`;
}
