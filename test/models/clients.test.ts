import { describe, expect, test } from "vitest";
import { checkExpectations, loadScenario, simulate } from "../../src/index.js";
import { RUN_LIMITS } from "../../src/models/limits.js";
import { burst, fixed, observe, observeAligned, scaledObject } from "./support.js";
import { acrossSeeds, erlangB, expectNear, exponential } from "./theory.js";

describe("retries", () => {
  test("wait out a backoff that doubles, and count from the first attempt", () => {
    const pair = (attempts) =>
      observe(
        fixed(1, {
          load: burst(2),
          work: { time: 1 },
          service: { queueLimit: 0, retries: { attempts, backoff: "200ms" } },
        }),
      );
    // The second request is refused at 0, 0.2 and 0.6 s, and let in at 1.4 s.
    expect(pair(4).work).toMatchObject({ arrived: 2, retried: 3, completed: 2, failed: 0 });
    expect([pair(4).summary.wait.max, pair(4).summary.latency.max]).toEqual([1.4, 2.4]);
    expect(pair(3).work).toMatchObject({ retried: 2, completed: 1, failedBy: { refused: 1 } });
  });

  test("that are far apart meet Erlang B's blocking, at the load that they add up to", () => {
    let blocked = 0;
    for (let round = 0; round < 100; round++) blocked = erlangB(12, 10 * (1 + blocked));
    const service = { queueLimit: 0, retries: { attempts: 2, backoff: 400, jitter: 1 } };
    const runs = acrossSeeds(
      fixed(1, { duration: "4h", load: 10, work: { time: exponential(1), concurrency: 12 }, service }),
    );
    const share = runs.reduce((total, { work }) => total + work.retried / work.arrived, 0) / runs.length;
    expect(share / blocked).toBeCloseTo(1, 1);
  });

  test("can keep a service down after the spike that began the storm has passed", () => {
    const after = (retries) => {
      const load = [{ constant: 7 }, { spike: { at: 60, for: 20, value: 30 } }];
      const work = { time: "100ms", cpu: 1, concurrency: 200 };
      const run = observeAligned(
        fixed(1, { load, work, pods: { limits: { cpu: 1 } }, service: { timeout: 2, retries } }),
      );
      return run.at("completionRate", 585)[0];
    };
    // Three attempts at 7 a second are twice what the pod can do.
    expect(after(undefined)).toBeGreaterThan(5);
    expect(after({ attempts: 3, backoff: "100ms" })).toBe(0);
  });

  test("show in a request rate, as the pods would count it", () => {
    const service = { queueLimit: 0, retries: { attempts: 3 } };
    const sources = { depth: { measure: "arrivalRate" } };
    const { at } = observeAligned(fixed(1, { load: "2/s", arrivals: "even", work: { time: "1h" }, service, sources }));
    expect(["arrivalRate", "retryRate", "metric:depth"].flatMap((column) => at(column, 300))).toEqual([2, 4, 6]);
  });
});

test("the network adds to the latency and uses up the timeout, but holds no slot", () => {
  const run = (timeout) =>
    observe(
      fixed(1, { load: "10/s", arrivals: "even", work: { time: "90ms" }, service: { networkTime: "20ms", timeout } }),
    );
  expect(run(1).summary).toMatchObject({ latency: { p50: 0.11, max: 0.11 }, wait: { max: 0 }, work: { failed: 0 } });
  expect(run("100ms").work.completed).toBe(0);
});

test("least-busy balancing with no queue loses what one pool of all the slots would", () => {
  const service = { balancing: "leastBusy", queueLimit: 0 };
  const runs = acrossSeeds(
    fixed(11, { duration: "20m", load: 20, work: { time: exponential(1), concurrency: 2 }, service }),
  );
  expectNear(
    runs.map(({ work }) => work.failed / work.arrived),
    erlangB(22, 20),
  );
});

test("a service with no pod fails its expectations, and the cause says so", () => {
  const trigger = {
    type: "prometheus",
    metadata: { serverAddress: "http://p", query: "sum(waiting)", threshold: "5" },
  };
  const scenario = loadScenario({
    manifests: [scaledObject([trigger], { minReplicaCount: 0 })],
    duration: "20m",
    load: "2/s",
    service: {},
    work: { time: 1 },
    metrics: { prometheus: { measure: "visible" } },
    expect: ["wait.p95 <= 10s", "work.failed == 0", { always: "latencyMax <= 10s" }],
  });
  const results = checkExpectations(scenario, simulate(scenario));
  expect(results.map(({ passed }) => passed)).toEqual([false, false, false]);
  for (const { message } of results) expect(message).toContain("had no pod, so it refused every request");
});

test("a run stops with a reason before the requests inside its pods exhaust the memory", () => {
  const scenario = loadScenario(
    fixed(1, { load: 1000, work: { time: 1 }, service: { queueLimit: 1e6, timeout: "1h" } }),
  );
  const { held } = RUN_LIMITS;
  RUN_LIMITS.held = 10_000;
  try {
    expect(() => simulate(scenario)).toThrow("The messages inside pods exceeded the limit");
  } finally {
    RUN_LIMITS.held = held;
  }
});
