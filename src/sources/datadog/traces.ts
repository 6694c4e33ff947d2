// A service's requests, failures and latency, from the metrics that APM makes of its traces.

import { isEqual, maxBy, omit, sumBy, uniqBy } from "es-toolkit";
import type { Setup } from "../../input/manifest/setup.js";
import { extentOf, mapped, type Series, totalOf, valueAt } from "../../input/recording/series.js";
import type { Latency, Pods } from "../history.js";
import { shareAmong, warnOfShare } from "../shared-service.js";
import { type Inquiry, type Reading, subjectOf } from "../source.js";
import { CLUSTER_TAG, type DatadogPods, WORKLOAD_TAGS } from "./pods.js";
import { type DatadogReader, originOf, type Query, type Tagged, type Tags, tagValue, wholeMinutes } from "./reader.js";

/** The operations that the tracers give a server. */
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
];

/** In most languages this is a client's, so it counts only if there is no other. */
const LAST_SPAN = "http.request";
const PLACES = ["env", CLUSTER_TAG];

/** One for each environment and cluster that has the service, unless one is named. */
export async function traceReadings(reader: DatadogReader, inquiry: Inquiry, pods: DatadogPods): Promise<Reading[]> {
  const { setup, choices, labels, problems } = inquiry;
  const span = wholeMinutes(pods.span);
  const service = choices.service ?? unifiedTag(setup, "service") ?? subjectOf(setup.autoscaler).name;
  const env = choices.env ?? unifiedTag(setup, "env") ?? labels.env;
  const cluster = choices[CLUSTER_TAG] ?? labels[CLUSTER_TAG] ?? pods.cluster;
  const scope = { tags: { service, ...(env && { env }) }, by: PLACES };
  const count = (operation: string, ending: string): Query => ({
    ...scope,
    metric: `trace.${operation}.${ending}`,
    across: "sum",
    over: "sum",
  });
  const isHere = ({ tags }: Tagged): boolean => !cluster || [undefined, tagValue(cluster)].includes(tags[CLUSTER_TAG]);

  // A server's health checks may be all that one of its frameworks traces.
  const busiestOf = async (operations: string[]): Promise<string | undefined> => {
    const totals = new Map<string, number>();
    for (const each of operations)
      totals.set(each, sumBy((await reader.overview(count(each, "hits"), span)).filter(isHere), totalOf));
    return maxBy(
      [...totals].filter(([, total]) => total > 0),
      ([, total]) => total,
    )?.[0];
  };
  const stated = choices.span?.replace(/^trace\.|\.hits$/g, "").replace(/[^\w.]/g, "_");
  const operation = stated ? await busiestOf([stated]) : ((await busiestOf(SPANS)) ?? (await busiestOf([LAST_SPAN])));
  if (stated && !operation)
    problems.warn(
      "empty-query",
      `Datadog has no trace.${stated}.hits for the service ${service}.`,
      "Check --traffic span=, service= and env=.",
    );
  if (!operation) return [];

  const hits = (await reader.series(count(operation, "hits"), span)).filter(isHere);
  const errors = await reader.series(count(operation, "errors"), span);
  const times = new Map<keyof Latency, Tagged[]>();
  for (const across of ["avg", "p50", "p95", "p99"] as const) {
    const query: Query = { ...scope, metric: `trace.${operation}`, across, over: "avg", isDetail: true };
    times.set(across === "avg" ? "mean" : across, await reader.series(query, span));
  }
  if (labels[CLUSTER_TAG] && !env && hits.some(({ tags }) => !tags[CLUSTER_TAG]))
    problems.warn(
      "traffic-unplaced",
      `The traces of ${service} do not say which cluster they are from, so those of every cluster are counted.`,
      `Pick one with --traffic env=NAME, or make ${CLUSTER_TAG} a primary tag in APM.`,
    );
  const share = await shareOf(reader, inquiry, pods);
  return hits.map((counted): Reading => {
    const own = (all: Tagged[]): Series | undefined => all.find(({ tags }) => isEqual(tags, counted.tags));
    const { fromSeconds = 0, toSeconds = 0 } = extentOf(counted) ?? {};
    // A minute with no request, or with no error, has no point.
    const [arrivals, failed] = [counted, own(errors)].map((series) =>
      mapped(counted, (_, seconds) =>
        seconds >= fromSeconds && seconds < toSeconds
          ? (valueAt(series, seconds) || 0) * (share ? valueAt(share, seconds) : 1)
          : Number.NaN,
      ),
    );
    const latency = [...times].flatMap(([key, all]) => (own(all) ? [[key, own(all)]] : []));
    return {
      kind: "service",
      arrivals,
      failed,
      latency: latency.length > 0 ? { ...Object.fromEntries(latency), buckets: [] } : undefined,
      scrapeSeconds: arrivals.stepSeconds,
      choice: counted.tags,
      origins: { arrivals: originOf(count(operation, "hits")), failed: originOf(count(operation, "errors")) },
    };
  });
}

/** Undefined unless another workload is behind the same Service. It is taken to trace under the same name. */
async function shareOf(
  reader: DatadogReader,
  { setup, labels, problems }: Inquiry,
  pods: Pods,
): Promise<Series | undefined> {
  const others: Series[] = [];
  for (const { kind, name } of uniqBy(setup.sharers, ({ name }) => name)) {
    const tag = WORKLOAD_TAGS[kind];
    const tags = {
      ...omit(labels, ["namespace"]),
      kube_namespace: pods.namespace ?? "default",
      ...(tag && { [tag]: name }),
    } as Tags;
    const metric = `kubernetes_state.${kind.toLowerCase()}.replicas_ready`;
    others.push(...(await reader.series({ metric, across: "max", over: "max", tags }, wholeMinutes(pods.span))));
  }
  const share = others.length > 0 ? shareAmong(pods, others) : undefined;
  if (share) warnOfShare(setup.sharers[0].service, share, problems);
  return share;
}

/** Datadog's unified service tagging, from the pods' labels or else from their variables. */
function unifiedTag({ workload, metrics }: Setup, key: "service" | "env"): string | undefined {
  const labelled = [workload?.podField, workload?.object.field].map(
    (field) => field?.get("metadata", "labels", `tags.datadoghq.com/${key}`).text,
  );
  return labelled.find(Boolean) ?? metrics.at(0)?.environment(`DD_${key.toUpperCase()}`);
}
