import { describe, expect, test } from "vitest";
import { checkExpectations, loadScenario, simulate } from "../../src/index.js";
import { deployment, utilization } from "../support/index.js";
import { burst, fixed, observe, observeAligned, steered } from "./support.js";
import { acrossSeeds, expectNear, exponential } from "./theory.js";

const SERVICE = { queueLimit: 10_000, timeout: "none" };
const limited = (cpu, rest) => fixed(1, { pods: { limits: { cpu } }, service: SERVICE, ...rest });
const requesting = (cpu, name) =>
  deployment({ containers: [{ name: "app", resources: { requests: { cpu, memory: "1Gi" } } }] }, {}, name);
const node = (cpu) => ({ nodes: { cpu, memory: "64Gi", max: 1 } });

describe("a CPU limit", () => {
  const sparse = { load: "1/s", arrivals: "even" };

  test("lets a request that fits in the quota run at full speed", () => {
    const scenario = limited("100m", { ...sparse, work: { time: "5ms", cpu: 1 } });
    expect(observe(scenario).summary.latency.max).toBe(0.005);
    expect(observe(scenario, { "cluster.cpuQuotaPeriod": 0 }).summary.latency.max).toBe(0.05);
  });

  test("makes a longer one wait for later periods", () => {
    const { latency } = observe(
      limited("100m", { load: "0.1/s", duration: "10h", work: { time: "25ms", cpu: 1 } }),
    ).summary;
    // It needs three quotas of 10 ms. With u of the first period left, it takes u + 105 ms, or 200 ms + 15 ms - u if u < 10 ms.
    const expected = 0.9 * 0.16 + 0.1 * (0.5 * 0.2075 + 0.5 * 0.115);
    expect(latency.p50).toBeCloseTo(0.16, 2);
    expect(latency.mean / expected).toBeCloseTo(1, 1);
  });

  test("gives no more than itself in the long run, and that is what the metric shows", () => {
    const work = { time: exponential(0.02), cpu: 1, concurrency: 8, idleCpu: "100m" };
    const metrics = [utilization("cpu", 50)];
    const run = observe(limited("500m", { manifests: [deployment()], metrics, load: "40/s", work }));
    expect(run.work.completed / ((0.4 / 0.02) * 600)).toBeCloseTo(1, 1);
    expect(run.column("metric:cpu").slice(4)).toEqual(Array(36).fill(50));
  });

  test("on the whole pod counts too, with the sidecars' use", () => {
    const pod = { resources: { limits: { cpu: "500m" } }, containers: [{ name: "app" }, { name: "proxy" }] };
    const done = (sidecars) => {
      const work = { time: "100ms", cpu: 1, concurrency: 4, sidecars };
      return observe(fixed(1, { manifests: [deployment(pod)], duration: "5m", load: "10/s", work })).work.completed;
    };
    expect(done({}) / 1500).toBeCloseTo(1, 2);
    expect(done({ proxy: { cpu: "200m", cpuPerMessage: "20ms" } }) / ((0.3 / 0.12) * 300)).toBeCloseTo(1, 1);
  });
});

test("a sidecar's CPU grows with the messages", () => {
  const sidecars = { proxy: { cpu: "10m", cpuPerMessage: "2ms", requests: { cpu: 1 } } };
  const work = { time: "10ms", cpu: 1, concurrency: 4, sidecars };
  const metrics = [utilization("cpu", 50)];
  const { at } = observeAligned(fixed(1, { manifests: [deployment()], metrics, load: "50/s", arrivals: "even", work }));
  // 500m of work, and 10m + 100m in the sidecar, of the 2 cores that the two request.
  expect(at("metric:cpu", 60, 300)).toEqual([30, 30]);
});

describe("a node", () => {
  test.each([1, 2])("gives at most the CPU that it has, in format %i", (version) => {
    const work = { time: "100ms", concurrency: 200, cpu: 1 };
    const scenario = {
      version,
      manifests: [deployment()],
      cluster: node(4),
      duration: "2m",
      load: "400/s",
      service: {},
      work,
    };
    const { arrived, completed, failed } = observe(fixed(4, scenario)).work;
    expect(completed).toBeLessThanOrEqual(4 * 10 * 120);
    expect(failed / arrived).toBeGreaterThan(0.85);
  });

  test("is one processor that its pods share", () => {
    const work = { time: exponential(0.1), concurrency: 1000, cpu: 1 };
    const scenario = {
      manifests: [requesting("250m")],
      cluster: node(1),
      duration: "1h",
      load: 6,
      service: SERVICE,
      work,
    };
    // With exponential work, any way of sharing that leaves the CPU no idle time has the mean of M/M/1.
    expectNear(
      acrossSeeds(fixed(3, scenario)).map(({ latency }) => latency.mean),
      1 / (10 - 6),
    );
  });

  test("shares it by requests, and hands on what a pod does not want", () => {
    const shares = (slots) => {
      const manifests = [requesting("500m", "small"), requesting("1500m", "large")];
      const targets = [
        { name: "small", work: { concurrency: 8 } },
        { name: "large", work: { concurrency: slots } },
      ];
      const scenario = {
        manifests,
        targets,
        cluster: node(4),
        duration: "100s",
        load: burst(1000),
        work: { time: 1, cpu: 1 },
      };
      const { small, large } = observe({ ...scenario, queue: { visibilityTimeout: "none" } }).summary.targets;
      return [small, large].map(({ work }) => Math.round(work.completed / 100));
    };
    expect(shares(8)).toEqual([1, 3]);
    expect(shares(2)).toEqual([2, 2]);
  });

  test("is shared across stages", () => {
    const stage = (name) => ({
      name,
      load: burst(1000),
      queue: { visibilityTimeout: "none" },
      work: { time: 1, cpu: 1, concurrency: 4 },
    });
    const manifests = [requesting("500m", "a"), requesting("1500m", "b")];
    const { a, b } = observe({ manifests, cluster: node(2), duration: "200s", stages: [stage("a"), stage("b")] })
      .summary.stages;
    expect(a.work.completed / 100).toBeCloseTo(1, 1);
    expect(b.work.completed / 300).toBeCloseTo(1, 1);
  });

  test("that is not stated, with no limit either, brings a warning for pods far above their request", () => {
    const codes = (load, pods) =>
      observe(fixed(1, { manifests: [deployment()], pods, load, work: { time: "100ms", cpu: 1, concurrency: 50 } }))
        .codes;
    expect(codes("40/s")).toEqual(["cpu-above-request"]);
    expect([codes("12/s"), codes("40/s", { limits: { cpu: 8 } })]).toEqual([[], []]);
  });
});

test.each([
  // Each of the four pods has four busy slots, which use a core each.
  [{ cluster: node(4) }, "the pods wanted 16 cores and the nodes had 4"],
  [{ pods: { limits: { cpu: 1 } } }, "by the pods' CPU limit"],
  [{ work: { time: "100ms", concurrency: 4, ceiling: "20/s" } }, "work.ceiling allows (20/s)"],
  [{ load: "200/s" }, undefined],
])("a failed expectation says what slowed the work down, with %j", (rest, words) => {
  const work = { time: "100ms", concurrency: 4, cpu: 1 };
  const given = { manifests: [deployment()], duration: "1m", load: "100/s", work, expect: ["wait.p99 <= 1s"], ...rest };
  const scenario = loadScenario(fixed(4, given));
  const [{ passed, message }] = checkExpectations(scenario, simulate(scenario));
  expect(passed).toBe(false);
  expect(message).toEqual(words ? expect.stringContaining(words) : expect.not.stringContaining("slowed"));
});

describe("a new pod", () => {
  const woken = (rest) => {
    const scenario = { initialReplicas: 0, events: [{ at: 0, setReplicas: 1 }], queue: { visibilityTimeout: "none" } };
    return observe(fixed(1, { ...scenario, pods: { startup: 20 }, ...rest })).summary;
  };

  test("is slower while it warms up, and pods from before the run are not", () => {
    const work = { time: "100ms", warmUp: { factor: 3, for: 90 } };
    // In the 90 s it does the integral of 1 / slowdown, which is 45 ln 3 seconds of work.
    const expected = 20 + 90 + 100 - 45 * Math.log(3);
    expect(woken({ load: burst(1000), work }).latency.max).toBeCloseTo(expected, 4);
    expect(woken({ load: burst(1), work: { ...work, time: 100 } }).latency.max).toBeCloseTo(expected, 4);
    expect(observe(steered({ 0: 1 }, { load: burst(1000), work })).summary.latency.max).toBeCloseTo(100, 4);
  });

  test("can pull before it is ready, but not before its container runs", () => {
    const wait = (pods) => woken({ load: burst(1), work: { time: 1 }, pods: { startup: 20, ...pods } }).wait.max;
    expect([wait({}), wait({ pullsBeforeReady: 8 }), wait({ pullsBeforeReady: 60, pending: 5 })]).toEqual([20, 12, 5]);
  });
});
