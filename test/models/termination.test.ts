import { describe, expect, test } from "vitest";
import { deployment } from "../support/index.js";
import { burst, fixed, observe, steered } from "./support.js";

describe("the kubelet", () => {
  test.each([
    ["1.21", [30, 30, 31, 32]],
    ["1.22", [30, 40, 59, 60]],
    ["1.27", [30, 40, 59, 60]],
    ["1.28", [30, 30, 31, 32]],
  ])("of %s kills at %j after a preStop of 0, 10, 29 and 45 s", (version, kills) => {
    [0, 10, 29, 45].forEach((preStop, index) => {
      const scenario = steered({ 0: 2, 60: 1 }, { cluster: { version }, pods: { preStop, onSigterm: "ignore" } });
      scenario.manifests[0].apiVersion = version < "1.23" ? "autoscaling/v2beta2" : "autoscaling/v2";
      expect(observe(scenario).deleted).toMatchObject([
        { sigtermAtSeconds: 60 + Math.min(preStop, 30), goneAtSeconds: 60 + kills[index], killed: true },
      ]);
    });
  });

  test.each([
    [12, 72, false],
    [30, 90, false],
    [31, 90, true],
  ])("waits for a shutdown of %d s until %d s", (shutdown, goneAtSeconds, killed) => {
    expect(observe(steered({ 0: 2, 60: 1 }, { pods: { shutdown } })).deleted).toMatchObject([
      { goneAtSeconds, killed },
    ]);
  });

  test("takes the grace period and preStop from the manifest", () => {
    const containers = [{ name: "app", lifecycle: { preStop: { exec: { command: ["sh", "-c", "sleep 20"] } } } }];
    const manifests = [deployment({ containers, terminationGracePeriodSeconds: 90 })];
    const { deleted } = observe(steered({ 0: 2, 60: 1 }, { manifests, pods: { onSigterm: "ignore" } }));
    expect(deleted).toMatchObject([{ sigtermAtSeconds: 80, goneAtSeconds: 150 }]);
  });
});

describe("a worker that is 60 s into a job of 100 s", () => {
  // Its replacement is ready at 70 s, and the message is hidden until 200 s.
  const evicted = (pods, rest = {}) =>
    observe(
      fixed(1, {
        pods: { startup: 10, ...pods },
        load: burst(1),
        queue: { visibilityTimeout: 200 },
        work: { time: 100 },
        events: [{ at: 60, evict: 1 }],
        ...rest,
      }),
    );

  test.each([
    { onSigterm: "drain", gracePeriod: 50, gone: 100, killed: false, wasted: 0, done: 100 },
    { onSigterm: "drain", gracePeriod: 40, gone: 100, killed: false, wasted: 0, done: 100 },
    { onSigterm: "drain", gracePeriod: 30, gone: 90, killed: true, wasted: 90, done: 300 },
    { onSigterm: "exit", gracePeriod: 50, gone: 60, killed: false, wasted: 60, done: 300 },
    { onSigterm: "release", gracePeriod: 50, gone: 60, killed: false, wasted: 60, done: 170 },
    { onSigterm: "ignore", gracePeriod: 50, gone: 110, killed: true, wasted: 0, done: 100 },
  ])("with $onSigterm and $gracePeriod s has it done at $done s", ({ gone, killed, wasted, done, ...pods }) => {
    const { deleted, work, summary } = evicted(pods);
    const interrupted = wasted > 0 ? 1 : 0;
    expect(deleted).toMatchObject([{ goneAtSeconds: gone, killed, interrupted, wastedSeconds: wasted }]);
    expect(work).toMatchObject({ completed: 1, interrupted, redelivered: interrupted, wastedSeconds: wasted });
    expect([summary.wait.max, summary.latency.max, summary.pods.killed]).toEqual([0, done, +killed]);
  });

  test.each([
    [{ onSigterm: "drain", gracePeriod: 60 }, 0],
    [{ onSigterm: "drain", gracePeriod: 60, preStop: 45 }, 20],
    [{ onSigterm: "ignore", gracePeriod: 60 }, 20],
  ])("takes the next one unless it has been told to stop: %j", (pods, wastedSeconds) => {
    expect(evicted({ ...pods, startup: 300 }, { load: burst(2) }).work.wastedSeconds).toBe(wastedSeconds);
  });
});

describe("a scale-down from 10 pods to 5, with 5 busy", () => {
  const lost = (pods, seed) => {
    const rest = { seed, pods, load: burst(5), queue: { visibilityTimeout: "1h" }, work: { time: "20m" } };
    return observe(steered({ 0: 10, 60: 5 }, { ...rest, duration: "2m" })).work.interrupted;
  };
  const seeds = Array.from({ length: 60 }, (_, seed) => seed);

  test("is blind to the work", () => {
    // Hypergeometric: a mean of 2.5 and a variance of 25 / 36.
    const mean = seeds.reduce((total, seed) => total + lost({}, seed), 0) / seeds.length;
    expect(Math.abs(mean - 2.5)).toBeLessThan(4 * Math.sqrt(25 / 36 / seeds.length));
  });

  test("spares it with a deletion cost", () => {
    expect(seeds.slice(0, 5).map((seed) => lost({ deletionCost: "busy" }, seed))).toEqual([0, 0, 0, 0, 0]);
  });
});

test("cost and peaks count starting and terminating pods", () => {
  // 2 pods for an hour, and 4 more from 10 minutes until their shutdown ends at 25.
  const { summary } = observe(
    steered(
      { 0: 2, 600: 6, 1200: 2 },
      {
        manifests: [
          deployment({ containers: [{ name: "app", resources: { requests: { cpu: "500m", memory: "2Gi" } } }] }),
        ],
        duration: "1h",
        pods: { startup: 120, shutdown: 300, gracePeriod: 400 },
        price: { podHour: 1, vcpuHour: 10, gibHour: 100 },
      },
    ),
  );
  expect(summary.pods.hours).toBe(3);
  expect(summary.replicas.mean).toBeCloseTo(2 + 4 / 6, 5);
  expect(summary.cost).toBe(3 * (1 + 5 + 200));
  expect(summary.peak).toEqual({ pods: 6, vcpu: 3, memoryGiB: 12 });
});
