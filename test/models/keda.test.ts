import { describe, expect, test } from "vitest";
import { folderWith, refusal } from "../support/index.js";
import { AT_ONCE, observeAligned, scaledObject } from "./support.js";

const prometheus = (name, metadata = {}, rest = {}) => ({
  type: "prometheus",
  name,
  metadata: { query: name, threshold: "10", ...metadata },
  ...rest,
});
const QUICK = { advanced: { horizontalPodAutoscalerConfig: { behavior: AT_ONCE } } };

/** A ScaledObject on one replayed trigger, `a`, with a threshold of 10. */
function keda(points, { spec = {}, annotations = {}, trigger = prometheus("a"), ...rest } = {}) {
  const manifests = [scaledObject([trigger], spec, annotations)];
  return observeAligned({ manifests, duration: "20m", metrics: { a: { replay: [{ points }] } }, ...rest });
}

describe("the poll", () => {
  test("wakes the workload to 1, and the HPA goes on from there with no behavior", () => {
    expect(keda({ 0: 0, 40: 200 }, { cluster: { syncPhase: 5 } }).steps("desired")).toEqual({
      5: 0,
      65: 4,
      80: 8,
      95: 16,
      110: 20,
    });
  });

  test("goes straight to zero one cooldown after the last active poll, past the HPA's window", () => {
    const result = keda({ 0: 80, 100: 0 }, { spec: { cooldownPeriod: 60 }, initialReplicas: 8 });
    expect(result.steps("desired")).toEqual({ 0: 8, 150: 0 });
  });

  test("skips the cooldown if it has never been active, but not the initial one", () => {
    const slept = (spec) => keda({ 0: 0 }, { spec, initialReplicas: 3 }).marksBy("keda");
    expect([slept({}), slept({ initialCooldownPeriod: 100 })]).toEqual([[0], [120]]);
  });

  test("does not take the empty queue of a run's first instant for one that was never active", () => {
    const manifests = [scaledObject([{ type: "aws-sqs-queue", metadata: { queueLength: "1" } }])];
    const result = observeAligned({
      manifests,
      duration: "10m",
      initialReplicas: 10,
      arrivals: "even",
      load: 5,
      work: { time: 2 },
    });
    expect([result.summary.replicas.min, result.summary.wait.max]).toEqual([10, 0]);
  });

  test("needs a value strictly above the activation, which beats the target", () => {
    const trigger = prometheus("a", { activationThreshold: "50" });
    expect([40, 50, 51].map((value) => keda({ 0: value }, { trigger }).summary.replicas.final)).toEqual([0, 0, 6]);
  });

  test("has no cooldown above a minimum of 1", () => {
    const result = keda(
      { 0: 80, 100: 0 },
      { spec: { minReplicaCount: 2, cooldownPeriod: 900, ...QUICK }, initialReplicas: 8 },
    );
    expect(result.steps("desired")).toEqual({ 0: 8, 105: 2 });
  });

  test("moves between the idle count and the minimum", () => {
    const spec = { idleReplicaCount: 0, minReplicaCount: 3, cooldownPeriod: 60 };
    expect(keda({ 0: 0, 100: 1, 200: 0 }, { spec }).steps("desired")).toEqual({ 0: 0, 120: 3, 240: 0 });
  });

  test("raises a count of zero to the minimum, where a plain HPA would stay off", () => {
    const events = [{ at: 70, setReplicas: 0 }];
    expect(keda({ 0: 0 }, { spec: { minReplicaCount: 2 }, events }).steps("desired")).toEqual({ 0: 2, 75: 0, 90: 2 });
  });

  test.each([
    ["error", 3],
    ["zero", 0],
  ])("under an outage as %s leaves %d pods", (as, final) => {
    expect(keda({ 0: 30 }, { events: [{ at: 100, metricOutage: { as } }] }).summary.replicas.final).toBe(final);
  });

  test("paces the HPA only if the metric is cached", () => {
    const rise = (useCachedMetrics) =>
      keda(
        { 0: 10, 130: 30 },
        { spec: { pollingInterval: 120 }, trigger: prometheus("a", {}, { useCachedMetrics }) },
      ).steps("desired");
    expect([rise(false), rise(true)]).toEqual([
      { 0: 1, 135: 3 },
      { 0: 1, 240: 3 },
    ]);
  });
});

describe("fallback", () => {
  const failing = (fallback, rest = {}) =>
    keda(
      { 0: 40 },
      {
        spec: { minReplicaCount: 1, fallback: { failureThreshold: 3, ...fallback }, ...QUICK },
        initialReplicas: 4,
        events: [{ at: 70, for: 300, metricOutage: {} }],
        ...rest,
      },
    );

  test("starts once failures pass the threshold, polls included, and ends with one success", () => {
    // Syncs at 75, 90 and 105 s, and a poll at 90 s.
    expect(failing({ replicas: 9 }).steps("desired")).toEqual({ 0: 4, 105: 9, 375: 4 });
  });

  test.each([
    ["static", 2, 2],
    ["currentReplicas", 9, 4],
    ["currentReplicasIfHigher", 2, 4],
    ["currentReplicasIfHigher", 9, 9],
    ["currentReplicasIfLower", 2, 2],
    ["currentReplicasIfLower", 9, 4],
  ])("%s with %d replicas takes 4 pods to %d", (behavior, replicas, wanted) => {
    expect(failing({ behavior, replicas }).at("desired", 300)).toEqual([wanted]);
  });

  test("is subject to the HPA's tolerance", () => {
    expect(
      failing({ replicas: 21 }, { initialReplicas: 20, metrics: { a: { replay: 200 } } }).summary.replicas.changes,
    ).toBe(0);
  });

  test("of a Value trigger is divided by the ready pods", () => {
    const rest = {
      trigger: prometheus("a", {}, { metricType: "Value" }),
      metrics: { a: { replay: 10 } },
      pods: { startup: 5 },
    };
    expect(failing({ replicas: 8 }, rest).at("desired", 60, 300)).toEqual([4, 8]);
  });

  test("counts as active whatever its replicas are", () => {
    const spec = { fallback: { failureThreshold: 3, replicas: 0, behavior: "currentReplicas" } };
    const result = keda({ 0: 40 }, { spec, initialReplicas: 4, events: [{ at: 120, metricOutage: {} }] });
    expect(result.steps("desired")).toEqual({ 0: 4 });
  });

  test("moves the last active time on, so a whole cooldown follows the outage", () => {
    const spec = { fallback: { failureThreshold: 3, replicas: 6 } };
    const events = [{ at: 120, for: 600, metricOutage: {} }];
    expect(keda({ 0: 40, 300: 0 }, { spec, events }).marksBy("keda").at(-1)).toBe(690 + 300);
  });

  test("wakes a workload from zero", () => {
    const spec = { fallback: { failureThreshold: 3, replicas: 2 } };
    expect(keda({ 0: 0 }, { spec, events: [{ at: 0, metricOutage: {} }] }).steps("desired")).toEqual({ 0: 0, 90: 2 });
  });
});

describe("a formula", () => {
  const scenario = (formula, modifiers = {}, spec = {}) => ({
    manifests: [
      scaledObject([prometheus("a"), prometheus("b")], {
        advanced: { scalingModifiers: { formula, target: "2", ...modifiers } },
        ...spec,
      }),
    ],
    duration: "10m",
    metrics: { a: { replay: 12 }, b: { replay: 4 } },
  });

  test.each([
    ["(a + b) / 2", 8],
    ["a - b * 2", 4],
    ["a > 10 && b < 4 ? 1 : 6", 6],
    ["a > 10 and not (b < 4) ? 1 : 6", 1],
    ["max(a, b, 20) - min(a, b)", 16],
    ["b ^ 2 + -a", 4],
    ["2 * b ** 2", 32],
    ["-b ** 2 + 20", 4],
    ["(-b) ** 2 + 20", 36],
    ["ceil(a / 5)", 3],
    ["b - a", -8],
    ["a / 0", 0],
    ["10 < a < 20 ? 100 : 10", 100],
    ["1 < a < 5 ? 100 : 10", 10],
    ["count([a,b],{#>5}) > 1 ? 5 : 1", 1],
    ["count([a, b], # > 1)", 2],
    ["if a > 20 { 1 } else if b == 4 { 2 } else { 3 }", 2],
    ["1_000 / b + 0x10 + 1e1", 276],
    ["let half = a / 2; half * half", 36],
    ["int(a) % 5", 2],
    ["2 ** 3 ** 2", 512],
    ["2 * a ?? 0", 24],
    ["b not in [1, 2] ? sum(map([a, b], # * 2)) : 0", 32],
    ["[a, b, 5] | filter(# > 4) | mean()", 8.5],
    ["median([a, b, 5]) /* the middle */", 5],
  ])("%s is %d", (formula, value) => {
    expect(observeAligned(scenario(formula)).at("metric:composite-metric", 300)).toEqual([value]);
  });

  test("has its own target and activation", () => {
    const final = (activationTarget) => observeAligned(scenario("a + b", { activationTarget })).summary.replicas.final;
    expect([final("15"), final("16")]).toEqual([8, 0]);
  });

  test("can stand in for a failed trigger", () => {
    const fallback = { failureThreshold: 1, replicas: 1, behavior: "scalingModifiers" };
    const events = [{ at: 60, metricOutage: { metric: "a" } }];
    expect(observeAligned({ ...scenario("a ?? (b * 5)", {}, { fallback }), events }).at("desired", 45, 300)).toEqual([
      6, 10,
    ]);
  });

  describe("in an outage", () => {
    const outage = (formula, fallback, { target = "10", level = 40, metric, spec = {}, pods = 4 } = {}) =>
      observeAligned({
        ...scenario(formula, { target }, { fallback: { failureThreshold: 3, ...fallback }, ...spec }),
        metrics: { a: { replay: level }, b: { replay: level } },
        initialReplicas: pods,
        events: [{ at: 120, metricOutage: { metric } }],
      });
    const asNil = { replicas: 10, behavior: "scalingModifiers" };

    test("asks for the fallback's replicas if it comes out as nil", () => {
      expect(outage("a ?? b", asNil).at("desired", 105, 180, 585)).toEqual([4, 10, 10]);
    });

    test("fails on arithmetic with nil: the HPA holds, and the poll sees nothing active", () => {
      const steps = (minReplicaCount) =>
        outage("a + b", asNil, { metric: "a", pods: 8, spec: { minReplicaCount } }).steps("desired");
      expect([steps(1), steps(0)]).toEqual([{ 0: 8 }, { 0: 8, 390: 0 }]);
    });

    test("does not work out the side of a condition that is not needed", () => {
      expect(outage("a != nil && a > 5 ? a : 70", asNil, { metric: "a" }).summary.replicas.final).toBe(7);
    });

    test("compares the made-up value with the activation target", () => {
      const result = outage("a + b", { replicas: 5, behavior: "currentReplicas" }, { level: 0, pods: 0 });
      expect(result.steps("desired")).toEqual({ 0: 0 });
    });

    test.each([
      ["20", 10],
      ["20.0", 4],
      ["20.5", 4],
    ])("with a target of %j ends at %d pods", (target, pods) => {
      const result = outage("a + b", { replicas: 10 }, { target });
      expect([result.summary.replicas.final, result.codes.includes("keda-fallback-ignored")]).toEqual([
        pods,
        pods === 4,
      ]);
    });
  });

  test.each([
    [undefined, 8],
    ["app", 2],
  ])("beside a cpu trigger with the containerName %s ends at %d pods", (containerName, pods) => {
    const cpu = { type: "cpu", metricType: "Utilization", metadata: { value: "50", containerName } };
    const spec = { minReplicaCount: 1, advanced: { scalingModifiers: { formula: "a", target: "10" } } };
    const metrics = { a: { replay: 20 }, cpu: { replay: 100, recordedReplicas: 4 } };
    const result = observeAligned({
      manifests: [scaledObject([prometheus("a"), cpu], spec)],
      duration: "15m",
      metrics,
    });
    expect(result.summary.replicas.final).toBe(pods);
  });

  test.each(["process.exit(1)", "constructor", "a; b", "a[0]", "'x'", "c + 1", "a +"])("%s is refused", (formula) => {
    expect(refusal(scenario(formula))[0].message).toMatch(/formula cannot be read/);
  });

  test("is required by the fallback that uses it", () => {
    const fallback = { failureThreshold: 1, replicas: 1, behavior: "scalingModifiers" };
    const manifests = [scaledObject([prometheus("a")], { fallback })];
    expect(refusal({ manifests, duration: 60, metrics: { a: { replay: 1 } } })[0].message).toMatch(/needs a formula/);
  });
});

describe("annotations", () => {
  const annotated = (key, value) => ({ [`autoscaling.keda.sh/${key}`]: value });

  test.each([
    ["paused", "true", { 0: 4 }],
    ["paused", "yes", { 0: 4 }],
    ["paused-replicas", "2", { 0: 2 }],
    ["paused-scale-in", "true", { 0: 4, 60: 8 }],
    ["paused-scale-out", "true", { 0: 4, 120: 1, 390: 0 }],
    ["force-activation", "true", { 0: 4, 60: 8, 120: 1 }],
  ])("%s: %s", (key, value, steps) => {
    const result = keda(
      { 0: 40, 60: 80, 120: 0 },
      { spec: QUICK, annotations: annotated(key, value), initialReplicas: 4 },
    );
    expect(result.steps("desired")).toEqual(steps);
  });

  test("write paused-replicas once, and then leave the count alone", () => {
    const events = [{ at: 70, setReplicas: 7 }];
    const result = keda({ 0: 40 }, { annotations: annotated("paused-replicas", "2"), events });
    expect(result.steps("desired")).toEqual({ 0: 2, 75: 7 });
  });

  test("act as soon as they are applied, while the same object again changes nothing", () => {
    const spec = { pollingInterval: 300 };
    const folder = folderWith({
      "paused.yaml": scaledObject([prometheus("a")], spec, annotated("paused-replicas", "0")),
      "same.yaml": scaledObject([prometheus("a")], spec),
    });
    const applied = (file, points) =>
      keda(points, { spec, events: [{ at: 70, apply: `${folder}/${file}` }] }).marksBy("keda");
    expect(applied("paused.yaml", { 0: 10 })).toEqual([0, 70]);
    expect(applied("same.yaml", { 0: 0, 20: 10 })).toEqual([300]);
  });
});

test("triggers on two queues each see half of the messages, unless the scenario states their shares", () => {
  const triggers = ["a", "b"].map((name) => ({ type: "aws-sqs-queue", name, metadata: { queueURL: name } }));
  const scenario = {
    manifests: [scaledObject(triggers)],
    duration: 60,
    load: 0,
    queue: { backlog: 100 },
    work: { time: "1h" },
  };
  const seen = (set) => ["a", "b"].flatMap((name) => observeAligned(scenario, set).at(`metric:${name}`, 45));
  expect([seen({}), seen({ "metrics.b.scale": 0.2 })]).toEqual([
    [50, 50],
    [100, 20],
  ]);
});
