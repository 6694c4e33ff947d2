import type { WorkloadSpec } from "../../../models/pods/settings.js";
import { footprintOf } from "../../../models/pods/template.js";
import { podCpuOf, type WorkerSettings } from "../../../models/work/settings.js";
import { sum } from "../../../sim/statistics.js";
import { formatQuantity } from "../../units.js";
import { originOf } from "../context.js";
import { jobWorkerOf } from "./job.js";
import type { TargetSetup } from "./setup.js";

/** `sidecarMillicoresPerSlot` is left at 0, for it needs the work time. */
export function workerOf(setup: TargetSetup, container: string, workload: WorkloadSpec): WorkerSettings {
  const { pods, work, stated, owner, cluster, context } = setup;
  const { template, requestsKnown } = workload;
  const { closedLoop } = context;
  const amount = (key: "concurrency" | "cpu" | "memory" | "idleCpu" | "idleMemory"): number =>
    closedLoop ? work.get(key) : +(key === "concurrency");
  const spike = work.get("startupSpike", { listed: false });
  const sidecars = work.get("sidecars", { listed: false }) ?? {};
  work.get("container", { listed: false });
  const limitsMilli = template.containers.find(({ name }) => name === container)?.limitsMilli;
  const cpuLimitMillicores = limitsMilli?.cpu || undefined;
  const sidecarBytes = sum(Object.values(sidecars).map(({ memory = 0 }) => memory));
  const memoryLimitBytes = Math.min(
    (limitsMilli?.memory || Infinity) / 1000,
    (template.limitsMilli?.memory || Infinity) / 1000 - sidecarBytes,
  );
  for (const resource of closedLoop ? (["cpu", "memory"] as const) : []) {
    const limit = limitsMilli?.[resource];
    const origin = stated.pods.limits?.[resource] === undefined ? "manifest" : originOf(pods.field("limits", resource));
    if (limit) context.record(pods.inputKey("limits", resource), formatQuantity(limit), origin);
  }
  const warmUp = stated.work.warmUp && context.section("warmUp", stated.work.warmUp, owner);
  const worker: WorkerSettings = {
    idle: { cpuMillicores: amount("idleCpu"), memoryBytes: amount("idleMemory") },
    concurrency: amount("concurrency"),
    container,
    perSlot: { cpuMillicores: amount("cpu"), memoryBytes: amount("memory") },
    startupSpike: { cpuMillicores: spike?.cpu ?? 0, forSeconds: spike?.for ?? 0 },
    warmUp: warmUp && { factor: warmUp.get("factor") ?? 1, forSeconds: warmUp.get("for") ?? 0 },
    cpuLimitMillicores,
    podCpuLimitMillicores: template.limitsMilli?.cpu || undefined,
    maxCpuMillicores: work.get("maxCpu", { listed: false }),
    memoryRelease: work.get("memoryRelease", { listed: closedLoop && Boolean(stated.work.memory) }),
    memoryLimitBytes: memoryLimitBytes < Infinity ? memoryLimitBytes : undefined,
    cpuQuotaPeriodSeconds: cluster.cpuQuotaPeriodSeconds,
    cpuRequestMillicores: requestsKnown ? footprintOf(template).cpuMillicores : 0,
    sidecars: Object.entries(sidecars).map(([name, { cpu = 0, memory = 0, cpuPerMessage = 0 }]) => ({
      name,
      cpuMillicores: cpu,
      memoryBytes: memory,
      cpuSecondsPerMessage: cpuPerMessage,
    })),
    sidecarMillicoresPerSlot: 0,
    job: jobWorkerOf(setup),
  };
  checkWorker(worker, setup);
  noteExecProbes(worker, setup);
  return worker;
}

/** Each run of an exec probe starts a process, and its CPU counts against the same limit as the work. */
function noteExecProbes(worker: WorkerSettings, { manifest, stated, context }: TargetSetup): void {
  if (!context.closedLoop || stated.work.idleCpu !== undefined) return;
  for (const { container, periodSeconds, field } of manifest?.probes.exec ?? []) {
    const limit = (container === worker.container && worker.cpuLimitMillicores) || worker.podCpuLimitMillicores;
    if (!limit) continue;
    const message = `This exec probe starts a process every ${periodSeconds} s. Its CPU counts against the limit of ${formatQuantity(limit)} and in the CPU metric, but the run leaves it out.`;
    const hint = "Measure the CPU of an idle pod with `kubectl top pod`, and state it as work.idleCpu.";
    context.problems.note("exec-probe", message, hint, field.place);
  }
}

function checkWorker(worker: WorkerSettings, { work, stated, context }: TargetSetup): void {
  const {
    idle,
    warmUp,
    cpuLimitMillicores = Infinity,
    podCpuLimitMillicores = Infinity,
    maxCpuMillicores = Infinity,
  } = worker;
  const { problems } = context;
  if (idle.cpuMillicores >= cpuLimitMillicores || podCpuOf(worker).steadyMillicores >= podCpuLimitMillicores) {
    const message = "The CPU that the pod uses when idle takes up its whole limit, so no work could be done.";
    problems.error("invalid-value", message, "Lower work.idleCpu, or raise the limit.", work.field("idleCpu").place);
  }
  if (idle.cpuMillicores >= maxCpuMillicores) {
    const message = "work.maxCpu leaves nothing above the CPU that the pod uses when idle, so no work could be done.";
    problems.error(
      "invalid-value",
      message,
      "Raise it, or remove it. For one thread, write 1.",
      work.field("maxCpu").place,
    );
  }
  if (warmUp && warmUp.factor < 1) {
    const message = "work.warmUp.factor is how many times as long a new process takes, so it cannot be below 1.";
    problems.error("invalid-value", message, "For half the speed, write 2.", work.field("warmUp", "factor").place);
  }
  for (const [key, needs] of [
    ["maxCpu", "cpu"],
    ["memoryRelease", "memory"],
  ] as const) {
    if (!context.closedLoop || !stated.work[key] || stated.work[needs]) continue;
    const message = `work.${key} has no effect, because the work uses no ${needs === "cpu" ? "CPU" : needs}.`;
    problems.warn("unused-setting", message, `State work.${needs}.`, work.field(key).place);
  }
}
