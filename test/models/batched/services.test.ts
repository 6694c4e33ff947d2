// A service that scales on CPU, which is the batched engine's usual job.
import { expect, test, vi } from "vitest";
import { Simulation } from "../../../src/engine/simulate.js";
import { loadScenario, simulate } from "../../../src/index.js";
import { MetricsServer } from "../../../src/models/metrics/metrics-server.js";
import { mean } from "../../../src/sim/statistics.js";
import { runTrial } from "../../../src/trials/trial.js";
import { deployment, hpa, utilization } from "../../support/index.js";

const shop = (rest = {}, { percent = 60, container = {} } = {}) =>
  loadScenario({
    manifests: [
      hpa({ minReplicas: 2, maxReplicas: 30, metrics: [utilization("cpu", percent), utilization("memory", 90)] }),
      deployment({
        containers: [
          { name: "app", resources: { requests: { cpu: 1, memory: "1Gi" }, limits: { cpu: 2 } }, ...container },
        ],
      }),
    ],
    duration: "1h",
    initialReplicas: 6,
    load: [{ points: { 0: 200, 900: 420, 1800: 150, 2700: 300 } }],
    service: { timeout: 5 },
    work: { time: { p50: "60ms", p99: "400ms" }, cpu: "200m", concurrency: 32, idleMemory: "100Mi" },
    ...rest,
  });
const BATCHED = { engine: "batched" };
const decisionsOf = ({ targets: [{ decisions }] }) =>
  decisions.map(({ desired, proposals }) => [desired, proposals.map(({ value }) => value)]);

test.each([{}, { period: 15, window: 60 }, { period: 60, delay: 100 }])(
  "one pod stands for all that are alike, and the HPA sees the same, via %o",
  (via) => {
    const events = [
      { at: 400, crash: 1 },
      { at: 2200, rollout: {} },
    ];
    const scenario = shop({ metrics: { cpu: { via } }, events });
    const areAlike = vi.spyOn(MetricsServer.prototype, "areAlike");
    const grouped = decisionsOf(simulate(scenario, BATCHED));
    expect(areAlike.mock.results.filter(({ value }) => value).length).toBeGreaterThan(100);
    areAlike.mockReturnValue(false);
    const oneByOne = decisionsOf(simulate(scenario, BATCHED));
    areAlike.mockRestore();
    expect(grouped).toEqual(oneByOne);
  },
);

test("a pause at a scrape changes nothing", () => {
  const scenario = shop({ cluster: { phases: "aligned" } });
  const paused = new Simulation(scenario, BATCHED);
  for (const share of [0.1, 0.35, 0.8]) paused.advance(share);
  expect(paused.finish().summary).toEqual(simulate(scenario, BATCHED).summary);
});

test("the CPU that the HPA sees is that of the load", () => {
  // 300 a second of 100 ms at 200m are 6 cores, on 10 pods.
  const { targets } = simulate(
    shop({ load: 300, initialReplicas: 10, work: { time: 0.1, cpu: "200m", concurrency: 32, idleMemory: "1Mi" } }),
    BATCHED,
  );
  const seen = targets[0].timeline["metric:cpu"];
  // It rounds each reading down to a whole percent.
  expect(seen.reduce((a, b) => a + b) / seen.length).toBeCloseTo(59.5, 0);
});

test.each(["service", "queue"])("a %s on a full node completes what the node's CPU allows", (kind) => {
  // Four pods could use 8 cores, and have 4. That is 20 slots of 100 ms.
  const rest = {
    cluster: { nodes: { cpu: 4, memory: "64Gi", max: 1 } },
    load: 300,
    initialReplicas: 4,
    service: undefined,
    [kind]: {},
  };
  const { summary } = simulate(
    shop({ ...rest, work: { time: 0.1, cpu: "200m", concurrency: 32, idleMemory: "1Mi" } }),
    BATCHED,
  );
  expect(summary.work.completed / 3600 / 200).toBeCloseTo(1, 1.5);
});

test.each([60, 90, 150])("on nodes, the engines agree at a target of %d percent", (percent) => {
  const scenario = shop({ cluster: { nodes: { cpu: 4, memory: "64Gi", max: 10 } } }, { percent });
  const [exact, batched] = ["exact", "batched"].map((engine) =>
    [1, 2, 3].map((seed) => simulate(scenario, { engine, seed, detail: false }).summary),
  );
  const gap = (read) => Math.abs(mean(batched.map(read)) / mean(exact.map(read)) - 1);
  expect(gap(({ pods }) => pods.hours)).toBeLessThan(0.05);
  expect(gap(({ latency }) => latency.p99)).toBeLessThan(0.25);
  expect(gap(({ work }) => work.failed + 1000)).toBeLessThan(0.25);
});

test("near a probe's timeout the exact engine takes over, and far from it the batched one decides", () => {
  const container = { livenessProbe: { httpGet: { port: 80 } } };
  const ranBy = (peak) => {
    const load = [{ constant: 400 }, { spike: { at: "1h", for: "3m", value: peak } }];
    const task = {
      scenario: shop({ load, duration: "4h", initialReplicas: 12 }, { container }),
      seedIndex: 0,
      quickSeconds: 0.1,
    };
    const { engine, engineCheck, figures } = runTrial(task);
    return [engine, engineCheck.nearFailures, figures["pods.restarts"] > 0];
  };
  expect([ranBy(100), ranBy(2000)]).toEqual([
    ["batched", [], false],
    ["exact", ["livenessProbe"], true],
  ]);
});

test("a fleet that loses all its pods at once comes back, and fails as many requests as on the exact engine", () => {
  const scenario = shop({
    duration: "20m",
    load: 300,
    events: [{ at: 620, evict: { pods: 30 } }],
    pods: { startup: 60 },
  });
  const [exact, batched] = ["exact", "batched"].map((engine) => simulate(scenario, { engine }).summary.work.failed);
  expect(exact).toBeGreaterThan(50 * 300);
  expect(Math.abs(batched / exact - 1)).toBeLessThan(0.1);
});
