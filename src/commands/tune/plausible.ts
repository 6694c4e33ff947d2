// A policy on the other values that fit the recording about as well as the scenario's own.
import type { Settings } from "../../input/scenario/overrides.js";
import { inTurn } from "../../input/scenario/settings.js";
import { maxOf, minOf, tidy } from "../../sim/statistics.js";
import type { TrialRunner } from "../../trials/score.js";
import type { Figures } from "../../trials/trial.js";
import { withMovedBounds } from "./bounds.js";
import { Condition } from "./condition.js";
import type { Bounds, Tuning } from "./tuning.js";
import { remembering, type ScenarioOf } from "./work.js";

/** Every policy that leads the search runs on this many entries: those on which today's policy does worst. */
const HARDEST = 2;

export interface PlausibleOptions {
  entries: Settings[];
  scenarioOf: ScenarioOf;
  seeds: number;
  costKey: string;
  waitKey: string;
  /** Today's figures on the scenario's own values, if the bounds were taken from them and so must move with the values. */
  home?: Figures;
}

export class PlausibleChecks {
  private constructor(
    private readonly options: PlausibleOptions,
    private readonly items: { condition: Condition; today: Figures }[],
  ) {}

  /** Runs today's policy on each entry. */
  static async of(options: PlausibleOptions, runner: TrialRunner): Promise<PlausibleChecks> {
    const { entries, scenarioOf, seeds, costKey, waitKey, home } = options;
    const items = await Promise.all(
      entries.map(async (entry, index) => {
        const own: ScenarioOf = (settings) => scenarioOf(inTurn(entry, settings));
        // First the seed on which `test --seeds` runs this entry, and then the one that `test --set` would use.
        const seedAt = (place: number): number => (place === 1 ? 0 : index + Math.max(1, place));
        const conditionOf = (each: ScenarioOf, asToday: boolean): Condition => {
          const spec = { label: `on the values of plausible[${index}]`, scenarioOf: remembering(each, 1), seeds };
          return new Condition({ guard: "plausible", ...spec, seedAt, asToday, keepsFigures: true }, runner);
        };
        const plain = conditionOf(own, false);
        const { figures: today } = await plain.run({}, 0);
        const condition = home ? conditionOf((settings) => withMovedBounds(own(settings), home, today), true) : plain;
        return { condition, today };
      }),
    );
    const worse = (key: string, a: Figures, b: Figures): number => (b[key] ?? 0) - (a[key] ?? 0);
    items.sort((a, b) => worse(waitKey, a.today, b.today) || worse(costKey, a.today, b.today));
    return new PlausibleChecks(options, items);
  }

  get all(): Condition[] {
    return this.items.map(({ condition }) => condition);
  }

  get hardest(): Condition[] {
    return this.all.slice(0, HARDEST);
  }

  /** `own` has the figures of the policy and of today's on the scenario's own values. */
  async spans(settings: Settings, own: { tuned: Figures; today: Figures }): Promise<Tuning["plausible"]> {
    const { costKey, waitKey } = this.options;
    if (this.items.length === 0) return null;
    const isToday = Object.keys(settings).length === 0;
    const others = await Promise.all(
      this.items.map(async ({ condition, today }) => ({
        today,
        tuned: isToday ? today : (await condition.run(settings, 0)).figures,
      })),
    );
    const spanOf = (read: (pair: typeof own) => number | null | undefined): Bounds | null => {
      const values = [own, ...others].flatMap((pair) => read(pair) ?? []).filter(Number.isFinite);
      return values.length > 0 ? { low: tidy(minOf(values)), high: tidy(maxOf(values)) } : null;
    };
    return {
      count: others.length,
      saving: spanOf(({ tuned, today }) => 1 - (tuned[costKey] ?? Number.NaN) / (today[costKey] ?? Number.NaN)),
      wait: spanOf(({ tuned }) => tuned[waitKey]),
      todaysWait: spanOf(({ today }) => today[waitKey]),
    };
  }
}
