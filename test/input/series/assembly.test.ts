import { describe, expect, it } from "vitest";
import { readEvents } from "../../../src/input/series/events.js";
import { readCounterRates, readSeries } from "../../../src/input/series/index.js";
import { readSamples } from "../../../src/input/series/samples.js";
import { codes, file, minutes, read, refusal, START } from "./support.js";

describe("gaps", () => {
  const text = minutes([1, 2, undefined, 4, "NaN", 6, 7, 8]);
  it("hold, become zero or stay missing, always with a warning", () => {
    expect(read(text).values).toEqual([1, 2, 2, 4, 4, 6, 7, 8]);
    expect(read(text, { gaps: "zero" }).values).toEqual([1, 2, 0, 4, 0, 6, 7, 8]);
    expect(read(text, { gaps: "missing" }).values).toEqual([1, 2, null, 4, null, 6, 7, 8]);
    expect(codes(read(text, { gaps: "zero" }))).toEqual(["gaps"]);
  });
  it("are not the uneven spacing of a typed file", () => {
    expect(read("time,n\n0s,1\n1m,2\n2m,3\n10m,4\n45m,5")).toMatchObject({ values: [1, 2, 3, 4, 5], warnings: [] });
  });
  it("cannot fill the memory", () => {
    const rows = Array.from({ length: 30 }, (_, index) => `${START + index},1`);
    expect(refusal(() => read([...rows, `${START + 1e9},1`].join("\n"))).code).toBe("limit");
  });
});

describe("choosing", () => {
  const wide = minutes(["1,10,100", "2,20,200"], "time,orders,orders-dlq,emails");
  it("prefers an exact name, and lists rivals", () => {
    expect(read(wide, { series: "orders" }).values).toEqual([1, 2]);
    expect(read(wide, { series: "DLQ" }).values).toEqual([10, 20]);
    expect(refusal(() => read(wide, { series: "ord" })).message).toMatch(/orders; orders-dlq/);
    expect(refusal(() => read(wide, { series: "emials" })).hint).toMatch(/"emails"/);
  });
  it("sums", () => {
    expect(read(wide, { sum: true }).values).toEqual([111, 222]);
    expect(read(wide, { sum: true, series: "ord" }).values).toEqual([11, 22]);
    expect(codes(read(wide, { sum: true, series: "orders" }))).toEqual(["left-out"]);
  });
  it("does not count a pod that has gone", () => {
    expect(read(minutes(["1,", "1,10", ",10"], "time,a,b"), { sum: true }).values).toEqual([1, 11, 10]);
  });
  it("splits long form by its labels", () => {
    const long = `time,queue,value\n${START},a,1\n${START},b,2\n${START + 60},a,3\n${START + 60},b,4`;
    expect(read(long, { series: "queue=b" }).values).toEqual([2, 4]);
  });
  it("joins files at a shared boundary, unless they disagree", () => {
    const both = (shared: number) =>
      readSeries([file(minutes([1, 2])), file(minutes([undefined, shared, 3]), "b")], {});
    expect(both(2)).toMatchObject({ values: [1, 2, 3], warnings: [] });
    expect(refusal(() => both(9)).message).toMatch(/two values at 2026-03-02T09:01:00Z: 2 \(data.csv:3\) and 9/);
  });
});

describe("counters", () => {
  it("reset, and spread an increase across a gap", () => {
    const rates = readCounterRates([file(minutes([600, 660, 120, "", 480]))], {});
    expect(rates).toMatchObject({ values: [1, 2, 3, 3], stepSeconds: 60 });
    expect(codes(rates)).toEqual(["counter-reset", "gaps"]);
  });
  it("reset one by one in a sum", () => {
    const text = minutes(["6000,600", "6060,60", "6120,120"], "time,a,b");
    expect(readCounterRates([file(text)], { sum: true }).values).toEqual([2, 2]);
  });
  it("do not fall all the time", () => {
    expect(refusal(() => readCounterRates([file(minutes([5, 3, 6, 2, 7, 1]))], {})).code).toBe("not-a-counter");
  });
});

describe("one row for each request", () => {
  const times = Array.from({ length: 40 }, (_, index) => START + index / 2 + ((index * index) % 7) / 16);
  const log = `time,tokens\n${times.map((time, index) => `${time},${index * 3}`).join("\n")}`;
  it("is no level series", () => expect(refusal(() => read(log)).hint).toMatch(/unit: events/));
  it("is read as events", () => expect(readEvents([file(log)], {})).toMatchObject({ seconds: times, warnings: [] }));
  it("keeps repeats, in a file of times alone", () => {
    const text = "2026-03-02 09:00:01\n2026-03-02 09:00:00\n2026-03-02 09:00:01";
    expect(readEvents([file(text)], {}).seconds).toEqual([START, START + 1, START + 1]);
  });
  it("is not what samples look like", () => {
    expect(codes(readEvents([file(minutes([1, 2, 3, 4, 5, 6]))], {}))).toEqual(["not-events"]);
  });
});

describe("durations", () => {
  it.each([
    ["0.45\n2", undefined],
    ["450 ms\n2s", undefined],
    ["latency_ms\n450\n\n2000", undefined],
    ["duration\n0,45\n2,0", undefined],
    ["time\n0.45\n2", undefined],
    ["time,duration\n0,0.45\n60,2", undefined],
    [minutes(["9,450", "9,2000"], "time,bytes,took (ms)"), "took"],
  ])("%j", (text, series) => expect(readSamples(file(text), { series })).toEqual([0.45, 2]));
  it.each(["1\n-2", "1\n45%", "a,b\n1,2", "time_ms,bytes\n9,1\n4,2", "1\nslow\n2", "1\n2\nslow"])(
    "%j is refused",
    (text) => {
      expect(refusal(() => readSamples(file(text), {})).severity).toBe("error");
    },
  );
});
