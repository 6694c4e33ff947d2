import { Phase } from "../phase.js";
import type { Node, NodePool, Tenant } from "./pool.js";

const RETRY_SECONDS = 10;
/** cluster-autoscaler's `max-pod-eviction-time`. Karpenter never gives up. */
const MOST_EVICTION_SECONDS = 120;

/** Closes a node and evicts its pods, as fast as their disruption budgets allow. */
export function drain(pool: NodePool, node: Node, onFailure: () => void): void {
  const { autoscaler, maxGraceSeconds } = pool.settings;
  const tenants = [...node.tenants.values()];
  pool.cordon(node);

  const evict = (tenant: Tenant, waitedSeconds: number): void => {
    const { pod, workload } = tenant;
    if (node.state !== "draining" || pod.deleting) return;
    if (pod.state !== "ready" || workload.disruptionsAllowed() > 0) {
      workload.evict(pod, "node-scale-down", maxGraceSeconds);
    } else if (autoscaler === "karpenter" || waitedSeconds + RETRY_SECONDS < MOST_EVICTION_SECONDS) {
      pool.kernel.after(RETRY_SECONDS, Phase.podChange, () => evict(tenant, waitedSeconds + RETRY_SECONDS));
    } else {
      pool.uncordon(node);
      onFailure();
    }
  };
  for (const tenant of tenants) {
    if (!tenant.pod.deleting) evict(tenant, 0);
    else if (maxGraceSeconds !== undefined) tenant.workload.pods.killAfter(tenant.pod, maxGraceSeconds);
  }
}
