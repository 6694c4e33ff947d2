import { formatDuration, formatNumber } from "../../engine/format.js";
import type { Target, Traffic } from "../../engine/scenario.js";
import type { QueueSettings } from "../../models/queue/queue.js";
import type { ServiceSettings } from "../../models/service/service.js";
import { type Distribution, meanSeconds } from "../../sim/distribution.js";
import { constantShape, type Term } from "../../sim/signal.js";
import type { Context } from "./context.js";
import { Inference, type Inferred } from "./infer.js";
import type { ScenarioData } from "./schema.js";
import type { SignalData } from "./schema-signal.js";
import { distributionOf, type Signals, termsOf } from "./signals.js";

const RETENTION_SECONDS = 4 * 86_400;

export interface LoadTerm {
  term: Term;
  inference?: Inference;
}

export function readLoad(load: SignalData, signals: Signals, context: Context): LoadTerm[] {
  const field = context.root.get("load");
  context.recordStated(field);
  return termsOf(load, field).flatMap(([data, at]) => {
    const inference = data.infer && new Inference(data.infer, at.get("infer"), signals, context);
    const term = signals.term(data, at, "load", inference && constantShape(0));
    return term ? [{ term, inference }] : [];
  });
}

/** The closed loop. It is built once the clock is set, since an inferred load needs it. */
export function buildTraffic(
  data: ScenarioData,
  terms: LoadTerm[],
  target: Target | undefined,
  durationSeconds: number,
  context: Context,
): Traffic {
  const { root, problems } = context;
  const timeField = root.get("work", "time");
  const stated = data.work?.time === undefined ? undefined : distributionOf(data.work.time, timeField, context);
  const scale = context.choose(root.get("loadScale"), data.loadScale, 1);
  let inferred: Inferred | undefined;
  const load = terms.map(({ term, inference }): Term => {
    const solvable = inference && target && problems.errors.length === 0;
    const solved = solvable
      ? problems.attempt(() => inference.solve(target, durationSeconds, stated && meanSeconds(stated)))
      : undefined;
    inferred ??= solved;
    const shape = solved?.shape ?? term.shape;
    // Where a recording has no data, there is no load.
    const filled =
      shape.kind === "steps"
        ? { ...shape, before: shape.before ?? 0, values: shape.values.map((value) => value ?? 0) }
        : shape;
    return { ...term, shape: filled, scale: term.scale * scale };
  });
  const mayEstimate = terms.some(({ inference }) => inference) && problems.errors.length > 0;
  const demand = {
    load,
    arrivals: context.choose(root.get("arrivals"), data.arrivals, "poisson"),
    workTime: workTimeOf(stated, inferred?.meanWorkSeconds, mayEstimate, context),
    ceilingPerSecond: context.choose(root.get("work", "ceiling"), data.work?.ceiling, undefined),
  };
  if (demand.ceilingPerSecond && meanSeconds(demand.workTime) === 0) {
    const message = "work.ceiling slows the work down, and work that takes no time cannot be slowed.";
    problems.error("invalid-value", message, "Give work.time a length above 0.", timeField.place);
  }
  if (demand.ceilingPerSecond && target?.policy.hpa.metrics.some(({ resource }) => resource === "cpu")) {
    const message =
      "A slot that waits on work.ceiling still uses its full CPU here. A real one may use less, and scale less.";
    problems.note("ceiling-uses-cpu", message, undefined, root.get("work", "ceiling").place);
  }
  if (data.queue && data.service) {
    problems.error(
      "invalid-value",
      "A scenario has a queue or a service, not both.",
      "Keep `queue` if pods pull their work, `service` if it is sent to them.",
      root.get("service").place,
    );
  }
  if (data.service) return { ...demand, service: serviceOf(data.service, context) };
  return { ...demand, queue: queueOf(data.queue ?? {}, inferred?.startingBacklog, target, context) };
}

function workTimeOf(
  stated: Distribution | undefined,
  estimate: number | undefined,
  excused: boolean,
  context: Context,
): Distribution {
  const { root, problems } = context;
  const field = root.get("work", "time");
  if (stated) {
    context.recordStated(field);
    if (estimate && Math.abs(meanSeconds(stated) / estimate - 1) > 0.2) {
      const message = `work.time has a mean of ${formatDuration(meanSeconds(stated))}, but the recordings give ${formatDuration(estimate)}.`;
      problems.warn(
        "work-time-mismatch",
        message,
        "Remove work.time to use the estimate, or check work.concurrency.",
        field.place,
      );
    }
    return stated;
  }
  if (estimate) {
    context.record("work.time", `lognormal, mean ${formatDuration(estimate)}, cv 1`, "recording", true);
    const message = `The mean work time is estimated at ${formatDuration(estimate)}. Its spread is not in the data, and is assumed: lognormal, cv 1.`;
    problems.note("inferred-load", message, "State work.time if you know its p50 and p99.");
  } else if (!excused) {
    problems.error(
      "missing-work-time",
      "A closed loop must say how long one message takes.",
      "Add `work: { time: 2s }`, or a distribution such as { p50: 1s, p99: 8s }.",
      field.place,
    );
  }
  return { kind: "lognormal", meanSeconds: estimate ?? 1, cv: 1 };
}

function queueOf(
  data: NonNullable<ScenarioData["queue"]>,
  recordedBacklog: number | undefined,
  target: Target | undefined,
  context: Context,
): QueueSettings {
  const field = context.root.get("queue");
  const choose = <K extends keyof typeof data, T>(key: K, fallback: T): NonNullable<(typeof data)[K]> | T =>
    context.choose<NonNullable<(typeof data)[K]> | T>(field.get(key), data[key] ?? undefined, fallback);
  // These brokers have no visibility timeout, and SQS's 30 s would deliver their long jobs twice.
  const requeues =
    data.visibilityTimeout === undefined &&
    target?.policy.keda?.triggers.some(({ type }) => type === "rabbitmq" || type === "kafka");
  const untimed = data.visibilityTimeout === "none";
  const requeueOnDisconnect = context.choose(field.get("requeueOnDisconnect"), data.requeueOnDisconnect, untimed, {
    manifest: requeues || undefined,
  });
  if (untimed && !requeueOnDisconnect) {
    const message = "With no visibility timeout and no requeue, a dead pod's messages could never come back.";
    const hint = "Give queue.visibilityTimeout a length, or remove requeueOnDisconnect.";
    context.problems.error("invalid-value", message, hint, field.get("requeueOnDisconnect").place);
  }
  const timeout = context.choose<number | "none">(
    field.get("visibilityTimeout"),
    data.visibilityTimeout,
    requeueOnDisconnect ? "none" : 30,
    {
      guess: !requeueOnDisconnect,
      show: (value) => (value === "none" ? value : formatDuration(value)),
    },
  );
  const visibilityTimeoutSeconds = timeout === "none" ? undefined : timeout;
  if (visibilityTimeoutSeconds !== undefined && visibilityTimeoutSeconds < 1) {
    context.problems.error(
      "invalid-value",
      "queue.visibilityTimeout must be at least 1s.",
      "Write `none` for a broker that has no timeout.",
      field.get("visibilityTimeout").place,
    );
  }
  const heartbeat = choose("heartbeat", false);
  const heartbeatSeconds =
    heartbeat === true ? visibilityTimeoutSeconds && visibilityTimeoutSeconds / 2 : heartbeat || undefined;
  if (heartbeatSeconds && heartbeatSeconds >= (visibilityTimeoutSeconds ?? Infinity)) {
    context.problems.warn(
      "heartbeat-too-slow",
      "The heartbeat comes no sooner than the visibility timeout, so it never keeps a message.",
      "Make it shorter than the timeout.",
      field.get("heartbeat").place,
    );
  }
  if (data.backlog === undefined && recordedBacklog !== undefined)
    context.record("queue.backlog", formatNumber(recordedBacklog), "recording");
  return {
    visibilityTimeoutSeconds,
    heartbeatSeconds,
    maxReceiveCount: choose("maxReceiveCount", undefined),
    deadLetterOn: choose("deadLetterOn", "receive" as const),
    retentionSeconds: context.seconds(field.get("retention"), data.retention, RETENTION_SECONDS),
    partitions: choose("partitions", undefined),
    backlog: choose("backlog", recordedBacklog ?? 0),
    batch: choose("batch", 1),
    prefetch: choose("prefetch", 0),
    receiveLatencySeconds: context.seconds(field.get("receiveLatency"), data.receiveLatency, 0),
    requeueOnDisconnect,
  };
}

function serviceOf(data: NonNullable<ScenarioData["service"]>, context: Context): ServiceSettings {
  const field = context.root.get("service");
  const timeout = context.choose<number | "none">(field.get("timeout"), data.timeout, 30, {
    guess: true,
    show: () => "30s",
  });
  return {
    balancing: context.choose(field.get("balancing"), data.balancing, "roundRobin"),
    queueLimit: context.choose(field.get("queueLimit"), data.queueLimit, 100, { guess: true }),
    timeoutSeconds: timeout === "none" ? undefined : timeout,
    routingLagSeconds: context.seconds(field.get("routingLag"), data.routingLag, 0, { guess: true }),
  };
}
