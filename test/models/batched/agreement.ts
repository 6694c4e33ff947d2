import { simulate } from "../../../src/index.js";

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

function standardError(values) {
  const middle = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - middle) ** 2)) / (values.length - 1));
}

/**
 * The figures whose means over the seeds differ by more than they may. In a scenario at a cliff, the exact engine's own
 * mean is too uncertain for the bound. A difference there `mayBeChance` if it is within two standard errors of the bound.
 */
export function disagreements(exact, batched) {
  const means = Object.fromEntries(Object.entries(FIGURES).map(([name, [read]]) => [name, mean(exact.map(read))]));
  return Object.entries(FIGURES).flatMap(([name, [read, share, floor]]) => {
    const gaps = exact.map((summary, seed) => read(batched[seed]) - read(summary));
    const [gap, error] = [mean(gaps), standardError(gaps)];
    const allowed = Math.max(share * means[name], floor(means));
    if (Math.abs(gap) <= allowed) return [];
    const mayBeChance = standardError(exact.map(read)) > allowed / 3 && Math.abs(gap) < allowed + 2 * error;
    return [{ name, exact: means[name], batched: means[name] + gap, error, allowed, mayBeChance }];
  });
}
