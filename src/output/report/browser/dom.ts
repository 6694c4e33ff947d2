import { type Content, html, sourceOf } from "../html.js";

export function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The report has no #${id}.`);
  return element;
}

export function fill(element: HTMLElement, content: Content): void {
  element.innerHTML = sourceOf(html`${content}`);
}

/** The element that matches the selector, at or around where an event happened. */
export function hit({ target }: Event, selector: string): HTMLElement | null {
  return target instanceof Element ? target.closest<HTMLElement>(selector) : null;
}
