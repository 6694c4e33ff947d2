import { describe, expect, test } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";
import { pollJobs } from "../../src/models/keda/scaled-job.js";
import { intervalOf } from "../../src/sim/interval.js";
import { folderWith, refusal } from "../support/index.js";
import { burst, observeAligned, scaledJob } from "./support.js";

const sqs = (metadata = {}, name = "q") => ({
  type: "aws-sqs-queue",
  name,
  metadata: { queueURL: "jobs", awsRegion: "eu-west-1", queueLength: "1", ...metadata },
});
const VISIBLE = [sqs({ scaleOnInFlight: "false" })];

describe("one poll", () => {
  const created = (spec, values, unfinished = 0, pending = 0) => {
    const triggers = spec.triggers ?? [sqs()];
    const manifests = [scaledJob(triggers, { maxReplicaCount: 10, ...spec })];
    const [{ policy }] = loadScenario({ manifests, duration: 60, load: 0, work: { time: 1 } }).targets;
    const readings = values.map((value) =>
      value === null ? { kind: "error", why: "down" } : { kind: "value", value, active: value > 0 },
    );
    return pollJobs(policy.job, 0, readings, { unfinished, pending }).created;
  };
  const custom = { strategy: "custom", customScalingQueueLengthDeduction: 1, customScalingRunningJobPercentage: "0.5" };

  test.each([
    [{}, 8 - 5],
    [custom, 8 - 1 - 2],
    [{ strategy: "custom", customScalingQueueLengthDeduction: 1 }, 8 - 5],
    [{ strategy: "accurate" }, 10 - 5],
    [{ strategy: "eager" }, 10 - 5 - 2],
  ])("with 8 messages, 5 Jobs and 2 of them pending, %j creates %d", (scalingStrategy, jobs) => {
    expect(created({ scalingStrategy }, [8], 5, 2)).toBe(jobs);
  });

  test("accurate takes only pending Jobs off while there is room", () => {
    expect(created({ scalingStrategy: { strategy: "accurate" } }, [4], 5, 2)).toBe(4 - 2);
  });

  test("custom can pass the maximum", () => {
    expect(created({ scalingStrategy: custom }, [50], 10)).toBe(10 - 1 - 5);
  });

  // 12 / 6 asks for 2 Jobs, and 5 / 1 for 5. The third trigger is inactive, and the fourth has failed.
  test.each([
    ["max", 2],
    ["min", 5],
    ["avg", 4],
    ["sum", 7],
  ])("joins active triggers by %s into %d", (multipleScalersCalculation, jobs) => {
    const triggers = [sqs({ queueLength: "6" }, "a"), sqs({}, "b"), sqs({}, "c"), sqs({}, "d")];
    expect(created({ triggers, scalingStrategy: { multipleScalersCalculation } }, [12, 5, 0, null])).toBe(jobs);
  });

  test.each([
    [{ minReplicaCount: 3 }, 1, 2],
    [{ minReplicaCount: 3 }, 3, 7],
    [{ minReplicaCount: 3, maxReplicaCount: undefined }, 3, 100],
    [{ minReplicaCount: 12 }, 0, 10],
    [{ minReplicaCount: 12 }, 10, 10],
  ])("with 500 messages, %j and %d Jobs creates %d", (spec, unfinished, jobs) => {
    expect(created(spec, [500], unfinished)).toBe(jobs);
  });
});

/** Ten messages of 100 s come at 10 s. Polls are 30 s apart, and a pod starts in 5 s. */
function jobs({ triggers = [sqs()], job = {}, pod = {}, annotations = {}, ...spec } = {}, rest = {}) {
  return observeAligned({
    manifests: [scaledJob(triggers, spec, { job, pod, annotations })],
    duration: "20m",
    load: burst(10, 10),
    queue: { visibilityTimeout: "5m" },
    pods: { startup: 5 },
    ...rest,
    work: { time: 100, ...rest.work },
  });
}
const started = ({ summary }) => summary.pods.started;
const births = ({ pods }) => [...new Set(pods.map((pod) => pod.createdAtSeconds))];

describe("a Job's pod", () => {
  test("takes one message and exits", () => {
    const result = jobs();
    expect([started(result), result.work.completed, result.summary.wait.max]).toEqual([10, 10, 25]);
    expect(result.summary.pods.hours * 3600).toBeCloseTo(10 * 105, 2);
    expect(result.steps("desired")).toEqual({ 0: 0, 30: 10, 135: 0 });
  });

  test("waits for a later poll once the maximum is reached", () => {
    const result = jobs({ maxReplicaCount: 4 });
    expect([births(result), result.summary.replicas.max, result.work.completed]).toEqual([[30, 150, 270], 4, 10]);
  });

  test("takes one message for each slot", () => {
    const result = jobs({ triggers: [sqs({ queueLength: "4" })] }, { work: { concurrency: 4 } });
    expect([started(result), result.summary.latency.max]).toEqual([3, 125]);
  });

  test("goes on until the queue is empty, if the scenario says so", () => {
    const result = jobs({ maxReplicaCount: 2 }, { work: { jobTakes: "untilEmpty" } });
    expect([started(result), ...result.pods.map((pod) => pod.goneAtSeconds)]).toEqual([2, 535, 535]);
  });

  test("exits if it finds nothing, after any wait", () => {
    const lives = (jobWait) =>
      jobs({ triggers: VISIBLE, job: { parallelism: 2 } }, { work: { jobWait } }).pods.map(
        (pod) => pod.goneAtSeconds - 30,
      );
    expect(lives(undefined).sort()).toEqual([...Array(10).fill(105), ...Array(10).fill(5)]);
    expect(new Set(lives("20s"))).toEqual(new Set([105, 25]));
  });

  test("is followed by another until the Job has its completions", () => {
    const result = jobs({ maxReplicaCount: 1, job: { completions: 5, parallelism: 2 } }, { load: burst(5, 10) });
    expect([births(result), started(result)]).toEqual([[30, 135, 240], 5]);
  });

  test("runs for work.time in a replay", () => {
    const metrics = { q: { replay: [{ points: { 0: 3, 20: 0 } }] } };
    expect(jobs({}, { load: undefined, queue: undefined, metrics }).steps("desired")).toEqual({ 0: 3, 105: 0 });
  });
});

describe("a strategy that does not suit the metric", () => {
  const accurate = { scalingStrategy: { strategy: "accurate" } };

  test("default, on waiting messages alone, lets running Jobs hold back new ones", () => {
    const load = [...burst(10, 10), ...burst(5, 40)];
    expect(births(jobs({ triggers: VISIBLE }, { load }))).toEqual([30, 150]);
    expect(births(jobs({ triggers: VISIBLE, ...accurate }, { load }))).toEqual([30, 60]);
  });

  test("accurate, with messages in flight counted, starts Jobs that find no work", () => {
    // The polls at 30, 60, 90 and 120 s each see all ten.
    expect(started(jobs(accurate))).toBe(40);
  });

  test.each([
    [{ startup: 70, pending: 70 }, undefined, 10],
    [{ startup: 70, pending: 0 }, undefined, 30],
    [{ startup: 70, pending: 0 }, ["Ready", "PodScheduled"], 10],
  ])("accurate, with pods %j and pendingPodConditions %j, starts %d", (pods, pendingPodConditions, count) => {
    const scalingStrategy = { strategy: "accurate", pendingPodConditions };
    expect(started(jobs({ triggers: VISIBLE, scalingStrategy }, { pods }))).toBe(count);
  });
});

describe("a minimum", () => {
  test("keeps Jobs on standby, which take a message at once and are replaced", () => {
    const result = jobs({ minReplicaCount: 2, triggers: VISIBLE }, { load: burst(1, 40) });
    expect([result.summary.wait.max, births(result), result.summary.replicas.final]).toEqual([0, [0, 150], 2]);
  });

  test("starts new Jobs at every poll if workers do not wait", () => {
    expect(started(jobs({ minReplicaCount: 2 }, { load: 0, work: { jobWait: 0 } }))).toBe(2 * 40);
  });
});

describe("an edit", () => {
  const edited = (spec, event = { setPolicy: { maxReplicas: 50 } }) => jobs(spec, { events: [{ at: 70, ...event }] });

  test.each([{ setPolicy: { maxReplicas: 50 } }, { rollout: {} }])("%j deletes the running Jobs", (event) => {
    const { work, deleted } = edited({}, event);
    expect([work.interrupted, work.completed]).toEqual([10, 10]);
    expect(deleted.map((pod) => [pod.deletedAtSeconds, pod.goneAtSeconds])).toEqual(Array(10).fill([70, 100]));
  });

  test.each([{ rollout: { strategy: "gradual" } }, { rolloutStrategy: "gradual", rollout: { strategy: "immediate" } }])(
    "under %j leaves them to finish, and they still count",
    (spec) => expect([edited(spec).work.interrupted, started(edited(spec))]).toEqual([0, 10]),
  );

  test("that only pauses stops the polls, and running Jobs go on", () => {
    const paused = scaledJob(
      [sqs()],
      { maxReplicaCount: 4 },
      { annotations: { "autoscaling.keda.sh/paused": "true" } },
    );
    const { work } = edited({ maxReplicaCount: 4 }, { apply: `${folderWith({ "p.yaml": paused })}/p.yaml` });
    expect([work.completed, work.interrupted]).toEqual([4, 0]);
  });
});

describe("a Job whose pod fails", () => {
  const failing = (job, pod, events) =>
    jobs({ job, pod, pollingInterval: 1000 }, { load: 0, queue: { backlog: 1, requeueOnDisconnect: true }, events });
  const crashes = [{ at: 20, every: 50, crash: 1 }];

  test("gets a new pod after 10 s, then 20 s, until it passes its backoffLimit", () => {
    const result = failing({ backoffLimit: 2 }, { restartPolicy: "Never" }, crashes);
    expect([births(result).slice(0, 4), result.steps("desired")[120]]).toEqual([[0, 30, 90, 1000], 0]);
    expect(result.codes).toContain("jobs-failed");
  });

  test("restarts the container in place by default", () => {
    const result = failing({}, {}, [{ at: 20, crash: 1 }]);
    expect([started(result), result.pods[0].restarts, result.summary.latency.max]).toEqual([1, 1, 125]);
  });

  test("replaces one that is evicted", () => {
    expect(births(failing({}, {}, [{ at: 20, evict: 1 }])).slice(0, 2)).toEqual([0, 30]);
  });

  test("is stopped at its deadline", () => {
    expect(failing({ activeDeadlineSeconds: 40 }, {}, []).pods[0]).toMatchObject({
      deletedAtSeconds: 40,
      interrupted: 1,
    });
  });
});

describe("against queueing theory", () => {
  const across = (spec, rest, figure) => {
    const scenario = loadScenario({
      manifests: [scaledJob(VISIBLE, spec)],
      queue: { visibilityTimeout: "1h" },
      ...rest,
    });
    const values = Array.from({ length: 6 }, (_, seed) => figure(simulate(scenario, { seed, detail: false }).summary));
    const { mean, high } = intervalOf(values);
    return { mean, margin: 2 * (high - mean) };
  };
  const accurate = { scalingStrategy: { strategy: "accurate" }, maxReplicaCount: 1000 };
  const open = { duration: "2h", load: 0.3, pods: { startup: 8 }, work: { time: { exponential: { mean: 60 } } } };

  test("with no cap, a message waits half a poll and a start-up", () => {
    const { mean, margin } = across(accurate, open, ({ wait }) => wait.mean);
    expect(Math.abs(mean - (30 / 2 + 8))).toBeLessThan(margin + 0.1);
  });

  test("the mean number of Jobs is the rate times a pod's life, as in M/G/∞", () => {
    const { mean, margin } = across(accurate, open, ({ pods }) => pods.hours / 2);
    expect(Math.abs(mean - 0.3 * (8 + 60))).toBeLessThan(margin + 0.3);
  });

  test("one standby Job that never exits is M/M/1", () => {
    const work = { time: { exponential: { mean: 1 } }, jobTakes: "untilEmpty" };
    const rest = { duration: "3h", load: 0.5, initialReplicas: 1, work };
    const { mean, margin } = across({ minReplicaCount: 1, maxReplicaCount: 1 }, rest, ({ wait }) => wait.mean);
    expect(Math.abs(mean - 0.5 / (1 - 0.5))).toBeLessThan(margin);
  });
});

test.each([
  [{ load: 1, work: { time: 1 }, service: {} }, /queue/],
  [{ metrics: { q: { replay: 1 } } }, /work\.time/],
  [{ load: 1, work: { time: 1 }, events: [{ at: 5, setReplicas: 2 }] }, /no replica count/],
  [{ load: 1, work: { time: 1 }, events: [{ at: 5, setPolicy: { cooldownPeriod: 2 } }] }, /pollingInterval/],
])("a ScaledJob is refused with %j", (rest, says) => {
  const [{ message, hint }] = refusal({ manifests: [scaledJob([sqs()])], duration: 60, ...rest });
  expect(`${message} ${hint}`).toMatch(says);
});
