// Says when a shortage is one of CPU or of a shared ceiling, which more pods may not cure.

import type { TargetResult } from "../engine/result.js";
import { type Scenario, stageOf, type Target, targetsOf } from "../engine/scenario.js";
import { formatNumber } from "../messages/format.js";
import { podCpuOf, reachesCpuLimit, slotsAtFullSpeed, usefulSlots } from "../models/work/settings.js";

/** Completions vary from row to row, so a rate this near to the ceiling counts as being at it. */
const AT_CEILING = 0.9;

/** What slowed the work down at a row of the timeline, if anything certainly did. */
export function slowdownAt(
  row: number,
  { timeline }: TargetResult,
  target: Target,
  scenario: Scenario,
): string | undefined {
  const stage = stageOf(scenario, target);
  if (!stage || timeline.ready[row] === 0) return undefined;
  const { ceilingPerSecond } = stage;
  if (ceilingPerSecond && timeline.completionRate[row] >= AT_CEILING * ceilingPerSecond)
    return `The pods were completing as much as work.ceiling allows (${formatNumber(ceilingPerSecond)}/s), so more pods would not help.`;

  // The timeline does not say how targets that share a queue share its work.
  if (targetsOf(scenario, target.stage).length > 1) return undefined;
  const { worker } = target;
  const pods = timeline.ready[row];
  const busySlots = Math.min(worker.concurrency, timeline.inFlight[row] / pods);
  const { steadyMillicores, perSlotMillicores } = podCpuOf(worker);
  const wanted = pods * (steadyMillicores + Math.min(busySlots, usefulSlots(worker)) * perSlotMillicores);
  const { nodes } = scenario.cluster;
  const available = nodes ? timeline.nodes[row] * nodes.cpuMillicores : Infinity;
  if (wanted > available)
    return `The work was slowed down, because the pods wanted ${formatNumber(wanted / 1000)} cores and the nodes had ${formatNumber(available / 1000)}.`;
  if (busySlots <= slotsAtFullSpeed(worker)) return undefined;
  return reachesCpuLimit(worker)
    ? "The work was slowed down by the pods' CPU limit."
    : "The work was slowed down, because each process used all the CPU that it can (work.maxCpu). A higher limit would not help.";
}
