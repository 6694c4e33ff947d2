// What is at risk in an autoscaler, whether that is serious enough to come first, and the words for it.

import { formatDuration, plural, roundShare } from "../../messages/format.js";
import type { Span } from "../../sim/span.js";
import { DAY } from "../../sim/span.js";
import { tidy } from "../../sim/statistics.js";
import type { Risks } from "./counts.js";

type LastingKind = "atMax" | "atCpuLimit" | "pinnedByMemory" | "aboveMemoryRequest" | "metricFailed";

export interface Change {
  /** As `--set` takes it. */
  key: string;
  /** Null if it is not known, or not set. */
  from: unknown;
  to: unknown;
}

export interface Risk {
  /** The last two come only from a model. */
  kind: LastingKind | "oomKilled" | "failedRequests" | "restarts" | "flapping" | "killedWork" | "failsObjectives";
  /** Seconds for a lasting kind, and otherwise a count. */
  amount: number;
  /** Of the time, or of the work. */
  share: number | null;
  serious: boolean;
  /** The price is that of this fix alone, and null if it is not known. */
  fix?: { changes: Change[]; costPerMonth: number | null };
}

/** A state is serious if it lasted this share of the recording, or this long. */
export const SERIOUS_SHARE = 0.02;
const SERIOUS_SECONDS = 1800;
const SERIOUS_FLAPS_A_DAY = 12;
const FEWEST_SERIOUS_FLAPS = 3;
const SERIOUS_FAILURE_SHARE = 0.001;

export function lasted(kind: LastingKind, amount: number, ofSeconds: number): Risk {
  const share = tidy(Math.min(1, amount / ofSeconds));
  return { kind, amount, share, serious: share >= SERIOUS_SHARE || amount >= SERIOUS_SECONDS };
}

export function recordedRisks({ risks, span }: { risks: Risks; span: Span }): Risk[] {
  const seconds = span.toSeconds - span.fromSeconds;
  const [failed, flaps] = [risks.failedRequests ?? 0, risks.flaps ?? 0];
  const failedShare = risks.requests ? tidy(Math.min(1, failed / risks.requests)) : null;
  const seriousFlaps = Math.max(FEWEST_SERIOUS_FLAPS, (SERIOUS_FLAPS_A_DAY * seconds) / DAY);
  const all: Risk[] = [
    lasted("atMax", risks.secondsAtMax ?? 0, seconds),
    lasted("metricFailed", risks.secondsMetricFailed ?? 0, seconds),
    {
      kind: "failedRequests",
      amount: failed,
      share: failedShare,
      serious: (failedShare ?? 0) >= SERIOUS_FAILURE_SHARE,
    },
    { kind: "oomKilled", amount: risks.oomKilled ?? 0, share: null, serious: true },
    { kind: "flapping", amount: flaps, share: null, serious: flaps >= seriousFlaps },
    // A restart has many causes that have nothing to do with scaling.
    { kind: "restarts", amount: risks.restarts ?? 0, share: null, serious: false },
  ];
  return all.filter(({ amount }) => amount > 0);
}

export function riskText({ kind, amount, share }: Risk): string {
  const part = (of: string): string => (share && share >= 0.0005 ? ` (${roundShare(share)}${of})` : "");
  const time = `for ${formatDuration(amount < 3600 ? amount : 60 * Math.round(amount / 60))}${part(" of the time")}`;
  switch (kind) {
    case "atMax":
      return `at its maximum ${time}`;
    case "atCpuLimit":
      return `at its CPU limit ${time}`;
    case "pinnedByMemory":
      return `held up by its memory metric ${time}`;
    case "aboveMemoryRequest":
      return `above its memory request ${time}`;
    case "metricFailed":
      return `a metric failed ${time}`;
    case "oomKilled":
      return plural(amount, "OOM kill");
    case "failedRequests":
      return `${plural(amount, "request")} failed${part("")}`;
    case "restarts":
      return plural(amount, "container restart");
    case "flapping":
      return `${plural(amount, "scale-up")} within 5m of a scale-down`;
    case "killedWork":
      return `scale-downs kill about ${plural(amount, "job")}${part("")} in the model`;
    case "failsObjectives":
      return `it fails ${plural(amount, "objective")} in the model`;
  }
}
