// Every rule. docs/internals/architecture.md says how to add one.

import { cronWindow } from "./cron.js";
import { injectedWithoutRequest } from "./injected.js";
import * as keda from "./keda.js";
import * as job from "./keda-job.js";
import * as keys from "./keys.js";
import { dividedAgain } from "./levels.js";
import * as metrics from "./metrics.js";
import * as resources from "./resources.js";
import * as rivals from "./rivals.js";
import type { Rule, RuleCheck } from "./rule.js";
import * as scenario from "./scenario.js";
import * as target from "./target.js";
import * as workload from "./workload.js";

const ruleOf =
  (severity: Rule["severity"]) =>
  (name: string, summary: string, check?: RuleCheck, checkJob?: Rule["checkJob"]): Rule => ({
    name,
    severity,
    summary,
    check,
    checkJob,
  });
const [error, warning, note] = [ruleOf("error"), ruleOf("warning"), ruleOf("note")];

export const RULES: readonly Rule[] = [
  error(
    "invalid-manifest",
    "The API server or KEDA would refuse the object.",
    keda.refusedTriggers,
    keda.refusedTriggers,
  ),
  error("api-version-not-served", "The stated release does not serve the API version."),
  error("dropped-field", "The API server would drop a key, so it has no effect."),
  error("missing-request", "A utilization target has a container with no request.", workload.missingRequest),
  error("duplicate-autoscaler", "Two autoscalers scale one workload.", rivals.duplicateAutoscaler),
  error("replicas-zero", "The workload sets `replicas: 0` under a plain HPA.", workload.replicasZero),
  error("keda-zero-with-resource-triggers", "The minimum is 0, with only cpu or memory triggers."),
  error("keda-idle-not-below-min", "`idleReplicaCount` is not below `minReplicaCount`."),
  error("keda-cron-empty", "A cron trigger starts when it ends."),

  warning("replicas-set", "The scaled workload sets `replicas`.", workload.replicasSet),
  warning(
    "alternative-autoscalers",
    "Autoscalers in different folders scale one workload.",
    rivals.alternativeAutoscalers,
  ),
  warning("target-not-found", "`scaleTargetRef` nearly matches a workload, but not quite.", target.targetNotFound),
  warning(
    "target-not-scalable",
    "`scaleTargetRef` names a kind or an API group that cannot be scaled.",
    target.unscalableTarget,
  ),
  warning("misplaced-key", "A key or an annotation has no effect where it is written.", keys.misplacedKey),
  warning("repeated-key", "A key is written twice in one mapping.", keys.repeatedKey, keys.repeatedKey),
  warning("unknown-resource", "A resource metric is neither `cpu` nor `memory`.", resources.unknownResource),
  warning("target-unit", "A cpu or memory target seems to be in the wrong unit.", resources.targetUnit),
  warning(
    "vertical-autoscaler-conflict",
    "A VerticalPodAutoscaler changes the request that a target is a share of.",
    resources.verticalConflict,
  ),
  warning("api-version-deprecated", "The API version is deprecated.", metrics.deprecatedVersion),
  warning("target-type-mismatch", "A target's `type` disagrees with the field that is set.", metrics.typeMismatch),
  warning("value-target-on-backlog", "A backlog has a `Value` target.", metrics.valueOnBacklog),
  warning("visible-only-backlog", "A backlog metric leaves out messages in flight.", metrics.visibleOnly),
  warning("mean-divided-again", "A mean or a share has an `AverageValue` target.", dividedAgain),
  warning("injected-sidecar-request", "A mesh or a runtime injects a sidecar with no request.", injectedWithoutRequest),
  warning("keda-cron-window", "A cron window does not last as long as it seems to.", cronWindow),
  warning("memory-target", "The autoscaler scales on memory.", metrics.memoryTarget),
  warning("empty-reads-as-zero", "An empty result is read as 0.", metrics.emptyAsZero),
  warning("cloudwatch-sum-of-gauge", "A CloudWatch gauge is read with the statistic `Sum`.", metrics.sumOfGauge),
  warning("datadog-duplicate-query", "Several HPAs have the same Datadog query.", metrics.duplicateQuery),
  warning("shared-total", "Several autoscalers each scale for all of one shared total.", metrics.sharedTotal),
  warning("keda-cooldown-unused", "`cooldownPeriod` is set, and the minimum is above 0.", keda.cooldownUnused),
  warning("keda-zero-bypasses-scale-down", "The drop to 0 bypasses a slow scale-down policy.", keda.zeroBypasses),
  warning("keda-low-fallback", "A static fallback is far below the maximum.", keda.lowFallback),
  warning(
    "keda-missing-connection",
    "A trigger lacks an address or a credential, and has no `authenticationRef`.",
    keda.missingConnection,
    keda.missingConnection,
  ),
  warning("keda-removed-key", "A trigger has a key that newer releases of KEDA refuse."),
  warning("keda-ignored-key", "A trigger has a key that KEDA ignores."),
  warning("keda-idle-above-zero", "`idleReplicaCount` is above 0.", keda.idleAboveZero),
  warning("keda-cannot-wake", "The minimum is 0, and no trigger sees a waiting message.", keda.cannotWake),
  warning("keda-fallback-ignored", "A formula's target has a decimal point, which switches `fallback` off."),
  warning(
    "keda-formula-drops-trigger",
    "A formula is used together with a cpu or memory trigger that names a container.",
  ),
  warning("keda-formula-divides-by-zero", "A formula divides by zero when a trigger is 0."),
  warning("keda-formula-negative", "A formula can be negative, which scales to the maximum.", keda.negativeFormula),
  warning(
    "keda-job-strategy",
    "A ScaledJob's strategy does not suit what its trigger counts.",
    undefined,
    job.strategyMismatch,
  ),
  warning("keda-job-min-above-max", "A ScaledJob's minimum is above its maximum."),
  warning("selector-overlap", "The workload's selector matches another workload's pods.", workload.selectorOverlap),
  warning(
    "prestop-uses-up-grace",
    "preStop sleeps for the whole grace period.",
    workload.preStopUsesUpGrace,
    workload.preStopUsesUpGrace,
  ),
  warning("cpu-limit-too-low", "The CPU limit keeps usage from passing the target.", workload.cpuLimitTooLow),
  warning("budget-blocks-eviction", "A disruption budget allows no eviction at the minimum.", workload.budgetBlocks),
  warning("container-port-zero", "A container port is 0, so no pod can be created.", workload.portZero),

  note("keda-default-max", "`maxReplicaCount` is not set, and defaults to 100.", keda.defaultMax, job.defaultMax),
  note("keda-cron-within-tolerance", "The tolerance can keep a cron count from being reached.", keda.cronMissed),
  note(
    "keda-job-edit-deletes-jobs",
    "An edit of a ScaledJob deletes its running Jobs.",
    undefined,
    job.editDeletesJobs,
  ),
  note(
    "grace-cut-by-node-autoscaler",
    "cluster-autoscaler cuts a grace period to 600 s.",
    workload.graceCut,
    workload.graceCut,
  ),
  note(
    "job-outlasts-grace",
    "With a scenario: jobs run longer than the time that a pod has to stop.",
    scenario.outlastsGrace,
  ),
  note("job-outlasts-cooldown", "With a scenario: KEDA can go to 0 during a job.", scenario.outlastsCooldown),
  note(
    "job-outlasts-visibility",
    "With a scenario: jobs run longer than the visibility timeout.",
    scenario.outlastsVisibility,
    scenario.outlastsVisibility,
  ),
  note(
    "max-above-partitions",
    "With a scenario: the maximum is above the number of partitions.",
    scenario.abovePartitions,
  ),
  note(
    "max-above-nodes",
    "With a scenario: the maximum does not fit on the nodes.",
    scenario.aboveNodes,
    scenario.aboveNodes,
  ),
];
