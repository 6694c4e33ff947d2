import type { JobPolicy } from "../../../engine/policy.js";
import { didYouMean, Problems } from "../../../messages/problems.js";
import {
  JOB_STRATEGIES,
  type JobStrategy,
  type ScaledJobSpec,
  TRIGGER_CALCULATIONS,
} from "../../../models/keda/scaled-job.js";
import type { JobSettings, PodStage } from "../../../models/pods/jobs.js";
import type { Field } from "../../files/field.js";
import { parseNumber } from "../../units.js";
import type { Autoscaler } from "../autoscaler.js";
import { checkRange, choiceOf, decode, type FieldShape, refuse, requiredName } from "../decode.js";
import type { KubeObject } from "../objects.js";
import { checkNameLength, DEFAULT_MAX_REPLICAS, DEFAULT_POLLING_SECONDS, isAnnotated } from "./common.js";
import { digestOf } from "./digest.js";
import { Metadata, warnRefused } from "./metadata.js";
import { polledAmong, type ReadTrigger, readTriggers, TRIGGER_SHAPE, type TriggerTargets } from "./trigger.js";

const JOB_COUNTS = ["parallelism", "completions", "backoffLimit", "activeDeadlineSeconds"];
const JOB_KEYS_NOT_MODELLED = [
  "podFailurePolicy",
  "successPolicy",
  "backoffLimitPerIndex",
  "maxFailedIndexes",
  "suspend",
];
const OTHER_JOB_KEYS = [
  "template",
  "selector",
  "manualSelector",
  "ttlSecondsAfterFinished",
  "completionMode",
  "managedBy",
];
const SPEC: FieldShape = {
  jobTargetRef: {
    ...Object.fromEntries(JOB_COUNTS.map((key) => [key, "integer"])),
    ...Object.fromEntries([...JOB_KEYS_NOT_MODELLED, ...OTHER_JOB_KEYS].map((key) => [key, "any"])),
    podReplacementPolicy: "string",
  },
  pollingInterval: "integer",
  minReplicaCount: "integer",
  maxReplicaCount: "integer",
  successfulJobsHistoryLimit: "integer",
  failedJobsHistoryLimit: "integer",
  envSourceContainerName: "any",
  rolloutStrategy: "string",
  rollout: { strategy: "string", propagationPolicy: "string" },
  scalingStrategy: {
    strategy: "string",
    customScalingQueueLengthDeduction: "integer",
    customScalingRunningJobPercentage: "string",
    pendingPodConditions: ["string"],
    multipleScalersCalculation: "string",
  },
  triggers: [TRIGGER_SHAPE],
};
const DEFAULT_BACKOFF_LIMIT = 6;

/** In the order in which a pod reaches them. */
const STAGES: PodStage[] = ["scheduled", "running", "ready", "never"];
const CONDITION_STAGES = new Map<string, PodStage>([
  ["PodScheduled", "scheduled"],
  ["PodReadyToStartContainers", "running"],
  ["Initialized", "running"],
  ["ContainersReady", "ready"],
  ["Ready", "ready"],
]);

export function readScaledJob(
  object: KubeObject,
  outer: Problems,
  given?: TriggerTargets,
): Autoscaler<JobPolicy> | undefined {
  const problems = new Problems();
  const spec = object.field.get("spec");
  decode(spec, SPEC, problems);
  requiredName(object.field.get("metadata", "name"), problems);
  checkNameLength(object, "", problems);
  const [min, max, polling] = ["minReplicaCount", "maxReplicaCount", "pollingInterval"].map((key) => spec.get(key));
  for (const field of [min, max, polling])
    if (field.present) checkRange(field, +(field === polling), Infinity, problems);
  const triggers = pollable(readTriggers(spec.get("triggers"), { hasFormula: false, given, problems }), problems);
  const scaling = spec.get("scalingStrategy");
  const rollout = spec.get("rolloutStrategy").text ? spec.get("rolloutStrategy") : spec.get("rollout", "strategy");
  const job: ScaledJobSpec = {
    ...boundsOf(min, max, problems),
    pollingIntervalSeconds: polling.integer ?? DEFAULT_POLLING_SECONDS,
    triggers: polledAmong(triggers),
    metrics: triggers.map((trigger) => trigger.spec),
    strategy: readStrategy(scaling, problems),
    multipleScalersCalculation: chosen(scaling.get("multipleScalersCalculation"), TRIGGER_CALCULATIONS, problems),
    pendingUntil: readPendingStage(scaling.get("pendingPodConditions"), problems),
    job: readJob(spec.get("jobTargetRef"), problems),
    gradualRollout: chosen(rollout, ["default", "immediate", "gradual"], problems) === "gradual",
    paused: isAnnotated(object, "paused"),
    specDigest: digestOf(spec),
  };
  outer.add(...problems.all);
  if (problems.errors.length > 0) return undefined;
  return {
    name: object.name,
    object,
    // It holds its own pod template.
    scaleTargetRef: { kind: object.kind, name: object.name },
    policy: { job },
    metrics: triggers,
    fields: { minReplicas: min, maxReplicas: max, behavior: scaling, targets: triggers.map(({ target }) => target) },
  };
}

function boundsOf(
  min: Field,
  max: Field,
  problems: Problems,
): Pick<ScaledJobSpec, "minReplicaCount" | "maxReplicaCount" | "room"> {
  const [least, most] = [min.integer ?? 0, max.integer];
  if (most === undefined)
    return { minReplicaCount: least, maxReplicaCount: least + DEFAULT_MAX_REPLICAS, room: DEFAULT_MAX_REPLICAS };
  if (least <= most) return { minReplicaCount: least, maxReplicaCount: most, room: most - least };
  const message = `minReplicaCount (${least}) is above maxReplicaCount, so KEDA keeps ${most} Jobs, and adds up to ${most} more under load.`;
  problems.warn("keda-job-min-above-max", message, "Lower the minimum, or raise the maximum.", min.place);
  return { minReplicaCount: most, maxReplicaCount: most, room: most };
}

/** The triggers that a ScaledJob reads. */
function pollable(triggers: ReadTrigger[], problems: Problems): ReadTrigger[] {
  for (const { field, polled, spec } of triggers) {
    const trigger = new Metadata(field, problems);
    if (!polled) trigger.ignored("type", `in a ScaledJob if it is ${spec.resource}`, "Remove the trigger.");
    else if (trigger.has("metricType")) trigger.refused("metricType", "is set in a ScaledJob", "Remove it.");
    if (polled?.cached) trigger.ignored("useCachedMetrics", "in a ScaledJob, which has no HPA to serve", "Remove it.");
    spec.targetType = "AverageValue";
  }
  const read = triggers.filter(({ polled }) => polled);
  if (read.length === 0 && triggers.length > 0)
    refuse(triggers[0].field, "cannot drive a ScaledJob alone", "Add a trigger that is not cpu or memory.", problems);
  return read;
}

/** KEDA takes a word that it does not know for the default, which is the first choice. */
function chosen<T extends string>(field: Field, choices: readonly T[], problems: Problems): T {
  const choice = choices.find((candidate) => candidate === field.text);
  if (field.text && !choice) {
    const message = `KEDA has no ${field.name} named ${JSON.stringify(field.text)}. It either refuses the object or uses ${choices[0]}, which is what the simulation uses.`;
    problems.warn("invalid-manifest", message, didYouMean(field.text, choices), field.place);
  }
  return choice ?? choices[0];
}

function readStrategy(field: Field, problems: Problems): JobStrategy {
  const name = chosen(field.get("strategy"), JOB_STRATEGIES, problems);
  const settings = new Metadata(field, problems);
  const [deduction, share] = ["customScalingQueueLengthDeduction", "customScalingRunningJobPercentage"];
  if (name !== "custom") {
    for (const key of [deduction, share].filter((key) => settings.has(key)))
      settings.ignored(key, "unless the strategy is custom", "Remove it, or set strategy: custom.");
    return { name };
  }
  const runningJobShare = parseNumber(settings.text(share));
  if (runningJobShare !== undefined)
    return { name, queueLengthDeduction: field.get(deduction).integer ?? 0, runningJobShare };
  settings.ignored("strategy", `and uses the default one, because ${share} is not a number`, `Write ${share}: "0.5".`);
  return { name: "default" };
}

function readPendingStage(conditions: Field, problems: Problems): PodStage {
  const stages = conditions.items.map(({ text = "", place }) => {
    const stage = CONDITION_STAGES.get(text);
    const message = `No simulated pod has the condition ${text}, so every unfinished Job counts as pending.`;
    if (!stage) problems.warn("not-modelled", message, didYouMean(text, [...CONDITION_STAGES.keys()]), place);
    return stage ?? "never";
  });
  return STAGES.findLast((stage) => stages.includes(stage)) ?? "running";
}

function readJob(field: Field, problems: Problems): JobSettings {
  if (!field.present) refuse(field, "is required in a ScaledJob", "Add the spec of the Job to run.", problems);
  else if (field.get("template", "spec", "containers").items.length === 0)
    warnRefused(field.get("template"), "has no container", "Add the pod template of the Job.", problems);
  const [parallelism, completions, backoffLimit, activeDeadlineSeconds] = JOB_COUNTS.map((key) => {
    if (field.get(key).present) checkRange(field.get(key), +(key !== "backoffLimit"), Infinity, problems);
    return field.get(key).integer;
  });
  const replacement = field.get("podReplacementPolicy");
  const leftOut = [
    ...JOB_KEYS_NOT_MODELLED.map((key) => field.get(key)),
    ...(replacement.text === "Failed" ? [replacement] : []),
  ];
  for (const { name, place } of leftOut.filter(({ value }) => value))
    problems.warn("not-modelled", `${name} affects how Jobs run, and is not modelled.`, undefined, place);
  const restart = field.get("template", "spec", "restartPolicy");
  return {
    parallelism: parallelism ?? 1,
    completions: completions ?? (parallelism === undefined ? 1 : undefined),
    backoffLimit: backoffLimit ?? DEFAULT_BACKOFF_LIMIT,
    activeDeadlineSeconds,
    restartPolicy: (restart.text ? choiceOf(restart, ["OnFailure", "Never"], problems) : undefined) ?? "OnFailure",
  };
}
