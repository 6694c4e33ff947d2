// The pods that a policy would have asked for, where none are recorded. They serve only for a scenario's first guesses.

import { clamp } from "es-toolkit";
import { boundsOf } from "../engine/policy.js";
import type { Setup } from "../input/manifest/setup.js";
import { extentOf, mapped, type Series, valueAt, within } from "../input/recording/series.js";
import { isShared } from "../models/hpa/spec.js";
import type { Span } from "../sim/span.js";
import { maxOf } from "../sim/statistics.js";
import { NO_USAGE, type Pods, type Traffic, trafficReadBy } from "./history.js";

/** Kubernetes' default for how long a scale-down waits. */
const WINDOW_SECONDS = 300;

export function estimatedPods(setup: Setup, traffic: Traffic, depth: Series, asked: Span): Pods | undefined {
  const span = within(extentOf(depth), asked);
  if (!span) return undefined;
  const { policy, object } = setup.autoscaler;
  const { minReplicas, maxReplicas } = boundsOf(policy);
  const own = setup.metrics.map((each) => trafficReadBy(each, traffic));
  const wanted = mapped(depth, (_, seconds) =>
    maxOf(
      setup.metrics.map(({ measure, target, metric }, index) =>
        measure && measure !== "arrivalRate" && isShared(metric.spec)
          ? Math.ceil(valueAt(own[index]?.[measure], seconds) / target)
          : 0,
      ),
      valueAt(depth, seconds) > 0 ? 1 : 0,
    ),
  );
  const windowSeconds = policy.hpa ? (policy.hpa.behavior?.scaleDown.stabilizationWindowSeconds ?? WINDOW_SECONDS) : 0;
  const steps = Math.ceil(windowSeconds / depth.stepSeconds);
  // Pods take about a step to start, so a depth counts from the next one.
  const replicas = mapped(wanted, (_, __, index) =>
    clamp(
      maxOf(wanted.values.subarray(Math.max(0, index - 1 - steps), Math.max(1, index)), 0),
      minReplicas,
      maxReplicas,
    ),
  );
  return {
    span,
    namespace: object.namespace,
    replicas,
    scrapeSeconds: depth.stepSeconds,
    hpa: { targets: [], status: [] },
    seen: new Map(),
    usage: NO_USAGE,
    startupSeconds: [],
  };
}
