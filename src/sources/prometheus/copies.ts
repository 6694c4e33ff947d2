import { difference, groupBy, omit, pick, uniqBy } from "es-toolkit";
import type { RawResult } from "./client.js";
import { keyOf } from "./client.js";
import type { Selector } from "./promql.js";
import { instant } from "./promql.js";
import type { SeriesReader } from "./reader.js";
import { timesIn } from "./reader.js";

// Finds out whether a process is scraped more than once: by two jobs, on two ports, or through two Services.

export interface Copies {
  /** The labels that name the process that counts. */
  target?: string[];
  /** The labels that tell two scrapes of one process apart. Unset if each is scraped once. */
  copies?: string[];
}

/** The two servers of a pair differ in these. */
export const PAIR_LABELS = ["prometheus_replica", "replica", "__replica__"];
/** And any two servers that scrape one target in these. */
export const REPLICA_LABELS = ["prometheus", ...PAIR_LABELS];

/** `own` are labels that the exporter sets itself, and that so say nothing of the scrape. */
export async function copiesOf(
  reader: SeriesReader,
  series: Selector,
  probe: RawResult[],
  own: string[] = [],
): Promise<Copies> {
  const has = (label: string): boolean => probe.length > 0 && probe.every(({ labels }) => labels[label]);
  const process = ["pod", "instance"].find(has);
  if (!process) return {};
  const target = process === "pod" && has("namespace") ? ["namespace", process] : [process];
  const ways = difference(["instance", "service"], [...target, ...own]);
  const scrapes = `count by (${[...target, "job", ...ways].join(", ")}) (${instant(series)})`;
  const [[several]] = await reader.together(
    [`count(count by (${target.join(", ")}) (${scrapes}) > 1)`],
    reader.overview(),
  );
  if (!several) return { target };
  const times = timesIn(several);
  const sample = await reader.probe(series, times[Math.floor(times.length / 2)]);
  const groupsOf = (...apart: string[]): RawResult[][] =>
    Object.values(groupBy(sample, ({ labels }) => keyOf(omit(labels, apart))));
  // Two ports of a pod may also be two processes, and `service` may be the application's own label.
  const repeated = groupsOf("instance", "service", "endpoint", "container").filter(isOneCounter);
  const differsIn = (group: RawResult[], label: string): boolean =>
    uniqBy(group, ({ labels }) => labels[label]).length > 1;
  const copies = ways.filter((label) => repeated.some((group) => differsIn(group, label)));
  const byTarget = Object.values(groupBy(sample, ({ labels }) => keyOf(pick(labels, target))));
  const isScrapedTwice = copies.length > 0 || byTarget.some((group) => differsIn(group, "job"));
  return { target, copies: isScrapedTwice ? ["job", ...copies] : undefined };
}

/** Readings of one counter never fall when they are put in order of time. Those of two counters soon do. */
function isOneCounter(group: RawResult[]): boolean {
  const all = group.flatMap(({ samples }) => samples).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const changes = all.slice(1).map(([, value], index) => value - all[index][1]);
  const [rises, falls] = [1, -1].map((sign) => changes.filter((change) => Math.sign(change) === sign).length);
  // A slow scrape is stamped before it reads, and a restart resets the counter.
  return rises > 0 && falls <= rises / 10;
}
