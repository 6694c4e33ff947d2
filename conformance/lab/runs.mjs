// Reads a recorded run, and writes the scenario that states what was set up for it. Nothing in it is fitted.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { parseAllDocuments } from "yaml";

const MEASURES = { rabbitmq_queue_messages: "backlog", rabbitmq_queue_messages_ready: "visible" };
const SYNC_SECONDS = 15;

/** Each run in a folder. Its `kind` is `queue`, `service`, or `controller` for one with no processes. */
export function readRuns(folder = join(import.meta.dirname, "runs")) {
  const names = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return names.map(({ name }) => {
    const path = (file) => join(folder, name, file);
    const settings = JSON.parse(readFileSync(path("settings.json"), "utf8"));
    const table = (file) => parse(gunzipSync(readFileSync(path(`${file}.csv.gz`))), { columns: true, cast: true });
    const kind = settings.service ? "service" : settings.process ? "queue" : "controller";
    return { name, kind, settings, path, table };
  });
}

export function scenarioOf({ kind, settings, path }) {
  const { durationSeconds, startup, process, scrapeSeconds } = settings;
  const common = {
    manifests: [path("manifests.yaml")],
    duration: durationSeconds,
    pods: { startup: { uniform: { min: startup[0], max: startup[1] } }, shutdown: settings.shutdown },
  };
  if (kind === "controller") {
    return {
      ...common,
      // The first sync comes one period after the HPA is created.
      cluster: { version: "1.34", syncPhase: SYNC_SECONDS },
      metrics: {
        depth: { replay: { points: Object.fromEntries(settings.series.map((value, at) => [`${at}m`, value])) } },
      },
      events: settings.rollouts.map((at) => ({ at, rollout: true })),
    };
  }
  const { warmUp, concurrency, prefetch } = process;
  const work = {
    time: { column: "work", scale: "1s" },
    warmUp: warmUp && { factor: warmUp.factor, for: warmUp.seconds },
  };
  const closed = {
    ...common,
    cluster: { version: "1.34" },
    load: { file: path("jobs.csv.gz"), unit: "events", timeUnit: "s" },
  };
  // The server has one thread, which burns CPU, and HAProxy sends to the pods in turn.
  if (kind === "service")
    return { ...closed, service: { balancing: "roundRobin" }, work: { ...work, concurrency: 1, cpu: 1 } };
  const hpa = parseAllDocuments(readFileSync(path("manifests.yaml"), "utf8"))[1].toJS();
  const { name } = hpa.spec.metrics[0].external.metric;
  return {
    ...closed,
    queue: { visibilityTimeout: "none", prefetch },
    work: { ...work, concurrency },
    metrics: { [name]: { measure: MEASURES[name], via: { preset: "prometheus", period: scrapeSeconds } } },
  };
}

/** The real figures, by the definitions of summary.json. */
export function recordedFigures({ settings, table }) {
  const rows = table("replicas").slice(0, settings.durationSeconds);
  const jobs = table("jobs");
  const latencies = jobs
    .map(({ arrived, done }) => (done === "" ? settings.durationSeconds : done) - arrived)
    .sort((a, b) => a - b);
  const percentile = (percent) => latencies[Math.ceil((percent * latencies.length) / 100) - 1];
  return {
    podHours:
      rows.reduce((total, { starting, ready, terminating }) => total + starting + ready + terminating, 0) / 3600,
    peak: Math.max(...rows.map(({ desired }) => desired)),
    p50: percentile(50),
    p95: percentile(95),
    interrupted: jobs.reduce((total, { attempts }) => total + Math.max(0, attempts - 1), 0),
  };
}

/** The same figures as means over seeds, and so over the phases of the loops. */
export function simulatedFigures({ loadScenario, simulate }, run, seeds, set) {
  const scenario = loadScenario(scenarioOf(run), { set });
  const summaries = Array.from(
    { length: seeds },
    (_, index) => simulate(scenario, { seed: index + 1, detail: false }).summary,
  );
  const mean = (read) => summaries.reduce((total, summary) => total + read(summary), 0) / seeds;
  return {
    podHours: mean(({ pods }) => pods.hours),
    peak: mean(({ replicas }) => replicas.max),
    p50: mean(({ latency }) => latency.p50),
    p95: mean(({ latency }) => latency.p95),
    interrupted: mean(({ work }) => work.interrupted),
  };
}

/** The syncs at which the simulated `spec.replicas` is not the recorded one, and how many there are in all. */
export function controllerMisses({ loadScenario, simulate }, run) {
  const { seconds, desired } = simulate(loadScenario(scenarioOf(run)), { detail: false }).targets[0].timeline;
  const rows = run.table("replicas");
  // Real syncs drift, so each is read a little after its own time.
  const recorded = run.table("syncs").map((sync) => rows[Math.ceil(sync.seconds + 1)]?.desired);
  const known = [...seconds].map((_, sync) => sync).filter((sync) => recorded[sync] !== undefined);
  return { syncs: known.length, misses: known.filter((sync) => desired[sync] !== recorded[sync]) };
}

/** Each error is a share of the real figure. `compared` holds `{ kind, real, simulated }` for each run. */
export function errorsOf(compared) {
  const errors = (key, kind) =>
    compared
      .filter((run) => (kind ?? run.kind) === run.kind)
      .map(({ real, simulated }) => simulated[key] / real[key] - 1);
  const median = (values) => {
    const sorted = values.map(Math.abs).sort((a, b) => a - b);
    return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  };
  const queueP95 = errors("p95", "queue");
  return {
    podHoursMedian: median(errors("podHours")),
    queueP95Bias: queueP95.reduce((total, error) => total + error, 0) / queueP95.length,
    serviceP50Worst: Math.max(...errors("p50", "service").map(Math.abs)),
    serviceP95Median: median(errors("p95", "service")),
  };
}
