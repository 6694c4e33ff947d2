// Finds one workload in a Prometheus that may hold several clusters, and the part of the range that has its data.

import { extentOf, type Span } from "../../input/recording/series.js";
import { formatInstant } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import type { Labels } from "./client.js";
import { inNamespace, type PrometheusNames, podSeries, replicaSeries } from "./kubernetes.js";
import { like, literal, type Matcher, promql, selector } from "./promql.js";
import { type Labelled, latest, type SeriesReader } from "./reader.js";

export interface Located {
  /** With the labels that single out its cluster. */
  subject: PrometheusNames;
  /** The same for other exporters, whose series may lack those labels. */
  looseScope: Matcher[];
  span: Span;
}

const POINTS = 500;
/** The usual names of a label that says where a series is from. */
const PLACE = /cluster|^(namespace|env|environment|stage|region|site|dc|datacenter|tenant(_id)?|project(_id)?)$/i;
/** Two scrapes of one count differ only around a change. */
const MOST_DISAGREEMENT = 0.25;

export async function locate(reader: SeriesReader, unscoped: PrometheusNames, labels: Labels): Promise<Located> {
  const { namespace = unscoped.namespace, ...others } = labels;
  const given = { ...unscoped, namespace: unscoped.namespace ?? namespace, scope: selector("", others).matchers };
  const candidates = replicaSeries(given);
  const grid = reader.overview(POINTS);
  const results = await reader.together(
    candidates.map((each) => latest(each, grid.stepSeconds)),
    grid,
  );
  const found = results.find(({ length }) => length > 0);
  if (!found) {
    const { fromSeconds, toSeconds } = reader.span;
    throw inputError(
      "no-history",
      `Prometheus has no ${promql(candidates[0])} from ${formatInstant(fromSeconds)} to ${formatInstant(toSeconds)}.`,
      "Check that it scrapes kube-state-metrics, that the name and namespace are right, and that it still keeps that range.",
    );
  }
  checkOnePlace(found, given);
  const places = Object.entries(found[0].labels).filter(
    ([label]) => PLACE.test(label) && label !== "namespace" && found.every((each) => label in each.labels),
  );
  const extents = found.flatMap((series) => extentOf(series) ?? []);
  const looseScope = Object.entries({ ...Object.fromEntries(places), ...others }).map(([label, value]) =>
    like(label, literal(value, "")),
  );
  const subject = { ...given, namespace: found[0].labels.namespace };
  return {
    subject: { ...subject, scope: [...given.scope, ...looseScope.filter(({ label }) => !(label in others))] },
    looseScope,
    // Each point stands for the step before it.
    span: {
      fromSeconds: Math.max(
        reader.span.fromSeconds,
        Math.min(...extents.map((each) => each.fromSeconds)) - grid.stepSeconds,
      ),
      toSeconds: Math.max(...extents.map((each) => each.toSeconds)) - grid.stepSeconds,
    },
  };
}

/** Adding up, or choosing among, the workloads of several clusters would give a history that none of them had. */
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
  if (label === undefined) return;
  const values = valuesOf(label);
  throw inputError(
    "several-clusters",
    `Prometheus has ${values.length} workloads named ${name}, which differ in the label ${label}: ${values.map((value) => JSON.stringify(value)).join(", ")}.`,
    `Choose one, for example with --label ${label}=${values.at(-1)}`,
  );
}

function disagree(a: Labelled, b: Labelled): boolean {
  const differences = a.values.map((value, index) => value - b.values[index]).filter(Number.isFinite);
  return differences.length >= 10 && differences.filter(Boolean).length > MOST_DISAGREEMENT * differences.length;
}

/** The names under which the workload owns pods. Undefined if Prometheus does not know the pods' owners. */
export async function ownersOf(reader: SeriesReader, subject: PrometheusNames): Promise<string[] | undefined> {
  const grid = reader.overview(20);
  const sets = inNamespace(subject, "kube_replicaset_owner", { owner_kind: subject.kind, owner_name: subject.name });
  const [replicaSets, ofPods] = await reader.together(
    [
      `count by (replicaset) (${latest(sets, grid.stepSeconds)})`,
      `count by (owner_name) (${latest(podSeries(subject, "kube_pod_owner"), grid.stepSeconds)})`,
    ],
    grid,
  );
  const own = subject.kind === "StatefulSet" ? [subject.name] : replicaSets.map(({ labels }) => labels.replicaset);
  const owners = ofPods.map(({ labels }) => labels.owner_name);
  // Where the pattern on names finds no stranger, it is enough, and it does not depend on another series.
  const mine = owners.filter((owner) => own.includes(owner));
  return mine.length > 0 && mine.length < owners.length ? mine : undefined;
}
