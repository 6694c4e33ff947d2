// The pieces that every drawing on the time axis is made of.
import type { NonNormalizedSpec } from "vega-lite/types_unstable/spec/index.js";
import type { Span } from "../../sim/span.js";
import { timeAxis } from "./axes.js";
import type { Clock, Style } from "./panel.js";
import { fitText, textWidth } from "./text-width.js";
import { COLOURS, FONT_SIZE } from "./theme.js";

export type Layered = Extract<NonNormalizedSpec, { layer: unknown }>;
export type Layer = Layered["layer"][number];

/** Where and how wide something is drawn. */
export interface Frame {
  clock: Clock;
  span: Span;
  /** Of the plot, in pixels. */
  width: number;
}

/** A plot, and the room that its heading needs above it. */
export interface Drawing {
  spec: Layered;
  headingHeight: number;
  /** What it shows, for a screen reader. */
  description: string;
}

export interface LegendEntry {
  label: string;
  colour: string;
  style: Style | "bar" | "tick";
}

/** The room to the left of every plot, for the labels of its axis. */
export const GUTTER = 56;

/** Styles differ in dash and weight, so that no series is told from another by colour alone. */
export const STROKES: Record<LegendEntry["style"], { width: number; dash: number[]; opacity: number; shape?: string }> =
  {
    line: { width: 1.6, dash: [], opacity: 1 },
    heavy: { width: 2.6, dash: [], opacity: 0.9 },
    thin: { width: 1, dash: [], opacity: 1 },
    dashed: { width: 1.4, dash: [6, 3], opacity: 1 },
    dotted: { width: 1.4, dash: [2, 2], opacity: 1 },
    dashDot: { width: 1.6, dash: [8, 3, 2, 3], opacity: 1 },
    area: { width: 10, dash: [], opacity: 0.35 },
    band: { width: 10, dash: [], opacity: 0.22 },
    bar: { width: 7, dash: [], opacity: 1 },
    cross: { width: 2, dash: [], opacity: 1, shape: "M-1,-1L1,1M-1,1L1,-1" },
    triangle: { width: 1.5, dash: [], opacity: 1, shape: "triangle-down" },
    tick: { width: 1.5, dash: [], opacity: 1, shape: "M0,-1.3L0,1.3" },
  };

const TITLE_SIZE = 12;
const LINE_HEIGHT = 16;
const SWATCH = 18;

/** A property of a mark that is read from its datum as it is, with no scale. */
export function own(field: string): { expr: string } {
  return { expr: `datum.${field}` };
}

/** The x channel for a field of seconds. */
export function timeChannel({ span }: Frame, field = "seconds") {
  const scale = { domain: [span.fromSeconds, span.toSeconds], nice: false, zero: false };
  return { field, type: "quantitative", scale } as const;
}

/** Puts layers on the time axis, under a title and a legend that wraps. */
export function drawingOf(
  title: string,
  legend: LegendEntry[],
  layers: Layer[],
  height: number,
  frame: Frame,
): Drawing {
  const { clock, span, width } = frame;
  const heading = fitText(title, width + GUTTER, TITLE_SIZE, true);
  let [x, line] = [textWidth(heading, TITLE_SIZE, true) + 20 - GUTTER, 0];
  const placed = legend.map(({ label, colour, style }) => {
    const text = fitText(label, width + GUTTER - SWATCH - 5, FONT_SIZE);
    const needed = SWATCH + 5 + textWidth(text, FONT_SIZE);
    if (x + needed > width) [x, line] = [-GUTTER, line + 1];
    const entry = { ...STROKES[style], text, colour, x: Math.round(x), line };
    x += needed + 14;
    return entry;
  });
  const yOf = (row: number): number => (row - line) * LINE_HEIGHT - 13;
  const entries = placed.map((entry) => ({
    ...entry,
    y: yOf(entry.line),
    ...(entry.shape
      ? { middle: entry.x + SWATCH - 5, size: 50 }
      : { middle: entry.x + SWATCH / 2, size: SWATCH ** 2, shape: "M-1,0L1,0" }),
  }));
  const swatch = {
    y: own("y"),
    stroke: own("colour"),
    strokeWidth: own("width"),
    opacity: own("opacity"),
    aria: false,
  };
  const words = [
    { text: heading, x: -GUTTER, y: yOf(0), size: TITLE_SIZE, weight: "bold", colour: COLOURS.ink },
    ...entries.map(({ text, x, y }) => ({ text, x: x + SWATCH + 5, y, size: FONT_SIZE, colour: COLOURS.muted })),
  ];
  const axis: Layer = {
    data: { values: [] },
    mark: "rule",
    encoding: { x: { ...timeChannel(frame), axis: timeAxis(clock, span, width) } },
  };
  const headings: Layer[] = [
    {
      data: { values: entries },
      mark: {
        type: "point",
        ...swatch,
        x: own("middle"),
        shape: own("shape"),
        size: own("size"),
        strokeDash: own("dash"),
      },
    },
    {
      data: { values: words },
      mark: {
        type: "text",
        x: own("x"),
        y: own("y"),
        text: own("text"),
        color: own("colour"),
        fontSize: own("size"),
        fontWeight: own("weight"),
        align: "left",
        aria: false,
      },
    },
  ];
  return {
    spec: { width, height, layer: [axis, ...layers, ...headings.map((layer) => ({ ...layer, encoding: {} }))] },
    headingHeight: (line + 1) * LINE_HEIGHT + 8,
    description: `${title}: ${legend.map(({ label }) => label).join(", ")}`,
  };
}
