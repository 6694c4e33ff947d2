// What is at risk in an autoscaler, and whether that is serious enough to rank it first.
import { tidy } from "../../sim/statistics.js";
import type { PulledRecording } from "../pull/pull.js";
import type { Tuning } from "../tune/tuning.js";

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

export function recordedRisks({ risks }: Pick<PulledRecording, "risks">, seconds: number): Risk[] {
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

export function modelledRisks({ today }: Tuning, objectivesStated: boolean): Risk[] {
  const killed = Math.round(today.figures["work.interrupted"] ?? 0);
  const failed = objectivesStated ? today.expectations.filter(({ passed }) => !passed).length : 0;
  const all: Risk[] = [
    { kind: "killedWork", amount: killed, share: tidy(killed / (today.figures["work.arrived"] || 1)), serious: true },
    { kind: "failsObjectives", amount: failed, share: null, serious: true },
  ];
  return all.filter(({ amount }) => amount > 0);
}
