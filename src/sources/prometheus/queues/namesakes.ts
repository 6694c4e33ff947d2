// Tells the queues of one name on several brokers from one queue that several exporters report.

import { difference, groupBy, intersection, pick, uniq, without } from "es-toolkit";
import { pairedMeans } from "../../../input/recording/series.js";
import { differenceIn } from "../../evidence.js";
import { keyOf, type Labels } from "../client.js";
import { REPLICA_LABELS, REPORTER_LABELS } from "../copies.js";
import { PLACE } from "../locate.js";
import { over } from "../promql.js";
import type { Labelled, LevelQuery, SeriesReader } from "../reader.js";
import type { FoundSeries } from "../traffic.js";

export interface Place {
  /** The labels that single it out. */
  choice: Labels;
  topics: string[];
}

interface Row extends Labelled {
  found: FoundSeries;
}

const POINTS = 24;
const ALWAYS_APART = ["vhost", "account_id"];
/** Of the labels in which two brokers may differ, those that last come first. */
const BEST_LABELS = ["job", "service"];
const NODE_LABELS = ["pod", "instance"];

/** With no `isSeparable`, the labels do not say which of the nodes that count the traffic belong to which broker. */
export async function namesakesIn(
  reader: SeriesReader,
  all: FoundSeries[],
): Promise<{ places: Place[]; isSeparable: boolean }> {
  const whole = all.filter(({ candidate }) => candidate.identity && candidate.role !== "inFlight");
  const isPerNode = all.some(({ candidate }) => !candidate.identity);
  const surveyed = whole.length > 0 ? whole : all;
  const results = await reader.survey(
    POINTS,
    ...surveyed.map(
      ({ candidate }): LevelQuery =>
        (seconds) => {
          const means = `avg without (${REPLICA_LABELS.join(", ")}) (${over("avg_over_time", candidate.selector, seconds)})`;
          return `sum without (partition, channel, exchange) (${means})`;
        },
    ),
  );
  const rows = results.flatMap((own, index) => own.map((row) => ({ ...row, found: surveyed[index] })));
  const apart = uniq(rows.flatMap(({ labels }) => Object.keys(labels))).filter(
    (label) =>
      (PLACE.test(label) || ALWAYS_APART.includes(label)) &&
      uniq(rows.flatMap(({ labels }) => labels[label] || [])).length > 1,
  );
  const groupsBy = (labels: string[], among = rows): Row[][] =>
    Object.values(groupBy(among, (row) => JSON.stringify(labels.map((label) => row.labels[label] ?? ""))));
  for (let label = nextLabel(groupsBy(apart), isPerNode); label; label = nextLabel(groupsBy(apart), isPerNode))
    apart.push(label);
  // A label that splits nothing further would only lengthen the choice.
  const needed = apart.reduceRight(
    (kept, label) => (groupsBy(without(kept, label)).length === groupsBy(kept).length ? without(kept, label) : kept),
    apart,
  );
  const places = groupsBy(needed).map((group) => ({
    choice: Object.fromEntries(needed.map((label) => [label, group[0].labels[label] ?? ""])),
    topics: uniq(group.flatMap(({ labels }) => labels.topic ?? [])),
  }));
  return { places, isSeparable: !isPerNode || !needed.some((label) => NODE_LABELS.includes(label)) };
}

/** A label that parts two rows which cannot be of one queue. */
function nextLabel(groups: Row[][], isPerNode: boolean): string | undefined {
  for (const group of groups)
    for (const same of Object.values(groupBy(group, queueIn)))
      for (const [index, a] of same.entries())
        for (const b of same.slice(0, index)) {
          const differing = Object.keys({ ...a.labels, ...b.labels }).filter(
            (label) => a.labels[label] !== b.labels[label],
          );
          if (!areTwo(a, b, differing, isPerNode)) continue;
          const lasting = difference(differing, REPORTER_LABELS);
          return [
            ...intersection(BEST_LABELS, differing),
            ...lasting,
            ...intersection(NODE_LABELS, differing),
            ...differing,
          ][0];
        }
  return undefined;
}

function queueIn({ found: { candidate }, labels }: Row): string {
  return candidate.role + keyOf(candidate.identity ? pick(labels, candidate.identity) : labels);
}

function areTwo(a: Row, b: Row, differing: string[], isPerNode: boolean): boolean {
  const pairs = pairedMeans(a, b, a.stepSeconds);
  // An exporter that replaces another, or a queue that moves to another node, shares a step or two with it.
  if (pairs.length < 3) return false;
  // Only one node of a broker reports a queue's depth, and its nodes are scraped alike.
  if (isPerNode && differing.includes("instance") && BEST_LABELS.some((label) => differing.includes(label)))
    return true;
  const { role, perPeriod } = a.found.candidate;
  if ((role !== "arrivals" && role !== "completions") || perPeriod) return differenceIn(pairs, 1) > 0.3;
  // Two scrapes of one counter differ by what it counts between them.
  const [first, last] = [pairs[0], pairs[pairs.length - 1]];
  const perSecond = Math.max(last[0] - first[0], last[1] - first[1]) / ((pairs.length - 1) * a.stepSeconds);
  return differenceIn(pairs, 10 + 2 * a.found.scrapeSeconds * perSecond) > 0.02;
}
