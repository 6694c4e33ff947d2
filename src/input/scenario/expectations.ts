import { columnNamed, columnsOf } from "../../engine/columns.js";
import { figurePathsOf, meaningOf } from "../../engine/figures.js";
import type { Meaning } from "../../engine/meaning.js";
import type { Expectation, Operator, Scenario } from "../../engine/scenario.js";
import { rowCount } from "../../engine/timeline.js";
import { formatDuration } from "../../messages/format.js";
import { didYouMean, inputError } from "../../messages/problems.js";
import type { Field } from "../files/field.js";
import { parseDuration, parseNumber, parseQuantityMilli, parseRate, parseShare } from "../units.js";
import { readPath } from "./overrides.js";
import type { ExpectationData } from "./schema.js";
import { parseLevel } from "./values.js";

const COMPARISON = /^(.+?)\s*(<=|>=|==|!=|<|>)\s*([^<>=]+)$/;
const BASELINE = /^(?:([\d.]+)\s*\*\s*)?baseline(?:\s*\*\s*([\d.]+))?(?:\s*([+-])\s*(.+))?$/;

const READERS: Record<Meaning["unit"], { read: (text: string) => number | undefined; example: string }> = {
  seconds: { read: parseDuration, example: "60s or 5m" },
  hours: { read: (text) => parseNumber(text) ?? (parseDuration(text) ?? Number.NaN) / 3600, example: "12 or 90m" },
  share: { read: parseShare, example: "0.05 or 5%" },
  rate: { read: parseRate, example: "20 or 300/min" },
  bytes: { read: (text) => (parseQuantityMilli(text) ?? Number.NaN) / 1000, example: "900Mi or 2Gi" },
  metric: { read: parseLevel, example: "40, 500m or 80%" },
  count: { read: (text) => (/^[\d.]+[kM]$/.test(text) ? parseLevel(text) : parseNumber(text)), example: "10 or 5k" },
};

/** Reads one entry of `expect`. Anything that could not fail, or not be checked, is an error. */
export function readExpectation(data: string | ExpectationData, field: Field, scenario: Scenario): Expectation {
  const window = typeof data === "string" ? {} : data;
  const form = typeof data === "string" ? "summary" : data.always === undefined ? "reach" : "always";
  const written = (typeof data === "string" ? data : (data.always ?? data.reach ?? "")).trim();
  const refusal = (message: string, hint: string): Error =>
    inputError("invalid-expectation", message, hint, field.place);
  const [, left, operator, right] = COMPARISON.exec(written) ?? [];
  if (left === undefined)
    throw refusal(`"${written}" is not a comparison.`, "Write KEY <= VALUE, with one of <=, <, >=, >, == and !=.");
  const key = form === "summary" ? readPath(left).path.join(".") : left.replace(/^(["'])(.*)\1$/, "$2");
  const { unit, closedLoop } = meaningOf(key);
  if (closedLoop && scenario.stages.length === 0) {
    throw refusal(
      `A replay has no ${key}, because a recorded metric is the result of the old policy and cannot show how long work would wait under a new one.`,
      "Add `load` and `work` to simulate the work too (a closed loop).",
    );
  }

  if (form === "summary") checkFigure(key, scenario, refusal);

  const [isRelative, before, after, sign, rest] = BASELINE.exec(right) ?? [];
  const { read, example } = READERS[unit];
  const value = isRelative && rest === undefined ? 0 : (read(rest ?? right) ?? Number.NaN) * (sign === "-" ? -1 : 1);
  const baselineFactor = isRelative ? Number(before ?? 1) * Number(after ?? 1) : undefined;
  if (Number.isNaN(value + (baselineFactor ?? 0)))
    throw refusal(`${key} cannot be compared with "${right}".`, `Write, for example, ${example}, or baseline * 1.1.`);

  const [fromSeconds, toSeconds] = [window.from ?? 0, window.to ?? window.by ?? scenario.durationSeconds];
  const span = [
    window.from !== undefined && `from ${formatDuration(fromSeconds)}`,
    (window.to ?? window.by) !== undefined && `${form === "reach" ? "by" : "to"} ${formatDuration(toSeconds)}`,
  ];
  const text = [window.target && `${window.target}:`, form !== "summary" && form, written, ...span]
    .filter(Boolean)
    .join(" ");
  const expectation: Expectation = {
    text,
    form,
    key,
    operator: operator as Operator,
    value,
    baselineFactor,
    fromSeconds,
    toSeconds,
    target: window.target,
    at: field.place,
  };
  if (form !== "summary") checkWindow(expectation, scenario, refusal);
  return expectation;
}

function checkFigure(key: string, scenario: Scenario, refusal: (message: string, hint: string) => Error): void {
  const known = figurePathsOf(scenario);
  if (known.includes(key)) return;
  const hint = columnNamed(key)
    ? `That is a column of the timeline: write { always: ${key} ... } or { by: 5m, reach: ${key} ... }.`
    : didYouMean(key, known);
  throw refusal(`The summary has no figure ${key}.`, hint);
}

function checkWindow(
  { key, target, fromSeconds, toSeconds, form }: Expectation,
  scenario: Scenario,
  refusal: (message: string, hint: string) => Error,
): void {
  const targets = scenario.targets.filter(({ name }) => (target ?? name) === name);
  if (targets.length === 0)
    throw refusal(
      `No target is named ${target}.`,
      didYouMean(
        target ?? "",
        scenario.targets.map(({ name }) => name),
      ),
    );
  const columns = [...new Set(targets.flatMap((each) => columnsOf(scenario, each)))];
  if (!columns.includes(key)) throw refusal(`The timeline has no column ${key}.`, didYouMean(key, columns));
  const { durationSeconds, cluster } = scenario;
  const { first, last } = rowsOf(
    { fromSeconds, toSeconds },
    cluster.syncPhaseSeconds,
    cluster.syncPeriodSeconds,
    rowCount(scenario),
  );
  const span = `The run lasts ${formatDuration(durationSeconds)}, with a sync every ${formatDuration(cluster.syncPeriodSeconds)}.`;
  if (first > last) throw refusal("No sync falls in this window, so there is nothing to check.", span);
  if (form === "always" && toSeconds > durationSeconds)
    throw refusal("This window ends after the run does, so a part of it would go unchecked.", span);
}

/** The first and last row of the timeline in a window. There are none if the first is above the last. */
export function rowsOf(
  { fromSeconds, toSeconds }: Pick<Expectation, "fromSeconds" | "toSeconds">,
  phaseSeconds: number,
  periodSeconds: number,
  rows: number,
): { first: number; last: number } {
  // A window shorter than the period names one sync, and so moves with the syncs when their phase does.
  const origin = toSeconds - fromSeconds < periodSeconds ? 0 : phaseSeconds;
  const first = Math.max(0, Math.ceil((fromSeconds - origin) / periodSeconds - 1e-9));
  return { first, last: Math.min(rows - 1, Math.floor((toSeconds - origin) / periodSeconds + 1e-9)) };
}
