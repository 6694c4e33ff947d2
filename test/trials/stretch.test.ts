import { expect, test } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";
import { cutStretch, startedAsIn } from "../../src/trials/stretches/cut.js";
import { deployment } from "../support/index.js";
import { steady } from "../support/steady.js";

const stretch = { fromSeconds: 600, toSeconds: 900, replicas: [], backlogs: [] };

test("a stretch meets its own part of the load, on the pods and backlog that the whole run had", () => {
  // Ten pods complete one a second, so from 5m the backlog grows by one a second.
  const load = [{ points: { "0s": 0.2, "5m": 2, "12m": 1 } }, { burst: { at: "2m", count: 7 }, repeat: "4m" }];
  const scenario = loadScenario(steady({}, { load }));
  const whole = simulate(scenario);
  const part = cutStretch(scenario, startedAsIn(scenario, whole, stretch));
  const { backlog } = part.stages[0].queue;
  expect([part.durationSeconds, part.targets[0].initialReplicas]).toEqual([300, 10]);
  expect(backlog).toBeGreaterThan(300);
  const { summary, targets } = simulate(part);
  expect(summary.work.arrived - backlog).toBe(2 * 120 + 180 + 2 * 7);
  // Jobs that were under way start again, and the burst at the cut is in both the backlog and the stretch.
  expect(Math.abs(targets[0].timeline.backlog.at(-1) - whole.targets[0].timeline.backlog[59])).toBeLessThan(20);
});

test("events that are still in force carry over, and the others keep their times", () => {
  const events = [
    { at: "1m", setPolicy: { minReplicas: 4 } },
    { at: "2m", crash: 1 },
    { at: "3m", for: "2m", every: "6m", slowWork: 2 },
    { at: "11m", evict: 1 },
  ];
  const part = cutStretch(loadScenario(steady({}, { events })), stretch);
  expect(part.events.map(({ action, atSeconds, forSeconds }) => [action.kind, atSeconds, forSeconds])).toEqual([
    ["setPolicy", 0, undefined],
    ["slowWork", 0, 60],
    ["slowWork", 300, 120],
    ["evict", 60, undefined],
  ]);
});

test("only the expectations that a part can answer stay", () => {
  const all = [
    "wait.max <= 1m",
    "work.completed >= 200",
    { from: "12m", always: "ready >= 1" },
    { to: "5m", always: "ready >= 2" },
    { by: "11m", reach: "ready >= 3" },
  ];
  expect(cutStretch(loadScenario(steady({}, { expect: all })), stretch).expect).toMatchObject([
    { key: "wait.max" },
    { key: "ready", fromSeconds: 120, toSeconds: 300 },
  ]);
});

test("a fixed fleet keeps its own size, whatever the whole run had", () => {
  const fixed = steady({}, { manifests: [deployment()], targets: ["app"], initialReplicas: 7, metrics: undefined });
  expect(cutStretch(loadScenario(fixed), { ...stretch, replicas: [3] }).targets[0].initialReplicas).toBe(7);
});
