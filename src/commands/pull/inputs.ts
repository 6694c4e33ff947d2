// What `pull` and `scan` start from: the autoscalers, from manifests or from kubectl, and sources that answer.

import { compact, once, pick } from "es-toolkit";
import { type Chosen, chooseAutoscalers } from "../../draft/choose.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { readAnyAutoscaler } from "../../input/manifest/autoscalers.js";
import { type KubeObject, sameNamespace } from "../../input/manifest/objects.js";
import { readObjects } from "../../input/manifest/read.js";
import { NEWEST } from "../../input/manifest/setup.js";
import { inputError, Problems } from "../../messages/problems.js";
import { printDiagnostics } from "../../output/terminal.js";
import { findPrometheus } from "../../sources/kubectl/find-prometheus.js";
import { Kubectl } from "../../sources/kubectl/kubectl.js";
import { clusterObjects } from "../../sources/kubectl/objects.js";
import { PrometheusSource } from "../../sources/prometheus/source.js";
import { type Source, subjectOf } from "../../sources/source.js";
import { type PullFlags, pullOptionsOf } from "./flags.js";
import type { PullOptions } from "./pull.js";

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
  const named = pullOptionsOf(flags);
  const problems = new Problems();
  const given = paths.length > 0 ? { objects: readObjects(paths, problems), listedKinds: [] } : undefined;
  problems.throwIfErrors();
  const kubectl = kubectlFor(flags);
  const { objects, listedKinds } = given ?? (await clusterObjects(await kubectl(), flags.namespace, problems));
  const chosen = chooseAutoscalers(objects, flags.target ?? []).filter(({ object }) => sameNamespace(object, flags));
  if (chosen.length === 0)
    throw inputError(
      "no-autoscaler",
      `There is no autoscaler in the namespace ${flags.namespace}.`,
      "Check --namespace.",
    );
  printDiagnostics(problems.all);

  const autoscalers = compact(chosen.map(({ object }) => readAnyAutoscaler(object, objects, NEWEST, new Problems())));
  return withSources(named, autoscalers, flags, kubectl, async (sources) => {
    const asked = {
      ...pick(flags, ["from", "to", "last", "tenant"]),
      ...pick(named, ["labels", "traffic", "queries", "set"]),
      sources: sources.map(({ identity }) => identity),
      context: named.sources.length === 0 && (await kubectl()).context,
    };
    return use({ objects, chosen, options: { ...named, sources, listedKinds }, asked });
  });
}

/** It is opened only if it is needed. */
export function kubectlFor({ context, timeout }: PullFlags): () => Promise<Kubectl> {
  return once(() => Kubectl.open(context, timeout));
}

/** The sources that the flags name, or else the cluster's own Prometheus. */
export async function withSources<T>(
  { sources: named, span }: PullOptions,
  autoscalers: AnyAutoscaler[],
  flags: PullFlags,
  kubectl: () => Promise<Kubectl>,
  use: (sources: Source[]) => Promise<T>,
): Promise<T> {
  const search = new Problems();
  const found =
    named.length > 0
      ? undefined
      : await findPrometheus(await kubectl(), autoscalers.map(subjectOf), span, flags, search);
  try {
    printDiagnostics(search.all);
    const sources = found ? [new PrometheusSource(found.server)] : named;
    for (const source of sources)
      await source.prepare?.(
        span,
        autoscalers.map(({ object }) => object),
      );
    return await use(sources);
  } finally {
    await found?.close();
  }
}
