import type { PodTemplate } from "../pods/template.js";
import { atLeast, isEnabled } from "../release.js";
import type { Conditions, Decision, Proposal, Recommendation } from "./decision.js";
import type { Observation } from "./observation.js";
import { type ProposalRules, propose, rulesOf } from "./proposal.js";
import { isInside, ScaleHistory } from "./rate-limit.js";
import { type ControllerSettings, downWindowSeconds, type HpaSpec } from "./spec.js";

const NO_PROPOSALS: Proposal[] = [];

/** The Horizontal Pod Autoscaler for one object: an observation and its own history in, a reasoned decision out. */
export class HpaController {
  private readonly recommendations: Recommendation[] = [];
  private readonly history: ScaleHistory;
  private conditions: Conditions | undefined;
  /** Whether the HPA itself made the count zero. A run that starts at a minimum of zero is taken to be such a case. */
  private scaledToZero = false;

  private rules: ProposalRules;

  constructor(
    private spec: HpaSpec,
    private readonly settings: ControllerSettings,
    private readonly template: PodTemplate,
  ) {
    this.history = new ScaleHistory(atLeast(settings, 26));
    this.rules = rulesOf(spec, settings, template);
  }

  /** An edit keeps the history. */
  edit(spec: HpaSpec): void {
    this.spec = spec;
    this.rules = rulesOf(spec, this.settings, this.template);
  }

  sync(observation: Observation): Decision {
    const { seconds, currentReplicas: current } = observation;
    const { minReplicas, maxReplicas, behavior } = this.spec;
    const previous = this.conditions;
    if (!previous) {
      this.recommendations.push({ seconds, replicas: current });
      this.scaledToZero = current === 0 && minReplicas === 0;
    }
    const conditions: Conditions = {
      AbleToScale: "SucceededGetScale",
      ScalingActive: previous?.ScalingActive,
      ScalingLimited: previous?.ScalingLimited,
    };
    this.conditions = conditions;
    const decision: Decision = {
      seconds,
      path: "computed",
      current,
      proposals: NO_PROPOSALS,
      proposed: undefined,
      stabilized: undefined,
      heldBy: undefined,
      windowSeconds: undefined,
      limitedBy: undefined,
      desired: current,
      conditions,
    };

    if (current === 0 && !this.worksAtZero()) {
      decision.path = "disabled";
      conditions.ScalingActive = "ScalingDisabled";
    } else if (current > 0 && (current < minReplicas || current > maxReplicas)) {
      decision.path = "outOfRange";
      decision.limitedBy = current < minReplicas ? "minReplicas" : "maxReplicas";
      decision.desired = current < minReplicas ? minReplicas : maxReplicas;
    } else {
      this.decideFromMetrics(decision, observation);
    }

    if (decision.desired !== current) {
      conditions.AbleToScale = "SucceededRescale";
      if (behavior) this.history.remember(behavior, seconds, decision.desired - current);
    }
    if (decision.desired !== current || current > 0) this.scaledToZero = decision.desired === 0;
    return decision;
  }

  /** From 1.36, what matters is who made the count zero, whatever the minimum is now. */
  private worksAtZero(): boolean {
    if (!atLeast(this.settings, 36)) return this.spec.minReplicas === 0;
    return this.scaledToZero && isEnabled(this.settings, "HPAScaleToZero");
  }

  private decideFromMetrics(decision: Decision, observation: Observation): void {
    const { metrics } = this.spec;
    const proposals = new Array<Proposal>(metrics.length);
    let failure: Proposal | undefined;
    for (let index = 0; index < metrics.length; index++) {
      const proposal = propose(metrics[index], observation, this.rules);
      proposals[index] = proposal;
      if (proposal.basis === "failed") failure ??= proposal;
      else decision.proposed = Math.max(decision.proposed ?? 0, proposal.replicas);
    }
    decision.proposals = proposals;
    const { proposed, conditions } = decision;
    // A failed metric might have asked for more, so it forbids scaling down, though not up.
    if (proposed === undefined || (failure && proposed < decision.current)) {
      decision.path = "metricFailed";
      conditions.ScalingActive = `FailedGet${(failure ?? decision.proposals[0]).metric.type}Metric`;
      return;
    }
    conditions.ScalingActive = "ValidMetricFound";
    this.limit(decision, this.stabilize(decision, proposed));
  }

  private stabilize(decision: Decision, proposed: number): number {
    const { seconds, current, conditions } = decision;
    const { behavior } = this.spec;
    const upWindow = behavior?.scaleUp.stabilizationWindowSeconds ?? 0;
    const downWindow = downWindowSeconds(this.spec, this.settings);
    const { recommendations } = this;
    const kept = Math.max(upWindow, downWindow);
    while (recommendations.length > 0 && !isInside(kept, seconds - recommendations[0].seconds)) recommendations.shift();
    const newest = { seconds, replicas: proposed };
    let low = newest;
    let high = newest;
    // Newest first: among equals, the one that is named is the last to leave the window.
    for (let index = recommendations.length - 1; index >= 0; index--) {
      const past = recommendations[index];
      if (past.replicas < low.replicas && isInside(upWindow, seconds - past.seconds)) low = past;
      if (past.replicas > high.replicas && isInside(downWindow, seconds - past.seconds)) high = past;
    }
    // An equal entry that is older can never be named, so the new one takes its place.
    const isRepeat = recommendations.length > 0 && recommendations[recommendations.length - 1].replicas === proposed;
    recommendations[recommendations.length - +isRepeat] = newest;

    // With no behavior the result can lie above `current`: a spike that has ended goes on adding pods.
    const stabilized = behavior ? Math.min(Math.max(current, low.replicas), high.replicas) : high.replicas;
    decision.stabilized = stabilized;
    conditions.AbleToScale = "ReadyForNewScale";
    if (stabilized !== proposed) {
      const up = behavior !== undefined && proposed >= current;
      conditions.AbleToScale = up ? "ScaleUpStabilized" : "ScaleDownStabilized";
      decision.heldBy = up ? low : high;
      decision.windowSeconds = up ? upWindow : downWindow;
    }
    return stabilized;
  }

  private limit(decision: Decision, stabilized: number): void {
    const { seconds, current } = decision;
    const { minReplicas, maxReplicas, behavior } = this.spec;
    cap(decision, stabilized, undefined, "DesiredWithinRange");
    if (stabilized > current) {
      const rate = behavior
        ? this.history.limit(behavior, "scaleUp", seconds, current)
        : { replicas: Math.max(2 * current, 4), by: "doubling" as const };
      if (stabilized > rate.replicas) cap(decision, rate.replicas, rate.by, "ScaleUpLimit");
      if (stabilized > maxReplicas && maxReplicas <= rate.replicas)
        cap(decision, maxReplicas, "maxReplicas", "TooManyReplicas");
    } else if (stabilized < current) {
      const rate = behavior && this.history.limit(behavior, "scaleDown", seconds, current);
      if (rate && stabilized < rate.replicas) cap(decision, rate.replicas, rate.by, "ScaleDownLimit");
      if (stabilized < minReplicas && minReplicas >= (rate?.replicas ?? 0))
        cap(decision, minReplicas, "minReplicas", "TooFewReplicas");
    }
    // An HPA at zero whose minimum was raised goes to that minimum, past any rate limit.
    if (decision.desired < minReplicas) cap(decision, minReplicas, "minReplicas", "TooFewReplicas");
  }
}

function cap(
  decision: Decision,
  replicas: number,
  by: Decision["limitedBy"],
  reason: Conditions["ScalingLimited"],
): void {
  decision.desired = replicas;
  decision.limitedBy = by;
  decision.conditions.ScalingLimited = reason;
}
