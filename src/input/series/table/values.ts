// Reads a column of numbers. Its cells together settle the decimal mark, and must agree on a unit.
import {
  type DecimalMark,
  decimalEvidence,
  isMissing,
  type Numeral,
  numeralValue,
  parseNumeral,
} from "../cells/numbers.js";
import { parseElapsed, scale } from "../cells/units.js";
import { durationUnitOf } from "../duration-unit.js";
import { type DurationColumn, quote, refuse, setting, warn } from "../source.js";
import type { Column, Table } from "./layout.js";

const INTEGER = /^-?\d{1,30}$/;
const DOTTED = /^-?\d{1,30}\.\d{1,30}$/;
const CHOOSE_MARK = `Set ${setting("decimal", '"."')} or ${setting("decimal", '","')} to name the decimal mark.`;

/**
 * One number for each data row, NaN where there is none.
 * With `bareSeconds` the cells are durations, and a bare number counts that many seconds.
 */
export function readValues(table: Table, column: Column, bareSeconds?: number): number[] {
  const { grid, rows } = table;
  const decimal = grid.input.options.decimal ?? settleDecimal(table, column);
  const values: number[] = [];
  // The first row of each family of units, and of bare numbers.
  const families = new Map<string, number>();
  let bareRow: number | undefined;
  let roundedRow: number | undefined;
  for (const row of rows) {
    const text = grid.cell(row, column.index);
    let value: number | undefined;
    let numeral: Numeral | undefined;
    let family: string | undefined;
    if (INTEGER.test(text) || (decimal === "." && DOTTED.test(text))) value = Number(text);
    else if (isMissing(text)) value = Number.NaN;
    else {
      numeral = parseNumeral(text);
      if (numeral?.suffix === "m" && bareSeconds) numeral = { ...numeral, unit: { factor: 60, family: "time" } };
      value = numeral ? numeralValue(numeral, decimal) : parseElapsed(text);
      family = numeral ? numeral.unit.family : "time";
      if (numeral?.suffix === "m" && !family && !families.has("m")) families.set("m", row);
    }
    if (value === undefined) throw notANumber(table, column, row, numeral && decimal);
    if (family && !families.has(family)) families.set(family, row);
    if (bareSeconds && numeral?.suffix && family !== "time") {
      const message = `${quote(text)} is not a duration.`;
      throw refuse(grid.input, "bad-number", message, "Write seconds, or a unit: 450 ms.", grid.lines[row]);
    }
    if (!family && !numeral?.suffix && value) bareRow ??= row;
    if (numeral && numeral.unit.factor !== 1 && /[ .,]/.test(text)) roundedRow ??= row;
    values.push(!Number.isFinite(value) ? Number.NaN : family ? value : scale(value, bareSeconds ?? 1));
  }
  if (bareSeconds) return values;
  checkUnits(table, column, families, bareRow);
  if (roundedRow !== undefined) {
    const message = `Values such as ${quote(grid.cell(roundedRow, column.index))} were rounded for display.`;
    const hint = 'For exact values, export again without formatting: in Grafana, turn "Formatted data" off.';
    warn(grid.input, "rounded-values", message, hint, grid.lines[roundedRow]);
  }
  return values;
}

/** A column of durations, in seconds. `statedSeconds` is the unit that the file's format gives to bare numbers. */
export function readDurations(
  table: Table,
  column: Column,
  statedSeconds?: number,
): ReturnType<DurationColumn["read"]> {
  const { grid, rows } = table;
  const cellOf = (row: number): string => grid.cell(row, column.index);
  const bare = rows.find((row) => /[1-9][\d.,]*$/.test(cellOf(row)));
  const example = bare === undefined ? undefined : { text: cellOf(bare), line: grid.lines[bare] };
  const values = readValues(table, column, durationUnitOf(grid.input, column.name, statedSeconds, example));
  return { values, lines: rows.map((row) => grid.lines[row]) };
}

function notANumber({ grid }: Table, column: Column, row: number, decimal?: DecimalMark): Error {
  const text = quote(grid.cell(row, column.index));
  const where = column.name ? ` in the column ${quote(column.name)}` : "";
  const message = `${text}${where} is not a number${decimal ? ` when the decimal mark is "${decimal}"` : ""}.`;
  const hint = decimal ? `Write every number the same way. ${CHOOSE_MARK}` : "Correct it, or empty it to make a gap.";
  return refuse(grid.input, "bad-number", message, hint, grid.lines[row]);
}

function checkUnits({ grid }: Table, column: Column, families: Map<string, number>, bareRow?: number): void {
  // Among times, `5m` could be minutes or thousandths, and a bare 450 could be anything.
  if (!families.has("time")) families.delete("m");
  else if (bareRow !== undefined) families.set("bare", bareRow);
  if (families.size < 2) return;
  const [one, other] = [...families.values()].sort((a, b) => a - b);
  const cells = [one, other].map((row) => quote(grid.cell(row, column.index)));
  const message = `${cells[1]} is not in the same kind of unit as ${cells[0]} on line ${grid.lines[one]}.`;
  throw refuse(grid.input, "mixed-units", message, "Write the whole column in one unit.", grid.lines[other]);
}

interface Marks {
  mark?: DecimalMark;
  /** The first rows with the likes of 1.500 and 1,500. */
  doubtful: Partial<Record<DecimalMark, number>>;
  /** Whether a whole number of four digits or more has no thousands mark. */
  ungrouped: boolean;
  wholeNumbers: boolean;
}

function gather({ grid, rows }: Table, column: Column): Marks {
  const evidence: Marks = { doubtful: {}, ungrouped: false, wholeNumbers: false };
  for (const row of rows) {
    const text = grid.cell(row, column.index);
    if (INTEGER.test(text)) {
      evidence.wholeNumbers ||= text !== "0";
      evidence.ungrouped ||= Math.abs(Number(text)) >= 1000;
      continue;
    }
    const numeral = parseNumeral(text);
    const mark = numeral && decimalEvidence(numeral);
    if (mark === "either") evidence.doubtful[text.includes(".") ? "." : ","] ??= row;
    else if (mark) return { ...evidence, mark };
  }
  return evidence;
}

function settleDecimal(table: Table, column: Column): DecimalMark {
  const { grid } = table;
  const { mark, doubtful, ungrouped, wholeNumbers } = gather(table, column);
  const row = doubtful["."] ?? doubtful[","];
  if (mark || row === undefined) return mark ?? ".";
  for (const other of table.columns) {
    const theirs = other !== column && other.type === "number" ? gather(table, other).mark : undefined;
    if (theirs) return theirs;
  }
  const text = grid.cell(row, column.index);
  const dotted = doubtful["."] !== undefined;
  // Semicolons are the separator of the countries that write 1.500 for fifteen hundred.
  const semicolons = grid.separator === ";";
  if (dotted && semicolons && !ungrouped) {
    const message = `The dot in ${quote(text)} could mark decimals or thousands, and no other cell says which.`;
    throw refuse(grid.input, "ambiguous-number", message, CHOOSE_MARK, grid.lines[row]);
  }
  // So is a date such as 02.03.2026.
  const continental = table.columns.some(({ index }) => /^\d\d?\. ?\d\d?\. ?\d\d/.test(grid.cell(row, index)));
  // A program that writes 910 without decimals would write 1.5, not 1.500.
  const padded = wholeNumbers && table.rows.some((each) => /[.,]\d\d0$/.test(grid.cell(each, column.index)));
  const isDecimal = dotted || (continental && !padded);
  const settled = dotted
    ? !wholeNumbers || ungrouped || !(padded || continental)
    : padded && !ungrouped && !semicolons && !continental;
  if (!settled) {
    const meaning = isDecimal ? `decimal ${dotted ? "point" : "comma"}` : "thousands mark";
    const message = `The ${dotted ? "dot" : "comma"} in ${quote(text)} is read as a ${meaning}.`;
    warn(grid.input, "ambiguous-number", message, CHOOSE_MARK, grid.lines[row]);
  }
  return isDecimal && !dotted ? "," : ".";
}
