// A rough version of Kustomize's two kinds of patch. It serves only to tell whether a patch fixes a finding.
import { type Field, isRecord } from "../../files/field.js";

export function withPatch(field: Field, patch: Field): Field {
  if (!Array.isArray(patch.value)) return field.edited([{ path: field.path, value: merged(field.value, patch.value) }]);
  return patch.items.reduce((current, operation) => {
    const op = operation.get("op").text ?? "";
    if (!["add", "replace", "remove"].includes(op)) return current;
    const path: (string | number)[] = [];
    for (const step of (operation.get("path").text ?? "").split("/").slice(1)) {
      const { value } = current.get(...path);
      if (Array.isArray(value)) path.push(step === "-" ? value.length : Number(step) || 0);
      else path.push(step.replaceAll("~1", "/").replaceAll("~0", "~"));
    }
    return current.edited([{ path: [...field.path, ...path], value: operation.get("value").value }]);
  }, field);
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
