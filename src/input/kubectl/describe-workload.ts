// `kubectl describe` of a Deployment, a StatefulSet or a pod, as the manifest that it stands for.
import { textAfter } from "./describe.js";
import type { PastedLine } from "./lines.js";
import { labelsIn } from "./pods.js";

/** Undefined for any other kind. */
export function describedWorkload(lines: PastedLine[]): Record<string, unknown> | undefined {
  const has = (key: string): boolean => textAfter(lines, key) !== undefined;
  const metadata = { name: textAfter(lines, "Name"), namespace: textAfter(lines, "Namespace") };
  if (!metadata.name) return undefined;
  if (has("Node") && has("Status") && has("Containers")) {
    const status = textAfter(lines, "Status")?.split(" ")[0];
    const deleting = status === "Terminating";
    const ready = lines.some(({ text }) => text === "Ready True");
    return {
      apiVersion: "v1",
      kind: "Pod",
      metadata: {
        ...metadata,
        labels: labelsOf(lines),
        deletionTimestamp: deleting ? "set" : undefined,
        ownerReferences: has("Controlled By")
          ? [{ name: textAfter(lines, "Controlled By")?.replace(/.*\//, "") }]
          : undefined,
      },
      spec: { containers: containersOf(lines) },
      status: { phase: deleting ? "Running" : status, conditions: [{ type: "Ready", status: ready }] },
    };
  }
  const kind = has("StrategyType")
    ? "Deployment"
    : has("Update Strategy") && has("Replicas")
      ? "StatefulSet"
      : undefined;
  if (!kind) return undefined;
  const count = (word: string): number | undefined => {
    const digits = new RegExp(String.raw`(\d+) ${word}`).exec(textAfter(lines, "Replicas") ?? "")?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  const start = lines.findIndex(({ text }) => text === "Pod Template:");
  const template = start < 0 ? [] : lines.slice(start);
  return {
    apiVersion: "apps/v1",
    kind,
    // It was read from a cluster, where every workload has `replicas`.
    metadata: { ...metadata, resourceVersion: "0" },
    spec: {
      replicas: count("desired"),
      selector: { matchLabels: labelsIn([textAfter(lines, "Selector") ?? ""]) },
      template: { metadata: { labels: labelsOf(template) }, spec: { containers: containersOf(template) } },
    },
    status: { replicas: count("total"), readyReplicas: count("available") },
  };
}

function labelsOf(lines: PastedLine[]): Record<string, string> {
  const start = lines.findIndex(({ text }) => text.startsWith("Labels:"));
  const end = lines.findIndex(({ text }, index) => index > start && !/^\S+=\S*$/.test(text));
  return start < 0 ? {} : labelsIn(lines.slice(start, end < 0 ? undefined : end).map(({ text }) => text));
}

function containersOf(lines: PastedLine[]): unknown[] {
  const containers: { name: string; resources: Record<string, Record<string, string>> }[] = [];
  const start = lines.findIndex(({ text }) => text === "Containers:");
  let amounts: Record<string, string> | undefined;
  let ended = false;
  for (const [index, { text }] of lines.entries()) {
    if (start < 0 || index <= start || ended) continue;
    ended = /^(?:Volumes|Conditions|Events):/.test(text);
    const isName = /^[a-z\d-]+:$/.test(text) && /^(?:Image|Container ID):/.test(lines[index + 1]?.text ?? "");
    if (isName) containers.push({ name: text.slice(0, -1), resources: {} });
    const amount = /^([a-z][\w./-]*): (\S+)$/.exec(text);
    const resources = containers.at(-1)?.resources ?? {};
    if (/^(?:Limits|Requests):$/.test(text)) amounts = resources[text.slice(0, -1).toLowerCase()] = {};
    else if (amounts && amount) amounts[amount[1]] = amount[2];
    else amounts = undefined;
  }
  // Where the paste ends inside a container, its requests may just be cut off.
  return ended ? containers : containers.slice(0, -1);
}
