// The series that the user names with `--query`.

import type { Problems } from "../../messages/problems.js";
import type { Traffic } from "../history.js";
import type { Inquiry } from "../source.js";
import type { Located } from "./locate.js";
import { filledIn, parseSelector, promql, type Selector } from "./promql.js";
import type { SeriesReader } from "./reader.js";
import { type FoundSeries, lookFor, trafficOf } from "./traffic.js";

export const QUERY_NAMES = ["arrivals", "completions", "latency", "backlog", "visible"] as const;

const UNIT_SECONDS = { seconds: 1, milliseconds: 1e-3, millis: 1e-3, ms: 1e-3, microseconds: 1e-6, us: 1e-6 };

export async function statedTraffic(
  reader: SeriesReader,
  { subject, looseScope }: Located,
  queries: Inquiry["queries"],
): Promise<Traffic> {
  const all: FoundSeries[] = [];
  for (const role of QUERY_NAMES) {
    const parsed = role in queries && parseSelector(queries[role]);
    const given = parsed && filledIn(parsed, { namespace: subject.namespace ?? "", name: subject.name });
    if (!given) continue;
    const unitSeconds = role === "latency" ? unitOf(given, reader.problems) : undefined;
    const found = await lookFor(reader, role, [{ role, selector: given, unitSeconds }], looseScope);
    if (found) all.push(found);
    else
      reader.problems.warn(
        "empty-query",
        `--query ${role} finds nothing for ${subject.name}: Prometheus has no ${promql(given)} in this range.`,
        "Check the selector. A well-known exporter is used in its place, if there is one.",
      );
  }
  return trafficOf(reader, all);
}

function unitOf({ name }: Selector, problems: Problems): number | undefined {
  const unit = Object.entries(UNIT_SECONDS).find(([word]) => name.split(/[._]/).includes(word));
  if (!unit)
    problems.warn(
      "assumed-unit",
      `The name ${name} states no unit, so its buckets are assumed to be in seconds.`,
      "If they are not, add a `scale` to each series under observed.latency, and correct work.time.",
    );
  return unit?.[1];
}
