import { describe, expect, test } from "vitest";
import { burst, observe, scaledObject } from "./support.js";

describe.each([1, 2])("in format %d", (version) => {
  const broker = (type, pods, rest) =>
    observe({
      version,
      manifests: [scaledObject([{ type, metadata: {} }], { minReplicaCount: pods, maxReplicaCount: pods })],
      ...rest,
    });
  const guesses = ({ summary }) => summary.inputs.filter(({ guess }) => guess).map(({ key }) => key);

  test.each(["redis", "redis-cluster", "activemq", "pulsar"])("%s never hands a running job to another pod", (type) => {
    const { work } = broker(type, 10, { duration: "30m", load: "5/min", work: { time: 60 } });
    expect([work.redelivered, work.wastedSeconds]).toEqual([0, 0]);
  });

  test("RabbitMQ requeues a job of 40 minutes after 30, each time", () => {
    const { work } = broker("rabbitmq", 2, { duration: "100m", load: burst(1), work: { time: "40m" } });
    expect([work.completed, work.redelivered]).toEqual([0, 3]);
  });

  test("RabbitMQ has no timeout if the scenario says so, and requeues a dead pod's messages at once", () => {
    const queue = { visibilityTimeout: "none" };
    expect(broker("rabbitmq", 2, { duration: "1h", queue, load: burst(1), work: { time: "40m" } }).work.completed).toBe(
      1,
    );
    const events = [{ at: 60, crash: 2 }];
    const crashed = broker("rabbitmq", 2, { duration: "1h", events, load: burst(1), work: { time: 100 } });
    expect(crashed.summary.latency.max).toBeLessThanOrEqual(60 + 30 + 100);
  });

  // One pod does 144 messages a day, so the last of 720 is reached after 5 days.
  test.each([
    ["rabbitmq", 0],
    ["azure-queue", 0],
    ["aws-sqs-queue", 144],
  ])("%s lets %d messages of a five-day backlog expire", (type, expired) => {
    const queue = { backlog: 720, visibilityTimeout: "1h", order: "fifo" };
    const rest = { cluster: { syncPeriod: "1h" }, duration: "6d", queue, load: 0, work: { time: "10m" } };
    expect(broker(type, 1, rest).work.expired).toBe(expired);
  });

  test("what the client decides is marked as a guess", () => {
    const rest = { duration: 60, load: 1, work: { time: 0.1 } };
    expect(guesses(broker("rabbitmq", 1, rest))).toContain("queue.prefetch");
    expect(guesses(broker("redis", 1, rest))).toContain("queue.requeueOnDisconnect");
    expect(guesses(broker("aws-sqs-queue", 1, rest))).not.toContain("queue.prefetch");
  });
});
