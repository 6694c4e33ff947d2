// Puts exported files in the place of a first scenario's made-up load.

import { clamp, compact, difference, uniq } from "es-toolkit";
import { type DraftEntry, guess, known } from "../../draft/entries.js";
import { boundsOf } from "../../engine/policy.js";
import { formatPath } from "../../input/files/field.js";
import type { MetricSetup } from "../../input/manifest/setup.js";
import { formatQuantity } from "../../input/units.js";
import { inputError, type Problems } from "../../messages/problems.js";
import { isPerPod } from "../../models/hpa/spec.js";
import { footprintOf } from "../../models/pods/template.js";
import type { Exported } from "./exported-files.js";
import { type FirstScenario, sizedTo, sourceOf } from "./sizing.js";

export interface Wired {
  /** The first scenario that the files allow, with its work sized to them. */
  plan: FirstScenario;
  /** They replace the entries with the same paths. */
  entries: DraftEntry[];
  uses: { paths: string[]; key: string }[];
  /** The arrivals that a run will have, where that is known. */
  meanRate?: number;
}

/** Undefined if the files give neither a load nor every metric. `pathOf` writes a path as the scenario needs it. */
export function wired(
  plans: FirstScenario[],
  all: Exported[],
  pathOf: (path: string) => string,
  problems: Problems,
): Wired | undefined {
  const only = (fits: (each: Exported) => boolean): Exported | undefined => {
    const [first, ...others] = all.filter(fits);
    if (others.length === 0) return first;
    const paths = uniq([first, ...others].flatMap((each) => each.paths));
    throw inputError(
      "several-series",
      `${paths.join(" and ")} each seem to hold the ${first.role ?? first.metric}.`,
      "Give only the one that is right.",
    );
  };
  const [arrivals, completions, visible, inFlight, backlog, replicas, ready] = (
    ["arrivals", "completions", "visible", "inFlight", "backlog", "replicas", "ready"] as const
  ).map((role) => only((each) => each.role === role));
  const depths = {
    visible: compact([visible]),
    inFlight: compact([inFlight]),
    backlog: backlog ? [backlog] : visible && inFlight ? [visible, inFlight] : [],
  };
  const own = ({ metric: { spec } }: MetricSetup): Exported[] => compact([only(({ metric }) => metric === spec.name)]);
  const levelsOf = (each: MetricSetup): Exported[] =>
    own(each).length > 0 || isPerPod(each.metric.spec)
      ? own(each)
      : (Object.entries(depths).find(([key]) => key === each.measure)?.[1] ?? []);

  const uses: Wired["uses"] = [];
  const termOf = (each: Exported, key: string): object => {
    uses.push({ paths: each.paths, key });
    const files = each.paths.map(pathOf);
    const isFlow = each === arrivals || each === completions;
    if (each.isGuessed)
      problems.warn(
        "assumed-unit",
        `${each.paths[0]} does not say whether it holds counts or rates, and is read as a rate a second.`,
        "If each value is the count of its step, write `unit: count` in the scenario.",
      );
    return { file: files.length > 1 ? files : files[0], ...each.pick, ...(isFlow && { unit: each.unit }) };
  };
  const signal = (path: string[], terms: (Exported | undefined)[]): DraftEntry[] =>
    compact(terms).length > 0
      ? [
          known(
            path,
            compact(terms).map((each) => termOf(each, formatPath(path))),
          ),
        ]
      : [];
  const inferred = (series: Record<string, Exported | undefined>, more = {}): DraftEntry[] => {
    const terms = Object.entries(series).flatMap(([key, each]) => (each ? [[key, termOf(each, "load")]] : []));
    return [
      known("load", [{ infer: { ...Object.fromEntries(terms), ...more } }], "inferred, since no arrivals are given"),
    ];
  };

  const [closed, replay] = [plans.find(({ work }) => work), plans.find(({ work }) => !work)];
  const { metrics, workload } = plans[0];
  const cpu = metrics
    .filter(
      ({ metric: { spec } }) =>
        spec.type === "Resource" && spec.resource === "cpu" && spec.targetType === "Utilization",
    )
    .flatMap(own)
    .at(0);
  const request = workload && footprintOf(workload.spec.template).cpuMillicores;
  const load = !closed
    ? undefined
    : arrivals
      ? signal(["load"], [arrivals])
      : completions && (backlog ?? visible)
        ? inferred({ ...(backlog ? { backlog } : { visible, inFlight }), completions })
        : cpu &&
          replicas &&
          inferred({ cpu, replicas: ready ?? replicas }, request ? { recordedRequest: formatQuantity(request) } : {});
  const flow = arrivals ?? completions;
  const plan = load && closed ? sizedTo(closed, flow, replicas?.mean, inFlight?.mean) : replay;
  const replayed = metrics.filter((each) => plan && sourceOf(each, plan) === "replay");
  const lacks = (each: MetricSetup): boolean =>
    levelsOf(each).length === 0 || (isPerPod(each.metric.spec) && !replicas);
  if (!plan || (!load && replayed.length === 0) || replayed.some(lacks)) return undefined;
  const { minReplicas, maxReplicas } = boundsOf(plan.autoscaler.policy);
  const needed = flow && plan.work && clamp(Math.ceil(flow.first / plan.work.ratePerPod), minReplicas, maxReplicas);
  const entries = [
    ...(replicas
      ? [known("initialReplicas", Math.round(replicas.first))]
      : needed
        ? [guess("initialReplicas", needed)]
        : []),
    ...(load ?? []),
    ...replayed.flatMap((each) => {
      const at = (key: string): string[] => ["metrics", each.metric.spec.name, key];
      const pods = isPerPod(each.metric.spec) && (ready ?? replicas);
      return [
        ...signal(at("replay"), levelsOf(each)),
        ...(pods ? [known(at("recordedReplicas"), termOf(pods, formatPath(at("recordedReplicas"))))] : []),
      ];
    }),
    ...signal(["observed", "replicas"], [replicas]),
    ...signal(["observed", "ready"], [ready]),
    ...(load
      ? [...signal(["observed", "backlog"], depths.backlog), ...signal(["observed", "visible"], [visible])]
      : []),
    ...difference(metrics, replayed).flatMap((each) =>
      signal(["observed", "metrics", each.metric.spec.name], own(each)),
    ),
  ];
  return { plan, entries, uses, meanRate: load && flow?.mean };
}
