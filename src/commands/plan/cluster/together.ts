// Runs the workloads apart, replays their pods into the pool, and runs them again with the waits for nodes, until that stands.

import { isEqual, sumBy } from "es-toolkit";
import pMap from "p-map";
import type { CpuOverTime } from "../../../engine/crowding.js";
import { canBatch } from "../../../engine/engine-limits.js";
import { type PodDemand, type PoolReplay, type ReadyNodes, replayInPool } from "../../../engine/pool-replay.js";
import type { Table } from "../../../engine/result.js";
import type { Scenario } from "../../../engine/scenario.js";
import type { NodeSettings } from "../../../models/nodes/settings.js";
import { isFelt, type RoomOverTime, roomFrom } from "../../../models/nodes/shared-room.js";
import { mostCpuMillicores, podCpuOf } from "../../../models/work/settings.js";
import { meanSeconds } from "../../../sim/distribution.js";
import { maxOf } from "../../../sim/statistics.js";
import type { Runner } from "../../../trials/runner.js";
import { ceilingsOf, type ExpectationScore, failsAny, scoreOf, talliesOf } from "../../../trials/score.js";
import type { Task, Trial } from "../../../trials/trial.js";
export interface Entrant {
  name: string;
  scenario: Scenario;
  offsetSeconds: number;
}

export interface Setting {
  nodes?: NodeSettings;
  ready?: ReadyNodes;
  /** Only the verdicts are wanted, so a run stops once it has failed. */
  stopsEarly?: boolean;
}

interface Alone {
  trial: Trial;
  demands: PodDemand[];
}

/** One seed. The lists go with the entrants. One whose run could not finish has no demands. */
export interface Joint {
  trials: Trial[];
  demands: PodDemand[][];
  pool?: Omit<PoolReplay, "rooms">;
}

/** Which node is drained is chance, so with evictions further rounds only draw again. */
const MOST_ROUNDS = { without: 5, withEvictions: 3 };
/** Peaks that differ by no more than this share are taken to stand. */
const SAME_PEAK = 0.05;
/** The node-hours show whether the nodes still come at other times. With evictions they never stand. */
const SAME_HOURS = 0.002;

export class Together {
  /** By seed. These runs have nodes at once, so no setting changes them. */
  private readonly apart: Promise<Alone[]>[] = [];

  constructor(
    readonly entrants: Entrant[],
    readonly durationSeconds: number,
    private readonly runner: Runner,
  ) {}

  /** One seed after another, since each keeps all the cores busy. */
  run(seeds: number[], setting: Setting): Promise<Joint[]> {
    return pMap(seeds, (seed) => this.onSeed(seed, setting), { concurrency: 1 });
  }

  /** The places of the entrants that fail. */
  failing(joints: Joint[]): number[] {
    return this.entrants.flatMap((_, index) => (this.failuresOf(joints, index)?.length === 0 ? [] : index));
  }

  /** Undefined if it could not be run. An expectation at which a run was stopped has no figure. */
  failuresOf(joints: Joint[], index: number): ExpectationScore[] | undefined {
    const [{ scenario }, trials] = [this.entrants[index], joints.map((joint) => joint.trials[index])];
    if (trials.some(({ errors, overwhelmed }) => errors && !overwhelmed)) return undefined;
    if (trials.every(({ errors, stopped }) => !errors && !stopped))
      return scoreOf(scenario, trials).expectations.filter(({ passed }) => !passed);
    return talliesOf(scenario, trials).flatMap(({ passed, failed }, place) => {
      const { text, key, value: bound } = scenario.expect[place];
      return passed ? [] : { text, key, passed, seedsPassed: trials.length - failed.length, actual: null, bound };
    });
  }

  private async onSeed(seed: number, { nodes, ready, stopsEarly }: Setting): Promise<Joint> {
    const { entrants, durationSeconds, runner } = this;
    const each = (run: (entrant: Entrant, index: number) => Promise<Alone> | Alone): Promise<Alone[]> =>
      pMap(entrants, run, { concurrency: 2 * runner.pool.jobs });
    this.apart[seed] ??= each((entrant) => runAlone(entrant, { seedIndex: seed }, runner));
    const apart = await this.apart[seed];
    let joint: Joint = { trials: apart.map(({ trial }) => trial), demands: apart.map(({ demands }) => demands) };
    if (!nodes) return joint;
    const release = entrants[0].scenario.cluster;
    for (let [round, last]: [number, Joint?] = [1]; ; round++) {
      const { rooms, ...pool } = replayInPool(joint.demands.flat(), nodes, { durationSeconds, release, ready });
      const { demands } = joint;
      joint = { ...joint, pool };
      const isLast = round >= (pool.hasEvicted ? MOST_ROUNDS.withEvictions : MOST_ROUNDS.without);
      if (isLast || (last ? isAlike(last, joint) : !pool.isFelt)) return joint;
      last = joint;
      const own = demands.map(({ length }) => rooms.splice(0, length));
      const runs = await each((entrant, index) => {
        if (!own[index].some(isFelt)) return apart[index];
        const scenario = inRooms(entrant.scenario, own[index], entrant.offsetSeconds);
        const ceilings = stopsEarly ? ceilingsOf(scenario) : [];
        return runAlone({ ...entrant, scenario }, { seedIndex: seed, ceilings }, runner);
      });
      const trials = runs.map(({ trial }) => trial);
      // A workload that its waits have overwhelmed still asks for its pods.
      joint = { trials, demands: runs.map((run, index) => (run.demands.length > 0 ? run.demands : demands[index])) };
      if (trials.some(({ stopped }, index) => stopped && !hasFailed(apart[index].trial))) return { ...joint, pool };
    }
  }
}

function isAlike(one: Joint, other: Joint): boolean {
  const [before, after] = [one, other].map(({ demands }) => demands.flat().map(({ counts }) => maxOf(counts)));
  const [hoursBefore, hours] = [one, other].map(({ pool }) => pool?.nodes.hours ?? 0);
  return (
    one.pool?.nodes.max === other.pool?.nodes.max &&
    (other.pool?.hasEvicted || Math.abs(hoursBefore - hours) <= SAME_HOURS * hours) &&
    isEqual(one.trials.map(hasFailed), other.trials.map(hasFailed)) &&
    before.every((peak, index) => Math.abs(peak - after[index]) <= SAME_PEAK * peak)
  );
}

function hasFailed(trial: Trial): boolean {
  return trial.errors !== undefined || failsAny(trial);
}

async function runAlone(
  { scenario: own, offsetSeconds }: Entrant,
  task: Pick<Task, "seedIndex" | "ceilings">,
  runner: Runner,
): Promise<Alone> {
  const { result, summary: _, ...trial } = await runner.run({ ...task, scenario: own, keep: "timeline" });
  const tables = result?.targets.map(({ timeline }) => timeline) ?? [];
  const demands = tables.map((timeline, index): PodDemand => {
    const target = own.targets[index];
    const cpu = { ...cpuOf(own, tables, index), seconds: timeline.seconds.map((at) => at + offsetSeconds) };
    const demand = { target, seconds: [0], counts: [target.initialReplicas], cpu };
    const { seconds, pending, starting, ready, terminating } = timeline;
    for (const [row, at] of seconds.entries()) {
      const count = (pending?.[row] ?? 0) + starting[row] + ready[row] + terminating[row];
      if (count === demand.counts.at(-1)) continue;
      demand.seconds.push(at + offsetSeconds);
      demand.counts.push(count);
    }
    return demand;
  });
  return { trial, demands };
}

function inRooms(scenario: Scenario, rooms: RoomOverTime[], offsetSeconds: number): Scenario {
  const placed = (isCrowded: boolean): Scenario => ({
    ...scenario,
    targets: scenario.targets.map((target, index) => {
      const room = rooms.at(index);
      return { ...target, room: room && roomFrom(isCrowded ? room : { ...room, shared: undefined }, offsetSeconds) };
    }),
  });
  const crowded = placed(rooms.some((room) => room.shared?.isCrowded));
  return scenario.engine === "batched" && !canBatch(crowded) ? placed(false) : crowded;
}

/** The work that arrives, or that the pods get through while they catch up. A stage's targets share it by their ready pods. */
function cpuOf(scenario: Scenario, tables: Table[], index: number): Omit<CpuOverTime, "seconds"> {
  const { worker, stage } = scenario.targets[index];
  const { steadyMillicores, perSlotMillicores } = podCpuOf(worker);
  const { seconds, arrivalRate, completionRate, ready } = tables[index];
  const peers = tables.filter((_, other) => scenario.targets[other].stage === stage);
  const work = scenario.stages.at(stage)?.workTime;
  const eachMillicores = work ? meanSeconds(work) * perSlotMillicores : 0;
  const workMillicores = seconds.map((_, start) => {
    // A row's rates are those of the period before it.
    const row = Math.min(start + 1, seconds.length - 1);
    const share = peers.length > 1 ? ready[row] / sumBy(peers, (table) => table.ready[row]) : 1;
    return (work && Math.max(arrivalRate[row], completionRate[row]) * eachMillicores * share) || 0;
  });
  return {
    workMillicores,
    perSlotMillicores,
    idleMillicores: steadyMillicores,
    mostMillicores: mostCpuMillicores(worker),
  };
}
