// A verdict must be true, and a result must not be lost or left stale.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scaledObject } from "../models/support.js";
import { averageValue, cli, deployment, folderWith, hpa, readCsv, readJson } from "../support/index.js";

const base = {
  manifests: ["hpa.yaml"],
  duration: "5m",
  pods: { startup: "10s" },
  load: 1,
  work: { time: "2s" },
  metrics: { depth: { measure: "backlog" } },
  expect: ["wait.p99 <= 30s"],
};

/** A folder with a scenario, and a way to run a command on it. */
function project(changes = {}, files = {}) {
  const own = { "hpa.yaml": hpa({ minReplicas: 2, metrics: [averageValue(2)] }), "s.yaml": { ...base, ...changes } };
  const cwd = folderWith({ ...own, ...files });
  const quick = (command) => (["sweep", "tune", "plan"].includes(command) ? ["--jobs", "1", "--seeds", "1"] : []);
  const run = (command, ...args) =>
    cli([command, "s.yaml", "--outputs", "summary", ...quick(command), ...args], { cwd });
  return { cwd, run, out: (name) => join(cwd, "out/s", name) };
}

describe("test", () => {
  test.each(["waitMax", "latencyMax"])("fails a bound on %s when nothing is ever started", (column) => {
    const { run } = project({
      cluster: { phases: "aligned" },
      events: [{ at: "1m", setReplicas: 0 }],
      expect: [{ always: `${column} <= 30s` }],
    });
    expect(run("test")).toMatchObject({ status: 1, stdout: expect.stringMatching(/at 1m(30|45)s/) });
  });

  test("keeps --set hpa. off the baseline, and says when the workload is on both sides", () => {
    const { run } = project(
      { manifests: ["hpa.yaml", "app.yaml"], expect: ["pods.hours <= baseline * 1.1"] },
      { "app.yaml": deployment() },
    );
    const whole = ["--baseline", "hpa.yaml", "--baseline", "app.yaml"];
    expect(run("test", ...whole, "--set", "hpa.minReplicas=10").status).toBe(1);
    expect(run("test", ...whole)).toMatchObject({ status: 0, stderr: expect.not.stringContaining("shared-workload") });
    expect(run("test", "--baseline", "hpa.yaml").stderr).toContain("shared-workload");
  });

  test("under stress keeps the manifest's warnings, and a bound on one cause of failure frees no other", () => {
    const { run } = project(
      { service: {}, expect: ["work.failedBy.timedOut == 0"] },
      { "typo.yaml": hpa({ behaviour: {} }) },
    );
    const { stdout, stderr } = run("test", "--stress", "deploy", "--manifest", "typo.yaml");
    expect([stdout, stderr]).toEqual([
      expect.stringContaining("work.failed <= 0"),
      expect.stringContaining("dropped-field"),
    ]);
  });

  test("picks its own autoscaler out of a whole chart, and tells CI of lost work and of refused input", () => {
    const { cwd, run } = project({ load: 50, service: {} }, { "other.yaml": hpa({}, "other") });
    const junit = () => readFileSync(join(cwd, "j.xml"), "utf8");
    expect(
      run(
        "test",
        "--manifest",
        "other.yaml",
        "--manifest",
        "hpa.yaml",
        "--set",
        "expect=[replicas.min == 2]",
        "--junit",
        "j.xml",
      ).status,
    ).toBe(0);
    expect(junit()).toMatch(/<system-err>.*unchecked-loss: work.failed is/s);
    expect(run("test", "--set", "pods.startp=1", "--junit", "j.xml").status).toBe(2);
    expect(junit()).toMatch(/errors="1".*startp/s);
  });

  test("of a folder passes over no would-be scenario in silence", () => {
    const { manifests, ...bare } = base;
    const inFolder = (files) => cli(["test", ".", "--outputs", "summary"], { cwd: project({}, files).cwd });
    expect(inFolder({ "b.yaml": { ...bare, manifest: manifests } }).status).toBe(2);
    const { status, stderr } = inFolder({ "c.yaml": bare, "d.json": JSON.stringify(base) });
    expect([status, stderr.match(/skipped-file/g).length]).toEqual([0, 2]);
  });
});

describe("plan", () => {
  const needed = ({ stdout }) => JSON.parse(stdout).load.needed;

  test("finds the fleet that gives a burst a slot for each message", () => {
    const { run } = project({ duration: "2m", load: { burst: { at: "1m", count: 50 } }, expect: ["wait.max <= 1s"] });
    expect(needed(run("plan", "--load", "2x", "--json"))).toMatchObject({ minReplicas: 100, confirmed: true });
  });

  test("names the limit behind a cap on the fleet, and starts slower work on more pods", () => {
    // Ten pods of one slot complete 5 a second: 5 times this load, or 3.33 times if the work is half as slow again.
    const steady = {
      arrivals: "even",
      initialReplicas: 3,
      duration: "20m",
      expect: ["wait.max <= 5s", "pods.hours <= 2"],
    };
    const { run } = project(steady, { "hpa.yaml": hpa({ minReplicas: 3, metrics: [averageValue(0.5)] }) });
    const { failure, uncapped, binding, guesses } = JSON.parse(run("plan", "--json").stdout);
    expect([failure.expectations[0].key, binding]).toEqual(["pods.hours", ["maximum"]]);
    const slower = guesses.find(({ input, factor }) => input === "work.time" && factor > 1);
    expect([uncapped.holdsAt / 5, slower.holdsAt / 3.33]).toEqual([expect.closeTo(1, 1), expect.closeTo(1, 1)]);
  });

  test("sizes for a bound on a metric, and refuses to size for nothing", () => {
    const { run } = project({ duration: "3m", expect: [{ always: "metric:depth <= 100" }] });
    // Twenty slots are busy on average.
    expect(needed(run("plan", "--load", "10x", "--json")).maxReplicas).toBeGreaterThanOrEqual(20);
    expect(run("plan", "--load", "2x", "--set", "expect=[pods.hours <= 9]").status).toBe(2);
  });
});

describe("tune", () => {
  test("warns when only losses are bounded, refuses to cut the load, and names what --set changed", () => {
    const { run } = project({ expect: ["work.interrupted == 0"] });
    const { stdout, stderr } = run("tune", "--vary", "hpa.target=2", "--set", "hpa.maxReplicas=50");
    expect(stderr).toContain("unbounded-wait");
    expect(stdout).toContain("with maxReplicas from --set changed");
    expect(run("tune", "--vary", "loadScale=0.1,1").status).toBe(2);
  });

  test("that finds nothing removes its old report, and not the manifest that it read", () => {
    const { run, out } = project();
    run("tune", "--vary", "hpa.target=2,4", "--set", "hpa.maxReplicas=33", "--outputs", "report");
    run("run");
    expect(existsSync(out("report.html"))).toBe(true);
    const hopeless = ["--manifest", "out/s/tuned.yaml", "--set", "expect=[replicas.max <= 1]"];
    expect(run("tune", "--vary", "hpa.target=2,4", ...hopeless).status).toBe(1);
    expect(["report.html", "tuned.yaml"].map((name) => existsSync(out(name)))).toEqual([false, true]);
  });

  test("keeps every kind of credential out of its report", () => {
    const metadata = {
      host: "https://s3cr3t@mq.example/",
      dsn: "s3cr3t",
      key: "s3cr3t",
      url: "https://a.example/?key=s3cr3t",
    };
    const { run, out } = project(
      { metrics: {} },
      { "hpa.yaml": scaledObject([{ type: "rabbitmq", metadata }], { minReplicaCount: 5 }) },
    );
    run("tune", "--vary", "hpa.target=1,2", "--outputs", "report");
    const report = readFileSync(out("report.html"), "utf8");
    expect([report.includes("rabbitmq"), report.includes("s3cr3t")]).toEqual([true, false]);
  });
});

describe("sweep", () => {
  test("names no winner among different loads, or with nothing expected", () => {
    const { run, out } = project();
    run("sweep", "--vary", "loadScale=0.5,1");
    expect(readJson(out("sweep.json")).cheapest).toBeNull();
    run("sweep", "--vary", "cluster.version=1.29,1.30", "--set", "expect=null");
    expect(readJson(out("sweep.json")).cheapest).toBeNull();
    expect(readCsv(out("sweep.csv")).at(-1)).toMatchObject({ "cluster.version": "1.30", status: "unjudged" });
  });

  test("is not replaced by a merge of older shards", () => {
    const { cwd, run } = project();
    run("sweep", "--vary", "hpa.target=2,4", "--shard", "1/1");
    run("sweep", "--vary", "hpa.target=2,4", "--set", "load=6");
    const { status, stderr } = cli(["merge", "out/s"], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringContaining("different-sweeps")]);
  });
});

test("compare's headline finds a difference outside its chief figures", () => {
  const { run } = project({ load: 0.2, initialReplicas: 10 });
  const { stdout } = run("compare", "--set", "hpa.minReplicas=10", "--with", "work.time=10s");
  expect(stdout.split("\n")[0]).toContain("raises latency p99 from 2s to 10s");
});

test("a run leaves a chart that the user has saved beside its own", () => {
  const { run, out } = project();
  run("run");
  writeFileSync(out("chart-before.svg"), "mine");
  run("run", "--seed", "2");
  expect(existsSync(out("chart-before.svg"))).toBe(true);
});
