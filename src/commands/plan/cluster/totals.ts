// What the workloads take together. A peak is that of the sum.

import { meanBy, sumBy } from "es-toolkit";
import type { PodDemand } from "../../../engine/pool-replay.js";
import { hasListPrices } from "../../../input/scenario/price.js";
import { shareOfNode } from "../../../models/nodes/settings.js";
import { type Footprint, footprintOf } from "../../../models/pods/template.js";
import { Level } from "../../../sim/level.js";
import { maxOf, sum, tidy } from "../../../sim/statistics.js";
import type { SharedPool } from "./members.js";
import type { Entrant, Joint } from "./together.js";

export interface Totals {
  /** The mean over the seeds. Null if some workload has no price. */
  cost: number | null;
  /** Requests, the most on any seed. */
  vcpu: number;
  gib: number;
  nodes?: number;
  workloads: { name: string; cost: number | null }[];
}

const GIB = 2 ** 30;

export function totalsOfCluster(
  entrants: Entrant[],
  joints: Joint[],
  durationSeconds: number,
  pool: SharedPool | undefined,
): Totals {
  const costs = joints.map((joint) => costsIn(entrants, joint, durationSeconds, pool));
  const workloads = entrants.map(({ name }, index) => ({ name, cost: meanBy(costs, (each) => each[index]) }));
  const known = (cost: number): number | null => (Number.isFinite(cost) ? tidy(cost) : null);
  const peak = (key: keyof Footprint): number => maxOf(joints.map(({ demands }) => peakOfSum(demands.flat(), key)));
  return {
    cost: known(sumBy(workloads, ({ cost }) => cost)),
    vcpu: tidy(peak("cpuMillicores") / 1000),
    gib: tidy(peak("memoryBytes") / GIB),
    ...(pool && { nodes: maxOf(joints.map((joint) => joint.pool?.nodes.max ?? 0)) }),
    workloads: workloads.map(({ name, cost }) => ({ name, cost: known(cost) })),
  };
}

/** A pod whose workload is not in the manifests has none. */
export function requestOf({ target: { workload } }: PodDemand, key: keyof Footprint): number {
  return workload.requestsKnown ? footprintOf(workload.template)[key] : 0;
}

function peakOfSum(demands: PodDemand[], key: keyof Footprint): number {
  const changes = demands.flatMap((demand) =>
    demand.seconds.map((at, step) => ({
      at,
      by: requestOf(demand, key) * (demand.counts[step] - (demand.counts[step - 1] ?? 0)),
    })),
  );
  const total = new Level(0, true);
  for (const { at, by } of changes.sort((a, b) => a.at - b.at)) total.add(by, at);
  return total.max;
}

/** Each pays for its pods, and for the nodes by the room that its pods take. */
function costsIn(entrants: Entrant[], joint: Joint, durationSeconds: number, pool: SharedPool | undefined): number[] {
  const podSeconds = ({ seconds, counts }: PodDemand): number =>
    sumBy(counts, (count, step) => count * ((seconds[step + 1] ?? durationSeconds) - seconds[step]));
  const rooms = joint.demands.map((own) =>
    sumBy(own, (demand) =>
      pool ? podSeconds(demand) * shareOfNode(footprintOf(demand.target.workload.template), pool.settings) : 0,
    ),
  );
  const nodes = (pool?.price?.nodeHour ?? 0) * (joint.pool?.nodes.hours ?? 0);
  return entrants.map(({ scenario }, index) => {
    const isCovered = nodes > 0 && hasListPrices(scenario.inputs);
    const pods = isCovered ? 0 : (joint.trials[index].figures.cost ?? Number.NaN);
    return (pods * durationSeconds) / scenario.durationSeconds + nodes * (rooms[index] / sum(rooms) || 0);
  });
}
