// Finds the Prometheus that has a cluster's history, and reaches it through the API server.

import { maxBy, uniqBy } from "es-toolkit";
import { z } from "zod";
import { literal } from "../../input/manifest/queues.js";
import { asInputError, inputError, Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { type Labels, Prometheus } from "../prometheus/client.js";
import { replicaSeries } from "../prometheus/kubernetes.js";
import { latest } from "../prometheus/promql.js";
import { SeriesReader, timesIn } from "../prometheus/reader.js";
import { type PrometheusServer, type ServerOptions, serverOf } from "../prometheus/server.js";
import type { Subject } from "../source.js";
import type { Kubectl } from "./kubectl.js";
import { type Item, itemsOf } from "./objects.js";
import { startProxy } from "./proxy.js";

export interface FoundPrometheus {
  server: PrometheusServer;
  close(): Promise<void>;
}

const [NAME, COMPONENT] = ["name", "component"].map((key) => `app.kubernetes.io/${key}`);
/** The labels that the usual charts give their Services. Long-term stores come first. */
const KNOWN: { prefix?: string; selectors: Labels[] }[] = [
  { selectors: ["vmsingle", "victoria-metrics-single"].map((name) => ({ [NAME]: name })) },
  { prefix: "/select/0/prometheus", selectors: [NAME, COMPONENT, "app"].map((label) => ({ [label]: "vmselect" })) },
  {
    selectors: [
      { [NAME]: "thanos", [COMPONENT]: "query" },
      { [NAME]: "thanos-query" },
      { app: "thanos-query" },
      { app: "thanos-querier" },
    ],
  },
  { prefix: "/prometheus", selectors: [{ [NAME]: "mimir", [COMPONENT]: "query-frontend" }] },
  {
    selectors: [
      ...["kube-prometheus-stack", "prometheus-operator", "rancher-monitoring", "prometheus", "stack"].map((chart) => ({
        app: `${chart}-prometheus`,
      })),
      { app: "prometheus-server" },
      { app: "prometheus", component: "server" },
      { [NAME]: "prometheus", [COMPONENT]: "server" },
      { "operated-prometheus": "true" },
      { [NAME]: "prometheus" },
      { app: "prometheus" },
    ],
  },
];
const PORTS = z.object({ ports: z.array(z.object({ name: z.string().optional(), port: z.number() })) });
const MOST_CANDIDATES = 8;
const MOST_WORKLOADS = 20;
const OWN_HINT = "Forward its port, and give --prometheus URL. Or read the history with --cloudwatch or --datadog.";

/** Of those that answer, the one that has these workloads for the longest. */
export async function findPrometheus(
  kubectl: Kubectl,
  subjects: Subject[],
  span: Span,
  options: Pick<ServerOptions, "tenant" | "timeout"> & { namespace?: string },
  problems: Problems,
): Promise<FoundPrometheus> {
  const all = await itemsOf(kubectl, "services", undefined);
  const { items } = all.failure
    ? await itemsOf(kubectl, "services", options.namespace ?? kubectl.namespace ?? "default")
    : all;
  const candidates = candidatesAmong(items).slice(0, MOST_CANDIDATES);
  if (candidates.length === 0) {
    const why = all.failure
      ? `kubectl cannot list the Services: ${all.failure}`
      : "no Service has the usual labels of one";
    throw inputError("no-prometheus", `No Prometheus was found in ${kubectl.cluster}, because ${why}.`, OWN_HINT);
  }
  const proxy = await startProxy(
    kubectl,
    candidates.map(({ path }) => `${literal(path)}/api/v1/query(_range)?`),
  );
  try {
    const tried = [];
    for (const { name, path } of candidates) {
      // No credential of the user's goes to a server that the user has not named.
      const server = {
        ...serverOf({ prometheus: proxy.url + path, tenant: options.tenant, timeout: options.timeout }, {}),
        shown: `Service ${name}`,
        getOnly: true,
        deniedHint:
          "It needs the right to get services/proxy. If the server wants a token of its own, forward its port, and give --prometheus URL.",
      };
      const errors = new Problems();
      const share = await coverageOf(server, subjects.slice(0, MOST_WORKLOADS), span).catch((error) => {
        errors.add(...asInputError(error).diagnostics);
        return -1;
      });
      tried.push({ server, name, share, errors: errors.all });
      if (share === 1) break;
    }
    const best = maxBy(tried, ({ share }) => share);
    if (!best || best.share < 0) {
      const errors = tried.flatMap(({ errors }) => errors);
      const hint = errors.find(({ code }) => code === "prometheus-denied")?.hint ?? OWN_HINT;
      throw inputError(
        "no-prometheus",
        `No Prometheus in ${kubectl.cluster} answers. ${errors.map(({ message }) => message).join(" ")}`,
        hint,
      );
    }
    const others = candidates.filter(({ name }) => name !== best.name).map(({ name }) => name);
    problems.note(
      "prometheus-chosen",
      `The history is read from the Service ${best.name}${others.length > 0 ? `, and not from ${others.join(" or ")}` : ""}.`,
      "To read another, give --prometheus URL.",
    );
    return { server: best.server, close: proxy.close };
  } catch (error) {
    await proxy.close();
    throw error;
  }
}

function candidatesAmong(services: Item[]): { name: string; path: string }[] {
  const all = KNOWN.flatMap(({ prefix = "", selectors }) =>
    selectors.flatMap((wanted) =>
      services.flatMap(({ metadata: { name, namespace, labels }, spec }) => {
        const ports = PORTS.safeParse(spec).data?.ports ?? [];
        const port = ports.find((each) => /^(http-web|web|https?|http-metrics)$/.test(each.name ?? "")) ?? ports.at(0);
        if (!port || Object.entries(wanted).some(([label, value]) => labels?.[label] !== value)) return [];
        const scheme = port.name === "https" || port.port === 443 ? "https:" : "";
        return {
          name: `${namespace}/${name}`,
          path: `/api/v1/namespaces/${namespace}/services/${scheme}${name}:${port.port}/proxy${prefix}`,
        };
      }),
    ),
  );
  return uniqBy(all, ({ name }) => name);
}

/** The share of the span in which the server has any of the workloads. */
async function coverageOf(server: PrometheusServer, subjects: Subject[], span: Span): Promise<number> {
  const reader = new SeriesReader(new Prometheus(server, new Problems()), span, new Problems());
  const all = subjects.flatMap((each) => replicaSeries({ ...each, namespace: undefined, scope: [] }).slice(0, 1));
  const [[counts]] = await reader.survey(
    28,
    (seconds) => `count(${all.map((each) => latest(each, seconds)).join(" or ") || "vector(1)"})`,
  );
  return counts ? timesIn(counts).length / counts.values.length : 0;
}
