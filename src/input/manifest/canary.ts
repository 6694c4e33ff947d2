// The canary strategy of an Argo Rollout.

import type { Problems } from "../../messages/problems.js";
import type { Amount, CanaryStep, CanaryStrategy } from "../../models/pods/settings.js";
import type { Field } from "../files/field.js";
import { parseDuration } from "../units.js";
import { readCount, refuseValue } from "./decode.js";

const DEFAULT_SCALE_DOWN_DELAY_SECONDS = 30;
const MODELLED_STEPS = ["setWeight", "pause", "setCanaryScale"];

/** Undefined for one with no steps and no router, which is a rolling update. */
export function readCanary(field: Field, problems: Problems): CanaryStrategy | undefined {
  const count = (own: Field, most?: number): number | undefined => readCount(own, problems, most);
  const isRouted = field.keys.includes("trafficRouting") && field.get("trafficRouting").value !== null;
  const wholeWeight = count(field.get("trafficRouting", "maxTrafficWeight")) || 100;
  const percentOf = (weight: Field): number | undefined => {
    const amount = count(weight, wholeWeight);
    return amount === undefined ? undefined : (100 * amount) / wholeWeight;
  };
  let weightPercent = 0;
  let scale: Amount | undefined;
  const steps = field.get("steps").items.map((step): CanaryStep => {
    weightPercent = percentOf(step.get("setWeight")) ?? weightPercent;
    const scaled = step.get("setCanaryScale");
    if (scaled.present && isRouted) {
      const [replicas, percent] = [count(scaled.get("replicas")), percentOf(scaled.get("weight"))];
      scale = replicas !== undefined ? { count: replicas } : percent !== undefined ? { percent } : undefined;
    }
    return {
      weightPercent,
      scale,
      pause: step.get("pause").present ? pauseOf(step.get("pause", "duration"), problems) : undefined,
    };
  });
  if (!isRouted) return steps.length > 0 ? { steps } : undefined;
  const routing = {
    dynamicStableScale: field.get("dynamicStableScale").value === true,
    minPods: count(field.get("minPodsPerReplicaSet")) ?? 0,
    scaleDownDelaySeconds: count(field.get("scaleDownDelaySeconds")) ?? DEFAULT_SCALE_DOWN_DELAY_SECONDS,
  };
  return { steps, routing };
}

function pauseOf(duration: Field, problems: Problems): CanaryStep["pause"] {
  if (!duration.present) return "untilPromoted";
  const seconds = parseDuration(duration.value);
  if (seconds === undefined) refuseValue(duration, "a duration", "For example 30, 10m or 1h.", problems);
  return seconds;
}

/** What a scripted rollout with this strategy leaves out. */
export function noteRolloutGaps(strategy: Field, problems: Problems): void {
  if (strategy.keys.includes("blueGreen")) {
    const message = "A blue-green update is not modelled, so the rollout is simulated as a rolling update.";
    problems.warn(
      "not-modelled",
      message,
      "The real one runs both versions at full size.",
      strategy.get("blueGreen").place,
    );
  }
  for (const step of strategy.get("canary", "steps").items) {
    const other = step.keys.find((key) => !MODELLED_STEPS.includes(key));
    if (other)
      problems.warn(
        "not-modelled",
        `The canary's ${other} step is taken to pass at once, and to start no pods.`,
        "To give it its real length, try a manifest with a pause in its place.",
        step.place,
      );
    else if (step.get("pause").present && !step.get("pause", "duration").present)
      problems.note(
        "canary-paused",
        "This pause has no duration, so the canary stays at it until the end of the run.",
        "To see the later steps, try a manifest that gives it one.",
        step.place,
      );
  }
}
