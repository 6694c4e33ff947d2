// Joins the parts of a series into ascending points, each time once.

import { plural } from "../../messages/format.js";
import { inputError, type Problems } from "../../messages/problems.js";
import type { CatalogEntry } from "./catalog.js";
import { withoutClockSteps } from "./counter.js";
import { checkPointCount, formatTime, type Points, placeAt, quote, setting } from "./source.js";
import { isAbout, usualSpacing } from "./spacing.js";
import { EVENTS_HINT } from "./table/tracks.js";

export function joinParts(entry: CatalogEntry, isCounter: boolean, problems: Problems): Points {
  const parts = entry.parts.map(({ file, load }) => {
    const points = load();
    return {
      file,
      points: isCounter ? { ...points, seconds: withoutClockSteps(points.seconds, points.values) } : points,
    };
  });
  const [first] = parts;
  const dated = first.points.clock === "epoch";
  const odd = parts.find(({ points }) => (points.clock === "epoch") !== dated);
  if (odd) {
    const message = `${first.file.name} and ${odd.file.name} cannot be joined: one has dates, and the other has elapsed times.`;
    throw inputError("mixed-clocks", message, "Give both the same kind of time.", placeAt(odd.file));
  }
  checkPointCount(
    parts.reduce((count, { points }) => count + points.seconds.length, 0),
    placeAt(first.file),
  );
  const all = (key: "seconds" | "values"): number[] =>
    parts.length === 1 ? first.points[key] : parts.flatMap(({ points }) => points[key]);
  const [times, numbers] = [all("seconds"), all("values")];
  const origin = (index: number): { part: (typeof parts)[number]; line?: number } => {
    let [at, rest] = [0, index];
    while (rest >= parts[at].points.seconds.length) rest -= parts[at++].points.seconds.length;
    return { part: parts[at], line: parts[at].points.lines?.[rest] };
  };

  const seconds: number[] = [];
  const values: number[] = [];
  let kept = 0;
  let repeats = 0;
  let firstRepeat = 0;
  for (const index of ascendingOrder(times)) {
    const last = seconds.length - 1;
    const value = numbers[index];
    if (times[index] !== seconds[last]) {
      seconds.push(times[index]);
      values.push(value);
      kept = index;
    } else if (Number.isNaN(values[last])) {
      values[last] = value;
      kept = index;
    } else if (value === values[last]) {
      // Adjacent exports share their boundary point; only a repeat within one file is worth a word.
      if (origin(index).part === origin(kept).part && repeats++ === 0) firstRepeat = index;
    } else if (!Number.isNaN(value)) {
      const [here, there] = [origin(index), origin(kept)];
      const where = `${there.part.file.name}${there.line ? `:${there.line}` : ""}`;
      const message = `${quote(entry.name)} has two values at ${formatTime(times[index], dated)}: ${values[last]} (${where}) and ${value}.`;
      const hint =
        here.part === there.part
          ? `Remove the wrong one. If the clocks went back, name the zone, as in ${setting("timezone", "Europe/Berlin")}. ${EVENTS_HINT}`
          : "Export ranges that do not overlap. To add two series up, give each file a term of its own.";
      throw inputError("conflicting-values", message, hint, placeAt(here.part.file, here.line));
    }
  }
  if (repeats > 0) {
    const { part, line } = origin(firstRepeat);
    const message = `${plural(repeats, "repeated row")} of ${quote(entry.name)} ${repeats === 1 ? "is" : "are"} counted only once.`;
    const many = repeats > seconds.length / 10;
    problems[many ? "warn" : "note"](
      "repeated-rows",
      message,
      many ? EVENTS_HINT : undefined,
      placeAt(part.file, line),
    );
  }
  const restarts = parts.flatMap(({ points }) => points.restarts ?? []);
  const joined: Points = { ...first.points, seconds, values, restarts, lines: undefined };
  if (parts.length > 1) compareSteps(parts, joined, problems);
  return joined;
}

function ascendingOrder(times: number[]): number[] {
  const order = times.map((_, index) => index);
  const sorted = times.every((time, index) => index === 0 || time >= times[index - 1]);
  return sorted ? order : order.sort((a, b) => times[a] - times[b]);
}

// CloudWatch keeps old data at a coarser step. Its wider spacing is not a row of holes.
function compareSteps(parts: { file: { name: string }; points: Points }[], joined: Points, problems: Problems): void {
  if (joined.spacing === "on-change") return;
  const steps = parts
    .filter(({ points }) => points.stepSeconds || points.seconds.length > 3)
    .map(({ file, points }) => ({
      file: file.name,
      step: points.stepSeconds ?? usualSpacing(Float64Array.from(points.seconds).sort()),
    }));
  const other = steps.find(({ step }) => !isAbout(step, steps[0].step));
  if (!other) return;
  const message = `The step is ${other.step} s here but ${steps[0].step} s in ${steps[0].file}. Each value is used until the next one.`;
  problems.warn("mixed-steps", message, "Export every range with the same step. This matters most for counts.", {
    file: other.file,
  });
  joined.spacing = "on-change";
}
