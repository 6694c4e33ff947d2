// What a ScaledObject and a ScaledJob have in common, besides their triggers.
import type { Problems } from "../../../messages/problems.js";
import type { KubeObject } from "../objects.js";
import { warnRefused } from "./metadata.js";

export const DEFAULT_MAX_REPLICAS = 100;
export const DEFAULT_POLLING_SECONDS = 30;
const LONGEST_LABEL = 63;

/** Whether one of KEDA's annotations is on. Any value that does not spell false is. */
export function isAnnotated({ field }: KubeObject, name: string): boolean {
  const annotation = field.get("metadata", "annotations", `autoscaling.keda.sh/${name}`);
  return annotation.present && !/^(0|f|F|false|False|FALSE)$/.test(String(annotation.value));
}

/** KEDA uses the name in a label, after this prefix. */
export function checkNameLength({ name, field }: KubeObject, prefix: string, problems: Problems): void {
  const longest = LONGEST_LABEL - prefix.length;
  if (name.length <= longest) return;
  const hint = `Shorten it${prefix ? ", or set advanced.horizontalPodAutoscalerConfig.name" : ""}.`;
  warnRefused(field.get("metadata", "name"), `is longer than ${longest} characters`, hint, problems);
}
