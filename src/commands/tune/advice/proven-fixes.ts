// Tries each fix in the model, for its price and to see that it does no harm.

import { perMonth } from "../../../checks/money.js";
import { LOSSES } from "../../../checks/objectives.js";
import type { Change, Risk } from "../../../checks/risks/risk.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { asInputError, InputError } from "../../../messages/problems.js";
import { tidy } from "../../../sim/statistics.js";
import type { Experiment } from "../../../trials/experiment.js";
import type { Trial } from "../../../trials/trial.js";
import type { Diagnosis } from "./diagnosis.js";
import { type Fix, fixesFor } from "./fixes.js";

/** What a fix may add, by chance, to the mean latency and to each kind of lost work. */
const CHANCE = { latency: 1.05, loss: 1.25, lost: 10 };

/** The fixes that hold. Each is also noted on the risks that it cures. `today` is the first seed's run. */
export async function provenFixes(
  { track, risks, editsWorkload }: Diagnosis,
  experiment: Experiment,
  today: Trial,
  values: Settings,
): Promise<Fix[]> {
  if (!track) return [];
  const proven: Fix[] = [];
  for (const fix of fixesFor(track, risks, editsWorkload)) {
    const trial = await experiment.trial(fix.settings, 0).catch(asInputError);
    if (trial instanceof InputError || trial.overwhelmed) continue;
    const growth = (key: string): [number, number] => [trial.figures[key] ?? 0, today.figures[key] ?? 0];
    const exceeds = (key: string, factor: number, more = 0): boolean => growth(key)[0] > factor * growth(key)[1] + more;
    const harms =
      exceeds("latency.mean", CHANCE.latency) || LOSSES.some((key) => exceeds(key, CHANCE.loss, CHANCE.lost));
    // A process that exits at once loses its work however long it may take.
    if (harms || (fix.cures.includes("killedWork") && exceeds("work.interrupted", 0.5))) continue;
    const [after, before] = growth("cost");
    noteFix(risks, fix, values, track.scenario.price ? perMonth(after - before, track.scenario) : null);
    proven.push(fix);
  }
  return proven;
}

/** `values` are today's, by key. */
export function noteFix(risks: Risk[], { cures, settings }: Fix, values: Settings, costPerMonth: number | null): void {
  for (const risk of risks.filter(({ kind, serious }) => serious && cures.includes(kind))) {
    const { changes = [], costPerMonth: earlier = 0 } = risk.fix ?? {};
    risk.fix = {
      changes: [...changes, ...changesOf(settings, values)],
      costPerMonth: costPerMonth === null || earlier === null ? null : tidy(earlier + costPerMonth),
    };
  }
}

export function changesOf(settings: Settings, values: Settings): Change[] {
  return Object.entries(settings).map(([key, to]) => ({ key, from: values[key] ?? null, to }));
}
