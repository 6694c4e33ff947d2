// The answer of `plan`, in a few lines. "Passes" means all of `expect`, unless the line names what is set aside.

import { compact } from "es-toolkit";
import { formatDuration, formatInstant, formatNumber, listed, plural } from "../../messages/format.js";
import type { Page } from "../../output/report/page.js";
import { calibrationLine } from "../../output/words/calibration.js";
import { costLines } from "../../output/words/costs.js";
import { describeEngineCheck } from "../../output/words/engine.js";
import { describeFailures } from "../../trials/score.js";
import type { Limit } from "./limits.js";
import type { LoadLevel } from "./load-level.js";
import type { Edge } from "./loads.js";
import { countsOnSpareCpu, type Plan } from "./plan.js";
import type { TargetSize } from "./sizing.js";

type Load = NonNullable<Plan["load"]>;

const LIMIT_NAMES: Record<Limit, string> = {
  maximum: "maxReplicas",
  "fleet-size": "the size of the fixed fleet",
  "node-cpu": "the CPU of the nodes",
  nodes: "the node limit",
  quota: "the quota",
  partitions: "the number of partitions",
  ceiling: "the shared ceiling",
  "rate-policy": "the scale-up rate",
  "metric-delay": "the metric's delay",
  "start-up": "pod start-up",
  "node-start-up": "node start-up",
  "node-removal": "the removal of nodes",
};

export const times = (multiple: number): string => `${formatNumber(multiple)}x`;

export function namesOf(limits: Limit[], stage?: string | null): string {
  return `${limits.map((limit) => LIMIT_NAMES[limit]).join(" and ")}${stage ? ` in the stage ${stage}` : ""}`;
}

export function reachOf({ holdsAt, failsAt }: Edge): string {
  if (holdsAt === null) return `less than ${times(failsAt ?? 0)}`;
  return failsAt === null ? `${times(holdsAt)} or more` : times(holdsAt);
}

/** Today's policy can pass the seeds of the search and still need more, having failed a fresh one. */
export function isResized({ today, needed }: Load): boolean {
  if (!needed) return false;
  return needed.alsoLift.length > 0 || needed.targets.some((bounds, index) => isRaised(bounds, today.targets[index]));
}

const isRaised = (bounds: TargetSize, today: TargetSize): boolean =>
  bounds.minReplicas > today.minReplicas || bounds.maxReplicas > today.maxReplicas;

export function asideNote({ setAside }: Plan): string | undefined {
  // In backticks, because an expectation is hard to tell from the sentence around it.
  const list = listed(setAside.map((text) => `\`${text}\``));
  return setAside.length > 0
    ? `* More load needs more pods, so these cases leave out ${list}, which limit${setAside.length > 1 ? "" : "s"} the pods or their cost.`
    : undefined;
}

export function planVerdict(plan: Plan): Required<Pick<Page, "verdict" | "method">> {
  const { name, holdsAt, failsAt, failure, load, holding } = plan;
  const failed = describeFailures(failure?.expectations ?? []);
  const spare = countsOnSpareCpu(plan) ? ", if the pods get all the CPU that they want" : "";
  const edge =
    failsAt === null
      ? `passes at every load tried, up to ${times(holdsAt ?? 1)}${spare}`
      : holdsAt === null
        ? `fails ${failed} even at ${times(failsAt)}`
        : `passes up to ${times(holdsAt)} the load, and at ${times(failsAt)} it fails ${failed}`;
  const [doubt, ...smaller] = compact([...plausibleLines(plan), guessLine(plan)]);
  const method = [...smaller, ...plan.assumptions, calibrationLine(plan.calibration), engineLine(plan)];
  if (!load)
    return {
      verdict: [
        `${name}: ${holdsAt !== null && (failsAt ?? Infinity) <= 1 ? "the policy already fails at today's load. It " : "today's policy "}${edge}.`,
        bottleneckLine(plan),
        [
          holding ? `At ${times(holdsAt ?? 1)}, ${levelText(holding)}` : "No load that was tried passes.",
          ...costLines(plan.costs),
        ].join(" "),
        doubt,
      ],
      method: [...method, "To size the fleet for a load, add --load 4x."],
    };
  const { multiple, today, needed } = load;
  const resized = isResized(load);
  const outcome = today.passed ? (resized ? "passes only on some seeds" : "passes") : "fails";
  return {
    verdict: [
      `${name}: today's policy ${outcome} at ${times(multiple)}. It ${edge}.`,
      bottleneckLine(plan),
      needLine(plan, load),
      [
        `${resized ? "At that size" : "With today's policy"} and ${times(multiple)}, ${levelText(needed ?? today)}`,
        ...costLines(plan.costs),
      ].join(" "),
      doubt,
    ],
    method,
  };
}

/** The worst and the best of the scenario's own values and the other plausible ones. */
export function plausibleRange(plan: Plan): [Edge, Edge] {
  const ranked = [plan.uncapped ?? plan, ...plan.plausible].sort((a, b) => (a.holdsAt ?? 0) - (b.holdsAt ?? 0));
  return [ranked[0], ranked[ranked.length - 1]];
}

function plausibleLines(plan: Plan): string[] {
  const { plausible, load } = plan;
  const [low, high] = plausibleRange(plan).map(reachOf);
  const passing = plausible.filter(({ sizedHolds }) => sizedHolds).length;
  const sized = load?.needed
    ? ` The size for ${times(load.multiple)} passes on ${passing === plausible.length ? "all of them" : `only ${passing} of them, so add a margin`}.`
    : "";
  const range = `On ${plural(plausible.length, "other plausible set")} of values, the highest load that passes is ${low === high ? low : `between ${low} and ${high}`}.${sized}`;
  return plausible.length > 0 ? [range] : [];
}

function engineLine({ engine, engineCheck, searchEngines }: Plan): string {
  if (engineCheck && engine === "batched") return describeEngineCheck(engineCheck, engine);
  return searchEngines.includes("batched")
    ? "The exact engine decided this answer. The table's other rows are the batched engine's estimates."
    : "The exact engine ran every load.";
}

function bottleneckLine(plan: Plan): string {
  const { uncapped } = plan;
  return [
    uncapped &&
      `That expectation limits the pods or their cost. The other expectations pass up to ${reachOf(uncapped)}.`,
    limitText({ ...plan, ...uncapped }),
    countsOnSpareCpu(plan) &&
      "The pods use far more CPU than they request, so the CPU of real nodes may limit them sooner: state cluster.nodes or pods.limits.cpu.",
  ]
    .filter(Boolean)
    .join(" ");
}

function limitText(plan: Plan): string {
  const { failsAt, binding, lifts, stage } = plan;
  if (failsAt === null) return countsOnSpareCpu(plan) ? "" : "No limit is reached in that range.";
  if (binding.length === 0)
    return `${stage ? `The stage ${stage} is under the most strain. ` : ""}Lifting every stated limit gains little or nothing, so look at the target, the minimum and the expectation itself.`;
  const [first, ...others] = lifts;
  const tied = others.filter(
    (lift) => lift.holdsAt === first.holdsAt && binding.length === 1 && lift.limits[0] !== binding[0],
  );
  const also =
    tied.length > 0 ? ` Lifting ${tied.map(({ limits }) => namesOf(limits)).join(" or ")} does as well.` : "";
  const strained = stage && !first.stage ? `, and the stage ${stage} is under the most strain` : "";
  const what = `The bottleneck is ${namesOf(binding, first.stage)}${binding.length > 1 ? ", together" : ""}${strained}.`;
  return `${what} With that lifted, it passes up to ${reachOf(first)}.${also}`;
}

function needLine(plan: Plan, { multiple, today, needed, largestFleet }: Load): string {
  if (!needed)
    return `No fleet of up to ${plural(largestFleet ?? 0, "pod")} passes at ${times(multiple)}. Today's policy fails ${describeFailures(today.expectations)}.`;
  const { targets, preScaleAtSeconds: at, leadSeconds, alsoLift, confirmed } = needed;
  const count = (key: string, value: number, now: number): string =>
    `${key} ${value} (${value === now ? "as today" : `today ${now}`})`;
  const sizes = targets.map(({ name, minReplicas, maxReplicas, fixed }, index) => {
    const now = today.targets[index];
    const size = fixed
      ? count("a fixed fleet of", maxReplicas, now.maxReplicas)
      : `${count("maxReplicas", maxReplicas, now.maxReplicas)} and ${count("minReplicas", minReplicas, now.minReplicas)}`;
    return targets.length > 1 ? `${size} for ${name}` : size;
  });
  const clock = plan.start && at !== null ? ` (${formatInstant(Date.parse(plan.start) / 1000 + at)})` : "";
  const lead = leadSeconds ? `, which is ${formatDuration(leadSeconds)} before the load outgrows the fleet` : "";
  const when = targets.every(
    ({ minReplicas, fixed }, index) => fixed || minReplicas === today.targets[index].minReplicas,
  )
    ? "No pre-scaling is needed."
    : at === null
      ? "The minimum must be in place before the run starts."
      : `Raise the minimum by ${formatDuration(at)} into the run${clock}${lead}.`;
  const broken = describeFailures(needed.expectations);
  return [
    `${times(multiple)} needs ${sizes.join("; ")}.`,
    when,
    alsoLift.length > 0 &&
      `It also needs ${namesOf(alsoLift)} raised${alsoLift.includes("partitions") ? ", to at least one for each pod" : ""}.`,
    !confirmed && "That size failed when it was checked, so add a margin.",
    broken &&
      (needed.expectations.every(({ passed, text }) => passed || plan.setAside.includes(text))
        ? `The pods then also outgrow your limit for today's load, ${broken}, so raise that.`
        : `At that size it still fails ${broken}.`),
  ]
    .filter(Boolean)
    .join(" ");
}

function levelText({ peak: { pods, vcpu, memoryGiB, nodes, visible }, drainSeconds }: LoadLevel): string {
  const sizes = [
    plural(pods ?? 0, "pod"),
    vcpu && `${formatNumber(vcpu)} vCPU`,
    memoryGiB && `${formatNumber(memoryGiB)} GiB`,
    nodes && plural(nodes, "node"),
  ].filter(Boolean);
  const drain =
    drainSeconds === null ? "has not drained when the run ends" : `drains in ${formatDuration(drainSeconds)}`;
  const queue = visible > 0 ? `The queue reaches ${formatNumber(visible)} and ${drain}` : "No queue builds up";
  return `the peak is ${sizes.join(", ")}${vcpu || memoryGiB ? "" : " (their requests are not known)"}. ${queue}.`;
}

function guessLine(plan: Plan): string {
  const { guesses, load } = plan;
  const ranked = [{ ...(plan.uncapped ?? plan), input: "", value: "" }, ...guesses].sort(
    (a, b) => (a.holdsAt ?? 0) - (b.holdsAt ?? 0),
  );
  const [worst, best] = [ranked[0], ranked[ranked.length - 1]];
  const told = (guess: typeof worst): string => `${reachOf(guess)}${guess.input && ` (${guess.input} ${guess.value})`}`;
  const broken = guesses
    .filter(({ sizedHolds }) => sizedHolds === false)
    .map(({ input, value }) => `${input} ${value}`);
  const sized = load?.needed
    ? ` The size for ${times(load.multiple)} ${broken.length > 0 ? `fails with ${broken.join(", or ")}` : "passes in each case"}.`
    : "";
  const spread =
    worst.holdsAt === best.holdsAt
      ? "the highest load that passes stays the same"
      : `the highest load that passes is between ${told(worst)} and ${told(best)}`;
  return `If one input is off by half, ${spread}.${sized}`;
}
