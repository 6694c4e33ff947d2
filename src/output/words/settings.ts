// How settings and figures are named, in the pages of `sweep` and `tune` alike.

import { formatFigure } from "../../checks/judge.js";
import type { Saving } from "../../commands/sweep/table.js";
import type { InputRecord } from "../../engine/scenario.js";
import { isRecord } from "../../input/files/field.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatNumber, formatShare } from "../../messages/format.js";
import { valueText } from "../../trials/grid.js";
import type { Figures } from "../../trials/trial.js";
import { moneyText } from "./run-verdict.js";

export interface Keys {
  costKey: string;
  waitKey: string;
  inputs: InputRecord[];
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

export function figuresText(figures: Figures, { costKey, waitKey, inputs }: Keys): string {
  const hours = `${formatNumber(figures["pods.hours"] ?? Number.NaN)} pod-hours`;
  const cost = costKey === "cost" ? `${moneyText(formatNumber(figures.cost ?? Number.NaN), inputs)}, ` : "";
  return `${cost}${hours}, ${waitKey} ${formatFigure(waitKey, figures[waitKey] ?? null)}`;
}

/** A saving is a share of today's cost. One that may be chance is not called a saving. */
export function savingText({ mean, low, high }: Saving): string {
  if (mean === 0) return "costs the same as today's policy";
  const size = formatShare(Math.abs(mean));
  if (low === null || (low <= 0 && high >= 0))
    return `differs from today's policy by ${size} in cost, which may be chance`;
  return `costs ${size} ${mean > 0 ? "less" : "more"} than today's policy`;
}

export function seedsText(seed: number, seeds: number): string {
  return seeds > 1 ? `seeds ${seed} to ${seed + seeds - 1}` : `seed ${seed}`;
}
