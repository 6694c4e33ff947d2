// The recommended policy beside today's, on the same traffic.

import type { TopLevelSpec } from "vega-lite";
import type { Section } from "../../output/report/page.js";
import { onEngine } from "../../trials/engines/search.js";
import type { Runner } from "../../trials/runner.js";
import type { Variants } from "../../trials/variants.js";
import type { Tuning } from "./result.js";

const WIDTHS = { wide: 900, narrow: 290 };

/** Undefined unless a change is recommended. */
export async function overTimeChart(tuning: Tuning, variants: Variants, runner: Runner): Promise<Section["chart"]> {
  const { outcome, best, engine, name, seed, waitingChecked, interrupted } = tuning;
  if (outcome !== "change" || !best || interrupted) return undefined;
  const runs = await Promise.all(
    Object.entries({ today: {}, recommended: best.settings }).map(async ([label, settings]) => {
      const scenario = onEngine({ ...variants.with(settings), expect: [] }, engine);
      const { result } = await runner.run({ scenario, seedIndex: 0, keep: "timeline" });
      return result ? [{ label, scenario, result }] : [];
    }),
  );
  if (runs.flat().length < 2) return undefined;
  const [{ comparePanels }, { stackedSpec }] = await Promise.all([
    import("../../output/chart/compare.js"),
    import("../../output/chart/stack.js"),
  ]);
  const chart = comparePanels(runs.flat());
  // Nothing is claimed of waits that no recording could check.
  const panels = chart.panels.filter(
    ({ id }) => /^(load|replicas|vcpu)\b/.test(id) || (waitingChecked && /^(wait|failed)\b/.test(id)),
  );
  const specOf = (width: number): TopLevelSpec =>
    stackedSpec({ ...chart, panels }, name, [`Simulated, on seed ${seed}.`], width);
  return { spec: specOf(WIDTHS.wide), narrowSpec: specOf(WIDTHS.narrow) };
}
