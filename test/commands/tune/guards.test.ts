import { describe, expect, test } from "vitest";
import { chanceOf } from "../../../src/commands/tune/chance.js";
import { defaultGrids } from "../../../src/commands/tune/default-grid.js";
import { tunedManifest } from "../../../src/commands/tune/manifest.js";
import { rangeTable, tunePage } from "../../../src/commands/tune/page.js";
import { daysToSearch, onDays } from "../../../src/commands/tune/search/days.js";
import { tune } from "../../../src/commands/tune/tune.js";
import { pageReport } from "../../../src/output/report/page-report.js";
import { Experiment } from "../../../src/trials/experiment.js";
import { readAxes } from "../../../src/trials/grid.js";
import { Pool } from "../../../src/trials/pool.js";
import { Runner } from "../../../src/trials/runner.js";
import { scaledObject, sqs } from "../../lint/support.js";
import { averageValue, hpa } from "../../support/index.js";
import { inline, steady, variantsOf } from "../../support/steady.js";

const WINDOW = "hpa.behavior.scaleDown.stabilizationWindowSeconds";
const MINIMUMS = ["hpa.minReplicas=4..8"];
const tuned = (scenario, vary, options = {}) =>
  tune(variantsOf(scenario), inline(), { axes: vary && readAxes(vary), seeds: 1, ...options });
const verdictOf = (tuning) => [...tunePage(tuning).verdict, ...tunePage(tuning).method].join("\n");
/** The metric never asks for a pod, so the minimum is the fleet. The load needs 4.5 pods. */
const byMinimum = (minReplicas, more = {}) =>
  steady({ minReplicas }, { load: 0.45, metrics: { depth: { replay: 0 } }, ...more });

describe("the headroom guard", () => {
  const only = { guards: ["headroom"] };

  test("keeps the pod that 20% more load needs, and says what that cost", async () => {
    const tuning = await tuned(byMinimum(8), MINIMUMS, only);
    expect(tuning.best.settings).toEqual({ "hpa.minReplicas": 6 });
    expect(tuning.guards).toMatchObject([{ name: "headroom", share: 0.2, cost: 1 / 8 }]);
    // Six pods take a third more, and in 20 minutes 35% leaves no backlog to speak of. Eight take 78% more.
    expect([tuning.best.headroom, tuning.today.headroom]).toEqual([0.35, 0.5]);
    expect(verdictOf(tuning)).toMatch(/headroom guard cost 12.5% .* fails wait.max <= 60s with 20% more load/);
  });

  test("asks for no more than today's policy has, unless a share is stated", async () => {
    const asToday = await tuned(byMinimum(5), MINIMUMS, only);
    expect([asToday.outcome, asToday.guards[0].share]).toEqual(["keep", 0.15]);
    const stated = await tuned(byMinimum(5), MINIMUMS, { guards: [], headroom: 0.5 });
    expect(stated.best.settings).toEqual({ "hpa.minReplicas": 7 });
    expect(verdictOf(stated)).toMatch(/today's policy does not pass.* costs 40% more/);
  });

  test("names itself when it is all that stands in the way", async () => {
    const tuning = await tuned(byMinimum(5), MINIMUMS, { guards: [], headroom: 3 });
    expect(tuning.outcome).toBe("none");
    expect(verdictOf(tuning)).toContain("The headroom guard stands in the way");
  });
});

describe("a policy that flaps", () => {
  // Two busy minutes in every six. A long window keeps the pods, and a short one starts them anew each time.
  const waves = (more) =>
    steady(
      { minReplicas: 2, behavior: { scaleDown: { stabilizationWindowSeconds: 600 } } },
      {
        duration: "36m",
        load: [{ constant: 0.05 }, { spike: { at: "0s", for: "2m", value: 0.8 }, repeat: "6m" }],
        pods: { startup: "5s" },
        expect: ["wait.max <= 3m"],
        ...more,
      },
    );
  const vary = [`${WINDOW}=30,600`];

  test("wins with no guards, and the verdict shows the churn beside today's", async () => {
    const tuning = await tuned(waves({}), vary, { guards: [] });
    expect(tuning.best.settings).toEqual({ [WINDOW]: 30 });
    const [started, today] = [tuning.best, tuning.today].map(({ figures }) => figures["pods.started"]);
    expect(started).toBeGreaterThan(2 * today);
    const churn = "pods started, .* replica changes?, a peak of .* replicas, headroom";
    expect(verdictOf(tuning)).toMatch(new RegExp(`Tuned: .* ${churn}.*\nToday: .* ${today} ${churn}`));
  });

  test("does not win by default, unless a flag or expect allows it", async () => {
    const guarded = await tuned(waves({}), vary);
    expect(guarded.outcome).toBe("keep");
    expect(guarded.guards.map(({ name }) => name)).toEqual(["churn", "headroom", "stress"]);
    expect(verdictOf(guarded)).toMatch(/The churn guard cost .*: a cheaper policy starts \d+ pods, against 8 today/);
    const bounded = waves({ expect: ["wait.max <= 3m", "pods.started <= 100"] });
    expect((await tuned(bounded, vary, { guards: ["churn"] })).outcome).toBe("change");
    expect((await tuned(waves({}), vary, { guards: [], churn: 10 })).outcome).toBe("change");
  });
});

test("the winner passes each stress test that today's policy passes", async () => {
  // The burst brings 0.9 a second for 5 minutes. With 7 pods the last waits 86 s, and with 8 it waits 38 s.
  const tuning = await tuned(byMinimum(9), ["hpa.minReplicas=5..9"], { guards: ["stress"] });
  expect(tuning.guards[0].tests).toContain("burst");
  expect(tuning.best.settings).toEqual({ "hpa.minReplicas": 8 });
  expect(tuning.ranges[0].unsafe).toEqual([{ value: 7, why: "fails wait.max <= 60s in the stress test burst" }]);
});

test("the winner passes on the plausible values, which also give the ranges", async () => {
  const scenario = byMinimum(8, { plausible: [{ "work.time": "9s" }, { "work.time": "13s" }] });
  const guarded = await tuned(scenario, MINIMUMS, { guards: ["plausible"] });
  expect(guarded.best.settings).toEqual({ "hpa.minReplicas": 6 });
  expect(guarded.guards[0].rejected.why).toContain("plausible[1]");
  const { best, plausible } = await tuned(scenario, MINIMUMS, { guards: [] });
  expect(best.settings).toEqual({ "hpa.minReplicas": 5 });
  expect(plausible.saving).toEqual({ low: 3 / 8, high: 3 / 8 });
  // Five pods then finish 5/13 a second of the 0.45 that come, so what starts at the end has waited 174 s.
  expect(Math.abs(plausible.wait.high - 174)).toBeLessThan(15);
});

describe("chance", () => {
  test("Fisher's test gives the tea taster's 1/70 and 17/70", () => {
    expect(chanceOf(4, 4, 0, 4)).toBeCloseTo(1 / 70, 12);
    expect(chanceOf(3, 4, 1, 4)).toBeCloseTo(17 / 70, 12);
  });

  /** A runner whose runs differ only by what the test writes into their figures. */
  const altering = (alter) =>
    new Runner({
      run: async ({ task, done }) => {
        const trial = await new Pool(1).run({ task: { ...task, ceilings: [] }, done });
        alter(trial.figures, task.scenario.targets[0].policy.hpa.minReplicas, task.seedIndex);
        return trial;
      },
    });
  const search = (scenario, alter) =>
    tune(variantsOf(scenario), altering(alter), { axes: readAxes(MINIMUMS), seeds: 3, guards: [] });

  test("a higher minimum that loses one job on one seed is not called unsafe", async () => {
    const tuning = await search(byMinimum(8), (figures, pods, seed) => {
      if (pods === 6 && seed === 1) figures["work.interrupted"] = 1;
    });
    expect(tuning.ranges[0].unsafe.map(({ value }) => value)).toEqual([4]);
    expect(tuning.ranges[0].uncertain).toMatchObject([{ value: 6, seedsFailed: 1, seeds: 3 }]);
    expect(rangeTable(tuning)[1].join()).toMatch(/6 \w+ .*, on 1 of 3 seeds/);
  });

  test("a lower cost that is within the noise is no saving, and no reason to change", async () => {
    const noisy = (figures, pods, seed) => {
      figures["pods.hours"] = pods === 8 ? 10 : [7, 12][seed % 2];
    };
    expect((await search(byMinimum(8), noisy)).outcome).toBe("keep");
  });
});

test("the safe range names a failure that lies further out than it looks", async () => {
  const scenario = byMinimum(8, { expect: ["wait.max <= 60s", "replicas.max <= 9"] });
  const { ranges } = await tuned(scenario, ["hpa.minReplicas=5..10"], { guards: [] });
  expect(ranges[0].safe.map(({ value }) => value)).toEqual([5, 6, 7]);
  expect(ranges[0].unsafe.map(({ value }) => value)).toEqual([10]);
});

test("a search that is stopped gives the best so far, and says so", async () => {
  const [stop, pool] = [new AbortController(), new Pool(1)];
  // The first fresh seed comes when the search is over and the final begins.
  const run = (order) => {
    if (order.task.seedIndex > 1) stop.abort();
    return pool.run(order);
  };
  const options = { axes: readAxes(MINIMUMS), seeds: 2, guards: [] };
  const tuning = await tune(variantsOf(byMinimum(8)), new Runner({ run }, stop.signal), options);
  expect(tuning).toMatchObject({ interrupted: true, scoredSeeds: 2, best: { settings: { "hpa.minReplicas": 5 } } });
  expect(verdictOf(tuning)).toMatch(/was stopped.*37.5% less.*not been through every check/s);
  expect(verdictOf(tuning)).not.toContain("fresh seeds");
});

describe("a long scenario", () => {
  const DAY = 86_400;
  // The third day is the busiest, and the sixth has a short spike in the morning.
  const week = byMinimum(9, {
    duration: "7d",
    cluster: { syncPeriod: "10m" },
    work: { time: "1000s" },
    load: [
      { constant: 0.002 },
      { spike: { at: "8h", for: "8h", value: 0.0005 }, repeat: "24h" },
      { ramp: { at: "56h", for: "3h", from: 0, to: 0.003 } },
      { ramp: { at: "62h", for: "3h", from: 0, to: -0.003 } },
      { spike: { at: "126h", for: "1h", value: 0.002 } },
    ],
  });

  const experimentOf = (set = {}) => new Experiment(inline(), variantsOf(week, set).scenarioOf).on("exact");
  const daysOf = (stretches) => stretches.map(({ fromSeconds }) => Math.round(fromSeconds / DAY));

  test("is searched on its busiest day, its steepest and a typical one", async () => {
    const days = daysOf(await daysToSearch(experimentOf()));
    expect(days).toHaveLength(3);
    expect(days).toEqual(expect.arrayContaining([2, 5]));
    expect(await daysToSearch(experimentOf({ duration: "3d" }))).toEqual([]);
  });

  test("and on the day of an event, whose effect is pooled with the other days' figures", async () => {
    const whole = experimentOf({ events: [{ at: "30h", for: "4h", slowWork: 10 }] });
    const stretches = await daysToSearch(whole);
    expect(daysOf(stretches)).toContain(1);
    const days = await onDays(whole, stretches);
    const [[{ figures }], [{ figures: all }]] = await Promise.all([days, whole].map((each) => each.trials({}, [0])));
    expect(figures["pods.hours"]).toBeCloseTo(9 * 24 * stretches.length, 0);
    expect(figures["replicas.max"]).toBe(9);
    expect(all["wait.max"]).toBeGreaterThan(1000);
    expect(figures["wait.max"] / all["wait.max"]).toBeCloseTo(1, 1);
  });

  test("gets the answer that the whole of it needs, with figures from all of it", async () => {
    const { best, days } = await tuned(week, ["hpa.minReplicas=2..9"], { guards: [] });
    expect(days.startSeconds).toHaveLength(3);
    // The peak of 0.0055 a second keeps 5.5 pods busy.
    expect(best.settings).toEqual({ "hpa.minReplicas": 6 });
    expect(best.figures["pods.hours"]).toBeCloseTo(6 * 7 * 24, 0);
  });
});

describe("the default search", () => {
  const valuesOf = (scenario, key) =>
    defaultGrids(variantsOf(scenario).today)[0].find((axis) => axis.key === key)?.values;

  test("tunes each stage's autoscaler", async () => {
    const stage = (name, more) => ({ name, work: { time: "10s" }, queue: { visibilityTimeout: "none" }, ...more });
    const scenario = {
      manifests: ["first", "second"].map((name) => hpa({ minReplicas: 8, metrics: [averageValue(1)] }, name)),
      duration: "10m",
      arrivals: "even",
      cluster: { syncPeriod: "5m", phases: "aligned" },
      metrics: { depth: { replay: 0 } },
      stages: [stage("first", { load: 0.25, next: [{ stage: "second", count: 2 }] }), stage("second")],
      expect: ["endToEnd.max <= 60s"],
    };
    const { best } = await tuned(scenario, undefined, { budget: 30, safeRange: false, guards: [] });
    expect(best.settings).toEqual({ "hpa.first.minReplicas": 3, "hpa.second.minReplicas": 5 });
    expect(best.changes.map(({ from }) => from)).toEqual([8, 8]);
  });

  test("on 12 partitions tries only the counts that take a partition off the busiest consumer", () => {
    const topic = steady({ minReplicas: 5, maxReplicas: 11 }, { queue: { partitions: 12 } });
    expect(valuesOf(topic, "hpa.minReplicas")).toEqual([2, 3, 4, undefined, 6]);
    expect(valuesOf(topic, "hpa.maxReplicas")).toEqual([6, undefined]);
    expect(valuesOf(steady({ maxReplicas: 11 }), "hpa.maxReplicas")).toBeUndefined();
  });
});

describe("the manifest", () => {
  const keda = (metadata) =>
    steady(
      {},
      {
        manifests: [scaledObject({ triggers: [sqs({ queueLength: "2", ...metadata })], minReplicaCount: 5 })],
        metrics: {},
      },
    );

  test("is never one that KEDA would refuse", async () => {
    const { outcome, search } = await tuned(keda(), ["hpa.target=0.5,0.7,2", "hpa.minReplicas=3"]);
    expect([outcome, search.invalid]).toEqual(["change", 2]);
  });

  test("has its changed lines marked, and no button to copy it with a password struck out", async () => {
    const scenario = keda({ awsEndpoint: "https://user:s3cr3t@sqs.example/" });
    const tuning = await tuned(scenario, ["hpa.minReplicas=3,5"]);
    const manifest = tunedManifest(variantsOf(scenario), tuning.best.settings);
    const report = pageReport(tunePage(tuning, { manifest }), new Map());
    expect(report.match(/<mark>[^<]*/g)).toEqual(["<mark>  minReplicaCount: 3\n"]);
    expect(report).toMatch(/so do not apply it.* tuned.yaml.<\/p><div class="code"><pre/);
    expect([report, manifest.text].map((text) => text.includes("s3cr3t"))).toEqual([false, true]);
  });
});
