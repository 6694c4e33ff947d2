import type { SkippedFiles } from "../../input/manifest/folder/skipped.js";
import type { LintReport } from "../../lint/lint.js";
import type { Rule } from "../../lint/rule.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural, someOf } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";
import { tableLines } from "../../output/table.js";
import { formatDiagnostic } from "../../output/terminal.js";

function countOf({ findings }: LintReport, severity: Diagnostic["severity"]): number {
  return findings.filter((finding) => finding.severity === severity).length;
}

export function findingLines(findings: Diagnostic[]): string[] {
  return findings.map((finding) => `${formatDiagnostic(finding, process.stdout)}\n`);
}

function filesOf(skipped: Diagnostic): string[] {
  return (skipped as Partial<SkippedFiles>).files ?? [];
}

export function lintLines(report: LintReport): string[] {
  const { checked, findings, ignored } = report;
  const counts = (["error", "warning", "note"] as const)
    .filter((severity) => countOf(report, severity) > 0)
    .map((severity) => plural(countOf(report, severity), severity));
  const scope = checked.length > 0 ? ` in ${plural(checked.length, "autoscaler")}` : "";
  const alone = checked.filter(({ workloadFound }) => !workloadFound).map(({ name }) => name);
  const names = someOf(alone);
  const skipped = new Set(report.skipped.flatMap(filesOf)).size;
  return [
    ...findingLines(findings),
    `${counts.join(", ") || "No findings"}${scope}${ignored.length > 0 ? `; ${ignored.length} ignored` : ""}.`,
    ...(alone.length > 0 ? [safeText(`No workload was checked for ${names}.`)] : []),
    ...(skipped > 0 ? [`${plural(skipped, "file")} ${skipped === 1 ? "was" : "were"} skipped.`] : []),
  ];
}

export function lintJson(report: LintReport): object {
  const flat = ({ code, severity, message, hint, at }: Diagnostic): object => ({
    rule: code,
    severity,
    file: at?.file ?? null,
    line: at?.line ?? null,
    column: at?.column ?? null,
    message,
    hint: hint ?? null,
  });
  return {
    errors: countOf(report, "error"),
    warnings: countOf(report, "warning"),
    notes: countOf(report, "note"),
    findings: report.findings.map(flat),
    ignored: report.ignored.map(flat),
    checked: report.checked.map((object) => ({ ...object, namespace: object.namespace ?? null })),
    skipped: report.skipped.flatMap((skipped) => {
      const { message, at } = skipped;
      const files = filesOf(skipped).length > 0 ? filesOf(skipped) : [at?.file ?? null];
      return files.map((file) => ({ file, line: (file === at?.file && at.line) || null, message }));
    }),
  };
}

export function ruleLines(rules: readonly Rule[]): string[] {
  return tableLines([
    ["rule", "severity", "fires when"],
    ...rules.map(({ name, severity, summary }) => [name, severity, summary]),
  ]);
}
