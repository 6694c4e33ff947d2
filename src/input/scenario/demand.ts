// What comes to a stage, and what each message costs.

import { metricsOf } from "../../engine/policy.js";
import type { Target } from "../../engine/scenario.js";
import { formatDuration } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import type { Demand } from "../../models/work/settings.js";
import { type Distribution, meanSeconds } from "../../sim/distribution.js";
import { constantShape, type Term } from "../../sim/signal.js";
import { formatPath } from "../files/field.js";
import { type Context, isMarkedGuess, originOf, type ParameterSection } from "./context.js";
import { Inference, type Inferred } from "./infer.js";
import type { RecordedFile } from "./recordings.js";
import { distributionOf, type Signals, termsOf } from "./signals.js";
import type { StageEntry } from "./stages.js";

export interface LoadTerm {
  term: Term;
  inference?: Inference;
  recording?: RecordedFile;
}

/** What holds for every stage alike. */
export interface Shared {
  durationSeconds: number;
  loadScale: number;
  arrivals: Demand["arrivals"];
  asRecorded: (target: Target) => Target;
}

/** Reads the files of a stage's load. That comes before the clock is set, since they set it. */
export function readLoad({ data, field, owner }: StageEntry, signals: Signals, context: Context): LoadTerm[] {
  if (data.load === undefined) return [];
  context.recordStated(field.get("load"), context.inputKey(owner, "load"));
  return termsOf(data.load, field.get("load")).flatMap(([each, at]) => {
    const inference = each.infer && new Inference(each.infer, at.get("infer"), signals, context);
    const term = signals.term(each, at, "load", inference && constantShape(0));
    return term ? [{ term, inference, recording: signals.recordings.find(({ shape }) => shape === term.shape) }] : [];
  });
}

/** It is built once the clock is set, since an inferred load needs that. */
export function demandOf(
  { data, owner }: StageEntry,
  terms: LoadTerm[],
  targets: Target[],
  { durationSeconds, loadScale, arrivals, asRecorded }: Shared,
  context: Context,
): { demand: Demand; recordedBacklog?: number } {
  const { problems } = context;
  const work = context.section("demand", data.work, owner);
  const time = data.work?.time;
  const stated =
    typeof time === "object" && time.column !== undefined
      ? problems.attempt(() => ownWork(time.column as string, time.scale, terms), work.field("time").place)
      : time === undefined
        ? undefined
        : distributionOf(time, work.field("time"), context);
  // Whatever order they are listed in, the same target stands for the recorded pods.
  const [recorded] = targets.toSorted((a, b) => +!!a.policy.fixed - +!!b.policy.fixed || (a.name < b.name ? -1 : 1));
  let inferred: Inferred | undefined;
  const load = terms.map(({ term, inference }): Term => {
    const solvable = inference && recorded && problems.errors.length === 0;
    const solved = solvable
      ? problems.attempt(() => inference.solve(asRecorded(recorded), durationSeconds, stated && meanSeconds(stated)))
      : undefined;
    inferred ??= solved;
    if (solved && targets.length === 1) startOn(inference?.startingReplicas, recorded, context);
    const shape = solved?.shape ?? term.shape;
    // Where a recording has no data, there is no load.
    const filled =
      shape.kind === "steps"
        ? { ...shape, before: shape.before ?? 0, values: shape.values.map((value) => value ?? 0) }
        : shape;
    return { ...term, shape: filled, scale: term.scale * loadScale };
  });
  const excused = (time !== undefined || terms.some(({ inference }) => inference)) && problems.errors.length > 0;
  const workTime = workTimeOf(stated, inferred?.meanWorkSeconds, excused, work, context);
  const ceilingPerSecond = work.get("ceiling");
  if (ceilingPerSecond && meanSeconds(workTime) === 0) {
    const message = "work.ceiling slows the work down, and work that takes no time cannot be slowed.";
    problems.error("invalid-value", message, "Give work.time a length above 0.", work.field("time").place);
  }
  if (ceilingPerSecond && targets.some(({ policy }) => metricsOf(policy).some(({ resource }) => resource === "cpu"))) {
    const message =
      "A slot that waits on work.ceiling still uses its full CPU here. A real one may use less CPU, so the real HPA may add fewer pods.";
    problems.note("ceiling-uses-cpu", message, undefined, work.field("ceiling").place);
  }
  return { demand: { load, arrivals, workTime, ceilingPerSecond }, recordedBacklog: inferred?.startingBacklog };
}

/** Gives each arrival of the load's logs the work in its own row. Any other arrival draws from all those rows. */
function ownWork(column: string, scale: number | undefined, terms: LoadTerm[]): Distribution {
  const logs = terms.flatMap(({ recording }) =>
    recording?.columnOf && recording.shape.kind === "bursts"
      ? [{ shape: recording.shape, ...recording.columnOf(column) }]
      : [],
  );
  if (logs.length === 0) {
    const message = "work.time.column names a column of the load's log, but this load is not a log of requests.";
    const hint =
      "Give the load as `{ file: requests.csv, unit: events }`. To draw from recorded times, use `{ file: times.csv }`.";
    throw inputError("invalid-value", message, hint);
  }
  const unitSeconds = scale ?? logs[0].unitSeconds;
  if (unitSeconds === undefined) {
    const message = `The column ${column} does not say how much time each of its units stands for.`;
    throw inputError(
      "missing-unit",
      message,
      "Add `scale`: 1s if the column is in seconds, or 25ms if each token takes that long.",
    );
  }
  const all = logs.flatMap(({ shape, values, unitSeconds: own }) => {
    shape.workSeconds = values.map((value) => value * (scale ?? own ?? unitSeconds));
    return shape.workSeconds;
  });
  return { kind: "samples", sortedSeconds: all.sort((a, b) => a - b), scale: unitSeconds };
}

function workTimeOf(
  stated: Distribution | undefined,
  estimate: number | undefined,
  excused: boolean,
  work: ParameterSection<"demand">,
  context: Context,
): Distribution {
  const { problems } = context;
  const field = work.field("time");
  if (stated) {
    context.recordStated(field, work.inputKey("time"));
    work.note("time", stated, originOf(field), isMarkedGuess(field));
    if (estimate && Math.abs(meanSeconds(stated) / estimate - 1) > 0.2) {
      const message = `work.time has a mean of ${formatDuration(meanSeconds(stated))}, but the recordings give ${formatDuration(estimate)}.`;
      const hint = "Remove work.time to use the estimate, or check work.concurrency.";
      problems.warn("work-time-mismatch", message, hint, field.place);
    }
    return stated;
  }
  const assumed = { kind: "lognormal", meanSeconds: estimate ?? 1, cv: 1 } as const;
  if (estimate) {
    context.record(work.inputKey("time"), `lognormal, mean ${formatDuration(estimate)}, cv 1`, "recording", true);
    work.note("time", assumed, "recording", true);
    const message = `The mean work time is estimated at ${formatDuration(estimate)}. Its spread is not in the data, so a lognormal distribution with cv 1 is assumed.`;
    problems.note("inferred-load", message, "State work.time if you know its p50 and p99.");
  } else if (!excused) {
    const hint = "Add `work: { time: 2s }`, or a distribution such as { p50: 1s, p99: 8s }.";
    problems.error("missing-work-time", "A closed loop must say how long one message takes.", hint, field.place);
  }
  return assumed;
}

/** A run that started on other pods than the cluster had would spend its first minutes on a story of its own. */
function startOn(replicas: number | undefined, target: Target, { inputs }: Context): void {
  const keys = ["initialReplicas", formatPath(["targets", target.name, "initialReplicas"])];
  const input = inputs.find(({ key }) => keys.includes(key));
  if (!replicas || !target.policy.hpa || !input || input.origin === "scenario" || input.origin === "flag") return;
  target.initialReplicas = replicas;
  Object.assign(input, { value: String(replicas), origin: "recording" });
}
