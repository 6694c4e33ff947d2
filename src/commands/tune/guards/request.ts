// Service must not rest on a node's spare CPU or memory.

import { SERIOUS_SHARE } from "../../../checks/risks/risk.js";
import type { Target } from "../../../engine/scenario.js";
import { roundShare } from "../../../messages/format.js";
import { coresWith } from "../../../models/work/usage.js";
import { maxOf, mean } from "../../../sim/statistics.js";
import { meanOverLoad, type PodLoad } from "../../../trials/pod-load.js";
import { loadIn } from "../../../trials/trial.js";
import { COVERED, cpuMarginOf } from "../advice/requests.js";
import type { TuneRequest } from "../request.js";
import type { RunRule } from "../search/candidate.js";
import type { Evaluator } from "../search/evaluator.js";

/** Shares of the time differ by this much by chance. */
const NOISE = 0.005;

/** Undefined where the model does not say what a pod uses of its request. */
export function requestRule(
  { diagnosis: { track, cpuScale = 1 } }: TuneRequest,
  { base, experiment }: Evaluator,
): RunRule | undefined {
  const before = experiment.scenarioOf(base.settings);
  if (!before.targets.some((target) => requested(target, "cpu") > 0 && target.worker.perSlot.cpuMillicores > 0))
    return undefined;
  return (scenario, trials, ofBase) => {
    const faults = scenario.targets.map((target, index) => {
      const [was, { worker, stage }] = [before.targets[index], target];
      const [load, loadBefore] = [trials, ofBase].map((own) => loadIn(own, stage));
      const isSmaller = requested(target, "cpu") < requested(was, "cpu");
      const shareAbove = ({ levels }: PodLoad, own: Target, slotsAt = (slots: number): number => slots): number => {
        // Only a smaller request needs a margin.
        const factor = cpuScale * (isSmaller && own === target ? cpuMarginOf(target, track) : 1);
        const isAbove = (slots: number): number =>
          +(1000 * factor * coresWith(worker, slotsAt(slots)) > requested(own, "cpu"));
        return Math.max(meanOverLoad(levels, "seconds", isAbove), meanOverLoad(levels, "work", isAbove));
      };
      const usual = requested(target, "cpu") > 0 ? shareAbove(load, target) : 0;
      // A queue does not deal its messages out evenly, so some pod is far busier than the mean for as long as they take.
      const busiest = (slots: number): number => Math.min(worker.concurrency, slots + 2 * Math.sqrt(slots));
      const atWorst = isSmaller && scenario.stages[stage].queue ? shareAbove(load, target, busiest) : 0;
      if (usual > Math.max(1 - COVERED, shareAbove(loadBefore, was) + NOISE) || atWorst > 1 - COVERED)
        return `needs more CPU than it requests for ${roundShare(Math.max(usual, atWorst))} of the work`;
      const bytes = (maxOf(track?.memoryMax?.values ?? []) * load.peakMemoryBytes) / loadBefore.peakMemoryBytes;
      const memory = requested(target, "memory");
      if (track?.recorded && memory < requested(was, "memory") && 1000 * bytes > memory)
        return "needs more memory than it requests";
      const [atMax, atMaxBefore] = [trials, ofBase].map((own) =>
        mean(own.map(({ figures }) => (figures["replicas.secondsAtMax"] ?? 0) / (figures.durationSeconds ?? 1))),
      );
      const isCapped = isSmaller && atMax > atMaxBefore + SERIOUS_SHARE / 2;
      return isCapped ? `is at its maximum for ${roundShare(atMax)} of the time` : undefined;
    });
    const why = faults.find(Boolean);
    return why ? { by: "request", why } : undefined;
  };
}

function requested({ workload, worker }: Target, resource: "cpu" | "memory"): number {
  const container = workload.template.containers.find(({ name }) => name === worker.container);
  return (workload.requestsKnown && container?.requestsMilli[resource]) || 0;
}
