// Pulls one autoscaler's history from Prometheus, as plain data. It writes nothing, and keeps nothing between calls.

import type { Risks } from "../../checks/risks/counts.js";
import { risksOf } from "../../checks/risks/counts.js";
import type { Chosen } from "../../draft/choose.js";
import { known, manifestsEntry } from "../../draft/entries.js";
import type { Autoscaler } from "../../input/manifest/autoscaler.js";
import { readAutoscaler } from "../../input/manifest/autoscalers.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { NEWEST, setupOf } from "../../input/manifest/setup.js";
import type { Span } from "../../input/recording/series.js";
import { editsOf, type Settings } from "../../input/scenario/overrides.js";
import { withEdits } from "../../input/scenario/selection.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError, Problems } from "../../messages/problems.js";
import type { PolicyHistory, SeriesRole } from "../../sources/history.js";
import { Prometheus } from "../../sources/prometheus/client.js";
import { type HistoryOptions, historyOf } from "../../sources/prometheus/history.js";
import type { Server } from "../../sources/prometheus/server.js";
import { type PulledModel, pulledScenario } from "./scenario.js";
import { scenarioEdits } from "./settings.js";

export interface PullOptions extends HistoryOptions {
  server: Server;
  /** What the user knows, by the keys of `--set`. */
  set: Settings;
}

export interface PulledRecording extends PulledModel {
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
    const setup = setupOf(editedAutoscaler(object, objects, options.set, problems), objects, problems);
    problems.throwIfErrors();
    const history = await historyOf(new Prometheus(options.server, problems), setup, options, problems);
    const { span, replicas, traffic, policy } = history;
    const model = pulledScenario(history, setup, policy.span, scenarioEdits(options.set), problems);
    const head = model.entries.some(({ path }) => path[0] === "name") ? [] : [known("name", name)];
    const recording = {
      ...model,
      // The recording belongs to the manifests as they are now, so it keeps a copy and not a path.
      entries: [...head, ...model.entries, manifestsEntry(setup.objects.map(inlineCopy))],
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

/** With the `hpa.` settings made. */
export function editedAutoscaler(
  object: KubeObject,
  objects: KubeObject[],
  set: Settings,
  problems: Problems,
): Autoscaler {
  const edits = editsOf(set).flatMap((edit) => (edit.path[0] === "hpa" ? [{ ...edit, path: edit.path.slice(1) }] : []));
  const read = (version: KubeObject): Autoscaler | undefined => readAutoscaler(version, objects, NEWEST, problems);
  const autoscaler = withEdits(read(object), edits, read, { problems });
  if (!autoscaler) throw new InputError(problems.errors);
  return autoscaler;
}
