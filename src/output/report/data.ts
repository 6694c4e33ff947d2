// What a report carries for its panels. A long run is cut down to a budget, and the page makes up the rest if it can.
import type { PodRecord, Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Decision } from "../../models/hpa/decision.js";
import type { Span } from "../../sim/span.js";
import { sum } from "../../sim/statistics.js";
import { notablePods } from "../chart/draw-pods.js";
import { type TimeChart, wholeRun } from "../chart/panel.js";
import { keptRows, rowsIn, thinned } from "../chart/thin.js";
import { type Moment, momentAt } from "./moments.js";
import { pack } from "./pack.js";

export interface TimelineData {
  chart: TimeChart;
  /** Set if, outside `exact`, the panels hold only the highs and lows of each bucket. */
  thinning?: { bucketSeconds: number; exact: Span[] };
  /** Absent in a comparison. */
  run?: {
    moments: Moment[];
    pods: { records: PodRecord[]; complete: boolean };
    /** Whether every sync and every pod is here. */
    complete: boolean;
    syncPeriodSeconds: number;
    /** As the command gave them, so over all its seeds. */
    figures: Record<string, number | null>;
    /** Tells whether a run made in the page is this very run. */
    fingerprint: string;
  };
}

/** A day of syncs, 15 s apart. */
const MOST_ROWS = 6000;
const FEWEST_ROWS = 100;
const USUAL_PINS = 30;

export function fingerprintOf({ summary: { replicas, pods, work, wait } }: Result): string {
  return JSON.stringify([replicas, pods, work, wait]);
}

export interface PackedRun {
  result: Result;
  scenario: Scenario;
  figures: Record<string, number | null>;
  /** The moments that the report links to. The syncs around them are kept in full. */
  pinnedSeconds: number[];
}

/** With as much detail as fits in `budget` characters. */
export function packTimeline(chart: TimeChart, budget: number, run?: PackedRun): string {
  // With many targets the first tries could not fit anyway.
  let rows = Math.ceil(MOST_ROWS / Math.max(1, (run?.result.targets.length ?? 1) / 2));
  for (; ; rows = Math.ceil(rows / 2)) {
    const packed = pack(timelineData(chart, rows, run));
    if (packed.length <= budget || rows <= FEWEST_ROWS) return packed;
  }
}

function timelineData(chart: TimeChart, rows: number, run?: PackedRun): TimelineData {
  const long = chart.panels.some(({ series }) => series.some(({ seconds }) => seconds.length > rows));
  // A bucket keeps about three rows. With more buckets than rows, all are kept.
  const buckets = long ? rows / 3 : 2 * rows;
  const pins = [...new Set(run?.pinnedSeconds)];
  const reach =
    (run?.scenario.cluster.syncPeriodSeconds ?? 0) * Math.floor(rows / 2 / Math.max(USUAL_PINS, pins.length));
  const exact = pins.map((at) => ({ fromSeconds: at - reach, toSeconds: at + reach }));
  const panels = chart.panels.map((panel) => ({
    ...panel,
    series: panel.series.map((each) => thinned(each, wholeRun(chart), buckets, exact)),
  }));
  const marks = [true, false].flatMap((scripted) =>
    spread(
      chart.marks.filter(({ by }) => (by === "event") === scripted),
      rows,
    ),
  );
  const data = {
    chart: { ...chart, panels, marks },
    thinning: long ? { bucketSeconds: chart.durationSeconds / buckets, exact } : undefined,
  };
  if (!run) return data;

  const { result, scenario, figures } = run;
  const { syncPeriodSeconds } = scenario.cluster;
  const isPinned = ({ createdAtSeconds, goneAtSeconds = Infinity }: PodRecord): boolean =>
    exact.some(({ fromSeconds, toSeconds }) => createdAtSeconds <= toSeconds && goneAtSeconds >= fromSeconds);
  const notable = (pods: PodRecord[]): PodRecord[] => notablePods(pods, rows, chart.durationSeconds);
  const chosen = [
    ...notable(result.targets.flatMap(({ pods }) => notable(pods))),
    ...notable(result.targets.flatMap(({ pods }) => pods.filter(isPinned))),
  ];
  // A long run gives a new object each time that a pod is read.
  const records = new Map(chosen.map((pod) => [`${pod.name} ${pod.createdAtSeconds} ${pod.goneAtSeconds}`, pod]));
  const allPods = sum(result.targets.map(({ pods }) => pods.length)) <= Math.max(rows, records.size);
  return {
    ...data,
    run: {
      moments: notableRows(result, rows, exact).map((row) => momentAt(result, row, scenario)),
      pods: { records: [...records.values()], complete: allPods },
      complete: !long && allPods && marks.length === chart.marks.length,
      syncPeriodSeconds,
      figures,
      fingerprint: fingerprintOf(result),
    },
  };
}

/** Changes of the count, its peaks, and an even spread of the rest. */
function notableRows({ targets }: Result, most: number, exact: Span[]): number[] {
  const { seconds } = targets[0].timeline;
  const every = (stride: number): number[] =>
    Array.from({ length: Math.ceil(seconds.length / stride) }, (_, index) => index * stride);
  if (seconds.length <= most) return every(1);
  const span = { fromSeconds: 0, toSeconds: seconds[seconds.length - 1] };
  const changes: number[] = [];
  const isChange = ({ desired, current }: Decision): boolean => desired !== current;
  for (const row of seconds.keys()) if (targets.some(({ decisions }) => isChange(decisions[row]))) changes.push(row);
  const rows = new Set([
    ...exact.flatMap((each) => rowsIn(seconds, each)),
    ...spread(changes, most / 2),
    ...targets.flatMap(({ timeline }) =>
      keptRows({ seconds, values: timeline.desired }, span, most / 12 / targets.length),
    ),
    ...every(Math.ceil(seconds.length / (most / 4))),
  ]);
  return [...rows].sort((a, b) => a - b);
}

function spread<T>(items: T[], most: number): T[] {
  const stride = Math.ceil(items.length / most);
  return items.filter((_, index) => index % stride === 0);
}
