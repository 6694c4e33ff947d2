import type { TopLevelSpec } from "vega-lite";
import { columnNamed } from "../../engine/columns.js";
import type { Result } from "../../engine/result.js";
import { type Scenario, targetsOf } from "../../engine/scenario.js";
import type { Panel, Series, Style, TimeChart } from "./panel.js";
import { fleetColumn, ofStage, resultsOf } from "./run-panels.js";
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
  const stages = [...new Set(scenario.targets.map(({ stage }) => stage))].sort((a, b) => a - b);
  const panels: Panel[] = [
    ...stages.flatMap((stage) => stagePanels(runs, stage).map((panel) => ofStage(panel, scenario, stage))),
    { id: "nodes", title: "Nodes", unit: "count", height: 80, series: linesOf(runs, stages[0], "nodes") },
  ];
  return {
    durationSeconds: Math.max(...runs.map((run) => run.scenario.durationSeconds)),
    startEpochSeconds: scenario.startEpochSeconds,
    panels: panels.filter(({ series }) => series.length > 0),
    marks: result.marks.filter(({ by }) => by === "event"),
  };
}

function stagePanels(runs: ComparedRun[], stage: number): Panel[] {
  const [{ scenario, result }] = runs;
  const lines = (column: string): Series[] => linesOf(runs, stage, column);
  const losses = lines("ready").flatMap((ready, index): Series[] => {
    const [killed, interrupted] = ["killed", "interrupted"].map((column) => columnOf(runs[index], stage, column));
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
  const inputs: Panel[] =
    scenario.stages.length > 0
      ? [{ id: "load", title: "Load", unit: "rate", height: 90, series: input("arrivalRate") }]
      : Object.keys(result.targets[0].timeline).flatMap((id) => {
          const title = columnNamed(id)?.metric;
          return title === undefined ? [] : { id, title, unit: "number", height: 100, series: input(id) };
        });
  const failed = lines("failed");
  const anyFailed = failed.some(({ values }) => Array.from(values).some((value) => value > 0));
  return [
    ...inputs,
    { id: "replicas", title: "Ready replicas", unit: "count", height: 170, series: [...lines("ready"), ...crosses] },
    {
      id: "vcpu",
      title: "vCPU requested by ready pods",
      unit: "number",
      height: 100,
      series: requestedCpu(runs, stage, lines("ready")),
    },
    { id: "backlog", title: "Backlog", unit: "count", height: 120, series: lines("backlog") },
    { id: "wait", title: "Longest wait", unit: "seconds", height: 120, series: lines("waitMax") },
    { id: "failed", title: "Failed in each sync period", unit: "count", height: 80, series: anyFailed ? failed : [] },
  ];
}

function linesOf(runs: ComparedRun[], stage: number, column: string): Series[] {
  return runs.flatMap((run, index) => {
    const values = columnOf(run, stage, column);
    const look = { colour: CATEGORY_COLOURS[index % CATEGORY_COLOURS.length], style: STYLES[index % STYLES.length] };
    return values ? [{ label: run.label, seconds: run.result.targets[0].timeline.seconds, values, ...look }] : [];
  });
}

/** Only if the runs' pods differ in size. Otherwise the replicas show it. */
function requestedCpu(runs: ComparedRun[], stage: number, ready: Series[]): Series[] {
  const cores = runs.map(({ scenario }) =>
    targetsOf(scenario, stage).map(({ worker }) => worker.cpuRequestMillicores / 1000),
  );
  if (cores.some(({ length }) => length !== 1) || new Set(cores.flat()).size === 1) return [];
  return ready.map((series, index) => ({
    ...series,
    values: Array.from(series.values, (pods) => pods * cores[index][0]),
  }));
}

function columnOf({ scenario, result }: ComparedRun, stage: number, name: string): Float64Array | undefined {
  const own = resultsOf(scenario, result, stage);
  const first: Float64Array | undefined = own[0].timeline[name];
  return first && OWN_COLUMNS.includes(name) ? fleetColumn(own, name) : first;
}
