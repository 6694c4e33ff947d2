// The pieces that all reports share. They use no Node API, so the page can make them too.

import { attempt } from "es-toolkit";
import type { InputRecord } from "../../engine/scenario.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { formatPlace } from "../../messages/problems.js";
import { maxOf, sum } from "../../sim/statistics.js";
import { type Content, type Html, html } from "./html.js";
import type { Page, Section } from "./page.js";

const TONE_SIGNS = { pass: "✓ ", warn: "⚠ ", fail: "✗ ", neutral: "" };
/** In characters. A longer value would break inside a word in a phone's tile. */
const LONG_VALUE = 10;
/** In characters: about what a phone shows of a row. */
const NARROW_ROW = 44;
const NUMERIC = /^[-+−<>≥≤]?\s?\d[\d.,±%/×x\sdhms()+-]*$/;

/** Our messages set code in backticks, as a terminal must. */
export function prose(text = ""): Content {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

export function section(id: string, title: string, ...contents: Content[]): Html {
  return html`<section id="${id}"><h2>${title}</h2>${contents}</section>\n`;
}

export function header(
  kind: string,
  name: string,
  tone: Page["tone"],
  headline: string,
  details: Content,
  indexed = false,
): Html {
  return html`<header><p class="kind">${indexed && html`<a href="../index.html">← All reports</a> · `}${kind}</p><h1>${name}</h1>
<div id="verdict" class="verdict ${tone}"><p class="headline">${TONE_SIGNS[tone]}${headline}</p>${details}</div></header>\n`;
}

export function tiles(figures: Page["figures"]): Content {
  const each = figures.map(
    ({ label, value, detail, tone }) =>
      html`<div><dt>${label}${tone && [" ", badge(tone === "pass")]}</dt><dd class="value${value.length > LONG_VALUE && " long"}">${value}</dd>${detail && html`<dd class="detail">${detail}</dd>`}</div>`,
  );
  return figures.length > 0 && html`<dl id="figures" class="tiles">${each}</dl>\n`;
}

/** The first row is the header. A column of numbers is set to the right. */
export function table(
  [head = [], ...rows]: Content[][],
  label: string,
  stacked = isWide([head, ...rows]),
  markedRow?: number,
): Html {
  const numeric = head.map((_, column) => {
    const cells = rows.map((row) => row[column]).filter((cell) => cell && cell !== "-");
    return column > 0 && cells.length > 0 && cells.every((cell) => typeof cell === "string" && NUMERIC.test(cell));
  });
  const classOf = (column: number): Content => numeric[column] && html` class="number"`;
  const labelOf = (column: number): Content => stacked && html` data-label="${head[column]}"`;
  const body = rows.map(
    (row, index) =>
      html`<tr${index + 1 === markedRow && html` class="marked"`}>${row.map((cell, column) => html`<td${classOf(column)}${labelOf(column)}>${cell}</td>`)}</tr>\n`,
  );
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${label}"><table${stacked && html` class="stacked"`}>
<thead><tr>${head.map((cell, column) => html`<th scope="col"${classOf(column)}>${cell}</th>`)}</tr></thead>
<tbody>${body}</tbody></table></div>`;
}

/** A header can wrap between its words, but a row reads badly if its cells do. */
function isWide([head, ...rows]: Content[][]): boolean {
  const widths = head.map((title, column) =>
    maxOf(
      [...String(title).split(" "), ...rows.map((row) => row[column])].map((cell) =>
        typeof cell === "string" ? cell.length : 8,
      ),
    ),
  );
  return head.length > 2 && sum(widths) + head.length > NARROW_ROW;
}

export function copyable(
  text: string,
  { changedLines = [], caution }: Pick<Section, "changedLines" | "caution"> = {},
): Html {
  const lines = text
    .split(/(?<=\n)/)
    .map((line, index) => (changedLines.includes(index) ? html`<mark>${line}</mark>` : line));
  const warning = caution && html`<p class="problem">${prose(caution)}</p>`;
  const button = !caution && html`<button type="button" data-copy>Copy</button>`;
  return html`${warning}<div class="code">${button}<pre>${lines}</pre></div>`;
}

export function badge(passed: boolean): Html {
  return passed ? html`<span class="badge pass">✓ pass</span>` : html`<span class="badge fail">✗ fail</span>`;
}

/** The line itself is left out: a report is passed around, and a manifest's line may hold a password. */
export function diagnosticList(diagnostics: Diagnostic[]): Html {
  const items = diagnostics.map(
    ({ severity, code, message, hint, at }) =>
      html`<li><span class="badge ${severity}">${severity}</span><div>${prose(message)}
<p class="note">${prose(hint)} <code>[${code}]</code>${at && html` · ${formatPlace(at)}`}</p></div></li>\n`,
  );
  return html`<ul class="findings">${items}</ul>`;
}

export function warningSection(warnings: Diagnostic[]): Content {
  return warnings.length > 0 && section("warnings", "Warnings", diagnosticList(warnings));
}

/** Says beside the verdict what it rests on. */
export function caveats(inputs: InputRecord[], warnings: Diagnostic[]): Content {
  const guesses = inputs.filter(({ guess }) => guess).map(({ key }) => key);
  const count = warnings.filter(({ severity }) => severity !== "note").length;
  const named = `${guesses.slice(0, 4).join(", ")}${guesses.length > 4 ? " and more" : ""}`;
  const parts = [
    guesses.length > 0 &&
      html`This rests on <a href="#inputs">${plural(guesses.length, "guessed input")}</a>: ${named}. `,
    count > 0 && html`It comes with <a href="#warnings">${plural(count, "warning")}</a>.`,
  ];
  return parts.some(Boolean) && html`<p class="note">${parts}</p>`;
}

export function inputSection(inputs: InputRecord[]): Content {
  const rows = inputs
    .toSorted((a, b) => Number(b.guess ?? false) - Number(a.guess ?? false))
    .map(({ key, value, origin, guess }) => [
      html`<code>${key}</code>`,
      html`<span class="wraps">${withoutBrackets(value)}</span>`,
      html`${origin}${guess && html` <span class="badge warning">guess</span>`}`,
    ]);
  const note =
    inputs.some(({ guess }) => guess) &&
    html`<p class="note">A guess is a value that nobody has confirmed, and that the result depends on.</p>`;
  return (
    rows.length > 0 && section("inputs", "Inputs", note, table([["Input", "Value", "From"], ...rows], "Inputs", false))
  );
}

/** An input that is a list or a mapping is recorded as JSON. */
function withoutBrackets(value: string): string {
  const wordsOf = (data: unknown, isInner: boolean): string => {
    if (typeof data !== "object" || data === null) return String(data);
    const text = Array.isArray(data)
      ? data.map((item) => wordsOf(item, false)).join("; ")
      : Object.entries(data)
          .map(([key, item]) => `${key} ${wordsOf(item, true)}`)
          .join(", ");
    return isInner ? `(${text})` : text;
  };
  const [error, data] = /^[[{]/.test(value) ? attempt(() => JSON.parse(value)) : [true];
  return error ? value : wordsOf(data, false) || "none";
}

/** The frame that the page's script draws the panels into. */
export function timelineFrame(note: string): Html {
  const button = (action: string, text: string): Html =>
    html`<button type="button" data-view="${action}">${text}</button>`;
  return html`<p class="note">${note}</p>
<noscript><p>The panels need JavaScript. The same chart is in chart.svg.</p></noscript>
<div class="tools">${[
    button("in", "Zoom in"),
    button("out", "Zoom out"),
    button("earlier", "Earlier"),
    button("later", "Later"),
    button("all", "Show all"),
  ]}<button type="button" id="unpin" data-view="unpin" hidden>Unpin</button><output id="span"></output></div>
<p id="coarse" class="note problem" hidden></p>
<div id="panels" tabindex="0" role="application" aria-label="Panels over time" aria-describedby="keys">
<div id="drawings"></div><div id="selection" hidden></div><div id="cursor" hidden></div></div>
<div id="readout" aria-live="polite"><p class="note">Point at a moment to see what happened then. Click or tap to pin it, and drag to zoom.</p></div>
<p id="keys" class="note">Keys: <kbd>←</kbd> <kbd>→</kbd> move the cursor, and with <kbd>Shift</kbd> the view. <kbd>+</kbd> <kbd>−</kbd> zoom. <kbd>0</kbd> shows all, and <kbd>Esc</kbd> unpins the cursor.</p>`;
}
