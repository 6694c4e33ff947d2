// The recording beside the model, before and after.

import type { Mark } from "../../engine/result.js";
import { formatDuration } from "../../messages/format.js";
import { seriesPanel } from "../../output/chart/backtest-panels.js";
import type { Panel } from "../../output/chart/panel.js";
import { stackedSpec } from "../../output/chart/stack.js";
import { COLOURS } from "../../output/chart/theme.js";
import type { Section } from "../../output/report/page.js";
import { maxOf, meanOfKnown, minOf } from "../../sim/statistics.js";
import type { Pair } from "./comparison.js";
import type { Calibrated } from "./findings.js";
import type { Run } from "./runs.js";

const PHONE_WIDTH = 290;

/** A section for each piece that was run. */
export function comparisonCharts({ recordings, runs }: Calibrated): Section[] {
  const pieces = recordings.flatMap(({ loaded, pieces: own }) =>
    own.map((piece) => ({ ...piece, name: loaded.scenario.name })),
  );
  return pieces.map(({ name, fromSeconds, toSeconds, firstHeldBin, comparison: { scenario, bins } }, piece) => {
    const seconds = Array.from({ length: bins.count }, (_, bin) => bins.fromSeconds + bin * bins.binSeconds);
    const panels = runs.after[0].pairs[piece].flatMap(({ series, recorded }: Pair, index): Panel[] => {
      if (!series) return [];
      const across = (some: Run[], pick: (values: number[]) => number): number[] =>
        seconds.map((_, bin) => {
          const values = some.map(({ pairs }) => pairs[piece][index].simulated[bin]).filter(Number.isFinite);
          return values.length > 0 ? pick(values) : Number.NaN;
        });
      return [
        {
          ...seriesPanel(series),
          series: [
            {
              label: "range after",
              colour: COLOURS.sky,
              style: "band",
              seconds,
              values: across(runs.after, minOf),
              upper: across(runs.after, maxOf),
            },
            {
              label: "before",
              colour: COLOURS.orange,
              style: "thin",
              seconds,
              values: across(runs.before, meanOfKnown),
              mayOverflow: true,
            },
            { label: "after", colour: COLOURS.blue, style: "line", seconds, values: across(runs.after, meanOfKnown) },
            { label: "recorded", colour: COLOURS.ink, style: "dotted", seconds, values: recorded },
          ],
        },
      ];
    });
    const { durationSeconds, startEpochSeconds } = scenario;
    const marks: Mark[] =
      firstHeldBin < bins.count
        ? [{ seconds: seconds[firstHeldBin], untilSeconds: durationSeconds, by: "heldBack", text: "held back" }]
        : [];
    const chart = { durationSeconds, startEpochSeconds, panels, marks };
    const note = `Each step is the mean over ${formatDuration(bins.binSeconds)}.`;
    const part = `: ${name}, ${formatDuration(fromSeconds)} to ${formatDuration(toSeconds)}`;
    return {
      title: `The model and the recording${pieces.length > 1 ? part : ""}`,
      chart: {
        file: piece === 0 ? "calibrate" : undefined,
        spec: stackedSpec(chart, name, [note]),
        narrowSpec: stackedSpec(chart, name, [note], PHONE_WIDTH),
      },
    };
  });
}
