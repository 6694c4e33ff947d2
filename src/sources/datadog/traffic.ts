import { groupBy, mapValues, omitBy, pick, snakeCase } from "es-toolkit";
import type { BrokerQueue } from "../../input/manifest/queues.js";
import type { Setup } from "../../input/manifest/setup.js";
import type { Series } from "../../input/recording/series.js";
import { extentOf, mapped, valueAt } from "../../input/recording/series.js";
import type { Latency, Pods } from "../history.js";
import type { Inquiry, Reading } from "../source.js";
import { subjectOf } from "../source.js";
import type { SqsRole } from "../sqs.js";
import { awake, SQS_METRICS, SQS_ROLES } from "../sqs.js";
import type { DatadogReader, Query, Tagged, Tags } from "./reader.js";
import { textOf, wholeMinutes } from "./reader.js";

// The traffic that Datadog has: its copy of SQS's metrics, and the requests that APM traced.

/** How late Datadog's copy of AWS's metrics can be. */
export const AWS_DELAY_SECONDS = 1200;

/** The operations that the tracers give a server. `http.request` is last, since in most languages it is a client's. */
const SPANS = [
  ...[
    "servlet",
    "netty",
    "rack",
    "django",
    "flask",
    "fastapi",
    "express",
    "aspnet_core",
    "laravel",
    "symfony",
    "web",
  ].map((framework) => `${framework}.request`),
  "grpc.server",
  "http.server.request",
  "http.request",
];

/** One for each region and account that has a queue of this name. */
export async function sqsReadings(
  reader: DatadogReader,
  queue: BrokerQueue & { name: string },
  { span: asked }: Inquiry,
  pods: Pods | undefined,
): Promise<Reading[]> {
  const span = wholeMinutes({ ...asked, toSeconds: Math.min(asked.toSeconds, Date.now() / 1000 - AWS_DELAY_SECONDS) });
  if (span.toSeconds <= span.fromSeconds) return [];
  const queries = mapValues(SQS_METRICS, ({ name, statistic }): Query => {
    const join = ({ Sum: "sum", Average: "avg", Maximum: "max" } as const)[statistic];
    return {
      metric: `aws.sqs.${snakeCase(name)}`,
      across: join,
      over: join,
      tags: { queuename: queue.name },
      by: ["region", "aws_account"],
    };
  });
  const all: (Tagged & { role: SqsRole })[] = [];
  for (const role of SQS_ROLES)
    all.push(...(await reader.series(queries[role], span)).map((each) => ({ ...each, role })));
  const placeOf = ({ tags }: Tagged): Tags =>
    omitBy({ region: tags.region, account: tags.aws_account }, (value) => !value) as Tags;
  const possible = all.filter((each) =>
    (["region", "account"] as const).every((key) => !queue[key] || (placeOf(each)[key] ?? queue[key]) === queue[key]),
  );
  return Object.values(groupBy(possible, (each) => JSON.stringify(placeOf(each)))).map((own) => ({
    ...awake(Object.fromEntries(own.map((each) => [each.role, each])), pods),
    kind: "queue",
    queue,
    scrapeSeconds: own[0].stepSeconds,
    choice: placeOf(own[0]),
    origins: Object.fromEntries(own.map(({ role }) => [role, originOf(queries[role])])),
  }));
}

/** One for each environment that has the service, unless one is named. */
export async function traceReadings(reader: DatadogReader, inquiry: Inquiry, pods: Pods): Promise<Reading[]> {
  const { setup, choices, labels, problems } = inquiry;
  const span = wholeMinutes(pods.span);
  const service = choices.service ?? unifiedTag(setup, "service") ?? subjectOf(setup.autoscaler).name;
  const env = choices.env ?? unifiedTag(setup, "env") ?? labels.env;
  const tags = { service, ...(env && { env }) };
  for (const operation of choices.span ? [choices.span.replace(/^trace\.|\.hits$/g, "")] : SPANS) {
    const metric = `trace.${operation.replace(/[^\w.]/g, "_")}`;
    const count = (ending: string): Query => ({
      metric: `${metric}.${ending}`,
      across: "sum",
      over: "sum",
      tags,
      by: ["env"],
    });
    const hits = await reader.series(count("hits"), span);
    if (hits.length === 0) continue;
    const errors = await reader.series(count("errors"), span);
    const times = new Map<keyof Latency, Tagged[]>();
    for (const across of ["avg", "p50", "p95", "p99"] as const)
      times.set(
        across === "avg" ? "mean" : across,
        await reader.series({ metric, across, over: "avg", tags, by: ["env"], isDetail: true }, span),
      );
    return hits.map((counted): Reading => {
      const own = (all: Tagged[]): Series | undefined => all.find((each) => each.tags.env === counted.tags.env);
      const { fromSeconds = 0, toSeconds = 0 } = extentOf(counted) ?? {};
      // A minute with no request, or with no error, has no point.
      const arrivals = mapped(counted, (rate, seconds) =>
        seconds >= fromSeconds && seconds < toSeconds ? rate || 0 : rate,
      );
      const latency = [...times].flatMap(([key, all]) => (own(all) ? [[key, own(all)]] : []));
      return {
        kind: "service",
        arrivals,
        failed: mapped(arrivals, (rate, seconds) => 0 * rate + (valueAt(own(errors), seconds) || 0)),
        latency: latency.length > 0 ? { ...Object.fromEntries(latency), buckets: [] } : undefined,
        scrapeSeconds: arrivals.stepSeconds,
        choice: pick(counted.tags, ["env"]),
        origins: { arrivals: originOf(count("hits")), failed: originOf(count("errors")) },
      };
    });
  }
  if (choices.span)
    problems.warn(
      "empty-query",
      `Datadog has no trace.${choices.span}.hits for the service ${service}.`,
      "Check --traffic span=, service= and env=.",
    );
  return [];
}

/** Datadog's unified service tagging, from the pods' labels or else from their variables. */
function unifiedTag({ workload, metrics }: Setup, key: "service" | "env"): string | undefined {
  const labelled = [workload?.podField, workload?.object.field].map(
    (field) => field?.get("metadata", "labels", `tags.datadoghq.com/${key}`).text,
  );
  return labelled.find(Boolean) ?? metrics.at(0)?.environment(`DD_${key.toUpperCase()}`);
}

function originOf(query: Query): { name: string; query: string } {
  return { name: query.metric, query: textOf(query) };
}
