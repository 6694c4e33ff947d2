// A policy that the search tries, and the reasons for which it can be rejected.

import { formatFigure } from "../../../checks/judge.js";
import type { EngineCheck } from "../../../engine/result.js";
import type { Engine, Scenario } from "../../../engine/scenario.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { formatNumber, plural } from "../../../messages/format.js";
import type { Experiment } from "../../../trials/experiment.js";
import type { Trial } from "../../../trials/trial.js";

/** In the order in which a policy is checked. */
export const GUARD_NAMES = ["churn", "request", "evidence", "headroom", "stress", "plausible"] as const;
export type GuardName = (typeof GUARD_NAMES)[number];
/** These need runs of their own. The others judge the runs that there are. */
type ConditionName = "headroom" | "stress" | "plausible";

/** Judges a policy by its runs, beside those of the base on the same seeds. */
export type RunRule = (scenario: Scenario, trials: Trial[], base: Trial[]) => Rejection | undefined;

/** A circumstance in which a policy must pass too: more load, a stress test, or other values of the inputs. */
export interface Condition {
  guard: ConditionName;
  /** Ends a sentence, as "with 20% more load" does. */
  label: string;
  experiment: Experiment;
  /** The seeds that a finalist runs on. Any other policy runs on the first. */
  seeds: number[];
  /** A seed on which this policy fails too does not count. */
  excusedBy?: Settings;
}

export interface Candidate {
  /** Its place on each axis. The base, and a policy with a schedule, have none. */
  places: number[];
  settings: Settings;
  /** The runs that came to their end, by the seed's index. */
  trials: Trial[];
  rejected?: Rejection;
  /** It has been through lint, the guards and all the seeds of the search. */
  verified?: boolean;
  /** After a search with the batched engine: what decided whether it passes, and on how many seeds. */
  judged?: { engine: Engine; check?: EngineCheck; seeds: number };
}

export type Rejection =
  | { by: "invalid"; message: string }
  | { by: "expectation"; failure: string }
  /** With `engine`, only the batched engine says that it passes. `why` is the rest of a sentence that starts with the policy. */
  | { by: "engine" | "request" | "evidence"; why: string }
  /** It loses more work of this kind than today's policy, which loses `today` in a run. */
  | { by: "loss"; key: string; today: number }
  /** The means of the pods started, and the most that were allowed. */
  | { by: "churn"; started: number; today: number; most: number }
  | { by: ConditionName; condition: Condition; failure: string };

export function guardOf(rejection: Rejection | undefined): GuardName | undefined {
  return GUARD_NAMES.find((name) => name === rejection?.by);
}

/** The rest of a sentence that starts with the policy. */
export function describeRejection(rejection: Rejection): string {
  switch (rejection.by) {
    case "invalid":
      return `is invalid: ${rejection.message}`;
    case "expectation":
      return `fails ${rejection.failure}`;
    case "engine":
    case "request":
    case "evidence":
      return rejection.why;
    case "loss":
      return `has more ${rejection.key} than today's ${formatFigure(rejection.key, rejection.today)}`;
    case "churn":
      return `starts ${plural(rejection.started, "pod")}, against ${formatNumber(rejection.today)} today`;
    default:
      return `fails ${rejection.failure} ${rejection.condition.label}`;
  }
}
