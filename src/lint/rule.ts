import type { JobPolicy } from "../engine/policy.js";
import type { Scenario, Target } from "../engine/scenario.js";
import type { Field } from "../input/files/field.js";
import type { AnyAutoscaler, Autoscaler } from "../input/manifest/autoscaler.js";
import type { KubeObject } from "../input/manifest/objects.js";
import type { WorkloadManifest } from "../input/manifest/workload.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { someOf } from "../messages/format.js";
import type { ControllerSettings } from "../models/hpa/spec.js";
import type { Peers } from "./peers.js";

/** One autoscaler, with all that is known around it. */
export interface Subject<A extends AnyAutoscaler = Autoscaler> {
  autoscaler: A;
  workload?: WorkloadManifest;
  /** All the autoscalers among the manifests. */
  peers: Peers;
  objects: KubeObject[];
  settings: ControllerSettings;
  /** Present when a scenario is linted. */
  run?: { scenario: Scenario; target: Target };
}

export type AnySubject = Subject<AnyAutoscaler>;
export type JobSubject = Subject<Autoscaler<JobPolicy>>;

export interface Finding {
  field: Field;
  /** The consequence, in the manifest's own numbers. */
  message: string;
  /** The fix. */
  hint: string;
  /** The object that holds the field, if that is neither the autoscaler nor its workload. */
  holder?: KubeObject;
}

export type RuleCheck = (subject: Subject) => Finding[];

export interface Rule {
  /** Never changes: users write it in manifests and scripts. */
  name: string;
  severity: Diagnostic["severity"];
  /** One sentence, for `lint --rules` and docs/reference/lint.md. */
  summary: string;
  /** Unset if the manifest reader alone reports it, under the rule's name. */
  check?: RuleCheck;
  /** Its check of a ScaledJob. */
  checkJob?: (subject: JobSubject) => Finding[];
}

export function listOf<T>(items: readonly T[], nameOf: (item: T) => string): string {
  return someOf(items.map(nameOf));
}

/** `Deployment orders`. */
export function titleOf({ kind, name }: { kind: string; name: string }): string {
  return `${kind} ${name}`;
}
