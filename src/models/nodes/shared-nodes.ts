// The nodes as one workload meets them, when the others that share their CPU are simulated apart.

import type { Kernel } from "../../sim/kernel.js";
import { countUpTo, stepAt } from "../../sim/signal.js";
import { Phase } from "../phase.js";
import type { Pod } from "../pods/pod.js";
import { type Claim, LEAST_WEIGHT, NodeCpu } from "../work/exact/node-cpu.js";

/** The other workloads' pods on a node. */
export interface Neighbours {
  /** What those within their requests use. They always get it. */
  sureMillicores: number;
  /** What the rest want, and what they request. */
  eagerMillicores: number;
  weight: number;
}

/** In steps. */
export interface NodeOverTime {
  seconds: number[];
  ownPods: number[];
  others: Neighbours[];
}

export interface NodesOverTime {
  millicores: number;
  /** How many of the workload's pods an empty node holds. */
  podsEach: number;
  nodes: NodeOverTime[];
  /** Whether one of them comes near the end of its CPU. */
  isCrowded: boolean;
}

/** A pod may come a little sooner than it did when the nodes were recorded. */
const LOOK_AHEAD_SECONDS = 60;

interface SharedNode {
  recorded?: NodeOverTime;
  cpu?: NodeCpu;
  pods: number;
}

export class SharedNodes {
  private readonly nodes: SharedNode[];

  constructor(
    private readonly kernel: Kernel,
    private readonly given: NodesOverTime,
  ) {
    this.nodes = given.nodes.map((recorded) => ({ recorded, pods: 0 }));
  }

  /** It goes where the recording had a pod that this run lacks, and else on a node that only its like are on. */
  add(pod: Pod): void {
    const { nodes, given, kernel } = this;
    const lacking = (seconds: number): number =>
      nodes.findIndex(
        ({ recorded, pods }) => recorded && recorded.ownPods[countUpTo(recorded.seconds, seconds) - 1] > pods,
      );
    let id = lacking(kernel.nowSeconds);
    if (id < 0) id = lacking(kernel.nowSeconds + LOOK_AHEAD_SECONDS);
    if (id < 0) id = nodes.findIndex(({ recorded, pods }) => !recorded && pods < given.podsEach);
    if (id < 0) id = nodes.push({ pods: 0 }) - 1;
    const node = nodes[id];
    node.pods++;
    node.cpu ??= this.cpuOf(node.recorded);
    [pod.node, pod.nodeCpu] = [id, node.cpu];
  }

  remove({ node }: Pod): void {
    if (node !== undefined) this.nodes[node].pods--;
  }

  private cpuOf(recorded: NodeOverTime | undefined): NodeCpu {
    const cpu = new NodeCpu(this.given.millicores);
    if (!recorded) return cpu;
    const follow = (step: number, earlier: Claim[] = []): void => {
      const { sureMillicores, eagerMillicores, weight } = recorded.others[step];
      const claim = (ownWeight: number, millicores: number): Claim => {
        const each = {
          weight: Math.max(LEAST_WEIGHT, ownWeight),
          wantedMillicores: 0,
          grantedMillicores: Infinity,
          onGrant: () => {},
        };
        cpu.add(each);
        cpu.want(each, millicores);
        return each;
      };
      for (const each of earlier) cpu.remove(each);
      // A claim that wants no more than its weight is always met.
      const others = [claim(sureMillicores, sureMillicores), claim(weight, eagerMillicores)];
      if (step + 1 < recorded.seconds.length)
        this.kernel.at(recorded.seconds[step + 1], Phase.podChange, () => follow(step + 1, others));
    };
    follow(stepAt(recorded.seconds, this.kernel.nowSeconds));
    return cpu;
  }
}
