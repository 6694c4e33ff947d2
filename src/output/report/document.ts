import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { once } from "es-toolkit";
import { VERSION } from "../../engine/version.js";
import { type Content, type Html, html, raw, sourceOf } from "./html.js";
import { STYLE } from "./style.js";

/** The browser itself refuses any request. Vega compiles its expressions, and so needs `unsafe-eval`. */
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; worker-src blob:; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; form-action 'none'";

/** In characters. With the scripts, which take about 1.4 MB, a report stays under 3 MB. */
export const DATA_BUDGET = 1_500_000;

/** One file that needs nothing else. */
export function documentOf(command: string, title: string, body: Content, scripts: Content = []): string {
  return sourceOf(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="hpa-sim ${command}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${raw(POLICY)}">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${raw(STYLE)}${raw(chartFonts())}</style>
</head>
<body>
<main>
${body}</main>
<footer>Simulated by hpa-sim ${VERSION}. This file works offline and sends nothing anywhere.</footer>
${scripts}</body>
</html>
`);
}

/** A chart's layout holds only in a font of Helvetica's widths, which many machines lack. */
const chartFonts = once((): string =>
  [400, 700]
    .map((weight) => {
      const file = createRequire(import.meta.url).resolve(`@fontsource/arimo/files/arimo-latin-${weight}-normal.woff2`);
      return `\n@font-face { font-family: Arimo; font-weight: ${weight}; src: url(data:font/woff2;base64,${readFileSync(file, "base64")}) }`;
    })
    .join(""),
);

/** One of the bundles that scripts/bundle-report.mjs makes. The worker's is compressed text, for the page to start. */
export function script(name: "page" | "timeline" | "worker"): Html {
  // The path holds from src/ and from dist/ alike.
  const source = raw(readFileSync(new URL(`../../../dist/browser/${name}.js`, import.meta.url), "utf8"));
  return name === "worker" ? dataScript(name, source) : html`<script>${source}</script>\n`;
}

export function dataScript(id: string, contents: Content): Html {
  return html`<script id="${id}" type="text/plain">${contents}</script>\n`;
}
