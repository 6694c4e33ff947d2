// What a run costs: at the scenario's prices, or else at list prices.
import type { Cluster, Price, Target } from "../../engine/scenario.js";
import { hasRequests } from "../../models/pods/settings.js";
import type { Context } from "./context.js";
import type { ScenarioData } from "./schema.js";

/** OpenCost's defaults (opencost/opencost, configs/default.json), in US dollars. */
const LIST = { vcpuHour: 0.031611, gibHour: 0.004237 };
const FREE = { podHour: 0, vcpuHour: 0, gibHour: 0, nodeHour: 0 };

/** Undefined if no price is stated and the size of some pod is not known. */
export function priceOf(
  { price }: ScenarioData,
  { nodes }: Cluster,
  targets: Target[],
  context: Context,
): Price | undefined {
  const field = context.root.get("price");
  if (price) {
    context.recordStated(field);
    if (price.nodeHour && !nodes) {
      const hint = "Add cluster.nodes, or give a price for a pod, or for vCPU and GiB.";
      context.problems.error(
        "invalid-value",
        "There are no nodes to put a price on.",
        hint,
        field.get("nodeHour").place,
      );
    }
    return { ...FREE, ...price };
  }
  if (!targets.every(({ workload }) => hasRequests(workload))) return undefined;
  context.record("price", `list prices: $${LIST.vcpuHour} a vCPU-hour, $${LIST.gibHour} a GiB-hour`, "default");
  if (!nodes) return { ...FREE, ...LIST };
  const { cpuMillicores, memoryBytes } = nodes.capacity;
  const nodeHour = (LIST.vcpuHour * cpuMillicores) / 1000 + (LIST.gibHour * memoryBytes) / 2 ** 30;
  return { ...FREE, ...LIST, nodeHour, nodesCoverPods: true };
}

/** Saved results keep their inputs and not their scenario, so this is read from those. */
export function hasListPrices(inputs: { key: string; origin: string }[]): boolean {
  return inputs.some(({ key, origin }) => key === "price" && origin === "default");
}
