// Parses JSON, and tells the monitoring systems' replies apart by their shape.
import { checkPointCount, lineAt, refuse, type SeriesInput, type Source } from "../source.js";
import { Grid } from "../table/grid.js";
import { azureMonitor } from "./azure.js";
import { metricData, metricStatistics } from "./cloudwatch.js";
import { datadogV1, datadogV2 } from "./datadog.js";
import { errorReply, type Fields, fields, list, text } from "./fields.js";
import { googleCloud } from "./google.js";
import { prometheus } from "./prometheus.js";

interface Document {
  value: unknown;
  line: number;
}

/** The replies in a JSON file, or its rows if it is a plain list of records. Undefined if it is not JSON. */
export function readJson(input: SeriesInput): Source[] | Grid | undefined {
  const start = jsonStart(input.file.text);
  if (start === undefined) return undefined;
  const documents = parseDocuments(input, start);
  const first = documents[0].value;
  // `jq -s` puts the pages in a list.
  const items = documents.length === 1 && Array.isArray(first) ? first.map((value) => ({ value, line: 0 })) : documents;
  const isReply = ({ value }: Document): boolean => importerOf(fields(value)) !== undefined;
  if (items.length > 1 && !isReply(items[0]) && !(items.length < 1000 && items.some(isReply)))
    return toGrid(input, items);
  const sources = items.map(({ value }) => {
    const reply = fields(value);
    checkError(input, reply);
    return importerOf(reply)?.(input, reply);
  });
  if (sources.every((source) => source !== undefined)) return sources;
  const only = items[0].value;
  if (items.length === 1 && !Array.isArray(only) && Object.keys(fields(only)).every((key) => key === "unit"))
    return [{ format: "JSON", tracks: [] }];
  const records = Object.values(fields(only)).filter(Array.isArray);
  if (items.length === 1 && records.length === 1 && !("apiVersion" in fields(only)))
    return toGrid(
      input,
      records[0].map((value) => ({ value, line: 0 })),
    );
  if (items.length === 1 && Array.isArray(first)) return toGrid(input, items);
  const hint =
    "Give a reply of CloudWatch, Prometheus, Datadog, Google Cloud or Azure Monitor as it came, or a CSV file.";
  throw refuse(input, "unknown-format", "This JSON is not a known metric export.", hint);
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

function parseDocuments(input: SeriesInput, start: number): Document[] {
  const source = input.file.text;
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

// Records become a table, so that one set of rules finds their times, values and labels.
function toGrid(outer: SeriesInput, items: Document[]): Grid {
  checkPointCount(items.length, { file: outer.file.name }, "row");
  const grid = new Grid({ ...outer, options: { decimal: ".", ...outer.options } }, "");
  const keys = new Set<string>();
  for (const { value } of items) for (const key of Object.keys(fields(value))) keys.add(key);
  const names = [...keys];
  grid.add(names, 0);
  for (const { value, line } of items) {
    const cells = Array.isArray(value) ? value : names.length > 0 ? names.map((key) => fields(value)[key]) : [value];
    grid.add(cells.map(text), line);
  }
  return grid;
}
