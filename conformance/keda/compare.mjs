// npm run -s keda -- [FOLDER...]
// Simulates each recorded run of the real KEDA, and compares the counts and what KEDA answered to the HPA.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { loadScenario, simulate } from "../../dist/index.js";

const SYNC_SECONDS = 15;
/** Real loops drift by up to this much in a run. */
const DRIFT_SECONDS = 6;
/** Where KEDA and the HPA race, a count can last for less than this, or be skipped. */
const FLEETING_SECONDS = 4;
/** On x86-64, a division by zero comes out as the lowest 64-bit number of thousandths. The HPA acts on that as on 0. */
const NO_NUMBER = -9e15;

export const RUNS = readdirSync(join(import.meta.dirname, "runs")).map((name) =>
  join(import.meta.dirname, "runs", name),
);

const rowsOf = (folder, name) => parse(gunzipSync(readFileSync(join(folder, `${name}.csv.gz`))), { columns: true });
const changesIn = (counts) => counts.filter(({ count }, index) => count !== counts[index - 1]?.count);

/** The timeline has a row only for each sync, so the counts come from the pods' times and from what each sync found. */
function simulatedCounts({ pods, decisions }, isJob, first) {
  const spans = pods.map((pod) => [
    pod.createdAtSeconds,
    pod.deletedAtSeconds ?? (isJob ? pod.goneAtSeconds : undefined) ?? Infinity,
  ]);
  const times = [...new Set([0, ...spans.flat()])].filter(Number.isFinite);
  return changesIn(
    [
      { seconds: 0, count: first },
      ...(isJob ? [] : decisions.map(({ seconds, current }) => ({ seconds, count: current }))),
      ...times.map((seconds) => ({
        seconds,
        count: spans.filter(([from, to]) => from <= seconds && seconds < to).length,
      })),
    ].sort((a, b) => a.seconds - b.seconds),
  );
}

/** The least that the worst gap can be, over the ways to pair the changes in order. It is infinite if they cannot be paired. */
function worstGap(real, simulated, endSeconds) {
  const mayLack = (side, at, held) =>
    at < side.length &&
    (side[at].count === held ||
      side[at].seconds > endSeconds - SYNC_SECONDS - DRIFT_SECONDS ||
      side[at + 1]?.seconds - side[at].seconds < FLEETING_SECONDS);
  const known = new Map();
  const from = (i, j, held) => {
    if (i === real.length && j === simulated.length) return 0;
    const key = `${i} ${j} ${held}`;
    if (!known.has(key)) {
      const pairs = real[i] && real[i].count === simulated[j]?.count;
      const gaps = [
        pairs
          ? Math.max(Math.abs(real[i].seconds - simulated[j].seconds), from(i + 1, j + 1, real[i].count))
          : Infinity,
        mayLack(real, i, held) ? from(i + 1, j, held) : Infinity,
        mayLack(simulated, j, held) ? from(i, j + 1, held) : Infinity,
      ];
      known.set(key, Math.min(...gaps));
    }
    return known.get(key);
  };
  return from(0, 0);
}

/** The real answers to the HPA, each with whether the nearest simulated sync got the same. */
function answersIn(folder, { decisions }) {
  return rowsOf(folder, "polls")
    .filter(({ asker }) => asker === "hpa")
    .flatMap(({ seconds, trigger, value }) => {
      const sync = decisions.find((each) => Math.abs(each.seconds + DRIFT_SECONDS / 2 - seconds) < SYNC_SECONDS / 2);
      const name = trigger === "formula" ? "composite-metric" : trigger;
      const proposal = sync?.proposals.find(({ metric }) => metric.name === name);
      if (!proposal) return [];
      if (value <= NO_NUMBER) return proposal.value === 0;
      return proposal.basis === "failed" ? value === "error" : Math.abs(proposal.value - value) < 0.0015;
    });
}

export function compareRun(folder) {
  const { kind, durationSeconds } = JSON.parse(readFileSync(join(folder, "settings.json"), "utf8"));
  const [target] = simulate(loadScenario(join(folder, "scenario.yaml"))).targets;
  const real = changesIn(rowsOf(folder, "replicas").map((row) => ({ seconds: +row.seconds, count: +row.desired })));
  const gapSeconds = worstGap(real, simulatedCounts(target, kind === "ScaledJob", real[0].count), durationSeconds);
  const answers = answersIn(folder, target);
  return {
    name: basename(folder),
    changes: real.length - 1,
    gapSeconds,
    matches: gapSeconds <= SYNC_SECONDS + DRIFT_SECONDS,
    answers: answers.length,
    sameAnswers: answers.filter(Boolean).length,
  };
}

if (process.argv[1] === import.meta.filename) {
  const given = process.argv.slice(2).map((path) => resolve(process.env.INIT_CWD ?? ".", path));
  const results = (given.length > 0 ? given : RUNS).map(compareRun);
  for (const { name, changes, gapSeconds, answers, sameAnswers } of results) {
    const counts =
      gapSeconds < Infinity ? `${changes} changes, at most ${gapSeconds.toFixed(1)} s apart` : "other counts";
    console.log(`${name}: ${counts}; ${sameAnswers} of ${answers} answers to the HPA`);
  }
  const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
  console.log(
    `${total("matches")} of ${results.length} runs match, and ${total("sameAnswers")} of ${total("answers")} answers`,
  );
}
