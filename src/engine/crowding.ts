// While pods are replayed into a pool, notes what the other workloads want of the CPU of each one's nodes.

import type { Node, NodePool } from "../models/nodes/pool.js";
import type { NodeOverTime, NodesOverTime } from "../models/nodes/shared-nodes.js";
import type { Footprint } from "../models/pods/template.js";
import type { Workload } from "../models/pods/workload.js";
import { countUpTo } from "../sim/signal.js";

export interface Resident {
  workload: Workload;
  footprint: Footprint;
  cpu: CpuOverTime;
}

export interface CpuOverTime {
  seconds: Float64Array;
  /** What the work takes, on all the pods together. */
  workMillicores: Float64Array;
  /** These two are of one pod. */
  idleMillicores: number;
  mostMillicores: number;
}

/** Below this share of a node's CPU, its pods do not slow one another to speak of. */
const CROWDED = 0.8;
/** The others' use is noted when it has moved by this share of the node. */
const LEAST_CHANGE = { crowded: 0.025, roomy: 0.1 };

/** A node holds no more requests than it has CPU. */
export function mayCrowd({ cpu, footprint }: Resident): boolean {
  return cpu.mostMillicores > footprint.cpuMillicores;
}

interface Seen extends Resident {
  nodes: Map<Node, NodeOverTime>;
  isCrowded: boolean;
  /** What one pod wants now. One that is starting is taken to want as much. */
  wants: number;
}

/** One workload's pods on one node. */
interface Group {
  seen: Seen;
  pods: number;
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
      const work = workMillicores[Math.max(0, countUpTo(seconds, kernel.nowSeconds) - 1)];
      each.wants = Math.min(mostMillicores, idleMillicores + (work / each.workload.pods.counts.ready || 0));
      isBusy ||= each.wants > CROWDED * each.footprint.cpuMillicores;
    }
    for (const node of nodes) if (!this.known.has(node)) this.known.set(node, { changes: -1, groups: [] });
    for (const [node, known] of this.known) {
      const hasChanged = known.changes !== node.changes;
      if (hasChanged) [known.changes, known.groups] = [node.changes, this.groupsOn(node, known.groups)];
      if (hasChanged || isBusy || this.wasBusy) this.noteUse(node, known.groups);
      if (node.state === "draining" && node.tenants.size === 0) this.known.delete(node);
    }
    this.wasBusy = isBusy;
  }

  nodesOf(workload: Workload): Pick<NodesOverTime, "nodes" | "isCrowded"> {
    const { nodes, isCrowded } = this.seen.get(workload) as Seen;
    return { nodes: [...nodes.values()], isCrowded };
  }

  private groupsOn(node: Node, before: Group[]): Group[] {
    const counts = new Map<Workload, number>();
    for (const { workload } of node.tenants.values()) counts.set(workload, (counts.get(workload) ?? 0) + 1);
    // A run that stays on a node that was left here meets the neighbours that it last had.
    for (const { seen, steps, noted } of before)
      if (!counts.has(seen.workload)) this.append(steps, 0, noted, steps.requestedMillicores.at(-1) ?? 0);
    return [...counts].map(([workload, pods]) => {
      const seen = this.seen.get(workload) as Seen;
      const steps = seen.nodes.get(node) ?? { seconds: [], ownPods: [], wantedMillicores: [], requestedMillicores: [] };
      seen.nodes.set(node, steps);
      const earlier = before.find((group) => group.seen === seen && group.pods === pods);
      return { seen, pods, steps, noted: earlier?.noted ?? -Infinity };
    });
  }

  private noteUse({ room }: Node, groups: Group[]): void {
    const { cpuMillicores } = this.pool.settings;
    let wanted = 0;
    for (const { seen, pods } of groups) wanted += pods * seen.wants;
    const isCrowded = wanted > CROWDED * cpuMillicores;
    const least = cpuMillicores * (isCrowded ? LEAST_CHANGE.crowded : LEAST_CHANGE.roomy);
    for (const group of groups) {
      const { seen, pods, steps } = group;
      const others = wanted - pods * seen.wants;
      seen.isCrowded ||= isCrowded;
      if (Math.abs(others - group.noted) < least) continue;
      group.noted = others;
      this.append(steps, pods, others, cpuMillicores - room.cpuMillicores - pods * seen.footprint.cpuMillicores);
    }
  }

  private append(steps: NodeOverTime, pods: number, wanted: number, requested: number): void {
    steps.seconds.push(this.pool.kernel.nowSeconds);
    steps.ownPods.push(pods);
    steps.wantedMillicores.push(wanted);
    steps.requestedMillicores.push(requested);
  }
}
