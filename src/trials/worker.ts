// What a worker thread runs. It reads and writes no file.
import { parentPort } from "node:worker_threads";
import type { Scenario } from "../engine/scenario.js";
import type { Order, Report, Slot } from "./thread.js";
import { runTrial } from "./trial.js";

const REPORT_MILLISECONDS = 100;
const scenarios: Scenario[] = [];

function scenarioIn({ slot, scenario }: Slot): Scenario {
  if (scenario) scenarios[slot] = scenario;
  return scenarios[slot];
}

function report(message: Report): void {
  parentPort?.postMessage(message);
}

parentPort?.on("message", ({ scenario, baseline, ...rest }: Order) => {
  let reportedAt = performance.now();
  const task = { ...rest, scenario: scenarioIn(scenario), baseline: baseline && scenarioIn(baseline) };
  report(
    runTrial(task, (share) => {
      if (performance.now() - reportedAt < REPORT_MILLISECONDS) return;
      reportedAt = performance.now();
      report(share);
    }),
  );
});
report("ready");
