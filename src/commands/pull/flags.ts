// The flags that say which sources to read, over what time, and what the user knows.

import { Argument, type Command, InvalidArgumentError } from "commander";
import { compact } from "es-toolkit";
import { LIMITS } from "../../input/limits.js";
import { parseInstant } from "../../input/series/index.js";
import { parseDuration } from "../../input/units.js";
import { formatDuration, formatInstant } from "../../messages/format.js";
import { didYouMean, inputError } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { DAY } from "../../sim/span.js";
import { CloudWatchSource } from "../../sources/cloudwatch/source.js";
import { datadogServer } from "../../sources/datadog/client.js";
import { DatadogSource } from "../../sources/datadog/source.js";
import { AWS_DELAY_SECONDS } from "../../sources/datadog/sqs.js";
import { parseSelector } from "../../sources/prometheus/promql.js";
import { type ServerOptions, serverOf } from "../../sources/prometheus/server.js";
import { PrometheusSource } from "../../sources/prometheus/source.js";
import { QUERY_NAMES } from "../../sources/prometheus/stated.js";
import { collect, settingsOf } from "../shared/flags.js";
import type { PullOptions } from "./pull.js";
import { checkSettings } from "./settings.js";

export interface PullFlags extends Omit<ServerOptions, "prometheus"> {
  prometheus?: string;
  cloudwatch?: boolean;
  datadog?: string | true;
  context?: string;
  namespace?: string;
  traffic?: string[];
  from?: number;
  to?: number;
  last?: number;
  target?: string[];
  set?: string[];
  query?: string[];
  label?: string[];
  out: string;
  json?: boolean;
}

const USUAL_SECONDS = 14 * DAY;

export const MANIFESTS_ARGUMENT = new Argument(
  "[manifest...]",
  "the autoscalers and their workloads, or folders; - is standard input (default: ask kubectl)",
);

export function addPullFlags(command: Command, usualLength = "14d"): Command {
  return command
    .option("--prometheus <url>", "the server's address, with any path prefix (default: find the cluster's own)")
    .option("--cloudwatch", "read SQS queues from CloudWatch, with the AWS SDK's settings and credentials")
    .option("--datadog [url]", "read from Datadog, with DD_API_KEY, DD_APP_KEY and DD_SITE")
    .option("--context <name>", "kubectl's context (default: the current one)")
    .option("--namespace <name>", "only the autoscalers in this namespace (default: all)")
    .option("--from <time>", "the start of the range, such as 2026-03-02T09:00:00Z", instant)
    .option("--to <time>", "its end (default: now)", instant)
    .option("--last <duration>", `its length, in place of --from (default: ${usualLength})`, duration)
    .option("--target <name>", "only this autoscaler, as NAME or NAMESPACE/NAME", collect)
    .option("--set <key=value>", "state what you know, such as work.concurrency=4", collect)
    .option(
      "--query <name=selector>",
      `your own series for ${QUERY_NAMES.join(", ")}; it may contain $namespace and $name`,
      collect,
    )
    .option("--label <name=value>", "only series with this label, to choose one cluster among several", collect)
    .option("--traffic <key=value>", "which traffic is the workload's, such as queue=orders or vhost=live", collect)
    .option("--sigv4", "sign the requests to Prometheus for AWS (default: only for Amazon's own addresses)")
    .option("--tenant <id>", "the tenant, for Mimir, Cortex or Thanos")
    .option("--token-file <file>", "a file with a bearer token (default: the variable PROMETHEUS_TOKEN)")
    .option("--timeout <duration>", "how long to wait for each reply", duration, 30)
    .option("--out <folder>", "results go to <folder>/<name>/", "out")
    .option("--json", "print only JSON");
}

function instant(text: string): number {
  const seconds = /^\d{9,10}(\.\d+)?$/.test(text) ? Number(text) : parseInstant(text);
  if (seconds === undefined) throw new InvalidArgumentError("Write it as 2026-03-02T09:00:00Z.");
  return Math.round(seconds);
}

function duration(text: string): number {
  const seconds = /^\d+w$/.test(text) ? 7 * DAY * Number.parseInt(text, 10) : parseDuration(text);
  if (!seconds || seconds < 0) throw new InvalidArgumentError("Write it as 90s, 6h or 14d.");
  return seconds;
}

/** `sources` has those that the flags name, and may be empty. */
export function pullOptionsOf(flags: PullFlags): PullOptions {
  const { prometheus, cloudwatch, datadog, namespace, timeout } = flags;
  const set = settingsOf(flags);
  checkSettings(set);
  const queries = queriesOf(flags.query ?? []);
  if (flags.query && !prometheus && (cloudwatch || datadog))
    throw inputError(
      "usage",
      "--query names series in Prometheus, which is not among the sources.",
      "Add --prometheus URL.",
    );
  if (prometheus === undefined && (flags.tokenFile !== undefined || flags.sigv4))
    throw inputError("usage", "Credentials are sent only to a Prometheus that you name.", "Add --prometheus URL.");
  // Datadog's copy of AWS's metrics comes late.
  const nowSeconds = Math.floor(Date.now() / 1000) - (datadog ? AWS_DELAY_SECONDS : 0);
  return {
    // CloudWatch has its queues at first hand, and Prometheus has the pods in more detail than Datadog.
    sources: compact([
      cloudwatch && new CloudWatchSource(timeout),
      prometheus !== undefined && new PrometheusSource(serverOf({ ...flags, prometheus }, process.env)),
      datadog !== undefined && new DatadogSource(datadogServer(datadog, timeout, process.env)),
    ]),
    span: spanOf(flags, nowSeconds),
    labels: { ...(namespace && { namespace }), ...pairsOf(flags.label, "--label", "cluster=production") },
    traffic: pairsOf(flags.traffic, "--traffic", "queue=orders"),
    queries,
    set,
  };
}

function pairsOf(texts: string[] | undefined, flag: string, example: string): Record<string, string> {
  const pairs = (texts ?? []).map((argument) => pairOf(argument, flag, example));
  return Object.fromEntries(pairs.map(([name, value]) => [name, value.replace(/^"(.*)"$/, "$1")]));
}

function spanOf({ from, to, last }: PullFlags, nowSeconds: number): Span {
  if (from !== undefined && last !== undefined)
    throw inputError("usage", "--from and --last both say where the range starts.", "Keep one of them.");
  const toSeconds = to ?? nowSeconds;
  const fromSeconds = from ?? toSeconds - Math.ceil(last ?? USUAL_SECONDS);
  if (fromSeconds >= toSeconds) {
    const message = `The range starts at ${formatInstant(fromSeconds)}, which is not before its end at ${formatInstant(toSeconds)}.`;
    throw inputError("usage", message, "Check --from and --to. A time with no zone is read as UTC.");
  }
  if (toSeconds - fromSeconds > LIMITS.durationSeconds)
    throw inputError(
      "limit",
      `The range is longer than the limit of ${formatDuration(LIMITS.durationSeconds)}.`,
      "Pull a shorter one.",
    );
  return { fromSeconds, toSeconds };
}

function pairOf(argument: string, flag: string, example: string): [string, string] {
  const [, name, value] = /^\s*([a-z_][\w./-]*)\s*=(.*)$/is.exec(argument) ?? [];
  if (!name) throw inputError("usage", `${flag} ${argument} is not NAME=VALUE.`, `For example: ${flag} ${example}`);
  return [name, value];
}

function queriesOf(texts: string[]): Record<string, string> {
  const example = `'arrivals=http_requests_total{namespace="$namespace",service="$name"}'`;
  const queries: Record<string, string> = {};
  for (const [given, text] of texts.map((argument) => pairOf(argument, "--query", example))) {
    const name = QUERY_NAMES.find((known) => known === given);
    if (!name) throw inputError("usage", `--query has no series named ${given}.`, didYouMean(given, QUERY_NAMES));
    if (queries[name])
      throw inputError("usage", `--query ${name} is given twice.`, "Keep one. A selector may match several series.");
    const parsed = parseSelector(text);
    queries[name] = text;
    if (!parsed) {
      const hint = `Give a metric's name and its labels, with no sum() or rate(), in single quotes: --query ${example}`;
      throw inputError("usage", `--query ${name} is not a series selector.`, hint);
    }
    if (name === "latency" && !parsed.name.endsWith("_bucket"))
      throw inputError(
        "usage",
        "--query latency must name a histogram's _bucket series.",
        "Add _bucket to the metric's name.",
      );
  }
  return queries;
}
