// The results of `test` for machines and for pull requests: JUnit, Markdown and GitHub's annotations.

import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { formatPlace } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import type { Unjudged } from "../../output/run/record.js";
import { isJudged } from "../../output/run/record.js";
import { failureDetails } from "../../output/run/text.js";
import { describeCheck } from "../../output/words/run-verdict.js";
import type { Check, Study } from "../../trials/study.js";
import type { Coverage } from "./coverage.js";
import { coverageChecks } from "./coverage-text.js";

export interface Tested {
  study: Pick<Study, "summary" | "checks">;
  findings: Diagnostic[];
  replayCommand(check: Check): string;
}

type Results = (Tested | Unjudged)[];

const judgedOf = (results: Results): Tested[] => results.filter(isJudged);
const unjudgedOf = (results: Results): Unjudged[] => results.flatMap((each) => (isJudged(each) ? [] : each));
const failuresOf = ({ study }: Tested): Check[] => study.checks.filter(({ passed }) => !passed);

/** `passed` and `failed` count expectations, and `errors` the scenarios that could not be judged. */
export function countsOf(results: Results, coverage?: Coverage): { passed: number; failed: number; errors: number } {
  const judged = judgedOf(results);
  const checks = [...judged.flatMap(({ study }) => study.checks), ...coverageChecks(coverage)];
  const passed = checks.filter((check) => check.passed).length;
  return { passed, failed: checks.length - passed, errors: results.length - judged.length };
}

export function countsText(results: Results, coverage?: Coverage): string {
  const { passed, failed } = countsOf(results, coverage);
  return `${passed} passed, ${failed} failed${errorsText(results)}`;
}

/** A run can meet its expectations on an autoscaler that lint calls broken, so every count says so. */
function errorsText(results: Results): string {
  const { errors } = countsOf(results);
  const findings = judgedOf(results).flatMap(({ findings }) => findings.filter(isError));
  const lint = new Set(findings.map(({ message }) => message)).size;
  return [
    errors > 0 ? `, ${plural(errors, "scenario")} could not be judged` : "",
    lint > 0 ? `, ${plural(lint, "lint error")}` : "",
  ].join("");
}

const isError = ({ severity }: Diagnostic): boolean => severity === "error";
const remarkOf = ({ severity, code, message }: Diagnostic): string => `${severity} ${code}: ${message}`;

function remarksOf({ findings, study }: Tested): string[] {
  return [...findings, ...study.summary.warnings.filter(({ severity }) => severity !== "note")].map(remarkOf);
}

function failureText(check: Check, { study, replayCommand }: Tested): string[] {
  return [
    describeCheck(check, study.summary.seeds, study.summary),
    ...failureDetails(check, replayCommand).map(([label, text]) => `${label}: ${text}`),
  ];
}

const xml = (text: string): string =>
  safeText(text)
    .replace(/[\ufffe\uffff]|\p{Cs}/gu, "\ufffd")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const errorText = (error: Diagnostic): string =>
  `${error.at ? `${formatPlace(error.at)}: ` : ""}${remarkOf(error)}${error.hint ? ` ${error.hint}` : ""}`;

const goneRemarks = (coverage?: Coverage): string[] => (coverage?.gone ?? []).map(errorText);

/** A case with lines of `failure` has failed. */
function junitSuite(
  name: string,
  counts: string,
  cases: { text: string; at?: Diagnostic["at"]; failure?: string[] }[],
  remarks: string[],
): string[] {
  const lines = cases.map(({ text, at, failure }) => {
    const start = `    <testcase classname="${xml(name)}" name="${xml(text)}"${at?.line ? ` file="${xml(at.file)}" line="${at.line}"` : ""}`;
    if (!failure) return `${start}/>`;
    return `${start}>\n      <failure message="${xml(failure[0])}">${failure.map(xml).join("\n")}</failure>\n    </testcase>`;
  });
  const said = remarks.length > 0 ? [`    <system-err>${remarks.map(xml).join("\n")}</system-err>`] : [];
  return [`  <testsuite name="${xml(name)}" ${counts}>`, ...lines, ...said, "  </testsuite>"];
}

export function junitXml(results: Results, coverage?: Coverage): string {
  const counts = (of: Results, covered?: Coverage): string => {
    const { passed, failed, errors } = countsOf(of, covered);
    return `tests="${passed + failed + errors}" failures="${failed}" errors="${errors}"`;
  };
  const suites = results.flatMap((result) => {
    if (!isJudged(result))
      return [
        `  <testsuite name="${xml(result.name)}" ${counts([result])}>`,
        `    <testcase classname="${xml(result.name)}" name="input">`,
        `      <error message="${xml(remarkOf(result.errors[0]))}">${result.errors.map(errorText).map(xml).join("\n")}</error>`,
        "    </testcase>",
        "  </testsuite>",
      ];
    const cases = result.study.checks.map((check) => {
      const { text, at } = check.outcome.expectation;
      return { text, at, failure: check.passed ? undefined : failureText(check, result) };
    });
    return junitSuite(result.study.summary.name, counts([result]), cases, remarksOf(result));
  });
  const covered = coverageChecks(coverage).map(({ name, at, passed, found }) => ({
    text: name,
    at,
    failure: passed ? undefined : [found],
  }));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="hpa-sim" ${counts(results, coverage)}>`,
    ...suites,
    ...(coverage ? junitSuite("coverage", counts([], coverage), covered, goneRemarks(coverage)) : []),
    "</testsuites>",
    "",
  ].join("\n");
}

/** For input that could not be tested, so that CI shows neither nothing nor an earlier result. */
export function junitRefusal(errors: Diagnostic[]): string {
  return junitXml([{ name: "hpa-sim", errors }]);
}

export function markdownRefusal(errors: Diagnostic[]): string {
  return `## hpa-sim: the input could not be tested\n\n${errors.map((error) => `- ${markdown(errorText(error))}\n`).join("")}`;
}

const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const markdown = (text: string): string =>
  safeText(text).replace(/[&<>\\`*_[\]|~#!$@]/g, (character) => HTML_ENTITIES[character] ?? `\\${character}`);

export function markdownReport(all: Results, coverage?: Coverage): string {
  const { passed, failed } = countsOf(all, coverage);
  const results = judgedOf(all);
  const row = (result: string, ...cells: string[]): string => `| ${result} | ${cells.map(markdown).join(" | ")} |`;
  const rows = all.flatMap((result) => {
    if (!isJudged(result)) return row("**ERROR**", result.name, "", result.errors[0].message);
    const { summary, checks } = result.study;
    return checks.map((check) =>
      row(
        check.passed ? "pass" : "**FAIL**",
        summary.name,
        check.outcome.expectation.text,
        describeCheck(check, summary.seeds, summary),
      ),
    );
  });
  const unjudged = unjudgedOf(all).flatMap(({ name, errors }) => [
    `### ${markdown(name)}: could not be judged`,
    "",
    ...errors.map((error) => `- ${markdown(errorText(error))}`),
    "",
  ]);
  const failures = results.flatMap((result) =>
    failuresOf(result).flatMap((check) => [
      `### ${markdown(`${result.study.summary.name}: ${check.outcome.expectation.text}`)}`,
      "",
      `${markdown(describeCheck(check, result.study.summary.seeds, result.study.summary))}. ${markdown(check.cause?.text ?? "")}`,
      "",
      // An indented block has no fence that a user's text could close.
      `    ${safeText(result.replayCommand(check))}`,
      "",
    ]),
  );
  const findings = [...new Set(results.flatMap(remarksOf)), ...goneRemarks(coverage)].map(
    (remark) => `- ${markdown(remark)}`,
  );
  return [
    `## hpa-sim: ${failed > 0 ? `${failed} of ${plural(passed + failed, "expectation")} failed` : `${plural(passed, "expectation")} passed`}${errorsText(all)}`,
    "",
    ...unjudged,
    ...failures,
    "| Result | Scenario | Expectation | Found |",
    "|---|---|---|---|",
    ...rows,
    ...coverageChecks(coverage).map((check) =>
      row(check.passed ? "pass" : "**FAIL**", "coverage", check.name, check.found),
    ),
    ...(findings.length > 0 ? ["", "### Lint and warnings", "", ...findings] : []),
    "",
  ].join("\n");
}

/** Workflow commands that pin each failure to its line in a pull request. */
export function githubAnnotations(results: Results, coverage?: Coverage): string[] {
  const data = (text: string): string => safeText(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
  const annotation = (at: Diagnostic["at"], title: string, lines: string[]): string =>
    `::error ${at?.line ? `file=${property(at.file)},line=${at.line},` : ""}title=${property(title)}::${lines.map(data).join("%0A")}`;
  const uncovered = coverageChecks(coverage).flatMap(({ name, at, passed, found }) =>
    passed ? [] : annotation(at, name, [found]),
  );
  const failures = results.flatMap((result) => {
    if (!isJudged(result))
      return annotation(result.errors[0].at, `${result.name}: could not be judged`, result.errors.map(errorText));
    return failuresOf(result).map((check) => {
      const { text, at } = check.outcome.expectation;
      return annotation(at, `${result.study.summary.name}: ${text}`, failureText(check, result));
    });
  });
  return [...failures, ...uncovered];
}
