// The answer for an autoscaler that no model fits. It keeps to what arithmetic on the recording can show.

import { clamp, unionBy } from "es-toolkit";
import { perMonth } from "../../checks/money.js";
import type { Risk } from "../../checks/risks/risk.js";
import { saturationOf } from "../../checks/risks/strain.js";
import { type Track, wantedByAll } from "../../checks/risks/track.js";
import { boundsOf, metricsOf } from "../../engine/policy.js";
import type { Scenario, Target } from "../../engine/scenario.js";
import { mapped, type Series, valueAt } from "../../input/recording/series.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { inTurn } from "../../input/scenario/settings.js";
import type { ScenarioSource } from "../../input/scenario/source.js";
import { footprintOf } from "../../models/pods/template.js";
import { meanOfKnown, tidy } from "../../sim/statistics.js";
import { Variants } from "../../trials/variants.js";
import { recordedDiagnosis } from "../tune/advice/diagnosis.js";
import { fixesFor } from "../tune/advice/fixes.js";
import { changesOf, noteFix } from "../tune/advice/proven-fixes.js";
import { forTodaysRequests, NO_SIZING, sizingOf, utilizationOf } from "../tune/advice/requests.js";
import { todaysValues } from "../tune/default-grid.js";
import { LEAST_GAIN } from "../tune/request.js";
import type { ScanEntry } from "./entry.js";
import { LEAST_SAVING, shortRecordingDoubt } from "./recommend.js";

export interface PlainAnswer {
  entry: Partial<ScanEntry> & Pick<ScanEntry, "risks">;
  /** Empty if nothing is recommended. */
  settings: Settings;
  /** The same for the autoscaler alone. */
  alone?: Settings;
  container: string;
}

/** `pulled` has the risks that only the source's own series show. With no `mayChange`, it gives only the findings. */
export function plainAnswer(source: ScenarioSource, pulled: Risk[], mayChange: boolean): PlainAnswer {
  const variants = new Variants(source);
  const { today, loaded } = variants;
  const { track, findings, editsWorkload, risks: own } = recordedDiagnosis(loaded);
  const risks = unionBy(own, pulled, ({ kind }) => kind);
  const [container, listPrices] = [today.targets[0].worker.container, hasListPrices(today.inputs)];
  if (!track) return { entry: { risks, findings }, settings: {}, container };
  const money = (cost: number): number | null => (today.price ? perMonth(cost, today) : null);
  const before = fleetOf(track, today);
  const entry = { risks, findings, listPrices, costPerMonth: money(before.cost) };
  if (!mayChange) return { entry, settings: {}, container };

  const values = todaysValues(today);
  // What a longer window costs, or how far a minimum can fall, takes a model to say.
  const fixes = fixesFor(
    track,
    risks.filter(({ kind }) => kind !== "flapping"),
    editsWorkload,
  );
  for (const fix of fixes)
    noteFix(risks, fix, values, money(fleetOf(track, variants.with(fix.settings)).cost - before.cost));
  const fixed = inTurn(...fixes.map(({ settings }) => settings));
  const { cpu, memory } = editsWorkload ? sizingOf(track, variants.scenarioOf(fixed).targets[0]) : NO_SIZING;
  const costWith = (...all: Settings[]): number => fleetOf(track, variants.scenarioOf(inTurn(fixed, ...all))).cost;
  // The mean over the pods does not say what one will use if they were saturated, or if a queue loads them unevenly.
  const hidesUse =
    risks.some(({ kind, serious }) => serious && kind === "atCpuLimit") ||
    (today.stages.at(0)?.queue !== undefined && !utilizationOf(track.target, "cpu"));
  const sizes = [hidesUse ? {} : (cpu.at(0) ?? {}), memory].filter(
    (size) =>
      Object.keys(size).every((key) => !(key in fixed)) &&
      costWith() - costWith(size) >= LEAST_GAIN.recommended * before.cost,
  );
  const settings = inTurn(
    fixed,
    ...(fixes.length > 0 || costWith(...sizes) <= (1 - LEAST_SAVING) * before.cost ? sizes : []),
  );
  if (Object.keys(settings).length === 0) return { entry, settings, container };

  const after = fleetOf(track, variants.with(settings));
  const saving = tidy(1 - after.cost / before.cost);
  const doubts = [
    "No model was used, so the change is only what the recording itself supports.",
    shortRecordingDoubt(today.durationSeconds),
  ];
  return {
    settings,
    alone: forTodaysRequests(settings, variants.scenarioOf),
    container,
    entry: {
      ...entry,
      outcome: "change",
      trust: "low",
      doubts: doubts.filter((doubt) => doubt !== false),
      changes: changesOf(settings, values),
      saving,
      savingPerMonth: money(before.cost - after.cost),
      savingRange: { low: tidy(1 - after.mostCost / before.cost), high: saving },
      podsSaved: tidy(before.pods - after.pods),
      vcpuSaved: today.price ? tidy(before.vcpu - after.vcpu) : null,
    },
  };
}

/**
 * The recorded pods within a variant's limits, as means, and their cost. Where pods were saturated, nothing shows how
 * many more were wanted, so `mostCost` has the maximum there.
 */
function fleetOf(
  track: Track,
  { targets: [target], price, durationSeconds }: Scenario,
): Record<"pods" | "vcpu" | "cost" | "mostCost", number> {
  const [was, is] = [track.target, target].map(({ policy }) => boundsOf(policy));
  const { cpuMillicores, memoryBytes } = footprintOf(target.workload.template);
  const [wanted, saturation] = [wantedByAll(track, metricsOf(track.target.policy)), saturationOf(track)];
  const pointOf = (own: Target): number =>
    (utilizationOf(own, "cpu")?.targetMilli ?? 1) * footprintOf(own.workload.template).cpuMillicores;
  const sooner = utilizationOf(track.target, "cpu") ? pointOf(track.target) / pointOf(target) : 1;
  const podsAt = (count: number, seconds: number): number => {
    const isFreed = (count >= was.maxReplicas && is.maxReplicas > was.maxReplicas) || sooner > 1.05;
    return clamp(
      Math.max(count, isFreed ? Math.ceil(sooner * valueAt(wanted, seconds)) : 0),
      is.minReplicas,
      is.maxReplicas,
    );
  };
  const pods = mapped(track.replicas, podsAt);
  const most = mapped(pods, (count, seconds) =>
    valueAt(saturation, seconds) > 0 && count > valueAt(track.replicas, seconds) ? is.maxReplicas : count,
  );
  const hourly = price
    ? price.podHour + (price.vcpuHour * cpuMillicores) / 1000 + (price.gibHour * memoryBytes) / 2 ** 30
    : 1;
  const costOf = ({ values }: Series): number => (meanOfKnown(values) * hourly * durationSeconds) / 3600;
  const mean = meanOfKnown(pods.values);
  return { pods: mean, vcpu: (mean * cpuMillicores) / 1000, cost: costOf(pods), mostCost: costOf(most) };
}
