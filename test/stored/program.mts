// A user's program. It must compile and run as it is.
import {
  assertExpectations,
  checkExpectations,
  type Diagnostic,
  type ExpectationResult,
  InputError,
  type LoadOptions,
  loadScenario,
  type Result,
  type Scenario,
  type SimulateOptions,
  type Summary,
  simulate,
} from "hpa-sim";

function thrownBy(work: () => unknown): Error {
  try {
    work();
  } catch (error) {
    if (error instanceof Error) return error;
  }
  throw new Error("Nothing was thrown.");
}

const load: LoadOptions = {
  set: { "hpa.maxReplicas": 2, loadScale: 2, "pods.startup": "5s" },
  manifests: ["k8s/hpa.yaml"],
};
const options: SimulateOptions = { seed: 7, detail: false };
const scenario: Scenario = loadScenario("version-1/queue.yaml");
const result: Result = simulate(JSON.parse(JSON.stringify(scenario)));
const summary: Summary = result.summary;
const capped = loadScenario("small.yaml", load);
const brief = simulate(capped, options);
const checks: ExpectationResult[] = checkExpectations(capped, brief, { baseline: result });
const inline = loadScenario({ manifests: ["k8s/hpa.yaml"], duration: 60, metrics: { depth: { replay: 20 } } });
const refusal = thrownBy(() => loadScenario("small.yaml", { set: { "pods.startp": 1 } }));
const diagnostics: Diagnostic[] = refusal instanceof InputError ? refusal.diagnostics : [];
assertExpectations(loadScenario("small.yaml"), simulate(loadScenario("small.yaml")));

const [{ name, timeline, decisions, pods }] = result.targets;
const desired: Float64Array = timeline.desired;
const { replicas, work, wait, latency, backlog, peak, syncs, elasticity, versions } = summary;
const counts: number[] = [
  ...[replicas.min, replicas.max, replicas.final, replicas.changes, replicas.secondsAtMax, summary.durationSeconds],
  ...[summary.seed, summary.seeds, summary.pods.started, summary.pods.killed, peak.pods, syncs.total],
  ...[summary.targets[name].replicas.max, syncs.metricFailed, decisions.length, pods.length],
];
const figures: (number | null | undefined)[] = [
  ...[work?.arrived, work?.completed, work?.interrupted, work?.redelivered, work?.deadLettered, work?.expired],
  ...[work?.failed, work?.failedBy.refused, work?.unfinished, work?.wastedSeconds, work?.offeredSeconds],
  ...[wait?.mean, wait?.p50, wait?.p95, wait?.p99, wait?.max, latency?.p99, backlog?.mean, backlog?.max],
  ...[peak.vcpu, peak.memoryGiB, elasticity.meanShortfall, elasticity.surplusShare, summary.cost, summary.nodes?.max],
  ...[summary.backtest?.replicas?.podHoursError, summary.backtest?.backlog?.peak, summary.intervals?.cost.low],
];
const mode: "replay" | "closed-loop" = summary.mode;
const texts: (string | null)[] = [summary.name, mode, summary.start, versions.kubernetes, typeof versions.hpaSim];

const values = {
  counts,
  texts,
  figures: figures.map((figure) => figure?.toPrecision(4)),
  desired: [desired instanceof Float64Array, desired.join()],
  syncs: decisions
    .map(({ seconds, current, proposed, stabilized, desired, conditions }): (number | string | undefined)[] => [
      ...[seconds, current, proposed, stabilized, desired],
      ...[conditions.AbleToScale, conditions.ScalingActive, conditions.ScalingLimited],
    ])
    .map(String),
  pods: pods.map((pod): string => [pod.name, pod.createdAtSeconds.toFixed(), pod.cause, pod.killed].join()),
  marks: result.marks.map(({ seconds, text }): [number, boolean] => [seconds, text.length > 0]).join(" "),
  withoutDetail: [brief.summary.seed, brief.targets[0].decisions.length, brief.targets[0].pods.length],
  checks: checks.map(({ text, passed, actual, message }) => [text, passed, actual?.toPrecision(4), message.length > 0]),
  failure: thrownBy(() => assertExpectations(capped, brief)) instanceof InputError,
  diagnostics: diagnostics.map(({ severity, code, at }) => [severity, code, at?.file]),
  unchecked: thrownBy(() => checkExpectations(inline, simulate(inline))) instanceof InputError,
  inline: simulate(inline).summary.replicas.final,
  origins: summary.inputs.some(({ key, value, origin }) => key.length + value.length > 0 && origin === "manifest"),
};
const targets = [{ name, decisions: decisions.map((decision) => ({ ...decision })), pods }];
console.log(JSON.stringify({ values, shapes: { summary, targets, marks: result.marks, checks, diagnostics } }));
