// The entries that a closed loop adds to a pulled scenario: the work, and the queue or the service.

import { type DraftEntry, entryOf, guess, known } from "../../draft/entries.js";
import { deliveryEntries, SIGTERM_ENTRY, type WorkFacts, workEntries } from "../../draft/work.js";
import type { Setup } from "../../input/manifest/setup.js";
import { type CpuUse, cpuUseOf } from "../../input/recording/cpu.js";
import type { Estimate, Recording } from "../../input/recording/recording.js";
import { clipped, meanOver, valueAt } from "../../input/recording/series.js";
import { heldAtLeast, heldWhenFull } from "../../input/recording/slots.js";
import { GUESSED_WARM_UP_SECONDS, peakPerPod, type Step } from "../../input/recording/steps.js";
import { messageSeconds, quietLatency } from "../../input/recording/work-time.js";
import { formatNumber, memoryText } from "../../messages/format.js";
import { QUOTA_PERIOD_SECONDS } from "../../models/work/settings.js";
import { quantile, roughly, sum } from "../../sim/statistics.js";
import type { History } from "../../sources/history.js";
import { coresOf, cpuLimitOf, mainContainerOf, podRequestOf, unlistedRequestsOf } from "./cpu.js";
import { depthsOf, type PulledLoad } from "./load.js";
import { maxCpuEntries, memoryEntries, probeEntries } from "./process.js";
import type { Stated } from "./settings.js";

const GUESSED_MESSAGE_SECONDS = 1;
const GUESSED_REQUEST_SECONDS = 0.05;
const GUESSED_SERVICE_SLOTS = 8;
const GUESSED_SLOT_CORES = 0.25;

export function closedLoopEntries(
  history: History,
  setup: Setup,
  load: PulledLoad,
  stated: Stated,
  pulls: boolean,
): DraftEntry[] {
  const { span, replicas, ready, traffic } = history;
  const recording: Recording = {
    ...depthsOf(history, setup),
    span,
    replicas,
    ready,
    arrivals: load.arrivals,
    completions: traffic.completions,
    latency: traffic.latency?.mean ?? traffic.latency?.p50,
    cores: coresOf(history, setup),
    partitions: traffic.queue?.broker === "kafka" ? (traffic.partitions ?? Infinity) : undefined,
  };
  const cpu = cpuOf(recording, history, setup);
  const peakCores = peakPerPod(recording, ({ fromSeconds }) => valueAt(recording.cores, fromSeconds));
  const slots = slotsOf(pulls ? (heldWhenFull(recording) ?? heldAtLeast(recording)) : undefined, stated);
  const littlesLaw = pulls ? messageSeconds(recording, slots.concurrency.value, slots.prefetch.value) : undefined;
  // What was measured on throttled pods holds the throttling, which the model would add again. And work that a
  // scale-down cut short is counted as busy time, but not as a completion.
  const isPlain = (seconds: number): boolean =>
    slots.prefetch.measured &&
    peakCores < 0.8 * cpuLimitOf(setup) &&
    seconds <= (setup.workload?.gracePeriodSeconds ?? 30) / 4;
  const found = littlesLaw
    ? { value: littlesLaw.value, measured: littlesLaw.measured && isPlain(littlesLaw.value), remark: "by Little's law" }
    : guessedWorkTime(recording, cpu?.coreSecondsEach?.value ?? 0, cpuLimitOf(setup), pulls);
  const time = stated.workSeconds ? { value: stated.workSeconds, measured: true } : found;
  // Enough slots for the recorded peak, where nothing shows how many there are.
  const busy =
    load.basis === "cpu"
      ? peakCores / GUESSED_SLOT_CORES
      : peakPerPod(recording, ({ completions }) => completions) * time.value;
  const enough = pulls ? Math.max(1, 1.2 * busy) : Math.max(GUESSED_SERVICE_SLOTS, 3 * busy);
  const concurrency = littlesLaw ? slots.concurrency : { value: Math.ceil(enough), measured: false };
  // The recorded counts hold their own chance, and drawing them again adds to it. Long jobs do not feel the spacing.
  const even = load.basis === "arrivals" && time.value >= (load.arrivals?.stepSeconds ?? Infinity);
  const warmUpFactor = (littlesLaw ?? cpu?.coreSecondsEach)?.warmUpFactor ?? 1;
  const backlog = Math.round(valueAt(recording.backlog ?? recording.visible, span.fromSeconds));
  const facts = { pulls, seconds: { ...time, remark: found.remark }, concurrency, prefetch: slots.prefetch, backlog };
  const busyIn = ({ fromSeconds, toSeconds, completions, pods }: Step): number =>
    load.basis === "cpu"
      ? (meanOver(recording.cores, fromSeconds, toSeconds) / pods - (cpu?.idleCores ?? 0)) / GUESSED_SLOT_CORES
      : (completions * time.value) / pods;
  return [
    SIGTERM_ENTRY,
    ...(even ? [known("arrivals", "even", "keeps the recorded count of each step")] : []),
    load.entry,
    ...workEntries(facts),
    guess("work.warmUp.factor", roughly(warmUpFactor), "how many times as long the work takes on a new pod"),
    guess("work.warmUp.for", `${GUESSED_WARM_UP_SECONDS}s`),
    ...(cpu ? cpuEntries(cpu, time, history, setup) : []),
    ...(cpu ? maxCpuEntries(history, setup, peakCores, (cpu.coreSecondsEach?.value ?? 0) / time.value) : []),
    ...memoryEntries(history, setup, recording, concurrency.value, busyIn),
    ...(pulls ? [] : probeEntries(history, setup, recording)),
    ...deliveryEntries(setup, facts, { broker: traffic.queue?.broker, partitions: traffic.partitions }),
  ];
}

function guessedWorkTime(
  recording: Recording,
  cpuSeconds: number,
  limitCores: number,
  pulls: boolean,
): WorkFacts["seconds"] {
  // Where one request uses most of a CPU quota, its latency is mostly the wait for the next quota.
  if (!pulls && cpuSeconds > (limitCores * QUOTA_PERIOD_SECONDS) / 2)
    return { value: cpuSeconds, measured: false, remark: "its CPU time" };
  const latency = quietLatency(recording);
  if (latency) return { value: latency, measured: false, remark: "the latency at quiet times" };
  return { value: Math.max(pulls ? GUESSED_MESSAGE_SECONDS : GUESSED_REQUEST_SECONDS, cpuSeconds), measured: false };
}

interface PodCpu extends CpuUse {
  /** The steady cores of each container beside the working one. */
  sidecars: Map<string, number>;
}

/** The model's sidecars use the same CPU under any load. What grows with it is counted as the work's. */
function cpuOf(recording: Recording, { usage, span }: History, setup: Setup): PodCpu | undefined {
  const named = setup.metrics.some(({ metric }) => metric.spec.container);
  const main = mainContainerOf(setup);
  const own = main === undefined ? undefined : usage.cores.get(main);
  const use = cpuUseOf(own ? { ...recording, cores: clipped(own, span) } : recording);
  if (!use) return undefined;
  const others = [...(own ? usage.cores : [])].flatMap(([name, cores]) => {
    const sidecar = name === main ? undefined : cpuUseOf({ ...recording, cores: clipped(cores, span) });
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

function cpuEntries(cpu: PodCpu, time: Estimate, history: History, setup: Setup): DraftEntry[] {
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
    ...[...sidecars].flatMap(([name, cores]) => {
      const path = ["work", "sidecars", name];
      const bytes = quantile(history.usage.memory.get(name)?.values ?? [], 0.5);
      const requestBytes = history.usage.memoryRequests.get(name)?.values.findLast(Number.isFinite);
      const requests = {
        cpu: millicores(injected.get(name) ?? 0),
        ...(requestBytes && { memory: memoryText(requestBytes) }),
      };
      return [
        entryOf([...path, "cpu"], { value: cores, measured }, millicores),
        ...(bytes > 0 ? [known([...path, "memory"], memoryText(bytes), "measured")] : []),
        ...(injected.has(name) ? [known([...path, "requests"], requests, "measured")] : []),
      ];
    }),
    ...(podRequest > 0 ? [known("pods.requests.cpu", millicores(podRequest), "measured")] : []),
  ];
}

/** A pod's slots, and what it prefetches beyond them. What one pod holds is their sum, so either gives the other. */
function slotsOf(
  held: Estimate | undefined,
  { concurrency, prefetch }: Stated,
): { concurrency: Estimate; prefetch: Estimate } {
  const rest = (stated: number | undefined, least: number): Estimate => ({
    value: Math.max(least, (held?.value ?? 0) - (stated ?? 0)),
    measured: stated !== undefined && held?.measured === true,
  });
  return {
    concurrency: concurrency === undefined ? rest(prefetch, 1) : { value: concurrency, measured: true },
    prefetch:
      prefetch !== undefined
        ? { value: prefetch, measured: true }
        : concurrency === undefined
          ? { value: 0, measured: false }
          : rest(concurrency, 0),
  };
}
