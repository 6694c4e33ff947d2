// How old real metrics are when an autoscaler reads them. docs/reference/model.md has the evidence.

import type { Broker } from "../../models/keda/spec.js";
import type { Measure } from "../../models/metrics/feed.js";
import type { PipelineSettings } from "../../models/metrics/pipeline.js";
import type { DeclaredMetric } from "../manifest/autoscaler.js";
import type { PRESETS } from "./parameters.js";
import type { PipelineData } from "./schema.js";

export type Preset = (typeof PRESETS)[number];

/** What goes into a pipeline: a measure of the work, CPU or memory, a signal from a file, or a synthetic one. */
export type Truth = Measure | "usage" | "recording" | "replay";

type Age = Partial<Pick<PipelineSettings, "periodSeconds" | "delaySeconds">>;

/** The kubelet reads its counters every 10 to 15 s, and metrics-server takes what it last read. */
const KUBELET: Age = { delaySeconds: 8 };
/** Something samples every metric. This is the scrape interval that the Prometheus Operator sets. */
const UNKNOWN: Age = { periodSeconds: 30 };

/** What a broker's own counts are like. The others are taken to answer with the truth. */
const BROKERS: Partial<Record<Broker, Age>> = {
  sqs: { periodSeconds: 30 },
  rabbitmq: { periodSeconds: 5 },
  "gcp-pubsub": { periodSeconds: 60, delaySeconds: 60 },
  "gcp-cloudtasks": { periodSeconds: 60, delaySeconds: 60 },
};

export function measuredAge(preset: Preset, via: PipelineData, { trigger }: DeclaredMetric, truth: Truth): Age {
  if (truth === "replay" || truth === "recording" || via.preset === "direct") return {};
  if (truth === "usage") return preset === "metrics-server" ? KUBELET : {};
  if (preset !== "direct" || trigger?.pipeline?.periodSeconds) return {};
  // Over AMQP, the queue itself answers, and not the management plugin.
  if (trigger?.broker === "rabbitmq" && truth === "visible") return {};
  return (trigger?.broker && BROKERS[trigger.broker]) ?? (trigger?.direct ? {} : UNKNOWN);
}
