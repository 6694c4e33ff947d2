// What `--outputs` chooses among, and the files that each stands for.

import { basename } from "node:path";
import { headOf } from "../../input/files/head.js";

export const OUTPUTS = ["summary", "timeline", "decisions", "pods", "chart", "report", "png"] as const;

export type Output = (typeof OUTPUTS)[number];

export function outputsOf({ outputs }: { outputs?: Output[] }): Output[] {
  return outputs ?? OUTPUTS.filter((output) => output !== "png");
}

/** `summary` and `chart` are the names of those two, which differ from one command to another. */
export function fileNamesOf(outputs: readonly Output[], summary = "summary", chart = "chart"): string[] {
  const names: Record<Output, string[]> = {
    summary: [`${summary}.json`],
    timeline: ["timeline.csv"],
    decisions: ["decisions.csv"],
    pods: ["pods.csv"],
    chart: [`${chart}.svg`, `${chart}.vl.json`],
    report: ["report.html"],
    png: [`${chart}.png`],
  };
  return outputs.flatMap((output) => names[output]);
}

/** Every command's report has the same name, so its head says whose it is. */
export function isReportOf(commands: string[], path: string): boolean {
  const head = basename(path) === "report.html" ? headOf(path, 1000) : "";
  return commands.some((command) => head.includes(`<meta name="generator" content="hpa-sim ${command}">`));
}
