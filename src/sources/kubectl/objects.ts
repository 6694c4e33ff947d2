// The autoscalers that run in a cluster, and the objects that bear on them. It never asks for a Secret.

import { attempt, compact, groupBy, omit, pick, uniq } from "es-toolkit";
import pMap from "p-map";
import { z } from "zod";
import { readYaml } from "../../input/files/yaml.js";
import { yamlText } from "../../input/files/yaml-write.js";
import { autoscalerObjects } from "../../input/manifest/autoscalers.js";
import { indexOf } from "../../input/manifest/object-index.js";
import { type KubeObject, objectsIn } from "../../input/manifest/objects.js";
import { plural } from "../../messages/format.js";
import { inputError, type Problems } from "../../messages/problems.js";
import type { Kubectl } from "./kubectl.js";

const ITEM = z.looseObject({
  kind: z.string(),
  metadata: z.looseObject({
    name: z.string(),
    namespace: z.string().optional(),
    labels: z.record(z.string(), z.string()).nullish(),
  }),
});
const REPLY = z.union([
  z.object({ items: z.array(ITEM) }).transform(({ items }) => items),
  ITEM.transform((item) => [item]),
]);
export type Item = z.output<typeof ITEM>;

export interface ClusterObjects {
  objects: KubeObject[];
  /** The kinds of workload that were listed in full, so that one which is not there does not exist. */
  listedKinds: string[];
}

const HPAS = "horizontalpodautoscalers.autoscaling";
const KEDA = ["scaledobjects.keda.sh", "scaledjobs.keda.sh"];
const RELATED = [
  "deployments.apps",
  "statefulsets.apps",
  "rollouts.argoproj.io",
  "services",
  "poddisruptionbudgets.policy",
  "datadogmetrics.datadoghq.com",
  "externalmetrics.metrics.aws",
];

/** Of one type. With no namespace it asks for all. */
export async function itemsOf(
  kubectl: Kubectl,
  type: string,
  namespace: string | undefined,
  ...names: string[]
): Promise<{ items: Item[]; failure?: string }> {
  const where = namespace === undefined ? "--all-namespaces" : `--namespace=${namespace}`;
  const named = names.length > 0 ? ["--ignore-not-found", "--", ...names] : [];
  const { output, failure } = await kubectl.run("get", type, where, "--output=json", ...named);
  if (failure || !output.trim()) return { items: [], failure };
  const items = REPLY.safeParse(attempt(() => JSON.parse(output))[1]).data;
  return items ? { items } : { items: [], failure: "its answer is not a list of objects" };
}

/** Each type has a call of its own, since kubectl gives nothing at all if one of several is unknown or forbidden. */
export async function clusterObjects(
  kubectl: Kubectl,
  stated: string | undefined,
  problems: Problems,
): Promise<ClusterObjects> {
  let [namespace, hpas] = [stated, await itemsOf(kubectl, HPAS, stated)];
  const { failure } = hpas;
  if (failure && stated === undefined) {
    namespace = kubectl.namespace ?? "default";
    hpas = await itemsOf(kubectl, HPAS, namespace);
    if (!hpas.failure)
      problems.warn(
        "one-namespace",
        `Only the namespace ${namespace} is read, because kubectl cannot list them all: ${failure}.`,
        "Pick another with --namespace.",
      );
  }
  if (hpas.failure)
    throw inputError(
      "kubectl-error",
      `kubectl cannot list the autoscalers of ${kubectl.cluster}: ${failure}.`,
      "Check that `kubectl get hpa` works, or pick a --context and a --namespace.",
    );
  // It fails if one extension of the API is down, but still lists the rest.
  const listed = await kubectl.run("api-resources", "--output=name");
  const types = listed.output.split(/\s+/);
  const unread: string[] = [];
  const optional = async (wanted: string[]): Promise<Item[]> => {
    const replies = await pMap(
      wanted.filter((type) => types.includes(type) || !listed.output),
      async (type) => ({ type, ...(await itemsOf(kubectl, type, namespace)) }),
      { concurrency: 4 },
    );
    for (const { type, failure } of replies)
      if (failure)
        problems.warn(
          "unreadable-type",
          `The cluster's ${type} are left out: ${failure}.`,
          "Ask for the right to list them.",
        );
    unread.push(...replies.flatMap(({ type, failure }) => (failure ? type : [])));
    return replies.flatMap(({ items }) => items);
  };

  const autoscalers = objectsFrom([...hpas.items, ...(await optional(KEDA))], problems);
  const where = `${kubectl.cluster}${namespace === undefined ? "" : `, in the namespace ${namespace}`}`;
  if (autoscalers.length === 0)
    throw inputError(
      "no-autoscaler",
      `There is no autoscaler in ${where}.`,
      "Pick another with --context or --namespace.",
    );
  const namespaces = new Set(autoscalers.map((each) => each.namespace));
  const kinds = uniq(autoscalers.map(({ field }) => field.get("spec", "scaleTargetRef", "kind").text ?? "Deployment"));
  const typeOf = (kind: string): string | undefined =>
    [...RELATED, ...types].find((type) => type.startsWith(`${kind.toLowerCase()}s.`));
  const related = await optional(uniq([...RELATED, ...compact(kinds.map(typeOf))]));
  const objects = [
    ...autoscalers,
    ...objectsFrom(
      related.filter(({ kind, metadata }) => namespaces.has(metadata.namespace) || kind === "DatadogMetric"),
      problems,
    ),
    // A namespace's labels say whether pods get a mesh's proxy. Few may read them.
    ...objectsFrom((await itemsOf(kubectl, "namespaces", "default", ...compact([...namespaces]))).items, problems),
  ];
  problems.note("cluster-read", `Found ${plural(autoscalerObjects(objects).length, "autoscaler")} in ${where}.`);
  return {
    objects: [...objects, ...(await configMapsFor(kubectl, autoscalers, objects, problems))],
    listedKinds: kinds.filter((kind) => typeOf(kind) && !unread.some((type) => type === typeOf(kind))),
  };
}

/** Only where a trigger takes a setting, such as its queue's name, from the workload's variables. */
async function configMapsFor(
  kubectl: Kubectl,
  autoscalers: KubeObject[],
  objects: KubeObject[],
  problems: Problems,
): Promise<KubeObject[]> {
  const index = indexOf(objects);
  const wanted = autoscalers.flatMap((object) => {
    const spec = object.field.get("spec");
    if (!spec.get("triggers").items.some((each) => each.get("metadata").keys.some((key) => key.endsWith("FromEnv"))))
      return [];
    const [kind = "Deployment", name = ""] = ["kind", "name"].map((key) => spec.get("scaleTargetRef", key).text);
    const workload = object.kind === "ScaledJob" ? object : index.find(kind, name, object);
    return (workload ? index.podOf(workload).get("spec", "containers").items : [])
      .flatMap((container) => [
        ...container.get("env").items.map((each) => each.get("valueFrom", "configMapKeyRef")),
        ...container.get("envFrom").items.map((each) => each.get("configMapRef")),
      ])
      .flatMap((reference) => reference.get("name").text ?? [])
      .map((map) => ({ map, namespace: object.namespace ?? "default" }));
  });
  const replies = await pMap(
    Object.entries(groupBy(wanted, ({ namespace }) => namespace)),
    ([namespace, own]) => itemsOf(kubectl, "configmaps", namespace, ...uniq(own.map(({ map }) => map))),
    { concurrency: 4 },
  );
  return objectsFrom(
    replies.flatMap(({ items }) => items),
    problems,
  );
}

/** As YAML, so that a message can show the line that it means. */
function objectsFrom(items: Item[], problems: Problems): KubeObject[] {
  return items.flatMap(({ metadata, ...item }) => {
    const name = `<${item.kind} ${compact([metadata.namespace, metadata.name]).join("/")}>`;
    const text = yamlText({
      ...pick(item, ["apiVersion", "kind"]),
      metadata: omit(metadata, ["managedFields"]),
      ...item,
    });
    return objectsIn(readYaml({ name, text }), problems);
  });
}
