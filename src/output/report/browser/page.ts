// The script of every report: buttons that copy, and the values of the mark in a picture that is pointed at, tapped or in focus.
import { hit } from "./dom.js";
import { addListTools } from "./list.js";

const COPIED_MS = 1500;

document.addEventListener("click", async (event) => {
  const button = hit(event, "[data-copy]");
  const code = button?.nextElementSibling;
  if (!button || !code) return;
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // A page on plain HTTP or in a frame has no clipboard.
    getSelection()?.selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => button.replaceChildren("Copy"), COPIED_MS);
});

const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });
document.body.append(tip);

// Vega describes each mark for screen readers: with its `description`, or else with its fields.
const MARK = ".picture .role-mark:not(.mark-text) > [aria-label]";
/** A finger is less exact than a dot is small. */
const TAP_REACH_PIXELS = 24;
/** With more marks than this, Tab would take too long to leave the picture, so only the arrow keys move among them. */
const MOST_TAB_STOPS = 30;

function showTip(mark: Element | null | undefined): void {
  tip.hidden = !mark;
  if (!mark) return;
  const { right, bottom } = mark.getBoundingClientRect();
  tip.textContent = mark.getAttribute("aria-label")?.replaceAll("; ", "\n") ?? "";
  tip.style.left = `${scrollX + Math.max(0, Math.min(right + 4, document.documentElement.clientWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${scrollY + Math.min(bottom + 4, innerHeight - tip.offsetHeight - 4)}px`;
}

function marksIn(picture: Element | null): SVGElement[] {
  return Array.from(picture?.querySelectorAll<SVGElement>(MARK) ?? []);
}

function nearestMark(event: MouseEvent): Element | undefined {
  const reaches = marksIn(hit(event, ".picture")).map((mark) => {
    const { x, y, width, height } = mark.getBoundingClientRect();
    return { mark, pixels: Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY) };
  });
  return reaches.filter(({ pixels }) => pixels <= TAP_REACH_PIXELS).sort((a, b) => a.pixels - b.pixels)[0]?.mark;
}

for (const picture of Array.from(document.querySelectorAll(".picture"))) {
  const marks = marksIn(picture);
  for (const [index, mark] of marks.entries()) mark.tabIndex = index === 0 || marks.length <= MOST_TAB_STOPS ? 0 : -1;
}
document.addEventListener("pointermove", (event) => event.pointerType === "mouse" && showTip(hit(event, MARK)));
document.addEventListener("pointerup", (event) => showTip(hit(event, MARK) ?? nearestMark(event)));
document.addEventListener("keyup", (event) => showTip(event.key === "Escape" ? undefined : hit(event, MARK)));
document.addEventListener("keydown", (event) => {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  const marks = marksIn(hit(event, ".picture"));
  const index = marks.indexOf(event.target as SVGElement);
  if (!step || index < 0) return;
  event.preventDefault();
  marks[index + step]?.focus();
});

const list = document.getElementById("autoscalers");
if (list) addListTools(list);
