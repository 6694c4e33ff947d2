// The recorded series that no other panel shows, each with the model's.
import { simulatedColumn } from "../../engine/backtest.js";
import { observedSeries, SERIES, type SeriesKind } from "../../engine/observed.js";
import type { Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import type { Panel, Unit } from "./panel.js";
import { COLOURS } from "./theme.js";

const UNITS: Partial<Record<SeriesKind["unit"], Unit>> = {
  seconds: "seconds",
  rate: "rate",
  count: "count",
  bytes: "bytes",
};

export function seriesPanel({ label, unit, observedColumn }: SeriesKind): Omit<Panel, "series"> {
  const title = label.replace(/^(?!p\d)./, (letter) => letter.toUpperCase());
  return { id: `backtest/${observedColumn}`, title, unit: UNITS[unit] ?? "number", height: 90 };
}

export function backtestPanels({ observed }: Scenario, { targets }: Result): Panel[] {
  const tables = targets.map(({ timeline }) => timeline);
  const [{ seconds }] = tables;
  const own = observedSeries(observed).filter(
    ({ kind, column }) => kind !== "depth" && kind !== "memory" && column !== SERIES.replicas.column,
  );
  return own.map((series) => ({
    ...seriesPanel(series),
    series: [
      {
        label: "simulated",
        colour: COLOURS.blue,
        style: "line",
        seconds,
        values: simulatedColumn(series, tables, []),
        leads: true,
      },
      { label: "observed", colour: COLOURS.ink, style: "dotted", seconds, values: tables[0][series.observedColumn] },
    ],
  }));
}
