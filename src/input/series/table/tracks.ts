// Turns a table into series: one for each column of numbers and, in long form, each set of labels.
import { isMissing, parseNumeral } from "../cells/numbers.js";
import { headerWords } from "../cells/units.js";
import { type Points, quote, refuse, type Source, setting, type Track, warn } from "../source.js";
import { isCrowded, looksLikeEvents, usualSpacing } from "../spacing.js";
import { judgeStatistic } from "../statistics.js";
import type { Column, Table } from "./layout.js";
import { readTimes } from "./times.js";
import { readValues } from "./values.js";

export const EVENTS_HINT = "If each row is one request, use the file as a load with `unit: events`.";
const LABEL_WORD =
  /^(?:series|name|metric|query|group|labels?|tags?|field|measurement|host|instance|node|pod|container|namespace|queue|topic|service|job|app|region|zone|cluster)$/;
const NUMERIC_LABEL_WORD = /^(?:status|code|partition|shard|id|port|le|quantile|pod|instance|node|host)$/;

export function tableSource(table: Table): Source {
  const { grid, rows } = table;
  const { input } = grid;
  const filled = table.columns.filter(({ type }) => type !== "empty");
  if (table.columns.length === 1 && filled[0].type === "number") {
    const message = "The table has one column, but a series needs times and values.";
    throw refuse(input, "no-time-column", message, `Add the missing column. ${EVENTS_HINT}`, grid.lines[rows[0]]);
  }
  const time = readTimes(table, false);
  const others = table.columns.filter((column) => !time.columns.includes(column));
  const labels = labelColumns(table, time.columns, others);
  const valued = valueColumns(table, others).filter((column) => !labels.includes(column));
  if (valued.length === 0) throw noValues(table, others);
  warnOfUnreadColumns(table, others, labels);
  const groups = [...groupRows(table, labels)].map(([label, indices]) => ({
    label,
    indices,
    seconds: once(() => time.of(indices)),
  }));
  checkSampled(table, groups.reduce((a, b) => (b.indices.length > a.indices.length ? b : a)).seconds());
  const tracks = valued.flatMap((column) => {
    const values = once(() => readValues(table, column));
    const title = column.name || (valued.length > 1 ? `column ${column.index + 1}` : "value");
    const isEmpty = rows.every((row) => isMissing(grid.cell(row, column.index)));
    return groups.map(({ label, indices, seconds }): Track => {
      const cells = labels.map(({ index }) => grid.cell(rows[indices[0]], index));
      const load = (): Points => ({
        seconds: seconds(),
        values: indices.map((index) => values()[index]),
        lines: indices.map((index) => grid.lines[rows[index]]),
        clock: time.clock,
      });
      const name = !label ? title : valued.length > 1 || !/^_?value$/i.test(title) ? `${label} ${title}` : label;
      const pairs = labels.map((column, at) => `${column.name}=${cells[at]}`);
      const track = { name, aliases: [title, ...cells, ...pairs], secondary: isEmpty, load };
      return isCloudWatch(table) ? withConsoleHeader(table, column, track) : track;
    });
  });
  return { format: formatOf(table), tracks };
}

/** The columns of numbers, without those that only number the rows. */
export function valueColumns(table: Table, columns: Column[]): Column[] {
  const { grid, rows } = table;
  const found = columns.filter(({ type, name, index }) => {
    if (type !== "empty") return type === "number" || type === "epoch";
    const first = rows.find((row) => !isMissing(grid.cell(row, index)));
    return first === undefined ? name !== "" : parseNumeral(grid.cell(first, index)) !== undefined;
  });
  const isIndex = ({ name, index }: Column): boolean =>
    /^(?:|#|id|index|row|no\.?|unnamed: 0)$/i.test(name) &&
    (name !== "" || index === 0) &&
    rows.every((row, at) => Number(grid.cell(row, index)) === Number(grid.cell(rows[0], index)) + at);
  return found.length > 1 ? found.filter((column) => !isIndex(column)) : found;
}

function noValues({ grid, rows, headerLine }: Table, others: Column[]): Error {
  const text = others.findLast(({ type }) => type === "text");
  if (text && /^(?:value|count)$/i.test(text.name)) {
    const message = `${quote(grid.cell(rows[0], text.index))} in the column ${quote(text.name)} is not a number.`;
    return refuse(grid.input, "bad-number", message, "Export plain numbers.", grid.lines[rows[0]]);
  }
  const message = "The table has times but no column of numbers, so it looks like a log of requests.";
  return refuse(grid.input, "events-file", message, EVENTS_HINT, headerLine ?? grid.lines[rows[0]]);
}

// Numbers in a unit that is not known look like text, and another column would be read in their place.
function warnOfUnreadColumns({ grid, rows }: Table, others: Column[], labels: Column[]): void {
  for (const column of others.filter((other) => other.type === "text" && !labels.includes(other))) {
    const row = rows.slice(0, 20).find((each) => /^[$€£~<>]?\d[\d.,]*(?: \D+)?$/.test(grid.cell(each, column.index)));
    if (row === undefined) continue;
    const message = `Column ${column.index + 1}, with cells such as ${quote(grid.cell(row, column.index))}, is read as text and left out.`;
    warn(grid.input, "ignored-column", message, "To read it, make every cell a plain number.", grid.lines[row]);
  }
}

function checkSampled({ grid, rows }: Table, seconds: number[]): void {
  const sorted = Float64Array.from(seconds).sort();
  const crowded = isCrowded(sorted);
  if (!crowded && !looksLikeEvents(sorted)) return;
  const message = "The rows come at random times, as in a log with one row for each request.";
  // No monitoring system samples so fast and so unevenly; at a slower pace it could be a record of changes.
  if (crowded || (usualSpacing(sorted) < 1 && sorted.length >= 20))
    throw refuse(grid.input, "events-file", message, EVENTS_HINT, grid.lines[rows[0]]);
  warn(
    grid.input,
    "events-file",
    `${message} Each value is read as a level that lasts until the next row.`,
    EVENTS_HINT,
  );
}

// A column of notes must not split a series, and a column of queue names must.
function labelColumns({ grid, rows, headerLine }: Table, time: Column[], others: Column[]): Column[] {
  const isNamed = ({ name }: Column, pattern: RegExp): boolean => pattern.test(headerWords(name).at(-1) ?? "");
  const numeric = others.filter(({ type }) => type === "number");
  const candidates = others.filter(
    (column) => column.type === "text" || (numeric.length > 1 && isNamed(column, NUMERIC_LABEL_WORD)),
  );
  if (candidates.length === 0) return [];
  const times = new Set(rows.map((row) => time.map(({ index }) => grid.cell(row, index)).join(" ")));
  const timesRepeat = times.size < 0.8 * rows.length;
  return candidates.filter((column) => {
    const cells = rows.map((row) => grid.cell(row, column.index)).filter(Boolean);
    const distinct = new Set(cells).size;
    if (distinct === rows.length && rows.length > 3) return false;
    if (column.type !== "text") return timesRepeat && distinct > 1;
    if (isNamed(column, LABEL_WORD) || (timesRepeat && distinct > 1)) return true;
    if (distinct > 1 && cells.length === rows.length && distinct * 3 <= rows.length) {
      const message = `The rows are read as one series, and column ${column.name ? quote(column.name) : column.index + 1} is ignored.`;
      const hint = `If it tells series apart, name it "series" and choose one with ${setting("series", "NAME")}.`;
      warn(grid.input, "ignored-column", message, hint, headerLine);
    }
    return false;
  });
}

function groupRows({ grid, rows }: Table, labels: Column[]): Map<string, number[]> {
  if (labels.length === 0) return new Map([["", rows.map((_, index) => index)]]);
  const groups = new Map<string, number[]>();
  rows.forEach((row, index) => {
    const label = labels.map((column) => grid.cell(row, column.index) || "-").join(" ");
    const group = groups.get(label.normalize());
    if (group) group.push(index);
    else groups.set(label.normalize(), [index]);
  });
  return groups;
}

function isCloudWatch({ preamble }: Table): boolean {
  return preamble.some((cells) => cells.some((cell) => /^(?:statuscode|full label)$/i.test(cell)));
}

function withConsoleHeader({ preamble, grid }: Table, column: Column, track: Track): Track {
  const field = (name: string): string =>
    preamble.find((cells) => cells.some((cell) => cell.toLowerCase() === name))?.[column.index] ?? "";
  const [id, status, messages, full] = ["id", "statuscode", "messages", "full label"].map(field);
  const name = (field("label") || track.name).replace(/ \[[^[\]]*: [^[\]]*\]$/, "");
  const [, metric, statistic, period] = /(?:^| )(\S+) (\S+) (\d+)$/.exec(full) ?? [];
  const { kind, check } = judgeStatistic(grid.input, metric ?? name, statistic);
  const load = (): Points => {
    if (/^(?:PartialData|InternalError|Forbidden)$/.test(status)) {
      const message = `CloudWatch did not return all of ${quote(name)}: its status is ${status}. ${messages}`.trim();
      throw refuse(grid.input, "error-reply", message, "Download it again, over a shorter range.");
    }
    if (messages) warn(grid.input, "source-warning", `CloudWatch says: ${quote(messages)}`);
    check();
    return { ...track.load(), spacing: "periodic", stepSeconds: Number(period) || undefined };
  };
  return { name, aliases: [id, full, ...full.split(" ")], statistic, kind, load };
}

export function formatOf(table: Table): string {
  if (isCloudWatch(table)) return "CloudWatch console CSV";
  const names = table.columns.map(({ name }) => name.toLowerCase());
  if (["query", "group", "time", "value"].every((name) => names.includes(name))) return "Datadog CSV";
  const { separator, input } = table.grid;
  if (/^(?:sep=.\s+)?"(?:Series";")?[Tt]ime"[,;\t]/.test(input.file.text.slice(0, 40))) return "Grafana CSV";
  const formats: Record<string, string> = {
    ";": "CSV with semicolons",
    "\t": "tab-separated table",
    "|": "table with bars",
    " ": "table with spaces",
    "\n": "list",
    "": "JSON records",
  };
  return formats[separator] ?? "CSV";
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
