import { figuresOf, rangeOf } from "../checks/figures.js";
import { figureAt } from "../engine/figures.js";
import type { Range } from "../engine/result.js";
import type { Interval } from "../sim/interval.js";
import { differenceOf, pairedDifferences } from "./difference.js";
import type { Study } from "./study.js";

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
    const [base, ...others] = bySeed.map((seeds) => seeds.map((figures) => figures.get(key) ?? null));
    const rangeFor = (values: (number | null)[]): Range | null => {
      const known = policies[0].study.plausible > 0 ? pairedDifferences(values, base) : [];
      return known.length > 0 ? rangeOf(known) : null;
    };
    return {
      key,
      values: means.map((figures) => figures.get(key) ?? null),
      differences: [null, ...others.map((values) => differenceOf(values, base))],
      ranges: [null, ...others.map(rangeFor)],
    };
  });
  return { policies, figures };
}
