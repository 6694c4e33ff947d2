// How well a day is reproduced from one-minute recordings of it. The "cluster" is a simulation with a seed of its own.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadScenario, simulate } from "../dist/index.js";

const [DAYS, MINUTES, ROWS_A_MINUTE] = [6, 120, 4];
const [RECORDED_TARGET, OTHER_TARGETS] = [4, [2, 5]];

const knownAt = (size) => ({
  manifests: {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "app" },
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "app" },
      minReplicas: 2,
      maxReplicas: 300,
      metrics: [
        {
          type: "External",
          external: { metric: { name: "depth" }, target: { type: "AverageValue", averageValue: RECORDED_TARGET } },
        },
      ],
    },
  },
  duration: `${MINUTES}m`,
  initialReplicas: 15 * size,
  pods: { startup: "40s", gracePeriod: "5m" },
  metrics: { depth: { measure: "backlog", via: "cloudwatch-adapter" } },
});

const hiddenAt = (size, seed) => ({
  ...knownAt(size),
  seed,
  loadScale: size,
  load: [
    { sine: { mean: 5, amplitude: 2.5, period: "100m" }, noise: 0.05 },
    { ramp: { at: "60m", for: "20m", from: 0, to: 3 } },
  ],
  queue: { visibilityTimeout: "10m", backlog: 60 * size },
  work: { time: { lognormal: { mean: "12s", cv: 0.6 } }, concurrency: 8 },
});

const run = (scenario, set) => simulate(loadScenario(scenario, { set }), { detail: false });

function recordingOf(hidden) {
  const { visible, inFlight, completionRate } = run(hidden, { duration: `${MINUTES + 1}m` }).targets[0].timeline;
  const rows = Array.from({ length: MINUTES }, (_, minute) => {
    const row = minute * ROWS_A_MINUTE;
    const deleted = completionRate
      .subarray(row + 1, row + 1 + ROWS_A_MINUTE)
      .reduce((total, rate) => total + 15 * rate, 0);
    return [minute * 60, visible[row], inFlight[row], Math.round(deleted)].join();
  });
  return `seconds,visible,inFlight,deleted\n${rows.join("\n")}\n`;
}

export function benchBacktest() {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  const file = join(folder, "day.csv");
  const infer = {
    visible: { file, series: "visible" },
    inFlight: { file, series: "inFlight" },
    completions: { file, series: "deleted", unit: "count" },
  };
  for (const size of [1, 3]) {
    const rebuilt = {
      ...knownAt(size),
      load: { infer },
      queue: { visibilityTimeout: "10m" },
      work: { concurrency: 8 },
    };
    const pairs = Array.from({ length: DAYS }, (_, day) => hiddenAt(size, 100 + day)).flatMap((hidden) => {
      writeFileSync(file, recordingOf(hidden));
      return [RECORDED_TARGET, ...OTHER_TARGETS].map((target) =>
        [rebuilt, hidden].map((scenario) => run(scenario, { "hpa.target": target }).summary),
      );
    });
    const errors = (of) => {
      const sorted = pairs.map(([ours, truth]) => 100 * Math.abs(of(ours) / of(truth) - 1)).sort((a, b) => a - b);
      return `${sorted[sorted.length >> 1].toFixed(1)}% median, ${sorted.at(-1).toFixed(1)}% worst`;
    };
    console.log(
      `  a peak of ${pairs[0][1].replicas.max} pods, ${pairs.length} runs: pod-hours ${errors(({ pods }) => pods.hours)}; peak ${errors(({ replicas }) => replicas.max)}`,
    );
  }
  rmSync(folder, { recursive: true });
}
