import { describe, expect, it } from "vitest";
import { readCounterRates, readSeries } from "../../../src/input/series/index.js";
import { codes, file, fixture, minutes, read, refusal, START, VALUES } from "./support.js";

const reply = (name) => JSON.parse(fixture(`${name}.json`).text);
const [prometheus, data, statistics, datadog, datadog2, google, azure] = [
  "prometheus-query-range",
  "cloudwatch-get-metric-data",
  "cloudwatch-get-metric-statistics",
  "datadog-v1-query",
  "datadog-v2-timeseries",
  "gcp-timeseries",
  "azure-monitor-rest",
].map(reply);
const times = VALUES.map((_, index) => START + index * 60);
const [result] = data.MetricDataResults;
const snakeCase = (value) =>
  JSON.parse(
    JSON.stringify(value).replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
  );

describe("an export cut down by jq or a client library", () => {
  it.each(
    Object.entries({
      "Prometheus .data": prometheus.data,
      "Prometheus .data.result": prometheus.data.result,
      "Prometheus .data.result[0]": prometheus.data.result[0],
      "Prometheus .values": prometheus.data.result[0].values,
      "Prometheus [.values]": [prometheus.data.result[0].values],
      VictoriaMetrics: { metric: { __name__: "depth" }, values: VALUES, timestamps: times.map((time) => time * 1000) },
      "CloudWatch .MetricDataResults": data.MetricDataResults,
      "CloudWatch .MetricDataResults[0]": result,
      "CloudWatch {Timestamps, Values}": { Timestamps: result.Timestamps, Values: result.Values },
      "CloudWatch [Timestamps, Values]": [result.Timestamps, result.Values],
      "CloudWatch [].[Timestamps, Values]": [[result.Timestamps, result.Values]],
      "CloudWatch .Datapoints": statistics.Datapoints,
      "Datadog .series": datadog.series,
      "Datadog .series[0]": datadog.series[0],
      "Datadog .pointlist": datadog.series[0].pointlist,
      "Datadog v2 .data": datadog2.data,
      "Datadog v2 .data.attributes": datadog2.data.attributes,
      "Google .timeSeries": google.timeSeries,
      "Google .points": google.timeSeries[0].points,
      "Google's Python client": snakeCase(google.timeSeries),
      "Azure .value": azure.value,
      "Azure .timeseries": azure.value[0].timeseries,
      "Azure .data": azure.value[0].timeseries[0].data,
      "Azure's Python client": snakeCase(azure),
      "two columns": { time: times, depth: VALUES },
      "a map from time to value": Object.fromEntries(times.map((time, index) => [time, VALUES[index]])),
      "pandas' columns": { time: { ...times }, depth: { ...VALUES } },
      "pandas' split": { columns: ["depth"], index: times, data: VALUES.map((value) => [value]) },
    }),
  )("%s", (_, value) => {
    const series = read(JSON.stringify(value, null, 2));
    expect(series).toMatchObject({ values: VALUES, seconds: times });
    expect(codes(series)).toEqual([]);
  });

  it("keeps the labels of several series, and what the whole reply would be refused for", () => {
    const lines = ["a", "b"]
      .map((queue, index) => JSON.stringify({ metric: { queue }, values: [[START, `${index + 1}`]] }))
      .join("\n");
    expect(read(lines, { series: "queue=b" }).values).toEqual([2]);
    expect(read(lines, { sum: true }).values).toEqual([3]);
    expect(refusal(() => read(JSON.stringify([{ metric: {}, value: [START, "1"] }]))).code).toBe("instant-query");
    expect(refusal(() => read(JSON.stringify([{ ...result, StatusCode: "PartialData" }]))).code).toBe("cut-off-page");
  });

  it("reads what Python prints of boto3's reply", () => {
    const text = `{'Label': 'Depth', 'Datapoints': [
      {'Timestamp': datetime.datetime(2026, 3, 2, 9, 0, tzinfo=tzutc()), 'Maximum': 5.0, 'Unit': 'None'},
      {'Timestamp': datetime.datetime(2026, 3, 2, 10, 1, tzinfo=tzoffset(None, 3600)), 'Maximum': 7.0, 'Unit': 'None'}],
      'ResponseMetadata': {'RetryAttempts': 0, 'cached': False}}`;
    expect(read(text)).toMatchObject({ seconds: [START, START + 60], values: [5, 7], warnings: [] });
    expect(read(text.replace("tzutc", "tzlocal")).warnings).toMatchObject([{ code: "assumed-utc" }]);
  });
});

describe("a decimal comma", () => {
  const table = (separator, cells, date) =>
    [["Zeit", "Rate"], ...cells.map((cell, index) => [`${date} 09:0${index}`, separator === "," ? `"${cell}"` : cell])]
      .map((row) => row.join(separator))
      .join("\n");
  it.each(["\t", ";", "|", ",", "  "])("parted by %j", (separator) => {
    expect(read(table(separator, ["1,125", "2,5", "3"], "2026-03-02")).values).toEqual([1.125, 2.5, 3]);
    const german = read(table(separator, ["1,125", "2,375", "3"], "02.03.2026"));
    expect(german.values).toEqual([1.125, 2.375, 3]);
    expect(codes(german)).toEqual(["ambiguous-number"]);
    expect(codes(read(table(separator, ["1,125", "2,375", "3"], "2026-03-02")))).toEqual(["ambiguous-number"]);
  });
});

describe("warnings about a part of a file", () => {
  const text = minutes([1, "", "", "", 5, 6, "", 2, 9, 10]);
  const span = (from, to) => (first) => ({ fromSeconds: first + from * 60, toSeconds: first + to * 60 });
  it("cite only the gaps and resets in that part", () => {
    expect(readSeries([file(text)], {}, span(7, 10)).warnings).toEqual([]);
    expect(readSeries([file(text)], {}, span(4, 10)).warnings[0].message).toMatch(
      /1 point, for 60 s from 2026-03-02T09:06/,
    );
    expect(readSeries([file(text)], {}, span(2, 5)).warnings[0].message).toMatch(
      /2 points, for 120 s from 2026-03-02T09:02/,
    );
    expect(codes(readCounterRates([file(text)], {}, span(7, 10)))).toEqual([]);
    expect(codes(readCounterRates([file(text)], {}, span(5, 10)))).toEqual(["counter-reset", "gaps"]);
  });
});
