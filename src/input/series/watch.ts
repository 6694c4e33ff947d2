// The output of `kubectl get hpa -w`: a row whenever the object changes, with its age for a clock.

import { group } from "d3-array";
import { plural } from "../../messages/format.js";
import { type HpaRow, isHpaHeader, namespaceAmong, parseHpaRow, type RowMetric } from "../kubectl/hpa-row.js";
import { isCommand, isFence, linesOf } from "../kubectl/lines.js";
import { epochSeconds, parseInstant } from "./cells/dates.js";
import { parseNumber } from "./cells/numbers.js";
import { parseElapsed, scale } from "./cells/units.js";
import {
  checkPointCount,
  lineAt,
  type Points,
  placeAt,
  quote,
  refuse,
  type SeriesInput,
  type Source,
  type Track,
  warn,
} from "./source.js";
import { spreadEvenly } from "./spacing.js";

interface Row extends HpaRow {
  line: number;
  /** With its namespace, if the row has one. */
  hpa: string;
  /** From a time that the user's shell put before the row. */
  instant?: number;
}

const MINUTES_FROM = 600;
const HOURS_FROM = 8 * 3600;
const STAMP_HINT = "Record again with the time before each row: kubectl get hpa -w | ts '%FT%T%z'";
/** A line that is no person's note: an error of kubectl's, or a row that is cut short or left out. */
const LOST_ROWS = /^(?:error|Unable to connect|The connection to|[EW]\d{4} )|^\W*(?:\.\.\.|…)\W*$| [A-Z]\w*\/\S+ .*\d/i;

export function isKubectlWatch(text: string): boolean {
  return linesOf(text.slice(0, 20_000)).some((line) => isHpaHeader(line.text) || parseHpaRow(line.text));
}

export function kubectlSource(input: SeriesInput): Source {
  const byHpa = new Map<string, Row[]>();
  for (const row of withoutLabels(readRows(input), input.file.text)) {
    const rows = byHpa.get(row.hpa) ?? [];
    byHpa.set(row.hpa, rows);
    rows.push(row);
  }
  return { format: "kubectl get hpa", tracks: [...byHpa.values()].flatMap((rows) => tracksOf(input, rows)) };
}

/**
 * A script may put a word of its own, such as the phase of a test, where a namespace would stand. A header says which it is.
 * With none, it goes by the start: a watch lists every HPA before it shows a change of any.
 */
function withoutLabels(rows: Row[], text: string): Row[] {
  const header = linesOf(text.slice(0, 20_000)).find((line) => isHpaHeader(line.text));
  if (header && /\bNAMESPACE\b/.test(header.text)) return rows;
  const labelled = [...group(rows, ({ name }) => name)].flatMap(([name, own]) => {
    const count = new Set(own.map(({ hpa }) => hpa)).size;
    const areListed = new Set(own.slice(0, count).map(({ hpa }) => hpa)).size === count;
    return count > 1 && (header || !areListed || own.some(({ hpa }) => hpa === name)) ? name : [];
  });
  return rows.map((row) => (labelled.includes(row.name) ? { ...row, hpa: row.name } : row));
}

function readRows(input: SeriesInput): Row[] {
  const rows: Row[] = [];
  const [lost, notes]: number[][] = [[], []];
  checkPointCount(lineAt(input.file.text, input.file.text.length), { file: input.file.name }, "row");
  // A loop of `date; kubectl get hpa` has the time on a line of its own, above its rows.
  let above: { instant: number; taken: Set<string> } | undefined;
  for (const line of linesOf(input.file.text)) {
    const row = parseHpaRow(line.text);
    // The last row of a recording can be cut short.
    if (row && (row.age !== undefined || rows[0]?.age === undefined)) {
      const { instant, rest } = leadingTime(input, row.before);
      const hpa = [namespaceAmong(rest) ?? [], row.name].flat().join("/");
      rows.push({
        ...row,
        line: line.number,
        hpa,
        instant: instant ?? (above?.taken.has(hpa) ? undefined : above?.instant),
      });
      above?.taken.add(hpa);
    } else if (line.text && !isHpaHeader(line.text) && !isCommand(line) && !isFence(line)) {
      const { instant, rest } = leadingTime(input, line.text.replace(/^[#=\s-]+|[=\s-]+$/g, "").split(" "));
      if (instant !== undefined && rest.length === 0) above = { instant, taken: new Set() };
      else if (!line.text.startsWith("#")) (LOST_ROWS.test(line.text) ? lost : notes).push(line.number);
    }
  }
  if (lost.length > 0) {
    const message = `Left out ${plural(lost.length, "line")} that could not be read as rows of kubectl's table.`;
    warn(input, "skipped-lines", message, "If the watch was interrupted, changes may be missing.", lost[0]);
  }
  if (notes.length > 0) {
    const message = `Left out ${plural(notes.length, "line")} of other text between the rows.`;
    input.problems.note("skipped-lines", message, undefined, placeAt(input.file, notes[0]));
  }
  return rows;
}

function leadingTime({ options }: SeriesInput, words: string[]): { instant?: number; rest: string[] } {
  for (let count = Math.min(7, words.length); count > 0; count--) {
    const text = words
      .slice(0, count)
      .join(" ")
      .replace(/^\[|[\]:]$/g, "");
    const instant = parseInstant(text, options.timezone ?? options.defaultTimezone) ?? epochSeconds(Number(text));
    if (instant !== undefined) return { instant, rest: words.slice(count) };
  }
  return { rest: words };
}

function tracksOf(input: SeriesInput, rows: Row[]): Track[] {
  const { hpa } = rows[0];
  const names: string[] = [];
  for (const { metrics } of rows) for (const [at, { resource = "" }] of metrics.entries()) names[at] ||= resource;
  const track = (name: string, values: () => number[]): Track => ({
    name: `${hpa} ${name}`,
    aliases: [hpa, rows[0].name, name],
    kind: "level",
    load: () => ({ ...timesOf(input, rows), values: values(), lines: rows.map(({ line }) => line) }),
  });
  const metrics = names.map((name, at) =>
    track(name || (names.length > 1 ? `metric ${at + 1}` : "metric"), () => {
      const hidden = rows.find(({ hiddenMetrics }) => hiddenMetrics > 0);
      if (hidden) {
        const hint = "Export the others from the monitoring system.";
        warn(input, "hidden-metrics", `kubectl shows only two of the metrics of ${quote(hpa)}.`, hint, hidden.line);
      }
      return rows.map((row) => metricValue(input, row, row.metrics[at], name));
    }),
  );
  if (rows.every(({ replicas }) => replicas === undefined)) return metrics;
  const replicas = track("REPLICAS", () => rows.map((row) => row.replicas ?? Number.NaN));
  return [...metrics.map((metric) => ({ ...metric, replicasSeries: replicas.name })), { ...replicas, secondary: true }];
}

function metricValue(
  input: SeriesInput,
  { line, replicas = 0 }: Row,
  metric: RowMetric | undefined,
  name: string,
): number {
  if (!metric || (metric.target && metric.current === undefined)) return Number.NaN;
  const value = parseNumber(metric.current ?? "");
  if (value === undefined || (metric.resource && metric.resource !== name)) {
    const message = `${quote(metric.text)} is not a value of the same metric as in the other rows.`;
    throw refuse(input, "bad-number", message, "Correct or remove the row.", line);
  }
  if (!metric.average) return value;
  if (replicas === 0) return Number.NaN;
  // The average was rounded up to a thousandth, so a whole number just below the product is the true total.
  const total = scale(value, replicas);
  return total - Math.floor(total) < replicas / 1000 ? Math.floor(total) : total;
}

function timesOf(input: SeriesInput, rows: Row[]): Pick<Points, "seconds" | "clock" | "spacing"> {
  if (rows.every(({ instant }) => instant !== undefined)) {
    const instants = rows.map(({ instant }) => instant ?? 0);
    return {
      seconds: spreadEvenly(instants, (instant) => (instant % 1 ? 0.001 : 1)),
      clock: "epoch",
      spacing: "on-change",
    };
  }
  const ageless = rows.find(({ age }) => age === undefined);
  if (ageless)
    throw refuse(input, "bad-time", "This row has neither an AGE nor a time before it.", STAMP_HINT, ageless.line);
  const ages = rows.map(({ age = "" }) => parseElapsed(age) ?? 0);
  ages.forEach((age, index) => {
    const { line, hpa } = rows[index];
    if (age >= HOURS_FROM && rows.length > 1) {
      const message = `AGE is the only clock here, and ${quote(rows[index].age ?? "")} is too coarse to time the rows of ${quote(hpa)}.`;
      throw refuse(input, "coarse-age", message, STAMP_HINT, line);
    }
    if (age < ages[index - 1]) {
      const message = `The AGE of ${quote(hpa)} goes back here, so it was created again or the rows are out of order.`;
      throw refuse(input, "bad-time", message, "Keep one recording in each file.", line);
    }
  });
  const shared = ages.findIndex((age, index) => age >= MINUTES_FROM && age === ages[index - 1]);
  if (shared >= 0) {
    const message = "From 10m on, AGE shows whole minutes. Rows that share one are spread evenly over it.";
    warn(input, "coarse-age", message, STAMP_HINT, rows[shared].line);
  }
  return {
    seconds: spreadEvenly(ages, (age) => (age < MINUTES_FROM ? 1 : 60)),
    clock: "floating",
    spacing: "on-change",
  };
}
