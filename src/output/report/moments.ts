// What the report says of the sync under the cursor.

import { proposalOf, sentenceOf } from "../../checks/decision-words.js";
import { formatFigure } from "../../checks/judge.js";
import type { Result, TargetResult } from "../../engine/result.js";
import { formatDuration, formatNumber } from "../../messages/format.js";
import { type Decision, leadingProposal } from "../../models/hpa/decision.js";

export interface Moment {
  seconds: number;
  /** One for each target. */
  decisions: { sentence: string; details: string[] }[];
  /** The state of the work, in a closed loop. */
  work: string[];
}

const WORK_COLUMNS = {
  arrivalRate: "arriving",
  visible: "waiting",
  inFlight: "in flight",
  oldestAge: "oldest",
  nodes: "nodes",
  observedReplicas: "observed replicas",
  observedBacklog: "observed backlog",
  observedVisible: "observed waiting",
  observedReady: "observed ready",
  latencyP95: "p95 latency",
  observedLatencyP95: "observed p95 latency",
};
/** These are named only when they are not zero. */
const RARE_COLUMNS = ["pending", "starting", "terminating", "killed", "interrupted", "restarts"];

export function momentAt({ targets }: Result, row: number): Moment {
  const { timeline } = targets[0];
  const work = Object.entries(WORK_COLUMNS).flatMap(([column, label]) =>
    Number.isFinite(timeline[column]?.[row]) ? [`${label} ${formatFigure(column, timeline[column][row])}`] : [],
  );
  return {
    seconds: timeline.seconds[row],
    decisions: targets.map((target) => ({
      sentence: `${targets.length > 1 ? `${target.name}: ` : ""}${sentenceOf(target.decisions[row])}`,
      details: [...stepsOf(target.decisions[row]), ...podsOf(target, row)],
    })),
    work: timeline.failed?.[row] > 0 ? [...work, `failed ${formatNumber(timeline.failed[row])}`] : work,
  };
}

function stepsOf(decision: Decision): string[] {
  const { proposals, proposed, stabilized, desired, conditions } = decision;
  const lead = leadingProposal(decision);
  const others = proposals
    .filter((proposal) => proposal !== lead)
    .map((proposal) =>
      proposal.basis === "failed" ? `${proposal.metric.name} failed, as ${proposal.why}` : proposalOf(proposal),
    );
  return [
    ...others,
    ...(lead && lead.basis !== "failed" && lead.ageSeconds > 0
      ? [`sample ${formatDuration(lead.ageSeconds)} old`]
      : []),
    ...(stabilized === undefined ? [] : [`proposed ${proposed} → stabilized ${stabilized} → desired ${desired}`]),
    Object.values(conditions).filter(Boolean).join(", "),
  ];
}

function podsOf({ timeline }: TargetResult, row: number): string[] {
  const columns = ["ready", ...RARE_COLUMNS.filter((column) => timeline[column]?.[row] > 0)];
  return columns.map((column) => `${column} ${formatNumber(timeline[column][row])}`);
}
