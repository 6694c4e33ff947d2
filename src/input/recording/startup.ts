// How long a pod takes from its creation until it is ready.
import { sum } from "../../sim/statistics.js";
import type { Recording } from "./recording.js";
import { mapped, totalOf, valueAt } from "./series.js";

export const FEWEST_STARTUPS = 3;

/** Little's law: the time that pods spent unready, over the pods that were added. */
export function startupSeconds({ replicas, ready }: Pick<Recording, "replicas" | "ready">): number | undefined {
  if (!replicas || !ready) return undefined;
  const unready = totalOf(mapped(replicas, (count, seconds) => Math.max(0, count - valueAt(ready, seconds))));
  const added = sum([...replicas.values].map((count, index, all) => Math.max(0, count - all[index - 1]) || 0));
  return unready > 0 && added >= FEWEST_STARTUPS ? unready / added : undefined;
}
