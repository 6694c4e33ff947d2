// From what Prometheus stored of one real run, to a prediction of the other policies of its family.
import { readRuns, recordedFigures } from "../../conformance/lab/runs.mjs";

export const GOALS = { podHours: 0.1, p95: 0.25 };

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The runs with processes, each with what a user would know of it, and with the other runs of its family. */
export function labCases(folder) {
  const runs = readRuns(folder).filter(({ kind }) => kind !== "controller");
  const familyOf = ({ name }) => name.split("-")[0];
  return runs.map((run) => {
    const { kind, settings, path } = run;
    const { concurrency, prefetch } = settings.process;
    const fromSeconds = Math.round(settings.startEpochSeconds);
    return {
      name: run.name,
      manifests: path("manifests.yaml"),
      span: [fromSeconds, fromSeconds + settings.durationSeconds],
      stated:
        kind === "service"
          ? { "work.concurrency": 1, "service.balancing": "roundRobin" }
          : { "work.concurrency": concurrency, "queue.prefetch": prefetch },
      others: runs.filter((other) => other !== run && familyOf(other) === familyOf(run)),
    };
  });
}

/** The errors of one run of a scenario under another real run's manifests, as shares of the real figures. */
export function predictionErrors({ loadScenario, simulate }, path, other, seed) {
  const { pods, latency } = simulate(loadScenario(path, { manifests: [other.path("manifests.yaml")] }), {
    seed,
    detail: false,
  }).summary;
  const real = recordedFigures(other);
  return { podHours: pods.hours / real.podHours - 1, p95: latency.p95 / real.p95 - 1 };
}
