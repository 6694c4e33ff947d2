// What a workload's own series show, with no model: its risks, and other plain facts.

import { boundsOf, metricsOf } from "../../engine/policy.js";
import { type Series, secondsWhere } from "../../input/recording/series.js";
import { formatQuantity } from "../../input/units.js";
import { formatNumber, memoryText, plural } from "../../messages/format.js";
import { isGuaranteed } from "../../models/pods/template.js";
import { DAY } from "../../sim/span.js";
import { maxOf, quantile } from "../../sim/statistics.js";
import { risksOf } from "./counts.js";
import { lasted, type Risk, recordedRisks } from "./risk.js";
import { heldByMemory, isThrottled, saturationOf, surgesOf, wantedAtMax } from "./strain.js";
import type { Track } from "./track.js";

export interface Finding {
  kind: "neverScales" | "cpuRequestUnused" | "memoryRequestUnused" | "memoryAboveTarget" | "lint";
  text: string;
}

/** Surges that saturate the pods are serious if they come this often, however short they are. */
const SURGE_EVERY_SECONDS = 3 * DAY;
const PINNED_SHARE = 0.25;
/** A request is far above the use if no more than this share of it is used. */
const UNUSED = 0.6;

export function risksIn(track: Track): Risk[] {
  const { scenario, target, container, memoryMax } = track;
  const { durationSeconds } = scenario;
  const time = (series: Series | undefined, holds: (value: number, seconds: number) => boolean): number =>
    series ? Math.min(durationSeconds, secondsWhere(series, holds)) : 0;
  const limited = time(saturationOf(track), (isOn, seconds) => isOn > 0 || isThrottled(track, seconds));
  const atLimit = lasted("atCpuLimit", limited, durationSeconds);
  const pinned = lasted("pinnedByMemory", time(heldByMemory(track)?.pods, Number.isFinite), durationSeconds);
  const request = (container?.requestsMilli.memory || Infinity) / 1000;
  const own: Risk[] = [
    { ...pinned, serious: (pinned.share ?? 0) >= PINNED_SHARE },
    { ...atLimit, serious: atLimit.serious || surgesOf(track).length * SURGE_EVERY_SECONDS >= durationSeconds },
    lasted("aboveMemoryRequest", track.recorded ? time(memoryMax, (bytes) => bytes > request) : 0, durationSeconds),
  ];
  const counted = recordedRisks({
    risks: risksOf(track, target.policy),
    span: { fromSeconds: 0, toSeconds: durationSeconds },
  });
  // After a spike, the scale-down window holds a fleet at a maximum that it no longer needs.
  const isOnlyHeld =
    metricsOf(target.policy).every(({ name }) => track.seen.has(name)) && wantedAtMax(track).length === 0;
  return [
    ...own.filter(({ amount }) => amount > 0),
    ...counted.map((risk) => (risk.kind === "atMax" && isOnlyHeld ? { ...risk, serious: false } : risk)),
  ];
}

export function findingsIn(track: Track): Finding[] {
  const { replicas, cores, memoryMax, container, target } = track;
  const { minReplicas, maxReplicas } = boundsOf(target.policy);
  const findings: Finding[] = [];
  if (maxOf(replicas.values) <= minReplicas && minReplicas < maxReplicas)
    findings.push({ kind: "neverScales", text: `It never left its minimum of ${plural(minReplicas, "pod")}.` });
  const held = heldByMemory(track);
  const seen = held && track.seen.get(held.metric.name);
  if (held && seen && held.pods.values.some(Number.isFinite)) {
    const amount = (value: number): string =>
      held.metric.targetType === "Utilization" ? `${formatNumber(value)}%` : memoryText(value);
    const needed = Math.max(minReplicas, Math.ceil(quantile(held.others.values, 0.99)));
    const text = `Memory stays near ${amount(quantile(seen.values, 0.5))} against a target of ${amount(held.metric.targetMilli / 1000)}, and holds ${plural(quantile(held.pods.values, 0.5), "pod")} where the load asks for ${needed}.`;
    findings.push({ kind: "memoryAboveTarget", text });
  }
  const { cpu = 0, memory = 0 } = container?.requestsMilli ?? {};
  const why = isGuaranteed(target.workload.template)
    ? " The pod is Guaranteed, so that can fall only together with its limit."
    : "";
  const millicores = 1000 * quantile(cores?.values ?? [], 0.95);
  if (millicores <= UNUSED * cpu) {
    const text = `For 95% of the time, a pod used at most ${Math.round(millicores)}m of its CPU request of ${cpu}m.${why}`;
    findings.push({ kind: "cpuRequestUnused", text });
  }
  const bytes = maxOf(memoryMax?.values ?? []);
  if (bytes > 0 && 1000 * bytes <= UNUSED * memory) {
    const text = `No pod used more than ${memoryText(bytes)} of its memory request of ${formatQuantity(memory)}.${why}`;
    findings.push({ kind: "memoryRequestUnused", text });
  }
  return findings;
}
