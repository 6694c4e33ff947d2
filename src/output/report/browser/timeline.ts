// The script of a report that has panels over time.
import type { TimelineData } from "../data.js";
import { unpack } from "../pack.js";
import { keepInAddress } from "./address.js";
import { addControls } from "./controls.js";
import { Cursor } from "./cursor.js";
import { byId } from "./dom.js";
import { Simulator } from "./engine.js";
import { Panels } from "./panels.js";
import { addWhatIf } from "./what-if.js";

const { chart, thinning, run } = unpack<TimelineData>(byId("timeline-data").textContent ?? "");
const panels = new Panels(chart);
panels.thinning = thinning;
const cursor = new Cursor(panels, run);
addControls(panels, cursor);
keepInAddress(panels, cursor);

if (run) {
  const basis = byId("what-if-data").textContent ?? "";
  panels.pods = run.pods;
  addWhatIf(basis, run.figures, panels, cursor);
  // If this fails, the report goes on with what the file holds.
  if (!run.complete) restore(basis, run.fingerprint).catch(() => {});
}

/** A long run's syncs do not all fit in the file, but simulating it again brings them back. */
async function restore(basis: string, fingerprint: string): Promise<void> {
  const engine = new Simulator();
  const full = await engine.call("restore", basis, fingerprint);
  if (!full) return engine.stop();
  panels.chart = full.chart;
  panels.thinning = undefined;
  panels.pods = { records: full.pods, complete: true };
  cursor.original = engine;
  if (cursor.pinnedSeconds !== undefined) cursor.moveTo(cursor.pinnedSeconds);
  await panels.draw();
}
