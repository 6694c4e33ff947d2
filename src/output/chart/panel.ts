// What a chart over time shows, as plain data. A file draws it once; a report draws it again at each zoom.
import type { Mark } from "../../engine/result.js";
import type { Span } from "../../sim/span.js";

export interface TimeChart extends Clock {
  panels: Panel[];
  marks: Mark[];
}

export interface Clock {
  durationSeconds: number;
  /** With it, times are shown as dates in UTC. */
  startEpochSeconds?: number;
}

export type Unit = "count" | "number" | "rate" | "seconds" | "percent" | "cores" | "bytes";

export interface Panel {
  /** The same in every run of a scenario, so that one run can be drawn over another. */
  id: string;
  title: string;
  unit: Unit;
  height: number;
  /** Drawn in this order. */
  series: Series[];
  /** A linear axis does not go above this for the sake of brief peaks. */
  ceiling?: number;
  /** The target whose panel it is, if it is not shared. */
  target?: string;
  /** Set if the scenario has several. */
  stage?: number;
}

/** Each value holds until the next, and the last until the run ends. NaN is a gap. */
export interface Track {
  seconds: ArrayLike<number>;
  values: ArrayLike<number>;
}

export type Style =
  "line" | "heavy" | "thin" | "dashed" | "dotted" | "dashDot" | "area" | "band" | "cross" | "triangle";

export interface Series extends Track {
  /** Empty for a series that shares the label of another. */
  label: string;
  colour: string;
  style: Style;
  /** A band runs from `values` up to these. */
  upper?: ArrayLike<number>;
  /** Whether it may leave the panel, where making room for it would flatten the others. */
  mayOverflow?: boolean;
  /** Whether it is drawn when this run is laid over another. */
  leads?: boolean;
}

export function isMarker({ style }: Series): boolean {
  return style === "cross" || style === "triangle";
}

export function wholeRun({ durationSeconds }: Clock): Span {
  return { fromSeconds: 0, toSeconds: durationSeconds };
}
