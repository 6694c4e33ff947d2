import { formatInstant } from "../messages/format.js";
import { tidy } from "../sim/statistics.js";
import { backtestNotes, setValueAt } from "./backtest.js";
import { FIGURES, type Figure, type FigurePath, figureKeysAt, metricFigures } from "./figures.js";
import type { Figures, Summary } from "./result.js";
import type { Scope } from "./scope.js";
import { checkBalance } from "./timeline.js";
import { versionsOf } from "./version.js";
import { warningsOf } from "./warnings.js";

/** The whole of a run, and its parts by name. */
export interface Scopes {
  run: Scope;
  stage: Map<string, Scope>;
  target: Map<string, Scope>;
}

/** Closes a finished run and reads its figures. */
export function summarize({ run, stage, target }: Scopes): Summary {
  const { scenario, stages, journeys } = run.world;
  const { name, seed, startEpochSeconds, durationSeconds } = scenario;
  for (const { station } of stages) checkBalance(station, station.close());
  journeys?.close(durationSeconds);
  const byName = (scopes: Map<string, Scope>): Record<string, Figures> =>
    Object.fromEntries([...scopes].map(([name, scope]) => [name, figuresOf(scope)]));
  return {
    name,
    mode: stages.length > 0 ? "closed-loop" : "replay",
    engine: run.world.engine,
    seed,
    seeds: 1,
    versions: versionsOf(scenario),
    start: startEpochSeconds === undefined ? null : formatInstant(startEpochSeconds),
    ...figuresOf(run),
    ...(stage.size > 0 && { stages: byName(stage) }),
    targets: byName(target),
    // Copied as JSON, so that a summary equals what its file holds.
    ...JSON.parse(
      JSON.stringify({
        inputs: scenario.inputs,
        warnings: [...scenario.warnings, ...warningsOf(run), ...backtestNotes(run.backtest, scenario)],
      }),
    ),
  };
}

function figuresOf(scope: Scope): Figures {
  const figures = {};
  const { scenario } = scope.world;
  const add = (path: string[], { read }: Figure): void => {
    const value = read(scope);
    setValueAt(figures, path, value === null || !Number.isFinite(value) ? null : tidy(value));
  };
  for (const key of figureKeysAt(scope.level, scenario)) add(key.split("."), FIGURES[key]);
  for (const name of scope.level === "run" ? Object.keys(scenario.observed.metrics ?? {}) : [])
    for (const [key, figure] of metricFigures(name)) add(["backtest", "metrics", name, key], figure);
  return figures as Figures;
}

export function scopeOf(scopes: Scopes, part: FigurePath["part"]): Scope | undefined {
  return part ? scopes[part.level].get(part.name) : scopes.run;
}
