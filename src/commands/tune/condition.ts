// A circumstance in which a policy must pass too: more load, a stress test, or other values of the inputs.

import type { Settings } from "../../input/scenario/overrides.js";
import { InputError } from "../../messages/problems.js";
import { countUp } from "../../sim/statistics.js";
import { failuresAllowed, type TrialRunner } from "../../trials/score.js";
import type { Figures } from "../../trials/trial.js";
import { ceilingsOf } from "../../trials/watch.js";
import type { ScenarioOf } from "./work.js";

export interface ConditionSpec {
  guard: "headroom" | "stress" | "plausible";
  /** Ends a sentence, as "with 20% more load" does. */
  label: string;
  scenarioOf: ScenarioOf;
  /** The seeds that a finalist runs on. Any other policy runs on the first. */
  seeds: number;
  /** The index of its first seed, its second, and so on. Default: 0, 1, 2. */
  seedAt?: (place: number) => number;
  /** A seed on which today's policy fails too does not count. */
  asToday?: boolean;
  /** No run is stopped early, because its figures are reported. */
  keepsFigures?: boolean;
}

interface Run {
  /** The text of each expectation that failed. */
  failures: string[];
  /** On how many seeds each expectation may fail. */
  allowed: number;
  figures: Figures;
}

export class Condition {
  private readonly runs = new Map<string, Promise<Run>>();

  constructor(
    readonly spec: ConditionSpec,
    private readonly runner: TrialRunner,
  ) {}

  /** The first expectation that the policy fails on the first seeds. */
  async failure(settings: Settings, seeds: number): Promise<string | undefined> {
    if (this.spec.asToday && Object.keys(settings).length === 0) return undefined;
    const counts = new Map<string, number>();
    // The first seed settles most cases, so the others wait for it.
    for (const indexes of [[0], countUp(seeds - 1, 1)]) {
      for (const { failures, allowed } of await Promise.all(indexes.map((index) => this.counted(settings, index)))) {
        for (const text of failures) {
          counts.set(text, (counts.get(text) ?? 0) + 1);
          if ((counts.get(text) ?? 0) > allowed) return text;
        }
      }
    }
    return undefined;
  }

  /** The same, with no seed excused, and no run more than it takes. */
  async passes(settings: Settings, seeds: number): Promise<boolean> {
    const failures: string[] = [];
    for (const index of countUp(seeds)) {
      const run = await this.run(settings, index);
      failures.push(...run.failures);
      if (run.failures.some((text) => failures.filter((other) => other === text).length > run.allowed)) return false;
    }
    return true;
  }

  /** No run is made twice. */
  run(settings: Settings, place: number): Promise<Run> {
    const id = JSON.stringify([place, settings]);
    const run = this.runs.get(id) ?? this.simulate(settings, place);
    this.runs.set(id, run);
    return run;
  }

  private async counted(settings: Settings, place: number): Promise<Run> {
    const run = await this.run(settings, place);
    const excused = run.failures.length > 0 && this.spec.asToday && (await this.run({}, place)).failures.length > 0;
    return excused ? { ...run, failures: [] } : run;
  }

  private async simulate(settings: Settings, place: number): Promise<Run> {
    const { scenarioOf, seeds, seedAt, keepsFigures } = this.spec;
    const seedIndex = seedAt?.(place) ?? place;
    try {
      const scenario = scenarioOf(settings);
      const allowed = failuresAllowed(scenario, seeds);
      const ceilings = allowed === 0 && !keepsFigures ? ceilingsOf(scenario) : [];
      const { errors, stopped, outcomes, figures } = await this.runner.run({ scenario, seedIndex, ceilings });
      if (errors) throw new InputError(errors);
      const failed = scenario.expect.filter(({ key, value }, index) =>
        stopped ? key === stopped.ceiling.key && value === stopped.ceiling.value : !outcomes[index].passed,
      );
      return { failures: failed.map(({ text }) => text), allowed, figures: keepsFigures ? figures : {} };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { failures: [`to run (${error.diagnostics[0].message})`], allowed: 0, figures: {} };
    }
  }
}
