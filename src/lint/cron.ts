// Cron windows that do not last as long as they seem to. KEDA is active whenever the next end comes no later than the next start.

import { chunk, maxBy, minBy } from "es-toolkit";
import type { TriggerDetails } from "../input/manifest/keda/scaler.js";
import { cronShape } from "../input/scenario/cron.js";
import { formatDuration, formatInstant } from "../messages/format.js";
import { Problems } from "../messages/problems.js";
import { DAY } from "../sim/span.js";
import type { Finding, Subject } from "./rule.js";

type Cron = NonNullable<TriggerDetails["cron"]>;

/** Five weeks from a Monday, in UTC so that no clock changes. */
const SPAN = { fromEpochSeconds: 1_767_571_200, seconds: 35 * DAY };

export function cronWindow({ autoscaler }: Subject): Finding[] {
  return autoscaler.metrics.flatMap(({ trigger, field }) => {
    const found =
      trigger?.cron && new Problems().attempt(() => surpriseIn({ ...(trigger.cron as Cron), timezone: "UTC" }));
    return found ? { ...found, field: field.get("metadata", found.key) } : [];
  });
}

function surpriseIn(cron: Cron): { key: string; message: string; hint: string } | undefined {
  const fields = [cron.start, cron.end].map((text) => text.trim().split(/\s+/));
  // A schedule that fires all day shows all that it does in a day.
  const isDense = fields.some(([minute, hour]) => /[*/-]/.test(minute) && /[*/-]/.test(hour ?? ""));
  const { seconds, values } = cronShape(cron, SPAN.fromEpochSeconds, isDense ? 2 * DAY : SPAN.seconds);
  if (values.length > 2 && values.every(Boolean))
    return {
      key: "end",
      message: `An end always comes no later than the next start, as when both are the same schedule. So this trigger is always active, and the count never falls below ${cron.desiredReplicas}.`,
      hint: "Give `start` and `end` one time each, with `end` the later.",
    };
  // Each of these is a moment at which the trigger is as it was before, though a start or an end has come.
  const repeat = (isActive: boolean): number =>
    values.findIndex(
      (value, at) =>
        at > 1 && values[at - 1] === value && Boolean(value) === isActive && seconds[at] - seconds[at - 1] < DAY / 2,
    );
  const [lateStart, lateEnd] = [repeat(false), repeat(true)];
  const clock = (at: number): string => formatInstant(SPAN.fromEpochSeconds + at).slice(11, 16);
  const changeAfter = (at: number): number =>
    seconds[values.findIndex((value, later) => later > at && value !== values[at])];
  const [startsOften, endsOften] = fields.map(([minute, hour]) =>
    /[*/,-]/.test(`${minute}${hour === "*" ? "" : hour}`),
  );
  if (startsOften && lateStart > 0 && changeAfter(lateStart))
    return {
      key: "start",
      message: `\`start\` fires several times before \`end\` does, and the trigger is active only from the last of them, at ${clock(changeAfter(lateStart))}.`,
      hint: "Give `start` one minute and one hour, as in 0 8 * * *.",
    };
  if (endsOften && lateEnd > 0 && changeAfter(lateEnd))
    return {
      key: "end",
      message: `\`end\` fires several times before \`start\` does, and the trigger stays active until the last of them, at ${clock(changeAfter(lateEnd))}.`,
      hint: "Give `end` one minute and one hour, as in 0 18 * * *.",
    };
  const edges = seconds.filter((_, at) => at > 0 && values[at] !== values[at - 1]);
  const windows = chunk(edges.slice(values[0] ? 1 : 0), 2).flatMap(([from, to]) =>
    to ? { from, length: to - from } : [],
  );
  const [shortest, longest] = [minBy(windows, ({ length }) => length), maxBy(windows, ({ length }) => length)];
  const dayOf = (at: number): string =>
    new Date(1000 * (SPAN.fromEpochSeconds + at)).toLocaleDateString("en-US", { weekday: "long", timeZone: "UTC" });
  // A window of several days, such as a working week, may well follow the calendar.
  if (!shortest || !longest || shortest.length >= DAY || longest.length < shortest.length + DAY) return undefined;
  return {
    key: "end",
    message: `Most windows last ${formatDuration(shortest.length)}, but the one that starts on ${dayOf(longest.from)} lasts ${formatDuration(longest.length)}, because \`start\` and \`end\` do not fire on the same days.`,
    hint: "Give each start an end. If the window runs past midnight, the days of `end` are one later than those of `start`.",
  };
}
