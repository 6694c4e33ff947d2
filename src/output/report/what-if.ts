// Turns a reader's changes into a manifest, a command and a scenario. It runs in the page, so it uses no Node API.
// The scenario takes its policy from the changed manifest, through the CLI's own reader, so the two cannot disagree.

import { estimateMessages } from "../../engine/estimate.js";
import { formatNumber } from "../../engine/format.js";
import { type AutoscalerPolicy, boundsOf, triggersOf } from "../../engine/policy.js";
import type { Cluster, Scenario } from "../../engine/scenario.js";
import { rowCount } from "../../engine/timeline.js";
import { inputError, Problems } from "../../input/diagnostics.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { readAnyAutoscaler } from "../../input/manifest/autoscalers.js";
import { editManifest } from "../../input/manifest/edits.js";
import { type KubeObject, objectsIn } from "../../input/manifest/objects.js";
import { manifestText } from "../../input/manifest/write.js";
import { editsOf, parseValue } from "../../input/scenario/overrides.js";
import { parseDuration, parseNumber } from "../../input/units.js";
import { readYaml } from "../../input/yaml.js";
import { sum } from "../../sim/statistics.js";
import { shellQuote } from "../terminal.js";

/** What a report carries for the what-if. */
export interface Basis {
  /** Left out if its recordings would not fit in the report. */
  scenario?: Scenario;
  cluster: Cluster;
  targets: { manifest: string; policy: AutoscalerPolicy; startsAtMinimum: boolean }[];
  controls: Control[];
  seeds: number;
  varyPhase: boolean;
  command: string;
}

/** One field of the form. */
export interface Control {
  /** As `--set` takes it. */
  key: string;
  label: string;
  value: string;
  /** The target whose manifest it edits. */
  target?: number;
}

export interface WhatIf {
  changed: boolean;
  /** Those that were changed. */
  manifests: string[];
  notes: string[];
  command: string;
  scenario?: Scenario;
}

export const GRACE_KEY = "pods.gracePeriod";
export const LOAD_KEY = "loadScale";

/** Each takes a browser some seconds. */
const MOST_MESSAGES = 50_000_000;
const MOST_SYNCS = 1_000_000;

/** Why the page will not simulate this, if it will not. */
export function tooLarge(scenario: Scenario | undefined, seeds: number): string | undefined {
  if (!scenario) return "its recordings do not fit in a report";
  const { targets } = scenario;
  const messages = seeds * sum(estimateMessages(scenario));
  const syncs = seeds * targets.length * rowCount(scenario);
  const over = (count: number, most: number, what: string): string | undefined =>
    count > most
      ? `it has about ${formatNumber(Number(count.toPrecision(2)))} ${what}${seeds > 1 ? ` over ${seeds} seeds` : ""}, and the page stops at ${formatNumber(most)}`
      : undefined;
  return over(messages, MOST_MESSAGES, "messages") ?? over(syncs, MOST_SYNCS, "syncs");
}

/** `values` goes with `basis.controls`. Throws an InputError for what the cluster would refuse. */
export function whatIf(basis: Basis, values: string[]): WhatIf {
  const changes = basis.controls.flatMap((control, index) => {
    const text = values[index].trim();
    if (text === "" && control.value !== "") throw inputError("invalid-value", `${control.label} is empty.`);
    return text === control.value ? [] : [{ ...control, text }];
  });
  const edited = basis.targets.map((target, index) => {
    const own = changes.filter((change) => change.target === index);
    return own.length > 0 ? editedAutoscaler(target, own, basis.cluster) : undefined;
  });
  const amount = (key: string, parse: (value: unknown) => number | undefined, example: string): number | undefined => {
    const change = changes.find((each) => each.key === key);
    const value = change && parse(parseValue(change.text));
    if (!change || (value !== undefined && value >= 0 && value < Infinity)) return value;
    throw inputError("invalid-value", `${change.label} cannot be ${change.text}.`, `Write it as ${example}.`);
  };
  const graceSeconds = amount(GRACE_KEY, parseDuration, "90s or 5m");
  const loadScale = amount(LOAD_KEY, parseNumber, "0.5 or 2");
  const loadFactor =
    loadScale === undefined ? 1 : loadScale / Number(basis.controls.find(({ key }) => key === LOAD_KEY)?.value);

  // `--set hpa.` changes every target, so with several the manifests must carry the changes.
  const byManifest = basis.targets.length > 1 && edited.some(Boolean);
  const settings = changes.filter(({ target }) => !byManifest || target === undefined);
  const flags = [
    ...(byManifest ? ["--manifest", "what-if.yaml"] : []),
    ...settings.flatMap(({ key, text }) => ["--set", `${key}=${text}`]),
  ];
  const notes = [
    edited.some((each, index) => each?.policy.hpa?.behavior && !basis.targets[index].policy.hpa?.behavior) &&
      "This HPA had no behavior. A window gives it one, and with it another algorithm: it may then add 4 pods or 100% every 15 s, where before one sync could at most double the count, or take it to 4. The simulation follows the manifest.",
    graceSeconds !== undefined &&
      `In the workload's pod spec, set terminationGracePeriodSeconds: ${Math.ceil(graceSeconds)}.`,
    byManifest &&
      "For the command, save the manifests as what-if.yaml. They take the place of any other file with these autoscalers.",
    edited.some(Boolean) &&
      basis.scenario?.events.some(({ action }) => action.kind === "setPolicy") &&
      "The scenario changes the policy in mid-run. Here the later policy stays as it was.",
  ].filter((note) => typeof note === "string");
  return {
    changed: changes.length > 0,
    manifests: edited.flatMap((each, index) =>
      each ? manifestText(each.object) : byManifest ? basis.targets[index].manifest : [],
    ),
    notes,
    command: [basis.command, ...flags.map(shellQuote)].join(" "),
    scenario: basis.scenario && changedScenario(basis.scenario, basis, edited, graceSeconds, loadFactor),
  };
}

function editedAutoscaler(
  { manifest, policy }: Basis["targets"][number],
  changes: { key: string; text: string }[],
  cluster: Cluster,
): AnyAutoscaler {
  const problems = new Problems();
  const triggerNamed = (name: string) => triggersOf(policy).find((trigger) => trigger.name === name);
  const given = (name: string) => triggerNamed(name)?.stated;
  const read = (object: KubeObject): AnyAutoscaler => {
    const autoscaler = readAnyAutoscaler(object, [], cluster, problems, given);
    problems.throwIfErrors();
    return autoscaler as AnyAutoscaler;
  };
  let current = read(objectsIn(readYaml({ name: "manifest", text: manifest }), problems)[0]);
  const edits = editsOf(Object.fromEntries(changes.map(({ key, text }) => [key, parseValue(text)])));
  for (const edit of edits) {
    const object = editManifest(current, { ...edit, path: edit.path.slice(1) });
    // A new minimum may need the new maximum, so the limits, which come last, are read together.
    current = /Replicas$/.test(String(edit.path[1])) ? { ...current, object } : read(object);
  }
  const autoscaler = read(current.object);
  // The scenario knows the partitions, and the manifest does not.
  for (const trigger of triggersOf(autoscaler.policy)) trigger.partitionCap = triggerNamed(trigger.name)?.partitionCap;
  return autoscaler;
}

function changedScenario(
  scenario: Scenario,
  basis: Basis,
  edited: (AnyAutoscaler | undefined)[],
  graceSeconds: number | undefined,
  loadFactor: number,
): Scenario {
  const targets = scenario.targets.map((target, index) => {
    const policy = edited[index]?.policy ?? target.policy;
    const minimum = boundsOf(policy).minReplicas;
    return {
      ...target,
      policy,
      initialReplicas: basis.targets[index]?.startsAtMinimum ? minimum : target.initialReplicas,
      pods: { ...target.pods, gracePeriodSeconds: graceSeconds ?? target.pods.gracePeriodSeconds },
    };
  });
  const stages = scenario.stages.map((stage) => ({
    ...stage,
    load: stage.load.map((term) => ({ ...term, scale: term.scale * loadFactor })),
  }));
  return { ...scenario, targets, stages };
}
