// The answer of `plan`, in five lines.

import type { Limit } from "../../analysis/plan/limits.js";
import type { LoadLevel } from "../../analysis/plan/load-level.js";
import type { Edge } from "../../analysis/plan/loads.js";
import type { Plan } from "../../analysis/plan/plan.js";
import { describeFailures } from "../../analysis/trials/score.js";
import { formatDuration, formatInstant, formatNumber, plural } from "../../engine/format.js";

const LIMIT_NAMES: Record<Limit, string> = {
  maximum: "maxReplicas",
  nodes: "the node limit",
  quota: "the quota",
  partitions: "the partitions",
  ceiling: "the shared ceiling",
  "rate-policy": "the scale-up rate",
  "metric-delay": "the metric's delay",
  "start-up": "pod start-up",
  "node-start-up": "node start-up",
};

export const times = (multiple: number): string => `${formatNumber(multiple)}x`;
export const namesOf = (limits: Limit[]): string => limits.map((limit) => LIMIT_NAMES[limit]).join(" and ");

export function reachOf({ holdsAt, failsAt }: Edge): string {
  if (holdsAt === null) return `under ${times(failsAt ?? 0)}`;
  return failsAt === null ? `${times(holdsAt)} or more` : times(holdsAt);
}

/** Today's policy can pass the seeds of the search and still need more, having failed a fresh one. */
export function isResized({ today, needed }: NonNullable<Plan["load"]>): boolean {
  if (!needed) return false;
  return needed.minReplicas > today.minReplicas || needed.maxReplicas > today.maxReplicas || needed.alsoLift.length > 0;
}

export function planVerdict(plan: Plan): string[] {
  const { name, holdsAt, failsAt, failure, load, holding } = plan;
  const failed = describeFailures(failure?.expectations ?? []);
  const edge =
    failsAt === null
      ? `holds at every load tried, up to ${times(holdsAt ?? 1)}`
      : holdsAt === null
        ? `fails ${failed} even at ${times(failsAt)}`
        : `${failsAt <= 1 ? "fails already; it " : ""}holds up to ${times(holdsAt)} the load, and at ${times(failsAt)} fails ${failed}`;
  if (!load)
    return [
      `${name}: ${edge}`,
      bindingLine(plan),
      holding ? `At ${times(holdsAt ?? 1)}: ${footingText(holding)}` : "No load that was tried holds.",
      guessLine(plan),
      "To size the fleet for a load, add --load 4x.",
    ];
  const { multiple, today, needed } = load;
  const resized = isResized(load);
  return [
    `${name}: today's policy ${today.passed ? (resized ? "only sometimes survives" : "survives") : "does not survive"} ${times(multiple)}. It ${edge.replace("fails already; it ", "")}`,
    bindingLine(plan),
    needLine(plan, load),
    `${resized ? "So sized" : "Today's policy"}, at ${times(multiple)}: ${footingText(needed ?? today)}`,
    guessLine(plan),
  ];
}

function bindingLine(plan: Plan): string {
  const { uncapped } = plan;
  const cap = uncapped ? `That is a cap on the fleet; the rest of expect holds up to ${reachOf(uncapped)}. ` : "";
  return cap + limitText({ ...plan, ...uncapped });
}

function limitText({ failsAt, binding, lifts }: Plan): string {
  if (failsAt === null) return "No limit binds in that range.";
  if (binding.length === 0)
    return "No limit binds: it fails with them all lifted. Look at the target, the minimum and the expectation itself.";
  const [{ limits: _, ...first }] = lifts;
  const tied = lifts.slice(1).filter(({ holdsAt }) => holdsAt === first.holdsAt && binding.length === 1);
  const also = tied.length > 0 ? `, as it does without ${tied.map(({ limits }) => namesOf(limits)).join(" or ")}` : "";
  return `What binds: ${namesOf(binding)}${binding.length > 1 ? ", together" : ""}. With that lifted it holds up to ${reachOf(first)}${also}.`;
}

function needLine({ start }: Plan, { multiple, today, needed, largestFleet }: NonNullable<Plan["load"]>): string {
  if (!needed)
    return `No fleet of up to ${plural(largestFleet ?? 0, "pod")} meets expect at ${times(multiple)}: today's policy fails ${describeFailures(today.expectations)}.`;
  const { minReplicas, maxReplicas, preScaleAtSeconds: at, leadSeconds, alsoLift, confirmed } = needed;
  const count = (key: string, value: number, now: number): string =>
    `${key} ${value} (${value === now ? "as today" : `today ${now}`})`;
  const clock = start && at !== null ? ` (${formatInstant(Date.parse(start) / 1000 + at)})` : "";
  const lead = leadSeconds ? `, ${formatDuration(leadSeconds)} before the load outgrows the fleet` : "";
  const when =
    minReplicas === today.minReplicas
      ? "; no pre-scaling"
      : at === null
        ? ", in place before the run starts"
        : `, raised by ${formatDuration(at)} into the run${clock}${lead}`;
  const broken = describeFailures(needed.expectations);
  return [
    `${times(multiple)} needs ${count("maxReplicas", maxReplicas, today.maxReplicas)} and ${count("minReplicas", minReplicas, today.minReplicas)}${when}.`,
    alsoLift.length > 0 &&
      `It also needs ${namesOf(alsoLift)} raised${alsoLift.includes("partitions") ? `, with a partition for each of those ${maxReplicas} pods` : ""}.`,
    !confirmed && "That failed on fresh seeds: add a margin.",
    broken && `It then breaks ${broken}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function footingText({ peak: { pods, vcpu, memoryGiB, nodes, visible }, drainSeconds }: LoadLevel): string {
  const sizes = [
    plural(pods ?? 0, "pod"),
    vcpu && `${formatNumber(vcpu)} vCPU`,
    memoryGiB && `${formatNumber(memoryGiB)} GiB`,
    nodes && plural(nodes, "node"),
  ].filter(Boolean);
  const drain =
    drainSeconds === null ? "has not drained when the run ends" : `drains in ${formatDuration(drainSeconds)}`;
  const queue = visible > 0 ? `the queue reaches ${formatNumber(visible)} and ${drain}` : "no queue builds up";
  return `a peak of ${sizes.join(", ")}${vcpu || memoryGiB ? "" : " (requests not known)"}; ${queue}.`;
}

function guessLine({ guesses, load, ...plan }: Plan): string {
  const ranked = [{ ...plan, ...plan.uncapped, input: "", value: "" }, ...guesses].sort(
    (a, b) => (a.holdsAt ?? 0) - (b.holdsAt ?? 0),
  );
  const [worst, best] = [ranked[0], ranked[ranked.length - 1]];
  const told = (guess: typeof worst): string => `${reachOf(guess)}${guess.input && ` (${guess.input} ${guess.value})`}`;
  const broken = guesses
    .filter(({ sizedHolds }) => sizedHolds === false)
    .map(({ input, value }) => `${input} ${value}`);
  const sized = load?.needed
    ? ` The size for ${times(load.multiple)} ${broken.length > 0 ? `fails with ${broken.join(", or ")}` : "holds in each case"}.`
    : "";
  const spread =
    worst.holdsAt === best.holdsAt
      ? "the break stays where it is"
      : `it holds up to between ${told(worst)} and ${told(best)}`;
  return `With one input off by half, ${spread}.${sized}`;
}
