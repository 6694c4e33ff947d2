import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parse } from "csv-parse/sync";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { InputError, loadScenario, simulate } from "../../src/index.js";

export const ROOT = join(import.meta.dirname, "../..");
export const BIN = join(ROOT, "dist/bin/hpa-sim.js");
export const NODE_FLAGS = ["--require", join(ROOT, "test/support/one-core.cjs")];

/** A folder for one test, holding these files. An object is written as YAML. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof contents === "string" || Buffer.isBuffer(contents) ? contents : stringify(contents),
    );
  }
  return folder;
}

/** Runs the built CLI. */
export function cli(args, { cwd = ROOT, input = undefined, env = {} } = {}) {
  const options = {
    cwd,
    input,
    env: { ...process.env, GITHUB_ACTIONS: "", ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  };
  const { status, stdout, stderr } = spawnSync(process.execPath, [...NODE_FLAGS, BIN, ...args], options);
  return { status, stdout, stderr };
}

/** The same for a test whose own server must go on answering. */
export function cliLater(args, { cwd = ROOT, env = {} } = {}) {
  const options = { cwd, env: { ...process.env, GITHUB_ACTIONS: "", ...env }, maxBuffer: 2 ** 28 };
  return new Promise((resolve) =>
    execFile(process.execPath, [...NODE_FLAGS, BIN, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

/** All that a folder's files hold. */
export function textIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("\n");
}

export const readCsv = (path) => parse(readFileSync(path, "utf8"), { columns: true });
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

export const external = (name, target) => ({ type: "External", external: { metric: { name }, target } });
export const averageValue = (value, name = "depth") => external(name, { type: "AverageValue", averageValue: value });
export const utilization = (name, percent) => ({
  type: "Resource",
  resource: { name, target: { type: "Utilization", averageUtilization: percent } },
});

export function hpa(spec = {}, name = "app") {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name };
  return {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name },
    spec: { scaleTargetRef, minReplicas: 1, maxReplicas: 10, metrics: [averageValue(10)], ...spec },
  };
}

export function deployment(podSpec = {}, spec = {}, name = "app") {
  const containers = [{ name: "app", resources: { requests: { cpu: "1", memory: "1Gi" } } }];
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...podSpec } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

/** Loads and simulates a scenario given as an object. `column` reads the first target's timeline. */
export function run(scenario, set = {}) {
  const result = simulate(loadScenario(scenario, { set }));
  return { ...result, ...result.targets[0], column: (name) => [...result.targets[0].timeline[name]] };
}

/** The problems for which a scenario is refused. */
export function refusal(scenario, set = {}) {
  try {
    loadScenario(scenario, { set });
  } catch (error) {
    if (error instanceof InputError) return error.diagnostics;
    throw error;
  }
  throw new Error("The scenario was accepted.");
}
