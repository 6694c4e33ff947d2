import type { NodePool } from "../models/nodes/pool.js";
import type { NodeOverTime, NodesOverTime } from "../models/nodes/shared-nodes.js";
import type { Footprint } from "../models/pods/template.js";
import type { Workload } from "../models/pods/workload.js";
import { countUpTo } from "../sim/signal.js";
// While pods are replayed into a pool, notes what the other workloads want of the CPU of each one's nodes.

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
/** The others' use is noted in this many steps to a node. */
const STEPS = 32;

/** A node holds no more requests than it has CPU. */
export function mayCrowd({ cpu, footprint }: Resident): boolean {
  return cpu.mostMillicores > footprint.cpuMillicores;
}

export class Crowding {
  private readonly seen = new Map<Workload, Seen>();
  private changes = -1;
  private wasBusy = false;

  constructor(
    private readonly pool: NodePool,
    residents: Resident[],
  ) {
    for (const resident of residents)
      this.seen.set(resident.workload, {
        ...resident,
        nodes: new Map(),
        open: new Set(),
        wants: 0,
        pods: 0,
        wanted: 0,
      });
  }

  note(): void {
    const { kernel, settings, nodes } = this.pool;
    const step = settings.cpuMillicores / STEPS;
    let isBusy = false;
    for (const each of this.seen.values()) {
      const { seconds, workMillicores, idleMillicores, mostMillicores } = each.cpu;
      const work = workMillicores[Math.max(0, countUpTo(seconds, kernel.nowSeconds) - 1)];
      each.wants = Math.min(mostMillicores, idleMillicores + (work / each.workload.pods.counts.ready || 0));
      isBusy ||= each.wants > CROWDED * each.footprint.cpuMillicores;
    }
    const isDue = isBusy || this.wasBusy || this.changes !== this.pool.changes;
    [this.wasBusy, this.changes] = [isBusy, this.pool.changes];
    if (!isDue) return;
    const left = new Set<NodeOverTime>();
    for (const { open } of this.seen.values()) {
      for (const steps of open) left.add(steps);
      open.clear();
    }
    for (const { id, tenants, room } of nodes) {
      const present: Seen[] = [];
      let wanted = 0;
      for (const { workload, pod } of tenants.values()) {
        const each = this.seen.get(workload) as Seen;
        const millicores = pod.ready ? each.wants : each.cpu.idleMillicores;
        if (each.pods++ === 0) present.push(each);
        each.wanted += millicores;
        wanted += millicores;
      }
      for (const each of present) {
        const steps = each.nodes.get(id) ?? { seconds: [], ownPods: [], wantedMillicores: [], requestedMillicores: [] };
        each.nodes.set(id, steps);
        each.open.add(steps);
        left.delete(steps);
        each.isCrowded ||= wanted > CROWDED * settings.cpuMillicores;
        const requested = settings.cpuMillicores - room.cpuMillicores - each.pods * each.footprint.cpuMillicores;
        this.append(steps, each.pods, step * Math.round((wanted - each.wanted) / step), requested);
        [each.pods, each.wanted] = [0, 0];
      }
    }
    // A run that stays on such a node meets the neighbours that it last had there.
    for (const steps of left)
      this.append(steps, 0, steps.wantedMillicores.at(-1) ?? 0, steps.requestedMillicores.at(-1) ?? 0);
  }

  nodesOf(workload: Workload): Pick<NodesOverTime, "nodes" | "isCrowded"> {
    const { nodes, isCrowded = false } = this.seen.get(workload) as Seen;
    return { nodes: [...nodes.values()], isCrowded };
  }

  private append(steps: NodeOverTime, pods: number, wanted: number, requested: number): void {
    if (steps.ownPods.at(-1) === pods && steps.wantedMillicores.at(-1) === wanted) return;
    steps.seconds.push(this.pool.kernel.nowSeconds);
    steps.ownPods.push(pods);
    steps.wantedMillicores.push(wanted);
    steps.requestedMillicores.push(requested);
  }
}

interface Seen extends Resident {
  nodes: Map<number, NodeOverTime>;
  /** The nodes that it was on at the last look. */
  open: Set<NodeOverTime>;
  isCrowded?: boolean;
  /** What a ready pod wants now. */
  wants: number;
  /** On the node that is being looked at. */
  pods: number;
  wanted: number;
}
