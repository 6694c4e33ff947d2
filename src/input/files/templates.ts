// Recognizes text that a tool has to render before it is YAML, or before it has its values.

export type TemplateTool = "helm" | "jinja" | "ytt" | "envsubst" | "tokens";

const MARKS: [TemplateTool, RegExp][] = [
  [
    "helm",
    /^[^#\n]*?(?<mark>\{\{-?\s*(?:\.|\$|if\b|range\b|with\b|end\b|include\b|template\b|toYaml\b|define\b|\/\*))/dm,
  ],
  ["jinja", /^[^#\n]*?(?<mark>\{%|(?<!\$)\{\{\s*\w)/dm],
  ["ytt", /(?<mark>#@ ?(?:load\(|data[./]|overlay\/|if |for |def ))/d],
  // Terraform, ERB, and the tokens that CI systems replace.
  ["tokens", /(?<mark>%\{|<%|(?:: +|- )(?:#\{[\w.-]+\}|%\w+%|@[\w.]+@))/d],
  ["envsubst", /^[^#\n]*?(?<mark>\$[{(]?[A-Za-z_])/dm],
];

/** The tool whose marks the text has, and where the first one is. Marks alone prove nothing: a query can hold them too. */
export function templateIn(text: string): { tool: TemplateTool; offset: number } | undefined {
  for (const [tool, pattern] of MARKS) {
    const offset = pattern.exec(text)?.indices?.groups?.mark?.[0];
    if (offset !== undefined) return { tool, offset };
  }
  return undefined;
}

/** The text with what is inside quotes blanked. Marks there are valid YAML, and so are not why a parser failed. */
export function outsideQuotes(text: string): string {
  return text.replace(/"[^"\n]*"|'[^'\n]*'/g, (quoted) => " ".repeat(quoted.length));
}

/** `$MAX`, `${MAX}`, `$(MAX)`, `<max>`, `__MAX__`, `%MAX%`, `@max@` or `MAX_REPLICAS`. */
export function isPlaceholder(text: string): boolean {
  return /\$[{(]{0,2}\w|^<.+>$|^(__|%|@).+\1$|^[A-Z]+(_[A-Z]+)+$/.test(text);
}
