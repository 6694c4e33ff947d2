// The schema of signals and distributions.

import * as z from "zod";
import {
  choice,
  complaint,
  duration,
  exactlyOne,
  label,
  level,
  mapping,
  millicores,
  nonNegative,
  number,
  offset,
  period,
  positiveDuration,
  positiveRate,
  secondsEach,
  share,
  whole,
} from "./values.js";

const SHAPES = ["constant", "step", "ramp", "spike", "sine", "points", "burst", "file"] as const;

export const paths = z.union([z.string(), z.array(z.string()).min(1)]);

/** The keys that say how a file is read. */
export const FILE_KEYS = {
  series: label.optional().describe("Picks one of several series, by a part of its name or labels."),
  sum: z.boolean().optional().describe("Adds up the series that match."),
  timezone: z
    .string()
    .optional()
    .describe("The time zone for times that have none, such as Europe/Berlin. Default: UTC."),
  dateOrder: choice("dmy", "mdy")
    .optional()
    .describe("Whether the day or the month comes first in dates such as 03/02/2026."),
  decimal: choice(".", ",").optional().describe("The decimal mark, for ambiguous numbers such as 1.500."),
  gaps: choice("hold", "zero", "missing").optional().describe("What a gap, null or NaN becomes. Default: hold."),
  timeUnit: choice("ms", "s", "min", "h").optional().describe("The unit of a time column of bare numbers."),
  from: label.optional().describe("Uses the file from this time, or from this far into it."),
  to: label.optional().describe("Uses the file up to this time, or this far into it."),
  unit: choice("count", "/s", "/min", "counter", "events")
    .optional()
    .describe("What the values are. A load must state it."),
};

const TERM = {
  constant: level.optional().describe("This value, always."),
  step: mapping({ at: duration, value: level }).optional().describe("0 before `at`, then `value`."),
  ramp: mapping({ at: duration.optional(), for: duration, from: level, to: level })
    .optional()
    .describe("A straight line. The value is `from` before the ramp, and `to` after it."),
  spike: mapping({ at: duration, for: duration, value: level })
    .optional()
    .describe("The value is `value` from `at` until `at + for`, and 0 at other times."),
  sine: mapping({ mean: level, amplitude: level, period: positiveDuration })
    .optional()
    .describe("A sine wave that starts at its mean and rises first."),
  points: z
    .record(z.string(), level)
    .optional()
    .describe("Values by time. Each one lasts until the next. Before the first, the value is 0."),
  burst: mapping({ at: duration, count: whole(0) })
    .optional()
    .describe("Load only: `count` arrivals at one instant."),
  file: paths.optional().describe("A recorded series: one path, or several that make one series."),
  ...FILE_KEYS,
  scale: number.optional().describe("Multiplies the term."),
  shift: offset.optional().describe("Moves the term later by this much."),
  repeat: z
    .union([z.boolean(), period])
    .optional()
    .describe(
      "Repeats the term at this interval. A spike or a burst repeats from `at`, and any other term from 0s. For a file, `true` means the length of the file.",
    ),
  noise: z
    .union([share, mapping({ cv: share, every: period.optional() })])
    .optional()
    .describe(
      "A seeded random factor with this coefficient of variation, which changes every minute, or at the interval `every`.",
    ),
};

const term = mapping(TERM).superRefine(exactlyOne(SHAPES));
export const signal = z.union([z.array(term).min(1), term, level]).meta({ id: "signal" });

const infer = mapping({
  visible: signal.optional().describe("The recorded messages waiting."),
  inFlight: signal.optional().describe("The recorded messages being worked on."),
  backlog: signal.optional().describe("The recorded sum of `visible` and `inFlight`. Give it in place of those two."),
  completions: signal.optional().describe("The recorded completions. A file must state its `unit`."),
  replicas: signal.optional().describe("The recorded ready pods."),
  throughput: positiveRate.optional().describe("What one pod completes when it is fully busy."),
  cpu: signal.optional().describe("The recorded mean CPU of a pod, in percent of its request."),
  recordedRequest: millicores
    .optional()
    .describe("The CPU request of a whole pod when `cpu` was recorded. Default: that of the scenario's own manifests."),
});

const loadTerm = mapping({
  ...TERM,
  infer: infer.optional().describe("Calculates the arrivals from other recordings."),
}).superRefine(exactlyOne([...SHAPES, "infer"]));
export const load = z.union([z.array(loadTerm).min(1), loadTerm, level]);

const DISTRIBUTIONS = ["exponential", "uniform", "lognormal", "p50", "file"] as const;

/** The keys that say what kind of signal or distribution a mapping is. */
export const FORMS = [...SHAPES, "infer", ...DISTRIBUTIONS, "column"];

const SHAPED = {
  exponential: mapping({ mean: positiveDuration }).optional(),
  uniform: mapping({ min: duration, max: duration })
    .refine(({ min, max }) => min <= max, complaint(`has a min above its max`, `Swap them.`))
    .optional(),
  lognormal: mapping({ mean: positiveDuration, cv: nonNegative }).optional(),
  p50: positiveDuration.optional(),
  p99: positiveDuration.optional(),
  file: z.string().optional(),
  series: label.optional(),
  unit: choice("ns", "us", "ms", "s", "min", "h").optional(),
  decimal: FILE_KEYS.decimal,
  scale: secondsEach.optional(),
};

function checkShaped(
  {
    p50,
    p99,
    scale,
    file,
    column,
    unit,
    decimal,
  }: { p50?: number; p99?: number; scale?: number; file?: string; column?: string; unit?: string; decimal?: string },
  context: z.RefinementCtx,
): void {
  if (p50 === undefined ? p99 !== undefined : p99 === undefined || p99 < p50)
    context.addIssue(complaint(`needs both p50 and p99`, `p99 must be at least p50.`));
  if (scale !== undefined && (file ?? column) === undefined)
    context.addIssue(
      complaint(`has a scale, which can be used only with recorded times`, `Change the times themselves.`),
    );
  if ((unit ?? decimal) !== undefined && file === undefined)
    context.addIssue(
      complaint(`has ${unit ? "a unit" : "a decimal mark"}, which can be used only with \`file\``, `Remove it.`),
    );
}

export const distribution = z
  .union([duration, mapping(SHAPED).superRefine(exactlyOne(DISTRIBUTIONS)).superRefine(checkShaped)])
  .meta({ id: "distribution" });

const ownOrShaped = mapping({ ...SHAPED, column: label.optional() })
  .superRefine(exactlyOne([...DISTRIBUTIONS, "column"]))
  .superRefine(checkShaped);
export const workTime = z.union([duration, ownOrShaped]).meta({ id: "workTime" });

export type SignalData = z.output<typeof load>;
export type TermData = z.output<typeof loadTerm>;
export type InferData = z.output<typeof infer>;
export type DistributionData = z.output<typeof distribution>;
