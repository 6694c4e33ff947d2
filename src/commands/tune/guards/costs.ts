// What each guard cost: how much cheaper a policy was found that it, and no guard before it, rejected.
import type { Settings } from "../../../input/scenario/overrides.js";
import { savingOf } from "../chance.js";
import { type Candidate, describeRejection, type GuardName, guardOf } from "../search/candidate.js";
import type { Evaluator } from "../search/evaluator.js";

/** One seed gives no interval, but no two differ by this share of the cost. */
const BEYOND_CHANCE = 0.05;

/** What a guard asked of a policy. */
export type GuardRule =
  | { name: "churn"; factor: number }
  | { name: "request" | "evidence" }
  | { name: "headroom"; share: number }
  | { name: "stress"; tests: string[] }
  | { name: "plausible"; count: number };

export type GuardReport = GuardRule & {
  /** A share of today's cost. The guards' costs add up to the gap between the winner and the cheapest that meets `expect`. */
  cost: number | null;
  costMayBeChance: boolean;
  /** The cheapest policy that it rejected, if that would otherwise have led. */
  rejected: { settings: Settings; why: string } | null;
};

/** Those that this guard rejected, cheapest first. */
export function rejectedBy(evaluator: Evaluator, name: GuardName): Candidate[] {
  return [evaluator.base, ...evaluator.tried]
    .filter(({ rejected }) => guardOf(rejected) === name)
    .sort((a, b) => evaluator.cost(a, 1) - evaluator.cost(b, 1));
}

export function withoutCosts(rules: GuardRule[]): GuardReport[] {
  return rules.map((rule) => ({ ...rule, cost: null, costMayBeChance: false, rejected: null }));
}

/** For each guard, up to `tries` of the policies that it rejected run on all the seeds of the search. */
export async function guardCosts(
  rules: GuardRule[],
  evaluator: Evaluator,
  winner: Candidate,
  tries: number,
): Promise<GuardReport[]> {
  const { seeds } = evaluator;
  const reports: GuardReport[] = [];
  let next = winner;
  for (const rule of rules.toReversed()) {
    let report: GuardReport = { ...rule, cost: 0, costMayBeChance: false, rejected: null };
    const cheaper = rejectedBy(evaluator, rule.name).filter(
      (each) => evaluator.cost(each, 1) < evaluator.cost(next, 1),
    );
    for (const candidate of cheaper.slice(0, tries)) {
      await evaluator.complete(candidate, seeds);
      const { settings, rejected } = candidate;
      const saving = savingOf(evaluator, candidate, next);
      if (!rejected || !saving || saving.mean <= 0 || !evaluator.score(candidate, seeds).passed) continue;
      const why = describeRejection(rejected);
      const costMayBeChance = saving.mayBeChance && (seeds > 1 || saving.mean < BEYOND_CHANCE);
      report = { ...rule, cost: saving.mean, costMayBeChance, rejected: { settings, why } };
      next = candidate;
      break;
    }
    reports.unshift(report);
  }
  return reports;
}
