// Joins what a dump, a description, rows and a manifest each say of one HPA.

import type { Problems } from "../../messages/problems.js";
import type { Release } from "../../models/release.js";
import { Field } from "../files/field.js";
import { LIMITS } from "../limits.js";
import type { Autoscaler, DeclaredMetric } from "../manifest/autoscaler.js";
import { readHpa } from "../manifest/hpa.js";
import { SOURCES } from "../manifest/hpa-metrics.js";
import { isSameObject, type KubeObject, sameNamespace } from "../manifest/objects.js";
import { type HpaStatus, readStatus, type StatusReading } from "../manifest/status.js";
import { parseQuantityMilli } from "../units.js";
import { eventsAmong } from "./events.js";
import type { ClusterView } from "./paste.js";
import type { HpaEvent, ShownHpa, ShownMetric } from "./types.js";

/** An HPA in a cluster, with its status. */
export interface LiveHpa {
  autoscaler: Autoscaler;
  /** Unset for a manifest that no controller has synced. */
  status?: HpaStatus;
  events: HpaEvent[];
  /** Its rows in `kubectl get hpa`, oldest first. */
  rows: ShownHpa[];
  /** Set if it comes from kubectl's text. What that leaves unset has a stand-in in `autoscaler` and `status`. */
  shown?: ShownHpa;
}

const UNNAMED = "(unnamed)";
const TARGET_KEYS = { Utilization: "averageUtilization", AverageValue: "averageValue", Value: "value" };

/** `replicas` is the count to use where the text shows none. */
export function liveHpas(view: ClusterView, release: Release, problems: Problems, replicas?: number): LiveHpa[] {
  const read = view.objects.flatMap((object): LiveHpa[] => {
    const autoscaler = object.kind === "HorizontalPodAutoscaler" ? readHpa(object, release, problems) : undefined;
    return autoscaler ? [{ autoscaler, status: readStatus(autoscaler, problems), events: [], rows: [] }] : [];
  });
  // A manifest adds nothing to a dump of the same HPA.
  const synced = read.filter(({ status }) => status);
  const dumps = read.filter(
    ({ status, autoscaler }) =>
      status || !synced.some((other) => isSameObject(other.autoscaler.object, autoscaler.object)),
  );
  const shown = withNames(view, dumps);
  const keyed = new Map<string | undefined, ShownHpa[]>();
  for (const hpa of shown) {
    if (!keyed.has(hpa.name)) keyed.set(hpa.name, []);
    keyed.get(hpa.name)?.push(hpa);
  }
  const textsOf = (hpa: { name?: string; namespace?: string }): ShownHpa[] =>
    (keyed.get(hpa.name) ?? []).filter((other) => sameNamespace(other, hpa));
  const fromText = shown.flatMap((hpa) => {
    const manifest = dumps.find(({ autoscaler: { object } }) => object.name === hpa.name && sameNamespace(object, hpa));
    const texts = textsOf(hpa);
    // Each description with metrics is a moment of its own. Failing that, the last row says the most.
    const whole = texts.filter(({ from, metrics }) => from === "describe" && metrics.length > 0);
    const explained = whole.length > 0 ? whole : [texts.findLast(({ from }) => from === "get") ?? texts[0]];
    if (manifest?.status || !explained.includes(hpa)) return [];
    const filled = texts.filter((other) => !explained.includes(other)).reduceRight(fillIn, hpa);
    const completed = manifest ? withManifest(filled, manifest.autoscaler) : filled;
    const workload = view.workloads.find((row) => row.name === completed.reference?.name && sameNamespace(row, hpa));
    const currentReplicas = replicas ?? completed.currentReplicas ?? workload?.replicas;
    return liveOf({ ...completed, currentReplicas }, release, problems) ?? [];
  });
  const kept = dumps.filter(({ status, autoscaler }) => status || textsOf(autoscaler.object).length === 0);
  return [...kept, ...fromText].map((live) => {
    const { object } = live.autoscaler;
    const texts = textsOf(object);
    const events = [
      ...(live.shown ? live.events : texts.flatMap((text) => text.events)),
      ...view.events
        .filter((found) => (found.hpa ?? object.name) === object.name && sameNamespace(found, object))
        .map(({ event }) => event),
      ...eventsAmong(view.objects, object),
    ];
    return { ...live, events, rows: texts.filter(({ from }) => from === "get") };
  });
}

/** A description whose start was cut off is of the HPA with its workload, or else of the only one. Events alone stand for their HPA. */
function withNames({ hpas, events }: ClusterView, dumps: LiveHpa[]): ShownHpa[] {
  const names = new Set([...hpas.flatMap(({ name }) => name ?? []), ...dumps.map(({ autoscaler }) => autoscaler.name)]);
  if (names.size + hpas.length === 0) {
    const bare = {
      from: "describe" as const,
      at: { file: "" },
      metrics: [],
      hiddenMetrics: 0,
      conditions: [],
      events: [],
    };
    return [...new Set(events.map(({ hpa = UNNAMED }) => hpa))].map((name) => ({ ...bare, name }));
  }
  const only = names.size === 1 ? [...names][0] : undefined;
  const nameFor = ({ reference }: ShownHpa): string => {
    if (!reference) return only ?? UNNAMED;
    const shown = hpas.find((other) => other.name && other.reference?.name === reference.name);
    const dumped = dumps.find(({ autoscaler }) => autoscaler.scaleTargetRef.name === reference.name);
    return shown?.name ?? dumped?.autoscaler.name ?? reference.name;
  };
  return hpas.map((hpa) => ({ ...hpa, name: hpa.name ?? nameFor(hpa) }));
}

function fillIn(hpa: ShownHpa, other: ShownHpa): ShownHpa {
  const stated = Object.entries(hpa).filter(
    ([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  return { ...other, ...Object.fromEntries(stated) };
}

/** The manifest may have been edited since, so it gives only what the text leaves open. */
function withManifest(hpa: ShownHpa, { policy, metrics, scaleTargetRef, fields }: Autoscaler): ShownHpa {
  const named = hpa.metrics.map((metric, index): ShownMetric => {
    const declared: DeclaredMetric | undefined = metrics[index];
    const agrees =
      declared?.spec.targetMilli === parseQuantityMilli(metric.target) &&
      (metric.typeAssumed || declared?.spec.targetType === metric.targetType);
    if (!declared || !agrees || (metric.name ?? declared.query.name) !== declared.query.name) return metric;
    const { type, targetType, container } = declared.spec;
    return {
      ...metric,
      name: declared.query.name,
      type,
      targetType,
      container,
      describedObject: declared.query.describedObject,
      typeAssumed: false,
    };
  });
  return {
    ...hpa,
    metrics: named,
    reference: hpa.reference ?? scaleTargetRef,
    minReplicas: hpa.minReplicas ?? policy.hpa.minReplicas,
    maxReplicas: hpa.maxReplicas ?? policy.hpa.maxReplicas,
    behavior: hpa.behavior === undefined ? ((fields.behavior.value as ShownHpa["behavior"]) ?? null) : hpa.behavior,
  };
}

function liveOf(shown: ShownHpa, release: Release, problems: Problems): LiveHpa | undefined {
  const { name = UNNAMED, namespace, reference, metrics, conditions, events } = shown;
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name, ...reference },
    minReplicas: shown.minReplicas,
    maxReplicas: shown.maxReplicas ?? LIMITS.livePods,
    metrics: metrics.map((metric, index) =>
      manifestOf(metric, metric.name ?? `metric${metrics.length > 1 ? ` ${index + 1}` : ""}`),
    ),
    behavior: shown.behavior ?? undefined,
  };
  const [apiVersion, kind] = ["autoscaling/v2", "HorizontalPodAutoscaler"];
  const field = new Field({ apiVersion, kind, metadata: { name, namespace }, spec }, { locate: () => shown.at });
  const object: KubeObject = { apiVersion, kind, name, namespace, field };
  // The cluster has accepted it, whatever its release.
  const autoscaler = readHpa(object, { featureGates: release.featureGates }, problems);
  const status: HpaStatus = {
    currentReplicas: shown.currentReplicas ?? 0,
    desiredReplicas: shown.desiredReplicas,
    outdated: false,
    conditions,
    readings: metrics.map(readingOf),
  };
  return autoscaler && { autoscaler, status, events, rows: [], shown };
}

function manifestOf({ type, container, describedObject, targetType, target }: ShownMetric, name: string): unknown {
  const source =
    type === "Resource" || type === "ContainerResource" ? { name, container } : { metric: { name }, describedObject };
  const level = targetType === "Utilization" ? Number(target) : target;
  const stated = Object.entries(source).filter(([, value]) => value !== undefined);
  return {
    type,
    [SOURCES[type].key]: {
      ...Object.fromEntries(stated),
      target: { type: targetType, [TARGET_KEYS[targetType]]: level },
    },
  };
}

function readingOf({ current, usage }: ShownMetric): StatusReading | undefined {
  const milli = parseQuantityMilli(current);
  return current === undefined || milli === undefined
    ? undefined
    : { text: current, milli, usageMilli: parseQuantityMilli(usage) };
}
