// Runs the points of a grid, or one shard of them.

import { costKeyOf, waitKeyOf } from "../../checks/figures.js";
import { capsFleet } from "../../checks/objectives.js";
import type { Scenario } from "../../engine/scenario.js";
import { versionsOf } from "../../engine/version.js";
import { LIMITS } from "../../input/limits.js";
import { readPath } from "../../input/scenario/overrides.js";
import { fixedFleet, sizedTargets } from "../../input/scenario/settings.js";
import { firstOfEachCode, InputError, Problems } from "../../messages/problems.js";
import { countUp, maxOf } from "../../sim/statistics.js";
import { leastFrom } from "../../trials/bisect.js";
import { firstEngine, QUICK_SECONDS } from "../../trials/engines/rule.js";
import { onEngine } from "../../trials/engines/search.js";
import { type Axis, checkGrid, settingsAt } from "../../trials/grid.js";
import type { Runner } from "../../trials/runner.js";
import { type Score, scoreOf, throwIfErrors, trialsOf } from "../../trials/score.js";
import { inShard, type Shard } from "../../trials/shards.js";
import { fingerprint, type Variants } from "../../trials/variants.js";
import { allPoints, FORMAT, FORMAT_VERSION, type Header, type SavedPoint } from "./saved.js";

/** The `index`th of `count`, counting from 1. */
export interface SweepOptions {
  shard?: Shard;
  /** Results from before. One is used only if nothing that it depends on has changed. */
  earlier?: SavedPoint[];
  onPoint?: (point: SavedPoint, reused: boolean) => void;
  onProgress?: (share: number) => void;
}

/** About how many sizes the search for the fixed fleet tries. */
const FIXED_FLEET_TRIES = 4;

type Outcome = Omit<SavedPoint, "point" | "fingerprint">;

export class Sweep {
  readonly header: Header;

  constructor(
    private readonly variants: Variants,
    private readonly axes: Axis[],
    private readonly seeds: number,
  ) {
    checkGrid(variants, axes);
    const { today } = variants;
    // A value may name a file, whose contents count too.
    const alone = axes.flatMap(({ key, values }) =>
      values
        .filter((value) => typeof value !== "number" && readPath(key).path[0] !== "hpa")
        .map((value) => fingerprint(new Problems().attempt(() => variants.with({ [key]: value })))),
    );
    this.header = {
      format: FORMAT,
      version: FORMAT_VERSION,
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

  /** The points in their order, whatever the order in which they finish. */
  async run(runner: Runner, { shard, earlier = [], onPoint, onProgress }: SweepOptions = {}): Promise<SavedPoint[]> {
    const known = new Map(earlier.filter(({ score }) => score).map((saved) => [saved.fingerprint, saved]));
    const mine = inShard(allPoints(this.axes), shard);
    // A point that was reused took no time, and says nothing of how long the rest will take.
    let reused = 0;
    runner.onProgress = () => onProgress?.(runner.progress / (this.seeds * (mine.length - reused + FIXED_FLEET_TRIES)));
    const done = new Map<SavedPoint["point"], SavedPoint>();
    await runner.each(mine, async (point) => {
      const { id, run } = this.prepare(runner, point);
      const before = known.get(id);
      const saved = before ? { ...before, point } : { point, fingerprint: id, ...(await run()) };
      done.set(point, saved);
      if (before) reused++;
      onPoint?.(saved, before !== undefined);
    });
    return mine.flatMap((point) => done.get(point) ?? []);
  }

  private prepare(runner: Runner, point: SavedPoint["point"]): { id: string; run: () => Promise<Outcome> } {
    const { variants, seeds } = this;
    const { today } = variants;
    if (typeof point === "string") {
      const run = (): Promise<Outcome> =>
        point === "today" ? this.runToday(runner) : this.runFixed(runner).catch(invalid);
      return { id: fingerprint(today, seeds, point), run };
    }
    const set = settingsAt(this.axes, point);
    try {
      const scenario = variants.with(set);
      const effects = variants.sideEffects(scenario, set);
      const run = async (): Promise<Outcome> => {
        const { warnings, ...weighed } = await this.weigh(runner, scenario);
        return { ...weighed, warnings: firstOfEachCode([...effects, ...warnings]) };
      };
      const codes = effects.map(({ code }) => code);
      return { id: fingerprint(scenario, seeds, codes), run: () => run().catch(invalid) };
    } catch (error) {
      const outcome = invalid(error);
      return { id: fingerprint(undefined, outcome), run: async () => outcome };
    }
  }

  private async weigh(runner: Runner, scenario: Scenario): Promise<Outcome & { score: Score }> {
    const tasks = countUp(this.seeds).map((seedIndex) => ({ scenario, seedIndex, quickSeconds: QUICK_SECONDS.search }));
    const trials = throwIfErrors(await Promise.all(tasks.map((task) => runner.run(task))));
    const costs = trials.map(({ figures }) => figures[this.header.costKey] ?? 0);
    return {
      score: scoreOf(scenario, trials),
      costs,
      warnings: firstOfEachCode(trials.flatMap(({ warnings }) => warnings)),
    };
  }

  private async runToday(runner: Runner): Promise<Outcome> {
    const { score, costs, warnings } = await this.weigh(runner, this.variants.today);
    return { score, costs, warnings: [...warnings, ...this.variants.backtestWarnings(score.figures)] };
  }

  /** The smallest fixed fleet that gives the service expected. With none expected, or none that does, today's peak. */
  private async runFixed(runner: Runner): Promise<Outcome> {
    const { today, loaded } = this.variants;
    const { expect } = today;
    const targets = sizedTargets(loaded);
    const [{ figures }] = await trialsOf(runner, onEngine(today, this.header.engine ?? "exact"), [0]);
    const peak = Math.max(1, maxOf(targets.map(({ name }) => figures[`targets.${name}.replicas.max`] ?? 1)));
    const scores = new Map<number, Score>();
    const scoreAt = async (replicas: number): Promise<Score> => {
      const score =
        scores.get(replicas) ??
        (await this.weigh(runner, this.variants.with(fixedFleet(loaded, () => replicas)))).score;
      scores.set(replicas, score);
      return score;
    };
    const serves = async (replicas: number): Promise<boolean> =>
      (await scoreAt(replicas)).expectations.every(({ passed }, index) => passed || capsFleet(expect[index]));
    const most = Math.min(2 * peak, Math.floor(LIMITS.livePods / 2));
    const replicas = (expect.every(capsFleet) ? undefined : await leastFrom(peak, most, serves)) ?? peak;
    return { replicas, score: await scoreAt(replicas), warnings: [] };
  }
}

function invalid(error: unknown): Outcome {
  if (!(error instanceof InputError)) throw error;
  return { problem: error.diagnostics.map(({ message }) => message).join(" "), warnings: [] };
}
