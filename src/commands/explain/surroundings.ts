// What the workload, its pods and lint add to an HPA's status.

import { Field } from "../../input/files/field.js";
import type { LiveHpa } from "../../input/kubectl/live-hpa.js";
import type { ClusterView } from "../../input/kubectl/paste.js";
import { podOf } from "../../input/kubectl/pods.js";
import type { ShownPod } from "../../input/kubectl/types.js";
import type { Autoscaler } from "../../input/manifest/autoscaler.js";
import { sameNamespace, selects } from "../../input/manifest/objects.js";
import { readPodTemplate } from "../../input/manifest/pod-template.js";
import { findWorkload, readWorkload } from "../../input/manifest/workload.js";
import type { KnownPods } from "../../lint/ask-controller.js";
import { Peers } from "../../lint/peers.js";
import { RULES } from "../../lint/rules.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { Problems } from "../../messages/problems.js";
import type { ControllerSettings } from "../../models/hpa/spec.js";
import { type PodTemplate, requestMilli } from "../../models/pods/template.js";

export interface Surroundings {
  /** Unset if the input has none of the pods that the HPA selects. */
  known?: KnownPods;
  counts: PodCounts | null;
  /** The workload's `status.replicas`, by which a total is divided. */
  existingReplicas?: number;
  /** Set if the workload says that fewer pods are ready than it wants. */
  readyReplicas?: number;
  findings: Diagnostic[];
}

export interface PodCounts {
  ready: number;
  unready: number;
  pending: number;
  terminating: number;
  failed: number;
  /** Running, but not listed by `kubectl top`. */
  withoutSample: number;
  /** The names of selected pods that belong to something else. */
  foreign: string[];
}

/** The lint rules that bear on the present count. The second kind needs to know which metrics the HPA has. */
const WORKLOAD_RULES = [
  "duplicate-autoscaler",
  "replicas-zero",
  "replicas-set",
  "selector-overlap",
  "target-not-found",
  "target-not-scalable",
  "container-port-zero",
];
const METRIC_RULES = [
  "missing-request",
  "target-unit",
  "target-type-mismatch",
  "value-target-on-backlog",
  "memory-target",
  "cpu-limit-too-low",
];
/** What a Deployment adds to its name to name a ReplicaSet. It is never a word. */
const HASH = String.raw`(?:-(?:[b-df-hj-np-tv-z]{6,10}|(?=[a-z]*\d)[a-z\d]{5,10}))?`;
const OWNER_SUFFIX = new RegExp(`^${HASH}$`);
const POD_SUFFIX = new RegExp(String.raw`^${HASH}(?:-[a-z\d]{5}|-\d+)$`);

export function surroundingsOf(
  all: LiveHpa[],
  view: ClusterView,
  settings: ControllerSettings,
): (live: LiveHpa) => Surroundings {
  const { objects } = view;
  const peers = new Peers(
    all.map(({ autoscaler }) => autoscaler),
    objects,
  );
  const manifests = objects.flatMap((object) => podOf(object) ?? []);
  const pods = [...view.pods, ...manifests];
  const sampled = new Set(view.sampledPods);
  return ({ autoscaler, shown }) => {
    const { name } = autoscaler.scaleTargetRef;
    const object = findWorkload(autoscaler, objects);
    const workload = object && readWorkload(object, objects, settings, new Problems());
    const selector = object?.field.get("spec", "selector");
    const isOwn = ({ owner, name: pod }: ShownPod): boolean =>
      (owner ?? pod).startsWith(name) && (owner ? OWNER_SUFFIX : POD_SUFFIX).test((owner ?? pod).slice(name.length));
    const isSelected = (pod: ShownPod): boolean =>
      selector?.present && pod.labels ? selects(selector, new Field(pod.labels, selector.origin)) : isOwn(pod);
    const listed = pods.filter((pod) => sameNamespace(pod, autoscaler.object) && isSelected(pod));
    // A watch lists a pod again each time that it changes.
    const selected = [...new Map(listed.map((pod) => [pod.name, pod])).values()];
    const listsSamples = selected.some((pod) => sampled.has(pod.name));
    const known = selected.map((pod) => ({ ...pod, sampled: !listsSamples || sampled.has(pod.name) }));
    const counts = known.length > 0 ? countPods(known, isOwn) : null;

    const row = view.workloads.findLast((other) => other.name === name && sameNamespace(other, autoscaler.object));
    const status = object?.field.get("status");
    const [wanted, existing] = [workload?.replicas ?? row?.replicas ?? 0, status?.get("replicas").integer];
    const ready = existing ? (status?.get("readyReplicas").integer ?? 0) : row?.readyReplicas;
    const guessed = shown && (shown.metrics.length === 0 || shown.metrics.some((metric) => metric.name === undefined));
    const rules = RULES.filter(
      (rule) => WORKLOAD_RULES.includes(rule.name) || (!guessed && METRIC_RULES.includes(rule.name)),
    );
    const findings = rules.flatMap(({ name: code, severity, check }) =>
      (check?.({ autoscaler, workload, peers, objects, settings }) ?? []).map(({ field, message, hint }) => ({
        severity,
        code,
        message,
        hint,
        at: field.place,
      })),
    );
    return {
      known: counts ? known : undefined,
      counts,
      existingReplicas: existing || undefined,
      readyReplicas: ready !== undefined && ready < wanted ? ready : undefined,
      findings:
        findings.some(({ code }) => code === "missing-request") || guessed
          ? findings
          : [...findings, ...missingRequests(selected, autoscaler, settings)],
    };
  };
}

/** A running pod can have an injected sidecar that its workload's manifest lacks. */
function missingRequests(pods: ShownPod[], { policy }: Autoscaler, settings: ControllerSettings): Diagnostic[] {
  const templates = pods.flatMap(({ object }) =>
    object ? { object, template: readPodTemplate(object.field.get("spec"), settings, new Problems()) } : [],
  );
  return policy.hpa.metrics.flatMap((metric): Diagnostic[] => {
    const whyOf = (template: PodTemplate): number | string => requestMilli(template, metric, settings);
    const lacking = templates.find(
      ({ template }) => template.containers.length > 0 && typeof whyOf(template) === "string",
    );
    if (metric.targetType !== "Utilization" || !lacking) return [];
    const message = `In the pod ${lacking.object.name}, ${whyOf(lacking.template)}, so the HPA cannot compute ${metric.name}.`;
    const hint = `Set resources.requests.${metric.resource} on every container, injected sidecars too.`;
    return [{ severity: "error", code: "missing-request", message, hint, at: lacking.object.field.place }];
  });
}

function countPods(pods: KnownPods, isOwn: (pod: ShownPod) => boolean): PodCounts {
  const live = pods.filter(({ deleting, phase }) => !deleting && phase !== "Failed");
  const running = live.filter(({ phase }) => phase === "Running");
  const terminating = pods.filter(({ deleting }) => deleting).length;
  return {
    ready: running.filter(({ ready }) => ready).length,
    unready: running.filter(({ ready }) => !ready).length,
    pending: live.length - running.length,
    terminating,
    failed: pods.length - live.length - terminating,
    withoutSample: running.filter(({ sampled }) => !sampled).length,
    foreign: live.filter((pod) => !isOwn(pod)).map(({ name }) => name),
  };
}
