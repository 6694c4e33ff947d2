// Measures the batched engine against the exact one, on the hardest stretches of a run.

import { figuresOf } from "../../checks/figures.js";
import { judge } from "../../checks/judge.js";
import { LOSSES } from "../../checks/objectives.js";
import { estimateSeconds } from "../../engine/engine-limits.js";
import { estimateMessages } from "../../engine/estimate.js";
import type { EngineCheck, Result } from "../../engine/result.js";
import type { Engine, Expectation, Scenario } from "../../engine/scenario.js";
import { Simulation } from "../../engine/simulate.js";
import { LIMITS } from "../../input/limits.js";
import { formatDuration, formatNumber } from "../../messages/format.js";
import { Problems } from "../../messages/problems.js";
import { ExactTooLarge } from "../../models/limits.js";
import { maxOf, minOf, sum, tidy } from "../../sim/statistics.js";
import { cutStretch, startedAsIn } from "../stretches/cut.js";
import { finished, type Steps } from "./advance.js";
import { hardestStretches } from "./hardest.js";
import { toleranceOf } from "./tolerance.js";

/** The batched engine runs on more seeds while the exact figure lies outside their range, which may be chance. */
const SEEDS = { least: 2, most: 6 };
const ALWAYS_COMPARED = [
  "pods.hours",
  "replicas.max",
  "latency.p50",
  "latency.p99",
  "endToEnd.p99",
  "pods.restarts",
  ...LOSSES,
];

type Compared = EngineCheck["figures"][number];
type StretchCheck = Pick<EngineCheck, "figures" | "failsOnlyExact">;

/** `whole` is the scenario's run on the batched engine. It stops at the first stretch on which they differ. */
export function* checkWithExact(scenario: Scenario, whole: Result): Steps<EngineCheck> {
  const check: EngineCheck = {
    stretches: [],
    figures: [],
    failsOnlyExact: [],
    agrees: true,
    nearLimit: [],
    nearFailures: [],
  };
  const all: Compared[] = [];
  for (const stretch of hardestStretches(scenario, whole)) {
    const { figures, failsOnlyExact } = yield* checkStretch(
      cutStretch(scenario, startedAsIn(scenario, whole, stretch)),
    );
    all.push(...figures);
    check.stretches.push(stretch);
    check.failsOnlyExact = failsOnlyExact;
    check.agrees = agrees({ figures, failsOnlyExact });
    if (!check.agrees) break;
  }
  const worstFirst = all.toSorted((a, b) => +a.agrees - +b.agrees || gapOf(b) - gapOf(a));
  const keys = new Set(all.map(({ key }) => key));
  return { ...check, figures: [...keys].flatMap((key) => worstFirst.find((each) => each.key === key) ?? []) };
}

/** The difference as a share of the smaller figure, leaving out what is always allowed. */
export function gapOf({ key, batched, exact }: Pick<Compared, "key" | "batched" | "exact">): number {
  const difference = Math.abs(batched - exact);
  return difference <= toleranceOf(key).floor ? 0 : difference / Math.min(batched, exact);
}

function agrees({ figures, failsOnlyExact }: StretchCheck): boolean {
  return failsOnlyExact.length === 0 && figures.every((figure) => figure.agrees);
}

function* checkStretch(part: Scenario): Steps<StretchCheck> {
  const run = (engine: Engine, seedIndex: number): Steps<Result> =>
    finished(new Simulation(part, { engine, seed: part.seed + seedIndex, detail: false }));
  requireExactFits(part);
  const exact = yield* run("exact", 0);
  const batched: Result[] = [];
  for (;;) {
    batched.push(yield* run("batched", batched.length));
    const found = compared(part, exact, batched);
    if (batched.length >= (agrees(found) ? SEEDS.least : SEEDS.most)) return found;
  }
}

function compared({ expect }: Scenario, exact: Result, batched: Result[]): StretchCheck {
  const [truth, ...estimates] = [exact, ...batched].map(({ summary }) => figuresOf(summary));
  const expected = expect.flatMap(({ form, key }) => (form === "summary" ? key : []));
  const figures = [...new Set([...ALWAYS_COMPARED, ...expected])].flatMap((key): Compared[] => {
    const value = truth.get(key) ?? 0;
    const values = estimates.map((each) => each.get(key) ?? 0);
    const nearest = Math.max(minOf(values), Math.min(maxOf(values), value));
    if (value === 0 && nearest === 0) return [];
    const pair = { key, batched: nearest, exact: value };
    return [
      { ...pair, error: value > 0 ? tidy(nearest / value - 1) : null, agrees: gapOf(pair) <= toleranceOf(key).agreed },
    ];
  });
  // An expectation that has no samples in a stretch, or needs a baseline, says nothing there.
  const passes = (each: Expectation, result: Result): boolean | undefined =>
    new Problems().attempt(() => judge(each, result).passed);
  const failures = expect.filter(
    (each) => passes(each, exact) === false && batched.every((result) => passes(each, result)),
  );
  return { figures, failsOnlyExact: failures.map(({ text }) => text) };
}

/** Throws if the exact engine cannot take it, or would take longer than this. */
export function requireExactFits(scenario: Scenario, mostSeconds = Infinity): void {
  const [messages, seconds] = [sum(estimateMessages(scenario)), estimateSeconds(scenario, "exact")];
  if (messages <= LIMITS.messages && seconds <= mostSeconds) return;
  const obstacle =
    messages > LIMITS.messages
      ? `it would have ${formatNumber(messages)} messages, and the limit is ${formatNumber(LIMITS.messages)}`
      : `it would take about ${formatDuration(Math.round(seconds))}`;
  throw new ExactTooLarge(
    `Only the exact engine can settle this run, but ${obstacle}.`,
    "Shorten the duration or lower the load. `--engine batched` gives an estimate that is not checked.",
  );
}
