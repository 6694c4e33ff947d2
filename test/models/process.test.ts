// What a process can use of CPU and memory, and what happens when it wants more.
import { describe, expect, test } from "vitest";
import { deployment, refusal, utilization } from "../support/index.js";
import { burst, fixed, observeAligned } from "./support.js";

const MI = 2 ** 20;
const limited = (limits, more = {}) =>
  deployment({ containers: [{ name: "app", resources: { requests: { cpu: 1, memory: "1Gi" }, limits } }], ...more });

describe("work.maxCpu", () => {
  const eight = (work, limits = {}) =>
    observeAligned(
      fixed(1, {
        manifests: [limited(limits)],
        metrics: [utilization("cpu", 50)],
        sources: { cpu: { via: { delay: 0 } } },
        cluster: { cpuQuotaPeriod: 0 },
        load: burst(8, 60),
        service: { timeout: "none" },
        work: { time: 10, concurrency: 8, cpu: "500m", ...work },
      }),
    );

  // Eight jobs of 5 core-seconds each.
  test.each([
    ["no bound", {}, { cpu: 4 }, 10],
    ["one core, under a limit of four", { maxCpu: 1 }, { cpu: 4 }, 40],
    ["one core, of which a fifth is used when idle", { maxCpu: 1, idleCpu: "200m" }, {}, 50],
    ["a limit below it", { maxCpu: 4 }, { cpu: 2 }, 20],
  ])("with %s", (_, work, limits, seconds) => {
    expect(eight(work, limits).summary.latency.max).toBeCloseTo(seconds, 3);
  });

  test("the metric never passes it", () => {
    expect(eight({ maxCpu: 1 }, { cpu: 4 }).at("metric:cpu", 75, 90, 120)).toEqual([100, 100, 0]);
  });

  test.each(["exact", "batched"])("one thread at 80%% is five times as slow, on the %s engine", (engine) => {
    const work = { time: { exponential: { mean: "10ms" } }, concurrency: 1000, cpu: 1, maxCpu: 1 };
    const { summary } = observeAligned(fixed(1, { engine, duration: "2h", load: 80, service: {}, work }));
    expect(summary.latency.mean / 0.05).toBeCloseTo(1, 0.7);
  });

  test("one that leaves no room for work is refused", () => {
    const work = { time: 1, cpu: "100m", idleCpu: 1, maxCpu: 1 };
    expect(refusal(fixed(1, { load: 1, work }))[0].message).toContain("work.maxCpu leaves nothing");
  });
});

describe("work.memoryRelease", () => {
  const six = (memoryRelease, rest = {}) =>
    observeAligned(
      fixed(1, {
        load: [...burst(6, 60), ...burst(2, 110)],
        work: { time: 10, concurrency: 8, idleMemory: "200Mi", memory: "100Mi", memoryRelease },
        ...rest,
      }),
    );
  const memoryAt = (result, ...times) => result.at("memory", ...times).map((bytes) => bytes / MI);

  // Six slots are busy until 70 s, and two until 120 s.
  test.each([
    ["0s", [200, 800, 200, 200, 200, 200]],
    ["1m", [200, 800, 800, 400, 200, 200]],
    ["never", [200, 800, 800, 800, 800, 800]],
  ])("%s", (release, expected) => {
    expect(memoryAt(six(release), 45, 60, 105, 135, 195, 585)).toEqual(expected);
  });

  test("a restart gives it all back", () => {
    expect(memoryAt(six("never", { events: [{ at: 200, crash: 1 }] }), 195, 300)).toEqual([800, 200]);
  });

  test.each(["2m", "never"])("the batched engine keeps as much as the exact one, for %s", (memoryRelease) => {
    const work = { time: { exponential: { mean: 0.1 } }, concurrency: 50, memory: "10Mi", memoryRelease };
    const [exact, batched] = ["exact", "batched"].map((engine) => {
      const kept = observeAligned(fixed(10, { engine, duration: "20m", load: 400, service: {}, work })).column(
        "memory",
      );
      return kept.slice(40).reduce((a, b) => a + b);
    });
    expect(Math.abs(batched / exact - 1)).toBeLessThan(0.08);
  });
});

describe("a memory limit", () => {
  // 824Mi and two slots are just the limit.
  const work = { time: 10, concurrency: 8, idleMemory: "824Mi", memory: "100Mi" };
  const hit = (count, rest = {}) =>
    observeAligned(
      fixed(1, {
        manifests: [limited({ memory: "1Gi" })],
        load: burst(count, 60),
        pods: { startup: 5 },
        service: {},
        work,
        ...rest,
      }),
    );

  test("kills a pod that passes it, with its work, and not one that reaches it", () => {
    expect(hit(2).summary.pods).toMatchObject({ oomKilled: 0, restarts: 0 });
    const { summary, pods, work } = hit(3);
    expect(summary.pods).toMatchObject({ oomKilled: 1, restarts: 1, killed: 0, started: 0 });
    expect([work.interrupted, work.failedBy.cutOff]).toEqual([3, 3]);
    expect(pods[0].setbacks).toEqual([{ kind: "oomKilled", seconds: 60, untilSeconds: 65 }]);
  });

  test("messages that come back kill it again, after 0, 10, 20, 40, 80 and 160 s of back-off", () => {
    const { pods } = hit(3, { service: undefined, queue: { requeueOnDisconnect: true } });
    expect(pods[0].setbacks.map(({ seconds }) => seconds)).toEqual([60, 65, 80, 105, 150, 235, 400]);
  });

  test("the scenario's takes the place of the manifest's", () => {
    expect(hit(3, { pods: { limits: { memory: "2Gi" } } }).summary.pods.oomKilled).toBe(0);
  });

  test("one on the whole pod counts the sidecars too", () => {
    const containers = ["app", "proxy"].map((name) => ({ name }));
    const manifests = [deployment({ containers, resources: { limits: { memory: "1Gi" } } })];
    const beside = (memory) => hit(2, { manifests, work: { ...work, sidecars: { proxy: { memory } } } });
    expect([0, "1Mi"].map((memory) => beside(memory).summary.pods.oomKilled)).toEqual([0, 1]);
  });

  test("one below the idle use leaves no pod ready", () => {
    const result = hit(1, { pods: { startup: 5, limits: { memory: "512Mi" } } });
    expect([Math.max(...result.column("ready")), result.work.completed]).toEqual([0, 0]);
  });
});

describe("CPU as a rate over a window", () => {
  // One slot of 600m is busy from 120 s on.
  const seen = (via, rest = {}) =>
    observeAligned(
      fixed(1, {
        manifests: [deployment()],
        metrics: [utilization("cpu", 50)],
        sources: { cpu: { via } },
        load: burst(1, 120),
        queue: { visibilityTimeout: "none" },
        work: { time: "1h", cpu: "600m" },
        ...rest,
      }),
    );

  test("a step takes the whole window to show", () => {
    const { at, codes } = seen({ period: 5, window: "1m", delay: 0 });
    expect(at("metric:cpu", 120, 135, 150, 165, 180, 195)).toEqual([0, 15, 30, 45, 60, 60]);
    expect(codes).not.toContain("not-modelled");
  });

  test("the preset prometheus has one of five minutes", () => {
    expect(seen("prometheus").at("metric:cpu", 120, 180, 300, 420)).toEqual([0, 12, 36, 60]);
  });

  test("a load from before the run fills the first window", () => {
    const steady = { load: 1, arrivals: "even", work: { time: 0.5, cpu: "600m" } };
    expect(seen({ period: 5, window: "1m", delay: 0 }, steady).at("metric:cpu", 0, 15, 30)).toEqual([30, 30, 30]);
  });

  test("a restarted process is measured against the whole window", () => {
    const rest = {
      load: burst(1, 900),
      work: { time: 1, cpu: "1m", idleCpu: "600m" },
      pods: { startup: 1 },
      events: [{ at: 120, crash: 1 }],
    };
    expect(seen({ period: 5, window: "1m", delay: 0 }, rest).at("metric:cpu", 105, 150, 195)).toEqual([60, 30, 60]);
  });
});
