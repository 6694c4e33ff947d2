import * as vega from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import { textWidth } from "./text-width.js";
import { CONFIG, FONT_SIZE } from "./theme.js";

const SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json";

interface TextItem {
  fontSize?: number;
  fontWeight?: string | number;
}

/** Vega exports these, but its typings leave them out. */
const { textMetrics, resetSVGDefIds } = vega as unknown as {
  textMetrics: { width(item: TextItem, text: unknown): number };
  resetSVGDefIds(): void;
};

/** The chart with the shared look, as a file of its own. What it sets in its own `config` wins. */
export function themed(spec: TopLevelSpec): TopLevelSpec {
  const config = vega.mergeConfig(CONFIG as vega.Config, (spec.config ?? {}) as vega.Config) as TopLevelSpec["config"];
  return { $schema: SCHEMA, ...spec, config };
}

export async function svgOf(spec: TopLevelSpec): Promise<string> {
  textMetrics.width = (item: TextItem & { limit?: number }, text) =>
    Math.min(
      textWidth(String(text ?? ""), item.fontSize ?? FONT_SIZE, item.fontWeight === "bold"),
      // One more than the limit, so that Vega still sees that the text must be cut.
      item.limit ? item.limit + 1 : Infinity,
    );
  // Vega numbers its clip paths across charts, so the bytes would depend on what was drawn before.
  resetSVGDefIds();
  const view = new vega.View(vega.parse(compile(spec).spec), { renderer: "none" });
  try {
    // XML has no way to write these characters, and a name may hold them.
    return `${(await view.toSVG()).replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ")}\n`;
  } finally {
    view.finalize();
  }
}

/** An SVG that can share a page with others: its clip paths and gradients get ids of their own. */
export function withOwnIds(svg: string, prefix: string): string {
  return svg.replace(/(<(?:clipPath|linearGradient) id="|="url\(#)/g, `$1${prefix}-`);
}
