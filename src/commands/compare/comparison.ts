import { figuresOf, rangeOf } from "../../checks/figures.js";
import { figureAt } from "../../engine/figures.js";
import type { Range } from "../../engine/result.js";
import { type Interval, intervalOf, tidy } from "../../sim/statistics.js";
import type { Study } from "../../trials/study.js";

/** One figure under each policy. */
export interface ComparedFigure {
  key: string;
  /** The mean over the seeds, for each policy. */
  values: (number | null)[];
  /** Each policy less the first, seed by seed, so that the luck of the traffic cancels. Null for the first. */
  differences: (Interval | null)[];
  /** The least and the greatest of those differences, where the seeds drew on plausible values. */
  ranges: (Range | null)[];
}

export interface Comparison {
  policies: { label: string; study: Study }[];
  figures: ComparedFigure[];
}

/** All the studies must have run the same seeds. */
export function comparePolicies(policies: Comparison["policies"]): Comparison {
  const bySeed = policies.map(({ study }) => study.summaries.map(figuresOf));
  const means = policies.map(({ study }) => figuresOf(study.summary));
  const keys = [...means[0].keys()].filter(
    (key) => figureAt(key)?.part?.level !== "target" && key !== "durationSeconds",
  );
  const figures = keys.map((key) => {
    const paired = bySeed.map((seeds, policy) =>
      seeds
        .map((figures, seed) => (figures.get(key) ?? Number.NaN) - (bySeed[0][seed].get(key) ?? Number.NaN))
        .filter((difference) => policy > 0 && !Number.isNaN(difference)),
    );
    return {
      key,
      values: means.map((figures) => figures.get(key) ?? null),
      differences: paired.map((known): Interval | null => {
        if (known.length === 0) return null;
        const { mean, low, high } = intervalOf(known);
        return { mean: tidy(mean), low: tidy(low), high: tidy(high) };
      }),
      ranges: paired.map((known) => (known.length > 0 && policies[0].study.plausible > 0 ? rangeOf(known) : null)),
    };
  });
  return { policies, figures };
}

/** Whether chance alone would not explain it. */
export function isClear(difference: Interval | null): difference is Interval {
  return difference !== null && (difference.low > 0 || difference.high < 0);
}
