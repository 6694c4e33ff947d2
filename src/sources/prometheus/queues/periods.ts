// Turns what CloudWatch's exporters copy into rates at the right times. They state neither the period nor the delay.

import { uniq } from "es-toolkit";
import { mapped, type Series } from "../../../input/recording/series.js";
import { parseDuration } from "../../../input/units.js";
import { formatDuration } from "../../../messages/format.js";
import { inputError } from "../../../messages/problems.js";
import { quantile } from "../../../sim/statistics.js";
import type { Reading } from "../../source.js";
import { promql } from "../promql.js";
import { type SeriesReader, timesIn } from "../reader.js";
import type { FoundSeries } from "../traffic.js";

const MINUTE = 60;
/** The default of yet-another-cloudwatch-exporter's refresh, and the usual period after a minute. */
const USUAL_SECONDS = 300;
/** cloudwatch_exporter's default `delay_seconds`. */
const DELAY_SECONDS = 600;

/** One reading for each period that is possible. `reading` has the counts as they were scraped. */
export async function inPeriods(
  reader: SeriesReader,
  reading: Reading,
  found: FoundSeries[],
  stated: string | undefined,
): Promise<Reading[]> {
  const [{ probe, candidate }] = found;
  // CloudWatch's own times are the starts of its periods.
  const isStamped = probe.every(({ samples }) => samples.every(([seconds]) => seconds % MINUTE === 0));
  const isDelayed = !isStamped && candidate.identity?.includes("queue_name");
  const counts = reading.arrivals ?? reading.completions;
  const known = stated === undefined ? counts && (await sampledPeriod(reader, found)) : statedPeriod(stated);
  const longest = known ?? (counts ? longestPeriod(counts) : MINUTE);
  const periods = uniq([known ?? MINUTE, longest]);
  if (counts && !known && periods.length === 1)
    reader.problems.note(
      "assumed-unit",
      "The exporter does not state the period of its counts. They are taken to be for each 1m, since they change that often.",
      "If its settings have another, state it, as in --traffic period=5m.",
    );
  return periods.map((period) => {
    const placed = (series: Series | undefined, lateSeconds = 0): Series | undefined => {
      if (!series) return undefined;
      const late = isStamped ? series.firstSeconds % MINUTE : isDelayed ? DELAY_SECONDS : lateSeconds;
      return { ...series, firstSeconds: series.firstSeconds - late };
    };
    const rate = (series: Series | undefined): Series | undefined =>
      placed(series && mapped(series, (count) => count / period), period);
    return {
      ...reading,
      arrivals: rate(reading.arrivals),
      completions: rate(reading.completions),
      visible: placed(reading.visible),
      inFlight: placed(reading.inFlight),
      choice: { ...reading.choice, ...(periods.length > 1 && { period: formatDuration(period) }) },
    };
  });
}

function statedPeriod(text: string): number {
  const seconds = parseDuration(/^\d+$/.test(text) ? Number(text) : text);
  if (seconds && seconds > 0 && seconds % MINUTE === 0) return seconds;
  throw inputError(
    "usage",
    `--traffic period=${text} is not a whole number of minutes.`,
    "Write it as period=1m or period=5m.",
  );
}

/** SQS reports a depth once a minute, so the count of its samples is the period in minutes. */
async function sampledPeriod(reader: SeriesReader, found: FoundSeries[]): Promise<number | undefined> {
  const depth = found.find(({ candidate }) => candidate.role === "visible")?.candidate.selector;
  if (!depth) return undefined;
  const samples = { ...depth, name: depth.name.replace(/[a-z]+$/, "sample_count") };
  const [[counts]] = await reader.together([`max(${promql(samples)})`], reader.overview());
  return (counts && MINUTE * Math.round(quantile(counts.values, 0.5))) || undefined;
}

/** A count changes at each refresh, and that may be rarer than its period. */
function longestPeriod(counts: Series): number {
  const changes = timesIn(mapped(counts, (count, _, index) => Math.abs(count - counts.values[index - 1])));
  const spacing = quantile(
    changes.slice(1).map((seconds, index) => seconds - changes[index]),
    0.25,
  );
  return MINUTE * Math.max(1, Math.round((spacing || USUAL_SECONDS) / MINUTE));
}
