// The entries that a closed loop adds to a pulled scenario: the work, and the queue or the service.

import { type DraftEntry, guess, known, roughly, timeText } from "../../draft/entries.js";
import { NEWEST, type Setup } from "../../input/manifest/setup.js";
import { clipped, valueAt } from "../../input/recording/series.js";
import { formatQuantity } from "../../input/units.js";
import { formatNumber } from "../../messages/format.js";
import { requestMilli } from "../../models/pods/template.js";
import { quantile, sum } from "../../sim/statistics.js";
import type { ClusterHistory } from "../../sources/prometheus/history.js";
import { cpuLimitOf, mainContainerOf, podRequestOf, unlistedRequestsOf } from "./cpu.js";
import { depthsOf, type PulledLoad } from "./load.js";
import type { Stated } from "./settings.js";
import { type CpuUse, GUESSED_WARM_UP_SECONDS, type PulledValue, slotsOf, WorkMeter } from "./work.js";

const GUESSED_MESSAGE_SECONDS = 1;
const GUESSED_REQUEST_SECONDS = 0.05;
const GUESSED_SERVICE_SLOTS = 8;
const GUESSED_SLOT_CORES = 0.25;
const QUOTA_PERIOD_SECONDS = 0.1;

export function closedLoopEntries(
  history: ClusterHistory,
  setup: Setup,
  load: PulledLoad,
  stated: Stated,
  pulls: boolean,
): DraftEntry[] {
  const meter = new WorkMeter(history, setup, load.arrivals);
  const cpu = cpuOf(meter, history, setup);
  const slots = slotsOf(pulls ? meter.heldByOnePod() : undefined, stated);
  const littlesLaw = pulls ? meter.messageSeconds(slots.concurrency, slots.prefetch) : undefined;
  const found = workTimeOf(meter, littlesLaw, cpu?.coreSecondsEach?.value ?? 0, cpuLimitOf(setup), pulls);
  const time = stated.workSeconds ? { value: stated.workSeconds, measured: true } : found;
  // Enough slots for the recorded peak, where nothing shows how many there are.
  const busy =
    load.basis === "cpu" ? meter.peakCoresPerPod() / GUESSED_SLOT_CORES : meter.peakRatePerPod() * time.value;
  const enough = pulls ? Math.max(1, 1.2 * busy) : Math.max(GUESSED_SERVICE_SLOTS, 3 * busy);
  const concurrency = littlesLaw ? slots.concurrency : { value: Math.ceil(enough), measured: false };
  // The recorded counts hold their own chance, and drawing them again adds to it. Long jobs do not feel the spacing.
  const even = load.basis === "arrivals" && time.value >= (load.arrivals?.stepSeconds ?? Infinity);
  const warmUpFactor = (littlesLaw ?? cpu?.coreSecondsEach)?.warmUpFactor ?? 1;
  return [
    guess("pods.onSigterm", "drain", "or exit, release, ignore"),
    ...(even ? [known("arrivals", "even", "keeps the recorded count of each step")] : []),
    load.entry,
    entryOf("work.time.lognormal.mean", time, timeText, found.remark),
    guess("work.time.lognormal.cv", pulls ? 1 : 0.5, "the spread, as a share of the mean"),
    entryOf("work.concurrency", concurrency, Math.round, "how many one pod works on at once"),
    guess("work.warmUp.factor", roughly(warmUpFactor), "how many times as long the work takes on a new pod"),
    guess("work.warmUp.for", `${GUESSED_WARM_UP_SECONDS}s`),
    ...(cpu ? cpuEntries(cpu, time, history, setup) : []),
    ...memoryEntries(history, setup),
    ...(pulls ? queueEntries(history, setup, time, slots.prefetch) : [guess("service.timeout", "30s")]),
  ];
}

function workTimeOf(
  meter: WorkMeter,
  littlesLaw: PulledValue | undefined,
  cpuSeconds: number,
  limitCores: number,
  pulls: boolean,
): PulledValue & { remark?: string } {
  if (littlesLaw) {
    // What was measured on throttled pods holds the throttling, which the model would add again.
    const neverThrottled = meter.peakCoresPerPod() < 0.8 * limitCores;
    return { value: littlesLaw.value, measured: littlesLaw.measured && neverThrottled, remark: "by Little's law" };
  }
  // Where one request uses most of a CPU quota, its latency is mostly the wait for the next quota.
  if (!pulls && cpuSeconds > (limitCores * QUOTA_PERIOD_SECONDS) / 2)
    return { value: cpuSeconds, measured: false, remark: "its CPU time" };
  const latency = meter.requestSeconds();
  if (latency) return { value: latency, measured: false, remark: "the latency at quiet times" };
  return { value: Math.max(pulls ? GUESSED_MESSAGE_SECONDS : GUESSED_REQUEST_SECONDS, cpuSeconds), measured: false };
}

function entryOf(
  path: string | string[],
  { value, measured }: PulledValue,
  show: (value: number) => unknown,
  remark?: string,
): DraftEntry {
  return measured
    ? known(path, show(value), remark ? `measured: ${remark}` : "measured")
    : guess(path, show(value), remark);
}

interface PodCpu extends CpuUse {
  /** The steady cores of each container beside the working one. */
  sidecars: Map<string, number>;
}

/** The model's sidecars use the same CPU under any load. What grows with it is counted as the work's. */
function cpuOf(meter: WorkMeter, { usage, span }: ClusterHistory, setup: Setup): PodCpu | undefined {
  const named = setup.metrics.some(({ metric }) => metric.spec.container);
  const main = mainContainerOf(setup);
  const own = main === undefined ? undefined : usage.cores.get(main);
  const use = meter.cpuUse(own && clipped(own, span));
  if (!use) return undefined;
  const others = [...(own ? usage.cores : [])].flatMap(([name, cores]) => {
    const sidecar = name === main ? undefined : meter.cpuUse(clipped(cores, span));
    return sidecar ? [{ name, ...sidecar }] : [];
  });
  const extra = named ? 0 : sum(others.map(({ coreSecondsEach }) => coreSecondsEach?.value ?? 0));
  return {
    idleCores: use.idleCores,
    coreSecondsEach: use.coreSecondsEach && { ...use.coreSecondsEach, value: use.coreSecondsEach.value + extra },
    sidecars: new Map(others.map(({ name, idleCores }) => [name, idleCores])),
  };
}

function millicores(cores: number): string {
  return `${Math.round(cores * 1000)}m`;
}

function cpuEntries(cpu: PodCpu, time: PulledValue, history: ClusterHistory, setup: Setup): DraftEntry[] {
  const { coreSecondsEach: each, idleCores, sidecars } = cpu;
  const injected = unlistedRequestsOf(history, setup);
  const measured = each?.measured ?? false;
  const perSlot = each
    ? entryOf(
        "work.cpu",
        { value: Math.max(0.001, each.value / time.value), measured: measured && time.measured },
        millicores,
        `for each busy slot, from ${formatNumber(each.value * 1000)} ms of CPU for each arrival`,
      )
    : guess(
        "work.cpu",
        millicores(GUESSED_SLOT_CORES),
        "for each busy slot. With work.time, it turns CPU into arrivals",
      );
  const podRequest = setup.workload ? 0 : podRequestOf(history, setup);
  return [
    perSlot,
    entryOf("work.idleCpu", { value: idleCores, measured }, millicores),
    ...[...sidecars].flatMap(([name, cores]) => [
      entryOf(["work", "sidecars", name, "cpu"], { value: cores, measured }, millicores),
      ...(injected.has(name)
        ? [known(["work", "sidecars", name, "requests"], { cpu: millicores(injected.get(name) ?? 0) }, "measured")]
        : []),
    ]),
    ...(podRequest > 0 ? [known("pods.requests.cpu", millicores(podRequest), "measured")] : []),
  ];
}

/** How memory follows the load is not measured, so a pod uses what it usually did. */
function memoryEntries({ seen }: ClusterHistory, { metrics, workload }: Setup): DraftEntry[] {
  const spec = metrics.find(({ metric }) => metric.spec.resource === "memory")?.metric.spec;
  const usual = spec ? quantile(seen.get(spec.name)?.values ?? [], 0.5) : Number.NaN;
  const request = spec && workload && requestMilli(workload.spec.template, spec, NEWEST);
  const bytes =
    spec?.targetType !== "Utilization" ? usual : typeof request === "number" ? (usual * request) / 100_000 : Number.NaN;
  return bytes > 0
    ? [
        guess(
          "work.idleMemory",
          formatQuantity(1000 * 2 ** 20 * Math.ceil(bytes / 2 ** 20)),
          "the median of the recording",
        ),
      ]
    : [];
}

function queueEntries(history: ClusterHistory, setup: Setup, time: PulledValue, prefetch: PulledValue): DraftEntry[] {
  const { backlog, visible } = depthsOf(history, setup);
  const start = Math.round(valueAt(backlog ?? visible, history.span.fromSeconds));
  const broker = history.traffic.queue?.broker;
  const timeout = `${Math.max(30, Math.ceil(roughly(10 * time.value)))}s`;
  return [
    ...(start > 0 ? [known("queue.backlog", start, "measured")] : []),
    // A Kafka topic has neither of these settings.
    ...(broker === "kafka"
      ? []
      : [
          entryOf("queue.prefetch", prefetch, Math.round, "the messages that a pod fetches in advance"),
          broker === "rabbitmq" ? known("queue.requeueOnDisconnect", true) : guess("queue.visibilityTimeout", timeout),
        ]),
  ];
}
