import { failedOf, type Station } from "../models/work/station.js";
import { invariant } from "../sim/invariant.js";
import { type CellReader, columnNamed, columnsOf } from "./columns.js";
import type { Table } from "./result.js";
import type { Scenario } from "./scenario.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

export function rowCount({ durationSeconds, cluster }: Scenario): number {
  return Math.ceil((durationSeconds - cluster.syncPhaseSeconds) / cluster.syncPeriodSeconds - 1e-9);
}

/** Takes a row for each target after each sync, and checks that nothing has been lost or made up. */
export class Timeline {
  /** For each target. The columns that targets share are the same arrays. */
  readonly tables: Table[];
  private rows = 0;
  private readonly columns: { values: Float64Array; probe: CellReader }[] = [];

  constructor(
    private readonly world: World,
    private readonly runs: TargetRun[],
  ) {
    const { scenario } = world;
    const made = new Map<string, Float64Array>();
    const valuesOf = (name: string, run: TargetRun, index: number): Float64Array => {
      const column = columnNamed(name);
      invariant(column !== undefined, "every column is in the table");
      const id = `${{ run: 0, stage: run.target.stage, target: index }[column.of]}/${name}`;
      const known = made.get(id);
      if (known) return known;
      const values = new Float64Array(rowCount(scenario));
      const probe =
        column.of === "stage"
          ? column.probe(world.stages[run.target.stage], world)
          : column.of === "run"
            ? column.probe(world)
            : column.probe(run);
      this.columns.push({ values, probe });
      made.set(id, values);
      return values;
    };
    this.tables = runs.map((run, index) =>
      Object.fromEntries(columnsOf(scenario, run.target).map((name) => [name, valuesOf(name, run, index)])),
    );
  }

  addRow(): void {
    const { columns } = this;
    const row = this.rows++;
    for (let index = 0; index < columns.length; index++) {
      const value = columns[index].probe();
      // A column that stays at zero is never touched, and so takes no memory.
      if (value !== 0) columns[index].values[row] = value;
    }
    for (const { station } of this.world.stages)
      checkBalance(station, station.visible + station.inFlight + station.backingOff);
    for (const { workload } of this.runs) {
      const { counts, live, created } = workload.pods;
      const alive = counts.pending + counts.starting + counts.ready + counts.terminating;
      invariant(alive === live.length && alive + counts.gone === created, "every pod is in exactly one state");
    }
  }
}

export function checkBalance(station: Station, unfinished: number): void {
  const accounted = station.completed + station.deadLettered + station.expired + failedOf(station) + unfinished;
  invariant(station.arrived === accounted, "every message is in exactly one place");
}
