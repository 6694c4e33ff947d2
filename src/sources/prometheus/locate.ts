// Finds one workload in a Prometheus that may hold several clusters, and the part of the range that has its data.

import { compact, isEqual, omit, pick } from "es-toolkit";
import type { Matcher } from "../../input/manifest/queues.js";
import { extentOf, mapped, pairedMeans, within } from "../../input/recording/series.js";
import { formatInstant } from "../../messages/format.js";
import type { Span } from "../../sim/span.js";
import { NoHistory, type Subject, severalClusters } from "../source.js";
import type { Labels } from "./client.js";
import { PAIR_LABELS, REPLICA_LABELS, REPORTER_LABELS } from "./copies.js";
import { inNamespace, type PrometheusNames, podSeries, replicaSeries } from "./kubernetes.js";
import { latest, loosely, narrowed, other, promql, same, selector } from "./promql.js";
import { type Labelled, type LevelQuery, type SeriesReader, single, timesIn } from "./reader.js";

export interface Located {
  /** With the labels that single out its cluster. */
  subject: PrometheusNames;
  /** The same for other exporters, whose series may lack those labels. */
  looseScope: Matcher[];
  span: Span;
}

const POINTS = 500;
/** The labels that a scrape may add, and that kube-state-metrics also uses for its objects. */
const TARGET_LABELS = ["namespace", "pod", "container", "endpoint"];
/** The usual names of a label that says where a series is from. */
export const PLACE =
  /cluster|^(namespace|env|environment|stage|region|site|dc|datacenter|tenant(_id)?|project(_id)?)$/i;
/** Two scrapes of one count differ only around a change. */
const MOST_DISAGREEMENT = 0.25;

/** As the manifests and `--label` have it. */
export function unlocated(named: Subject, { namespace, ...others }: Labels, span: Span): Located {
  return {
    subject: { ...named, namespace: named.namespace ?? namespace, scope: selector("", others).matchers },
    looseScope: Object.entries(others).map(([label, value]) => loosely(label, value)),
    span,
  };
}

export async function locate(reader: SeriesReader, { subject: given, looseScope }: Located): Promise<Located> {
  const candidates = replicaSeries(given);
  const forms = candidates.flatMap((each) => [
    narrowed(each, same("exported_namespace", "")),
    { ...narrowed(each, other("namespace", "")), aliases: { namespace: "exported_namespace" } },
  ]);
  const results = await reader.survey(
    POINTS,
    ...forms.map(
      (each): LevelQuery =>
        (seconds) =>
          `max without (job_name) (${latest(each, seconds)})`,
    ),
  );
  const found = results.find(({ length }) => length > 0);
  if (!found) {
    const { fromSeconds, toSeconds } = reader.span;
    throw new NoHistory(
      `Prometheus has no ${promql(candidates[0])} from ${formatInstant(fromSeconds)} to ${formatInstant(toSeconds)}.`,
      "Check that it scrapes kube-state-metrics, that the name and namespace are right, and that it still keeps that range.",
    );
  }
  checkOnePlace(found, given);
  const places = Object.entries(found[0].labels).filter(
    ([label]) => PLACE.test(label) && label !== "namespace" && found.every((each) => label in each.labels),
  );
  const extents = found.flatMap((series) => extentOf(series) ?? []);
  const learned = [...places, ...serverLabelsIn(found)].flatMap(([label, value]) =>
    looseScope.some((each) => each.label === label) ? [] : loosely(label, value),
  );
  const [{ labels: stored }] = found;
  const pushed = stored.exported_namespace ? TARGET_LABELS.filter((label) => label in stored) : [];
  const whole = {
    fromSeconds: Math.min(...extents.map((each) => each.fromSeconds)),
    toSeconds: Math.max(...extents.map((each) => each.toSeconds)),
  };
  return {
    subject: {
      ...given,
      namespace: stored.namespace,
      aliases: Object.fromEntries(pushed.map((label) => [label, `exported_${label}`])),
      scope: [...given.scope, ...learned],
      preferred:
        found.length > 1
          ? compact(["job", "instance", ...REPLICA_LABELS].map((label) => stored[label] && same(label, stored[label])))
          : undefined,
    },
    looseScope: [...looseScope, ...learned],
    // A ScaledJob has no series while it has no jobs.
    span: (given.kind !== "ScaledJob" && within(whole, reader.span)) || reader.span,
  };
}

/** Two series of one target at one time differ only in a label that their servers add, whatever it is called. */
function serverLabelsIn([first, ...others]: Labelled[]): [string, string][] {
  const twins = others.filter(
    (each) =>
      isEqual(pick(each.labels, ["job", "instance"]), pick(first.labels, ["job", "instance"])) &&
      pairedMeans(first, each, first.stepSeconds).length > 0.9 * timesIn(mapped(each, (value) => value + 1)).length,
  );
  return Object.entries(omit(first.labels, REPORTER_LABELS)).filter(([label, value]) =>
    twins.some(({ labels }) => (labels[label] ?? value) !== value),
  ) as [string, string][];
}

function checkOnePlace(found: Labelled[], { name }: PrometheusNames): void {
  const valuesOf = (label: string): string[] => [...new Set(found.map(({ labels }) => labels[label] ?? ""))].sort();
  const differing = [...new Set(found.flatMap(({ labels }) => Object.keys(labels)))].filter(
    (label) => valuesOf(label).length > 1,
  );
  const conflict = found.some((a) => found.some((b) => disagree(a, b)));
  const place = differing.find(
    (label) => PLACE.test(label) && (conflict || valuesOf(label).filter(Boolean).length > 1),
  );
  const label = place ?? (conflict ? (differing.find((each) => each !== "instance") ?? differing[0]) : undefined);
  if (label !== undefined) throw severalClusters("Prometheus", name, label, valuesOf(label));
}

function disagree(a: Labelled, b: Labelled): boolean {
  if (isEqual(omit(a.labels, PAIR_LABELS), omit(b.labels, PAIR_LABELS))) return false;
  const differences = a.values.map((value, index) => value - b.values[index]).filter(Number.isFinite);
  return differences.length >= 10 && differences.filter(Boolean).length > MOST_DISAGREEMENT * differences.length;
}

/** The names under which the workload owns pods. Undefined if the pattern on their names finds no stranger. */
export async function ownersOf(reader: SeriesReader, subject: PrometheusNames): Promise<string[] | undefined> {
  if (subject.kind === "ScaledJob") return undefined;
  const sets = inNamespace(subject, "kube_replicaset_owner", { owner_kind: subject.kind, owner_name: subject.name });
  const [replicaSets, ofPods] = await reader.survey(
    20,
    single(sets, "max", "replicaset"),
    single(podSeries(subject, "kube_pod_owner"), "max", "owner_kind", "owner_name"),
  );
  const owners = ofPods.map(({ labels }) => labels);
  const byKind = owners.filter(({ owner_kind }) => owner_kind === "ReplicaSet").map(({ owner_name }) => owner_name);
  const listed = subject.kind === "StatefulSet" ? [subject.name] : replicaSets.map(({ labels }) => labels.replicaset);
  const own = listed.length > 0 ? listed : byKind;
  return own.length > 0 && owners.some(({ owner_name }) => !own.includes(owner_name)) ? own : undefined;
}
