// One autoscaler's verdict: fetches the history since its change, and judges it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { compact, groupBy, mapValues, omit, partition } from "es-toolkit";
import { patchText } from "../../input/manifest/object-edits.js";
import { isSameObject } from "../../input/manifest/objects.js";
import { setupOf } from "../../input/manifest/setup.js";
import { hasListPrices } from "../../input/scenario/price.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatDuration, formatInstant, formatNumber, roundShare } from "../../messages/format.js";
import { asInputError, InputError, Problems } from "../../messages/problems.js";
import { saveFiles } from "../../output/files/folder.js";
import { DAY } from "../../sim/span.js";
import { maxOf, meanOfKnown, quantile, tidy } from "../../sim/statistics.js";
import type { Runner } from "../../trials/runner.js";
import { savePulled } from "../pull/files.js";
import { type PulledRecording, type PullOptions, pullAutoscaler } from "../pull/pull.js";
import { editsOfPair, relevantObjects } from "../shared/changes.js";
import type { Case } from "./cases.js";
import { compared, isFromCpu, trackOf } from "./compare.js";
import { isCovered } from "./evidence.js";
import { shippingOf } from "./shipping.js";
import type { Verdict, Verified } from "./verdict.js";
import { costsOf, type WhatIf } from "./what-if.js";
import { coverageText, harmText, heldText, uncomparedText } from "./words.js";

export interface VerifyOptions extends PullOptions {
  /** The user has said where the range starts. */
  isStartStated: boolean;
  out: string;
}

const REVERT_FILE = "revert.yaml";
const SHORTEST_SECONDS = 600;
/** A time whose peak is below this share of the old one has not tried the change. */
const LEAST_PEAK = 0.5;
/** How much more load a pod may have than any was seen to carry. */
const MOST_LOAD = 1.25;

export async function verify(each: Case, options: VerifyOptions, runner: Runner): Promise<Verified> {
  const { name, old, shipped } = each;
  const { object } = old.autoscalers[0];
  const verdict: Verdict = {
    name: object.name,
    namespace: object.namespace ?? null,
    folder: name,
    outcome: "unknown",
    reason: "",
    predictedSaving: each.predictedSaving ?? null,
    saving: null,
    savingPerMonth: null,
    from: null,
    to: null,
    traffic: null,
    figures: [],
    edits: [],
    diagnostics: [],
  };
  const verified: Verified = { verdict, isListPrice: hasListPrices(old.scenario.inputs) };
  try {
    Object.assign(verdict, await judged(each, options, runner, verified));
  } catch (error) {
    const { diagnostics } = asInputError(error);
    verdict.diagnostics.push(...diagnostics);
    verdict.reason = compact([diagnostics[0].message, diagnostics[0].hint]).join(" ");
  }
  const [now, was] = [shipped, old].map(relevantObjects);
  const back =
    verdict.outcome === "worse" && !verified.wasUndone
      ? now.flatMap((before) => was.filter((after) => isSameObject(before, after)).map((after) => ({ before, after })))
      : [];
  const changed = back.filter((pair) => editsOfPair(pair).length > 0);
  verdict.edits = changed.flatMap(editsOfPair);
  if (changed.length > 0 || existsSync(join(options.out, name)))
    await saveFiles(
      join(options.out, name),
      changed.length > 0 ? { [REVERT_FILE]: patchText(changed) } : {},
      (file) => file === REVERT_FILE,
    );
  return verified;
}

/** It fills in what it learns on the way, so that an error loses none of it. */
async function judged(
  each: Case,
  options: VerifyOptions,
  runner: Runner,
  verified: Verified,
): Promise<Pick<Verdict, "outcome" | "reason">> {
  const { old, shipped } = each;
  const { verdict } = verified;
  const unknown = (reason: string): Pick<Verdict, "outcome" | "reason"> => ({ outcome: "unknown", reason });
  const before = trackOf(old.scenario);
  if (!before || Object.keys(old.scenario.observed).length === 0)
    return unknown("The scenario has no recording from before the change. `pull` writes one that has.");
  const folder = join(options.out, each.name, "since");
  const recording = await pullSince(each, options, folder, verdict.diagnostics);
  if (!recording) return unknown("It is too early to tell: the scenario's own recording has only just ended.");

  const [oldSetup, shippedSetup] = [old, shipped].map(({ autoscalers, objects }) =>
    setupOf(autoscalers[0], objects, new Problems()),
  );
  const shipping = shippingOf(recording.history, oldSetup, shippedSetup);
  if (shipping.state === "notShipped")
    return {
      outcome: "notShipped",
      reason: `The old policy was still in force at ${formatInstant(recording.span.toSeconds)}.`,
    };
  const { state, span } = shipping;
  if (state === "unseen" && !options.isStartStated && span.fromSeconds === recording.span.fromSeconds)
    return unknown("The history does not show the settings that changed. Say when they were shipped, with --from.");
  const seconds = span.toSeconds - span.fromSeconds;
  Object.assign(verdict, { from: formatInstant(span.fromSeconds), to: formatInstant(span.toSeconds) });
  if (seconds < SHORTEST_SECONDS) return unknown("It is too early to tell: the change has only just been made.");

  const { now, evidence, model, obstacle, loads, estimatedLoad } = await compared(
    each,
    before,
    { recording, folder, span },
    options.set,
    runner,
  );
  verified.shown = { before, since: now, evidence, estimatedLoad, oldPolicy: model?.oldSince.timeline };
  verdict.traffic = obstacle ? null : knownOrNull(meanOfKnown(loads[1]) / meanOfKnown(loads[0]));
  verdict.figures = evidence.map(({ finding, ...figure }) => ({
    ...omit(figure, ["series", "coverage", "isIndirect"]),
    isWorse: finding === "harm",
  }));
  if (model) noteCosts(verdict, model, state !== "other");

  verified.wasUndone = shipping.wasUndone;
  const undone = shipping.wasUndone && `The policy was changed again at ${verdict.to}.`;
  const { harm: harms = [], doubt: doubts = [] } = groupBy(evidence, ({ finding }) => finding);
  const guess =
    estimatedLoad && "Where the pods were saturated, the traffic is estimated from the same time of day before.";
  const other = "The settings in force are neither the old ones nor the shipped ones.";
  if (harms.length > 0)
    return {
      outcome: "worse",
      reason: compact([
        ...harms.map((harm) => harmText(harm, model !== undefined)),
        guess,
        state === "other" && other,
        undone,
      ]).join(" "),
    };
  if (state === "other") return unknown(`${other} No harm is recorded. Give what was shipped with --manifest.`);
  if (doubts.length > 0)
    return unknown(
      `${harmText(doubts[0], model !== undefined)} That may be chance, so verify it again when there is more history.`,
    );
  if (seconds < 0.9 * Math.min(DAY, old.scenario.durationSeconds))
    return unknown(
      `It is too early to tell: ${formatDuration(seconds)} since the change may lack the daily peak. No harm is recorded so far.`,
    );
  if (obstacle)
    return unknown(
      `The old policy cannot be run on the new traffic: ${obstacle}. ${uncomparedText(evidence, recording.risks)}`,
    );
  const waiting = evidence.filter(({ unit }) => unit === "seconds");
  const hasWaiting = waiting.length > 0;
  if (hasWaiting && !waiting.some(isCovered))
    return unknown(`No harm is recorded, but the ${waiting[0].label} is ${coverageText(waiting[0])}.`);
  const [most, carried] = [maxOf(before.cores?.values ?? []), quantile(now.cores?.values ?? [], 0.95)];
  if (!hasWaiting && carried > MOST_LOAD * most)
    return unknown(
      `No latency is recorded, and a pod now uses ${formatNumber(carried)} cores at busy times, where none was seen above ${formatNumber(most)} before.`,
    );
  const [oldPeak, newPeak] = loads.map((values) => quantile(values, 0.99));
  const reached = `has reached only ${roundShare(newPeak / oldPeak)} of its old peak`;
  if (newPeak < LEAST_PEAK * oldPeak)
    return unknown(
      recording.load === "cpu"
        ? `The load that CPU shows ${reached}. Either the traffic is that low, or the pods cannot take more of it.`
        : `It is too early to tell: the load ${reached}. No harm is recorded so far.`,
    );
  const remarks = [
    heldText(verdict, verified.isListPrice),
    guess,
    !hasWaiting && "No latency is recorded, so nothing is claimed about it.",
    state === "unseen" &&
      "The history does not show the settings that changed, so they are taken to have been in force.",
    undone,
  ];
  return { outcome: "held", reason: compact(remarks).join(" ") };
}

/** Undefined if no time has passed. By default the range starts where the scenario's recording ends. */
async function pullSince(
  { name, old, shipped }: Case,
  options: VerifyOptions,
  folder: string,
  diagnostics: Diagnostic[],
): Promise<PulledRecording | undefined> {
  const { startEpochSeconds = -Infinity, durationSeconds } = old.scenario;
  const { fromSeconds, toSeconds } = options.span;
  const span = {
    fromSeconds: options.isStartStated
      ? fromSeconds
      : Math.max(fromSeconds, Math.ceil(startEpochSeconds + durationSeconds)),
    toSeconds,
  };
  if (span.toSeconds - span.fromSeconds < SHORTEST_SECONDS) return undefined;
  const { traffic, label, query, ...fronts } = old.data.pulled ?? {};
  const pulled = await pullAutoscaler({ name, object: shipped.autoscalers[0].object }, shipped.objects, {
    ...options,
    span,
    fronts,
    infersAtLimit: isFromCpu(old),
    traffic: { ...traffic, ...options.traffic },
    labels: { ...label, ...options.labels },
    queries: { ...query, ...options.queries },
  });
  const [errors, others] = partition(pulled.diagnostics, ({ severity }) => severity === "error");
  // A change of policy is what was expected, and the scenario from before has had the rest said of it.
  diagnostics.push(
    ...others.filter(
      ({ code }) => !["policy-changed", "policy-differs", "no-arrivals", "missing-workload"].includes(code),
    ),
  );
  if (!pulled.recording) throw new InputError(errors);
  await savePulled(pulled, pulled.recording, folder);
  return pulled.recording;
}

function knownOrNull(value: number): number | null {
  return Number.isFinite(value) ? tidy(value) : null;
}

/** With no `isKnown`, the pods' size is not that of the shipped manifests. */
function noteCosts(verdict: Verdict, model: WhatIf, isKnown: boolean): void {
  const { predictedSaving, ...all } = costsOf(model);
  const costs = { ...all, actual: isKnown ? all.actual : Number.NaN };
  const hasPrice = model.oldBefore.scenario.price !== undefined;
  verdict.predictedSaving ??= knownOrNull(predictedSaving);
  verdict.saving = knownOrNull(1 - costs.actual / costs.expected);
  verdict.savingPerMonth = hasPrice ? knownOrNull(costs.expected - costs.actual) : null;
  const names = hasPrice
    ? ({ label: "cost a month", unit: "money" } as const)
    : ({ label: "pod-hours a month", unit: "count" } as const);
  verdict.figures.unshift({ key: "cost", ...names, ...mapValues(costs, knownOrNull), isWorse: false });
}
