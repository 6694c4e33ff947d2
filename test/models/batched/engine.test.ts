// For a longer search: PROPERTY_RUNS=2000 PROPERTY_SEED=2 npm test -- test/batched/engine --testTimeout=0
import fc from "fast-check";
import { expect, test } from "vitest";
import { batchedObstacles } from "../../../src/engine/engine-limits.js";
import { Simulation } from "../../../src/engine/simulate.js";
import { loadScenario, simulate } from "../../../src/index.js";
import { scenarios } from "../../properties/scenarios.js";
import { cli, folderWith, refusal, run } from "../../support/index.js";
import { fixed, steered } from "../support.js";
import { randomScenario } from "./scenarios.mjs";

const BATCHED = { engine: "batched" };
const bytesOf = (result) =>
  JSON.stringify(result, (_, value) => (value instanceof Float64Array ? value.join() : value));
const busy = (rest = {}) =>
  fixed(40, { duration: "2h", load: 2000, work: { time: "150ms", concurrency: 10 }, ...rest });

test("counts stay whole and conserved on any scenario, and steps change nothing", () => {
  const check = (given) => {
    const scenario = { ...loadScenario(given), ...BATCHED };
    fc.pre(scenario.stages.length > 0 && batchedObstacles(scenario).every(({ kind }) => kind !== "unmodelled"));
    const result = new Simulation(scenario, {}).finish();
    const { wastedSeconds, offeredSeconds, failedBy, ...counts } = result.summary.work;
    const gauges = result.targets.flatMap(({ timeline }) => [...timeline.visible, ...timeline.inFlight]);
    const all = [...Object.values(counts), ...Object.values(failedBy), ...gauges];
    expect(all.filter((count) => !Number.isInteger(count) || count < 0)).toEqual([]);
    expect(wastedSeconds).toBeGreaterThanOrEqual(0);
    if (counts.completed > 0) expect(result.summary.latency.p99).toBeGreaterThanOrEqual(0);
    const inSteps = new Simulation(scenario, {});
    for (const share of [0, 0.001, 0.1, 0.5, 0.9]) inSteps.advance(share);
    expect(bytesOf(inSteps.finish())).toBe(bytesOf(result));
  };
  const { PROPERTY_RUNS = 20, PROPERTY_SEED = 1 } = process.env;
  fc.assert(fc.property(scenarios, check), {
    numRuns: Number(PROPERTY_RUNS),
    seed: Number(PROPERTY_SEED),
    endOnFailure: true,
  });
});

test("two policies on one seed meet the same arrivals", () => {
  const given = randomScenario("long-queue", 1, 50_000);
  const [a, b] = [30, 200].map((pods) => run(given, { ...BATCHED, "hpa.minReplicas": pods, "hpa.maxReplicas": 300 }));
  expect(a.summary.pods.hours).not.toBe(b.summary.pods.hours);
  expect(a.column("arrivalRate")).toEqual(b.column("arrivalRate"));
});

test("waits far shorter than a step follow Erlang's C formula", () => {
  const [slots, offered, workSeconds] = [50, 45, 0.01];
  let blocking = 1;
  for (let slot = 1; slot <= slots; slot++) blocking = (offered * blocking) / (slot + offered * blocking);
  const waiting = blocking / (1 - (offered / slots) * (1 - blocking));
  const work = { time: { exponential: { mean: "10ms" } }, concurrency: 10 };
  const { wait } = run(fixed(5, { load: offered / workSeconds, work }), BATCHED).summary;
  const whenWaiting = workSeconds / (slots - offered);
  expect(wait.mean / (waiting * whenWaiting)).toBeCloseTo(1, 1);
  expect(wait.p99 / (whenWaiting * Math.log(100 * waiting))).toBeCloseTo(1, 1);
});

test("a backlog drains at the capacity of the pods", () => {
  const given = fixed(10, { load: 0, queue: { backlog: 50_000_000 }, work: { time: "1ms", concurrency: 10 } });
  const { wait, work } = run(given, BATCHED).summary;
  expect(work.completed).toBe(50_000_000);
  expect(wait.max).toBeCloseTo(500, 0);
  expect(wait.p50 / 250).toBeCloseTo(1, 1);
});

test("long jobs that a kill interrupts come back, and are completed", () => {
  const load = [{ burst: { at: 1, count: 1000 } }];
  const queue = { visibilityTimeout: "200s" };
  const given = steered({ 0: 10, 30: 5 }, { load, queue, work: { time: "100s", concurrency: 100 } });
  const { work } = run(given, BATCHED).summary;
  expect(work).toMatchObject({ interrupted: 500, redelivered: 500, completed: 1000, wastedSeconds: 500 * 59 });
});

test("interrupted jobs that are past the retention expire when they come back", () => {
  const load = [{ burst: { at: 1, count: 1000 } }];
  const queue = { visibilityTimeout: "200s", retention: "150s" };
  const given = steered({ 0: 10, 30: 5 }, { load, queue, work: { time: "100s", concurrency: 100 } });
  expect(run(given, BATCHED).summary.work).toMatchObject({ expired: 500, redelivered: 0, completed: 500 });
});

test("a service under ten times its capacity completes no more than that capacity", () => {
  const service = { queueLimit: 10_000, timeout: "2s" };
  const given = fixed(2, { duration: 600, load: 800, service, work: { time: { exponential: { mean: "25ms" } } } });
  expect(run(given, BATCHED).summary.work.completed).toBeLessThan(80 * 600);
});

test("a request fails only if each of its attempts is refused", () => {
  // By Erlang's B formula, a pod with one slot refuses a / (1 + a) of its attempts. Here a = 0.3 × (1 + B + B²).
  let refused = 0;
  for (let round = 0; round < 50; round++) refused = 1 - 1 / (1 + 0.3 * (1 + refused + refused ** 2));
  const service = { balancing: "random", queueLimit: 0, retries: { attempts: 3, backoff: "1s" } };
  const given = fixed(30, { duration: "30m", arrivals: "even", load: 90, service, work: { time: "100ms" } });
  const { failed, arrived } = run(given, BATCHED).summary.work;
  expect(Math.abs(failed / arrived / refused ** 3 - 1)).toBeLessThan(0.15);
});

test("forcing it on what it cannot model is an error that names the setting", () => {
  const given = busy({ queue: { order: "random" } });
  expect(refusal(given, BATCHED)).toMatchObject([
    { code: "engine-unsupported", message: expect.stringContaining("queue.order") },
  ]);
  expect(() => simulate(loadScenario(given), BATCHED)).toThrow("queue.order");
  const { warnings } = loadScenario(busy({ queue: { visibilityTimeout: "1s" }, work: { time: "2s" } }), {
    set: BATCHED,
  });
  expect(warnings.map(({ code }) => code)).toContain("engine-inaccurate");
});

test("the limit on messages applies only to the exact engine", () => {
  const given = busy({ load: 1_000_000, work: { time: "1ms", concurrency: 100 } });
  expect(refusal(given, { engine: "exact" })).toMatchObject([{ code: "limit" }]);
  expect(run(given, BATCHED).summary.work.arrived / 7.2e9).toBeCloseTo(1, 3);
});

test("--engine overrides the scenario, and the result says which engine ran", () => {
  const cwd = folderWith({ "busy.yaml": busy({ duration: "1m" }) });
  const { stdout } = cli(["run", "busy.yaml", "--engine", "batched", "--outputs", "summary"], { cwd });
  expect(stdout).toContain("batched engine");
});
