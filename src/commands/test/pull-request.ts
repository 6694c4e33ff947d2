// The results of `test` for a pull request: a comment in Markdown, and GitHub's annotations.

import { sortBy, uniq } from "es-toolkit";
import { plural } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";
import {
  bullet,
  type ChangeSummary,
  changeHeadline,
  changeLines,
  commentText,
  firstLines,
  markdown,
} from "../../output/pull-request.js";
import { type Case, countsOf, errorsText, linesOf, type Suite, titleOf } from "./cases.js";

const MOST_ROWS = 40;
const RESULTS: Record<Case["outcome"], string> = { pass: "pass", fail: "**FAIL**", error: "**ERROR**" };

/** With `changes`, it leads with those, and has a row only for what changed or did not pass. */
export function markdownReport(suites: Suite[], changes?: ChangeSummary[]): string {
  const { passed, failed } = countsOf(suites);
  const all = suites.flatMap((suite) => suite.cases.map((each) => ({ suite, each })));
  const explained = (outcome: Case["outcome"], body: (each: Case) => string[]): string[] =>
    all.flatMap(({ suite, each }) =>
      each.outcome === outcome && each.details.length > 0
        ? [`### ${markdown(titleOf(suite, each))}`, "", ...body(each), ""]
        : [],
    );
  const isShown = ({ suite, each }: (typeof all)[number]): boolean =>
    !changes || each.outcome !== "pass" || changes.some(({ name }) => name === suite.name);
  const shown = changes ? sortBy(all.filter(isShown), [({ each }) => +(each.outcome === "pass")]) : all;
  const rows = shown.map(({ suite, each: { outcome, name, found } }) => {
    const cells = [suite.name, outcome === "error" ? "" : name, found];
    return `| ${RESULTS[outcome]} | ${cells.map(markdown).join(" | ")} |`;
  });
  const remarks = uniq((changes ? shown.map(({ suite }) => suite) : suites).flatMap((suite) => suite.remarks)).map(
    bullet,
  );
  const verdict = `${failed > 0 ? `${failed} of ${plural(passed + failed, "expectation")} failed` : `${plural(passed, "expectation")} passed`}${errorsText(suites)}`;
  const scenarios = suites.filter(({ name }) => name !== "coverage").length;
  return commentText(changes ? `${changeHeadline(changes, "scenario", scenarios)}; ${verdict}` : verdict, [
    ...changeLines(changes ?? []),
    ...explained("error", (each) => linesOf(each).map(bullet)),
    ...explained("fail", ({ found, details }) => {
      const { cause, replay } = Object.fromEntries(details);
      // An indented block has no fence that a user's text could close.
      return [`${markdown(found)}. ${markdown(cause)}`, "", `    ${safeText(replay)}`];
    }),
    ...(rows.length > 0 ? ["| Result | Scenario | Expectation | Found |", "|---|---|---|---|"] : []),
    ...firstLines(rows, changes ? MOST_ROWS : Infinity, "expectation"),
    ...(remarks.length > 0
      ? ["", "### Lint and warnings", "", ...firstLines(remarks, changes ? MOST_ROWS : Infinity, "remark")]
      : []),
  ]);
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
