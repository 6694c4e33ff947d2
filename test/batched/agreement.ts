import { simulate } from "../../src/index.js";

const lost = ({ work }) => work.failed + work.deadLettered + work.expired + work.interrupted;

/** For each figure: how to read it, the share by which the engines may differ, and a floor below which they always may. */
const FIGURES = {
  podHours: [(summary) => summary.pods.hours, 0.03, () => 0],
  peakReplicas: [(summary) => summary.replicas.max, 0.07, () => 1],
  latencyP95: [(summary) => summary.latency.p95, 0.15, () => 0.01],
  latencyP99: [(summary) => summary.latency.p99, 0.15, () => 0.01],
  waitP99: [(summary) => summary.wait.p99, 0.15, ({ latencyP95 }) => 0.1 * latencyP95],
  endToEndP99: [(summary) => summary.endToEnd?.p99 ?? 0, 0.15, () => 0.01],
  lost: [lost, 0.15, ({ arrived }) => 10 + arrived / 10_000],
  arrived: [(summary) => summary.work.arrived, 0.02, () => 0],
};

export function summariesOf(scenario, engine, firstSeed, lastSeed) {
  return Array.from(
    { length: lastSeed - firstSeed + 1 },
    (_, index) => simulate(scenario, { engine, seed: firstSeed + index, detail: false }).summary,
  );
}

const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

/** The figures whose means over the seeds differ by more than they may. `error` is the standard error of the difference. */
export function disagreements(exact, batched) {
  const means = Object.fromEntries(Object.entries(FIGURES).map(([name, [read]]) => [name, mean(exact.map(read))]));
  return Object.entries(FIGURES).flatMap(([name, [read, share, floor]]) => {
    const gaps = exact.map((summary, seed) => read(batched[seed]) - read(summary));
    const gap = mean(gaps);
    const error = Math.sqrt(mean(gaps.map((each) => (each - gap) ** 2)) / (gaps.length - 1));
    const allowed = Math.max(share * means[name], floor(means));
    return Math.abs(gap) > allowed ? [{ name, exact: means[name], batched: means[name] + gap, error, allowed }] : [];
  });
}
