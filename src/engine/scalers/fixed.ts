import type { Decision } from "../../models/hpa/decision.js";
import type { Scaler, ScalerContext } from "./scaler.js";

/** A workload with no autoscaler. Only a scripted event changes its count. */
export class FixedScaler implements Scaler {
  constructor(private readonly context: ScalerContext) {}

  sync(): Decision {
    const { world, workload } = this.context;
    const current = workload.replicas.value;
    const conditions = { AbleToScale: "SucceededGetScale" } as const;
    return { seconds: world.kernel.nowSeconds, path: "fixed", current, proposals: [], desired: current, conditions };
  }

  // It has no manifest that an event could edit.
  adopt(): void {}

  seenValue(): number {
    return Number.NaN;
  }
}
