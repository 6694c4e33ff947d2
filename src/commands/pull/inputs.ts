import { compact, once, pick } from "es-toolkit";
import type { Chosen } from "../../draft/choose.js";
import { chooseAutoscalers } from "../../draft/choose.js";
import { readAnyAutoscaler } from "../../input/manifest/autoscalers.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { sameNamespace } from "../../input/manifest/objects.js";
import { readObjects } from "../../input/manifest/read.js";
import { NEWEST } from "../../input/manifest/setup.js";
import { inputError, Problems } from "../../messages/problems.js";
import { printDiagnostics } from "../../output/terminal.js";
import { findPrometheus } from "../../sources/kubectl/find-prometheus.js";
import { Kubectl } from "../../sources/kubectl/kubectl.js";
import { clusterObjects } from "../../sources/kubectl/objects.js";
import { PrometheusSource } from "../../sources/prometheus/source.js";
import type { Subject } from "../../sources/source.js";
import { subjectOf } from "../../sources/source.js";
import type { PullFlags } from "./flags.js";
import { pullOptionsOf } from "./flags.js";
import type { PullOptions } from "./pull.js";

// What `pull` and `scan` start from: the autoscalers, from manifests or from kubectl, and sources that answer.

export interface Inputs {
  objects: KubeObject[];
  chosen: Chosen[];
  options: PullOptions;
  /** Where the history is from, and all that the flags add to it. It holds no credentials. */
  asked: object;
}

/** Whatever is started to reach the cluster ends with `use`. */
export async function withInputs<T>(
  paths: string[],
  flags: PullFlags,
  use: (inputs: Inputs) => Promise<T>,
): Promise<T> {
  const { queries, ...named } = pullOptionsOf(flags);
  const problems = new Problems();
  const given = paths.length > 0 ? { objects: readObjects(paths, problems), listedKinds: [] } : undefined;
  problems.throwIfErrors();
  const kubectl = once(() => Kubectl.open(flags.context, flags.timeout));
  const { objects, listedKinds } = given ?? (await clusterObjects(await kubectl(), flags.namespace, problems));
  const chosen = chooseAutoscalers(objects, flags.target ?? []).filter(({ object }) => sameNamespace(object, flags));
  if (chosen.length === 0)
    throw inputError(
      "no-autoscaler",
      `There is no autoscaler in the namespace ${flags.namespace}.`,
      "Check --namespace.",
    );
  printDiagnostics(problems.all);

  const subjects = (): Subject[] =>
    chosen.flatMap(({ object }) =>
      compact([readAnyAutoscaler(object, objects, NEWEST, new Problems())]).map(subjectOf),
    );
  const search = new Problems();
  const found =
    named.sources.length > 0 ? undefined : await findPrometheus(await kubectl(), subjects(), named.span, flags, search);
  try {
    printDiagnostics(search.all);
    const sources = found ? [new PrometheusSource(found.server, queries)] : named.sources;
    for (const source of sources)
      await source.prepare?.(
        named.span,
        chosen.map(({ object }) => object),
      );
    const asked = {
      ...pick(flags, ["from", "to", "last", "tenant"]),
      ...pick(named, ["labels", "traffic", "set"]),
      queries,
      sources: sources.map(({ identity }) => identity),
      context: found && (await kubectl()).context,
    };
    return await use({ objects, chosen, options: { ...named, sources, listedKinds }, asked });
  } finally {
    await found?.close();
  }
}
