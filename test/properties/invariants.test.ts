// For a longer search: PROPERTY_RUNS=5000 PROPERTY_SEED=2 npm test -- test/properties --testTimeout=0
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Simulation } from "../../src/engine/simulate.js";
import { loadScenario, simulate } from "../../src/index.js";
import { Queue } from "../../src/models/work/exact/queue.js";
import { QuickQueue } from "../../src/models/work/exact/quick-queue.js";
import { scenarios } from "./scenarios.js";

const numRuns = Number(process.env.PROPERTY_RUNS ?? 200);
const seed = Number(process.env.PROPERTY_SEED ?? 1);
const holds = (check, runs = numRuns) =>
  fc.assert(
    fc.property(scenarios, (given) => check(loadScenario(given))),
    { numRuns: runs, seed },
  );

const total = (values) => [...values].reduce((a, b) => a + b, 0);
const bytesOf = (result) =>
  JSON.stringify(result, (_, value) => (value instanceof Float64Array ? value.join() : value));

function checkMessages({ summary: { work, wait, latency, durationSeconds }, targets }, { stages }) {
  if (!work) return;
  expect(work.arrived).toBe(work.completed + work.deadLettered + work.expired + work.failed + work.unfinished);
  expect(work.interrupted).toBe(total(targets.flatMap(({ pods }) => pods.map((pod) => pod.interrupted))));
  expect(Math.min(work.unfinished, work.wastedSeconds, wait.mean, latency.mean)).toBeGreaterThanOrEqual(0);
  const most = (read) => durationSeconds + Math.max(...stages.map((stage) => read(stage) ?? 0));
  expect(latency.max ?? 0).toBeLessThanOrEqual(most(({ service }) => service?.networkSeconds));
  expect(wait.max ?? 0).toBeLessThanOrEqual(most(({ queue }) => queue?.receiveLatencySeconds));
  const { visible, inFlight, oldestAge } = targets[0].timeline;
  expect(Math.min(...visible, ...inFlight, ...oldestAge)).toBeGreaterThanOrEqual(0);
}

/** Each stage keeps its own books, and gets just what the one before it hands on. */
function checkStages({ summary: { stages: figures, endToEnd, durationSeconds } }, { stages }) {
  if (stages.length < 2) return;
  for (const { name, next, service } of stages) {
    const { work } = figures[name];
    expect(work.arrived).toBe(work.completed + work.deadLettered + work.expired + work.failed + work.unfinished);
    for (const { stage, count } of next) {
      const handedOn = figures[stages[stage].name].work.arrived - (stages[stage].queue?.backlog ?? 0);
      expect(handedOn).toBeLessThanOrEqual(Math.ceil(count) * work.completed);
      // An answer may still be crossing the network when the run ends.
      if (!service?.networkSeconds) expect(handedOn).toBeGreaterThanOrEqual(Math.floor(count) * work.completed);
    }
  }
  const networkSeconds = total(stages.map(({ service }) => service?.networkSeconds ?? 0));
  expect(endToEnd.max ?? 0).toBeLessThanOrEqual(durationSeconds + networkSeconds);
  expect(endToEnd.mean ?? 0).toBeGreaterThanOrEqual(0);
}

/** A request fails only when it has used all its attempts, and none gets more. */
function checkRetries({ summary }, { stages }) {
  for (const { name, service } of stages) {
    if (!service) continue;
    const { arrived, failed, retried } = (summary.stages?.[name] ?? summary).work;
    const extra = (service.retries?.attempts ?? 1) - 1;
    expect(retried).toBeGreaterThanOrEqual(extra * failed);
    expect(retried).toBeLessThanOrEqual(extra * arrived);
  }
}

/** The list of pods and the timeline are kept apart, and must tell one story. */
function checkPods({ summary, targets }, scenario) {
  const { nodes } = scenario.cluster;
  targets.forEach(({ timeline, pods, name }, index) => {
    const { seconds, pending, starting, ready, terminating } = timeline;
    // A pod with nothing to wait for goes within the instant of the sync, before its row.
    const alive = seconds.map(
      (at) => pods.filter((pod) => pod.createdAtSeconds <= at && !(pod.goneAtSeconds <= at)).length,
    );
    expect(seconds.map((_, row) => pending[row] + starting[row] + ready[row] + terminating[row]).join()).toBe(
      alive.join(),
    );
    expect(Math.min(...pending, ...starting, ...ready, ...terminating)).toBeGreaterThanOrEqual(0);
    expect(summary.targets[name].pods.killed).toBe(pods.filter(({ killed }) => killed).length);
    const kills = pods.flatMap(({ setbacks = [] }) => setbacks.filter(({ kind }) => kind === "oomKilled"));
    expect(summary.targets[name].pods).toMatchObject({
      oomKilled: kills.length,
      restarts: total(pods.map((pod) => pod.restarts)),
    });
    const { memoryLimitBytes = Infinity, idle } = scenario.targets[index].worker;
    if (idle.memoryBytes <= memoryLimitBytes)
      expect([...(timeline.memoryMax ?? [])].filter((bytes) => bytes > memoryLimitBytes)).toEqual([]);
    const { gracePeriodSeconds, preStopSeconds } = scenario.targets[index].pods;
    const late = pods.filter(
      ({ deletedAtSeconds, goneAtSeconds = scenario.durationSeconds }) =>
        goneAtSeconds - deletedAtSeconds > gracePeriodSeconds + preStopSeconds + 2.001,
    );
    expect(late).toEqual([]);
    const lived =
      total(pods.map((pod) => (pod.goneAtSeconds ?? scenario.durationSeconds) - pod.createdAtSeconds)) / 3600;
    if (!nodes) expect(summary.targets[name].pods.hours).toBeCloseTo(lived, 5);
  });
  if (!nodes) return;
  expect(summary.nodes.max).toBeLessThanOrEqual(nodes.max);
  expect(summary.peak.vcpu ?? 0).toBeLessThanOrEqual((summary.nodes.max * nodes.cpuMillicores) / 1000);
}

function checkReplicas({ targets }, scenario) {
  const blocked = scenario.events.some(({ action }) => action.kind === "quota" || action.kind === "rollout");
  targets.forEach(({ timeline: { desired, minReplicas, maxReplicas, pending, starting, ready }, decisions }, index) => {
    if (scenario.targets[index].policy.job) return;
    // An HPA is off at 0 replicas, where only another tool or KEDA can have put it.
    const outside = desired.filter(
      (count, row) => decisions[row].current > 0 && (count < minReplicas[row] || count > maxReplicas[row]),
    );
    expect([...outside]).toEqual([]);
    if (blocked || scenario.targets[index].workload.controller !== "Deployment") return;
    expect(desired.map((_, row) => pending[row] + starting[row] + ready[row]).join()).toBe(desired.join());
  });
}

function checkJobs({ targets }, scenario) {
  scenario.targets.forEach(({ policy: { job }, initialReplicas }, index) => {
    if (!job) return;
    const { timeline, pods } = targets[index];
    const { desired, maxReplicas, pending, starting, ready } = timeline;
    const edited = scenario.events.some(({ action }) => action.kind === "setPolicy");
    const crowded = desired.filter(
      (jobs, row) => pending[row] + starting[row] + ready[row] > jobs * job.job.parallelism,
    );
    expect([...crowded]).toEqual([]);
    // Only `custom` can pass the maximum, and a fall in load never stops a Job.
    if (job.strategy.name !== "custom")
      expect(Math.max(...desired)).toBeLessThanOrEqual(Math.max(initialReplicas, edited ? 12 : 0, ...maxReplicas));
    expect(pods.filter(({ cause }) => cause === "scale-down")).toEqual([]);
  });
}

test("messages and pods are conserved, and replicas stay within their limits", () => {
  holds((scenario) => {
    const result = simulate(scenario);
    for (const check of [checkMessages, checkStages, checkRetries, checkPods, checkReplicas, checkJobs])
      check(result, scenario);
  });
});

test("one seed gives the same bytes, whether the run is whole, in stages, or from a copy as JSON", () => {
  holds((scenario) => {
    const whole = simulate(scenario);
    const staged = new Simulation(JSON.parse(JSON.stringify(scenario)), {});
    for (const share of [0.3, 0.7]) staged.advance(share);
    expect(bytesOf(staged.finish())).toBe(bytesOf(whole));
    expect(simulate(scenario, { detail: false }).summary).toEqual(whole.summary);
  }, numRuns / 5);
});

test("the quick loop gives the general loop's figures, timelines, decisions and pods", () => {
  // Sums taken in another order differ in their last bits.
  const figures = (scenario) =>
    JSON.stringify(simulate(scenario), (_, value) => (typeof value === "number" ? +value.toFixed(4) : value));
  const tight = vi.spyOn(QuickQueue.prototype, "startArrivals");
  holds((scenario) => {
    const [traffic] = scenario.stages;
    fc.pre(traffic?.queue !== undefined && !traffic.queue.kafka && scenario.stages.length === 1);
    Object.assign(traffic.queue, { batch: 1, prefetch: 0, receiveLatencySeconds: 0, backlog: 0 });
    const unbounded = { maxCpuMillicores: undefined, memoryLimitBytes: undefined, memoryRelease: 0 };
    for (const { worker } of scenario.targets) Object.assign(worker, { warmUp: undefined, ...unbounded });
    const ours = figures(scenario);
    const general = vi.spyOn(QuickQueue.prototype, "advance").mockImplementation(Queue.prototype.advance);
    const expected = figures(scenario);
    general.mockRestore();
    expect(ours).toBe(expected);
  }, numRuns * 0.75);
  expect(tight.mock.calls.length).toBeGreaterThan(1000);
  tight.mockRestore();
});

test("once every fault has passed, the workload has just the pods it asks for and the queue empties", () => {
  holds((scenario) => {
    const calm = structuredClone(scenario);
    calm.durationSeconds = 3 * 3600;
    calm.cluster.nodes = undefined;
    calm.events = calm.events.filter(({ action }) => action.kind !== "setPolicy" && action.kind !== "setReplicas");
    for (const event of calm.events) Object.assign(event, { untilSeconds: 600, forSeconds: event.forSeconds ?? 300 });
    for (const target of calm.targets) {
      const metrics = [{ name: target.sources[0].name, type: "External", targetType: "Value", targetMilli: 1 }];
      Object.assign(target, { initialReplicas: 2, policy: { hpa: { minReplicas: 4, maxReplicas: 4, metrics } } });
      target.workload.disruptionBudget = undefined;
      Object.assign(target.worker, { job: undefined, memoryLimitBytes: undefined });
    }
    for (const stage of calm.stages) {
      stage.load = stage.load.filter(({ shape }) => shape.kind === "bursts");
      stage.workTime = { kind: "lognormal", meanSeconds: 0.1, cv: 1 };
      if (stage.queue) stage.queue.receiveLatencySeconds = 0;
      if (stage.queue?.kafka) stage.queue.kafka.maxPollIntervalSeconds = 3600;
    }
    const { summary, targets } = simulate(calm, { detail: false });
    for (const { timeline } of targets) {
      expect(["ready", "pending", "starting", "terminating"].map((name) => timeline[name].at(-1))).toEqual([
        4, 0, 0, 0,
      ]);
    }
    expect(summary.work?.unfinished ?? 0).toBe(0);
  }, numRuns / 5);
});

test("once every fault has passed, a ScaledJob empties the queue and leaves no pod behind", () => {
  let runs = 0;
  holds((scenario) => {
    const calm = structuredClone(scenario);
    const [{ policy, worker, sources }] = calm.targets;
    if (!policy.job) return;
    runs++;
    Object.assign(calm, { durationSeconds: 2 * 3600, targets: calm.targets.slice(0, 1) });
    calm.cluster.nodes = undefined;
    calm.events = calm.events.filter(({ action }) => action.kind !== "setPolicy");
    for (const event of calm.events) Object.assign(event, { untilSeconds: 600, forSeconds: event.forSeconds ?? 300 });
    Object.assign(policy.job, { minReplicaCount: 0, room: 20 });
    policy.job.job.activeDeadlineSeconds = undefined;
    worker.job.waitSeconds ??= 15;
    worker.memoryLimitBytes = undefined;
    sources[0].measure = "backlog";
    const [stage] = calm.stages;
    stage.load = stage.load.filter(({ shape }) => shape.kind === "bursts");
    stage.workTime = { kind: "lognormal", meanSeconds: 0.1, cv: 1 };
    stage.queue.receiveLatencySeconds = 0;
    calm.targets[0].pods.startup = { kind: "constant", seconds: 5 };
    const { summary, targets } = simulate(calm, { detail: false });
    const left = ["desired", "ready", "pending", "starting", "terminating"].map((name) =>
      targets[0].timeline[name].at(-1),
    );
    expect([summary.work.unfinished, ...left]).toEqual([0, 0, 0, 0, 0, 0]);
  }, numRuns / 2);
  expect(runs).toBeGreaterThan(5);
});
