// Decides whether a policy is acceptable, on as few runs as will settle it.

import { costKeyOf } from "../../../checks/figures.js";
import { LOSSES, upperBounds } from "../../../checks/objectives.js";
import type { Scenario } from "../../../engine/scenario.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { inTurn } from "../../../input/scenario/settings.js";
import type { Diagnostic } from "../../../messages/diagnostic.js";
import { asInputError } from "../../../messages/problems.js";
import { countUp, mean, sum } from "../../../sim/statistics.js";
import type { Experiment } from "../../../trials/experiment.js";
import type { Axis } from "../../../trials/grid.js";
import { ceilingsOf, failureIn, type Score, scoreOf } from "../../../trials/score.js";
import type { FigureValues, Trial } from "../../../trials/trial.js";
import type { Ceiling } from "../../../trials/watch.js";
import { Guards } from "../guards/guards.js";
import type { Candidate, Rejection } from "./candidate.js";
import type { Judge } from "./engine-verdict.js";

export interface EvaluatorOptions {
  axes: Axis[];
  fixes: Settings;
  /** Today's policy on the first seed, if there are fixes. */
  unfixed?: FigureValues;
  /** The seeds of the search. */
  seeds: number;
  /** The first error that lint finds in a policy's manifest, and not in today's. */
  lintError: (settings: Settings) => Diagnostic | undefined;
  /** Set if the search is on the batched engine, whose word is not enough for a finalist. */
  judge?: Judge;
}

/** The little that is lost after a fix varies by chance, so a policy may give back this share of what the fix cured. */
const CURE_LEFT_TO_CHANCE = 0.01;

export class Evaluator {
  /** Today's policy with its risks fixed. Every other candidate is a change to it, and is measured against it. */
  readonly base: Candidate;
  readonly axes: Axis[];
  readonly seeds: number;
  readonly costKey: string;
  guards = new Guards();
  private readonly candidates = new Map<string, Candidate>();
  /** The kinds of lost work on which `expect` is silent. Of those, no policy may lose more than today's. */
  private readonly losses: string[];

  constructor(
    readonly experiment: Experiment,
    private readonly options: EvaluatorOptions,
  ) {
    const scenario = experiment.scenarioOf({});
    const bounded = upperBounds(scenario).map(({ key }) => key);
    this.losses = LOSSES.filter((key) => !bounded.includes(key));
    this.costKey = costKeyOf(scenario);
    this.base = { places: [], settings: options.fixes, trials: [] };
    this.axes = options.axes;
    this.seeds = options.seeds;
  }

  /** In the order in which they were first tried. */
  get tried(): Candidate[] {
    return [...this.candidates.values()];
  }

  find(places: number[]): Candidate | undefined {
    return this.candidates.get(places.join());
  }

  candidateAt(places: number[]): Candidate {
    const entries = this.axes.map(({ key, values }, axis) => [key, values[places[axis]]]);
    const settings = inTurn(this.base.settings, Object.fromEntries(entries.filter(([, value]) => value !== undefined)));
    const candidate = this.find(places) ?? { places, settings, trials: [] };
    this.candidates.set(places.join(), candidate);
    return candidate;
  }

  /** The same policy with one setting moved. Undefined past the end of the axis. */
  moved({ places }: Candidate, axis: number, place: number): Candidate | undefined {
    if (place < 0 || place >= this.axes[axis].values.length) return undefined;
    return this.candidateAt(places.with(axis, place));
  }

  /** The mean over the first seeds. */
  cost({ trials }: Candidate, seeds: number): number {
    return mean(trials.slice(0, seeds).map(({ figures }) => figures[this.costKey] ?? 0));
  }

  scenarioOf({ settings }: Candidate): Scenario {
    return this.experiment.scenarioOf(settings);
  }

  score(candidate: Candidate, seeds: number): Score {
    return scoreOf(this.scenarioOf(candidate), candidate.trials.slice(0, seeds));
  }

  /** Whole runs on the first seeds, whatever their outcome. */
  async complete(candidate: Candidate, seeds: number): Promise<void> {
    const missing = countUp(seeds).slice(candidate.trials.length);
    if (missing.length > 0) candidate.trials.push(...(await this.experiment.trials(candidate.settings, missing)));
  }

  /** Checks a policy against the guards, and runs it on all the seeds of the search, unless it fails first. */
  async verify(candidate: Candidate): Promise<boolean> {
    await this.advance(candidate, 1, this.seeds);
    if (!candidate.verified) candidate.rejected ??= this.lint(candidate);
    candidate.rejected ??= await this.guards.check(candidate, false).catch(invalid);
    await this.advance(candidate, this.seeds, this.seeds);
    candidate.verified = true;
    return !candidate.rejected;
  }

  /** The last test of a finalist: this many seeds, and the guards in full. */
  async confirm(candidate: Candidate, seeds: number): Promise<boolean> {
    await this.advance(candidate, seeds, seeds);
    candidate.rejected ??= this.lint(candidate) ?? (await this.guards.check(candidate, true).catch(invalid));
    return !candidate.rejected;
  }

  /** After a search on the batched engine, the word of the rule for engines. It can take a whole exact run. */
  async upholds(candidate: Candidate, seeds: number): Promise<boolean> {
    if (!candidate.rejected) await this.judge(candidate, seeds);
    if (candidate.judged) candidate.rejected ??= this.fault(candidate, seeds);
    return !candidate.rejected;
  }

  /** Its runs on these seeds must be complete. */
  async judge(candidate: Candidate, seeds: number): Promise<void> {
    await this.options.judge?.(candidate, seeds, candidate === this.base);
  }

  /** Whether nothing is left for `verify` to run. */
  isVerified({ trials, verified }: Candidate): boolean {
    return trials.length >= this.seeds && (verified === true || this.guards.conditions.length === 0);
  }

  /**
   * Runs a candidate on the first `upTo` of `seeds` seeds, and rejects it as soon as it cannot pass on them all.
   * Today's policy must have been completed on `seeds`. Without `mayStop`, each run comes to its end.
   */
  async advance(candidate: Candidate, upTo: number, seeds: number, mayStop = true): Promise<void> {
    if (candidate.rejected) return;
    try {
      const scenario = this.scenarioOf(candidate);
      candidate.rejected = this.fault(candidate, seeds);
      while (!candidate.rejected && candidate.trials.length < upTo) {
        const ceilings = mayStop ? this.ceilings(scenario, candidate.trials, seeds) : [];
        const trial = await this.experiment.trial(candidate.settings, candidate.trials.length, ceilings);
        const { stopped, overwhelmed } = trial;
        if (!stopped && !overwhelmed) {
          candidate.trials.push(trial);
          candidate.rejected = this.fault(candidate, seeds);
        } else if (stopped && this.losses.includes(stopped.ceiling.key)) {
          candidate.rejected = this.loses(stopped.ceiling.key, seeds);
        } else {
          // It has no figures to weigh, so even a seed that `passShare` would excuse rules the policy out.
          candidate.rejected = {
            by: "expectation",
            failure: failureIn(scenario, [trial], 1) ?? scenario.expect[0].text,
          };
        }
      }
    } catch (error) {
      candidate.rejected = invalid(error);
    }
  }

  private lint({ settings }: Candidate): Rejection | undefined {
    const error = this.options.lintError(settings);
    return error && { by: "invalid", message: error.message };
  }

  private lost(trials: Trial[], key: string): number {
    return sum(trials.map(({ figures }) => figures[key] ?? 0));
  }

  private allowance(key: string, seeds: number): number {
    const lost = this.lost(this.base.trials.slice(0, seeds), key);
    const cured = Math.max(0, seeds * (this.options.unfixed?.[key] ?? 0) - lost);
    return lost + CURE_LEFT_TO_CHANCE * cured;
  }

  private loses(key: string, seeds: number): Rejection {
    return { by: "loss", key, today: this.allowance(key, seeds) / seeds };
  }

  private ceilings(scenario: Scenario, trials: Trial[], seeds: number): Ceiling[] {
    return [
      ...ceilingsOf(scenario, seeds),
      ...this.losses.map((key) => ({ key, value: this.allowance(key, seeds) - this.lost(trials, key) })),
    ];
  }

  private fault(candidate: Candidate, seeds: number): Rejection | undefined {
    const trials = candidate.trials.slice(0, seeds);
    if (trials.length === 0) return undefined;
    const failure = failureIn(this.scenarioOf(candidate), trials, seeds);
    if (failure) return { by: "expectation", failure };
    const key = this.losses.find((each) => this.lost(trials, each) > this.allowance(each, seeds));
    return key
      ? this.loses(key, seeds)
      : this.guards.faultIn(this.scenarioOf(candidate), trials, this.base.trials.slice(0, trials.length));
  }
}

function invalid(error: unknown): Rejection {
  return { by: "invalid", message: asInputError(error).diagnostics[0].message };
}
