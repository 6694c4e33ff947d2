// Chooses the panels of one run, from cause to effect: load, metrics, replicas, backlog, waiting, nodes.

import { OBSERVED_COLUMNS } from "../../engine/columns.js";
import { summedColumn } from "../../engine/fit.js";
import type { Result, TargetResult } from "../../engine/result.js";
import { type Scenario, type Target, targetsOf } from "../../engine/scenario.js";
import { formatNumber } from "../../messages/format.js";
import { maxOf } from "../../sim/statistics.js";
import { backtestPanels } from "./backtest-panels.js";
import { metricPanels } from "./metric-panels.js";
import type { Panel, Series, Style, TimeChart } from "./panel.js";
import { COLOURS } from "./theme.js";

type Timeline = TargetResult["timeline"];

/** The result must have been made with `detail`. */
export function runPanels(scenario: Scenario, result: Result): TimeChart {
  const { durationSeconds, startEpochSeconds, targets, stages } = scenario;
  const shared = result.targets[0].timeline;
  const nodes = column(shared, "nodes", "nodes", COLOURS.green, "line", { leads: true });
  const fleet = targets.length > 1 && OBSERVED_COLUMNS.replicas in shared ? [fleetPanel(result)] : [];
  const panels: Panel[] = [
    ...(stages.length > 0
      ? stages.flatMap((_, stage) => stagePanels(scenario, result, stage))
      : targets.flatMap((target) => targetPanels(scenario, result, target))),
    ...fleet,
    ...(nodes.length > 0 ? [{ id: "nodes", title: "Nodes", unit: "count", height: 70, series: nodes } as const] : []),
    ...backtestPanels(scenario, result),
  ];
  return { durationSeconds, startEpochSeconds, panels, marks: result.marks };
}

function stagePanels(scenario: Scenario, result: Result, stage: number): Panel[] {
  const { queue } = scenario.stages[stage];
  const members = targetsOf(scenario, stage);
  const own = resultsOf(scenario, result, stage);
  const [{ timeline }] = own;
  const named = (panel: Panel): Panel => ofStage(panel, scenario, stage);
  return [
    named(loadPanel(timeline)),
    ...members.flatMap((target) => targetPanels(scenario, result, target)),
    named(backlogPanel(members, own, queue !== undefined)),
    named(waitPanel(timeline, queue !== undefined)),
  ];
}

/** With several stages, a panel carries the name of its own. */
export function ofStage(panel: Panel, { stages }: Scenario, stage: number): Panel {
  return stages.length > 1
    ? { ...panel, stage, id: `${panel.id}/${stage}`, title: `${stages[stage].name}: ${panel.title}` }
    : panel;
}

/** Those of one stage's targets. A replay has one stage in this sense. */
export function resultsOf({ targets }: Scenario, result: Result, stage: number): TargetResult[] {
  return result.targets.filter((_, index) => targets[index].stage === stage);
}

function targetPanels(scenario: Scenario, result: Result, target: Target): Panel[] {
  const { targets } = scenario;
  const index = targets.indexOf(target);
  const own = result.targets[index];
  const panels = [
    ...metricPanels(scenario, target, own),
    replicaPanel(own.timeline, target, targets.length === 1),
    ...memoryPanel(own.timeline, target),
  ];
  const prefix = targets.length > 1 ? `${target.name}: ` : "";
  return panels.map((panel) => ({
    ...panel,
    id: `${index}/${panel.id}`,
    title: prefix + panel.title,
    target: target.name,
  }));
}

/** A column that each target has for itself, added up. */
export function fleetColumn(targets: TargetResult[], name: string): Float64Array {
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

function replicaPanel(timeline: Timeline, { policy }: Target, alone: boolean): Panel {
  const { minReplicas, maxReplicas } = timeline;
  const steady = [minReplicas, maxReplicas].every((limit) => limit.every((value) => value === limit[0]));
  const limits = steady ? `limits, ${formatNumber(minReplicas[0])} and ${formatNumber(maxOf(maxReplicas))}` : "limits";
  const ifScaled = (series: Series[]): Series[] => (policy.fixed ? [] : series);
  const series = [
    ...column(timeline, "ready", "ready", COLOURS.sky, "area"),
    ...column(timeline, "canary", "canary pods", COLOURS.green, "line"),
    ...column(timeline, "unconnected", "pods with no connection", COLOURS.purple, "line"),
    ...ifScaled(column(timeline, "proposed", "proposed", COLOURS.orange, "thin", { mayOverflow: true })),
    ...column(timeline, "desired", "desired", COLOURS.blue, "line", { leads: true }),
    ...(alone ? column(timeline, OBSERVED_COLUMNS.replicas, "observed", COLOURS.ink, "dotted") : []),
    ...ifScaled(column(timeline, "minReplicas", "", COLOURS.grey, "dashed")),
    ...ifScaled(column(timeline, "maxReplicas", limits, COLOURS.grey, "dashed", { mayOverflow: true })),
    ...markers(timeline, "killed", "ready", "SIGKILL", "cross"),
    ...markers(timeline, "restarts", "ready", "restart", "triangle"),
  ];
  const title = policy.fixed ? "Replicas, fixed" : policy.job ? "Jobs and their pods" : "Replicas";
  return { id: "replicas", title, unit: "count", height: policy.fixed ? 70 : 170, series };
}

/** Memory that never moves is not worth a panel, unless it is recorded. */
function memoryPanel(timeline: Timeline, { worker }: Target): Panel[] {
  if (!("memory" in timeline) || (worker.perSlot.memoryBytes === 0 && !("observedMemory" in timeline))) return [];
  const { memoryLimitBytes } = worker;
  const limit = memoryLimitBytes && timeline.seconds.map(() => memoryLimitBytes);
  const table = { ...timeline, ...(limit && { limit }) };
  const series = [
    ...column(table, "memory", "mean", COLOURS.sky, "area"),
    ...column(table, "memoryMax", "fullest pod", COLOURS.blue, "line", { leads: true }),
    ...column(table, "observedMemory", "observed mean", COLOURS.ink, "dotted"),
    ...column(table, "limit", "limit", COLOURS.grey, "dashed", { mayOverflow: true }),
    ...markers(table, "oomKilled", "limit", "OOM kill", "cross"),
  ];
  return [{ id: "memory", title: "Memory of a pod", unit: "bytes", height: 90, series }];
}

/** A recording of replicas counts every target. */
function fleetPanel(result: Result): Panel {
  const { timeline } = result.targets[0];
  const values = fleetColumn(result.targets, "desired");
  const series = [
    ...column(timeline, "desired", "desired", COLOURS.blue, "line", { values, leads: true }),
    ...column(timeline, OBSERVED_COLUMNS.replicas, "observed", COLOURS.ink, "dotted"),
  ];
  return { id: "fleet", title: "Replicas of all targets", unit: "count", height: 120, series };
}

function backlogPanel(targets: Target[], results: TargetResult[], queued: boolean): Panel {
  const [{ timeline }] = results;
  const seenBy = ({ name, sources, policy }: Target, index: number): Series[] =>
    sources.flatMap((source) => {
      if (source.kind !== "measure" || !["visible", "backlog"].includes(source.measure)) return [];
      const own = results[index].timeline;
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
      { ...timeline, interrupted: fleetColumn(results, "interrupted") },
      "interrupted",
      "backlog",
      "work interrupted",
      "triangle",
    ),
  ];
  return {
    id: "backlog",
    title: queued ? "True backlog" : "Open requests",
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
