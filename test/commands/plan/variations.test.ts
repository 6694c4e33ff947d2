import { describe, expect, test } from "vitest";
import { STRESS_NAMES } from "../../../src/checks/stress/cases.js";
import { stressScenario } from "../../../src/checks/stress/scenario.js";
import { Loads, STEPS_PER_DOUBLING } from "../../../src/commands/plan/loads.js";
import { planTable } from "../../../src/commands/plan/page.js";
import { plan } from "../../../src/commands/plan/plan.js";
import { carriedMaximums } from "../../../src/commands/plan/standards.js";
import { planVerdict } from "../../../src/commands/plan/verdict.js";
import { simulate } from "../../../src/index.js";
import { fixedFleet } from "../../../src/input/scenario/settings.js";
import { scaledObject } from "../../models/support.js";
import { averageValue, deployment, hpa, run } from "../../support/index.js";
import { inline, steady, variantsOf } from "../../support/steady.js";

const planned = (scenario, load = undefined) => plan(variantsOf(scenario), inline(), { seeds: 1, load });
const named = (name, object) => ({ ...object, metadata: { name } });
const scaler = (name, spec) =>
  named(
    name,
    hpa({ metrics: [averageValue(1)], scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, ...spec }),
  );
const { load: _, work: __, queue, ...common } = steady({}, { duration: "10m", pods: { startup: "5s" } });

/** Today `resize` has one pod's work, and `publish` has two. They are listed against the flow. */
const staged = {
  ...common,
  manifests: [
    scaler("resize", { minReplicas: 2, maxReplicas: 20 }),
    scaler("publish", { minReplicas: 3, maxReplicas: 6 }),
  ],
  stages: [
    { name: "publish", queue, work: { time: "5s" } },
    { name: "resize", queue, load: 0.2, work: { time: "5s" }, next: [{ stage: "publish", count: 2 }] },
  ],
  expect: ["endToEnd.max <= 60s"],
};
const fixed = steady({}, { manifests: [deployment()], targets: ["app"], initialReplicas: 4, metrics: {} });
const sqs = { type: "aws-sqs-queue", metadata: { queueURL: "jobs", awsRegion: "eu-west-1", queueLength: "1" } };
const jobTargetRef = { template: { spec: { containers: [{ name: "app" }] } } };
const job = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob", metadata: { name: "app" } };
const jobs = steady(
  {},
  {
    manifests: [{ ...job, spec: { jobTargetRef, pollingInterval: 5, maxReplicaCount: 8, triggers: [sqs] } }],
    duration: "10m",
    pods: { startup: "1s" },
    metrics: {},
  },
);

describe("plan", () => {
  test("gives in each row what the same change gives with --set", async () => {
    const expectations = ["wait.p99 <= 60s", "work.redelivered == 0"];
    const scenario = steady(
      { minReplicas: 10 },
      { load: 0.1, work: { time: "40s" }, queue: { heartbeat: true }, expect: expectations },
    );
    const { guesses, holdsAt } = await planned(scenario);
    expect(guesses.find(({ input, value }) => input === "queue.visibilityTimeout" && value === "15s").holdsAt).toBe(
      holdsAt,
    );
    for (const row of guesses)
      expect(row).toMatchObject(
        await new Loads(variantsOf(scenario, row.settings), inline(), [0]).edge({}, 0, STEPS_PER_DOUBLING),
      );
  });

  // Two pods ask for a core each, and could use ten each.
  const hungry = (more) =>
    steady(
      { minReplicas: 2, maxReplicas: 2 },
      {
        duration: "5m",
        pods: { requests: { cpu: 1, memory: "1Gi" } },
        work: { time: "10s", concurrency: 10, cpu: 1 },
        expect: ["latency.max <= 15s"],
        ...more,
      },
    );

  test("names the CPU of the nodes", async () => {
    // Four cores carry twice today's two.
    const result = await planned(hungry({ cluster: { nodes: { cpu: 4, memory: "16Gi", max: 1 } } }));
    expect(result.holdsAt).toBeCloseTo(2, 0.5);
    expect(planVerdict(result).verdict[1]).toContain("The bottleneck is the CPU of the nodes");
  });

  test("never says that nothing limits pods that use far more than they request, even if only at a higher load", async () => {
    const result = await planned(hungry({ load: 0.02, duration: "10m" }));
    expect(result.failsAt).toBe(null);
    expect(result.warnings).toContainEqual(
      expect.objectContaining({ code: "cpu-above-request", message: expect.stringMatching(/^At 64x/) }),
    );
    expect(planVerdict(result).verdict[1]).toMatch(/^The pods use far more CPU than they request/);
  });

  test("names the stage that is the bottleneck, and sizes each autoscaler for itself", async () => {
    const result = await planned(staged, 5);
    expect(result).toMatchObject({ binding: ["maximum"], stage: "publish" });
    const { targets, settings } = result.load.needed;
    const maximums = Object.fromEntries(targets.map(({ name, maxReplicas }) => [name, maxReplicas]));
    // 5x is ten pods' work in publish.
    expect(maximums).toEqual({ resize: 20, publish: 10 });
    expect(run(staged, settings).summary.endToEnd.max).toBeLessThanOrEqual(60);
  });

  test("sizes a fixed fleet", async () => {
    const { binding, load } = await planned(fixed, 4);
    expect([binding, load.needed.maxReplicas]).toEqual([["fleet-size"], 8]);
  });

  test("sizes a ScaledJob", async () => {
    const { load } = await planned(jobs, 6);
    // 6x is twelve pods' work.
    expect(load.today.passed).toBe(false);
    expect(load.needed.maxReplicas).toBeGreaterThanOrEqual(12);
    expect(run(jobs, load.needed.settings).summary.wait.max).toBeLessThanOrEqual(60);
  });

  test("names a cap that it sets aside, and does not say that a size which breaks it passes", async () => {
    const result = await planned(steady({}, { expect: ["wait.max <= 60s", "replicas.max <= 10"] }), 8);
    expect(planVerdict(result).verdict[2]).toMatch(
      /also outgrow your limit for today.s load, replicas.max <= 10 \(1\d\)/,
    );
    expect(
      planTable(result)
        .slice(1, 3)
        .map((row) => [row[0], row[3]]),
    ).toEqual([
      ["as stated", ""],
      ["by the other expectations *", "passes"],
    ]);
  });

  test("gives the range over the plausible values", async () => {
    const more = {
      plausible: [{ "work.time": "5s" }, { "work.time": "20s" }],
      calibration: { fit: "good", error: 0.04 },
    };
    const result = await planned(steady({}, more), 4);
    expect(result.plausible.map(({ holdsAt }) => holdsAt / result.holdsAt)).toEqual([
      expect.closeTo(2, 0.5),
      expect.closeTo(0.5, 1),
    ]);
    expect(Object.values(planVerdict(result)).flat().join("\n")).toMatch(
      /only 1 of them.*\nThe model is calibrated, and the fit is good/s,
    );
  });
});

describe("settings reach every kind of target", () => {
  const idling = steady(
    {},
    {
      manifests: [scaledObject([sqs], { minReplicaCount: 1, idleReplicaCount: 0 })],
      load: { step: { at: "10m", value: 0.1 } },
      metrics: {},
    },
  );
  const edited = steady({}, { events: [{ at: "2m", for: "2m", every: "5m", setPolicy: { maxReplicas: 2 } }] });
  const all = Object.entries({ staged, fixed, jobs, idling, edited });

  test.each(all)("a fixed fleet never changes: %s", (_, scenario) => {
    const variants = variantsOf(scenario);
    for (const { timeline } of simulate(variants.with(fixedFleet(variants.loaded, () => 5))).targets)
      expect([...new Set(timeline.ready)]).toEqual([5]);
  });

  test.each(all)("every stress test resolves: %s", (_, scenario) => {
    const variants = variantsOf(scenario);
    const names = STRESS_NAMES.map((name) => stressScenario((set) => variants.load(set), name).scenario.name);
    expect(names).toEqual(STRESS_NAMES.map((name) => `app.${name}`));
  });

  test("a stress test sizes a later stage by the work that reaches it", () => {
    const variants = variantsOf(staged, { loadScale: 2 });
    const { targets, stages } = stressScenario((set) => variants.load(set), "deploy").scenario;
    // Two and four pods' work, with a quarter to spare.
    expect(targets.map(({ initialReplicas }) => initialReplicas)).toEqual([3, 5]);
    expect(stages.map((stage) => stage.queue.backlog)).toEqual([2, 4]);
  });
});

test("a plan on the batched engine is checked with the exact one", async () => {
  const scenario = steady(
    { minReplicas: 4, maxReplicas: 4 },
    { engine: "batched", duration: "10m", load: 20, work: { time: "1s", concurrency: 10 } },
  );
  const result = await planned(scenario);
  // 40 slots serve twice the load, and a backlog of 60 s in 10 minutes allows a tenth more.
  expect(result.holdsAt).toBeGreaterThanOrEqual(2);
  expect(result.failsAt).toBeLessThan(2.4);
  expect(result).toMatchObject({ engine: "batched", searchEngines: ["batched"], engineCheck: { agrees: true } });
  expect(Object.values(planVerdict(result)).flat().join(" ")).toMatch(
    /The batched engine gave these figures, and the exact engine agrees/,
  );
});

test("a maximum grows with the load unless the recording shows how much a pod can take", () => {
  const maximumWith = (undetermined) => {
    const { today } = variantsOf(
      steady({}, { calibration: { fit: "good", error: 0.1, waitingChecked: true, undetermined } }),
    );
    return [...carriedMaximums(today, { figures: { "replicas.max": 6 } }, 10).values()];
  };
  expect([maximumWith(["work.concurrency"]), maximumWith(["pods.startup"])]).toEqual([[60], []]);
});
