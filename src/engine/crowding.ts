// While pods are replayed into a pool, notes what the other workloads want of the CPU of each one's nodes.

import type { Node, NodePool } from "../models/nodes/pool.js";
import type { Neighbours, NodeOverTime, NodesOverTime } from "../models/nodes/shared-nodes.js";
import type { Pod } from "../models/pods/pod.js";
import type { Footprint } from "../models/pods/template.js";
import type { Workload } from "../models/pods/workload.js";
import { stepAt } from "../sim/signal.js";

export interface Resident {
  workload: Workload;
  footprint: Footprint;
  cpu: CpuOverTime;
}

export interface CpuOverTime {
  seconds: Float64Array;
  /** What the work takes, on all the pods together. */
  workMillicores: Float64Array;
  perSlotMillicores: number;
  /** These two are of one pod. */
  idleMillicores: number;
  mostMillicores: number;
}

/** Below this share of a node's CPU, its pods do not slow one another to speak of. */
const CROWDED = 0.8;
/**
 * The others' use is a mean over a period, and its swings within that slow a pod too. Adding a tenth of their standard
 * deviation gives the latency of one exact run on average. Twice that errs on the safe side.
 */
const SWING = 0.2;
/** The others' use is noted when it has moved by this share of the node. */
const LEAST_CHANGE = { crowded: 0.025, roomy: 0.1 };

/** A node holds no more requests than it has CPU. */
export function mayCrowd({ cpu, footprint }: Resident): boolean {
  return cpu.mostMillicores > footprint.cpuMillicores;
}

interface Seen extends Resident {
  nodes: Map<Node, NodeOverTime>;
  isCrowded: boolean;
  /** What one ready pod wants now. */
  wants: number;
}

/** One workload's pods on one node. */
interface Group {
  seen: Seen;
  pods: Pod[];
  ready: number;
  steps: NodeOverTime;
  /** The others' use, as it was last noted. */
  noted: number;
}

export class Crowding {
  private readonly seen = new Map<Workload, Seen>();
  private readonly known = new Map<Node, { changes: number; groups: Group[] }>();
  private wasBusy = false;

  constructor(
    private readonly pool: NodePool,
    residents: Resident[],
  ) {
    for (const resident of residents)
      this.seen.set(resident.workload, { ...resident, nodes: new Map(), isCrowded: false, wants: 0 });
  }

  note(): void {
    const { kernel, nodes } = this.pool;
    let isBusy = false;
    for (const each of this.seen.values()) {
      const { seconds, workMillicores, idleMillicores, mostMillicores } = each.cpu;
      const work = workMillicores[stepAt(seconds, kernel.nowSeconds)];
      each.wants = Math.min(mostMillicores, idleMillicores + (work / each.workload.pods.counts.ready || 0));
      isBusy ||= each.wants > CROWDED * each.footprint.cpuMillicores;
    }
    for (const node of nodes) if (!this.known.has(node)) this.known.set(node, { changes: -1, groups: [] });
    for (const [node, known] of this.known) {
      const hasChanged = known.changes !== node.changes;
      if (hasChanged) [known.changes, known.groups] = [node.changes, this.groupsOn(node, known.groups)];
      if (hasChanged || isBusy || this.wasBusy) this.noteUse(known.groups);
      if (node.state === "draining" && node.tenants.size === 0) this.known.delete(node);
    }
    this.wasBusy = isBusy;
  }

  nodesOf(workload: Workload): Pick<NodesOverTime, "nodes" | "isCrowded"> {
    const { nodes, isCrowded } = this.seen.get(workload) as Seen;
    return { nodes: [...nodes.values()], isCrowded };
  }

  private groupsOn(node: Node, before: Group[]): Group[] {
    const members = new Map<Workload, Pod[]>();
    for (const { workload, pod } of node.tenants.values())
      if (!members.get(workload)?.push(pod)) members.set(workload, [pod]);
    // A run that stays on a node that was left here meets the neighbours that it last had.
    for (const { seen, steps } of before)
      if (!members.has(seen.workload)) this.append(steps, 0, steps.others.at(-1) as Neighbours);
    return [...members].map(([workload, pods]) => {
      const seen = this.seen.get(workload) as Seen;
      const steps = seen.nodes.get(node) ?? { seconds: [], ownPods: [], others: [] };
      seen.nodes.set(node, steps);
      const earlier = before.find((group) => group.seen === seen && group.pods.length === pods.length);
      return { seen, pods, steps, noted: earlier?.noted ?? -Infinity, ready: 0 };
    });
  }

  private noteUse(groups: Group[]): void {
    const { cpuMillicores } = this.pool.settings;
    let wanted = 0;
    for (const group of groups) {
      group.ready = 0;
      for (const { ready } of group.pods) group.ready += +ready;
      wanted += wantedBy(group);
    }
    const isCrowded = wanted > CROWDED * cpuMillicores;
    const least = cpuMillicores * (isCrowded ? LEAST_CHANGE.crowded : LEAST_CHANGE.roomy);
    for (const group of groups) {
      const others = wanted - wantedBy(group);
      group.seen.isCrowded ||= isCrowded;
      if (Math.abs(others - group.noted) < least) continue;
      group.noted = others;
      this.append(group.steps, group.pods.length, neighboursOf(group, groups));
    }
  }

  private append(steps: NodeOverTime, pods: number, others: Neighbours): void {
    steps.seconds.push(this.pool.kernel.nowSeconds);
    steps.ownPods.push(pods);
    steps.others.push(others);
  }
}

function wantedBy({ seen, pods, ready }: Group): number {
  return ready * seen.wants + (pods.length - ready) * seen.cpu.idleMillicores;
}

function neighboursOf(own: Group, groups: Group[]): Neighbours {
  let [wanted, eager, weight, variance] = [0, 0, 0, 0];
  for (const group of groups) {
    if (group === own) continue;
    const { wants, cpu, footprint } = group.seen;
    wanted += wantedBy(group);
    // Slots fall busy by chance, and less so in a pod that is nearly full.
    variance +=
      group.ready * (wants - cpu.idleMillicores) * cpu.perSlotMillicores * (1 - wants / cpu.mostMillicores || 0);
    if (wants <= footprint.cpuMillicores) continue;
    eager += group.ready * wants;
    weight += group.ready * footprint.cpuMillicores;
  }
  const swing = SWING * Math.sqrt(variance);
  return {
    sureMillicores: wanted - eager + (weight ? 0 : swing),
    eagerMillicores: eager + (weight ? swing : 0),
    weight,
  };
}
