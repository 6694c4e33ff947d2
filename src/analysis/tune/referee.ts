// Decides whether one policy is acceptable, on as few runs as will settle it.

import type { Scenario } from "../../engine/scenario.js";
import { InputError } from "../../input/diagnostics.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { mean, sum } from "../../sim/statistics.js";
import { formatFigure } from "../expectations.js";
import { LOSSES } from "../objectives.js";
import type { Runner } from "../trials/runner.js";
import { costKeyOf, describeExpectation, failuresAllowed, scoreOf, trialsOf } from "../trials/score.js";
import type { Trial } from "../trials/trial.js";
import type { Variants } from "../trials/variants.js";
import { type Ceiling, ceilingsOf } from "../trials/watch.js";

export interface Candidate {
  /** Its place in the grid; -1 for today's policy. */
  point: number;
  settings: Settings;
  /** The runs that came to their end, by the seed's index. */
  trials: Trial[];
  /** Why it is out, if it is. */
  rejected?: string;
  /** It is out only for more of this kind of loss than today. */
  losesMore?: string;
  invalid?: boolean;
  /** Its first run was stopped for passing this cost, at a pace that pointed to `estimate`. */
  dearerThan?: { cost: number; estimate: number };
}

export class Referee {
  readonly today: Candidate = { point: -1, settings: {}, trials: [] };
  readonly costKey: string;
  /** The kinds of lost work on which `expect` is silent. Of those, no policy may lose more than today's. */
  readonly guarded: string[];

  constructor(
    private readonly variants: Variants,
    private readonly runner: Runner,
  ) {
    const bounded = ceilingsOf(variants.today).map(({ key }) => key);
    this.guarded = LOSSES.filter((key) => !bounded.includes(key));
    this.costKey = costKeyOf(variants.today);
  }

  /** The mean over the first seeds. */
  cost({ trials }: Candidate, seeds: number): number {
    return mean(trials.slice(0, seeds).map(({ figures }) => figures[this.costKey] ?? 0));
  }

  scenarioOf(candidate: Candidate): Scenario {
    return candidate === this.today ? this.variants.today : this.variants.with(candidate.settings);
  }

  /** Whole runs on the first seeds, whatever their outcome. */
  async complete(candidate: Candidate, seeds: number): Promise<void> {
    const missing = Array.from({ length: seeds }, (_, index) => index).slice(candidate.trials.length);
    if (missing.length > 0)
      candidate.trials.push(...(await trialsOf(this.runner, this.scenarioOf(candidate), missing)));
  }

  /**
   * Runs a candidate on the first `upTo` of `seeds` seeds, and rejects it as soon as it cannot pass on them all.
   * Today's policy must have been completed on `seeds`. With no `costCeiling`, no run is stopped early.
   */
  async advance(candidate: Candidate, upTo: number, seeds: number, costCeiling?: number): Promise<void> {
    try {
      const scenario = this.scenarioOf(candidate);
      candidate.dearerThan = undefined;
      candidate.rejected ??= this.fault(scenario, candidate, seeds);
      while (!candidate.rejected && !candidate.dearerThan && candidate.trials.length < upTo) {
        const budget = { key: this.costKey, value: costCeiling ?? Infinity };
        const ceilings = costCeiling === undefined ? [] : [...this.ceilings(scenario, candidate.trials, seeds), budget];
        const { stopped, errors, ...trial } = await this.runner.run({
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
          candidate.rejected = broken ? `fails ${broken.text}` : `has more ${key} than today`;
          if (!broken) candidate.losesMore = key;
        }
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      candidate.invalid = true;
      candidate.rejected = `is invalid: ${error.diagnostics[0].message}`;
    }
  }

  private lost(trials: Trial[], key: string): number {
    return sum(trials.map(({ figures }) => figures[key] ?? 0));
  }

  private allowance(key: string, seeds: number): number {
    return this.lost(this.today.trials.slice(0, seeds), key);
  }

  private ceilings(scenario: Scenario, trials: Trial[], seeds: number): Ceiling[] {
    return [
      ...(failuresAllowed(scenario, seeds) === 0 ? ceilingsOf(scenario) : []),
      ...this.guarded.map((key) => ({ key, value: this.allowance(key, seeds) - this.lost(trials, key) })),
    ];
  }

  private fault(scenario: Scenario, candidate: Candidate, seeds: number): string | undefined {
    const trials = candidate.trials.slice(0, seeds);
    if (trials.length === 0) return undefined;
    const failed = scoreOf(scenario, trials).expectations.find(
      ({ seedsPassed }) => trials.length - seedsPassed > failuresAllowed(scenario, seeds),
    );
    if (failed) return `fails ${describeExpectation(failed)}`;
    const key = this.guarded.find((each) => this.lost(trials, each) > this.allowance(each, seeds));
    candidate.losesMore = key;
    return key && `has more ${key} than today's ${formatFigure(key, this.allowance(key, seeds) / seeds)}`;
  }
}
