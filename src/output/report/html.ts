// HTML in which text stays text: whatever goes into a template is escaped, unless it is itself a template.

export class Html {
  constructor(readonly source: string) {}
}

export type Content = Html | string | number | false | undefined | Content[];

export function html(strings: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(strings.reduce((source, text, index) => source + sourceOf(contents[index - 1]) + text));
}

function sourceOf(content: Content): string {
  if (content instanceof Html) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === undefined) return "";
  return (
    String(content)
      .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
      // These would turn the rest of the line around.
      .replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd")
  );
}
