// Pulls one autoscaler's history, as plain data. It writes nothing, and keeps nothing between calls.

import { omitBy, pickBy } from "es-toolkit";
import { type Risks, risksOf } from "../../checks/risks/counts.js";
import type { Chosen } from "../../draft/choose.js";
import { type DraftEntry, known, manifestsEntry } from "../../draft/entries.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { readAnyAutoscaler } from "../../input/manifest/autoscalers.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { NEWEST, type Setup, setupOf } from "../../input/manifest/setup.js";
import { editsOf, type Settings } from "../../input/scenario/overrides.js";
import { withEdits } from "../../input/scenario/selection.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError, inputError, Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { type HistoryOptions, historyOf } from "../../sources/combine.js";
import type { History, PolicyHistory, SeriesRole } from "../../sources/history.js";
import type { Source } from "../../sources/source.js";
import { type PulledModel, pulledScenario } from "./scenario.js";
import type { Stated } from "./settings.js";

export interface PullOptions extends HistoryOptions, Pick<Stated, "infersAtLimit"> {
  sources: Source[];
  /** The kinds of workload of which the objects hold all that the cluster has. */
  listedKinds?: string[];
  /** In place of those among the objects. */
  fronts?: Partial<Pick<Setup, "services" | "sharers">>;
  /** What the user knows, by the keys of `--set`. */
  set: Settings;
}

export interface PulledRecording extends PulledModel {
  history: History;
  span: Span;
  stepSeconds: number;
  /** The selector that each series of traffic came from. */
  sources: Partial<Record<SeriesRole, string>>;
  risks: Risks;
  policy: PolicyHistory;
}

export interface Pulled {
  /** The scenario's, and its folder's. */
  name: string;
  autoscaler: { kind: string; name: string; namespace?: string };
  /** Unset if it could not be pulled. The diagnostics then hold an error that says why. */
  recording?: PulledRecording;
  diagnostics: Diagnostic[];
}

/** Bad input and a server's faults are returned as diagnostics, so that one autoscaler stops no other. */
export async function pullAutoscaler(
  { name, object }: Chosen,
  objects: KubeObject[],
  options: PullOptions,
): Promise<Pulled> {
  const problems = new Problems();
  const autoscaler = { kind: object.kind, name: object.name, namespace: object.namespace };
  try {
    const setup = {
      ...setupOf(editedAutoscaler(object, objects, options.set, problems), objects, problems),
      ...options.fronts,
    };
    problems.throwIfErrors();
    const { kind, name: workload } = setup.autoscaler.scaleTargetRef;
    if (!setup.workload && options.listedKinds?.includes(kind))
      throw inputError(
        "missing-workload",
        `Its ${kind} ${workload} does not exist in the cluster, so it scales nothing.`,
        "Delete the autoscaler, or correct its scaleTargetRef.",
      );
    const history = await historyOf(options.sources, setup, options, problems);
    if (!setup.workload)
      problems.warn(
        "missing-workload",
        `Its ${kind} ${workload} is not among the manifests, so the pods' limits, probes and grace period are not known.`,
        "Give its manifest too.",
      );
    const { span, replicas, traffic, policy } = history;
    const model = pulledScenario(history, setup, policy.span, options, problems);
    const head = model.entries.some(({ path }) => path[0] === "name") ? [] : [known("name", name)];
    const recording = {
      history,
      ...model,
      // The recording belongs to the manifests as they are now, so it keeps a copy and not a path.
      entries: [
        ...head,
        ...model.entries,
        ...pulledEntries(history, setup, options),
        manifestsEntry(setup.objects.map(inlineCopy)),
      ],
      span,
      stepSeconds: replicas.stepSeconds,
      sources: Object.fromEntries(Object.entries(traffic.origins).map(([role, { query }]) => [role, query])),
      risks: risksOf(history, setup.autoscaler.policy),
      policy,
    };
    return { name, autoscaler: { ...autoscaler, namespace: history.namespace }, recording, diagnostics: problems.all };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.add(...error.diagnostics);
    return { name, autoscaler, diagnostics: problems.all };
  }
}

/** The copy of the manifests lacks what found the traffic, such as a Service, or a variable with the queue's name. */
function pulledEntries({ traffic }: History, { services, sharers }: Setup, options: HistoryOptions): DraftEntry[] {
  const { name, isPattern, vhost, account } = traffic.queues ? {} : (traffic.queue ?? {});
  const found = omitBy({ queue: isPattern ? undefined : name, vhost, account, ...traffic.choice }, (value) => !value);
  const all = {
    traffic: { ...found, ...options.traffic },
    label: options.labels,
    query: options.queries,
    services,
    sharers,
  };
  const stated = pickBy(all, (each) => Object.keys(each).length > 0);
  const above = ["How the traffic was found, so that `hpa-sim verify` finds the same."];
  return Object.keys(stated).length > 0 ? [{ ...known("pulled", stated), above }] : [];
}

/** With the `hpa.` settings made. */
export function editedAutoscaler(
  object: KubeObject,
  objects: KubeObject[],
  set: Settings,
  problems: Problems,
): AnyAutoscaler {
  const edits = editsOf(set).flatMap((edit) => (edit.path[0] === "hpa" ? [{ ...edit, path: edit.path.slice(1) }] : []));
  const read = (version: KubeObject): AnyAutoscaler | undefined =>
    readAnyAutoscaler(version, objects, NEWEST, problems);
  const autoscaler = withEdits(read(object), edits, read, { problems });
  if (!autoscaler) throw new InputError(problems.errors);
  return autoscaler;
}
