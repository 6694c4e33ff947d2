// Sends the form to a worker, and shows what comes back beside the original.
import { formatShare } from "../../../engine/format.js";
import type { Figure } from "../figures.js";
import { type Content, html } from "../html.js";
import { badge, copyable, table } from "../parts.js";
import type { Cursor } from "./cursor.js";
import { byId, fill } from "./dom.js";
import { Engine } from "./engine.js";
import type { Panels } from "./panels.js";
import type { Answer } from "./worker.js";

export function addWhatIf(packed: string, original: Figure[], panels: Panels, cursor: Cursor): void {
  const section = byId("what-if");
  const form = section.querySelector("form") as HTMLFormElement;
  let engine: Engine | undefined;
  const show = (status: string, content: Content, answer?: Answer): void => {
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

function answerHtml({ changed, run, tooLarge, notes, manifests, command }: Answer, original: Figure[]): Content {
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

function figureRows(original: Figure[], changed: Figure[]): string[][] {
  return original.flatMap(({ key, label, amount, value }) => {
    const other = changed.find((figure) => figure.key === key);
    if (!other || (!amount && !other.amount)) return [];
    const growth = amount && other.amount !== null ? other.amount / amount - 1 : 0;
    return [
      [
        label,
        value,
        other.value,
        other.value === value || growth === 0 ? "" : `${growth > 0 ? "+" : ""}${formatShare(growth)}`,
      ],
    ];
  });
}
