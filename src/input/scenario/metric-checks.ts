// What can be wrong with a metric's entry under `metrics`, or with the lack of one.
import type { Target } from "../../engine/scenario.js";
import type { Problems } from "../../messages/problems.js";
import { isPerPod } from "../../models/hpa/spec.js";
import { type Field, formatPath } from "../files/field.js";
import type { AnyAutoscaler, DeclaredMetric } from "../manifest/autoscaler.js";
import type { MetricData, ScenarioData } from "./schema.js";

export function checkEntry(
  { spec, trigger }: DeclaredMetric,
  data: MetricData,
  field: Field,
  closed: boolean,
  problems: Problems,
): boolean {
  const before = problems.errors.length;
  const refuse = (key: string, message: string, hint: string): void =>
    problems.error("invalid-source", message, hint, field.get(key).place);
  const replayed = data.replay !== undefined;
  if (replayed && data.measure) refuse("measure", `${spec.name} has both replay and measure.`, "Keep one.");
  if (data.measure && !closed)
    refuse(
      "measure",
      "A measure needs a closed loop, and this scenario has no load.",
      "Add `load` and `work`, or give the metric a `replay`.",
    );
  if (data.measure && spec.resource)
    refuse(
      "measure",
      `${spec.resource} comes from the work itself.`,
      "Remove `measure`, and state work.cpu or work.memory.",
    );
  if (spec.resource && !replayed && data.scale !== undefined)
    refuse(
      "scale",
      `${spec.resource} comes from the work itself, and has no \`scale\`.`,
      `Change work.${spec.resource}.`,
    );
  if (replayed && data.scale !== undefined)
    refuse("scale", "`scale` can be used here only with `measure`.", "Put it on the term inside `replay`.");
  if (data.recordedReplicas !== undefined && !(replayed && isPerPod(spec))) {
    refuse(
      "recordedReplicas",
      "recordedReplicas can be used only with a replayed per-pod metric.",
      "Remove it: an External or Object metric is replayed as its total.",
    );
  }
  if (data.recordedRequest !== undefined && !(replayed && spec.resource))
    refuse("recordedRequest", "recordedRequest can be used only with replayed CPU or memory.", "Remove it.");
  if ((data.target ?? data.activation) !== undefined && (!trigger || trigger.cron || isPerPod(spec))) {
    refuse(
      data.target === undefined ? "activation" : "target",
      `The target of ${spec.name} comes from its manifest.`,
      "Change it there, or with --set hpa.target=...",
    );
  }
  return problems.errors.length === before;
}

export function reportMissingReplicas({ spec }: DeclaredMetric, field: Field, problems: Problems): void {
  const message = `${spec.name} is a value per pod, so replaying it needs recordedReplicas.`;
  const hint = `Say how many pods it was measured on, as a number or a signal: ${formatPath([...field.path, "recordedReplicas"])}=2, in the scenario or with --set.`;
  problems.error("invalid-source", message, hint, field.get("replay").place);
}

export function checkUsage({ spec, field }: DeclaredMetric, { worker, workload }: Target, problems: Problems): void {
  const key = spec.resource === "cpu" ? "cpuMillicores" : "memoryBytes";
  const works = (spec.container ?? worker.container) === worker.container;
  const sidecars = worker.sidecars.filter(({ name }) => (spec.container ?? name) === name);
  if ([...(works ? [worker.perSlot, worker.idle] : []), ...sidecars].every((use) => use[key] === 0)) {
    const own = spec.resource === "cpu" ? "work.cpu" : "work.memory or work.idleMemory";
    const keys = works ? own : `work.container if ${spec.container} does the work, or else its use under work.sidecars`;
    problems.warn(
      "no-usage",
      `The autoscaler reads ${spec.resource}, but ${works ? "the work" : `container ${spec.container}`} uses none, so it always sees 0.`,
      `State ${keys}.`,
      field.place,
    );
  }
  if (spec.targetType === "Utilization" && !workload.requestsKnown) {
    problems.error(
      "missing-requests",
      `A utilization is a share of the pod's ${spec.resource} request, which is not known.`,
      `Add the workload's manifest, or state pods.requests.${spec.resource}.`,
      field.place,
    );
  }
}

export function reportMissing(
  { spec, field }: DeclaredMetric,
  autoscaler: AnyAutoscaler,
  scenario: ScenarioData,
  closed: boolean,
  problems: Problems,
): void {
  const name = /^[\w-]+$/.test(spec.name) ? spec.name : JSON.stringify(spec.name);
  const source = closed
    ? "measure: backlog"
    : `replay: [{ file: data.csv }]${isPerPod(spec) ? ", recordedReplicas: 2" : ""}`;
  const given = Object.keys(scenario.metrics ?? {}).filter(
    (key) => !autoscaler.metrics.some((metric) => metric.spec.name === key),
  );
  const hint = `Add \`metrics: { ${name}: { ${source} } }\`, or pass --metric NAME=FILE.${given.length > 0 ? ` The scenario names ${given.join(", ")}.` : ""}`;
  problems.error("missing-source", `The metric ${spec.name} has no source.`, hint, field.place);
}

/** KEDA's SQS scaler adds two of CloudWatch's series, and people export the better known one. */
export function checkReplayed({ trigger, field }: DeclaredMetric, series: string[], problems: Problems): void {
  if (trigger?.measure !== "backlog" || series.length !== 1 || !series[0].includes("MessagesVisible")) return;
  const message = "This trigger counts messages in flight too, but the recording has only the visible ones.";
  const hint = "Export ApproximateNumberOfMessagesNotVisible as well, and add the two with `sum: true`.";
  problems.warn("partial-recording", message, hint, field.place);
}
