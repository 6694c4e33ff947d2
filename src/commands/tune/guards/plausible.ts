// A policy on the other values that fit the recording about as well as the scenario's own.

import { isEqual } from "es-toolkit";
import type { Range } from "../../../engine/result.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { inTurn } from "../../../input/scenario/settings.js";
import { asInputError, InputError } from "../../../messages/problems.js";
import { maxOf, minOf, tidy } from "../../../sim/statistics.js";
import type { Experiment } from "../../../trials/experiment.js";
import type { FigureValues } from "../../../trials/trial.js";
import { withMovedBounds } from "../moved-bounds.js";
import type { Tuning } from "../result.js";
import type { Condition } from "../search/candidate.js";

/** Every policy that leads the search runs on this many entries: those on which today's policy does worst. */
const HARDEST = 2;

export interface PlausibleOptions {
  entries: Settings[];
  base: Settings;
  seeds: number;
  costKey: string;
  waitKey: string;
  /** Today's figures on the scenario's own values, if the bounds were taken from them and so must move with the values. */
  home?: FigureValues;
}

export class PlausibleChecks {
  private constructor(
    private readonly options: PlausibleOptions,
    private readonly items: { condition: Condition; today: FigureValues }[],
  ) {}

  /** Runs the base on each entry. */
  static async of(options: PlausibleOptions, experiment: Experiment): Promise<PlausibleChecks> {
    const { entries, base, seeds, costKey, waitKey, home } = options;
    const items = await Promise.all(
      entries.map(async (entry, index) => {
        const plain: Condition = {
          guard: "plausible",
          label: `on the values of plausible[${index}]`,
          experiment: experiment.of((settings) => experiment.scenarioOf(inTurn(entry, settings))),
          // First the seed on which `test --seeds` runs this entry, and then the one that `test --set` would use.
          seeds: [index + 1, 0].slice(0, seeds),
        };
        const today = await figuresUnder(plain, base);
        if (!home) return { condition: plain, today };
        const moved = experiment.of((settings) => withMovedBounds(plain.experiment.scenarioOf(settings), home, today));
        return { condition: { ...plain, experiment: moved, excusedBy: base }, today };
      }),
    );
    const worse = (key: string, a: FigureValues, b: FigureValues): number => (b[key] ?? 0) - (a[key] ?? 0);
    items.sort((a, b) => worse(waitKey, a.today, b.today) || worse(costKey, a.today, b.today));
    return new PlausibleChecks(options, items);
  }

  get all(): Condition[] {
    return this.items.map(({ condition }) => condition);
  }

  get hardest(): Condition[] {
    return this.all.slice(0, HARDEST);
  }

  /** Sets a policy against another. `own` has their figures on the scenario's own values. */
  async spans(
    settings: Settings,
    than: Settings,
    own: { tuned: FigureValues; today: FigureValues },
  ): Promise<Tuning["plausible"]> {
    const { costKey, waitKey, base } = this.options;
    if (this.items.length === 0) return null;
    const others = await Promise.all(
      this.items.map(async ({ condition, today: ofBase }) => {
        const figuresOf = (policy: Settings): FigureValues | Promise<FigureValues> =>
          isEqual(policy, base) ? ofBase : figuresUnder(condition, policy);
        return { today: await figuresOf(than), tuned: await figuresOf(settings) };
      }),
    );
    const spanOf = (read: (pair: typeof own) => number | null | undefined): Range | null => {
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

/** Empty for a run that has none. */
async function figuresUnder({ experiment, seeds }: Condition, settings: Settings): Promise<FigureValues> {
  const trial = await experiment.trial(settings, seeds[0]).catch(asInputError);
  return trial instanceof InputError ? {} : trial.figures;
}
