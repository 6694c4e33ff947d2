import { formatDuration } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { type Distribution, fromPercentiles } from "../../sim/distribution.js";
import { constantShape, type Shape, type Signal, type Term, termOf } from "../../sim/signal.js";
import { type Field, startsWith } from "../files/field.js";
import { parseDuration } from "../units.js";
import type { Context } from "./context.js";
import { type RecordedFile, type Role, readRecording } from "./recordings.js";
import { type DistributionData, FILE_KEYS, type SignalData, type TermData } from "./schema-signal.js";

const NOISE_INTERVAL_SECONDS = 60;

/** Each term of a signal with its place, however briefly the signal was written. */
export function termsOf(data: SignalData, field: Field): [TermData, Field][] {
  if (Array.isArray(data)) return data.map((term, index) => [term, field.get(index)]);
  return [[typeof data === "number" ? { constant: data } : data, field]];
}

/** Builds signals, and remembers the recordings in them until the run's clock is set. */
export class Signals {
  readonly recordings: RecordedFile[] = [];
  private readonly built = new Map<string, Signal>();
  private readonly repeating: [Term, RecordedFile][] = [];

  constructor(
    private readonly context: Context,
    private readonly timezone: string | undefined,
  ) {}

  /** Targets that share a metric share its signal. */
  build(data: SignalData, field: Field, role: Role): Signal {
    const key = JSON.stringify(field.path);
    const known = this.built.get(key) ?? termsOf(data, field).flatMap(([term, at]) => this.term(term, at, role) ?? []);
    this.built.set(key, known);
    this.context.recordStated(field);
    return known;
  }

  /** If a signal that has been built is one watch log, the replicas that the log has beside its values. */
  replicasBeside(data: SignalData, field: Field): Signal | undefined {
    const [[term, at], ...others] = termsOf(data, field);
    const series = this.recordings.find((recording) => startsWith(recording.field.path, at.path))?.replicasSeries;
    if (series === undefined || others.length > 0) return undefined;
    const { file, timezone, from, to, shift, repeat } = term;
    return [this.term({ file, series, timezone, from, to, shift, repeat }, at, "metric") ?? []].flat();
  }

  /** The names of the recorded series in the signal at this place. */
  seriesAt({ path }: Field): string[] {
    return this.recordings.filter(({ field }) => startsWith(field.path, path)).map(({ name }) => name);
  }

  /** Undefined, with an error, if it cannot be read. `shape` stands in for what the term itself says. */
  term(data: TermData, field: Field, role: Role, shape?: Shape): Term | undefined {
    return this.context.problems.attempt(() => {
      const stray = data.file === undefined && Object.keys(FILE_KEYS).find((key) => field.get(key).present);
      if (stray)
        throw inputError(
          "unknown-key",
          `"${stray}" can be used only with \`file\`.`,
          "Remove it, or move it inside the term that it belongs to.",
          field.get(stray).place,
        );
      const recording =
        data.file === undefined ? undefined : readRecording(data, field, role, this.timezone, this.context);
      const term = termOf(shape ?? recording?.shape ?? shapeOf(data, field, role));
      const { scale = 1, shift = 0, repeat, noise } = data;
      Object.assign(term, { scale, shiftSeconds: shift });
      if (noise)
        term.noise =
          typeof noise === "number"
            ? { cv: noise, everySeconds: NOISE_INTERVAL_SECONDS }
            : { cv: noise.cv, everySeconds: noise.every ?? NOISE_INTERVAL_SECONDS };
      if (repeat === true && !recording)
        throw inputError(
          "invalid-value",
          "Only a file has a length of its own to repeat.",
          "Give the interval, such as `repeat: 1h`.",
          field.get("repeat").place,
        );
      if (repeat)
        term.repeatSeconds =
          repeat === true && recording ? recording.endSeconds - recording.firstSeconds : Number(repeat);
      if (repeat && !recording) this.fitRepeat(term, data, field);
      if (recording) this.recordings.push(recording);
      if (recording && repeat) this.repeating.push([term, recording]);
      return term;
    }, field.get("file").place);
  }

  /** A spike repeats from its own start, as a burst does. Any other term starts again from 0 s. */
  private fitRepeat(term: Term, { spike }: TermData, field: Field): void {
    const { shape, repeatSeconds = Infinity } = term;
    if (spike && shape.kind === "steps") {
      shape.seconds = [0, spike.for];
      term.shiftSeconds += spike.at;
    }
    const lastStep = shape.kind === "steps" ? (shape.seconds.at(-1) ?? 0) : 0;
    const cut =
      shape.kind === "ramp"
        ? shape.atSeconds + shape.forSeconds > repeatSeconds
        : lastStep > repeatSeconds || (lastStep === repeatSeconds && !spike);
    if (!cut) return;
    const message = `The term starts again every ${formatDuration(repeatSeconds)}, so it never reaches its end.`;
    const hint = "Lengthen `repeat`. To start the term later, use `shift`.";
    this.context.problems.warn("repeat-too-short", message, hint, field.get("repeat").place);
  }

  /** Once the clock is set: a recording repeats from its own first point, wherever the run starts. */
  anchorRepeats(): void {
    for (const [term, { shape, firstSeconds }] of this.repeating) {
      shape.seconds = shape.seconds.map((seconds) => seconds - firstSeconds);
      term.shiftSeconds += firstSeconds;
    }
  }
}

function shapeOf({ constant, step, ramp, spike, sine, points, burst }: TermData, field: Field, role: Role): Shape {
  if (step) return { kind: "steps", before: 0, seconds: [step.at], values: [step.value] };
  if (spike) return { kind: "steps", before: 0, seconds: [spike.at, spike.at + spike.for], values: [spike.value, 0] };
  if (ramp) return { kind: "ramp", atSeconds: ramp.at ?? 0, forSeconds: ramp.for, from: ramp.from, to: ramp.to };
  if (sine) return { kind: "sine", mean: sine.mean, amplitude: sine.amplitude, periodSeconds: sine.period };
  if (points) return pointsShape(points, field.get("points"));
  if (burst && role !== "load")
    throw inputError(
      "invalid-value",
      "A burst is a number of arrivals, so only a load can have one.",
      "Use a spike.",
      field.get("burst").place,
    );
  return burst ? { kind: "bursts", seconds: [burst.at], count: burst.count } : constantShape(constant ?? 0);
}

function pointsShape(points: Record<string, number>, field: Field): Shape {
  const byTime = new Map<number, number>();
  for (const [key, value] of Object.entries(points)) {
    const seconds = parseDuration(key);
    if (seconds === undefined || seconds < 0)
      throw inputError(
        "invalid-value",
        `"${key}" is not a time.`,
        "Write points as { 0s: 7, 10m: 5 }.",
        field.get(key).place,
      );
    if (byTime.has(seconds))
      throw inputError(
        "invalid-value",
        `The time ${key} is given twice.`,
        "Keep one value for it.",
        field.get(key).place,
      );
    byTime.set(seconds, value);
  }
  if (byTime.size === 0)
    throw inputError("invalid-value", "There are no points.", "Write points as { 0s: 7, 10m: 5 }.", field.place);
  const sorted = [...byTime].sort(([a], [b]) => a - b);
  return {
    kind: "steps",
    before: 0,
    seconds: sorted.map(([seconds]) => seconds),
    values: sorted.map(([, value]) => value),
  };
}

export function distributionOf(data: DistributionData, field: Field, context: Context): Distribution {
  if (typeof data === "number" || data.file === undefined) return statedDistribution(data);
  const { file, series, scale, unit, decimal } = data;
  const at = field.get("file");
  // A scale such as 1ms says what a bare number stands for, so the reader has no unit to assume.
  const durationUnit = unit ?? (field.get("scale").text === undefined ? undefined : "s");
  const options = { series, decimal, durationUnit };
  const samples = context.problems.attempt(() => context.files.samples(context.pathOf(file, at), options), at.place);
  context.problems.add(...(samples?.warnings ?? []));
  const sortedSeconds = samples?.sortedSeconds ?? [1];
  if (scale === undefined) return { kind: "samples", sortedSeconds };
  return { kind: "samples", sortedSeconds: sortedSeconds.map((seconds) => seconds * scale), scale };
}

/** One that needs no file. */
export function statedDistribution(data: DistributionData): Distribution {
  if (typeof data === "number") return { kind: "constant", seconds: data };
  const { exponential, uniform, lognormal, p50 = 1, p99 = 1 } = data;
  if (exponential) return { kind: "exponential", meanSeconds: exponential.mean };
  if (uniform) return { kind: "uniform", minSeconds: uniform.min, maxSeconds: uniform.max };
  return lognormal ? { kind: "lognormal", meanSeconds: lognormal.mean, cv: lognormal.cv } : fromPercentiles(p50, p99);
}
