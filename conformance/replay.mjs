// Replays recordings of the real binaries through the product's own manifest reader and controller.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Field } from "../dist/input/files/field.js";
import { readHpa } from "../dist/input/manifest/hpa.js";
import { objectsIn } from "../dist/input/manifest/objects.js";
import { readPodTemplate } from "../dist/input/manifest/pod-template.js";
import { parseKubernetesMinor, parseQuantityMilli } from "../dist/input/units.js";
import { Problems } from "../dist/messages/problems.js";
import { HpaController } from "../dist/models/hpa/controller.js";
import { conditionStatus } from "../dist/models/hpa/decision.js";
import { scaleDownOrder } from "../dist/models/pods/scale-down-order.js";

export function readRecording(path) {
  const bytes = readFileSync(path);
  const text = (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString();
  return text
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map((line) => JSON.parse(line));
}

const fieldOf = (value) => new Field(value, { locate: () => ({ file: "recording" }) });
const sumOf = (quantities) => quantities.reduce((total, quantity) => total + parseQuantityMilli(quantity), 0);

function admit(manifest, release) {
  const problems = new Problems();
  return { autoscaler: readHpa(objectsIn([fieldOf(manifest)], problems)[0], release, problems), problems };
}

/** The controller's decision at each sync of a case. */
export function decide({ kubernetes, controller: flags, hpa, podSpec, syncs }) {
  const settings = { ...flags, featureGates: flags.featureGates ?? {}, minor: parseKubernetesMinor(kubernetes) };
  const { autoscaler, problems } = admit(hpa, settings);
  const template = readPodTemplate(fieldOf(podSpec), settings, problems);
  problems.throwIfErrors();
  const names = new Map(autoscaler.metrics.map(({ spec, query }) => [spec, query.name]));
  const controller = new HpaController(autoscaler.policy.hpa, settings, template);
  return syncs.map((sync) =>
    controller.sync({
      seconds: sync.at,
      currentReplicas: sync.scale.spec,
      existingReplicas: sync.scale.status,
      pods: sync.pods.map(({ phase, ready, deleting = false, startedAt, readyChangedAt }) => ({
        phase,
        ready,
        deleting,
        startedAtSeconds: startedAt,
        readyChangedAtSeconds: readyChangedAt,
      })),
      read: (metric) => answer(sync, metric, names.get(metric)),
    }),
  );
}

/** What the recorded metric APIs answered. */
function answer({ failing = [], pods, object, external }, { type, resource, container }, name) {
  const error = { kind: "error", why: "its API failed" };
  if (failing.includes(resource ? "resource" : name)) return error;
  if (type === "External" || type === "Object") {
    const series = [(type === "External" ? external : object)?.[name] ?? []].flat();
    return series.length > 0 ? { kind: "total", milli: sumOf(series), ageSeconds: 0 } : error;
  }
  const samples = pods.map(({ usage, metrics }) => {
    if (type === "Pods")
      return metrics?.[name] === undefined
        ? undefined
        : { milli: sumOf([metrics[name]]), atSeconds: 0, windowSeconds: 0 };
    const used = Object.entries(usage?.containers ?? {})
      .filter(([key]) => (container ?? key) === key)
      .map(([, amounts]) => amounts[resource]);
    return used.length === 0 || used.includes(undefined)
      ? undefined
      : { milli: sumOf(used), atSeconds: usage.at, windowSeconds: usage.window };
  });
  return { kind: "pods", samples, ageSeconds: 0 };
}

/** A decision in the form of a recorded `result`. */
export function resultOf({ desired, conditions }) {
  const set = Object.entries(conditions).filter(([, reason]) => reason !== undefined);
  return {
    replicas: desired,
    conditions: Object.fromEntries(set.map(([type, reason]) => [type, { status: conditionStatus(reason), reason }])),
  };
}

/** The names of the pods that a scale-down case loses. */
export function chooseVictims({ pods, scaleTo }) {
  const candidates = pods.map((pod) => ({
    ...pod,
    scheduled: pod.node !== undefined,
    running: pod.phase === "Running",
    ready: pod.readyForSeconds !== undefined,
    deletionCost: pod.deletionCost ?? 0,
    siblings: pods.filter(({ node }) => node === pod.node).length,
  }));
  return candidates
    .sort(scaleDownOrder(true))
    .slice(0, pods.length - scaleTo)
    .map(({ name }) => name)
    .sort();
}

/** What the product makes of a manifest, and what the server stored, in one form. Null is a refusal. */
export function admissionPair(manifest, version, { spec }) {
  const minor = parseKubernetesMinor(version);
  const { autoscaler } = admit(manifest, { minor, featureGates: {} });
  const ours = autoscaler && {
    ...autoscaler.policy.hpa,
    target: autoscaler.scaleTargetRef,
    metrics: autoscaler.metrics.map(({ spec: { type, container, targetType, targetMilli }, query }) => ({
      type,
      container,
      targetType,
      targetMilli,
      ...query,
    })),
  };
  const theirs = spec && {
    minReplicas: spec.minReplicas,
    maxReplicas: spec.maxReplicas,
    behavior: spec.behavior,
    target: { kind: spec.scaleTargetRef.kind, name: spec.scaleTargetRef.name },
    metrics: spec.metrics.map(storedMetric),
  };
  return JSON.parse(JSON.stringify([ours ?? null, theirs ?? null]));
}

function storedMetric({ type, ...sources }) {
  const { name, container, metric, describedObject, target } = Object.values(sources)[0];
  const fields = { AverageValue: target.averageValue, Utilization: target.averageUtilization, Value: target.value };
  const [targetType, amount] = Object.entries(fields).find(([, value]) => value !== undefined);
  const object = describedObject && { kind: describedObject.kind, name: describedObject.name };
  return {
    type,
    container,
    targetType,
    targetMilli: parseQuantityMilli(amount),
    name,
    ...metric,
    describedObject: object,
  };
}
