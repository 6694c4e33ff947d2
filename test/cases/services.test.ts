// Failures that people have reported of ordinary services. Each shows its symptom, names its cause, and passes with the known fix.
import { describe, expect, test } from "vitest";
import { causeOf } from "../../src/checks/cause.js";
import { judge } from "../../src/checks/judge.js";
import { loadScenario, simulate } from "../../src/index.js";
import { storyOf } from "../../src/output/report/story.js";
import { deployment, hpa, utilization } from "../support/index.js";

const app = (container = {}, limits = {}, spec = {}) =>
  deployment(
    { containers: [{ name: "app", resources: { requests: { cpu: "500m", memory: "1Gi" }, limits }, ...container }] },
    spec,
  );
const scaler = (minReplicas, maxReplicas, targets, more = {}) =>
  hpa({
    minReplicas,
    maxReplicas,
    metrics: Object.entries(targets).map(([name, percent]) => utilization(name, percent)),
    ...more,
  });

function outcomeOf(given, set = {}) {
  const scenario = loadScenario({ service: {}, ...given }, { set });
  const result = simulate(scenario);
  const failures = scenario.expect.map((each) => judge(each, result)).filter(({ passed }) => !passed);
  return {
    ...result.summary,
    timeline: result.targets[0].timeline,
    passed: failures.length === 0,
    cause: failures.map((failure) => causeOf(failure, scenario, result).text).join(" "),
    chapters: storyOf(scenario, result).map(({ title }) => title),
  };
}

describe("a heap that is not given back", () => {
  const heap = (targets) =>
    outcomeOf({
      manifests: [app(), scaler(2, 10, targets)],
      duration: "1h",
      load: [{ constant: 5 }, { spike: { at: "5m", for: "10m", value: 100 } }],
      work: { time: 0.2, concurrency: 20, cpu: "50m", idleMemory: "300Mi", memory: "60Mi", memoryRelease: "never" },
      expect: ["replicas.final == 2"],
    });

  test("holds the fleet at its maximum, until the memory metric is removed", () => {
    const { replicas, cause, chapters } = heap({ cpu: 60, memory: 60 });
    expect([replicas.final, cause, chapters]).toEqual([
      10,
      expect.stringContaining("work.memoryRelease"),
      expect.arrayContaining(["Held up by memory"]),
    ]);
    expect(heap({ cpu: 60 }).passed).toBe(true);
  });
});

describe("a spike that passes the memory limit", () => {
  const spike = (memory, set) =>
    outcomeOf(
      {
        manifests: [app({}, { memory }), scaler(3, 12, { cpu: 70, memory: 90 })],
        duration: "30m",
        load: [{ constant: 5 }, { spike: { at: "5m", for: "1m", value: 60 } }],
        work: { time: 0.2, concurrency: 20, cpu: "50m", idleMemory: "840Mi", memory: "30Mi" },
        expect: ["work.failed == 0", "pods.oomKilled == 0", { always: "memoryMax < 2Gi" }],
      },
      set,
    );

  test("kills pods while the mean stays within the target's tolerance, until the limit is raised", () => {
    const { pods, replicas, cause, chapters } = spike("1Gi");
    expect([pods.oomKilled > 0, replicas.max]).toEqual([true, 3]);
    expect(cause).toContain("passed the memory limit of 1,024Mi with 7 busy slots");
    expect(chapters).toContain("Restarts and failed probes");
    expect(spike("2Gi").passed).toBe(true);
  });

  test("a run on the batched engine says that it may have missed that", () => {
    const codes = (memory) => spike(memory, { engine: "batched" }).warnings.map(({ code }) => code);
    expect([codes("1Gi").includes("near-failure"), codes("2Gi").includes("near-failure")]).toEqual([true, false]);
  });
});

describe("probes that wait behind the requests", () => {
  const probed = (port, set) => {
    const probe = { httpGet: { path: "/health", port } };
    const ports = [
      { name: "http", containerPort: 8080 },
      { name: "health", containerPort: 8081 },
    ];
    return outcomeOf(
      {
        manifests: [
          app({ ports, livenessProbe: probe, readinessProbe: probe }, { cpu: "500m" }),
          scaler(2, 10, { cpu: 70 }),
        ],
        duration: "20m",
        pods: { startup: 60 },
        load: [{ constant: 4 }, { step: { at: "5m", value: 12 } }],
        service: { queueLimit: 1000, timeout: "2m" },
        work: { time: 0.2, concurrency: 1, cpu: "500m" },
        expect: ["work.failed == 0", "pods.restarts == 0"],
      },
      set,
    );
  };

  test("restart the pods of an overloaded service, until they get a port of their own", () => {
    const { pods, timeline, cause } = probed(8080);
    // Three probes, 10 s apart, after the overload began.
    expect(timeline.seconds[timeline.ready.findIndex((ready) => ready < 2)] - 300).toBeLessThanOrEqual(60);
    expect(pods.restarts).toBeGreaterThan(2);
    expect(cause).toContain("failed 3 liveness probes in a row");
    expect(probed(8081).passed).toBe(true);
  });

  test("a run on the batched engine says that it may have missed that", () => {
    const codes = (port) => probed(port, { engine: "batched" }).warnings.map(({ code }) => code);
    expect([codes(8080).includes("near-failure"), codes(8081).includes("near-failure")]).toEqual([true, false]);
  });
});

test("long-lived connections leave a new pod idle, whose CPU stops the scale-up, until they get a maximum age", () => {
  const sticky = (maxAge) =>
    outcomeOf({
      manifests: [app({}, { cpu: "500m" }), scaler(1, 10, { cpu: 60 })],
      duration: "20m",
      load: 12,
      service: { connections: { count: 40, maxAge } },
      work: { time: 0.1, concurrency: 8, cpu: "500m" },
      expect: [{ always: "failed == 0", from: "10m" }],
    });
  const { replicas, timeline, cause, chapters } = sticky("never");
  // One pod at its limit and one idle make 50%, against a target of 60%.
  expect([replicas.max, timeline["metric:cpu"].at(-1)]).toEqual([2, 50]);
  expect([cause, chapters]).toEqual([
    expect.stringContaining("1 of 2 ready pods had no connection"),
    expect.arrayContaining(["Idle pods"]),
  ]);
  expect(sticky("1m").passed).toBe(true);
});

test("a canary's extra pods ratchet a memory target up, until the stable set shrinks with it", () => {
  const canary = (dynamicStableScale) => {
    const steps = [{ setWeight: 10 }, { pause: { duration: "10m" } }, { setWeight: 65 }, { pause: { duration: "1h" } }];
    const strategy = { canary: { trafficRouting: { istio: {} }, dynamicStableScale, steps } };
    const target = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };
    return outcomeOf({
      manifests: [
        { ...app({}, {}, { strategy }), ...target },
        scaler(6, 42, { memory: 60 }, { scaleTargetRef: { ...target, name: "app" } }),
      ],
      duration: "90m",
      load: 5,
      work: { time: 0.1, concurrency: 8, idleMemory: "430Mi" },
      events: [{ at: "10m", rollout: {} }],
      expect: ["replicas.max <= 8"],
    });
  };
  const { replicas, timeline, cause, chapters } = canary(false);
  // 41/60 of 6 + 4 pods is 7, of 7 + 5 is 9, and of 9 + 6 is 11.
  expect([...new Set(timeline.desired)].slice(0, 4)).toEqual([6, 7, 9, 11]);
  expect([replicas.max, cause, chapters]).toEqual([
    42,
    expect.stringContaining("dynamicStableScale"),
    expect.arrayContaining(["Canary"]),
  ]);
  expect(canary(true).passed).toBe(true);
});

test("CPU over a sliding minute changes the count less often than samples of 5 s do", () => {
  const changes = (via) =>
    [1, 2, 3, 4].reduce((total, seed) => {
      const manifests = [app({ resources: { requests: { cpu: "100m" } } }), scaler(1, 20, { cpu: 75 })];
      const cluster = { syncPeriod: 60, downscaleStabilization: 60 };
      const work = { time: { exponential: { mean: 0.5 } }, cpu: "100m" };
      const scenario = {
        manifests,
        cluster,
        seed,
        duration: "30m",
        initialReplicas: 7,
        load: 10,
        work,
        metrics: { cpu: { via } },
      };
      return total + outcomeOf(scenario).replicas.changes;
    }, 0);
  expect(changes({ period: 5, window: "1m" })).toBeLessThan(changes({ period: 5 }) / 2);
});
