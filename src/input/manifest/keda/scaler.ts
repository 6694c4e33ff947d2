// The form of one row in the table of KEDA's scalers.
import type { Broker, LagOptions, ScalerRule } from "../../../models/keda/spec.js";
import type { Measure } from "../../../models/metrics/feed.js";
import type { PipelineSettings } from "../../../models/metrics/pipeline.js";
import type { Metadata, Option } from "./metadata.js";

export interface NumberKey {
  key: string;
  type: "whole" | "number";
  default?: number;
}

/** What a scaler does with one trigger's metadata. */
export interface ScalerBehavior {
  /** Unset if no key of the manifest holds the target. */
  target?: NumberKey;
  /** What an edit of the target must write too, because KEDA takes the target only beside it. */
  targetNeeds?: Record<string, string>;
  activation?: NumberKey;
  broker?: Broker;
  /** Whether the queue is an SQS FIFO queue. */
  fifo?: boolean;
  /** What it reads of a queue. Unset if the scenario must say. */
  measure?: Measure;
  /** Set if it reads the queue through a monitoring system, whose delay is not known. */
  monitored?: boolean;
  /** How it differs from a direct read. */
  pipeline?: Partial<PipelineSettings>;
  rule?: ScalerRule;
  lag?: LagOptions;
  /** The key that keeps it from counting messages in flight, and the fix. `chosen` if the user asked for that. */
  skipsInFlight?: { key: string; hint: string; chosen: boolean };
  cron?: { start: string; end: string; timezone: string; desiredReplicas: number };
}

export interface ScalerRow extends ScalerBehavior {
  /** The keys that bear on scaling, besides the target and the activation value. */
  options?: Record<string, Option>;
  /** The options that are read for their type only. */
  notModelled?: string[];
  /** Keys that the metadata must hold, as such or as `<key>FromEnv`. `a|b` asks for one of the two. */
  required?: string[];
  /** Required keys that a TriggerAuthentication may give instead. */
  credentials?: string[];
  /** The rest of its keys. Unset if the list is not known in full. */
  otherKeys?: string[];
  /** The keys that can name its queue. */
  queueKeys?: string[];
  /** The other keys whose text is read. */
  textKeys?: string[];
  /** The part of its behavior that depends on the metadata. It also reports the combinations that KEDA refuses. */
  read?: (metadata: Metadata) => ScalerBehavior;
}

/** What the rest of the program needs to know of a trigger. */
export interface TriggerDetails
  extends Pick<
    ScalerBehavior,
    "targetNeeds" | "broker" | "fifo" | "measure" | "pipeline" | "rule" | "skipsInFlight" | "cron"
  > {
  type: string;
  /** No key of the manifest holds its target, so the scenario must state it. */
  lacksTarget?: boolean;
  /** Whether its scaler asks the broker itself, so that the value is fresh. */
  direct?: boolean;
  /** The name of the queue that it reads. */
  queue?: string;
  /** Whether the scaler cuts the lag to the number of partitions. */
  capsAtPartitions?: boolean;
}

export const flag = (value = false): Option => ({ type: "flag", default: value });
export const whole = (value?: number): Option => ({ type: "whole", default: value });
export const decimal = (value?: number): Option => ({ type: "number", default: value });
export const text = (value?: string): Option => ({ type: "text", default: value });
/** The first choice is the default. */
export const oneOf = (...choices: string[]): Option => ({ type: "text", default: choices[0], choices });

type Levels = Required<Pick<ScalerRow, "target" | "activation">>;

/** A target and its activation value. Most scalers name the second after the first: `activationQueueLength`. */
function levels(type: NumberKey["type"], key: string, value?: number, activationKey?: string): Levels {
  return {
    target: { key, type, default: value },
    activation: { key: activationKey ?? `activation${key[0].toUpperCase()}${key.slice(1)}`, type, default: 0 },
  };
}

export const wholeTarget = (key: string, value?: number, activationKey?: string): Levels =>
  levels("whole", key, value, activationKey);
export const decimalTarget = (key: string, value?: number, activationKey?: string): Levels =>
  levels("number", key, value, activationKey);

/** Splits a list of keys that is written as one string. */
export const keys = (list: string): string[] => list.split(/\s+/);
