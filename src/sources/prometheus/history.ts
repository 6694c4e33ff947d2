// Fetches all that a Prometheus knows of one autoscaler, and cuts it to the time that it covers.

import type { Setup } from "../../input/manifest/setup.js";
import {
  clipped,
  extentOf,
  mapped,
  type Series,
  type Span,
  secondsWhere,
  totalOf,
  valueAt,
} from "../../input/recording/series.js";
import { formatDuration, formatInstant, formatShare } from "../../messages/format.js";
import { inputError, type Problems } from "../../messages/problems.js";
import type { History, Traffic } from "../history.js";
import type { Labels, Prometheus } from "./client.js";
import { countsOf, type HpaHistory, hpaHistoryOf, seenOf, seriesFor, startupsOf } from "./cluster.js";
import { subjectOf } from "./kubernetes.js";
import { locate, ownersOf } from "./locate.js";
import { policyOf } from "./policy.js";
import { SeriesReader } from "./reader.js";
import { type Queries, trafficOf } from "./traffic.js";
import { restartsOf, usageOf } from "./usage.js";

export interface HistoryOptions {
  span: Span;
  /** Picks one cluster among several. */
  labels: Labels;
  queries: Queries;
}

const FEWEST_POINTS = 4;
/** Data that starts or ends this near the range's edge is not worth a word. */
const SLACK_SECONDS = 300;

export async function historyOf(
  prometheus: Prometheus,
  setup: Setup,
  options: HistoryOptions,
  problems: Problems,
): Promise<History> {
  const located = await locate(
    new SeriesReader(prometheus, options.span, problems),
    subjectOf(setup.autoscaler),
    options.labels,
  );
  const counts = await countsOf(new SeriesReader(prometheus, located.span, problems), located.subject);
  const counted = counts && within(extentOf(counts.replicas), options.span);
  if (!counts || !counted || counted.toSeconds - counted.fromSeconds < FEWEST_POINTS * counts.replicas.stepSeconds)
    throw inputError(
      "no-history",
      "Prometheus has too few points of this workload in the range.",
      "Pull a longer range.",
    );
  const reader = new SeriesReader(prometheus, counted, problems);
  const subject = { ...located.subject, owners: await ownersOf(reader, located.subject) };
  const hpa = await hpaHistoryOf(reader, subject, counts);
  const seen = await seenOf(reader, subject, setup, counts, hpa);
  const traffic = settled(
    await trafficOf(reader, { ...located, subject }, setup, options.queries),
    counts.replicas,
    problems,
  );
  const flow = traffic.arrivals ?? traffic.completions;
  const flowing = flow && extentOf(flow);
  // A counter's first step is unknown, which is no reason to start later.
  const late = flow && flowing && flowing.fromSeconds - counted.fromSeconds > 2 * flow.stepSeconds;
  const span =
    within(flowing && { ...flowing, ...(!late && { fromSeconds: counted.fromSeconds }) }, counted) ?? counted;
  const cut = (series: Series | undefined): Series | undefined => {
    const part = series && clipped(series, span);
    return part && extentOf(part) && part;
  };
  const replicas = clipped(counts.replicas, span);
  const usage = await usageOf(reader, subject, counts);
  const history: Omit<History, "policy"> = {
    span,
    namespace: subject.namespace,
    replicas,
    ready: cut(counts.ready),
    scrapeSeconds: counts.scrapeSeconds,
    maxReplicas: hpa.maxReplicas.at(0),
    secondsMetricFailed: secondsMetricFailed(replicas, hpa, setup),
    seen: new Map([...seen].flatMap(([name, series]) => (cut(series) ? [[name, clipped(series, span)]] : []))),
    usage,
    traffic: { ...traffic, ...Object.fromEntries(SERIES.map((key) => [key, cut(traffic[key])])) },
    startupSeconds: await startupsOf(reader, subject),
    ...(await restartsOf(reader, subject, counts)),
  };
  warnOfMissingTime(history, options.span, counted, problems);
  return { ...history, policy: policyOf(setup, hpa, usage, replicas, span, problems) };
}

const SERIES = ["arrivals", "completions", "failed", "backlog", "visible", "inFlight"] as const;

function within(part: Span | undefined, whole: Span): Span | undefined {
  const fromSeconds = Math.max(part?.fromSeconds ?? Infinity, whole.fromSeconds);
  const toSeconds = Math.min(part?.toSeconds ?? -Infinity, whole.toSeconds);
  return fromSeconds < toSeconds ? { fromSeconds, toSeconds } : undefined;
}

/** A counter's series come and go with pods and connections. Where none exists but its exporter was up, it counted 0. */
function settled(traffic: Traffic, replicas: Series, problems: Problems): Traffic {
  const depth = traffic.backlog ?? traffic.visible;
  const zeroed = (rates: Series | undefined, isUp: (seconds: number) => boolean): Series | undefined =>
    rates && mapped(rates, (rate, seconds) => (Number.isNaN(rate) && isUp(seconds) ? 0 : rate));
  const sameExporter = traffic.queue?.broker === "rabbitmq" && traffic.inFlight !== undefined;
  const idle = (seconds: number): boolean =>
    depth
      ? sameExporter && valueAt(depth, seconds) >= 0 && valueAt(depth, seconds + depth.stepSeconds) >= 0
      : valueAt(replicas, seconds) === 0;
  const [arrivals, completions] = [zeroed(traffic.arrivals, idle), zeroed(traffic.completions, idle)];
  const failed = zeroed(traffic.failed, (seconds) => valueAt(arrivals, seconds) >= 0);
  // Publishers that connect for less than a scrape interval never show in RabbitMQ's counters.
  const missed =
    arrivals &&
    completions &&
    depth &&
    totalOf(completions) - (depth.values.find(Number.isFinite) ?? 0) > 1.2 * totalOf(arrivals) + 100;
  if (missed) {
    const message = `${traffic.origins.arrivals?.name} counts far fewer arrivals than were completed, so it is not used.`;
    problems.warn("arrivals-incomplete", message, "The load is inferred from completions and depth instead.");
  }
  return { ...traffic, arrivals: missed ? undefined : arrivals, completions, failed };
}

function warnOfMissingTime(
  { span, replicas, traffic }: Omit<History, "policy">,
  asked: Span,
  counted: Span,
  problems: Problems,
): void {
  const lengthOf = ({ fromSeconds, toSeconds }: Span): number => toSeconds - fromSeconds;
  const slack = Math.max(SLACK_SECONDS, 2 * replicas.stepSeconds);
  if (lengthOf(asked) - lengthOf(span) > slack) {
    const lacking = lengthOf(counted) - lengthOf(span) > slack ? "this workload's traffic" : "this workload";
    problems.warn(
      "short-history",
      `Prometheus has ${lacking} only from ${formatInstant(span.fromSeconds)} to ${formatInstant(span.toSeconds)}: ${formatDuration(lengthOf(span))} of the ${formatDuration(lengthOf(asked))} asked for.`,
      "The rest is past the server's retention, or was not recorded. The scenario covers the time that has data.",
    );
  }
  for (const [name, series] of Object.entries({ replicas, arrivals: traffic.arrivals })) {
    const seconds = series ? secondsWhere(series, Number.isNaN) : 0;
    const outcome =
      name === "replicas" ? "That time is left out of the backtest." : "The rate before each gap is used through it.";
    if (seconds > 0)
      problems.warn(
        "gaps",
        `The ${name} have no data for ${formatDuration(seconds)}, which is ${formatShare(seconds / lengthOf(span))} of the recording.`,
        outcome,
      );
  }
}

/** A metric that has a target and no value has failed. A new HPA has no value before its first sync. */
function secondsMetricFailed(replicas: Series, hpa: HpaHistory, setup: Setup): number | undefined {
  if (hpa.status.length + hpa.inactive.length === 0) return undefined;
  const watched = hpa.status.length > 0 ? setup.autoscaler.policy.hpa.metrics : [];
  const metrics = watched.map((spec) => [hpa.targets, hpa.status].map((all) => seriesFor(all, spec, setup)));
  return secondsWhere(replicas, (count, seconds) => {
    const unread = metrics.some(
      ([target, status]) =>
        valueAt(target ?? (status && replicas), seconds) > 0 && Number.isNaN(valueAt(status, seconds)),
    );
    const synced = valueAt(hpa.currentReplicas.at(0), seconds) !== 0;
    return count > 0 && ((unread && synced) || valueAt(hpa.inactive.at(0), seconds) === 1);
  });
}
