// What is at risk in an autoscaler, whether that is serious enough to rank it first, and the words for it.
import { formatDuration, plural, roundShare } from "../../messages/format.js";
import { tidy } from "../../sim/statistics.js";
import type { PulledRecording } from "./pull.js";

export interface Risk {
  /** The last two come from the calibrated model, and the others from the recording itself. */
  kind: "atMax" | "metricFailed" | "failedRequests" | "restarts" | "flapping" | "killedWork" | "failsObjectives";
  /** Seconds for the first two kinds, and otherwise a count. */
  amount: number;
  /** Of the time, or of the work. */
  share: number | null;
  serious: boolean;
}

const DAY = 86_400;

/** A state is serious if it lasted this share of the recording, or this long. */
const SERIOUS_SHARE = 0.02;

const SERIOUS_SECONDS = 1800;

const SERIOUS_FLAPS_A_DAY = 12;

const FEWEST_SERIOUS_FLAPS = 3;

const SERIOUS_FAILURE_SHARE = 0.001;

export function recordedRisks({ risks, span }: Pick<PulledRecording, "risks" | "span">): Risk[] {
  const seconds = span.toSeconds - span.fromSeconds;
  const lasted = (kind: Risk["kind"], amount: number | null): Risk => {
    const share = tidy(Math.min(1, (amount ?? 0) / seconds));
    return { kind, amount: amount ?? 0, share, serious: share >= SERIOUS_SHARE || (amount ?? 0) >= SERIOUS_SECONDS };
  };
  const failed = risks.failedRequests ?? 0;
  const failedShare = risks.requests ? tidy(Math.min(1, failed / risks.requests)) : null;
  const seriousFlaps = Math.max(FEWEST_SERIOUS_FLAPS, (SERIOUS_FLAPS_A_DAY * seconds) / DAY);
  const all: Risk[] = [
    lasted("atMax", risks.secondsAtMax),
    lasted("metricFailed", risks.secondsMetricFailed),
    {
      kind: "failedRequests",
      amount: failed,
      share: failedShare,
      serious: (failedShare ?? 0) >= SERIOUS_FAILURE_SHARE,
    },
    { kind: "flapping", amount: risks.flaps, share: null, serious: risks.flaps >= seriousFlaps },
    // A restart has many causes that have nothing to do with scaling.
    { kind: "restarts", amount: risks.restarts ?? 0, share: null, serious: false },
  ];
  return all.filter(({ amount }) => amount > 0);
}

export function riskText({ kind, amount, share }: Risk): string {
  const part = (of: string): string => (share && share >= 0.0005 ? ` (${roundShare(share)}${of})` : "");
  switch (kind) {
    case "atMax":
      return `at its maximum for ${formatDuration(amount)}${part(" of the time")}`;
    case "metricFailed":
      return `a metric failed for ${formatDuration(amount)}${part(" of the time")}`;
    case "failedRequests":
      return `${plural(amount, "request")} failed${part("")}`;
    case "restarts":
      return plural(amount, "container restart");
    case "flapping":
      return `${plural(amount, "scale-up")} within 5m of a scale-down`;
    case "killedWork":
      return `scale-downs kill about ${plural(amount, "job")} in the model`;
    case "failsObjectives":
      return `it fails ${plural(amount, "objective")} in the model`;
  }
}
