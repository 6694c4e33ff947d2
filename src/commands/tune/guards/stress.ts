import type { StressName } from "../../../checks/stress/cases.js";
import { STRESS_NAMES } from "../../../checks/stress/cases.js";
import { stressScenario } from "../../../checks/stress/scenario.js";
import { inTurn, withoutObserved } from "../../../input/scenario/settings.js";
import { asInputError } from "../../../messages/problems.js";
import { countUp } from "../../../sim/statistics.js";
import type { ScenarioOf } from "../../../trials/experiment.js";
import { Experiment } from "../../../trials/experiment.js";
import type { Runner } from "../../../trials/runner.js";
import type { TuneRequest } from "../request.js";
import type { Condition } from "../search/candidate.js";

/** The stress tests that today's policy passes on the first seed, as `test --stress` would run them. */
export async function stressConditions(
  { variants, engine, options, shares }: TuneRequest,
  runner: Runner,
): Promise<Map<StressName, Condition>> {
  const seeds = countUp(Math.min(options.seeds, shares.guardSeeds));
  const common = inTurn(variants.leftOut, withoutObserved(variants.loaded));
  const entries = STRESS_NAMES.map(async (name): Promise<[StressName, Condition][]> => {
    const stressed: ScenarioOf = (settings) =>
      stressScenario((set) => variants.load(inTurn(common, settings, set)), name).scenario;
    const experiment = new Experiment(runner, stressed).on(engine);
    // A scenario with no load has no peak to build a test from.
    const passes = await experiment.passes({}, [0]).catch(asInputError);
    return passes === true
      ? [[name, { guard: "stress", label: `in the stress test ${name}`, experiment, seeds, asToday: true }]]
      : [];
  });
  return new Map((await Promise.all(entries)).flat());
}
