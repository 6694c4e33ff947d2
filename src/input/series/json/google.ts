import { refuse, type SeriesInput, type Source, type Track } from "../source.js";
import { type Fields, fields, labelled, list, text, toPoints } from "./fields.js";

const KINDS = new Map<unknown, Track["kind"]>([
  ["GAUGE", "level"],
  ["DELTA", "count"],
  ["CUMULATIVE", "counter"],
]);

/** Cloud Monitoring's `timeSeries.list`. */
export function googleCloud(input: SeriesInput, reply: Fields): Source {
  const tracks = list(reply.timeSeries).map((entry): Track => {
    const series = fields(entry);
    const [metric, resource] = [fields(series.metric), fields(series.resource)];
    const kind = KINDS.get(series.metricKind);
    const load: Track["load"] = () => {
      const intervals = list(series.points).map((point) => fields(fields(point).interval));
      const values = list(series.points).map((point) => {
        const value = fields(fields(point).value);
        if (!value.distributionValue) return value.int64Value ?? value.doubleValue ?? value.boolValue;
        const hint = "Export one number, with an aligner such as ALIGN_PERCENTILE_99.";
        throw refuse(input, "histogram", "The series is a distribution, not a number at each time.", hint);
      });
      const ends = intervals.map(({ endTime }) => endTime);
      const points = toPoints(input, ends, values);
      if (kind !== "counter") return points;
      // Points come newest first. A new start time is a reset, even if the total has already passed the old one.
      const restarts = points.seconds.filter(
        (_, at) => at + 1 < intervals.length && intervals[at].startTime !== intervals[at + 1].startTime,
      );
      return { ...points, restarts };
    };
    return { ...labelled(text(metric.type), { ...fields(resource.labels), ...fields(metric.labels) }), kind, load };
  });
  for (const error of list(reply.executionErrors)) {
    const message = `Cloud Monitoring says that data may be missing: ${text(fields(error).message).slice(0, 300)}`;
    input.problems.warn("source-warning", message, undefined, { file: input.file.name });
  }
  return { format: "Google Cloud Monitoring", tracks, continuedBy: reply.nextPageToken ? "nextPageToken" : undefined };
}
