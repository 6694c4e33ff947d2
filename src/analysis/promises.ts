// What a scenario's expectations promise: a small fleet, or a good service.
import type { Diagnostic } from "../engine/diagnostic.js";
import type { Expectation, Scenario } from "../engine/scenario.js";

export const LOSSES = ["work.interrupted", "work.failed", "work.expired", "work.deadLettered"];

const FLEET_FIGURE =
  /^(targets\..*\.)?(replicas|peak|nodes|cost|pods\.(hours|started)|elasticity\.(meanSurplus|surplusShare))\b/;
const FLEET_COLUMN = /^(desired|ready|pending|starting|terminating|proposed|m(in|ax)Replicas)$/;
const WAITING = /^(wait|latency|backlog|visible$|oldestAge$|work\.unfinished$|elasticity\..*[sS]hortfall|metric:)/;

const isFloor = ({ operator }: Expectation): boolean => operator.startsWith(">");

/** Whether it holds the fleet's size or cost down, so that more pods could only break it. */
export function capsFleet(expectation: Expectation): boolean {
  const { key } = expectation;
  return isFloor(expectation) ? key.startsWith("metric:") : FLEET_FIGURE.test(key) || FLEET_COLUMN.test(key);
}

/** A warning if a fleet that falls ever further behind would meet every expectation. */
export function unboundedWait({ expect, traffic }: Scenario): Diagnostic[] {
  const bounds = (expectation: Expectation): boolean => {
    const { key } = expectation;
    if (isFloor(expectation)) return key === "work.completed";
    return WAITING.test(key) || (traffic?.service !== undefined && /^(work\.)?failed$/.test(key));
  };
  if (expect.some(bounds)) return [];
  const message = "No expectation bounds waiting, so a policy can pass while its backlog grows without end.";
  return [{ severity: "warning", code: "unbounded-wait", message, hint: "Add one, such as `wait.p99 <= 60s`." }];
}
