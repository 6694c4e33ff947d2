import { describe, expect, test } from "vitest";
import { checkExpectations, loadScenario, simulate } from "../../src/index.js";
import { averageValue, deployment, hpa, refusal } from "../support/index.js";
import { burst, observe } from "./support.js";
import { acrossSeeds, expectNear, exponential, NO_TIMEOUT } from "./theory.js";

const fleet = (name, replicas = 1) => deployment({}, { replicas }, name);
const pipeline = (stages, rest = {}) => ({
  manifests: stages.map(({ name }) => fleet(name)),
  duration: "10m",
  stages,
  ...rest,
});
const stage = (name, time, rest = {}) => ({ name, work: { time }, ...rest });

describe("stages", () => {
  test("two M/M/1 queues in a row are each M/M/1, and their times add up", () => {
    const stages = [stage("a", exponential(0.1), { load: 6, next: "b" }), stage("b", exponential(0.125))];
    const runs = acrossSeeds(pipeline(stages, { duration: "2h" }));
    expectNear(
      runs.map(({ stages }) => stages.b.latency.mean),
      1 / (8 - 6),
    );
    expectNear(
      runs.map(({ endToEnd }) => endToEnd.mean),
      1 / (10 - 6) + 1 / (8 - 6),
    );
    // The two times are independent and exponential, so P(T > t) = 2 exp(-2t) - exp(-4t).
    expectNear(
      runs.map(({ endToEnd }) => endToEnd.p95),
      -Math.log(1 - Math.sqrt(0.95)) / 2,
    );
  });

  test("a stage that gets one in five is an M/M/1 queue at a fifth of the rate", () => {
    const stages = [
      stage("a", exponential(0.02), { load: 25, next: { stage: "b", count: 0.2 } }),
      stage("b", exponential(0.1)),
    ];
    expectNear(
      acrossSeeds(pipeline(stages, { duration: "30m" })).map(({ stages }) => stages.b.latency.mean),
      1 / (10 - 5),
    );
  });

  test("end to end runs to the last completion of a fan-out, in whatever order the stages are listed", () => {
    const stages = [
      stage("last", 1),
      stage("first", 2, { load: burst(1), next: [{ stage: "last", count: 3 }, { stage: "side" }] }),
      stage("side", 0.5, { service: { networkTime: 0.1 }, next: "last" }),
    ];
    const { endToEnd, work, stages: figures } = observe(pipeline(stages)).summary;
    expect(endToEnd).toMatchObject({ mean: 6, max: 6 });
    expect([figures.first, figures.side, figures.last].map(({ work }) => work.completed)).toEqual([1, 1, 4]);
    expect(work.completed).toBe(6);
  });

  test("work that a later stage never finishes counts at its age", () => {
    const stages = [stage("a", 1, { load: burst(1), next: "b" }), stage("b", "1h", { queue: NO_TIMEOUT })];
    expect(observe(pipeline(stages)).summary.endToEnd.max).toBe(600);
  });

  const scaled = {
    manifests: [hpa({ maxReplicas: 50 }, "a"), hpa({ maxReplicas: 3 }, "b")],
    arrivals: "even",
    metrics: { depth: { measure: "backlog" } },
  };
  const chain = [stage("a", 0.1, { load: 5, next: { stage: "b", count: 4 } }), stage("b", 0.2)];

  test("each autoscaler reads its own stage, and a failure names the stage that is behind", () => {
    const scenario = loadScenario(
      pipeline(chain, { ...scaled, expect: ["endToEnd.p99 <= 5s", "stages.a.wait.max <= 1s"] }),
    );
    const result = simulate(scenario);
    expect([result.summary.stages.a.replicas.max, result.summary.stages.b.replicas.max]).toEqual([1, 3]);
    const [whole, first] = checkExpectations(scenario, result);
    expect(whole.message).toMatch(/stage b\..*maxReplicas is 3/);
    expect(first.passed).toBe(true);
  });

  test("a setting or an event can name one of them", () => {
    const set = { "hpa.b.maxReplicas": 9, events: [{ at: 0, stage: "a", slowWork: 1.5 }] };
    const { stages } = observe(pipeline(chain, scaled), set).summary;
    expect(stages.b.replicas.max).toBe(9);
    expect(stages.a.latency.max).toBe(0.15);
  });

  test.each(["exact", "batched"])(
    "requests that are refused do not shorten the time from end to end (%s)",
    (engine) => {
      // One slot of 100 ms, offered 50 a second, refuses five requests in six.
      const stages = [stage("a", 0.1, { load: 50, service: { queueLimit: 0 }, next: "b" }), stage("b", 0.01)];
      const { work, endToEnd } = observe(pipeline(stages, { engine })).summary;
      expect(work.failed / 30_000).toBeCloseTo(5 / 6, 1);
      expect(endToEnd.p50).toBeCloseTo(0.11, 2);
    },
  );

  test("a setting can pick a stage, or a target of it, by name", () => {
    const stages = [stage("a", 0.1, { load: 0.1, next: "b" }), stage("b", 0.1, { targets: ["b"] })];
    const set = { "stages.b.work.time": 0.5, "stages.b.targets.b.initialReplicas": 3 };
    const { a, b } = observe(pipeline(stages, { arrivals: "even" }), set).summary.stages;
    expect([a.latency.p50, b.latency.p50, b.replicas.max]).toEqual([0.1, 0.5, 3]);
    expect(refusal(pipeline(stages), { "stages.c.work.time": 1 })[0].hint).toContain("(a, b)");
  });

  test.each([
    [[stage("a", 1, { load: 1, next: "b" }), stage("b", 1, { next: "a" })], {}, "in a loop"],
    [[stage("a", 1, { load: 1, next: "c" })], {}, "No stage is named c"],
    [[stage("a", 1, { load: 1 }), stage("b", 1)], {}, "Nothing brings work to the stage b"],
    [[stage("a", 1, { load: 1 })], { load: 1 }, "each stage has its own `load`"],
    [[stage("a", 1, { load: 1, next: "b" }), stage("b", 1, { targets: ["a"] })], {}, "a is listed twice"],
  ])("refuses what cannot run: %#", (stages, rest, message) => {
    expect(
      refusal(pipeline(stages, rest))
        .map((problem) => problem.message)
        .join(),
    ).toContain(message);
  });
});

describe("a fixed fleet", () => {
  const mixed = {
    manifests: [hpa({ metrics: [averageValue(1, "busy")], maxReplicas: 20 }, "burst"), fleet("static", 4)],
    targets: ["static", "burst"],
    duration: "30m",
    initialReplicas: 1,
    arrivals: "even",
    load: 10,
    work: { time: 1 },
    metrics: { busy: { replay: 6 } },
  };

  test("keeps its size, and takes its share of the queue beside an autoscaled one", () => {
    const { targets, replicas } = observe(mixed).summary;
    expect(targets.static.replicas).toMatchObject({ min: 4, max: 4, secondsAtMax: 0 });
    expect(replicas.final).toBe(10);
    expect(targets.static.work.completed / (4 * 1800)).toBeCloseTo(1, 2);
  });

  test("is not a workload that has an autoscaler, and has no policy to set", () => {
    const owned = {
      ...mixed,
      manifests: [{ ...hpa({}, "web"), metadata: { name: "web-hpa" } }, fleet("web")],
      targets: ["web"],
    };
    expect(refusal(owned)[0].hint).toContain("web-hpa");
    expect(refusal({ ...mixed, targets: ["static"] }, { "hpa.maxReplicas": 3 })[0].code).toBe("no-autoscaler");
  });
});
