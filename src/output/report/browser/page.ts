// The script of every report: buttons that copy, and the values of the mark under the pointer in a picture.
import { hit } from "./dom.js";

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
document.addEventListener("pointermove", (event) => {
  // Vega describes each mark for screen readers, with the fields of its tooltip.
  const label = hit(event, ".picture .role-mark > [aria-label]")?.getAttribute("aria-label");
  tip.hidden = !label;
  if (!label) return;
  tip.textContent = label.replaceAll("; ", "\n");
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
});
