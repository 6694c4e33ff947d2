import { countUpTo, stepAt } from "../../sim/signal.js";
import type { Span } from "../../sim/span.js";
import { isMarker, type Series, type Track } from "./panel.js";

/**
 * The rows that draw a track within a span, at a resolution of `buckets`. Each bucket keeps its lowest and highest
 * value, its first gap and its last row, so no peak or outage is lost however long the run.
 */
export function keptRows({ seconds, values }: Track, { fromSeconds, toSeconds }: Span, buckets: number): number[] {
  const first = stepAt(seconds, fromSeconds);
  const end = countUpTo(seconds, toSeconds);
  const bucketSeconds = (toSeconds - fromSeconds) / buckets;
  const rows = first < end ? [first] : [];
  for (let row = first + 1; row < end; ) {
    const until = fromSeconds + (Math.floor((seconds[row] - fromSeconds) / bucketSeconds) + 1) * bucketSeconds;
    let [low, high, gap] = [-1, -1, -1];
    do {
      const value = values[row];
      if (Number.isNaN(value)) {
        if (gap < 0) gap = row;
      } else {
        if (low < 0 || value < values[low]) low = row;
        if (high < 0 || value > values[high]) high = row;
      }
      row++;
    } while (row < end && seconds[row] < until);
    rows.push(...[...new Set([low, high, gap, row - 1])].filter((kept) => kept >= 0).sort((a, b) => a - b));
  }
  return rows;
}

/** The series with only the rows that `keptRows` picks and those in `exact`, less any that repeat the row before. */
export function thinned(series: Series, span: Span, buckets: number, exact: Span[] = []): Series {
  const { seconds, values, upper } = series;
  const differs = (row: number, before: number | undefined): boolean =>
    before === undefined || !Object.is(values[row], values[before]) || !Object.is(upper?.[row], upper?.[before]);
  const kept = new Set([...keptRows(series, span, buckets), ...exact.flatMap((each) => rowsIn(seconds, each))]);
  const rows = [...kept]
    .sort((a, b) => a - b)
    .filter((row, index, all) =>
      isMarker(series) ? !Number.isNaN(values[row]) && seconds[row] >= span.fromSeconds : differs(row, all[index - 1]),
    );
  // Six digits are more than a screen can show, and they keep the files small.
  const pick = (column: ArrayLike<number>): number[] =>
    rows.map((row) => (Number.isInteger(column[row]) ? column[row] : Number(column[row].toPrecision(6))));
  return { ...series, seconds: rows.map((row) => seconds[row]), values: pick(values), upper: upper && pick(upper) };
}

/** Every row that is in force at some time in the span. */
export function rowsIn(seconds: ArrayLike<number>, { fromSeconds, toSeconds }: Span): number[] {
  const first = stepAt(seconds, fromSeconds);
  return Array.from({ length: countUpTo(seconds, toSeconds) - first }, (_, index) => first + index);
}
