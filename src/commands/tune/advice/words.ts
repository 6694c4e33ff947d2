// Risks, changes and money in words, for `tune` and for `scan`.

import { differenceWith, groupBy, isEqual, lowerFirst, partition, upperFirst } from "es-toolkit";
import { monthlyText } from "../../../checks/money.js";
import { type Change, type Risk, riskText } from "../../../checks/risks/risk.js";
import type { ScheduleWindow } from "../../../input/manifest/schedule.js";
import { readPath } from "../../../input/scenario/overrides.js";
import { listed, plural, roundShare } from "../../../messages/format.js";
import { shortKey, shortValue } from "../../../output/words/settings.js";
import { isWide } from "../doubts.js";
import type { Best } from "../result.js";

const NAMES: Record<string, string | undefined> = {
  "pods.requests.cpu": "the CPU request",
  "pods.requests.memory": "the memory request",
  "pods.limits.cpu": "the CPU limit",
  "pods.limits.memory": "the memory limit",
  "pods.gracePeriod": "terminationGracePeriodSeconds",
};

/** A sentence, without its full stop. */
export function changesText(changes: Change[]): string {
  const [others, moved] = partition(changes, isAddition);
  const moves = moved.map(
    ({ key, from, to }) =>
      `${NAMES[key] ?? shortKey(key)}${from === null ? "" : ` from ${shortValue(from)}`} to ${shortValue(to)}`,
  );
  const text = listed([...others.map(additionText), ...(moves.length > 0 ? [`change ${listed(moves)}`] : [])]);
  return upperFirst(text);
}

/** Whether it is a metric that comes or goes, or a schedule. */
export function isAddition({ key }: Change): boolean {
  return /^hpa\.(metrics\b|schedule$)/.test(key);
}

export function additionText({ key, to }: Change): string {
  if (key !== "hpa.schedule")
    return to === null ? `remove the ${readPath(key).path.at(-1)} metric` : `add a CPU target of ${to}%`;
  const windows = (to as ScheduleWindow[]).map(
    ({ start, end, timezone }) => `from "${start}" to "${end}" (${timezone})`,
  );
  return `keep ${plural((to as ScheduleWindow[])[0].desiredReplicas, "pod")} ${listed(windows)}`;
}

/** A sentence or two for each serious risk. Risks that have the same fix share it. With `axesStated`, no fix was sought. */
export function riskLines(risks: Risk[], isListPrice: boolean, axesStated = false): string[] {
  const serious = risks.filter((risk) => risk.serious && risk.kind !== "failsObjectives");
  return Object.values(groupBy(serious, ({ fix }) => JSON.stringify(fix ?? null))).map((alike) => {
    const [{ fix }] = alike;
    const risk = `At risk: ${alike.map(riskText).join("; ")}.`;
    if (axesStated) return `${risk} Leave out --vary to look for a fix.`;
    if (!fix?.changes.length) return `${risk} No setting was found that cures ${alike.length > 1 ? "these" : "this"}.`;
    const { changes, costPerMonth: cost } = fix;
    const price =
      cost === null
        ? ""
        : cost < 0.005
          ? ", at no extra cost"
          : `, which by itself costs ${monthlyText(cost, isListPrice)}`;
    return `${risk} ${changesText(changes)}${price}.`;
  });
}

/** As `saves $31 a month (22%)`. A saving that is not known closely is given as its range. */
export function savingWords(
  { saving, savingPerMonth, savingRange }: Pick<Best, "saving" | "savingPerMonth" | "savingRange">,
  isListPrice: boolean,
): string {
  if (!saving) return "costs the same";
  const money = (share: number): string => monthlyText(((savingPerMonth ?? 0) * share) / saving, isListPrice);
  if (savingRange && isWide(savingRange)) {
    const { low, high } = savingRange;
    if (low < 0 && high > 0) return `costs between ${roundShare(high)} less and ${roundShare(-low)} more`;
    const [least, most] = [low, high].map(Math.abs).sort((a, b) => a - b);
    const shares = `${roundShare(least)} to ${roundShare(most)}`;
    const amount =
      savingPerMonth === null ? shares : `${money(least).replace(/ a month$/, "")} to ${money(most)} (${shares})`;
    return saving > 0 ? `saves ${amount}` : `costs ${amount} more`;
  }
  const amount =
    savingPerMonth === null ? roundShare(Math.abs(saving)) : `${money(saving)} (${roundShare(Math.abs(saving))})`;
  return saving > 0 ? `saves ${amount}` : `costs ${amount} more`;
}

/** A sentence with the changes that the risks' own lines have not named. */
export function changesBeyondFixes(changes: Change[], risks: Risk[]): string {
  const named = risks.flatMap(({ fix }) => fix?.changes ?? []);
  const rest = differenceWith(changes, named, isEqual);
  if (rest.length === changes.length) return `${changesText(changes)}.`;
  return rest.length > 0 ? `Also ${lowerFirst(changesText(rest))}.` : "Change nothing else.";
}
