// The verdict and the table of a cluster's plan.

import { compact, partition, sortBy, uniq } from "es-toolkit";
import { formatDuration, formatInstant, formatNumber, plural, roundShare, someOf } from "../../../messages/format.js";
import type { Page } from "../../../output/report/page.js";
import { costLines } from "../../../output/words/costs.js";
import { describeFailures } from "../../../trials/score.js";
import { countsOnSpareCpu, type Plan } from "../plan.js";
import { isResized, namesOf, reachOf, times } from "../verdict.js";
import type { ClusterPlan } from "./cluster-plan.js";
import type { Totals } from "./totals.js";

/** Those that do not pass at the planned load, even when sized. */
export function stillFailing({ workloads }: ClusterPlan): string[] {
  return workloads
    .filter(({ load }) => load && !(load.needed?.passed && load.needed.confirmed))
    .map(({ name }) => name);
}

function timeText(start: string | null, seconds: number): string {
  // The date is that of the recording, and not of the peak to come.
  if (start && seconds > 0) return `${formatInstant(Date.parse(start) / 1000 + seconds).slice(11, 16)} UTC`;
  return seconds > 0 ? `${formatDuration(seconds)} into the run` : "the start";
}

export function clusterVerdict(plan: ClusterPlan): Required<Pick<Page, "verdict" | "method">> {
  const { totals, quota, leftOut, busiestDay, start, assumptions } = plan;
  const sizeText = ({ vcpu, gib, nodes }: Totals): string =>
    `${formatNumber(vcpu)} vCPU and ${formatNumber(gib)} GiB${nodes === undefined ? "" : ` on ${plural(nodes, "node")}`}`;
  const [counted, uncounted] = partition(leftOut, ({ inTotals }) => inTotals).map((some) =>
    some.map(({ name }) => name),
  );
  const [doubt, ...smaller] = compact([
    uncounted.length > 0 && `The totals leave out ${someOf(uncounted)}.`,
    counted.length > 0 && `There is no plan for ${someOf(counted)}, so the totals have only today's load of that.`,
    ...largeDoubts(plan),
    assumptions.join(" "),
    ...smallDoubts(plan),
  ]);
  const verdict = [
    headlineOfCluster(plan),
    breakText(plan),
    totals.planned && quota
      ? `The peak is ${sizeText(totals.planned)}, where today's is ${sizeText(totals.today)}. Ask for a quota of ${formatNumber(quota.vcpu)} vCPU and ${formatNumber(quota.gib)} GiB. ${nodesText(plan)}`
      : `Today's peak is ${sizeText(totals.today)}. To size the workloads for a load, add --load 4x.`,
    ...costLines(plan.costs),
    doubt,
  ];
  const day = `The totals are for the cluster's busiest day${start ? `, from ${start.slice(0, 16).replace("T", " ")} UTC` : ""}, and each workload is sized on its own busiest day.`;
  return {
    verdict: compact(verdict),
    method: compact([...smaller, busiestDay && day, ...leftOut.map(({ name, reason }) => `${name}: ${reason}`)]),
  };
}

function headlineOfCluster(plan: ClusterPlan): string {
  const { workloads, totals, leftOut } = plan;
  const count = plural(workloads.length, "workload");
  const unplanned = leftOut.length > 0 ? ` ${leftOut.length} more could not be planned.` : "";
  if (!totals.planned)
    return `${workloads.filter(({ holdsAt }) => (holdsAt ?? 0) >= 1).length} of ${count} pass at today's load.${unplanned}`;
  const multiples = uniq(workloads.map(({ load }) => load?.multiple ?? 1));
  const at = multiples.length === 1 ? `At ${times(multiples[0])}` : "At the planned loads";
  const resized = workloads.filter(({ load }) => load && isResized(load)).length;
  const [left, poolNeeds] = [stillFailing(plan), Boolean(plan.nodes?.max || plan.nodes?.ready)];
  const changes = compact([resized > 0 && `${resized} of ${count}`, poolNeeds && "the node pool"]);
  if (changes.length === 0)
    return left.length > 0
      ? `${at}, ${someOf(left)} may fail, and no size was found that passes.${unplanned}`
      : `${at}, ${workloads.length > 1 ? "all " : ""}${count} pass${workloads.length > 1 ? "" : "es"} with no change.${unplanned}`;
  const after = left.length > 0 ? `${someOf(left)} may still fail` : "all pass";
  return `${at}, ${changes.join(" and ")} need${resized + +poolNeeds === 1 ? "s" : ""} a change. With that, ${after}.${unplanned}`;
}

function breakText({ firstToBreak }: ClusterPlan): string {
  if (!firstToBreak) return "No workload breaks at any load that was tried.";
  const { name, failsAt, expectations, binding } = firstToBreak;
  const failed = describeFailures(expectations);
  return `${name} breaks first, at ${times(failsAt ?? 0)}${failed && `, where it fails ${failed}`}.${binding.length > 0 ? ` The bottleneck is ${namesOf(binding)}.` : ""}`;
}

function nodesText({ nodes, start }: ClusterPlan): string {
  if (!nodes) return "No nodes are stated, so every pod is taken to have room at once. Give them with --nodes.";
  const { max, ready, todayMax } = nodes;
  return compact([
    max !== null && `Raise the pool's maximum from ${todayMax} to ${plural(max, "node")}.`,
    ready
      ? `Have ${plural(ready.nodes, "node")} ready by ${timeText(start, ready.bySeconds)}.`
      : "No nodes need to be ready ahead of the peak.",
  ]).join(" ");
}

/** A sentence on the workloads to which something applies, if there are any. */
function about(
  { workloads }: ClusterPlan,
  applies: (plan: Plan) => unknown,
  text: (names: string) => string,
): string[] {
  const names = workloads.filter(applies).map(({ name }) => name);
  return names.length > 0 ? [text(someOf(names))] : [];
}

/** These could overturn the answer. */
export function largeDoubts(plan: ClusterPlan): string[] {
  return [
    about(
      plan,
      ({ plausible }) => plausible.some(({ sizedHolds }) => sizedHolds === false),
      (names) => `On other values that fit the recording, the size fails for ${names}.`,
    ),
    about(
      plan,
      ({ calibration }) => calibration?.fit === "poor",
      (names) => `The model fits the recording poorly for ${names}, so do not rely on its figures there.`,
    ),
    about(
      plan,
      ({ warnings }) => warnings.some(({ code }) => code === "replayed-metric"),
      (names) => `A metric is replayed for ${names}, so it does not grow with the load.`,
    ),
    about(
      plan,
      (own) => plan.totals.today.nodes === undefined && countsOnSpareCpu(own),
      (names) =>
        `The pods of ${names} use far more CPU than they request, and the plan assumes that the nodes have it to spare.`,
    ),
  ].flat();
}

function smallDoubts(plan: ClusterPlan): string[] {
  return [
    about(
      plan,
      ({ engineCheck, engine }) => engine === "batched" && engineCheck?.agrees === false,
      (names) => `The exact engine differs from the estimate for ${names}. To settle it, plan each of those alone.`,
    ),
    about(
      plan,
      ({ calibration }) => !calibration,
      (names) => `The model is not calibrated for ${names}.`,
    ),
    about(
      plan,
      ({ objectivesStated }) => !objectivesStated,
      (names) => `No \`expect\` is stated for ${names}, so passing means service no worse than today's.`,
    ),
  ].flat();
}

export function clusterTable({ workloads, costs, totals }: ClusterPlan): string[][] {
  const ranked = sortBy(workloads, [({ holdsAt, load }) => (holdsAt ?? 0) / (load?.multiple ?? 1)]);
  const rows = ranked.map((plan) => {
    const { name, load, binding, start } = plan;
    const share = costs?.shares.find((each) => each.name === name)?.share;
    const own = [name, reachOf(plan), namesOf(binding) || "-"];
    const shareText = share === undefined ? "-" : roundShare(share);
    if (!load) return [...own, shareText];
    const { today, needed } = load;
    const bound = (key: "minReplicas" | "maxReplicas"): string =>
      needed?.targets
        .map((target, index) =>
          target[key] > today.targets[index][key] ? `${today.targets[index][key]} → ${target[key]}` : target[key],
        )
        .join(", ") ?? "none passes";
    const isRaised = needed?.targets.some(
      ({ minReplicas, fixed }, index) => !fixed && minReplicas > today.targets[index].minReplicas,
    );
    const when =
      !needed || !isRaised
        ? "-"
        : needed.preScaleAtSeconds === null
          ? "the start"
          : timeText(start, needed.preScaleAtSeconds);
    const also = needed?.alsoLift.length ? `, and raise ${namesOf(needed.alsoLift)}` : "";
    return [...own, times(load.multiple), bound("maxReplicas") + also, bound("minReplicas"), when, shareText];
  });
  const sized = totals.planned ? ["planned", "maximum", "minimum", "raised by"] : [];
  return [["workload", "alone, up to", "bottleneck", ...sized, "cost share"], ...rows];
}
