import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { defaultGrids } from "../../../src/commands/tune/default-grid.js";
import { tunePage } from "../../../src/commands/tune/page.js";
import { tune } from "../../../src/commands/tune/tune.js";
import { readAxes } from "../../../src/trials/grid.js";
import { runTrial } from "../../../src/trials/trial.js";
import { averageValue, cli, folderWith, hpa } from "../../support/index.js";
import { inline, steady, variantsOf } from "../../support/steady.js";

const tuned = (scenario, vary, set = {}) =>
  tune(variantsOf(scenario, set), inline(), { axes: readAxes(vary), seeds: 2, guards: [] });
/** The metric never asks for a pod, so the minimum is the fleet. The load needs 4.5 pods. */
const byMinimum = steady({ minReplicas: 8 }, { load: 0.45, metrics: { depth: { replay: 0 } } });

describe("tune", () => {
  test("finds the fewest pods that keep up, the saving and the safe range", async () => {
    const { outcome, best, ranges } = await tuned(byMinimum, ["hpa.minReplicas=1..10"]);
    expect(outcome).toBe("change");
    expect(best.changes).toEqual([{ key: "hpa.minReplicas", from: 8, to: 5 }]);
    expect(best.saving).toBeCloseTo(3 / 8, 4);
    expect(ranges[0].safe.map(({ value }) => value)).toEqual([5, 6, 7]);
    expect(ranges[0].unsafe.map(({ value }) => value)).toEqual([4]);
  });

  test("says when the winner has no room on either side", async () => {
    const tuning = await tuned(byMinimum, ["hpa.minReplicas=4..6"], { "expect[1]": "replicas.max <= 5" });
    expect(tunePage(tuning).verdict.join(" ")).toMatch(/no margin: .* its minReplicas failed/);
  });

  test("changes nothing that makes no difference, and keeps today's policy if it is the cheapest", async () => {
    const { best } = await tuned(byMinimum, ["hpa.target=1..4", "hpa.minReplicas=4..8"]);
    expect(best.settings).toEqual({ "hpa.minReplicas": 5 });
    expect((await tuned(byMinimum, ["hpa.minReplicas=9,10"])).outcome).toBe("keep");
  });

  test("saves no money by killing work, unless expect allows it", async () => {
    // Jobs of 8 minutes on a metric that falls to 0 once they are taken: a window of 5 minutes kills them.
    const scenario = steady(
      { metrics: [averageValue("500m")], behavior: { scaleDown: { stabilizationWindowSeconds: 900 } } },
      {
        load: { burst: { at: "1m", count: 4 } },
        work: { time: "8m" },
        duration: "40m",
        metrics: { depth: { measure: "visible" } },
        expect: ["wait.max <= 5m"],
      },
    );
    const key = "hpa.behavior.scaleDown.stabilizationWindowSeconds";
    const guarded = await tuned(scenario, [`${key}=300,600,900`]);
    expect(guarded.best.settings).toEqual({ [key]: 600 });
    expect(guarded.ranges[0].unsafe[0].why).toMatch(/more work.interrupted than today/);
    const allowed = await tuned(scenario, [`${key}=300,600,900`], {
      "expect[1]": "work.interrupted <= 100",
      duration: "8m",
    });
    expect(allowed.best.settings).toEqual({ [key]: 300 });
  });

  test("gives only what holds on seeds that the search did not see, whatever the threads", () => {
    const noisy = {
      ...byMinimum,
      arrivals: "poisson",
      work: { time: { exponential: { mean: "10s" } } },
      expect: ["wait.max <= 30s"],
    };
    const cwd = folderWith({ "app.yaml": noisy });
    const run = (jobs) =>
      cli(
        [
          "tune",
          "app.yaml",
          "--vary",
          "hpa.minReplicas=1..10",
          "--guards",
          "none",
          "--seeds",
          "1",
          "--jobs",
          jobs,
          "--json",
          "--outputs",
          "summary",
        ],
        { cwd },
      );
    const [one, two] = [run("1"), run("2")];
    expect(two.stdout).toBe(one.stdout);
    const pods = JSON.parse(one.stdout).best.settings["hpa.minReplicas"] ?? 8;
    const status = (count) =>
      cli(["test", "app.yaml", "--set", `hpa.minReplicas=${count}`, "--seeds", "6", "--outputs", "summary"], { cwd })
        .status;
    expect([status(pods - 1), status(pods)]).toEqual([1, 0]);
  });

  test("exits 1 when nothing passes, says how near it came, and leaves no manifest", () => {
    const cwd = folderWith({ "app.yaml": byMinimum });
    cli(
      ["tune", "app.yaml", "--vary", "hpa.minReplicas=6", "--guards", "none", "--jobs", "1", "--outputs", "summary"],
      { cwd },
    );
    expect(existsSync(join(cwd, "out/app/tuned.yaml"))).toBe(true);
    const args = ["--vary", "hpa.minReplicas=1..4", "--set", "hpa.minReplicas=2", "--jobs", "1", "--outputs", "chart"];
    const { status, stdout } = cli(["tune", "app.yaml", ...args], { cwd });
    expect(status).toBe(1);
    expect(stdout).toMatch(/no policy that was tried meets wait.max <= 60s\nNearest: minReplicas 4: .* \(2m1\ds\)/);
    expect(existsSync(join(cwd, "out/app/tuned.yaml"))).toBe(false);
  });

  test("writes the user's file back with one line changed", () => {
    const manifest = `# Ours.\napiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {name: app}\nspec:\n    scaleTargetRef: {kind: Deployment, name: app}\n    minReplicas: 8   # for now\n    maxReplicas: 10\n`;
    const cwd = folderWith({
      "hpa.yaml": manifest,
      "app.yaml": { ...byMinimum, manifests: ["hpa.yaml"], metrics: { cpu: { replay: 0, recordedReplicas: 1 } } },
    });
    expect(
      cli(
        [
          "tune",
          "app.yaml",
          "--vary",
          "hpa.minReplicas=4..6",
          "--guards",
          "none",
          "--jobs",
          "1",
          "--outputs",
          "summary",
        ],
        { cwd },
      ).status,
    ).toBe(0);
    expect(readFileSync(join(cwd, "out/app/tuned.yaml"), "utf8")).toBe(manifest.replace(": 8 ", ": 5 "));
  });

  test("needs a closed loop, and says why", async () => {
    const replay = { manifests: [hpa()], duration: "10m", metrics: { depth: { replay: 50 } } };
    await expect(tuned(replay, ["hpa.target=1,2"])).rejects.toThrow(/result of the old policy/);
  });

  test("with no expectation, keeps the service as it is today", async () => {
    const { objectivesStated, best, today } = await tuned({ ...byMinimum, expect: [] }, ["hpa.minReplicas=1..10"]);
    expect([objectivesStated, best.settings]).toEqual([false, { "hpa.minReplicas": 5 }]);
    expect(best.figures["latency.p95"]).toBeLessThan(1.05 * today.figures["latency.p95"]);
  });

  test("by default can leave each setting as it is, and never takes the second pod away", () => {
    const [axes] = defaultGrids(variantsOf(steady({ minReplicas: 3, metrics: [averageValue(10)] })).today);
    expect(axes.map(({ values }) => values.filter((value) => value === undefined).length)).toEqual([1, 1, 1, 1, 1]);
    expect(axes[1].values[0]).toBe(2);
  });
});

describe("stopping early", () => {
  const { today: scenario } = variantsOf(
    steady(
      { maxReplicas: 4 },
      { arrivals: "poisson", load: [{ constant: 0.1 }, { spike: { at: "2m", for: "2m", value: 1 } }] },
    ),
  );
  const { figures } = runTrial({ scenario, seedIndex: 0 });

  test.each(["wait.p50", "wait.p95", "wait.p99", "wait.max", "latency.p95", "pods.hours", "replicas.max"])(
    "on %s stops a lost run, and never one that ends on its bound",
    (key) => {
      const run = (value) => runTrial({ scenario, seedIndex: 0, ceilings: [{ key, value }] });
      expect(run(figures[key]).figures).toEqual(figures);
      expect(run(figures[key] / 2).share).toBeLessThan(0.75);
    },
  );
});
