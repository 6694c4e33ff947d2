// The scenario file. This one schema gives its types, its validation, its JSON Schema and its reference page.

import * as z from "zod";
import { MEASURES } from "../../models/metrics/feed.js";
import { formatAmount } from "./amounts.js";
import { EVENT_KINDS } from "./events/kinds.js";
import {
  PARAMETERS,
  type Parameter,
  PRESETS,
  type RowsOf,
  replicas,
  type SectionName,
  type ValueOf,
} from "./parameters.js";
import { load, signal } from "./schema-signal.js";
import {
  choice,
  complaint,
  duration,
  exactlyOne,
  factor,
  fraction,
  label,
  level,
  mapping,
  nonNegative,
  number,
  period,
  positiveDuration,
  quantity,
  share,
} from "./values.js";

type Shape<Rows> = {
  [K in keyof Rows]: Rows[K] extends { required: true }
    ? z.ZodType<ValueOf<Rows[K]>>
    : z.ZodOptional<z.ZodType<ValueOf<Rows[K]>>>;
};

/** The keys of one section of the table of parameters. */
function keysOf<S extends SectionName>(section: S): Shape<RowsOf<S>> {
  return described<RowsOf<S>>(PARAMETERS[section].rows);
}

function described<Rows extends Record<string, Parameter>>(rows: Rows): Shape<Rows> {
  const keys = Object.entries(rows).map(([key, row]) => [
    key,
    (row.required ? row.type : row.type.optional()).describe(row.about + defaultOf(row)),
  ]);
  return Object.fromEntries(keys);
}

function defaultOf({ unit, default: value, defaultText }: Parameter): string {
  const text = defaultText ?? (value === undefined ? undefined : formatAmount(unit, value));
  return text === undefined ? "" : ` Default: ${text}.`;
}

const top = keysOf("top");
const cluster = mapping({
  ...keysOf("cluster"),
  nodes: mapping(keysOf("nodes"))
    .optional()
    .describe("One pool of equal nodes. Without it, every pod has room at once."),
});
const pods = mapping(keysOf("pods"));
const work = mapping({ ...keysOf("demand"), ...keysOf("worker") });
const queue = mapping({
  ...keysOf("queue"),
  kafka: mapping(keysOf("kafka"))
    .optional()
    .describe(
      "How traffic is spread over the topic's partitions, and the settings of its consumer group. It needs `partitions`.",
    ),
});
const service = mapping({
  ...keysOf("service"),
  retries: mapping(keysOf("retries"))
    .optional()
    .describe("What a client does after a failed attempt. Default: it gives up."),
  connections: mapping(keysOf("connections"))
    .optional()
    .describe(
      "Long-lived connections, as with gRPC: each client stays with its pod. Default: each request is balanced.",
    ),
});
const pipeline = mapping(keysOf("via"));

const metric = mapping({
  replay: signal.optional().describe("The metric's values, in its target's unit."),
  recordedReplicas: signal.optional().describe("The pods that a replayed per-pod metric was measured on."),
  recordedRequest: quantity
    .optional()
    .describe(
      "The request that a replayed utilization was a percentage of. Default: that of the scenario's own manifests.",
    ),
  measure: choice(...MEASURES)
    .optional()
    .describe("What the metric measures, in a closed loop. Rates are per second."),
  scale: number
    .optional()
    .describe(
      "Multiplies the measure: use 60 for a rate per minute. With the statistic `sum`, a rate adds up to a count without it.",
    ),
  via: z
    .union([choice(...PRESETS), pipeline])
    .optional()
    .describe("The pipeline that carries the true value to the HPA, with its delays."),
  target: level
    .optional()
    .describe(
      "The target of a KEDA trigger whose manifest does not have one, such as `external`. It overrides one that the manifest has, with a warning.",
    ),
  activation: level.optional().describe("That trigger's activation value. Default: 0."),
});

const metrics = z.record(z.string(), metric);

const target = mapping({
  name: z.string().describe("The name, or namespace/name, of an autoscaler or of a workload that has none."),
  initialReplicas: replicas
    .optional()
    .describe("The pods that this target starts with. It is the size of a fixed fleet."),
  pods: pods.optional().describe("The keys of `pods`, for this target alone."),
  work: mapping(keysOf("worker"))
    .optional()
    .describe("The keys of `work` except `time` and `ceiling`, for this target alone."),
  metrics: metrics.optional().describe("The sources of this target's metrics."),
});
const targets = z.array(z.union([z.string(), target])).min(1);

const link = z.union([
  label,
  mapping({
    stage: label.describe("The stage that the work goes on to."),
    count: factor.optional().describe("The arrivals that each completion makes there. 0.2 is one in five. Default: 1."),
  }),
]);

const stage = mapping({
  name: label.describe("The name under which its figures appear."),
  targets: targets.optional().describe("The targets that do its work. Default: the one with the stage's name."),
  load: load.optional().describe("Arrivals from outside, as a signal. They add to those from other stages."),
  queue: queue.optional().describe("Its pods pull their work. This is the default."),
  service: service.optional().describe("A load balancer pushes requests to its pods."),
  work: work.optional().describe("What a message costs here, and what a pod can do."),
  pods: pods.optional().describe("The keys of `pods`, for this stage alone."),
  metrics: metrics.optional().describe("The sources of this stage's metrics."),
  next: z
    .union([z.array(link), link])
    .optional()
    .describe("Where its completions go. Stages may not form a loop."),
});

const event = mapping({
  at: duration.describe("When it happens."),
  for: positiveDuration
    .optional()
    .describe(
      "How long it lasts. Default: to the end. For an event that takes no time, it is how long the event repeats.",
    ),
  every: period.optional().describe("Repeats it at this interval."),
  until: duration.optional().describe("When the repeats stop."),
  target: z.string().optional().describe("The target that it applies to. Default: all."),
  stage: label.optional().describe("The stage whose targets, or whose work, it applies to. Default: all."),
  ...described(EVENT_KINDS),
}).superRefine(exactlyOne(Object.keys(EVENT_KINDS)));

const expectation = mapping({
  always: z
    .string()
    .optional()
    .describe("A comparison on a timeline column that must be true at every sync from `from` to `to`."),
  reach: z.string().optional().describe("A comparison that must be true at one or more syncs from `from` to `by`."),
  from: duration.optional().describe("Default: the start."),
  to: duration.optional().describe("Default: the end."),
  by: duration.optional().describe("Default: the end."),
  target: z.string().optional().describe("Default: each target by itself."),
})
  .superRefine(exactlyOne(["always", "reach"]))
  .refine(({ to, by }) => to === undefined || by === undefined, complaint(`has both to and by`, `Keep one.`));

const observed = mapping({
  replicas: signal.optional().describe("The replicas that the autoscaler asked for."),
  ready: signal.optional().describe("The pods that were ready."),
  backlog: signal.optional().describe("The messages that were waiting or being worked on."),
  visible: signal.optional().describe("The messages that were waiting."),
  latency: mapping({
    mean: signal.optional().describe("The mean."),
    p50: signal.optional().describe("The median."),
    p95: signal.optional().describe("The 95th percentile."),
    p99: signal.optional().describe("The 99th percentile."),
    buckets: z
      .array(positiveDuration)
      .min(1)
      .optional()
      .describe(
        "The bounds of the histogram behind the percentiles. The model's are then interpolated in the same way.",
      ),
  })
    .optional()
    .describe(
      "Seconds from arrival to completion. A value covers the work that was completed in the step that it starts.",
    ),
  failed: signal.optional().describe("Failed requests per second. A file must state its `unit`."),
  memory: signal.optional().describe("The working container's memory in bytes, as the mean over the pods."),
  cpu: signal
    .optional()
    .describe("The working container's cores, as the mean over the pods. `tune` sizes the request by it."),
  cpuMax: signal.optional().describe("The same in the busiest pod."),
  memoryMax: signal
    .optional()
    .describe("The working container's bytes in the fullest pod. `tune` sizes the request by it."),
  throttled: signal
    .optional()
    .describe("The share of the time that a pod spent in periods in which it used up its CPU quota."),
  restarts: signal.optional().describe("Container restarts per second. A file must state its `unit`."),
  oomKilled: signal.optional().describe("OOM kills per second. A file must state its `unit`."),
  metrics: z
    .record(z.string(), signal)
    .optional()
    .describe("What the HPA saw, by the metric's name, in the unit of the timeline's `metric:NAME`."),
});

const calibration = mapping({
  fit: choice("good", "rough", "poor").describe("How closely the model follows the recording."),
  error: share.optional().describe("The typical error of the recorded series."),
  waitingChecked: z.boolean().optional().describe("Whether a recorded latency or backlog was among them."),
  undetermined: z.array(z.string()).optional().describe("The inputs that the recording could not determine."),
});

const manifest = z.union([z.string(), z.record(z.string(), z.unknown())]);

export const scenarioSchema = mapping({
  version: z
    .literal([1, 2], complaint(`must be 1 or 2`, `This file may be for a newer hpa-sim.`))
    .optional()
    .describe("The file's format. Both values mean the same, so you can leave it out."),
  extends: z.string().optional().describe("A file of shared settings. Mappings merge, and lists are replaced."),
  name: label.optional().describe("The folder that results go to. Default: the file's name."),
  description: z.string().optional().describe("A description for readers. It does not affect the run."),
  manifests: z
    .union([z.array(manifest), manifest])
    .describe("Paths or inline objects: the HPA or ScaledObject, and the workload if you have it."),
  targets: targets
    .optional()
    .describe("Autoscalers by name, and workloads that have none. Needed only when the manifests contain several."),
  cluster: cluster.optional().describe("The release, the controller's flags and the nodes."),
  start: label.optional().describe("The date and time of 0s. Default: where the recorded input starts."),
  timezone: z.string().optional().describe("The zone of `start`, and of files whose times have none. Default: UTC."),
  duration: positiveDuration.optional().describe("Default: the length of the recorded input."),
  seed: top.seed,
  engine: top.engine,
  initialReplicas: top.initialReplicas,
  pods: pods.optional().describe("How a pod starts and stops."),
  arrivals: top.arrivals,
  load: load.optional().describe("Arrivals per second, as a signal. It makes the run a closed loop."),
  loadScale: top.loadScale,
  queue: queue.optional().describe("Pods pull their work. This is the default."),
  service: service.optional().describe("A load balancer pushes requests to the pods."),
  work: work.optional().describe("What a message costs, and what a pod can do."),
  metrics: metrics
    .optional()
    .describe("Each metric's source, by its name in the HPA; a KEDA trigger by its name, else its type."),
  stages: z
    .array(stage)
    .min(1)
    .optional()
    .describe(
      "Queues and services that feed one another, in place of `load`, `queue`, `service`, `work` and `targets`.",
    ),
  events: z.array(event).optional().describe("Things that happen during the run, such as a rollout or an outage."),
  observed: observed.optional().describe("What the real cluster did, for a backtest and for `calibrate`."),
  calibration: calibration.optional().describe("How well the inputs fit the recording. `calibrate` writes it."),
  pulled: mapping({
    traffic: z.record(z.string(), z.coerce.string()).optional(),
    label: z.record(z.string(), z.coerce.string()).optional(),
    query: z.record(z.string(), z.string()).optional(),
    services: z.array(z.string()).optional(),
    sharers: z.array(mapping({ service: z.string(), kind: z.string(), name: z.string() })).optional(),
  })
    .optional()
    .describe("How the traffic was found. `pull` writes it, and `verify` reads it."),
  plausible: z
    .array(z.record(z.string(), z.unknown()))
    .optional()
    .describe(
      "Other values that fit the recording about as well, each a mapping of `--set` keys. `calibrate` writes them, and runs on several seeds draw on them.",
    ),
  price: mapping({
    podHour: nonNegative.optional(),
    vcpuHour: nonNegative.optional(),
    gibHour: nonNegative.optional(),
    nodeHour: nonNegative.optional(),
  })
    .optional()
    .describe(
      "Prices that add up to `cost`. vCPU and GiB are requests. Default: list prices, where the pods have requests.",
    ),
  expect: z
    .array(z.union([z.string(), expectation]))
    .optional()
    .describe("What must be true. Each entry is a comparison on a key of summary.json, or on a timeline column."),
  passShare: fraction.optional().describe("The share of seeds on which each expectation must pass. Default: 100%."),
  lint: mapping({ ignore: z.array(z.string()) })
    .optional()
    .describe("Lint rules that `run` and `test` leave out."),
});

export type ScenarioData = z.output<typeof scenarioSchema>;
export type TargetData = z.output<typeof target>;
export type StageData = z.output<typeof stage>;
export type MetricData = z.output<typeof metric>;
export type PipelineData = z.output<typeof pipeline>;
export type EventData = z.output<typeof event>;
export type ExpectationData = z.output<typeof expectation>;

/** The JSON Schema that editors check a scenario against. */
export function scenarioJsonSchema(): object {
  return { ...z.toJSONSchema(scenarioSchema, { io: "input", target: "draft-7" }), title: "hpa-sim scenario" };
}
