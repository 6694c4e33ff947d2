import { parseQuantityMilli } from "../../input/units.js";
import { formatExact, totalOf } from "../../lint/amounts.js";
import { plural } from "../../messages/format.js";

export interface QuantityExplanation {
  quantity: string;
  /** As the HPA reads it: rounded up to thousandths. */
  value: number;
  /** With a number of pods: the total of which the value is one pod's share. */
  replicas: number | null;
  total: number | null;
  summary: string;
}

const SUFFIXES = new Map([
  ["n", "n means billionths, and the HPA rounds up to thousandths"],
  ["u", "u means millionths, and the HPA rounds up to thousandths"],
  ["m", "m means thousandths, not millions or minutes"],
  ...[..."kMGTPE"].map((suffix, index) => [suffix, `${suffix} means ${formatExact(1000 ** (index + 1))}`] as const),
  ...[..."KMGTPE"].map(
    (letter, index) => [`${letter}i`, `${letter}i means ${formatExact(1024 ** (index + 1))}`] as const,
  ),
]);

/** Undefined for text that is not a Kubernetes quantity. */
export function explainQuantity(quantity: string, replicas?: number): QuantityExplanation | undefined {
  const milli = parseQuantityMilli(quantity);
  if (milli === undefined) return undefined;
  const value = milli / 1000;
  const total = replicas === undefined ? null : totalOf(milli, replicas) / 1000;
  const suffix = SUFFIXES.get(/[a-z]*$/i.exec(quantity.trim())?.[0] ?? "");
  const rounded = Number(quantity) !== value && !Number.isNaN(Number(quantity)) && Math.abs(milli) < 2 ** 53;
  const why =
    Math.abs(milli) >= 2 ** 63
      ? "that is the largest value that the HPA can store"
      : rounded
        ? "the HPA rounds up to thousandths"
        : suffix;
  const sentences = [
    `${quantity} is ${formatExact(value)}${why ? `: ${why}` : ""}.`,
    total !== null &&
      `If that is the average over ${plural(replicas ?? 0, "pod")}, the total is ${formatExact(total)}.`,
  ];
  return { quantity, value, replicas: replicas ?? null, total, summary: sentences.filter(Boolean).join(" ") };
}
