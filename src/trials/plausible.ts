// The scenario on other values that fit its recording about as well.
import type { Scenario } from "../engine/scenario.js";
import type { Settings } from "../input/scenario/overrides.js";
import type { LoadedScenario } from "../input/scenario/resolve.js";

export interface Plausible {
  settings: Settings;
  scenario: Scenario;
  baseline?: Scenario;
}

/** As many as these seeds draw on. The first seed runs on the scenario's own values, and each later one on the next entry. */
export function plausibleFor(
  loaded: LoadedScenario,
  seeds: number,
  resolve: (settings: Settings) => Omit<Plausible, "settings">,
): Plausible[] {
  return loaded.plausible.slice(0, seeds - 1).map((settings) => ({ settings, ...resolve(settings) }));
}
