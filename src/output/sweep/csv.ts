import { valueText } from "../../analysis/sweep/grid.js";
import type { Row, SweepTable } from "../../analysis/sweep/table.js";
import { meaningOf } from "../../engine/figures.js";
import { type Cell, csvText } from "../csv.js";

/** A row for each point. The figures go by their keys in summary.json. */
export function sweepCsv({ axes, points, costKey, waitKey }: SweepTable): Generator<string> {
  const figures = new Set([costKey, waitKey]);
  for (const row of points)
    for (const key of Object.keys(row.figures)) if (meaningOf(key).about !== "backtest") figures.add(key);
  const header = [
    "point",
    ...axes.map(({ key }) => key),
    ...["status", "problem", "pareto", "losesWork", "losesMoreThanToday"],
    ...figures,
    ...[costKey, waitKey].map((key) => `ci95:${key}`),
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
    ...[row.pareto, row.losesWork, row.losesMoreThanToday],
    ...[...figures].map((key) => row.figures[key]),
    ...[costKey, waitKey].map((key) => row.ci95[key]),
  ];
  return csvText(header, points.map(cells));
}
