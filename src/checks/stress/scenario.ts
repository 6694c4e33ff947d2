// Ready-made hard cases. Each keeps a scenario's autoscalers, pods and work, and drives them from its own peak.

import { boundsOf, metricsOf } from "../../engine/policy.js";
import type { Scenario, Target } from "../../engine/scenario.js";
import { isRecord, type Path, startsWith } from "../../input/files/field.js";
import { settingFor } from "../../input/scenario/amounts.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import {
  entryPath,
  forTarget,
  inTurn,
  podsToKeepUp,
  stagePath,
  under,
  withAmount,
  withFeeds,
} from "../../input/scenario/settings.js";
import { formatInstant, formatNumber } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { downWindowSeconds } from "../../models/hpa/spec.js";
import { isCron } from "../../models/keda/spec.js";
import { meanStartupSeconds } from "../../models/pods/settings.js";
import { meanSeconds, p99Seconds } from "../../sim/distribution.js";
import { DAY } from "../../sim/span.js";
import { maxOf, sum } from "../../sim/statistics.js";
import { SLOW_START_FACTOR, type Stress, type StressName, stressOf } from "./cases.js";
import { expectationsFor } from "./expectations.js";
import { peakOf, peakRateOf } from "./peaks.js";

export { STRESS_NAMES, type StressName } from "./cases.js";

/**
 * A stress test of the scenario that `load` gives with no settings. Its description says what it does. A baseline
 * is given the `durationSeconds` of the test that it is held against.
 */
export function stressScenario(
  load: (set: Settings) => LoadedScenario,
  name: StressName,
  durationSeconds?: number,
): LoadedScenario {
  const own = load({});
  const { scenario, data, parameters } = own;
  const { targets, stages, startEpochSeconds } = scenario;
  const workSeconds = maxOf(
    stages.map(({ workTime }) => p99Seconds(workTime)),
    0,
  );
  const slowest = maxOf(
    targets.map(({ pods }) => meanStartupSeconds(pods)),
    workSeconds,
  );
  // Long enough for several rounds of starting pods, and for the longest jobs.
  const unit = Math.ceil(Math.max(600, 2 * slowest) / 60) * 60;
  const stress = stressOf(name, unit);
  const cooldown = maxOf(targets.map((target) => secondsToShrink(target, scenario)));
  const ownPeaks = stages.map((stage) => peakRateOf(scenario, stage.load, unit));
  if (stages.length > 0 && !(sum(ownPeaks) > 0))
    throw inputError("no-load", `${scenario.name} has no load to size a stress test by.`, "Give it a load above 0.");
  const peaks = withFeeds(scenario, ownPeaks);
  const startups = parameters.filter(
    (each) => ["pods.startup", "pods.probeDelay"].includes(each.name) && each.value && name === "slow-pods",
  );
  const stressed = load(
    inTurn(
      {
        name: `${scenario.name}.${name}`,
        duration: durationSeconds ?? Math.ceil((stress.endsQuiet ? 5 * unit + cooldown : 7 * unit) / 60) * 60,
        events: stress.event ? [stress.event] : null,
        observed: null,
        expect: null,
        ...(startEpochSeconds !== undefined && { start: formatInstant(startEpochSeconds) }),
        ...(data.cluster?.nodes && { "cluster.nodes.initial": null }),
      },
      ...stages.map((_, index) => stageSettings(own, index, stress, ownPeaks[index], peaks[index])),
      ...targets.map((target) => targetSettings(own, target, stress, peaks[target.stage])),
      ...startups.map((each) => withAmount(each, SLOW_START_FACTOR * (each.value ?? 0))),
    ),
  );
  const peak = stages.length > 0 ? ` The peak is ${formatNumber(sum(ownPeaks))} a second.` : "";
  const description = `Stress test: ${stress.what}.${peak}`;
  return {
    ...stressed,
    description,
    scenario: {
      ...stressed.scenario,
      expect: expectationsFor(stressed.scenario, scenario, stress, unit + workSeconds),
      inputs: [{ key: "stress", value: description, origin: "flag" }, ...stressed.scenario.inputs],
      // The test's own settings are not the user's to fix.
      warnings: [...scenario.warnings],
    },
  };
}

/** `peak` counts the arrivals from earlier stages too. */
function stageSettings(own: LoadedScenario, index: number, stress: Stress, ownPeak: number, peak: number): Settings {
  const { queue, workTime, load } = own.scenario.stages[index];
  const path = stagePath(own, index);
  const term = { ...stress.term, scale: ownPeak };
  const time = own.parameters.find(({ name, path: at }) => name === "work.time" && startsWith(at, path));
  // Work times that come from a column of the load's log need that log, which then brings no arrivals.
  const keepsLog = isRecord(time?.written) && time.written.column !== undefined;
  const muted = Object.fromEntries(load.map((_, place) => [`load[${place}].scale`, 0]));
  return {
    loadScale: null,
    ...under(path, {
      ...(load.length > 0 && (keepsLog ? { ...muted, [`load[${load.length}]`]: term } : { load: term })),
      ...(time?.origin === "recording" && { "work.time": settingFor(time, meanSeconds(workTime)) }),
      // The pods start as busy as the first load keeps them, or a backlog metric would read that as idleness.
      // It owes nothing to the policy, so that a baseline meets the same messages.
      ...(queue && { "queue.backlog": stress.idle ? 0 : Math.round(stress.initial * peak * meanSeconds(workTime)) }),
    }),
  };
}

function targetSettings(own: LoadedScenario, target: Target, stress: Stress, peakRate: number | undefined): Settings {
  const { scenario } = own;
  const { policy } = target;
  if (policy.fixed) return {};
  let pods = peakRate ? podsToKeepUp(scenario, target, peakRate * stress.initial) : 0;
  const metrics = target.sources.map((source) => {
    if (source.kind !== "replay") return {};
    const path = metricPath(own, target, source.name);
    // A schedule would help or hinder by the luck of the date.
    if (isCron(policy.keda ?? policy.job, source.name)) return under(path, { replay: 0 });
    const { signal, recordedReplicas, pipeline } = source;
    const peak = peakOf(recordedReplicas ? [signal, recordedReplicas] : [signal], scenario);
    const metric = metricsOf(policy).find((each) => each.name === source.name);
    if (metric && metric.targetType !== "Value")
      pods = Math.max(pods, ((1000 * peak) / metric.targetMilli) * stress.initial);
    return under(path, {
      replay: { ...stress.term, scale: peak },
      ...(recordedReplicas && { recordedReplicas: 1 }),
      // A recording has been through its statistic already, and the signal that stands for it has too.
      ...(pipeline.periodSeconds > 0 && { "via.statistic": pipeline.statistic }),
    });
  });
  const { minReplicas, maxReplicas } = boundsOf(policy);
  const initialReplicas = Math.min(maxReplicas, Math.max(1, minReplicas, Math.ceil(pods)));
  return inTurn(...metrics, forTarget(own, target, { initialReplicas }));
}

/** Where the scenario gives a metric its source, or would. */
function metricPath(own: LoadedScenario, target: Target, name: string): Path {
  const declared = own.autoscalers[own.scenario.targets.indexOf(target)].metrics.find(({ spec }) => spec.name === name);
  const home = stagePath(own, target.stage);
  const places = [entryPath(own, target), home, []].flatMap((scope) =>
    [name, ...(declared?.aliases ?? [])].map((key) => [...scope, "metrics", key]),
  );
  return places.find((path) => own.root.get(...path).present) ?? [...home, "metrics", name];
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
  return Math.min(DAY, stepping) + 2 * downWindowSeconds(hpa, cluster) + (keda?.cooldownPeriodSeconds ?? 0);
}
