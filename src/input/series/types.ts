import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Span } from "../../sim/span.js";

/** How to read a file. These are also keys of a `file` term in a scenario, and flags of `inspect`. */
export interface SeriesOptions {
  /** Picks one series by a part of its name or labels. */
  series?: string;
  /** Adds up every series that `series` matches, or all of them. */
  sum?: boolean;
  /** The IANA zone or offset of times that state none. */
  timezone?: string;
  /** The scenario's own `timezone`, which unlike that one gives way to a zone in a table's header. */
  defaultTimezone?: string;
  dateOrder?: "dmy" | "mdy";
  decimal?: "." | ",";
  /** What a gap, null or NaN becomes. The default is `hold`. */
  gaps?: "hold" | "zero" | "missing";
  /** The unit of a time column of bare numbers, where neither its header nor its size settles it. */
  timeUnit?: "ms" | "s" | "min" | "h";
  /** The unit of durations that are bare numbers. Only `work.time` has it, as `unit`. */
  durationUnit?: "ns" | "us" | "ms" | "s" | "min" | "h";
}

/** One series, in ascending order of time, each time once, with its gaps dealt with. */
export interface RecordedSeries {
  name: string;
  format: string;
  /** Whether `seconds` count from the Unix epoch; if not, they are elapsed times. */
  dated: boolean;
  seconds: number[];
  /** Each holds until the next. Null means that the metric is missing. */
  values: (number | null)[];
  /** The usual spacing, and so how long the last value holds. */
  stepSeconds: number;
  /** Each value sums up the step that starts at its time, and is not a sample taken then. */
  isRolledUp?: boolean;
  /** What the file itself says that its values are, if it says. */
  kind?: "level" | "count" | "counter";
  /** In a watch log: the name of the series that holds the replicas on which each value was measured. */
  replicasSeries?: string;
  warnings: Diagnostic[];
}

/** The part that will be used of a series that starts at this time. */
export type SpanOf = (firstSeconds: number, dated: boolean) => Span;

/** A column of a file with one row for each request. */
export interface EventValues {
  values: number[];
  /** The seconds in one of the values, if the format, the header or the cells say that they are durations. */
  unitSeconds?: number;
  warnings: Diagnostic[];
}

/** The times of a file with one row for each request, ascending, repeats kept. */
export type RecordedEvents = Pick<RecordedSeries, "format" | "dated" | "seconds" | "warnings">;
