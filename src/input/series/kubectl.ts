// The output of `kubectl get hpa -w`: a row whenever the object changes, with its age for a clock.
import { plural } from "../../engine/format.js";
import { parseInstant } from "./cells/dates.js";
import { parseNumber } from "./cells/numbers.js";
import { parseElapsed, scale } from "./cells/units.js";
import {
  checkPointCount,
  type Points,
  quote,
  refuse,
  type SeriesInput,
  type Source,
  type Track,
  warn,
} from "./source.js";

interface Row {
  line: number;
  hpa: string;
  targets: string;
  replicas: number;
  age: string;
  /** From a time that the user's shell put before the row. */
  instant?: number;
}

const ROW =
  /^(?:(.*) )?(\S+) [A-Z]\w*\/\S+ (.+) (?:\d+|<unset>) \d+ (\d+) ((?:\d+[smhdy])+|<invalid>|<unknown>)(?: \S+=\S*| <none>)?$/;
const HEADER = /\bNAME REFERENCE TARGETS? /i;
const METRIC = /^(?:(\S+): )?(\S+?) ?\/ ?\S+( \(avg\))?$/;
const MINUTES_FROM = 600;
const HOURS_FROM = 8 * 3600;
const STAMP_HINT = "Record again with the time before each row: kubectl get hpa -w | ts '%FT%T%z'";

export function isKubectlWatch(text: string): boolean {
  const lines = text.slice(0, 4000).split(/[\r\n]+/, 20);
  return lines.map(tidy).some((line) => HEADER.test(line) || ROW.test(line));
}

function tidy(line: string): string {
  return line
    .slice(0, 1000)
    .replace(/\s+/g, " ")
    .replace(/\^C ?$/, "")
    .trim();
}

export function kubectlSource(input: SeriesInput): Source {
  const byHpa = new Map<string, Row[]>();
  for (const row of readRows(input)) {
    const rows = byHpa.get(row.hpa) ?? [];
    byHpa.set(row.hpa, rows);
    rows.push(row);
  }
  return { format: "kubectl get hpa", tracks: [...byHpa.values()].flatMap((rows) => tracksOf(input, rows)) };
}

function readRows(input: SeriesInput): Row[] {
  const rows: Row[] = [];
  const skipped: number[] = [];
  const lines = input.file.text.split(/\r\n?|\n/);
  checkPointCount(lines.length, { file: input.file.name }, "row");
  lines.forEach((raw, index) => {
    const text = tidy(raw);
    const match = ROW.exec(text);
    if (!match) {
      if (text && !HEADER.test(text) && !/^(?:```|#)|\bget hpa\b/.test(text)) skipped.push(index + 1);
      return;
    }
    const words = match[1]?.split(" ") ?? [];
    let instant: number | undefined;
    for (let count = Math.min(6, words.length); count > 0 && instant === undefined; count--) {
      instant = parseInstant(
        words
          .slice(0, count)
          .join(" ")
          .replace(/^\[|[\]:]$/g, ""),
        input.options.timezone ?? input.options.defaultTimezone,
      );
      if (instant !== undefined) words.splice(0, count);
    }
    const namespace = words.find((word) => /^[a-z][a-z\d-]*$/.test(word));
    const hpa = `${namespace ? `${namespace}/` : ""}${match[2].replace(/^horizontalpodautoscaler\S*\//, "")}`;
    rows.push({ line: index + 1, hpa, targets: match[3], replicas: Number(match[4]), age: match[5], instant });
  });
  if (skipped.length > 0) {
    const message = `Left out ${plural(skipped.length, "line")} that kubectl's table does not explain.`;
    warn(input, "skipped-lines", message, "If the watch was interrupted, changes may be missing.", skipped[0]);
  }
  return rows;
}

function tracksOf(input: SeriesInput, rows: Row[]): Track[] {
  const { hpa } = rows[0];
  const cells = rows.map(({ targets }) => targets.replace(/ \+ \d+ more\.\.\.$/, "").split(", "));
  const names: string[] = [];
  for (const metrics of cells)
    metrics.forEach((text, at) => {
      if (text !== "<none>") names[at] ||= METRIC.exec(text)?.[1] ?? "";
    });
  const track = (name: string, values: () => number[]): Track => ({
    name: `${hpa} ${name}`,
    aliases: [hpa, hpa.replace(/.*\//, ""), name],
    kind: "level",
    load: () => ({ ...timesOf(input, rows), values: values(), lines: rows.map(({ line }) => line) }),
  });
  const metrics = Array.from(names, (name, at) =>
    track(name || (names.length > 1 ? `metric ${at + 1}` : "metric"), () => {
      const hidden = rows.find(({ targets }) => targets.endsWith("more..."));
      if (hidden) {
        const hint = "Export the others from the monitoring system.";
        warn(input, "hidden-metrics", `kubectl shows only two of the metrics of ${quote(hpa)}.`, hint, hidden.line);
      }
      return rows.map((row, index) => metricValue(input, row, cells[index][at], name));
    }),
  );
  return [...metrics, { ...track("REPLICAS", () => rows.map(({ replicas }) => replicas)), secondary: true }];
}

function metricValue(input: SeriesInput, row: Row, text: string | undefined, name: string): number {
  if (text === undefined || text === "<none>") return Number.NaN;
  const [, shown, current, average] = METRIC.exec(text) ?? [];
  if (current === "<unknown>") return Number.NaN;
  const value = parseNumber(current ?? "");
  if (value === undefined || (shown && shown !== name)) {
    const message = `${quote(text)} is not a reading of the same metric as in the other rows.`;
    throw refuse(input, "bad-number", message, "Correct or remove the row.", row.line);
  }
  if (!average) return value;
  if (row.replicas === 0) return Number.NaN;
  // The average was rounded up to a thousandth, so a whole number just below the product is the true total.
  const total = scale(value, row.replicas);
  return total - Math.floor(total) < row.replicas / 1000 ? Math.floor(total) : total;
}

function timesOf(input: SeriesInput, rows: Row[]): Pick<Points, "seconds" | "clock" | "spacing"> {
  if (rows.every(({ instant }) => instant !== undefined)) {
    const instants = rows.map(({ instant }) => instant ?? 0);
    return { seconds: spread(instants, (instant) => (instant % 1 ? 0.001 : 1)), clock: "epoch", spacing: "on-change" };
  }
  const ages = rows.map(({ age }) => parseElapsed(age) ?? 0);
  ages.forEach((age, index) => {
    const { line, hpa } = rows[index];
    if (age >= HOURS_FROM && rows.length > 1) {
      const message = `AGE is the only clock here, and ${quote(rows[index].age)} is too coarse to time the rows of ${quote(hpa)}.`;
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
  return { seconds: spread(ages, (age) => (age < MINUTES_FROM ? 1 : 60)), clock: "floating", spacing: "on-change" };
}

function spread(times: number[], resolution: (time: number) => number): number[] {
  const spaced: number[] = [];
  for (let start = 0, end = 0; start < times.length; start = end) {
    while (times[end] === times[start]) end++;
    const share = resolution(times[start]) / (end - start);
    for (let at = 0; at < end - start; at++) spaced.push(times[start] + at * share);
  }
  return spaced;
}
