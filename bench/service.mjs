// Two weeks of a service on CPU, in a process that is warm, as in a search. The unit is the CPU time of the bare loop.
import { join } from "node:path";
import { loadScenario, simulate } from "../dist/index.js";
import { BARE_LOOP, median, peakOf, verdict } from "./speed.mjs";

const ROUNDS = 5;
const WARM_UP_RUNS = 6;
/** A full garbage collection comes in every second or third run, so a round is the mean of several. */
const RUNS = 4;
const NODES = { "cluster.nodes": { cpu: 8, memory: "32Gi", max: 300 } };
const rate = (loadScale) => ({ loadScale, initialReplicas: Math.ceil(15 * loadScale) + 2 });
const JOBS = [
  { name: "540 a second", set: rate(1), goal: 0.15 },
  {
    name: "540 a second, on a smooth curve",
    set: { ...rate(1), load: [{ sine: { mean: 540, amplitude: 380, period: "24h" } }] },
  },
  { name: "540 a second, on nodes", set: { ...rate(1), ...NODES } },
  { name: "27 a second", set: rate(0.05) },
  { name: "27 a second, on nodes", set: { ...rate(0.05), ...NODES } },
  { name: "16,000 a second", set: rate(30) },
  { name: "16,000 a second, on nodes", set: { ...rate(30), ...NODES } },
];

function cpuSecondsOf(scenario, runs) {
  const before = process.cpuUsage();
  for (let seed = 1; seed <= runs; seed++) simulate(scenario, { engine: "batched", detail: false, seed });
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6 / runs;
}

export function benchService() {
  const met = JOBS.map(({ name, set, goal = Infinity }, index) => {
    const scenario = loadScenario(join(import.meta.dirname, "service.yaml"), { set });
    cpuSecondsOf(scenario, index === 0 ? WARM_UP_RUNS : 1);
    const rounds = Array.from({ length: ROUNDS }, () => [cpuSecondsOf(scenario, RUNS), peakOf(BARE_LOOP).cpuSeconds]);
    const loops = median(rounds.map(([ours, bare]) => ours / bare));
    const { pods } = simulate(scenario, { engine: "batched", detail: false }).summary;
    const judged = goal < Infinity ? `; goal at most ${goal}: ${verdict(loops <= goal)}` : "";
    console.log(`  ${name}: ${loops.toFixed(2)} bare loops, ${pods.hours.toFixed(0)} pod-hours${judged}`);
    return loops <= goal;
  });
  return met.every(Boolean);
}
