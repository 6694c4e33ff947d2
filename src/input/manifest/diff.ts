// Whether two sets of autoscalers mean the same, once spelling, defaults, status and server metadata are set aside.

import { inputError, type Problems } from "../../messages/problems.js";
import { DEFAULT_BEHAVIOR } from "../../models/hpa/spec.js";
import type { Release } from "../../models/release.js";
import { canonicalJson } from "../files/field.js";
import type { AnyAutoscaler } from "./autoscaler.js";
import { autoscalerObjects, readAnyAutoscaler } from "./autoscalers.js";
import { REDACTED, withBareAddresses } from "./credentials.js";
import { type KubeObject, kindsAmong, sameNamespace } from "./objects.js";
import {
  behaviorSettings,
  type ManifestValues,
  type MetricSettings,
  metricSettingsOf,
  settingsOf,
} from "./settings.js";

export interface Difference {
  key: string;
  /** Null where that side has no such setting. */
  a: string | null;
  b: string | null;
  /** Why it matters, where that is not plain. */
  note?: string;
}

export interface AutoscalerDiff {
  kind: string;
  name: string;
  namespace: string | null;
  /** `added`: only B has it. */
  status: "same" | "changed" | "added" | "removed";
  differences: Difference[];
  /** What it takes for two spellings to mean the same. */
  assumptions: string[];
}

export interface Diff {
  same: boolean;
  autoscalers: AutoscalerDiff[];
}

/** Where one side leaves these out, the cluster supplies them, and the manifest cannot say with what. */
const OPTIONAL_KEYS = ["namespace", "scaleTargetRef.group"];
const NO_BEHAVIOR =
  "These are two algorithms, even with `behavior: {}`. With none, a sync can double the count or take it to 4 (1, 4, 8, 16), and a spike that has ended goes on adding pods. With any, the default is 4 pods or 100% (1, 5, 10, 20).";

/** The autoscalers on one side. Those that cannot be read are errors in `problems`. */
export function readSide(label: string, objects: KubeObject[], release: Release, problems: Problems): AnyAutoscaler[] {
  const found = autoscalerObjects(objects);
  if (found.length === 0) {
    const hint = "Each side needs a HorizontalPodAutoscaler, a ScaledObject or a ScaledJob.";
    throw inputError("no-autoscaler", `There is no autoscaler in ${label}.${kindsAmong(objects)}`, hint);
  }
  return found.flatMap((object) => readAnyAutoscaler(object, objects, release, problems) ?? []);
}

export function diffAutoscalers(a: AnyAutoscaler[], b: AnyAutoscaler[]): Diff {
  const named = (x: AnyAutoscaler, y: AnyAutoscaler): boolean => x.name === y.name && sameNamespace(x.object, y.object);
  const pairs = pairUp(a, b, [
    (x, y) => named(x, y) && x.object.kind === y.object.kind && x.object.namespace === y.object.namespace,
    named,
    () => a.length === 1 && b.length === 1,
  ]);
  const autoscalers = pairs.map(([x, y]): AutoscalerDiff => {
    const { kind, name } = (y ?? (x as AnyAutoscaler)).object;
    const identity = { kind, name, namespace: y?.object.namespace ?? x?.object.namespace ?? null };
    if (!x || !y) return { ...identity, status: x ? "removed" : "added", differences: [], assumptions: [] };
    const differences = differencesOf(x, y);
    return {
      ...identity,
      status: differences.length > 0 ? "changed" : "same",
      differences,
      assumptions: assumptionsOf(x, y),
    };
  });
  return { same: autoscalers.every(({ status }) => status === "same"), autoscalers };
}

/** Matches the items of two lists by each test in turn. What is left over stands alone. */
function pairUp<T>(a: T[], b: T[], tests: ((x: T, y: T) => boolean)[]): [T | undefined, T | undefined][] {
  const partners = new Map<T, T>();
  const free = new Set(b);
  for (const test of tests)
    for (const x of a.filter((item) => !partners.has(item))) {
      const y = [...free].find((candidate) => test(x, candidate));
      if (y !== undefined && free.delete(y)) partners.set(x, y);
    }
  return [
    ...a.map((x): [T, T | undefined] => [x, partners.get(x)]),
    ...[...free].map((y): [undefined, T] => [undefined, y]),
  ];
}

/** Beside a metric's query, kube-metrics-adapter's annotations hold its address and token. */
function isAdapterDetail(key: string): boolean {
  return key.startsWith("annotations") && !/\/(query|per-replica|json-key|aggregator|interval)"\]$/.test(key);
}

function differencesOf(a: AnyAutoscaler, b: AnyAutoscaler): Difference[] {
  // Where only one side has a behavior, its defaults are not listed one by one.
  const defaults = behaviorSettings(DEFAULT_BEHAVIOR);
  const own = compare(settingsOf(a), settingsOf(b), "", isAdapterDetail)
    .filter(({ key, a, b }) => !((a === null || b === null) && (a ?? b) === defaults[key]))
    .filter(({ key, a, b }) => !(OPTIONAL_KEYS.includes(key) && (a === null || b === null)))
    .map((difference) => (difference.key === "behavior" ? { ...difference, note: NO_BEHAVIOR } : difference));
  const rest = ({ settings: { target: _, ...others } }: MetricSettings): string => canonicalJson(others);
  const metrics = pairUp(metricSettingsOf(a), metricSettingsOf(b), [
    (x, y) => canonicalJson(x) === canonicalJson(y),
    (x, y) => x.label === y.label && rest(x) === rest(y),
    (x, y) => x.label === y.label && x.settings.name === y.settings.name,
    (x, y) => x.label === y.label,
  ]).flatMap(([x, y]): Difference[] => {
    if (x && y) return compare(x.settings, y.settings, `${x.label}.`, x.unread);
    const shown = (metric?: MetricSettings): string | null =>
      metric
        ? [metric.settings.name, metric.settings.target ?? "set", metric.settings.selector].filter(Boolean).join(", ")
        : null;
    return [{ key: (x ?? (y as MetricSettings)).label, a: shown(x), b: shown(y) }];
  });
  return [...own, ...metrics];
}

function compare(
  a: ManifestValues,
  b: ManifestValues,
  prefix: string,
  unread?: (key: string) => boolean,
): Difference[] {
  const shown = (key: string, value: string | undefined): string | null =>
    value === undefined ? null : unread?.(key) ? REDACTED : withBareAddresses(value);
  return [...new Set([...Object.keys(a), ...Object.keys(b)])]
    .filter((key) => a[key] !== b[key])
    .map((key) => {
      const difference = { key: prefix + key, a: shown(key, a[key]), b: shown(key, b[key]) };
      return difference.a === difference.b
        ? { ...difference, note: "They differ in a value that may hold a credential, which is not shown." }
        : difference;
    });
}

/** Two of the defaults are the controller's flags, which a cluster may have changed. */
function assumptionsOf({ policy: a }: AnyAutoscaler, { policy: b }: AnyAutoscaler): string[] {
  const [x, y] = [a.hpa?.behavior, b.hpa?.behavior];
  if (!x || !y) return [];
  const oneSided = (first: unknown, second: unknown): boolean => (first === undefined) !== (second === undefined);
  const tolerance =
    oneSided(x.scaleUp.tolerance, y.scaleUp.tolerance) || oneSided(x.scaleDown.tolerance, y.scaleDown.tolerance);
  return [
    ...(oneSided(x.scaleDown.stabilizationWindowSeconds, y.scaleDown.stabilizationWindowSeconds)
      ? ["One side leaves the scale-down window to the controller, whose default of 300 s is assumed."]
      : []),
    ...(tolerance ? ["One side leaves the tolerance to the controller, whose default of 0.1 is assumed."] : []),
  ];
}
