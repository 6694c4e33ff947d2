// A rough version of Kustomize's two kinds of patch. It serves only to tell whether a patch fixes a finding.
import { attempt } from "es-toolkit";
import { applyPatch, type Operation } from "rfc6902";
import { type Field, isRecord } from "../../files/field.js";

export function withPatch(field: Field, { value: patch }: Field): Field {
  const value = Array.isArray(patch) ? operated(field.value, patch) : merged(field.value, patch);
  return field.edited([{ path: field.path, value }]);
}

/** An operation that cannot be made is passed over. */
function operated(base: unknown, operations: unknown[]): unknown {
  const copy = structuredClone(base);
  for (const operation of operations) attempt(() => applyPatch(copy, [structuredClone(operation) as Operation]));
  return copy;
}

/** Mappings merge, and so do lists whose items have names. Any other value is replaced, and null removes it. */
function merged(base: unknown, patch: unknown): unknown {
  if (isRecord(base) && isRecord(patch)) {
    const entries = Object.entries({ ...base, ...patch }).map(([key, value]) => [
      key,
      Object.hasOwn(patch, key) ? merged(base[key], value) : value,
    ]);
    return Object.fromEntries(entries.filter(([key, value]) => value !== null && key !== "$patch"));
  }
  if (!isNamedList(base) || !isNamedList(patch)) return patch;
  const items = new Map<unknown, unknown>(base.map((item) => [item.name, item]));
  for (const item of patch) {
    if (item.$patch === "delete") items.delete(item.name);
    else items.set(item.name, merged(items.get(item.name), item));
  }
  return [...items.values()];
}

function isNamedList(value: unknown): value is Record<string, unknown>[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => isRecord(item) && "name" in item);
}
