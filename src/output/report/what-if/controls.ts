// The fields of the what-if, and the settings that a reader's entries in them stand for.

import { boundsOf, metricsOf } from "../../../engine/policy.js";
import type { Target } from "../../../engine/scenario.js";
import { formatPath, startsWith } from "../../../input/files/field.js";
import type { AnyAutoscaler } from "../../../input/manifest/autoscaler.js";
import { editsOf, parseValue, type Settings } from "../../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../../input/scenario/resolve.js";
import { forAutoscaler, forTarget } from "../../../input/scenario/settings.js";
import { parseDuration, parseFactor, parseNumber } from "../../../input/units.js";
import { formatDuration } from "../../../messages/format.js";
import { inputError } from "../../../messages/problems.js";
import { downWindowSeconds } from "../../../models/hpa/spec.js";

/** One field of the form. */
export interface Control {
  /** As `--set` takes it. */
  key: string;
  label: string;
  value: string;
  kind: keyof typeof KINDS;
  /** The name of the target that it belongs to, if the scenario has several. */
  target?: string;
  /** Settings that must be made before it. */
  needs?: Settings;
}

export interface FieldChange extends Control {
  /** As the reader typed it. */
  text: string;
  setting: unknown;
}

const MOST_WINDOW_SECONDS = 3600;

/** The largest number that the API server takes. */
const MOST_WHOLE = 2 ** 31 - 1;

const whole = (value: number | undefined, most = MOST_WHOLE): number | undefined =>
  value !== undefined && Number.isInteger(value) && value >= 0 && value <= most ? value : undefined;

/** `read` gives the setting for an entry, or undefined if the entry is not what `wanted` describes. */
const KINDS = {
  target: { read: parseValue, wanted: "" },
  strategy: { read: parseValue, wanted: "" },
  count: { read: (text) => whole(parseNumber(text)), wanted: "a whole number, such as 8" },
  minimum: { read: (text) => whole(parseNumber(text)), wanted: "a whole number, such as 2" },
  maximum: { read: (text) => whole(parseNumber(text)) || undefined, wanted: "a whole number above 0, such as 20" },
  window: {
    read: (text) => whole(parseDuration(text), MOST_WINDOW_SECONDS),
    wanted: "a time of up to one hour in whole seconds, such as 90s or 5m",
  },
  interval: { read: (text) => whole(parseDuration(text)) || undefined, wanted: "a time in whole seconds, such as 30s" },
  grace: { read: (text) => whole(parseDuration(text)), wanted: "a time in whole seconds, such as 90s or 5m" },
  load: {
    read: (text) => [parseFactor(text)].find((factor) => factor !== undefined && factor >= 0),
    wanted: "a multiple, such as 0.5x or 2x",
  },
} satisfies Record<string, { read(text: string): unknown; wanted: string }>;

/** `set` has the settings that the run was made with. */
export function controlsOf(loaded: LoadedScenario, set: Settings): Control[] {
  const { scenario, autoscalers, data } = loaded;
  const ofTargets = scenario.targets.flatMap((target, index) => {
    const ofPods = (key: string, rest: Omit<Control, "key">): Control => {
      const entries = Object.entries(forTarget(loaded, target, { [key]: null }));
      return { ...rest, key: entries[entries.length - 1][0], needs: Object.fromEntries(entries.slice(0, -1)) };
    };
    const grace = formatDuration(target.pods.gracePeriodSeconds);
    const controls = [
      ...(target.policy.fixed
        ? [ofPods("initialReplicas", { label: "Replicas", value: String(target.initialReplicas), kind: "count" })]
        : policyControls(autoscalers[index], target, loaded, set)),
      ofPods("pods.gracePeriod", { label: "Grace period", value: grace, kind: "grace" }),
    ];
    return controls.map((control) => (scenario.targets.length > 1 ? { ...control, target: target.name } : control));
  });
  const load: Control = { key: "loadScale", label: "Load", value: `${data.loadScale ?? 1}x`, kind: "load" };
  return scenario.stages.length > 0 ? [...ofTargets, load] : ofTargets;
}

function policyControls(
  { policy, fields }: AnyAutoscaler,
  target: Target,
  loaded: LoadedScenario,
  set: Settings,
): Control[] {
  const { hpa, job } = policy;
  // A setting that names its autoscaler wins over one that does not, whatever their order.
  const isNamed = editsOf(set).some(({ path }) => path.length > 2 && startsWith(path, ["hpa", target.name]));
  const control = (key: string, label: string, value: unknown, kind: Control["kind"]): Control => ({
    key: isNamed
      ? `${formatPath(["hpa", target.name])}.${key}`
      : Object.keys(forAutoscaler(loaded, target, { [key]: null }))[0],
    label,
    value: String(value),
    kind,
  });
  const several = metricsOf(policy).length > 1;
  const targets = metricsOf(policy).flatMap(({ name, targetType, targetMilli }, index) => {
    const { value, present } = fields.targets[index];
    // A trigger that is not modelled has no target in its manifest.
    if (present && typeof value === "object") return [];
    const key = several ? `target[${JSON.stringify(name)}]` : "target";
    const label = `Target${several ? ` of ${name}` : ""}${targetType === "Utilization" ? " (%)" : ""}`;
    return control(key, label, present ? value : targetMilli / 1000, "target");
  });
  const window = (direction: string, label: string, seconds: number): Control =>
    control(`behavior.${direction}.stabilizationWindowSeconds`, label, formatDuration(seconds), "window");
  const { minReplicas, maxReplicas } = boundsOf(policy);
  return [
    ...targets,
    ...(job
      ? [
          control("scalingStrategy.strategy", "Strategy", job.strategy.name, "strategy"),
          control("pollingInterval", "Polling interval", formatDuration(job.pollingIntervalSeconds), "interval"),
        ]
      : [
          window("scaleUp", "Scale-up window", hpa.behavior?.scaleUp.stabilizationWindowSeconds ?? 0),
          window("scaleDown", "Scale-down window", downWindowSeconds(hpa, loaded.scenario.cluster)),
        ]),
    control("minReplicas", `Minimum ${job ? "Jobs" : "replicas"}`, minReplicas, "minimum"),
    control("maxReplicas", `Maximum ${job ? "Jobs" : "replicas"}`, maxReplicas, "maximum"),
  ];
}

/** A field as a message names it. */
export function fieldName({ label, target }: Control): string {
  return `"${label}"${target === undefined ? "" : ` of ${target}`}`;
}

/** The fields whose entries differ from the run's own. Throws an InputError for an entry that cannot be right. */
export function changesOf(controls: Control[], values: string[]): FieldChange[] {
  const entries = controls.map((control, index): FieldChange => {
    const text = values[index].trim();
    const { read, wanted } = KINDS[control.kind];
    const setting = read(text);
    if (text === control.value) return { ...control, text, setting };
    if (text === "") throw inputError("invalid-value", `${fieldName(control)} is empty.`, `It was ${control.value}.`);
    if (setting === undefined)
      throw inputError(
        "invalid-value",
        `${fieldName(control)} cannot be ${text}.`,
        `Write ${(parseNumber(text) ?? 0) > MOST_WHOLE ? "a smaller number" : wanted}.`,
      );
    return { ...control, text, setting };
  });
  for (const minimum of entries.filter(({ kind }) => kind === "minimum")) {
    const maximum = entries.find(({ kind, target }) => kind === "maximum" && target === minimum.target);
    if (maximum && Number(minimum.setting) > Number(maximum.setting)) {
      const message = `${fieldName(minimum)} is ${minimum.text}, which is above the maximum of ${maximum.text}.`;
      throw inputError("invalid-value", message, "Lower the minimum, or raise the maximum.");
    }
  }
  return entries.filter(({ kind, value, text, setting }) => text !== value && setting !== KINDS[kind].read(value));
}
