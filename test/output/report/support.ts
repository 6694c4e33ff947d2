import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { unpack } from "../../../src/output/report/pack.js";
import { cli, folderWith, hpa } from "../../support/index.js";

/** Two pods keep up with the steady load. The spike needs ten, and the scale-down after it kills jobs. */
export const SPIKE = {
  manifests: [hpa({ minReplicas: 2 })],
  duration: "1h",
  load: [{ constant: 0.1 }, { spike: { at: "10m", for: "10m", value: 1 } }],
  work: { time: { exponential: { mean: "60s" } }, concurrency: 10 },
  queue: { visibilityTimeout: "20m" },
  metrics: { depth: { measure: "backlog" } },
};

/** With a target of 10, the metric asks for 2 replicas, for 8 from 10m, and for 2 again from 20m. */
export const STEPS = {
  manifests: [hpa()],
  duration: "40m",
  cluster: { phases: "aligned" },
  initialReplicas: 2,
  metrics: { depth: { replay: [{ points: { "0s": 20, "10m": 80, "20m": 20 } }] } },
};

/** Runs a command on s.yaml, and gives the path of its report. */
export function reportOf(scenario: object, args = ["run"], files = {}): { cwd: string; path: string; source: string } {
  const cwd = folderWith({ "s.yaml": scenario, ...files });
  const { status, stderr } = cli([args[0], "s.yaml", "--outputs", "summary,report", ...args.slice(1)], { cwd });
  expect(status, stderr).toBeLessThan(2);
  const path = join(cwd, "out", (scenario as { name?: string }).name ?? "s", "report.html");
  return { cwd, path, source: readFileSync(path, "utf8") };
}

export function dataIn<T>(source: string, id: string): T {
  return unpack<T>(new RegExp(`<script id="${id}" type="text/plain">([^<]*)`).exec(source)?.[1] ?? "");
}

/** The arguments of a command that a page gives. */
export function argumentsOf(command: string): string[] {
  return (command.match(/'[^']*'|\S+/g) ?? []).slice(1).map((word) => word.replaceAll("'", ""));
}
