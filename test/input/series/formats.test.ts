import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { readTextFile } from "../../../src/input/files/text.js";
import { inspectSeries } from "../../../src/input/series/describe.js";
import { readSeries } from "../../../src/input/series/index.js";
import type { SeriesOptions } from "../../../src/input/series/types.js";
import { codes, file, fixture, read, refusal, START, VALUES } from "./support.js";

const SAMPLES = readdirSync(new URL("../../fixtures/formats", import.meta.url)).filter((name) =>
  /(?<!page\d)\.(csv|json|txt)$/.test(name),
);
const edge = (name: string, options: SeriesOptions = {}) => readSeries([fixture(`edge-cases/${name}`)], options);

describe("every sample is the same series", () => {
  it.each(SAMPLES)("%s", (name) => {
    const series = readSeries([fixture(name)], /multi|joined/.test(name) ? { series: "orders" } : {});
    const start = name.startsWith("kubectl") ? 0 : START;
    expect(series).toMatchObject({ values: VALUES, stepSeconds: 60, dated: start > 0 });
    expect(series.seconds).toEqual(VALUES.map((_, index) => start + index * 60));
    const doubts = name.includes("legacy") ? ["ambiguous-number"] : [];
    expect(codes(series)).toEqual(/formatted|utf16|joined/.test(name) ? ["rounded-values"] : doubts);
  });

  it("gzipped, in UTF-16", () => {
    const folder = mkdtempSync(join(tmpdir(), "series-"));
    writeFileSync(join(folder, "a"), gzipSync(Buffer.from(`\ufeff${fixture("plain.csv").text}`, "utf16le")));
    expect(readSeries([readTextFile(join(folder, "a"))], {}).values).toEqual(VALUES);
    rmSync(folder, { recursive: true });
  });
});

describe("pages", () => {
  const pages = [1, 2].map((page) => fixture(`cloudwatch-get-metric-data-page${page}.json`));
  it("join in any order, or appended to one file", () => {
    expect(readSeries(pages, {}).values).toEqual(VALUES);
    expect(readSeries(pages.toReversed(), {}).values).toEqual(VALUES);
    expect(read(pages[0].text + pages[1].text).values).toEqual(VALUES);
  });
  it("are refused when the last is lacking", () => {
    expect(refusal(() => readSeries([pages[0]], {})).message).toMatch(/cut off: NextToken/);
    const google = { ...JSON.parse(fixture("gcp-timeseries.json").text), nextPageToken: "x" };
    expect(refusal(() => read(JSON.stringify(google))).code).toBe("cut-off-page");
  });
});

describe("edge cases", () => {
  it.each([
    ["cloudwatch-get-metric-data-empty.json", /no data/],
    ["gcp-empty.json", /no data/],
    ["prometheus-empty.json", /no data/],
    ["datadog-error.json", /error reply from Datadog.*Forbidden/],
    ["prometheus-error-11000.json", /error reply from Prometheus.*11,000 points/],
    ["prometheus-instant-vector.json", /one instant/],
    ["grafana-units.csv", /4 series: cpu; memory; age; si/],
  ])("%s names its cause", (name, cause) => expect(refusal(() => edge(name)).message).toMatch(cause));

  it.each([
    ["", /empty/],
    ["timestamp,value\n", /no rows/],
    ["<!DOCTYPE html><html>", /web page/],
    ["\nAn error occurred (ExpiredToken) when calling GetMetricData", /error message.*ExpiredToken/],
    ['{"error":{"code":403,"message":"denied"}}', /error reply.*403: denied/],
    ['{"MetricDataResults":[{"Id":"m1","StatusCode":"Forbidden"}]}', /Forbidden/],
    ['{"MetricDataResults":[{"Id":', /ends too soon/],
  ])("%j names its cause", (text, cause) => expect(refusal(() => read(text)).message).toMatch(cause));

  it("never quotes a manifest", () => {
    expect(JSON.stringify(refusal(() => read("apiVersion: v1\nkind: Secret\ndata:\n  key: 1234\n")))).not.toMatch(
      /1234/,
    );
  });

  it("nulls follow the setting", () => {
    expect(edge("azure-monitor-gaps.json", { gaps: "missing" }).values.slice(25)).toEqual([5, 0, null, null, null]);
    expect(edge("datadog-v1-nulls.json").values.slice(9, 13)).toEqual([2250, 2250, 2250, 2800]);
    expect(edge("datadog-v1-nulls.json").warnings[0].message).toMatch(/3 points, in 2 gaps/);
    expect(edge("grafana-legacy-columns-gaps.csv", { series: "orders" }).values).toEqual(VALUES);
    expect(edge("grafana-legacy-columns-gaps.csv", { series: "emails" }).values.slice(3, 5)).toEqual([null, 4]);
  });

  it("Prometheus' special values are gaps", () => {
    const series = edge("prometheus-special-values.json", { gaps: "missing" });
    expect(series.values).toEqual([0, null, null, null, 5e-7, null, null, null, null, 12.5]);
    expect(codes(series)).toEqual(["source-warning", "gaps"]);
  });

  it("formatted values take their natural unit", () => {
    const at = (series: string, index: number) => edge("grafana-units.csv", { series }).values[index];
    expect([at("cpu", 8), at("age", 2), at("age", 8), at("si", 2)]).toEqual([37.5, 0.6, 75, 0.6]);
    expect(at("memory", 5)).toBe(172 * 1024 * 1024);
  });

  it("warns of the Sum of a gauge, and knows the Sum of a count", () => {
    const sums = fixture("cloudwatch-get-metric-statistics.json").text.replaceAll("Maximum", "Sum");
    expect(codes(read(sums))).toEqual(["odd-statistic"]);
    expect(read(sums.replace(/Approximate\w+/, "NumberOfMessagesSent"))).toMatchObject({ kind: "count", warnings: [] });
  });
});

describe("kubectl", () => {
  const watch = (...rows: string[]): string => rows.map((row) => row.replace("|", " Deployment/a ")).join("\n");
  it("reads each spelling of TARGETS", () => {
    const first = (series: string) => edge("kubectl-get-hpa-variety.txt", { series }).values[0];
    expect(["old", "older", "api cpu", "memory"].map(first)).toEqual([45, 45, 12, 130_023_424]);
    expect(refusal(() => first("web")).message).toMatch(/"412d" is too coarse/);
    expect(refusal(() => first("worker")).message).toMatch(/no data/);
  });
  it("undoes the average, spreads rows that share an AGE, and offers REPLICAS", () => {
    const text = watch("a|33334m/100 (avg) 1 9 3 10m", "a|194500m/100 (avg) 1 9 4 10m", "a|1k/100 (avg) 1 9 8 11m");
    expect(read(text)).toMatchObject({ seconds: [0, 30, 60], values: [100, 778, 8000] });
    expect(read(text, { series: "replicas" }).values).toEqual([3, 4, 8]);
  });
  it("reads past a person's notes, and warns only where rows may be lost", () => {
    const text = watch(
      "Started the test here:",
      "> a|20%/60% 1 9 2 60s   <- 50 users",
      "(pods are starting)",
      "> a|90%/60% 1 9 4 90s # why?",
    );
    expect(read(text)).toMatchObject({ seconds: [0, 30], values: [20, 90], warnings: [{ severity: "note" }] });
    expect(codes(read(`${text}\nerror: http2: client connection lost`))).toEqual(["skipped-lines"]);
  });
  it("takes the time from a line of `date` above each row", () => {
    const text = watch(
      "Mon Mar  2 09:00:00 UTC 2026",
      "a|1/9 1 9 3 412d",
      "Mon Mar  2 09:00:15 UTC 2026",
      "a|2/9 1 9 3 412d",
    );
    expect(read(text)).toMatchObject({ seconds: [START, START + 15], values: [1, 2] });
  });
  it("takes a time before each row as the clock", () => {
    const text = watch("2026-03-02T09:00:00+0000 a|1/9 1 9 3 412d", "2026-03-02T09:00:15+0000 a|2/9 1 9 3 412d");
    expect(read(text)).toMatchObject({ seconds: [START, START + 15], values: [1, 2] });
  });
});

describe("inspection", () => {
  it("describes every series when none is chosen", () => {
    const { series } = inspectSeries([fixture("cloudwatch-console-multi.csv")], {});
    expect(series.map(({ name }) => name)).toEqual(["emails", "orders"]);
    expect(series[1]).toMatchObject({ points: 30, max: 3100, maxAtSeconds: START + 660, profile: VALUES });
    expect(series[1].mean).toBeCloseTo(21_012 / 30);
  });
  it("describes a log as requests", () => {
    const log = file("time\n2026-03-02T09:00:00Z\n2026-03-02T09:00:00Z\n2026-03-02T09:00:02Z");
    expect(inspectSeries([log], {})).toMatchObject({ events: 3, series: [{ profile: [2, 0, 1] }] });
  });
});
