// Finds kubectl's output in a text: as it was printed, or among prompts, fences and the sentences of a chat message.
import type { Place } from "../../messages/diagnostic.js";
import type { Problems } from "../../messages/problems.js";
import { Field } from "../files/field.js";
import type { TextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import { type KubeObject, objectsIn } from "../manifest/objects.js";
import { descriptionsIn, isHpaLine, textAfter } from "./describe.js";
import { describedHpa } from "./describe-hpa.js";
import { describedWorkload } from "./describe-workload.js";
import { bareErrorsIn, type FoundEvent, parseEvent } from "./events.js";
import { type HpaRow, isHpaHeader, namespaceAmong, parseHpaRow, type RowMetric } from "./hpa-row.js";
import { isCommand, isFence, linesOf, type PastedLine } from "./lines.js";
import { parsePodRow, parseTopRow, parseWorkloadRow, type WorkloadRow } from "./pods.js";
import type { ShownHpa, ShownMetric, ShownPod } from "./types.js";

/** All that some files show of a cluster. */
export interface ClusterView {
  objects: KubeObject[];
  /** In the order of the text. */
  hpas: ShownHpa[];
  pods: ShownPod[];
  /** The pods that `kubectl top` lists. */
  sampledPods: string[];
  workloads: WorkloadRow[];
  /** Those that name their HPA. */
  events: FoundEvent[];
}

export function viewOf(objects: KubeObject[]): ClusterView {
  return { objects, hpas: [], pods: [], sampledPods: [], workloads: [], events: [] };
}

/** Undefined if the text is only YAML or JSON, or holds nothing that kubectl prints. */
export function readPaste(file: TextFile, problems: Problems): ClusterView | undefined {
  const all = linesOf(file.text);
  const { manifests, rest } = separateManifests(all);
  const view = viewOf([]);
  const others: PastedLine[] = [];
  for (const line of rest) {
    const { text, number } = line;
    const row = parseHpaRow(text);
    const [pod, sampled, workload, event] = [
      parsePodRow(text),
      parseTopRow(text),
      parseWorkloadRow(text),
      parseEvent(text),
    ];
    if (event?.hpa) view.events.push(event);
    else if (row && !event) view.hpas.push(shownInRow(row, { file: file.name, line: number }));
    else if (pod) view.pods.push(pod);
    else if (sampled) view.sampledPods.push(sampled);
    else if (workload) view.workloads.push(workload);
    else others.push(line);
  }
  for (const lines of descriptionsIn(others)) {
    const described = describedObject(lines);
    const at = { file: file.name, line: lines[0]?.number };
    if (described) view.objects.push(...objectsIn([new Field(described, { locate: () => at })], problems));
    else if (lines.some(isHpaLine)) view.hpas.push(describedHpa(lines, file.name, problems));
  }
  if (!/\b(?:apiVersion|kind)"?:/.test(file.text) && view.hpas.length + view.events.length === 0)
    view.events.push(...bareErrorsIn(others.map(({ text }) => text)));
  const isMarked = rest.some(
    (line) => !line.text.startsWith("#") && (isCommand(line) || isFence(line) || isHpaHeader(line.text)),
  );
  const isQuoted = /^\s*> ?\s*apiVersion:/m.test(file.text);
  if (!isMarked && !isQuoted && Object.values(view).every(({ length }) => length === 0)) return undefined;
  for (const text of manifests)
    view.objects.push(...objectsIn(problems.attempt(() => readYaml({ name: file.name, text })) ?? [], problems));
  return view;
}

function describedObject(lines: PastedLine[]): unknown {
  if (textAfter(lines, "Kind") !== "ScaledObject" || lines.some(({ text }) => text.startsWith("Reference: ")))
    return describedWorkload(lines);
  return {
    kind: "ScaledObject",
    metadata: { name: textAfter(lines, "Name") },
    status: { hpaName: textAfter(lines, "Hpa Name") },
  };
}

/** Each stretch of YAML or JSON as a text of its own, with its lines where they were, and the other lines. */
function separateManifests(lines: PastedLine[]): { manifests: string[]; rest: PastedLine[] } {
  const manifests: string[] = [];
  const rest: PastedLine[] = [];
  for (let index = 0; index < lines.length; ) {
    const { indented } = lines[index];
    if (!/^\s*(?:(?:apiVersion|kind): \S|\{\s*$)|^\{"(?:apiVersion|kind)":.*\}\s*$/.test(indented)) {
      rest.push(lines[index++]);
      continue;
    }
    const margin = indented.search(/\S/);
    const belongs = (line: PastedLine): boolean => {
      const indent = line.indented.search(/\S/);
      if (indent < 0 || indent > margin) return !isFence(line) || indent > margin + 3;
      return indent === margin && /^(?:[a-z]\w*:(?: |$)|- |---|#|\}$)/.test(line.text) && !isCommand(line);
    };
    const start = index++;
    while (index < lines.length && belongs(lines[index])) index++;
    const own = lines.slice(start, index).map((line) => line.indented.slice(margin).replace(/```$/, ""));
    manifests.push("\n".repeat(start) + own.join("\n"));
  }
  return { manifests, rest };
}

function shownInRow(row: HpaRow, at: Place): ShownHpa {
  const { name, reference, minReplicas, maxReplicas, age } = row;
  const metrics = row.metrics.flatMap((metric) => metricInRow(metric, name.startsWith("keda-hpa-")) ?? []);
  return {
    from: "get",
    at,
    name,
    namespace: namespaceAmong(row.before),
    reference,
    metrics,
    hiddenMetrics: row.hiddenMetrics + row.metrics.length - metrics.length,
    minReplicas,
    maxReplicas,
    currentReplicas: row.replicas,
    conditions: [],
    events: [],
    age,
    targetsText: row.metrics.map(({ text }) => text).join(", "),
  };
}

function metricInRow({ resource, current, target, average }: RowMetric, ofKeda: boolean): ShownMetric | undefined {
  if (!target || target.startsWith("<")) return undefined;
  if (target.endsWith("%"))
    return {
      name: resource,
      type: "Resource",
      targetType: "Utilization",
      target: target.slice(0, -1),
      current: current?.replace("%", ""),
    };
  const levels = { target, current };
  if (resource) return { name: resource, type: "Resource", targetType: "AverageValue", ...levels };
  if (average) return { type: "External", targetType: "AverageValue", ...levels };
  // KEDA makes no Pods metrics.
  if (ofKeda) return { type: "External", targetType: "Value", typeAssumed: true, ...levels };
  return { type: "Pods", targetType: "AverageValue", typeAssumed: true, ...levels };
}
