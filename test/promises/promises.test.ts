// Programs written against release 0.1 keep working, and the files that users stored with it keep opening.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import * as library from "../../src/index.js";
import { ROOT, readCsv, readJson } from "../support/index.js";
import * as observe from "./observe.mjs";

const RECORD = join(ROOT, "test/fixtures/release-0.1");
const recorded = (name) => readJson(join(RECORD, name));
const missing = (old, now) => old.filter((item) => !now.includes(item));
const isClose = (old, now) => Math.abs(now - old) <= 1e-5 * Math.abs(old) + 1e-6;

/** Where the release was wrong: for a scenario, the figures that have been corrected since, with a comment on why. */
const CORRECTED = {
  // Any pod could take any partition's message, several at once, and no scaling paused the group.
  "partitions.yaml": /^(?!.*\.(arrived|offeredSeconds|arrivalRate|demand|seconds|total|m(in|ax)Replicas)$)/,
  // An event's draws followed its place in the list, so one that did nothing changed the others. They now hit other pods.
  "events.yaml":
    /work\.(interrupted|redelivered|wasted)|\.(wait|latency|backlog|visible|inFlight|oldestAge|completionRate|interrupted)/,
  "nodes.yaml": /^(?!.*\.(arrived|offeredSeconds|arrivalRate|demand|seconds|total|m(in|ax)Replicas)$)/,
};

describe("a program", () => {
  test("finds every command, argument and flag", async () => {
    const now = observe.usageOf(await createProgram());
    for (const [name, old] of Object.entries(recorded("usage.json"))) {
      const { arguments: positional, flags } = now[name];
      for (const [index, { required, variadic }] of positional.entries()) {
        expect(required && !old.arguments[index]?.required, `${name} needs another argument`).toBe(false);
        expect(!variadic && old.arguments[index]?.variadic === true, `${name} takes fewer arguments`).toBe(false);
      }
      expect(positional.length, name).toBeGreaterThanOrEqual(old.arguments.length);
      for (const [flag, { takes, choices }] of Object.entries(old.flags))
        expect(flags[flag], `${name} ${flag}`).toMatchObject({ takes, choices: expect.arrayContaining(choices) });
      expect(Object.keys(flags).filter((flag) => flags[flag].mandatory && !old.flags[flag]?.mandatory)).toEqual([]);
    }
  });

  test.each(Object.entries(recorded("commands.json")))("gets the same exit code, keys and columns: %s", (line, old) => {
    const now = observe.observeCommand(ROOT, line);
    expect(now.exitCode, now.stderr).toBe(old.exitCode);
    for (const part of ["keys", "rules", "files"]) expect(missing(old[part], now[part]), part).toEqual([]);
    for (const [file, columns] of Object.entries(old.columns))
      expect(now.columns[file].filter((column) => columns.includes(column))).toEqual(columns);
  });

  test("can still meet every diagnostic code", () => {
    const source = observe.sourceOf(ROOT);
    expect(recorded("codes.json").filter((code) => !source.includes(`"${code}"`))).toEqual([]);
  });

  test("compiles against the library's types, and gets the same answers", () => {
    const [old, now] = [recorded("library.json"), observe.observeLibrary(ROOT)];
    expect(now.typeErrors).toBe("");
    expect(now.values).toEqual(old.values);
    expect(missing(old.keys, now.keys)).toEqual([]);
  });
});

describe("a scenario file of format 1", () => {
  test("may have every key and choice that it could", () => {
    expect(missing(recorded("scenario-keys.json"), observe.scenarioKeysOf(ROOT))).toEqual([]);
  });

  test.each(Object.entries(recorded("figures.json")))("gives the same figures and timeline: %s", (name, old) => {
    const now = observe.figuresOf(library, name);
    const changed = Object.keys(old).filter((key) => !isClose(old[key], now[key]) && !CORRECTED[name]?.test(key));
    expect(changed.map((key) => `${key}: ${old[key]} became ${now[key]}`)).toEqual([]);
  });
});

describe("a saved sweep of format 1", () => {
  const expectTheSameRows = (cwd, { status, stderr }) => {
    expect(status, stderr).toBe(0);
    // The release had Student's t to three decimals.
    const cell = (text, column) =>
      text === "" || Number.isNaN(Number(text)) ? text : expect.closeTo(Number(text), /ci95/i.test(column) ? 2 : 4);
    const numbers = (row) =>
      Object.entries(row).map(([column, text]) => [column, text && !Number.isNaN(+text) ? +text : text]);
    const old = readCsv(join(RECORD, "sweep/sweep.csv")).map(({ problem: _, ...row }) => Object.entries(row));
    expect(readCsv(join(cwd, "out/small/sweep.csv")).map((row) => Object.fromEntries(numbers(row)))).toMatchObject(
      old.map((row) => Object.fromEntries(row.map(([column, text]) => [column, cell(text, column)]))),
    );
  };

  test.each(["sweep.jsonl", "sweep-1-of-2.jsonl out/small/sweep-2-of-2.jsonl"])("merges where it lies: %s", (files) =>
    observe.withInputs((cwd) => {
      cpSync(join(RECORD, "sweep"), join(cwd, "out/small"), { recursive: true });
      expectTheSameRows(cwd, observe.hpaSim(ROOT, `merge out/small/${files} --outputs summary`, cwd));
    }),
  );

  test("that was interrupted runs to its end", () =>
    observe.withInputs((cwd) => {
      const lines = readFileSync(join(RECORD, "sweep/sweep.jsonl"), "utf8").split("\n");
      mkdirSync(join(cwd, "out/small"), { recursive: true });
      writeFileSync(join(cwd, "out/small/sweep.jsonl.unfinished"), lines.slice(0, 5).join("\n").slice(0, -40));
      expectTheSameRows(cwd, observe.hpaSim(ROOT, `${observe.SWEEP} --outputs summary`, cwd));
    }));
});
