import { describe, expect, test } from "vitest";
import { sentenceOf } from "../../src/checks/decision-words.js";
import { ConsumerGroup } from "../../src/models/kafka/group.js";
import { Phase } from "../../src/models/phase.js";
import { Kernel } from "../../src/sim/kernel.js";
import { RandomStream } from "../../src/sim/random.js";
import { refusal } from "../support/index.js";
import { burst, fixed, observe, observeAligned, scaledObject, steered } from "./support.js";
import { acrossSeeds, expectNear, exponential } from "./theory.js";

const trigger = (metadata = {}) => ({
  type: "kafka",
  metadata: { bootstrapServers: "kafka:9092", consumerGroup: "g", topic: "t", ...metadata },
});
const topic = (partitions, kafka = {}, rest = {}) => ({ partitions, kafka, ...rest });
const steady = { load: "10/s", arrivals: "even", work: { time: "50ms" } };

describe("partitions", () => {
  test.each([1, 2])("8 consumers of 12 fall behind on the four that own two, in format %i", (version) => {
    const scenario = fixed(8, { version, duration: "20m", load: "140/s", work: { time: "50ms" }, queue: topic(12) });
    const { summary, work } = observe(scenario);
    // Each of the four gets 23.3 a second and does 20, so a message waits a seventh of the time that has passed.
    expect(work.unfinished / (4 * (140 / 6 - 20) * 1200)).toBeCloseTo(1, 1);
    expect(summary.wait.p99 / (1200 / 7)).toBeCloseTo(1, 1);
  });

  test("each is an M/M/1 queue of its own, however many slots its owner has", () => {
    const work = { time: exponential(0.1), concurrency: 4 };
    const runs = acrossSeeds(fixed(3, { duration: "1h", load: 18, work, queue: topic(3) }));
    expectNear(
      runs.map(({ wait }) => wait.mean),
      0.6 / (10 - 6),
    );
  });

  test("with `perPartition`, one partition keeps several slots busy", () => {
    const finish = (perPartition) =>
      observe(fixed(1, { load: burst(40), work: { time: 1, concurrency: 4 }, queue: topic(1, { perPartition }) }))
        .summary.latency.max;
    expect([finish(1), finish(4)]).toEqual([40, 10]);
  });

  test("a busy partition is the bottleneck, whatever the pods", () => {
    const scenario = fixed(4, { ...steady, load: "60/s", queue: topic(4, { shares: "50%" }) });
    // It gets 30 a second, and its owner does 20.
    expect(observe(scenario).work.unfinished / (10 * 600)).toBeCloseTo(1, 2);
  });

  test("refuses shares that cannot be, and names the settings that a topic does not have", () => {
    expect(refusal(fixed(1, { ...steady, queue: topic(2, { shares: [0.7, 0.7] }) }))[0].message).toContain("140%");
    expect(refusal(fixed(1, { ...steady, queue: { kafka: { rebalance: "eager" } } }))[0].hint).toContain("partitions");
    expect(observe(fixed(1, { ...steady, queue: topic(2, {}, { prefetch: 5 }) })).codes).toEqual(["unused-setting"]);
  });
});

describe("the group", () => {
  const grown = (rebalance) =>
    observe(steered({ 0: 11, 60: 12 }, { ...steady, load: "120/s", duration: "3m", queue: topic(12, { rebalance }) }));

  test("an eager rebalance stops every partition for up to a heartbeat, and a cooperative one only those that move", () => {
    const [eager, cooperative] = [grown("eager"), grown("cooperative")];
    const waited = ({ summary }) => summary.wait.mean * summary.work.arrived;
    for (const { summary, work } of [eager, cooperative]) {
      expect(summary.wait.max).toBeGreaterThan(1);
      expect(summary.wait.max).toBeLessThan(3.2);
      expect(work.redelivered).toBe(0);
    }
    expect(waited(eager)).toBeGreaterThan(2 * waited(cooperative));
  });

  test("one slow batch holds up the whole of an eager group, and only itself in a cooperative one", () => {
    const doneDuring = (rebalance) => {
      // The first partition's owner is in a batch of 100 s when the third pod joins, at 45 s.
      const queue = topic(2, { rebalance, shares: [0.9, 0.1] }, { batch: 100, backlog: 120 });
      const { at } = observe(steered({ 0: 2, 15: 3 }, { load: "2/s", arrivals: "even", work: { time: 1 }, queue }));
      return at("completionRate", 75, 90).reduce((a, b) => a + b) / 2;
    };
    expect(doneDuring("eager")).toBeCloseTo(1, 5);
    expect(doneDuring("cooperative")).toBeCloseTo(1.2, 1);
  });

  test("a consumer that closes commits, so nothing is done twice", () => {
    const { work, summary } = observe(steered({ 0: 2, 60: 1 }, { ...steady, queue: topic(2) }));
    expect([work.redelivered, work.interrupted]).toEqual([0, 0]);
    expect(summary.wait.max).toBeLessThan(3.2);
  });

  test("a dead consumer keeps its partition for the session timeout, and all since its last commit is done again", () => {
    const crashed = (commitInterval) =>
      observe(fixed(2, { ...steady, queue: topic(2, { commitInterval }), events: [{ at: "2m", crash: 1 }] }));
    const { summary, work } = crashed(5);
    expect(summary.wait.max).toBeGreaterThan(42);
    expect(summary.wait.max).toBeLessThan(48.2);
    expect(work.redelivered).toBeGreaterThan(0);
    expect(work.redelivered).toBeLessThanOrEqual(5 * 5 + 1);
    expect(crashed(0).work.redelivered).toBeLessThanOrEqual(1);
  });

  test("a job that outlasts the poll interval is never committed, and is done again and again", () => {
    const long = (time) => observe(fixed(1, { duration: "1h", load: burst(1), work: { time }, queue: topic(1) })).work;
    expect(long("6m")).toMatchObject({ completed: 1, redelivered: 9 });
    expect(long("4m")).toMatchObject({ completed: 1, redelivered: 0 });
  });

  test("an empty group waits 3 s for more members", () => {
    const scenario = {
      manifests: [scaledObject([trigger()])],
      duration: "2m",
      initialReplicas: 0,
      pods: { startup: 10 },
    };
    const { summary } = observeAligned({
      ...scenario,
      load: 0,
      work: { time: 1 },
      queue: topic(1, {}, { backlog: 1 }),
    });
    expect(summary.wait.max).toBe(13);
  });

  test.each([
    [[0, 2, 4, 7], 300, 12],
    [[0, 2, 4, 7], 8, 8],
  ])(
    "an empty group that members join at %j, with a timeout of %i s, is first assigned at %i s",
    (joins, maxPollIntervalSeconds, expected) => {
      const [kernel, assigned] = [new Kernel(), []];
      const settings = { shares: [0.25, 0.25, 0.25, 0.25], heartbeatSeconds: 3, maxPollIntervalSeconds };
      const group = new ConsumerGroup(settings, kernel, new RandomStream(1, "group"), {
        assign: () => assigned.push(kernel.nowSeconds),
      });
      for (const seconds of joins) kernel.at(seconds, Phase.podChange, () => group.join(seconds, seconds));
      kernel.run(60);
      expect(assigned).toEqual(Array(4).fill(expected));
    },
  );
});

describe("KEDA's lag", () => {
  const scaled = (metadata, rest, spec = { minReplicaCount: 1, maxReplicaCount: 20 }) =>
    observe({ manifests: [scaledObject([trigger(metadata)], spec)], duration: "10m", ...rest });
  const quick = { load: "100/s", work: { time: "5ms" } };

  test("counts from the committed offset, so a consumer that keeps up still has some", () => {
    const lags = Array.from({ length: 20 }, (_, seed) =>
      observeAligned(fixed(1, { ...quick, seed, duration: "1m", queue: topic(12) })).at("lag", 45),
    ).flat();
    // Between 0 and 5 s of throughput.
    expect(Math.max(...lags)).toBeLessThan(560);
    expect(lags.reduce((a, b) => a + b) / 20).toBeGreaterThan(150);
    expect(scaled({}, { ...quick, queue: topic(12) }).summary.replicas.max).toBeGreaterThanOrEqual(12);
    expect(scaled({}, { ...quick, queue: topic(12, { commitInterval: 0 }) }).summary.replicas.max).toBe(1);
  });

  /** What the HPA is told at its second sync, of 400 messages that stand still in the first two of 12 partitions. */
  const told = (metadata) => {
    const queue = topic(12, { shares: [0.5, 0.5], maxPollInterval: "1d" }, { backlog: 400 });
    const rest = { arrivals: "even", load: 0, work: { time: "1h" }, queue, cluster: { phases: "aligned" } };
    return scaled({ lagThreshold: "50", ...metadata }, rest).at("metric:kafka", 15)[0];
  };

  test.each([
    [{}, 400],
    [{ lagThreshold: "10" }, 120],
    [{ lagThreshold: "10", allowIdleConsumers: "true" }, 400],
    [{ limitToPartitionsWithLag: "true" }, 100],
    [{ partitionLimitation: "2-11" }, 0],
    [{ partitionLimitation: "0,1,5" }, 150],
    [{ ensureEvenDistributionOfPartitions: "true" }, 600],
    [{ ensureEvenDistributionOfPartitions: "true", lagThreshold: "90" }, 540],
    [{ excludePersistentLag: "true" }, 0],
  ])("with %j it is %i", (metadata, value) => {
    expect(told(metadata)).toBe(value);
  });

  test("a decision names the cap, and the pod that it puts out of reach", () => {
    const rest = {
      duration: "5m",
      initialReplicas: 11,
      load: "20/s",
      work: { time: 1 },
      queue: topic(12, {}, { backlog: 5000 }),
    };
    const { decisions } = scaled({ lagThreshold: "50" }, rest, { minReplicaCount: 1, maxReplicaCount: 12 });
    expect(sentenceOf(decisions[16])).toMatch(
      /^Stayed at 11: .*caps it at 12 partitions x 50 = 600.* never reaches 12 pods/,
    );
  });
});
