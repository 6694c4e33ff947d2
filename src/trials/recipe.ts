// From a scenario's document to all that its seeds run on: its own values, and others that fit its recording about as well.

import { dropBaselineExpectations } from "../checks/judge.js";
import type { StressName } from "../checks/stress/cases.js";
import { stressScenario } from "../checks/stress/scenario.js";
import type { Expectation, Scenario } from "../engine/scenario.js";
import type { ScenarioDocument } from "../input/scenario/document.js";
import type { Settings } from "../input/scenario/overrides.js";
import { type LoadedScenario, type ResolveOptions, resolve } from "../input/scenario/resolve.js";
import { inTurn } from "../input/scenario/settings.js";

/** What a scenario is resolved from, so that it can be resolved again with more settings. */
export interface Recipe {
  document: ScenarioDocument;
  options: ResolveOptions;
  stress?: StressName;
}

export interface Plausible {
  settings: Settings;
  scenario: Scenario;
  baseline?: Scenario;
}

export interface Models {
  loaded: LoadedScenario;
  baseline?: LoadedScenario;
  /** The expectations that were left out for lack of a baseline. */
  unchecked: Expectation[];
  /** The first seed runs on the scenario's own values, and each later one on the next of these. */
  plausible: Plausible[];
}

export function modelsOf(recipe: Recipe, seeds = 1, baseline?: Recipe): Models {
  const pairOn = (values: Settings): Omit<Models, "plausible"> => {
    const loaded = load(recipe, values);
    // The baseline meets the very same load, for just as long.
    if (baseline) return { loaded, baseline: load(baseline, values, loaded.scenario.durationSeconds), unchecked: [] };
    const scenario = dropBaselineExpectations(loaded.scenario);
    return {
      loaded: { ...loaded, scenario },
      unchecked: loaded.scenario.expect.filter((each) => !scenario.expect.includes(each)),
    };
  };
  const own = pairOn({});
  const plausible = own.loaded.plausible.slice(0, seeds - 1).map((settings) => {
    const pair = pairOn(settings);
    return { settings, scenario: pair.loaded.scenario, baseline: pair.baseline?.scenario };
  });
  // A stress test chooses its expectations by the model's values, and all seeds must have the same ones.
  const { length } = own.loaded.scenario.expect;
  return { ...own, plausible: plausible.filter(({ scenario }) => scenario.expect.length === length) };
}

function load({ document, options, stress }: Recipe, values: Settings, durationSeconds?: number): LoadedScenario {
  const withMore = (more: Settings): LoadedScenario =>
    resolve(document, { ...options, set: inTurn(values, options.set, more) });
  return stress ? stressScenario(withMore, stress, durationSeconds) : withMore({});
}
