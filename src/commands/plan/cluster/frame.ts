// Puts the workloads on one clock, and cuts a long history to its busiest days.

import { clamp, sumBy } from "es-toolkit";
import pMap from "p-map";
import type { Table } from "../../../engine/result.js";
import { forTarget, inTurn } from "../../../input/scenario/settings.js";
import type { Diagnostic } from "../../../messages/diagnostic.js";
import { formatDuration, listed } from "../../../messages/format.js";
import { Problems } from "../../../messages/problems.js";
import { stepAt } from "../../../sim/signal.js";
import { DAY, type Span } from "../../../sim/span.js";
import { countUp, maxOf, minOf } from "../../../sim/statistics.js";
import { firstEngine, QUICK_SECONDS } from "../../../trials/engines/rule.js";
import { onEngine } from "../../../trials/engines/search.js";
import type { Runner } from "../../../trials/runner.js";
import { aroundPeak } from "../../../trials/stretches/choose.js";
import type { Variants } from "../../../trials/variants.js";
import type { Member } from "./members.js";
export interface Frame {
  durationSeconds: number;
  startEpochSeconds?: number;
  /** It is the busiest day of a longer history. */
  isCut: boolean;
  seats: Seat[];
  warnings: Diagnostic[];
}

export interface Seat extends Member {
  /** When `variants` starts, in the frame. */
  offsetSeconds: number;
  /** Set if its own busiest day is another than the cluster's. It is sized on that. */
  ownDay?: Variants;
}

const LONGEST_WHOLE = 1.5 * DAY;
const STEP_SECONDS = 60;

export async function frameOf(members: Member[], runner: Runner): Promise<Frame> {
  const scenarios = members.map(({ variants }) => variants.today);
  const starts = scenarios.map(({ startEpochSeconds }) => startEpochSeconds ?? Number.NaN);
  const firstEnd = minOf(scenarios.map(({ durationSeconds }, index) => starts[index] + durationSeconds));
  const isDated = starts.every((start) => start < firstEnd);
  const startEpochSeconds = isDated ? minOf(starts) : undefined;
  const seats = members.map((member, index) => ({
    ...member,
    offsetSeconds: isDated ? starts[index] - minOf(starts) : 0,
  }));
  const durationSeconds = maxOf(
    seats.map(({ variants, offsetSeconds }) => offsetSeconds + variants.today.durationSeconds),
  );
  const whole = { durationSeconds, startEpochSeconds, isCut: false, seats };
  const frame = durationSeconds > LONGEST_WHOLE ? await busiestDayOf(whole, runner) : whole;
  const short = frame.seats.filter(({ variants }) => variants.today.durationSeconds < 0.9 * frame.durationSeconds);
  const problems = new Problems();
  if (!isDated && starts.some(Number.isFinite))
    problems.warn(
      "unaligned-times",
      "The scenarios do not share a date, so all are taken to start at the same moment.",
      "Give each a `start`, on the same day.",
    );
  if (short.length > 0)
    problems.warn(
      "unaligned-times",
      `The totals cover ${formatDuration(frame.durationSeconds)}. Outside their own shorter times, these keep their first and last pods: ${listed(short.map(({ name }) => name))}.`,
      "Give all the same `start` and `duration`.",
    );
  return { ...frame, warnings: problems.all };
}

async function busiestDayOf(whole: Omit<Frame, "warnings">, runner: Runner): Promise<Omit<Frame, "warnings">> {
  const seconds = Float64Array.from(
    countUp(Math.ceil(whole.durationSeconds / STEP_SECONDS)),
    (row) => row * STEP_SECONDS,
  );
  const runs = await pMap(whole.seats, (seat) => demandOf(seat, seconds, runner), { concurrency: runner.pool.jobs });
  const dayAround = (values: Float64Array): Span =>
    aroundPeak(
      seconds,
      values,
    )({ durationSeconds: whole.durationSeconds, lengthSeconds: DAY, stepSeconds: STEP_SECONDS }).at(0) ?? {
      fromSeconds: 0,
      toSeconds: DAY,
    };
  const day = dayAround(
    seconds.map((_, row) => sumBy(runs, ({ demand }, index) => demand[row] * (whole.seats[index].multiple ?? 1))),
  );
  const seats = whole.seats.map((seat, index): Seat => {
    const { variants, offsetSeconds } = seat;
    const { durationSeconds, targets } = variants.today;
    const latest = STEP_SECONDS * Math.floor((durationSeconds - DAY) / STEP_SECONDS);
    if (latest < 0) return { ...seat, offsetSeconds: clamp(offsetSeconds - day.fromSeconds, 0, DAY - durationSeconds) };
    const { demand, desired } = runs[index];
    const cutTo = (stretch: Span): Variants => {
      const fromSeconds = clamp(
        STEP_SECONDS * Math.round((stretch.fromSeconds - offsetSeconds) / STEP_SECONDS),
        0,
        latest,
      );
      const started = desired.map((counts, place) => {
        const initialReplicas = counts[Math.round((fromSeconds + offsetSeconds) / STEP_SECONDS)];
        return targets[place].policy.hpa ? forTarget(variants.loaded, targets[place], { initialReplicas }) : {};
      });
      return variants.having(inTurn(...started), {
        ...variants.narrowing,
        stretch: { fromSeconds, toSeconds: fromSeconds + DAY },
      });
    };
    const within = demand.subarray(day.fromSeconds / STEP_SECONDS, day.toSeconds / STEP_SECONDS);
    return {
      ...seat,
      variants: cutTo(day),
      offsetSeconds: 0,
      ownDay: maxOf(within) < maxOf(demand) ? cutTo(dayAround(demand)) : undefined,
    };
  });
  const { startEpochSeconds: start } = whole;
  return {
    durationSeconds: DAY,
    startEpochSeconds: start === undefined ? start : start + day.fromSeconds,
    isCut: true,
    seats,
  };
}

/** The CPU that its pods would request to keep up, which no maximum hides, and each target's replicas. A run that fails has none. */
async function demandOf(
  { variants: { today }, offsetSeconds }: Seat,
  seconds: Float64Array,
  runner: Runner,
): Promise<{ demand: Float64Array; desired: Float64Array[] }> {
  const scenario = onEngine({ ...today, expect: [] }, firstEngine(today, QUICK_SECONDS.recommendation));
  const { result } = await runner.run({ scenario, seedIndex: 0, keep: "timeline" });
  const tables = result?.targets.map(({ timeline }) => timeline) ?? [];
  const sampled = (table: Table, column: string): Float64Array =>
    seconds.map((at) => table[column][stepAt(table.seconds, at - offsetSeconds)] || 0);
  const pods = tables.map((table) => sampled(table, table.demand ? "demand" : "desired"));
  const sizes = today.targets.map(({ worker }) => worker.cpuRequestMillicores || 1);
  return {
    demand: seconds.map((_, row) => sumBy(pods, (counts, index) => counts[row] * sizes[index])),
    desired: tables.map((table) => sampled(table, "desired")),
  };
}
