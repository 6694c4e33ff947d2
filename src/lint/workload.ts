// The checks on what an autoscaler scales.

import type { Field } from "../input/files/field.js";
import { nodePoolsIn } from "../input/manifest/node-pool.js";
import { indexOf, type PodOwner } from "../input/manifest/object-index.js";
import { isLiveDump, isSameObject, type KubeObject } from "../input/manifest/objects.js";
import { readPodTemplate } from "../input/manifest/pod-template.js";
import { readPreStop, type WorkloadManifest } from "../input/manifest/workload.js";
import { formatDuration, plural } from "../messages/format.js";
import { Problems } from "../messages/problems.js";
import { isPerPod, type MetricSpec } from "../models/hpa/spec.js";
import { amountOf } from "../models/pods/settings.js";
import { findRequest, type PodTemplate, type RequestGap, requestMilli } from "../models/pods/template.js";
import { signalDelays } from "../models/pods/termination.js";
import { atLeast } from "../models/release.js";
import { maxOf } from "../sim/statistics.js";
import { formatLevel, formatTarget } from "./amounts.js";
import { thresholdsOf } from "./ask-controller.js";
import { strayKeys } from "./keys.js";
import { readsMetric } from "./live-status.js";
import { type AnySubject, type Finding, listOf, type Subject, titleOf } from "./rule.js";
import { verticalAutoscalersOf } from "./vertical.js";

const NODE_DRAIN_SECONDS = 600;

function containerFields({ podField }: WorkloadManifest): Field[] {
  return ["containers", "initContainers"].flatMap((key) => podField.get("spec", key).items);
}

/** The pod as it will run, with the sidecar that is injected. */
function templateOf({ spec: { template }, injected }: WorkloadManifest): PodTemplate {
  return injected ? { ...template, containers: [...template.containers, injected.container] } : template;
}

/** Whether a LimitRange or a VerticalPodAutoscaler gives a request to each container that lacks one. */
export function hasDefaultRequest(resource: string, workload: KubeObject, objects: KubeObject[]): boolean {
  const index = indexOf(objects);
  if (verticalAutoscalersOf(workload, resource, index).length > 0) return true;
  return index
    .ofKind("LimitRange", workload.namespace)
    .flatMap(({ field }) => field.get("spec", "limits").items)
    .filter((limit) => limit.get("type").text === "Container")
    .some((limit) => ["defaultRequest", "default", "max", "min"].some((key) => limit.get(key, resource).present));
}

/** Another metric that works can still add pods. */
function outcomeOfFailure({ autoscaler, settings }: Subject, metric: MetricSpec, template: PodTemplate): string {
  const works = (other: MetricSpec): boolean =>
    other !== metric &&
    !other.unusable &&
    (other.targetType !== "Utilization" || typeof findRequest(template, other, settings) === "number");
  const outcome = autoscaler.policy.hpa.metrics.some(works) ? "can never scale down" : "never scales";
  return `${autoscaler.name} ${outcome} (FailedGet${metric.type}Metric)`;
}

export function missingRequest(subject: Subject): Finding[] {
  const { autoscaler, workload, objects, settings, run } = subject;
  if (!workload?.spec.requestsKnown) return [];
  const template = run?.target.workload.template ?? templateOf(workload);
  return autoscaler.policy.hpa.metrics.flatMap((metric, index) => {
    const { resource = "" } = metric;
    const gap = metric.targetType === "Utilization" ? findRequest(template, metric, settings) : 0;
    if (typeof gap === "number" || readsMetric(subject, index)) return [];
    const stray = strayKeys(workload, settings).find(({ meant }) =>
      ["resources", "requests", resource].includes(meant),
    );
    if (gap.kind === "no-request" && hasDefaultRequest(resource, workload.object, objects)) return [];
    const { field = autoscaler.fields.targets[index], hint } = requestFix(gap, metric, workload, template);
    return {
      field: (gap.kind === "no-request" && stray?.field) || field,
      message: `The target of ${formatTarget(metric)} ${resource} cannot be computed, because ${requestMilli(template, metric, settings)}. ${outcomeOfFailure(subject, metric, template)}.`,
      hint: gap.kind === "no-request" && stray ? `${stray.field.name} does not count. ${stray.hint}` : hint,
    };
  });
}

function requestFix(
  gap: RequestGap,
  { resource = "", container }: MetricSpec,
  workload: WorkloadManifest,
  { containers }: PodTemplate,
): { field?: Field; hint: string } {
  if (gap.kind === "no-container") return { hint: `Name one of: ${containers.map(({ name }) => name).join(", ")}.` };
  if (resource !== "cpu" && resource !== "memory")
    return {
      hint: "The resource metrics are cpu and memory, in lower case. For anything else, use a Pods or External metric.",
    };
  if (gap.kind !== "no-request") return { hint: `Set resources.requests.${resource} above 0.` };
  const { injected } = workload;
  if (gap.container === injected?.container.name) {
    const annotation = `sidecar.istio.io/proxy${resource === "cpu" ? "CPU" : "Memory"}`;
    return {
      field: injected.field,
      hint: `Add the annotation ${annotation}. If any of the proxy's resources is set by an annotation, Istio applies none of its defaults.`,
    };
  }
  const others = container === undefined && containers.some(({ requestsMilli }) => requestsMilli[resource]);
  return {
    field: containerFields(workload)
      .find((field) => field.get("name").text === gap.container)
      ?.get("resources", "requests"),
    hint: `Set resources.requests.${resource} on container ${gap.container}${others ? ", or target one container with a ContainerResource metric" : ""}.`,
  };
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
  const { minReplicas, maxReplicas: stated } = autoscaler.policy.hpa;
  // A cron trigger asks for its own count and no more.
  const asked = autoscaler.metrics.map(({ trigger }) => trigger?.cron?.desiredReplicas ?? Infinity);
  const maxReplicas = autoscaler.policy.keda?.modifiers ? stated : Math.min(stated, maxOf(asked, minReplicas));
  const least = autoscaler.policy.keda?.idleReplicaCount ?? autoscaler.policy.keda?.minReplicaCount ?? minReplicas;
  if (replicas === least && replicas === maxReplicas) return [];
  const effect =
    replicas < maxReplicas
      ? `At ${maxReplicas < stated ? "the scheduled count" : "the maximum"} of ${maxReplicas}, that stops ${plural(maxReplicas - replicas, "pod")} at once`
      : `At the minimum of ${least}, that starts ${plural(replicas - least, "pod")} at once`;
  return [
    {
      field: workload.object.field.get("spec", "replicas"),
      message: `Each apply resets ${titleOf(workload.object)} to ${plural(replicas, "replica")}, whatever ${autoscaler.name} has chosen. ${effect}.`,
      hint: "Remove `replicas`. If you use client-side apply, first remove it with `kubectl apply edit-last-applied`. Otherwise the next apply sets the count to 1.",
    },
  ];
}

export function selectorOverlap(subject: Subject): Finding[] {
  const { autoscaler, workload, objects } = subject;
  if (!workload) return [];
  const selector = workload.object.field.get("spec", "selector");
  if (selector.get("matchLabels").keys.length + selector.get("matchExpressions").items.length === 0) return [];
  const matched = indexOf(objects)
    .selectedBy(selector, workload.object)
    .filter(({ object, pod }) => {
      // In a dump, ReplicaSets and pods have an owner, which stands for them. A Rollout may borrow its template.
      const owned =
        object.field.get("metadata", "ownerReferences").present && /^(Pod|ReplicaSet|Job)$/.test(object.kind);
      return !owned && !isSameObject(object, workload.object) && pod.value !== workload.podField.value;
    });
  if (matched.length === 0) return [];
  const counts = autoscaler.policy.hpa.metrics.find((metric) => isPerPod(metric) || metric.targetType === "Value");
  const effect = counts
    ? `${autoscaler.name} counts those pods too when it compares ${counts.name} with its target of ${formatTarget(counts)}`
    : `${autoscaler.name} stops with AmbiguousSelector if another HPA selects them too`;
  return [
    {
      field: selector,
      message: `This selector also matches the pods of ${listOf(matched, ({ object }) => titleOf(object))}. ${failureFrom(matched, subject) ?? effect}.`,
      hint: "Change the labels of the other pods, or select on a label that only this workload has. A selector cannot be edited, so a new one means that you recreate the workload.",
    },
  ];
}

/** The HPA needs a request from every pod that the selector matches, whoever owns it. */
function failureFrom(matched: PodOwner[], subject: Subject): string | undefined {
  const { autoscaler, objects, settings } = subject;
  for (const metric of autoscaler.policy.hpa.metrics.filter(({ targetType }) => targetType === "Utilization")) {
    const templateIn = (pod: Field): PodTemplate => readPodTemplate(pod.get("spec"), settings, new Problems());
    const lacking = matched.find(({ object, pod }) => {
      const gap = findRequest(templateIn(pod), metric, settings);
      return (
        typeof gap !== "number" &&
        gap.kind === "no-request" &&
        !hasDefaultRequest(metric.resource ?? "", object, objects)
      );
    });
    if (lacking)
      return `The pods of ${titleOf(lacking.object)} have no ${metric.resource} request, so the metric fails with "missing request for ${metric.resource}". While one of them exists, ${outcomeOfFailure(subject, metric, templateIn(lacking.pod))}`;
  }
  return undefined;
}

export function preStopUsesUpGrace({ workload, settings }: AnySubject): Finding[] {
  if (!workload) return [];
  const grace = workload.gracePeriodSeconds ?? 30;
  return workload.spec.template.containers.flatMap(({ name }) => {
    const hook = readPreStop(workload, name, settings, new Problems());
    if (!hook || hook.seconds === 0 || hook.seconds < grace) return [];
    // The API server refuses a longer sleep action, and that is reported as an error.
    if (hook.seconds > grace && hook.field.get("sleep").present) return [];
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
  const template = templateOf(workload);
  const { hpa } = autoscaler.policy;
  return hpa.metrics.flatMap((metric) => {
    const counted = template.containers.filter(({ name }) => (metric.container ?? name) === name);
    const ofContainers = counted.reduce((total, { limitsMilli }) => total + (limitsMilli.cpu || Infinity), 0);
    const limit = Math.min(ofContainers, template.limitsMilli?.cpu || Infinity);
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
      field: (container && limit === ofContainers ? container : workload.podField.get("spec")).get(
        "resources",
        "limits",
        "cpu",
      ),
      message: `A CPU limit of ${limit}m keeps usage at or below ${formatLevel(metric, mostMilli / 1000)}, but the target of ${formatTarget(metric)} adds a pod only from ${formatLevel(metric, up.milli / 1000)}. Pods are throttled, and CPU never scales them up.`,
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
      message: `With ${key}: ${field.value}, no pod can be evicted while ${autoscaler.name} is at ${plural(pods, "replica")}. Node drains and upgrades have to wait until the count rises.`,
      hint:
        key === "minAvailable"
          ? "Use maxUnavailable: 1 instead, or raise the minimum above the number of pods that must stay available."
          : "Set maxUnavailable to 1 or more.",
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

export function graceCut({ workload, objects, run }: AnySubject): Finding[] {
  const nodes = run?.scenario.cluster.nodes;
  const cut = nodes ? (nodes.maxGraceSeconds ?? Infinity) : NODE_DRAIN_SECONDS;
  const grace = workload?.gracePeriodSeconds ?? 0;
  // With Karpenter among the manifests, cluster-autoscaler is not what removes nodes.
  const karpenter = nodes ? nodes.autoscaler === "karpenter" : nodePoolsIn(indexOf(objects)).length > 0;
  if (!workload || karpenter || grace <= cut || workload.spec.protectedFrom.includes("cluster-autoscaler")) return [];
  return [
    {
      field: workload.podField.get("spec", "terminationGracePeriodSeconds"),
      message: `When cluster-autoscaler removes a node, it kills pods after ${cut} s, not ${grace} s.`,
      hint: 'Annotate the pods with cluster-autoscaler.kubernetes.io/safe-to-evict: "false", or raise its --max-graceful-termination-sec.',
    },
  ];
}
