import { formatDuration, formatInstant } from "../../messages/format.js";
import { maxOf } from "../../sim/statistics.js";
import { parseInstant } from "../series/cells/dates.js";
import type { Context } from "./context.js";
import type { RecordedFile } from "./recordings.js";
import type { ScenarioData } from "./schema.js";

const QUIET_GAPS = 10;

export interface Clock {
  startEpochSeconds?: number;
  durationSeconds: number;
}

/** Settles when the run starts and how long it is, and moves each recording into the run's time. */
export function setClock(data: ScenarioData, recordings: RecordedFile[], context: Context): Clock {
  const { root, problems } = context;
  const inputs = recordings.some(({ role }) => role !== "observed")
    ? recordings.filter(({ role }) => role !== "observed")
    : recordings;
  const earliest = (dated: boolean): number | undefined => {
    const among = [inputs, recordings]
      .map((list) => list.filter((recording) => recording.dated === dated))
      .find(({ length }) => length > 0);
    return among && Math.min(...among.map(({ firstSeconds }) => firstSeconds));
  };
  const stated = data.start === undefined ? undefined : parseInstant(data.start, data.timezone);
  if (data.start !== undefined && stated === undefined) {
    problems.error(
      "invalid-value",
      `start cannot be ${JSON.stringify(data.start)}.`,
      "Write it as 2026-03-02T09:00:00Z.",
      root.get("start").place,
    );
  }
  const startEpochSeconds = stated ?? earliest(true);
  const origins = { dated: startEpochSeconds ?? 0, elapsed: earliest(false) ?? 0 };
  for (const recording of recordings) rebase(recording, recording.dated ? origins.dated : origins.elapsed);

  const recorded = maxOf(
    inputs.map(({ endSeconds, shiftSeconds }) => endSeconds + shiftSeconds),
    0,
  );
  const durationSeconds = data.duration ?? recorded;
  if (data.timezone !== undefined) context.recordStated(root.get("timezone"));
  if (data.start !== undefined) context.recordStated(root.get("start"));
  else if (startEpochSeconds !== undefined) context.record("start", formatInstant(startEpochSeconds), "recording");
  if (data.duration !== undefined) context.recordStated(root.get("duration"));
  else context.record("duration", formatDuration(recorded), "recording");
  if (durationSeconds <= 0 && recordings.length === 0 && problems.errors.length === 0) {
    problems.error(
      "missing-duration",
      "The scenario needs a `duration`, because it has no recorded file to take one from.",
      "Add, for example, `duration: 2h`.",
      root.place,
    );
  }
  for (const recording of recordings) checkCoverage(recording, durationSeconds, context);
  return { startEpochSeconds, durationSeconds };
}

function rebase(recording: RecordedFile, originSeconds: number): void {
  // An epoch time is good only to a fraction of a microsecond, which must not decide a tie.
  const moved = (seconds: number): number => Math.round((seconds - originSeconds) * 1e6) / 1e6;
  recording.shape.seconds = recording.shape.seconds.map(moved);
  recording.firstSeconds = moved(recording.firstSeconds);
  recording.endSeconds = moved(recording.endSeconds);
}

function checkCoverage(
  { shape, field, role, shiftSeconds, repeats, firstSeconds, endSeconds, stepSeconds }: RecordedFile,
  durationSeconds: number,
  { problems }: Context,
): void {
  const [first, end] = [firstSeconds + shiftSeconds, repeats ? Infinity : endSeconds + shiftSeconds];
  const at = field.get("file").present ? field.get("file").place : field.place;
  if (end <= 0 || first >= durationSeconds) {
    const where =
      end <= 0
        ? `ends ${formatDuration(-end)} before the run starts`
        : `starts ${formatDuration(first)} into a run of ${formatDuration(durationSeconds)}`;
    problems.error(
      "outside-run",
      `This recording ${where}.`,
      "Check `start`, `duration` and the time zones, or `shift` it.",
      at,
    );
    return;
  }
  if (role === "observed" || role === "rate") return;
  // A log of requests has quiet moments of its own.
  const slack = shape.kind === "bursts" ? (QUIET_GAPS * (endSeconds - firstSeconds)) / shape.seconds.length : 0;
  const outcome = role === "load" ? "counts as no load" : "is missing";
  const uncovered = [
    first > slack && `before ${formatDuration(first)}`,
    end + slack < durationSeconds - 1e-3 && `from ${formatDuration(end)} on`,
  ].filter(Boolean);
  if (uncovered.length > 0) {
    problems.warn(
      "recording-too-short",
      `The recording does not cover the whole run: ${uncovered.join(" and ")}, it ${outcome}.`,
      `Shorten the run, or add \`repeat: true\`.${slack > 0 ? "" : ` Its last point lasts for one step of ${formatDuration(stepSeconds)}.`}`,
      at,
    );
  }
}
