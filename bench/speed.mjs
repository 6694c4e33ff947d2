// Whole processes, timed in turns so that a change in the machine's load hits all of them alike.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROUNDS = 7;
const here = import.meta.dirname;
const scratch = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const BARE_LOOP = [join(here, "baselines/bare_loop.mjs"), "24"];
const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error("usage",JSON.stringify(process.resourceUsage())))';
export const BIN = join(here, "../dist/bin/hpa-sim.js");
export const hpaSim = (scenario, ...flags) => [
  BIN,
  "run",
  scenario,
  "--outputs",
  "summary",
  "--out",
  scratch,
  "--json",
  ...flags,
];
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const verdict = (met) => (met ? "met" : "MISSED");

function timed(args) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(stderr);
  return { seconds: (performance.now() - start) / 1000, stdout, stderr };
}

export function peakOf(args) {
  const run = timed(["--import", REPORT_MEMORY, ...args]);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(/^usage (.*)/m.exec(run.stderr)[1]);
  return { ...run, megabytes: (maxRSS * 1024) / 1e6, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
}

export const bareSeconds = () => median([0, 1, 2].map(() => peakOf(BARE_LOOP).cpuSeconds));

/** A speed-up that changes the answer shows here at once. */
function hashOf({ inputs, warnings, versions, ...figures }) {
  return createHash("sha256").update(JSON.stringify(figures)).digest("hex").slice(0, 12);
}

function againstBareLoop(args, goal, eachRound = () => {}) {
  const rounds = Array.from({ length: ROUNDS }, () => [timed(args), timed(BARE_LOOP), eachRound()]);
  const [ours, bare] = [0, 1].map((side) => median(rounds.map((round) => round[side].seconds)));
  const summary = JSON.parse(rounds[0][0].stdout);
  console.log(
    `  hpa-sim ${ours.toFixed(2)} s, result ${hashOf(summary)}; bare loop ${bare.toFixed(2)} s (medians of ${ROUNDS})`,
  );
  console.log(
    `  ${(ours / bare).toFixed(2)} times the bare loop's time; goal at most ${goal}: ${verdict(ours <= goal * bare)}`,
  );
  return { seconds: ours, summary, met: ours <= goal * bare };
}

export function benchReference() {
  const simpyRates = [];
  const timeSimpy = () => {
    const args = [join(here, "baselines/simpy_queue.py"), "--hours", "1"];
    const { status, stdout } = spawnSync(process.env.PYTHON ?? "python3", args, { encoding: "utf8" });
    if (status === 0) simpyRates.push(JSON.parse(stdout).msg_per_s);
  };
  const { seconds, summary, met } = againstBareLoop(hpaSim(join(here, "reference.yaml")), 1.5, timeSimpy);
  const rate = Math.round(summary.work.completed / seconds);
  if (simpyRates.length === 0) {
    console.log(`  ${rate} messages a second. SimPy was NOT measured: install it, and set PYTHON to its interpreter.`);
    return met;
  }
  const ratio = rate / median(simpyRates);
  console.log(
    `  ${rate} messages a second, ${ratio.toFixed(0)} times SimPy's ${median(simpyRates)}; goal at least 40: ${verdict(ratio >= 40)}`,
  );
  return met && ratio >= 40;
}

export function benchMemory() {
  const tenfold = ["--set", "loadScale=10", "--set", "work.concurrency=100", "--set", "hpa.target=80"];
  const peaks = [[], tenfold].map((flags) => {
    const { stdout, megabytes } = peakOf(hpaSim(join(here, "reference.yaml"), ...flags));
    console.log(
      `  ${JSON.parse(stdout).work.arrived} messages: peak ${megabytes.toFixed(0)} MB; goal under 200: ${verdict(megabytes < 200)}`,
    );
    return megabytes;
  });
  return peaks.every((megabytes) => megabytes < 200);
}

/** One-minute points: a daily cycle with sharp, uneven peaks that reach the maximum of 200 pods. */
function writeReplay(days) {
  const rows = Array.from({ length: days * 1440 }, (_, minute) => {
    const value =
      800 +
      600 * Math.sin((2 * Math.PI * minute) / 1440) +
      250 * Math.sin(minute / 7) * Math.sin(minute / 53) +
      ((minute * 7919) % 101);
    return `${new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString()},${Math.max(0, Math.round(value))}`;
  });
  writeFileSync(join(scratch, "depth.csv"), `timestamp,value\n${rows.join("\n")}\n`);
  const manifests = readFileSync(join(here, "reference.yaml"), "utf8").split("duration:")[0];
  writeFileSync(join(scratch, "replay.yaml"), `${manifests}metrics:\n  backlog: { replay: [{ file: depth.csv }] }\n`);
  return join(scratch, "replay.yaml");
}

export function benchReplay() {
  const { summary, met } = againstBareLoop(hpaSim(writeReplay(30)), 1);
  console.log(`  ${summary.syncs.total} syncs, up to ${summary.replicas.max} pods, ${summary.pods.started} started`);
  return met;
}

export function benchOutputs() {
  const everything = ["--outputs", "summary,timeline,decisions,pods,chart,report,png"];
  const { stdout, seconds, megabytes } = peakOf(hpaSim(writeReplay(365), ...everything));
  const { syncs, pods } = JSON.parse(stdout);
  console.log(`  a year with every output: ${syncs.total} syncs and ${pods.started} pods in ${seconds.toFixed(0)} s`);
  console.log(`  peak ${megabytes.toFixed(0)} MB; goal under 500: ${verdict(megabytes < 500)}`);
  return megabytes < 500;
}
