// The counts are those of Argo Rollouts' pages on the canary strategy and on autoscaling.
import { describe, expect, test } from "vitest";
import { essenceOf } from "../../src/input/manifest/essence.js";
import { splitByPods } from "../../src/models/pods/rollout.js";
import { deployment, refusal } from "../support/index.js";
import { observe, steered } from "./support.js";

const rollout = (canary) => ({
  ...deployment({}, { strategy: { canary } }),
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Rollout",
});
const scenario = (canary, counts = { 0: 10 }, rest = {}) =>
  steered(counts, {
    kind: "Rollout",
    manifests: [rollout(canary)],
    duration: "20m",
    events: [{ at: 60, rollout: {} }],
    ...rest,
  });
const rolled = (...given) => observe(scenario(...given));
const pause = (duration) => ({ pause: { duration } });
const STEPS = [{ setWeight: 20 }, pause("2m"), { setWeight: 50 }, pause(120)];
const ROUTED = { trafficRouting: { istio: {} } };

test.each([
  [10, 10, true, 1, 9],
  [10, 41, true, 4, 6],
  [20, 20, true, 4, 16],
  [3, 50, false, 2, 1],
  [3, 50, true, 2, 2],
  [10, 1, false, 1, 9],
  [10, 99, false, 9, 1],
  [1, 5, true, 1, 1],
  [1, 5, false, 0, 1],
])("%d replicas at a weight of %d, surge %s", (replicas, weight, maySurge, canary, stable) => {
  expect(splitByPods(replicas, weight, maySurge)).toEqual({ canary, stable });
});

describe("with no router", () => {
  test("the canary replaces stable pods, and each pause starts once its pods are ready", () => {
    const { steps, marksBy } = rolled({ steps: STEPS, maxSurge: "100%", maxUnavailable: 0 });
    expect(marksBy("canary")).toEqual([90, 240, 390]);
    expect(steps("canary")).toEqual({ 0: 0, 90: 2, 240: 5, 390: 0 });
    expect(steps("ready")).toEqual({ 0: 10 });
  });

  test("maxSurge sets the pace", () => {
    expect(
      rolled({ steps: [{ setWeight: 40 }, { pause: {} }], maxSurge: 1, maxUnavailable: 0 }).marksBy("canary"),
    ).toEqual([60 + 4 * 30]);
  });

  test("a new count is split by the weight, and a pause with no duration lasts", () => {
    const { at, codes } = rolled({ steps: [{ setWeight: 20 }, { pause: {} }] }, { 0: 10, 300: 20, 600: 5 });
    expect([at("canary", 285, 585, 1185), at("ready", 285, 585, 1185)]).toEqual([
      [2, 4, 1],
      [10, 20, 5],
    ]);
    expect(codes).toContain("canary-paused");
  });

  test("a second rollout drops the first canary, and starts from the first step", () => {
    const events = [60, 300].map((at) => ({ at, rollout: {} }));
    const { at, marksBy } = rolled({ steps: STEPS, maxSurge: "100%", maxUnavailable: 0 }, { 0: 10 }, { events });
    expect([marksBy("canary"), at("canary", 345), at("ready", 345, 1185)]).toEqual([
      [90, 240, 330, 480, 630],
      [2],
      [10, 10],
    ]);
  });
});

describe("with a router", () => {
  test("the stable set stays whole until 30 s after the promotion", () => {
    expect(rolled({ ...ROUTED, steps: STEPS }).steps("ready")).toEqual({ 0: 10, 90: 12, 240: 15, 390: 20, 420: 10 });
  });

  test("with dynamicStableScale, it shrinks as the traffic leaves", () => {
    const { steps } = rolled({ ...ROUTED, dynamicStableScale: true, steps: STEPS });
    expect([steps("ready"), steps("starting")]).toEqual([
      { 0: 10 },
      { 0: 0, 60: 2, 90: 0, 210: 3, 240: 0, 360: 5, 390: 0 },
    ]);
  });

  test("minPodsPerReplicaSet and maxTrafficWeight", () => {
    const canary = {
      trafficRouting: { maxTrafficWeight: 1000 },
      minPodsPerReplicaSet: 3,
      steps: [{ setWeight: 10 }, pause(60), { setWeight: 410 }, { pause: {} }],
    };
    expect(rolled(canary).steps("canary")).toEqual({ 0: 0, 90: 3, 180: 5 });
  });

  test("the weight, and not the number of pods, splits the requests", () => {
    // One pod can do 10 a second. It gets 90% of 50, and the stable pods the other 5.
    const steps = [
      { setCanaryScale: { weight: 10 } },
      { setWeight: 90 },
      pause("10m"),
      { setCanaryScale: { matchTrafficWeight: true } },
      { pause: {} },
    ];
    const { at } = rolled(
      { ...ROUTED, steps },
      { 0: 10 },
      { load: 50, service: { queueLimit: 10 }, work: { time: 0.1 } },
    );
    const completed = at("completionRate", ...Array.from({ length: 30 }, (_, row) => 150 + 15 * row));
    expect(completed.reduce((a, b) => a + b) / 30).toBeCloseTo(15, 0);
    expect(at("canary", 600, 900)).toEqual([1, 9]);
  });
});

test("a step that is not modelled is named, and a bad one is refused", () => {
  const { summary } = rolled({ steps: [{ setWeight: 20 }, { analysis: { templates: [] } }] });
  expect(summary.warnings.map(({ message }) => message)).toEqual([expect.stringContaining("analysis step")]);
  expect(refusal(scenario({ steps: [pause("soon")] }))[0].message).toContain("duration");
  expect(refusal(scenario({ steps: [{ setWeight: 120 }] }))[0].message).toContain("cannot be 120");
});

test("a copy of the manifest keeps the steps, and nothing else of them", () => {
  const canary = {
    trafficRouting: { plugins: { token: "hunter2" } },
    steps: [...STEPS, { analysis: { args: [{ value: "hunter2" }] } }, { pause: {} }],
  };
  const copy = essenceOf(rollout(canary));
  expect(JSON.stringify(copy)).not.toContain("hunter2");
  expect(rolled(copy.spec.strategy.canary).steps("ready")).toEqual(rolled(canary).steps("ready"));
});
