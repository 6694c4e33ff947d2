// The outputs that need Vega. It is slow to load, so this file is imported only when one of them is wanted.

import type { TopLevelSpec } from "vega-lite";
import { svgOf, themed } from "./chart/render.js";
import { runPanels } from "./chart/run-panels.js";
import { stackedSpec } from "./chart/stack.js";
import type { Contents } from "./files/folder.js";
import type { Output } from "./files/outputs.js";
import type { Page, Section } from "./report/page.js";
import { pageReport } from "./report/page-report.js";
import { runReport } from "./report/run-report.js";
import type { RunRecord } from "./run/record.js";
import { headlineOf, verdictOf } from "./words/run-verdict.js";

/** The charts and report of one run, by file name. */
export async function runPictures(record: RunRecord, outputs: Output[]): Promise<Record<string, Contents>> {
  const { scenario, result } = record.study;
  const chart = runPanels(scenario, result);
  // The PNG renderer never gives its memory back, so the report is made first.
  const report = outputs.includes("report") && { "report.html": runReport(record, chart) };
  const files: Record<string, Contents> = {};
  if (outputs.includes("chart") || outputs.includes("png")) {
    // The chart shows the first seed, so its words are that seed's too.
    const { summary } = result;
    const shown =
      summary.mode === "replay" ? ["replicas", "pods", "backtest"] : ["replicas", "pods", "work", "wait", "backtest"];
    const lines = verdictOf(summary).flatMap(([label, text]) => (shown.includes(label) ? [`${label}: ${text}`] : []));
    const spec = themed(stackedSpec(chart, headlineOf(summary), lines));
    Object.assign(files, await chartFiles("chart", spec, await svgOf(spec), outputs));
  }
  return { ...files, ...report };
}

/** The charts and report of a page, by file name. */
export async function pagePictures(page: Page, outputs: Output[]): Promise<Record<string, Contents>> {
  const files: Record<string, Contents> = {};
  const pictures = new Map<Section, string[]>();
  for (const section of page.sections) {
    const { chart } = section;
    if (!chart || !(chart.file || outputs.includes("report"))) continue;
    const spec = themed(chart.spec);
    const svg = await svgOf(spec);
    const narrow = outputs.includes("report") && chart.narrowSpec;
    pictures.set(section, narrow ? [svg, await svgOf(themed(narrow))] : [svg]);
    if (chart.file) Object.assign(files, await chartFiles(chart.file, spec, svg, outputs));
  }
  if (outputs.includes("report")) files["report.html"] = pageReport(page, pictures);
  return files;
}

async function chartFiles(
  name: string,
  spec: TopLevelSpec,
  svg: string,
  outputs: Output[],
): Promise<Record<string, Contents>> {
  return {
    ...(outputs.includes("chart") && { [`${name}.svg`]: svg, [`${name}.vl.json`]: `${JSON.stringify(spec)}\n` }),
    ...(outputs.includes("png") && { [`${name}.png`]: await (await import("./chart/png.js")).pngOf(svg) }),
  };
}
