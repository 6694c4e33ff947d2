// The hours in which a fleet needs its minimum, as cron windows.

import { groupBy } from "es-toolkit";
import type { Table } from "../../../engine/result.js";
import type { Scenario } from "../../../engine/scenario.js";
import type { ScheduleWindow } from "../../../input/manifest/schedule.js";
import { loadLuxon } from "../../../input/on-demand.js";
import { countUpTo } from "../../../sim/signal.js";
import { countUp, maxOf } from "../../../sim/statistics.js";

const HOUR = 3600;
const WEEK_HOURS = 168;
/** With more windows than this, the load has no pattern that a person would write down. */
const MOST_WINDOWS = 4;

/**
 * `wanted` has the pods that the load asks for at each of `seconds`. A window opens `leadSeconds` before the first of
 * its busy hours. Undefined unless each comes back, so that it can be expected to come again.
 */
export function scheduleOf(
  { startEpochSeconds = 0, durationSeconds }: Scenario,
  { seconds, desired }: Table,
  busyAbove: number,
  window: Pick<ScheduleWindow, "timezone" | "desiredReplicas">,
  leadSeconds: number,
): ScheduleWindow[] | undefined {
  const hours = hoursOf(startEpochSeconds, durationSeconds, window.timezone).map(({ fromSeconds, ofWeek }) => {
    const [from, to] = [fromSeconds, fromSeconds + HOUR].map((at) => countUpTo(seconds, at));
    return { ofWeek, isBusy: maxOf(desired.subarray(from, to)) > busyAbove };
  });
  // The days differ only if each has been seen twice.
  const period = hours.length >= 2 * WEEK_HOURS - 2 ? WEEK_HOURS : 24;
  const seen = (hour: number): typeof hours => hours.filter(({ ofWeek }) => ofWeek % period === hour % period);
  const isBusy = countUp(period).map((hour) => seen(hour).some((each) => each.isBusy));
  const spans = countUp(period)
    .filter((hour) => isBusy[hour] && !isBusy.at(hour - 1))
    .map((first) => ({ first, length: countUp(period).findIndex((later) => !isBusy[(first + later) % period]) }));
  const comesBack = ({ first, length }: (typeof spans)[number]): boolean =>
    countUp(length, first).some((hour) => {
      const busy = seen(hour).filter((each) => each.isBusy).length;
      return busy >= Math.max(2, seen(hour).length / 2);
    });
  if (spans.length === 0 || !spans.every(comesBack) || countUp(period).some((hour) => seen(hour).length === 0))
    return undefined;
  const leadMinutes = 5 * Math.ceil(leadSeconds / 300);
  const timeAt = (minutes: number): { time: string; day: number } => {
    const within = (minutes + WEEK_HOURS * 60) % (WEEK_HOURS * 60);
    return { time: `${within % 60} ${Math.floor(within / 60) % 24}`, day: (Math.floor(within / 1440) + 1) % 7 };
  };
  const edges = spans.map(({ first, length }) => [timeAt(60 * first - leadMinutes), timeAt(60 * (first + length))]);
  const alike = Object.values(
    groupBy(edges, ([start, end]) => `${start.time} ${end.time} ${(end.day - start.day + 7) % 7}`),
  );
  const cron = (all: ReturnType<typeof timeAt>[]): string =>
    `${all[0].time} * * ${
      period === 24 || all.length === 7
        ? "*"
        : all
            .map(({ day }) => day)
            .sort()
            .join()
    }`;
  const windows = alike.map((all) => ({
    start: cron(all.map(([start]) => start)),
    end: cron(all.map(([, end]) => end)),
    ...window,
  }));
  return windows.length <= MOST_WINDOWS ? windows : undefined;
}

/** The whole hours of the local clock within the run, each with its place in a week that starts on Monday. */
function hoursOf(
  startEpochSeconds: number,
  durationSeconds: number,
  zone: string,
): { fromSeconds: number; ofWeek: number }[] {
  const first = loadLuxon().DateTime.fromSeconds(startEpochSeconds, { zone }).startOf("hour");
  return countUp(Math.ceil((startEpochSeconds + durationSeconds - first.toSeconds()) / HOUR)).map((hours) => {
    const time = first.plus({ hours });
    return { fromSeconds: time.toSeconds() - startEpochSeconds, ofWeek: 24 * (time.weekday - 1) + time.hour };
  });
}
