// The winner with a minimum that holds only in the hours which need it.

import { uniq } from "es-toolkit";
import { boundsOf } from "../../engine/policy.js";
import { canSchedule } from "../../input/manifest/schedule.js";
import { inTurn } from "../../input/scenario/settings.js";
import { meanStartupSeconds } from "../../models/pods/settings.js";
import { MINIMUM } from "./advice/fixes.js";
import { scheduleOf } from "./advice/schedule.js";
import type { TuneRequest } from "./request.js";
import type { Candidate } from "./search/candidate.js";
import type { Evaluator } from "./search/evaluator.js";

/** A schedule is one more thing to keep up to date, so it must save this share of today's cost. */
const LEAST_SAVING = 0.05;
/** An hour needs the minimum if its load asks for more than this share of it. */
const BUSY = 2 / 3;
/** Pods are asked for this long before they could just be ready. */
const EARLY_SECONDS = 300;

/** Undefined unless there is one that saves enough, and passes all that the winner has passed. */
export async function scheduledVersionOf(
  winner: Candidate,
  today: Candidate,
  evaluator: Evaluator,
  request: TuneRequest,
): Promise<Candidate | undefined> {
  const { loaded, todays, allSeeds, diagnosis } = request;
  if (!diagnosis.track || !canSchedule(loaded.autoscalers[0]) || loaded.scenario.startEpochSeconds === undefined)
    return undefined;
  const { policy, pods } = evaluator.scenarioOf(winner).targets[0];
  const { minReplicas: high } = boundsOf(policy);
  const low = Math.min(Number(todays[MINIMUM]), 2);
  const enough = LEAST_SAVING * evaluator.cost(today, 1);
  const { figures } = winner.trials[0];
  const podCost =
    (evaluator.cost(winner, 1) * loaded.scenario.durationSeconds) / 3600 / (figures["pods.hours"] ?? Infinity);
  if ((high - low) * podCost < enough) return undefined;

  const scenario = evaluator.experiment.scenarioOf({ ...winner.settings, [MINIMUM]: low });
  const timeline = (await evaluator.experiment.runner.run({ scenario, seedIndex: 0, keep: "timeline" })).result
    ?.targets[0].timeline;
  const window = { timezone: loaded.data.timezone ?? "UTC", desiredReplicas: high };
  const windows =
    timeline &&
    scheduleOf(scenario, timeline, Math.max(low, BUSY * high), window, meanStartupSeconds(pods) + EARLY_SECONDS);
  // At other hours the minimum is as low as the guards allow.
  for (const minimum of windows
    ? uniq([low, Number(todays[MINIMUM]), Math.ceil(high / 2)]).sort((a, b) => a - b)
    : []) {
    const other: Candidate = {
      places: [],
      settings: inTurn(winner.settings, { [MINIMUM]: minimum, "hpa.schedule": windows }),
      trials: [],
    };
    await evaluator.advance(other, 1, evaluator.seeds);
    if (!other.rejected && evaluator.cost(winner, 1) - evaluator.cost(other, 1) < enough) return undefined;
    if ((await evaluator.confirm(other, allSeeds)) && (await evaluator.upholds(other, allSeeds))) return other;
  }
  return undefined;
}
