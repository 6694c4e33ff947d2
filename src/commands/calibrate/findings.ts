// What a calibration found, as plain data.

import type { Calibration } from "../../engine/scenario.js";
import type { Unit } from "../../input/scenario/parameters.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatNumber, plural } from "../../messages/format.js";
import { RandomStream } from "../../sim/random.js";
import { tidy } from "../../sim/statistics.js";
import { errorsOf, type Grade, gradeOf, type SeriesError, typicalError } from "./grade.js";
import { INPUTS } from "./inputs.js";
import type { Piece, RecordedScenario } from "./recording.js";
import type { Part, Run, Runs } from "./runs.js";
import type { Cloud, Space, Values } from "./space.js";
import type { Amounts } from "./unknowns.js";

export interface FittedInput {
  key: string;
  /** Amounts are in its base unit, and so in cores for `millicores`. */
  unit: Unit;
  /** Null if the scenario left it out. */
  before: number | null;
  value: number;
  /** The range that holds the true value four times in five, if the model is right. */
  low: number;
  high: number;
  /** `measured` is read from the recording and then refined. `fitted` is found by the search alone. */
  status: "measured" | "fitted" | "undetermined";
  /** For an undetermined input, what to record. */
  settledBy?: string;
}

export interface Errors {
  before: number | null;
  after: number | null;
}

/** The contents of calibrate.json. */
export interface Findings {
  name: string;
  fit: Grade;
  /** By `--set` key, in base units. */
  settings: Amounts;
  inputs: FittedInput[];
  undetermined: string[];
  plausible: Amounts[];
  /** The typical error over all that was compared. */
  error: Errors;
  /** The same for the part that was held back. `after` is that of values fitted without it. */
  heldBack: Errors;
  /** The worst comes first. */
  series: (Pick<SeriesError, "key" | "label" | "chance"> & Errors)[];
  waitingChecked: boolean;
  /** What was compared, in seconds from each scenario's start. */
  stretches: { scenario: string; fromSeconds: number; toSeconds: number; heldBack: boolean }[];
  /** The sets of values that were run. */
  runs: number;
  warnings: Diagnostic[];
}

export interface Calibrated {
  findings: Findings;
  /** What to write into the first scenario: the settings that changed, and the keys of the same names. */
  changes: { settings: Amounts; plausible: Amounts[]; calibration: Calibration; units: Record<string, Unit> };
  recordings: RecordedScenario[];
  /** For charts. `after` has the runs of the plausible values too. */
  runs: { before: Run[]; after: Run[] };
}

interface Outcome {
  recordings: RecordedScenario[];
  runs: Runs;
  space?: Space;
  cloud?: Cloud;
  /** The guesses were left as they are, with no search. */
  isLeft?: boolean;
  before: Run[];
  /** Of the values that were found before the part that was held back was seen. */
  blind: Run[];
  after: Run[];
  values: Values;
  plausible: { values: Values; run: Run }[];
}

/** An input is undetermined if its range spans more than this factor. */
const WIDEST_RANGE = 2.2;
const DRAWS = 400;

export function findingsOf(outcome: Outcome): Calibrated {
  const { recordings, runs, before, blind, after, values } = outcome;
  const [first] = recordings;
  const errorsIn = (some: Run[], part: Part): SeriesError[] =>
    some.length > 0 ? errorsOf(some.map((run) => runs.pairsIn(run, part))) : [];
  const typical = (errors: SeriesError[]): number | null =>
    errors.length > 0 ? tidy(typicalError(errors) ?? 0) : null;
  const [was, now] = [errorsIn(before, "all"), errorsIn(after, "all")];
  const fit = gradeOf(now);
  const inputs = inputsOf(outcome, fit);
  const undetermined = inputs.flatMap(({ key, status }) => (status === "undetermined" ? key : []));
  const waitingChecked = now.some(({ kind }) => kind === "latency" || kind === "depth");
  const everyAmount = (own: Values): Amounts =>
    Object.assign({}, ...recordings.toReversed().map((each) => each.amountsOf(own)));
  const findings: Findings = {
    name: first.loaded.scenario.name,
    fit,
    settings: everyAmount(values),
    inputs,
    undetermined,
    plausible: outcome.plausible.map((each) => first.amountsOf(each.values)),
    error: { before: typical(was), after: typical(now) },
    heldBack: { before: typical(errorsIn(before, "heldBack")), after: typical(errorsIn(blind, "heldBack")) },
    series: now
      .toSorted((a, b) => b.error - a.error)
      .map(({ key, label, error, chance }) => {
        const earlier = was.find((each) => each.key === key);
        return { key, label, before: earlier ? tidy(earlier.error) : null, after: tidy(error), chance: tidy(chance) };
      }),
    waitingChecked,
    stretches: recordings.flatMap(({ loaded, pieces }) =>
      pieces.flatMap(partsOf).map((part) => ({ scenario: loaded.scenario.name, ...part })),
    ),
    runs: runs.count,
    warnings: [...first.loaded.scenario.warnings, ...warningsOf(outcome, inputs, waitingChecked)],
  };
  const changed = new Set(first.unknowns.flatMap(({ id, stated }) => (values.get(id) === stated ? [] : id)));
  // The mean and the spread of a distribution may be written through the same keys.
  if (first.unknowns.some(({ id, name }) => changed.has(id) && name.startsWith("work.time")))
    for (const { id, name } of first.unknowns) if (name.startsWith("work.time")) changed.add(id);
  const units = Object.assign({}, ...first.unknowns.map((each) => each.units));
  const calibration = {
    fit,
    error: Number((findings.error.after ?? 0).toFixed(2)),
    waitingChecked,
    ...(undetermined.length > 0 && { undetermined }),
  };
  return {
    findings,
    changes: { settings: first.amountsOf(values, changed), plausible: findings.plausible, calibration, units },
    recordings,
    runs: { before, after: [...after, ...outcome.plausible.map(({ run }) => run)] },
  };
}

function partsOf({
  fromSeconds,
  toSeconds,
  firstHeldBin,
  comparison: { bins },
}: Piece): Omit<Findings["stretches"][number], "scenario">[] {
  const from = fromSeconds + bins.fromSeconds;
  const split = firstHeldBin === bins.count ? toSeconds : from + firstHeldBin * bins.binSeconds;
  return [
    { fromSeconds: from, toSeconds: split, heldBack: false },
    { fromSeconds: split, toSeconds, heldBack: true },
  ].filter((part) => part.toSeconds > part.fromSeconds);
}

function inputsOf({ recordings, space, cloud, values }: Outcome, fit: Grade): FittedInput[] {
  if (!space || !cloud) return [];
  const points = space.draw(cloud, DRAWS, new RandomStream(1, "ranges"));
  const range = (numbers: number[]): number[] =>
    [0.1, 0.9].map((share) => numbers.toSorted((a, b) => a - b)[share * DRAWS]);
  const order = recordings.flatMap(({ unknowns }) => unknowns.map(({ id }) => id));
  const axes = [...space.axes.entries()].sort(
    ([, a], [, b]) => order.indexOf(a.unknown.id) - order.indexOf(b.unknown.id),
  );
  return axes.map(([index, { unknown, measured, doubt }]) => {
    const { id, key, name, units } = unknown;
    const owner = recordings.find(({ unknowns }) => unknowns.some((each) => each.id === id)) ?? recordings[0];
    const [low, high] = range(points.map((point) => owner.amountsOf(space.valuesAt(point))[key]));
    const [least, most] = range(points.map((point) => point[index]));
    // A narrow range from the user, or a bound, is no finding of the recording's.
    const unmoved = measured === undefined && cloud.covariance.get(index, index) > 0.9;
    const open = fit === "poor" || unmoved || (most - least) * doubt > Math.log(WIDEST_RANGE);
    const stated: Values = new Map(
      owner.unknowns.flatMap((each) => (each.stated === undefined ? [] : [[each.id, each.stated]])),
    );
    const value = owner.amountsOf(values)[key];
    return {
      key,
      unit: units[key],
      before: stated.has(id) ? owner.amountsOf(stated)[key] : null,
      value,
      low: Math.min(low, value),
      high: Math.max(high, value),
      status: open ? "undetermined" : measured === undefined || space.tried.has(unknown.id) ? "fitted" : "measured",
      ...(open && { settledBy: INPUTS[name].shownBy }),
    };
  });
}

function warningsOf(
  { recordings, space, cloud, values, isLeft }: Outcome,
  inputs: FittedInput[],
  waitingChecked: boolean,
): Diagnostic[] {
  const [{ loaded, unknowns }] = recordings;
  const warnings: Diagnostic[] = [];
  const add = (severity: "note" | "warning", code: string, message: string, hint: string): void =>
    void warnings.push({ severity, code, message, hint });
  if (isLeft) {
    const message =
      "The guesses already reproduce the recording, and the recommendation does not rest on closer values.";
    add("note", "guesses-kept", message, "`hpa-sim calibrate` searches in any case.");
  } else if (!space) {
    const hint = "Write `# guess` beside a value that you are not sure of, or name it with --fit.";
    add("warning", "nothing-to-fit", "No input is a guess, so the scenario is only compared with the recording.", hint);
  } else if (!cloud) {
    const hint = "Name fewer inputs with --fit, or give them ranges.";
    add(
      "warning",
      "no-better-values",
      "The search found no values that fit as well as the scenario's own, so those were kept.",
      hint,
    );
  }
  if (!waitingChecked && loaded.scenario.stages.length > 0) {
    const message =
      "Neither latency nor a backlog is recorded. Waiting times can be far off even where the replicas match.";
    add("warning", "waiting-not-checked", message, "Add observed.latency, or observed.backlog.");
  }
  for (const { unknown } of space?.axes ?? []) {
    const { id, key, low, high, bounded, isCut } = unknown;
    const value = values.get(id);
    if ((value === high && !isCut) || (value === low && bounded))
      add(
        "warning",
        "fit-at-limit",
        `${key} ended at the edge of its range, at ${formatNumber(value)}.`,
        `Allow more with --fit ${key}=LOW..HIGH, or look for another input that is wrong.`,
      );
  }
  const fitted = new Set(unknowns.map(({ id }) => id));
  const left = loaded.parameters.filter(({ guess, input }) => guess && !fitted.has(input)).map(({ input }) => input);
  if (left.length > 0 && inputs.length > 0)
    add(
      "note",
      "guess-not-fitted",
      `${plural(left.length, "guessed input")} stayed as written: ${left.join(", ")}.`,
      "Look up the real values, and state them in the scenario.",
    );
  return warnings;
}
