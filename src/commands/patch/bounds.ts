// What the API server would refuse, and what an edit can bring about where a repository differs from the cluster.

import type { Field } from "../../input/files/field.js";
import { parseQuantityMilli } from "../../input/units.js";

/** The first may not be above the second. */
const BOUNDS = [
  [["minReplicas"], ["maxReplicas"]],
  [["minReplicaCount"], ["maxReplicaCount"]],
  ...["cpu", "memory"].map((resource) => [
    ["requests", resource],
    ["limits", resource],
  ]),
];

/** Each bound that this object breaks, in words. */
export function brokenBounds(field: Field): string[] {
  const own = BOUNDS.flatMap((paths) => {
    const values = paths.map((path) => field.get(...path).value);
    const [low = Number.NaN, high = Number.NaN] = values.map((value) => parseQuantityMilli(value));
    const [first, second] = paths.map((path, side) => `${path.join(".")} (${values[side]})`);
    return low > high ? [`${first} would be above ${second}`] : [];
  });
  return [...own, ...[...field.keys.map((key) => field.get(key)), ...field.items].flatMap(brokenBounds)];
}
