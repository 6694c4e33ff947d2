// What a workload did, as series by their role. The files beside this one each estimate one quantity from it.

import type { Span } from "../../sim/span.js";
import type { Series } from "./series.js";

/** Any series may be missing. The three flows are rates a second. */
export interface Recording {
  span: Span;
  replicas?: Series;
  ready?: Series;
  arrivals?: Series;
  completions?: Series;
  backlog?: Series;
  visible?: Series;
  inFlight?: Series;
  /** The mean, or else the median. */
  latency?: Series;
  /** Over all pods. */
  cores?: Series;
  /** Those of a Kafka topic, whose backlog also holds what was done since the last commit. */
  partitions?: number;
}

/** `measured` is false for a figure that rests on a guess, or on too little data. */
export interface Estimate {
  value: number;
  measured: boolean;
}

/** The pods that took work: the ready ones, where those are recorded. */
export function podsOf<T extends Pick<Recording, "replicas" | "ready">>({
  ready,
  replicas,
}: T): Series | T["replicas"] {
  return ready ?? replicas;
}
