// The requests that a workload's use calls for, with the target that goes with them.

import { omit, range, uniq } from "es-toolkit";
import type { Track } from "../../../checks/risks/track.js";
import { metricsOf } from "../../../engine/policy.js";
import type { Target } from "../../../engine/scenario.js";
import { formatPath } from "../../../input/files/field.js";
import { totalOf } from "../../../input/recording/series.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { inTurn } from "../../../input/scenario/settings.js";
import { formatQuantity } from "../../../input/units.js";
import type { MetricSpec } from "../../../models/hpa/spec.js";
import { type Container, findRequest, isGuaranteed } from "../../../models/pods/template.js";
import { countUp, maxOf, sum } from "../../../sim/statistics.js";
import type { ScenarioOf } from "../../../trials/experiment.js";
import { type LoadLevel, loadAt } from "../../../trials/pod-load.js";

export interface Sizing {
  /** Smaller CPU requests, each with the target at which the pods stay as many as they are. The boldest comes first. */
  cpu: Settings[];
  memory: Settings;
  /** The CPU requests that are worth trying, in millicores. All are below today's. */
  cpuRequests: number[];
}

export const NO_SIZING: Sizing = { cpu: [], memory: {}, cpuRequests: [] };

export const CPU_REQUEST = "pods.requests.cpu";
export const MEMORY_REQUEST = "pods.requests.memory";
/** The request covers a pod's CPU for this share of the time, and of the work. */
export const COVERED = 0.95;
/** Above this, the autoscaler's tolerance and its delay take a pod past its request. */
const HIGHEST_UTILIZATION = 80;
/** With less, a pod starts too slowly on a busy node. */
const LEAST_MILLICORES = 100;
const MEMORY_MARGIN = 1.15;
/** Pods are never loaded quite equally. */
const LEAST_IMBALANCE = 1.1;
/** Where no CPU target adds pods, a busier day goes straight into the use of each. */
const BUSIER_DAY = 1.25;
const STEP = 1.1;

/** The metric whose target is a share of the working container's request, alone or with the others'. */
export function utilizationOf({ policy, worker }: Target, resource: "cpu" | "memory"): MetricSpec | undefined {
  return metricsOf(policy).find(
    (each) =>
      each.resource === resource &&
      each.targetType === "Utilization" &&
      (each.container ?? worker.container) === worker.container,
  );
}

/** The key under which `--set` takes a metric's target. */
export function targetKeyOf({ policy }: Target, { name }: MetricSpec): string {
  return formatPath(["hpa", "target", ...(metricsOf(policy).length > 1 ? [name] : [])]);
}

/** What a request must be, as a multiple of the mean use over the pods. */
export function cpuMarginOf(target: Target, track: Track | undefined): number {
  const imbalance = Math.max(LEAST_IMBALANCE, 1.05 * (track?.busiest?.factor ?? 1));
  return imbalance * (metricsOf(target.policy).some(({ resource }) => resource === "cpu") ? 1 : BUSIER_DAY);
}

/** The mean use over the pods that a request must cover. */
export function coveredLoad(levels: LoadLevel[]): number {
  return Math.max(loadAt(levels, COVERED, "seconds"), loadAt(levels, COVERED, "work"));
}

export function coveredCores({ cores, ready }: Track): number | undefined {
  const levels = [...(cores?.values ?? [])].flatMap((own, step) => {
    const work = own * ready.values[step];
    return work >= 0 ? { slots: own, seconds: 1, work } : [];
  });
  return levels.length > 0 ? coveredLoad(levels) : undefined;
}

/** `target` is the track's own, with the fixes made. No limit is lowered, so a Guaranteed pod keeps its size. */
export function sizingOf(track: Track, target: Target): Sizing {
  const { template } = target.workload;
  const { price } = track.scenario;
  const container = template.containers.find(({ name }) => name === track.container?.name);
  const paysBySize = price && (price.vcpuHour || price.gibHour || price.nodeHour);
  const hasOwnSize = Object.values(template.requestsMilli).every((amount) => amount === undefined);
  if (!container || !paysBySize || !hasOwnSize || isGuaranteed(template)) return NO_SIZING;
  const cpu = cpuSizing(track, target, container.requestsMilli.cpu ?? 0);
  const bytes = memoryNeeded(track, target, container);
  const isLess = bytes !== undefined && 1000 * bytes < (container.requestsMilli.memory ?? 0);
  return { ...cpu, memory: isLess ? { [MEMORY_REQUEST]: formatQuantity(1000 * bytes) } : {} };
}

function cpuSizing(track: Track, target: Target, today: number): Omit<Sizing, "memory"> {
  const { cores, busiest, scenario } = track;
  const covered = coveredCores(track);
  if (!cores || covered === undefined) return NO_SIZING;
  const needed = Math.max(LEAST_MILLICORES, 1000 * covered * cpuMarginOf(target, track));
  const ladder = (through: number, least: number): number[] =>
    uniq(countUp(80, -20).map((step) => roundCpu(through * STEP ** step))).filter(
      (each) => each >= least && each < today,
    );
  const metric = utilizationOf(target, "cpu");
  const whole = metric && findRequest(target.workload.template, metric, scenario.cluster);
  if (!metric || typeof whole !== "number") {
    const [request] = ladder(needed, needed);
    return {
      cpu: request ? [{ [CPU_REQUEST]: formatQuantity(request) }] : [],
      cpuRequests: ladder(needed, LEAST_MILLICORES),
    };
  }
  // The autoscaler acts on the request times the target, which is the use at which it adds a pod.
  const others = whole - today;
  const sidecars = metric.container ? 0 : sum(target.worker.sidecars.map(({ cpuMillicores }) => cpuMillicores));
  // A pod that is starting may use far more than the others. Above that use, each new pod would call for the next.
  const spike = 1000 * (busiest?.spikeCores ?? 0);
  const unreached = Math.max(
    1000 * maxOf(cores.values) + sidecars,
    spike,
    (HIGHEST_UTILIZATION / 100) * (needed + others),
  );
  const point = Math.min((metric.targetMilli * whole) / 100_000, unreached);
  const requestAt = (percent: number): number => roundCpu((100 * point) / percent - others);
  const percents = range(HIGHEST_UTILIZATION, 0, -5)
    .filter((each) => requestAt(each) >= roundCpu(needed) && requestAt(each) < today)
    .slice(0, 3);
  const requests = percents.map(requestAt);
  const [first = today] = requests;
  const least = Math.max(LEAST_MILLICORES, Math.min(first, (100 * spike) / HIGHEST_UTILIZATION - others));
  // Steps of the ladder that nearly repeat one of these would only slow a search down.
  const steps = ladder(first, least).filter((each) => each < first || each > maxOf(requests, 0) * 1.03);
  return {
    cpu: percents.map((percent) => ({
      [CPU_REQUEST]: formatQuantity(requestAt(percent)),
      [targetKeyOf(target, metric)]: percent,
    })),
    cpuRequests: uniq([...steps, ...requests]),
  };
}

function roundCpu(millicores: number): number {
  const grain = millicores < 200 ? 5 : millicores < 1000 ? 10 : 50;
  return grain * Math.round(millicores / grain);
}

/** A request that covers this peak with a margin. */
export function roundMemory(peakBytes: number): number {
  const bytes = MEMORY_MARGIN * peakBytes;
  const grain = 2 ** 20 * (bytes < 2 ** 30 ? 16 : 64);
  return grain * Math.ceil(bytes / grain);
}

/** Undefined where the peak so far says too little of the next. */
function memoryNeeded(
  { memoryMax, oomKills, scenario }: Track,
  target: Target,
  container: Container,
): number | undefined {
  const values = memoryMax?.values.filter(Number.isFinite) ?? new Float64Array();
  const peak = maxOf(values);
  const isGrowing = peak > 1.1 * maxOf(values.subarray(0, Math.ceil(values.length / 2)));
  if (!(peak > 0) || isGrowing || (oomKills && totalOf(oomKills) > 0)) return undefined;
  const metric = utilizationOf(target, "memory");
  if (!metric) return roundMemory(peak);
  // A smaller request must not take the memory metric to its target.
  const whole = findRequest(target.workload.template, metric, scenario.cluster);
  return whole === container.requestsMilli.memory
    ? roundMemory(peak * Math.max(1, 100_000 / metric.targetMilli))
    : undefined;
}

/**
 * The settings for an autoscaler whose workload keeps today's requests. A target is a share of the request, so the one
 * that goes with a smaller request would by itself give each pod more load. This one adds pods at the same use.
 */
export function forTodaysRequests(settings: Settings, scenarioOf: ScenarioOf): Settings {
  if (!(CPU_REQUEST in settings || MEMORY_REQUEST in settings)) return settings;
  const [today, tuned] = [{}, settings].map(scenarioOf);
  const [was, is] = [today, tuned].map(({ targets }) => targets[0]);
  const [cpu, memory] = [utilizationOf(is, "cpu"), utilizationOf(is, "memory")];
  const [before, after] = [was, is].map(({ workload }) => cpu && findRequest(workload.template, cpu, today.cluster));
  const kept = omit(settings, memory && MEMORY_REQUEST in settings ? [targetKeyOf(is, memory)] : []);
  if (!cpu || typeof before !== "number" || typeof after !== "number" || before === after) return kept;
  const percent = Math.max(1, Math.round((cpu.targetMilli * after) / before / 1000));
  return inTurn(kept, { [targetKeyOf(is, cpu)]: percent });
}
