// The entries on what a pod's process can do: how much CPU it can use, its memory, and whether its probes wait.

import { type DraftEntry, entryOf, guess, known } from "../../draft/entries.js";
import { readRunningProbes } from "../../input/manifest/probes.js";
import { NEWEST, type Setup } from "../../input/manifest/setup.js";
import { coresShownBy } from "../../input/recording/cpu.js";
import { memoryUseOf } from "../../input/recording/memory.js";
import type { Recording } from "../../input/recording/recording.js";
import { clipped, extentOf, mapped, meanOver, type Series, timeOf, valueAt } from "../../input/recording/series.js";
import type { Step } from "../../input/recording/steps.js";
import { quietLatency } from "../../input/recording/work-time.js";
import { formatDuration, memoryText } from "../../messages/format.js";
import { Problems } from "../../messages/problems.js";
import type { ProbeSettings } from "../../models/pods/settings.js";
import { requestMilli } from "../../models/pods/template.js";
import { maxOf } from "../../sim/statistics.js";
import type { History } from "../../sources/history.js";
import { cpuLimitOf, mainContainerOf } from "./cpu.js";

/** A container that is throttled for this share of the time wants more than its limit. */
const THROTTLED_SHARE = 0.05;

/** The working container's series. With no manifest, that is known only if there is just one. */
export function ofMainContainer(all: Map<string, Series>, setup: Setup): Series | undefined {
  const main = mainContainerOf(setup);
  return main === undefined && all.size === 1 ? [...all.values()][0] : all.get(main ?? "");
}

/** Nothing shows that a process can use more cores than it has been seen to. `meanCores` is the peak of the mean over the pods. */
export function maxCpuEntries({ usage }: History, setup: Setup, meanCores: number, slotCores: number): DraftEntry[] {
  const peakOf = (all: Map<string, Series>): number => maxOf(ofMainContainer(all, setup)?.values ?? [], 0);
  const peakCores = peakOf(usage.busiestCores) || meanCores;
  const cores = coresShownBy(Math.max(peakCores, slotCores));
  if (cores >= cpuLimitOf(setup) || peakOf(usage.throttled) >= THROTTLED_SHARE) return [];
  return [
    guess(
      "work.maxCpu",
      cores,
      `the cores that the process can use. No pod was seen above ${Math.round(1000 * peakCores)}m`,
    ),
  ];
}

export function memoryEntries(
  history: History,
  setup: Setup,
  recording: Recording,
  concurrency: number,
  busyIn: (step: Step) => number,
): DraftEntry[] {
  const own = ofMainContainer(history.usage.memory, setup);
  const memory = own ? clipped(own, history.span) : memoryAsSeen(history, setup);
  if (!memory || !extentOf(memory)) return [];
  const { idleBytes, growth } = memoryUseOf(recording, memory, concurrency, busyIn);
  if (!growth)
    return [
      entryOf(
        "work.idleMemory",
        { value: idleBytes, measured: own !== undefined },
        memoryText,
        "the median, since it does not follow the load",
      ),
    ];
  const { slotBytes, release } = growth;
  return [
    guess("work.idleMemory", memoryText(idleBytes)),
    guess("work.memory", memoryText(slotBytes), "for each busy slot, from how memory followed the load"),
    guess(
      "work.memoryRelease",
      release === "never" ? release : formatDuration(release),
      "how long the process keeps it",
    ),
  ];
}

/** The whole pod's, from the autoscaler's metric. */
function memoryAsSeen({ seen }: History, { metrics, workload }: Setup): Series | undefined {
  const spec = metrics.find(({ metric }) => metric.spec.resource === "memory")?.metric.spec;
  const series = spec && seen.get(spec.name);
  if (!series || spec.targetType !== "Utilization") return series;
  const request = workload && requestMilli(workload.spec.template, spec, NEWEST);
  return typeof request === "number" ? mapped(series, (percent) => (percent * request) / 100_000) : undefined;
}

/** Probes do not wait in line if requests waited for longer than they allow, and yet no pod failed one. */
export function probeEntries({ restarts, ready, traffic }: History, setup: Setup, recording: Recording): DraftEntry[] {
  const { workload } = setup;
  const median = traffic.latency?.p50;
  if (!workload || !median || !ready || !restarts) return [];
  const probes = readRunningProbes(workload.podField.get("spec"), mainContainerOf(setup) ?? "", new Problems());
  const quietSeconds = quietLatency(recording) ?? Infinity;
  const heldUp = ({ timeoutSeconds, periodSeconds, failureThreshold }: ProbeSettings): boolean => {
    const steps = Math.ceil((2 * failureThreshold * periodSeconds) / median.stepSeconds) + 1;
    let inARow = 0;
    return median.values.some((latency, index) => {
      const [from, to] = [timeOf(median, index), timeOf(median, index + 1)];
      const unharmed = meanOver(restarts, from, to) === 0 && valueAt(ready, to) >= valueAt(ready, from);
      inARow = latency - quietSeconds > timeoutSeconds && unharmed ? inARow + 1 : 0;
      return inARow >= steps;
    });
  };
  const waiting = probes.filter(({ onServingPort }) => onServingPort);
  return waiting.length > 0 && waiting.every(({ settings }) => heldUp(settings))
    ? [known("pods.probesWait", false, "measured: requests waited for longer than the probes allow, and none failed")]
    : [];
}
