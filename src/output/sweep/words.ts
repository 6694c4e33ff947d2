// How settings and figures are named, in the pages of `sweep` and `tune` alike.

import { formatFigure } from "../../analysis/expectations.js";
import { valueText } from "../../analysis/sweep/grid.js";
import type { Saving } from "../../analysis/sweep/table.js";
import type { Figures } from "../../analysis/trials/trial.js";
import { formatNumber, formatShare } from "../../engine/format.js";
import { isRecord } from "../../input/field.js";
import type { Settings } from "../../input/scenario/overrides.js";

export interface Keys {
  costKey: string;
  waitKey: string;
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

export function costTitle(costKey: string): string {
  return costKey === "cost" ? "cost" : "pod-hours";
}

export function figuresText(figures: Figures, { costKey, waitKey }: Keys): string {
  const cost = formatNumber(figures[costKey] ?? Number.NaN);
  return `${costKey === "cost" ? `cost ${cost}` : `${cost} pod-hours`}, ${waitKey} ${formatFigure(waitKey, figures[waitKey] ?? null)}`;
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
