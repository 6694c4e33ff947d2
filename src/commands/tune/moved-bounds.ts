// Carries a scenario's bounds over to a run in which today's policy has other figures.

import { isFloor } from "../../checks/objectives.js";
import { meaningOf } from "../../engine/figures.js";
import type { Expectation, Scenario } from "../../engine/scenario.js";
import type { FigureValues } from "../../trials/trial.js";

/**
 * Gives each bound the room that today's policy has under it at home. `home` and `here` are today's figures in the two
 * runs. A bound on waiting is only ever loosened, and one on lost work stays as it is.
 */
export function withMovedBounds(scenario: Scenario, home: FigureValues, here: FigureValues): Scenario {
  const moved = (expectation: Expectation): number => {
    const { form, key, value } = expectation;
    const [from, to] = [home[key], here[key]];
    if (form !== "summary" || typeof from !== "number" || typeof to !== "number") return value;
    const { about } = meaningOf(key);
    if (!isFloor(expectation) && (about === "waiting" || about === "loss")) return value + Math.max(0, to - from);
    return from > 0 ? (value * to) / from : value;
  };
  return { ...scenario, expect: scenario.expect.map((each) => ({ ...each, value: moved(each) })) };
}
