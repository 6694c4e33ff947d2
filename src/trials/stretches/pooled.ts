// Runs some stretches of a scenario in its place, and pools their figures as if they were one run.

import { figuresOf } from "../../checks/figures.js";
import { judge, meets, type Outcome } from "../../checks/judge.js";
import { figureAt } from "../../engine/figures.js";
import type { Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { Simulation } from "../../engine/simulate.js";
import { type Scopes, scopeOf } from "../../engine/summary.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { Histogram } from "../../sim/histogram.js";
import type { Span } from "../../sim/span.js";
import { maxOf, mean, sum, tidy } from "../../sim/statistics.js";
import { advance, type Steps } from "../engines/advance.js";
import { joinedLoad, type PodLoad, podLoadsOf } from "../pod-load.js";
import { cutExpectation, cutStretch, type StartedStretch } from "./cut.js";

export interface Pooled {
  figures: Record<string, number | null>;
  outcomes: Omit<Outcome, "expectation">[];
  podLoads: PodLoad[];
  warnings: Diagnostic[];
}

/** It only guides a search. The scenario must name its engine. */
export function* runStretches(scenario: Scenario, stretches: StartedStretch[]): Steps<Pooled> {
  const runs: { stretch: Span; scopes: Scopes; result: Result }[] = [];
  for (const [index, stretch] of stretches.entries()) {
    // Stretches with one seed would all meet the same luck.
    const seed = scenario.seed * stretches.length + index;
    const simulation = new Simulation(cutStretch(scenario, stretch), { seed, detail: false });
    yield* advance(simulation, (share) => (index + share) / stretches.length);
    runs.push({ stretch, scopes: simulation.scopes, result: simulation.finish() });
  }
  const each = runs.map(({ result }) => figuresOf(result.summary));
  const scopes = runs.map((run) => run.scopes);
  const pooled = (key: string): number | null =>
    pooledFigure(
      key,
      each.flatMap((own) => own.get(key) ?? []),
      scopes,
    );
  const figures = Object.fromEntries([...each[0].keys()].map((key) => [key, pooled(key)]));
  const outcomes = scenario.expect.map((expectation) => {
    const { form, key, value: bound } = expectation;
    if (form === "summary")
      return { passed: meets(expectation, figures[key] ?? Number.NaN), actual: figures[key], bound };
    const judged = runs.flatMap(({ stretch: { fromSeconds, toSeconds }, result }) =>
      cutExpectation(expectation, fromSeconds, toSeconds, scenario.cluster.syncPeriodSeconds).map((part) =>
        judge(part, result),
      ),
    );
    const failed = judged.find(({ passed }) => !passed);
    return { passed: !failed, actual: failed?.actual ?? null, bound };
  });
  const loads = runs.map(({ result }) =>
    podLoadsOf(
      scenario,
      result.targets.map(({ timeline }) => timeline),
    ),
  );
  const warnings = runs.flatMap(({ result }) => result.summary.warnings.slice(scenario.warnings.length));
  return {
    figures,
    outcomes,
    warnings,
    podLoads: scenario.stages.map((_, stage) => joinedLoad(loads.map((own) => own[stage]))),
  };
}

function pooledFigure(key: string, values: number[], scopes: Scopes[]): number | null {
  const { figure, part } = figureAt(key) ?? {};
  if (!figure || values.length === 0) return null;
  const { delay, pooled } = figure;
  if (!delay) return tidy(pooled === "max" ? maxOf(values) : pooled === "mean" ? mean(values) : sum(values));
  const histograms = scopes.flatMap((each) => scopeOf(each, part)?.histogramsOf(delay.of) ?? []);
  return Histogram.merged(histograms).percentiles()[delay.statistic];
}
