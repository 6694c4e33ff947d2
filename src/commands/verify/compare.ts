// Puts what was pulled since a change into the scenario from before it, and gathers the evidence.

import { join, resolve } from "node:path";
import { lowerFirst, mapValues, omit } from "es-toolkit";
import { arrivalsOf, recordedTrack, type Track } from "../../checks/risks/track.js";
import { documentOf } from "../../draft/entries.js";
import { SCENARIO_FILE } from "../../draft/scenario-text.js";
import type { Scenario } from "../../engine/scenario.js";
import { isRecord } from "../../input/files/field.js";
import { type Series, timeOf, valueAt } from "../../input/recording/series.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { LoadOptions } from "../../input/scenario/read-document.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { formatInstant, listed } from "../../messages/format.js";
import { invariant } from "../../sim/invariant.js";
import { constantShape, termOf } from "../../sim/signal.js";
import type { Span } from "../../sim/span.js";
import type { Runner } from "../../trials/runner.js";
import type { PulledRecording } from "../pull/pull.js";
import type { Case } from "./cases.js";
import { ceilingOf, offeredLoad } from "./ceiling.js";
import { type Evidence, evidenceOf } from "./evidence.js";
import { type WhatIf, whatIf } from "./what-if.js";

interface Since {
  recording: PulledRecording;
  /** Where it was saved. */
  folder: string;
  /** The part of it that is judged. */
  span: Span;
}

interface Comparison {
  now: Track;
  evidence: Evidence[];
  /** One of these two is set: the runs, or why the old policy cannot be run on the new traffic. */
  model?: WhatIf;
  obstacle?: string;
  loads: [before: Float64Array, since: Float64Array];
  /** Set if saturated pods hid some of the load. */
  estimatedLoad?: Series;
}

const FROM_RECORDING = ["load", "observed"];

export async function compared(
  each: Case,
  before: Track,
  since: Since,
  set: Settings,
  runner: Runner,
): Promise<Comparison> {
  const settings = settingsSince(since);
  const sinceWith = (own: LoadOptions, source = each.source): Scenario =>
    source.load({ ...own, set: { ...own.set, ...settings } }).scenario;
  let obstacle = obstacleTo(each.old, since.recording);
  // The old scenario may then have no place for what was recorded.
  const recorded = obstacle
    ? sinceWith({}, ScenarioSource.fromFile(join(since.folder, SCENARIO_FILE)))
    : sinceWith(each.shippedWith);
  const track = trackOf(recorded);
  invariant(track !== undefined, "a scenario with one autoscaler has a track");
  const ceilingCores = ceilingOf(before, track);
  const now = { ...track, ceilingCores };
  const offered = !obstacle && since.recording.load === "cpu" ? offeredLoad(before, now) : undefined;
  if (offered && !offered.load) obstacle = "saturated pods hide too much of it";
  const guessed = offered?.isGuessed ? offered.load : undefined;
  const onOffered = (scenario: Scenario): Scenario => (guessed ? withLoad(scenario, guessed) : scenario);
  const model = obstacle
    ? undefined
    : await whatIf(runner, each, { old: onOffered(sinceWith({ set })), shipped: onOffered(recorded) });
  return {
    now,
    evidence: evidenceOf({ ...before, ceilingCores }, now, model),
    model,
    obstacle,
    loads: [arrivalsOf(before.scenario).values, (guessed ?? arrivalsOf(recorded)).values],
    estimatedLoad: guessed,
  };
}

/** A track needs replicas. Where none are recorded, the other series are still evidence. */
export function trackOf(scenario: Scenario): Track | undefined {
  const replicas = [termOf(constantShape(Number.NaN))];
  return recordedTrack({ ...scenario, observed: { replicas, ...scenario.observed } });
}

function obstacleTo(old: LoadedScenario, { load, objection, replayedMetrics }: PulledRecording): string | undefined {
  const { scenario } = old;
  if (objection) return lowerFirst(objection).replace(/\.$/, "");
  if (load === null || scenario.stages.length === 0) return "no arrivals are recorded, and CPU does not show them";
  if (replayedMetrics.length > 0) return `the model cannot calculate ${listed(replayedMetrics)}`;
  if (scenario.calibration?.fit === "poor") return "the model does not fit its own recording";
  return isFromCpu(old) && load !== "cpu" ? "the load is measured now, and was inferred from CPU before" : undefined;
}

export function isFromCpu({ root }: LoadedScenario): boolean {
  return root.get("load", 0, "infer", "cpu").present;
}

/** The settings that put the pulled traffic and recordings in the place of the scenario's own. */
function settingsSince({ recording: { entries, history }, folder, span }: Since): Settings {
  const own = documentOf(
    entries.filter(({ path }) => FROM_RECORDING.includes(String(path[0]))),
    folder,
  );
  // `pull` keeps its recordings to the policy's own time, as it sees that.
  const placed = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(placed);
    if (!isRecord(value)) return value;
    return mapValues(omit(value, ["from", "to"]), (inner, key) =>
      key === "file" ? resolve(folder, String(inner)) : placed(inner),
    );
  };
  const { replicas, traffic } = history;
  const backlog = traffic.kind === "queue" ? valueAt(traffic.backlog ?? traffic.visible, span.fromSeconds) : Number.NaN;
  return {
    ...Object.fromEntries(own.keys.map((key) => [key, placed(own.get(key).value)])),
    start: formatInstant(span.fromSeconds),
    duration: span.toSeconds - span.fromSeconds,
    initialReplicas: valueAt(replicas, span.fromSeconds) || (replicas.values.find(Number.isFinite) ?? 1),
    ...(backlog >= 0 && { "queue.backlog": Math.round(backlog) }),
  };
}

function withLoad(scenario: Scenario, rates: Series): Scenario {
  const seconds = [...rates.values.keys()].map((step) => timeOf(rates, step));
  const load = [termOf({ kind: "steps", before: 0, seconds, values: [...rates.values] })];
  return { ...scenario, stages: scenario.stages.map((stage, index) => (index === 0 ? { ...stage, load } : stage)) };
}
