import { formatPlace } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import type { Check, Study } from "../../trials/study.js";
import { labelledLines, paint } from "../terminal.js";
import { describeCheck, headlineOf, verdictOf } from "../words/run-verdict.js";
import type { Unjudged } from "./record.js";

export function verdictLines({ summary }: Pick<Study, "summary">): string[] {
  return [paint("bold", safeText(headlineOf(summary))), ...labelledLines(verdictOf(summary))];
}

/** What a failure needs beyond its outcome: where it is written, what caused it, and how to see it again. */
export function failureDetails(check: Check, replayCommand: (check: Check) => string): [string, string][] {
  const { at } = check.outcome.expectation;
  return [
    ["cause", check.cause?.text ?? ""],
    ...(at?.line ? [["where", formatPlace(at)] satisfies [string, string]] : []),
    ["replay", replayCommand(check)],
  ];
}

export function checkLines(
  { scenario, summary, checks }: Pick<Study, "scenario" | "summary" | "checks">,
  replayCommand: (check: Check) => string,
): string[] {
  const several = Object.keys(summary.targets).length > 1;
  return checks.flatMap((check) => {
    const text = safeText(check.outcome.expectation.text);
    const outcome = safeText(
      `${several && check.outcome.target ? `${check.outcome.target}: ` : ""}${describeCheck(check, summary.seeds, scenario)}`,
    );
    if (check.passed) return [`  ${paint("green", "pass")}  ${text}  ${paint("dim", `(${outcome})`)}`];
    const details = failureDetails(check, replayCommand).map(
      ([label, detail]) => `        ${label}: ${safeText(detail)}`,
    );
    return [`  ${paint("red", "FAIL")}  ${text}`, `        ${outcome}`, ...details];
  });
}

export function unjudgedLines({ name, errors }: Unjudged): string[] {
  const more = errors.length > 1 ? ` (and ${errors.length - 1} more)` : "";
  return [
    paint("bold", `${safeText(name)}: could not be judged`),
    `  ${paint("red", "ERROR")} ${safeText(errors[0].message)}${more}`,
  ];
}
