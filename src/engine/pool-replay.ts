// Replays the pods of workloads that were simulated apart into one node pool. It has no messages, and so is quick.

import { groupBy, sumBy } from "es-toolkit";
import { NodeAutoscaler, SCAN_SECONDS } from "../models/nodes/autoscaler.js";
import { type Node, NodePool } from "../models/nodes/pool.js";
import type { NodeSettings } from "../models/nodes/settings.js";
import { isFelt, type RoomOverTime } from "../models/nodes/shared-room.js";
import { Phase } from "../models/phase.js";
import { Deployment } from "../models/pods/deployment.js";
import { PodSet } from "../models/pods/pod-set.js";
import { type Footprint, footprintOf } from "../models/pods/template.js";
import type { Release } from "../models/release.js";
import { Kernel } from "../sim/kernel.js";
import { maxOf } from "../sim/statistics.js";
import { type CpuOverTime, Crowding, mayCrowd } from "./crowding.js";
import type { Target } from "./scenario.js";

/** How many pods a target asks for, in steps from 0 s. Terminating pods count. */
export interface PodDemand {
  target: Pick<Target, "name" | "workload" | "pods">;
  seconds: number[];
  counts: number[];
  cpu: CpuOverTime;
}

/** A floor under the pool from then on. */
export interface ReadyNodes {
  nodes: number;
  bySeconds: number;
}

export interface PoolReplay {
  /** One for each demand. */
  rooms: RoomOverTime[];
  nodes: { seconds: number[]; counts: number[]; max: number; hours: number };
  /** Whether any pod had to wait for a node, was evicted, or was on a crowded node. */
  isFelt: boolean;
  hasEvicted: boolean;
}

/** The demand has the time that a pod takes to stop in it already. */
const STOPS_AT_ONCE = { preStopSeconds: 0, shutdownSeconds: 0, onSigterm: "exit", probes: {} } as const;

const CROWDING_SECONDS = 15;

export function replayInPool(
  demands: PodDemand[],
  stated: NodeSettings,
  { durationSeconds, release, ready }: { durationSeconds: number; release: Release; ready?: ReadyNodes },
): PoolReplay {
  const kernel = new Kernel();
  const waitSeconds = stated.startupSeconds + SCAN_SECONDS;
  const settings = { ...stated };
  const raise = (): void => {
    settings.min = Math.max(stated.min, ready?.nodes ?? 0);
    settings.initial &&= Math.max(settings.initial, settings.min);
  };
  if (ready && ready.bySeconds > waitSeconds) kernel.at(ready.bySeconds - waitSeconds, Phase.podChange, raise);
  else raise();
  const pool = new NodePool(kernel, settings);
  new NodeAutoscaler(pool, () => {});
  const tenants = demands.map(({ target, seconds, counts, cpu }) => {
    const pods = new PodSet(kernel, { ...target.pods, ...STOPS_AT_ONCE }, release, 0, target.name);
    const workload = new Deployment(pods, target.workload, counts[0]);
    const evictions: RoomOverTime["evictions"] = {
      seconds: [],
      ageSeconds: [],
      graceSeconds: settings.maxGraceSeconds,
      // These pods outlive the Jobs that they stand for.
      safeSeconds: settings.autoscaler === "karpenter" ? target.workload.doNotDisruptSeconds : undefined,
    };
    const { place, release: free } = pool.placementFor(workload);
    pods.placement = {
      place,
      release: (pod) => {
        free(pod);
        if (pod.cause !== "node-scale-down") return;
        evictions.seconds.push(kernel.nowSeconds);
        evictions.ageSeconds.push(kernel.nowSeconds - pod.createdAtSeconds);
      },
    };
    workload.start();
    for (const [step, at] of seconds.entries()) kernel.at(at, Phase.hpaSync, () => workload.scale(counts[step]));
    const room: RoomOverTime = { seconds: [], pods: [], isFull: [], waitSeconds, hasWaited: false, evictions };
    // Room far past the most that it asks for tells it nothing.
    return {
      pods,
      workload,
      cpu,
      room,
      footprint: footprintOf(target.workload.template),
      enough: 2 * maxOf(counts) + 4,
    };
  });

  const nodes: Record<"seconds" | "counts", number[]> = { seconds: [], counts: [] };
  const crowding = tenants.some(mayCrowd) ? new Crowding(pool, tenants) : undefined;
  if (crowding) kernel.every(CROWDING_SECONDS, 0, Phase.timelineRow, () => crowding.note());
  const bySize = Object.values(groupBy(tenants, ({ footprint }) => JSON.stringify(footprint)));
  let seen = -1;
  kernel.every(1, 0, Phase.timelineRow, () => {
    const { nowSeconds } = kernel;
    if (pool.waiting.size > 0)
      for (const { room, pods } of tenants) room.hasWaited ||= pods.onNodes.value < pods.live.length;
    if (pool.changes === seen) return;
    seen = pool.changes;
    if (nodes.counts.at(-1) !== pool.size.value) {
      nodes.seconds.push(nowSeconds);
      nodes.counts.push(pool.size.value);
    }
    const [open, isFull] = [pool.nodesWithRoom(), pool.size.value >= settings.max];
    for (const alike of bySize) {
      const free = podsOn(open, alike[0].footprint);
      for (const { pods, room, enough } of alike) {
        const count = Math.min(enough, pods.onNodes.value + free);
        if (room.pods.at(-1) === count && room.isFull.at(-1) === isFull) continue;
        room.seconds.push(nowSeconds);
        room.pods.push(count);
        room.isFull.push(isFull);
      }
    }
  });
  kernel.run(durationSeconds);
  const rooms = tenants.map(({ room, workload, footprint }) => {
    const own = crowding?.nodesOf(workload);
    const podsEach = podsOn([{ room: pool.emptyRoom() }], footprint);
    return { ...room, shared: own && { millicores: settings.cpuMillicores, podsEach, ...own } };
  });
  return {
    rooms,
    nodes: { ...nodes, max: pool.size.max, hours: pool.size.integral(durationSeconds) / 3600 },
    isFelt: rooms.some(isFelt),
    hasEvicted: rooms.some(({ evictions }) => evictions.seconds.length > 0),
  };
}

function podsOn(open: Pick<Node, "room">[], { cpuMillicores, memoryBytes }: Footprint): number {
  const times = (free: number, each: number): number => (each > 0 ? Math.floor(free / each) : Infinity);
  return sumBy(open, ({ room }) =>
    Math.min(room.pods, times(room.cpuMillicores, cpuMillicores), times(room.memoryBytes, memoryBytes)),
  );
}
