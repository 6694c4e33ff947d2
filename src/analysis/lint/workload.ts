// The checks on what an autoscaler scales.
import { formatDuration, plural } from "../../engine/format.js";
import { Problems } from "../../input/diagnostics.js";
import type { Field } from "../../input/field.js";
import { scalesSameWorkload } from "../../input/manifest/autoscalers.js";
import { isLiveDump, isSameObject, type KubeObject, sameNamespace, selects } from "../../input/manifest/objects.js";
import { podFieldOf, readPreStop, type WorkloadManifest } from "../../input/manifest/workload.js";
import { isPerPod } from "../../models/hpa/spec.js";
import { amountOf } from "../../models/pods/settings.js";
import { requestMilli } from "../../models/pods/template.js";
import { signalDelays } from "../../models/pods/termination.js";
import { atLeast } from "../../models/release.js";
import { formatLevel, formatTarget } from "../explain/amounts.js";
import { thresholdsOf } from "../explain/probe.js";
import { type Finding, type Subject, titleOf } from "./rule.js";

const NODE_DRAIN_SECONDS = 600;

function containerFields({ podField }: WorkloadManifest): Field[] {
  return ["containers", "initContainers"].flatMap((key) => podField.get("spec", key).items);
}

export function missingRequest({ autoscaler, workload, objects, settings, run }: Subject): Finding[] {
  if (!workload?.spec.requestsKnown) return [];
  const { template } = run?.target.workload ?? workload.spec;
  const { metrics } = autoscaler.policy.hpa;
  const defaults = objects
    .filter((object) => object.kind === "LimitRange" && sameNamespace(object, workload.object))
    .flatMap(({ field }) => field.get("spec", "limits").items)
    .filter((limit) => limit.get("type").text === "Container");
  return metrics.flatMap((metric, index) => {
    const { resource = "", container } = metric;
    const why = metric.targetType === "Utilization" && requestMilli(template, metric, settings);
    if (typeof why !== "string") return [];
    const lacking = containerFields(workload).find((field) => why.startsWith(`container ${field.get("name").text} `));
    const filledIn = defaults.some((limit) =>
      ["defaultRequest", "default", "max", "min"].some((key) => limit.get(key, resource).present),
    );
    if (lacking && filledIn) return [];
    const outcome = metrics.length > 1 ? "can never scale down" : "never scales";
    const other = container === undefined ? ", or target one container with a ContainerResource metric" : "";
    return {
      field: lacking?.get("resources", "requests") ?? autoscaler.fields.targets[index],
      message: `The target of ${formatTarget(metric)} ${resource} cannot be computed, as ${why}. ${autoscaler.name} ${outcome} (FailedGet${metric.type}Metric).`,
      hint: why.startsWith("the pod has no")
        ? `Name one of: ${template.containers.map(({ name }) => name).join(", ")}.`
        : `Set resources.requests.${resource} above 0${other}.`,
    };
  });
}

export function duplicateAutoscaler({ autoscaler, others }: Subject): Finding[] {
  const rangeOf = ({ object, policy }: Subject["autoscaler"]): string =>
    `${titleOf(object)} (${policy.keda?.minReplicaCount ?? policy.hpa.minReplicas} to ${policy.hpa.maxReplicas})`;
  const rivals = others.filter((other) => scalesSameWorkload(autoscaler, other));
  if (rivals.length === 0) return [];
  return [
    {
      field: autoscaler.object.field.get("spec", "scaleTargetRef"),
      message: `${titleOf(autoscaler.scaleTargetRef)} is scaled by ${[autoscaler, ...rivals].map(rangeOf).join(" and by ")}. They undo each other's changes, or stop with AmbiguousSelector; KEDA refuses to be the second.`,
      hint: "Keep one autoscaler, and give it all the metrics.",
    },
  ];
}

function staysAtZero({ autoscaler, workload, settings }: Subject): boolean {
  const { policy, object } = autoscaler;
  const owners = object.field.get("metadata", "ownerReferences").items;
  if (workload?.replicas !== 0 || policy.keda || owners.some((owner) => owner.get("kind").text === "ScaledObject"))
    return false;
  // From 1.36, an HPA with a minimum of 0 wakes only a workload that it put to sleep itself.
  return policy.hpa.minReplicas > 0 || (atLeast(settings, 36) && !isLiveDump(workload.object));
}

export function replicasZero(subject: Subject): Finding[] {
  const { autoscaler, workload } = subject;
  if (!workload || !staysAtZero(subject)) return [];
  return [
    {
      field: workload.object.field.get("spec", "replicas"),
      message: `replicas: 0 switches ${autoscaler.name} off (ScalingDisabled). ${titleOf(workload.object)} stays at 0 pods whatever the load, though minReplicas is ${autoscaler.policy.hpa.minReplicas}.`,
      hint: "Remove `replicas`, or raise the count once by hand. To scale from zero, use KEDA.",
    },
  ];
}

export function replicasSet(subject: Subject): Finding[] {
  const { autoscaler, workload } = subject;
  if (workload?.replicas === undefined || isLiveDump(workload.object) || staysAtZero(subject)) return [];
  const { replicas } = workload;
  const { minReplicas, maxReplicas } = autoscaler.policy.hpa;
  const least = autoscaler.policy.keda?.idleReplicaCount ?? autoscaler.policy.keda?.minReplicaCount ?? minReplicas;
  if (replicas === least && replicas === maxReplicas) return [];
  const effect =
    replicas < maxReplicas
      ? `At the maximum of ${maxReplicas}, that stops ${plural(maxReplicas - replicas, "pod")} at once`
      : `At the minimum of ${least}, that starts ${plural(replicas - least, "pod")} at once`;
  return [
    {
      field: workload.object.field.get("spec", "replicas"),
      message: `Each apply resets ${titleOf(workload.object)} to ${plural(replicas, "replica")}, whatever ${autoscaler.name} has chosen. ${effect}.`,
      hint: "Remove `replicas`. With client-side apply, first take it out with `kubectl apply edit-last-applied`, or the count drops to 1 once.",
    },
  ];
}

export function selectorOverlap({ autoscaler, workload, objects }: Subject): Finding[] {
  if (!workload) return [];
  const selector = workload.object.field.get("spec", "selector");
  if (selector.get("matchLabels").keys.length + selector.get("matchExpressions").items.length === 0) return [];
  const podOf = (other: KubeObject): Field => {
    if (other.kind === "Pod") return other.field;
    const job = other.field.get("spec", "jobTemplate", "spec", "template");
    return job.present ? job : podFieldOf(other, objects);
  };
  const matched = objects.filter((other) => {
    if (isSameObject(other, workload.object) || !sameNamespace(other, workload.object)) return false;
    // In a dump, ReplicaSets and pods have an owner, which stands for them. A Rollout may borrow its template.
    if (other.field.get("metadata", "ownerReferences").present && /^(Pod|ReplicaSet|Job)$/.test(other.kind))
      return false;
    const pod = podOf(other);
    return (
      pod.value !== workload.podField.value &&
      pod.get("spec", "containers").present &&
      selects(selector, pod.get("metadata", "labels"))
    );
  });
  if (matched.length === 0) return [];
  const counts = autoscaler.policy.hpa.metrics.find((metric) => isPerPod(metric) || metric.targetType === "Value");
  const effect = counts
    ? `${autoscaler.name} counts them when it holds ${counts.name} against ${formatTarget(counts)}`
    : `${autoscaler.name} stops with AmbiguousSelector if another HPA selects them too`;
  return [
    {
      field: selector,
      message: `This selector also matches the pods of ${matched.map(titleOf).join(", ")}. ${effect}.`,
      hint: "Give each workload a label of its own, and select on it. A selector cannot be edited, so recreate the workload.",
    },
  ];
}

export function preStopUsesUpGrace({ workload, settings }: Subject): Finding[] {
  if (!workload) return [];
  const grace = workload.gracePeriodSeconds ?? 30;
  return workload.spec.template.containers.flatMap(({ name }) => {
    const hook = readPreStop(workload, name, settings, new Problems());
    if (!hook || hook.seconds === 0 || hook.seconds < grace) return [];
    const { sigtermSeconds, sigkillSeconds } = signalDelays(grace, hook.seconds, settings);
    const luck = sigkillSeconds - sigtermSeconds > 2 ? ", and from Kubernetes 1.28 only 2s" : "";
    return {
      field: hook.field,
      message: `preStop sleeps for ${formatDuration(hook.seconds)} of a grace period of ${formatDuration(grace)}. That leaves ${name} ${formatDuration(sigkillSeconds - sigtermSeconds)} from SIGTERM to SIGKILL${luck}.`,
      hint: `Set terminationGracePeriodSeconds to ${Math.ceil(hook.seconds)} plus the time that the process needs to stop.`,
    };
  });
}

export function cpuLimitTooLow({ autoscaler, workload, settings }: Subject): Finding[] {
  if (!workload?.spec.requestsKnown) return [];
  const { template } = workload.spec;
  const { hpa } = autoscaler.policy;
  return hpa.metrics.flatMap((metric) => {
    const counted = template.containers.filter(({ name }) => (metric.container ?? name) === name);
    const limit = counted.reduce((total, { limitsMilli }) => total + (limitsMilli.cpu || Infinity), 0);
    if (metric.resource !== "cpu" || limit === 0 || limit === Infinity) return [];
    const request = metric.targetType === "Utilization" ? requestMilli(template, metric, settings) : undefined;
    if (typeof request === "string") return [];
    const mostMilli = request ? Math.floor((100 * limit) / request) * 1000 : limit;
    const { up } = thresholdsOf(hpa, metric, settings, Math.max(1, hpa.minReplicas));
    if (!up || up.milli <= mostMilli) return [];
    const container = containerFields(workload).find(
      (field) => field.get("name").text === (metric.container ?? workload.mainContainers[0]),
    );
    return {
      field: (container ?? workload.podField).get("resources", "limits", "cpu"),
      message: `A CPU limit of ${limit}m holds usage to ${formatLevel(metric, mostMilli / 1000)}, but the target of ${formatTarget(metric)} adds a pod only from ${formatLevel(metric, up.milli / 1000)}. Pods are throttled, and CPU never scales them up.`,
      hint: "Lower the target, or raise or remove the limit.",
    };
  });
}

export function budgetBlocks({ autoscaler, workload }: Subject): Finding[] {
  const budget = workload?.spec.disruptionBudget;
  if (!budget || !workload?.budget) return [];
  const pods = Math.max(1, autoscaler.policy.hpa.minReplicas);
  const [key, allowed] =
    "minAvailable" in budget
      ? ["minAvailable", pods - amountOf(budget.minAvailable, pods, Math.ceil)]
      : ["maxUnavailable", amountOf(budget.maxUnavailable, pods, Math.ceil)];
  if (allowed > 0) return [];
  const field = workload.budget.field.get("spec", key);
  return [
    {
      field,
      holder: workload.budget,
      message: `With ${key}: ${field.value}, no pod can be evicted while ${autoscaler.name} is at ${plural(pods, "replica")}. Node drains and upgrades then wait.`,
      hint: "Use maxUnavailable: 1, or keep the minimum above what must stay available.",
    },
  ];
}

export function portZero({ autoscaler, workload }: Subject): Finding[] {
  return (workload ? containerFields(workload) : [])
    .flatMap((container) => container.get("ports").items.map((port) => port.get("containerPort")))
    .filter(({ value }) => value === 0)
    .map((field) => ({
      field,
      message: `No pod can be created with a containerPort of 0. ${autoscaler.name} can raise the count to ${autoscaler.policy.hpa.maxReplicas}, and no new pod will start.`,
      hint: "Give a port from 1 to 65535, or remove the entry.",
    }));
}

export function graceCut({ workload, run }: Subject): Finding[] {
  const nodes = run?.scenario.cluster.nodes;
  const cut = nodes ? (nodes.maxGraceSeconds ?? Infinity) : NODE_DRAIN_SECONDS;
  const grace = workload?.gracePeriodSeconds ?? 0;
  if (!workload || grace <= cut || workload.spec.protectedFrom.includes("cluster-autoscaler")) return [];
  return [
    {
      field: workload.podField.get("spec", "terminationGracePeriodSeconds"),
      message: `When cluster-autoscaler removes a node, it kills pods after ${cut} s, not ${grace} s.`,
      hint: 'Annotate the pods with cluster-autoscaler.kubernetes.io/safe-to-evict: "false", or raise its --max-graceful-termination-sec.',
    },
  ];
}
