// An HPA's events, from `kubectl describe`, `kubectl get events` or Event objects.
import { withBareAddresses } from "../manifest/credentials.js";
import type { KubeObject } from "../manifest/objects.js";
import { AGE } from "./lines.js";
import type { HpaEvent } from "./types.js";

/** `hpa` is the name of the HPA that it is about, where the event itself says. */
export interface FoundEvent {
  event: HpaEvent;
  hpa?: string;
  namespace?: string;
}

const EVENT = /^(?![#{[])(.*?)\b(Normal|Warning) ([A-Z]\w+) (.*)$/;
const AFTER_REASON = new RegExp(
  String.raw`^(?:(${AGE})(?: \(x(\d+) over \S+\))? )?(?:horizontal-pod-autoscaler |horizontalpodautoscaler\S*?/(\S+) )?(.*)$`,
  "i",
);
const FIRST_AGE = new RegExp(String.raw`(?:^| )(${AGE})(?: \(x(\d+) over \S+\))? `);
// Before Kubernetes 1.8: FirstSeen, LastSeen, Count and From come first.
const OLD_START = new RegExp(String.raw`^${AGE} (${AGE}) (\d+) `);

export function parseEvent(text: string): FoundEvent | undefined {
  const [, before, type, reason, after] = EVENT.exec(text) ?? [];
  if (!type || !/horizontal-?pod-?autoscaler/i.test(text)) return undefined;
  const [, age, count, hpa, message] = AFTER_REASON.exec(after) ?? [];
  const [, firstAge, firstCount] = OLD_START.exec(before) ?? FIRST_AGE.exec(before) ?? [];
  return {
    hpa,
    namespace: /^[a-z][a-z\d-]*(?= )/.exec(before)?.[0],
    event: {
      type,
      reason,
      age: age ?? firstAge ?? null,
      count: Number(count ?? firstCount ?? 1),
      message: withBareAddresses(message),
    },
  };
}

/** The controller's messages with nothing around them. One may be wrapped over several lines. */
export function bareErrorsIn(lines: string[]): FoundEvent[] {
  const alone = lines.filter(failedMetricIn);
  return (alone.length > 0 ? alone : [lines.join(" ").trim()].filter(failedMetricIn)).map((text) => ({
    event: {
      type: "Warning",
      reason: /\bFailed[A-Z]\w+/.exec(text)?.[0] ?? "Failed",
      age: null,
      count: 1,
      message: withBareAddresses(text),
    },
  }));
}

export function eventsAmong(objects: KubeObject[], hpa: { name?: string; namespace?: string }): HpaEvent[] {
  return objects.flatMap(({ kind, namespace = hpa.namespace, field }) => {
    const about = field.get(field.get("regarding").present ? "regarding" : "involvedObject");
    const isOurs = about.get("kind").text === "HorizontalPodAutoscaler" && about.get("name").text === hpa.name;
    if (kind !== "Event" || !isOurs || namespace !== (hpa.namespace ?? namespace)) return [];
    const text = (key: string): string => field.get(key).text ?? "";
    const count = field.get("count").integer ?? field.get("series", "count").integer ?? 1;
    return { type: text("type"), reason: text("reason"), age: null, count, message: text("message") || text("note") };
  });
}

/** What the controller's own words say went wrong. */
export type Failure =
  | { kind: "missingRequest"; resource: string; container?: string }
  | { kind: "noResourceApi" | "noSamples" | "noReadyPods" | "noAdapter" | "noSeries" | "noWorkload" | "forbidden" };

const FAILURES: [RegExp, Exclude<Failure["kind"], "missingRequest">][] = [
  [/forbidden|unauthorized/i, "forbidden"],
  [/did not receive metrics for (?:any ready|targeted) pods/, "noReadyPods"],
  [/no metrics returned from (?:resource metrics API|heapster)/, "noSamples"],
  [
    /unable to fetch metrics from resource metrics API|\(get (?:pods\.metrics\.k8s\.io|services http:heapster:)\)/,
    "noResourceApi",
  ],
  [/no metrics returned from (?:custom|external)|could not find the metric|no matching metrics found/i, "noSeries"],
  [
    /no custom metrics API|no known available metric versions|(?:could not find the requested resource|currently unable to handle the request).*(?:custom|external)\.metrics/,
    "noAdapter",
  ],
  [/current scale: .*(?:not found|no matches for kind)|\/scale\S* "[^"]+" not found/, "noWorkload"],
];

export function failedMetricIn(message: string): Failure | undefined {
  const missing = /missing request for (\w+)(?: (?:in|on) container (\S+))?/.exec(message);
  if (missing) return { kind: "missingRequest", resource: missing[1], container: missing[2] };
  const kind = FAILURES.find(([pattern]) => pattern.test(message))?.[1];
  return kind && { kind };
}
