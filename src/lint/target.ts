// The checks on whether an autoscaler's scaleTargetRef reaches a workload.
import { Lookup, remembered } from "../input/manifest/lookup.js";
import { indexOf } from "../input/manifest/object-index.js";
import { fileOf, type KubeObject, sameNamespace } from "../input/manifest/objects.js";
import { readsItsScale } from "./live-status.js";
import type { Peers } from "./peers.js";
import { type Finding, type Subject, titleOf } from "./rule.js";

const WITHOUT_SCALE = ["DaemonSet", "Job", "CronJob", "Pod", "Service"];
const GROUPS = new Map([
  ["Deployment", "apps/v1"],
  ["StatefulSet", "apps/v1"],
  ["ReplicaSet", "apps/v1"],
  ["DeploymentConfig", "apps.openshift.io/v1"],
]);

const groupOf = (apiVersion: string): string => (apiVersion.includes("/") ? apiVersion.split("/")[0] : "");

export function unscalableTarget(subject: Subject): Finding[] {
  const { autoscaler, workload } = subject;
  const { name, object, scaleTargetRef, policy } = autoscaler;
  const reference = object.field.get("spec", "scaleTargetRef");
  const { kind } = scaleTargetRef;
  const written = reference.get("apiVersion").text ?? (policy.keda ? "apps/v1" : "");
  const group = groupOf(written);
  // Other projects have kinds of these names too, in groups of their own.
  if (WITHOUT_SCALE.includes(kind) && ["", "apps", "batch"].includes(group)) {
    const message = `A ${kind} has no replica count to set, so ${name} never scales it (FailedGetScale).`;
    const hint = kind.endsWith("Job")
      ? "To start Jobs for a backlog, use a KEDA ScaledJob."
      : "Name the Deployment or StatefulSet that runs the pods.";
    return [{ field: reference.get("kind"), message, hint }];
  }
  const own = workload?.object.apiVersion;
  // An old Deployment was served in two groups, and a custom kind may share a built-in name.
  const right = own && groupOf(own) !== "extensions" ? own : group.includes(".") ? undefined : GROUPS.get(kind);
  if (!right || groupOf(right) === group || groupOf(own ?? "") === (group || undefined)) return [];
  const [field, hint] = [reference.get("apiVersion"), `Write apiVersion: ${right} in scaleTargetRef.`];
  if (readsItsScale(subject)) {
    const message = `${name} reaches ${titleOf(scaleTargetRef)} through the API group extensions, which stops working from Kubernetes 1.16.`;
    return group === "extensions" ? [{ field, message, hint }] : [];
  }
  const where = group === "" ? "the core API group" : `the API group ${group}`;
  return [
    {
      field,
      message: `${name} looks for ${titleOf(scaleTargetRef)} in ${where}, which has no such kind. It never scales (FailedGetScale).`,
      hint,
    },
  ];
}

/** Two names are near if they have one of these in common: one letter is then added, left out, changed or swapped. */
function spellingsOf(name: string): string[] {
  const plain = name.toLowerCase().replace(/[-_.]/g, "").slice(0, 253);
  // Names that differ in a digit, such as v1 and v2, are usually different workloads.
  const shortened =
    plain.length < 4
      ? []
      : [...plain].flatMap((letter, at) => (/\d/.test(letter) ? [] : plain.slice(0, at) + plain.slice(at + 1)));
  return [plain, ...shortened];
}

const folderOf = (object: KubeObject): string => fileOf(object).replace(/[^/\\]*$/, "");
const UNSCALED = new WeakMap<Peers, Lookup<KubeObject>>();

/** The workloads that no autoscaler names, under their spellings, their file and their folder. */
function unscaledWorkloads({ peers, objects }: Subject): Lookup<KubeObject> {
  return remembered(UNSCALED, peers, () => {
    const lookup = new Lookup<KubeObject>();
    for (const object of objects) {
      const scalable = !WITHOUT_SCALE.includes(object.kind) && !object.field.get("metadata", "ownerReferences").present;
      if (!scalable || !object.field.get("spec", "template", "spec", "containers").present || peers.scales(object))
        continue;
      const keys = [...spellingsOf(object.name), `file ${fileOf(object)}`, `folder ${folderOf(object)}`];
      for (const key of new Set(keys)) lookup.add(key, object.namespace, object);
    }
    return lookup;
  });
}

export function targetNotFound(subject: Subject): Finding[] {
  const { autoscaler, workload, objects } = subject;
  const { object, scaleTargetRef } = autoscaler;
  const { kind, name } = scaleTargetRef;
  // Kustomize can change names and namespaces, and a placeholder can stand for any name.
  if (workload || object.kustomize?.renamed || WITHOUT_SCALE.includes(kind) || /[${<]/.test(name)) return [];
  if (readsItsScale(subject)) return [];
  const unscaled = unscaledWorkloads(subject);
  const usable = (other: KubeObject): boolean =>
    !other.kustomize?.renamed && !/[${<]/.test(other.name) && indexOf(objects).setups.together(other, object);
  const alone = (key: string): KubeObject[] => {
    const found = unscaled.get(key, object.namespace);
    return found.length === 1 && found[0].kind === kind ? [found[0]] : [];
  };
  const related = (other: KubeObject): boolean =>
    other.name.includes(name) || name.includes(other.name) || other.name === object.name;
  const near = [
    ...spellingsOf(name).flatMap((spelling) => unscaled.get(spelling, object.namespace).slice(0, 5)),
    ...unscaled.get(spellingsOf(name)[0]).slice(0, 5),
    ...[`file ${fileOf(object)}`, `folder ${folderOf(object)}`].flatMap(alone).filter(related),
  ].find((other) => usable(other) && (other.kind === kind || (other.name === name && sameNamespace(other, object))));
  if (!near) return [];
  const reference = object.field.get("spec", "scaleTargetRef");
  const key = near.kind !== kind ? "kind" : near.name !== name ? "name" : undefined;
  const outcome = `Unless it is defined elsewhere, ${autoscaler.name} never scales (FailedGetScale).`;
  if (key === undefined) {
    const message = `${titleOf(near)} is in the namespace ${near.namespace}, but ${autoscaler.name} looks for it in its own, ${object.namespace}. ${outcome}`;
    return [{ field: object.field.get("metadata", "namespace"), message, hint: "Put both in the same namespace." }];
  }
  return [
    {
      field: reference.get(key),
      message: `scaleTargetRef names ${titleOf(scaleTargetRef)}, which is not among the manifests, but ${titleOf(near)} is. ${outcome}`,
      hint: `If that is the one you mean, write ${key}: ${near[key]}.`,
    },
  ];
}
