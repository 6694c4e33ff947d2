// Whole runs on a real control plane, broker and load balancer, against their stated settings in format 2.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { controllerMisses, errorsOf, readRuns, recordedFigures, simulatedFigures } from "../conformance/lab/runs.mjs";
import * as library from "../src/index.js";
import { ROOT } from "./support/index.js";

const SEEDS = 8;

describe.each([
  // In the one that differs, a step of a rollout races a sync.
  ["runs", ["workload-18"]],
])("the recordings in %s", (folder, racing) => {
  const runs = readRuns(join(ROOT, "conformance/lab", folder));

  test("rollouts and StatefulSets have the real count at every sync", () => {
    const controllers = runs.filter(({ kind }) => kind === "controller");
    expect(controllers).toHaveLength(24);
    expect(
      controllers.filter((run) => controllerMisses(library, run).misses.length > 0).map(({ name }) => name),
    ).toEqual(racing);
  });

  test("pod-hours and latency are near the real ones", () => {
    const compared = runs
      .filter(({ kind }) => kind !== "controller")
      .map((run) => ({ ...run, real: recordedFigures(run), simulated: simulatedFigures(library, run, SEEDS) }));
    const errors = errorsOf(compared);
    expect(errors.podHoursMedian).toBeLessThan(0.08);
    expect(Math.abs(errors.queueP95Bias)).toBeLessThan(0.12);
    expect(errors.serviceP50Worst).toBeLessThan(0.5);
    expect(errors.serviceP95Median).toBeLessThan(0.3);
    for (const { real, simulated } of compared)
      expect(Math.abs(simulated.interrupted - real.interrupted)).toBeLessThanOrEqual(0.25 * real.interrupted);
  });
});
