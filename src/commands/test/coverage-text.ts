// The result of `test --cover`, for the terminal and as JSON.

import { plural } from "../../messages/format.js";
import { formatPlace } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import { paint } from "../../output/terminal.js";
import { coverageSuite } from "./cases.js";
import type { Coverage } from "./coverage.js";

export function coverageLines(coverage: Coverage): string[] {
  const checks = coverageSuite(coverage).cases;
  const failed = checks.filter(({ outcome }) => outcome !== "pass");
  return [
    paint("bold", `Scenarios cover ${checks.length - failed.length} of ${plural(checks.length, "autoscaler")}.`),
    ...failed.map(({ found, at }) => `  ${paint("red", "FAIL")}  ${safeText(`${found}  (${at && formatPlace(at)})`)}`),
    ...(failed.length > 0 ? ["  To write a first scenario: hpa-sim init MANIFESTS --target NAME --out FOLDER/"] : []),
  ];
}

export function coverageJson({ autoscalers, gone }: Coverage): object {
  return {
    autoscalers: autoscalers.map(({ autoscaler: { kind, name, namespace = null, field }, scenarios }) => ({
      kind,
      name,
      namespace,
      file: field.place.file,
      covered: scenarios.length > 0,
      scenarios,
    })),
    warnings: gone,
  };
}
