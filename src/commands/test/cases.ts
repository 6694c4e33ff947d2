// The results of `test` as plain lists of cases, which JUnit, Markdown and GitHub's annotations each write in their own way.

import { countBy } from "es-toolkit";
import type { Diagnostic, Place } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { formatPlace } from "../../messages/problems.js";
import { isJudged, type Unjudged } from "../../output/run/record.js";
import { failureDetails } from "../../output/run/text.js";
import { describeCheck } from "../../output/words/run-verdict.js";
import type { Finished } from "../shared/run-scenarios.js";
import { type Coverage, labelOf } from "./coverage.js";

export interface Case {
  name: string;
  /** An `error` is a scenario that could not be judged. */
  outcome: "pass" | "fail" | "error";
  found: string;
  /** What more there is to say of one that did not pass, each with its label. */
  details: [label: string, text: string][];
  at?: Place;
}

/** A scenario, or the check of `--cover`. */
export interface Suite {
  name: string;
  cases: Case[];
  /** Lint's findings and the warnings, and the messages of those that are lint's errors. */
  remarks: string[];
  lintErrors: string[];
}

const remarkOf = ({ severity, code, message }: Diagnostic): string => `${severity} ${code}: ${message}`;

const placed = (diagnostic: Diagnostic): string =>
  [diagnostic.at && `${formatPlace(diagnostic.at)}:`, remarkOf(diagnostic), diagnostic.hint].filter(Boolean).join(" ");

export function suiteOf(result: Finished | Unjudged): Suite {
  if (!isJudged(result)) {
    const [{ message, at }] = result.errors;
    const details = result.errors.map((error): [string, string] => ["", placed(error)]);
    return {
      name: result.name,
      cases: [{ name: "input", outcome: "error", found: message, details, at }],
      remarks: [],
      lintErrors: [],
    };
  }
  const { study, findings, replayCommand } = result;
  const { summary } = study;
  return {
    name: summary.name,
    cases: study.checks.map((check) => ({
      name: check.outcome.expectation.text,
      outcome: check.passed ? "pass" : "fail",
      found: describeCheck(check, summary.seeds, summary),
      details: check.passed ? [] : failureDetails(check, replayCommand),
      at: check.outcome.expectation.at,
    })),
    remarks: [...findings, ...summary.warnings.filter(({ severity }) => severity !== "note")].map(remarkOf),
    lintErrors: findings.filter(({ severity }) => severity === "error").map(({ message }) => message),
  };
}

export function coverageSuite({ autoscalers, gone }: Coverage): Suite {
  const cases = autoscalers.map(({ autoscaler, scenarios }): Case => {
    const label = labelOf(autoscaler);
    return {
      name: `${label} has a scenario`,
      outcome: scenarios.length > 0 ? "pass" : "fail",
      found: scenarios.length > 0 ? `It is tested by ${scenarios.join(", ")}` : `No scenario tests ${label}`,
      details: [],
      at: autoscaler.field.place,
    };
  });
  return { name: "coverage", cases, remarks: gone.map(placed), lintErrors: [] };
}

/** `passed` and `failed` count expectations, and `errors` the scenarios that could not be judged. */
export function countsOf(suites: Suite[]): { passed: number; failed: number; errors: number } {
  const {
    pass = 0,
    fail = 0,
    error = 0,
  } = countBy(
    suites.flatMap(({ cases }) => cases),
    ({ outcome }) => outcome,
  );
  return { passed: pass, failed: fail, errors: error };
}

/** A run can meet its expectations on an autoscaler that lint calls broken, so every count says so. */
export function errorsText(suites: Suite[]): string {
  const { errors } = countsOf(suites);
  const lint = new Set(suites.flatMap(({ lintErrors }) => lintErrors)).size;
  return [
    errors > 0 ? `, ${plural(errors, "scenario")} could not be judged` : "",
    lint > 0 ? `, ${plural(lint, "lint error")}` : "",
  ].join("");
}

/** All that is known of a case that did not pass. */
export function linesOf({ outcome, found, details }: Case): string[] {
  const lines = details.map(([label, text]) => (label ? `${label}: ${text}` : text));
  return outcome === "error" ? lines : [found, ...lines];
}

export function titleOf(suite: Suite, { outcome, name }: Case): string {
  return `${suite.name}: ${outcome === "error" ? "could not be judged" : name}`;
}
