// Gatling's simulation.log as text, from version 2.0 to 3.12. Its columns moved between versions, so they are found from the status.

import { plural } from "../../../messages/format.js";
import { checkPointCount, refuse, type SeriesInput, warn } from "../source.js";
import { Grid } from "../table/grid.js";

const RECORD = /^(?:[^\t\n]*\t[^\t\n]*\t)?(RUN|USER|REQUEST|GROUP)\t/;
const MILLISECONDS = /^\d{13}$/;

/** The requests, in the columns of JMeter's results. Undefined for any other file. */
export function gatlingGrid(input: SeriesInput): Grid | undefined {
  const { text, name } = input.file;
  const isRecord = (line: string): boolean => RECORD.test(line) && /\t\d{13}\t/.test(line);
  // Its assertions come first, and can be many.
  if (text.slice(0, 50_000).split("\n").filter(isRecord).length < 2) return undefined;
  const grid = new Grid({ ...input, options: { ...input.options, decimal: "." } }, "", "Gatling log");
  grid.add(["timeStamp", "elapsed", "label", "success"], 1);
  const broken: number[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (RECORD.exec(line)?.[1] !== "REQUEST") continue;
    const cells = line.trimEnd().split("\t");
    const status = cells.findIndex((cell, at) => /^[OK]{2}$/.test(cell) && MILLISECONDS.test(cells[at - 1] ?? ""));
    // Before 2.3 a request has four times, of which the first is its start and the last its end.
    const label = cells.findLastIndex((cell, at) => at < status && !MILLISECONDS.test(cell));
    const [start, end] = [cells[label + 1], cells[status - 1]];
    if (status - label < 3) broken.push(index + 1);
    else
      grid.add([start, String(Number(end) - Number(start)), cells[label], String(cells[status] === "OK")], index + 1);
    checkPointCount(grid.length - 1, { file: name }, "request");
  }
  if (grid.length === 1) throw refuse(input, "empty-series", "This Gatling log has no request.", "Run the test again.");
  if (broken.length > 0)
    warn(
      input,
      "skipped-lines",
      `Left out ${plural(broken.length, "request")} with no times or status.`,
      "The log may be cut short.",
      broken[0],
    );
  return grid;
}
