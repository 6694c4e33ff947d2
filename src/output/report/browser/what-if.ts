// Sends the form to a worker, and shows what comes back beside the original.
import { formatShare } from "../../../engine/format.js";
import { figureText, labelOf } from "../figures.js";
import { type Content, html } from "../html.js";
import { badge, copyable, table } from "../parts.js";
import type { Cursor } from "./cursor.js";
import { byId, fill } from "./dom.js";
import { Engine } from "./engine.js";
import type { Panels } from "./panels.js";
import type { WhatIfResult } from "./worker.js";

type Figures = Record<string, number | null>;

export function addWhatIf(packed: string, original: Figures, panels: Panels, cursor: Cursor): void {
  const section = byId("what-if");
  const form = section.querySelector("form") as HTMLFormElement;
  let engine: Engine | undefined;
  const show = (status: string, content: Content, answer?: WhatIfResult): void => {
    byId("status").textContent = status;
    fill(byId("answer"), content);
    section.classList.toggle("answered", answer !== undefined);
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
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    engine?.stop();
    cursor.whatIf = undefined;
    byId("status").textContent = "Simulating…";
    try {
      engine = new Engine();
      const values = Array.from(form.querySelectorAll("input"), ({ value }) => value);
      const answer = await engine.call("whatIf", packed, values);
      show(answer.run ? "Done." : "Not simulated.", answerHtml(answer, original), answer);
    } catch (error) {
      show("Not simulated.", html`<p class="problem" role="alert">${(error as Error).message}</p>`);
    }
  });
}

function answerHtml({ changed, run, tooLarge, notes, manifests, command }: WhatIfResult, original: Figures): Content {
  const checks = run?.checks.map(
    ({ text, passed, outcome }) =>
      html`<li>${badge(passed)}<div><code>${text}</code><p class="note">${outcome}</p></div></li>`,
  );
  return [
    tooLarge && html`<p>This is too large to simulate in the page: ${tooLarge}. Run the command below.</p>`,
    run &&
      (changed
        ? html`<p>It is drawn over the original in <a href="#timeline">the timeline</a>.</p>`
        : html`<p>Nothing is changed.</p>`),
    notes.map((note) => html`<p>${note}</p>`),
    run && table([["Figure", "Original", "What if", "Change"], ...figureRows(original, run.figures)], "What if"),
    checks && checks.length > 0 && html`<h3>Expectations, with the change</h3><ul class="findings">${checks}</ul>`,
    manifests.length > 0 && [html`<h3>The changed manifest</h3>`, copyable(manifests.join("---\n"))],
    html`<h3>The same on the command line</h3>`,
    copyable(command),
  ];
}

function figureRows(original: Figures, changed: Figures): string[][] {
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
