// The building blocks of the scenario's schema.
import * as z from "zod";
import { didYouMean } from "../../messages/problems.js";
import {
  parseAmount,
  parseDuration,
  parseFactor,
  parseKubernetesMinor,
  parseNumber,
  parseQuantityMilli,
  parseRate,
  parseShare,
} from "../units.js";

/** What a schema knows of a refused value, beyond zod's code for it. */
export interface Complaint {
  /** Follows the name of the key. */
  problem?: string;
  hint?: string;
  knownKeys?: string[];
}

/** zod carries only a string from a schema to its issue, so a complaint travels as JSON. */
export function complaint(problem?: string, hint?: string, knownKeys?: string[]): string {
  return JSON.stringify({ problem, hint, knownKeys } satisfies Complaint);
}

export function complaintIn(issue: z.core.$ZodIssue): Complaint {
  return JSON.parse(issue.message);
}

/** A mapping in which an unknown key is an error. */
export function mapping<T extends z.ZodRawShape>(shape: T): z.ZodObject<T, z.core.$strict> {
  return z.strictObject(shape, {
    error: ({ code }) =>
      code === "unrecognized_keys" ? complaint(undefined, undefined, Object.keys(shape)) : undefined,
  });
}

/** Choices that people try, for what has a key of its own. */
const STATED_ELSEWHERE = new Map([
  ["sticky", "To keep each client on its pod, state service.connections, such as { count: 40, maxAge: 10m }."],
]);

export function choice<const T extends readonly [string, ...string[]]>(
  ...choices: T
): z.ZodEnum<{ [K in T[number]]: K }> {
  return z.enum(choices, {
    error: ({ input }) =>
      complaint(
        input === undefined ? "is required" : `cannot be ${JSON.stringify(input)}`,
        STATED_ELSEWHERE.get(String(input)) ?? didYouMean(String(input), choices),
      ),
  });
}

/** For a mapping that must have just one of these keys, as a signal's term does. */
export function exactlyOne(keys: readonly string[]): (value: object, context: z.RefinementCtx) => void {
  return (value, context) => {
    const given = keys.filter((key) => Reflect.get(value, key) !== undefined);
    // With an unknown key, the key that is missing is most likely that one, misspelt.
    if (given.length === 0 && context.issues.length === 0)
      context.addIssue(complaint("is empty", `Give it one of: ${keys.join(", ")}.`));
    if (given.length > 1)
      context.addIssue(complaint(`has both ${given[0]} and ${given[1]}`, `Give each an entry of its own.`));
  };
}

/** An amount that is written as text or as a number. */
function written<T>(
  what: string,
  examples: string,
  parse: (value: unknown) => T | undefined,
): z.ZodType<T, string | number> {
  const refusal = (input: unknown): string => {
    const shown = typeof input === "object" ? "" : `, not ${typeof input === "string" ? JSON.stringify(input) : input}`;
    return complaint(input === undefined ? "is required" : `must be ${what}${shown}`, `For example ${examples}.`);
  };
  return z.union([z.string(), z.number()], { error: ({ input }) => refusal(input) }).transform((input, context) => {
    const parsed = parse(input);
    if (parsed === undefined) context.addIssue(refusal(input));
    return parsed ?? z.NEVER;
  });
}

function within(
  parse: (value: unknown) => number | undefined,
  holds: (value: number) => boolean,
): (value: unknown) => number | undefined {
  return (value) => {
    const parsed = parse(value);
    return parsed !== undefined && Math.abs(parsed) < 1e18 && holds(parsed) ? parsed : undefined;
  };
}

const DURATIONS = "500ms, 90s, 1h30m or 2d";
export const duration = written(
  "a duration",
  DURATIONS,
  within(parseDuration, (seconds) => seconds >= 0),
);
export const positiveDuration = written(
  "a duration of at least 1ms",
  DURATIONS,
  within(parseDuration, (seconds) => seconds >= 0.001),
);
export const period = written(
  "a duration of at least 1s",
  "15s or 1m",
  within(parseDuration, (seconds) => seconds >= 1),
);
export const offset = written(
  "a duration",
  "90s or -1h",
  within(parseDuration, () => true),
);
export const secondsEach = written(
  "a duration or a factor above 0",
  "25ms or 1.5",
  within(parseDuration, (seconds) => seconds > 0),
);
export const positiveRate = written(
  "a rate above 0",
  "20/s or 300/min",
  within(parseRate, (rate) => rate > 0),
);
export const share = written(
  "a share of 0 or more",
  "0.1 or 10%",
  within(parseShare, (value) => value >= 0),
);
export const fraction = written(
  "a share from 0 to 1",
  "0.5 or 50%",
  within(parseShare, (value) => value >= 0 && value <= 1),
);
export const factor = written(
  "a factor above 0",
  "2 or 1.5x",
  within(parseFactor, (value) => value > 0),
);
export const number = written(
  "a number",
  "2 or 0.5",
  within(parseFactor, () => true),
);
export const nonNegative = written(
  "a number, 0 or more",
  "2 or 0.5",
  within(parseNumber, (value) => value >= 0),
);
export const amount = written("a count or a percentage", "2 or 25%", parseAmount);
export const kubernetesMinor = written("a Kubernetes version", '"1.34"', parseKubernetesMinor);
export const label = written("text", "orders", String);
export const millicores = written(
  "an amount of CPU",
  "200m or 2",
  within(parseMillicores, (milli) => milli >= 0),
);

/** Kubernetes takes no exponent before a suffix, but stored scenarios have amounts such as `1.7e-15m`. */
function parseMillicores(value: unknown): number | undefined {
  const milli = typeof value === "string" && value.endsWith("m") ? parseNumber(value.slice(0, -1)) : undefined;
  return parseQuantityMilli(value) ?? (milli === undefined ? undefined : Math.round(milli) + 0);
}

export const quantity = written(
  "a quantity above 0",
  "500m or 2Gi",
  within(parseQuantityMilli, (milli) => milli > 0),
);
export const bytes = written("an amount of memory", "64Mi or 2Gi", (value) => {
  const milli = parseQuantityMilli(value);
  return milli === undefined || milli < 0 ? undefined : milli / 1000;
});

export function whole(least: number, most = 2 ** 31 - 1): z.ZodType<number, string | number> {
  const range = most === 2 ** 31 - 1 ? `, ${least} or more` : ` from ${least} to ${most}`;
  return written(
    `a whole number${range}`,
    `${Math.min(most, least + 2)}`,
    within(parseNumber, (value) => Number.isInteger(value) && value >= least && value <= most),
  );
}

/** A signal's value: a number, a rate, a percentage, or a quantity such as 500m or 300Mi. */
export function parseLevel(value: unknown): number | undefined {
  const milli = parseQuantityMilli(value);
  return (
    parseRate(typeof value === "string" ? value.replace(/%$/, "") : value) ??
    (milli === undefined ? undefined : milli / 1000)
  );
}

export const level = written(
  "a number or a rate",
  "40, 2.5, 20/s or 300/min",
  within(parseLevel, () => true),
);
