// What each ready-made stress test does, in shares of the scenario's own peak.
import { formatDuration } from "../../messages/format.js";

export const STRESS_NAMES = ["step", "ramp", "burst", "idle", "outage", "deploy", "slow-pods"] as const;
export type StressName = (typeof STRESS_NAMES)[number];

/** The quiet level, as a share of the peak. */
const QUIET = 0.25;
export const SLOW_START_FACTOR = 3;

export interface Stress {
  what: string;
  /** The load as a share of the peak, written as a scenario writes a term of a signal. */
  term: object;
  /** The share of the peak that the fleet is sized for at the start. */
  initial: number;
  /** With true, there is no load at all. */
  idle?: boolean;
  endsQuiet?: boolean;
  /** As a scenario writes one. */
  event?: object;
}

/** `unit` is the length of each of its phases, in seconds. */
export function stressOf(name: StressName, unit: number): Stress {
  const steps = (...points: [number, number][]): object => ({
    points: Object.fromEntries([[0, QUIET], ...points].map(([at, value]) => [`${at * unit}s`, value])),
  });
  const climb = { term: { ramp: { at: unit, for: 3 * unit, from: QUIET, to: 1 } }, initial: QUIET };
  switch (name) {
    case "step":
      return { what: "a quarter of the peak, then the peak at once", term: steps([1, 1]), initial: QUIET };
    case "ramp":
      return { what: `a climb from a quarter of the peak to the peak in ${formatDuration(3 * unit)}`, ...climb };
    case "burst":
      return {
        what: `twice the peak for ${formatDuration(unit / 2)}, then silence`,
        term: steps([1, 2], [1.5, 0]),
        initial: QUIET,
        endsQuiet: true,
      };
    case "idle":
      return {
        what: "a fleet sized for the peak, and no load at all",
        term: { constant: 0 },
        initial: 1,
        idle: true,
        endsQuiet: true,
      };
    case "outage":
      return {
        what: `every metric fails for ${formatDuration(unit)} in the middle of a climb`,
        ...climb,
        event: { at: 2 * unit, for: unit, metricOutage: { as: "error" } },
      };
    case "deploy":
      return {
        what: "a rolling update at the peak",
        term: { constant: 1 },
        initial: 1,
        event: { at: 2 * unit, rollout: true },
      };
    case "slow-pods":
      return { what: `the climb, with pods that take ${SLOW_START_FACTOR} times as long to start`, ...climb };
  }
}
