// What `sweep` gains from a second worker, and how near `tune` comes to trying everything.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { tune } from "../dist/commands/tune/tune.js";
import { ScenarioSource } from "../dist/input/scenario/source.js";
import { countUp } from "../dist/sim/statistics.js";
import { Experiment } from "../dist/trials/experiment.js";
import { gridSize, readAxes, settingsAt } from "../dist/trials/grid.js";
import { Pool } from "../dist/trials/pool.js";
import { Runner } from "../dist/trials/runner.js";
import { extraLosses } from "../dist/trials/score.js";
import { Variants } from "../dist/trials/variants.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const percent = (share) => `${(share * 100).toFixed(1)}%`;

/**
 * The whole command is timed, start-up included. Two workers need both cores free, so they get two tries.
 * The gain follows what else runs on the machine, so the only goal is that both give the same bytes.
 */
export async function benchWorkers() {
  const out = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  const sweep = (jobs) => {
    const args = ["sweep", here("reference.yaml"), "--vary", "hpa.target=6..13", "--vary", "hpa.minReplicas=2,5,10,15"];
    const flags = ["--set", "duration=6h", "--seeds", "1", "--jobs", String(jobs), "--fresh", "--outputs", "summary"];
    const started = performance.now();
    execFileSync(process.execPath, [here("../dist/bin/hpa-sim.js"), ...args, ...flags, "--out", out], {
      stdio: "pipe",
    });
    const seconds = (performance.now() - started) / 1000;
    const hash = createHash("sha256").update(readFileSync(join(out, "reference/sweep.csv")));
    return { jobs, seconds, hash: hash.digest("hex").slice(0, 12) };
  };
  try {
    const rounds = [2, 1, 2].map(sweep);
    const [one, two] = [1, 2].map((count) =>
      Math.min(...rounds.filter(({ jobs }) => jobs === count).map(({ seconds }) => seconds)),
    );
    const hashes = [...new Set(rounds.map(({ hash }) => hash))];
    console.log(
      `sweep of 32 points: ${one.toFixed(1)} s on one worker, ${two.toFixed(1)} s on two: ${(one / two).toFixed(2)} times` +
        ` (${availableParallelism()} cores), hash ${hashes.join(" and ")}`,
    );
    return hashes.length === 1;
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}

const SEEDS = 3;
const [MOST_GAP, MOST_WORK] = [0.02, 0.25];
const WINDOW = "hpa.behavior.scaleDown.stabilizationWindowSeconds";
const GRIDS = {
  queue: ["hpa.target=1.5..7:0.5", "hpa.minReplicas=2..12:2", `${WINDOW}=30,120,300,600`],
  service: ["hpa.target=35..90:5", "hpa.minReplicas=2..18:4", `${WINDOW}=0,60,180,300`],
  keda: ["hpa.target=2..24:2", "hpa.minReplicas=0..4", `${WINDOW}=30,120,300,600`],
};

/** Work is counted in simulated time, so the figures are the same on any machine. The guards are off, as in the exhaustive search. */
export async function benchTune() {
  let met = true;
  const runner = new Runner(new Pool(availableParallelism()));
  try {
    for (const [name, vary] of Object.entries(GRIDS)) {
      const variants = new Variants(ScenarioSource.fromFile(here(`explore/${name}.yaml`)));
      const axes = readAxes(vary);
      const { best, freshSeeds, search } = await tune(variants, runner, { axes, seeds: SEEDS, guards: [] });
      const work = search.runs / (gridSize(axes) * SEEDS);
      const least = await exhaustiveBest(new Experiment(runner, variants.scenarioOf), axes, SEEDS + freshSeeds);
      const gap = best.figures["pods.hours"] / least - 1;
      console.log(
        `tune ${name}, ${gridSize(axes)} points: ${best.figures["pods.hours"].toFixed(2)} pod-hours against the exhaustive` +
          ` ${least.toFixed(2)}: ${percent(gap)} above (goal ${percent(MOST_GAP)}), for ${percent(work)} of the work (goal ${percent(MOST_WORK)})`,
      );
      met &&= gap <= MOST_GAP && work <= MOST_WORK;
    }
  } finally {
    await runner.pool.close();
  }
  return met;
}

/** The cheapest point that `tune` could have accepted, found with none of its search: every point is tried. */
async function exhaustiveBest(experiment, axes, allSeeds) {
  const seeds = countUp(allSeeds);
  const today = await experiment.score({}, seeds);
  const costs = countUp(gridSize(axes)).map(async (point) => {
    const settings = settingsAt(axes, point);
    if (!(await experiment.passes(settings, seeds))) return Infinity;
    const { figures } = await experiment.score(settings, seeds);
    return extraLosses(figures, today.figures).length === 0 ? figures["pods.hours"] : Infinity;
  });
  return Math.min(...(await Promise.all(costs)));
}
