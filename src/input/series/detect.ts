// Chooses the importer by a file's content, never by its name.
import { readJson } from "./json/documents.js";
import { gatlingGrid } from "./load-tests/gatling.js";
import { quote, refuse, type SeriesInput, type Source } from "./source.js";
import { Grid, splitGrid } from "./table/grid.js";
import { findTable, type Table } from "./table/layout.js";
import { isKubectlWatch, kubectlSource } from "./watch.js";

// What a redirect or a wrong path leaves in place of data. None is shown in an excerpt: a manifest may be a Secret.
const WRONG_FILES: [RegExp, string, string][] = [
  [
    /^\0{4}[\s\S]3\.\d+\.\d/,
    "This is the binary log of Gatling 3.13 or later, which only Gatling can read.",
    "Export the rate of requests from your monitoring system instead.",
  ],
  [/^(?:PAR1|%PDF)|\0{2}/, "This is a binary file.", "Export the metric, or save the sheet, as CSV or JSON."],
  [
    /^\s*<(?:!doctype|html|head)/i,
    "This is a web page, such as a login or error page.",
    "Check the export's address and login.",
  ],
  [
    /<testResults\b/,
    "This is a JMeter log in XML.",
    "Run the test with -Jjmeter.save.saveservice.output_format=csv, or save the results as CSV from a listener.",
  ],
  [
    /^(?:Label\W# Samples|sampler_label\Waggregate_report_count)/m,
    "This is JMeter's summary of a whole test, which has no times.",
    "Use the log that `jmeter -l results.jtl` writes.",
  ],
  [/^\s*<[?a-z]/i, "This is XML.", "Export the metric as CSV or JSON."],
  [/^apiVersion:/m, "This is a Kubernetes manifest, not a metric export.", "Check the path."],
  [
    /^(?:METRICDATARESULTS|DATAPOINTS)\t|^(?:MetricDataResults|Datapoints):|\| +GetMetric\w+ +\|/m,
    "This is the AWS CLI's text, table or YAML output.",
    "Export again with --output json.",
  ],
  [
    /^# (?:HELP|TYPE) \w/m,
    "This is one scrape of a /metrics page, not a range of time.",
    "Export it from Prometheus with /api/v1/query_range.",
  ],
];
const ERROR_TEXT =
  /^(?:An error occurred|Unable to locate credentials|error\b[: ]|curl: \(|No resources found|[45]\d\d:? [a-z]{3}|Unauthorized|Forbidden).*/i;

/** A file as a table, or as the replies of a monitoring system. */
export function open(input: SeriesInput, oneColumn = false): Table | Source[] {
  const { text } = input.file;
  if (!/\S/.test(text)) throw refuse(input, "empty-series", "The file is empty.", "The export failed: run it again.");
  const head = text.slice(0, 2000);
  for (const [pattern, message, hint] of WRONG_FILES)
    if (pattern.test(head)) throw refuse(input, "unknown-format", message, hint);
  const json = readJson(input) ?? gatlingGrid(input);
  if (json) return json instanceof Grid ? findTable(json) : json;
  if (isKubectlWatch(text)) return [kubectlSource(input)];
  const error = text.length < 2000 && !/^\d.*[,;\t]/m.test(text) ? ERROR_TEXT.exec(text.trim()) : null;
  if (error) {
    const message = `This is an error message, not data: ${quote(error[0])}`;
    throw refuse(input, "error-reply", message, "Fix the request and export again.");
  }
  return findTable(splitGrid(input, oneColumn));
}
