// The what-if section of a run's report, and the data behind it.

import type { Scenario } from "../../../engine/scenario.js";
import { resolve } from "../../../input/scenario/resolve.js";
import { Problems } from "../../../messages/problems.js";
import type { JobStrategy } from "../../../models/keda/scaled-job.js";
import type { RunRecord } from "../../run/record.js";
import { type Html, html } from "../html.js";
import { pack, unpack } from "../pack.js";
import { section } from "../parts.js";
import { type Control, controlsOf } from "./controls.js";
import { documentFrom, portableOf } from "./portable.js";
import { type Basis, tooLarge, whatIfRun } from "./scenario.js";

const STRATEGIES: JobStrategy["name"][] = ["default", "accurate", "eager", "custom"];

export function whatIfOf(record: RunRecord, budget: number): { section: Html; packed: string } {
  const basis = basisOf(record);
  const packed = pack(basis);
  const obstacle =
    packed.length > budget
      ? "its recordings do not fit in a report"
      : obstacleOf(unpack(packed), record.study.scenario);
  if (obstacle === undefined) {
    return { section: form(basis.controls, tooLarge({ scenario: record.study.scenario, seeds: basis.seeds })), packed };
  }
  const bare: Basis = { ...basis, obstacle, document: { ...basis.document, recordings: {} } };
  return { section: form(basis.controls, obstacle), packed: pack(bare) };
}

function basisOf({ study: { summary, result }, loaded, recipe, replayCommand }: RunRecord): Basis {
  const { options, stress } = recipe;
  const { seeds } = summary;
  const { engine } = result.summary;
  // A stress test takes its load from the scenario's own, so that is the one to change.
  const own = stress ? resolve(recipe.document, options) : loaded;
  return {
    document: portableOf(recipe.document, loaded, (document) => whatIfRun({ ...recipe, document, seeds: 1 })),
    options,
    stress,
    controls: controlsOf(own, options.set ?? {}),
    engine,
    seeds,
    command: `${replayCommand()}${seeds > 1 ? ` --seeds ${seeds}` : ""}`,
  };
}

/** What is left out of a report should not bear on the run. If it does, the page must not show figures. */
function obstacleOf(basis: Basis, scenario: Scenario): string | undefined {
  const again = new Problems().attempt(() => whatIfRun({ ...basis, seeds: 1, document: documentFrom(basis.document) }));
  const simulated = ({ inputs, warnings, expect, ...rest }: Scenario): string =>
    JSON.stringify(rest, (key, value) => (key === "specDigest" ? undefined : value));
  return again && simulated(again.scenario) === simulated(scenario)
    ? undefined
    : "it depends on parts of the manifests that a report leaves out";
}

function form(controls: Control[], obstacle: string | undefined): Html {
  const owners = [...new Set(controls.map(({ target }) => target))];
  const fieldsets = owners.map((owner) => {
    const fields = controls
      .filter(({ target }) => target === owner)
      .map(({ key, label, value, kind }) =>
        kind === "strategy"
          ? html`<label>${label}<select name="${key}">${STRATEGIES.map((name) => html`<option${name === value && " selected"}>${name}</option>`)}</select></label>`
          : html`<label>${label}<input name="${key}" value="${value}" autocomplete="off" autocapitalize="off"></label>`,
      );
    return html`<fieldset>${owners.length > 1 && html`<legend>${owner ?? "All targets"}</legend>`}${fields}</fieldset>`;
  });
  return section(
    "what-if",
    "What if",
    obstacle
      ? html`<p>The page cannot simulate this run, because ${obstacle}. The form gives the changed manifest and the command to run.</p>`
      : html`<p class="note">Change a setting, and this page simulates the run again and draws it over the original.</p>`,
    html`<form>${fieldsets}<div class="actions"><button type="submit">${obstacle ? "Show the command" : "Simulate"}</button>
<button type="reset">Reset</button><span id="status" class="note" role="status"></span></div></form>
<div id="answer"></div>`,
  );
}
