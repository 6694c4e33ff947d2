// Figures that compare two columns of a finished timeline.
import type { Elasticity, Table } from "./result.js";

/** A column added up over these timelines. */
export function summedColumn(tables: Table[], name: string): Float64Array {
  if (tables.length === 1) return tables[0][name];
  return tables[0][name].map((_, row) => tables.reduce((total, table) => total + table[name][row], 0));
}

/** A replay knows no load, so there the metric's own proposal stands for demand. */
export function elasticityOf(tables: Table[], stageTables: Table[]): Elasticity {
  const demand = tables[0].demand ? summedColumn(stageTables, "demand") : summedColumn(tables, "proposed");
  const ready = summedColumn(tables, "ready");
  let [rows, shortfall, surplus, short, over] = [0, 0, 0, 0, 0];
  // Demand is read from the arrivals since the row before, and at 0 s there has been no time for any.
  const blind = tables[0].demand?.[0] === 0 && tables[0].seconds[0] === 0;
  for (let row = blind ? 1 : 0; row < demand.length; row++) {
    const gap = ready[row] - demand[row];
    if (Number.isNaN(gap)) continue;
    rows++;
    shortfall += Math.max(0, -gap);
    surplus += Math.max(0, gap);
    short += +(gap < 0);
    over += +(gap > 0);
  }
  const mean = (total: number): number | null => (rows > 0 ? total / rows : null);
  return {
    meanShortfall: mean(shortfall),
    meanSurplus: mean(surplus),
    shortfallShare: mean(short),
    surplusShare: mean(over),
  };
}
