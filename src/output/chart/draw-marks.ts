// Scripted events, KEDA's actions, canary steps and node drains: named in a strip of their own, and traced through the panels.
import type { Mark } from "../../engine/result.js";
import { type Drawing, drawingOf, type Frame, type Layer, type LegendEntry, own, timeChannel } from "./layers.js";
import { fitText, textWidth } from "./text-width.js";
import { COLOURS, FONT_SIZE } from "./theme.js";

const KINDS: Record<Mark["by"], LegendEntry & { shape: string }> = {
  event: { label: "scripted event", colour: COLOURS.purple, style: "triangle", shape: "triangle-down" },
  heldBack: {
    label: "not seen by the first search",
    colour: COLOURS.purple,
    style: "triangle",
    shape: "triangle-down",
  },
  keda: { label: "KEDA", colour: COLOURS.green, style: "tick", shape: "M0,-1.3L0,1.3" },
  canary: { label: "canary step", colour: COLOURS.blue, style: "triangle", shape: "triangle-down" },
  nodes: { label: "node drain", colour: COLOURS.orange, style: "cross", shape: "M-1,-1L1,1M-1,1L1,-1" },
};
/** More than these would bury the panels under lines. They still show in the strip. */
const MOST_TRACED = 16;
const LANE_HEIGHT = 16;
const MOST_LANES = 4;
const LONGEST_LABEL_PIXELS = 340;

function inView(marks: Mark[], { span: { fromSeconds, toSeconds } }: Frame): Mark[] {
  return marks
    .filter(({ seconds, untilSeconds = seconds }) => untilSeconds >= fromSeconds && seconds <= toSeconds)
    .map((mark) => ({
      ...mark,
      seconds: Math.max(fromSeconds, mark.seconds),
      untilSeconds: Math.min(toSeconds, mark.untilSeconds ?? mark.seconds),
    }));
}

export function markLayers(marks: Mark[], frame: Frame): Layer[] {
  const shown = inView(marks, frame);
  const traced = shown.length <= MOST_TRACED ? shown : shown.filter(({ by }) => by === "event");
  if (traced.length === 0 || traced.length > MOST_TRACED) return [];
  const data = {
    values: traced.map(({ seconds, untilSeconds, by }) => ({ seconds, untilSeconds, colour: KINDS[by].colour })),
  };
  const x = timeChannel(frame);
  const mark = { color: own("colour"), aria: false };
  return [
    { data, mark: { type: "rect", ...mark, opacity: 0.1 }, encoding: { x, x2: { field: "untilSeconds" } } },
    { data, mark: { type: "rule", ...mark, opacity: 0.7, strokeDash: [3, 3] }, encoding: { x } },
  ];
}

/** Each mark takes the first lane with room for its words. One that finds none goes unnamed into a last lane. */
export function drawMarks(marks: Mark[], frame: Frame): Drawing {
  const { span, width } = frame;
  const pixelOf = (seconds: number): number =>
    ((seconds - span.fromSeconds) / (span.toSeconds - span.fromSeconds)) * width;
  const shown = inView(marks, frame);
  const lanes: [number, number][][] = [];
  const named = new Set<string>();
  const crowded = shown.length > MOST_TRACED;
  const unnamed = new Map<string, Mark>();
  const scriptedFirst = shown.toSorted((a, b) => Number(b.by === "event") - Number(a.by === "event"));
  const placed = scriptedFirst.flatMap((mark) => {
    const at = pixelOf(mark.seconds);
    const flipped = at > width * 0.6;
    const text = fitText(mark.text, Math.min(LONGEST_LABEL_PIXELS, (flipped ? at : width - at) - 9), FONT_SIZE);
    const length = textWidth(text, FONT_SIZE) + 14;
    const [from, to] = [at - (flipped ? length : 6), at + (flipped ? 6 : length)];
    const free = lanes.findIndex((taken) => taken.every(([start, end]) => end < from || start > to));
    const lane = free < 0 ? lanes.length : free;
    if (lane >= MOST_LANES || (crowded && (mark.by !== "event" || named.has(mark.text)))) {
      unnamed.set(`${mark.by} ${Math.round(at / 2)}`, mark);
      return [];
    }
    named.add(mark.text);
    lanes[lane] = [...(lanes[lane] ?? []), [from, to]];
    return [{ ...mark, text, lane, flipped }];
  });
  const rest = [...unnamed.values()].map((mark) => ({ ...mark, text: "", lane: lanes.length, flipped: false }));
  const values = [...placed, ...rest].map(({ seconds, untilSeconds, by, text, lane, flipped }) => {
    const { colour, shape } = KINDS[by];
    return { seconds, untilSeconds, text, flipped, colour, shape, y: (lane + 0.5) * LANE_HEIGHT };
  });
  const [data, x] = [{ values }, timeChannel(frame)];
  const mark = { y: own("y"), color: own("colour"), aria: false };
  const layers: Layer[] = [
    {
      data,
      mark: { type: "rule", ...mark, strokeWidth: 13, opacity: 0.22 },
      encoding: { x, x2: { field: "untilSeconds" } },
    },
    {
      data,
      mark: { type: "point", ...mark, shape: own("shape"), size: 50, strokeWidth: 1.5, opacity: 1 },
      encoding: { x },
    },
    {
      data: { values: values.filter(({ text }) => text) },
      mark: {
        type: "text",
        y: own("y"),
        text: own("text"),
        align: own("flipped ? 'right' : 'left'"),
        dx: own("flipped ? -9 : 9"),
      },
      encoding: { x },
    },
  ];
  const legend = Object.entries(KINDS).flatMap(([by, kind]) => (marks.some((mark) => mark.by === by) ? [kind] : []));
  const height = Math.max(1, lanes.length + Math.min(1, rest.length)) * LANE_HEIGHT + 2;
  return drawingOf("Events", legend, layers, height, frame);
}
