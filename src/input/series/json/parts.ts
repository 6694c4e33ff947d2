// What is left of a reply after jq, --query or a client library. Each part is put back into a reply, to be read as one.
import { type Fields, fields, list } from "./fields.js";

interface Part {
  is(part: Fields): boolean;
  replies(parts: Fields[]): Fields[];
}

const matrix = (result: unknown[]): Fields => ({ data: { resultType: "matrix", result } });
const azure = (timeseries: unknown): Fields => ({ value: [{ timeseries }] });
const isPair = (value: unknown): boolean => list(value).length === 2 && !Array.isArray(list(value)[0]);
const DATAPOINT = /^(?:Timestamp|Unit|Average|Maximum|Minimum|Sum|SampleCount|ExtendedStatistics)$/;

/** Series with one name are pages of one series, so each becomes a reply of its own. */
const each = (is: Part["is"], reply: (part: Fields) => Fields): Part => ({ is, replies: (parts) => parts.map(reply) });

const PARTS: Part[] = [
  each(
    ({ resultType }) => resultType !== undefined,
    (data) => ({ data }),
  ),
  each(
    ({ result }) => "metric" in fields(list(result)[0]),
    ({ result }) => matrix(list(result)),
  ),
  each(
    ({ metric, values, histograms }) => metric !== undefined && isPair(list(values ?? histograms)[0]),
    (series) => matrix([series]),
  ),
  each(
    ({ metric, value }) => typeof metric === "object" && isPair(value),
    () => ({ data: { resultType: "vector" } }),
  ),
  // VictoriaMetrics' /api/v1/export.
  each(
    ({ metric, timestamps, values }) =>
      typeof metric === "object" && list(timestamps).length > 0 && list(timestamps).length === list(values).length,
    ({ metric, timestamps, values }) =>
      matrix([{ metric, values: list(timestamps).map((time, at) => [time, list(values)[at]]) }]),
  ),
  {
    is: ({ Timestamps, Values }) => Array.isArray(Timestamps) && Array.isArray(Values),
    replies: (parts) => [{ MetricDataResults: parts }],
  },
  {
    is: (point) =>
      "Timestamp" in point && Object.keys(point).length > 1 && Object.keys(point).every((key) => DATAPOINT.test(key)),
    replies: (parts) => [{ Datapoints: parts }],
  },
  each(
    ({ pointlist }) => Array.isArray(pointlist),
    (series) => ({ series: [series] }),
  ),
  each(
    ({ attributes }) => "times" in fields(attributes),
    (data) => ({ data }),
  ),
  each(
    ({ times, series }) => Array.isArray(times) && Array.isArray(series),
    (attributes) => ({ data: { attributes } }),
  ),
  each(
    ({ points }) => "interval" in fields(list(points)[0]),
    (series) => ({ timeSeries: [series] }),
  ),
  {
    is: ({ interval, value }) => typeof interval === "object" && typeof value === "object",
    replies: (points) => [{ timeSeries: [{ points }] }],
  },
  each(
    ({ timeseries }) => Array.isArray(timeseries),
    (metric) => ({ value: [metric] }),
  ),
  each(
    ({ metadatavalues, data }) => Array.isArray(metadatavalues) && Array.isArray(data),
    (series) => azure([series]),
  ),
];

/** The replies that these documents are parts of. Undefined unless all are parts of one kind. */
export function repliesOfParts(documents: unknown[]): Fields[] | undefined {
  // jq '.data.result[].values' leaves several lists of points, with no names.
  if (documents.every((points) => isPair(list(points)[0]) && list(points).every(isPair)) && documents.length > 0)
    return [matrix(documents.map((values) => ({ values })))];
  const kind = PARTS.find(({ is }) => is(fields(documents.slice(0, 1).flat()[0])));
  if (!kind) return undefined;
  const parts = documents.flat().map(fields);
  // A series with no points cannot be recognized by them.
  const isEmpty = (part: Fields): boolean =>
    Object.values(part).some((value) => Array.isArray(value) && value.length === 0);
  return parts.every((part) => kind.is(part) || isEmpty(part)) ? kind.replies(parts) : undefined;
}
