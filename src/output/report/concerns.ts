// What went wrong in a run, which a verdict shows whatever the expectations say.
import { figuresOf } from "../../checks/figures.js";
import { LOSSES } from "../../checks/objectives.js";
import { meaningOf } from "../../engine/figures.js";
import type { Summary } from "../../engine/result.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatNumber, plural } from "../../messages/format.js";

export interface Concern {
  /** A few words, for a headline. */
  brief: string;
  /** A sentence. */
  text: string;
  /** The section of the report that says more. */
  section: "story" | "lint";
}

/** `findings` are lint's. */
export function concernsOf(summary: Summary, findings: Diagnostic[]): Concern[] {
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
  const found = ["error", "warning"].flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? plural(count, severity) : [];
  });
  const codes = new Set(findings.flatMap(({ severity, code }) => (severity === "note" ? [] : code)));
  const concerns: (Concern | false)[] = [
    lost.length > 0 && {
      brief: "work was lost",
      text: `Work was lost: ${lost.join(", ")}, out of ${plural(work?.arrived ?? 0, "arrival")}.`,
      section: "story",
    },
    syncs.metricFailed > 0 && { brief: "a metric failed", text: `A metric failed at ${failed}.`, section: "story" },
    found.length > 0 && {
      brief: `lint found ${found.join(" and ")}`,
      text: `Lint found ${found.join(" and ")} in the manifests: ${[...codes].join(", ")}.`,
      section: "lint",
    },
  ];
  return concerns.filter((concern) => concern !== false);
}
