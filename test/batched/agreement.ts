import { simulate } from "../../src/index.js";

const lost = ({ work }) => work.failed + work.deadLettered + work.expired + work.interrupted;

/** For each figure: how to read it, the share by which the engines may differ, and a floor below which they always may. */
export const FIGURES = {
  podHours: [(summary) => summary.pods.hours, 0.03, () => 0],
  peakReplicas: [(summary) => summary.replicas.max, 0.07, () => 1],
  latencyP95: [(summary) => summary.latency.p95, 0.15, () => 0.01],
  latencyP99: [(summary) => summary.latency.p99, 0.15, () => 0.01],
  waitP99: [(summary) => summary.wait.p99, 0.15, ({ latencyP95 }) => 0.1 * latencyP95],
  endToEndP99: [(summary) => summary.endToEnd?.p99 ?? 0, 0.15, () => 0.01],
  lost: [lost, 0.15, ({ arrived }) => 10 + arrived / 10_000],
  arrived: [(summary) => summary.work.arrived, 0.02, () => 0],
};

/** Each figure's mean over the seeds, and the standard error of that mean. */
export function measure(scenario, engine, seeds) {
  const summaries = Array.from(
    { length: seeds },
    (_, index) => simulate(scenario, { engine, seed: index + 1, detail: false }).summary,
  );
  return Object.fromEntries(Object.entries(FIGURES).map(([name, [read]]) => [name, summaries.map(read)]));
}

const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

/** The figures on which the engines differ by more than they may. `error` is the standard error of the difference. */
export function disagreements(exact, batched) {
  const means = Object.fromEntries(Object.entries(exact).map(([name, values]) => [name, mean(values)]));
  return Object.entries(FIGURES).flatMap(([name, [, share, floor]]) => {
    const gaps = exact[name].map((value, seed) => batched[name][seed] - value);
    const gap = mean(gaps);
    const error = Math.sqrt(mean(gaps.map((each) => (each - gap) ** 2)) / (gaps.length - 1));
    const allowed = Math.max(share * means[name], floor(means));
    return Math.abs(gap) > allowed ? [{ name, exact: means[name], batched: means[name] + gap, error, allowed }] : [];
  });
}
