// From a calibrated scenario to an autoscaler's line of the scan.

import { estimateSeconds } from "../../engine/engine-limits.js";
import type { Range } from "../../engine/result.js";
import type { Engine, Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { ScenarioSource } from "../../input/scenario/source.js";
import { formatDuration } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { tidy } from "../../sim/statistics.js";
import { firstEngine, QUICK_SECONDS } from "../../trials/engines/rule.js";
import { searchEngine } from "../../trials/engines/search.js";
import { Experiment } from "../../trials/experiment.js";
import type { Runner } from "../../trials/runner.js";
import type { Score } from "../../trials/score.js";
import { Variants } from "../../trials/variants.js";
import type { CalibrateOptions } from "../calibrate/calibrate.js";
import type { PulledRecording } from "../pull/pull.js";
import type { Risk } from "../pull/risk-list.js";
import { sharesOf } from "../tune/budget.js";
import type { GuardOptions } from "../tune/guards/guards.js";
import type { Tuning } from "../tune/result.js";
import { tune } from "../tune/tune.js";
import type { ScanEntry, Standing } from "./entry.js";
import { noWorseThanToday } from "./objectives.js";

/** A scenario that runs in this many seconds of one core can afford more runs. Chance matters more in it, too. */
const QUICK_RUN_SECONDS = 0.1;
/** The seconds of one core that tuning one autoscaler may take, and the most whole runs. */
const TUNING = { seconds: 10, runs: 300 };
/** A smaller saving is not worth a rollout, and is less than the model's error. */
const LEAST_SAVING = 0.03;
/** The work of calibrating a long recording, in whole runs. */
const CALIBRATION_RUNS = 3;
const DAY = 86_400;

export interface TunedAutoscaler {
  tuning: Tuning;
  objectives: string[];
  objectivesStated: boolean;
  /** The settings with which `test` judges the scenario as the search did. */
  replay: Settings;
  durationSeconds: number;
}

function runsQuickly(scenario: Scenario): boolean {
  return estimateSeconds(scenario, firstEngine(scenario, QUICK_SECONDS.search)) <= QUICK_RUN_SECONDS;
}

/** Throws an InputError if the search needs the exact engine, and would take hours with it. */
async function engineFor(scenario: Scenario, runner: Runner): Promise<Engine> {
  const engine = await searchEngine(runner, scenario);
  const seconds = estimateSeconds(scenario, engine);
  if (engine === "batched" || seconds <= QUICK_SECONDS.verdict) return engine;
  const message = `Only the exact engine is right for this autoscaler, and one run takes about ${formatDuration(Math.round(seconds))}, which is too long for a scan.`;
  throw inputError("limit", message, "Scan a shorter range with --last, or run `hpa-sim tune` on its calibrated.yaml.");
}

export function calibrationEffort(scenario: Scenario): CalibrateOptions {
  return runsQuickly(scenario) ? {} : { budget: CALIBRATION_RUNS, seeds: 2 };
}

export async function recommend(
  source: ScenarioSource,
  guards: GuardOptions,
  runner: Runner,
): Promise<TunedAutoscaler> {
  const plain = new Variants(source);
  const engine = await engineFor(plain.today, runner);
  const { durationSeconds, expect } = plain.today;
  const seeds = runsQuickly(plain.today) ? 3 : 1;
  const budget = Math.min(TUNING.runs, TUNING.seconds / estimateSeconds(plain.today, engine));
  const stated = expect.length > 0;
  const today = new Experiment(runner, plain.scenarioOf).on(engine);
  const objectives = stated
    ? expect.map(({ text }) => text)
    : await noWorseThanToday(today, seeds + sharesOf(budget, seeds).freshSeeds);
  const set = stated ? {} : { expect: objectives };
  const options = {
    ...guards,
    seeds,
    budget,
    safeRange: false,
    engine,
    boundsFromToday: !stated,
    leastSaving: LEAST_SAVING,
  };
  const tuning = await tune(stated ? plain : new Variants(source, { set }), runner, options);
  // Range that come from one engine's figures hold only on that engine.
  const replay = { ...plain.leftOut, ...set, ...(!stated && engine === "batched" && { engine }) };
  return { tuning, objectives, objectivesStated: stated, replay, durationSeconds };
}

/** Why nothing can be recommended from this recording, whatever the fit. */
export function obstacleIn({ load, policy }: PulledRecording): string | undefined {
  if (load === null)
    return "No arrivals were found, so no other policy can be judged. Name a counter of them with `--query arrivals=SELECTOR`.";
  if (policy.matchesManifest === false)
    return "The recording was made under another policy than the manifest's, so the model cannot be checked against it.";
  return undefined;
}

/** What the search adds to an entry. */
export function scanConclusionOf(
  { tuning, objectives, objectivesStated, durationSeconds }: TunedAutoscaler,
  entry: ScanEntry,
  { load }: Pick<PulledRecording, "load">,
): Partial<ScanEntry> {
  const { outcome, best, today, waitKey, calibration } = tuning;
  const standingOf = ({ figures, headroom }: Score & Pick<Standing, "headroom">): Standing => ({
    meanPods: tidy(((figures["pods.hours"] ?? 0) * 3600) / durationSeconds),
    peakReplicas: figures["replicas.max"] ?? 0,
    podsStarted: figures["pods.started"] ?? 0,
    replicaChanges: figures["replicas.changes"] ?? 0,
    wait: figures[waitKey] ?? null,
    headroom,
  });
  const doubts = [
    calibration?.fit === "rough" && "The model fits the recording only roughly.",
    calibration?.waitingChecked === false &&
      "Neither latency nor a backlog was recorded, so the model's waiting times are unchecked.",
    (load === "cpu" || load === "depth") &&
      `The load is inferred from ${load === "cpu" ? "CPU" : "the queue's depth"}, and not measured.`,
    durationSeconds < DAY &&
      `The recording covers only ${formatDuration(durationSeconds)}, so it may lack the daily peak.`,
  ].filter((doubt) => doubt !== false);
  const known = {
    reached: "tune" as const,
    objectives,
    objectivesStated,
    waitKey,
    doubts,
    today: standingOf(today),
    trust: (["high", "medium"] as const).at(doubts.length) ?? ("low" as const),
    risks: [...entry.risks, ...modelledRisks(tuning, objectivesStated)],
  };
  if (!best) return { ...known, outcome: "unknown" };
  if (outcome === "keep") return { ...known, outcome, saving: 0 };
  const tuned = standingOf(best);
  const podsSaved = tidy(known.today.meanPods - tuned.meanPods);
  const { "peak.vcpu": vcpu, "peak.pods": pods } = today.figures;
  return {
    ...known,
    outcome: "change",
    tuned,
    changes: best.changes,
    saving: best.saving,
    podsSaved,
    savingRange: widest([best.savingInterval, tuning.plausible?.saving]),
    vcpuSaved: vcpu && pods ? tidy((podsSaved * vcpu) / pods) : null,
  };
}

function widest(spans: (Range | null | undefined)[]): Range | null {
  const known = spans.flatMap((span) => span ?? []);
  if (known.length === 0) return null;
  return { low: Math.min(...known.map(({ low }) => low)), high: Math.max(...known.map(({ high }) => high)) };
}

function modelledRisks({ today }: Tuning, objectivesStated: boolean): Risk[] {
  const killed = Math.round(today.figures["work.interrupted"] ?? 0);
  const failed = objectivesStated ? today.expectations.filter(({ passed }) => !passed).length : 0;
  const all: Risk[] = [
    { kind: "killedWork", amount: killed, share: tidy(killed / (today.figures["work.arrived"] || 1)), serious: true },
    { kind: "failsObjectives", amount: failed, share: null, serious: true },
  ];
  return all.filter(({ amount }) => amount > 0);
}
