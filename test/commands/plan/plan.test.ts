import { describe, expect, test } from "vitest";
import { limitsOf } from "../../../src/commands/plan/limits.js";
import { plan } from "../../../src/commands/plan/plan.js";
import { planVerdict } from "../../../src/commands/plan/verdict.js";
import { averageValue, cli, deployment, folderWith, hpa, run } from "../../support/index.js";
import { inline, steady, variantsOf } from "../../support/steady.js";

const planned = (scenario, load = undefined) => plan(variantsOf(scenario), inline(), { seeds: 1, load });

/** A load that needs 2 pods, and from 5m on 10, with every limit present and none of them near. */
function roomy(spec = {}) {
  const behavior = { scaleUp: { policies: [{ type: "Pods", value: 100, periodSeconds: 15 }] } };
  return steady(
    {},
    {
      manifests: [
        hpa({ minReplicas: 3, maxReplicas: 300, metrics: [averageValue("800m")], behavior, ...spec }),
        deployment(),
      ],
      duration: "12m",
      load: [{ constant: 0.1 }, { step: { at: "5m", value: 0.4 } }],
      work: { time: "20s", ceiling: 100 },
      pods: { startup: "5s" },
      queue: { visibilityTimeout: "none" },
      cluster: { nodes: { cpu: 10, memory: "100Gi", max: 40, startup: "5s" } },
      metrics: { depth: { measure: "backlog", via: { delay: "5s" } } },
    },
  );
}

describe("plan names the bottleneck", () => {
  const slowly = { scaleUp: { policies: [{ type: "Pods", value: 1, periodSeconds: 60 }] } };
  test.each([
    ["maximum", { "hpa.maxReplicas": 15 }],
    ["rate-policy", { "hpa.behavior": slowly }],
    ["metric-delay", { "metrics.depth.via.delay": "2m" }],
    ["start-up", { "pods.startup": "2m" }],
    ["nodes", { "cluster.nodes.max": 2 }],
    ["node-start-up", { "cluster.nodes.startup": "5m" }],
    ["ceiling", { "work.ceiling": 0.75 }],
    ["quota", { events: [{ at: 0, quota: 15 }] }],
  ])("%s", async (limit, set) => {
    const variants = variantsOf(roomy(), set);
    expect(limitsOf(variants.loaded).length).toBeGreaterThanOrEqual(7);
    expect((await plan(variants, inline(), { seeds: 1 })).binding).toEqual([limit]);
  });

  test("partitions", async () => {
    // Twenty pods would carry 10x, and only ten of them get a partition.
    const { binding, holdsAt } = await planned(
      steady({ minReplicas: 20, maxReplicas: 20 }, { queue: { partitions: 10 } }),
    );
    expect(binding).toEqual(["partitions"]);
    expect(holdsAt).toBeLessThan(5.3);
  });

  test("both, where two stand at the same level", async () => {
    const { binding } = await planned(steady({}, { events: [{ at: 0, quota: 10 }] }));
    expect(binding).toEqual(["maximum", "quota"]);
  });

  test("none, where no lifting helps", async () => {
    const result = await planned(steady({}, { expect: ["latency.max <= 9s"] }), 2);
    expect(result).toMatchObject({ holdsAt: null, binding: [], load: { needed: null } });
    expect(Object.values(planVerdict(result)).flat().join("\n")).toMatch(
      /Lifting every stated limit gains little.*No fleet of up to 20 pods/s,
    );
  });
});

describe("plan", () => {
  test("breaks where the arithmetic says, and moves with the work time", async () => {
    // Ten pods carry 5x. The wait at the end of 20m is 1200 s × (1 - 5 / multiple), which is 60 s at 5.26x.
    const { holdsAt, failsAt, guesses } = await planned(steady());
    expect(holdsAt).toBeGreaterThan(5);
    expect(holdsAt).toBeLessThan(5.3);
    expect(failsAt).toBeGreaterThan(5.26);
    const slower = guesses.find(({ input, factor }) => input === "work.time" && factor === 1.5);
    expect(slower.holdsAt / holdsAt).toBeCloseTo(1 / 1.5, 1);
  });

  test("asks only for a higher maximum if that is enough", async () => {
    // 8x is 16 pods' work. Fifteen would fall 75 s behind.
    const { load } = await planned(
      steady({}, { manifests: [hpa({ metrics: [averageValue(1)] }), deployment()], initialReplicas: 2 }),
      8,
    );
    expect(load.today.passed).toBe(false);
    expect(load.today.drainSeconds).toBe(null);
    expect(load.needed).toMatchObject({ minReplicas: 1, maxReplicas: 16, preScaleAtSeconds: null, confirmed: true });
    expect(load.needed.peak).toMatchObject({ vcpu: 16, memoryGiB: 16 });
  });

  test("raises the minimum in time for the pods to start", async () => {
    const load = [{ constant: 0.02 }, { step: { at: "10m", value: 0.23 } }];
    const scenario = steady(
      { maxReplicas: 30 },
      { load, cluster: { version: "1.34" }, pods: { startup: "3m" }, expect: ["wait.max <= 10s"] },
    );
    const { needed } = (await planned(scenario, 4)).load;
    // One a second for 10 s each is ten pods, which must be asked for 3m ahead, and before the sync that acts on it.
    expect(needed).toMatchObject({ minReplicas: 10, preScaleAtSeconds: 360 });
    expect(needed.leadSeconds).toBeGreaterThanOrEqual(180);
    expect(run(scenario, needed.settings).summary.wait.max).toBeLessThanOrEqual(10);
  });

  test("says what else must go, and how long a burst takes to drain", async () => {
    const scenario = steady(
      { minReplicas: 10 },
      { load: { burst: { at: "1m", count: 60 } }, queue: { partitions: 10 } },
    );
    const { today, needed } = (await planned(scenario, 4)).load;
    // 230 wait, and leave at one a second: 95% are gone in 219 s, which the next sync sees.
    expect(today).toMatchObject({ peak: { visible: 230 }, drainSeconds: 225 });
    expect(needed.alsoLift).toEqual(["partitions"]);
  });

  test("prints five lines, and a command that replays its answer", () => {
    const cwd = folderWith({ "app.yaml": steady() });
    const { status, stdout } = cli(
      ["plan", "app.yaml", "--load", "8x", "--seeds", "1", "--jobs", "1", "--outputs", "chart"],
      { cwd },
    );
    expect(status).toBe(0);
    expect(stdout.split("\n\n")[0].split("\n")).toHaveLength(5);
    const replay = /replay +hpa-sim (.*)/.exec(stdout)[1].split(" ");
    expect(cli([...replay, "--outputs", "summary"], { cwd }).status).toBe(0);
  });
});
