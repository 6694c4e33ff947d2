// A family of scenarios that differ by settings, and the questions that commands ask of it. No run is made twice.

import { LRUCache } from "lru-cache";
import type { Engine, Scenario } from "../engine/scenario.js";
import type { Settings } from "../input/scenario/overrides.js";
import { InputError } from "../messages/problems.js";
import { onEngine } from "./engines/search.js";
import type { Runner } from "./runner.js";
import { ceilingsOf, failsAny, failureIn, type Score, scoreOf, throwIfErrors } from "./score.js";
import type { Task, Trial } from "./trial.js";
import type { Ceiling } from "./watch.js";

/** A scenario, by the settings that make it from today's. Throws an InputError if they make none. */
export type ScenarioOf = (settings: Settings) => Scenario;

/** A long scenario is slow to resolve, and too large to keep for every variant. */
const SCENARIOS_KEPT = 10;
const TRIALS_KEPT = 2000;

/** Seeds are given by their indexes, which count from the scenario's own seed. */
export class Experiment {
  private readonly scenarios = new LRUCache<string, Scenario>({ max: SCENARIOS_KEPT });
  private readonly known = new LRUCache<string, Promise<Trial>>({ max: TRIALS_KEPT });

  constructor(
    readonly runner: Runner,
    private readonly resolve: ScenarioOf,
    /** They go with every trial. */
    readonly options: Pick<Task, "quickSeconds" | "stretches"> = {},
  ) {}

  /** Another family that runs in the same way. */
  of(resolve: ScenarioOf): Experiment {
    return new Experiment(this.runner, resolve, this.options);
  }

  /** All on one engine, so that no difference between two variants is one between engines. */
  on(engine: Engine): Experiment {
    return this.of((settings) => onEngine(this.resolve(settings), engine));
  }

  scenarioOf(settings: Settings): Scenario {
    const id = JSON.stringify(settings);
    const scenario = this.scenarios.get(id) ?? this.resolve(settings);
    this.scenarios.set(id, scenario);
    return scenario;
  }

  /** One run, which stops once it is sure to pass a ceiling. Throws an InputError if it cannot be judged. */
  async trial(settings: Settings, seedIndex: number, ceilings: Ceiling[] = []): Promise<Trial> {
    const [whole, bounded] = [[], ceilings].map((each) => JSON.stringify([settings, seedIndex, each]));
    const running =
      this.known.get(whole) ??
      this.known.get(bounded) ??
      this.runner.run({ ...this.options, scenario: this.scenarioOf(settings), seedIndex, ceilings });
    this.known.set(bounded, running);
    const trial = await running;
    if (!trial.stopped) this.known.set(whole, running);
    if (trial.errors && !trial.overwhelmed) throw new InputError(trial.errors);
    return trial;
  }

  /** Whole runs, for their figures. Throws `Overwhelmed` for a run that has none because it outgrew the simulator. */
  async trials(settings: Settings, seeds: number[]): Promise<Trial[]> {
    return throwIfErrors(await Promise.all(seeds.map((seedIndex) => this.trial(settings, seedIndex))));
  }

  async score(settings: Settings, seeds: number[]): Promise<Score> {
    const scenario = this.scenarioOf(settings);
    return scoreOf(scenario, await this.trials(settings, seeds));
  }

  /**
   * The first expectation that a variant fails, on no more runs than it takes. A seed on which `excusedBy` fails too
   * does not count. `outOf` is the count of seeds that `passShare` is a share of, if these are only the first of them.
   */
  async failure(
    settings: Settings,
    seeds: number[],
    { excusedBy, outOf = seeds.length }: { excusedBy?: Settings; outOf?: number } = {},
  ): Promise<string | undefined> {
    const scenario = this.scenarioOf(settings);
    const counted = async (seedIndex: number): Promise<Trial[]> => {
      const trial = await this.trial(settings, seedIndex, ceilingsOf(scenario, outOf));
      const isExcused = excusedBy && failsAny(trial) && failsAny(await this.trial(excusedBy, seedIndex));
      return isExcused ? [] : [trial];
    };
    // The first seed settles most cases, so the others wait for it.
    const first = await counted(seeds[0]);
    return (
      failureIn(scenario, first, outOf) ??
      failureIn(scenario, [...first, ...(await Promise.all(seeds.slice(1).map(counted))).flat()], outOf)
    );
  }

  async passes(settings: Settings, seeds: number[]): Promise<boolean> {
    return (await this.failure(settings, seeds)) === undefined;
  }
}
