// The kinds of event as a scenario writes them. To add one, add a row: the schema and the reference page follow.
import * as z from "zod";
import type { ScriptedEvent, Target } from "../../../engine/scenario.js";
import { formatDuration, formatNumber, plural } from "../../../messages/format.js";
import { didYouMean, type Problems } from "../../../messages/problems.js";
import type { Amount } from "../../../models/pods/settings.js";
import type { Field, Path } from "../../files/field.js";
import { replicas } from "../parameters.js";
import { paths } from "../schema-signal.js";
import { amount, choice, duration, exactlyOne, factor, mapping } from "../values.js";

export type EventStep = Pick<ScriptedEvent, "action" | "label" | "target">;

/** One entry of `events`, and what it meets. */
export interface Occasion {
  event: { for?: number; target?: string; stage?: string };
  field: Field;
  hit: Target[];
  hasNodes: boolean;
  closedLoop: boolean;
  policies: {
    set(targets: Target[], field: Field, lasting: boolean): EventStep[];
    apply(targets: Target[], field: Field): EventStep[];
  };
  problems: Problems;
  /** `path` starts at the entry. */
  refuse(path: Path, message: string, hint: string): void;
}

export interface EventKind<T> {
  type: z.ZodType<T>;
  about: string;
  /** Whether it takes no time. Default: it lasts. */
  isInstant?(value: T): boolean;
  /** Whether it may start again before it has ended. */
  mayOverlap?: boolean;
  /** Whether it acts on a stage's work, and not on each of its targets. */
  hitsWholeStage?: boolean;
  steps(value: T, occasion: Occasion): EventStep | EventStep[];
}

const SPOT_NOTICE_SECONDS = 120;

const kind = <T>(row: EventKind<T>): EventKind<T> => row;
const always = (): boolean => true;

function onPods(name: "crash" | "unready" | "evict", about: string): EventKind<Amount> {
  return {
    type: z.union([amount, mapping({ pods: amount }).transform(({ pods }) => pods)]),
    about,
    steps: (pods) => ({ action: { kind: name, pods }, label: `${name}: ${describeAmount(pods, "pod")}` }),
  };
}

const rollout = mapping({
  maxSurge: amount.optional(),
  maxUnavailable: amount.optional(),
  badSpec: z.boolean().optional(),
});

export const EVENT_KINDS = {
  setReplicas: kind({
    type: replicas,
    about: "Another tool writes this to `replicas`.",
    isInstant: always,
    steps(count, { hit, refuse }) {
      const hint = "Raise its minimum with `setPolicy`, or name another `target`.";
      if (hit.some(({ policy }) => policy.job))
        refuse(["setReplicas"], "A ScaledJob has no replica count to set.", hint);
      return { action: { kind: "setReplicas", replicas: count }, label: `replicas set to ${count}` };
    },
  }),
  apply: kind({
    type: paths,
    about: "Applies manifests: the autoscaler in them, and the workload's `replicas` if set.",
    isInstant: always,
    steps: (_, { policies, hit, field }) => policies.apply(hit, field.get("apply")),
  }),
  setPolicy: kind({
    type: z.record(z.string(), z.unknown()),
    about: "Edits the autoscaler. Its keys are those of `--set hpa.`: target, minReplicas, maxReplicas, behavior.",
    steps(_, { policies, hit, field, event, refuse }) {
      if (hit.length > 0 && hit.every(({ policy }) => policy.fixed))
        refuse(["setPolicy"], "A fixed fleet has no autoscaler to edit.", "Use `setReplicas`.");
      return policies.set(hit, field.get("setPolicy"), event.for === undefined);
    },
  }),
  metricOutage: kind({
    type: mapping({ metric: z.string().optional(), as: choice("error", "zero", "stale").optional() }),
    about: "An outage of one metric, or of all. The metric fails (the default), reads 0, or keeps its last value.",
    steps({ metric, as = "error" }, { hit, problems, refuse }) {
      const names = [...new Set(hit.flatMap(({ sources }) => sources.map(({ name }) => name)))];
      if (metric !== undefined && !names.includes(metric) && problems.errors.length === 0)
        refuse(["metricOutage", "metric"], `No metric is named ${metric}.`, didYouMean(metric, names));
      return { action: { kind: "metricOutage", metric, as }, label: `metric outage (${as})` };
    },
  }),
  rollout: kind({
    type: z.union([z.literal(true).transform((): z.output<typeof rollout> => ({})), rollout]),
    about: "An update, by the workload's strategy or its canary steps. With `badSpec`, its pods cannot be created.",
    isInstant: ({ badSpec }) => !badSpec,
    steps({ badSpec = false, ...strategy }, { hit, problems, field }) {
      const paces = Object.keys(strategy);
      const unpaced = hit.find(
        ({ workload, policy }) => workload.controller !== "Deployment" || workload.strategy.recreate || policy.job,
      );
      if (paces.length > 0 && unpaced) {
        const message = `${unpaced.name} is a StatefulSet, a ScaledJob or uses Recreate, so ${paces.join(" and ")} will have no effect on it.`;
        problems.warn("unused-setting", message, undefined, field.get("rollout").place);
      }
      return { action: { kind: "rollout", strategy, badSpec }, label: badSpec ? "rollout of a bad spec" : "rollout" };
    },
  }),
  quota: kind({
    type: z.union([replicas, mapping({ pods: replicas }).transform(({ pods }) => pods)]),
    about: "No pod is created while the workload has this many.",
    steps: (pods) => ({ action: { kind: "quota", pods }, label: `quota of ${plural(pods, "pod")}` }),
  }),
  crash: {
    ...onPods("crash", "A count or share of the ready pods crash. With `for`, they crash-loop that long."),
    mayOverlap: true,
  },
  unready: onPods("unready", "These pods fail their readiness probe."),
  evict: { ...onPods("evict", "These pods are evicted, within the disruption budget."), isInstant: always },
  spotReclaim: kind({
    type: mapping({ pods: amount.optional(), nodes: amount.optional(), notice: duration.optional() }).superRefine(
      exactlyOne(["pods", "nodes"]),
    ),
    about: "These pods or nodes are lost after the notice. Default notice: 2m.",
    isInstant: always,
    steps({ nodes, pods = { count: 1 }, notice = SPOT_NOTICE_SECONDS }, { event, hasNodes, refuse }) {
      if (nodes && !hasNodes)
        refuse(["spotReclaim"], "There are no nodes to reclaim.", "Add cluster.nodes, or reclaim `pods`.");
      if (nodes && (event.target ?? event.stage) !== undefined)
        refuse(
          ["target"],
          "A reclaimed node loses the pods of every target, so this event cannot name one.",
          "Remove `target` and `stage`.",
        );
      return {
        action: { kind: "spotReclaim", of: nodes ? "nodes" : "pods", amount: nodes ?? pods, noticeSeconds: notice },
        label: `spot reclaim of ${describeAmount(nodes ?? pods, nodes ? "node" : "pod")}, ${formatDuration(notice)} notice`,
      };
    },
  }),
  slowWork: kind({
    type: factor,
    about: "All work takes this many times as long.",
    hitsWholeStage: true,
    steps(times, { event, hit, closedLoop, refuse }) {
      if (!closedLoop)
        refuse(["slowWork"], "A replay has no work to slow down.", "Add `load` and `work`, or remove the event.");
      if (event.target !== undefined)
        refuse(["target"], "slowWork applies to every target of a stage, so it cannot name one.", "Remove `target`.");
      const stage = event.stage === undefined ? undefined : hit[0]?.stage;
      return {
        action: { kind: "slowWork", factor: times, stage },
        label: `work takes ${formatNumber(times)} times as long`,
      };
    },
  }),
};

function describeAmount(amount: Amount, noun: string): string {
  return "count" in amount ? plural(amount.count, noun) : `${amount.percent}% of ${noun}s`;
}
