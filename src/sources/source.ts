// What a system must do to be a source of history.

import type { AnyAutoscaler } from "../input/manifest/autoscaler.js";
import type { KubeObject } from "../input/manifest/objects.js";
import type { BrokerQueue } from "../input/manifest/queues.js";
import type { Setup } from "../input/manifest/setup.js";
import { extentOf, type Series, within } from "../input/recording/series.js";
import { InputError, inputError, type Problems } from "../messages/problems.js";
import type { Span } from "../sim/span.js";
import type { Pods, Traffic } from "./history.js";

export interface Source {
  /** As messages call it. */
  readonly name: string;
  /** Tells it from another of its kind, from one run to the next. */
  readonly identity: string;
  /** Hears which autoscalers will be asked for. Throws if the system cannot be reached, or does not let us in. */
  prepare?(span: Span, autoscalers: KubeObject[]): Promise<void>;
  recordsOf(inquiry: Inquiry): Records;
}

/** A question about one autoscaler. */
export interface Inquiry {
  setup: Setup;
  span: Span;
  /** `--label`, which picks one cluster among several. */
  labels: Record<string, string>;
  /** `--traffic`, but for the keys that are in `queue`. */
  choices: Record<string, string>;
  /** `--query`: a Prometheus selector for each role. */
  queries: Record<string, string>;
  /** What the manifests and `--traffic` say of the queue. */
  queue?: BrokerQueue;
  problems: Problems;
}

/** The keys of `--traffic` that are not labels of a broker's exporter. */
export const OTHER_CHOICES = ["period", "span"];

/** What one source has of one autoscaler. They are called in this order, and the last once for each queue. */
export interface Records {
  /** Throws NoHistory if the source does not know the workload. */
  pods?(): Promise<Pods>;
  /** The series that the user named. */
  stated?(pods: Pods | undefined): Promise<Traffic>;
  /** Every reading of the traffic that is possible. A source does not choose among them. */
  readings(pods: Pods | undefined, inquiry: Inquiry): Promise<Reading[]>;
}

export interface Reading extends Traffic {
  /** The autoscaler's own address points to it. */
  addressed?: boolean;
}

/** Another source may still have it. */
export class NoHistory extends InputError {
  constructor(message: string, hint: string) {
    super([{ severity: "error", code: "no-history", message, hint }]);
  }
}

/** What an autoscaler and its workload are called. */
export interface Subject {
  namespace?: string;
  kind: string;
  name: string;
  autoscaler: string;
  hpa: string;
}

export function subjectOf({ name, object, policy, scaleTargetRef }: AnyAutoscaler): Subject {
  const stated = object.field.get("spec", "advanced", "horizontalPodAutoscalerConfig", "name").text;
  const hpa = policy.keda ? (stated ?? `keda-hpa-${name}`) : name;
  return { ...scaleTargetRef, namespace: object.namespace, autoscaler: name, hpa };
}

/** Adding up, or choosing among, the workloads of several clusters would give a history that none of them had. */
export function severalClusters(source: string, name: string, label: string, values: string[]): InputError {
  return inputError(
    "several-clusters",
    `${source} has ${values.length} workloads named ${name}, which differ in the label ${label}: ${values.map((value) => JSON.stringify(value)).join(", ")}.`,
    `Choose one, for example with --label ${label}=${values.at(-1)}`,
  );
}

const FEWEST_POINTS = 4;

/** The part of the range in which the pods were counted. */
export function countedSpan(source: string, replicas: Series | undefined, asked: Span): Span {
  const span = replicas && within(extentOf(replicas), asked);
  if (span && span.toSeconds - span.fromSeconds >= FEWEST_POINTS * replicas.stepSeconds) return span;
  throw new NoHistory(`${source} has too few points of this workload in the range.`, "Pull a longer range.");
}

/** Puts the workload's namespace and name in place of `$namespace` and `$name`. */
export function withNames(text: string, values: { namespace: string; name: string }): string {
  return text.replace(/\$(?:\{(namespace|name)\}|(namespace|name))/g, (_, braced: string, bare: string) =>
    (braced ?? bare) === "name" ? values.name : values.namespace,
  );
}
