// Whether a change is in force, and since when, by the settings that the source has recorded.

import type { Setup } from "../../input/manifest/setup.js";
import { within } from "../../input/recording/series.js";
import { Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import type { History, PolicyHistory } from "../../sources/history.js";
import { seriesFor } from "../../sources/hpa-status.js";
import { policyOf, recordedTargets, trackerOn } from "../../sources/policy.js";

export type Shipping =
  | { state: "notShipped" }
  /** `unseen`: no recorded setting tells the two policies apart. `other`: neither of them runs. */
  | { state: "shipped" | "unseen" | "other"; span: Span; wasUndone?: boolean };

/** A rollout, and the autoscaler's first moves after it, belong to neither policy. */
const SETTLING_SECONDS = 600;

export function shippingOf(history: History, old: Setup, shipped: Setup): Shipping {
  const { span } = history;
  const [before, after] = [policyUnder(history, old, shipped), policyUnder(history, shipped, old)];
  const settled = ({ fromSeconds, toSeconds }: Span): Span => ({
    fromSeconds: fromSeconds > span.fromSeconds ? Math.min(toSeconds, fromSeconds + SETTLING_SECONDS) : fromSeconds,
    toSeconds,
  });
  if (
    after.matchesManifest === null ||
    (after.matchesManifest && before.matchesManifest && within(before.span, after.span))
  )
    return { state: "unseen", span: settled(after.span) };
  if (after.matchesManifest)
    return { state: "shipped", span: settled(after.span), wasUndone: after.span.toSeconds < span.toSeconds };
  if (before.matchesManifest && before.span.toSeconds === span.toSeconds) return { state: "notShipped" };
  return {
    state: "other",
    span: settled({ ...span, fromSeconds: after.changes.at(-1)?.atSeconds ?? span.fromSeconds }),
  };
}

/** Beside what `pull` compares, the requests and the metrics in which it differs from the other policy count. */
function policyUnder({ hpa, usage, replicas, span }: History, own: Setup, other: Setup): PolicyHistory {
  const track = trackerOn(replicas);
  const requests = (own.workload?.spec.template.containers ?? []).flatMap(({ name: container, requestsMilli }) => {
    const others = other.workload?.spec.template.containers.find(({ name }) => name === container)?.requestsMilli;
    return (["cpu", "memory"] as const).flatMap((resource) => {
      const series = (resource === "cpu" ? usage.requests : usage.memoryRequests).get(container);
      const wanted = requestsMilli[resource];
      return wanted !== undefined && wanted !== others?.[resource]
        ? track({ setting: `${resource}Request`, container }, series, wanted / 1000)
        : [];
    });
  });
  const absent = other.metrics.filter(
    ({ metric: { spec } }) => spec.resource && !own.metrics.some(({ metric }) => metric.spec.name === spec.name),
  );
  const gone = (hpa.targets.length > 0 ? absent : []).flatMap(({ metric: { spec } }) =>
    track(
      { setting: "target", metric: spec.name },
      recordedTargets(seriesFor(hpa.targets, spec, other), hpa, replicas),
      0,
    ),
  );
  return policyOf(own, hpa, usage, replicas, span, new Problems(), [...requests, ...gone]);
}
