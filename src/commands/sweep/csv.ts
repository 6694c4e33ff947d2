import { meaningOf } from "../../engine/figures.js";
import { type Cell, csvText } from "../../output/csv.js";
import { valueText } from "../../trials/grid.js";
import type { Row, SweepTable } from "./table.js";

/** A row for each point. The figures go by their keys in summary.json, and only today's row has the backtest's. */
export function sweepCsv({ axes, points, costKey, waitKey }: SweepTable): Generator<string> {
  const figures = new Set([costKey, waitKey]);
  const backtest = new Set<string>();
  for (const row of points)
    for (const key of Object.keys(row.figures)) (meaningOf(key).about === "backtest" ? backtest : figures).add(key);
  const header = [
    "point",
    ...axes.map(({ key }) => key),
    "status",
    "problem",
    "pareto",
    "losesWork",
    "losesMoreThanToday",
    ...figures,
    ...[costKey, waitKey].map((key) => `ci95:${key}`),
    "saving",
    "saving:low",
    "saving:high",
    ...backtest,
  ];
  const cells = (row: Row): Cell[] => [
    row.point,
    ...axes.map(({ key }) => {
      const value = row.settings[key];
      // A number is written in full: a setting is not rounded as a figure is.
      return value === undefined || (typeof value === "number" && value < 0) ? (value as Cell) : valueText(value);
    }),
    row.status,
    row.problem ?? row.expectations.flatMap(({ passed, text }) => (passed ? [] : [text])).join("; "),
    row.pareto,
    row.losesWork,
    row.losesMoreThanToday,
    ...[...figures].map((key) => row.figures[key]),
    ...[costKey, waitKey].map((key) => row.ci95[key]),
    row.saving?.mean,
    row.saving?.low,
    row.saving?.high,
    ...[...backtest].map((key) => row.figures[key]),
  ];
  return csvText(header, points.map(cells));
}
