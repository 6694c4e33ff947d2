// The page of a cluster's plan, for those who sign it off.

import { groupBy, maxBy, sortBy, sumBy } from "es-toolkit";
import type { TopLevelSpec } from "vega-lite";
import type { PodDemand } from "../../../engine/pool-replay.js";
import { formatNumber, plural } from "../../../messages/format.js";
import { CATEGORY_COLOURS, COLOURS } from "../../../output/chart/theme.js";
import type { Page } from "../../../output/report/page.js";
import { stepAt } from "../../../sim/signal.js";
import { countUp, tidy } from "../../../sim/statistics.js";
import { costTiles } from "../page.js";
import type { ClusterPlan } from "./cluster-plan.js";
import type { Joint } from "./together.js";
import { requestOf } from "./totals.js";
import { clusterTable, clusterVerdict, largeDoubts, stillFailing } from "./words.js";

const POINTS = 240;
const MOST_BANDS = CATEGORY_COLOURS.length;

export function clusterPage(plan: ClusterPlan, shown: { names: string[]; joint: Joint }, commands: string): Page {
  const { totals, quota, costs, workloads, leftOut } = plan;
  const peak = totals.planned ?? totals.today;
  const isSound = stillFailing(plan).length + leftOut.length === 0;
  const needsNothing =
    !plan.nodes?.max &&
    !plan.nodes?.ready &&
    workloads.every(
      ({ edits, load, holdsAt }) => edits.length === 0 && (load ? load.today.passed : (holdsAt ?? 0) >= 1),
    );
  return {
    command: "plan",
    name: plural(workloads.length + leftOut.length, "workload"),
    tone: !isSound ? "fail" : needsNothing && largeDoubts(plan).length === 0 ? "pass" : "warn",
    ...clusterVerdict(plan),
    figures: [
      ...costTiles(costs),
      { label: "Peak vCPU", value: formatNumber(peak.vcpu), detail: `${formatNumber(totals.today.vcpu)} today` },
      ...(peak.nodes === undefined
        ? []
        : [{ label: "Peak nodes", value: String(peak.nodes), detail: `${totals.today.nodes} today` }]),
      ...(quota
        ? [
            {
              label: "Quota to ask for",
              value: `${formatNumber(quota.vcpu)} vCPU`,
              detail: `${formatNumber(quota.gib)} GiB`,
            },
          ]
        : []),
    ],
    sections: [
      { title: "Each workload", table: clusterTable(plan) },
      {
        title: totals.planned ? "The planned peak" : "Today's load",
        chart: { file: "plan", spec: usageChart(plan, shown, 640), narrowSpec: usageChart(plan, shown, 270) },
      },
      ...(commands ? [{ title: "Before and after the peak", code: commands }] : []),
    ],
    warnings: plan.warnings,
    inputs: [],
  };
}

function usageChart(
  { durationSeconds, start }: ClusterPlan,
  { names, joint }: { names: string[]; joint: Joint },
  width: number,
): TopLevelSpec {
  const countAt = ({ seconds, counts }: Pick<PodDemand, "seconds" | "counts">, at: number): number =>
    counts[stepAt(seconds, at)];
  const vcpuAt = (own: PodDemand[], at: number): number =>
    sumBy(own, (demand) => (countAt(demand, at) * requestOf(demand, "cpuMillicores")) / 1000);
  // Each point is the moment of its span with the highest sum, so that no peak is lost.
  const [span, all] = [durationSeconds / POINTS, joint.demands.flat()];
  const changes = groupBy(
    all.flatMap(({ seconds }) => seconds),
    (at) => Math.floor(at / span),
  );
  const moments = countUp(POINTS).map(
    (point) => maxBy([point * span, ...(changes[point] ?? [])], (at) => vcpuAt(all, at)) ?? 0,
  );
  const ranked = sortBy(
    names.map((name, index) => ({ name, own: joint.demands[index] })),
    [({ own }) => -sumBy(moments, (at) => vcpuAt(own, at))],
  );
  const rest = ranked.length > MOST_BANDS ? ranked.splice(MOST_BANDS - 1) : [];
  const bands = [
    ...ranked,
    ...(rest.length > 0 ? [{ name: `${rest.length} others`, own: rest.flatMap(({ own }) => own) }] : []),
  ];
  const unit = durationSeconds > 3 * 3600 ? { name: "hours", seconds: 3600 } : { name: "minutes", seconds: 60 };
  const x = {
    field: "time",
    type: "quantitative",
    title: `${unit.name} from ${start ?? "the start"}`,
    scale: { domainMin: 0, domainMax: durationSeconds / unit.seconds, nice: false },
  } as const;
  const nodes = joint.pool?.nodes;
  return {
    vconcat: [
      {
        width,
        height: 220,
        data: {
          values: bands.flatMap(({ name, own }, order) =>
            moments.map((at) => ({ time: at / unit.seconds, name, order, vcpu: tidy(vcpuAt(own, at)) })),
          ),
        },
        mark: { type: "area", interpolate: "step-after" },
        encoding: {
          x,
          y: { field: "vcpu", type: "quantitative", title: "vCPU requested" },
          order: { field: "order" },
          color: {
            field: "name",
            type: "nominal",
            title: null,
            sort: bands.map(({ name }) => name),
            legend: { orient: "top", columns: width > 400 ? 4 : 2, columnPadding: 24 },
          },
        },
      },
      ...(nodes
        ? [
            {
              width,
              height: 110,
              data: {
                values: [...nodes.seconds, durationSeconds].map((at) => ({
                  time: at / unit.seconds,
                  nodes: countAt(nodes, at),
                })),
              },
              mark: { type: "line", interpolate: "step-after", color: COLOURS.ink } as const,
              encoding: {
                x,
                y: { field: "nodes", type: "quantitative", title: "nodes", axis: { tickMinStep: 1 } } as const,
              },
            },
          ]
        : []),
    ],
  };
}
