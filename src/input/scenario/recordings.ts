import { formatDuration, formatInstant } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { countUpTo, type Shape } from "../../sim/signal.js";
import type { Field } from "../files/field.js";
import { parseInstant } from "../series/cells/dates.js";
import { isTimeZone } from "../series/cells/zones.js";
import type { EventValues, RecordedSeries, SeriesOptions, SpanOf } from "../series/types.js";
import { parseDuration } from "../units.js";
import type { Context } from "./context.js";
import type { TermData } from "./schema-signal.js";

/** What a signal is for. A rate must state its unit. What is observed does not set the run's span. */
export type Role = "load" | "rate" | "metric" | "observed" | "observedRate";

/** A step this long hides the peaks that an autoscaler must answer. */
const COARSE_STEP_SECONDS = 300;

const DEPTH = /ApproximateNumberOfMessages|(?<![a-z])(depth|backlog|visible)(?![a-z])/i;

/** A part of a recorded file, in the file's own time until the run's start is known. */
export interface RecordedFile {
  shape: Extract<Shape, { seconds: number[] }>;
  /** The series' own. */
  name: string;
  replicasSeries?: RecordedSeries["replicasSeries"];
  field: Field;
  role: Role;
  dated: boolean;
  firstSeconds: number;
  endSeconds: number;
  stepSeconds: number;
  shiftSeconds: number;
  repeats: boolean;
  /** For a log of requests: another column's value in each of its rows. */
  columnOf?: (column: string) => EventValues;
}

export function readRecording(
  data: TermData,
  field: Field,
  role: Role,
  timezone: string | undefined,
  context: Context,
): RecordedFile {
  const paths = [data.file ?? []].flat().map((path) => context.pathOf(path, field.get("file")));
  const { series, sum, dateOrder, decimal, gaps, timeUnit, unit } = data;
  const options: SeriesOptions = {
    series,
    sum,
    dateOrder,
    decimal,
    gaps,
    timeUnit,
    timezone: data.timezone,
    defaultTimezone: timezone,
  };
  checkTimeZone(data.timezone, field.get("timezone"));
  const isFlow = role === "load" || role === "rate" || role === "observedRate";
  if (unit === undefined && isFlow) {
    const hint =
      "Add `unit`: count (the number in each sample), /s, /min, counter (a running total) or events (a row for each).";
    throw inputError(
      "missing-unit",
      "A file of arrivals, completions, failures or restarts must say what its values are.",
      hint,
      field.get("file").place,
    );
  }
  if (unit === "events" && role !== "load" && role !== "rate") {
    throw inputError(
      "invalid-value",
      "Only a load, or the completions that it is inferred from, can have one row for each request.",
      "Export a count or a level instead.",
      field.get("unit").place,
    );
  }
  const kind = unit === "events" || unit === "counter" ? unit : "values";
  const spanOf: SpanOf = (startSeconds, isDated) => {
    const bound = (key: "from" | "to"): number | undefined =>
      boundOf(data[key], field.get(key), { startSeconds, dated: isDated }, data.timezone ?? timezone);
    return { fromSeconds: bound("from") ?? -Infinity, toSeconds: bound("to") ?? Infinity };
  };
  const read = context.files.series(kind, paths, options, { from: data.from, to: data.to, spanOf });
  context.problems.add(...read.warnings);
  if (role !== "observed") checkKind(read, data, field, context);
  if (isFlow && (DEPTH.test(read.name) || (unit === "count" && read.kind === "level")))
    warnOfLevel(read, field, context);

  const { seconds, stepSeconds, dated } = read;
  const { fromSeconds, toSeconds } = spanOf(seconds[0], dated);
  const naturalEnd = seconds[seconds.length - 1] + stepSeconds;
  const firstSeconds = Math.max(seconds[0], fromSeconds);
  const endSeconds = Math.min(naturalEnd, toSeconds);
  if (!(firstSeconds < endSeconds)) {
    const span = dated
      ? `${formatInstant(seconds[0])} to ${formatInstant(naturalEnd)}`
      : formatDuration(naturalEnd - seconds[0]);
    throw inputError(
      "empty-range",
      "`from` and `to` leave nothing of the file.",
      `It covers ${span}.`,
      field.get("file").place,
    );
  }
  const recording = {
    name: read.name,
    replicasSeries: read.replicasSeries,
    field,
    role: role === "observedRate" ? "observed" : role,
    dated,
    firstSeconds,
    endSeconds,
    stepSeconds,
    shiftSeconds: data.shift ?? 0,
    repeats: Boolean(data.repeat),
  };
  if (kind === "events") {
    const within = seconds.filter((at) => at >= firstSeconds && at < endSeconds);
    if (role === "rate") return { ...recording, shape: countsPerSecond(within) };
    return {
      ...recording,
      columnOf: (column) => {
        const span = { fromSeconds: firstSeconds, toSeconds: endSeconds };
        const values = context.files.column(paths, options, column, span);
        context.problems.add(...values.warnings);
        return values;
      },
      shape: { kind: "bursts", count: 1, seconds: within },
    };
  }
  const [from, to] = [countUpTo(seconds, firstSeconds) - 1, countUpTo(seconds, endSeconds - 1e-3)];
  // A count of arrivals is spread up to the next row, so the total holds however the rows are spaced.
  const divisorAt = (row: number): number =>
    unit === "count" && isFlow ? (seconds[row + 1] ?? naturalEnd) - seconds[row] : unit === "/min" ? 60 : 1;
  const values = read.values
    .slice(from, to)
    .map((value, index) => (value === null ? null : value / divisorAt(from + index)));
  if (unit === "/min" && !isFlow) {
    const message = "With `unit: /min`, the file's values are divided by 60, to make a rate per second.";
    context.problems.warn("unit-rescales", message, "Remove `unit` to use them as they are.", field.get("unit").place);
  }
  if (role === "load") warnIfCoarse(stepSeconds, field, context);
  return {
    ...recording,
    shape: {
      kind: "steps",
      before: null,
      seconds: [firstSeconds].concat(seconds.slice(from + 1, to), endSeconds),
      values: values.concat(null),
      isRolledUp: read.isRolledUp,
    },
  };
}

/** The rows of a log as a rate. It is 0 in a second that has no row, and unknown after the last row. */
function countsPerSecond(times: number[]): Extract<Shape, { kind: "steps" }> {
  const counts = new Map<number, number>();
  for (const at of times) counts.set(Math.floor(at), (counts.get(Math.floor(at)) ?? 0) + 1);
  const seconds = [...new Set([...counts.keys()].flatMap((second) => [second, second + 1]))];
  const values = seconds.map((second, index) => counts.get(second) ?? (index < seconds.length - 1 ? 0 : null));
  return { kind: "steps", before: 0, seconds, values };
}

export function checkTimeZone(name: string | undefined, field: Field): true {
  if (name === undefined || isTimeZone(name)) return true;
  throw inputError(
    "invalid-value",
    `${name} is not a time zone.`,
    "Use a name such as Europe/Berlin, or an offset such as +01:00.",
    field.place,
  );
}

export function warnIfCoarse(stepSeconds: number, field: Field, { problems }: Context): void {
  if (stepSeconds < COARSE_STEP_SECONDS) return;
  const message = `The load is recorded in steps of ${formatDuration(stepSeconds)}. Peaks within a step are flattened, so the simulated waits are too short.`;
  problems.warn(
    "coarse-load",
    message,
    "Export one-minute data if you have it, or add `noise` or a `spike` to try sharper peaks.",
    field.place,
  );
}

function warnOfLevel({ name }: RecordedSeries, field: Field, { problems }: Context): void {
  const message = `${JSON.stringify(name)} looks like a level, such as a queue's depth, but it is read as a rate of messages.`;
  const hint = "Export a count such as NumberOfMessagesSent, or calculate the arrivals from a depth with `infer`.";
  problems.warn("unit-mismatch", message, hint, field.get("file").place);
}

function checkKind({ kind }: RecordedSeries, { unit }: TermData, field: Field, { problems }: Context): void {
  const wanted = kind === "counter" ? "counter" : kind === "count" && unit !== undefined ? "count" : unit;
  if (wanted === unit) return;
  const what = kind === "counter" ? "a running total" : "a count for each period";
  problems.warn(
    "unit-mismatch",
    `The file says that its values are ${what}, but they are not read that way.`,
    `Write \`unit: ${wanted}\`.`,
    field.get("file").place,
  );
}

function boundOf(
  text: string | undefined,
  field: Field,
  { startSeconds, dated }: { startSeconds: number; dated: boolean },
  timezone?: string,
): number | undefined {
  if (text === undefined) return undefined;
  const offset = parseDuration(text);
  const bound = offset === undefined ? (dated ? parseInstant(text, timezone) : undefined) : startSeconds + offset;
  if (bound !== undefined) return bound;
  const hint = dated
    ? "Write a time such as 2026-03-02T09:00:00Z, or how far into the file, such as 2h."
    : "The file has no dates: write how far into it, such as 2h.";
  throw inputError("invalid-value", `${field.name} cannot be ${JSON.stringify(text)}.`, hint, field.place);
}
