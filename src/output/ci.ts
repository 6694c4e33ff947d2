// The results of `test` for machines and for pull requests: JUnit, Markdown and GitHub's annotations.
import type { Check, Study } from "../analysis/trials/study.js";
import type { Diagnostic } from "../engine/diagnostic.js";
import { plural } from "../engine/format.js";
import { failureDetails } from "./run-text.js";
import { safeText } from "./terminal.js";
import { describeCheck } from "./verdict.js";

export interface Tested {
  study: Pick<Study, "summary" | "checks">;
  findings: Diagnostic[];
  replayCommand(check: Check): string;
}

const failuresOf = ({ study }: Tested): Check[] => study.checks.filter(({ passed }) => !passed);

export function countsOf(results: Tested[]): { passed: number; failed: number } {
  const failed = results.flatMap(failuresOf).length;
  return { passed: results.flatMap(({ study }) => study.checks).length - failed, failed };
}

/** A run can meet its expectations on an autoscaler that lint calls broken, so every count says so. */
export function lintErrorsText(results: Tested[]): string {
  const errors = new Set(results.flatMap(({ findings }) => findings.filter(isError).map(({ message }) => message)));
  return errors.size > 0 ? `, ${plural(errors.size, "lint error")}` : "";
}

const isError = ({ severity }: Diagnostic): boolean => severity === "error";
const remarkOf = ({ severity, code, message }: Diagnostic): string => `${severity} ${code}: ${message}`;

function remarksOf({ findings, study }: Tested): string[] {
  return [...findings, ...study.summary.warnings.filter(({ severity }) => severity !== "note")].map(remarkOf);
}

function failureText(check: Check, { study, replayCommand }: Tested): string[] {
  return [
    describeCheck(check, study.summary.seeds),
    ...failureDetails(check, replayCommand).map(([label, text]) => `${label}: ${text}`),
  ];
}

const xml = (text: string): string =>
  safeText(text)
    .replace(/[\ufffe\uffff]|\p{Cs}/gu, "\ufffd")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export function junitXml(results: Tested[]): string {
  const counts = (of: Tested[]): string => {
    const { passed, failed } = countsOf(of);
    return `tests="${passed + failed}" failures="${failed}" errors="0"`;
  };
  const suites = results.flatMap((result) => {
    const name = xml(result.study.summary.name);
    const cases = result.study.checks.map((check) => {
      const { text, at } = check.outcome.expectation;
      const start = `    <testcase classname="${name}" name="${xml(text)}"${at?.line ? ` file="${xml(at.file)}" line="${at.line}"` : ""}`;
      if (check.passed) return `${start}/>`;
      const lines = failureText(check, result).map(xml);
      return `${start}>\n      <failure message="${lines[0]}">${lines.join("\n")}</failure>\n    </testcase>`;
    });
    const remarks = remarksOf(result).map(xml).join("\n");
    const said = remarks ? [`    <system-err>${remarks}</system-err>`] : [];
    return [`  <testsuite name="${name}" ${counts([result])}>`, ...cases, ...said, "  </testsuite>"];
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="hpa-sim" ${counts(results)}>`,
    ...suites,
    "</testsuites>",
    "",
  ].join("\n");
}

/** For input that could not be tested, so that CI shows neither nothing nor an earlier result. */
export function junitRefusal(errors: Diagnostic[]): string {
  const lines = errors.map(remarkOf).map(xml);
  const counts = 'name="hpa-sim" tests="1" failures="0" errors="1"';
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${counts}>
  <testsuite ${counts}>
    <testcase classname="hpa-sim" name="input">
      <error message="${lines[0]}">${lines.join("\n")}</error>
    </testcase>
  </testsuite>
</testsuites>
`;
}

export function markdownRefusal(errors: Diagnostic[]): string {
  return `## hpa-sim: the input could not be tested\n\n${errors.map((error) => `- ${markdown(remarkOf(error))}\n`).join("")}`;
}

const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const markdown = (text: string): string =>
  safeText(text).replace(/[&<>\\`*_[\]|~#!$@]/g, (character) => HTML_ENTITIES[character] ?? `\\${character}`);

export function markdownReport(results: Tested[]): string {
  const { passed, failed } = countsOf(results);
  const rows = results.flatMap(({ study: { summary, checks } }) =>
    checks.map(
      (check) =>
        `| ${check.passed ? "pass" : "**FAIL**"} | ${[summary.name, check.outcome.expectation.text, describeCheck(check, summary.seeds)].map(markdown).join(" | ")} |`,
    ),
  );
  const failures = results.flatMap((result) =>
    failuresOf(result).flatMap((check) => [
      `### ${markdown(`${result.study.summary.name}: ${check.outcome.expectation.text}`)}`,
      "",
      `${markdown(describeCheck(check, result.study.summary.seeds))}. ${markdown(check.cause?.text ?? "")}`,
      "",
      // An indented block has no fence that a user's text could close.
      `    ${safeText(result.replayCommand(check))}`,
      "",
    ]),
  );
  const findings = [...new Set(results.flatMap(remarksOf))].map((remark) => `- ${markdown(remark)}`);
  return [
    `## hpa-sim: ${failed > 0 ? `${failed} of ${plural(passed + failed, "expectation")} failed` : `${plural(passed, "expectation")} passed`}${lintErrorsText(results)}`,
    "",
    ...failures,
    "| Result | Scenario | Expectation | Found |",
    "|---|---|---|---|",
    ...rows,
    ...(findings.length > 0 ? ["", "### Lint and warnings", "", ...findings] : []),
    "",
  ].join("\n");
}

/** Workflow commands that pin each failure to its line in a pull request. */
export function githubAnnotations(results: Tested[]): string[] {
  const data = (text: string): string => safeText(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
  return results.flatMap((result) =>
    failuresOf(result).map((check) => {
      const { text, at } = check.outcome.expectation;
      const place = at?.line ? `file=${property(at.file)},line=${at.line},` : "";
      return `::error ${place}title=${property(`${result.study.summary.name}: ${text}`)}::${failureText(check, result).map(data).join("%0A")}`;
    }),
  );
}
