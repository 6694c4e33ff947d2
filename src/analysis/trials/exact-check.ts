// Checks an answer of the batched engine with the exact one, on the stretches where it matters most.
import { engineOf } from "../../engine/engine-choice.js";
import { estimateMessages } from "../../engine/estimate.js";
import type { FigureKey } from "../../engine/figures.js";
import { formatDuration, formatShare } from "../../engine/format.js";
import type { Result, Table } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { countUpTo } from "../../sim/signal.js";
import { maxOf, sum, tidy } from "../../sim/statistics.js";
import { formatFigure } from "../expectations.js";
import { LOSSES } from "../objectives.js";
import { type TrialRunner, throwIfErrors } from "./score.js";
import { cutStretch, type Stretch } from "./stretch.js";
import type { Trial } from "./trial.js";

export interface EngineCheck {
  /** None if no stretch could be run on both engines. */
  stretches: Stretch[];
  /** Over those stretches. `error` is the batched engine's, as a share of the exact figure, and null if that is 0. */
  figures: { key: string; batched: number; exact: number; error: number | null; agrees: boolean }[];
  /** The expectations that pass on a stretch with the batched engine, and fail there with the exact one. */
  failsOnlyExact: string[];
  agrees: boolean;
}

/** Some seconds of the exact engine. */
const MESSAGES = 30e6;
const LENGTH_SECONDS = { least: 600, most: 7200 };
/** The share of a stretch that comes before its hardest moment, in which the autoscaler gets there by itself. */
const LEAD = 2 / 3;
/** The columns whose peaks are the hardest moments: the longest wait, the most failures, and the highest load. */
const HARDEST = ["latencyMax", "failed", "arrivalRate"];

/** One seed leaves more to chance than a mean does, so these are wider than the batched engine's own errors. */
function comparedOf({
  stages,
}: Scenario): { key: FigureKey; join: (values: number[]) => number; share: number; floor: number }[] {
  return [
    { key: "pods.hours", join: sum, share: 0.05, floor: 0.05 },
    { key: "replicas.max", join: maxOf, share: 0.1, floor: 1 },
    { key: stages.length > 1 ? "endToEnd.p99" : "latency.p99", join: maxOf, share: 0.25, floor: 0.05 },
    ...LOSSES.map((key) => ({ key, join: sum, share: 0.25, floor: 10 })),
  ];
}

/** Null if the exact engine runs this scenario anyway. `messages` is about how many the exact engine may simulate. */
export async function checkWithExact(
  runner: TrialRunner,
  scenario: Scenario,
  { messages = MESSAGES } = {},
): Promise<EngineCheck | null> {
  if (engineOf(scenario) !== "batched") return null;
  const [{ result }] = throwIfErrors([await runner.run({ scenario, seedIndex: 0, keep: "timeline" })]);
  const chosen = result ? hardestStretches(scenario, result, messages) : [];
  const all = await Promise.all(
    chosen.map(async (stretch) => {
      const part = cutStretch(scenario, stretch, result);
      const on = (engine: Scenario["engine"]): Promise<Trial> =>
        runner.run({ scenario: { ...part, engine }, seedIndex: 0 });
      const [exact, batched] = await Promise.all([on("exact"), on("batched")]);
      return { stretch, expect: part.expect, exact, batched };
    }),
  );
  const runs = all.filter(({ exact, batched }) => !exact.errors && !batched.errors);
  const figures = (runs.length > 0 ? comparedOf(scenario) : []).flatMap(({ key, join, share, floor }) => {
    const [batched, exact] = (["batched", "exact"] as const).map((engine) =>
      tidy(join(runs.map((run) => run[engine].figures[key] ?? 0))),
    );
    const agrees = Math.abs(batched - exact) <= Math.max(floor, share * exact);
    return batched === 0 && exact === 0
      ? []
      : { key, batched, exact, error: exact > 0 ? tidy(batched / exact - 1) : null, agrees };
  });
  const failures = runs.flatMap(({ expect, exact, batched }) =>
    expect.flatMap(({ text }, index) => (batched.outcomes[index].passed && !exact.outcomes[index].passed ? text : [])),
  );
  return {
    stretches: runs.map(({ stretch }) => stretch),
    figures,
    failsOnlyExact: [...new Set(failures)],
    agrees: runs.length > 0 && failures.length === 0 && figures.every(({ agrees }) => agrees),
  };
}

/** In order of time, and with no overlap. Together they bring about this many messages, or are the whole run. */
function hardestStretches(scenario: Scenario, { targets }: Pick<Result, "targets">, messages: number): Stretch[] {
  const { durationSeconds, cluster } = scenario;
  if (sum(estimateMessages(scenario)) <= messages) return [{ fromSeconds: 0, toSeconds: durationSeconds }];
  const tables = scenario.stages.map(
    (_, stage) => targets[scenario.targets.findIndex((each) => each.stage === stage)].timeline,
  );
  const [{ seconds }] = tables;
  const overStages = (column: keyof Table): Float64Array =>
    seconds.map((_, row) => sum(tables.map((table) => table[column][row] || 0)));
  const rates = overStages("arrivalRate");
  const rows = HARDEST.map(overStages).flatMap((values) => (maxOf(values) > 0 ? values.indexOf(maxOf(values)) : []));
  const onSync = (time: number): number => Math.round(time / cluster.syncPeriodSeconds) * cluster.syncPeriodSeconds;
  const stretches: Stretch[] = [];
  let left = messages;
  for (const [index, row] of rows.entries()) {
    const affordable = left / (rows.length - index) / maxOf(rates);
    const length = Math.min(durationSeconds, Math.max(LENGTH_SECONDS.least, Math.min(LENGTH_SECONDS.most, affordable)));
    const fromSeconds = onSync(Math.max(0, Math.min(durationSeconds - length, seconds[row] - LEAD * length)));
    const toSeconds = Math.min(durationSeconds, fromSeconds + onSync(length));
    if (left <= 0 || stretches.some((other) => other.fromSeconds < toSeconds && fromSeconds < other.toSeconds))
      continue;
    stretches.push({ fromSeconds, toSeconds });
    left -=
      cluster.syncPeriodSeconds *
      sum([...rates.subarray(countUpTo(seconds, fromSeconds), countUpTo(seconds, toSeconds))]);
  }
  return stretches.sort((a, b) => a.fromSeconds - b.fromSeconds);
}

/** A line for a verdict. */
export function describeEngineCheck({ stretches, figures, failsOnlyExact, agrees }: EngineCheck): string {
  const start = "The batched engine found this answer.";
  if (stretches.length === 0) return `${start} The exact engine could not run any stretch of it, so it is not checked.`;
  const seconds = sum(stretches.map(({ fromSeconds, toSeconds }) => toSeconds - fromSeconds));
  const where = `${stretches.length > 1 ? `the ${stretches.length} hardest stretches` : "the hardest stretch"} (${formatDuration(seconds)})`;
  const gaps = figures.map(({ key, batched, exact, error, agrees: close }) =>
    close && error !== null && Math.abs(error) <= 0.25
      ? `${key} ${error === 0 ? "is the same" : `is within ${formatShare(Math.abs(error))}`}`
      : `${key} is ${formatFigure(key, exact)} against the batched ${formatFigure(key, batched)}`,
  );
  return [
    `${start} On ${where}, the exact engine ${agrees ? "agrees" : "does not agree"}: ${gaps.join(", ")}.`,
    ...(failsOnlyExact.length > 0 ? [`With the exact engine, it fails ${failsOnlyExact.join(" and ")} there.`] : []),
    ...(agrees ? [] : ["Leave a margin, or run it again with --engine exact."]),
  ].join(" ");
}
