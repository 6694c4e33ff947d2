// A report is passed around, and a KEDA trigger, an annotation or a container may hold a password in plain text.

import { diffLines } from "diff";
import { canonicalJson, type Edit, type Field } from "../../input/field.js";
import { isSecretKey, REDACTED, withoutCredentials } from "../../input/manifest/credentials.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { manifestText } from "../../input/manifest/write.js";

/** Autoscalers as a report shows them. */
export interface ShownManifest {
  text: string;
  /** Counting from 0. */
  changedLines: number[];
  /** Credentials in it have been struck out, so it cannot be applied as it stands. */
  redacted: boolean;
}

/** It is a second copy of the whole manifest, and kubectl writes it anew. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
/** What a container is started with. Anything may be in these, and the simulation reads none of them. */
const START_KEYS = ["env", "envFrom", "args", "command"];
const CONTAINER_LISTS = ["containers", "initContainers"];

export function shareableManifest(object: KubeObject): string {
  return withoutCredentials("", manifestText({ ...object, field: object.field.edited(redactions(object.field)) }));
}

export function shownManifest(originals: KubeObject[], changed: KubeObject[]): ShownManifest {
  const [before, text] = [originals, changed].map((objects) => objects.map(shareableManifest).join("---\n"));
  const isNew = diffLines(before, text).flatMap(({ added, removed, count }) =>
    removed ? [] : Array.from({ length: count }, () => added),
  );
  return {
    text,
    changedLines: isNew.flatMap((added, line) => (added ? [line] : [])),
    redacted: text.includes(REDACTED),
  };
}

/**
 * Makes objects' values fit to be carried in a report. Different values get different stand-ins, because a change to
 * a pod template starts a rollout.
 */
export function shareableValues(): (field: Field) => unknown {
  const seen = new Map<string, string>();
  const standIn = (value: unknown): string => {
    const text = canonicalJson(value);
    if (!seen.has(text)) seen.set(text, `${REDACTED}-${seen.size + 1}`);
    return seen.get(text) ?? REDACTED;
  };
  const shareable = (field: Field): unknown => {
    const { path, value, text } = field;
    if (path.at(-1) === LAST_APPLIED) return undefined;
    if (START_KEYS.includes(String(path.at(-1))) && CONTAINER_LISTS.includes(String(path.at(-3))))
      return [standIn(value)];
    if (Array.isArray(value)) return field.items.map(shareable);
    if (field.keys.length > 0) return Object.fromEntries(field.keys.map((key) => [key, shareable(field.get(key))]));
    if (isSecret(field)) return standIn(value);
    return text === undefined ? value : withoutCredentials("", text);
  };
  return shareable;
}

function redactions(field: Field): Edit[] {
  const { path, keys, items } = field;
  if (path.at(-1) === LAST_APPLIED) return [{ path, value: undefined }];
  if (path.at(-2) === "env" && isSecretKey(field.get("name").text ?? "") && field.get("value").present)
    return [{ path: [...path, "value"], value: REDACTED }];
  if (typeof field.value === "object") return [...keys.map((each) => field.get(each)), ...items].flatMap(redactions);
  return isSecret(field) ? [{ path, value: REDACTED }] : [];
}

function isSecret({ path, present, value }: Field): boolean {
  const selects = path.includes("matchLabels") || path.includes("matchExpressions");
  return present && ["string", "number"].includes(typeof value) && isSecretKey(String(path.at(-1))) && !selects;
}
