// Finds an exporter's series, and reads each as its role demands.

import { pick } from "es-toolkit";
import type { Matcher } from "../../input/manifest/queues.js";
import { mapped, type Series } from "../../input/recording/series.js";
import { inputError } from "../../messages/problems.js";
import { maxOf, quantile } from "../../sim/statistics.js";
import type { SeriesRole, Traffic } from "../history.js";
import { copiesOf, REPORTER_LABELS, withoutDetours } from "./copies.js";
import { type Counter, rateOf } from "./counters.js";
import { latencyOf } from "./latency.js";
import { latest, narrowed, over, promql, type Selector, same, selector } from "./promql.js";
import type { Found, SeriesReader } from "./reader.js";

/** Arrivals and completions are counters, latency is a histogram's buckets, and the rest are gauges. */
export interface ExporterSeries extends Pick<Counter, "identity" | "ignoresFirstValues" | "filter"> {
  role: Exclude<SeriesRole, "failed">;
  selector: Selector;
  /** A histogram's unit. */
  unitSeconds?: number;
  /** The series is not a counter, but the count in each of CloudWatch's periods. */
  perPeriod?: boolean;
  /** Labels that the exporter sets, although a scrape often does. */
  ownLabels?: string[];
  /** Series that are counted too, and all that the processes which have them count. */
  also?: { selectors: Selector[]; whole: Selector };
  /** The ways in which a request may be marked as failed, and the counter that has the marks if it is another. */
  failures?: { marks: Matcher[]; selector?: Selector };
}

export type FoundSeries = Found<ExporterSeries>;

const HISTOGRAM_PART = /_(count|bucket)$/;
const QUIET_SECONDS = 900;

/** The first series for this role that has data. `scope` is added to each, but for the labels that it matches itself. */
export async function lookFor(
  reader: SeriesReader,
  role: SeriesRole,
  sources: ExporterSeries[],
  scope: Matcher[],
): Promise<FoundSeries | undefined> {
  const scoped = (series: Selector): Selector =>
    narrowed(series, ...scope.filter(({ label }) => !series.matchers.some((each) => each.label === label)));
  const own = sources
    .filter((source) => source.role === role)
    .map(({ selector: series, also, failures, ...rest }) => ({
      ...rest,
      selector: scoped(series),
      also: also && { selectors: also.selectors.map(scoped), whole: scoped(also.whole) },
      failures: failures && { ...failures, selector: failures.selector && scoped(failures.selector) },
    }));
  const native = own
    .filter(({ selector: { name } }) => HISTOGRAM_PART.test(name))
    .map((source) => ({
      ...source,
      selector: { ...source.selector, name: source.selector.name.replace(HISTOGRAM_PART, ""), native: true },
    }));
  const found = await reader.find(
    [...own, ...native].map((source) => ({
      source,
      // One bucket is enough to find a histogram, and far less to read.
      selector:
        role === "latency" && !source.selector.native ? narrowed(source.selector, same("le", "+Inf")) : source.selector,
    })),
  );
  return found && { ...found, candidate: found.candidate.source };
}

/** A count for each period is left as it is. */
export async function trafficOf(reader: SeriesReader, all: FoundSeries[]): Promise<Traffic> {
  const traffic: Traffic = { origins: {} };
  for (const found of all) {
    const { role, selector: series, unitSeconds = 1, perPeriod } = found.candidate;
    traffic.origins[role] = originOf([series, ...(found.candidate.also?.selectors ?? [])]);
    if (role === "latency") {
      traffic.latency = await latencyOf(reader, { ...found, ...found.candidate, selectors: [series] }, unitSeconds);
    } else if (role === "partitions") {
      traffic.partitions = maxOf((await levelOf(reader, found))?.values ?? [], 0) || undefined;
    } else if ((role === "arrivals" || role === "completions") && !perPeriod) {
      const counter = await counterOf(reader, found);
      const rates = await rateOf(reader, counter);
      traffic[role] = rates;
      const selectors = failuresIn(counter, found);
      if (!rates || selectors.length === 0) continue;
      const whole = { selectors: counter.whole?.selectors ?? counter.selectors, peak: maxOf(rates.values, 0) };
      // The series for a status is made at the first such reply, so none means that nothing failed.
      traffic.failed = (await rateOf(reader, { ...counter, selectors, whole })) ?? mapped(rates, (rate) => 0 * rate);
      traffic.origins.failed = originOf(selectors);
    } else traffic[role] = await levelOf(reader, found);
  }
  const timed = ["backlog", "visible", "arrivals"].map((role) => all.find(({ candidate }) => candidate.role === role));
  return { ...traffic, scrapeSeconds: timed.find(Boolean)?.scrapeSeconds };
}

function originOf(selectors: Selector[]): { name: string; query: string } {
  return { name: selectors[0].name, query: selectors.map(promql).join(" or ") };
}

async function counterOf(reader: SeriesReader, { candidate, probe, ...cadence }: FoundSeries): Promise<Counter> {
  const { role, identity, also, ownLabels } = candidate;
  const detours = identity ? [] : withoutDetours(probe);
  const series = narrowed(candidate.selector, ...detours);
  const kept = probe.filter(({ labels }) => detours.every(({ value }) => (labels.job ?? "") !== value));
  const falls = probe.map(
    ({ samples }) => samples.filter(([, value], index) => value < samples[index - 1]?.[1]).length / samples.length,
  );
  if (quantile(falls, 0.5) > 0.2)
    throw inputError(
      "not-a-counter",
      `${series.name} often falls, so it is not a counter.`,
      `--query ${role} needs a running total.`,
    );
  return {
    ...cadence,
    ...candidate,
    ...(identity ? {} : await copiesOf(reader, series, kept, ownLabels)),
    selectors: [series, ...(also?.selectors ?? [])],
    whole: also && { selectors: [also.whole] },
  };
}

/** None if the counter has no label for a request's status. */
function failuresIn({ selectors }: Counter, { candidate: { failures }, probe }: FoundSeries): Selector[] {
  const marks = failures?.marks.filter(({ label }) => failures.selector || probe.some(({ labels }) => label in labels));
  const counters = failures?.selector ? [failures.selector] : selectors;
  return counters.flatMap((each) => marks?.map((mark) => narrowed(each, mark)) ?? []);
}

/** Where several report one figure, the first is used while it is there. Their largest would be too high. */
async function levelOf(reader: SeriesReader, found: FoundSeries): Promise<Series | undefined> {
  const { selector: series, identity } = found.candidate;
  const first = narrowed(series, ...selector("", pick(found.probe.at(0)?.labels ?? {}, REPORTER_LABELS)).matchers);
  const merge = identity ? `avg by (${identity.join(", ")})` : `avg without (${REPORTER_LABELS.join(", ")})`;
  const [[level]] = await reader.levels(found, (seconds) => {
    // In some applications only the leader measures, and the other pods say 0.
    const heard = (each: Selector): string =>
      `${latest(each, seconds)} and ${over("max_over_time", each, QUIET_SECONDS)} > 0`;
    const preferred = identity ? [latest(first, seconds)] : [heard(first), heard(series)];
    const terms = [...preferred, latest(series, seconds)].map((term) => `${merge} (${term})`);
    // Kafka's exporter gives a lag of -1 for a partition with no committed offset.
    return `sum(clamp_min(${terms.join(" or ")}, 0))`;
  });
  return level;
}
