// The results of `test` for a pull request: a comment in Markdown, and GitHub's annotations.

import { plural } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";
import type { Case, Suite } from "./cases.js";
import { countsOf, errorsText, linesOf, titleOf } from "./cases.js";

const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const RESULTS: Record<Case["outcome"], string> = { pass: "pass", fail: "**FAIL**", error: "**ERROR**" };

const markdown = (text: string): string =>
  safeText(text).replace(/[&<>\\`*_[\]|~#!$@]/g, (character) => HTML_ENTITIES[character] ?? `\\${character}`);

const bullet = (text: string): string => `- ${markdown(text)}`;

export function markdownReport(suites: Suite[]): string {
  const { passed, failed } = countsOf(suites);
  const all = suites.flatMap((suite) => suite.cases.map((each) => ({ suite, each })));
  const explained = (outcome: Case["outcome"], body: (each: Case) => string[]): string[] =>
    all.flatMap(({ suite, each }) =>
      each.outcome === outcome && each.details.length > 0
        ? [`### ${markdown(titleOf(suite, each))}`, "", ...body(each), ""]
        : [],
    );
  const rows = all.map(({ suite, each: { outcome, name, found } }) => {
    const cells = [suite.name, outcome === "error" ? "" : name, found];
    return `| ${RESULTS[outcome]} | ${cells.map(markdown).join(" | ")} |`;
  });
  const remarks = [...new Set(suites.flatMap((suite) => suite.remarks))].map(bullet);
  return [
    `## hpa-sim: ${failed > 0 ? `${failed} of ${plural(passed + failed, "expectation")} failed` : `${plural(passed, "expectation")} passed`}${errorsText(suites)}`,
    "",
    ...explained("error", (each) => linesOf(each).map(bullet)),
    ...explained("fail", ({ found, details }) => {
      const { cause, replay } = Object.fromEntries(details);
      // An indented block has no fence that a user's text could close.
      return [`${markdown(found)}. ${markdown(cause)}`, "", `    ${safeText(replay)}`];
    }),
    "| Result | Scenario | Expectation | Found |",
    "|---|---|---|---|",
    ...rows,
    ...(remarks.length > 0 ? ["", "### Lint and warnings", "", ...remarks] : []),
    "",
  ].join("\n");
}

/** Workflow commands that pin each failure to its line. */
export function githubAnnotations(suites: Suite[]): string[] {
  const data = (text: string): string => safeText(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
  return suites.flatMap((suite) =>
    suite.cases
      .filter(({ outcome }) => outcome !== "pass")
      .map((each) => {
        const place = each.at?.line ? `file=${property(each.at.file)},line=${each.at.line},` : "";
        return `::error ${place}title=${property(titleOf(suite, each))}::${linesOf(each).map(data).join("%0A")}`;
      }),
  );
}
