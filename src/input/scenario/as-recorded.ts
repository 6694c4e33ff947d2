// A recording was made on pods of one size. Reading it against those that are being tried would change the load with them.

import type { Target } from "../../engine/scenario.js";
import { Problems } from "../../messages/problems.js";
import { buildCluster } from "./cluster.js";
import type { ScenarioDocument } from "./document.js";
import { isWorkload } from "./manifests.js";
import { type LoadOptions, readDocument } from "./read-document.js";
import { buildTarget } from "./target/builder.js";

const built = new WeakMap<ScenarioDocument, Map<string, Target[]>>();

/** The target with the requests, limits and metrics of the scenario's own manifests, or of those with these changes. */
export function targetAsRecorded(target: Target, document: ScenarioDocument, changes: LoadOptions = {}): Target {
  const all = targetsOf(document, changes);
  const recorded = all.length === 1 ? all[0] : all.find(({ name }) => name === target.name);
  if (!recorded) return target;
  const { policy, workload, worker } = recorded;
  if (!workload.requestsKnown) return { ...target, policy };
  const { cpuLimitMillicores, podCpuLimitMillicores } = worker;
  return { ...target, policy, workload, worker: { ...target.worker, cpuLimitMillicores, podCpuLimitMillicores } };
}

/** The document may be incomplete without the flags. That is no fault here, for `resolve` has checked it with them. */
function targetsOf(document: ScenarioDocument, changes: LoadOptions): Target[] {
  const byChanges = built.get(document) ?? new Map<string, Target[]>();
  const key = JSON.stringify(changes);
  const targets =
    byChanges.get(key) ??
    new Problems().attempt(() => {
      const { context, objects, data, selected } = readDocument(document, changes);
      const cluster = buildCluster(data.cluster ?? {}, objects, [], context);
      return selected.map(
        (each) => buildTarget(each, selected, data, cluster, { objects, reference: objects }, context).target,
      );
    }) ??
    [];
  built.set(document, byChanges.set(key, targets));
  return targets;
}

/**
 * Whether the scenario has a workload of its own that the change under test leaves alone. If it has none, the base
 * branch is the best record of what ran.
 */
export function keepsOwnWorkload(document: ScenarioDocument, tested: LoadOptions): boolean {
  const { objects, own } = readDocument(document, tested);
  const testedFiles = new Set(objects.map(({ field }) => field.place.file));
  const isKept = (file: string): boolean => document.paths.includes(file) || !testedFiles.has(file);
  return own.some((object) => isWorkload(object) && isKept(object.field.place.file));
}
