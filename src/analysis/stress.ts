// Ready-made hard cases. Each keeps a scenario's autoscaler, pods and work, and drives them from its own peak.

import { estimateArrivals } from "../engine/estimate.js";
import { meaningOf } from "../engine/figures.js";
import { formatDuration, formatNumber } from "../engine/format.js";
import { boundsOf, metricsOf } from "../engine/policy.js";
import type { Expectation, Scenario, ScriptedEvent, Target } from "../engine/scenario.js";
import { inputError } from "../input/diagnostics.js";
import { downWindowSeconds } from "../models/hpa/spec.js";
import { isCron } from "../models/keda/spec.js";
import { usefulSlots } from "../models/work/settings.js";
import { meanSeconds, p99Seconds, stretch } from "../sim/distribution.js";
import { constantShape, type Shape, type Signal, SignalReader, termOf } from "../sim/signal.js";
import { maxOf, sum } from "../sim/statistics.js";
import { LOSSES } from "./objectives.js";

export const STRESS_NAMES = ["step", "ramp", "burst", "idle", "outage", "deploy", "slow-pods"] as const;
export type StressName = (typeof STRESS_NAMES)[number];

/** The quiet level, as a share of the peak. */
const QUIET = 0.25;
const SLOW_START_FACTOR = 3;
const PEAK_POINTS = 50_000;

/** What a user promises of any traffic. Their other expectations are about the scenario's own. */
function isServiceLevel(key: string): boolean {
  const { about, unit, blames } = meaningOf(key);
  return about === "loss" || (about === "waiting" && unit === "seconds") || blames === "killedPod";
}

interface Stress {
  what: string;
  /** The load as a share of the peak. */
  shape: Shape;
  /** The share of the peak that the fleet is sized for at the start. */
  initial: number;
  endsQuiet?: boolean;
  event?: Pick<ScriptedEvent, "action" | "label" | "atSeconds" | "forSeconds">;
}

function stressOf(name: StressName, unit: number): Stress {
  const steps = (before: number, ...points: [number, number][]): Shape => ({
    kind: "steps",
    before,
    seconds: points.map(([at]) => at * unit),
    values: points.map(([, value]) => value),
  });
  const ramp: Shape = { kind: "ramp", atSeconds: unit, forSeconds: 3 * unit, from: QUIET, to: 1 };
  switch (name) {
    case "step":
      return { what: "a quarter of the peak, then the peak at once", shape: steps(QUIET, [1, 1]), initial: QUIET };
    case "ramp":
      return {
        what: `a climb from a quarter of the peak to the peak in ${formatDuration(3 * unit)}`,
        shape: ramp,
        initial: QUIET,
      };
    case "burst":
      return {
        what: `twice the peak for ${formatDuration(unit / 2)}, then silence`,
        shape: steps(QUIET, [1, 2], [1.5, 0]),
        initial: QUIET,
        endsQuiet: true,
      };
    case "idle":
      return {
        what: "a fleet sized for the peak, and no load at all",
        shape: constantShape(0),
        initial: 1,
        endsQuiet: true,
      };
    case "outage": {
      const event = {
        atSeconds: 2 * unit,
        forSeconds: unit,
        action: { kind: "metricOutage", as: "error" },
        label: "metric outage (error)",
      } as const;
      return {
        what: `every metric fails for ${formatDuration(unit)} in the middle of a climb`,
        shape: ramp,
        initial: QUIET,
        event,
      };
    }
    case "deploy": {
      const event = {
        atSeconds: 2 * unit,
        action: { kind: "rollout", strategy: {}, badSpec: false },
        label: "rollout",
      } as const;
      return { what: "a rolling update at the peak", shape: constantShape(1), initial: 1, event };
    }
    case "slow-pods":
      return {
        what: `the climb, with pods that take ${SLOW_START_FACTOR} times as long to start`,
        shape: ramp,
        initial: QUIET,
      };
  }
}

/** A stress test of a scenario, and a line that says what it does. */
export function stressScenario(scenario: Scenario, name: StressName): { scenario: Scenario; description: string } {
  const { targets, cluster } = scenario;
  const traffic = scenario.stages.at(0);
  const workSeconds = traffic ? p99Seconds(traffic.workTime) : 0;
  const slowest = maxOf(
    targets.map(({ pods }) => meanSeconds(pods.startup)),
    workSeconds,
  );
  // Long enough for several rounds of starting pods, and for the longest jobs.
  const unit = Math.ceil(Math.max(600, 2 * slowest) / 60) * 60;
  const stress = stressOf(name, unit);
  const cooldown = maxOf(targets.map((target) => secondsToShrink(target, scenario)));
  const durationSeconds = Math.ceil((stress.endsQuiet ? 5 * unit + cooldown : 7 * unit) / 60) * 60;
  const driven = (peak: number): Signal => [{ ...termOf(stress.shape), scale: peak }];

  const peakRate = traffic ? peakRateOf(scenario, traffic.load, unit) : 0;
  if (traffic && !(peakRate > 0))
    throw inputError("no-load", `${scenario.name} has no load to size a stress test by.`, "Give it a load above 0.");
  const stressed = targets.map((target): Target => {
    const { minReplicas, maxReplicas } = boundsOf(target.policy);
    const metrics = metricsOf(target.policy);
    let podsAtPeak = traffic
      ? (1.25 * peakRate * meanSeconds(traffic.workTime)) / sum(targets.map(({ worker }) => usefulSlots(worker)))
      : 0;
    const sources = target.sources.map((source) => {
      if (source.kind !== "replay") return source;
      // A schedule would help or hinder by the luck of the date.
      if (isCron(target.policy.keda ?? target.policy.job, source.name))
        return { ...source, signal: [termOf(constantShape(0))] };
      const peak = peakOf([source.signal, source.recordedReplicas ?? [termOf(constantShape(1))]], scenario);
      const metric = metrics.find((each) => each.name === source.name);
      if (metric && metric.targetType !== "Value")
        podsAtPeak = Math.max(podsAtPeak, (1000 * peak) / metric.targetMilli);
      return { ...source, signal: driven(peak), recordedReplicas: undefined };
    });
    const initialReplicas = Math.min(maxReplicas, Math.max(1, minReplicas, Math.ceil(podsAtPeak * stress.initial)));
    const startup = stretch(target.pods.startup, name === "slow-pods" ? SLOW_START_FACTOR : 1);
    return { ...target, sources, initialReplicas, pods: { ...target.pods, startup } };
  });

  // The pods start as busy as the first load keeps them, or a backlog metric would read that as idleness.
  const firstSlots = traffic
    ? new SignalReader(driven(peakRate), 0, "load").valueAt(0) * meanSeconds(traffic.workTime)
    : 0;
  // It owes nothing to the policy, so that a baseline meets the same messages.
  const backlog = Math.round(firstSlots);
  const description = `Stress test: ${stress.what}.${traffic ? ` The peak is ${formatNumber(peakRate)} a second.` : ""}`;
  const derived: Scenario = {
    ...scenario,
    name: `${scenario.name}.${name}`,
    durationSeconds,
    cluster: { ...cluster, nodes: cluster.nodes && { ...cluster.nodes, initial: undefined } },
    targets: stressed,
    stages: scenario.stages.map((stage) => {
      if (stage !== traffic) return stage;
      return stage.queue
        ? { ...stage, load: driven(peakRate), queue: { ...stage.queue, backlog } }
        : { ...stage, load: driven(peakRate) };
    }),
    events: stress.event ? [stress.event] : [],
    observed: {},
    inputs: [
      { key: "stress", value: description, origin: "flag" },
      ...scenario.inputs.filter(
        ({ key }) =>
          !/^(load|duration|events|observed|initialReplicas|queue\.backlog)|\.(replay|recordedReplicas)$/.test(key),
      ),
    ],
  };
  return {
    scenario: { ...derived, expect: expectationsFor(derived, scenario, stress, name, unit + workSeconds) },
    description,
  };
}

function expectationsFor(
  derived: Scenario,
  own: Scenario,
  { endsQuiet }: Stress,
  name: StressName,
  patienceSeconds: number,
): Expectation[] {
  const { durationSeconds, targets, cluster } = derived;
  const traffic = derived.stages.at(0);
  const expectation = (
    form: Expectation["form"],
    key: string,
    value: number,
    more: Partial<Expectation> = {},
  ): Expectation => ({
    text: `${more.target && targets.length > 1 ? `${more.target}: ` : ""}${key} <= ${value}${form === "summary" ? "" : " at the end"}`,
    form,
    key,
    operator: "<=",
    value,
    fromSeconds: form === "summary" ? 0 : durationSeconds - 2 * cluster.syncPeriodSeconds,
    toSeconds: durationSeconds,
    ...more,
  });
  // With no load there is no waiting to judge.
  const promised = own.expect.filter(
    ({ form, key }) => form === "summary" && isServiceLevel(key) && (name !== "idle" || key === "pods.killed"),
  );
  const unbounded =
    traffic && name !== "idle" ? LOSSES.filter((loss) => !promised.some(({ key }) => key === loss)) : [];
  const recovery = targets.flatMap(({ name: target, policy }) => {
    // Jobs that found no work may be waiting for some, so their count need not come back to the minimum.
    if (policy.job && (!endsQuiet || policy.job.minReplicaCount > 0)) return [];
    if (endsQuiet)
      return [
        expectation("always", "desired", policy.keda?.idleReplicaCount ?? boundsOf(policy).minReplicas, { target }),
      ];
    return traffic ? [] : [expectation("always", "proposed", boundsOf(policy).maxReplicas, { target })];
  });
  // Under a timeout, no request could grow old enough to fail that.
  const caughtUp =
    traffic && name !== "idle" && (traffic.service?.timeoutSeconds ?? Infinity) > (endsQuiet ? 0 : patienceSeconds)
      ? [expectation("always", "oldestAge", Math.ceil(endsQuiet ? 0 : patienceSeconds))]
      : [];
  return [...promised, ...unbounded.map((key) => expectation("summary", key, 0)), ...caughtUp, ...recovery];
}

/** A generous bound on how long the policy needs to come down from its maximum. */
function secondsToShrink({ policy }: Target, { cluster }: Scenario): number {
  const { hpa, keda } = policy;
  if (!hpa) return 0;
  const { policies = [], selectPolicy } = hpa.behavior?.scaleDown ?? {};
  const times = policies.map(({ type, value, periodSeconds }) => {
    const steps =
      type === "Pods"
        ? hpa.maxReplicas / value
        : Math.min(hpa.maxReplicas, Math.log(hpa.maxReplicas + 1) / -Math.log1p(-Math.min(0.99, value / 100)));
    return Math.ceil(steps) * (periodSeconds + cluster.syncPeriodSeconds);
  });
  const stepping = times.length === 0 ? 0 : selectPolicy === "Min" ? sum(times) : Math.min(...times);
  return Math.min(86_400, stepping) + 2 * downWindowSeconds(hpa, cluster) + (keda?.cooldownPeriodSeconds ?? 0);
}

/** The largest product of these signals during the run. */
function peakOf(signals: Signal[], { durationSeconds, seed }: Scenario): number {
  const readers = signals.map(
    (signal) =>
      new SignalReader(
        signal.map((term) => ({ ...term, noise: undefined })),
        seed,
        "peak",
      ),
  );
  let peak = 0;
  for (let at = 0; at < durationSeconds; ) {
    peak = Math.max(peak, readers.reduce((product, reader) => product * reader.valueAt(at), 1) || 0);
    const smooth = signals.flat().every(({ shape }) => shape.kind !== "steps" || shape.seconds.length === 0);
    at = Math.max(
      at + (smooth ? durationSeconds / PEAK_POINTS : 0),
      Math.min(...readers.map((reader) => reader.steadyUntil(at))),
    );
  }
  return peak;
}

/** A burst counts as its messages spread over one unit of time. */
function peakRateOf(scenario: Scenario, load: Signal, unit: number): number {
  const bursts = load.filter(({ shape }) => shape.kind === "bursts");
  const { total, largestBurst } = estimateArrivals(bursts, scenario.durationSeconds);
  return peakOf([load], scenario) + Math.max(largestBurst / unit, total / scenario.durationSeconds);
}
