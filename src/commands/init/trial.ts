// Runs a first scenario before it is handed over, so that it is known to work and to show some scaling.

import { type DraftEntry, documentOf } from "../../draft/entries.js";
import { boundsOf } from "../../engine/policy.js";
import type { Result, Summary } from "../../engine/result.js";
import { startsWith } from "../../input/files/field.js";
import type { DiskFiles } from "../../input/scenario/disk.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { formatDuration } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { roughly } from "../../sim/statistics.js";
import { simulate } from "../../trials/engines/rule.js";
import { entriesOf } from "./entries.js";
import type { Wired } from "./recorded.js";
import { type FirstScenario, MOST_MESSAGES } from "./sizing.js";

export interface InitRun {
  plan: FirstScenario;
  entries: DraftEntry[];
  loaded: LoadedScenario;
  mode: Summary["mode"];
  /** Bounds that the scenario meets, so that `test` passes now and fails when a change makes things much worse. */
  expect: string[];
}

const MOST_SHARE_AT_MAXIMUM = 0.5;
const LABEL = "the draft";
const FROM_RECORDING = ["start", "duration"];

/** The first of the plans in which every metric can be read and the fleet grows but does not sit at its maximum. Failing that, one in which it stays small. */
export function firstSound(plans: FirstScenario[], frame: DraftEntry[], files: DiskFiles): InitRun {
  const { name, object, policy } = plans[0].autoscaler;
  // A fleet whose size is fixed or paused is at its maximum whatever the load.
  const { minReplicas, maxReplicas } = boundsOf(policy);
  const fixed = minReplicas >= maxReplicas || (policy.keda ?? policy.job)?.paused;
  let failure: string | undefined;
  let flat: (() => InitRun) | undefined;
  for (const plan of plans) {
    const entries = entriesOf(plan);
    const loaded = loadedFrom([...frame, ...entries], files);
    const result = simulate(loaded.scenario);
    const { summary } = result;
    failure = constantFailure(result);
    // A fleet of at most one pod is at its maximum whenever there is any work.
    const crowded = maxReplicas > 1 && summary.replicas.secondsAtMax > MOST_SHARE_AT_MAXIMUM * summary.durationSeconds;
    if (failure !== undefined || (crowded && !fixed)) continue;
    const finished = (): InitRun => {
      // `test --seeds` must pass too, so the bounds look at more than one seed where that is cheap.
      const seeds = (summary.work?.arrived ?? 0) < 500_000 ? [2, 3] : [];
      const others = seeds.map((seed) => simulate(loaded.scenario, { seed, detail: false }).summary);
      return { plan, entries, loaded, mode: summary.mode, expect: expectationsOf([summary, ...others], plan) };
    };
    if (fixed || summary.replicas.max > summary.replicas.min) return finished();
    flat ??= finished;
  }
  if (flat) return flat();
  throw inputError(
    "no-sound-scenario",
    `${name} gets no scenario, because ${failure ?? "it stays at its maximum under every load that was tried"}.`,
    "`hpa-sim lint` on the same manifests may show how to fix it.",
    object.field.place,
  );
}

/** A recording is taken as it is, whatever the fleet then does. */
export function recordedRun(
  { plan, entries: recorded, meanRate = 0 }: Wired,
  frame: DraftEntry[],
  files: DiskFiles,
): InitRun {
  const isReplaced = ({ path }: DraftEntry): boolean =>
    FROM_RECORDING.includes(String(path[0])) || recorded.some((each) => startsWith(path, each.path));
  const entries = [...entriesOf(plan).filter((entry) => !isReplaced(entry)), ...recorded];
  const loaded = loadedFrom([...frame, ...entries], files);
  const isQuick = meanRate * loaded.scenario.durationSeconds <= MOST_MESSAGES;
  const seeds = isQuick ? (meanRate * loaded.scenario.durationSeconds < 500_000 ? [1, 2, 3] : [1]) : [];
  const summaries = seeds.map((seed) => simulate(loaded.scenario, { seed, detail: false }).summary);
  return {
    plan,
    entries,
    loaded,
    mode: plan.work ? "closed-loop" : "replay",
    expect: isQuick ? expectationsOf(summaries, plan) : [],
  };
}

function loadedFrom(entries: DraftEntry[], files: DiskFiles): LoadedScenario {
  return ScenarioSource.fromData(documentOf(entries, LABEL).value as object, LABEL, files).load();
}

/** Says why a metric failed at every sync, if one did. */
function constantFailure({ targets: [{ decisions }] }: Result): string | undefined {
  const proposals = decisions.flatMap((decision) => decision.proposals);
  const read = new Set(proposals.filter(({ basis }) => basis !== "failed").map(({ metric }) => metric.name));
  const failed = proposals.findLast(({ metric }) => !read.has(metric.name));
  return failed?.basis === "failed" ? `its metric ${failed.metric.name} always fails: ${failed.why}` : undefined;
}

function expectationsOf(summaries: Summary[], { work, kind }: FirstScenario): string[] {
  const worst = (figure: (summary: Summary) => number | null | undefined): number =>
    Math.max(...summaries.map((summary) => figure(summary) ?? Number.NaN));
  const wait = worst(({ wait }) => wait?.p99);
  // A short tail varies too much between seeds to be held to a multiple of itself.
  const waitBound = Math.max(30, Math.ceil(roughly(2 * wait)));
  const loss = kind.pulls ? "interrupted" : "failed";
  const lost = worst((summary) => summary.work?.[loss]);
  return [
    ...(work ? [lost === 0 ? `work.${loss} == 0` : `work.${loss} <= ${Math.ceil(roughly(2 * lost))}`] : []),
    ...(Number.isNaN(wait)
      ? []
      : [`wait.p99 <= ${formatDuration(waitBound > 60 ? Math.ceil(waitBound / 60) * 60 : waitBound)}`]),
    `pods.hours <= ${roughly(1.3 * worst(({ pods }) => pods.hours))}`,
    ...(work && worst(({ pods }) => pods.killed) === 0 ? ["pods.killed == 0"] : []),
  ];
}
