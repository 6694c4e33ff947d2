import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sweepCsv } from "../../../src/commands/sweep/csv.js";
import { sweepPage } from "../../../src/commands/sweep/page.js";
import { allPoints, SAVED_SWEEP } from "../../../src/commands/sweep/saved.js";
import { headerOf, Sweep } from "../../../src/commands/sweep/sweep.js";
import { tabulate } from "../../../src/commands/sweep/table.js";
import { readAxes } from "../../../src/trials/grid.js";
import { mergeJournals } from "../../../src/trials/journal.js";
import { cli, folderWith, hpa, readCsv } from "../../support/index.js";
import { inline, steady, variantsOf } from "../../support/steady.js";

const noisy = steady({}, { arrivals: "poisson", load: 0.5, work: { time: { exponential: { mean: "6s" } } } });
const VARY = ["--vary", "hpa.target=1..3", "--vary", "hpa.minReplicas=1,4,11", "--seeds", "2"];

async function swept(scenario, vary, seeds = 1) {
  const variants = variantsOf(scenario);
  const header = headerOf(variants, readAxes(vary), seeds);
  const sweep = new Sweep(variants, header, inline());
  return [header, await Promise.all(allPoints(header.axes).map((point) => sweep.prepare(point).work()))];
}

describe("sweep", () => {
  test("gives the same bytes on one worker, on many, and merged from shards", () => {
    const cwd = folderWith({ "app.yaml": noisy });
    const sweep = (out, ...args) =>
      cli(["sweep", "app.yaml", ...VARY, "--out", out, ...args], { cwd, env: { JOB_COMPLETION_INDEX: "1" } });
    const runs = [
      sweep("one", "--jobs", "1"),
      sweep("many", "--jobs", "3"),
      sweep("parts/a", "--jobs", "1", "--shard", "1/2"),
      sweep("parts/b", "--jobs", "1", "--shard", "index/2"),
      cli(["merge", "parts", "--out", "merged"], { cwd }),
    ];
    expect(runs.map(({ status }) => status)).toEqual([0, 0, 0, 0, 0]);
    const contents = (out) =>
      readdirSync(join(cwd, out, "app")).map((name) => [name, readFileSync(join(cwd, out, "app", name), "utf8")]);
    expect(contents("one").map(([name]) => name)).toEqual(
      expect.arrayContaining(["sweep.csv", "sweep.svg", "sweep-heatmap.svg"]),
    );
    expect(contents("many")).toEqual(contents("one"));
    expect(contents("merged")).toEqual(contents("one"));

    const rows = readCsv(join(cwd, "one/app/sweep.csv"));
    expect(rows.map(({ point }) => point).join()).toBe("today,fixed,0,1,2,3,4,5,6,7,8");
    const invalid = rows.filter(({ status }) => status === "invalid");
    expect(invalid.map((row) => row["hpa.minReplicas"])).toEqual(["11", "11", "11"]);
    expect(invalid[0].problem).toMatch(/below minReplicas/);
    // Every policy met the same messages.
    expect(
      new Set(rows.filter(({ status }) => status !== "invalid").map((row) => row["work.offeredSeconds"])).size,
    ).toBe(1);
  });

  test("resumes what was interrupted, and never reuses the results of a changed file", () => {
    const cwd = folderWith({
      "app.yaml": { ...noisy, load: { file: "load.csv", unit: "/s" }, duration: "2m" },
      "load.csv": "seconds,value\n0,1\n60,2\n",
    });
    const sweep = () => cli(["sweep", "app.yaml", ...VARY, "--jobs", "1", "--outputs", "summary"], { cwd });
    const [saved, unfinished] = ["sweep.jsonl", "sweep.jsonl.unfinished"].map((name) => join(cwd, "out/app", name));
    sweep();
    const whole = readFileSync(saved, "utf8");
    const lines = whole.split("\n");
    rmSync(saved);
    writeFileSync(unfinished, `${lines.slice(0, 5).join("\n")}\n${lines[5].slice(0, 80)}`);
    expect(sweep().stderr).toMatch(/4 of 11 points came from an earlier sweep/);
    expect(readFileSync(saved, "utf8")).toBe(whole);
    expect(existsSync(unfinished)).toBe(false);
    writeFileSync(join(cwd, "load.csv"), "seconds,value\n0,1\n60,3\n");
    expect(sweep().stderr).not.toMatch(/earlier sweep/);
  });

  test("finds the front, and the smallest fixed fleet that keeps up", async () => {
    // 0.45 a second for 10 s each needs 4.5 pods. Four fall behind by 2m13s in the 20 minutes.
    const scenario = steady(
      { minReplicas: 8, metrics: hpa().spec.metrics },
      { load: 0.45, metrics: { depth: { replay: 0 } } },
    );
    const table = tabulate(...(await swept(scenario, ["hpa.minReplicas=3..6"])));
    const [, fixed, ...grid] = table.points;
    expect(fixed.replicas).toBe(5);
    expect(grid.map(({ figures }) => figures["pods.hours"] * 3)).toEqual(
      [3, 4, 5, 6].map((pods) => expect.closeTo(pods, 4)),
    );
    expect(grid.map(({ status }) => status)).toEqual(["fail", "fail", "pass", "pass"]);
    expect(grid.map(({ pareto }) => pareto)).toEqual([true, true, true, false]);
    expect(table.cheapest).toBe(2);
  });

  test("warns that a window gives the autoscaler a behavior", async () => {
    const { warnings } = tabulate(
      ...(await swept(steady(), ["hpa.behavior.scaleDown.stabilizationWindowSeconds=300"])),
    );
    expect(warnings.map(({ code }) => code)).toContain("behavior-added");
  });

  test("takes a misspelt key, or a grid with no valid point, for a mistake", async () => {
    await expect(swept(steady(), ["hpa.taget=1,2"])).rejects.toThrow(/Did you mean "target"/);
    await expect(swept(steady(), ["hpa.minReplicas=11,12"])).rejects.toThrow(/below minReplicas/);
    const [, points] = await swept(steady(), ["hpa.minReplicas=12", "hpa.maxReplicas=11,12"]);
    expect(points.slice(2).map(({ score }) => score !== undefined)).toEqual([false, true]);
  });

  test("claims no waiting in a replay", async () => {
    const replay = { manifests: [hpa()], duration: "10m", metrics: { depth: { replay: 50 } } };
    const table = tabulate(...(await swept(replay, ["hpa.target=10,25"])));
    expect(table.points.slice(2).map(({ figures }) => figures["replicas.final"])).toEqual([5, 2]);
    expect(sweepPage(table).verdict.join(" ")).toMatch(/says nothing of waiting/);
  });
});

describe("merge", () => {
  test("refuses a missing shard, and one of other inputs", async () => {
    const shard = async (index, more = {}) => {
      const [header, points] = await swept(steady({}, more), ["hpa.target=1,2"]);
      const lines = [header, ...points.filter((_, place) => place % 2 === index - 1)];
      return { name: "saved", text: lines.map((line) => JSON.stringify(line)).join("\n") };
    };
    const mergeSaved = (files) => mergeJournals(SAVED_SWEEP, files);
    const [first, second, stranger] = [await shard(1), await shard(2), await shard(2, { load: 0.3 })];
    expect(mergeSaved([second, first]).parts.map(({ part }) => part.point)).toEqual(["today", "fixed", 0, 1]);
    expect(() => mergeSaved([first])).toThrow(/2 of the sweep's 4 points are missing/);
    expect(() => mergeSaved([first, stranger])).toThrow(/not parts of one sweep/);
    expect(() => mergeSaved([{ name: "x", text: first.text.replace('"version":1', '"version":2') }])).toThrow(
      /Upgrade/,
    );
    expect(() => mergeSaved([{ name: "x", text: first.text.replace('"name":"app"', '"name":"../app"') }])).toThrow(
      /not a saved sweep/,
    );
  });
});

test("a saving is paired by seed, and the backtest is in today's row of the CSV", async () => {
  const scenario = steady(
    { minReplicas: 10 },
    { observed: { replicas: 8 }, initialReplicas: 5, cluster: { phases: "aligned", syncPhase: 0 } },
  );
  const [about, points] = await swept(scenario, ["hpa.minReplicas=5"], 2);
  const table = tabulate(about, points);
  expect(table.points[2].saving.mean).toBeCloseTo(0.5, 1);
  const [header, today, , point] = [...sweepCsv(table)]
    .join("")
    .split("\n")
    .map((line) => line.split(","));
  const column = header.indexOf("backtest.replicas.peakError");
  expect([today[column], point[column]]).toEqual(["0.25", ""]);

  // Against 10 and 10, costs of 7 and 11 save a tenth on average, which chance could well explain.
  const costing = (entry, costs) => ({
    ...entry,
    costs,
    score: { ...entry.score, figures: { "pods.hours": (costs[0] + costs[1]) / 2 } },
  });
  const { saving } = tabulate(about, [costing(points[0], [10, 10]), costing(points[2], [7, 11])]).points[1];
  expect([saving.mean, saving.low < 0]).toEqual([0.1, true]);
});

test("a point whose backlog outgrows the simulator has failed, and is not ranked", async () => {
  // The first second brings more than the pods can take, and that is too much on top of the largest backlog.
  const load = [{ spike: { at: "0s", for: "1s", value: 5000 } }];
  const flood = steady(
    { minReplicas: 10 },
    { duration: "20m", load, work: { time: "100ms", concurrency: 8 }, initialReplicas: 10, engine: "exact" },
  );
  const { points, cheapest } = tabulate(...(await swept(flood, ["queue.backlog=0,50000000"])));
  expect(points.at(-1)).toMatchObject({ status: "fail", pareto: false, problem: expect.stringContaining("backlog") });
  expect(cheapest).toBe(0);
});
