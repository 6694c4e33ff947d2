// The runs of one search: how much they have simulated, and the way to stop them.
import type { Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { TrialRunner } from "../../trials/score.js";
import type { Task, Trial } from "../../trials/trial.js";

export class Interrupted extends Error {}

export class MeteredRunner implements TrialRunner {
  /** Whole seconds, so that the sum does not depend on the order in which trials end. */
  simulatedSeconds = 0;
  onTrial: () => void = () => {};
  private readonly waiting = new Set<(error: Interrupted) => void>();

  constructor(
    private readonly runner: TrialRunner,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener("abort", () => {
      for (const reject of this.waiting) reject(new Interrupted());
    });
  }

  /** Once the signal is aborted, every run rejects with `Interrupted`. */
  async run(task: Task): Promise<Trial> {
    if (this.signal?.aborted) throw new Interrupted();
    const trial = await new Promise<Trial>((resolve, reject) => {
      this.waiting.add(reject);
      this.runner
        .run(task)
        .then(resolve, reject)
        .finally(() => this.waiting.delete(reject));
    });
    this.simulatedSeconds += Math.round(trial.share * task.scenario.durationSeconds);
    this.onTrial();
    return trial;
  }
}

/** A policy's scenario, by the settings that make it from today's. Throws an InputError if they make none. */
export type ScenarioOf = (settings: Settings) => Scenario;

/** Keeps the latest few scenarios. A long one is slow to resolve, and too large to keep for every policy. */
export function remembering(scenarioOf: ScenarioOf, count: number): ScenarioOf {
  const kept = new Map<string, Scenario>();
  return (settings) => {
    const id = JSON.stringify(settings);
    const scenario = kept.get(id) ?? scenarioOf(settings);
    kept.delete(id);
    kept.set(id, scenario);
    if (kept.size > count) kept.delete([...kept.keys()][0]);
    return scenario;
  };
}
