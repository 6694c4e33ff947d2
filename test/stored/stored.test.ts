// The files that users have stored keep opening. The fixtures were written by earlier releases, and are never written again.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";
import { cli, folderWith, ROOT, readCsv } from "../support/index.js";

const STORED = join(ROOT, "test/fixtures/stored");
const hpaSim = (line, cwd) => cli(line.split(" "), { cwd });
function copy() {
  const cwd = folderWith();
  cpSync(STORED, cwd, { recursive: true });
  return cwd;
}

const SCENARIOS = [
  ...readdirSync(join(STORED, "version-1")).map((name) => `version-1/${name}`),
  "version-2/scenario.yaml",
  "version-2/calibrated.yaml",
];

test.each(SCENARIOS)("the scenario %s runs to its end", (name) => {
  const scenario = loadScenario(join(STORED, name));
  const { summary } = simulate(scenario);
  expect(summary.durationSeconds).toBe(scenario.durationSeconds);
  expect(summary.pods.hours).toBeGreaterThan(0);
});

describe("a saved sweep", () => {
  const stored = readCsv(join(STORED, "sweep/sweep.csv"));

  test.each(["sweep.jsonl", "sweep-1-of-2.jsonl sweep/sweep-2-of-2.jsonl"])("keeps every cell: %s", (files) => {
    const cwd = copy();
    const { status, stdout } = hpaSim(`merge sweep/${files} --outputs summary`, cwd);
    expect(status).toBe(0);
    expect(stdout).toContain("the cheapest point that passes is target 4, minReplicas 1");
    const typed = ({ problem: _, ...row }, number) =>
      Object.fromEntries(Object.entries(row).map(([key, text]) => [key, text && +text ? number(+text) : text]));
    expect(readCsv(join(cwd, "out/small/sweep.csv")).map((row) => typed(row, Number))).toMatchObject(
      stored.map((row) => typed(row, (value) => expect.closeTo(value, 4))),
    );
  });

  test("that was interrupted runs to its end", () => {
    const cwd = copy();
    const lines = readFileSync(join(STORED, "sweep/sweep.jsonl"), "utf8").split("\n");
    mkdirSync(join(cwd, "out/small"), { recursive: true });
    writeFileSync(join(cwd, "out/small/sweep.jsonl.unfinished"), lines.slice(0, 5).join("\n").slice(0, -40));
    hpaSim("sweep small.yaml --vary hpa.target=2,4 --vary hpa.minReplicas=1,99 --seeds 2 --outputs summary", cwd);
    const statuses = (rows) => rows.map(({ point, status }) => [point, status]);
    expect(statuses(readCsv(join(cwd, "out/small/sweep.csv")))).toEqual(statuses(stored));
  });
});

test("a saved scan keeps every cell", () => {
  const cwd = copy();
  expect(hpaSim("merge scan/scan.jsonl --out scan/again", cwd).status).toBe(0);
  const cells = readCsv(join(STORED, "scan/scan.csv")).map(({ folder: _, ...row }) => row);
  expect(readCsv(join(cwd, "scan/again/scan.csv"))).toMatchObject(cells);
});
