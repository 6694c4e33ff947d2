// For other scenarios: AGREEMENT_FROM=100 AGREEMENT_COUNT=10 AGREEMENT_MESSAGES=1000000 npm test -- test/batched/agreement
import { expect, test } from "vitest";
import { batchedObstacles } from "../../../src/engine/engine-limits.js";
import { loadScenario } from "../../../src/index.js";
import { disagreements, summariesOf } from "./agreement.js";
import { KINDS, randomScenario } from "./scenarios.mjs";

const { AGREEMENT_FROM = 1, AGREEMENT_COUNT = 2, AGREEMENT_MESSAGES = 250_000 } = process.env;
/** A difference that a few seeds show may be chance, and then more seeds take it away. */
const SEEDS = [3, 8, 16];

function accurateScenarios(kind) {
  const found = [];
  // A scenario with stages counts twice, since it holds two of the other kinds.
  const count = Number(AGREEMENT_COUNT) / (kind === "stages" ? 2 : 1);
  for (let number = Number(AGREEMENT_FROM); found.length < count; number++) {
    const scenario = loadScenario(randomScenario(kind, number, Number(AGREEMENT_MESSAGES)));
    if (batchedObstacles(scenario).length === 0) found.push([`${kind} ${number}`, scenario]);
  }
  return found;
}

test.each(KINDS.flatMap(accurateScenarios))("the engines agree on %s", { timeout: 600_000 }, (_, scenario) => {
  const [exact, batched] = [[], []];
  for (const seeds of SEEDS) {
    exact.push(...summariesOf(scenario, "exact", exact.length + 1, seeds));
    batched.push(...summariesOf(scenario, "batched", batched.length + 1, seeds));
    if (disagreements(exact, batched).length === 0) break;
  }
  expect(disagreements(exact, batched).filter(({ mayBeChance }) => !mayBeChance)).toEqual([]);
});

test("the comparison notices work that takes a fifth longer", () => {
  const given = { ...randomScenario("queue", 1, 20_000), events: [] };
  const slower = { ...given, events: [{ at: 0, slowWork: 1.2 }] };
  const found = disagreements(
    summariesOf(loadScenario(given), "exact", 1, 2),
    summariesOf(loadScenario(slower), "batched", 1, 2),
  );
  expect(found.map(({ name }) => name)).toContain("latencyP95");
});
