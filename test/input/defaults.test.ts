import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkExpectations, loadScenario, simulate } from "../../src/index.js";
import { findScenarios } from "../../src/input/scenario/find.js";
import { Problems } from "../../src/messages/problems.js";
import { burst, fixed, observe, scaledObject } from "../models/support.js";
import { acrossSeeds, expectNear, exponential } from "../models/theory.js";
import { deployment, folderWith, hpa, refusal, utilization } from "../support/index.js";

const sqs = (queueURL = "https://sqs/orders") => ({ type: "aws-sqs-queue", metadata: { queueURL, awsRegion: "r" } });
const rabbit = {
  type: "rabbitmq",
  metadata: { queueName: "q", mode: "QueueLength", value: "5", host: "http://r", protocol: "http" },
};
const closed = { duration: "10m", load: 1, work: { time: 0.1, cpu: 1 } };
const inputOf = (scenario, key, set) => loadScenario(scenario, { set }).inputs.find((input) => input.key === key);

describe("the defaults", () => {
  /** The age of the metric at a sync, on many seeds. */
  const ages = (scenario) => {
    const loaded = loadScenario({ ...closed, ...scenario });
    return Array.from(
      { length: 150 },
      (_, seed) => simulate(loaded, { seed }).targets[0].decisions[10].proposals[0].ageSeconds,
    );
  };
  const keda = (trigger) => ({ manifests: [scaledObject([trigger], { minReplicaCount: 1 })] });
  const cpu = { manifests: [hpa({ metrics: [utilization("cpu", 50)] }), deployment()] };

  test.each([
    ["SQS", keda(sqs()), 0, 30],
    ["RabbitMQ's management API", keda(rabbit), 0, 5],
    ["CPU", cpu, 8, 23],
  ])("the age of %s is spread evenly over its range", (_, scenario, least, most) => {
    const seen = ages({ ...scenario, duration: "3m" });
    expect(Math.min(...seen)).toBeGreaterThanOrEqual(least);
    expect(Math.max(...seen)).toBeLessThanOrEqual(most);
    const mean = seen.reduce((a, b) => a + b) / seen.length;
    expect(Math.abs(mean - (least + most) / 2)).toBeLessThan((4 * (most - least)) / Math.sqrt(12 * seen.length));
  });

  test("a seed gives every policy the same phases and the same work, and a stated phase is kept", () => {
    const scenario = { ...closed, ...keda(sqs()), load: 12 };
    const timing = (set) => {
      const { decisions, work } = observe(scenario, set);
      return [decisions[5].seconds, decisions[5].proposals[0].ageSeconds, work.offeredSeconds];
    };
    expect(timing({ "hpa.target": 50 })).toEqual(timing({}));
    expect(timing({ seed: 2 })[1]).not.toBe(timing({})[1]);
    expect(timing({ "cluster.syncPhase": 4, "metrics.aws-sqs-queue.via.phase": 10 }).slice(0, 2)).toEqual([79, 9]);
  });

  test("a request at the first instant is not taken for a pod that has been busy all along", () => {
    const scenario = { ...closed, ...cpu, load: burst(1), work: { time: 1, cpu: 1 } };
    expect(observe(scenario).summary.replicas.max).toBe(1);
  });

  test("a standard SQS queue keeps no strict order, and a service balances at random", () => {
    const order = (trigger) => inputOf({ ...closed, ...keda(trigger) }, "queue.order").value;
    expect([sqs(), sqs("https://sqs/orders.fifo"), rabbit].map(order)).toEqual(["approximate", "fifo", "fifo"]);
    expect(inputOf({ ...closed, ...cpu, service: {} }, "service.balancing").value).toBe("random");
  });

  test("are the same with any version, or none", () => {
    const [none, ...stated] = [undefined, 1, 2].map((version) => loadScenario({ ...closed, ...keda(sqs()), version }));
    expect(none).toMatchObject({ engine: "auto", cluster: { phases: "random", cpuQuotaPeriodSeconds: 0.1 } });
    expect(stated).toEqual([none, none]);
  });
});

test("the order of a queue leaves its mean wait alone, and widens the spread", () => {
  const [fifo, approximate, random] = ["fifo", "approximate", "random"].map((order) =>
    acrossSeeds(fixed(1, { duration: "2h", load: 7, work: { time: exponential(0.1) }, queue: { order } })),
  );
  for (const runs of [approximate, random])
    expectNear(
      runs.map(({ wait }) => wait.mean),
      0.7 / 3,
    );
  expect(approximate[0].work.offeredSeconds).toBe(fifo[0].work.offeredSeconds);
  expect(approximate[0].wait.p99).toBeGreaterThan(1.1 * fifo[0].wait.p99);
  expect(random[0].wait.p99).toBeGreaterThan(approximate[0].wait.p99);
});

describe("each request's own work", () => {
  const withLog = (time, load = {}) => {
    const folder = folderWith({ "log.csv": "time (s),tokens\n10,400\n0,40\n10.5,80\n30,4\n" });
    return fixed(1, {
      duration: "1m",
      load: { file: join(folder, "log.csv"), unit: "events", ...load },
      work: { time },
    });
  };

  test("comes from its row, whatever the order of the rows", () => {
    const { summary } = observe(withLog({ column: "tokens", scale: "25ms" }));
    // The request at 10.5 s waits for the one of 10 s that came just before it.
    expect(summary).toMatchObject({ work: { offeredSeconds: 13.1 }, wait: { max: 9.5 }, latency: { max: 11.5 } });
    expect(observe(withLog({ column: "tokens", scale: "25ms" }, { scale: 2 })).work.offeredSeconds).toBe(26.2);
  });

  test("needs a unit, a column that exists, and a log", () => {
    expect(refusal(withLog({ column: "tokens" })).map(({ code }) => code)).toEqual(["missing-unit"]);
    expect(refusal(withLog({ column: "token", scale: 1 }))[0].hint).toContain("tokens");
    expect(refusal(fixed(1, { load: 1, work: { time: { column: "tokens" } } }))[0].hint).toContain("unit: events");
  });
});

describe("extends", () => {
  const common = {
    name: "common",
    manifests: ["hpa.yaml"],
    duration: "5m",
    load: 1,
    work: { time: { exponential: { mean: 1 } }, concurrency: 4 },
    metrics: { depth: { measure: "backlog" } },
    expect: ["replicas.max <= 1", "work.failed == 0"],
  };
  const child = (own, files = {}) =>
    join(
      folderWith({
        "hpa.yaml": hpa(),
        "common.yaml": common,
        "a/app.yaml": { extends: "../common.yaml", ...own },
        ...files,
      }),
      "a/app.yaml",
    );

  test("merges mappings, replaces lists and distributions, and reads each path from its own file", () => {
    const scenario = loadScenario(child({ work: { time: { p50: 2, p99: 2 } }, expect: ["wait.max <= 1m"] }));
    expect(scenario).toMatchObject({
      name: "app",
      cluster: { phases: "random" },
      stages: [{ workTime: { meanSeconds: 2 } }],
    });
    expect(scenario.targets[0].worker.concurrency).toBe(4);
    expect(scenario.expect.map(({ text }) => text)).toEqual(["wait.max <= 1m"]);
  });

  test("in a folder, a file that only holds shared settings is not run, and a note says so", () => {
    const found = (shared) => {
      const problems = new Problems();
      const folder = join(child({ expect: common.expect }, { "common.yaml": shared }), "../..");
      return [findScenarios([folder], problems).map((path) => basename(path)), problems.all.map(({ code }) => code)];
    };
    expect(found({ ...common, expect: undefined })).toEqual([["app.yaml"], ["shared-settings"]]);
    expect(found(common)).toEqual([["app.yaml", "common.yaml"], []]);
  });

  test("reports a mistake in the file that has it, and refuses a circle", () => {
    expect(refusal(child({}, { "common.yaml": { ...common, duration: "soon" } }))[0].at.file).toMatch(/common\.yaml$/);
    expect(refusal(child({ extends: "nowhere.yaml" }))[0].message).toContain("nowhere.yaml");
    expect(refusal(child({}, { "common.yaml": { extends: "a/app.yaml" } }))[0].message).toContain("circle");
  });
});

describe("corrections", () => {
  const depth = { metrics: { depth: { measure: "backlog" } } };

  test("only a comment that starts with `guess` marks one", () => {
    const guessed = (comment) => {
      const text = `manifests: [hpa.yaml]\nduration: 1m\nload: 1\nwork: {time: 10s, concurrency: 2} ${comment}\nmetrics: {depth: {measure: backlog}}\n`;
      return inputOf(join(folderWith({ "hpa.yaml": hpa(), "s.yaml": text }), "s.yaml"), "work.time").guess ?? false;
    };
    expect(["# guess", "# Guess: from memory", "# measured, not a guess", ""].map(guessed)).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  test("the queue is the same in any order of targets", () => {
    const worker = { ...scaledObject([rabbit], { scaleTargetRef: { name: "b" } }), metadata: { name: "b" } };
    const queueWith = (targets) =>
      loadScenario({ ...closed, ...depth, manifests: [hpa({}, "a"), worker], targets }).stages[0].queue;
    expect(queueWith(["a", "b"])).toEqual(queueWith(["b", "a"]));
    expect(queueWith(["a", "b"]).requeueOnDisconnect).toBe(true);
  });

  test.each([{ quota: 1000 }, { slowWork: 1 }, { crash: 0 }])(
    "an event that does nothing changes nothing: %j",
    (idle) => {
      const figures = (events) =>
        observe(fixed(8, { load: 3, work: { time: exponential(2) }, events })).summary.latency;
      const crash = { at: 100, every: 60, crash: 2 };
      expect(figures([{ at: 77, ...idle }, crash])).toEqual(figures([crash]));
    },
  );

  test("lost work is blamed on the crash that lost it", () => {
    const events = [
      { at: "5m", crash: 1 },
      { at: "50m", crash: 4 },
    ];
    const load = [{ step: { at: "30m", value: 0.3 } }];
    const scenario = loadScenario(
      fixed(3, { duration: "1h", load, work: { time: 10 }, events, expect: ["work.interrupted == 0"] }),
    );
    expect(checkExpectations(scenario, simulate(scenario))[0].message).toContain("crashed at 50m");
  });
});
