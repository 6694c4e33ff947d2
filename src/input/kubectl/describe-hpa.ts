// `kubectl describe hpa`, in the layouts of every release.
import type { Problems } from "../../messages/problems.js";
import type { StatusCondition } from "../manifest/status.js";
import { textAfter } from "./describe.js";
import { parseEvent } from "./events.js";
import { workloadName } from "./hpa-row.js";
import { isCommand, type PastedLine } from "./lines.js";
import type { ShownHpa, ShownMetric } from "./types.js";

const METRIC_START = /^(?:resource \S+ (?:on|of) |"[^" ]+" (?:on |\(target)|<unknown metric type)/;
const RESOURCE = /^resource (\S+)(?: of container "([^"]+)")? on pods ?(\(as a percentage of request\))?$/;
const NAMED = /^"([^"]+)"(?: on (pods|(\w+)\/(\S+)))?(?: \(target (average )?value\))?$/;
const LEVELS = /^(.*): ?(<\w+>|-?[\d.]+\w*|)%?(?: \((\S+)\))? ?\/ ?([\d.]+\w*)%?(?: .*)?$/;
const CONDITION =
  /^(AbleToScale|ScalingActive|ScalingLimited|ScaledToZero):? (True|False|Unknown)\b ?([A-Z]\w+)? ?(.*)$/;

export function describedHpa(lines: PastedLine[], file: string, problems: Problems): ShownHpa {
  const count = (...keys: string[]): number | undefined => {
    const [digits] = keys.flatMap((key) => /^\d+/.exec(textAfter(lines, key) ?? "") ?? []);
    return digits === undefined ? undefined : Number(digits);
  };
  const [, kind, path] = /^(\w+)\/(\S+)/.exec(textAfter(lines, "Reference") ?? "") ?? [];
  const [, current, desired] =
    lines.map(({ text }) => /^\w+ pods: (\d+) current(?: ?\/ ?(\d+) desired)?/.exec(text)).find(Boolean) ?? [];
  const command = isCommand(lines[0])
    ? /describe (?:hpa|horizontalpodautoscaler)[\w.]*[ /]([a-z\d][\w.-]*)/.exec(lines[0].text)
    : null;
  const metrics = lines.flatMap((line, index) => {
    if (!METRIC_START.test(line.text)) return [];
    // A narrow terminal wraps the line.
    const metric = metricOf(line.text) ?? metricOf(`${line.text} ${lines[index + 1]?.text}`);
    const at = { file, line: line.number, excerpt: line.text };
    if (!metric)
      problems.warn("skipped-lines", "This metric cannot be read, and is left out.", "Paste the whole line.", at);
    return [metric];
  });
  const cpu = count("Target CPU utilization");
  if (cpu !== undefined) {
    const level = count("Current CPU utilization")?.toString();
    metrics.push({ name: "cpu", type: "Resource", targetType: "Utilization", target: String(cpu), current: level });
  }
  const maxReplicas = count("Max replicas", "Max pods");
  // Described as autoscaling/v1, an HPA has the rest of its spec in annotations, which kubectl cuts short.
  const annotates = (name: string): boolean =>
    textAfter(lines, "Target CPU utilization") !== undefined &&
    lines.some(({ text }) => text.includes(`autoscaling.alpha.kubernetes.io/${name}`));
  const showsBehavior = maxReplicas !== undefined && current !== undefined && !annotates("behavior");
  return {
    from: "describe",
    at: { file, line: lines[0].number },
    name: textAfter(lines, "Name")?.split(" ")[0] || command?.[1],
    namespace: textAfter(lines, "Namespace")?.split(" ")[0] || undefined,
    reference: kind ? { kind, name: workloadName(path) } : undefined,
    metrics: metrics.filter((metric) => metric !== undefined),
    hiddenMetrics: metrics.filter((metric) => !metric).length + Number(annotates("metrics")),
    minReplicas: count("Min replicas", "Min pods"),
    maxReplicas,
    behavior: behaviorOf(lines) ?? (showsBehavior ? null : undefined),
    currentReplicas: current === undefined ? undefined : Number(current),
    desiredReplicas: desired === undefined ? undefined : Number(desired),
    conditions: lines.flatMap(conditionOf),
    events: lines.flatMap(({ text }) => {
      const { event, hpa } = parseEvent(text) ?? {};
      return event && !hpa ? [event] : [];
    }),
  };
}

function metricOf(text: string): ShownMetric | undefined {
  const [, title = "", shown, usage, target] = LEVELS.exec(text) ?? [];
  const levels = { target, current: /^(?:<|$)/.test(shown) ? undefined : shown, usage };
  const resource = RESOURCE.exec(title.trim());
  if (resource) {
    const [, name, container, percent] = resource;
    const type = container ? "ContainerResource" : "Resource";
    return { name, container, type, targetType: percent ? "Utilization" : "AverageValue", ...levels };
  }
  const [, name, on, kind, object, average] = NAMED.exec(title.trim()) ?? [];
  if (!name) return undefined;
  if (on === "pods") return { name, type: "Pods", targetType: "AverageValue", ...levels };
  const source = kind
    ? { type: "Object" as const, describedObject: { kind, name: object } }
    : { type: "External" as const };
  return { name, ...source, targetType: average ? "AverageValue" : "Value", ...levels };
}

function behaviorOf(lines: PastedLine[]): ShownHpa["behavior"] {
  const behavior: Record<string, Record<string, unknown>> = {};
  let rules: Record<string, unknown> | undefined;
  for (const { text } of lines) {
    const direction = /^Scale (Up|Down):$/.exec(text)?.[1];
    if (direction) rules = behavior[`scale${direction}`] = {};
    if (!rules) continue;
    const window = /^Stabilization Window: (\d+) seconds/.exec(text);
    const select = /^Select Policy: (Max|Min|Disabled)/.exec(text);
    const policy = /Type: (Pods|Percent) Value: (\d+) Period: (\d+) seconds/.exec(text);
    if (window) rules.stabilizationWindowSeconds = Number(window[1]);
    if (select) rules.selectPolicy = select[1];
    if (policy) {
      const added = { type: policy[1], value: Number(policy[2]), periodSeconds: Number(policy[3]) };
      rules.policies = [rules.policies ?? [], added].flat();
    }
  }
  return rules && behavior;
}

function conditionOf({ text }: PastedLine): StatusCondition[] {
  const [, type, status, reason = "", message] = CONDITION.exec(text) ?? [];
  return type ? [{ type, status, reason, message }] : [];
}
