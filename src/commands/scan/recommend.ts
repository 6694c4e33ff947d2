// From a calibrated scenario to an autoscaler's line of the scan.

import { omit, pick } from "es-toolkit";
import { estimateSeconds } from "../../engine/engine-limits.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { hasListPrices } from "../../input/scenario/price.js";
import type { ScenarioSource } from "../../input/scenario/source.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatDuration } from "../../messages/format.js";
import { firstOfEachCode } from "../../messages/problems.js";
import type { Section } from "../../output/report/page.js";
import { DAY } from "../../sim/span.js";
import { tidy } from "../../sim/statistics.js";
import type { Runner } from "../../trials/runner.js";
import type { Score } from "../../trials/score.js";
import { Variants } from "../../trials/variants.js";
import type { PulledRecording } from "../pull/pull.js";
import { forTodaysRequests } from "../tune/advice/requests.js";
import type { GuardOptions } from "../tune/guards/guards.js";
import { overTimeChart } from "../tune/over-time.js";
import { recommendingEngine } from "../tune/request.js";
import { replaySettings, type Tuning } from "../tune/result.js";
import { tune } from "../tune/tune.js";
import type { ScanEntry, Standing } from "./entry.js";

/** The seconds of one core that the search for one autoscaler may take. */
const SEARCH_SECONDS = 3;
/** A search on the exact engine is given up if one run takes longer than this. */
const SLOWEST_RUN_SECONDS = 0.75;
/** A smaller saving is not worth a rollout, and is less than the model's error. */
export const LEAST_SAVING = 0.03;
/** The warnings of `pull` that say that the load may be another than the recorded one. */
const DOUBTFUL_TRAFFIC = ["shared-service", "counter-jump", "silent-queue", "traffic-unplaced", "partial-data"];

export interface TunedAutoscaler {
  tuning: Tuning;
  /** The settings with which `test` judges the answer as the search did. */
  replay: Settings;
  /** The answer's settings for the autoscaler alone. */
  alone: Settings;
  overTime: Section["chart"];
  durationSeconds: number;
  /** The working container's name. */
  container: string;
}

/** Undefined if only the exact engine is right for it, and that is too slow for a scan. */
export async function recommend(
  source: ScenarioSource,
  guards: GuardOptions,
  runner: Runner,
): Promise<TunedAutoscaler | undefined> {
  const variants = new Variants(source);
  const { today } = variants;
  const engine = await recommendingEngine(variants, runner);
  if (engine === "exact" && estimateSeconds(today, engine) > SLOWEST_RUN_SECONDS) return undefined;
  const options = { ...guards, seconds: SEARCH_SECONDS, safeRange: false, engine, leastSaving: LEAST_SAVING };
  const tuning = await tune(variants, runner, options);
  return {
    tuning,
    replay: replaySettings(tuning, variants),
    alone: forTodaysRequests(tuning.best?.settings ?? {}, variants.scenarioOf),
    overTime: await overTimeChart(tuning, variants, runner),
    durationSeconds: today.durationSeconds,
    container: today.targets[0].worker.container,
  };
}

/** Why no model of this recording can be trusted, whatever its fit. */
export function obstacleIn({ load, policy, objection }: PulledRecording): string | undefined {
  if (objection) return objection;
  if (policy.matchesManifest === false)
    return "The recording was made under another policy than the manifest's, so the model cannot be checked against it.";
  if (load === null)
    return "No arrivals were found, so no other policy can be judged. Name a counter of them with `--query arrivals=SELECTOR`.";
  return undefined;
}

/** What the search adds to an entry. */
export function scanConclusionOf(
  { tuning, durationSeconds }: TunedAutoscaler,
  { load, history }: PulledRecording,
  pulled: Diagnostic[],
): Partial<ScanEntry> {
  const { outcome, best, today, waitKey, calibration, objectives, objectivesStated, risks, findings, inputs } = tuning;
  const standingOf = ({ figures, headroom }: Score & Pick<Standing, "headroom">): Standing => ({
    meanPods: tidy(((figures["pods.hours"] ?? 0) * 3600) / durationSeconds),
    peakReplicas: figures["replicas.max"] ?? 0,
    podsStarted: figures["pods.started"] ?? 0,
    replicaChanges: figures["replicas.changes"] ?? 0,
    wait: tuning.waitingChecked ? (figures[waitKey] ?? null) : null,
    headroom: tuning.waitingChecked ? headroom : null,
  });
  const doubts = [
    ...tuning.doubts,
    calibration?.fit === "rough" && "The model fits the recording only roughly.",
    (load === "cpu" || load === "depth") &&
      `The load is inferred from ${load === "cpu" ? "CPU" : "the queue's depth"}, and not measured.`,
    history.replicasEstimated && "No count of pods is recorded, so the model was checked against the queue alone.",
    risks.some(({ kind, serious }) => serious && kind === "killedWork") &&
      inputs.some(({ key, guess }) => guess && key === "queue.visibilityTimeout") &&
      "Today's cost includes the time that killed jobs stay in flight, which rests on a guessed queue.visibilityTimeout.",
    ...firstOfEachCode(pulled.filter(({ code }) => DOUBTFUL_TRAFFIC.includes(code))).map(({ message }) => message),
    shortRecordingDoubt(durationSeconds),
  ].filter((doubt) => doubt !== false);
  const known = {
    reached: "tune" as const,
    objectives,
    objectivesStated,
    waitKey,
    doubts,
    today: standingOf(today),
    trust: (["high", "medium"] as const).at(doubts.length) ?? ("low" as const),
    risks,
    findings,
    costPerMonth: today.costPerMonth,
    listPrices: hasListPrices(inputs),
    scheduled: tuning.scheduled && omit(tuning.scheduled, ["settings"]),
  };
  if (!best) return { ...known, outcome: "unknown" };
  if (outcome === "keep")
    return { ...known, outcome, saving: 0, savingPerMonth: today.costPerMonth === null ? null : 0 };
  const tuned = standingOf(best);
  const vcpuOf = ({ figures }: Score, { meanPods }: Standing): number =>
    (meanPods * (figures["peak.vcpu"] ?? Number.NaN)) / (figures["peak.pods"] ?? 1);
  const vcpuSaved = vcpuOf(today, known.today) - vcpuOf(best, tuned);
  return {
    ...known,
    ...pick(best, ["changes", "saving", "savingPerMonth", "savingRange"]),
    outcome: "change",
    tuned,
    podsSaved: tidy(known.today.meanPods - tuned.meanPods),
    vcpuSaved: Number.isFinite(vcpuSaved) ? tidy(vcpuSaved) : null,
  };
}

export function shortRecordingDoubt(seconds: number): string | false {
  // A scrape or two are missing from the ends of a whole day.
  return seconds < 0.99 * DAY && `The recording covers only ${formatDuration(seconds)}, so it may lack the daily peak.`;
}
