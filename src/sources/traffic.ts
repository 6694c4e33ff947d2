// A workload's traffic from all the sources, over all the queues that its autoscaler reads.

import { compact, mapValues, omit, omitBy, partition, sumBy, uniq } from "es-toolkit";
import { joined, mapped, type Series, totalOf, valueAt } from "../input/recording/series.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import type { Problems } from "../messages/problems.js";
import { maxOf, sum } from "../sim/statistics.js";
import { chooseReading, SeveralReadings } from "./choose-reading.js";
import { verdictOn } from "./evidence.js";
import type { History, Pods, Traffic } from "./history.js";
import { type Inquiry, NoHistory, type Records } from "./source.js";

export interface Opened extends Records {
  name: string;
}

export type FoundTraffic = Traffic & Pick<History, "from" | "objection">;

export const TRAFFIC_SERIES = [
  "arrivals",
  "completions",
  "failed",
  "backlog",
  "visible",
  "inFlight",
  "oldestAge",
] as const;

/** There is an inquiry for each queue. The pods are taken to work on all of them. */
export async function wholeTraffic(
  sources: Opened[],
  pods: Pods | undefined,
  inquiries: Inquiry[],
  lacking: Diagnostic[],
): Promise<FoundTraffic> {
  const [{ problems }] = inquiries;
  const stated = await firstOf(sources, lacking, ({ stated }) => stated?.(pods));
  // What the user names is the whole of it.
  const asked = Object.keys(stated?.found.origins ?? {}).length > 0 ? inquiries.slice(0, 1) : inquiries;
  const parts: FoundTraffic[] = [];
  for (const inquiry of asked)
    parts.push(settled(await trafficIn(sources, stated, pods, inquiry, lacking), pods?.replicas, problems));
  const [found, missing] = partition(parts, ({ from }) => from.length > 0);
  if (parts.length === 1 || found.length === 0) return parts[0];

  const series = TRAFFIC_SERIES.map((role) => {
    const all = compact(found.map((part) => part[role]));
    return [role, all.length === found.length ? joined(all, role === "oldestAge" ? maxOf : sum) : undefined];
  });
  const origins = mapValues(
    found[0].origins,
    (origin, role) => origin && { ...origin, query: found.map((part) => part.origins[role]?.query).join(" + ") },
  );
  const lost = missing.map(({ queue }) => queue?.name).join(" and ");
  const objection = lost
    ? `No traffic was found for the queue ${lost}, so the load is only a part of the work.`
    : undefined;
  if (objection)
    problems.warn(
      "missing-queue",
      objection,
      "Name the whole traffic with --query. A scan recommends nothing until then.",
    );
  return {
    ...found[0],
    ...Object.fromEntries(series),
    partitions: sumBy(found, ({ partitions }) => partitions ?? 0) || undefined,
    queues: found,
    origins,
    objection,
    from: uniq(found.flatMap(({ from }) => from)),
  };
}

/** What each source lacked is added to `lacking`. */
export async function firstOf<T>(
  sources: Opened[],
  lacking: Diagnostic[],
  read: (source: Opened) => Promise<T | undefined> | undefined,
): Promise<{ name: string; found: T } | undefined> {
  for (const source of sources) {
    try {
      const found = await read(source);
      if (found) return { name: source.name, found };
    } catch (error) {
      if (!(error instanceof NoHistory)) throw error;
      lacking.push(...error.diagnostics);
    }
  }
  return undefined;
}

/** The series that the user named, and those of the first source with a reading for the other roles. */
async function trafficIn(
  sources: Opened[],
  stated: { name: string; found: Traffic } | undefined,
  pods: Pods | undefined,
  inquiry: Inquiry,
  lacking: Diagnostic[],
): Promise<FoundTraffic> {
  const own = omitBy(stated?.found ?? { origins: {} }, (value) => value === undefined) as Traffic;
  const isQueue = Boolean(own.backlog ?? own.visible);
  const chosen = await firstOf(sources, lacking, async ({ name, readings }) => {
    try {
      const all = (await readings(pods, inquiry)).filter(({ kind }) => !isQueue || kind === "queue");
      return chooseReading(name, all.map(withDepths), pods, inquiry);
    } catch (error) {
      if (error instanceof SeveralReadings && (own.arrivals || own.completions)) return undefined;
      throw error;
    }
  });
  // A stated series also replaces what was counted together with the one that it replaces.
  const replaced = [
    ...(own.arrivals ? ["failed" as const] : []),
    ...(own.visible && !own.backlog && !chosen?.found.origins.backlog ? ["backlog" as const] : []),
  ];
  const found = chosen && omit(chosen.found, replaced);
  const traffic = withDepths({
    ...found,
    ...own,
    kind: isQueue ? "queue" : found?.kind,
    queue: found?.queue ?? inquiry.queue,
    origins: { ...omit(found?.origins ?? {}, replaced), ...own.origins },
  });
  const isStated = Object.keys(own.origins).length > 0;
  const verdict = isStated && verdictOn(traffic, pods, inquiry.setup);
  const objection =
    verdict && "objection" in verdict
      ? `The traffic that --query names does not fit this workload: ${verdict.objection}.`
      : undefined;
  if (objection)
    inquiry.problems.warn("traffic-mismatch", objection, "Check the selectors. A scan recommends nothing from it.");
  return {
    ...traffic,
    objection,
    from: [isStated ? stated?.name : undefined, chosen?.name].filter((name) => name !== undefined),
  };
}

/** Any two of the three depths give the backlog, or the messages in flight. */
function withDepths<T extends Traffic>(traffic: T): T {
  const { visible, inFlight } = traffic;
  const backlog =
    traffic.backlog ?? (visible && inFlight && mapped(visible, (value, seconds) => value + valueAt(inFlight, seconds)));
  const rest =
    backlog && visible && mapped(backlog, (value, seconds) => Math.max(0, value - valueAt(visible, seconds)));
  return { ...traffic, backlog, inFlight: inFlight ?? rest };
}

/** A counter's series come and go with pods and connections. Where none exists but its exporter was up, it counted 0. */
function settled(traffic: FoundTraffic, replicas: Series | undefined, problems: Problems): FoundTraffic {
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
