// What a policy must do to pass a stress test.

import { meaningOf } from "../../engine/figures.js";
import type { Meaning } from "../../engine/meaning.js";
import { boundsOf } from "../../engine/policy.js";
import type { Expectation, Scenario } from "../../engine/scenario.js";
import { LOSSES } from "../objectives.js";
import type { Stress } from "./cases.js";

const POD_FAILURES: Meaning["blames"][] = ["killedPod", "oomKill", "restart"];

/** What a user expects under any traffic. Their other expectations are about the scenario's own. */
function isServiceLevel(key: string): boolean {
  const { about, unit, blames } = meaningOf(key);
  return about === "loss" || (about === "waiting" && unit === "seconds") || POD_FAILURES.includes(blames);
}

export function expectationsFor(
  derived: Scenario,
  own: Scenario,
  { endsQuiet, idle }: Stress,
  patienceSeconds: number,
): Expectation[] {
  const { durationSeconds, targets, cluster } = derived;
  const traffic = derived.stages.at(0);
  const expectation = (
    form: Expectation["form"],
    key: string,
    value: number,
    more: Partial<Expectation> = {},
  ): Expectation => ({
    text: `${more.target && targets.length > 1 ? `${more.target}: ` : ""}${key} <= ${value}${form === "summary" ? "" : " at the end"}`,
    form,
    key,
    operator: "<=",
    value,
    fromSeconds: form === "summary" ? 0 : durationSeconds - 2 * cluster.syncPeriodSeconds,
    toSeconds: durationSeconds,
    ...more,
  });
  // With no load there is no waiting to judge.
  const serviceLevels = own.expect.filter(
    ({ form, key }) => form === "summary" && isServiceLevel(key) && (!idle || key === "pods.killed"),
  );
  const unbounded = traffic && !idle ? LOSSES.filter((loss) => !serviceLevels.some(({ key }) => key === loss)) : [];
  const recovery = targets.flatMap(({ name: target, policy }) => {
    // Jobs that found no work may be waiting for some, so their count need not come back to the minimum.
    if (policy.job && (!endsQuiet || policy.job.minReplicaCount > 0)) return [];
    if (endsQuiet)
      return [
        expectation("always", "desired", policy.keda?.idleReplicaCount ?? boundsOf(policy).minReplicas, { target }),
      ];
    return traffic ? [] : [expectation("always", "proposed", boundsOf(policy).maxReplicas, { target })];
  });
  // Under a timeout, no request could grow old enough to fail that.
  const caughtUp =
    traffic &&
    !idle &&
    derived.stages.some(({ service }) => (service?.timeoutSeconds ?? Infinity) > (endsQuiet ? 0 : patienceSeconds))
      ? [expectation("always", "oldestAge", Math.ceil(endsQuiet ? 0 : patienceSeconds))]
      : [];
  return [...serviceLevels, ...unbounded.map((key) => expectation("summary", key, 0)), ...caughtUp, ...recovery];
}
