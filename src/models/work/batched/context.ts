import type { WorkerSettings } from "../settings.js";
import type { StationContext } from "../station.js";
import type { NodeShares } from "./node-shares.js";
import type { Passages } from "./passages.js";
import type { ExactTwin } from "./pilot-run.js";

export interface BatchedContext extends Pick<StationContext, "kernel" | "seed" | "streamPrefix" | "endSeconds"> {
  /** Those of the targets that take its work. */
  workers: WorkerSettings[];
  twin: ExactTwin;
  /** It is the same for two stages only if their twins and their work times are. */
  twinId: string;
  /** As in the scenario. */
  rough: boolean;
  /** How many arrivals come at once, as when each completion of an earlier stage makes several. */
  clump: number;
  /** Whether its metrics sample nothing but the work that pods have done, and that no more often than the syncs. */
  samplesOnlyUse: boolean;
  /** Unset if pods cannot want more CPU than their node has. */
  nodes?: NodeShares;
  /** Where the samples for the end-to-end latency go. Unset in a run with one stage. */
  passages?: Passages;
}
