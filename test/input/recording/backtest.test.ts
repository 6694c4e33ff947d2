import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { backtestOf } from "../../../src/engine/backtest.js";
import { elasticityOf } from "../../../src/engine/fit.js";
import { loadScenario } from "../../../src/index.js";
import { study } from "../../../src/trials/study.js";
import { averageValue, deployment, folderWith, hpa, refusal, run, utilization } from "../../support/index.js";
import { steady, variantsOf } from "../../support/steady.js";

const START = Date.UTC(2026, 2, 2, 9);
const MINUTES = 120;
const ROWS = 4;

/** As `aws cloudwatch get-metric-data` writes it: newest first. */
function cloudWatch(label, values) {
  const Timestamps = values.map((_, minute) => new Date(START + minute * 60_000).toISOString()).reverse();
  return JSON.stringify({
    MetricDataResults: [{ Id: "m1", Label: label, Timestamps, Values: values.toReversed(), StatusCode: "Complete" }],
  });
}
const minutes = (of) => Array.from({ length: MINUTES }, (_, minute) => of(minute * ROWS));
const gauge = (column) => minutes((row) => column[row]);
const meanOf = (column, row) => column.slice(row + 1, row + 1 + ROWS).reduce((total, value) => total + value, 0) / ROWS;
const error = (value, truth) => Math.abs(value / truth - 1);
const meanOfSeeds = (scenario) => study(scenario, { seeds: 3, detail: false }).summary;

// About a hundred pods at the peak. On a third of that, chance alone moves one day's peak by more than a tenth.
const LOAD = [
  { sine: { mean: 15, amplitude: 7.5, period: "100m" }, noise: 0.05 },
  { ramp: { at: "60m", for: "20m", from: 0, to: 9 } },
];

describe("a hidden scenario, exported as one-minute CloudWatch files", () => {
  const known = {
    manifests: [hpa({ minReplicas: 2, maxReplicas: 300, metrics: [averageValue(4)] })],
    initialReplicas: 45,
    pods: { startup: "40s", gracePeriod: "5m" },
    queue: { visibilityTimeout: "10m" },
    metrics: { depth: { measure: "backlog", via: "cloudwatch-adapter" } },
  };
  const work = { time: { lognormal: { mean: "12s", cv: 0.6 } }, concurrency: 8 };
  const hidden = { ...known, seed: 99, duration: "121m", load: LOAD, work, queue: { ...known.queue, backlog: 180 } };
  const { column } = run(hidden);
  const files = {
    "visible.json": cloudWatch("ApproximateNumberOfMessagesVisible", gauge(column("visible"))),
    "inflight.json": cloudWatch("ApproximateNumberOfMessagesNotVisible", gauge(column("inFlight"))),
    "deleted.json": cloudWatch(
      "NumberOfMessagesDeleted",
      minutes((row) => Math.round(60 * meanOf(column("completionRate"), row))),
    ),
    "replicas.json": cloudWatch("replicas", gauge(column("desired"))),
  };
  const depth = { visible: { file: "visible.json" }, inFlight: { file: "inflight.json" } };
  const replicas = { file: "replicas.json" };

  test.each([
    ["completions", { ...depth, completions: { file: "deleted.json", unit: "count" } }],
    ["replicas and a throughput", { ...depth, replicas, throughput: "40/min" }],
  ])("from depth and %s, is reproduced within a tenth, and so is another target", (_, infer) => {
    const folder = folderWith({
      ...files,
      "app.yaml": { ...known, load: { infer }, work: { concurrency: 8 }, observed: { replicas } },
    });
    const rebuilt = (set) => loadScenario(join(folder, "app.yaml"), { set });
    const { backtest, warnings } = meanOfSeeds(rebuilt({}));
    expect(Math.abs(backtest.replicas.podHoursError)).toBeLessThan(0.1);
    expect(Math.abs(backtest.replicas.peakError)).toBeLessThan(0.1);
    expect(error(rebuilt({}).stages[0].workTime.meanSeconds, 12)).toBeLessThan(0.05);
    expect(warnings.map(({ message }) => message).join(" ")).toMatch(/spread is not in the data/);
    for (const target of [2, 5]) {
      const truth = run(hidden, { "hpa.target": target, duration: "2h" }).summary;
      const { pods, replicas } = meanOfSeeds(rebuilt({ "hpa.target": target }));
      expect(error(pods.hours, truth.pods.hours)).toBeLessThan(0.1);
      expect(error(replicas.max, truth.replicas.max)).toBeLessThan(0.1);
    }
  });
});

describe("an inferred load", () => {
  const csv = (values, step = 60) =>
    `seconds,value\n${values.map((value, index) => `${index * step},${value}`).join("\n")}\n`;
  const inferred = (series, infer, more = {}) => {
    const scenario = {
      manifests: [hpa(), deployment()],
      metrics: { depth: { measure: "backlog" } },
      load: { infer },
      ...more,
    };
    const {
      stages: [traffic],
      warnings,
    } = loadScenario(join(folderWith({ ...series, "app.yaml": scenario }), "app.yaml"));
    return { traffic, rates: traffic.load[0].shape.values, said: warnings.map(({ message }) => message).join(" ") };
  };
  const work = { time: "2s" };
  const counted = { backlog: { file: "d.csv" }, completions: { file: "c.csv", unit: "count" } };

  test("is completions plus the growth in depth", () => {
    const { rates, traffic } = inferred({ "d.csv": csv([30, 90, 60]), "c.csv": csv([60, 120, 60]) }, counted, { work });
    expect(rates).toEqual([2, 1.5, 1]);
    expect(traffic.queue.backlog).toBe(30);
  });

  test("makes no spike of a depth that is sampled less often than the completions", () => {
    const { rates } = inferred({ "d.csv": csv([0, 360], 180), "c.csv": csv([60, 120, 180, 60, 60, 60]) }, counted, {
      work,
    });
    expect(rates).toEqual([4, 1]);
  });

  test("takes a pod's speed only from the times with a standing backlog", () => {
    const series = {
      "v.csv": csv([0, 1, 1, 500, 500, 500]),
      "c.csv": csv([10, 10, 10, 120, 120, 120]),
      "r.csv": csv([4, 4, 4, 4, 4, 4]),
    };
    const { traffic } = inferred(series, {
      visible: { file: "v.csv" },
      completions: counted.completions,
      replicas: { file: "r.csv" },
    });
    expect(traffic.workTime.meanSeconds).toBeCloseTo(2);
  });

  test("from CPU says where it is only a lower bound", () => {
    // A request of 1 CPU, and two slots of 500m: 50% on 4 pods is 4 busy slots, so 2 a second at 2 s each.
    const more = {
      manifests: [hpa({ metrics: [utilization("cpu", 50)] }), deployment()],
      metrics: {},
      work: { ...work, cpu: "500m", concurrency: 2 },
    };
    const { rates, said } = inferred(
      { "u.csv": csv([50, 100]), "r.csv": csv([4, 5]) },
      { cpu: { file: "u.csv" }, replicas: { file: "r.csv" } },
      more,
    );
    expect(rates).toEqual([2, 5]);
    expect(said).toMatch(/50% of the time the pods were saturated.*lower bound/);
  });

  test("from CPU leaves out what new pods use to start", () => {
    // Two pods use 50% of a core each. Two more then start, and each burns a whole core on top of its share of the work.
    const more = {
      manifests: [hpa({ metrics: [utilization("cpu", 50)] }), deployment()],
      metrics: {},
      pods: { startup: 0 },
      work: { ...work, cpu: "500m", concurrency: 4, startupSpike: { cpu: 1, for: "10m" } },
    };
    const { rates } = inferred(
      { "u.csv": csv([50, 50, 75, 75, 75, 75]), "r.csv": csv([2, 2, 4, 4, 4, 4]) },
      { cpu: { file: "u.csv" }, replicas: { file: "r.csv" } },
      more,
    );
    expect([rates[0], ...rates.slice(3)].map((rate) => +rate.toFixed(6))).toEqual([1, 1, 1, 1]);
  });

  test("takes completions from a log with a row for each", () => {
    const log = `seconds\n${Array.from({ length: 180 }, (_, second) => second + 0.5).join("\n")}\n`;
    const infer = { ...counted, completions: { file: "c.csv", unit: "events" } };
    const { rates } = inferred({ "d.csv": csv([0, 60, 60, 60]), "c.csv": log }, infer, { work });
    expect(rates.slice(0, 2).map((rate) => +rate.toFixed(1))).toEqual([2, 1]);
  });

  test("that misses its recording is not tuned on in silence", () => {
    const figures = { "backtest.replicas.podHoursError": -0.2, "backtest.replicas.peakError": 0 };
    expect(variantsOf(steady()).backtestWarnings(figures)[0].message).toMatch(/by -20% in pod-hours/);
    expect(variantsOf(steady(), { "hpa.target": 2 }).backtestWarnings(figures)).toEqual([]);
  });

  test("never invents a throughput", () => {
    const folder = folderWith({ "d.csv": csv([1, 2]) });
    const infer = { visible: { file: join(folder, "d.csv") }, replicas: 3 };
    const [{ message }] = refusal({
      manifests: [hpa()],
      metrics: { depth: { measure: "backlog" } },
      load: { infer },
      work,
    });
    expect(message).toMatch(/cannot tell arrivals from throughput/);
  });
});

describe("the figures of fit", () => {
  const table = (columns) =>
    Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, Float64Array.from(values)]));

  test("elasticity is SPEC's: means over all the time, and shares of it", () => {
    const tables = [table({ seconds: [0, 15, 30, 45, 60], demand: [0, 4, 6, 2, 2], ready: [4, 4, 4, 5, 3] })];
    const figures = elasticityOf(tables, tables);
    expect(figures).toEqual({ meanShortfall: 0.5, meanSurplus: 1, shortfallShare: 0.25, surplusShare: 0.5 });
  });

  test("a backtest compares only what was recorded, and finds a lag", () => {
    const desired = [2, 2, 2, 2, 6, 6, 2, 2, 2, 50];
    const observedReplicas = [2, 2, 2, 5, 5, 2, 2, 2, Number.NaN, Number.NaN];
    const tables = [table({ desired, observedReplicas, maxReplicas: desired.map(() => 50) })];
    const { replicas } = backtestOf(tables, tables, {
      observed: { replicas: [] },
      cluster: { syncPeriodSeconds: 900 },
    });
    expect(replicas).toMatchObject({ podHours: 6, observedPodHours: 5.5, peak: 6, observedPeak: 5, lagSeconds: 900 });
    expect(replicas.peakError).toBeCloseTo(0.2);
  });
});
