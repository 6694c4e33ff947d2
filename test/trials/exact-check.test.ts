import { expect, test } from "vitest";
import { checkWithExact, describeEngineCheck } from "../../src/analysis/trials/exact-check.js";
import { loadScenario } from "../../src/index.js";
import { inline, steady } from "../explore/support.js";

// The load triples at 4h, for ten minutes.
const load = [{ constant: 20 }, { spike: { at: "4h", for: "10m", value: 40 } }];
const more = {
  duration: "6h",
  arrivals: "poisson",
  load,
  work: { time: "200ms" },
  initialReplicas: 20,
  expect: ["latency.p99 <= 5s"],
};
const on = (engine) => loadScenario(steady({ minReplicas: 20, maxReplicas: 20 }, { ...more, engine }));

test("the exact engine runs only the hardest stretch, and agrees", async () => {
  const check = await checkWithExact(inline(), on("batched"), { messages: 1000 });
  const [{ fromSeconds, toSeconds }, ...others] = check.stretches;
  expect([others, toSeconds - fromSeconds]).toEqual([[], 600]);
  expect(fromSeconds < 15_000 && toSeconds > 14_400).toBe(true);
  expect(check.figures[0]).toMatchObject({ key: "pods.hours", exact: expect.closeTo(20 / 6, 3) });
  expect(describeEngineCheck(check)).toContain("the exact engine agrees");
});

test("it says so if the engines differ", async () => {
  const runner = inline();
  const slower = (scenario) => ({
    ...scenario,
    stages: [{ ...scenario.stages[0], workTime: { kind: "constant", seconds: 6 } }],
  });
  const run = (task) =>
    runner.run(task.scenario.engine === "exact" ? { ...task, scenario: slower(task.scenario) } : task);
  const check = await checkWithExact({ run }, on("batched"), { messages: 1000 });
  expect(check).toMatchObject({ agrees: false, failsOnlyExact: ["latency.p99 <= 5s"] });
});

test("an answer of the exact engine needs no check", async () => {
  expect(await checkWithExact(inline(), on("exact"))).toBe(null);
});
