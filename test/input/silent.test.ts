// Inputs that could give a wrong number in silence. Each must give the right one, or a word.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";
import { fixed, observe, observeAligned, scaledObject } from "../models/support.js";
import { averageValue, deployment, folderWith, hpa, refusal, utilization } from "../support/index.js";

const replay = { manifests: [hpa({ maxReplicas: 50 })], duration: "10m", metrics: { depth: { replay: 50 } } };
const loop = { ...replay, load: 5, arrivals: "even", work: { time: 1 }, metrics: { depth: { measure: "backlog" } } };
const fileOf = (text) => join(folderWith({ "data.csv": text }), "data.csv");
const sqs = (metadata, more = {}) => ({ type: "aws-sqs-queue", metadata, ...more });

describe("an event that applies manifests", () => {
  const folderOf = (applied) =>
    folderWith({
      "hpa.yaml": hpa(),
      "other.yaml": hpa({ minReplicas: 7 }),
      "s.yaml": { ...replay, manifests: ["hpa.yaml"], events: [{ at: "1m", every: "2m", apply: applied }] },
    });

  test("keeps what a flag made of the scenario's own", () => {
    const folder = folderOf("hpa.yaml");
    const finalWith = (options) => simulate(loadScenario(join(folder, "s.yaml"), options)).summary.replicas.final;
    const swapped = { manifests: [join(folder, "other.yaml")] };
    expect([{}, { set: { "hpa.minReplicas": 8 } }, swapped].map(finalWith)).toEqual([5, 8, 7]);
  });

  test("says so when another version undoes a flag", () => {
    const path = join(folderOf("other.yaml"), "s.yaml");
    const codesWith = (set) => loadScenario(path, { set }).warnings.map(({ code }) => code);
    expect([{}, { "hpa.target": 5 }].map(codesWith)).toEqual([[], ["policy-replaced"]]);
  });

  test("says so when a trigger comes to measure something else", () => {
    const apply = join(folderWith({ "so.yaml": scaledObject([sqs({ scaleOnInFlight: "false" })]) }), "so.yaml");
    const scenario = { ...loop, manifests: [scaledObject([sqs({})])], metrics: {}, events: [{ at: "2m", apply }] };
    expect(observe(scenario).codes).toContain("not-modelled");
  });
});

test("swapped manifests do not hide a fault in the scenario's own workload", () => {
  const folder = folderWith({
    "hpa.yaml": hpa(),
    "all.yaml": { apiVersion: "v1", kind: "List", items: [hpa(), deployment()] },
    "broken.yaml": "kind: [",
    "s.yaml": { ...replay, manifests: ["hpa.yaml", "broken.yaml"] },
    "t.yaml": { ...replay, manifests: ["hpa.yaml", "absent.yaml"] },
  });
  const load = (scenario, swap) => loadScenario(join(folder, scenario), { manifests: [join(folder, swap)] });
  const said = (...args) => load(...args).warnings.map(({ severity }) => severity);
  expect(() => load("s.yaml", "hpa.yaml")).toThrow(/broken\.yaml/);
  expect([said("s.yaml", "all.yaml"), said("t.yaml", "hpa.yaml"), said("t.yaml", "all.yaml")]).toEqual([
    ["warning"],
    ["warning"],
    ["note"],
  ]);
});

describe("a metric", () => {
  const late = (measure) => ({ depth: { measure, via: "cloudwatch-adapter" } });

  test("that is late shows the starting backlog as the pods hold it, and no burst before its time", () => {
    const busy = fixed(20, { load: 0, queue: { backlog: 230 }, work: { time: 600, concurrency: 10 } });
    const seenAt0 = (scenario, measure) =>
      observeAligned({ ...scenario, metrics: late(measure) }).at("metric:depth", 0)[0];
    expect([seenAt0(busy, "inFlight"), seenAt0(busy, "visible")]).toEqual([200, 30]);
    expect(seenAt0({ ...busy, queue: {}, load: { burst: { at: 0, count: 500 } } }, "backlog")).toBe(0);
  });

  test("from a file of counts is not made a rate", () => {
    const file = fileOf("seconds,value\n0,120\n60,120\n");
    const read = (unit) =>
      observeAligned({ ...replay, duration: "2m", metrics: { depth: { replay: { file, unit } } } });
    expect([read("count").at("metric:depth", 0), read("count").codes]).toEqual([[120], []]);
    expect([read("/min").at("metric:depth", 0), read("/min").codes]).toEqual([[2], ["unit-rescales"]]);
  });

  test.each([
    [{ period: "1m", statistic: "sum" }, undefined, 300],
    [{ period: "1m", statistic: "sum" }, 60, 300],
    [{ period: "30s", statistic: "sum" }, undefined, 150],
    [{ preset: "cloudwatch-adapter", period: "2m", statistic: "sum" }, undefined, 600],
  ])("that sums 5 arrivals a second by %j, with scale %s, is %d", (via, scale, count) => {
    const metrics = { depth: { measure: "arrivalRate", via, scale } };
    expect(observeAligned({ ...loop, metrics }).at("metric:depth", 480)).toEqual([count]);
  });

  test("with a window or a statistic alone looks back", () => {
    const seen = (via) =>
      observeAligned({ ...replay, metrics: { depth: { replay: { points: { 0: 100, 295: 0 } }, via } } }).at(
        "metric:depth",
        300,
      );
    // Of the twelve samples from 245 s to 300 s, ten are 100; of the three from 290 s, one.
    expect([seen({ window: "1m" }), seen({ statistic: "maximum" })]).toEqual([[83.334], [100]]);
  });

  test("for one pod is the load over the pods of every target", () => {
    const metrics = [
      { type: "Pods", pods: { metric: { name: "rps" }, target: { type: "AverageValue", averageValue: 10 } } },
    ];
    const { at, summary } = observeAligned({
      ...loop,
      manifests: ["a", "b"].map((name) => hpa({ metrics }, name)),
      targets: ["a", "b"],
      initialReplicas: 5,
      load: 100,
      service: {},
      work: { time: 0.01 },
      metrics: { rps: { measure: "arrivalRate" } },
    });
    expect([at("metric:rps", 300), summary.replicas.max]).toEqual([[10], 10]);
  });

  test("on one container follows the work, unless that is a well-known sidecar", () => {
    const on = (container) => {
      const containers = ["nginx", "app", "istio-proxy"].map((name) => ({
        name,
        resources: { requests: { cpu: "1" } },
      }));
      const metric = {
        type: "ContainerResource",
        containerResource: { ...utilization("cpu", 50).resource, container },
      };
      const scenario = fixed(1, { manifests: [deployment({ containers })], metrics: [metric] });
      return observeAligned({ ...scenario, load: 5, arrivals: "even", work: { time: 0.1, cpu: 1 } });
    };
    expect(on("app").at("metric:cpu", 300)).toEqual([50]);
    expect(on("app").summary.inputs).toContainEqual(expect.objectContaining({ key: "work.container", guess: true }));
    expect(on("istio-proxy").codes).toContain("no-usage");
  });
});

describe("a load", () => {
  const arrived = (load, more = {}, set = {}) =>
    observe({ ...loop, load, work: { time: 0 }, ...more }, set).work.arrived;

  test("with a spike repeats it from its own start", () => {
    // At 3m, 5m, 7m and 9m.
    expect(arrived({ spike: { at: "3m", for: "30s", value: 2 }, repeat: "2m" })).toBe(4 * 60);
  });

  test("of counts keeps their total, however the rows are spaced", () => {
    const file = fileOf("seconds,value\n0,60\n60,60\n120,60\n720,60\n");
    expect(arrived({ file, unit: "count" }, { duration: undefined })).toBe(240);
  });

  test("in a short form loses nothing to an edit", () => {
    expect(arrived(5, {}, { "load[1].burst": { at: "1m", count: 100 } })).toBe(3100);
    expect(arrived({ constant: 5 }, {}, { "load[0].scale": 2 })).toBe(6000);
  });
});

test("a zone in a table's header beats the scenario's, and a term's own beats both with a word", () => {
  const file = fileOf("time (UTC),value\n2026-03-02 09:00,1\n2026-03-02 09:01,1\n");
  const read = (timezone) =>
    observe({
      ...replay,
      duration: undefined,
      timezone: "Asia/Tokyo",
      metrics: { depth: { replay: { file, timezone } } },
    });
  expect([read().summary.start, read().codes]).toEqual(["2026-03-02T09:00:00Z", []]);
  const overridden = read("Europe/Berlin");
  expect([overridden.summary.start, overridden.codes]).toEqual(["2026-03-02T08:00:00Z", ["zone-overridden"]]);
});

test("a whole export of a later day does not complete a page that was cut off", () => {
  const page = (day, minutes, more = {}) => {
    const Timestamps = minutes.map((minute) => `2026-03-0${day}T09:0${minute}:00Z`);
    return JSON.stringify({ MetricDataResults: [{ Id: "m", Timestamps, Values: minutes }], ...more });
  };
  const folder = folderWith({
    cut: page(1, [5, 4], { NextToken: "x" }),
    rest: page(1, [3, 2]),
    later: page(2, [1, 0]),
  });
  const of = (...names) => ({
    ...replay,
    metrics: { depth: { replay: { file: names.map((name) => join(folder, name)) } } },
  });
  expect(refusal(of("cut", "later")).map(({ code }) => code)).toEqual(["cut-off-page"]);
  expect(observeAligned(of("cut", "rest", "later")).at("metric:depth", 0, 180)).toEqual([2, 5]);
});

test("two targets that trade pods at one sync leave the fleet's extremes alone", () => {
  const { summary } = observe({
    ...replay,
    manifests: ["a", "b"].map((name) => hpa({ metrics: [averageValue(1, name)] }, name)),
    targets: ["a", "b"],
    cluster: { downscaleStabilization: 0 },
    initialReplicas: 5,
    metrics: { a: { replay: { points: { 0: 5, 60: 9 } } }, b: { replay: { points: { 0: 5, 60: 1 } } } },
  });
  expect([summary.replicas, summary.targets.a.replicas.max]).toMatchObject([{ min: 10, max: 10 }, 9]);
});

const failing = (spec) => ({
  ...replay,
  manifests: [scaledObject([sqs({})], spec)],
  metrics: { "aws-sqs-queue": { replay: 500, via: { preset: "datadog", delay: "10m" } } },
});
const nightly = { at: "1m", for: "1m", every: "3m", setPolicy: { minReplicas: 5 } };

test.each([
  ["trigger-failed", failing({})],
  ["trigger-failed", failing({ fallback: { failureThreshold: 1, replicas: 7 } })],
  [
    "several-queues",
    { ...loop, metrics: {}, manifests: [scaledObject(["a", "b"].map((name) => sqs({ queueURL: name }, { name })))] },
  ],
  ["policies-overlap", { ...replay, events: [nightly, { at: "3m", setPolicy: { maxReplicas: 40 } }] }],
  [
    "empty-start",
    {
      ...loop,
      manifests: [scaledObject([sqs({})])],
      metrics: {},
      initialReplicas: 9,
      load: { step: { at: "1m", value: 5 } },
    },
  ],
  ["repeat-too-short", { ...loop, load: { step: { at: "5m", value: 1 }, repeat: "2m" } }],
  ["startup-too-short", { ...replay, pods: { pending: "3m" } }],
  ["unused-setting", { ...replay, pods: { deletionCost: "busy" } }],
])("%s is given (%#)", (code, scenario) => {
  expect(observe(scenario).codes).toContain(code);
});

test("a log of requests that is far shorter than the run gets a word", () => {
  const file = fileOf(`time\n${[0, 1, 3, 4, 9, 11, 16, 19].map((at) => `2026-03-02T09:00:${10 + at}Z`).join("\n")}\n`);
  const codesFor = (duration) => observe({ ...loop, duration, load: { file, unit: "events" } }).codes;
  expect([codesFor("30s"), codesFor("10m")]).toEqual([[], ["recording-too-short"]]);
});

test("a recorded count of visible messages is neither a load nor all that KEDA counts", () => {
  const file = fileOf("seconds,ApproximateNumberOfMessagesVisible\n0,60\n300,60\n");
  expect(observe({ ...loop, load: { file, unit: "count" } }).codes).toContain("unit-mismatch");
  const keda = { ...replay, manifests: [scaledObject([sqs({})])], metrics: { "aws-sqs-queue": { replay: { file } } } };
  expect(observe(keda).codes).toContain("partial-recording");
});

test("a price for nodes with no nodes is refused", () => {
  expect(refusal({ ...replay, price: { nodeHour: 1 } })[0].message).toMatch(/no nodes/);
});
