// Keeps the zoom and the pinned moment in the page's address, so that a link shows another reader the same view.
import type { Cursor } from "./cursor.js";
import { byId } from "./dom.js";
import type { Panels } from "./panels.js";

/** Browsers limit how often a page may change its address. */
const SETTLE_MS = 200;

export function keepInAddress(panels: Panels, cursor: Cursor): void {
  const stated = (): (number | undefined)[] => {
    const parts = new URLSearchParams(location.hash.slice(1));
    return ["from", "to", "at"].map((key) => [Number.parseFloat(parts.get(key) ?? "")].find(Number.isFinite));
  };
  const read = (): void => {
    const [from, to, at] = stated();
    if (from !== undefined && to !== undefined) panels.show(from, to);
    if (at !== undefined) cursor.pin(at);
    if ((from ?? at) !== undefined) byId("timeline").scrollIntoView();
  };
  const write = (): void => {
    const { span, spanSeconds, chart } = panels;
    const parts = [
      ...(spanSeconds < chart.durationSeconds ? [`from=${span.fromSeconds}`, `to=${span.toSeconds}`] : []),
      ...(cursor.pinnedSeconds === undefined ? [] : [`at=${Math.ceil(cursor.pinnedSeconds * 1000) / 1000}`]),
    ];
    // With nothing to say, it leaves a link to a section alone.
    if (parts.length > 0 || stated().some((value) => value !== undefined))
      history.replaceState(null, "", `#${parts.join("&") || "timeline"}`);
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  cursor.onChange = () => {
    clearTimeout(timer);
    timer = setTimeout(write, SETTLE_MS);
  };
  addEventListener("hashchange", read);
  read();
}
