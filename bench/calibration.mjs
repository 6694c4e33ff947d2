// How well `calibrate` recovers hidden inputs, predicts real runs, and how long it takes beside `tune`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { calibrate } from "../dist/commands/calibrate/calibrate.js";
import { calibratedText } from "../dist/commands/calibrate/calibrated-file.js";
import { CALIBRATED } from "../dist/draft/scenario-text.js";
import * as library from "../dist/index.js";
import { ScenarioSource } from "../dist/input/scenario/source.js";
import { Pool } from "../dist/trials/pool.js";
import { Runner } from "../dist/trials/runner.js";
import { HAS_PROMETHEUS, startPrometheus } from "../test/sources/prometheus/server.mjs";
import { hiddenCase, writeCase } from "./calibration/hidden.mjs";
import { GOALS, labCases, median, predictionErrors } from "./calibration/lab.mjs";

const CASES = 50;
const SEEDS = 12;
const LEAST_COVERAGE = 0.8;
const BIN = join(import.meta.dirname, "../dist/bin/hpa-sim.js");
const percent = (share) => `${(100 * share).toFixed(0)}%`;
const cli = (...args) => execFileSync(process.execPath, [BIN, ...args], { stdio: "pipe" });

async function inFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  const runner = new Runner(new Pool(+process.env.JOBS || availableParallelism()));
  /** Writes calibrated.yaml beside the scenario. */
  const fit = async (path) => {
    const calibrated = await calibrate([ScenarioSource.fromFile(path)], runner);
    const written = join(path, "..", CALIBRATED);
    writeFileSync(written, calibratedText(calibrated, join(path, "..")));
    return { ...calibrated.findings, written };
  };
  try {
    return await work(folder, fit);
  } finally {
    await runner.pool.close();
    rmSync(folder, { recursive: true });
  }
}

/** The range is that of `run --seeds 12`: the lowest and highest p95, with each seed on other plausible values. */
export function benchCalibration(first = 0, count = CASES) {
  return inFolder(async (folder, fit) => {
    const rows = [];
    for (let index = first; index < first + count; index++) {
      const hidden = hiddenCase(index);
      const { written, settings, inputs, fit: grade } = await fit(writeCase(library, hidden, folder));
      const p95 = (source, set, seed) =>
        library.simulate(source.load({ set: { ...set, ...hidden.unseen, observed: null } }).scenario, {
          seed,
          detail: false,
        }).summary.latency.p95;
      const source = ScenarioSource.fromFile(written);
      const sets = [{}, ...source.load().plausible];
      const predicted = Array.from({ length: SEEDS }, (_, seed) => p95(source, sets[seed % sets.length], seed + 1));
      const truth = p95(ScenarioSource.fromFile(join(folder, "truth.yaml")), {}, 7000 + index);
      const [low, high] = [Math.min(...predicted), Math.max(...predicted)];
      const startup = inputs.find(({ key }) => key === "pods.startup");
      const row = {
        grade,
        covered: low <= truth && truth <= high,
        width: high / low,
        error: Math.abs(median(predicted) / truth - 1),
        startupError: Math.abs((settings["pods.startup"] ?? hidden.guesses.startup) / hidden.truth.startup - 1),
        startupCovered: startup?.low <= hidden.truth.startup && hidden.truth.startup <= startup?.high,
        settled: startup?.status !== "undetermined",
      };
      rows.push(row);
      if (process.env.VERBOSE)
        console.log(
          `  ${index}`,
          hidden.columns.join(),
          hidden.stepSeconds,
          JSON.stringify([hidden.truth, settings, row]),
        );
    }
    const share = (of, among = rows) => among.filter(of).length / among.length;
    const widths = rows.map(({ width }) => width).sort((a, b) => a - b);
    const settled = rows.filter((row) => row.settled);
    const coverage = share(({ covered }) => covered);
    console.log(
      `  ${rows.length} hidden scenarios: ${["good", "rough", "poor"].map((word) => `${rows.filter(({ grade }) => grade === word).length} ${word}`).join(", ")}`,
    );
    console.log(
      `  the range holds an unseen policy's true p95 in ${percent(coverage)} (goal: at least ${percent(LEAST_COVERAGE)})`,
    );
    console.log(
      `  its high end is ${median(widths).toFixed(2)} times its low end in the median, and ${widths[Math.floor(0.9 * widths.length)].toFixed(2)} times at the 90th percentile`,
    );
    console.log(`  its middle is off by ${percent(median(rows.map(({ error }) => error)))} in the median`);
    console.log(
      `  the start-up is off by ${percent(median(rows.map(({ startupError }) => startupError)))} in the median, and in its likely range in ${percent(share(({ startupCovered }) => startupCovered))}`,
    );
    console.log(
      `  it is called settled in ${settled.length}, and is within 20% in ${percent(share(({ startupError }) => startupError <= 0.2, settled))} of those`,
    );
    return coverage >= LEAST_COVERAGE;
  });
}

/** Each real run is pulled from a real Prometheus and calibrated, and then predicts every other run of its family. */
export async function benchCalibrationLab(runs = join(import.meta.dirname, "../conformance/lab/runs")) {
  if (!HAS_PROMETHEUS) return console.log("  Left out: it needs prometheus and promtool.");
  const dumps = readdirSync(runs).filter((name) => name.endsWith(".om.gz"));
  const server = await startPrometheus(dumps.map((name) => gunzipSync(readFileSync(join(runs, name)))));
  return inFolder(async (folder, fit) => {
    const pairs = [];
    for (const { name, manifests, span, stated, others } of labCases(runs)) {
      const [from, to] = span.map((seconds) => new Date(1000 * seconds).toISOString());
      const set = Object.entries(stated).flatMap(([key, value]) => ["--set", `${key}=${value}`]);
      cli("pull", manifests, "--prometheus", server.url, "--from", from, "--to", to, ...set, "--out", folder);
      const pulled = join(folder, name, "scenario.yaml");
      const { written, fit: grade } = await fit(pulled);
      for (const other of others) {
        const [before, after] = [pulled, written].map((path) => predictionErrors(library, path, other));
        pairs.push({ before, after });
        console.log(
          `  ${name} (${grade}) predicts ${other.name}: pod-hours ${percent(after.podHours)}, p95 ${percent(after.p95)}`,
        );
      }
    }
    const met = Object.entries(GOALS).map(([key, goal]) => {
      const [before, after] = ["before", "after"].map((when) => median(pairs.map((pair) => Math.abs(pair[when][key]))));
      console.log(
        `  median error in ${key} over ${pairs.length} pairs: ${percent(after)}, and ${percent(before)} as pulled (goal: at most ${percent(goal)})`,
      );
      return after <= goal;
    });
    return met.every(Boolean);
  }).finally(server.stop);
}

/** Whole commands on one core, with their default outputs. */
export function benchCalibrationTime() {
  return inFolder((folder) => {
    const ratios = [0, 1, 2].map((index) => {
      const path = writeCase(library, hiddenCase(index), folder);
      const { p99 } = library.simulate(library.loadScenario(path), { detail: false }).summary.latency;
      const [calibrating, tuning] = ["calibrate", "tune"].map((command) => {
        const started = performance.now();
        try {
          cli(
            command,
            path,
            "--set",
            `expect=[latency.p99 <= ${Math.ceil(1.5 * p99)}s]`,
            "--jobs",
            "1",
            "--out",
            join(folder, command),
          );
        } catch (error) {
          if (error.status !== 1) throw error;
        }
        return performance.now() - started;
      });
      return calibrating / tuning;
    });
    console.log(
      `  calibrate takes ${ratios.map((ratio) => ratio.toFixed(2)).join(", ")} times as long as tune (goal: at most 1)`,
    );
    return ratios.every((ratio) => ratio <= 1);
  });
}
