import { INSTANT_SECONDS, type Kernel } from "../../sim/kernel.js";
import { maxOf, mean, minOf, sum } from "../../sim/statistics.js";
import { toMilli } from "../hpa/observation.js";
import type { PartitionLag } from "../kafka/settings.js";
import { Phase } from "../phase.js";

export type Statistic = "last" | "average" | "maximum" | "minimum" | "sum";

/** What lies between the truth and the autoscaler. */
export interface PipelineSettings {
  /** A point is made this often. With 0, each read sees the truth of that moment. */
  periodSeconds: number;
  /** When the first point is made. Unset: as the run's other loops start. */
  phaseSeconds?: number;
  /** The spacing of the raw samples that a point is made from. */
  sampleSeconds: number;
  /** How far back a point's statistic reaches. */
  windowSeconds: number;
  statistic: Statistic;
  /** From the end of a point's period until it can be read. */
  delaySeconds: number;
  /** The reader fetches this often, and answers from its copy in between. With 0, it fetches each time. */
  refreshSeconds: number;
  /** `whole` and `thousandths` cut toward zero. */
  rounding: "none" | "whole" | "thousandths";
  /** Judged when the point is fetched. */
  maxAgeSeconds?: number;
  /**
   * For a reader that asks for a span of time, which ends on a whole period at least `endOffsetSeconds` ago. It uses the
   * newest point as it stands, from the samples that have been published. `maxAgeSeconds` then does not apply.
   */
  query?: { endOffsetSeconds: number; spanSeconds: number };
  /** What no point, or one too old, becomes. A number stands in as the value. */
  missing: "error" | "last" | number;
  /** Why every read fails, for a set-up that can never work. */
  fault?: string;
}

export type MetricAnswer =
  | { kind: "total"; milli: number; ageSeconds: number; companions?: number[]; partitions?: PartitionLag[] }
  | { kind: "error"; why: string };

const STATISTICS: Record<Statistic, (samples: number[]) => number> = {
  last: (samples) => samples[samples.length - 1],
  average: mean,
  maximum: (samples) => maxOf(samples),
  minimum: (samples) => minOf(samples),
  sum,
};

const wholeSteps = (seconds: number, stepSeconds: number): number =>
  Math.floor((seconds + INSTANT_SECONDS) / stepSeconds);

/** When a loop with this period and phase last ran. */
const lastTick = (seconds: number, periodSeconds: number, phaseSeconds: number): number =>
  wholeSteps(seconds - phaseSeconds, periodSeconds) * periodSeconds + phaseSeconds;

/** Samples a truth, and answers as a monitoring system and its adapter would. */
export class Pipeline {
  /** When missing data first stood in as a value, unseen by the autoscaler. */
  maskedAtSeconds: number | undefined;
  private readonly samples: number[] = [];
  /** The truth before the run is taken to be what it was at the start. */
  private prehistory = Number.NaN;
  private readonly firstSampleSeconds: number;
  private last: { value: number; atSeconds: number } | undefined;

  /** `truth` gives NaN while the metric has no data. */
  constructor(
    private readonly kernel: Kernel,
    private readonly settings: PipelineSettings,
    private readonly phases: { pointSeconds: number; refreshSeconds: number },
    private readonly truth: () => number,
  ) {
    this.firstSampleSeconds = phases.pointSeconds % settings.sampleSeconds;
    if (settings.periodSeconds > 0)
      kernel.every(settings.sampleSeconds, this.firstSampleSeconds, Phase.metricSample, () =>
        this.samples.push(truth()),
      );
  }

  start(): void {
    this.prehistory = this.truth();
  }

  read(): MetricAnswer {
    const { periodSeconds, refreshSeconds, maxAgeSeconds, missing, fault } = this.settings;
    const { nowSeconds } = this.kernel;
    if (fault) return { kind: "error", why: fault };
    const askedAt = refreshSeconds > 0 ? lastTick(nowSeconds, refreshSeconds, this.phases.refreshSeconds) : nowSeconds;
    const point = periodSeconds > 0 ? this.newestPoint(askedAt) : { value: this.truth(), atSeconds: nowSeconds };
    const age = askedAt - point.atSeconds;
    const tooOld = !this.settings.query && maxAgeSeconds !== undefined && age > maxAgeSeconds + INSTANT_SECONDS;
    if (!tooOld && !Number.isNaN(point.value)) {
      this.last = point;
      return this.answer(point.value, nowSeconds - point.atSeconds);
    }
    const standIn =
      typeof missing === "number" ? { value: missing, atSeconds: nowSeconds } : missing === "last" && this.last;
    if (!standIn) {
      const why = tooOld
        ? `its newest point is ${Math.round(age)} s old, and the limit is ${maxAgeSeconds} s`
        : "it has no data";
      return { kind: "error", why };
    }
    this.maskedAtSeconds ??= nowSeconds;
    return this.answer(standIn.value, nowSeconds - standIn.atSeconds);
  }

  private answer(value: number, ageSeconds: number): MetricAnswer {
    const { rounding } = this.settings;
    if (rounding === "none") return { kind: "total", milli: toMilli(value), ageSeconds };
    const cut = Math.sign(value) * -toMilli(-Math.abs(value));
    return { kind: "total", milli: (rounding === "whole" ? Math.trunc(cut / 1000) * 1000 : cut) + 0, ageSeconds };
  }

  private newestPoint(askedAt: number): { value: number; atSeconds: number } {
    const { periodSeconds, delaySeconds, maxAgeSeconds = 0, query } = this.settings;
    if (query) return this.newestInQuery(askedAt, query);
    for (
      let atSeconds = lastTick(askedAt - delaySeconds, periodSeconds, this.phases.pointSeconds);
      ;
      atSeconds -= periodSeconds
    ) {
      const value = this.pointAt(atSeconds);
      // A period with no data has no point, and the reader falls back on an earlier one.
      const exhausted = atSeconds < 0 || askedAt - atSeconds + periodSeconds > maxAgeSeconds;
      if (!Number.isNaN(value) || exhausted) return { value, atSeconds };
    }
  }

  private newestInQuery(
    askedAt: number,
    { endOffsetSeconds, spanSeconds }: NonNullable<PipelineSettings["query"]>,
  ): { value: number; atSeconds: number } {
    const { periodSeconds, delaySeconds } = this.settings;
    const { pointSeconds } = this.phases;
    const end = lastTick(askedAt - endOffsetSeconds, periodSeconds, pointSeconds);
    const publishedUntil = askedAt - delaySeconds;
    const first = Math.min(
      end,
      Math.ceil((publishedUntil - pointSeconds) / periodSeconds) * periodSeconds + pointSeconds,
    );
    for (let seconds = first; seconds > end - spanSeconds; seconds -= periodSeconds) {
      const value = this.pointAt(seconds, publishedUntil);
      if (!Number.isNaN(value)) return { value, atSeconds: Math.min(seconds, publishedUntil) };
    }
    return { value: Number.NaN, atSeconds: end };
  }

  private pointAt(atSeconds: number, publishedUntil = atSeconds): number {
    const seconds = atSeconds - this.firstSampleSeconds;
    const { sampleSeconds, windowSeconds, statistic } = this.settings;
    const newest = wholeSteps(seconds, sampleSeconds);
    const inWindow: number[] = [];
    for (
      let index = Math.min(newest, wholeSteps(seconds - windowSeconds, sampleSeconds) + 1);
      index <= Math.min(newest, wholeSteps(publishedUntil - this.firstSampleSeconds, sampleSeconds));
      index++
    ) {
      const sample = index < 0 ? this.prehistory : (this.samples[index] ?? Number.NaN);
      if (!Number.isNaN(sample)) inWindow.push(sample);
    }
    return inWindow.length > 0 ? STATISTICS[statistic](inWindow) : Number.NaN;
  }
}
