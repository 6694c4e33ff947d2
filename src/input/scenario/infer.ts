// Works out arrivals from what people have recorded: depth, completions, replicas, CPU.

import { mapValues } from "es-toolkit";
import type { Target } from "../../engine/scenario.js";
import { formatDuration, formatNumber, formatShare } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { footprintOf } from "../../models/pods/template.js";
import { podCpuOf, usefulSlots } from "../../models/work/settings.js";
import { type Shape, type Signal, SignalReader, signalMean } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import type { Field } from "../files/field.js";
import { messageSeconds } from "../recording/work-time.js";
import type { Context } from "./context.js";
import { overheadsOf } from "./infer-cpu.js";
import { type RecordedFile, warnIfCoarse } from "./recordings.js";
import type { InferData } from "./schema-signal.js";
import type { Signals } from "./signals.js";

const SERIES = ["visible", "inFlight", "backlog", "completions", "replicas", "cpu"] as const;
const DEPTHS: readonly string[] = ["visible", "inFlight", "backlog"];
/** A pod that uses this share of all the CPU it can use is taken to be saturated. */
const SATURATED = 0.95;
const FORMS =
  "Give a depth (visible, inFlight or backlog) with completions; a depth with replicas and throughput; or cpu with replicas.";

export interface Inferred {
  shape: Shape;
  startingBacklog?: number;
  meanWorkSeconds?: number;
}

/** Each series at each point of one grid of times. */
type Columns = Partial<Record<(typeof SERIES)[number], number[]>>;

/** One `infer` term. Its files are read first; the sums wait until the run's clock and its pods are known. */
export class Inference {
  private readonly series: [(typeof SERIES)[number], Signal][];
  private readonly recordings: RecordedFile[] = [];
  /** The spacing of each recorded series. */
  private readonly steps = new Map<(typeof SERIES)[number], number>();

  constructor(
    private readonly data: InferData,
    private readonly field: Field,
    signals: Signals,
    private readonly context: Context,
  ) {
    this.series = SERIES.flatMap((key) => {
      const given = data[key];
      if (given === undefined) return [];
      const before = signals.recordings.length;
      const signal = signals.build(given, field.get(key), key === "completions" ? "rate" : "metric");
      const own = signals.recordings.slice(before);
      this.recordings.push(...own);
      if (own.length > 0) this.steps.set(key, Math.max(...own.map(({ stepSeconds }) => stepSeconds)));
      return [[key, signal]];
    });
  }

  solve(target: Target, durationSeconds: number, statedWorkSeconds: number | undefined): Inferred {
    const { data, field } = this;
    const hasDepth = [data.visible, data.inFlight, data.backlog].some((given) => given !== undefined);
    const has = (...keys: (keyof InferData)[]): boolean => keys.every((key) => data[key] !== undefined);
    if (this.recordings.length === 0)
      throw inputError("cannot-infer", "There is no recorded file to infer the load from.", FORMS, field.place);
    if (has("backlog", "visible") || has("backlog", "inFlight")) {
      throw inputError(
        "cannot-infer",
        "backlog is visible and inFlight together, so it cannot be given together with them.",
        "Keep backlog, or the other two.",
        field.place,
      );
    }
    // On a grid finer than the depth's, all its growth between two samples would arrive in one short step.
    const paced = [...this.steps].filter(([key]) => key !== "replicas" || this.steps.size === 1);
    const step = Math.max(...paced.map(([, seconds]) => seconds));
    warnIfCoarse(step, field, this.context);
    const coarsest = this.recordings.filter(({ stepSeconds }) => stepSeconds === step);
    const first = Math.min(...coarsest.map(({ firstSeconds, shiftSeconds }) => firstSeconds + shiftSeconds));
    const origin = first - Math.ceil(first / step) * step;
    const seconds = Array.from(
      { length: Math.ceil((durationSeconds - origin) / step - 1e-9) },
      (_, index) => origin + index * step,
    );
    const columns: Columns = Object.fromEntries(
      this.series.map(([key, signal]) => {
        const reader = new SignalReader(signal, 0, key);
        // A depth is wanted at an instant, and the others over the step.
        const read = (at: number): number =>
          DEPTHS.includes(key)
            ? reader.valueAt(Math.max(0, at))
            : signalMean(reader, Math.max(0, at), Math.min(durationSeconds, at + step));
        return [key, seconds.map(read)];
      }),
    );
    const shapeOf = (rates: number[]): Shape => ({
      kind: "steps",
      before: 0,
      seconds,
      values: rates.map((rate) => rate || 0),
    });
    if (has("cpu", "replicas") && !hasDepth)
      return { shape: shapeOf(this.fromCpu(columns, step, target, statedWorkSeconds)) };
    if (!hasDepth || has("cpu"))
      throw inputError("cannot-infer", "These series are not enough to infer the load.", FORMS, field.place);
    if (!has("completions") && !has("replicas", "throughput")) {
      const hint =
        "Add `completions`. Or add `replicas` and `throughput`, which is what one fully busy pod completes, such as 5/s.";
      throw inputError(
        "cannot-infer",
        "Depth and replicas alone cannot tell arrivals from throughput.",
        hint,
        field.place,
      );
    }

    const depth = seconds.map((_, index) =>
      sum([columns.visible, columns.inFlight, columns.backlog].map((column) => column?.[index] ?? 0)),
    );
    const completions = columns.completions ?? this.completionsAtThroughput(columns, depth, target);
    const series = mapValues(columns, (values = []) => ({
      firstSeconds: origin,
      stepSeconds: step,
      values: Float64Array.from(values),
    }));
    const recording = { ...series, span: { fromSeconds: 0, toSeconds: durationSeconds } };
    const slots = usefulSlots(target.worker);
    const meanWorkSeconds =
      data.throughput === undefined ? messageSeconds(recording, slots, 0)?.value : slots / data.throughput;
    return {
      shape: shapeOf(this.fromBalance(depth, completions, step)),
      startingBacklog: Math.round(depth[0] || 0),
      meanWorkSeconds,
    };
  }

  /** What came in is what went out, plus what the depth grew by. */
  private fromBalance(depth: number[], completions: number[], step: number): number[] {
    let [owed, blind] = [0, 0];
    const rates = completions.map((rate, index) => {
      if (Number.isNaN(rate + depth[index])) blind++;
      // Samples that are a little out of step can make this negative. The next steps pay it back, so the total holds.
      const count = owed + (rate || 0) * step + (depth[index + 1] - depth[index] || 0);
      owed = Math.min(0, count);
      return Math.max(0, count) / step;
    });
    const message = `The load is inferred as completions plus the growth in depth, in steps of ${formatDuration(step)}: ${formatNumber(sum(rates) * step)} arrivals.`;
    this.say("note", message, "Messages that expired, were purged or were dead-lettered are not counted.");
    this.warnIfBlind(blind / rates.length);
    return rates;
  }

  private completionsAtThroughput(
    { replicas = [], inFlight, backlog }: Columns,
    depth: number[],
    { worker }: Target,
  ): number[] {
    const { throughput = 0 } = this.data;
    const slots = usefulSlots(worker);
    let unknown = 0;
    const rates = replicas.map((pods, index) => {
      const held = (inFlight ?? backlog)?.[index];
      if (held === undefined && depth[index] === 0) unknown++;
      return (Math.min(held ?? Infinity, pods * slots) / slots) * throughput;
    });
    this.say(
      "note",
      `With no completions recorded, each replica is assumed to be ready, and to complete ${formatNumber(throughput)}/s while it has work.`,
      "If that throughput is wrong, the whole load is wrong by the same proportion.",
    );
    if (unknown > 0) {
      const message = `For ${formatShare(unknown / rates.length)} of the time nothing was waiting, so the data does not show how busy the pods were. They are assumed to be fully busy, so the inferred load at those times is an upper bound.`;
      this.say("warning", message, "Add `inFlight` or `completions` to measure it.");
    }
    return rates;
  }

  private fromCpu(
    { cpu = [], replicas = [] }: Columns,
    stepSeconds: number,
    target: Target,
    workSeconds: number | undefined,
  ): number[] {
    const { worker, workload } = target;
    const request =
      this.data.recordedRequest ?? (workload.requestsKnown ? footprintOf(workload.template).cpuMillicores : 0);
    const perSlot = worker.perSlot.cpuMillicores;
    if (!request || !perSlot || !workSeconds) {
      const hint = "State work.time and work.cpu, and give the workload's manifest or recordedRequest.";
      throw inputError(
        "cannot-infer",
        "To turn CPU into arrivals, the pod's CPU request and the CPU of one request must be known.",
        hint,
        this.field.place,
      );
    }
    const sidecars = 1000 * sum(worker.sidecars.map(({ cpuSecondsPerMessage }) => cpuSecondsPerMessage));
    const overheads = overheadsOf(replicas, stepSeconds, target);
    const perPod = cpu.map((percent, index) => {
      const { millicores, slowdown } = overheads[index];
      const rate = Math.max(0, (percent / 100) * request - millicores) / (perSlot * workSeconds * slowdown + sidecars);
      return { rate, busySlots: rate * workSeconds * slowdown };
    });
    const saturated = perPod.filter(({ busySlots }) => busySlots >= SATURATED * usefulSlots(worker)).length;
    const newPods =
      worker.warmUp || worker.startupSpike.cpuMillicores > 0
        ? " What new pods use to start and to warm up is left out."
        : "";
    this.say(
      "note",
      `The load is inferred from CPU, as a percentage of a request of ${formatNumber(request)}m. A message uses ${formatNumber(perSlot * workSeconds + sidecars)} millicore-seconds, and an idle pod uses ${formatNumber(podCpuOf(worker).steadyMillicores)}m.${newPods}`,
      `Any other use of CPU is counted as load.${this.data.recordedRequest ? "" : " State recordedRequest, so that the load stays the same when you edit the manifest."}`,
    );
    if (saturated > 0) {
      this.say(
        "warning",
        `For ${formatShare(saturated / cpu.length)} of the time the pods were saturated, so the inferred load at those times is only a lower bound.`,
        "Use a count of requests for those times, if you have one.",
      );
    }
    const rates = perPod.map(({ rate }, index) => rate * replicas[index]);
    this.warnIfBlind(rates.filter(Number.isNaN).length / rates.length);
    return rates;
  }

  private warnIfBlind(share: number): void {
    const message = `For ${formatShare(share)} of the run a series is missing, so the inferred load is only a lower bound.`;
    if (share > 0) this.say("warning", message, "Export all the series over the same range.");
  }

  /** The pods that the recording starts on, if it has them. */
  get startingReplicas(): number | undefined {
    const [, replicas] = this.series.find(([key]) => key === "replicas") ?? [];
    return (replicas && Math.round(new SignalReader(replicas, 0, "replicas").valueAt(0))) || undefined;
  }

  private say(severity: "note" | "warning", message: string, hint: string): void {
    this.context.problems.add({ severity, code: "inferred-load", message, hint, at: this.field.place });
  }
}
