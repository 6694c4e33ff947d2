// How settings and figures are named, wherever policies are set side by side.

import { formatFigure } from "../../checks/judge.js";
import type { InputRecord } from "../../engine/scenario.js";
import { isRecord } from "../../input/files/field.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatNumber, roundShare } from "../../messages/format.js";
import { valueText } from "../../trials/grid.js";
import type { FigureValues } from "../../trials/trial.js";
import { moneyText } from "./run-verdict.js";

export interface Keys {
  costKey: string;
  waitKey: string;
  inputs: InputRecord[];
  /** With false, no figure on waiting is given. */
  waitingChecked?: boolean;
}

export function shortKey(key: string): string {
  return key.replace(/^hpa\.(behavior\.)?/, "");
}

export function shortValue(value: unknown): string {
  if (!Array.isArray(value) || !value.every((item) => isRecord(item) && "periodSeconds" in item))
    return valueText(value ?? null);
  return value
    .map(({ type, value: amount, periodSeconds }) => `${amount}${type === "Percent" ? "%" : " pods"}/${periodSeconds}s`)
    .join(" or ");
}

export function settingsText(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `${shortKey(key)} ${shortValue(value)}`)
    .join(", ");
}

export function costTitle({ costKey, inputs }: Pick<Keys, "costKey" | "inputs">): string {
  if (costKey !== "cost") return "pod-hours";
  return hasListPrices(inputs) ? "cost in $ at list prices" : "cost";
}

export function figuresText(figures: FigureValues, { costKey, waitKey, inputs, waitingChecked = true }: Keys): string {
  const hours = `${formatNumber(figures["pods.hours"] ?? Number.NaN)} pod-hours`;
  const cost = costKey === "cost" ? `${moneyText(formatNumber(figures.cost ?? Number.NaN), inputs)}, ` : "";
  const wait = waitingChecked ? `, ${waitKey} ${formatFigure(waitKey, figures[waitKey] ?? null)}` : "";
  return `${cost}${hours}${wait}`;
}

/** `share` is how much more it costs than `base`. A difference that may be chance is never called a saving. */
export function costChangeText(share: number, isSure: boolean, base = "today's policy"): string {
  if (share === 0) return `costs the same as ${base}`;
  if (share === Infinity) return `costs more than ${base}, which costs nothing`;
  const size = Math.abs(share) < 0.0005 ? "under 0.1%" : roundShare(Math.abs(share));
  return isSure
    ? `costs ${size} ${share < 0 ? "less" : "more"} than ${base}`
    : `costs ${size} ${share < 0 ? "less" : "more"} than ${base}, which may be chance`;
}

export function seedsText(seed: number, seeds: number): string {
  return seeds > 1 ? `seeds ${seed} to ${seed + seeds - 1}` : `seed ${seed}`;
}

/** For the commands that judge a policy by `expect` alone. */
export const NO_GUARDS =
  "Only `expect` was checked. `hpa-sim tune` also tries more load and stress tests, and may reject a policy that passes here.";
