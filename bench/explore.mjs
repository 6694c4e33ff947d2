// What `sweep` gains from a second worker, and how near `tune` comes to trying everything.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Sweep } from "../dist/commands/sweep/sweep.js";
import { tabulate } from "../dist/commands/sweep/table.js";
import { tune } from "../dist/commands/tune/tune.js";
import { ScenarioSource } from "../dist/input/scenario/source.js";
import { countUp } from "../dist/sim/statistics.js";
import { gridSize, readAxes } from "../dist/trials/grid.js";
import { Runner } from "../dist/trials/runner.js";
import { extraLosses, scoreOf, trialsOf } from "../dist/trials/score.js";
import { Variants } from "../dist/trials/variants.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const percent = (share) => `${(share * 100).toFixed(1)}%`;

const LEAST_SPEEDUP = 1.7;

/** The whole command is timed, start-up included. Two workers need both cores free, so they get two tries. */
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
        ` (goal ${LEAST_SPEEDUP}; ${availableParallelism()} cores), hash ${hashes.join(" and ")}`,
    );
    return one / two >= LEAST_SPEEDUP && hashes.length === 1;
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

/** Work is counted in simulated time, so the figures are the same on any machine. */
export async function benchTune(set = {}) {
  let met = true;
  const runner = new Runner(availableParallelism());
  try {
    for (const [name, vary] of Object.entries(GRIDS)) {
      const variants = new Variants(ScenarioSource.fromFile(here(`explore/${name}.yaml`)), { set });
      const axes = readAxes(vary);
      runner.runs = 0;
      const { best, freshSeeds } = await tune(variants, runner, { axes, seeds: SEEDS });
      const work = runner.runs / (gridSize(axes) * SEEDS);
      const least = await exhaustiveBest(variants, axes, runner, SEEDS + freshSeeds);
      const gap = best.figures["pods.hours"] / least - 1;
      console.log(
        `tune ${name}, ${gridSize(axes)} points: ${best.figures["pods.hours"].toFixed(2)} pod-hours against the exhaustive` +
          ` ${least.toFixed(2)}: ${percent(gap)} above (goal ${percent(MOST_GAP)}), for ${percent(work)} of the work (goal ${percent(MOST_WORK)})`,
      );
      met &&= gap <= MOST_GAP && work <= MOST_WORK;
    }
  } finally {
    await runner.close();
  }
  return met;
}

/**
 * The cheapest point that `tune` could have accepted, found with none of its code: every point runs to its end on the
 * seeds of the search, and those that pass run on the fresh ones too. Only the first part counts as its work.
 */
async function exhaustiveBest(variants, axes, runner, allSeeds) {
  const sweep = new Sweep(variants, axes, SEEDS);
  const { points } = tabulate({ header: sweep.header, points: await sweep.run(runner) });
  const score = async (scenario) => scoreOf(scenario, await trialsOf(runner, scenario, countUp(allSeeds)));
  const today = await score(variants.today);
  const passing = points
    .filter(({ point, status, losesMoreThanToday }) => point !== "fixed" && status === "pass" && !losesMoreThanToday)
    .sort((a, b) => a.figures["pods.hours"] - b.figures["pods.hours"]);
  let least = Infinity;
  for (const { settings, figures: first } of passing) {
    // More seeds move a mean cost by far less than this.
    if (first["pods.hours"] > least * 1.1) break;
    const { passed, figures } = await score(variants.with(settings));
    if (passed && extraLosses(figures, today.figures).length === 0) least = Math.min(least, figures["pods.hours"]);
  }
  return least;
}
