// Sizes a first scenario to a manifest: a load that takes the autoscaler from its minimum well up its range.

import { nameOf } from "../../draft/choose.js";
import { boundsOf } from "../../engine/policy.js";
import { type MetricSetup, NEWEST, type Setup } from "../../input/manifest/setup.js";
import { requestMilli } from "../../models/pods/template.js";
import { roughly } from "../../sim/statistics.js";
import { cloudWatchStatisticOf } from "../../sources/export-requests.js";

export interface MadeUpWork {
  seconds: number;
  concurrency: number;
  /** The arrivals a second that keep one pod at its target. */
  ratePerPod: number;
  cpuMillicores?: number;
  idleMebibytes?: number;
  container?: string;
}

export interface FirstScenario extends Setup {
  /** The scenario's, which also starts the names of its data files. */
  name: string;
  /** The pods that the quiet hours and the peak call for. */
  pods: { quiet: number; peak: number };
  /** Unset for a replay. */
  work?: MadeUpWork;
  /** Multiplies the load, or each replayed metric. */
  scale: number;
  /** How long the run starts before a cron trigger's window opens. */
  cronLeadSeconds: number;
}

export const GUESSED_REQUESTS = { cpu: 500, memory: 512 * 2 ** 20 * 1000 };
export const DURATION_SECONDS = 3600;
/** The share of a pod's slots that are busy when it is at its target. */
const BUSY = 0.7;
/** Above this, a first run would not be quick. */
export const MOST_MESSAGES = 6_000_000;
const MOST_RUNAWAY_PODS = 1000;
/** With the spread that is guessed, next to no message of this mean outlasts a usual grace period. */
const LONGEST_WORK_SECONDS = 1;
const JOB_SECONDS = 120;
/** A Job also lives through its start-up. */
const JOB_LIFE_SECONDS = JOB_SECONDS + 30;
const SCALES = [1, 0.6, 0.3, 0.2, 0.1];

/** The best plan first. The later ones are gentler, for when a trial run sits at the maximum. */
export function firstScenariosFor(name: string, setup: Setup): FirstScenario[] {
  const { metrics, autoscaler } = setup;
  const { minReplicas, maxReplicas } = boundsOf(autoscaler.policy);
  const quiet = Math.max(1, minReplicas);
  const peak = Math.min(maxReplicas, Math.max(quiet + 1, Math.min(Math.round(0.7 * maxReplicas), 2 * quiet + 18)));
  const { job } = autoscaler.policy;
  const sized = job ? jobWorkFor(setup) : workFor(setup);
  // With a backlog target far below one message, a closed loop goes straight to the maximum, however large that is.
  const runsAway = maxReplicas > MOST_RUNAWAY_PODS && metrics.some(({ measure, target }) => measure && target < 1);
  const quick = sized && !runsAway && sized.ratePerPod * peak * DURATION_SECONDS <= MOST_MESSAGES;
  const leads = metrics.some(({ metric }) => metric.trigger?.cron) ? [300, 2700] : [300];
  return (job ? [sized] : quick ? [sized, undefined] : [undefined]).flatMap((work) =>
    SCALES.flatMap((scale) =>
      leads.map((cronLeadSeconds) => ({ ...setup, name, pods: { quiet, peak }, work, scale, cronLeadSeconds })),
    ),
  );
}

/** With work of a length that explains the recorded pods, or else that takes the recorded peak well up the range. */
export function sizedTo(
  plan: FirstScenario,
  rate: { mean: number; peak: number } | undefined,
  meanPods: number | undefined,
  meanInFlight: number | undefined,
): FirstScenario {
  const { work, metrics, pods } = plan;
  // A target on a rate says itself what one pod takes.
  if (!work || !rate?.mean || metrics.some(({ measure }) => measure === "arrivalRate")) return plan;
  const ratePerPod = meanPods ? rate.mean / meanPods : rate.peak / pods.peak;
  // By Little's law, where the messages in flight are known.
  const seconds = meanInFlight ? meanInFlight / rate.mean : (work.seconds * work.ratePerPod) / ratePerPod;
  const concurrency = Math.max(work.concurrency, Math.ceil(ratePerPod * seconds));
  return { ...plan, work: { ...work, ratePerPod, concurrency, seconds: Math.max(0.001, roughly(seconds)) } };
}

/** `own` needs no entry: a cron trigger, or in a closed loop CPU, memory and KEDA's queue triggers. */
export function sourceOf(
  { metric: { spec, trigger }, measure }: MetricSetup,
  { work }: FirstScenario,
): "own" | "measure" | "replay" {
  if (trigger?.cron) return "own";
  if (work && (trigger?.measure || spec.resource === "cpu" || spec.resource === "memory")) return "own";
  return work && measure ? "measure" : "replay";
}

/** The target as a rate a second, or as a depth. CloudWatch's Sum adds up a period's arrivals, or its minutes' depths. */
function levelAtTarget(each: MetricSetup): number {
  const { statistic, periodSeconds = 60 } = cloudWatchStatisticOf(each) ?? {};
  if (statistic !== "Sum") return each.target;
  return each.target / (each.measure === "arrivalRate" ? periodSeconds : Math.max(1, periodSeconds / 60));
}

/** A ScaledJob's target is the number of messages that one Job takes. */
function jobWorkFor({ metrics }: Setup): MadeUpWork {
  const concurrency = Math.max(1, Math.min(1000, Math.ceil(metrics.find(({ measure }) => measure)?.target ?? 1)));
  return { seconds: JOB_SECONDS, concurrency, ratePerPod: (BUSY * concurrency) / JOB_LIFE_SECONDS };
}

/** Undefined if no metric follows from the load, which leaves a replay. */
function workFor({ metrics, workload }: Setup): MadeUpWork | undefined {
  const queue = metrics.find(({ measure }) => measure && measure !== "arrivalRate");
  const rate = metrics.find(({ measure, metric }) => measure === "arrivalRate" && metric.spec.targetType !== "Value");
  const [cpu, memory] = ["cpu", "memory"].map((name) => metrics.find(({ metric }) => metric.spec.resource === name));
  if (!queue && !rate && !cpu) return undefined;

  let [concurrency, seconds] = [8, 0.2];
  if (rate) {
    concurrency = Math.ceil((levelAtTarget(rate) * seconds) / BUSY);
    seconds = Math.min(LONGEST_WORK_SECONDS, (BUSY * concurrency) / levelAtTarget(rate));
  } else if (queue) {
    const depth = queue.measure === "oldestAge" ? 10 : levelAtTarget(queue);
    concurrency = Math.max(1, Math.min(10, Math.floor(depth)));
    // A deep backlog for each pod suggests quick messages.
    seconds = Math.max(0.2, Math.min(LONGEST_WORK_SECONDS, (30 * concurrency) / depth));
  }
  const ratePerPod = rate ? levelAtTarget(rate) : (BUSY * concurrency) / seconds;
  const atTarget = ({ metric: { spec } }: MetricSetup): number => {
    if (spec.targetType !== "Utilization") return spec.targetMilli;
    const request = workload?.spec.requestsKnown ? requestMilli(workload.spec.template, spec, NEWEST) : undefined;
    const fallback = spec.resource === "cpu" ? GUESSED_REQUESTS.cpu : GUESSED_REQUESTS.memory;
    return ((typeof request === "number" ? request : fallback) * spec.targetMilli) / 100_000;
  };
  const named = (cpu ?? memory)?.metric.spec.container;
  const exists = workload?.spec.template.containers.some(({ name }) => name === named);
  return {
    seconds: Math.max(0.001, roughly(seconds)),
    concurrency,
    ratePerPod,
    cpuMillicores: cpu && Math.max(1, Math.round(atTarget(cpu) / (ratePerPod * seconds))),
    // Half the target, so that memory does not hold the count up.
    idleMebibytes: memory && Math.max(1, Math.round(atTarget(memory) / 2000 / 2 ** 20)),
    container: exists && named !== workload?.mainContainers[0] ? named : undefined,
  };
}

/** The file that a metric's history, or another series, is exported to. It lies beside the scenario. */
export function exportFileOf(name: string, series: string): string {
  return `${name}.${nameOf(series.replace(/.*\|/, "").slice(-60))}.json`;
}
