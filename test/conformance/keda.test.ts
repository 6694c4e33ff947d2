// Whole runs of the real KEDA: see conformance/keda/README.md.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { compareRun, RUNS } from "../../conformance/keda/compare.mjs";
import { cli, folderWith, readCsv } from "../support/index.js";

const named = (name) => RUNS.find((folder) => basename(folder) === name);

test("every run matches, but for the source that hangs", () => {
  const results = RUNS.map(compareRun);
  expect(results).toHaveLength(88);
  expect(results.filter(({ matches }) => !matches).map(({ name }) => name)).toEqual(["fallback-hang"]);
  // In formula-cron, one read raced the start of a schedule.
  const otherAnswers = results.flatMap(({ name, answers, sameAnswers }) => Array(answers - sameAnswers).fill(name));
  expect(otherAnswers).toEqual(["fallback-hang", "fallback-hang", "formula-cron"]);
});

test("the comparison fails for another policy", () => {
  const folder = folderWith();
  cpSync(named("zero-1-apart"), folder, { recursive: true });
  const path = join(folder, "manifests.yaml");
  writeFileSync(
    path,
    readFileSync(path, "utf8").replace(/cooldownPeriod: (\d+)/, (_, s) => `cooldownPeriod: ${+s + 60}`),
  );
  expect(compareRun(folder).matches).toBe(false);
});

test("after a pause, decisions.csv has the new HPA's own times", () => {
  const out = folderWith();
  cli(["run", join(named("paused"), "scenario.yaml"), "--outputs", "decisions", "--out", out]);
  const times = readCsv(join(out, "paused/decisions.csv")).map(({ seconds }) => Number(seconds));
  // The pause ends at 820 s, and the real HPA scaled at 835 s and 850 s.
  expect(times.filter((seconds) => seconds > 800 && seconds < 860)).toEqual([810, 825, 835, 850]);
});

test("before Kubernetes 1.34, a negative formula scales down", () => {
  const out = folderWith();
  const flags = ["--set", "cluster.version=1.33", "--outputs", "timeline", "--out", out];
  cli(["run", join(named("formula-negative"), "scenario.yaml"), ...flags]);
  const rows = readCsv(join(out, "formula-negative/timeline.csv"));
  expect(rows.find(({ seconds }) => seconds === "135")).toMatchObject({
    desired: "1",
    "metric:composite-metric": "-50",
  });
});
