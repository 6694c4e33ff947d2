// What a scenario's expectations ask for: a small fleet, or a good service.

import { type FigureKey, figureAt, meaningOf } from "../engine/figures.js";
import type { Summary } from "../engine/result.js";
import type { Expectation, Scenario } from "../engine/scenario.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { formatNumber } from "../messages/format.js";
import { figuresOf } from "./figures.js";

/** The ways to lose work, each counted once. */
export const LOSSES: FigureKey[] = ["work.interrupted", "work.failed", "work.expired", "work.deadLettered"];

export function isFloor({ operator }: Pick<Expectation, "operator">): boolean {
  return operator === ">" || operator === ">=";
}

/** Whether it holds the fleet's size or cost down, so that more pods could only break it. */
export function capsFleet(expectation: Expectation): boolean {
  const { unit, about } = meaningOf(expectation.key);
  return isFloor(expectation) ? unit === "metric" : about === "fleet";
}

export function withoutCaps(scenario: Scenario): Scenario {
  return { ...scenario, expect: scenario.expect.filter((expectation) => !capsFleet(expectation)) };
}

/** A warning if a fleet that falls ever further behind would meet every expectation. */
export function unboundedWait({ expect, stages }: Scenario): Diagnostic[] {
  const bounds = (expectation: Expectation): boolean => {
    const { about, better, failure } = meaningOf(expectation.key);
    if (isFloor(expectation)) return better === "higher";
    return about === "waiting" || (failure === "any" && stages.every(({ service }) => service));
  };
  if (expect.some(bounds)) return [];
  const message = "No expectation limits the waiting time, so a policy can pass even if its backlog keeps growing.";
  return [{ severity: "warning", code: "unbounded-wait", message, hint: "Add one, such as `wait.p99 <= 60s`." }];
}

/** A warning if work was lost in a way that no expectation covers. */
export function uncheckedLoss({ expect }: Scenario, summary: Summary): Diagnostic[] {
  const figures = figuresOf(summary);
  const checked = expect.map(({ key }) => figureAt(key)?.key ?? meaningOf(key).total);
  const lost = LOSSES.filter((key) => figures.get(key) && !checked.includes(key));
  if (lost.length === 0) return [];
  const counts = lost.map((key) => `${key} is ${formatNumber(figures.get(key) ?? 0)}`).join(" and ");
  const message = `${counts}, out of ${formatNumber(summary.work?.arrived ?? 0)} arrivals, and no expectation limits that.`;
  return [{ severity: "warning", code: "unchecked-loss", message, hint: `Add one, such as \`${lost[0]} == 0\`.` }];
}

/** The expectations that hold a figure of the summary at or below a value. */
export function upperBounds({ expect }: Scenario): Expectation[] {
  return expect.filter(({ form, operator }) => form === "summary" && ["<", "<=", "=="].includes(operator));
}
