import type { TopLevelSpec } from "vega-lite";
import type { Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Panel, Series, Style, TimeChart } from "./panel.js";
import { fleetColumn } from "./run-panels.js";
import { stackedSpec } from "./stack.js";
import { CATEGORY_COLOURS, COLOURS } from "./theme.js";

export interface ComparedRun {
  label: string;
  scenario: Scenario;
  /** It need not have decisions. */
  result: Result;
}

const STYLES: Style[] = ["line", "dashed", "dashDot", "dotted"];
/** The columns that each target has for itself. They are added up over the fleet. */
const OWN_COLUMNS = ["desired", "ready", "killed", "interrupted"];

/** Policies laid over each other on one time axis. */
export function compareChart(runs: ComparedRun[]): TopLevelSpec {
  const { name, mode, seed } = runs[0].result.summary;
  const note =
    mode === "replay"
      ? "Replay: what each would have decided on the recorded metric."
      : `Closed loop: what would have happened under each, on seed ${seed}.`;
  return stackedSpec(comparePanels(runs), `${name}: ${runs.length} runs compared`, [note]);
}

export function comparePanels(runs: ComparedRun[]): TimeChart {
  const [{ scenario, result }] = runs;
  const lines = (column: string): Series[] =>
    runs.flatMap((run, index) => {
      const values = columnOf(run.result, column);
      const look = { colour: CATEGORY_COLOURS[index % CATEGORY_COLOURS.length], style: STYLES[index % STYLES.length] };
      return values ? [{ label: run.label, seconds: run.result.targets[0].timeline.seconds, values, ...look }] : [];
    });
  const losses = lines("ready").flatMap((ready, index): Series[] => {
    const [killed, interrupted] = ["killed", "interrupted"].map((column) => columnOf(runs[index].result, column));
    const values = Array.from(ready.values, (pods, row) => (killed?.[row] || interrupted?.[row] ? pods : Number.NaN));
    return values.every(Number.isNaN) ? [] : [{ ...ready, values, style: "cross" }];
  });
  // Each cross has its run's colour, so one entry in the legend does for all.
  const crosses = losses.map((each, index) => ({ ...each, label: index === 0 ? "pod or work killed" : "" }));
  // Runs that meet the same input need it drawn only once.
  const input = (column: string): Series[] => {
    const all = lines(column);
    const same = all.every(({ values }) =>
      Array.from(values).every((value, row) => Object.is(value, all[0].values[row])),
    );
    return same ? all.slice(0, 1).map((each) => ({ ...each, label: "the same for all", colour: COLOURS.grey })) : all;
  };
  const metrics = Object.keys(result.targets[0].timeline).filter((column) => column.startsWith("metric:"));
  const inputs: Panel[] =
    scenario.stages.length > 0
      ? [{ id: "load", title: "Load", unit: "rate", height: 90, series: input("arrivalRate") }]
      : metrics.map((id) => ({
          id,
          title: id.slice("metric:".length),
          unit: "number",
          height: 100,
          series: input(id),
        }));
  const panels: Panel[] = [
    ...inputs,
    { id: "replicas", title: "Ready replicas", unit: "count", height: 170, series: [...lines("ready"), ...crosses] },
    { id: "backlog", title: "Backlog", unit: "count", height: 120, series: lines("backlog") },
    { id: "wait", title: "Longest wait", unit: "seconds", height: 120, series: lines("waitMax") },
    { id: "failed", title: "Failed in each sync period", unit: "count", height: 80, series: lines("failed") },
    { id: "nodes", title: "Nodes", unit: "count", height: 80, series: lines("nodes") },
  ];
  const shows = ({ id, series }: Panel): boolean =>
    series.some(({ values }) => id !== "failed" || Array.from(values).some((value) => value > 0));
  return {
    durationSeconds: Math.max(...runs.map((run) => run.scenario.durationSeconds)),
    startEpochSeconds: scenario.startEpochSeconds,
    panels: panels.filter(shows),
    marks: result.marks.filter(({ by }) => by === "event"),
  };
}

function columnOf(result: Result, name: string): Float64Array | undefined {
  const first: Float64Array | undefined = result.targets[0].timeline[name];
  return first && OWN_COLUMNS.includes(name) ? fleetColumn(result, name) : first;
}
