// What went wrong in a run, which a verdict shows whatever the expectations say.
import { figuresOf } from "../../analysis/figures.js";
import { LOSSES } from "../../analysis/objectives.js";
import { meaningOf } from "../../engine/figures.js";
import { formatNumber, plural } from "../../engine/format.js";
import type { Summary } from "../../engine/result.js";

/** Each is a sentence. */
export function concernsOf(summary: Summary): string[] {
  const { syncs, work } = summary;
  const figures = figuresOf(summary);
  const lost = LOSSES.flatMap((key) => {
    const count = figures.get(key);
    return count ? [`${formatNumber(count)} ${meaningOf(key).label.toLowerCase()}`] : [];
  });
  const failed =
    syncs.metricFailed === syncs.total
      ? "every sync"
      : `${formatNumber(syncs.metricFailed)} of ${plural(syncs.total, "sync")}`;
  return [
    ...(lost.length > 0 ? [`Work was lost: ${lost.join(", ")}, out of ${plural(work?.arrived ?? 0, "arrival")}.`] : []),
    ...(syncs.metricFailed > 0 ? [`A metric failed at ${failed}.`] : []),
  ];
}
