// From a calibrated scenario to an autoscaler's line of the scan.
import { formatDuration } from "../../engine/format.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { ScenarioSource } from "../../input/scenario/source.js";
import { tidy } from "../../sim/statistics.js";
import type { CalibrateOptions } from "../calibrate/calibrate.js";
import type { Recording } from "../pull/index.js";
import type { Score, TrialRunner } from "../trials/score.js";
import { Variants } from "../trials/variants.js";
import { FULL, QUICK } from "../tune/effort.js";
import type { GuardOptions } from "../tune/guards.js";
import { tune } from "../tune/tune.js";
import type { Span, Tuning } from "../tune/tuning.js";
import type { Entry, Standing } from "./entry.js";
import { noWorseThanToday } from "./objectives.js";
import { modelledRisks } from "./risks.js";

/** A recording up to this long is quick to simulate, and chance plays a large part in it, so it gets the full search. */
const SHORT_SECONDS = 3 * 3600;
/** A smaller saving is not worth a rollout, and is less than the model's error. */
const LEAST_SAVING = 0.03;
/** The work of calibrating a long recording, in whole runs. */
const CALIBRATION_RUNS = 3;
const DAY = 86_400;

export interface Recommendation {
  tuning: Tuning;
  objectives: string[];
  /** The settings that give the scenario its objectives. There are none if the user stated them. */
  set: Settings;
  durationSeconds: number;
}

/** A short recording gets the effort that `calibrate` has by default. */
export function calibrationEffort({ durationSeconds }: Scenario): CalibrateOptions {
  return durationSeconds > SHORT_SECONDS ? { budget: CALIBRATION_RUNS, seeds: 2 } : {};
}

export async function recommend(
  source: ScenarioSource,
  guards: GuardOptions,
  runner: TrialRunner,
): Promise<Recommendation> {
  const plain = new Variants(source);
  const { durationSeconds, expect } = plain.today;
  const quick = durationSeconds > SHORT_SECONDS;
  const seeds = quick ? 1 : 3;
  const stated = expect.length > 0;
  const allSeeds = seeds + (quick ? QUICK : FULL).leastFreshSeeds;
  const objectives = stated ? expect.map(({ text }) => text) : await noWorseThanToday(plain.today, allSeeds, runner);
  const set = stated ? {} : { expect: objectives };
  const options = { ...guards, seeds, quick, boundsFromToday: !stated, leastSaving: LEAST_SAVING };
  const tuning = await tune(stated ? plain : new Variants(source, { set }), runner, options);
  return { tuning, objectives, set, durationSeconds };
}

/** Why nothing can be recommended from this recording, whatever the fit. */
export function obstacleIn({ load, policy }: Recording): string | undefined {
  if (load === null)
    return "No arrivals were found, so no other policy can be judged. Name a counter of them with `--query arrivals=SELECTOR`.";
  if (policy.matchesManifest === false)
    return "The recording was made under another policy than the manifest's, so the model cannot be checked against it.";
  return undefined;
}

/** What the search adds to an entry. */
export function conclusionOf(
  { tuning, objectives, set, durationSeconds }: Recommendation,
  entry: Entry,
  { load }: Pick<Recording, "load">,
): Partial<Entry> {
  const { outcome, best, today, waitKey, calibration } = tuning;
  const objectivesStated = !("expect" in set);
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
    ...{ reached: "tune" as const, objectives, objectivesStated, waitKey, doubts, today: standingOf(today) },
    trust: (["high", "medium"] as const).at(doubts.length) ?? ("low" as const),
    risks: [...entry.risks, ...modelledRisks(tuning, objectivesStated)],
  };
  if (!best) return { ...known, outcome: "unknown" };
  if (outcome === "keep") return { ...known, outcome, saving: 0 };
  const tuned = standingOf(best);
  const podsSaved = tidy(known.today.meanPods - tuned.meanPods);
  const { "peak.vcpu": vcpu, "peak.pods": pods } = today.figures;
  return {
    ...{ ...known, outcome: "change", tuned, changes: best.changes, saving: best.saving, podsSaved },
    savingRange: widest([best.savingInterval, tuning.plausible?.saving]),
    vcpuSaved: vcpu && pods ? tidy((podsSaved * vcpu) / pods) : null,
  };
}

function widest(spans: (Span | null | undefined)[]): Span | null {
  const known = spans.flatMap((span) => span ?? []);
  if (known.length === 0) return null;
  return { low: Math.min(...known.map(({ low }) => low)), high: Math.max(...known.map(({ high }) => high)) };
}
