import { shareOfNode } from "../models/nodes/settings.js";
import { footprintOf } from "../models/pods/template.js";
import type { Station } from "../models/work/station.js";
import { Histogram, type Percentiles } from "../sim/histogram.js";
import { Level } from "../sim/level.js";
import { sum } from "../sim/statistics.js";
import { backtestOf } from "./backtest.js";
import { elasticityOf } from "./fit.js";
import type { Backtest, Elasticity, Table } from "./result.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

const GIB = 2 ** 30;

export type ScopeLevel = "run" | "stage" | "target";
export type Delay = "wait" | "latency" | "endToEnd";

/** The part of a run that figures are read from: all of it, one stage, or one target. Peaks of a sum are not sums of peaks. */
export class Scope {
  readonly replicas: Level;
  readonly pods = new Level(0);
  readonly cpuMillicores = new Level(0);
  readonly memoryGiB = new Level(0);
  readonly stations: Station[];
  /** For each stage, the timeline of one of its targets, which holds the columns that they share. */
  readonly stageTables: Table[];
  // These are read only once the run has ended.
  private readonly percentiles: Partial<Record<Delay, Percentiles>> = {};
  private elasticityFound: Elasticity | undefined;
  private backtestFound: Backtest | undefined;

  /** `tables` goes with `runs`. */
  constructor(
    readonly level: ScopeLevel,
    readonly world: World,
    readonly runs: TargetRun[],
    readonly tables: Table[],
    private readonly whole?: Scope,
  ) {
    const stages = [...new Set(runs.map(({ stage }) => stage))];
    this.stations = stages.flatMap((stage) => stage?.station ?? []);
    this.stageTables = stages.map((stage) => tables[runs.findIndex((run) => run.stage === stage)]);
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

  get seconds(): number {
    return this.world.kernel.nowSeconds;
  }

  get nodeHours(): number {
    return (this.world.pool?.size.integral(this.seconds) ?? 0) / 3600;
  }

  /** The price so far. A stage or a target pays for the nodes by the room that its pods take. */
  get cost(): number {
    const { pods, cpuMillicores, memoryGiB, seconds } = this;
    const { podHour = 0, vcpuHour = 0, gibHour = 0, nodeHour = 0, nodesCoverPods } = this.world.scenario.price ?? {};
    const nodes = nodeHour * this.nodeHours * (this.whole ? this.roomTaken / this.whole.roomTaken || 0 : 1);
    if (nodesCoverPods) return nodes;
    const rated = podHour * pods.integral(seconds) + (vcpuHour * cpuMillicores.integral(seconds)) / 1000;
    return (rated + gibHour * memoryGiB.integral(seconds)) / 3600 + nodes;
  }

  private get roomTaken(): number {
    const { nodes } = this.world.scenario.cluster;
    const [cpuMillicores, gib] = [this.cpuMillicores, this.memoryGiB].map((level) => level.integral(this.seconds));
    return nodes ? shareOfNode({ cpuMillicores, memoryBytes: gib * GIB }, nodes) : 0;
  }

  /** The time for which some autoscaler stood at its maximum. */
  get secondsAtMax(): number {
    const { durationSeconds, cluster } = this.world.scenario;
    const scaled = this.tables.filter((_, index) => !this.runs[index].policy.fixed);
    const { seconds } = this.tables[0];
    const atMax = new Uint8Array(seconds.length);
    for (const { desired, maxReplicas } of scaled)
      for (let row = 0; row < seconds.length; row++) if (desired[row] >= maxReplicas[row]) atMax[row] = 1;
    let total = 0;
    for (let row = atMax.indexOf(1); row >= 0; row = atMax.indexOf(1, row + 1))
      total += Math.min(cluster.syncPeriodSeconds, durationSeconds - seconds[row]);
    return total;
  }

  get elasticity(): Elasticity {
    this.elasticityFound ??= elasticityOf(this.tables, this.stageTables);
    return this.elasticityFound;
  }

  get backtest(): Backtest {
    this.backtestFound ??= backtestOf(this.tables, this.stageTables, this.world.scenario);
    return this.backtestFound;
  }

  histogramsOf(delay: Delay): Histogram[] {
    if (delay !== "endToEnd") return this.stations.map((station) => station[delay]);
    return this.world.journeys ? [this.world.journeys.endToEnd] : [];
  }

  percentilesOf(delay: Delay): Percentiles {
    this.percentiles[delay] ??= Histogram.merged(this.histogramsOf(delay)).percentiles();
    return this.percentiles[delay];
  }
}
