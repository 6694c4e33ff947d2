import { describe, expect, it } from "vitest";
import { parseInstant } from "../../../src/input/series/cells/dates.js";
import { isTimeZone } from "../../../src/input/series/cells/zones.js";
import type { SeriesOptions } from "../../../src/input/series/types.js";
import { codes, minutes, read, refusal, START } from "./support.js";

const [A, B] = ["2026-03-02 09:00:00", "2026-03-02 09:01:00"];

describe("layouts", () => {
  it.each([
    ["no header", `${A},5\n${B},7`],
    ["reversed columns and rows", `VALUE\tTIME\r7\t${B}\r5\t${A}\r`],
    [
      "titles, units and a total",
      `Queue depth\nExported,2026-04-01 10:00\n\ntime,depth\nUTC,msgs\n${A},5\n,\n${B},7\nTotal,12`,
    ],
    ["a Markdown table", `\`\`\`\n| time | n |\n|---|--:|\n| ${A} | 5 |\n| ${B} | 7 |\n\`\`\``],
    ["spaces", `time value\n${A} 5\n${B}   7`],
    ["date and time apart", "Date;Time;Depth\n02.03.2026;09:00;5\n02.03.2026;09:01;7"],
    ["a row index and notes", `,time,n,note\n0,${A},5,"deploy,\nat last"\n1,${B},7,`],
    ["two exports appended", `time,n\n${A},5\ntime,n\n${A},5\n${B},7`],
    ["comments", `# time,n\n${A},5\n# restart\n${B},7`],
    ["JSON records", `[{"t":"${A}","n":5},{"t":"${B}","n":7}]`],
    ["JSON Lines", `{"n":5,"ts":${START}}\n{"n":7,"ts":${START + 60}}\n`],
  ])("%s", (_, text) => expect(read(text)).toMatchObject({ seconds: [START, START + 60], values: [5, 7] }));

  it.each([
    [`time,n\n${A},5\n${B},1,500`, "bad-table", 3],
    [`time,n\n${A},5\n${B},"7`, "bad-table", 3],
    [`time,n\n${A},5\n${B},about 7`, "bad-number", 3],
    [`time,n\n2026-02-30 09:00:00,5\n${A},5\n${B},7`, "bad-time", 2],
    [`time,n\n,4\n${A},5\n${B},7`, "bad-time", 2],
    [`time,n\n${A},5\n${A},7`, "conflicting-values", 3],
    [`time,n\n${A},5%\n${B},7 MiB`, "mixed-units", 3],
    ["cpu,memory\n1,5\n2,7", "no-time-column", 1],
  ])("%j is refused at its line", (text, code, line) => {
    expect(refusal(() => read(text))).toMatchObject({ code, at: { line, excerpt: text.split("\n")[line - 1] } });
  });
});

describe("what is left out is named", () => {
  it.each([
    [`time,depth,pods\n${A},5 widgets,1\n${B},7 widgets,2`, "ignored-column"],
    [`yesterday,4\n${A},5\n${B},7`, "odd-header"],
    ["cpu,memory\n1,1500000000\n2,1500004096", "assumed-time-column"],
    [`time,depth,pods\n${A},,1\n${B},,2`, "left-out"],
  ])("%j", (text, code) => expect(codes(read(text))).toEqual([code]));
});

describe("numbers", () => {
  const table = (cells: string[], separator: string): string =>
    minutes(cells.map((cell) => `"${cell}"`)).replace(/^(\w+),/gm, `$1${separator}`);
  it.each<[string[], string, SeriesOptions, number[]]>([
    [["1,500", "12"], ",", {}, [1500, 12]],
    [["1,500", "0,5"], ",", {}, [1.5, 0.5]],
    [["1.500", "12"], ",", {}, [1.5, 12]],
    [["1.500", "1.234,5"], ";", {}, [1500, 1234.5]],
    [["1.500", "12"], ";", { decimal: "," }, [1500, 12]],
    [["1\u00a0234,5", "1'000"], ";", {}, [1234.5, 1000]],
    [["1.5e3", "2.30 K"], ",", {}, [1500, 2300]],
    [["1.2B req/s", "910 req/s"], ",", {}, [1.2e9, 910]],
  ])("%j parted by %s", (cells, separator, options, values) => {
    expect(read(table(cells, separator), options).values).toEqual(values);
  });
  it("stops where nothing settles the mark", () => {
    expect(refusal(() => read(table(["1.500", "12"], ";"))).hint).toMatch(/decimal/);
    expect(refusal(() => read(table(["1.5", "2,5"], ";"))).code).toBe("bad-number");
  });
});

describe("times", () => {
  it.each([
    "2026-03-02T14:30:00+05:30",
    "2026/3/2 9:00",
    "Mar 2, 2026, 9:00:00\u202fAM",
    "2nd March 2026 at 09:00",
    "Mon, 02 Mar 2026 04:00:00 EST",
    "Mon Mar  2 09:00:00 UTC 2026",
    "02/Mar/2026:10:00:00 +0100",
    "2026-03-02 10:00:00 +0100 CET",
    "20260302T090000Z",
    "20260302090000",
    "1772442000000000000",
    "46083.375",
  ])("%s", (text) => expect(read(`time;n\n${text};1`).seconds).toEqual([START]));

  it("settles day and month by any row, or by the setting", () => {
    const text = "time,n\n03/02/2026 09:00,1";
    expect(refusal(() => read(text))).toMatchObject({
      code: "ambiguous-date",
      hint: expect.stringMatching(/dateOrder/),
    });
    expect(read(text, { dateOrder: "mdy" }).seconds).toEqual([START]);
    expect(read(`${text}\n03/13/2026 09:00,1`).seconds[0]).toBe(START);
  });

  it.each<[string, SeriesOptions, number[]]>([
    ["time (mins),n\n0,1\n0.5,1", {}, [0, 30]],
    ["t,n\n0,1\n2,1", { timeUnit: "h" }, [0, 7200]],
    ["at,n\n0s,1\n5m,1\n1h30m,1", {}, [0, 300, 5400]],
    ["time,n\n23:59:00,1\n00:01:00,1", {}, [0, 120]],
    ["time,n\n00:00,1\n01:30,1", { timeUnit: "min" }, [0, 90]],
  ])("elapsed: %j", (text, options, seconds) => {
    expect(read(text, options)).toMatchObject({ dated: false, seconds, warnings: [] });
  });
  it("does not take bytes for epoch times", () => {
    expect(read("0,1500000000\n60,1700000000")).toMatchObject({ dated: false, values: [1.5e9, 1.7e9] });
  });
  it("says when it assumes seconds", () => expect(codes(read("time,n\n0,1\n60,2"))).toEqual(["assumed-time-unit"]));

  it("passes through the repeated hour twice, in either order of rows", () => {
    const rows = ["00:30", "01:00", "01:30", "01:00", "01:30", "02:00"].map((time, n) => `2026-11-01 ${time},${n}`);
    for (const ordered of [rows, rows.toReversed()]) {
      const series = read(ordered.join("\n"), { timezone: "America/New_York" });
      expect(series).toMatchObject({ values: [0, 1, 2, 3, 4, 5], warnings: [] });
      expect(series.seconds).toEqual(rows.map((_, index) => Date.UTC(2026, 10, 1, 4, 30) / 1000 + index * 1800));
    }
  });
  it("refuses a time in the skipped hour", () => {
    expect(refusal(() => read("2026-03-29 02:30,1", { timezone: "Europe/Berlin" })).message).toMatch(/never happened/);
  });
  it("reads a scenario's instants and zones", () => {
    expect(parseInstant("2026-03-02 10:00", "Europe/Berlin")).toBe(START);
    expect(parseInstant("2026-03-02")).toBe(START - 9 * 3600);
    expect(["2026-02-29", "03/02/2026", "10m"].map((text) => parseInstant(text))).toEqual(Array(3).fill(undefined));
    expect(["UTC", "+05:30", "Asia/Tokyo", "Mars/Base", "BST"].map(isTimeZone)).toEqual([
      true,
      true,
      true,
      false,
      false,
    ]);
  });
});
