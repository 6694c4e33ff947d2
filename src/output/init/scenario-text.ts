// The text of a first scenario. It is written line by line, since its comments matter as much as its values.
import { stringify } from "yaml";
import { formatInstant } from "../../engine/format.js";
import { Problems } from "../../input/diagnostics.js";
import { cronShape } from "../../input/scenario/cron.js";
import { formatQuantity } from "../../input/units.js";
import { isPerPod } from "../../models/hpa/spec.js";
import { jsonText, safeText } from "../terminal.js";
import {
  DURATION_SECONDS,
  fileOf,
  GUESSED_REQUESTS,
  type MetricPlan,
  type Plan,
  roughly,
  type WorkPlan,
} from "./plan.js";

export interface Frame {
  /** The unit of the arrivals that the export command gives, if there is one. */
  arrivalUnit?: string;
  /** Where editors find the JSON Schema. */
  schema: string;
  /** Paths, and objects that came from no file. */
  manifests: (string | object)[];
  /** Set when the manifests hold several autoscalers. */
  target?: string;
  expect: string[];
}

/** A Monday at midnight UTC, from which a cron trigger's first window is looked for. */
const MONDAY_EPOCH_SECONDS = 1_767_571_200;

export function scenarioText(plan: Plan, { schema, manifests, target, arrivalUnit, expect }: Frame): string {
  const { autoscaler, work } = plan;
  const inline = manifests.some((entry) => typeof entry !== "string");
  const mode = work
    ? "# A closed loop: the load makes the metrics, and the pods work it off."
    : "# A replay: it shows what the autoscaler decides, but not how long work waits.";
  const blocks = [
    [
      `# yaml-language-server: $schema=${safeText(schema)}`,
      `# ${safeText(`${autoscaler.object.kind} ${autoscaler.name}`)}. Replace each value that is marked as a guess.`,
      mode,
      "version: 1",
      `name: ${scalar(plan.name)}`,
      ...(inline ? [] : [`manifests: [${manifests.map((path) => scalar(String(path))).join(", ")}]`]),
      ...(target === undefined ? [] : [`targets: [${scalar(target)}]`]),
      ...startLines(plan),
      `duration: ${DURATION_SECONDS / 3600}h`,
      // A live count, or a manifest's, belongs to another load than the one made up here.
      `initialReplicas: ${plan.pods.quiet}`,
    ],
    podLines(plan),
    ...(work
      ? [loadLines(plan, work, arrivalUnit), workLines(work), work.pulls ? queueLines(plan) : SERVICE_LINES]
      : [partitionLines(plan)]),
    metricLines(plan),
    expect.length > 0
      ? [
          "# What this first scenario gives, with room to spare. Put your own objectives here.",
          "expect:",
          ...expect.map((text) => `  - ${text}`),
        ]
      : [],
    inline
      ? [
          "# Copied from the input, without what has no bearing on scaling. Paths to files work here too.",
          stringify({ manifests }, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd(),
        ]
      : [],
  ];
  const text = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return `${text.join("\n\n")}\n`;
}

/** Users' text as a YAML string, in a block or in brackets. */
function scalar(text: string): string {
  const plain = /^([a-z]|\.{1,2}\/|\/)[\w./-]*$/i.test(text) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(text);
  return plain ? text : jsonText(text).trimEnd();
}

/** The loader flags an input whose line carries this comment. */
function guess(line: string, remark?: string): string {
  return `${line} # guess${remark ? `: ${remark}` : ""}`;
}

/** A quiet start, a rise to the peak in two steps, and back. */
function points({ quiet, peak }: Plan["pods"], levelOf: (pods: number) => string | number): string {
  const middle = (quiet + peak) / 2;
  const steps = Object.entries({ "0s": quiet, "10m": middle, "20m": peak, "35m": middle, "45m": quiet });
  return `points: { ${steps.map(([time, pods]) => `${time}: ${levelOf(pods)}`).join(", ")} }`;
}

function startLines({ metrics }: Plan): string[] {
  const cron = metrics.find(({ metric }) => metric.trigger?.cron)?.metric.trigger?.cron;
  if (!cron) return [];
  const shape = new Problems().attempt(() => cronShape(cron, MONDAY_EPOCH_SECONDS, 8 * 86_400));
  const opens =
    shape?.kind === "steps" ? shape.seconds.find((seconds, index) => seconds > 0 && shape.values[index]) : undefined;
  const start = formatInstant(MONDAY_EPOCH_SECONDS + (opens === undefined ? 0 : opens - 300));
  return [`start: ${start}${opens === undefined ? "" : " # five minutes before a cron window opens"}`];
}

function podLines({ workload, work, guessesRequests }: Plan): string[] {
  const delays = (workload?.podField.get("spec", "containers").items ?? []).flatMap((container) =>
    ["readinessProbe", "startupProbe"].map((probe) => container.get(probe, "initialDelaySeconds").integer ?? 0),
  );
  const requests = `{ cpu: ${formatQuantity(GUESSED_REQUESTS.cpu)}, memory: ${formatQuantity(GUESSED_REQUESTS.memory)} }`;
  return [
    "pods:",
    guess(`  startup: ${Math.max(20, ...delays) + 10}s`, "from creation to ready"),
    ...(work ? [guess("  onSigterm: drain", "or exit, release, ignore")] : []),
    ...(work && !workload ? [guess("  gracePeriod: 30s", "or add the workload to `manifests`")] : []),
    ...(guessesRequests ? [guess(`  requests: ${requests}`, "or add the workload to `manifests`")] : []),
  ];
}

function loadLines(plan: Plan, { ratePerPod, pulls }: WorkPlan, unit: string | undefined): string[] {
  const { pods, metrics } = plan;
  const rate = (count: number): string => `${roughly(count * ratePerPod)}/s`;
  const climb = rate(pods.peak - pods.quiet);
  // A queue holds a sudden rise until pods come. A service would refuse it.
  const terms = pulls
    ? [points(pods, rate)]
    : [
        `constant: ${rate(pods.quiet)}`,
        `ramp: { at: 5m, for: 25m, from: 0, to: ${climb} }`,
        `ramp: { at: 35m, for: 10m, from: 0, to: -${climb} }`,
      ];
  const cpu = metrics.find(
    ({ metric: { spec } }) => spec.type === "Resource" && spec.resource === "cpu" && spec.targetType === "Utilization",
  );
  const recorded =
    unit === undefined && cpu
      ? `infer: { cpu: { file: ${fileOf(plan, cpu.metric.spec.name)} }, replicas: { file: ${fileOf(plan, "replicas")} } }`
      : `{ file: ${fileOf(plan, "arrivals")}, unit: ${unit ?? "/s"} }`;
  return [
    guess("load:", `work for ${pods.quiet} to ${pods.peak} pods`),
    ...terms.map((term) => `  - ${term}`),
    "  # With a recording, write this instead, and remove `duration`:",
    `  # - ${recorded}`,
  ];
}

function workLines({ seconds, concurrency, cpuMillicores, idleMebibytes, container }: WorkPlan): string[] {
  const mean = seconds < 1 ? `${roughly(seconds * 1000)}ms` : `${seconds}s`;
  return [
    "work:",
    guess(`  time: { lognormal: { mean: ${mean}, cv: 0.5 } }`, "or { p50, p99 }"),
    guess(`  concurrency: ${concurrency}`, "how many one pod works on at once"),
    ...(cpuMillicores ? [guess(`  cpu: ${cpuMillicores}m`, "used by each of them")] : []),
    ...(idleMebibytes ? [guess(`  idleMemory: ${idleMebibytes}Mi`)] : []),
    ...(container ? [guess(`  container: ${scalar(container)}`)] : []),
  ];
}

const SERVICE_LINES = [
  "service: # a load balancer sends requests to the pods. Write `queue` if they pull their work",
  guess("  timeout: 30s"),
];

function partitionLines({ metrics, autoscaler }: Plan): string[] {
  if (!metrics.some(({ metric }) => metric.trigger?.type === "kafka")) return [];
  return ["queue:", guess(`  partitions: ${autoscaler.policy.hpa.maxReplicas}`)];
}

function queueLines(plan: Plan): string[] {
  const partitions = partitionLines(plan);
  if (partitions.length > 0) return [...partitions, "  requeueOnDisconnect: true"];
  if (plan.metrics.some(({ metric }) => metric.trigger?.type === "rabbitmq"))
    return ["queue:", "  requeueOnDisconnect: true"];
  return ["queue:", guess(`  visibilityTimeout: ${Math.max(30, Math.ceil(5 * (plan.work?.seconds ?? 0)))}s`)];
}

function metricLines(plan: Plan): string[] {
  const lines = plan.metrics.flatMap((each) => {
    const entry = sourceLines(each, plan);
    return entry.length > 0 ? [`  ${scalar(each.metric.spec.name)}:`, ...entry.map((line) => `    ${line}`)] : [];
  });
  return lines.length > 0 ? ["metrics:", ...lines] : [];
}

function sourceLines(each: MetricPlan, plan: Plan): string[] {
  const { metric, definition, source, measure, target, unknown } = each;
  const { spec, trigger } = metric;
  if (source === "own") return [];
  const stated = [
    ...(unknown
      ? [guess(`target: ${target}`, unknown.targetKey && `the trigger's ${safeText(unknown.targetKey)}`)]
      : []),
    ...(unknown?.activation ? [guess(`activation: ${unknown.activation}`)] : []),
  ];
  if (source === "measure") {
    const via =
      trigger || definition ? [] : [guess("via: { delay: 1m }", "or cloudwatch-adapter, datadog, prometheus")];
    return [
      guess(`measure: ${measure}`, "one of visible, inFlight, backlog, oldestAge, arrivalRate"),
      ...via,
      ...stated,
    ];
  }
  const { quiet, peak } = plan.pods;
  // A Value is not shared among the pods, so it only has to cross its target.
  const multiple = (pods: number): number => {
    if (spec.targetType === "Value") return pods === quiet ? 0.5 : pods === peak ? 1.2 : 1;
    return 0.9 * (isPerPod(spec) ? pods / peak : pods);
  };
  const levelOf = (pods: number): string | number => {
    const level = target * multiple(pods);
    return spec.resource === "memory" && spec.targetType !== "Utilization"
      ? `${roughly(level / 2 ** 20)}Mi`
      : roughly(level);
  };
  return [
    guess("replay:", `with a recording, [{ file: ${fileOf(plan, spec.name)} }]`),
    `  - ${points(plan.pods, levelOf)}`,
    ...(isPerPod(spec) ? [guess(`recordedReplicas: ${peak}`, "the pods that it was measured on")] : []),
    ...stated,
  ];
}
