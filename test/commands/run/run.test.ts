import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { averageValue, BIN, cli, folderWith, hpa, ROOT, readCsv, readJson } from "../../support/index.js";

const depth = "timestamp,value\n2026-03-02T09:00:00Z,10\n2026-03-02T09:01:00Z,80\n2026-03-02T09:02:00Z,80\n";
const scenario = {
  manifests: [hpa()],
  duration: "10m",
  load: 3,
  work: { time: { exponential: { mean: "1s" } } },
  metrics: { depth: { measure: "backlog" } },
};
const TABLES = ["--outputs", "summary,timeline,decisions,pods"];
const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

describe("the quick form", () => {
  test("writes every output, with figures that add up", () => {
    const cwd = folderWith({ "hpa.yaml": hpa(), "depth.csv": depth });
    const { status, stdout, stderr } = cli(
      ["run", "--manifest", "hpa.yaml", "--metric", "depth.csv", "--set", "cluster.phases=aligned"],
      { cwd },
    );
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toContain("app: replay of 3m");
    expect(readdirSync(join(cwd, "out/app"))).toEqual([
      ".hpa-sim.sha256",
      "chart.svg",
      "chart.vl.json",
      "decisions.csv",
      "pods.csv",
      "report.html",
      "summary.json",
      "timeline.csv",
    ]);

    // One pod for 60 s, four for 15 s, then eight for 105 s.
    const summary = readJson(join(cwd, "out/app/summary.json"));
    expect(summary).toMatchObject({
      mode: "replay",
      replicas: { min: 1, max: 8, final: 8, changes: 2 },
      pods: { started: 7, killed: 0 },
    });
    expect(summary.pods.hours).toBeCloseTo(960 / 3600, 5);
    expect(summary.wait).toBeUndefined();
    expect(readCsv(join(cwd, "out/app/timeline.csv"))[5]).toMatchObject({
      seconds: "75",
      time: "2026-03-02T09:01:15Z",
      target: "app",
      desired: "8",
      starting: "7",
      ready: "1",
      "metric:depth": "80",
    });
    const decisions = readCsv(join(cwd, "out/app/decisions.csv"));
    expect(decisions[4]).toMatchObject({
      ratio: "8",
      proposed: "8",
      desired: "4",
      ScalingLimited: "ScaleUpLimit",
      reason: expect.stringContaining("at most double"),
    });
    expect(decisions[0].reason).toContain("within tolerance");
    expect(readCsv(join(cwd, "out/app/pods.csv"))[1]).toMatchObject({
      createdAtSeconds: "60",
      readyAtSeconds: "90",
      goneAtSeconds: "",
    });
  });

  test("takes a file for each metric, and a manifest on standard input", () => {
    const cwd = folderWith({ "a.csv": depth, "b.csv": depth });
    const input = stringify(hpa({ metrics: [averageValue(40, "a"), averageValue(20, "b")] }));
    const run = (...metrics) =>
      cli(
        [
          "run",
          "--manifest",
          "-",
          ...metrics.flatMap((metric) => ["--metric", metric]),
          "--json",
          "--outputs",
          "summary",
        ],
        { cwd, input },
      );
    expect(JSON.parse(run("a=a.csv", "b=b.csv").stdout).replicas.final).toBe(4);
    expect(run("a.csv")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--metric a=FILE --metric b=FILE"),
    });
  });
});

test("the same input gives the same bytes, and another seed others", () => {
  const cwd = folderWith({ "s.yaml": scenario });
  const outputs = (out, seed) => {
    cli(["run", "s.yaml", "--out", out, "--seed", seed, ...TABLES], { cwd });
    return contentsOf(join(cwd, out, "s"));
  };
  const first = outputs("a", "7");
  expect(outputs("b", "7")).toEqual(first);
  expect(outputs("c", "8")["timeline.csv"]).not.toEqual(first["timeline.csv"]);
});

test("--seeds gives the mean of the single runs, and Student's interval", () => {
  const cwd = folderWith({ "s.yaml": scenario });
  const summary = (...flags) =>
    JSON.parse(cli(["run", "s.yaml", "--json", "--outputs", "summary", ...flags], { cwd }).stdout);
  const [a, b] = ["1", "2"].map((seed) => summary("--seed", seed).work.arrived);
  const { work, intervals } = summary("--seeds", "2");
  expect(work.arrived).toBe((a + b) / 2);
  // With one degree of freedom, t is Cauchy's distribution.
  expect(intervals["work.arrived"].high).toBeCloseTo(
    (a + b) / 2 + (Math.tan(0.475 * Math.PI) * Math.abs(a - b)) / 2,
    3,
  );
});

test("a folder means its scenarios, which cannot share a name", () => {
  const cwd = folderWith({ "t/a.yaml": scenario, "t/deep/b.yml": scenario, "t/hpa.yaml": hpa(), "u/A.yaml": scenario });
  expect(
    JSON.parse(cli(["run", "t", "--json", "--outputs", "summary"], { cwd }).stdout).map(({ name }) => name),
  ).toEqual(["a", "b"]);
  expect(cli(["run", "t", "u", "--out", "other"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("would share one output folder"),
  });
  expect(existsSync(join(cwd, "other"))).toBe(false);
});

describe("outputs are safe", () => {
  test("bad input is exit 2, with no stack trace, and leaves earlier results alone", () => {
    const cwd = folderWith({ "s.yaml": scenario });
    cli(["run", "s.yaml", ...TABLES], { cwd });
    const before = contentsOf(join(cwd, "out/s"));
    for (const flags of [
      ["--set", "duration=never"],
      ["--seed", "x"],
      ["--outputs", "sumary"],
      ["--frobnicate"],
      ["--set", "expect=[wait.p98 < 1]"],
    ]) {
      const { status, stdout, stderr } = cli(["run", "s.yaml", ...flags], { cwd });
      expect([status, stdout]).toEqual([2, ""]);
      expect(stderr).not.toMatch(/^\s+at /m);
    }
    expect(contentsOf(join(cwd, "out/s"))).toEqual(before);
  });

  test("files of another run do not stay beside a new summary, and the user's own do", () => {
    const cwd = folderWith({ "s.yaml": scenario, "out/s/notes.txt": "mine" });
    cli(["run", "s.yaml", ...TABLES], { cwd });
    cli(["run", "s.yaml", "--seed", "2", "--outputs", "summary"], { cwd });
    expect(readdirSync(join(cwd, "out/s"))).toEqual([".hpa-sim.sha256", "notes.txt", "summary.json"]);
  });

  test("names stay text in CSV cells and on the terminal", () => {
    const name = "=cmd()\u001b[2J";
    const cwd = folderWith({
      "s.yaml": { ...scenario, manifests: [hpa({}, name), hpa({}, "b")], targets: [name, "b"] },
    });
    const { stdout, stderr } = cli(["run", "s.yaml", ...TABLES], { cwd });
    expect(stdout).toContain("=cmd()");
    expect(stdout + stderr).not.toContain("\u001b");
    for (const file of ["timeline", "decisions", "pods"])
      expect(readCsv(join(cwd, `out/s/${file}.csv`))[0].target).toBe(`'${name}`);
  });

  test.skipIf(process.platform === "win32")("a closed pipe is no error", () => {
    const cwd = folderWith({ "s.yaml": scenario });
    const script = 'set -o pipefail; "$0" "$1" run s.yaml --json --outputs summary | true';
    expect(spawnSync("bash", ["-c", script, process.execPath, BIN], { cwd, encoding: "utf8" })).toMatchObject({
      status: 0,
      stderr: expect.not.stringContaining("EPIPE"),
    });
  });
});

test("inspect describes a file, and prints it as it was read", () => {
  const formats = join(ROOT, "test/fixtures/formats");
  expect(cli(["inspect", "grafana-excel-utf16.csv", "--csv"], { cwd: formats }).stdout).toBe(
    readFileSync(join(formats, "plain.csv"), "utf8"),
  );
  expect(cli(["inspect", "cloudwatch-get-metric-data.json"], { cwd: formats }).stdout).toMatch(/CloudWatch.*3,?100/s);
});
