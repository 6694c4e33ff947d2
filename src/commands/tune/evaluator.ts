// Decides whether a policy is acceptable, on as few runs as will settle it.

import { costKeyOf } from "../../checks/figures.js";
import { LOSSES } from "../../checks/objectives.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError } from "../../messages/problems.js";
import { countUp, mean, sum } from "../../sim/statistics.js";
import type { Axis } from "../../trials/grid.js";
import {
  describeExpectation,
  failuresAllowed,
  type Score,
  scoreOf,
  type TrialRunner,
  trialsOf,
} from "../../trials/score.js";
import type { Task, Trial } from "../../trials/trial.js";
import { type Ceiling, ceilingsOf } from "../../trials/watch.js";
import type { Candidate, Rejection } from "./candidate.js";
import { Guards } from "./guards.js";
import type { Judge } from "./judge.js";
import type { ScenarioOf } from "./work.js";

export interface EvaluatorOptions {
  axes: Axis[];
  scenarioOf: ScenarioOf;
  /** The seeds of the search. */
  seeds: number;
  /** The first error that lint finds in a policy's manifest, and not in today's. */
  lintError: (settings: Settings) => Diagnostic | undefined;
  /** Set if the search is on the batched engine, whose word is not enough for a finalist. */
  judge?: Judge;
}

export class Evaluator {
  readonly today: Candidate = { places: [], settings: {}, trials: [] };
  readonly axes: Axis[];
  readonly seeds: number;
  readonly costKey: string;
  readonly resolve: ScenarioOf;
  guards = new Guards();
  /** Its own work in whole runs, without the guards'. One that stopped half way counts a half. */
  runs = 0;
  private readonly candidates = new Map<string, Candidate>();
  /** The kinds of lost work on which `expect` is silent. Of those, no policy may lose more than today's. */
  private readonly losses: string[];

  constructor(
    private readonly options: EvaluatorOptions,
    private readonly runner: TrialRunner,
  ) {
    const scenario = options.scenarioOf({});
    const bounded = ceilingsOf(scenario).map(({ key }) => key);
    this.losses = LOSSES.filter((key) => !bounded.includes(key));
    this.costKey = costKeyOf(scenario);
    this.axes = options.axes;
    this.resolve = options.scenarioOf;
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
    const settings = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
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
    return this.resolve(settings);
  }

  score(candidate: Candidate, seeds: number): Score {
    return scoreOf(this.scenarioOf(candidate), candidate.trials.slice(0, seeds));
  }

  async run(task: Task): Promise<Trial> {
    const trial = await this.runner.run(task);
    // A sum of binary fractions is the same in any order of arrival.
    this.runs += Math.ceil(trial.share * 1024) / 1024;
    return trial;
  }

  /** Whole runs on the first seeds, whatever their outcome. */
  async complete(candidate: Candidate, seeds: number): Promise<void> {
    const missing = countUp(seeds).slice(candidate.trials.length);
    if (missing.length > 0) candidate.trials.push(...(await trialsOf(this, this.scenarioOf(candidate), missing)));
  }

  /** Checks a policy against the guards, and runs it on all the seeds of the search, unless it fails first. */
  async verify(candidate: Candidate): Promise<boolean> {
    await this.advance(candidate, 1, this.seeds, Infinity);
    if (!candidate.verified) candidate.rejected ??= this.lint(candidate);
    candidate.rejected ??= await this.guards.check(candidate, false);
    await this.advance(candidate, this.seeds, this.seeds, Infinity);
    candidate.verified = true;
    return !candidate.rejected;
  }

  /** The last test of a finalist: this many seeds, and the guards in full. */
  async confirm(candidate: Candidate, seeds: number): Promise<boolean> {
    await this.advance(candidate, seeds, seeds, Infinity);
    candidate.rejected ??= this.lint(candidate) ?? (await this.guards.check(candidate, true));
    if (!candidate.rejected) await this.judge(candidate, seeds);
    if (candidate.judged) candidate.rejected ??= this.fault(this.scenarioOf(candidate), candidate, seeds);
    return !candidate.rejected;
  }

  /** Its runs on these seeds must be complete. */
  async judge(candidate: Candidate, seeds: number): Promise<void> {
    await this.options.judge?.(candidate, seeds, candidate === this.today);
  }

  /** Whether nothing is left for `verify` to run. */
  isVerified({ trials, verified }: Candidate): boolean {
    return trials.length >= this.seeds && (verified === true || this.guards.conditions.length === 0);
  }

  /**
   * Runs a candidate on the first `upTo` of `seeds` seeds, and rejects it as soon as it cannot pass on them all.
   * Today's policy must have been completed on `seeds`. With no `costCeiling`, no run is stopped early.
   */
  async advance(candidate: Candidate, upTo: number, seeds: number, costCeiling?: number): Promise<void> {
    candidate.dearerThan = undefined;
    if (candidate.rejected) return;
    try {
      const scenario = this.scenarioOf(candidate);
      candidate.rejected = this.fault(scenario, candidate, seeds);
      while (!candidate.rejected && !candidate.dearerThan && candidate.trials.length < upTo) {
        const budget = { key: this.costKey, value: costCeiling ?? Infinity };
        const ceilings = costCeiling === undefined ? [] : [...this.ceilings(scenario, candidate.trials, seeds), budget];
        const { stopped, errors, ...trial } = await this.run({
          scenario,
          seedIndex: candidate.trials.length,
          ceilings,
        });
        if (errors) throw new InputError(errors);
        if (!stopped) {
          candidate.trials.push(trial);
          candidate.rejected = this.fault(scenario, candidate, seeds);
        } else if (stopped.ceiling.key === budget.key && stopped.ceiling.value === budget.value) {
          candidate.dearerThan = { cost: budget.value, estimate: stopped.cost / trial.share };
        } else {
          const { key, value } = stopped.ceiling;
          const broken = scenario.expect.find((each) => each.key === key && each.value === value);
          candidate.rejected = broken ? { by: "expectation", failure: broken.text } : this.loses(key, seeds);
        }
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      candidate.rejected = { by: "invalid", message: error.diagnostics[0].message };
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
    return this.lost(this.today.trials.slice(0, seeds), key);
  }

  private loses(key: string, seeds: number): Rejection {
    return { by: "loss", key, today: this.allowance(key, seeds) / seeds };
  }

  private ceilings(scenario: Scenario, trials: Trial[], seeds: number): Ceiling[] {
    return [
      ...(failuresAllowed(scenario, seeds) === 0 ? ceilingsOf(scenario) : []),
      ...this.losses.map((key) => ({ key, value: this.allowance(key, seeds) - this.lost(trials, key) })),
    ];
  }

  private fault(scenario: Scenario, candidate: Candidate, seeds: number): Rejection | undefined {
    const trials = candidate.trials.slice(0, seeds);
    if (trials.length === 0) return undefined;
    const failed = scoreOf(scenario, trials).expectations.find(
      ({ seedsPassed }) => trials.length - seedsPassed > failuresAllowed(scenario, seeds),
    );
    if (failed) return { by: "expectation", failure: describeExpectation(failed) };
    const key = this.losses.find((each) => this.lost(trials, each) > this.allowance(each, seeds));
    return key ? this.loses(key, seeds) : this.guards.churnOf(trials, this.today.trials);
  }
}
