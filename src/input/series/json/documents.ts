// Parses JSON, and tells the monitoring systems' replies apart by their shape.

import { isK6Line, k6Grid } from "../load-tests/k6.js";
import { checkPointCount, lineAt, refuse, type SeriesInput, type Source } from "../source.js";
import type { Grid } from "../table/grid.js";
import { azureMonitor } from "./azure.js";
import { metricData, metricStatistics } from "./cloudwatch.js";
import { datadogV1, datadogV2 } from "./datadog.js";
import { errorReply, type Fields, fields, list, text } from "./fields.js";
import { googleCloud } from "./google.js";
import { repliesOfParts } from "./parts.js";
import { prometheus } from "./prometheus.js";
import { isPrintedByPython, pythonToJson } from "./python.js";
import { type Document, recordsGrid, rowsIn } from "./records.js";

/** The replies in a JSON file, or its rows if it holds a plain table. Undefined if it is not JSON. */
export function readJson(input: SeriesInput): Source[] | Grid | undefined {
  const source = isPrintedByPython(input.file.text) ? pythonToJson(input.file.text) : input.file.text;
  const start = jsonStart(source);
  if (start === undefined) return undefined;
  const documents = parseDocuments(input, source, start);
  const first = documents[0].value;
  const listed = (values: unknown[]): Document[] => values.map((value) => ({ value, line: 0 }));
  // `jq -s` puts the pages in a list.
  let items = documents.length === 1 && Array.isArray(first) ? listed(first) : documents;
  if (isK6Line(fields(items[0]?.value))) return k6Grid(input, items);
  const isReply = ({ value }: Document): boolean => importerOf(fields(value)) !== undefined;
  if (!items.slice(0, 1000).some(isReply)) {
    const replies = repliesOfParts(items.map(({ value }) => value));
    if (replies) items = listed(replies);
    else if (items.length > 1) {
      const rows = documents.length === 1 ? rowsIn(first) : undefined;
      return recordsGrid(input, rows ? listed(rows) : items);
    }
  }
  const sources = items.map(({ value }) => {
    const reply = fields(value);
    checkError(input, reply);
    return importerOf(reply)?.(input, reply);
  });
  if (sources.every((each) => each !== undefined)) return sources;
  if (items.length === 1) {
    const only = items[0].value;
    if (!Array.isArray(only) && Object.keys(fields(only)).every((key) => key === "unit"))
      return [{ format: "JSON", tracks: [] }];
    const rows = rowsIn(only);
    if (rows) return recordsGrid(input, listed(rows));
    if (Array.isArray(first)) return recordsGrid(input, items);
  }
  const hint = isK6Summary(fields(first))
    ? "It is k6's summary, which has no times. Run the test with `k6 run --out csv=results.csv`."
    : "Give a reply of CloudWatch, Prometheus, Datadog, Google Cloud or Azure Monitor, or a CSV file.";
  throw refuse(input, "unknown-format", "This JSON is not a known metric export.", hint);
}

function isK6Summary({ metrics }: Fields): boolean {
  return "http_reqs" in fields(metrics);
}

// Past a code fence or comments. `[2026-03-02 09:00]` and `{queue="orders"}` start tables.
function jsonStart(source: string): number | undefined {
  const head = source.slice(0, 10_000);
  const start = /^(?:\s|(?:```|\/\/).*)*/.exec(head)?.[0].length ?? 0;
  return /^(?:\{\s*(?:["}]|$)|\[\s*(?:[[{\]"]|$)|\[[\d.]+,)/.test(head.slice(start)) ? start : undefined;
}

function importerOf(reply: Fields): ((input: SeriesInput, reply: Fields) => Source) | undefined {
  if ("MetricDataResults" in reply) return metricData;
  if ("Datapoints" in reply) return metricStatistics;
  if ("resultType" in fields(reply.data)) return prometheus;
  if ("times" in fields(fields(reply.data).attributes)) return datadogV2;
  if (Array.isArray(reply.series) && reply.series.every((entry) => "pointlist" in fields(entry))) return datadogV1;
  if ("timeSeries" in reply) return googleCloud;
  if (Array.isArray(reply.value) && ("timespan" in reply || "timeseries" in fields(reply.value[0])))
    return azureMonitor;
  return undefined;
}

function checkError(input: SeriesInput, reply: Fields): void {
  const describe = (error: unknown): string => {
    const { code, Code, message, Message, detail, title } = fields(error);
    return text(error) || [code ?? Code, message ?? Message ?? detail ?? title].map(text).filter(Boolean).join(": ");
  };
  if ("errorType" in reply) throw errorReply(input, "Prometheus", describe(reply.error));
  const errors = text(reply.errors) || list(reply.errors).map(describe).join("; ");
  if (errors) throw errorReply(input, "Datadog", errors);
  const error = reply.error || reply.Error;
  if (error || reply.status === "error") throw errorReply(input, "the monitoring system", describe(error));
  if (!importerOf(reply) && (reply.message || reply.Message))
    throw errorReply(input, "the monitoring system", describe(reply));
}

function parseDocuments(input: SeriesInput, source: string, start: number): Document[] {
  const body = source.slice(start).trimEnd().replace(/```$/, "");
  try {
    return [{ value: JSON.parse(body), line: 0 }];
  } catch {
    // Several documents, as `>>` and JSON Lines make, or else a fault that needs a place.
  }
  const documents: Document[] = [];
  let line = lineAt(source, start);
  for (let from = 0; from < body.length; ) {
    if (/[\s,]/.test(body[from])) {
      if (body[from++] === "\n") line++;
      continue;
    }
    const end = documentEnd(body, from);
    if (end === undefined) {
      const hint = "The download or the copy was cut short. Export it again.";
      throw refuse(input, "bad-json", "The JSON ends too soon.", hint, lineAt(source, start + body.length));
    }
    const document = body.slice(from, end);
    try {
      documents.push({ value: JSON.parse(document), line });
    } catch (error) {
      const position = Number(
        /position (\d+)/.exec((error as Error).message)?.[1] ?? document.search(/,\s*[\]}]|NaN|Infinity|$/),
      );
      const hint = "Use the reply as the monitoring system gave it. JSON has no comments, NaN or trailing commas.";
      throw refuse(input, "bad-json", "The JSON is not valid.", hint, lineAt(source, start + from + position));
    }
    checkPointCount(documents.length, { file: input.file.name }, "row");
    line += lineAt(document, document.length) - 1;
    from = end;
  }
  return documents;
}

function documentEnd(body: string, from: number): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let at = from; at < body.length; at++) {
    const character = body[at];
    if (quoted && character === "\\") at++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (character === "{" || character === "[") depth++;
    else if (character === "}" || character === "]") depth--;
    if (depth <= 0) return at + 1;
  }
  return undefined;
}
