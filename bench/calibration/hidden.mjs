// Random scenarios whose inputs are hidden, each with a recording of it and a user's wrong guesses.
// The "cluster" is a simulation with a seed of its own, so this tests the fitting and not the model.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import seedrandom from "seedrandom";
import { stringify } from "yaml";

const SYNC_SECONDS = 15;
const HIDDEN_SEED = 9000;
const dateOf = (seconds) => new Date(Date.UTC(2026, 2, 2, 9) + 1000 * seconds).toISOString();

/** Case number `index`. A third are services that scale on CPU, and the others are queues. */
export function hiddenCase(index) {
  const random = seedrandom(`hidden/${index}`);
  const between = (low, high) => Number((low * (high / low) ** random()).toPrecision(3));
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const service = index % 3 === 2;
  const [rate, concurrency] = [between(0.5, 1.2), service ? pick(1, 2) : pick(1, 2, 4)];
  const truth = {
    startup: between(15, 180),
    // About three pods' worth of work at the base load.
    mean: Number(((between(2, 4) * concurrency) / rate).toPrecision(3)),
    cv: between(0.3, 1.2),
    delay: between(5, 60),
    cpu: between(0.2, 0.45),
  };
  const target = service ? Math.round(60 * truth.cpu * concurrency) : Math.ceil(concurrency * between(1.2, 3));
  const metric = service
    ? { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: target } } }
    : {
        type: "External",
        external: { metric: { name: "depth" }, target: { type: "AverageValue", averageValue: target } },
      };
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "app" };
  const known = {
    manifests: {
      apiVersion: "autoscaling/v2",
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "app" },
      spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 60, metrics: [metric] },
    },
    start: dateOf(0),
    duration: "50m",
    initialReplicas: 6,
    load: [
      { constant: rate },
      {
        spike: { at: Math.round(between(180, 360)), for: Math.round(between(180, 360)), value: rate * between(1, 2.5) },
        repeat: "17m",
      },
    ],
    ...(service
      ? { service: { timeout: "none", queueLimit: 1000, routingLag: 0 } }
      : { queue: { visibilityTimeout: "none" } }),
  };
  // A guess is up to three times too high or too low.
  const guesses = Object.fromEntries(Object.entries(truth).map(([key, value]) => [key, between(value / 3, value * 3)]));
  const columns = service
    ? pick(["latency"], ["ready", "latency", "metric"])
    : pick(["visible"], ["backlog", "visible"], ["ready", "backlog", "visible", "metric"], ["ready", "latency"]);
  const textOf = ({ startup, mean, cv, delay, cpu }, observed) =>
    [
      stringify({ ...known, observed }),
      "pods:",
      `  startup: ${startup}s # guess`,
      "  gracePeriod: 5m",
      "  requests: { cpu: 1 }",
      "work:",
      `  time: { lognormal: { mean: ${mean}s, cv: ${cv} } } # guess`,
      `  concurrency: ${concurrency}`,
      ...(service
        ? [`  cpu: ${Math.round(cpu * 1000)}m # guess`]
        : [
            "metrics:",
            "  depth:",
            "    measure: backlog",
            "    via:",
            "      period: 15s",
            `      delay: ${delay}s # guess`,
          ]),
    ].join("\n");
  const unseen = { "hpa.target": Math.max(1, Math.round(target * pick(0.6, 1.4))), "hpa.minReplicas": pick(1, 3) };
  return {
    truth,
    guesses,
    columns,
    textOf,
    unseen,
    metricName: service ? "cpu" : "depth",
    stepSeconds: pick(15, 30, 60),
  };
}

/** Writes truth.yaml, its recording, and scenario.yaml with the guesses. */
export function writeCase({ loadScenario, simulate }, hidden, folder) {
  const { truth, guesses, columns, textOf, metricName, stepSeconds } = hidden;
  const path = (name) => join(folder, name);
  writeFileSync(path("truth.yaml"), textOf(truth));
  // A run measures its latency over windows only beside a recording, so it gets a stand-in.
  const set = { "observed.latency": { p50: 1, p95: 1 } };
  const [{ timeline }] = simulate(loadScenario(path("truth.yaml"), { set }), {
    seed: HIDDEN_SEED,
    detail: false,
  }).targets;
  const file = (name, column, step = stepSeconds, back = 0) => {
    const stride = step / SYNC_SECONDS;
    const first = back && timeline.seconds.findIndex((seconds) => seconds + SYNC_SECONDS / 2 >= back);
    const rows = [...timeline[column]].flatMap((value, row) =>
      row >= first && (row - first) % stride === 0 && Number.isFinite(value)
        ? `${dateOf(back ? ((row - first) / stride) * step : timeline.seconds[row])},${value}`
        : [],
    );
    writeFileSync(path(`${name}.csv`), `time,value\n${rows.join("\n")}\n`);
    return { file: `${name}.csv` };
  };
  const series = {
    ready: () => ({ ready: file("ready", "ready") }),
    backlog: () => ({ backlog: file("backlog", "backlog") }),
    visible: () => ({ visible: file("visible", "visible") }),
    metric: () => ({ metrics: { [metricName]: file("metric", `metric:${metricName}`) } }),
    latency: () => ({ latency: { p50: file("p50", "latencyP50", 60, 60), p95: file("p95", "latencyP95", 60, 60) } }),
  };
  const observed = Object.assign({ replicas: file("replicas", "desired") }, ...columns.map((name) => series[name]()));
  writeFileSync(path("scenario.yaml"), textOf(guesses, observed));
  return path("scenario.yaml");
}
