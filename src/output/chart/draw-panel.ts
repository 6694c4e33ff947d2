import type { PositionFieldDef } from "vega-lite/types_unstable/channeldef.js";
import type { Mark } from "../../engine/result.js";
import type { Span } from "../../sim/span.js";
import { formatValue, peakOf, valueAxis, valueScale } from "./axes.js";
import { markLayers } from "./draw-marks.js";
import { type Drawing, drawingOf, type Frame, type Layer, STROKES, timeChannel } from "./layers.js";
import { isMarker, type Panel, type Series } from "./panel.js";
import { thinned } from "./thin.js";

const BUCKET_PIXELS = 1.5;
const MARKER_PIXELS = 12;
const OVERSHOOT = 1.2;

interface Point {
  seconds: number;
  value: number | null;
  upper?: number;
}

/** One panel as Vega-Lite, with no more points than its width can show. */
export function drawPanel(panel: Panel, marks: Mark[], frame: Frame): Drawing {
  const { span, width } = frame;
  const { unit, height } = panel;
  const series = panel.series.map((each) =>
    thinned(each, span, Math.ceil(width / (isMarker(each) ? MARKER_PIXELS : BUCKET_PIXELS))),
  );
  const values = valueScale({ ...panel, series }, span);
  const { top, linearBelow } = values;
  const type = linearBelow ? "symlog" : "linear";
  const y: PositionFieldDef<string> = {
    field: "value",
    type: "quantitative",
    scale: { domain: [0, top], nice: false, type, constant: linearBelow },
    axis: valueAxis(values, unit),
  };
  const layers = series.map((each): Layer => {
    const { style, colour: color } = each;
    const { width: weight, dash: strokeDash, opacity, shape } = STROKES[style];
    const data = { values: pointsOf(each, span) };
    const encoding = { x: timeChannel(frame), y };
    if (shape)
      return {
        data,
        encoding,
        mark: { type: "point", shape, color, opacity, strokeWidth: weight, size: 50, aria: false },
      };
    const path = { interpolate: "step-after", clip: true, aria: false, color, opacity } as const;
    if (style === "area" || style === "band") {
      const y2 = style === "band" ? { field: "upper" } : { datum: 0 };
      return { data, encoding: { ...encoding, y2 }, mark: { type: "area", ...path } };
    }
    // Where a line turns at every pixel, its full weight would hide what lies under it.
    const strokeWidth = data.values.length > width * 0.7 ? Math.max(0.8, weight * 0.55) : weight;
    // A line far above its panel is clipped anyway, and the PNG renderer fails on one that is wholly off the page.
    const calculate = `isValid(datum.value) ? min(datum.value, ${top * OVERSHOOT}) : null`;
    const transform = peakOf(each) > top ? [{ calculate, as: "value" }] : undefined;
    return { data, transform, encoding, mark: { type: "line", ...path, strokeWidth, strokeDash, strokeJoin: "bevel" } };
  });
  const legend = series
    .filter(({ label }) => label !== "")
    .map((each) => {
      const peak = peakOf(each);
      if (!isMarker(each) && Array.from(each.values).every(Number.isNaN))
        return { ...each, label: `${each.label} (no value)` };
      const beyond = peak > top && !each.label.endsWith(formatValue(peak, unit));
      return { ...each, label: beyond ? `${each.label} (up to ${formatValue(peak, unit)})` : each.label };
    });
  const own = marks.filter(({ target }) => !target || !panel.target || target === panel.target);
  const title = linearBelow ? `${panel.title} (log scale)` : panel.title;
  return drawingOf(title, legend, [...markLayers(own, frame), ...layers], height, frame);
}

/** A step needs a point where it ends: at a gap, and at the edge of the span. */
function pointsOf(series: Series, { fromSeconds, toSeconds }: Span): Point[] {
  const points: Point[] = [];
  const endStep = (seconds: number): void => {
    const last = points.at(-1);
    if (last && last.value !== null && !isMarker(series)) points.push({ ...last, seconds });
  };
  Array.from(series.values).forEach((value, row) => {
    const seconds = Math.max(fromSeconds, series.seconds[row]);
    if (Number.isFinite(value)) {
      points.push({ seconds, value, ...(series.upper && { upper: series.upper[row] }) });
    } else {
      endStep(seconds);
      points.push({ seconds, value: null });
    }
  });
  endStep(toSeconds);
  return points;
}
