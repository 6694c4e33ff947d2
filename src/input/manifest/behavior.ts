import type { Problems } from "../../messages/problems.js";
import { type Behavior, DEFAULT_BEHAVIOR, type ScalingRules } from "../../models/hpa/spec.js";
import { isEnabled, type Release } from "../../models/release.js";
import type { Field } from "../files/field.js";
import { parseNumber, parseQuantityMilli } from "../units.js";
import { checkRange, choiceOf, type FieldShape, refuse, warnDropped } from "./decode.js";

const RULES: FieldShape = {
  stabilizationWindowSeconds: "integer",
  selectPolicy: "string",
  policies: [{ type: "string", value: "integer", periodSeconds: "integer" }],
  tolerance: "quantity",
};

export const BEHAVIOR_SHAPE: FieldShape = { scaleUp: RULES, scaleDown: RULES };

/** Reads a decoded `behavior`, and fills in each missing field as the API server does. */
export function readBehavior(field: Field, release: Release, problems: Problems): Behavior | undefined {
  if (!field.present) return undefined;
  return {
    scaleUp: readRules(field.get("scaleUp"), DEFAULT_BEHAVIOR.scaleUp, release, problems),
    scaleDown: readRules(field.get("scaleDown"), DEFAULT_BEHAVIOR.scaleDown, release, problems),
  };
}

function readRules(field: Field, defaults: ScalingRules, release: Release, problems: Problems): ScalingRules {
  const rules = { ...defaults };
  const [window, select, policies, tolerance] = [
    "stabilizationWindowSeconds",
    "selectPolicy",
    "policies",
    "tolerance",
  ].map((key) => field.get(key));
  if (window.present) {
    checkRange(window, 0, 3600, problems);
    rules.stabilizationWindowSeconds = window.integer;
  }
  if (select.present) rules.selectPolicy = choiceOf(select, ["Max", "Min", "Disabled"], problems) ?? "Max";
  if (Array.isArray(policies.value)) {
    if (policies.items.length === 0)
      refuse(policies, "is empty", "List a policy, or remove the key to get the defaults.", problems);
    rules.policies = policies.items.map((policy) => {
      checkRange(policy.get("value"), 1, Infinity, problems);
      checkRange(policy.get("periodSeconds"), 1, 1800, problems);
      const type = choiceOf(policy.get("type"), ["Pods", "Percent"], problems) ?? "Pods";
      return { type, value: policy.get("value").integer ?? 1, periodSeconds: policy.get("periodSeconds").integer ?? 1 };
    });
  }
  if (tolerance.present && !isEnabled(release, "HPAConfigurableTolerance")) {
    warnDropped(
      tolerance,
      "It needs the feature gate HPAConfigurableTolerance, which exists from Kubernetes 1.33 and is on by default from 1.35. If your cluster has it, state it with --feature-gates or under cluster.featureGates.",
      problems,
    );
  } else if (tolerance.present) {
    rules.tolerance = parseNumber(tolerance.value) ?? (parseQuantityMilli(tolerance.value) ?? 0) / 1000;
    if (rules.tolerance < 0) refuse(tolerance, "is negative", "It must be 0 or more.", problems);
  }
  return rules;
}
