import { chunk, isEqual } from "es-toolkit";
import { upperBounds } from "../../../checks/objectives.js";
import type { Scenario } from "../../../engine/scenario.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { DAY } from "../../../sim/span.js";
import { mean } from "../../../sim/statistics.js";
import type { FigureValues, Trial } from "../../../trials/trial.js";
import {
  type Candidate,
  type Condition,
  GUARD_NAMES,
  type GuardName,
  type Rejection,
  type RunRule,
} from "../search/candidate.js";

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
  const boundsChurn = upperBounds(today).some(({ key }) => key === CHURN_KEY);
  return GUARD_NAMES.filter((name) => {
    if (name === "churn") return churn !== undefined || (listed.includes(name) && !boundsChurn);
    return listed.includes(name) || (name === "headroom" && headroom !== undefined);
  });
}

/** With no factor stated, a fleet that hardly moves today may still follow the day. A fix does not lower the bound. */
export function churnRule(stated: number | undefined, unfixed: FigureValues = {}): RunRule {
  return (_, trials, base) => {
    const meanOf = (own: Trial[], key: string): number => mean(own.map(({ figures }) => figures[key] ?? 0));
    const [started, seconds] = [meanOf(trials, CHURN_KEY), meanOf(base, "durationSeconds")];
    const before = ((unfixed[CHURN_KEY] ?? 0) * seconds) / (unfixed.durationSeconds ?? 1);
    const today = Math.max(meanOf(base, CHURN_KEY), before);
    // It takes more pods with a smaller request to make the same peak.
    const sizeOf = (own: Trial[]): number => meanOf(own, "peak.vcpu") / meanOf(own, "peak.pods");
    const asMany = meanOf(base, "replicas.max") * Math.max(1, sizeOf(base) / sizeOf(trials) || 1);
    const peak = Math.max(meanOf(base, "replicas.max"), Math.min(asMany, meanOf(trials, "replicas.max")));
    const daily = stated === undefined ? (peak * seconds) / DAY : 0;
    const most = (stated ?? USUAL_CHURN) * Math.max(today, daily);
    return started > most ? { by: "churn", started, today, most } : undefined;
  };
}

export class Guards {
  constructor(
    private readonly rules: RunRule[] = [],
    /** For each policy that leads the search. */
    readonly conditions: Condition[] = [],
    private readonly forFinalists: Condition[] = [],
  ) {}

  /** It is judged on the seeds that the policy has run on. */
  faultIn(scenario: Scenario, trials: Trial[], base: Trial[]): Rejection | undefined {
    return this.rules.map((rule) => rule(scenario, trials, base)).find(Boolean);
  }

  /** The first condition that the policy fails. */
  async check({ settings }: Candidate, isFinalist: boolean): Promise<Rejection | undefined> {
    const conditions = isFinalist ? this.forFinalists : this.conditions;
    for (const guard of GUARD_NAMES) {
      for (const some of chunk(
        conditions.filter((each) => each.guard === guard),
        AT_ONCE,
      )) {
        const failures = await Promise.all(some.map((each) => failureUnder(each, settings, isFinalist)));
        const place = failures.findIndex((failure) => failure !== undefined);
        const [condition, failure] = [some[place], failures[place]];
        if (failure !== undefined) return { by: condition.guard, condition, failure };
      }
    }
    return undefined;
  }
}

async function failureUnder(
  { experiment, seeds, excusedBy }: Condition,
  settings: Settings,
  isFinalist: boolean,
): Promise<string | undefined> {
  if (isEqual(settings, excusedBy)) return undefined;
  return experiment.failure(settings, isFinalist ? seeds : seeds.slice(0, 1), {
    outOf: seeds.length,
    excusedBy,
  });
}
