// Puts a ScaledJob's recorded poll into words.

import type { Scenario } from "../engine/scenario.js";
import { formatNumber, formatTime, plural } from "../messages/format.js";
import type { Decision } from "../models/hpa/decision.js";
import type { JobPoll } from "../models/keda/scaled-job.js";

const RULES: Record<JobPoll["basis"], string> = {
  minimum: "KEDA only added enough Jobs to reach the minimum",
  inactive: "no trigger was active",
  default: "the default strategy subtracts the unfinished Jobs above the minimum",
  custom: "the custom strategy subtracts its deduction and a share of the unfinished Jobs",
  accurate: "the accurate strategy subtracts the pending Jobs, and stays within the maximum",
  eager: "the eager strategy adds Jobs up to the maximum, after it subtracts the unfinished and the pending ones",
};

export function jobSentenceOf({ desired, jobs }: Decision, clock: Pick<Scenario, "startEpochSeconds">): string {
  const state = `${plural(desired, "Job")} unfinished`;
  const poll = jobs?.poll;
  if (!poll) return `${state}: ${jobs?.paused ? "the ScaledJob is paused" : "KEDA has not polled yet"}.`;
  const failed = poll.readings.flatMap(({ trigger, reading }) => (reading.kind === "error" ? trigger : []));
  const reasons = [
    failed.length > 0 && `${failed.join(" and ")} could not be read`,
    poll.basis !== "inactive" && poll.basis !== "minimum" && demandOf(poll),
    RULES[poll.basis],
  ];
  const created = `The poll at ${formatTime(clock, poll.seconds)} found ${poll.unfinished} unfinished and created ${poll.created}`;
  return `${state}. ${created}: ${reasons.filter(Boolean).join(", and ")}.`;
}

export function jobStepsOf({ jobs }: Decision): { label: string; text: string }[] {
  const poll = jobs?.poll;
  if (!poll) return [];
  const readings = poll.readings.map(({ trigger, reading }) => ({
    label: "trigger",
    text:
      reading.kind === "error"
        ? `${trigger} is left out, because it failed: ${reading.why}.`
        : `${trigger} read ${formatNumber(reading.value)}, and is ${reading.active ? "active" : "not active"}.`,
  }));
  return [
    ...readings,
    { label: "demand", text: `In total, ${demandOf(poll)}.` },
    { label: "jobs", text: `${poll.unfinished} were unfinished, of which ${poll.pending} were pending.` },
    { label: "created", text: `${poll.created}: ${RULES[poll.basis]}.` },
  ];
}

function demandOf({ queueLength, asked, wanted }: JobPoll): string {
  const cut = asked > wanted ? `, which maxReplicaCount limits to ${wanted}` : "";
  return `a value of ${formatNumber(queueLength)} asks for ${plural(asked, "Job")}${cut}`;
}
