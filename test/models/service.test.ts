import { expect, test } from "vitest";
import { burst, fixed, observe, observeAligned, steered } from "./support.js";

const NONE = { refused: 0, stoppedPod: 0, timedOut: 0, cutOff: 0 };

test("requests beyond the slots and the queue are refused, and count in no percentile", () => {
  const { work, summary } = observe(
    fixed(2, { load: burst(20), service: { queueLimit: 3 }, work: { time: 1, concurrency: 2 } }),
  );
  expect(work).toMatchObject({ completed: 10, failed: 10, failedBy: { ...NONE, refused: 10 } });
  expect(summary.latency.mean).toBe((4 * 1 + 4 * 2 + 2 * 3) / 10);
});

test("a request times out whether it waits or runs, and one that runs keeps its slot", () => {
  const load = [...burst(5), ...burst(1, 11)];
  const { work, summary } = observe(fixed(1, { load, service: { timeout: 10 }, work: { time: 4 } }));
  // The third runs from 8 to 12 s for nobody, and the late one waits for it.
  expect(work).toMatchObject({ completed: 3, wastedSeconds: 4, failedBy: { ...NONE, timedOut: 3 } });
  expect(summary.latency.mean).toBeCloseTo((4 + 8 + 3 * 10 + 5) / 6, 5);
});

test.each([
  ["exit", 30, 3],
  ["drain", 30, 2],
  ["drain", 90, 0],
])("with %s and a grace of %d s, a deleted pod cuts off %d of 3 requests", (onSigterm, gracePeriod, cutOff) => {
  const rest = { load: burst(3), service: { timeout: "none" }, work: { time: 25 }, events: [{ at: 10, evict: 1 }] };
  const { work } = observe(fixed(1, { ...rest, pods: { onSigterm, gracePeriod } }));
  expect(work).toMatchObject({ completed: 3 - cutOff, failedBy: { ...NONE, cutOff } });
});

test("with no ready pod, every request is refused", () => {
  const rest = { arrivals: "even", load: 10, service: {}, work: { time: "1ms" }, pods: { startup: 20 } };
  expect(observe(fixed(1, { ...rest, events: [{ at: 60, evict: 1 }] })).work.failedBy).toEqual({
    ...NONE,
    refused: 200,
  });
});

test("a crashed pod gets its share of requests until the load balancer learns of it", () => {
  const rest = {
    arrivals: "even",
    load: 10,
    service: { routingLag: 8, balancing: "roundRobin" },
    work: { time: "1ms" },
  };
  expect(observeAligned(fixed(2, { ...rest, events: [{ at: 60, crash: 1 }] })).work.failedBy).toEqual({
    ...NONE,
    stoppedPod: 40,
  });
});

test("a starting pod gets no requests", () => {
  // One pod does 1 a second of the 2 that come, until the second is ready at 160 s.
  const rest = {
    arrivals: "even",
    load: 2,
    service: { queueLimit: 0, balancing: "roundRobin" },
    work: { time: 0.9 },
    pods: { startup: 100 },
  };
  expect(Math.abs(observeAligned(steered({ 0: 1, 60: 2 }, rest)).work.failed - 160)).toBeLessThanOrEqual(1);
});
