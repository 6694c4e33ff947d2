// A hidden cluster, a recording of it, and a user's scenario with wrong guesses.
import { join } from "node:path";
import { stringify } from "yaml";
import { calibrate } from "../../../src/commands/calibrate/calibrate.js";
import { readFitRequest } from "../../../src/commands/calibrate/fit-requests.js";
import { ScenarioSource } from "../../../src/input/scenario/source.js";
import { Pool } from "../../../src/trials/pool.js";
import { Runner } from "../../../src/trials/runner.js";
import { averageValue, folderWith, hpa, run } from "../../support/index.js";

export const STARTUP_SECONDS = 120;
export const MANIFEST = hpa({ minReplicas: 2, maxReplicas: 40, metrics: [averageValue(3)] });
const KNOWN = {
  duration: "45m",
  initialReplicas: 3,
  load: [{ constant: 0.5 }, { spike: { at: "4m", for: "5m", value: 1 }, repeat: "15m" }],
  queue: { visibilityTimeout: "none" },
  metrics: { depth: { measure: "backlog", via: { period: "15s", delay: "10s" } } },
};
const WORK = { time: "8s", concurrency: 2 };

/** What monitoring would have stored of the hidden cluster, whose seed no calibration uses. */
export function recording(seed = 4321, columns = { replicas: "desired", ready: "ready", visible: "visible" }) {
  const { column } = run({ ...KNOWN, manifests: [MANIFEST], seed, pods: { startup: STARTUP_SECONDS }, work: WORK });
  const series = Object.values(columns).map(column);
  const rows = column("seconds").map((seconds, row) => [seconds, ...series.map((values) => values[row])].join());
  return `time (s),${Object.keys(columns)}\n${rows.join("\n")}\n`;
}

export function scenarioText({ series = ["replicas", "ready", "visible"], file = "recorded.csv", more = "" } = {}) {
  const observed = Object.fromEntries(series.map((name) => [name, { file, series: name }]));
  return `# Orders, as they ran on Monday.
${stringify({ ...KNOWN, manifests: ["hpa.yaml"], observed })}pods:
  startup: 30s # guess
work:
  time: 8s # from the traces
  concurrency: 2
${more}`;
}

export function project(files = {}) {
  return folderWith({ "hpa.yaml": MANIFEST, "recorded.csv": recording(), "orders.yaml": scenarioText(), ...files });
}

export async function calibrated(folder, { fit = [], names = ["orders.yaml"], set = {} } = {}) {
  const sources = names.map((name) => ScenarioSource.fromFile(join(folder, name)));
  return calibrate(sources, new Runner(new Pool(1)), { fit: fit.map(readFitRequest), load: { set } });
}
