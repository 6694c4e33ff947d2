// What a policy must do besides meeting `expect`, so that it is one that an engineer would ship.

import { STRESS_NAMES, type StressName, stressScenario } from "../../checks/stress/scenario.js";
import type { Engine, Scenario } from "../../engine/scenario.js";
import { inTurn, withoutObserved } from "../../input/scenario/settings.js";
import { Problems } from "../../messages/problems.js";
import { mean } from "../../sim/statistics.js";
import { onEngine } from "../../trials/engines/search.js";
import type { TrialRunner } from "../../trials/score.js";
import type { Trial } from "../../trials/trial.js";
import type { Variants } from "../../trials/variants.js";
import { ceilingsOf } from "../../trials/watch.js";
import { type Candidate, GUARD_NAMES, type GuardName, type Rejection } from "./candidate.js";
import { Condition } from "./condition.js";
import { remembering } from "./work.js";

export const CHURN_KEY = "pods.started";
export const USUAL_CHURN = 2;
/** Conditions run this many at a time, however many threads there are, so that the answer never depends on them. */
const AT_ONCE = 4;

export interface GuardOptions {
  /** Default: all of them. */
  guards?: readonly GuardName[];
  /** The most pods started, as a multiple of today's. Stating it turns its guard on, and so does stating `headroom`. */
  churn?: number;
  /** The share of more load to pass with. Default: 20%, or what today's policy passes with if that is less. */
  headroom?: number;
}

export function guardsInForce(
  today: Scenario,
  { guards: listed = GUARD_NAMES, churn, headroom }: GuardOptions,
): GuardName[] {
  const boundsChurn = ceilingsOf(today).some(({ key }) => key === CHURN_KEY);
  return GUARD_NAMES.filter((name) => {
    if (name === "churn") return churn !== undefined || (listed.includes(name) && !boundsChurn);
    return listed.includes(name) || (name === "headroom" && headroom !== undefined);
  });
}

export class Guards {
  constructor(
    readonly churn?: number,
    /** For each policy that leads the search. */
    readonly conditions: Condition[] = [],
    private readonly forFinalists: Condition[] = [],
  ) {}

  /** It is judged on the seeds that the policy has run on. */
  churnOf(trials: Trial[], today: Trial[]): Rejection | undefined {
    const startedIn = (own: Trial[]): number => mean(own.map(({ figures }) => figures[CHURN_KEY] ?? 0));
    const [started, todays] = [startedIn(trials), startedIn(today.slice(0, trials.length))];
    return this.churn !== undefined && started > this.churn * todays
      ? { by: "churn", started, today: todays }
      : undefined;
  }

  /** The first condition that the policy fails. */
  async check({ settings }: Candidate, isFinalist: boolean): Promise<Rejection | undefined> {
    const conditions = isFinalist ? this.forFinalists : this.conditions;
    for (const guard of GUARD_NAMES) {
      const own = conditions.filter(({ spec }) => spec.guard === guard);
      for (let first = 0; first < own.length; first += AT_ONCE) {
        const batch = own.slice(first, first + AT_ONCE);
        const failures = await Promise.all(
          batch.map((each) => each.failure(settings, isFinalist ? each.spec.seeds : 1)),
        );
        const place = failures.findIndex((failure) => failure !== undefined);
        const [condition, failure] = [batch[place], failures[place]];
        if (failure !== undefined) return { by: condition.spec.guard, condition, failure };
      }
    }
    return undefined;
  }
}

/** The stress tests that today's policy passes on the first seed, as `test --stress` would run them. */
export async function stressConditions(
  variants: Variants,
  engine: Engine,
  seeds: number,
  runner: TrialRunner,
): Promise<Map<StressName, Condition>> {
  const entries = await Promise.all(
    STRESS_NAMES.map(async (name): Promise<[StressName, Condition][]> => {
      const stressed = remembering(
        (settings) =>
          onEngine(
            stressScenario(
              (set) => variants.load(inTurn(variants.leftOut, withoutObserved(variants.loaded), settings, set)),
              name,
            ).scenario,
            engine,
          ),
        2,
      );
      // A scenario with no load has no peak to build a test from.
      if (!new Problems().attempt(() => stressed({}))) return [];
      const label = `in the stress test ${name}`;
      const condition = new Condition({ guard: "stress", label, scenarioOf: stressed, seeds, asToday: true }, runner);
      return (await condition.run({}, 0)).failures.length === 0 ? [[name, condition]] : [];
    }),
  );
  return new Map(entries.flat());
}
