// Turns a reader's changes into settings, and those into a scenario, a manifest and a command. It runs in the page.
// The page and the command give the same settings to the same `resolve`, so their figures cannot differ.

import { isEqual } from "es-toolkit";
import type { Engine, Scenario } from "../../../engine/scenario.js";
import { rowCount } from "../../../engine/timeline.js";
import { fileOf } from "../../../input/manifest/objects.js";
import { editsOf, type Settings } from "../../../input/scenario/overrides.js";
import { editedAutoscalers } from "../../../input/scenario/read-document.js";
import { inTurn } from "../../../input/scenario/settings.js";
import type { Diagnostic } from "../../../messages/diagnostic.js";
import { formatDuration, formatNumber, formatTime, listed } from "../../../messages/format.js";
import { InputError, Problems } from "../../../messages/problems.js";
import { shellQuote } from "../../../messages/text.js";
import { roughly } from "../../../sim/statistics.js";
import { expectedSeconds } from "../../../trials/engines/rule.js";
import { valueText } from "../../../trials/grid.js";
import { modelsOf, type Recipe } from "../../../trials/recipe.js";
import type { StudyOptions } from "../../../trials/study.js";
import { type ShownManifest, shownManifest } from "../shown-manifest.js";
import { type Control, changesOf, type FieldChange, fieldName } from "./controls.js";
import { documentFrom, type PortableDocument } from "./portable.js";

/** What a report carries for the what-if. */
export interface Basis extends Omit<Recipe, "document"> {
  document: PortableDocument;
  /** Why the page cannot simulate this scenario at all, if it cannot. */
  obstacle?: string;
  controls: Control[];
  engine: Engine;
  seeds: number;
  command: string;
}

/** All that `study` needs. */
export interface WhatIfRun extends StudyOptions {
  scenario: Scenario;
}

export interface WhatIf {
  changed: boolean;
  /** One for each autoscaler that was changed, with the file that it came from. */
  manifests: (ShownManifest & { file: string })[];
  notes: string[];
  /** Those that the original run did not have. */
  warnings: Diagnostic[];
  command: string;
  /** Why it is not simulated, if it is not. */
  obstacle?: string;
  model?: WhatIfRun;
  /** The original on this engine, if the page can run that. A gap between the engines must not pass for an effect of the change. */
  original?: (engine: Engine) => WhatIfRun | undefined;
}

const MOST_SECONDS = 10;
const MOST_SYNCS = 1_000_000;

/** `values` goes with `basis.controls`. Throws an InputError, which names the field, for what the cluster would refuse. */
export function whatIf(basis: Basis, values: string[]): WhatIf {
  const recipe = { ...basis, document: documentFrom(basis.document) };
  const changes = changesOf(basis.controls, values);
  const own = inTurn(...changes.map(({ needs, key, setting }) => ({ ...needs, [key]: setting })));
  const [before, after] = [{}, own].map((more) =>
    namingFields(changes, () =>
      editedAutoscalers(recipe.document, { ...basis.options, set: { ...basis.options.set, ...more } }),
    ),
  );
  const run = basis.obstacle
    ? { obstacle: basis.obstacle, warnings: [], model: undefined }
    : namingFields(changes, () => runOf(recipe, own));
  const flags = Object.entries(own).flatMap(([key, value]) => ["--set", `${key}=${valueText(value)}`]);
  const manifests = after.flatMap(({ object }, index) => {
    const shown = shownManifest([before[index].object], [object]);
    return shown.changedLines.length > 0 ? { ...shown, file: fileOf(before[index].object) } : [];
  });
  const given = after.filter(({ policy }, index) => policy.hpa?.behavior && !before[index].policy.hpa?.behavior);
  const graces = changes.filter(({ kind }) => kind === "grace");
  const notes = [
    given.length > 0 &&
      `${listed(given.map(({ name }) => name))} had no \`behavior\`. A window gives it one, which also changes how it scales up: it may then add 4 pods or 100% every 15 s. Before, one sync could at most double the count, or take it to 4. The simulation follows the manifest.`,
    ...(manifests.length > 0 && run.model ? overridingEvents(run.model.scenario) : []),
    ...graces.map(
      ({ target, setting }) =>
        `In the pod spec of ${target ?? "the workload"}, set \`terminationGracePeriodSeconds: ${setting}\`.`,
    ),
  ].filter((note) => typeof note === "string");
  const replaced = Object.keys(own).map(
    (key) => `--set ${shellQuote(`${key}=${valueText(basis.options.set?.[key] ?? null)}`)}`,
  );
  const command = [
    replaced.reduce((text, flag) => text.replace(` ${flag}`, ""), basis.command),
    ...flags.map(shellQuote),
  ].join(" ");
  return { changed: changes.length > 0, manifests, notes, command, ...run };
}

function overridingEvents(scenario: Scenario): string[] {
  return scenario.events
    .filter(({ action }) => action.kind === "setPolicy")
    .map(
      ({ atSeconds, label }) =>
        `At ${formatTime(scenario, atSeconds)}, an event in this scenario changes the policy (${label}). What it sets replaces your value from then on.`,
    );
}

/** The run as `run` and `test` make it, with more settings. */
export function whatIfRun(run: Recipe & Pick<Basis, "seeds">, more: Settings = {}): WhatIfRun {
  const { options, seeds } = run;
  const { loaded, plausible } = modelsOf({ ...run, options: { ...options, set: { ...options.set, ...more } } }, seeds);
  return { scenario: loaded.scenario, plausible, seeds, mostSeconds: MOST_SECONDS };
}

/** Why the page will not simulate this, if it will not. */
export function tooLarge({ scenario, seeds = 1 }: WhatIfRun): string | undefined {
  const syncs = seeds * scenario.targets.length * rowCount(scenario);
  const seconds = seeds * expectedSeconds(scenario);
  if (syncs > MOST_SYNCS)
    return `it has about ${formatNumber(roughly(syncs))} syncs over all its seeds, and the page stops at ${formatNumber(MOST_SYNCS)}`;
  return seconds > MOST_SECONDS
    ? `it would take about ${formatDuration(roughly(seconds))}, and the page stops at ${formatDuration(MOST_SECONDS)}`
    : undefined;
}

function runOf(
  run: Recipe & Omit<Basis, "document">,
  own: Settings,
): Pick<WhatIf, "obstacle" | "model" | "original" | "warnings"> {
  const [model, original] = [whatIfRun(run, own), whatIfRun(run)];
  const known = original.scenario.warnings.map(({ code }) => code);
  const warnings = model.scenario.warnings.flatMap((each) =>
    known.includes(each.code) ? [] : { ...each, at: undefined },
  );
  const obstacle = tooLarge(model);
  if (obstacle) return { warnings, obstacle };
  const onEngine = (engine: Engine): WhatIfRun | undefined => {
    const again = new Problems().attempt(() => whatIfRun(run, { engine }));
    return again && !tooLarge(again) ? again : undefined;
  };
  return { warnings, model, original: onEngine };
}

/** The readers of manifests know nothing of the form, so each of their errors is led by the field that caused it. */
function namingFields<T>(changes: FieldChange[], step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const named = error.diagnostics.map((diagnostic) => {
      const isCause = ({ key, setting }: FieldChange): boolean =>
        isEqual(editsOf({ [key]: setting })[0].at, diagnostic.at);
      const cause = changes.find(isCause);
      const lead = cause ? `${fieldName(cause)} cannot be ${cause.text}. ` : "";
      return { ...diagnostic, message: lead + diagnostic.message, at: undefined };
    });
    throw new InputError(named);
  }
}
