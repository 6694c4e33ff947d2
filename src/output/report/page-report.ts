// report.html for the commands that weigh many runs.

import { comparePanels } from "../chart/compare.js";
import { withOwnIds } from "../chart/render.js";
import { clockNote } from "../chart/stack.js";
import { packTimeline } from "./data.js";
import { DATA_BUDGET, dataScript, documentOf, script } from "./document.js";
import { type Html, html, raw } from "./html.js";
import type { Page, Section } from "./page.js";
import {
  caveats,
  copyable,
  header,
  inputSection,
  prose,
  section,
  table,
  tiles,
  timelineFrame,
  warningSection,
} from "./parts.js";

/** `pictures` holds the SVG of each section that has a chart, and then that of its narrow form. */
export function pageReport(page: Page, pictures: Map<Section, string[]>): string {
  const { command, name, tone, figures, sections, warnings, inputs } = page;
  const [first = "", ...lines] = page.verdict;
  // The name stands just above it.
  const headline = first.startsWith(`${name}: `)
    ? first.slice(name.length + 2).replace(/^./, (letter) => letter.toUpperCase())
    : first;
  const live = sections.find(({ runs }) => runs);
  const chart = live?.runs && comparePanels(live.runs);
  const parts = sections.map((each, index) => {
    const { title, text = [], code } = each;
    const svgs = pictures.get(each) ?? [];
    return section(
      each === live ? "timeline" : `section-${index + 1}`,
      title,
      text.map((paragraph) => html`<p>${prose(paragraph)}</p>`),
      each.table && table(each.table, title, each.stacked, each.markedRow),
      chart && each === live
        ? timelineFrame(clockNote(chart))
        : svgs.map((svg, size) =>
            picture(title, withOwnIds(svg, `s${index}-${size}`), svgs.length > 1 && [" wide", " narrow"][size]),
          ),
      code && copyable(code, each),
    );
  });
  const details = [lines.map((line) => html`<p>${prose(line)}</p>`), caveats(inputs, warnings)];
  const body = [
    header(`hpa-sim ${command}`, name, tone, headline, details, page.indexed),
    tiles(figures),
    parts,
    page.method !== undefined &&
      page.method.length > 0 &&
      section(
        "method",
        "How this was worked out",
        page.method.map((line) => html`<p>${prose(line)}</p>`),
      ),
    warningSection(warnings),
    inputSection(inputs),
  ];
  const timeline = chart && [dataScript("timeline-data", packTimeline(chart, DATA_BUDGET)), script("timeline")];
  return documentOf(page.command, `${name}: hpa-sim ${command}`, body, [script("page"), timeline]);
}

function picture(title: string, svg: string, size: string | false): Html {
  const width = /^<svg[^>]* width="(\d+)/.exec(svg)?.[1] ?? 0;
  return html`<div class="picture scroll${size}" style="--width: ${width}" tabindex="0" role="group" aria-label="${title}">${raw(svg)}</div>`;
}
