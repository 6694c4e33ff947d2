// No stress test may get clearly worse than it is today.
import { formatFigure } from "../../../checks/judge.js";
import { upperBounds } from "../../../checks/objectives.js";
import { STRESS_NAMES, type StressName } from "../../../checks/stress/cases.js";
import { stressScenario } from "../../../checks/stress/scenario.js";
import { meaningOf } from "../../../engine/figures.js";
import type { Expectation, Scenario } from "../../../engine/scenario.js";
import { inTurn, withoutObserved } from "../../../input/scenario/settings.js";
import { asInputError, InputError } from "../../../messages/problems.js";
import { countUp, maxOf } from "../../../sim/statistics.js";
import { Experiment, type ScenarioOf } from "../../../trials/experiment.js";
import type { Runner } from "../../../trials/runner.js";
import type { Trial } from "../../../trials/trial.js";
import type { TuneRequest } from "../request.js";
import type { Condition } from "../search/candidate.js";

/** Where today's policy fails a test, a figure is clearly worse once it is this many times today's. */
const CLEARLY_WORSE = 1.15;
/** A few lost messages more are chance. This is a share of all. */
const FEW_LOST = 0.0005;

/** The tests as `test --stress` would run them, with each bound that today's policy breaks moved to where that stands. */
export async function stressConditions(
  { variants, engine, seeds: searchSeeds, shares, objectivesStated, fixes }: TuneRequest,
  runner: Runner,
): Promise<Map<StressName, Condition>> {
  const seeds = countUp(Math.min(searchSeeds, shares.guardSeeds));
  const common = inTurn(
    withoutObserved(variants.loaded),
    variants.loaded.scenario.expect.length > variants.today.expect.length ? variants.leftOut : {},
  );
  const entries = STRESS_NAMES.map(async (name): Promise<[StressName, Condition][]> => {
    const stressed: ScenarioOf = (settings) =>
      stressScenario((set) => variants.load(inTurn(common, settings, set)), name).scenario;
    const plain = new Experiment(runner, stressed).on(engine);
    // A scenario with no load has no peak to build a test from.
    const today = await plain.trials({}, seeds).catch(asInputError);
    if (today instanceof InputError) return [];
    // A fix takes no capacity away, so where it does worse than today's policy, that is the measure of chance.
    if (Object.keys(fixes).length > 0) today.push(...(await plain.trials(fixes, seeds)));
    const experiment = plain.of((settings) => withRoomFor(today, plain.scenarioOf(settings), objectivesStated));
    return [[name, { guard: "stress", label: `in the stress test ${name}`, experiment, seeds, excusedBy: {} }]];
  });
  return new Map((await Promise.all(entries)).flat());
}

/** Bounds that were not stated come from ordinary traffic, so today's policy may pass one here by a hair. */
function withRoomFor(today: Trial[], scenario: Scenario, areStated: boolean): Scenario {
  const worst = (key: string): number => maxOf(today.map(({ figures }) => figures[key] ?? 0));
  const bounds = upperBounds(scenario);
  const expect = scenario.expect.flatMap((expectation, index): Expectation[] => {
    const { key } = expectation;
    const passed = today.every(({ outcomes }) => outcomes[index]?.passed);
    if (!bounds.includes(expectation)) return passed ? [expectation] : [];
    const few = !passed && meaningOf(key).about === "loss" ? FEW_LOST * worst("work.arrived") : 0;
    const value = CLEARLY_WORSE * worst(key) + few;
    if ((passed && areStated) || value <= expectation.value) return [expectation];
    return [
      { ...expectation, operator: "<=", value, text: `${key} <= ${formatFigure(key, value)}, which is about today's,` },
    ];
  });
  return { ...scenario, expect };
}
