// Pods, from `kubectl get pods`, `kubectl describe pod` or their manifests.
import { isRecord } from "../files/field.js";
import type { KubeObject } from "../manifest/objects.js";
import { AGE } from "./lines.js";
import type { ShownPod } from "./types.js";

const POD_ROW = new RegExp(
  String.raw`^(?:([a-z\d-]+) )?(?:pod/)?([a-z\d][a-z\d.-]*) (\d+)/(\d+) ([A-Z]\S*) \d+(?: \(\S+ ago\))? ${AGE}(?: (.*))?$`,
);
const TOP_ROW = /^(?:[a-z\d-]+ )?([a-z\d][a-z\d.-]*) \d+m \d+[KMG]i$/;
const WORKLOAD_ROW = new RegExp(
  String.raw`^(?:([a-z\d-]+) )?(?:(?:deployment|statefulset)\.\w+/)?([a-z\d][a-z\d.-]*) (\d+)/(\d+)(?: (\d+) \d+)? ${AGE}(?: |$)`,
);
const NOT_STARTED =
  /^(?:Pending|ContainerCreating|PodInitializing|SchedulingGated|Init:|ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer)/;
const ENDED =
  /^(?:Evicted|Failed|Completed|Succeeded|OutOf|ContainerStatusUnknown|UnexpectedAdmissionError|NodeAffinity|Shutdown|Terminated)/;

export function parsePodRow(text: string): ShownPod | undefined {
  const [, namespace, name, ready, containers, status, rest = ""] = POD_ROW.exec(text) ?? [];
  if (!name) return undefined;
  return {
    name,
    namespace,
    labels: /(?:^| )\S+=\S*$/.test(rest) ? labelsIn(rest.split(" ").slice(-1)) : undefined,
    phase: NOT_STARTED.test(status) ? "Pending" : ENDED.test(status) ? "Failed" : "Running",
    ready: status === "Running" && ready === containers,
    deleting: status === "Terminating",
  };
}

/** The name in a row of `kubectl top pods`, which lists the pods that have a sample. */
export function parseTopRow(text: string): string | undefined {
  return TOP_ROW.exec(text)?.[1];
}

export interface WorkloadRow {
  name: string;
  namespace?: string;
  readyReplicas: number;
  replicas: number;
}

/** A row of `kubectl get deployments` or `statefulsets`. */
export function parseWorkloadRow(text: string): WorkloadRow | undefined {
  const [, namespace, name, ready, replicas] = WORKLOAD_ROW.exec(text) ?? [];
  return name ? { name, namespace, readyReplicas: Number(ready), replicas: Number(replicas) } : undefined;
}

/** Labels written as `a=b,c=d`. */
export function labelsIn(texts: string[]): Record<string, string> {
  return Object.fromEntries(
    texts.flatMap((text) => [...text.matchAll(/([\w./-]+)=([\w.-]*)/g)].map(([, key, value]) => [key, value])),
  );
}

/** Undefined for a Pod's manifest that no cluster has run. */
export function podOf(object: KubeObject): ShownPod | undefined {
  const { kind, name, namespace, field } = object;
  const phase = field.get("status", "phase").text;
  if (kind !== "Pod" || !phase) return undefined;
  const condition = field.get("status", "conditions").items.find((item) => item.get("type").text === "Ready");
  const [started, changed] = [field.get("status", "startTime"), condition?.get("lastTransitionTime")].map(
    (time) => Date.parse(time?.text ?? "") / 1000,
  );
  const labels = field.get("metadata", "labels").value;
  return {
    name,
    namespace,
    labels: isRecord(labels) ? labels : undefined,
    owner: field.get("metadata", "ownerReferences", 0, "name").text,
    object,
    phase: phase === "Pending" ? phase : ENDED.test(phase) ? "Failed" : "Running",
    ready: /^true$/i.test(String(condition?.get("status").value)),
    deleting: field.get("metadata", "deletionTimestamp").present,
    readyChangedAfterSeconds: changed >= started ? changed - started : undefined,
  };
}
