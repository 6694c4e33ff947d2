import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadScenario } from "../../src/index.js";
import { Progress } from "../../src/output/progress.js";
import { Pool } from "../../src/trials/pool.js";
import { Runner } from "../../src/trials/runner.js";
import { runTrial } from "../../src/trials/trial.js";
import { cli, folderWith } from "../support/index.js";
import { steady } from "../support/steady.js";

const QUIET = ["--outputs", "summary"];

test("a trial is the same on a worker as on the main thread", async () => {
  const pool = new Pool(3);
  const scenarioOf = (index) =>
    loadScenario(steady({ maxReplicas: 200 }, { arrivals: "poisson", load: 10 + index, expect: ["wait.max < 5s"] }));
  const tasks = Array.from({ length: 6 }, (_, index) => ({
    scenario: scenarioOf(index),
    seedIndex: 1,
    keep: "detail",
    causes: true,
  }));
  const expected = tasks.map((task) => runTrial(task));
  try {
    // Workers join only once the main thread has had enough to do.
    for (let rounds = 0; rounds < 2; rounds += +((await pool.workers)?.completed > 1))
      expect(await Promise.all(tasks.map((task) => new Runner(pool).run(task)))).toEqual(expected);
  } finally {
    await pool.close();
  }
});

describe("one scenario that cannot be judged spoils no other", () => {
  const files = {
    "a.yaml": steady({}, { name: "a" }),
    "b.yaml": steady({}, { name: "b", load: 0 }),
    "c.yaml": steady({}, { name: "c", expect: ["wait.max < 0s"] }),
    "d.yaml": steady({}, { name: "d", pods: { startp: 1 } }),
  };

  test("in the text, JUnit and Markdown", () => {
    const cwd = folderWith(files);
    const { status, stdout } = cli(["test", ".", "--junit", "r.xml", "--markdown", "r.md", ...QUIET], { cwd });
    expect(status).toBe(2);
    expect(stdout).toMatch(/^a: .*pass.*b: could not be judged.*FAIL.*d\.yaml: could not be judged/s);
    expect(stdout).toContain("1 passed, 1 failed, 2 scenarios could not be judged");
    expect(readFileSync(join(cwd, "r.xml"), "utf8")).toContain('name="hpa-sim" tests="4" failures="1" errors="2"');
    expect(readFileSync(join(cwd, "r.md"), "utf8")).toMatch(/\| pass \| a .*ERROR\*\* \| b .*FAIL\*\* \| c /s);
  });

  test("in JSON", () => {
    const { status, stdout } = cli(["test", ".", "--json", ...QUIET], { cwd: folderWith(files) });
    const { scenarios, ...counts } = JSON.parse(stdout);
    expect([status, counts]).toEqual([2, { passed: 1, failed: 1, errors: 2 }]);
    expect(scenarios.map(({ errors }) => errors?.[0].code)).toEqual([
      undefined,
      "invalid-expectation",
      undefined,
      "unknown-key",
    ]);
  });
});

test("later seeds draw on the plausible values, and the command of a failure replays them", () => {
  const plausible = [{ "work.time": "8s" }, { "work.time": "14s" }];
  const more = {
    plausible,
    calibration: { fit: "rough" },
    initialReplicas: 4,
    expect: ["latency.p50 <= 12s"],
  };
  const cwd = folderWith({ "s.yaml": steady({ minReplicas: 4 }, more) });
  const { status, stdout, stderr } = cli(["test", "s.yaml", "--seeds", "3", ...QUIET], { cwd });
  expect(status, stderr).toBe(1);
  expect(stdout).toMatch(/latency\.p99 8s to 14s.*the fit is rough/s);
  const replay = /replay: hpa-sim (.*)/.exec(stdout)[1];
  expect(replay).toBe("test s.yaml --set work.time=14s --seed 3");
  expect(cli([...replay.split(" "), ...QUIET], { cwd }).status).toBe(1);
});

test("a log is told how long the work will take, and now and then how far it is", () => {
  const linesOf = (seconds) => {
    const [lines, clock] = [[], { now: 0 }];
    const progress = new Progress("app", { isTTY: false, write: (line) => lines.push(line) }, () => clock.now);
    for (; clock.now < seconds * 1000; clock.now += 500) progress.update(clock.now / 1000 / seconds);
    return lines;
  };
  expect(linesOf(8)).toEqual([]);
  expect(linesOf(80)).toEqual([
    "app: this will take about 1m20s.\n",
    "app: 41% done, about 45s left.\n",
    "app: 78% done, about 15s left.\n",
  ]);
});

test("an estimate that a slow start made far too long is corrected within seconds", () => {
  const [lines, clock] = [[], { now: 0 }];
  const progress = new Progress("app", { isTTY: false, write: (line) => lines.push(line) }, () => clock.now);
  for (; clock.now <= 9000; clock.now += 500)
    progress.update(clock.now <= 3000 ? clock.now / 300_000 : (clock.now - 2800) / 20_000);
  expect(lines).toEqual(["app: this will take about 5m.\n", "app: 26% done, about 20s left.\n"]);
});
