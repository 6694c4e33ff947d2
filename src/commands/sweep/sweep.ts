// Runs the points of a grid, with today's policy and a fixed fleet to hold them against.

import { costKeyOf, waitKeyOf } from "../../checks/figures.js";
import { capsFleet, withoutCaps } from "../../checks/objectives.js";
import { versionsOf } from "../../engine/version.js";
import { readPath, type Settings } from "../../input/scenario/overrides.js";
import { fixedFleet, sizedTargets } from "../../input/scenario/settings.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { asInputError, firstOfEachCode, Problems } from "../../messages/problems.js";
import { countUp, maxOf } from "../../sim/statistics.js";
import { firstEngine, QUICK_SECONDS } from "../../trials/engines/rule.js";
import { Experiment } from "../../trials/experiment.js";
import { FixedFleets } from "../../trials/fixed-fleet.js";
import { type Axis, checkGrid, settingsAt } from "../../trials/grid.js";
import type { Runner } from "../../trials/runner.js";
import { Overwhelmed, type Score } from "../../trials/score.js";
import { fingerprint, type Variants } from "../../trials/variants.js";
import { type Header, SAVED_SWEEP, type SavedPoint } from "./saved.js";

/** About how many sizes the search for the fixed fleet tries. */
export const FIXED_FLEET_TRIES = 4;

type Outcome = Omit<SavedPoint, "point" | "fingerprint">;

export function headerOf(variants: Variants, axes: Axis[], seeds: number): Header {
  checkGrid(variants, axes);
  const { today } = variants;
  // A value may name a file, whose contents count too.
  const alone = axes.flatMap(({ key, values }) =>
    values
      .filter((value) => typeof value !== "number" && readPath(key).path[0] !== "hpa")
      .map((value) => fingerprint(new Problems().attempt(() => variants.with({ [key]: value })))),
  );
  return {
    format: "hpa-sim-sweep",
    version: SAVED_SWEEP.version,
    versions: versionsOf(today),
    id: fingerprint(today, seeds, axes, alone),
    name: today.name,
    mode: today.stages.length > 0 ? "closed-loop" : "replay",
    engine: firstEngine(today, QUICK_SECONDS.search),
    calibration: today.calibration,
    seed: today.seed,
    seeds,
    axes,
    costKey: costKeyOf(today),
    waitKey: waitKeyOf(today),
    inputs: today.inputs,
    warnings: today.warnings,
  };
}

export class Sweep {
  private readonly experiment: Experiment;
  private readonly seeds: number[];

  constructor(
    private readonly variants: Variants,
    private readonly header: Header,
    runner: Runner,
  ) {
    this.experiment = new Experiment(runner, variants.scenarioOf, { quickSeconds: QUICK_SECONDS.search });
    this.seeds = countUp(header.seeds);
  }

  /** The fingerprint covers all that the point's result depends on. */
  prepare(point: SavedPoint["point"]): { fingerprint: string; work: () => Promise<SavedPoint> } {
    const { variants, header } = this;
    const prepared = (id: string, outcome: () => Promise<Outcome>): ReturnType<Sweep["prepare"]> => ({
      fingerprint: id,
      work: async () => ({ point, fingerprint: id, ...(await outcome().catch(unfinished)) }),
    });
    if (point === "fixed") return prepared(fingerprint(variants.today, header.seeds, point), () => this.runFixed());
    if (point === "today") {
      const id = fingerprint(variants.today, header.seeds, point);
      // Without today's figures there is nothing to hold the others against, so its errors end the sweep.
      return { fingerprint: id, work: async () => ({ point, fingerprint: id, ...(await this.runToday()) }) };
    }
    const settings = settingsAt(header.axes, point);
    try {
      const scenario = this.experiment.scenarioOf(settings);
      const effects = variants.sideEffects(scenario, settings);
      return prepared(
        fingerprint(
          scenario,
          header.seeds,
          effects.map(({ code }) => code),
        ),
        () => this.weigh(settings, effects),
      );
    } catch (error) {
      const outcome = unfinished(error);
      return prepared(fingerprint(undefined, outcome), async () => outcome);
    }
  }

  private async weigh(settings: Settings, effects: Diagnostic[] = []): Promise<Outcome & { score: Score }> {
    const [score, trials] = await Promise.all([
      this.experiment.score(settings, this.seeds),
      this.experiment.trials(settings, this.seeds),
    ]);
    return {
      score,
      costs: trials.map(({ figures }) => figures[this.header.costKey] ?? 0),
      warnings: firstOfEachCode([...effects, ...trials.flatMap(({ warnings }) => warnings)]),
    };
  }

  private async runToday(): Promise<Outcome> {
    const { score, costs, warnings } = await this.weigh({});
    return { score, costs, warnings: [...warnings, ...this.variants.backtestWarnings(score.figures)] };
  }

  /** The smallest fixed fleet that gives the service expected. With none expected, or none that does, today's peak. */
  private async runFixed(): Promise<Outcome> {
    const { experiment, seeds } = this;
    const { today, loaded } = this.variants;
    const { figures } = (await experiment.trials({}, [0]))[0];
    const peaks = sizedTargets(loaded).map(({ name }) => Math.max(1, figures[`targets.${name}.replicas.max`] ?? 1));
    let sizes = peaks;
    if (!today.expect.every(capsFleet)) {
      const service = experiment.of((settings) => withoutCaps(experiment.scenarioOf(settings)));
      const onOneEngine = experiment.on(this.header.engine ?? "exact");
      const fleets = await FixedFleets.of(loaded, experiment.runner, (fixed) => onOneEngine.scenarioOf(fixed ?? {}));
      const count = await fleets.smallest((fixed) => service.passes(fixed, seeds));
      if (count !== undefined) sizes = fleets.sizesOf(count);
    }
    const score = await experiment.score(
      fixedFleet(loaded, (index) => sizes[index]),
      seeds,
    );
    return { replicas: maxOf(sizes), score, warnings: [] };
  }
}

function unfinished(error: unknown): Outcome {
  const problem = asInputError(error)
    .diagnostics.map(({ message }) => message)
    .join(" ");
  return { problem, ...(error instanceof Overwhelmed && { overwhelmed: true }), warnings: [] };
}
