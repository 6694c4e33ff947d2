// Picks one reading of the traffic, by the evidence. Where that leaves a doubt, the user must choose.

import { sortBy } from "es-toolkit";
import { formatNumber } from "../messages/format.js";
import { InputError } from "../messages/problems.js";
import { shellQuote } from "../messages/text.js";
import { meanOfKnown } from "../sim/statistics.js";
import { areAlike, verdictOn } from "./evidence.js";
import type { Pods } from "./history.js";
import type { Inquiry, Reading } from "./source.js";

/** Undefined if there is none, or if the evidence is against every one. */
export function chooseReading(
  source: string,
  all: Reading[],
  pods: Pods | undefined,
  { setup, problems }: Inquiry,
): Reading | undefined {
  const judged = all.map((reading) => ({ reading, verdict: verdictOn(reading, pods, setup) }));
  const possible = judged.flatMap(({ reading, verdict }) => ("objection" in verdict ? [] : [{ reading, ...verdict }]));
  if (possible.length === 0) {
    for (const { reading, verdict } of judged)
      if ("objection" in verdict)
        problems.warn(
          "traffic-mismatch",
          `${source}'s ${describedTraffic(reading)} is not used, because it does not fit this workload: ${verdict.objection}.`,
          "It may belong to a namesake, or hold only a part of the traffic. Name the right one with --traffic or --query.",
        );
    return undefined;
  }
  const reasons: [Reading[], string][] = [
    [possible.map(({ reading }) => reading), "the only one that fits what else was recorded"],
    [possible.flatMap(({ reading }) => (reading.addressed ? reading : [])), "the one at the trigger's address"],
    [possible.flatMap(({ reading, confirmed }) => (confirmed ? reading : [])), "what the autoscaler saw"],
  ];
  const [[chosen] = [], reason] =
    reasons.find(([some]) => some.length > 0 && some.every((each) => areAlike(each, some[0]))) ?? [];
  if (!chosen) throw severalReadings(source, reasons[0][0]);
  if (!all.every((each) => areAlike(each, chosen)))
    problems.note(
      "traffic-chosen",
      `${source} has ${all.length} readings of the traffic. The one with ${pairsOf(chosen).join(", ")} is used, since it is ${reason}.`,
    );
  return chosen;
}

export class SeveralReadings extends InputError {}

export function severalReadings(source: string, readings: Partial<Reading>[]): SeveralReadings {
  const choices = sortBy(readings, [(reading) => pairsOf(reading).join()])
    .slice(0, 12)
    .map((reading) => {
      const flags = pairsOf(reading).map((pair) => `--traffic ${shellQuote(pair)}`);
      const rate = reading.arrivals && meanOfKnown(reading.arrivals.values);
      return flags.join(" ") + (rate === undefined ? "" : ` (${formatNumber(rate)} a second)`);
    });
  return new SeveralReadings([
    {
      severity: "error",
      code: "several-readings",
      message: `${source} has ${readings.length} readings of this workload's traffic, and nothing shows which is right.`,
      hint: `Choose one: ${choices.join("; or ")}.`,
    },
  ]);
}

function pairsOf({ choice = {} }: Partial<Reading>): string[] {
  return Object.entries(choice).map(([key, value]) => `${key}=${value}`);
}

export function describedTraffic(reading: Reading): string {
  const { name = "traffic" } = reading.origins.arrivals ?? Object.values(reading.origins).at(0) ?? {};
  return reading.choice && pairsOf(reading).length > 0 ? `${name} with ${pairsOf(reading).join(", ")}` : name;
}
