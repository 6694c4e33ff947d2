// Readers of the amounts that users type. Each gives undefined for text that is not such an amount.
import type { Amount } from "../models/pods/settings.js";

const NUMBER = String.raw`(?:\d+(?:\.\d*)?|\.\d+)`;
const SCIENTIFIC = String.raw`${NUMBER}(?:[eE][+-]?\d+)?`;
const PLAIN = new RegExp(`^[+-]?${SCIENTIFIC}$`);
const DURATION_PART = new RegExp(`(${SCIENTIFIC}) ?(ms|s|min|m|h|d|w) ?`, "y");
const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, min: 60, h: 3600, d: 86_400, w: 604_800 };

export function parseNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && PLAIN.test(value.trim()) ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** `500ms`, `90s`, `1h30m`, `2d`, or a number of seconds. */
export function parseDuration(value: unknown): number | undefined {
  const plain = parseNumber(value);
  if (plain !== undefined || typeof value !== "string") return plain;
  const text = value.trim();
  const negative = text.startsWith("-");
  let seconds = 0;
  DURATION_PART.lastIndex = +negative;
  do {
    const part = DURATION_PART.exec(text);
    if (!part) return undefined;
    seconds += part[2] === "ms" ? Number(part[1]) / 1000 : Number(part[1]) * UNIT_SECONDS[part[2]];
  } while (DURATION_PART.lastIndex < text.length);
  return parseNumber(negative ? -seconds : seconds);
}

/** `20/s`, `300/min`, `5/h`, or a number a second. */
export function parseRate(value: unknown): number | undefined {
  if (typeof value !== "string" || !value.includes("/")) return parseNumber(value);
  const [count, per, extra] = value.split("/").map((part) => part.trim());
  const amount = parseNumber(count);
  const seconds = parseDuration(/^\d/.test(per) ? per : `1${per}`);
  return amount === undefined || !seconds || per === "" || extra !== undefined
    ? undefined
    : parseNumber(amount / seconds);
}

/** `5%` or `0.05`. */
export function parseShare(value: unknown): number | undefined {
  const percent = typeof value === "string" && value.endsWith("%") ? parseNumber(value.slice(0, -1)) : undefined;
  return percent === undefined ? parseNumber(value) : percent / 100;
}

/** `4x` or `4`. */
export function parseFactor(value: unknown): number | undefined {
  return parseNumber(typeof value === "string" ? value.replace(/[x×]$/, "") : value);
}

/** A whole number, or a percentage such as `25%`. */
export function parseAmount(value: unknown): Amount | undefined {
  const isPercent = typeof value === "string" && value.endsWith("%");
  const number = parseNumber(isPercent ? value.slice(0, -1) : value);
  if (number === undefined || number < 0) return undefined;
  if (isPercent) return { percent: number };
  return Number.isInteger(number) ? { count: number } : undefined;
}

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d{1,3})|([numkMGTPE]))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const MOST_MILLI = 2n ** 63n - 1n;

/** A Kubernetes quantity in thousandths, rounded away from zero. The arithmetic is exact. */
export function parseQuantityMilli(value: unknown): number | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const text = String(value).trim();
  const match = text.length <= 100 ? QUANTITY.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole, fraction = "", binary, exponent, suffix] = match;
  if (whole + fraction === "") return undefined;
  const tens = 3 - fraction.length + (exponent ? Number(exponent) : (POWERS_OF_TEN[suffix] ?? 0));
  const digits = BigInt(whole + fraction) << BigInt(binary ? 10 * ("KMGTPE".indexOf(binary) + 1) : 0);
  const power = 10n ** BigInt(Math.abs(tens));
  const milli = tens >= 0 ? digits * power : (digits + power - 1n) / power;
  return Number(milli < MOST_MILLI ? milli : MOST_MILLI) * (sign === "-" ? -1 : 1) + 0;
}

/** Thousandths as a quantity that reads back the same: `40`, `2500m`, `300Mi`. */
export function formatQuantity(milli: number): string {
  if (milli % 1000 !== 0) return `${milli}m`;
  const units = milli / 1000;
  for (const [suffix, size] of [
    ["Gi", 2 ** 30],
    ["Mi", 2 ** 20],
  ] as const) {
    if (units > 0 && units % size === 0) return `${units / size}${suffix}`;
  }
  return BigInt(units).toString();
}

/** The minor number of `1.34`, `v1.34.3` or `1.30-eks-x`. YAML reads an unquoted 1.30 as 1.3, which is put right. */
export function parseKubernetesMinor(value: unknown): number | undefined {
  const text = typeof value === "number" && Number(value.toFixed(2)) === value ? value.toFixed(2) : String(value);
  const match = /^v?1\.([1-9]\d)(?:$|[.+-])/.exec(text.trim());
  return match ? Number(match[1]) : undefined;
}
