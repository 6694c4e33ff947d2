import { quote, refuse, type SeriesInput, type Source, type Track, warn } from "../source.js";
import { type Fields, fields, labelled, list, text, toPoints } from "./fields.js";

/** `/api/v1/query_range`, which Thanos, Mimir and VictoriaMetrics answer too. */
export function prometheus(input: SeriesInput, reply: Fields): Source {
  const { resultType, result } = fields(reply.data);
  if (resultType !== "matrix") {
    const message = `This Prometheus reply is of type ${quote(text(resultType))}: one instant, not a range of time.`;
    const hint = "Use /api/v1/query_range, with start, end and step, instead of /api/v1/query.";
    throw refuse(input, "instant-query", message, hint);
  }
  for (const warning of [...list(reply.warnings), ...list(reply.infos)])
    warn(input, "source-warning", `Prometheus says: ${quote(text(warning))}`);
  if (reply.isPartial === true) warn(input, "source-warning", "The server says that this reply is partial.");
  const tracks = list(result).map((entry): Track => {
    const { metric, values, histograms } = fields(entry);
    const { __name__: name, ...labels } = fields(metric);
    const load: Track["load"] = () => {
      if (list(histograms).length > 0) {
        const hint = "Query one number, with histogram_quantile() or histogram_count().";
        throw refuse(input, "histogram", "The series is a native histogram, not a number at each time.", hint);
      }
      const pairs = list(values).map(list);
      return toPoints(
        input,
        pairs.map(([time]) => time),
        pairs.map(([, value]) => value),
      );
    };
    // rate() drops the name, so this one is raw, unless it is a recording rule's.
    const kind = /^[^:]*_total$/.test(text(name)) ? "counter" : undefined;
    return { ...labelled(text(name), labels), kind, load };
  });
  return { format: "Prometheus query_range", tracks };
}
