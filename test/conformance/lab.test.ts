// Whole runs on a real control plane, broker and load balancer, against their stated settings.
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  controllerMisses,
  errorsOf,
  readRuns,
  recordedFigures,
  simulatedFigures,
} from "../../conformance/lab/runs.mjs";
import * as library from "../../src/index.js";
import { ROOT } from "../support/index.js";

const SEEDS = 8;

const runsIn = (folder) => readRuns(join(ROOT, "conformance/lab", folder));

test("rollouts and StatefulSets have the real count at every sync", () => {
  const controllers = runsIn("runs").filter(({ kind }) => kind === "controller");
  expect(controllers).toHaveLength(24);
  const differing = controllers.filter((run) => controllerMisses(library, run).misses.length > 0);
  // In this one, a step of a rollout races a sync.
  expect(differing.map(({ name }) => name)).toEqual(["workload-18"]);
});

test.each(["runs", "runs-2"])("pod-hours and latency are near the real ones in %s", (folder) => {
  const compared = runsIn(folder)
    .filter(({ kind }) => kind !== "controller")
    .map((run) => ({ ...run, real: recordedFigures(run), simulated: simulatedFigures(library, run, SEEDS) }));
  const errors = errorsOf(compared);
  expect(errors.podHoursMedian).toBeLessThan(0.08);
  expect(Math.abs(errors.queueP95Bias)).toBeLessThan(0.12);
  expect(errors.serviceP95Median).toBeLessThan(0.3);
  // runs-2 misses this bound: on its busy machine, a request of 5 ms took 13 ms. docs/reference/accuracy.md has the figure.
  if (folder === "runs") expect(errors.serviceP50Worst).toBeLessThan(0.5);
  for (const { real, simulated } of compared)
    expect(Math.abs(simulated.interrupted - real.interrupted)).toBeLessThanOrEqual(0.25 * real.interrupted);
});
