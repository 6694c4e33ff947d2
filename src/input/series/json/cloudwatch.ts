import { quote, refuse, type SeriesInput, type Source, type Track, warn } from "../source.js";
import { judgeStatistic } from "../statistics.js";
import { errorReply, type Fields, fields, list, secondsIn, text, toPoints } from "./fields.js";

const STATISTICS = ["Average", "Maximum", "Minimum", "Sum", "SampleCount"];

/** `aws cloudwatch get-metric-data`. The CLI appends the pages that it fetches, so a series can come in parts. */
export function metricData(input: SeriesInput, reply: Fields): Source {
  const byKey = new Map<string, Fields[]>();
  for (const result of list(reply.MetricDataResults).map(fields)) {
    const key = `${text(result.Id)}\n${text(result.Label)}`;
    const parts = byKey.get(key) ?? [];
    byKey.set(key, parts);
    parts.push(result);
  }
  relay(input, reply);
  const tracks = [...byKey.values()].map((parts): Track => {
    const [id, label] = [text(parts[0].Id), text(parts[0].Label)];
    const { kind, check } = judgeStatistic(
      input,
      label,
      STATISTICS.find((name) => label.endsWith(` ${name}`)),
    );
    const load: Track["load"] = () => {
      for (const part of parts) {
        const status = text(part.StatusCode);
        if (/^(?:InternalError|Forbidden)$/i.test(status))
          throw errorReply(input, "CloudWatch", `the status of ${quote(id)} is ${status}.`);
        if (list(part.Timestamps).length !== list(part.Values).length)
          toPoints(input, list(part.Timestamps), list(part.Values));
        relay(input, part);
      }
      check();
      const joined = (key: string): unknown[] => parts.flatMap((part) => list(part[key]));
      return toPoints(input, joined("Timestamps"), joined("Values"));
    };
    return {
      name: label && id && label !== id ? `${label} (${id})` : label || id || "value",
      aliases: [id, label],
      kind,
      load,
    };
  });
  const partial = [...byKey.values()].some((parts) => parts.every(({ StatusCode }) => StatusCode === "PartialData"));
  const continuedBy = reply.NextToken ? "NextToken" : partial ? "the status PartialData" : undefined;
  return { format: "CloudWatch get-metric-data", tracks, isRolledUp: true, continuedBy };
}

function relay(input: SeriesInput, { Messages }: Fields): void {
  for (const { Code, Value } of list(Messages).map(fields))
    warn(input, "source-warning", `CloudWatch says: ${quote(`${text(Code)}: ${text(Value)}`)}`);
}

/** `aws cloudwatch get-metric-statistics`: a series for each statistic that was asked for. */
export function metricStatistics(input: SeriesInput, reply: Fields): Source {
  const label = text(reply.Label);
  const points = list(reply.Datapoints).map(fields);
  const names = new Set<string>();
  for (const point of points) {
    for (const name of STATISTICS) if (name in point) names.add(name);
    for (const name of Object.keys(fields(point.ExtendedStatistics))) names.add(name);
  }
  if (points.length > 0 && names.size === 0)
    throw refuse(input, "bad-json", "The data points have no statistic.", "Export with --statistics Maximum.");
  const tracks = [...names].map((statistic): Track => {
    const { kind, check } = judgeStatistic(input, label, statistic);
    const load: Track["load"] = () => {
      check();
      const times = points.map(({ Timestamp }) => Timestamp);
      const values = points.map((point) => point[statistic] ?? fields(point.ExtendedStatistics)[statistic]);
      return toPoints(input, times, values);
    };
    return {
      name: `${label} ${statistic}`.trim(),
      aliases: [label, statistic],
      statistic,
      kind,
      unitSeconds: secondsIn(points[0].Unit),
      load,
    };
  });
  return { format: "CloudWatch get-metric-statistics", tracks, isRolledUp: true };
}
