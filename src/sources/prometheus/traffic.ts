// Arrivals, completions, depth and latency: from the user's own selectors, else from a well-known exporter.

import { type BrokerQueue, queueOf } from "../../input/manifest/queues.js";
import type { Setup } from "../../input/manifest/setup.js";
import { mapped, type Series, timeOf, valueAt } from "../../input/recording/series.js";
import { formatDuration } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { maxOf, quantile } from "../../sim/statistics.js";
import type { SeriesRole, Traffic } from "../history.js";
import { type Counter, rateOf, SCRAPER_LABELS, withoutDuplicateJobs } from "./counters.js";
import { type Exporter, type ExporterSeries, queueExporters, serviceExporters } from "./exporters.js";
import { latencyOf } from "./latency.js";
import type { Located } from "./locate.js";
import { filledIn, narrowed, promql, type Selector, selector } from "./promql.js";
import { type Found, latest, type SeriesReader } from "./reader.js";

export const QUERY_NAMES = ["arrivals", "completions", "latency", "backlog", "visible"] as const;
export type Queries = Partial<Record<(typeof QUERY_NAMES)[number], Selector>>;

/** Every pod of an application may report the depth of the queue that they share. */
const REPORTER_LABELS = [
  ...SCRAPER_LABELS,
  "instance",
  "pod",
  "pod_name",
  "kubernetes_pod_name",
  "pod_template_hash",
  "node",
  "endpoint",
  "service",
  "container",
];

export async function trafficOf(
  reader: SeriesReader,
  located: Located,
  setup: Setup,
  queries: Queries,
): Promise<Traffic> {
  const queue = setup.metrics.map(queueOf).find(Boolean);
  const { sources, exporter } = await findSources(reader, located, setup, queue, queries);
  const fetch = async (
    role: SeriesRole,
    read: (found: Found<ExporterSeries>) => Promise<Series | undefined>,
  ): Promise<Series | undefined> => {
    const found = sources.get(role);
    return found && read(found);
  };
  const [rate, level] = [
    (found: Found<ExporterSeries>) => flowOf(reader, found),
    (found: Found<ExporterSeries>) => levelOf(reader, found),
  ];
  const [visible, inFlight] = [await fetch("visible", level), await fetch("inFlight", level)];
  const both = visible && inFlight && mapped(visible, (value, seconds) => value + valueAt(inFlight, seconds));
  const backlog = (await fetch("backlog", level)) ?? both;
  const partitions = await fetch("partitions", level);
  const histogram = sources.get("latency");
  return {
    arrivals: await fetch("arrivals", rate),
    completions: await fetch("completions", rate),
    failed: await fetch("failed", rate),
    latency: histogram && (await latencyOf(reader, counterOf(histogram), histogram.candidate.unitSeconds ?? 1)),
    backlog,
    visible,
    inFlight:
      inFlight ??
      (backlog && visible && mapped(backlog, (value, seconds) => Math.max(0, value - valueAt(visible, seconds)))),
    partitions: partitions && maxOf(partitions.values),
    kind: backlog || visible ? "queue" : exporter?.kind,
    queue: queue?.broker || !exporter?.broker ? queue : { ...queue, broker: exporter.broker },
    scrapeSeconds: (sources.get("backlog") ?? sources.get("visible") ?? sources.get("arrivals"))?.scrapeSeconds,
    origins: Object.fromEntries(
      [...sources].map(
        ([
          role,
          {
            candidate: { selector },
          },
        ]) => [role, { name: selector.name, query: promql(selector) }],
      ),
    ),
  };
}

async function findSources(
  reader: SeriesReader,
  { subject, looseScope }: Located,
  setup: Setup,
  queue: BrokerQueue | undefined,
  queries: Queries,
): Promise<{ sources: Map<SeriesRole, Found<ExporterSeries>>; exporter?: Exporter }> {
  const sources = new Map<SeriesRole, Found<ExporterSeries>>();
  const look = async (role: SeriesRole, candidates: ExporterSeries[]): Promise<boolean> => {
    const own = candidates.filter((source) => source.role === role);
    if (sources.has(role) || own.length === 0) return false;
    const scoped = own.map((source) => {
      const scope = looseScope.filter(({ label }) => !source.selector.matchers.some((each) => each.label === label));
      const whole = narrowed(source.selector, ...scope);
      // One bucket is enough to find a histogram, and far less to read.
      return {
        whole,
        source,
        selector: role === "latency" ? narrowed(whole, ...selector("", { le: "+Inf" }).matchers) : whole,
      };
    });
    const found = await reader.find(scoped);
    if (found)
      sources.set(role, { ...found, candidate: { ...found.candidate.source, selector: found.candidate.whole } });
    return found !== undefined;
  };

  for (const role of QUERY_NAMES) {
    const given = queries[role] && filledIn(queries[role], { namespace: subject.namespace ?? "", name: subject.name });
    if (!given || (await look(role, [ownSource(role, given, reader)]))) continue;
    const message = `--query ${role} finds nothing for ${subject.name}: Prometheus has no ${promql(given)} in this range.`;
    reader.problems.warn(
      "empty-query",
      message,
      "Check the selector. A well-known exporter is used in its place, if there is one.",
    );
  }
  const pulls = (setup.kind.pulls && setup.kind.certain) || sources.has("backlog") || sources.has("visible");
  const services = pulls ? [] : serviceExporters(subject, setup.services);
  let exporter: Exporter | undefined;
  for (const each of services) {
    if (await look("arrivals", each.sources)) {
      exporter = each;
      const { name } = sources.get("arrivals")?.candidate.selector ?? {};
      const same = each.sources.filter((source) => source.role === "failed" && source.selector.name === name);
      await look("failed", same.length > 0 ? same : each.sources);
    }
    if (await look("latency", each.sources)) exporter ??= each;
  }
  for (const each of exporter ? [] : queueExporters(queue, subject)) {
    for (const role of ["backlog", "visible", "arrivals", "completions", "inFlight", "partitions"] as const)
      if (await look(role, each.sources)) exporter = each;
    if (exporter) break;
  }
  return { sources, exporter };
}

function ownSource(role: SeriesRole, given: Selector, { problems }: SeriesReader): ExporterSeries {
  if (role !== "latency") return { role, selector: given };
  const units = Object.entries({
    seconds: 1,
    milliseconds: 1e-3,
    millis: 1e-3,
    ms: 1e-3,
    microseconds: 1e-6,
    us: 1e-6,
  });
  const unitSeconds = units.find(([unit]) => given.name.includes(`_${unit}_`))?.[1];
  if (unitSeconds === undefined) {
    const hint = "If they are not, add a `scale` to each series under observed.latency, and correct work.time.";
    problems.warn(
      "assumed-unit",
      `The name ${given.name} states no unit, so its buckets are assumed to be in seconds.`,
      hint,
    );
  }
  return { role, selector: given, unitSeconds };
}

function counterOf({ candidate, probe, scrapeSeconds, phaseSeconds }: Found<ExporterSeries>): Counter {
  const { identity } = candidate;
  return {
    scrapeSeconds,
    phaseSeconds,
    identity,
    selector: identity ? candidate.selector : withoutDuplicateJobs(candidate.selector, probe),
  };
}

async function levelOf(reader: SeriesReader, found: Found<ExporterSeries>): Promise<Series | undefined> {
  const { selector: series, identity } = counterOf(found);
  const merge = identity ? `max by (${identity.join(", ")})` : `max without (${REPORTER_LABELS.join(", ")})`;
  // Kafka's exporter gives a lag of -1 for a partition with no committed offset.
  const [[level]] = await reader.levels(
    found,
    (windowSeconds) => `sum(clamp_min(${merge} (${latest(series, windowSeconds)}), 0))`,
  );
  return level;
}

async function flowOf(reader: SeriesReader, found: Found<ExporterSeries>): Promise<Series | undefined> {
  const { selector: series, perPeriod, role } = found.candidate;
  if (!perPeriod) {
    const falls = found.probe.map(
      ({ samples }) => samples.filter(([, value], index) => value < samples[index - 1]?.[1]).length / samples.length,
    );
    if (quantile(falls, 0.5) > 0.2)
      throw inputError(
        "not-a-counter",
        `${series.name} often falls, so it is not a counter.`,
        `--query ${role} needs a running total.`,
      );
    return rateOf(reader, counterOf(found));
  }
  const counts = await levelOf(reader, found);
  if (!counts) return undefined;
  // The exporter does not say what period it asks for, but a count changes once in each.
  const changes = [...counts.values].flatMap((value, index) =>
    Math.abs(value - counts.values[index - 1]) > 0 ? timeOf(counts, index) : [],
  );
  const spacing = quantile(
    changes.slice(1).map((seconds, index) => seconds - changes[index]),
    0.25,
  );
  const periodSeconds = 60 * Math.max(1, Math.round(spacing / 60) || 1);
  reader.problems.warn(
    "assumed-unit",
    `${series.name} does not state its period. It is assumed to be a count for each ${formatDuration(periodSeconds)}, judging by how often it changes.`,
    "Check the period in the exporter's settings. If it differs, set loadScale, and correct work.time.",
  );
  return { ...mapped(counts, (count) => count / periodSeconds), firstSeconds: counts.firstSeconds - periodSeconds };
}
