import { expect, test } from "vitest";
import { LONG_RUN_SYNCS } from "../../src/engine/history.js";
import { Simulation } from "../../src/engine/simulate.js";
import { loadScenario, simulate } from "../../src/index.js";
import { hpa } from "../support/index.js";

test("a long run that is packed has the same decisions and pods as one that is not", () => {
  const scenario = loadScenario({
    manifests: [hpa({ maxReplicas: 40 })],
    duration: 15 * (LONG_RUN_SYNCS + 10),
    metrics: { depth: { replay: { sine: { mean: 200, amplitude: 190, period: "2h" } } } },
    events: [{ at: "1d", for: "10m", metricOutage: {} }],
  });
  const [plain] = simulate(scenario).targets;
  const [packed] = new Simulation(scenario, {}, true).finish().targets;
  const sample = ({ decisions }) => [...decisions.slice(5500, 6500), decisions.at(-1), decisions.length];
  expect(sample(packed)).toEqual(sample(plain));
  expect(plain.pods.length).toBeGreaterThan(10_000);
  expect(JSON.stringify(packed.pods) === JSON.stringify(plain.pods)).toBe(true);
  // The library's result stays plain data, which can go to another thread.
  expect(structuredClone(plain.pods)).toHaveLength(plain.pods.length);
});
