// Sends the form to a worker, and shows what comes back beside the original.
import { formatShare, plural } from "../../../messages/format.js";
import { checkItem } from "../checks.js";
import { figureText, labelOf } from "../figures.js";
import { type Content, html } from "../html.js";
import { copyable, diagnosticList, prose, table } from "../parts.js";
import type { Cursor } from "./cursor.js";
import { byId, fill } from "./dom.js";
import { Simulator } from "./engine.js";
import type { Panels } from "./panels.js";
import type { KeyFigures, WhatIfResult } from "./worker.js";

export function addWhatIf(packed: string, original: KeyFigures, panels: Panels, cursor: Cursor): void {
  const section = byId("what-if");
  const form = section.querySelector("form") as HTMLFormElement;
  let engine: Simulator | undefined;
  const show = (status: string, content: Content, answer?: WhatIfResult): void => {
    byId("status").textContent = status;
    fill(byId("answer"), content);
    section.classList.toggle("answered", answer !== undefined);
    section.classList.remove("stale");
    const overlay = answer?.changed ? answer.run?.chart : undefined;
    cursor.whatIf = overlay && engine;
    if (cursor.seconds !== undefined) cursor.moveTo(cursor.seconds);
    if (overlay === panels.overlay) return;
    panels.overlay = overlay;
    panels.draw();
  };
  form.addEventListener("reset", () => {
    engine?.stop();
    show("", []);
  });
  form.addEventListener("input", () => {
    if (byId("status").textContent === "") return;
    // An answer that is still on its way would be taken for that of the new entries.
    if (!cursor.whatIf) engine?.stop();
    byId("status").textContent = "The fields have changed, so the answer is out of date.";
    section.classList.add("stale");
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    engine?.stop();
    cursor.whatIf = undefined;
    byId("status").textContent = "Simulating…";
    try {
      engine = new Simulator();
      const values = Array.from(form.querySelectorAll<HTMLInputElement>("input, select"), ({ value }) => value);
      const answer = await engine.call("whatIf", packed, values);
      show(answer.run ? "Done." : "Not simulated.", answerHtml(answer, original), answer);
    } catch (error) {
      show("Not simulated.", html`<p class="problem" role="alert">${(error as Error).message}</p>`);
    }
  });
}

function answerHtml(answer: WhatIfResult, original: KeyFigures): Content {
  const { changed, run, obstacle, notes, warnings, manifests, command } = answer;
  return [
    obstacle && html`<p>The page cannot simulate this, because ${obstacle}. Run the command below.</p>`,
    notes.map((note) => html`<p>${prose(note)}</p>`),
    run && runHtml(run, original, changed),
    warnings.length > 0 && html`<h3>New warnings</h3>${diagnosticList(warnings)}`,
    manifests.map(({ text, changedLines, redacted, file }) => {
      const caution = `This copy has only the fields that the simulation reads, so do not apply it. Make the marked changes in ${file}.`;
      return [
        html`<h3>The changed manifest, from ${file}</h3>`,
        copyable(text, { changedLines, caution: redacted ? caution : undefined }),
      ];
    }),
    html`<h3>The same on the command line</h3>`,
    copyable(command),
  ];
}

function runHtml(run: NonNullable<WhatIfResult["run"]>, original: KeyFigures, changed: boolean): Content {
  const { chart, figures, checks, engine, otherEngine } = run;
  const failed = checks.filter(({ passed }) => !passed).length;
  const verdict =
    failed > 0
      ? `With the change, ${failed} of ${plural(checks.length, "expectation")} failed.`
      : checks.length > 0 && "With the change, every expectation passes.";
  const engines = otherEngine?.original
    ? `The ${engine} engine ran this. It also ran the original again, so the first column can differ from the rest of the report.`
    : `The ${engine} engine ran this, and the other engine ran the original. The engines can differ widely, so the change in the table may not be yours. The command below settles it.`;
  const rows = figureRows(otherEngine?.original ?? original, figures);
  return [
    changed
      ? html`<p><strong>${verdict}</strong> The result is drawn over the original in <a href="#timeline">the timeline</a>.</p>`
      : html`<p>Nothing is changed.</p>`,
    otherEngine && html`<p>${engines}</p>`,
    table([["Figure", "Original", "What if", "Change"], ...rows], "What if"),
    checks.length > 0 &&
      html`<h3>Expectations, with the change</h3><ul class="findings">${checks.map((check) => checkItem(check, chart))}</ul>`,
  ];
}

function figureRows(original: KeyFigures, changed: KeyFigures): string[][] {
  return Object.entries(original).flatMap(([key, before]) => {
    const after = changed[key];
    if (!before && !after) return [];
    return [[labelOf(key), figureText(key, before), figureText(key, after), changeText(key, before, after)]];
  });
}

function changeText(key: string, before: number | null, after: number | null): string {
  if (before === null || after === null) return "-";
  if (figureText(key, before) === figureText(key, after)) return "same";
  const sign = after > before ? "+" : "-";
  return `${sign}${figureText(key, Math.abs(after - before))}${before ? ` (${sign}${formatShare(Math.abs(after / before - 1))})` : ""}`;
}
