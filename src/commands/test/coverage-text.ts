// The result of `test --cover`, as one check for each autoscaler.

import type { Place } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { formatPlace } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import { paint } from "../../output/terminal.js";
import { type Coverage, labelOf } from "./coverage.js";

export interface CoverageCheck {
  name: string;
  passed: boolean;
  found: string;
  at: Place;
}

export function coverageChecks(coverage: Coverage | undefined): CoverageCheck[] {
  return (coverage?.autoscalers ?? []).map(({ autoscaler, scenarios }) => ({
    name: `${labelOf(autoscaler)} has a scenario`,
    passed: scenarios.length > 0,
    found:
      scenarios.length > 0 ? `It is tested by ${scenarios.join(", ")}` : `No scenario tests ${labelOf(autoscaler)}`,
    at: autoscaler.field.place,
  }));
}

export function coverageLines(coverage: Coverage): string[] {
  const checks = coverageChecks(coverage);
  const failed = checks.filter(({ passed }) => !passed);
  return [
    paint("bold", `Scenarios cover ${checks.length - failed.length} of ${plural(checks.length, "autoscaler")}.`),
    ...failed.map(({ found, at }) => `  ${paint("red", "FAIL")}  ${safeText(`${found}  (${formatPlace(at)})`)}`),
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
