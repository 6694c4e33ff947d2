import { tidy } from "../sim/statistics.js";
import { FIGURES, figureKeysAt } from "./figures.js";
import { formatInstant } from "./format.js";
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
    seed,
    seeds: 1,
    versions: versionsOf(scenario),
    start: startEpochSeconds === undefined ? null : formatInstant(startEpochSeconds),
    ...figuresOf(run),
    ...(stage.size > 0 && { stages: byName(stage) }),
    targets: byName(target),
    // Copied as JSON, so that a summary equals what its file holds.
    ...JSON.parse(JSON.stringify({ inputs: scenario.inputs, warnings: [...scenario.warnings, ...warningsOf(run)] })),
  };
}

function figuresOf(scope: Scope): Figures {
  const figures = {};
  for (const key of figureKeysAt(scope.level, scope.world.scenario)) {
    const path = key.split(".");
    const parent = path.slice(0, -1).reduce<object>((above, step) => {
      if (!Object.hasOwn(above, step)) Reflect.set(above, step, {});
      return Reflect.get(above, step);
    }, figures);
    const value = FIGURES[key].read(scope);
    Reflect.set(parent, path[path.length - 1], value === null || !Number.isFinite(value) ? null : tidy(value));
  }
  return figures as Figures;
}
