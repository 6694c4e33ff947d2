// How a parameter's value is shown to people, and written back as a setting.

import type { InputRecord } from "../../engine/scenario.js";
import { formatDuration, formatNumber } from "../../messages/format.js";
import { type Distribution, meanSeconds } from "../../sim/distribution.js";
import { isRecord, type Path } from "../files/field.js";
import { formatQuantity } from "../units.js";
import type { Parameter, Unit } from "./parameters.js";

/** One amount of a resolved scenario, for the commands that try other values of it. */
export interface ResolvedParameter extends Pick<Parameter, "range"> {
  /** Its row, such as `pods.startup` or `via.delay`. */
  name: string;
  /** What a setting must change to change it: where it is stated, or else where it would be. */
  path: Path;
  /** Its key in the list of inputs. */
  input: string;
  unit: Unit;
  /** The mean of a distribution. Undefined if it is unset, or `none`. */
  value: number | undefined;
  distribution?: Distribution;
  /** As the scenario has it, before it was read. */
  written: unknown;
  origin: InputRecord["origin"];
  guess: boolean;
}

export function formatAmount(unit: Unit | undefined, value: unknown): string {
  if (typeof value !== "number") return value === undefined ? "none" : String(value);
  if (unit === "seconds") return formatDuration(value);
  if (unit === "perSecond") return `${formatNumber(value)}/s`;
  if (unit === "bytes") return formatQuantity(1000 * value);
  return unit === "millicores" && value > 0 ? `${formatNumber(value)}m` : String(value);
}

/** What to set a parameter to so that it has this value. A distribution keeps its shape, and gets this mean. */
export function settingFor({ unit, distribution, written }: ResolvedParameter, value: number): unknown {
  const round = (amount: number): number => Number(amount.toPrecision(6));
  if (unit === "count") return Math.round(value);
  if (unit === "millicores") return Math.round(value) / 1000;
  if (!distribution || meanSeconds(distribution) === 0) return round(value);
  const factor = value / meanSeconds(distribution);
  switch (distribution.kind) {
    case "constant":
      return round(value);
    case "exponential":
      return { exponential: { mean: round(value) } };
    case "lognormal":
      return { lognormal: { mean: round(value), cv: round(distribution.cv) } };
    case "uniform":
      return {
        uniform: { min: round(distribution.minSeconds * factor), max: round(distribution.maxSeconds * factor) },
      };
    case "samples":
      return { ...(isRecord(written) && written), scale: round((distribution.scale ?? 1) * factor) };
  }
}
