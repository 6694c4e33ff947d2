// Cases with a right answer. A reported one was seen on a real cluster; a derived one follows from the algorithm.
import { describe, expect, test } from "vitest";
import { burst, fixed, observe, observeAligned, scaledObject, steered } from "../models/support.js";
import { averageValue, deployment, external, hpa, utilization } from "../support/index.js";

const replayed = (spec, replay, rest = {}) =>
  observeAligned({ manifests: [hpa(spec)], duration: "10m", metrics: { depth: { replay } }, ...rest });
const perPod = (resource, target, percent, pods, rest = {}) =>
  observe({
    manifests: [hpa({ maxReplicas: 100, metrics: [utilization(resource, target)] })],
    duration: "10m",
    initialReplicas: pods,
    metrics: { [resource]: { replay: percent, recordedReplicas: pods } },
    ...rest,
  });
const counts = (result) => Object.values(result.steps("desired"));
const reasons = ({ decisions }, type) => [...new Set(decisions.map(({ conditions }) => conditions[type]))];

describe("reported", () => {
  test("a total of 5 against an AverageValue of 3 is 2500m on 2 replicas, and stays there", () => {
    const result = replayed({ metrics: [averageValue("3")] }, 5, { initialReplicas: 2 });
    const { value, pods } = result.decisions[0].proposals[0];
    expect([value / pods, counts(result)]).toEqual([2.5, [2]]);
  });

  test("18556m a pod against 40 is 46% of the target, so the fleet shrinks", () => {
    const result = replayed({ metrics: [averageValue("40")] }, 167, { initialReplicas: 9 });
    expect(result.decisions[0].proposals[0].ratio).toBeCloseTo(18.556 / 40, 4);
    expect(counts(result)).toEqual([9, 5]);
  });

  test("23m on 5 replicas against 0.001 proposes 115, and is held at 5", () => {
    const result = replayed({ maxReplicas: 5, metrics: [averageValue("0.001")] }, 0.115, { initialReplicas: 5 });
    expect([result.decisions[0].proposed, counts(result), reasons(result, "ScalingLimited")]).toEqual([
      115,
      [5],
      ["TooManyReplicas"],
    ]);
  });

  test("the same HPA with its metric absent stays at 1", () => {
    const result = replayed({ maxReplicas: 5, metrics: [averageValue("0.001")] }, 0.115, {
      events: [{ at: 0, metricOutage: {} }],
    });
    expect([counts(result), reasons(result, "ScalingActive")]).toEqual([[1], ["FailedGetExternalMetric"]]);
  });

  test("a Value target of 6 climbs to the maximum on 7, and sticks at 5 on 5", () => {
    const spec = { metrics: [external("depth", { type: "Value", value: "6" })] };
    const result = replayed(spec, [{ points: { 0: 7, 600: 5 } }], { duration: "1h", pods: { startup: 10 } });
    expect([result.decisions[0].current, ...counts(result)]).toEqual([1, 2, 3, 4, 5, 6, 7, 9, 10, 9, 8, 7, 6, 5]);
    const falls = Object.keys(result.steps("desired")).slice(-5);
    for (let step = 1; step < 5; step++) expect(falls[step] - falls[step - 1]).toBeGreaterThanOrEqual(300);
  });

  test("totals of 778, 778, 778, 5, 732, 821 and 909 against 100 give 4, 8, 8, 8, 8, 8 and 10", () => {
    const points = Object.fromEntries([778, 778, 778, 5, 732, 821, 909].map((total, sync) => [sync * 15, total]));
    expect(replayed({ metrics: [averageValue("100")] }, [{ points }], { duration: 105 }).column("desired")).toEqual([
      4, 8, 8, 8, 8, 8, 10,
    ]);
  });

  test("memory at 87% against 80% holds 48 pods, and 89% gives 54", () => {
    expect([counts(perPod("memory", 80, 87, 48)), counts(perPod("memory", 80, 89, 48))]).toEqual([[48], [54]]);
  });

  test("memory at 68% against 80% keeps 4 pods", () => {
    expect(counts(perPod("memory", 80, 68, 4))).toEqual([4]);
  });

  test("3 pods stay when CPU proposes 1 and a second metric fails", () => {
    const result = perPod("cpu", 50, 10, 3, {
      manifests: [hpa({ metrics: [utilization("cpu", 50), averageValue(10)] })],
      metrics: { cpu: { replay: 10, recordedReplicas: 3 }, depth: { replay: 0 } },
      events: [{ at: 0, metricOutage: { metric: "depth" } }],
    });
    expect([result.decisions[0].proposals[0].replicas, counts(result)]).toEqual([1, [3]]);
  });

  test("a CPU target never scales if one sidecar has no request", () => {
    const containers = [...deployment().spec.template.spec.containers, { name: "logs" }];
    const manifests = [hpa({ metrics: [utilization("cpu", 50)] }), deployment({ containers })];
    const result = observe({ manifests, duration: "10m", load: 10, work: { time: 1, cpu: 1 } });
    expect([counts(result), reasons(result, "ScalingActive")]).toEqual([[1], ["FailedGetResourceMetric"]]);
  });

  test("a deploy that sets replicas to 1 under a minimum of 15 still terminates 14 pods", () => {
    const result = observeAligned(fixed(15, { events: [{ at: 65, setReplicas: 1 }] }));
    expect([result.at("desired", 75), result.at("ready", 75), result.deleted.length]).toEqual([[15], [1], 14]);
  });

  test("KEDA on 64 Kafka partitions sees a lag of 450,000 as 192,000, and stays at 63", () => {
    const result = observe({
      manifests: [scaledObject([{ type: "kafka", metadata: { lagThreshold: "3000" } }])],
      duration: "10m",
      initialReplicas: 63,
      queue: { partitions: 64 },
      metrics: { kafka: { replay: 450_000 } },
    });
    const { value, pods } = result.decisions[0].proposals[0];
    expect([value, Math.ceil((1000 * value) / pods), counts(result)]).toEqual([192_000, 3_047_620, [63]]);
  });
});

describe("derived", () => {
  test("no behavior doubles from 4, and an empty one adds 4 or doubles", () => {
    const climb = (spec) =>
      replayed({ maxReplicas: 100, ...spec }, 10_000)
        .column("desired")
        .slice(0, 3);
    expect([climb({}), climb({ behavior: {} })]).toEqual([
      [4, 8, 16],
      [5, 10, 20],
    ]);
  });

  test("25 pods at 28% against 50% go to 15, not 14", () => {
    expect(perPod("cpu", 50, 28, 25).decisions[0].proposed).toBe(15);
  });

  test("a rollout's surge of one pod raises the desired count to 11", () => {
    const events = [{ at: 50, rollout: { maxSurge: 1, maxUnavailable: 0 } }];
    const result = replayed({ maxReplicas: 20, metrics: [averageValue(1)] }, 10, { initialReplicas: 10, events });
    expect(result.at("desired", 45, 60)).toEqual([10, 11]);
  });

  test("a Value target proposes 0 while no pod is ready", () => {
    const spec = { metrics: [external("depth", { type: "Value", value: "6" })] };
    expect(replayed(spec, 60, { initialReplicas: 3, events: [{ at: 0, unready: "100%" }] }).decisions[0].proposed).toBe(
      0,
    );
  });

  test("KEDA from zero never finishes a 600 s job, unless it counts messages in flight", () => {
    const job = (scaleOnInFlight) =>
      observe({
        manifests: [scaledObject([{ type: "aws-sqs-queue", metadata: { scaleOnInFlight } }])],
        duration: "4h",
        load: burst(1, 10),
        queue: { visibilityTimeout: "15m" },
        work: { time: 600 },
      }).work;
    expect(job("false")).toMatchObject({ completed: 0, unfinished: 1 });
    expect(job("false").interrupted).toBeGreaterThan(10);
    expect(job("true")).toMatchObject({ completed: 1, interrupted: 0, redelivered: 0 });
  });

  test("Datadog never scales on a metric 10 minutes late, and with a max_age of 900 s scales on old data", () => {
    const late = (maxAge) => {
      const depth = { replay: [{ step: { at: 60, value: 40 } }], via: { preset: "datadog", delay: "10m", maxAge } };
      return replayed({}, 0, { duration: "30m", metrics: { depth } });
    };
    expect([counts(late(undefined)), reasons(late(undefined), "ScalingActive")]).toEqual([
      [1],
      ["FailedGetExternalMetric"],
    ]);
    // The first whole point after the step ends at 90 s, and the agent waits for one more.
    expect(late(900).steps("desired")).toEqual({ 0: 1, [90 + 30 + 600]: 4 });
  });

  test("a routing lag of 30 s fails 5 s of each pod's requests after a preStop of 25 s, and none after 35 s", () => {
    const failed = (preStop) => {
      const rest = {
        arrivals: "even",
        load: 40,
        service: { routingLag: 30, balancing: "roundRobin" },
        work: { time: "1ms" },
      };
      return observeAligned(steered({ 0: 4, 60: 2 }, { ...rest, pods: { preStop, gracePeriod: 60 } })).work.failed;
    };
    expect([failed(25), failed(35)]).toEqual([2 * 5 * 10, 0]);
  });

  test("cluster-autoscaler kills after 600 s, whatever the grace period", () => {
    const { deleted } = observe(
      fixed(2, {
        manifests: [deployment({ terminationGracePeriodSeconds: 3600 })],
        cluster: { nodes: { cpu: 4, memory: "16Gi", initial: 2, max: 2 } },
        duration: "2h",
        pods: { shutdown: 3000 },
      }),
    );
    expect(deleted.map((pod) => [pod.goneAtSeconds - pod.deletedAtSeconds, pod.killed])).toEqual([[600, true]]);
  });

  test.each(["visible", "backlog"])(
    "a target on %s kills hundreds of long jobs, and none with enough grace",
    (measure) => {
      const interrupted = (gracePeriod) =>
        observe({
          manifests: [hpa({ minReplicas: 2, maxReplicas: 1024, metrics: [averageValue(40)] })],
          duration: "4h",
          pods: { gracePeriod },
          load: burst(2000, 60),
          queue: { visibilityTimeout: "15m" },
          work: { time: { uniform: { min: "5m", max: "13m" } }, concurrency: 10 },
          metrics: { depth: { measure, via: "cloudwatch-adapter" } },
        }).work.interrupted;
      expect(interrupted(30)).toBeGreaterThan(200);
      expect(interrupted("14m")).toBe(0);
    },
  );
});
