import type { Problems } from "../../messages/problems.js";
import { type Field, isRecord } from "../files/field.js";
import { remembered } from "./lookup.js";

/** One Kubernetes object among the user's manifests. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
  field: Field;
  /** Set if it was found in a folder that Kustomize builds. */
  kustomize?: {
    /** The folders whose builds can hold it. */
    overlays: string[];
    /** Whether a build changes names or namespaces. */
    renamed: boolean;
    /** The object with every patch that is meant for it. */
    patched?: KubeObject;
  };
}

export type ObjectName = Pick<KubeObject, "kind" | "name" | "namespace">;

const FILES = new WeakMap<KubeObject, string>();

export function fullName({ namespace, name }: KubeObject): string {
  return `${namespace ?? "default"}/${name}`;
}

/** A user may name an object with or without its namespace. */
export function isNamed(object: KubeObject, name: string): boolean {
  return object.name === name || fullName(object) === name;
}

/** Each object's name, with its namespace only where another of them has the same name. */
export function listedNames(objects: KubeObject[]): string[] {
  const counts = new Map<string, number>();
  for (const { name } of objects) counts.set(name, (counts.get(name) ?? 0) + 1);
  return objects.map((object) => (counts.get(object.name) === 1 ? object.name : fullName(object)));
}

export function fileOf(object: KubeObject): string {
  return remembered(FILES, object, () => object.field.place.file);
}

/** The objects in some documents, with lists opened. Secrets are dropped here, so nothing later can show one. */
export function objectsIn(documents: Field[], problems: Problems): KubeObject[] {
  return documents.flatMap((field) => objectsOf(field, problems, {}));
}

function objectsOf(field: Field, problems: Problems, list: { apiVersion?: string; kind?: string }): KubeObject[] {
  if (Array.isArray(field.value)) return field.items.flatMap((item) => objectsOf(item, problems, list));
  const kind = field.get("kind").text ?? list.kind;
  const apiVersion = field.get("apiVersion").text ?? list.apiVersion;
  if (kind?.endsWith("List") && field.keys.includes("items")) {
    const inherited = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
    return objectsOf(field.get("items"), problems, inherited).filter((object) => object.field.present);
  }
  if (kind === "Secret" || !field.present) return [];
  if (kind === undefined) {
    const looksLikeOne = ["scaleTargetRef", "maxReplicas"].some(
      (key) => field.get(key).present || field.get("spec", key).present,
    );
    const hint =
      "A manifest starts with apiVersion and kind. For a chart's values file, pass the output of `helm template`.";
    const what = isRecord(field.value) ? "has no `kind`" : "is not a Kubernetes object";
    // It could be anything, a Secret's data too, so its text is not shown.
    const at = { ...field.place, excerpt: undefined };
    if (looksLikeOne)
      problems.error("not-a-manifest", `This document looks like an autoscaler, but ${what}.`, hint, at);
    else problems.warn("not-a-manifest", `This document ${what}, and is skipped.`, hint, at);
    return [];
  }
  const name = String(field.get("metadata", "name").value ?? "");
  return [{ apiVersion: apiVersion ?? "", kind, name, namespace: field.get("metadata", "namespace").text, field }];
}

/** A manifest with no namespace goes wherever it is applied, so it matches any. */
export function sameNamespace(a: { namespace?: string }, b: { namespace?: string }): boolean {
  return !a.namespace || !b.namespace || a.namespace === b.namespace;
}

export function isSameObject(a: ObjectName, b: ObjectName): boolean {
  return a.kind === b.kind && a.name === b.name && sameNamespace(a, b);
}

/** Whether the object was read back from a cluster. */
export function isLiveDump({ field }: KubeObject): boolean {
  return ["uid", "resourceVersion", "selfLink"].some((key) => field.get("metadata", key).present);
}

/** Whether a label selector picks these labels. */
export function selects(selector: Field, labels: Field): boolean {
  const label = (key: string): string | undefined =>
    labels.get(key).present ? String(labels.get(key).value) : undefined;
  const wanted = selector.get("matchLabels");
  const holds = (expression: Field): boolean => {
    const value = label(expression.get("key").text ?? "");
    const listed = expression.get("values").items.some((item) => String(item.value) === value);
    const above = Number(value) - Number(expression.get("values", 0).value);
    const outcomes = {
      In: listed,
      NotIn: !listed,
      Exists: value !== undefined,
      DoesNotExist: value === undefined,
      Gt: above > 0,
      Lt: above < 0,
    };
    return Reflect.get(outcomes, expression.get("operator").text ?? "") === true;
  };
  return (
    selector.present &&
    wanted.keys.every((key) => label(key) === String(wanted.get(key).value)) &&
    selector.get("matchExpressions").items.every(holds)
  );
}

/** Scenarios often lie among manifests. Other tools' files have an `extends` too, but none of a scenario's keys beside it. */
export function isScenarioDocument({ keys }: Field): boolean {
  const own = ["version", "duration", "load", "stages", "targets", "work", "metrics", "events", "expect", "pods"];
  return keys.includes("manifests") || (keys.includes("extends") && own.some((key) => keys.includes(key)));
}

/** For a message that says what was found in place of an autoscaler. */
export function kindsAmong(objects: KubeObject[]): string {
  return objects.length > 0 ? ` The input contains: ${[...new Set(objects.map(({ kind }) => kind))].join(", ")}.` : "";
}
