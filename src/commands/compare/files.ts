// compare.json and compare.csv.

import { csvText } from "../../output/csv.js";
import { summaryJson } from "../../output/run/files.js";
import type { Comparison } from "../../trials/comparison.js";

export function comparisonJson({ policies, figures }: Comparison): object {
  const { name, mode, engine, seed, seeds, versions } = policies[0].study.summary;
  return {
    name,
    mode,
    engine,
    seed,
    seeds,
    versions,
    policies: policies.map(({ label, study }, index) => ({
      label,
      differences:
        index === 0 ? null : Object.fromEntries(figures.map(({ key, differences }) => [key, differences[index]])),
      summary: summaryJson(study),
    })),
  };
}

export function comparisonCsv({ policies, figures }: Comparison): Iterable<string> {
  const rows = policies.flatMap(({ label }, index) =>
    figures.map(({ key, values, differences: { [index]: difference } }) => [
      label,
      key,
      values[index],
      difference?.mean,
      difference?.low,
      difference?.high,
    ]),
  );
  return csvText(["policy", "figure", "value", "difference", "low", "high"], rows);
}
