// What a report carries for its panels. A long run is cut down to a budget, and the page makes up the rest if it can.
import type { PodRecord, Result } from "../../engine/result.js";
import { countUpTo } from "../../sim/signal.js";
import { notablePods } from "../chart/draw-pods.js";
import { type TimeChart, wholeRun } from "../chart/panel.js";
import { keptRows, thinned } from "../chart/thin.js";
import type { Figure } from "./figures.js";
import { type Moment, momentAt } from "./moments.js";
import { pack } from "./pack.js";

export interface TimelineData {
  chart: TimeChart;
  /** Absent in a comparison. */
  run?: {
    moments: Moment[];
    pods: { records: PodRecord[]; complete: boolean };
    /** Whether every sync and every pod is here. */
    complete: boolean;
    syncPeriodSeconds: number;
    /** As the command gave them, so over all its seeds. */
    figures: Figure[];
    /** Tells whether a run made in the page is this very run. */
    fingerprint: string;
  };
}

/** A day of syncs, 15 s apart. */
const MOST_ROWS = 6000;
const FEWEST_ROWS = 100;

export function fingerprintOf({ summary: { replicas, pods, work, wait } }: Result): string {
  return JSON.stringify([replicas, pods, work, wait]);
}

/** With as much detail as fits in `budget` characters. The syncs at `pinnedSeconds` are always kept. */
export function packTimeline(
  chart: TimeChart,
  budget: number,
  run?: { result: Result; syncPeriodSeconds: number; figures: Figure[]; pinnedSeconds: number[] },
): string {
  // Each further target would only be cut out again.
  for (
    let rows = Math.ceil(MOST_ROWS / Math.max(1, (run?.result.targets.length ?? 1) / 2));
    ;
    rows = Math.ceil(rows / 2)
  ) {
    const data: TimelineData = { chart: thinnedChart(chart, rows) };
    if (run) {
      const { result, syncPeriodSeconds, figures, pinnedSeconds } = run;
      const pods = result.targets.flatMap((target) => target.pods);
      data.run = {
        moments: notableRows(result, rows, pinnedSeconds).map((row) => momentAt(result, row)),
        pods: { records: notablePods(pods, rows, chart.durationSeconds), complete: pods.length <= rows },
        complete: Math.max(pods.length, chart.marks.length, result.targets[0].decisions.length) <= rows,
        syncPeriodSeconds,
        figures,
        fingerprint: fingerprintOf(result),
      };
    }
    const packed = pack(data);
    if (packed.length <= budget || rows <= FEWEST_ROWS) return packed;
  }
}

function thinnedChart(chart: TimeChart, rows: number): TimeChart {
  const panels = chart.panels.map((panel) => ({
    ...panel,
    // A bucket keeps about three rows. With more buckets than rows, all are kept.
    series: panel.series.map((each) =>
      thinned(each, wholeRun(chart), each.seconds.length <= rows ? 2 * rows : rows / 3),
    ),
  }));
  const [scripted, others] = [true, false].map((wanted) => chart.marks.filter(({ by }) => (by === "event") === wanted));
  return { ...chart, panels, marks: [...spread(scripted, rows), ...spread(others, rows)] };
}

/** Changes of the count, its peaks, and an even spread of the rest. */
function notableRows({ targets }: Result, most: number, pinnedSeconds: number[]): number[] {
  const { seconds } = targets[0].timeline;
  const all = Array.from(seconds, (_, row) => row);
  if (all.length <= most) return all;
  const span = { fromSeconds: 0, toSeconds: seconds[seconds.length - 1] };
  const changes = all.filter((row) =>
    targets.some(({ decisions }) => decisions[row].desired !== decisions[row].current),
  );
  const rows = new Set([
    ...pinnedSeconds.map((at) => Math.max(0, countUpTo(seconds, at) - 1)),
    ...spread(changes, most / 2),
    ...targets.flatMap(({ timeline }) =>
      keptRows({ seconds, values: timeline.desired }, span, most / 12 / targets.length),
    ),
    ...spread(all, most / 4),
  ]);
  return [...rows].sort((a, b) => a - b);
}

function spread<T>(items: T[], most: number): T[] {
  const stride = Math.ceil(items.length / most);
  return items.filter((_, index) => index % stride === 0);
}
