// How often `engine: auto` gives another verdict than the exact engine, beside how often two exact seeds do.
// For other scenarios: VERDICTS_FROM=1000 VERDICTS_COUNT=50 npm run bench -- verdicts
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { figuresOf } from "../dist/checks/figures.js";
import { judge } from "../dist/checks/judge.js";
import { loadScenario, simulate } from "../dist/index.js";
import { ExactTooLarge } from "../dist/models/limits.js";
import { atOnce } from "../dist/trials/engines/advance.js";
import { firstEngine, runByRule } from "../dist/trials/engines/rule.js";
import { Dice, KINDS, randomScenario } from "../test/models/batched/scenarios.mjs";

/** Just too many for `auto` to stay exact, over half a day to two days, so that its stretches are a small part. */
const [MESSAGES, LENGTH] = [36e6, 24];
const TWISTS = ["none", "rare slow messages", "prefetch", "fan-out", "overload"];

function twisted(kind, number, twist, dice, folder) {
  const scenario = randomScenario(
    twist === "fan-out" ? "stages" : kind,
    number,
    MESSAGES * (twist === "fan-out" || kind === "stages" ? 1.4 : 1),
    LENGTH,
  );
  const last = scenario.stages?.at(-1) ?? scenario;
  if (twist === "overload")
    scenario.events = [...(scenario.events ?? []), { at: "3h", for: dice.one("5m", "20m"), slowWork: dice.one(2, 3) }];
  if (twist === "overload") scenario.loadScale = dice.one(1.2, 1.5);
  if (twist === "prefetch" && last.queue && !last.queue.partitions)
    last.queue.prefetch = last.work.concurrency * dice.one(1, 5, 20);
  if (twist === "fan-out") {
    // The second stage keeps its load, which now comes in clumps from a first stage that has little to do.
    const [first] = scenario.stages;
    const clump = dice.one(20, 200, 1000);
    scenario.loadScale = 1 / clump;
    first.next[0].count *= clump;
  }
  if (twist === "rare slow messages") {
    const { workTime } = loadScenario(scenario).stages.at(-1);
    const mean = workTime.seconds ?? workTime.meanSeconds ?? (workTime.minSeconds + workTime.maxSeconds) / 2;
    const count = dice.one(200, 1000, 5000);
    const times = Array.from(
      { length: count },
      (_, row) => mean * (row === 0 ? 0.3 * count : 0.35 + (0.7 * row) / count),
    );
    last.work.time = { file: join(folder, "times.csv"), unit: "s" };
    writeFileSync(last.work.time.file, `seconds\n${times.join("\n")}\n`);
  }
  return scenario;
}

/** One limit on each kind of figure, from half to twice what another exact seed gives. */
function limitsFor({ summary, targets }, dice) {
  const figures = figuresOf(summary);
  const around = (value, spread = 2) => Number((value * dice.between(1 / spread, spread)).toPrecision(3));
  const delay = dice.one(
    "latency.p50",
    "latency.p95",
    "latency.p99",
    "wait.p99",
    summary.stages ? "endToEnd.p99" : "latency.mean",
  );
  const fleet = dice.one("pods.hours", "replicas.max");
  const loss = figures.get("work.failed") > 0 ? "work.failed" : "work.interrupted";
  const oldest = Math.max(...targets.map(({ timeline }) => timeline.oldestAge.reduce((a, b) => Math.max(a, b))));
  return [
    `${delay} <= ${around(Math.max(0.01, figures.get(delay) ?? 0))}s`,
    `${fleet} <= ${around(figures.get(fleet), 1.3)}`,
    `${loss} <= ${Math.round(around(figures.get(loss)))}`,
    dice.one(`latency.max <= ${around(figures.get("latency.max"))}s`, {
      always: `oldestAge <= ${around(Math.max(0.01, oldest))}s`,
    }),
  ];
}

/** Where the rule hands a run to the exact engine, its result is the one at hand. */
function byRule(scenario, exact) {
  try {
    return atOnce(runByRule(scenario, undefined, { mostSeconds: 0 })).result;
  } catch (error) {
    if (error instanceof ExactTooLarge) return exact;
    throw error;
  }
}

export function benchVerdicts() {
  const { VERDICTS_FROM = 1, VERDICTS_COUNT = 200 } = process.env;
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-"));
  const counts = { scenarios: 0, verdicts: 0, leftToBatched: 0, auto: 0, batchedAlone: 0, otherSeed: 0 };
  for (let number = Number(VERDICTS_FROM); counts.scenarios < Number(VERDICTS_COUNT); number++) {
    const [kind, twist] = [KINDS[number % KINDS.length], TWISTS[number % TWISTS.length]];
    const dice = new Dice(number, "verdicts");
    const given = twisted(kind, number, twist, dice, folder);
    const plain = loadScenario(given);
    // One that is exact from the start could not differ.
    if (firstEngine(plain) === "exact") continue;
    let runs;
    try {
      runs = [
        ["batched", 1],
        ["exact", 1],
        ["exact", 2],
      ].map(([engine, seed]) => simulate(plain, { engine, seed, detail: false }));
    } catch (error) {
      if (error.name === "LimitExceeded") continue;
      throw error;
    }
    const [batched, exact, other] = runs;
    counts.scenarios++;
    for (const limit of limitsFor(other, dice)) {
      const scenario = loadScenario({ ...given, expect: [limit] });
      const differs = (result) => judge(scenario.expect[0], result).passed !== judge(scenario.expect[0], exact).passed;
      const auto = byRule(scenario, exact);
      counts.verdicts++;
      counts.leftToBatched += auto !== exact;
      counts.auto += differs(auto);
      counts.batchedAlone += differs(batched);
      counts.otherSeed += differs(other);
      if (differs(auto))
        console.log(
          `  ${kind} ${number} (${twist}): auto differs on ${scenario.expect[0].text}: ${[auto, exact, other].map((result) => judge(scenario.expect[0], result).actual).join(", ")} (auto, exact, another seed)`,
        );
    }
    if (counts.scenarios % 20 === 0) console.log(`  ${JSON.stringify(counts)}`);
  }
  rmSync(folder, { recursive: true });
  return counts.auto <= counts.otherSeed;
}
