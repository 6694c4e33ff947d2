// `engine: auto` gives the exact engine's verdict, however large the run.
import { describe, expect, test } from "vitest";
import { judge } from "../../src/checks/judge.js";
import { tune } from "../../src/commands/tune/tune.js";
import { loadScenario, simulate } from "../../src/index.js";
import { firstEngine } from "../../src/trials/engines/rule.js";
import { readAxes } from "../../src/trials/grid.js";
import { fixed, scaledObject } from "../models/support.js";
import { averageValue, cli, deployment, folderWith, hpa, utilization } from "../support/index.js";
import { inline, variantsOf } from "../support/steady.js";

function judged(given, options = {}) {
  const scenario = loadScenario(given);
  const result = simulate(scenario, { detail: false, ...options });
  return { ...result.summary, passed: scenario.expect.every((each) => judge(each, result).passed) };
}

/** Messages take 2 to 6 ms, but one in a thousand takes 3 s and holds up its partition. */
function slowMessages(partitions, limit) {
  const times = Array.from({ length: 1000 }, (_, row) => (row === 500 ? 3 : 0.002 + (0.004 * row) / 1000));
  const folder = folderWith({ "times.csv": `seconds\n${times.join("\n")}\n` });
  const metadata = { bootstrapServers: "kafka:9092", consumerGroup: "app", topic: "clicks", lagThreshold: "20000" };
  const bounds = { minReplicaCount: partitions, maxReplicaCount: partitions };
  return {
    manifests: [deployment(), scaledObject([{ type: "kafka", metadata }], bounds)],
    duration: "45m",
    load: 2400,
    queue: { partitions },
    work: { time: { file: `${folder}/times.csv` } },
    expect: [`wait.p99 <= ${limit}`],
  };
}

describe("a test that only the batched engine passes fails", () => {
  test("with rare slow messages", () => {
    const given = slowMessages(24, "8s");
    expect(judged(given, { engine: "batched" }).passed).toBe(true);
    expect(judged(given)).toMatchObject({ engine: "exact", passed: false });
  });

  test("with a fan-out", () => {
    const given = {
      duration: "1h",
      manifests: [
        hpa({ minReplicas: 4, maxReplicas: 50, metrics: [averageValue(6)] }, "a"),
        hpa({ minReplicas: 17, maxReplicas: 100, metrics: [utilization("cpu", 60)] }, "b"),
        deployment({}, {}, "a"),
        deployment({}, {}, "b"),
      ],
      stages: [
        {
          name: "a",
          metrics: { depth: { measure: "backlog" } },
          load: 2,
          work: { time: "1s", concurrency: 10 },
          next: [{ stage: "b", count: 1000 }],
        },
        { name: "b", work: { time: { lognormal: { mean: "50ms", cv: 1 } }, concurrency: 10, cpu: "100m" } },
      ],
      expect: ["endToEnd.p99 <= 2.3s"],
    };
    expect(judged(given, { engine: "batched" }).passed).toBe(true);
    expect(judged(given)).toMatchObject({ engine: "exact", passed: false });
  });
});

test("tune does not recommend what only the batched engine passes", async () => {
  const options = { axes: readAxes(["hpa.minReplicas=24,48"]), seeds: 1, guards: [] };
  const variants = variantsOf(slowMessages(48, "9s"), { engine: "batched" });
  expect((await tune(variants, inline(), options)).outcome).toBe("keep");
});

describe("a run of 36 million messages on 40 pods", () => {
  const large = (limit) =>
    fixed(40, { duration: "5h", load: 2000, work: { time: "150ms", concurrency: 10 }, expect: [limit] });

  test("is left to the batched engine if it is far from its limit", () => {
    expect(judged(large("pods.hours <= 300"))).toMatchObject({ engine: "batched", engineCheck: { agrees: true } });
  });

  test("is decided by the exact engine near its limit", () => {
    const { engine, engineCheck } = judged(large("pods.hours <= 201"));
    expect([engine, engineCheck.nearLimit]).toEqual(["exact", ["pods.hours <= 201"]]);
  });

  test("is exact from the start at a tenth of the load, or with a setting that cannot be batched", () => {
    const engineWith = (set) => firstEngine(loadScenario(large("pods.hours <= 300"), { set }));
    expect([{}, { loadScale: 0.1 }, { "queue.order": "random" }].map(engineWith)).toEqual([
      "batched",
      "exact",
      "exact",
    ]);
  });
});

test("a load too large to run is refused, and the batched engine alone can still estimate it", () => {
  const args = ["run", "scenarios/orders/orders.yaml", "--set", "loadScale=1000", "--outputs", "summary"];
  const run = (...more) => cli([...args, "--out", folderWith(), ...more]);
  const { status, stderr } = run();
  expect([status, stderr]).toEqual([2, expect.stringContaining("50,000,000")]);
  expect(run("--engine", "batched").stdout).toContain("batched engine");
});
