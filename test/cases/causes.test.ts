// Each failure here is built with one known cause, which the `cause:` line must name together with its cure.
import { expect, test } from "vitest";
import { checkExpectations, loadScenario, simulate } from "../../src/index.js";
import { scaledObject, sqs } from "../lint/support.js";
import { scaledJob } from "../models/support.js";
import { averageValue, deployment, hpa, utilization } from "../support/index.js";

function causeOf(data) {
  const scenario = loadScenario(data);
  const [{ passed, message }] = checkExpectations(scenario, simulate(scenario));
  expect(passed).toBe(false);
  return message;
}

const onCpu = (percent, spec = {}) => hpa({ metrics: [utilization("cpu", percent)], ...spec });
const container = (name, requests, limits = undefined) => ({ name, resources: { requests, limits } });
/** 2 pods' worth of work, and from 5m on 10. */
const step = (spec, more = {}) => ({
  manifests: [hpa({ minReplicas: 2, maxReplicas: 40, metrics: [averageValue(1)], ...spec })],
  duration: "30m",
  arrivals: "even",
  load: [{ constant: 0.2 }, { step: { at: "5m", value: 0.8 } }],
  work: { time: "10s" },
  pods: { startup: "5s" },
  queue: { visibilityTimeout: "none" },
  metrics: { depth: { measure: "backlog", via: "direct" } },
  expect: ["wait.max <= 60s"],
  ...more,
});

test.each([
  ["the maximum", step({ maxReplicas: 6 }), /because of the maximum\. With maxReplicas: \d+, it passes/],
  ["a window", step({ behavior: { scaleUp: { stabilizationWindowSeconds: 300 } } }), /because of the scale-up window/],
  [
    "a slow policy",
    step({ behavior: { scaleUp: { policies: [{ type: "Pods", value: 1, periodSeconds: 60 }] } } }),
    /because of the limit on how fast it scales up/,
  ],
  [
    "a stale metric",
    step({}, { metrics: { depth: { measure: "backlog", via: { delay: "4m" } } } }),
    /because of the age of the metric depth/,
  ],
  ["a slow start", step({}, { pods: { startup: "4m" } }), /because of the 4m that a pod takes to start/],
  ["an outage", step({}, { events: [{ at: "4m", for: "6m", metricOutage: {} }] }), /because of the event at 4m/],
  [
    "the grace period",
    step(
      {},
      {
        load: { points: { 0: 0.1, "10m": 0 } },
        work: { time: "8m" },
        metrics: { depth: { measure: "visible", via: "direct" } },
        expect: ["work.interrupted == 0"],
      },
    ),
    /because of the grace period.* With terminationGracePeriodSeconds: 580, it passes/,
  ],
  [
    "a prefetch",
    {
      manifests: [hpa({ maxReplicas: 20 })],
      duration: "1h",
      load: [{ burst: { at: "5m", count: 200 } }],
      queue: { prefetch: 500, visibilityTimeout: "none" },
      work: { time: "30s", concurrency: 2 },
      metrics: { depth: { measure: "visible" } },
      expect: ["wait.p99 <= 15m"],
    },
    /because of the prefetch.* With queue\.prefetch: 0, it passes\. At [1-5]\dm/,
  ],
  [
    "a start-up spike",
    {
      manifests: [onCpu(70), deployment({ containers: [container("app", { cpu: "250m" })] })],
      duration: "30m",
      load: 1,
      service: {},
      pods: { startup: "15s" },
      work: { time: "40ms", concurrency: 4, cpu: "250m", startupSpike: { cpu: 1, for: "2m" } },
      events: [{ at: "6m", rollout: {} }],
      expect: ["replicas.max <= 2"],
    },
    /start-up spike.* ready 1m45s before it ends\. With .*pods\.startup: 130s\), it passes/,
  ],
  [
    "an idle sidecar",
    {
      manifests: [
        onCpu(60, { minReplicas: 2 }),
        deployment({ containers: [container("app", { cpu: "500m" }, { cpu: "500m" }), container("mesh", { cpu: 2 })] }),
      ],
      duration: "20m",
      load: [{ constant: 4 }, { ramp: { at: "2m", for: "10m", from: 0, to: 30 } }],
      service: {},
      work: { container: "app", time: "100ms", concurrency: 8, cpu: "500m", sidecars: { mesh: { cpu: "10m" } } },
      expect: ["work.failed == 0"],
    },
    /because of the sidecar mesh.* With a ContainerResource metric on app, it passes/,
  ],
  [
    "a ScaledJob's strategy, with a poll from the time of the wait",
    {
      manifests: [scaledJob([sqs({ queueLength: "1", scaleOnInFlight: "false" })])],
      duration: "50m",
      load: ["2m", "10m"].map((at) => ({ burst: { at, count: 1 } })),
      queue: { visibilityTimeout: "1h" },
      work: { time: "18m" },
      expect: ["wait.max <= 3m"],
    },
    /because of the default scaling strategy.* The poll at 1\dm\S* found 1 unfinished and created 0/,
  ],
  [
    "KEDA's polls, at zero",
    {
      manifests: [scaledObject({ pollingInterval: 600, minReplicaCount: 0 })],
      duration: "20m",
      cluster: { phases: "aligned" },
      initialReplicas: 0,
      load: [{ burst: { at: "1m", count: 1 } }],
      work: { time: "1s" },
      expect: ["wait.max <= 4m"],
    },
    /because of KEDA's polling interval of 10m/,
  ],
])("the cause is %s", (_, scenario, cause) => {
  expect(causeOf(scenario)).toMatch(cause);
});

test("a count that the load calls for is blamed on no window", () => {
  const cause = causeOf(step({}, { load: 3, initialReplicas: 30, expect: ["replicas.mean <= 10"] }));
  expect(cause).not.toMatch(/because of the scale-\w+ window/);
});

test("among stages, it is the one that was held back", () => {
  const stage = (name, more) => ({ name, work: { time: "10s" }, queue: { visibilityTimeout: "none" }, ...more });
  const own = (name, maxReplicas) => [hpa({ maxReplicas, metrics: [averageValue(1)] }, name), deployment({}, {}, name)];
  const cause = causeOf({
    manifests: [...own("a", 40), ...own("b", 2)],
    duration: "20m",
    stages: [stage("a", { load: 1, next: "b" }), stage("b")],
    metrics: { depth: { measure: "backlog", via: "direct" } },
    expect: ["endToEnd.p50 <= 1m"],
  });
  expect(cause).toMatch(/In b, it fails because of the maximum/);
});

test("in a long run, the suspects are tried around the failure", () => {
  const load = [{ constant: 200 }, { spike: { at: "20h", for: "10m", value: 500 } }];
  const more = { duration: "24h", load, work: { time: "100ms", concurrency: 10 }, expect: ["wait.max <= 2m"] };
  const cause = causeOf(step({ minReplicas: 3, maxReplicas: 4, metrics: [averageValue(8)] }, more));
  expect(cause).toMatch(/because of the maximum.* around the failure.* At 20h/);
});
