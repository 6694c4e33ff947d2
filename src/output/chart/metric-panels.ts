import { formatMetric } from "../../checks/decision-words.js";
import { columnNamed } from "../../engine/columns.js";
import type { TargetResult } from "../../engine/result.js";
import type { Scenario, Target } from "../../engine/scenario.js";
import { isPerPod, isShared, type MetricSpec, toleranceOf } from "../../models/hpa/spec.js";
import { maxOf } from "../../sim/statistics.js";
import type { Panel, Series, Unit } from "./panel.js";
import { COLOURS } from "./theme.js";

/** In multiples of the target. */
const SHARE_CEILING = 3;

/** Each metric of one target, as the HPA saw it, against its target and the band in which the HPA does nothing. */
export function metricPanels(scenario: Scenario, target: Target, result: TargetResult): Panel[] {
  const { timeline, decisions } = result;
  const { seconds } = timeline;
  const later = scenario.events
    .flatMap((event) =>
      event.action.kind === "setPolicy" && (event.target ?? target.name) === target.name
        ? { ...event, policy: event.action.policy }
        : [],
    )
    .sort((a, b) => a.atSeconds - b.atSeconds);
  const specs = [target, ...later].flatMap(({ policy }) => policy.hpa?.metrics ?? []);
  // By time, because a result from another thread shares no object with the scenario.
  const toleranceAt = (at: number): { down: number; up: number } => {
    const { hpa } = (later.findLast((event) => isInForce(event, at)) ?? target).policy;
    return hpa ? toleranceOf(hpa, scenario.cluster) : { down: 0, up: 0 };
  };
  const names = Object.keys(timeline).flatMap((column) => columnNamed(column)?.metric ?? []);
  return names.flatMap((name): Panel[] => {
    const values = timeline[`metric:${name}`];
    const seen: Series = {
      label: `as ${target.policy.job ? "KEDA" : "the HPA"} saw it`,
      colour: COLOURS.blue,
      style: "line",
      seconds,
      values,
      leads: true,
    };
    const total: Panel = { id: `metric/${name}`, title: name, unit: "number", height: 120, series: [seen] };
    const first = specs.find((spec) => spec.name === name);
    // A trigger behind a KEDA formula has no target of its own.
    if (!first) return [{ ...total, height: 80 }];

    const shared = isShared(first);
    const share = new Float64Array(shared ? seconds.length : 0);
    // The target seldom changes, so it has a point only where it does.
    const [changes, goal, low, high]: number[][] = [[], [], [], []];
    let spec = first;
    decisions.forEach(({ proposals, current }, row) => {
      const proposal = proposals.find(({ metric }) => metric.name === name);
      spec = proposal?.metric ?? spec;
      const { down, up } = toleranceAt(seconds[row]);
      // A sync that read other metrics but not this one ran under a policy without it.
      const aim = proposals.length > 0 && !proposal ? Number.NaN : spec.targetMilli / 1000;
      const [least, most] = [aim * Math.max(0, 1 - down), aim * (1 + up)];
      if (!Object.is(aim, goal.at(-1)) || !Object.is(least, low.at(-1)) || !Object.is(most, high.at(-1))) {
        changes.push(seconds[row]);
        goal.push(aim);
        low.push(least);
        high.push(most);
      }
      if (shared)
        share[row] = values[row] / ((proposal && proposal.basis !== "failed" ? proposal.pods : current) || Number.NaN);
    });
    const steady = goal.every((value) => value === goal[0]);
    const series: Series[] = [
      { label: "tolerance", colour: COLOURS.green, style: "band", seconds: changes, values: low, upper: high },
      shared ? { ...seen, values: share } : seen,
      {
        label: steady ? `target ${formatMetric(first, goal[0])}` : "target",
        colour: COLOURS.green,
        style: "dashed",
        seconds: changes,
        values: goal,
        leads: true,
      },
    ];
    const title = shared || isPerPod(first) ? `${name}, per pod` : name;
    // A share leaps whenever the pods are few. Another panel shows the total's peaks, so this one stays near the band.
    const ceiling = shared ? SHARE_CEILING * maxOf(goal.filter(Number.isFinite)) : undefined;
    const against: Panel = { id: `target/${name}`, title, unit: unitOf(first), height: 110, series, ceiling };
    // The total of a measured metric is in the panels of the load and the backlog.
    const measured = target.sources.some((source) => source.name === name && source.kind === "measure");
    return shared && !measured ? [{ ...total, title: `${name}, in total` }, against] : [against];
  });
}

function isInForce(event: Scenario["events"][number], seconds: number): boolean {
  const { atSeconds, forSeconds = Infinity, everySeconds, untilSeconds = Infinity } = event;
  const repeats = everySeconds
    ? Math.floor((Math.min(seconds, untilSeconds) - atSeconds) / everySeconds) * everySeconds
    : 0;
  return seconds >= atSeconds && seconds < atSeconds + repeats + forSeconds;
}

function unitOf({ targetType, resource }: MetricSpec): Unit {
  if (targetType === "Utilization") return "percent";
  return resource === "cpu" ? "cores" : resource === "memory" ? "bytes" : "number";
}
