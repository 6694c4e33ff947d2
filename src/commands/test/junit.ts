import junit, { type Builder } from "junit-report-builder";
import { safeText } from "../../messages/text.js";
import { linesOf, type Suite } from "./cases.js";

/** XML has no way to hold some characters, even escaped. */
const legal = (text: string): string => safeText(text).replace(/[\ufffe\uffff]|\p{Cs}/gu, "\ufffd");

export function junitXml(suites: Suite[]): string {
  // The package's types put its export under a `default` that it does not have.
  const builder = (junit as unknown as Builder).newBuilder().name("hpa-sim");
  for (const { name, cases, remarks } of suites) {
    const suite = builder.testSuite().name(legal(name));
    for (const [place, each] of cases.entries()) {
      const own = suite.testCase().className(legal(name)).name(legal(each.name));
      const text = linesOf(each).map(legal).join("\n");
      if (each.at?.line) own.file(legal(each.at.file));
      if (each.outcome === "fail") own.failure(legal(each.found)).stacktrace(text);
      if (each.outcome === "error") own.error(legal(each.found), undefined, text);
      if (place === 0 && remarks.length > 0) own.standardError(remarks.map(legal).join("\n"));
    }
  }
  return `${builder.build()}\n`;
}
