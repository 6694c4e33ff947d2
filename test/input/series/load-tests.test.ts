import { describe, expect, it } from "vitest";
import { inspectSeries } from "../../../src/input/series/describe.js";
import { readEvents, readEventValues } from "../../../src/input/series/events.js";
import { readCounterRates, readSeries } from "../../../src/input/series/index.js";
import { readSamples } from "../../../src/input/series/samples.js";
import { codes, file, refusal, START } from "./support.js";

const offsets = (text, options = {}) =>
  readEvents([file(text)], options).seconds.map((time) => Number((time - START).toFixed(3)));
const samples = (text, options = {}) => {
  const warnings = [];
  return { values: readSamples(file(text), options, warnings), codes: codes({ warnings }) };
};

describe("JMeter", () => {
  const HEADER =
    "timeStamp,elapsed,label,responseCode,responseMessage,threadName,dataType,success,failureMessage,bytes,Latency";
  // Rows are written as the responses come, so their start times are out of order.
  const ROWS = [
    "1772442000400,180,home,200,OK,Users 1-1,text,true,,512,170",
    "1772442000100,900,cart,200,OK,Users 1-2,text,true,,512,880",
    "1772442001250,220,home,200,OK,Users 1-1,text,true,,512,210",
  ];
  const log = [HEADER, ...ROWS].join("\n");
  it.each([
    ["as it is written", log],
    ["with no header", ROWS.join("\n")],
    ["with every cell quoted", log.replace(/^|$/gm, '"').replaceAll(",", '","')],
    ["with tabs", log.replaceAll(",", "\t")],
    ["with semicolons", log.replaceAll(",", ";")],
    ["with few columns", log.replace(/^([^,]*,[^,]*,[^,]*).*/gm, "$1")],
    ["with formatted times", log.replace(/177244200(\d)(\d{3})/g, "2026/03/02 09:00:0$1.$2")],
    [
      "with a transaction's row",
      `${log}\n1772442000100,1370,Buy,200,"Number of samples in transaction : 3, number of failing samples : 0",Users 1-1,,true,,0,0`,
    ],
  ])("%s", (_, text) => {
    expect(offsets(text)).toEqual([0.1, 0.4, 1.25]);
    expect(offsets(text, { series: "home" })).toEqual([0.4, 1.25]);
    expect(samples(text)).toEqual({ values: [0.18, 0.9, 0.22], codes: [] });
    expect(samples(text, { series: "elapsed" }).values).toEqual([0.18, 0.9, 0.22]);
    expect(samples(text, { series: "home" }).values).toEqual([0.18, 0.22]);
    const inspection = inspectSeries([file(text)], {});
    expect(inspection).toMatchObject({ format: "JMeter results", events: 3, series: [{ kind: "count" }] });
    expect(inspection.warnings[0].hint).toMatch(/unit: events/);
  });
  it("reads its other times", () => expect(samples(log, { series: "Latency" }).values).toEqual([0.17, 0.88, 0.21]));
  it("says when failed requests are among the times", () => {
    expect(samples(log.replace("true", "false")).codes).toEqual(["failed-requests"]);
  });
  it("says when a request may be counted twice", () => {
    expect(codes(readEvents([file(log.replace("cart", "home-0"))], {}))).toEqual(["sub-results"]);
  });
});

describe("k6", () => {
  const requests = [
    [0.5, 250, "/home"],
    [0.9, 100, "/cart"],
    [2.25, 50, "/home"],
  ];
  const points = requests.flatMap(([at, ms, name]) => [
    ["http_reqs", at, 1, name],
    ["http_req_duration", at, ms, name],
    ["vus", at, 3, ""],
  ]);
  const csv = [
    "metric_name,timestamp,metric_value,check,error,name,status",
    ...points.map(
      ([metric, at, value, name]) => `${metric},${START + Math.floor(at)},${value.toFixed(6)},,,${name},200`,
    ),
  ].join("\n");
  const json = [
    { type: "Metric", data: { name: "http_reqs", type: "counter", contains: "default" }, metric: "http_reqs" },
    ...points.map(([metric, at, value, name]) => ({
      metric,
      type: "Point",
      data: { time: new Date((START + at) * 1000).toISOString(), value, tags: { name } },
    })),
  ]
    .map((line) => JSON.stringify(line))
    .join("\n");

  it("spreads the requests of a whole second over it", () => expect(offsets(csv)).toEqual([0, 0.5, 2]));
  it("takes a request's start from its end and its duration", () => expect(offsets(json)).toEqual([0.25, 0.8, 2.2]));
  it.each([csv, json])("has durations in milliseconds, and a series for each metric", (text) => {
    expect(samples(text)).toEqual({ values: [0.25, 0.1, 0.05], codes: [] });
    expect(samples(text, { series: "/home" }).values).toEqual([0.25, 0.05]);
    expect(offsets(text, { series: "/cart" })).toHaveLength(1);
    expect(readSeries([file(text)], { series: "http_reqs" })).toMatchObject({ values: [2, 0, 1], kind: "count" });
    expect(readSeries([file(text)], { series: "http_req_duration" }).values).toEqual([0.175, 0.05]);
    expect(inspectSeries([file(text)], {}).events).toBe(3);
    expect(readEventValues([file(text)], {}, "http_req_duration")).toMatchObject({
      values: [250, 100, 50],
      unitSeconds: 0.001,
    });
  });
  it("reads a log of one request", () => {
    expect(inspectSeries([file(csv.split("\n").slice(0, 4).join("\n"))], { series: "http_reqs" }).events).toBe(1);
  });
});

describe("Locust", () => {
  const history = [
    "Timestamp,User Count,Type,Name,Requests/s,Failures/s,50%,90%,100%,Total Request Count,Total Min Response Time",
    `${START},0,,Aggregated,0.000000,0.000000,N/A,N/A,N/A,0,0`,
    `${START + 1},5,GET,/cart,1.000000,0.000000,300,300,300,1,300`,
    `${START + 1},5,,Aggregated,4.000000,0.000000,200,400,600,4,100`,
    `${START + 2},5,GET,/cart,1.500000,0.000000,300,300,300,3,300`,
    `${START + 2},5,,Aggregated,3.000000,0.000000,200,400,600,6,100`,
  ].join("\n");
  it("counts each request once if the clock steps back", () => {
    const seconds = [0, 1, 2, 3, 2, 3, 4, 5];
    const rows = seconds.map((second, row) => `${START + second},5,,Aggregated,20,0,200,400,600,${20 * row},100`);
    const stepped = [history.split("\n")[0], ...rows].join("\n");
    expect(offsets(stepped)).toHaveLength(140);
    expect(Math.max(...readCounterRates([file(stepped)], {}).values)).toBeLessThanOrEqual(40);
  });
  it("is a rate, a counter or requests, of all endpoints unless one is named", () => {
    expect(readSeries([file(history)], {}).values).toEqual([0, 4, 3]);
    expect(readSeries([file(history)], { series: "/cart" }).values).toEqual([1, 1.5]);
    expect(readSeries([file(history)], { series: "90%" }).values).toEqual([null, 0.4, 0.4]);
    expect(readCounterRates([file(history)], {}).values).toEqual([4, 2]);
    expect(offsets(history)).toEqual([0, 0.25, 0.5, 0.75, 1, 1.5]);
  });
  it("gives work times that follow its percentiles, and says that they are estimated", () => {
    const { values, codes } = samples(history);
    const sorted = values.toSorted((a, b) => a - b);
    for (const [share, seconds] of [
      [0, 0.1],
      [0.5, 0.2],
      [0.9, 0.4],
    ])
      expect(sorted[share * sorted.length]).toBeCloseTo(seconds, 2);
    expect(codes).toEqual(["estimated-durations"]);
  });
});

describe("the unit of durations", () => {
  it("is never assumed in silence", () => {
    expect(samples("latency\n220\n180")).toEqual({ values: [220, 180], codes: ["assumed-duration-unit"] });
    expect(samples("latency\n220\n180", { durationUnit: "ms" })).toEqual({ values: [0.22, 0.18], codes: [] });
    expect(samples("latency_ms\n220\n180")).toEqual({ values: [0.22, 0.18], codes: [] });
    expect(samples("latency_ms\n220\n180", { durationUnit: "s" }).codes).toEqual(["unit-mismatch"]);
    expect(samples("220 ms\n2s")).toEqual({ values: [0.22, 2], codes: [] });
  });
  it("comes from a monitoring system's reply", () => {
    const reply = {
      Label: "Duration",
      Datapoints: [{ Timestamp: "2026-03-02T09:00:00Z", Average: 220, Unit: "Milliseconds" }],
    };
    expect(samples(JSON.stringify(reply))).toEqual({ values: [0.22], codes: [] });
  });
});

describe("another column of a request log", () => {
  const log = (...rows) => `time,route,tokens\n${rows.map(([at, ...rest]) => [START + at, ...rest].join()).join("\n")}`;
  const files = [
    file(log([5, "a", 50], [1, "b", 10], [9, "a", ""]), "one.csv"),
    file(log([3, "a", 30], [5, "b", 51]), "two.csv"),
  ];
  const span = { fromSeconds: START + 2, toSeconds: START + 9 };
  it("follows the sorted times of all files, within the span", () => {
    expect(readEventValues(files, {}, "tokens", span).values).toEqual([30, 50, 51]);
    expect(readEventValues(files, { series: "b" }, "Tokens").values).toEqual([10, 51]);
  });
  it("names the place of a cell or a column that it cannot use", () => {
    expect(refusal(() => readEventValues(files, {}, "tokens"))).toMatchObject({
      code: "bad-number",
      at: { file: "one.csv", line: 4 },
    });
    expect(refusal(() => readEventValues([file(log([1, "a", 1], [2, "a", -1]))], {}, "tokens")).at.line).toBe(3);
    expect(refusal(() => readEventValues(files, {}, "token"))).toMatchObject({
      code: "unknown-column",
      hint: 'Did you mean "tokens"?',
      at: { line: 1 },
    });
  });
});
