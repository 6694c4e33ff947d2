import { footprintOf } from "../models/pods/template.js";
import { Level } from "../sim/level.js";
import { sum } from "../sim/statistics.js";
import type { Price } from "./scenario.js";
import type { TargetRun } from "./target-run.js";

const GIB = 2 ** 30;

/** The running totals of some targets: one alone, or the whole fleet. Peaks of a sum are not sums of peaks. */
export class Totals {
  readonly replicas: Level;
  readonly pods = new Level(0);
  readonly cpuMillicores = new Level(0);
  readonly memoryGiB = new Level(0);

  constructor(readonly runs: TargetRun[]) {
    this.replicas = new Level(sum(runs.map(({ workload }) => workload.replicas.value)), runs.length > 1);
    for (const { workload } of runs) {
      const { cpuMillicores, memoryBytes } = workload.spec.requestsKnown
        ? footprintOf(workload.spec.template)
        : { cpuMillicores: 0, memoryBytes: 0 };
      workload.replicas.feed(this.replicas, 1);
      workload.pods.onNodes.feed(this.pods, 1);
      workload.pods.onNodes.feed(this.cpuMillicores, cpuMillicores);
      workload.pods.onNodes.feed(this.memoryGiB, memoryBytes / GIB);
    }
  }

  /** The price of the pods so far. Nodes belong to no one target. */
  cost({ podHour, vcpuHour, gibHour }: Price, seconds: number): number {
    const { pods, cpuMillicores, memoryGiB } = this;
    const rated = podHour * pods.integral(seconds) + (vcpuHour * cpuMillicores.integral(seconds)) / 1000;
    return (rated + gibHour * memoryGiB.integral(seconds)) / 3600;
  }
}
