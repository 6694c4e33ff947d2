import { describe, expect, test } from "vitest";
import { averageValue, deployment, folderWith, hpa } from "../support/index.js";
import { AT_ONCE, budget, burst, fixed, observe, observeAligned, steered } from "./support.js";

const times = (pods, key) => pods.map((pod) => pod[`${key}AtSeconds`]).sort((a, b) => a - b);
const replicasOf = (count, time) => Array(count).fill(time);

test.each([
  ["error", { 0: 4, 180: 8 }],
  ["zero", { 0: 4, 60: 1, 180: 8 }],
  ["stale", { 0: 4, 180: 8 }],
])("a metric outage as %s", (as, steps) => {
  const result = observe(steered({ 0: 4, 120: 8 }, { events: [{ at: 60, for: 120, metricOutage: { as } }] }));
  expect(result.steps("desired")).toEqual(steps);
  expect(result.summary.syncs.metricFailed).toBe(as === "error" ? 8 : 0);
  expect(result.marks).toMatchObject([{ seconds: 60, untilSeconds: 180, by: "event" }]);
});

describe("another tool that writes replicas", () => {
  test("does so at each interval, until its end", () => {
    const { deleted } = observe(steered({ 0: 3 }, { events: [{ at: 65, every: 100, until: 300, setReplicas: 2 }] }));
    expect(times(deleted, "deleted")).toEqual([65, 165, 265]);
  });

  test("switches the HPA off with 0", () => {
    const result = observe(steered({ 0: 3 }, { events: [{ at: 60, setReplicas: 0 }] }));
    expect([result.steps("desired"), result.decisions[9].conditions.ScalingActive]).toEqual([
      { 0: 3, 60: 0 },
      "ScalingDisabled",
    ]);
  });
});

describe("a rolling update", () => {
  const rolled = (pods, rollout, rest = {}) => observeAligned(fixed(pods, { events: [{ at: 60, rollout }], ...rest }));

  test("rounds the surge up and the unavailable pods down", () => {
    // Of 10: 13 may exist and 8 must be available, so they go 5 at a time.
    const { pods, deleted, column } = rolled(10, true);
    expect(times(pods.slice(10), "created")).toEqual([...replicasOf(5, 60), ...replicasOf(5, 90)]);
    expect(times(deleted, "deleted")).toEqual([60, 60, ...replicasOf(5, 90), 120, 120, 120]);
    expect(Math.min(...column("ready"))).toBe(8);
  });

  test("is paced by minReadySeconds", () => {
    const manifests = [
      deployment({}, { minReadySeconds: 20, strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } }),
    ];
    expect(times(rolled(3, true, { manifests }).deleted, "deleted")).toEqual([110, 160, 210]);
  });

  test("takes one pod at a time when both limits come to 0", () => {
    expect(times(rolled(3, { maxSurge: 0, maxUnavailable: "10%" }).deleted, "deleted")).toEqual([60, 90, 120]);
  });

  test("does not count terminating pods, so a long drain doubles the fleet", () => {
    expect(rolled(10, true, { pods: { shutdown: 200, gracePeriod: 300 } }).summary.peak.pods).toBe(20);
  });

  test("with Recreate waits until the old pods are gone", () => {
    const rest = { manifests: [deployment({}, { strategy: { type: "Recreate" } })], pods: { shutdown: 15 } };
    expect(rolled(3, true, rest).steps("ready")).toEqual({ 0: 3, 60: 0, 105: 3 });
    expect(rolled(3, { maxSurge: 2 }, rest).codes).toContain("unused-setting");
  });

  test("of a bad spec stops at maxUnavailable, and goes on once that is mended", () => {
    const { at, deleted } = observeAligned(fixed(8, { events: [{ at: 60, for: 240, rollout: { badSpec: true } }] }));
    expect([at("ready", 285, 585), at("starting", 285), deleted.length]).toEqual([[6, 8], [0], 8]);
  });

  test("shares a scale-up in proportion: old 15 and new 10, scaled from 20 to 30, become 23 and 15", () => {
    const rest = { pods: { startup: 200 }, duration: "30m", events: [{ at: 30, rollout: true }] };
    const added = observe(steered({ 0: 20, 60: 30 }, rest)).pods.filter((pod) => pod.createdAtSeconds === 60);
    // The old version's pods are those that the rollout later removes.
    expect([added.length, added.filter(({ cause }) => cause === "rollout").length]).toEqual([13, 8]);
  });
});

test("a quota holds back pods, terminating ones counted, until it is lifted", () => {
  const result = observe(steered({ 0: 2, 60: 8 }, { events: [{ at: 0, for: 300, quota: 5 }] }));
  expect([result.steps("desired"), result.steps("ready")]).toEqual([
    { 0: 2, 60: 8 },
    { 0: 2, 90: 5, 330: 8 },
  ]);
  const events = [
    { at: 0, quota: 2 },
    { at: 60, evict: 1 },
  ];
  expect(observe(fixed(2, { events, pods: { shutdown: 20 } })).pods[2].createdAtSeconds).toBe(80);
});

describe("a crash", () => {
  test("loses the work, and the pod starts again in its place", () => {
    const rest = {
      load: burst(1),
      queue: { visibilityTimeout: 200 },
      work: { time: 100 },
      events: [{ at: 60, crash: 1 }],
    };
    const { steps, work, pods, summary } = observeAligned(fixed(1, rest));
    expect([steps("ready"), work.interrupted, summary.latency.max]).toEqual([{ 0: 1, 60: 0, 90: 1 }, 1, 300]);
    expect(pods).toMatchObject([{ restarts: 1, killed: false }]);
  });

  test("that loops backs off by 0, 10, 20, 40, 80, 160, 300 and 300 s", () => {
    const { steps, pods } = observeAligned(
      fixed(1, { duration: "20m", pods: { startup: 5 }, events: [{ at: 60, for: 700, crash: 1 }] }),
    );
    expect([steps("ready"), pods[0].restarts]).toEqual([{ 0: 1, 60: 0, [60 + 910 + 5]: 1 }, 8]);
  });
});

test("a worker that loses its readiness goes on pulling, and is the first to be scaled away", () => {
  const events = [{ at: 60, for: 120, unready: "50%" }];
  const { steps, at } = observeAligned(fixed(4, { events, load: burst(1000), work: { time: 10 } }));
  expect([steps("ready"), at("inFlight", 120)]).toEqual([{ 0: 4, 60: 2, 180: 4 }, [4]]);
  expect(observeAligned(steered({ 0: 4, 120: 2 }, { events })).steps("ready")).toEqual({ 0: 4, 60: 2 });
});

describe("a disruption budget", () => {
  const manifests = [deployment(), budget({ minAvailable: "70%" })];

  test("lets evictions through one at a time, as replacements turn ready", () => {
    const { deleted } = observe(fixed(4, { manifests, pods: { startup: 25 }, events: [{ at: 60, evict: 3 }] }));
    expect(times(deleted, "deleted")).toEqual([60, 90, 120]);
  });

  test("holds back neither the HPA nor a spot reclaim, which cuts the grace to its notice", () => {
    expect(observe(steered({ 0: 4, 60: 1 }, { manifests })).steps("ready")).toEqual({ 0: 4, 60: 1 });
    const rest = {
      manifests,
      pods: { gracePeriod: 600, shutdown: 500 },
      events: [{ at: 60, spotReclaim: { pods: 3 } }],
    };
    expect(observe(fixed(4, rest)).deleted).toMatchObject(Array(3).fill({ goneAtSeconds: 180, killed: true }));
  });
});

test("slower work stretches the jobs that are running", () => {
  // 20 s done, then 60 s at a third of the speed, then the other 60 s.
  const rest = {
    load: burst(1),
    queue: { heartbeat: true },
    work: { time: 100 },
    events: [{ at: 20, for: 60, slowWork: 3 }],
  };
  expect(observe(fixed(1, rest)).summary.latency.max).toBe(140);
});

describe("a change of policy", () => {
  const changed = (...events) => observe(steered({ 0: 4 }, { events }));

  test("lasts, or ends after its `for`", () => {
    const steps = changed(
      { at: 60, setPolicy: { target: "2" } },
      { at: 120, for: 60, setPolicy: { minReplicas: 9 } },
    ).steps("desired");
    expect(steps).toEqual({ 0: 4, 60: 2, 120: 9, 180: 2 });
  });

  test("is not undone when an earlier one ends, and the overlap is named", () => {
    const early = { at: 60, for: 120, setPolicy: { minReplicas: 9 } };
    const lasting = changed(early, { at: 120, setPolicy: { minReplicas: 6 } });
    expect([lasting.steps("desired"), lasting.codes]).toEqual([{ 0: 4, 60: 9, 120: 6 }, ["policies-overlap"]]);
    expect(changed(early, { at: 120, for: 120, setPolicy: { minReplicas: 6 } }).steps("desired")).toEqual({
      0: 4,
      60: 9,
      120: 6,
      240: 4,
    });
  });

  test("can bring in another metric", () => {
    const folder = folderWith({ "hpa.yaml": hpa({ metrics: [averageValue(1, "other")], behavior: AT_ONCE }) });
    const metrics = { depth: { replay: 4 }, other: { replay: 7 } };
    const result = observe(steered({ 0: 4 }, { metrics, events: [{ at: 60, apply: `${folder}/hpa.yaml` }] }));
    expect(result.steps("desired")).toEqual({ 0: 4, 60: 7 });
  });
});

describe("a StatefulSet", () => {
  const stateful = (counts, podManagementPolicy, rest = {}) => {
    const manifests = [{ ...deployment({}, { podManagementPolicy }), kind: "StatefulSet" }];
    return observe(steered(counts, { kind: "StatefulSet", manifests, pods: { startup: 30, shutdown: 20 }, ...rest }));
  };

  test("in order adds from the lowest ordinal and removes from the highest, one at a time", () => {
    expect(stateful({ 0: 1, 60: 4, 300: 1 }, "OrderedReady").pods.slice(1)).toMatchObject([
      { name: "app-1", createdAtSeconds: 60, deletedAtSeconds: 340 },
      { name: "app-2", createdAtSeconds: 90, deletedAtSeconds: 320 },
      { name: "app-3", createdAtSeconds: 120, deletedAtSeconds: 300 },
    ]);
  });

  test("in parallel does not wait", () => {
    expect(stateful({ 0: 1, 60: 4, 300: 1 }, "Parallel").steps("ready")).toEqual({ 0: 1, 90: 4, 300: 1 });
  });

  test("makes an ordinal again only once it is gone", () => {
    expect(stateful({ 0: 2, 60: 1, 75: 2 }, "Parallel").pods[2]).toMatchObject({ name: "app-1", createdAtSeconds: 80 });
  });

  test("does not shrink while a pod that stays is unready", () => {
    const events = [{ at: 30, for: 170, unready: "100%" }];
    expect(stateful({ 0: 3, 60: 2 }, "OrderedReady", { events }).deleted).toMatchObject([{ deletedAtSeconds: 200 }]);
  });

  test("updates from the highest ordinal, with no surge", () => {
    const { deleted, summary } = stateful({ 0: 3 }, "OrderedReady", { events: [{ at: 60, rollout: true }] });
    expect([deleted.map((pod) => pod.deletedAtSeconds), summary.peak.pods]).toEqual([[160, 110, 60], 3]);
  });

  test("counts terminating pods in its status, and a Deployment does not", () => {
    const counted = ({ decisions }) => decisions[5].proposals[0].pods;
    expect(counted(stateful({ 0: 4, 60: 1 }, "Parallel"))).toBe(4);
    expect(counted(observe(steered({ 0: 4, 60: 1 }, { pods: { shutdown: 20 } })))).toBe(1);
  });
});

test("any other kind is a Deployment, with a note", () => {
  const { steps, codes } = observe(steered({ 0: 1, 60: 4 }, { kind: "CloneSet" }));
  expect([steps("ready"), codes]).toEqual([{ 0: 1, 90: 4 }, ["other-kind"]]);
});

describe("several targets", () => {
  const two = (spec, rest) =>
    observe({ manifests: ["a", "b"].map((name) => hpa(spec, name)), targets: ["a", "b"], duration: "10m", ...rest });

  test("each size for the whole of a metric that they share", () => {
    const { summary } = two({}, { metrics: { depth: { replay: 40 } } });
    expect([summary.targets.a.replicas.final, summary.targets.b.replicas.final, summary.replicas.final]).toEqual([
      4, 4, 8,
    ]);
  });

  test("draw on one queue, each with its own slots and events", () => {
    const { summary } = two(
      { maxReplicas: 1 },
      {
        targets: ["a", { name: "b", work: { concurrency: 3 } }],
        load: burst(1000),
        work: { time: 7 },
        metrics: { depth: { measure: "backlog" } },
        events: [{ at: 599, crash: 1, target: "b" }],
      },
    );
    expect([summary.targets.a.work, summary.targets.b.work, summary.work]).toMatchObject([
      { completed: 85, interrupted: 0 },
      { completed: 255, interrupted: 3 },
      { completed: 340, interrupted: 3 },
    ]);
  });
});
