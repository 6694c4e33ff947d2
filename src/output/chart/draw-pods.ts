// Pod lifetimes: a bar for each pod, from its creation to its end.

import type { PodRecord } from "../../engine/result.js";
import { formatNumber } from "../../messages/format.js";
import {
  type Drawing,
  drawingOf,
  type Frame,
  type Layer,
  type LegendEntry,
  own,
  STROKES,
  timeChannel,
} from "./layers.js";
import { COLOURS } from "./theme.js";

const MOST_DRAWN = 400;
const MOST_HEIGHT = 280;
const LEGEND = {
  starting: { label: "starting", colour: COLOURS.orange, style: "bar" },
  ready: { label: "ready", colour: COLOURS.sky, style: "bar" },
  unready: { label: "unready or restarting", colour: COLOURS.red, style: "bar" },
  terminating: { label: "terminating", colour: COLOURS.grey, style: "bar" },
  sigterm: { label: "SIGTERM", colour: COLOURS.ink, style: "tick" },
  sigkill: { label: "SIGKILL", colour: COLOURS.red, style: "cross" },
} satisfies Record<string, LegendEntry>;

/** At most `count` pods: those that were killed or lost work first, then the longest-lived. */
export function notablePods(pods: PodRecord[], count: number, endSeconds: number): PodRecord[] {
  if (pods.length <= count) return pods;
  const harm = ({ killed, interrupted, restarts }: PodRecord): number => interrupted + restarts + Number(killed);
  const life = ({ createdAtSeconds, goneAtSeconds = endSeconds }: PodRecord): number =>
    goneAtSeconds - createdAtSeconds;
  const first = (list: PodRecord[]): PodRecord[] =>
    list.sort((a, b) => harm(b) - harm(a) || life(b) - life(a)).slice(0, count);
  // A part at a time, since a long run's pods are unpacked as they are read.
  let notable: PodRecord[] = [];
  for (let from = 0; from < pods.length; from += count)
    notable = first([...notable, ...pods.slice(from, from + count)]);
  return notable;
}

/** `complete` is false if `pods` is itself only a selection. */
export function drawPods(pods: PodRecord[], complete: boolean, frame: Frame): Drawing {
  const { fromSeconds, toSeconds } = frame.span;
  const alive = pods.filter(
    ({ createdAtSeconds, goneAtSeconds = Infinity }) => createdAtSeconds <= toSeconds && goneAtSeconds >= fromSeconds,
  );
  const drawn = notablePods(alive, MOST_DRAWN, toSeconds).toSorted((a, b) => a.createdAtSeconds - b.createdAtSeconds);
  // A lane is used again once its pod is gone, so the height follows the fleet's size and not its churn.
  const freeAt: number[] = [];
  const gapSeconds = (2 * (toSeconds - fromSeconds)) / frame.width;
  const lanes = drawn.map(({ createdAtSeconds, goneAtSeconds = Infinity }) => {
    const free = freeAt.findIndex((seconds) => seconds <= createdAtSeconds);
    const lane = free < 0 ? freeAt.length : free;
    freeAt[lane] = goneAtSeconds + gapSeconds;
    return lane;
  });
  const pitch = Math.min(10, MOST_HEIGHT / Math.max(1, freeAt.length));
  const height = Math.ceil(Math.max(2, freeAt.length) * pitch) + 4;
  const bars: object[] = [];
  const signals: object[] = [];
  drawn.forEach((pod, index) => {
    const y = height - 2 - (lanes[index] + 0.5) * pitch;
    const { goneAtSeconds: gone = toSeconds, deletedAtSeconds: deleted = gone, readyAtSeconds: ready = deleted } = pod;
    const bar = (from: number, to: number, { colour }: LegendEntry, weight: number): void => {
      const [seconds, untilSeconds] = [Math.max(fromSeconds, from), Math.min(toSeconds, to)];
      if (seconds < untilSeconds) bars.push({ seconds, untilSeconds, y, colour, weight: weight * pitch });
    };
    const signal = (seconds: number | undefined, { colour, style }: LegendEntry, size: number): void => {
      if (seconds !== undefined && seconds >= fromSeconds && seconds <= toSeconds)
        signals.push({ seconds, y, colour, size, shape: STROKES[style].shape });
    };
    bar(pod.createdAtSeconds, Math.min(ready, deleted), LEGEND.starting, 0.4);
    bar(ready, deleted, LEGEND.ready, 0.75);
    for (const { seconds, untilSeconds = deleted } of pod.setbacks ?? [])
      bar(seconds, untilSeconds, LEGEND.unready, 0.75);
    bar(deleted, gone, LEGEND.terminating, 0.75);
    signal(pod.sigtermAtSeconds, LEGEND.sigterm, (pitch * 0.7) ** 2);
    signal(pod.killed ? pod.goneAtSeconds : undefined, LEGEND.sigkill, 36);
  });
  const x = timeChannel(frame);
  const mark = { y: own("y"), color: own("colour"), opacity: 1, aria: false };
  const layers: Layer[] = [
    {
      data: { values: bars },
      mark: { type: "rule", ...mark, strokeWidth: own("weight") },
      encoding: { x, x2: { field: "untilSeconds" } },
    },
    {
      data: { values: signals },
      mark: { type: "point", ...mark, shape: own("shape"), size: own("size"), strokeWidth: 1.4 },
      encoding: { x },
    },
  ];
  const part =
    drawn.length < alive.length ? ` (${drawn.length} of ${formatNumber(alive.length)}; zoom in for all)` : "";
  return drawingOf(`Pod lifetimes${complete ? part : " (a selection)"}`, Object.values(LEGEND), layers, height, frame);
}
