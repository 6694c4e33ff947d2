import { type FigureKey, figureAt } from "../engine/figures.js";
import type { Range, Summary } from "../engine/result.js";
import type { Scenario } from "../engine/scenario.js";
import { isRecord } from "../input/files/field.js";
import { intervalOf } from "../sim/interval.js";
import { maxOf, minOf, tidy } from "../sim/statistics.js";

/** Every figure of a summary by its key, such as `wait.p99`. Null is a figure with no samples. */
export function figuresOf(summary: Summary): Map<string, number | null> {
  const figures = new Map<string, number | null>();
  mapFigures(summary, (key, value) => figures.set(key, value) && value);
  return figures;
}

/** The figure that stands for cost. */
export function costKeyOf({ price }: Scenario): FigureKey {
  return price ? "cost" : "pods.hours";
}

/** The figure that stands for waiting: the first that is expected, or else the time that users feel. */
export function waitKeyOf({ stages, expect }: Scenario): string {
  // A replay has only its shortfall of pods.
  if (stages.length === 0) return "elasticity.meanShortfall";
  const expected = expect.find(({ form, key }) => form === "summary" && figureAt(key)?.figure.delay);
  return expected?.key ?? (stages.length > 1 ? "endToEnd.p99" : stages[0].service ? "latency.p99" : "wait.p99");
}

/** The mean of each figure over the seeds, with its 95% interval. A seed on which it has no samples is left out. */
export function meanSummary(summaries: Summary[]): Summary {
  if (summaries.length === 1) return summaries[0];
  const all = summaries.map(figuresOf);
  const intervals: NonNullable<Summary["intervals"]> = {};
  const averaged = mapFigures(summaries[0], (key) => {
    const values = all.flatMap((figures) => figures.get(key) ?? []);
    if (values.length === 0) return null;
    const { mean, low, high } = intervalOf(values);
    intervals[key] = {
      mean: tidy(mean),
      low: tidy(values.some((value) => value < 0) ? low : Math.max(0, low)),
      high: tidy(high),
    };
    // Not rounded, so that the means of the counts of messages still add up.
    return mean;
  });
  const known = new Set(summaries[0].warnings.map(({ code }) => code));
  const later = summaries.flatMap(({ warnings, seed }) =>
    warnings
      .filter(({ code }) => !known.has(code) && known.add(code))
      .map((warning) => ({ ...warning, message: `Seed ${seed}: ${warning.message}` })),
  );
  const { inputs, warnings, ...rest } = averaged;
  return { ...rest, seeds: summaries.length, intervals, inputs, warnings: [...warnings, ...later] };
}

export function rangeOf(values: number[]): Range {
  return { low: tidy(minOf(values)), high: tidy(maxOf(values)) };
}

export function rangesOf(summaries: Summary[]): Record<string, Range> {
  const all = summaries.map(figuresOf);
  const ranges = [...all[0].keys()].flatMap((key) => {
    const values = all.flatMap((figures) => figures.get(key) ?? []);
    return values.length > 0 ? [[key, rangeOf(values)]] : [];
  });
  return Object.fromEntries(ranges);
}

function mapFigures(summary: Summary, change: (key: string, value: number | null) => number | null): Summary {
  const walk = (value: unknown, key: string): unknown => {
    if (typeof value === "number" || value === null) return figureAt(key) ? change(key, value) : value;
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, child]) => [name, walk(child, key ? `${key}.${name}` : name)]),
    );
  };
  return walk(summary, "") as Summary;
}
