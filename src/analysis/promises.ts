// What a scenario's expectations promise: a small fleet, or a good service.

import type { Diagnostic } from "../engine/diagnostic.js";
import { formatNumber } from "../engine/format.js";
import type { Summary } from "../engine/result.js";
import type { Expectation, Scenario } from "../engine/scenario.js";
import { figuresOf } from "./figures.js";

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

export function withoutCaps(scenario: Scenario): Scenario {
  return { ...scenario, expect: scenario.expect.filter((expectation) => !capsFleet(expectation)) };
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

/** A warning if work was lost in a way on which no expectation has a word. */
export function uncheckedLoss({ expect }: Scenario, summary: Summary): Diagnostic[] {
  const figures = figuresOf(summary);
  const checked = (loss: string): boolean => expect.some(({ key }) => key.endsWith(loss.slice("work.".length)));
  const lost = LOSSES.filter((key) => figures.get(key) && !checked(key));
  if (lost.length === 0) return [];
  const counts = lost.map((key) => `${key} is ${formatNumber(figures.get(key) ?? 0)}`).join(" and ");
  const message = `${counts}, of ${formatNumber(summary.work?.arrived ?? 0)} arrivals, and no expectation bounds that.`;
  return [{ severity: "warning", code: "unchecked-loss", message, hint: `Add one, such as \`${lost[0]} == 0\`.` }];
}
