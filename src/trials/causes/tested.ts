// Tests the cause of a failure: it takes each suspect away in turn, and names the one whose removal cures it.

import { clamp } from "es-toolkit";
import { type Cause, causeOf, isTooMany, suspectTargets } from "../../checks/cause.js";
import { formatFigure, judge, type Outcome } from "../../checks/judge.js";
import { estimateSeconds } from "../../engine/engine-limits.js";
import { meaningOf } from "../../engine/figures.js";
import type { Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { Simulation } from "../../engine/simulate.js";
import { formatDuration } from "../../messages/format.js";
import { InputError } from "../../messages/problems.js";
import { LimitExceeded } from "../../models/limits.js";
import { lengthOf, type Span } from "../../sim/span.js";
import { finished, type Steps } from "../engines/advance.js";
import { cutExpectation, cutStretch, startedAsIn } from "../stretches/cut.js";
import { Scene } from "./scene.js";
import { type Suspect, suspectsIn } from "./suspects.js";

/** Of one core, as estimated from the scenario alone, so that the answer is the same on every machine. */
const SECONDS = { eachRun: 0.4, allRuns: 6 };
const SHORTEST_STRETCH_SECONDS = 900;
/** The share of the excess that a suspect must take with it to be the cause, and to be worth naming. */
const CURES = { mostly: 0.8, partly: 0.3 };

interface Tried {
  suspect: Suspect;
  target: string;
  fix: string;
  outcome: Outcome;
  cured: number;
}

/** The result must have been made with `detail`. */
export function* testedCause(failed: Outcome, scenario: Scenario, result: Result): Steps<Cause> {
  const traced = causeOf(failed, scenario, result);
  const { key, form } = failed.expectation;
  const { about } = meaningOf(key);
  if (about === "backtest" || failed.expectation.operator === "!=") return traced;
  const { engine } = result.summary;
  const stretch = stretchAround(traced, scenario, estimateSeconds(scenario, engine));
  // The baseline is not run again, so its limit stands as a number.
  const whole = { ...failed.expectation, value: failed.bound, baselineFactor: undefined };
  const [expectation] = stretch
    ? cutExpectation(whole, stretch.fromSeconds, stretch.toSeconds, scenario.cluster.syncPeriodSeconds)
    : [whole];
  if (!expectation) return traced;

  let spentSeconds = 0;
  function* run(variant: Scenario): Steps<[Outcome, Result] | undefined> {
    const part = stretch ? cutStretch(variant, startedAsIn(scenario, result, stretch)) : variant;
    spentSeconds += estimateSeconds(part, engine);
    try {
      const own = yield* finished(
        new Simulation({ ...part, observed: {} }, { engine, seed: result.summary.seed, detail: false }),
      );
      return [judge(expectation, own), own];
    } catch (error) {
      if (error instanceof LimitExceeded || error instanceof InputError) return undefined;
      throw error;
    }
  }
  const control = stretch ? (yield* run(scenario))?.[0] : failed;
  // A stretch has only its part of a total, and so gets that part of the bound.
  const part =
    stretch && control?.passed && form === "summary" ? (control.actual ?? 0) / (failed.actual ?? Infinity) : 1;
  const excessOf = ({ actual, bound }: Outcome): number => (actual ?? Infinity) - bound * part;
  if (!control || part === 0 || (control.passed && form !== "summary")) return traced;

  const harm = isTooMany(failed) ? "surplus" : "shortage";
  const places = suspectTargets(failed, scenario, result).toSorted(
    (a, b) => +(b.name === traced.target) - +(a.name === traced.target),
  );
  let best: Tried | undefined;
  let count = 0;
  const scenes = places.map((own) => new Scene(scenario, result.targets.indexOf(own), own));
  for (const [suspect, { index, target }] of suspectsIn(scenes, harm)) {
    if (spentSeconds > SECONDS.allRuns || (best?.cured ?? 0) >= CURES.mostly) break;
    const [outcome, ran] = (yield* run(suspect.without)) ?? [];
    if (!outcome || !ran) continue;
    count++;
    // A column's first breach says nothing of how large the breach grows.
    const nearer = form === "summary" ? 1 - excessOf(outcome) / excessOf(control) || 0 : 0;
    const cured = outcome.passed && part === 1 ? 1 : Math.min(1, nearer);
    const fix = typeof suspect.fix === "string" ? suspect.fix : suspect.fix(ran.targets[index]);
    if (cured > (best?.cured ?? CURES.partly)) best = { suspect, target: target.name, fix, outcome, cured };
  }
  if (!best) {
    const isThorough = count > 1 && !stretch && spentSeconds <= SECONDS.allRuns;
    return isThorough
      ? { ...traced, text: `None of ${count} single changes that were tried cures it. ${traced.text}` }
      : traced;
  }
  const cause = best.target === traced.target ? traced : causeOf({ ...failed, target: best.target }, scenario, result);
  const whose = scenario.targets.length > 1 ? `In ${best.target}, it` : "It";
  const [before, after] = [control, best.outcome].map(({ actual }) => formatFigure(key, actual));
  const effect =
    best.outcome.passed && !stretch
      ? "it passes"
      : form === "summary"
        ? `${key} goes from ${before} to ${after}`
        : "it passes";
  const where = stretch ? ` in the ${formatDuration(lengthOf(stretch))} around the failure` : "";
  const lead = best.cured >= CURES.mostly ? "because of" : "partly because of";
  return {
    ...cause,
    text: `${whose} fails ${lead} ${best.suspect.what}. With ${best.fix}, ${effect}${where}. ${cause.text}`,
  };
}

/** Undefined if the whole run is quick enough. Most of it lies before the harm shows. */
function stretchAround(
  { seconds }: Cause,
  { durationSeconds, cluster }: Scenario,
  runSeconds: number,
): Span | undefined {
  const length = Math.max(SHORTEST_STRETCH_SECONDS, (durationSeconds * SECONDS.eachRun) / runSeconds);
  if (2 * length > durationSeconds) return undefined;
  const onSync = (at: number): number => cluster.syncPeriodSeconds * Math.floor(at / cluster.syncPeriodSeconds);
  const fromSeconds = onSync(clamp(seconds - 0.75 * length, 0, durationSeconds - length));
  return { fromSeconds, toSeconds: fromSeconds + onSync(length) };
}
