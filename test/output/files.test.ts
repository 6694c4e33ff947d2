import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { saveFiles } from "../../src/output/files/folder.js";
import { BIN, cli, folderWith, hpa } from "../support/index.js";

const scenario = {
  manifests: [hpa()],
  duration: "5m",
  load: 1,
  work: { time: { exponential: { mean: "2s" } }, concurrency: 4 },
  metrics: { depth: { measure: "backlog" } },
  expect: ["wait.p99 <= 5m"],
};
const TABLES = ["--outputs", "summary,timeline"];
const TUNE = ["--seeds", "1", "--jobs", "1", "--vary", "hpa.target=8,30", "--outputs", "summary"];
const read = (...path) => fs.readFileSync(join(...path), "latin1");
const contentsOf = (folder) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true })
      .map((name) => [name, fs.statSync(join(folder, name)).isFile() ? read(folder, name) : "a folder"]),
  );

function expectRefusal(args, cwd, reason) {
  const before = contentsOf(cwd);
  expect(cli(args, { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining(reason) });
  expect(contentsOf(cwd)).toEqual(before);
}

describe("an input", () => {
  const replay = (file, more = {}) => ({ manifests: [hpa()], metrics: { depth: { replay: { file, ...more } } } });

  test("with the name of a result is neither deleted nor replaced", () => {
    const depth = "seconds,value\n0,10\n60,30\n";
    const cwd = folderWith({ "s/s.yaml": replay("timeline.csv"), "s/timeline.csv": depth });
    expect(cli(["run", "s/s.yaml", "--out", ".", "--outputs", "summary"], { cwd }).status).toBe(0);
    expect(read(cwd, "s/timeline.csv")).toBe(depth);
    expectRefusal(["run", "s/s.yaml", "--out", "."], cwd, "this command reads it");
  });

  test.each([
    ["a symbolic link", fs.symlinkSync],
    ["a hard link", fs.linkSync],
  ])("that is an earlier result, read through %s, is kept", (_, link) => {
    const cwd = folderWith({ "s.yaml": scenario, "t.yaml": { ...replay("d.csv", { series: "desired" }), name: "s" } });
    cli(["run", "s.yaml", ...TABLES], { cwd });
    link(join(cwd, "out/s/timeline.csv"), join(cwd, "d.csv"));
    expectRefusal(["run", "t.yaml", "--out", "out/../out"], cwd, "this command reads it");
  });

  test("that tune once wrote outlasts a search that finds nothing, and one that finds more", () => {
    const cwd = folderWith({ "s.yaml": scenario, "t.yaml": { ...scenario, name: "s", manifests: "out/s/tuned.yaml" } });
    cli(["tune", "s.yaml", ...TUNE, "--set", "hpa.minReplicas=3"], { cwd });
    const tuned = read(cwd, "out/s/tuned.yaml");
    expect(cli(["tune", "t.yaml", ...TUNE, "--set", "expect=[latency.p99 <= 1s]"], { cwd }).status).toBe(1);
    expect(read(cwd, "out/s/tuned.yaml")).toBe(tuned);
    expectRefusal(["tune", "t.yaml", ...TUNE, "--vary", "hpa.minReplicas=1"], cwd, "this command reads it");
  });

  test("is not made of a result by searching the folder that holds both", () => {
    const cwd = folderWith({ "s.yaml": scenario });
    for (const seed of ["1", "2"]) expect(cli(["run", ".", "--seed", seed, ...TABLES], { cwd }).status).toBe(0);
  });
});

describe("a user's file", () => {
  test.each([
    ["out/index.html", ["run", "s.yaml", "t.yaml"]],
    ["out/t/chart.png", ["test", "s.yaml", "t.yaml", "--outputs", "png"]],
    ["out/s/report.html", ["plan", "s.yaml"]],
    ["out/s/sweep.jsonl.unfinished", ["sweep", "s.yaml", "--vary", "hpa.target=1,2"]],
    ["README.md", ["test", "s.yaml", "--markdown", "README.md"]],
  ])("is not replaced, and nothing is written: %s", (file, args) => {
    expectRefusal(args, folderWith({ "s.yaml": scenario, "t.yaml": scenario, [file]: "mine" }), "did not write it");
  });

  test("is not deleted as an outdated result, even if it began as one", async () => {
    const folder = folderWith({ "chart.png": "mine" });
    await saveFiles(folder, { "edited.csv": "1", "old.csv": "1" });
    fs.appendFileSync(join(folder, "edited.csv"), "2");
    await expect(saveFiles(folder, { "edited.csv": "3" })).rejects.toThrow("has been changed");
    await saveFiles(folder, { "new.csv": "3" }, (name) => /\.(csv|png)$/.test(name));
    expect(fs.readdirSync(folder)).toEqual([".hpa-sim.sha256", "chart.png", "edited.csv", "new.csv"]);
  });

  test("that is a link stays one, and so does the file behind it", async () => {
    const folder = folderWith({ "mine.txt": "mine" });
    fs.symlinkSync("mine.txt", join(folder, "a.txt"));
    await expect(saveFiles(folder, { "a.txt": "new" })).rejects.toThrow("symbolic link");
    expect(contentsOf(folder)).toEqual({ "a.txt": "mine", "mine.txt": "mine" });
  });

  test("that is empty, or an earlier report, can take a test's report", () => {
    const cwd = folderWith({ "s.yaml": scenario, "step-summary": "" });
    const args = ["test", "s.yaml", "--markdown", "step-summary", "--junit", "a.xml", ...TABLES];
    expect(cli(args, { cwd }).status).toBe(0);
    expect(cli([...args, "--set", "expect=[replicas.max <= 0]"], { cwd }).status).toBe(1);
    expect([read(cwd, "step-summary"), read(cwd, "a.xml")].map((text) => /FAIL|<failure/.test(text))).toEqual([
      true,
      true,
    ]);
  });
});

test("a file that no list of checksums names is the user's, whatever it holds", () => {
  const cwd = folderWith({ "s.yaml": { ...scenario, name: "small" } });
  expect(cli(["run", "s.yaml", ...TABLES], { cwd }).status).toBe(0);
  fs.rmSync(join(cwd, "out/small/.hpa-sim.sha256"));
  expect(cli(["run", "s.yaml", ...TABLES, "--seed", "2"], { cwd }).stderr).toContain("hpa-sim did not write it");
});

describe("a folder keeps all its old files", () => {
  test("if a write fails, or a file is in the way", async () => {
    const folder = folderWith({ "mine.txt": "mine" });
    await saveFiles(folder, { "index.txt": "old", "a.txt": "old" });
    const before = contentsOf(folder);
    function* fillsTheDisk() {
      yield "new";
      throw Object.assign(new Error("full"), { code: "ENOSPC", syscall: "write" });
    }
    await expect(saveFiles(folder, { "index.txt": "new", "a.txt": fillsTheDisk() })).rejects.toThrow("disk is full");
    await expect(saveFiles(folder, { "a.txt": "new", "mine.txt": "new" })).rejects.toThrow("did not write it");
    expect(contentsOf(folder)).toEqual(before);
  });

  test("if a folder has the name of a result", () => {
    const cwd = folderWith({ "s.yaml": scenario });
    cli(["run", "s.yaml", ...TABLES], { cwd });
    fs.mkdirSync(join(cwd, "out/s/report.html"));
    expectRefusal(["run", "s.yaml", "--seed", "2"], cwd, "it is a folder");
  });
});

describe("a folder has only whole files, and the next command knows them for its own", () => {
  test.each(["SIGTERM", "SIGKILL"])("after %s between two files", (signal) => {
    const preload = `import fs from "node:fs"; const { rename } = fs;
      fs.rename = (from, to, done) => {
        if (!to.endsWith("summary.json")) return rename(from, to, done);
        process.kill(process.pid, "${signal}");
        setTimeout(() => {}, 60_000);
      };`;
    const cwd = folderWith({ "s.yaml": scenario, "fault.mjs": preload });
    const run = (seed, out, env = {}) => cli(["run", "s.yaml", "--seed", seed, "--out", out, ...TABLES], { cwd, env });
    run("1", "out");
    run("2", "new");
    const old = read(cwd, "out/s/summary.json");
    const { status, stderr } = run("2", "out", { NODE_OPTIONS: `--import ${pathToFileURL(join(cwd, "fault.mjs"))}` });
    expect([status, stderr.includes("some may be of an earlier run")]).toEqual([null, signal === "SIGTERM"]);
    expect([read(cwd, "out/s/summary.json"), read(cwd, "out/s/timeline.csv")]).toEqual([
      old,
      read(cwd, "new/s/timeline.csv"),
    ]);
    expect(run("2", "out").status).toBe(0);
    expect(contentsOf(join(cwd, "out/s"))).toMatchObject(contentsOf(join(cwd, "new/s")));
  });

  test("if several commands write to it at once", async () => {
    const cwd = folderWith({ "s.yaml": scenario });
    const run = (seed) => spawn(process.execPath, [BIN, "run", "s.yaml", "--seed", seed, ...TABLES], { cwd });
    const ends = await Promise.all(["1", "2", "3"].map((seed) => once(run(seed), "exit")));
    expect(ends.map(([status]) => status)).toEqual([0, 0, 0]);
    await saveFiles(join(cwd, "out/s"), {}, (name) => !name.startsWith("."));
    expect(fs.readdirSync(join(cwd, "out/s"))).toEqual([]);
  });
});
