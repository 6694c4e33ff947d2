import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { datadogServer } from "../../../src/sources/datadog/client.js";
import { scaledObject, sqs, withMetadata } from "../../lint/support.js";
import { averageValue, cliLater, deployment, folderWith, hpa, textIn, utilization } from "../../support/index.js";
import { inShop, near, pullWith, serve } from "../support.js";
import { datadog } from "./stand-in.js";

const START = Date.parse("2026-12-20T00:00:00Z") / 1000;
const [HOUR, DAY] = [3600, 86_400];
/** It changes each minute, so that a widened step shows. */
const rateAt = (seconds) => 20 + 10 * ((seconds / 60) % 3);
const podsAt = (seconds) => 3 + (Math.floor(seconds / 420) % 2);

function service(name, more = {}) {
  const own = { kube_namespace: "shop", kube_deployment: name, ...more };
  const ofHpa = { kube_namespace: "shop", horizontalpodautoscaler: name, ...more };
  const [ofCpu, container] = [
    { ...ofHpa, metric_name: "cpu", metric_target_type: "utilization" },
    { ...own, kube_container_name: "app" },
  ];
  const traced = { service: name, env: "live" };
  return [
    ["kubernetes_state.deployment.replicas_desired", own, podsAt],
    ["kubernetes_state.deployment.replicas_ready", own, podsAt],
    ["kubernetes_state.hpa.max_replicas", ofHpa, 10],
    ["kubernetes_state.hpa.spec_target_metric", ofCpu, 60],
    ["kubernetes_state.hpa.status_target_metric", ofCpu, 55],
    // Two series, each with 25 ms of CPU for each request.
    ...["a", "b"].map((pod_name) => [
      "kubernetes.cpu.usage.total",
      { ...container, pod_name },
      (seconds) => 25e6 * rateAt(seconds),
    ]),
    ["kubernetes.cpu.requests", container, 1],
    ["kubernetes.memory.working_set", container, 300 * 2 ** 20],
    ["trace.rack.request.hits", traced, (seconds) => 60 * rateAt(seconds)],
    ["trace.rack.request.errors", traced, (seconds) => ([600, 1800].includes(seconds - START) ? 45 : undefined)],
    ["trace.rack.request", traced, 0.08],
    ["p95:trace.rack.request", traced, 0.2],
  ];
}
const web = (name = "app") => [hpa({ metrics: [utilization("cpu", 60)] }, name), deployment({}, {}, name)];

async function pull(answer, { documents = web(), seconds = 3 * HOUR, ...flags } = {}) {
  const { url, requests } = await serve(answer);
  return { requests, ...(await pullWith(documents.map(inShop), [START, START + seconds], { datadog: url, ...flags })) };
}

test("a service's pods, CPU, memory and traces come in the units of a scenario", async () => {
  const { levels, risks, text, data, policy, codes, requests } = await pull(datadog(service("app")));
  expect(["arrivals", "latency-mean", "latency-p95", "metric-cpu"].map(levels)).toEqual([
    [20, 30, 40],
    [0.08],
    [0.2],
    [55],
  ]);
  expect([levels("replicas").sort(), risks.failedRequests, data.work.idleMemory]).toEqual([[3, 4], 90, "300Mi"]);
  near(Number(/from ([\d.]+) ms of CPU/.exec(text)[1]), 50, 0.02);
  expect([policy.matchesManifest, codes]).toEqual([true, []]);
  expect(requests[0].headers).toMatchObject({ "dd-api-key": "dummy-api-key", "dd-application-key": "dummy-app-key" });
});

test.each([1500, 350, 100])("two days come by the minute from a server that gives %i points", async (mostPoints) => {
  const { rows, risks } = await pull(datadog(service("app"), { mostPoints }), { seconds: 2 * DAY });
  expect(rows("arrivals").filter(({ seconds, value }) => value === rateAt(seconds))).toHaveLength(2 * 1440);
  expect(rows("replicas").filter(({ seconds, value }) => value === podsAt(seconds))).toHaveLength(2 * 1440);
  expect(risks.failedRequests).toBe(90);
});

test("an SQS queue is the one in the trigger's region, whatever its case and however rarely it is copied", async () => {
  const copy = (region, sent) =>
    Object.entries({
      number_of_messages_sent: sent,
      approximate_number_of_messages_visible: 2,
      approximate_number_of_messages_not_visible: 6,
    }).map(([name, value]) => [
      `aws.sqs.${name}`,
      { queuename: "orders", region },
      (seconds) => (seconds % 300 === 0 ? value : undefined),
    ]);
  const documents = [
    scaledObject({ triggers: [sqs({ queueURL: "https://sqs.eu-west-1.amazonaws.com/1/Orders" })] }),
    deployment(),
  ];
  for (const seconds of [3 * HOUR, DAY]) {
    const { levels } = await pull(datadog([...copy("eu-west-1", 900), ...copy("us-east-1", 50_000)]), {
      documents,
      seconds,
    });
    expect([levels("arrivals"), levels("backlog")]).toEqual([[3], [8]]);
  }
});

test("an External metric's total is the HPA's average times its pods", async () => {
  const ofHpa = { kube_namespace: "shop", horizontalpodautoscaler: "app" };
  const all = [
    ["kubernetes_state.hpa.desired_replicas", ofHpa, 4],
    [
      "kubernetes_state.hpa.status_target_metric",
      { ...ofHpa, metric_name: "datadogmetric_shop:depth", metric_target_type: "average" },
      9,
    ],
  ];
  const { levels } = await pull(datadog(all), {
    documents: [hpa({ metrics: [averageValue(10, "datadogmetric@shop:depth")] })],
  });
  expect(levels("metric-datadogmetric-shop-depth")).toEqual([36]);
});

test("clusters and environments are never added up", async () => {
  const twins = datadog(["east", "west"].flatMap((kube_cluster_name) => service("app", { kube_cluster_name })));
  expect((await pull(twins)).said("several-clusters")).toContain("--label kube_cluster_name=west");
  const staged = datadog([
    ...service("app"),
    ["trace.rack.request.hits", { service: "app", env: "test" }, (seconds) => 30 * rateAt(seconds)],
  ]);
  expect((await pull(staged)).said("several-readings")).toContain("--traffic env=live");
  const [scaler, workload] = web();
  const labelled = withMetadata(workload, { labels: { "tags.datadoghq.com/env": "test" } });
  expect((await pull(staged, { documents: [scaler, labelled] })).levels("arrivals")).toEqual([10, 15, 20]);
});

test.each([
  [200, { status: "error", error: "Rate of dummy-app-key is bad" }, "datadog-error"],
  [200, { status: "ok", series: [], errors: ["Rate of dummy-app-key is bad"] }, "datadog-error"],
  [403, { errors: ["Rate of dummy-api-key is bad"] }, "datadog-denied"],
])("a %i with %j is a failure, and shows no key", async (status, body, code) => {
  const { said, codes } = await pull((reply) => reply.writeHead(status).end(JSON.stringify(body)));
  expect([codes, said(code)]).toEqual([[code], expect.stringContaining("Rate of REDACTED is bad")]);
});

test("the keys do not follow a redirect, or go to a site that is not one", async () => {
  const other = await serve(datadog([]));
  const { codes } = await pull((reply) => reply.writeHead(302, { location: other.url }).end());
  expect([codes, other.requests]).toEqual([["datadog-redirect"], []]);
  const urlFor = (DD_SITE) => datadogServer(true, 1, { ...process.env, DD_SITE }).url;
  expect(["", "datadoghq.eu", "https://app.datadoghq.eu/"].map(urlFor)).toEqual(
    ["com", "eu", "eu"].map((end) => `https://api.datadoghq.${end}`),
  );
  expect(() => urlFor("datadoghq.com@localhost")).toThrow("not the name of a site");
});

test("half of the rate limit is left, by waiting or else by stopping", async () => {
  let [windowEnd, used, most] = [0, 0, 0];
  const limited = (seconds) => () => {
    if (Date.now() >= windowEnd) [windowEnd, used] = [Date.now() + 1000 * seconds, 0];
    most = Math.max(most, ++used);
    return {
      "x-ratelimit-limit": 24,
      "x-ratelimit-remaining": 24 - used,
      "x-ratelimit-reset": Math.ceil((windowEnd - Date.now()) / 1000),
    };
  };
  const { requests, load } = await pull(datadog(service("app"), { headers: limited(1) }));
  expect([load, requests.length > 12, most <= 12]).toEqual(["arrivals", true, true]);
  windowEnd = 0;
  const stopped = await pull(datadog(service("app"), { headers: limited(HOUR) }));
  expect([stopped.codes, stopped.requests.length]).toEqual([["datadog-rate-limit"], 12]);
});

test("after a 429 nothing is asked until the limit is reset", async () => {
  const { load, requests } = await pull((reply, parameters, before) =>
    before === 0 ? reply.writeHead(429, { "x-ratelimit-reset": 1 }).end() : datadog(service("app"))(reply, parameters),
  );
  expect([load, requests[1].at - requests[0].at > 950]).toEqual(["arrivals", true]);
});

test("the workloads of a namespace share their calls, and the keys reach no file", async () => {
  const names = ["a", "b", "c"];
  const { url, requests } = await serve(datadog(names.flatMap((name) => service(name))));
  const cwd = folderWith({
    "all.yaml": names
      .flatMap(web)
      .map((each) => stringify(inShop(each)))
      .join("---\n"),
  });
  const { status, stdout, stderr } = await cliLater(
    ["pull", "all.yaml", "--datadog", url, "--from", String(START), "--to", String(START + DAY)],
    { cwd },
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining("Pulled 3")]);
  // One for an overview, and one by the minute.
  expect(requests.filter(({ parameters }) => parameters.query.startsWith("sum:kubernetes.cpu"))).toHaveLength(2);
  expect(stdout + stderr + textIn(join(cwd, "out"))).not.toContain("dummy-");
});

test("traces are those of the pods' cluster and of the busiest span, and their bursts stay bursts", async () => {
  const hits = (kube_cluster_name, count) => [
    "trace.grpc.server.hits",
    { service: "app", kube_cluster_name },
    (seconds) => (seconds % 600 === 0 ? count : undefined),
  ];
  const pods = service("app", { kube_cluster_name: "east" }).filter(([metric]) => !/trace|usage/.test(metric));
  const checks = ["trace.servlet.request.hits", { service: "app", kube_cluster_name: "east" }, 12];
  expect((await pull(datadog([...pods, checks, hits("east", 3000), hits("west", 9000)]))).levels("arrivals")).toEqual([
    50, 0,
  ]);
});

test("a canary gets its share of the traces", async () => {
  const stable = deployment({}, {}, "stable");
  stable.spec.template.metadata.labels = { app: "app" };
  const front = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "front" },
    spec: { selector: { app: "app" }, ports: [{ port: 80 }] },
  };
  const ready = [
    "kubernetes_state.deployment.replicas_ready",
    { kube_namespace: "shop", kube_deployment: "stable" },
    (seconds) => 3 * podsAt(seconds),
  ];
  const { levels, codes } = await pull(datadog([...service("app"), ready]), { documents: [...web(), stable, front] });
  expect([levels("arrivals"), codes]).toEqual([[5, 7.5, 10], ["shared-service"]]);
});
