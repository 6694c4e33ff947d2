// The checks that need what only a scenario knows: how long jobs take, the partitions, the nodes.

import { boundsOf } from "../engine/policy.js";
import { stageOf } from "../engine/scenario.js";
import { formatDuration, plural } from "../messages/format.js";
import { footprintOf } from "../models/pods/template.js";
import { signalDelays } from "../models/pods/termination.js";
import { p99Seconds } from "../sim/distribution.js";
import type { AnySubject, Finding, Subject } from "./rule.js";

function longJobSeconds({ run }: AnySubject): number {
  const stage = run && stageOf(run.scenario, run.target);
  return stage ? p99Seconds(stage.workTime) : 0;
}

function longJobs(subject: AnySubject): string {
  return `Jobs take up to ${formatDuration(longJobSeconds(subject))} (p99)`;
}

export function outlastsGrace(subject: Subject): Finding[] {
  const { autoscaler, workload, run, settings } = subject;
  if (run?.target.pods.onSigterm !== "drain") return [];
  const { gracePeriodSeconds, preStopSeconds } = run.target.pods;
  const { sigtermSeconds, sigkillSeconds } = signalDelays(gracePeriodSeconds, preStopSeconds, settings);
  const left = sigkillSeconds - sigtermSeconds;
  if (longJobSeconds(subject) <= left) return [];
  return [
    {
      field:
        workload?.podField.get("spec", "terminationGracePeriodSeconds") ??
        autoscaler.object.field.get("spec", "scaleTargetRef"),
      message: `${longJobs(subject)}, but a pod has ${formatDuration(left)} from SIGTERM to SIGKILL. A scale-down can remove a busy pod, so it kills jobs.`,
      hint: `Set terminationGracePeriodSeconds above the longest job: at least ${Math.ceil(longJobSeconds(subject) + preStopSeconds)}.`,
    },
  ];
}

export function outlastsCooldown(subject: Subject): Finding[] {
  const { autoscaler, run } = subject;
  const { keda } = autoscaler.policy;
  if (!run || !keda || (keda.idleReplicaCount ?? keda.minReplicaCount) > 0) return [];
  // A trigger that sees the work in progress stays active until the job ends.
  const seesWork = run.target.sources.some(
    (source) => source.kind === "measure" && source.measure !== "visible" && source.measure !== "arrivalRate",
  );
  if (seesWork || longJobSeconds(subject) <= keda.cooldownPeriodSeconds) return [];
  return [
    {
      field: autoscaler.object.field.get("spec", "cooldownPeriod"),
      message: `${longJobs(subject)}, and no trigger sees a job once it has started. KEDA goes to 0 after ${formatDuration(keda.cooldownPeriodSeconds)}, in the middle of the job.`,
      hint: `Count the messages in flight, or set cooldownPeriod above ${Math.ceil(longJobSeconds(subject))}.`,
    },
  ];
}

export function outlastsVisibility(subject: AnySubject): Finding[] {
  const { visibilityTimeoutSeconds: timeout = Infinity, heartbeatSeconds = Infinity } =
    (subject.run && stageOf(subject.run.scenario, subject.run.target)?.queue) ?? {};
  if (heartbeatSeconds < timeout || longJobSeconds(subject) <= timeout) return [];
  return [
    {
      field: subject.autoscaler.metrics[0].field,
      message: `${longJobs(subject)}, but a message becomes visible again after ${formatDuration(timeout)}. It is then worked on twice.`,
      hint: `Raise the queue's visibility timeout, or renew it ${heartbeatSeconds < Infinity ? "more often" : "while a job runs"}. Then set the same under \`queue\` in the scenario.`,
    },
  ];
}

export function abovePartitions({ autoscaler, run }: Subject): Finding[] {
  const { hpa, keda } = autoscaler.policy;
  const partitions =
    (run && stageOf(run.scenario, run.target)?.queue?.partitions) ??
    keda?.triggers.find(({ partitionCap }) => partitionCap)?.partitionCap;
  if (!run || partitions === undefined || hpa.maxReplicas <= partitions) return [];
  return [
    {
      field: autoscaler.fields.maxReplicas,
      message: `The maximum is ${hpa.maxReplicas}, but with ${plural(partitions, "partition")} the last ${plural(hpa.maxReplicas - partitions, "pod")} would get no work.`,
      hint: `Lower the maximum to ${partitions}, or add partitions.`,
    },
  ];
}

export function aboveNodes({ autoscaler, run }: AnySubject): Finding[] {
  const nodes = run?.scenario.cluster.nodes;
  if (!run || !nodes) return [];
  const { cpuMillicores, memoryBytes } = footprintOf(run.target.workload.template);
  const fits = (room: number, need: number): number => (need > 0 ? Math.floor(room / need) : Infinity);
  const each = Math.min(nodes.maxPods, fits(nodes.cpuMillicores, cpuMillicores), fits(nodes.memoryBytes, memoryBytes));
  const { policy } = autoscaler;
  const maxReplicas = boundsOf(policy).maxReplicas * (policy.job?.job.parallelism ?? 1);
  if (maxReplicas <= each * nodes.max) return [];
  return [
    {
      field: autoscaler.fields.maxReplicas,
      message: `The maximum is ${maxReplicas}, but ${plural(nodes.max, "node")} can fit only ${plural(each * nodes.max, "pod")}. The rest would stay Pending.`,
      hint: `Lower the maximum, or allow ${Math.ceil(maxReplicas / each)} nodes.`,
    },
  ];
}
