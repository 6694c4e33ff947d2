// Pointer, keys, buttons and links: the ways to move the cursor and the view.
import type { Cursor } from "./cursor.js";
import { byId, hit } from "./dom.js";
import type { Panels } from "./panels.js";

const LEAST_DRAG_PIXELS = 8;
/** A link to a moment shows at least this much on each side of it. */
const CONTEXT_SECONDS = 600;

export function addControls(panels: Panels, cursor: Cursor): void {
  const actions: Record<string, (() => void) | undefined> = {
    in: () => panels.zoom(0.5, cursor.inView),
    out: () => panels.zoom(2, cursor.inView),
    earlier: () => panels.pan(-0.5),
    later: () => panels.pan(0.5),
    all: () => panels.show(0, panels.chart.durationSeconds),
    unpin: () => cursor.unpin(),
  };
  const { element } = panels;
  element.addEventListener("keydown", (event) => {
    const keys: typeof actions = {
      ArrowLeft: event.shiftKey ? actions.earlier : () => cursor.step(-1),
      ArrowRight: event.shiftKey ? actions.later : () => cursor.step(1),
      Home: () => cursor.pin(panels.span.fromSeconds),
      End: () => cursor.pin(panels.span.toSeconds),
      Escape: actions.unpin,
      "+": actions.in,
      "=": actions.in,
      "-": actions.out,
      "0": actions.all,
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  // Two quick taps are a finger's way to step between decisions.
  let isMouse = true;
  element.addEventListener("pointerdown", ({ pointerType }) => {
    isMouse = pointerType === "mouse";
  });
  element.addEventListener("dblclick", () => isMouse && actions.all?.());
  element.addEventListener(
    "wheel",
    (event) => {
      // A plain wheel scrolls the page. A pinch on a touchpad arrives with Ctrl.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      panels.zoom(2 ** Math.max(-0.5, Math.min(0.5, event.deltaY / 100)), panels.secondsAt(event));
    },
    { passive: false },
  );
  document.addEventListener("click", (event) => {
    actions[hit(event, "[data-view]")?.dataset.view ?? ""]?.();
    const link = hit(event, "[data-seconds]");
    if (!link) return;
    const [from, to] = [Number(link.dataset.seconds), Number(link.dataset.until)];
    const margin = Math.max(CONTEXT_SECONDS, (to - from) / 2);
    panels.show(from - margin, to + margin);
    cursor.pin(from);
    // After the browser has followed the link, which takes the focus away.
    setTimeout(() => {
      element.focus({ preventScroll: true });
      panels.scrollTo(link.dataset.target);
    });
  });
  addDragging(panels, cursor);
}

function addDragging(panels: Panels, cursor: Cursor): void {
  const { element } = panels;
  const selection = byId("selection");
  let start: number | undefined;
  const dragged = (event: PointerEvent): [number, number] | undefined => {
    const end = panels.secondsAt(event);
    if (start === undefined || Math.abs(panels.pixelOf(end) - panels.pixelOf(start)) < LEAST_DRAG_PIXELS)
      return undefined;
    return [Math.min(start, end), Math.max(start, end)];
  };
  const finish = (): void => {
    start = undefined;
    selection.hidden = true;
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    start = panels.secondsAt(event);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!cursor.pinned) cursor.moveTo(panels.secondsAt(event));
    const [left, right] = dragged(event)?.map((seconds) => panels.pixelOf(seconds)) ?? [0, 0];
    selection.hidden = left === right;
    Object.assign(selection.style, { left: `${left}px`, width: `${right - left}px` });
  });
  element.addEventListener("pointerup", (event) => {
    const stretch = dragged(event);
    if (stretch) panels.show(...stretch);
    else if (start !== undefined) cursor.pin(start);
    finish();
  });
  element.addEventListener("pointercancel", finish);
}
