import { type Distribution, meanSeconds } from "../../sim/distribution.js";
import { footprintOf, type PodTemplate } from "./template.js";

export type OnSigterm = "drain" | "exit" | "release" | "ignore";

/** How one pod starts and stops. */
export interface PodSettings {
  /** From getting a node to being ready. */
  startup: Distribution;
  /** No pod is ready sooner than this after its container starts, whatever the draw from `startup`. */
  probeDelaySeconds: number;
  /** The first part of the start-up, spent in phase Pending: pulling the image, init containers. */
  pendingSeconds: number;
  /** How long before it is ready a pod starts to pull from its queue. */
  pullsBeforeReadySeconds: number;
  gracePeriodSeconds: number;
  preStopSeconds: number;
  onSigterm: OnSigterm;
  shutdownSeconds: number;
  /** `busy`: something keeps each pod's deletion cost equal to its busy slots. */
  deletionCost: "none" | "busy";
  /** The probes that wait in line with the requests. Any other always passes. */
  probes: { readiness?: ProbeSettings; liveness?: ProbeSettings };
}

export interface ProbeSettings {
  initialDelaySeconds: number;
  periodSeconds: number;
  timeoutSeconds: number;
  failureThreshold: number;
  successThreshold: number;
  /** A liveness probe's own, in place of the pod's. */
  gracePeriodSeconds?: number;
}

/** Roughly, for it takes the probes' delay as a floor on the mean and not on each draw. */
export function meanStartupSeconds({ startup, pendingSeconds, probeDelaySeconds }: PodSettings): number {
  return Math.max(meanSeconds(startup), probeDelaySeconds && pendingSeconds + probeDelaySeconds);
}

/** A number of pods, or a share of the replicas. */
export type Amount = { count: number } | { percent: number };

export function amountOf(amount: Amount, total: number, round: (value: number) => number): number {
  return "count" in amount ? amount.count : round((amount.percent * total) / 100);
}

export interface RolloutStrategy {
  recreate: boolean;
  maxSurge: Amount;
  maxUnavailable: Amount;
}

/** An Argo Rollout's canary strategy. */
export interface CanaryStrategy {
  steps: CanaryStep[];
  /** Present if a mesh or an ingress splits the traffic. Otherwise the numbers of pods do. */
  routing?: { dynamicStableScale: boolean; minPods: number; scaleDownDelaySeconds: number };
}

/** What holds during one step, whether that step or an earlier one set it. */
export interface CanaryStep {
  weightPercent: number;
  /** The canary's size, if it does not follow the weight. */
  scale?: Amount;
  pause?: number | "untilPromoted";
}

/** The object that an autoscaler scales. */
export interface WorkloadSpec {
  controller: "Deployment" | "OrderedReady" | "Parallel";
  template: PodTemplate;
  /** False if the template is a stand-in, whose requests only give a percentage something to refer to. */
  requestsKnown: boolean;
  strategy: RolloutStrategy;
  canary?: CanaryStrategy;
  minReadySeconds: number;
  disruptionBudget?: { minAvailable: Amount } | { maxUnavailable: Amount };
  /** The node autoscalers that the pod's annotations and volumes keep away from its node. */
  protectedFrom: ("cluster-autoscaler" | "karpenter")[];
  /** Karpenter leaves a pod alone for this long after its start. */
  doNotDisruptSeconds?: number;
  /** `safe-to-evict: "true"`: cluster-autoscaler picks the pod's node without a look at the disruption budget. */
  safeToEvict?: boolean;
}

export function hasRequests({ requestsKnown, template }: WorkloadSpec): boolean {
  const { cpuMillicores, memoryBytes } = footprintOf(template);
  return requestsKnown && cpuMillicores + memoryBytes > 0;
}
