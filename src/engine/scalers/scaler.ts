import type { Decision } from "../../models/hpa/decision.js";
import type { MetricFeed } from "../../models/metrics/feed.js";
import type { Workload } from "../../models/pods/workload.js";
import type { Policy } from "../policy.js";
import type { World } from "../world.js";

/** Runs one kind of policy on one workload. */
export interface Scaler {
  /** Called at each of the HPA's syncs, whether or not the policy has an HPA. */
  sync(): Decision;
  /** Puts another version of the policy in force. */
  adopt(policy: Policy): void;
  /** What it saw of a metric at the last sync, or for a total that it did not ask for, would have seen. */
  seenValue(name: string, decision: Decision | undefined): number;
}

export interface ScalerContext {
  world: World;
  name: string;
  workload: Workload;
  feeds: Map<string, MetricFeed>;
  /** Whether its pods were at work before the run began. */
  wasActive: boolean;
  onTriggerFailure: (name: string, why: string, fallingBack: boolean) => void;
}
