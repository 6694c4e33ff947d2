// A ScaledJob has no HPA. At each poll, KEDA works out how many Jobs to create, and it never stops one for lack of load.
import { mean, sum } from "../../sim/statistics.js";
import type { MetricSpec } from "../hpa/spec.js";
import type { JobSettings, PodStage } from "../pods/jobs.js";
import type { TriggerReading } from "./reading.js";
import type { Trigger } from "./spec.js";

export const JOB_STRATEGIES = ["default", "custom", "accurate", "eager"] as const;
export const TRIGGER_CALCULATIONS = ["max", "min", "avg", "sum"] as const;

export type JobStrategy =
  | { name: "default" | "accurate" | "eager" }
  | { name: "custom"; queueLengthDeduction: number; runningJobShare: number };

export interface ScaledJobSpec {
  minReplicaCount: number;
  /** The most Jobs that KEDA aims for. It is the minimum plus `room`, unless the minimum was set above it. */
  maxReplicaCount: number;
  /** How many Jobs the triggers may ask for, above the minimum. */
  room: number;
  pollingIntervalSeconds: number;
  triggers: Trigger[];
  /** The triggers' targets, in the form that an HPA's have. */
  metrics: MetricSpec[];
  strategy: JobStrategy;
  multipleScalersCalculation: (typeof TRIGGER_CALCULATIONS)[number];
  /** A Job counts as pending until one of its pods has got this far. */
  pendingUntil: PodStage;
  job: JobSettings;
  /** Whether an edit leaves the Jobs of earlier versions to finish. */
  gradualRollout: boolean;
  paused: boolean;
  /** Differs between any two versions of the object's spec. */
  specDigest: number;
}

/** One poll, with every reason for its outcome. */
export interface JobPoll {
  seconds: number;
  readings: { trigger: string; reading: TriggerReading }[];
  /** The active triggers' values, joined and rounded up. */
  queueLength: number;
  /** The Jobs that those values ask for, within the room above the minimum. */
  wanted: number;
  /** The same, if there were no maximum. */
  asked: number;
  /** The Jobs that have neither completed nor failed. `pending` is part of it. */
  unfinished: number;
  pending: number;
  /** What decided the count. */
  basis: "minimum" | "inactive" | JobStrategy["name"];
  created: number;
}

/** `readings` goes with the spec's triggers. */
export function pollJobs(
  spec: ScaledJobSpec,
  seconds: number,
  readings: TriggerReading[],
  { unfinished, pending }: Pick<JobPoll, "unfinished" | "pending">,
): JobPoll {
  const { minReplicaCount, triggers, strategy, room } = spec;
  const active = readings.flatMap((reading, index) =>
    reading.kind === "value" && reading.active
      ? [{ value: reading.value, jobs: reading.value / triggers[index].threshold }]
      : [],
  );
  const capped = active.map(({ value, jobs }) => ({ value, jobs: Math.min(jobs, room) }));
  const joined = join(capped, spec.multipleScalersCalculation);
  const poll = {
    seconds,
    readings: readings.map((reading, index) => ({ trigger: triggers[index].name, reading })),
    queueLength: Math.ceil(joined.value),
    wanted: Math.ceil(Math.min(joined.jobs, room)),
    asked: Math.ceil(join(active, spec.multipleScalersCalculation).jobs),
    unfinished,
    pending,
  };
  if (unfinished < minReplicaCount) return { ...poll, basis: "minimum", created: minReplicaCount - unfinished };
  if (active.length === 0) return { ...poll, basis: "inactive", created: 0 };
  return { ...poll, basis: strategy.name, created: Math.max(0, byStrategy(spec, poll)) };
}

interface Demand {
  value: number;
  jobs: number;
}

function join(demands: Demand[], calculation: ScaledJobSpec["multipleScalersCalculation"]): Demand {
  if (demands.length === 0) return { value: 0, jobs: 0 };
  // KEDA picks by the raw value, even if another trigger asks for more Jobs.
  if (calculation === "max") return demands.reduce((best, next) => (next.value > best.value ? next : best));
  if (calculation === "min") return demands.reduce((best, next) => (next.value < best.value ? next : best));
  const total = calculation === "sum" ? sum : mean;
  return { value: total(demands.map(({ value }) => value)), jobs: total(demands.map(({ jobs }) => jobs)) };
}

function byStrategy(
  { strategy, room, minReplicaCount }: ScaledJobSpec,
  { queueLength, wanted, unfinished, pending }: Omit<JobPoll, "basis" | "created">,
): number {
  const running = unfinished - minReplicaCount;
  switch (strategy.name) {
    case "default":
      return Math.min(queueLength, wanted - running);
    case "custom": {
      const deducted = strategy.queueLengthDeduction + Math.trunc(running * strategy.runningJobShare);
      return Math.min(queueLength, room, wanted - deducted);
    }
    case "accurate":
      return Math.min(queueLength, wanted + running - pending > room ? room - running : wanted - pending);
    case "eager":
      // A pending Job is also among the running ones, so it is taken off twice.
      return Math.min(wanted, room - running - pending);
  }
}
