import { describe, expect, test } from "vitest";
import { deployment } from "../support/index.js";
import { burst, fixed, observe } from "./support.js";

const HTTP = { httpGet: { path: "/health", port: 8080 } };

/** One pod with one slot, which a request holds from 100 s on. */
function blocked(container, seconds, { pods = 1, ...rest } = {}) {
  const manifests = [deployment({ containers: [{ name: "app", ...container }] })];
  const result = observe(
    fixed(pods, { manifests, load: burst(1, 100), service: { timeout: "none" }, work: { time: seconds }, ...rest }),
    { "pods.startup": 20, ...rest.set },
  );
  return { ...result, setbacks: result.pods.flatMap(({ setbacks = [] }) => setbacks) };
}

function expectWithin(value, from, to) {
  expect(value).toBeGreaterThanOrEqual(from);
  expect(value).toBeLessThanOrEqual(to);
}

describe("a readiness probe", () => {
  // The first probe comes within one period, and the last fails after its timeout.
  test.each([
    [{}, 121, 131, 300, 311],
    [{ periodSeconds: 2, timeoutSeconds: 1, failureThreshold: 5, successThreshold: 10 }, 109, 111, 317, 321],
    [{ periodSeconds: 1, timeoutSeconds: 20, failureThreshold: 2 }, 140, 141, 300, 320],
  ])("with %o takes a blocked pod out, and puts it back", (settings, ...times) => {
    const { setbacks, summary } = blocked({ readinessProbe: { ...HTTP, ...settings } }, 200);
    expect(setbacks.map(({ kind }) => kind)).toEqual(["readinessProbe"]);
    expectWithin(setbacks[0].seconds, times[0], times[1]);
    expectWithin(setbacks[0].untilSeconds, times[2], times[3]);
    expect([summary.pods.restarts, summary.work.completed]).toEqual([0, 1]);
  });

  test("two failures in a row are not three", () => {
    expect(blocked({ readinessProbe: HTTP }, 20).setbacks).toEqual([]);
  });

  test("the other pods get the traffic", () => {
    const load = [...burst(1, 100), ...burst(4, 200)];
    const service = { balancing: "roundRobin", queueLimit: 3, timeout: "none" };
    // The blocked pod would have room for two of these in its line, and the other has room for all four.
    const rest = { pods: 2, load, service, duration: "1h", work: { time: 200 } };
    const longest = (container) => blocked(container, 200, rest).summary.wait.max;
    expect([longest({}), longest({ readinessProbe: HTTP })]).toEqual([300, 600]);
  });
});

describe("a liveness probe", () => {
  test("stops the process within the grace period, and starts it again", () => {
    const { setbacks, summary, pods } = blocked({ livenessProbe: HTTP }, 400);
    const [{ kind, seconds, untilSeconds }] = setbacks;
    expectWithin(seconds, 121, 131);
    expect([kind, setbacks.length]).toEqual(["livenessProbe", 1]);
    expect(pods[0].interruptions[0].seconds - seconds).toBeCloseTo(30);
    expect(untilSeconds - seconds).toBeCloseTo(30 + 20);
    expect([summary.pods.restarts, summary.pods.started, summary.work.failedBy.cutOff]).toEqual([1, 0, 1]);
  });

  test("lets work finish that ends in time, and has a grace period of its own", () => {
    const { setbacks, work } = blocked({ livenessProbe: { ...HTTP, terminationGracePeriodSeconds: 120 } }, 100);
    expect([work.completed, setbacks[0].untilSeconds]).toEqual([1, 200 + 20]);
  });
});

describe("which probes wait", () => {
  const ports = [
    { name: "http", containerPort: 8080 },
    { name: "management", containerPort: 8081 },
  ];
  const on = (port) => ({ httpGet: { port } });

  test.each([
    ["HTTP, with no ports listed", { readinessProbe: HTTP }, true],
    ["gRPC", { readinessProbe: { grpc: { port: 8080 } }, ports }, true],
    ["the serving port by name", { readinessProbe: on("http"), ports }, true],
    ["a management port", { readinessProbe: on(8081), ports }, false],
    ["a port that is not listed", { readinessProbe: on(9000), ports }, false],
    [
      "the second of two unnamed ports",
      { readinessProbe: on(2), ports: [1, 2].map((containerPort) => ({ containerPort })) },
      false,
    ],
    ["TCP", { readinessProbe: { tcpSocket: { port: 8080 } } }, false],
    ["exec", { readinessProbe: { exec: { command: ["true"] } } }, false],
  ])("%s", (_, container, waits) => {
    const { setbacks, summary } = blocked(container, 200);
    expect(setbacks.length).toBe(+waits);
    expect(summary.inputs).toContainEqual({
      key: "pods.probesWait",
      value: String(waits),
      origin: "default",
      guess: true,
    });
    const stated = observe(
      fixed(1, {
        manifests: [deployment({ containers: [{ name: "app", ...container }] })],
        load: burst(1, 100),
        service: {},
        work: { time: 200 },
        pods: { probesWait: !waits },
      }),
    );
    expect(stated.pods[0].setbacks?.length ?? 0).toBe(+!waits);
  });

  test("not those of a queue's worker", () => {
    expect(blocked({ livenessProbe: HTTP }, 200, { service: undefined }).setbacks).toEqual([]);
  });

  // Each request has 0.5 s of CPU, so three of them put a probe 1 s behind, and ten of them 4.5 s.
  test.each([
    [1, { maxCpu: 1 }, 0],
    [10, { maxCpu: 1 }, 1],
    [10, {}, 0],
  ])("with slots to spare, behind %d requests and %o", (count, more, failures) => {
    const work = { time: 0.5, cpu: 1, concurrency: 100, ...more };
    const probe = { ...HTTP, periodSeconds: 1, failureThreshold: 2 };
    expect(blocked({ readinessProbe: probe }, 0, { load: burst(count, 100), work }).setbacks.length).toBe(failures);
  });
});
