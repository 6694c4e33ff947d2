// What `scan` spends on an autoscaler with two weeks of history, and how that grows with the number of autoscalers.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { parse } from "yaml";
import { loadScenario, simulate } from "../dist/index.js";
import { QUERIES, START, serveHistory } from "./scan-server.mjs";
import { hpaSim, median, peakOf } from "./speed.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const GOALS = { runs: 80, growth: 11, megabytes: 1000 };
const USAGE = `data:text/javascript,${encodeURIComponent(`
  import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => console.error("usage " + JSON.stringify(process.resourceUsage())));
`)}`;

/** Scans this many copies of the autoscaler of weeks.yaml, over the history that it has with these settings. */
async function scanOf(count, set, jobs) {
  const scenario = loadScenario(here("weeks.yaml"), { set: { ...set, "cluster.syncPhase": 0 } });
  const server = await serveHistory({ app: simulate(scenario, { detail: false }).targets[0].timeline });
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  try {
    const manifest = JSON.stringify(parse(readFileSync(here("weeks.yaml"), "utf8")).manifests[0]);
    const items = Array.from({ length: count }, (_, index) => JSON.parse(manifest.replaceAll("weeks", `app-${index}`)));
    writeFileSync(join(folder, "hpa.json"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const range = ["--from", String(START), "--to", String(START + scenario.durationSeconds)];
    const flags = [...range, ...QUERIES, "--set", "work.concurrency=10", "--jobs", String(jobs), "--json"];
    const command = [here("../dist/bin/hpa-sim.js"), "scan", "hpa.json", "--prometheus", server.url, ...flags];
    const started = performance.now();
    const { stdout, stderr } = await promisify(execFile)(process.execPath, ["--import", USAGE, ...command], {
      cwd: folder,
      maxBuffer: 2 ** 26,
    });
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(/^usage (.*)/m.exec(stderr)[1]);
    const { autoscalers } = JSON.parse(stdout);
    // An autoscaler that stopped early would flatter the figures.
    const stopped = autoscalers.find(({ reached }) => reached !== "tune");
    if (stopped) throw new Error(`${stopped.name} was not tuned: ${stopped.reason}`);
    const seconds = (performance.now() - started) / 1000;
    return { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, autoscalers };
  } finally {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The CPU time of `simulate` alone, once the code is warm. It is the strictest reading of "one batched run". */
function warmRunSeconds() {
  const scenario = loadScenario(here("weeks.yaml"), { set: { engine: "batched" } });
  const timed = () => {
    const before = process.cpuUsage();
    simulate(scenario, { detail: false });
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1e6;
  };
  return median(Array.from({ length: 5 }, timed).slice(2));
}

export async function benchScan() {
  // The same run that the batched engine's own goal is measured on.
  const command = () => peakOf(hpaSim(here("weeks.yaml"), "--engine", "batched")).cpuSeconds;
  const run = median([command(), command(), command()]);
  const long = await scanOf(2, {}, 2);
  const runs = long.cpuSeconds / 2 / run;
  console.log(
    `scan of two weeks: ${(long.cpuSeconds / 2).toFixed(1)} s of CPU for each autoscaler, the time of ${runs.toFixed(0)} batched runs` +
      ` (goal ${GOALS.runs}), in ${long.megabytes.toFixed(0)} MB; fit ${long.autoscalers[0].fit}, outcome ${long.autoscalers[0].outcome}`,
  );
  console.log(
    `  that is ${(long.cpuSeconds / 2 / warmRunSeconds()).toFixed(0)} runs of \`simulate\` in a process that is already warm`,
  );
  // A short, quiet history keeps twenty of them to a few minutes.
  const short = { duration: "1h", loadScale: 0.002, initialReplicas: 2, "work.time.lognormal.mean": "15s" };
  const [few, many] = [await scanOf(2, short, 2), await scanOf(20, short, 2)];
  const growth = many.seconds / few.seconds;
  console.log(
    `scan of 2 and 20 autoscalers: ${few.seconds.toFixed(1)} s and ${many.seconds.toFixed(1)} s, ${growth.toFixed(1)} times` +
      ` (goal ${GOALS.growth}), in ${many.megabytes.toFixed(0)} MB (goal ${GOALS.megabytes})`,
  );
  return runs <= GOALS.runs && growth <= GOALS.growth && Math.max(long.megabytes, many.megabytes) <= GOALS.megabytes;
}
