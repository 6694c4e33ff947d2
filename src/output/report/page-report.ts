// report.html for the commands that weigh many runs.
import { comparePanels } from "../chart/compare.js";
import { withOwnIds } from "../chart/render.js";
import { clockNote } from "../chart/stack.js";
import { packTimeline } from "./data.js";
import { DATA_BUDGET, dataScript, documentOf, script } from "./document.js";
import { Html, html } from "./html.js";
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

/** `pictures` holds the SVG of each section that has a chart. */
export function pageReport(page: Page, pictures: Map<Section, string>): string {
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
    const svg = pictures.get(each);
    return section(
      each === live ? "timeline" : `section-${index + 1}`,
      title,
      text.map((paragraph) => html`<p>${prose(paragraph)}</p>`),
      each.table && table(each.table, title, each.stacked),
      chart && each === live ? timelineFrame(clockNote(chart)) : svg && picture(each, withOwnIds(svg, `s${index}`)),
      code && copyable(code, each),
    );
  });
  const details = [lines.map((line) => html`<p>${prose(line)}</p>`), caveats(inputs, warnings)];
  const body = [
    header(`hpa-sim ${command}`, name, tone, headline, details),
    tiles(figures),
    parts,
    warningSection(warnings),
    inputSection(inputs),
  ];
  const timeline = chart && [dataScript("timeline-data", packTimeline(chart, DATA_BUDGET)), script("timeline")];
  return documentOf(page.command, `${name}: hpa-sim ${command}`, body, [script("page"), timeline]);
}

function picture({ title, chart }: Section, svg: string): Html {
  const width = /^<svg[^>]* width="(\d+)/.exec(svg)?.[1] ?? 0;
  // A heat map's shades and the figures on them are chosen for a light ground, so it keeps one.
  const source = JSON.stringify(chart?.spec);
  const light = source.includes('"rect"') && /"(color|fill)":\{"field"/.test(source);
  return html`<div class="picture scroll${light && " light"}" style="--width: ${width}" tabindex="0" role="group" aria-label="${title}">${new Html(svg)}</div>`;
}
