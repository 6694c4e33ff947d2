// Checks traffic against what was recorded apart from it. A namesake's series look as sound as a workload's own.

import { sumBy, uniq } from "es-toolkit";
import { triggersOf } from "../engine/policy.js";
import { queryTextOf } from "../input/manifest/meaning.js";
import { queueOf, settingOf } from "../input/manifest/queues.js";
import type { MetricSetup, Setup } from "../input/manifest/setup.js";
import { coresShownBy, cpuUseOf } from "../input/recording/cpu.js";
import type { Recording } from "../input/recording/recording.js";
import { joined, mapped, meanOver, pairedMeans, totalOf, valueAt } from "../input/recording/series.js";
import { stepsIn } from "../input/recording/steps.js";
import { formatNumber, roundShare } from "../messages/format.js";
import { isPerPod } from "../models/hpa/spec.js";
import { lineThrough, maxOf, mean, quantile, sum } from "../sim/statistics.js";
import { type Pods, type Traffic, trafficReadBy } from "./history.js";

/** `confirmed`: it is what the autoscaler saw. */
export type Verdict = { objection: string } | { confirmed: boolean };

const DEPTHS = ["backlog", "visible", "inFlight"] as const;
/** Blocks this long make a pipeline's delay, and the chance in a depth, matter little. */
const SHORTEST_BLOCK_SECONDS = 1800;
const MOST_BLOCKS = 100;
/** A count that is doubled, or cut to a half, is beyond both. */
const MOST_RATIO = 1.6;
const MOST_DIFFERENCE = 0.5;
const CPU_BLOCK_SECONDS = 300;
const FEWEST_CPU_BLOCKS = 10;
/** A request may leave work behind it, such as collecting garbage, but not this many times its own. */
const MOST_CPU_FACTOR = 4;

export function verdictOn(traffic: Traffic, pods: Pods | undefined, setup: Setup): Verdict {
  if (!pods) return { confirmed: false };
  const views = setup.metrics.flatMap((each) => viewOf(each, traffic, pods, setup) ?? []);
  const objection =
    views.find(({ agrees, certain }) => certain && !agrees)?.text ??
    completedWithoutPods(traffic, pods, setup) ??
    unexplainedCpu(traffic, pods, setup);
  return objection ? { objection } : { confirmed: views.some(({ agrees }) => agrees) };
}

/** Whether either would give the same answer, as two exporters of one broker do. */
export function areAlike(a: Traffic, b: Traffic): boolean {
  return (["arrivals", "backlog"] as const).every((role) => {
    const [first, second] = [a[role], b[role]];
    if (!first || !second) return first === second;
    const pairs = pairedMeans(first, second, SHORTEST_BLOCK_SECONDS);
    const slack = role === "backlog" ? 1 : 0;
    return pairs.length > 0 && differenceIn(pairs, slack) <= (role === "backlog" ? 0.25 : 0.03);
  });
}

/** The sum of the differences beyond the slack, as a share of the larger total. */
export function differenceIn(pairs: [number, number][], slack: number): number {
  const larger = Math.max(...[0, 1].map((side) => sumBy(pairs, (pair) => pair[side])));
  return sumBy(pairs, ([a, b]) => Math.max(0, Math.abs(a - b) - slack)) / larger || 0;
}

/** How the autoscaler's own reading of this queue compares. `certain`: the two must be equal, in one unit. */
function viewOf(
  each: MetricSetup,
  traffic: Traffic,
  { seen, span }: Pods,
  { autoscaler }: Setup,
): { agrees: boolean; certain: boolean; text: string } | undefined {
  const { spec, trigger, query } = each.metric;
  const [own, queue] = [seen.get(spec.name), queueOf(each)];
  const measure = DEPTHS.find((depth) => depth === each.measure);
  if (!own || !measure || isPerPod(spec) || !trafficReadBy(each, traffic)) return undefined;
  const lag = triggersOf(autoscaler.policy).find(({ name }) => name === spec.name)?.lag;
  const most = trigger?.capsAtPartitions ? (traffic.partitions ?? Infinity) * each.target : Infinity;
  const blockSeconds = Math.max(SHORTEST_BLOCK_SECONDS, (span.toSeconds - span.fromSeconds) / MOST_BLOCKS);
  // The manifests do not always settle which depth it reads, so any will do.
  const compared = uniq([measure, ...DEPTHS]).flatMap((role) => {
    const depth = traffic[role];
    const pairs = depth
      ? pairedMeans(
          own,
          mapped(depth, (value) => Math.min(most, value)),
          blockSeconds,
        )
      : [];
    if (pairs.length === 0) return [];
    const [saw, has] = [0, 1].map((side) => mean(pairs.map((pair) => pair[side])));
    const isNear = Math.max(saw, has) <= MOST_RATIO * Math.min(saw, has) + 1;
    return [{ role, saw, has, agrees: isNear && differenceIn(pairs, 1) <= MOST_DIFFERENCE }];
  });
  if (compared.length === 0) return undefined;
  const [{ role, saw, has }] = compared;
  const readsAll =
    !(lag?.excludePersistentLag || lag?.limitToPartitionsWithLag || lag?.partitionLimitation) &&
    !(trigger?.capsAtPartitions && traffic.partitions === undefined) &&
    (settingOf(each, "operation") ?? "sum") === "sum";
  const isPlain = trigger?.direct
    ? trigger.measure !== undefined
    : isBareQuery(each, traffic.origins[role]?.name ?? query.name);
  return {
    agrees: compared.some(({ agrees }) => agrees),
    certain: role === measure && readsAll && isPlain && queue !== undefined,
    text: `the autoscaler saw a mean of ${formatNumber(saw)} messages, and this has ${formatNumber(has)}${Math.max(saw, has) <= MOST_RATIO * Math.min(saw, has) ? ", at other times" : ""}`,
  };
}

/** Whether the metric is this series itself, or its sum, with no arithmetic that could change its unit. */
function isBareQuery({ metric, definition }: MetricSetup, name: string): boolean {
  const text = queryTextOf(metric, definition).replace(/\{[^{}]*\}|\b(by|without)\s*\([^()]*\)|\bsum\b|[\s()]/g, "");
  return text === name;
}

/** Little's law: with no pods, nothing is completed. */
function completedWithoutPods({ completions }: Traffic, { replicas }: Pods, { workload }: Setup): string | undefined {
  if (!completions) return undefined;
  // A pod may finish its work after it was scaled away, and an exporter may tell of it late.
  const marginSeconds = (workload?.gracePeriodSeconds ?? 30) + 900;
  const stray = mapped(completions, (rate, seconds) =>
    rate > 0 && valueAt(replicas, seconds) === 0 && meanOver(replicas, seconds - marginSeconds, seconds + 900) === 0
      ? rate
      : 0,
  );
  const share = totalOf(stray) / totalOf(completions);
  return share > 0.25 ? `${roundShare(share)} of its work was completed while the workload had no pods` : undefined;
}

function unexplainedCpu(traffic: Traffic, pods: Pods, setup: Setup): string | undefined {
  const cores = joined([...pods.usage.cores.values()], sum);
  if (!cores || !traffic.arrivals) return undefined;
  const recording: Recording = { ...pods, ...traffic, cores, latency: traffic.latency?.mean };
  const steps = stepsIn(recording, CPU_BLOCK_SECONDS)
    .map((step) => ({ ...step, cores: meanOver(cores, step.fromSeconds, step.toSeconds) }))
    .filter((step) => step.steady && Number.isFinite(step.completions + step.cores));
  if (steps.length < FEWEST_CPU_BLOCKS) return undefined;

  const used = steps.map((step) => step.cores);
  const { slope, explained } = lineThrough(
    steps.map(({ completions }) => completions),
    used,
  );
  const [low, high] = [0.1, 0.9].map((share) => quantile(used, share));
  // Under another metric, the pods and their idle CPU may come and go for reasons of their own.
  const followsCpu = setup.metrics.every(({ metric }) => metric.spec.resource === "cpu");
  if (followsCpu && high >= 2 * low && high - low >= 0.2 && !(slope > 0 && explained >= 0.25))
    return `the pods used from ${formatNumber(low)} to ${formatNumber(high)} cores, and this does not rise and fall with them`;

  // Little's law: a request cannot use more CPU than its pod has for the time that the request takes.
  const each = cpuUseOf(recording)?.coreSecondsEach;
  const slowest = quantile(recording.latency?.values ?? [], 0.9);
  const busiest = sum([...pods.usage.busiestCores.values()].map(({ values }) => maxOf(values, 0)));
  return each?.measured && explained >= 0.5 && each.value > MOST_CPU_FACTOR * slowest * coresShownBy(busiest)
    ? `each of its requests would use ${formatNumber(1000 * each.value)} ms of CPU, though it takes ${formatNumber(1000 * slowest)} ms, so it counts only some of them`
    : undefined;
}
