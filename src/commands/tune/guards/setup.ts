// Gives an evaluator its guards.

import { waitKeyOf } from "../../../checks/figures.js";
import type { StressName } from "../../../checks/stress/scenario.js";
import type { TuneRequest } from "../request.js";
import type { Condition } from "../search/candidate.js";
import { engineRule } from "../search/engine-verdict.js";
import type { Evaluator } from "../search/evaluator.js";
import type { GuardRule } from "./costs.js";
import { evidenceRule } from "./evidence.js";
import { churnRule, Guards, USUAL_CHURN } from "./guards.js";
import { Headroom, USUAL_HEADROOM } from "./headroom.js";
import { PlausibleChecks } from "./plausible.js";
import { requestRule } from "./request.js";

/** An evaluator's guards, and what is measured with the same runs. */
export interface GuardSetup {
  evaluator: Evaluator;
  rules: GuardRule[];
  headroom: Headroom;
  /** The share of more load that the guard asks for, or 0. */
  neededHeadroom: number;
  plausible: PlausibleChecks;
}

/**
 * Today's policy must have run on it. With `cheaper`, a policy meets the plausible values
 * there until it is a finalist.
 */
export async function setGuards(
  request: TuneRequest,
  evaluator: Evaluator,
  stress: Map<StressName, Condition>,
  cheaper?: GuardSetup,
): Promise<GuardSetup> {
  const { options, loaded, guards, shares, allSeeds, fixes: base } = request;
  const { experiment, seeds, costKey } = evaluator;
  const finalSeeds = Math.min(allSeeds, shares.guardSeeds);
  const loadScale = loaded.data.loadScale ?? 1;
  const headroom = new Headroom(experiment, { loadScale, base, seeds, finalSeeds, stated: options.headroom });
  const [neededHeadroom, plausible] = await Promise.all([
    guards.includes("headroom") ? (options.headroom ?? headroom.measure(base, USUAL_HEADROOM, USUAL_HEADROOM)) : 0,
    PlausibleChecks.of(
      {
        costKey,
        waitKey: waitKeyOf(request.variants.today),
        entries: loaded.plausible,
        base,
        seeds: Math.min(2, finalSeeds),
        home: request.objectivesStated ? undefined : evaluator.base.trials[0].figures,
      },
      experiment,
    ),
  ]);
  const churn = guards.includes("churn") ? (options.churn ?? USUAL_CHURN) : undefined;
  const checksPlausible = guards.includes("plausible") && plausible.all.length > 0;
  const common = [...(neededHeadroom > 0 ? [headroom.at(neededHeadroom)] : []), ...stress.values()];
  const covers = guards.includes("request") ? requestRule(request, evaluator) : undefined;
  const staysWithin = guards.includes("evidence") ? evidenceRule(request) : undefined;
  const runRules = [
    churn === undefined ? undefined : churnRule(options.churn, request.unfixed),
    covers,
    staysWithin,
    engineRule(request),
  ].filter((rule) => rule !== undefined);
  evaluator.guards = checksPlausible
    ? new Guards(runRules, [...common, ...(cheaper?.plausible ?? plausible).hardest], [...common, ...plausible.all])
    : new Guards(runRules, common, common);
  const rules: (GuardRule | false)[] = [
    churn !== undefined && { name: "churn", factor: churn },
    covers !== undefined && { name: "request" },
    staysWithin !== undefined && { name: "evidence" },
    guards.includes("headroom") && { name: "headroom", share: neededHeadroom },
    guards.includes("stress") && { name: "stress", tests: [...stress.keys()] },
    checksPlausible && { name: "plausible", count: plausible.all.length },
  ];
  return { evaluator, rules: rules.filter((rule) => rule !== false), headroom, neededHeadroom, plausible };
}
