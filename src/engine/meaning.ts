/** What a figure of the summary or a column of the timeline stands for. Nothing else may read that from its name. */
export interface Meaning {
  /** `metric` is the unit of a metric's own target. */
  unit: "seconds" | "hours" | "share" | "rate" | "bytes" | "metric" | "count";
  /** For people. */
  label: string;
  better?: "lower" | "higher";
  /**
   * `fleet`: its size or cost, which more pods can only raise. `waiting`: it grows if the fleet falls behind.
   * `loss`: work that was lost or cut short. `backtest`: the model against a recording.
   */
  about?: "fleet" | "waiting" | "loss" | "backtest";
  /** A replay does not have it. */
  closedLoop?: boolean;
  /** What cutting work short does to it, so that a failure can be traced to the first such pod. */
  blames?: "killedPod" | "lostWork" | "stoppedPod" | "oomKill" | "restart";
  /** It counts a service's failed requests: those with this cause, or all. */
  failure?: "refused" | "stoppedPod" | "timedOut" | "cutOff" | "any";
  /** The figure that counts the same thing over the whole run. */
  total?: string;
}
