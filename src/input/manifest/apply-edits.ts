// Finds the field that an edit means in another copy of its object: one from a repository, and not from the cluster.

import { isEqual, partition, union } from "es-toolkit";
import { childAt, type Field, type Path, startsWith } from "../files/field.js";
import { readPath } from "../scenario/overrides.js";
import { parseQuantityMilli } from "../units.js";
import { type FieldChange, identityOf, type ObjectEdit } from "./object-edits.js";

export interface Placed extends FieldChange {
  edit: ObjectEdit;
  /** `from` is what the copy has. It is `stale` if that is neither of the edit's values. */
  state: "pending" | "made" | "stale";
}

const PERCENT = (value: number): object => ({ type: "Percent", value, periodSeconds: 15 });
/** What the API server, or KEDA, takes for a field that is left out. */
const DEFAULTS: [RegExp, unknown][] = [
  [/\.terminationGracePeriodSeconds$/, 30],
  [/\.minReplicas$/, 1],
  [/\.minReplicaCount$/, 0],
  [/\.maxReplicaCount$/, 100],
  [/\.pollingInterval$/, 30],
  [/\.cooldownPeriod$/, 300],
  [/\.selectPolicy$/, "Max"],
  [/\.scaleUp\.stabilizationWindowSeconds$/, 0],
  [/\.scaleDown\.stabilizationWindowSeconds$/, 300],
  [/\.scaleUp\.policies$/, [{ type: "Pods", value: 4, periodSeconds: 15 }, PERCENT(100)]],
  [/\.scaleDown\.policies$/, [PERCENT(100)]],
];
const V1_TARGET = /^spec\.metrics\[0\]\.resource\.target\.averageUtilization$/;

export function defaultAt(path: string): unknown {
  return DEFAULTS.find(([pattern]) => pattern.test(path))?.[1];
}

/** The paths at which two values mean something else. `1000m` means 1, and an empty map means none. */
export function changedPaths(a: unknown, b: unknown, path: Path = []): Path[] {
  const isHolder = (value: unknown): boolean => value === undefined || typeof value === "object";
  if (isHolder(a) && isHolder(b))
    return union(Object.keys(a ?? {}), Object.keys(b ?? {})).flatMap((key) =>
      changedPaths(childAt(a, [key]), childAt(b, [key]), [...path, Array.isArray(a ?? b) ? Number(key) : key]),
    );
  const amount = isHolder(a) || isHolder(b) ? undefined : parseQuantityMilli(a);
  return a === b || (amount !== undefined && amount === parseQuantityMilli(b)) ? [] : [path];
}

export function meansSame(a: unknown, b: unknown): boolean {
  return changedPaths(a, b).length === 0;
}

/**
 * All the edits of one object, in an order in which they can be made. `patch` is the object's patch, if there is one.
 * It shows which metric an index meant, since the API server may list them in another order.
 */
export function placedIn(object: Field, edits: ObjectEdit[], patch?: unknown): Placed[] {
  const all = edits.map((edit) => placed(object, edit, (list) => itemsBefore(list, edits, patch)));
  const [ofItems, ofValues] = partition(all, ({ path }) => typeof path.at(-1) === "number");
  const [gone, come] = partition(ofItems, ({ to }) => to === undefined);
  const pending = gone.filter(({ state }) => state === "pending");
  return [
    ...ofValues,
    ...gone.sort((a, b) => Number(b.path.at(-1)) - Number(a.path.at(-1))),
    ...come.map((each, index) => {
      const list = each.path.slice(0, -1);
      const left = object.get(...list).items.length - pending.filter(({ path }) => startsWith(path, list)).length;
      return each.edit.from === null ? { ...each, path: [...list, left + index] } : each;
    }),
  ];
}

export function withPlaced(object: Field, all: FieldChange[]): Field {
  return object.edited(all.map(({ path, to }) => ({ path: [...object.path, ...path], value: to })));
}

function placed(object: Field, edit: ObjectEdit, itemsAt: (list: Path) => unknown[] | undefined): Placed {
  const to = edit.to ?? undefined;
  const isV1 = object.get("apiVersion").text === "autoscaling/v1";
  const stated =
    isV1 && V1_TARGET.test(edit.path) ? ["spec", "targetCPUUtilizationPercentage"] : readPath(edit.path).path;
  const stale = (from?: unknown): Placed => ({ edit, path: stated, from, to, state: "stale" });
  if (isV1 && /^(metrics|behavior)$/.test(String(stated[1]))) return stale();
  const path: Path = [];
  for (const [depth, key] of stated.entries()) {
    const { items, value } = object.get(...path);
    const isLast = depth === stated.length - 1;
    if (typeof key === "number" && isLast && (edit.from === null || to === undefined)) {
      const index = items.findIndex((item) => meansSame(item.value, edit.from ?? to));
      const isChanged =
        to === undefined && index < 0 && items.some((item) => isEqual(identityOf(item.value), identityOf(edit.from)));
      const isMade = to === undefined ? index < 0 : index >= 0;
      const own = to === undefined && index >= 0 ? items[index].value : undefined;
      return isChanged
        ? stale()
        : { edit, path: [...path, Math.max(0, index)], from: own, to, state: isMade ? "made" : "pending" };
    }
    const index =
      Array.isArray(value) || typeof key === "number" ? indexIn(items, key, itemsAt(stated.slice(0, depth))) : key;
    if (index === -1) return stale();
    path.push(index);
  }
  const from = object.get(...path).value ?? undefined;
  const usual = defaultAt(edit.path);
  const is = (value: unknown): boolean => meansSame(from ?? usual, value ?? usual);
  // Stating a default can matter: any `behavior` changes how an HPA scales up.
  const isMade = meansSame(from, to);
  return { edit, path, from, to, state: isMade ? "made" : is(edit.from) ? "pending" : "stale" };
}

/** A container goes by its name. Any other item goes by what it is, where that singles it out. */
function indexIn(items: Field[], key: string | number, before: unknown[] | undefined): number {
  if (typeof key !== "number" || (!before && items.some((item) => item.get("name").text === String(key))))
    return items.findIndex((item) => item.get("name").text === String(key));
  if (!before) return key < items.length ? key : -1;
  const isAlike = (item: unknown): boolean => isEqual(identityOf(item), identityOf(before[key]));
  const alike = items.flatMap((item, index) => (isAlike(item.value) ? index : []));
  return alike[before.slice(0, key).filter(isAlike).length] ?? -1;
}

/** The list as the edits found it, but for the values that they changed. */
function itemsBefore(list: Path, edits: ObjectEdit[], patch: unknown): unknown[] | undefined {
  const after = childAt(patch, list);
  if (!Array.isArray(after) || /containers$/i.test(String(list.at(-1)))) return undefined;
  return edits
    .map((edit) => ({ ...edit, path: readPath(edit.path).path }))
    .filter(({ path, to }) => to === null && path.length === list.length + 1 && startsWith(path, list))
    .reduceRight((items: unknown[], { path, from }) => items.toSpliced(Number(path.at(-1)), 0, from), after);
}

/** The edits that undo these. */
export function reversed(edits: ObjectEdit[]): ObjectEdit[] {
  return edits.map((edit) => ({ ...edit, from: edit.to, to: edit.from })).reverse();
}
