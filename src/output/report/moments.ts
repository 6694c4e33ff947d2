// What the report says of the sync under the cursor.

import { proposalOf, sentenceOf } from "../../checks/decision-words.js";
import { formatFigure } from "../../checks/judge.js";
import type { Result, Table, TargetResult } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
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
  observedReplicas: "observed replicas",
  observedBacklog: "observed backlog",
  observedVisible: "observed waiting",
  observedReady: "observed ready",
  latencyP95: "p95 latency",
  observedLatencyP95: "observed p95 latency",
  failed: "failed",
};
/** These are named only when they are not zero. */
const RARE_COLUMNS = ["pending", "starting", "terminating", "killed", "interrupted", "restarts"];

export function momentAt(
  { targets }: Result,
  row: number,
  scenario: Pick<Scenario, "stages" | "targets" | "startEpochSeconds">,
): Moment {
  const [{ timeline }] = targets;
  const tables = scenario.stages.map(
    (_, stage) => targets[scenario.targets.findIndex((each) => each.stage === stage)].timeline,
  );
  const facts = (table: Table, columns: Record<string, string>): string[] =>
    Object.entries(columns).flatMap(([column, label]) =>
      Number.isFinite(table[column]?.[row]) && (column !== "failed" || table.failed[row] > 0)
        ? `${label} ${formatFigure(column, table[column][row])}`
        : [],
    );
  const work =
    tables.length > 1
      ? tables.map((table, stage) => `${scenario.stages[stage].name}: ${facts(table, WORK_COLUMNS).join(", ")}`)
      : facts(timeline, WORK_COLUMNS);
  return {
    seconds: timeline.seconds[row],
    decisions: targets.map((target) => ({
      sentence: `${targets.length > 1 ? `${target.name}: ` : ""}${sentenceOf(target.decisions[row], scenario)}`,
      details: [...stepsOf(target.decisions[row]), ...podsOf(target, row)],
    })),
    work: [...work, ...facts(timeline, { nodes: "nodes" })],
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
