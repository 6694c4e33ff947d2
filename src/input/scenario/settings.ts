// How to say, as `--set` would, that one target or one stage of a scenario is to change.

import { partition } from "es-toolkit";
import { type Scenario, type Target, targetsOf } from "../../engine/scenario.js";
import { usefulSlots } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
import { sum } from "../../sim/statistics.js";
import { formatPath, isRecord, type Path } from "../files/field.js";
import { type ResolvedParameter, settingFor } from "./amounts.js";
import type { Settings } from "./overrides.js";
import type { LoadedScenario } from "./resolve.js";

/** Settings are made in order, so one that comes again moves to the end. */
export function inTurn(...all: (Settings | undefined)[]): Settings {
  const merged = new Map<string, unknown>();
  for (const [key, value] of all.flatMap((settings) => Object.entries(settings ?? {}))) {
    merged.delete(key);
    merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

export function under(path: Path, settings: Settings): Settings {
  const prefix = path.length > 0 ? `${formatPath(path)}.` : "";
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [prefix + key, value]));
}

/** Where a stage's keys are written. The document may list the stages in another order than they run in. */
export function stagePath({ scenario, data }: LoadedScenario, stage: number): Path {
  return data.stages ? ["stages", data.stages.findIndex(({ name }) => name === scenario.stages[stage].name)] : [];
}

/** Where a target is listed, or would be. */
export function entryPath(loaded: LoadedScenario, { name, stage }: Target): Path {
  const list = loaded.root.get(...stagePath(loaded, stage), "targets");
  const names = list.items.map((entry) => entry.text ?? entry.get("name").text ?? "");
  // An entry may give a namespace that the target's name does not need.
  const index = names.includes(name) ? names.indexOf(name) : names.findIndex((each) => each.endsWith(`/${name}`));
  return [...list.path, Math.max(0, index)];
}

/** `initialReplicas`, or keys of `pods` or `work`, for this target alone. */
export function forTarget(loaded: LoadedScenario, target: Target, settings: Settings): Settings {
  const entry = loaded.root.get(...entryPath(loaded, target));
  if (isRecord(entry.value)) return under(entry.path, settings);
  if (loaded.scenario.targets.length === 1 && !loaded.data.stages) return settings;
  return under(entry.path, { name: entry.text ?? target.name, ...settings });
}

/** Keys of `hpa`, for this autoscaler alone. */
export function forAutoscaler({ autoscalers }: LoadedScenario, { name }: Target, settings: Settings): Settings {
  return under(autoscalers.length > 1 ? ["hpa", name] : ["hpa"], settings);
}

/** One of a target's own amounts, by its path from the target, such as `pods`, `startup`. */
export function targetParameter(
  loaded: LoadedScenario,
  { name }: Target,
  ...path: Path
): ResolvedParameter | undefined {
  const input = formatPath([...(loaded.scenario.targets.length > 1 ? ["targets", name] : []), ...path]);
  return loaded.parameters.find((parameter) => parameter.input === input);
}

/** Gives an amount this value. Recorded times keep their file, whose path is relative to the scenario. */
export function withAmount(parameter: ResolvedParameter, value: number): Settings {
  const { path, distribution, written } = parameter;
  const setting = settingFor(parameter, value);
  if (distribution?.kind !== "samples" || !isRecord(setting)) return { [formatPath(path)]: setting };
  // A scale with a unit also says what the file's bare numbers stand for.
  const hasUnit = isRecord(written) && typeof written.scale === "string";
  return under(path, { scale: hasUnit ? `${setting.scale}s` : setting.scale });
}

/** Each stage's own arrivals, with those that the stages before it pass on. */
export function withFeeds({ stages }: Scenario, own: number[]): number[] {
  const totals = [...own];
  for (const [index, { next }] of stages.entries())
    for (const { stage, count } of next) totals[stage] += count * totals[index];
  return totals;
}

/** The targets whose size a plan may choose: those with an autoscaler, and the fixed fleets that have none beside them. */
export function sizedTargets({ scenario: { targets } }: LoadedScenario): Target[] {
  const isScaled = (stage: number): boolean => targets.some((other) => other.stage === stage && !other.policy.fixed);
  return targets.filter(({ policy, stage }) => !policy.fixed || !isScaled(stage));
}

/** The same pods all the time, with `replicasOf` for each of the sized targets. A ScaledJob's pods become standing workers. */
export function fixedFleet(loaded: LoadedScenario, replicasOf: (index: number) => number): Settings {
  const { data, scenario } = loaded;
  const changesPolicy = (seconds: number): boolean =>
    scenario.events.some(({ atSeconds, action }) => atSeconds === seconds && action.kind === "setPolicy");
  // An event that changes nothing takes the place of each, so that the others keep their places in the list.
  const events = (data.events ?? []).map(({ at, apply, setPolicy }, index) =>
    setPolicy || (apply && changesPolicy(at)) ? { [`events[${index}]`]: { at: 0, setPolicy: {} } } : {},
  );
  const targets = sizedTargets(loaded).flatMap((target, index) => {
    const { fixed, keda, job } = target.policy;
    const replicas = replicasOf(index);
    const standing = job && scenario.stages.length > 0 && { "work.jobTakes": "untilEmpty", "work.jobWait": "forever" };
    const policy = {
      minReplicas: replicas,
      maxReplicas: replicas,
      ...(keda && { idleReplicaCount: null, fallback: null, paused: null }),
      ...(job && { "jobTargetRef.activeDeadlineSeconds": null }),
    };
    return [
      forTarget(loaded, target, { initialReplicas: replicas, ...standing }),
      fixed ? {} : forAutoscaler(loaded, target, policy),
    ];
  });
  return inTurn(...events, ...targets);
}

/** Spares a trial the work of building the recorded series again, unless they set the start or the length of the run. */
export function withoutObserved({ data }: LoadedScenario): Settings {
  return data.observed && data.start !== undefined && data.duration !== undefined ? { observed: null } : {};
}

/** A fleet that is to keep up has this much more than the least that could. */
export const SPARE = 1.25;

/** The pods of an autoscaled target that keep up with this rate at its stage, beside the others there. */
export function podsToKeepUp(scenario: Scenario, { stage, worker }: Target, rate: number): number {
  const [fixed, scaled] = partition(targetsOf(scenario, stage), ({ policy }) => policy.fixed !== undefined);
  const fixedSlots = sum(fixed.map((each) => each.initialReplicas * usefulSlots(each.worker)));
  const slots = SPARE * rate * meanSeconds(scenario.stages[stage].workTime) - fixedSlots;
  return Math.ceil(slots / usefulSlots(worker) / scaled.length);
}
