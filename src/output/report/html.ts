// HTML in which text stays text: whatever goes into a template is escaped, unless it is itself a template.

import type { html } from "hono/html";
import { REVERSING } from "../../messages/text.js";

export { html, raw } from "hono/html";

export type Html = ReturnType<typeof html>;
export type Content = Html | string | number | false | undefined | Content[];

/** The markup, without the characters that would turn the rest of a line around. */
export function sourceOf(markup: Html): string {
  return String(markup).replace(REVERSING, "\ufffd");
}
