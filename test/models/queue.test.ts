import { describe, expect, test } from "vitest";
import { refusal } from "../support/index.js";
import { burst, fixed, observe, observeAligned } from "./support.js";

const queueOf = (pods, count, time, queue, rest = {}) =>
  observeAligned(fixed(pods, { load: burst(count), queue, work: { time }, ...rest }));
const killedAt = (at) => ({ pods: { startup: 1, onSigterm: "exit" }, events: [{ at, evict: 1 }] });

test("a message is visible, then in flight, then gone", () => {
  const { at } = queueOf(2, 5, 20, {});
  expect(at("visible", 0, 30, 45, 60)).toEqual([3, 1, 0, 0]);
  expect(at("inFlight", 0, 30, 45, 60)).toEqual([2, 2, 1, 0]);
  expect(at("oldestAge", 0, 30, 45, 60)).toEqual([0, 30, 45, 0]);
});

test("a starting backlog has arrived, and what is left counts at its age", () => {
  const { work, summary } = queueOf(1, 0, 7, { backlog: 100 }, { duration: 60 });
  expect(work).toMatchObject({ arrived: 100, completed: 8, unfinished: 92 });
  expect([summary.wait.p50, summary.latency.p50]).toEqual([60, 60]);
});

describe("the visibility timeout", () => {
  test("gives a job that outlasts it to a second worker, whose work is wasted", () => {
    const { work, summary } = queueOf(2, 1, 50, { visibilityTimeout: 30 });
    expect(work).toMatchObject({ completed: 1, redelivered: 1, interrupted: 0, wastedSeconds: 50 });
    expect(summary.latency.max).toBe(50);
  });

  test("does so again each time it runs out", () => {
    expect(queueOf(9, 1, 100, { visibilityTimeout: 30 }).work).toMatchObject({ completed: 1, redelivered: 3 });
  });

  test("is held off by a heartbeat", () => {
    expect(queueOf(2, 1, 500, { visibilityTimeout: 30, heartbeat: 20 }).work).toMatchObject({
      completed: 1,
      redelivered: 0,
    });
  });

  test("runs from a dead worker's last heartbeat", () => {
    // Beats at 20, 40 and 60 s, so the message is back at 90 s.
    expect(queueOf(1, 1, 100, { visibilityTimeout: 30, heartbeat: 20 }, killedAt(75)).summary.latency.max).toBe(190);
  });

  test("cannot be held off past 12 hours", () => {
    const { work } = queueOf(2, 1, "13h", { visibilityTimeout: "10m", heartbeat: true }, { duration: "14h" });
    expect(work).toMatchObject({ completed: 1, redelivered: 1 });
  });

  test("does not delay a broker that requeues on disconnect", () => {
    expect(queueOf(1, 1, 100, { requeueOnDisconnect: true }, killedAt(75)).summary.latency.max).toBe(176);
  });
});

describe("messages that wait inside a pod", () => {
  test.each([{ batch: 4 }, { prefetch: 3 }])("are in flight, and still waiting: %j", (queue) => {
    const { at, summary } = queueOf(1, 0, 20, { backlog: 10, visibilityTimeout: "5m", ...queue });
    expect([...at("visible", 0), ...at("inFlight", 0)]).toEqual([6, 4]);
    expect(summary.wait.mean).toBe(90);
  });

  test("are topped up by a prefetch, but a batch must be used up first", () => {
    const inFlight = (queue) =>
      queueOf(1, 0, 20, { backlog: 10, visibilityTimeout: "5m", ...queue }).at("inFlight", 45);
    expect([...inFlight({ batch: 4 }), ...inFlight({ prefetch: 3 })]).toEqual([2, 4]);
  });

  test("use up their timeout there", () => {
    // One pod takes all three. At 50 s it has just begun to lose the third, which the idle pod then does again.
    const { work } = queueOf(2, 0, 20, { backlog: 3, batch: 3, visibilityTimeout: 50 });
    expect(work).toMatchObject({ completed: 3, redelivered: 1, wastedSeconds: 20 });
  });

  test("come back when the pod dies, and were not interrupted", () => {
    const { work } = queueOf(1, 0, 20, { backlog: 3, batch: 3, visibilityTimeout: 100 }, killedAt(5));
    expect(work).toMatchObject({ completed: 3, redelivered: 3, interrupted: 1, wastedSeconds: 5 });
  });
});

test("idle pods take turns, so that light work is neither queued nor throttled in one of them", () => {
  const light = (rest) => observe(fixed(10, { arrivals: "even", load: 4, ...rest })).summary.latency.max;
  expect(light({ queue: { prefetch: 3 }, work: { time: 2 } })).toBe(2);
  expect(light({ pods: { limits: { cpu: 1 } }, work: { time: 2, concurrency: 10, cpu: 1 } })).toBe(2);
});

test("a receive's latency adds to each job", () => {
  expect(queueOf(1, 3, 10, { receiveLatency: 2 }).summary).toMatchObject({ wait: { max: 26 }, latency: { max: 36 } });
});

describe("a message that kills every worker", () => {
  const poison = (queue) =>
    queueOf(
      1,
      1,
      "1h",
      { visibilityTimeout: 60, ...queue },
      { pods: { startup: 1, onSigterm: "exit" }, events: [{ at: 10, every: 60, evict: 1 }] },
    );

  test("gets maxReceiveCount deliveries", () => {
    const { work, summary } = poison({ maxReceiveCount: 4 });
    expect(work).toMatchObject({ deadLettered: 1, interrupted: 4, redelivered: 3, completed: 0, unfinished: 0 });
    expect(summary.latency.max).toBe(240);
  });

  test("leaves the oldest age from its third receive", () => {
    expect(poison({}).at("oldestAge", 105, 135)).toEqual([105, 0]);
  });

  test.each([
    ["receive", 310],
    ["timeout", 60],
  ])("is dead-lettered on the %s, at %d s", (deadLetterOn, age) => {
    const rest = { ...killedAt(10), pods: { startup: 300, onSigterm: "exit" } };
    const { summary } = queueOf(1, 1, "1h", { visibilityTimeout: 60, maxReceiveCount: 1, deadLetterOn }, rest);
    expect([summary.work.deadLettered, summary.latency.max]).toEqual([1, age]);
  });
});

test("retention drops what has waited too long, and that counts as waiting", () => {
  // Jobs start at 0, 7, ... 56 s.
  const { work, summary } = queueOf(1, 100, 7, { retention: 60 });
  expect(work).toMatchObject({ completed: 9, expired: 91 });
  expect(summary.wait.p50).toBe(60);
});

describe("partitions", () => {
  test("cap the pods that consume", () => {
    expect(queueOf(10, 1000, 7, { partitions: 3 }).work.completed).toBe(3 * 85);
  });

  test("pass to a pod that stood by", () => {
    const events = [{ at: 100, rollout: true }];
    expect(new Set(queueOf(4, 1000, 7, { partitions: 2 }, { events }).at("inFlight", 90, 300, 585))).toEqual(
      new Set([2]),
    );
  });
});

test("past a shared ceiling, more pods do not help", () => {
  const completed = (pods) =>
    observe(fixed(pods, { load: burst(9000), work: { time: 1, ceiling: 5 }, duration: 600.5 })).work.completed;
  expect([2, 5, 20].map(completed)).toEqual([1200, 3000, 3000]);
});

test("a ceiling on work that takes no time is refused", () => {
  expect(refusal(fixed(1, { load: 1, work: { time: 0, ceiling: 5 } }))[0].message).toMatch(/no time/);
});

test("a CPU limit slows the work", () => {
  // Four slots want 2 cores, and 1 is left over after the idle use. They run in the first half of each 100 ms.
  const work = { time: 10, concurrency: 4, cpu: "500m", idleCpu: "200m" };
  expect(observe(fixed(1, { load: burst(4), pods: { limits: { cpu: "1200m" } }, work })).summary.latency.max).toBe(
    19.95,
  );
});
