import { inputError } from "../../messages/problems.js";
import type { Shape } from "../../sim/signal.js";
import type { TriggerDetails } from "../manifest/autoscaler.js";
import { loadCronParser } from "../on-demand.js";

const MOST_EDGES = 200_000;

/** A cron trigger's value over the run: its replicas while the next end comes no later than the next start. */
export function cronShape(
  { start, end, timezone, desiredReplicas }: NonNullable<TriggerDetails["cron"]>,
  startEpochSeconds: number,
  durationSeconds: number,
): Extract<Shape, { kind: "steps" }> {
  const { CronExpressionParser } = loadCronParser();
  const occurrences = (expression: string): (() => number) => {
    try {
      if (!/^(@\w+|\S+(\s+\S+){4})$/.test(expression.trim())) throw new Error("it must have five fields");
      // The library knows more syntax than KEDA does, and its H is a random time.
      if (/#|(?<![a-z])[lhw]+(?![a-z])/i.test(expression)) throw new Error("KEDA knows no L, W, H or #");
      const times = CronExpressionParser.parse(expression, {
        currentDate: new Date(startEpochSeconds * 1000),
        tz: timezone,
      });
      times.next();
      times.reset();
      return () => times.next().getTime() / 1000 - startEpochSeconds;
    } catch (error) {
      const message = `The cron schedule "${expression}" in zone ${timezone} cannot be read: ${error instanceof Error ? error.message : error}.`;
      throw inputError("invalid-manifest", message, 'Write it as "0 9 * * 1-5", with a zone such as Europe/Berlin.');
    }
  };
  const [nextStart, nextEnd] = [occurrences(start), occurrences(end)];
  const shape = { kind: "steps" as const, before: 0, seconds: [] as number[], values: [] as number[] };
  let [starts, ends] = [nextStart(), nextEnd()];
  for (let seconds = 0; seconds < durationSeconds; ) {
    if (shape.seconds.length > MOST_EDGES)
      throw inputError(
        "limit",
        `The cron trigger fires more than ${MOST_EDGES} times in this run.`,
        "Shorten the run.",
      );
    shape.seconds.push(seconds);
    shape.values.push(ends <= starts ? desiredReplicas : 0);
    seconds = Math.min(starts, ends);
    if (starts === seconds) starts = nextStart();
    if (ends === seconds) ends = nextEnd();
  }
  return { ...shape, before: shape.values[0] };
}
