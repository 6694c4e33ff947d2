// The stretches of a long recording that say most about a model: those in which the autoscaler had most to do.

import type { Scenario } from "../../engine/scenario.js";
import type { Span } from "../../sim/span.js";
import { mean } from "../../sim/statistics.js";
import { byMeasure, chooseStretches } from "../../trials/stretches/choose.js";
import type { StartedStretch } from "../../trials/stretches/cut.js";
import { readAt, type Samples } from "./comparison.js";

/** Each stretch has a cost of its own to start, so less time than this is cut into only two. */
const FOR_FOUR_SECONDS = 8 * 3600;

/** Stretches that last `totalSeconds` together, and do not overlap. The last is the one to hold back. */
export function busiestStretches(durationSeconds: number, samples: Map<string, Samples>, totalSeconds: number): Span[] {
  const measures = [riseOf, levelOf, riseOf, riseOf].slice(0, totalSeconds < FOR_FOUR_SECONDS ? 2 : 4);
  const lengthSeconds = 60 * Math.floor(totalSeconds / measures.length / 60);
  const frame = { durationSeconds, lengthSeconds, stepSeconds: 60 * Math.ceil(lengthSeconds / 4 / 60) };
  const { seconds, values } = samples.get("replicas") ?? [...samples.values()][0] ?? { seconds: [], values: [] };
  // The start of a stretch is not compared, since the run has yet to settle. A gap counts against it.
  const criteria = measures.map((measure) => {
    const ofKnown = (within: number[]): number => {
      const known = within.filter(Number.isFinite);
      return known.length > 0 ? (measure(known) * known.length) / within.length : 0;
    };
    return byMeasure(seconds, values, ofKnown, settlingSeconds(lengthSeconds));
  });
  return chooseStretches(frame, criteria);
}

/** Rises show how fast the system responds. */
function riseOf(values: number[]): number {
  let [rise, lowest] = [0, Infinity];
  for (const value of values.map(Math.log1p))
    [rise, lowest] = [Math.max(rise, value - lowest), Math.min(lowest, value)];
  return rise + 1e-3;
}

/** The busiest time shows its limits. */
function levelOf(values: number[]): number {
  return mean(values);
}

export function settlingSeconds(stretchSeconds: number): number {
  return 60 * Math.round(Math.min(15, stretchSeconds / 5 / 60));
}

/** It starts on the recorded pods and backlog. Targets get equal shares. */
export function startedAsRecorded(
  { targets, stages }: Scenario,
  samples: Map<string, Samples>,
  stretch: Span,
): StartedStretch {
  const shares = (series: Samples | undefined, among: unknown[]): (number | undefined)[] => {
    const value = series ? readAt(series.seconds, series.values, stretch.fromSeconds, true) : Number.NaN;
    return among.map(() => (Number.isNaN(value) ? undefined : Math.max(0, Math.round(value / among.length))));
  };
  return {
    ...stretch,
    replicas: shares(samples.get("replicas") ?? samples.get("ready"), targets),
    backlogs: shares(samples.get("backlog") ?? samples.get("visible"), stages),
  };
}
