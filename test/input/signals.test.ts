import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mean } from "../../src/sim/statistics.js";
import { averageValue, folderWith, hpa, refusal, run, utilization } from "../support/index.js";

const replayOf = (replay, more = {}) => ({
  manifests: [hpa()],
  duration: "6m",
  cluster: { syncPeriod: "1m", phases: "aligned" },
  metrics: { depth: { replay } },
  ...more,
});
const seen = (replay, more = {}) => run(replayOf(replay, more)).column("metric:depth");
const csv = (values, minute = 0) =>
  `timestamp,value\n${values.map((value, index) => `2026-03-02T09:${String(minute + index).padStart(2, "0")}:00Z,${value}\n`).join("")}`;
const fileOf = (text) => join(folderWith({ "data.csv": text }), "data.csv");
const codes = ({ summary }) => summary.warnings.map(({ code }) => code);

describe("a signal, read each minute", () => {
  test.each([
    [[{ constant: 20 }], [20, 20, 20, 20, 20, 20]],
    [[{ step: { at: "2m", value: 5 } }], [0, 0, 5, 5, 5, 5]],
    [[{ ramp: { at: "1m", for: "2m", from: 10, to: 30 } }], [10, 10, 20, 30, 30, 30]],
    [[{ spike: { at: "1m", for: "2m", value: 7 } }], [0, 7, 7, 0, 0, 0]],
    [[{ sine: { mean: 10, amplitude: 4, period: "4m" } }], [10, 14, 10, 6, 10, 14]],
    [[{ points: { "3m": 5, "1m": 7 } }], [0, 7, 7, 5, 5, 5]],
    [
      [{ constant: "120/min" }, { step: { at: "1m", value: 1 }, scale: 3, shift: "2m" }],
      [2, 2, 2, 5, 5, 5],
    ],
    [[{ spike: { at: "1m", for: "1m", value: 1 }, repeat: "2m" }], [0, 1, 0, 1, 0, 1]],
  ])("%j", (signal, values) => {
    expect(seen(signal)).toEqual(values);
  });

  test("noise keeps the mean, has the stated spread, and follows the seed", () => {
    const noisy = (seed) => seen([{ constant: 100, noise: "20%" }], { duration: "5000m", seed });
    const values = noisy(1);
    expect(Math.abs(mean(values) - 100)).toBeLessThan((4 * 20) / Math.sqrt(5000));
    expect(Math.abs(Math.sqrt(mean(values.map((value) => (value - 100) ** 2))) - 20)).toBeLessThan(1);
    expect(noisy(1)).toEqual(values);
    expect(noisy(2)).not.toEqual(values);
  });
});

describe("a recorded file", () => {
  test("sets the start and the duration, its last point holding for one step", () => {
    const result = run(replayOf([{ file: fileOf(csv([1, 2, 3])) }], { duration: undefined }));
    expect(result.summary).toMatchObject({ start: "2026-03-02T09:00:00Z", durationSeconds: 180, warnings: [] });
    expect(result.column("metric:depth")).toEqual([1, 2, 3]);
  });

  test("is missing after its end, with a warning", () => {
    const result = run(replayOf([{ file: fileOf(csv([1, 2, 3])) }]));
    expect(result.column("metric:depth")).toEqual([1, 2, 3, Number.NaN, Number.NaN, Number.NaN]);
    expect(codes(result)).toEqual(["recording-too-short", "metric-failed"]);
  });

  test("is cut by from and to, repeats, and lines up with another by the clock", () => {
    const file = fileOf(csv([1, 2, 3, 4, 5, 6]));
    expect(seen([{ file, from: "2026-03-02T09:02:00Z", to: "4m", repeat: true }])).toEqual([3, 4, 3, 4, 3, 4]);
    expect(
      seen([{ file }, { file: fileOf(csv([10, 20], 4)) }], { start: "2026-03-02T09:04:00Z", duration: undefined }),
    ).toEqual([15, 26]);
    expect(seen([{ file, repeat: true }], { start: "2026-03-02T09:04:00Z" })).toEqual([5, 6, 1, 2, 3, 4]);
  });

  test("that lies outside the run is refused", () => {
    expect(refusal(replayOf([{ file: fileOf(csv([1, 2])) }], { start: "2026-03-03T09:00:00Z" }))[0].code).toBe(
      "outside-run",
    );
  });
});

describe("a load", () => {
  const closed = (load, more = {}) => ({
    manifests: [hpa()],
    arrivals: "even",
    load,
    work: { time: "10ms" },
    metrics: { depth: { measure: "backlog" } },
    ...more,
  });
  const arrived = (load, more) => run(closed(load, more)).summary.work.arrived;

  test.each([
    ["count", [60, 120, 30], 210],
    ["/s", [1, 2, 3], 360],
    ["/min", [60, 120, 30], 210],
    ["counter", [1000, 1060, 1180, 30], 210],
  ])("in the unit %s", (unit, values, total) => {
    expect(arrived([{ file: fileOf(csv(values)), unit }], { duration: "3m" })).toBe(total);
  });

  test("with a row for each request, scaled", () => {
    const file = fileOf(
      "time\n2026-03-02T09:00:00.1Z\n2026-03-02T09:00:00.1Z\n2026-03-02T09:00:07Z\n2026-03-02T09:01:31Z\n",
    );
    expect([1, 0.5, 3].map((scale) => arrived([{ file, unit: "events", scale }]))).toEqual([4, 2, 12]);
  });

  test("with bursts that repeat, and a scale for the whole", () => {
    expect(
      arrived([{ constant: 1 }, { burst: { at: "30s", count: 100 }, repeat: "1m" }], { duration: "5m", loadScale: 2 }),
    ).toBe(2 * (300 + 500));
  });

  test("counts as 0 where it is negative, with a warning", () => {
    const result = run(closed([{ sine: { mean: 0, amplitude: 10 * Math.PI, period: "100s" } }], { duration: "100s" }));
    expect(result.summary.work.arrived).toBe(1000);
    expect(codes(result)).toContain("negative-load");
  });

  test("must state a file's unit, and is warned of when coarse", () => {
    const file = fileOf("timestamp,value\n2026-03-02T09:00:00Z,10\n2026-03-02T10:00:00Z,20\n");
    expect(refusal(closed([{ file }]))[0].code).toBe("missing-unit");
    expect(codes(run(closed([{ file, unit: "count" }])))).toContain("coarse-load");
  });
});

describe("a replayed per-pod metric", () => {
  const scenario = (cpu) => ({
    manifests: [hpa({ metrics: [utilization("cpu", 50)] })],
    duration: "10m",
    initialReplicas: 2,
    metrics: { cpu },
  });

  test("is total demand, spread over the simulated pods", () => {
    const { column } = run(scenario({ replay: [{ constant: 100 }], recordedReplicas: 2 }));
    expect([column("metric:cpu")[0], column("metric:cpu").at(-1)]).toEqual([100, 50]);
    expect(new Set(column("desired"))).toEqual(new Set([4]));
  });

  test("needs recordedReplicas", () => {
    expect(refusal(scenario({ replay: [{ constant: 100 }] }))[0].message).toContain("recordedReplicas");
  });
});

test("two series with one name need a source each", () => {
  const of = (queue) => ({
    type: "External",
    external: { ...averageValue(10).external, metric: { name: "depth", selector: { matchLabels: { queue } } } },
  });
  const scenario = replayOf([{ constant: 1 }], { manifests: [hpa({ metrics: [of("a"), of("b")] })] });
  expect(refusal(scenario)[0].message).toBe("The metric depth#2 has no source.");
  expect(run(scenario, { 'metrics["depth#2"].replay': 30 }).column("desired")[0]).toBe(3);
});
