import type { TopLevelSpec } from "vega-lite";
import { formatInstant } from "../../messages/format.js";
import { drawMarks } from "./draw-marks.js";
import { drawPanel } from "./draw-panel.js";
import { type Drawing, type Frame, GUTTER } from "./layers.js";
import { type Clock, type TimeChart, wholeRun } from "./panel.js";
import { fitText } from "./text-width.js";

const WIDTH = 900;

/** A whole run as one chart: its panels stacked on one time axis. */
export function stackedSpec(chart: TimeChart, title: string, subtitle: string[], width = WIDTH): TopLevelSpec {
  const drawings = drawChart(chart, { clock: chart, span: wholeRun(chart), width });
  const room = width + GUTTER;
  return {
    description: [title, ...drawings.map(({ description }) => description)].join(". "),
    title: {
      text: fitText(title, room, 15, true),
      subtitle: [...subtitle, clockNote(chart)].map((line) => fitText(line, room, 12)),
    },
    spacing: 14,
    vconcat: drawings.map(({ spec }) => spec),
  };
}

export function drawChart({ panels, marks }: TimeChart, frame: Frame): Drawing[] {
  return [
    ...(marks.length > 0 ? [drawMarks(marks, frame)] : []),
    ...panels.map((panel) => drawPanel(panel, marks, frame)),
  ];
}

export function clockNote({ startEpochSeconds }: Clock): string {
  return startEpochSeconds === undefined
    ? "Times are from the start of the run."
    : `Times are in UTC, from ${formatInstant(startEpochSeconds)}.`;
}
