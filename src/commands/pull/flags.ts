// The flags that say which Prometheus to read, over what time, and what the user knows.
import { type Command, InvalidArgumentError } from "commander";
import { LIMITS } from "../../input/limits.js";
import type { Span } from "../../input/recording/series.js";
import { parseInstant } from "../../input/series/index.js";
import { parseDuration } from "../../input/units.js";
import { formatDuration, formatInstant } from "../../messages/format.js";
import { didYouMean, inputError } from "../../messages/problems.js";
import { parseSelector } from "../../sources/prometheus/promql.js";
import { type ServerOptions, serverOf } from "../../sources/prometheus/server.js";
import { QUERY_NAMES, type Queries } from "../../sources/prometheus/traffic.js";
import { collect, settingsOf } from "../shared/flags.js";
import type { PullOptions } from "./pull.js";
import { checkSettings } from "./settings.js";

export interface PullFlags extends ServerOptions {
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

const USUAL_SECONDS = 14 * 86_400;

export function addPullFlags(command: Command): Command {
  return command
    .requiredOption("--prometheus <url>", "the server's address, with any path prefix")
    .option("--from <time>", "the start of the range, such as 2026-03-02T09:00:00Z", instant)
    .option("--to <time>", "its end (default: now)", instant)
    .option("--last <duration>", "its length, in place of --from (default: 14d)", duration)
    .option("--target <name>", "only this autoscaler, as NAME or NAMESPACE/NAME", collect)
    .option("--set <key=value>", "state what you know, such as work.concurrency=4", collect)
    .option(
      "--query <name=selector>",
      `your own series for ${QUERY_NAMES.join(", ")}; it may contain $namespace and $name`,
      collect,
    )
    .option("--label <name=value>", "only series with this label, to choose one cluster among several", collect)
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
  const seconds = /^\d+w$/.test(text) ? 7 * 86_400 * Number.parseInt(text, 10) : parseDuration(text);
  if (!seconds || seconds < 0) throw new InvalidArgumentError("Write it as 90s, 6h or 14d.");
  return seconds;
}

export function pullOptionsOf(flags: PullFlags): PullOptions {
  const set = settingsOf(flags);
  checkSettings(set);
  const labels = (flags.label ?? []).map((argument) => pairOf(argument, "--label", "cluster=production"));
  return {
    server: serverOf(flags, process.env),
    span: spanOf(flags, Math.floor(Date.now() / 1000)),
    labels: Object.fromEntries(labels.map(([name, value]) => [name, value.replace(/^"(.*)"$/, "$1")])),
    queries: queriesOf(flags.query ?? []),
    set,
  };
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
  const [, name, value] = /^\s*([a-z_]\w*)\s*=(.*)$/is.exec(argument) ?? [];
  if (!name) throw inputError("usage", `${flag} ${argument} is not NAME=VALUE.`, `For example: ${flag} ${example}`);
  return [name, value];
}

function queriesOf(texts: string[]): Queries {
  const example = `'arrivals=http_requests_total{namespace="$namespace",service="$name"}'`;
  const queries: Queries = {};
  for (const [given, text] of texts.map((argument) => pairOf(argument, "--query", example))) {
    const name = QUERY_NAMES.find((known) => known === given);
    if (!name) throw inputError("usage", `--query has no series named ${given}.`, didYouMean(given, QUERY_NAMES));
    if (queries[name])
      throw inputError("usage", `--query ${name} is given twice.`, "Keep one. A selector may match several series.");
    queries[name] = parseSelector(text);
    if (!queries[name]) {
      const hint = `Give a metric's name and its labels, with no sum() or rate(), in single quotes: --query ${example}`;
      throw inputError("usage", `--query ${name} is not a series selector.`, hint);
    }
    if (name === "latency" && !queries[name].name.endsWith("_bucket"))
      throw inputError(
        "usage",
        "--query latency must name a histogram's _bucket series.",
        "Add _bucket to the metric's name.",
      );
  }
  return queries;
}
