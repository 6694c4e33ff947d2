// Chooses the panels of one run, from cause to effect: load, metrics, replicas, backlog, waiting, nodes.

import { OBSERVED_COLUMNS } from "../../engine/columns.js";
import { summedColumn } from "../../engine/fit.js";
import { formatNumber } from "../../engine/format.js";
import type { Result, TargetResult } from "../../engine/result.js";
import type { Scenario, Target } from "../../engine/scenario.js";
import { maxOf } from "../../sim/statistics.js";
import { backtestPanels } from "./backtest-panels.js";
import { metricPanels } from "./metric-panels.js";
import type { Panel, Series, Style, TimeChart } from "./panel.js";
import { COLOURS } from "./theme.js";

type Timeline = TargetResult["timeline"];

/** The result must have been made with `detail`. */
export function runPanels(scenario: Scenario, result: Result): TimeChart {
  const { durationSeconds, startEpochSeconds, targets } = scenario;
  const traffic = scenario.stages.at(0);
  const shared = result.targets[0].timeline;
  const own = targets.flatMap((target, index) => {
    const panels = [
      ...metricPanels(scenario, target, result.targets[index]),
      replicaPanel(result.targets[index].timeline, targets.length === 1),
    ];
    const prefix = targets.length > 1 ? `${target.name}: ` : "";
    return panels.map((panel) => ({
      ...panel,
      id: `${index}/${panel.id}`,
      title: prefix + panel.title,
      target: target.name,
    }));
  });
  const nodes = column(shared, "nodes", "nodes", COLOURS.green, "line", { leads: true });
  const panels: Panel[] = [
    ...(traffic ? [loadPanel(shared)] : []),
    ...own,
    ...(targets.length > 1 && OBSERVED_COLUMNS.replicas in shared ? [fleetPanel(result)] : []),
    ...(traffic ? [backlogPanel(scenario, result), waitPanel(shared, traffic.queue !== undefined)] : []),
    ...(nodes.length > 0 ? [{ id: "nodes", title: "Nodes", unit: "count", height: 70, series: nodes } as const] : []),
    ...backtestPanels(scenario, result),
  ];
  return { durationSeconds, startEpochSeconds, panels, marks: result.marks };
}

/** A column that each target has for itself, added up. */
export function fleetColumn({ targets }: Result, name: string): Float64Array {
  return summedColumn(
    targets.map(({ timeline }) => timeline),
    name,
  );
}

/** A column as a series, or nothing if the run has no such column. */
function column(
  timeline: Timeline,
  name: string,
  label: string,
  colour: string,
  style: Style,
  more: Partial<Series> = {},
): Series[] {
  return name in timeline ? [{ label, colour, style, seconds: timeline.seconds, values: timeline[name], ...more }] : [];
}

/** Marks on the line of one column, at the rows where another counts something. */
function markers(timeline: Timeline, counted: string, on: string, label: string, style: Style): Series[] {
  const counts: Float64Array | undefined = timeline[counted];
  if (!counts?.some((count) => count > 0)) return [];
  const values = timeline[on].map((value, row) => (counts[row] > 0 ? value : Number.NaN));
  return [{ label, colour: COLOURS.red, style, seconds: timeline.seconds, values }];
}

function loadPanel(timeline: Timeline): Panel {
  const series = [
    ...column(timeline, "completionRate", "completed", COLOURS.sky, "area"),
    ...column(timeline, "arrivalRate", "arriving", COLOURS.ink, "thin", { leads: true }),
    ...markers(timeline, "failed", "arrivalRate", "requests failed", "triangle"),
  ];
  return { id: "load", title: "Load", unit: "rate", height: 100, series };
}

function replicaPanel(timeline: Timeline, alone: boolean): Panel {
  const { minReplicas, maxReplicas } = timeline;
  const steady = [minReplicas, maxReplicas].every((limit) => limit.every((value) => value === limit[0]));
  const limits = steady ? `limits, ${formatNumber(minReplicas[0])} and ${formatNumber(maxOf(maxReplicas))}` : "limits";
  const series = [
    ...column(timeline, "ready", "ready", COLOURS.sky, "area"),
    ...column(timeline, "proposed", "proposed", COLOURS.orange, "thin", { mayOverflow: true }),
    ...column(timeline, "desired", "desired", COLOURS.blue, "line", { leads: true }),
    ...(alone ? column(timeline, OBSERVED_COLUMNS.replicas, "observed", COLOURS.ink, "dotted") : []),
    ...column(timeline, "minReplicas", "", COLOURS.grey, "dashed"),
    ...column(timeline, "maxReplicas", limits, COLOURS.grey, "dashed", { mayOverflow: true }),
    ...markers(timeline, "killed", "ready", "SIGKILL", "cross"),
  ];
  return { id: "replicas", title: "Replicas", unit: "count", height: 170, series };
}

/** A recording of replicas counts every target. */
function fleetPanel(result: Result): Panel {
  const { timeline } = result.targets[0];
  const values = fleetColumn(result, "desired");
  const series = [
    ...column(timeline, "desired", "desired", COLOURS.blue, "line", { values, leads: true }),
    ...column(timeline, OBSERVED_COLUMNS.replicas, "observed", COLOURS.ink, "dotted"),
  ];
  return { id: "fleet", title: "Replicas of all targets", unit: "count", height: 120, series };
}

function backlogPanel({ targets, stages: [traffic] }: Scenario, result: Result): Panel {
  const { timeline } = result.targets[0];
  const seenBy = ({ name, sources, policy }: Target, index: number): Series[] =>
    sources.flatMap((source) => {
      if (source.kind !== "measure" || !["visible", "backlog"].includes(source.measure)) return [];
      const own = result.targets[index].timeline;
      const label = `${source.measure === "visible" ? "waiting" : "backlog"} as ${targets.length > 1 ? name : policy.job ? "KEDA" : "the HPA"} saw it`;
      const values = own[`metric:${source.name}`].map((value) => value / source.scale);
      return [{ label, colour: COLOURS.orange, style: index % 2 ? "dashed" : "line", seconds: own.seconds, values }];
    });
  const series = [
    ...column(timeline, "visible", "waiting", COLOURS.sky, "area"),
    ...targets.flatMap(seenBy),
    ...column(timeline, "backlog", "waiting and in flight", COLOURS.blue, "line", { leads: true }),
    ...column(timeline, OBSERVED_COLUMNS.backlog, "observed backlog", COLOURS.ink, "dotted"),
    ...column(timeline, OBSERVED_COLUMNS.visible, "observed waiting", COLOURS.ink, "dashDot"),
    ...markers(
      { ...timeline, interrupted: fleetColumn(result, "interrupted") },
      "interrupted",
      "backlog",
      "work cut short",
      "triangle",
    ),
  ];
  return {
    id: "backlog",
    title: traffic?.queue ? "True backlog" : "Open requests",
    unit: "count",
    height: 120,
    series,
  };
}

function waitPanel(timeline: Timeline, queued: boolean): Panel {
  const series = [
    ...column(
      timeline,
      "oldestAge",
      `age of the oldest ${queued ? "message not done" : "open request"}`,
      COLOURS.sky,
      "area",
    ),
    ...column(timeline, "waitMax", "longest wait for a slot", COLOURS.blue, "line", { leads: true }),
  ];
  return { id: "wait", title: "Waiting time", unit: "seconds", height: 100, series };
}
