// The values of a first scenario, and the comments that tell its reader what to replace.

import { type DraftEntry, guess, guessedStartup, known, unknownTriggerEntries } from "../../draft/entries.js";
import { deliveryEntries, SIGTERM_ENTRY, withWorkTimeOnOneLine, workEntries } from "../../draft/work.js";
import type { MetricSetup } from "../../input/manifest/setup.js";
import { cronShape } from "../../input/scenario/cron.js";
import { formatQuantity } from "../../input/units.js";
import { formatDuration, formatInstant } from "../../messages/format.js";
import { Problems } from "../../messages/problems.js";
import { isPerPod } from "../../models/hpa/spec.js";
import { footprintOf } from "../../models/pods/template.js";
import { DAY } from "../../sim/span.js";
import { roughly } from "../../sim/statistics.js";
import { arrivalsOf } from "./exports.js";
import {
  DURATION_SECONDS,
  exportFileOf,
  type FirstScenario,
  GUESSED_REQUESTS,
  type MadeUpWork,
  sourceOf,
} from "./sizing.js";

/** A Monday at midnight UTC, from which a cron trigger's first window is looked for. */
const MONDAY_EPOCH_SECONDS = 1_767_571_200;

/** Everything but the scenario's name, manifests and expectations. */
export function entriesOf(plan: FirstScenario): DraftEntry[] {
  const { work, workload } = plan;
  const facts = work && {
    pulls: plan.kind.pulls,
    seconds: { value: work.seconds, measured: false, remark: "or { p50, p99 }" },
    concurrency: { value: work.concurrency, measured: false },
  };
  const { job } = plan.autoscaler.policy;
  const pods = [
    SIGTERM_ENTRY,
    ...(workload ? [] : [guess("pods.gracePeriod", "30s", "or add the workload to `manifests`")]),
  ];
  return [
    ...startEntries(plan),
    known("duration", `${DURATION_SECONDS / 3600}h`),
    // A live count, or a manifest's, belongs to another load than the one made up here.
    known("initialReplicas", job ? job.minReplicaCount : plan.pods.quiet),
    guessedStartup(plan),
    ...(facts
      ? [...pods, loadEntry(plan, work), ...withWorkTimeOnOneLine(workEntries(facts)), ...useEntries(work)]
      : []),
    ...(job ? [guess("work.jobTakes", "once", "or untilEmpty, if a pod goes on while it finds messages")] : []),
    ...requestEntries(plan),
    ...deliveryEntries(plan, facts).map((entry) => (facts ? { ...entry, above: whyThisKind(plan) } : entry)),
    ...plan.metrics.flatMap((each) => sourceEntries(each, plan)),
  ];
}

/** A quiet start, a rise to the peak in two steps, and back. */
function points({ quiet, peak }: FirstScenario["pods"], levelOf: (pods: number) => string | number): object {
  const middle = (quiet + peak) / 2;
  const steps = Object.entries({ "0s": quiet, "10m": middle, "20m": peak, "35m": middle, "45m": quiet });
  return { points: Object.fromEntries(steps.map(([time, pods]) => [time, levelOf(pods)])) };
}

function startEntries({ metrics, cronLeadSeconds }: FirstScenario): DraftEntry[] {
  const cron = metrics.find(({ metric }) => metric.trigger?.cron)?.metric.trigger?.cron;
  if (!cron) return [];
  const shape = new Problems().attempt(() => cronShape(cron, MONDAY_EPOCH_SECONDS, 8 * DAY));
  const opens =
    shape?.kind === "steps" ? shape.seconds.find((seconds, index) => seconds > 0 && shape.values[index]) : undefined;
  if (opens === undefined) return [known("start", formatInstant(MONDAY_EPOCH_SECONDS))];
  const start = formatInstant(MONDAY_EPOCH_SECONDS + opens - cronLeadSeconds);
  return [known("start", start, `${formatDuration(cronLeadSeconds)} before a cron window opens`)];
}

/** A utilization is a share of the requests, so a run needs those that the manifests lack. */
export function requestEntries({ metrics, workload, work }: FirstScenario): DraftEntry[] {
  const specs = metrics.map(({ metric }) => metric.spec).filter(({ targetType }) => targetType === "Utilization");
  const guessed = { cpu: formatQuantity(GUESSED_REQUESTS.cpu), memory: formatQuantity(GUESSED_REQUESTS.memory) };
  if (!workload?.spec.requestsKnown)
    return work && specs.length > 0 ? [guess("pods.requests", guessed, "or add the workload to `manifests`")] : [];
  const { containers, requestsMilli } = workload.spec.template;
  const main = work?.container ?? workload.mainContainers[0];
  return containers.flatMap(({ name, requestsMilli: own }) => {
    const lacking = Object.entries(guessed).filter(([key]) =>
      specs.some(
        ({ resource, container }) =>
          resource === key &&
          own[key] === undefined &&
          (container === undefined ? !requestsMilli[key] : container === name),
      ),
    );
    const remark = "the manifest has none, so the real HPA cannot read its metric";
    if (lacking.length === 0) return [];
    if (name === main) return [guess("pods.requests", Object.fromEntries(lacking), remark)];
    const small = lacking.map(([key]) => [key, key === "cpu" ? "10m" : "16Mi"]);
    return [guess(["work", "sidecars", name, "requests"], Object.fromEntries(small), remark)];
  });
}

function loadEntry(plan: FirstScenario, { ratePerPod }: MadeUpWork): DraftEntry {
  const { pods, metrics, scale } = plan;
  const rate = (count: number): string => `${roughly(count * ratePerPod * scale)}/s`;
  const climb = rate(pods.peak - pods.quiet);
  // A queue holds a sudden rise until pods come. A service would refuse it.
  const terms = plan.kind.pulls
    ? [points(pods, rate)]
    : [
        { constant: rate(pods.quiet) },
        { ramp: { at: "5m", for: "25m", from: 0, to: climb } },
        { ramp: { at: "35m", for: "10m", from: 0, to: `-${climb}` } },
      ];
  const cpu = metrics.find(
    ({ metric: { spec } }) => spec.type === "Resource" && spec.resource === "cpu" && spec.targetType === "Utilization",
  );
  const arrivals = arrivalsOf(plan);
  const request = plan.workload && footprintOf(plan.workload.spec.template).cpuMillicores;
  const pinned = request ? `, recordedRequest: ${formatQuantity(request)}` : "";
  const recorded =
    !arrivals && cpu
      ? `infer: { cpu: { file: ${exportFileOf(plan.name, cpu.metric.spec.name)} }, replicas: { file: ${exportFileOf(plan.name, "replicas")} }${pinned} }`
      : `{ file: ${exportFileOf(plan.name, "arrivals")}, unit: ${arrivals?.system === "cloudwatch" ? "count" : "/s"} }`;
  return {
    ...guess("load", terms, `work for ${roughly(pods.quiet * scale)} to ${roughly(pods.peak * scale)} pods`),
    below: ["With a recording, write this instead, and remove `duration`:", `- ${recorded}`],
  };
}

function useEntries({ cpuMillicores, idleMebibytes, container }: MadeUpWork): DraftEntry[] {
  return [
    ...(cpuMillicores ? [guess("work.cpu", `${cpuMillicores}m`, "the CPU that each of them uses")] : []),
    ...(idleMebibytes ? [guess("work.idleMemory", `${idleMebibytes}Mi`)] : []),
    ...(container ? [guess("work.container", container)] : []),
  ];
}

function whyThisKind({ kind: { pulls, evidence } }: FirstScenario): string[] {
  return pulls
    ? [
        `Modelled as a queue worker, because ${evidence}.`,
        "Write `service` instead if a load balancer sends requests to the pods.",
      ]
    : [`Modelled as a service, because ${evidence}.`, "Write `queue` instead if the pods pull their work."];
}

function sourceEntries(each: MetricSetup, plan: FirstScenario): DraftEntry[] {
  const { metric, definition, measure, target } = each;
  const { spec, trigger } = metric;
  const source = sourceOf(each, plan);
  const at = (key: string): string[] => ["metrics", spec.name, key];
  if (source === "own") return [];
  if (source === "measure") {
    return [
      guess(at("measure"), measure, "one of visible, inFlight, backlog, oldestAge, arrivalRate"),
      ...(trigger || definition
        ? []
        : [guess(at("via"), { delay: "1m" }, "or cloudwatch-adapter, datadog, prometheus")]),
      ...unknownTriggerEntries(each),
    ];
  }
  const { quiet, peak } = plan.pods;
  // A Value is not shared among the pods, so it only has to cross its target.
  const multiple = (pods: number): number => {
    if (spec.targetType === "Value") return pods === quiet ? 0.5 : pods === peak ? 1.2 : 1;
    return 0.9 * (isPerPod(spec) ? pods / peak : pods);
  };
  const levelOf = (pods: number): string | number => {
    const level = target * multiple(pods) * plan.scale;
    return spec.resource === "memory" && spec.targetType !== "Utilization"
      ? `${roughly(level / 2 ** 20)}Mi`
      : roughly(level);
  };
  return [
    {
      ...guess(at("replay"), [points(plan.pods, levelOf)]),
      below: ["With a recording, write this instead:", `- { file: ${exportFileOf(plan.name, spec.name)} }`],
    },
    ...(isPerPod(spec) ? [guess(at("recordedReplicas"), peak, "the pods that it was measured on")] : []),
    ...unknownTriggerEntries(each),
  ];
}
