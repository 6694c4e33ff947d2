// Finds out whether a process is scraped more than once: by two jobs, on two ports, or through two Services.

import { difference, groupBy, intersection, maxBy, omit, partition, pick, uniq, uniqBy } from "es-toolkit";
import type { Matcher } from "../../input/manifest/queues.js";
import { valueAt } from "../../input/recording/series.js";
import { keyOf, type RawResult } from "./client.js";
import { instant, other, promql, type Selector } from "./promql.js";
import { type SeriesReader, timesIn } from "./reader.js";

export interface Copies {
  /** The labels that name the process that counts. */
  target?: string[];
  /** Set if a process is scraped twice: the labels that tell the scrapes apart, and those that they agree on. */
  copies?: { apart: string[]; alike: string[] };
}

/** The two servers of a pair differ in these. */
export const PAIR_LABELS = ["prometheus_replica", "replica", "__replica__"];
/** And any two servers that scrape one target in these. */
export const REPLICA_LABELS = ["prometheus", ...PAIR_LABELS];

/** Every pod of an application may report the depth of the queue that they share. */
export const REPORTER_LABELS = [
  ...REPLICA_LABELS,
  "job",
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
  const [[several], [rates]] = await reader.together(
    [`count(count by (${target.join(", ")}) (${scrapes}) > 1)`, `count(changes(${promql(series)}[5m]) > 0)`],
    reader.overview(),
  );
  if (!several) return { target };
  // A counter that stands still shows nothing.
  const atSeconds = maxBy(timesIn(several).reverse(), (seconds) => valueAt(rates, seconds) || 0);
  const sample = await reader.probe(series, atSeconds ?? reader.span.toSeconds);
  const groupsOf = (...apart: string[]): RawResult[][] =>
    Object.values(groupBy(sample, ({ labels }) => keyOf(omit(labels, apart))));
  // Two ports of a pod may also be two processes, and `service` may be the application's own label.
  const repeated = groupsOf("instance", "service", "endpoint", "container").filter(isOneCounter);
  const differsIn = (group: RawResult[], label: string): boolean =>
    uniqBy(group, ({ labels }) => labels[label]).length > 1;
  const copies = ways.filter((label) => repeated.some((group) => differsIn(group, label)));
  const byTarget = Object.values(groupBy(sample, ({ labels }) => keyOf(pick(labels, target))));
  const isScrapedTwice = copies.length > 0 || byTarget.some((group) => differsIn(group, "job"));
  if (!isScrapedTwice) return { target };
  const apart = ["job", ...copies];
  // Series that come and go, such as a channel's, must not be added up before their growth is taken.
  const isAlike = (label: string): boolean =>
    byTarget.every((group) => {
      const scraped = Object.values(groupBy(group, ({ labels }) => keyOf(pick(labels, apart))));
      return (
        scraped.map((own) => own.map(({ labels }) => labels[label])).reduce((a, b) => intersection(a, b)).length > 0
      );
    });
  const others = difference(uniq(sample.flatMap(({ labels }) => Object.keys(labels))), [
    ...target,
    "__name__",
    ...REPORTER_LABELS,
  ]);
  return {
    target,
    copies: { apart, alike: [...target, ...others.filter((label) => /^\w+$/.test(label) && isAlike(label))] },
  };
}

/** Leaves out a job that knows no pod, and that reaches one of the pods by another address, such as a Service's. */
export function withoutDetours(probe: RawResult[]): Matcher[] {
  const [direct, others] = partition(probe, ({ labels }) => Boolean(labels.pod));
  const isOf = (series: RawResult, pod: RawResult): boolean =>
    series.labels.job !== pod.labels.job &&
    series.labels.instance !== pod.labels.instance &&
    Object.entries(omit(series.labels, REPORTER_LABELS)).every(([label, value]) => pod.labels[label] === value) &&
    isOneCounter([series, pod]);
  const detours = others.filter((series) => direct.some((pod) => isOf(series, pod)));
  return uniq(detours.map(({ labels }) => labels.job ?? "")).map((job) => other("job", job));
}

/** Readings of one counter never fall when they are put in order of time. Those of two counters soon do. */
function isOneCounter(group: RawResult[]): boolean {
  const all = group.flatMap(({ samples }) => samples).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const changes = all.slice(1).map(([, value], index) => value - all[index][1]);
  const [rises, falls] = [1, -1].map((sign) => changes.filter((change) => Math.sign(change) === sign).length);
  // A slow scrape is stamped before it reads, and a restart resets the counter.
  return rises > 0 && falls <= rises / 10;
}
