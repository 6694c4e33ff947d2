import { refuse, type SeriesInput, type Source, type Track } from "../source.js";
import { type Fields, fields, labelled, list, secondsIn, text, toPoints } from "./fields.js";

// The client libraries write a kind as its number, and can write the keys in snake case.
const KINDS = new Map<unknown, Track["kind"]>([
  [1, "level"],
  [2, "count"],
  [3, "counter"],
  ["GAUGE", "level"],
  ["DELTA", "count"],
  ["CUMULATIVE", "counter"],
]);

/** Cloud Monitoring's `timeSeries.list`. */
export function googleCloud(input: SeriesInput, reply: Fields): Source {
  const tracks = list(reply.timeSeries).map((entry): Track => {
    const series = fields(entry);
    const [metric, resource] = [fields(series.metric), fields(series.resource)];
    const kind = KINDS.get(series.metricKind ?? series.metric_kind);
    const load: Track["load"] = () => {
      const intervals = list(series.points).map((point) => fields(fields(point).interval));
      const values = list(series.points).map((point) => {
        const value = fields(fields(point).value);
        if (!value.distributionValue && !value.distribution_value)
          return Object.values(value).find((set) => set !== null);
        const hint = "Export one number, with an aligner such as ALIGN_PERCENTILE_99.";
        throw refuse(input, "histogram", "The series is a distribution, not a number at each time.", hint);
      });
      const ends = intervals.map((interval) => interval.endTime ?? interval.end_time);
      const points = toPoints(input, ends, values);
      if (kind !== "counter") return points;
      // Points come newest first. A new start time is a reset, even if the total has already passed the old one.
      const starts = intervals.map((interval) => interval.startTime ?? interval.start_time);
      const restarts = points.seconds.filter((_, at) => at + 1 < starts.length && starts[at] !== starts[at + 1]);
      return { ...points, restarts };
    };
    return {
      ...labelled(text(metric.type), { ...fields(resource.labels), ...fields(metric.labels) }),
      kind,
      unitSeconds: secondsIn(series.unit ?? reply.unit),
      load,
    };
  });
  for (const error of list(reply.executionErrors)) {
    const message = `Cloud Monitoring says that data may be missing: ${text(fields(error).message).slice(0, 300)}`;
    input.problems.warn("source-warning", message, undefined, { file: input.file.name });
  }
  return { format: "Google Cloud Monitoring", tracks, continuedBy: reply.nextPageToken ? "nextPageToken" : undefined };
}
