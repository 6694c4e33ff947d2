// Series in the forms that real exporters and scrape configurations give them. Each case has its series, and then its test.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { mean } from "../../../src/sim/statistics.js";
import { scaledObject, sqs, withMetadata } from "../../lint/support.js";
import { scaledJob } from "../../models/support.js";
import { averageValue, deployment, hpa, utilization } from "../../support/index.js";
import { has } from "../../support/programs.js";
import { inShop, near, pullWith, serve } from "../support.js";
import { HOUR, recorder, START, shop } from "./recorder.js";
import { startPrometheus } from "./server.mjs";

const { series, workload, hpaSeries, onCpu, text } = recorder();
const at =
  (rate, first = 0) =>
  (seconds) =>
    first + rate * seconds;
const MINUTELY = { every: 60 };
const FORTNIGHT = { every: 60, until: 14 * 24 * HOUR };

let server: { url: string; stop(): Promise<void> };
const pull = (documents, flags = {}, seconds = HOUR) =>
  pullWith(documents.map(inShop), [START + 5, START + seconds], { prometheus: server.url, ...flags });
const web = (name, podSpec = {}) => [hpa({ metrics: [utilization("cpu", 60)] }, name), deployment(podSpec, {}, name)];
const worker = (name, type, metadata) => [
  scaledObject({ triggers: [{ type, metadata }] }, name),
  deployment({}, {}, name),
];
const rabbit = (name, metadata = {}) =>
  worker(name, "rabbitmq", { queueName: name, mode: "QueueLength", value: "20", hostFromEnv: "AMQP", ...metadata });
const kafka = (name, metadata = {}, type = "kafka") =>
  worker(name, type, { bootstrapServers: "kafka.example:9092", consumerGroup: name, topic: name, ...metadata });
const onSqs = (name) =>
  worker(name, "aws-sqs-queue", sqs({ queueURL: `https://sqs.eu-west-1.amazonaws.com/123456789012/${name}` }).metadata);

function sawOf(name, value, labels = {}) {
  const own = { namespace: "keda", exported_namespace: "shop", scaledObject: name, triggerIndex: "0", metric: "s0" };
  series("keda_scaler_metrics_value", { ...own, ...labels }, value);
}
/** One node's counters of RabbitMQ 4, and the depth if the node has the queue. */
function node(queue, labels, rate, depth, options = {}) {
  const own = { queue, vhost: "/", ...labels };
  series("rabbitmq_queue_exchange_messages_published_total", { ...own, exchange: "work" }, at(rate), options);
  series("rabbitmq_queue_messages_acked_total", own, at(rate), options);
  if (depth !== undefined) series("rabbitmq_queue_messages", own, depth, options);
}
function separateExporter(queue, labels, rate, depth, options = {}) {
  series("rabbitmq_queue_messages_published_total", { queue, vhost: "/", ...labels }, at(rate), options);
  series("rabbitmq_queue_messages", { queue, vhost: "/", ...labels }, depth, options);
}
function topic(name, consumergroup, partitions, rate, labels = {}, isCommitted = () => true) {
  series("kafka_topic_partitions", { topic: name, ...labels }, partitions);
  for (let index = 0; index < partitions; index++) {
    const own = { topic: name, partition: String(index), ...labels };
    const known = (valueAt) => (seconds) => (isCommitted(index, seconds) ? valueAt(seconds) : -1);
    series("kafka_topic_partition_current_offset", own, at(rate, 7e6 * rate));
    series("kafka_consumergroup_current_offset", { ...own, consumergroup }, known(at(rate, 7e6 * rate - 4)));
    series(
      "kafka_consumergroup_lag",
      { ...own, consumergroup },
      known(() => 4),
    );
  }
}
/** `sent` is raised by one in every other period, as a real count changes. */
function copied(labels, sent, refreshSeconds = 60, options = {}) {
  const count = (seconds) => sent(seconds) + (Math.floor(seconds / refreshSeconds) % 2);
  series("aws_sqs_number_of_messages_sent_sum", labels, count, { ...MINUTELY, ...options });
  series("aws_sqs_approximate_number_of_messages_visible_average", labels, 2, { ...MINUTELY, ...options });
}
function ingress(service, labels, valueAt) {
  const own = {
    namespace: "edge",
    exported_namespace: "shop",
    exported_service: service,
    instance: "edge-0",
    status: "200",
  };
  series("nginx_ingress_controller_requests", { ...own, ...labels }, valueAt);
}
function podCounter(name, id, labels, valueAt, options = {}) {
  const own = { ...shop, job: "pods", pod: `${name}-7b9c-${id.repeat(5)}`, instance: `${id}:80`, code: "200" };
  series("http_requests_total", { ...own, ...labels }, valueAt, options);
}
function mesh(name, labels, rate) {
  const own = {
    destination_workload: name,
    destination_workload_namespace: "shop",
    reporter: "destination",
    response_code: "200",
  };
  series("istio_requests_total", { ...own, ...labels }, at(rate));
}

describe.skipIf(!has("prometheus", "promtool"))("in a real Prometheus,", () => {
  beforeAll(async () => {
    server = await startPrometheus([text()]);
  });
  afterAll(() => server?.stop());

  describe("RabbitMQ's", () => {
    workload("nodes", 2);
    for (const id of [0, 1, 2])
      for (const job of ["broker", "pods"])
        node("nodes", { job, pod: `mq-${id}`, instance: `mq-${id}` }, 7, id === 0 ? 9 : undefined);
    workload("exported-twice", 2);
    for (const instance of ["a", "b"]) separateExporter("exported-twice", { instance }, 7, 9);
    test("nodes are added up, and its separate exporters are not", async () => {
      expect((await pull(rabbit("nodes"))).levels("arrivals")).toEqual([21]);
      expect((await pull(rabbit("exported-twice"))).levels("arrivals")).toEqual([7]);
    });

    for (const name of ["twin", "watched-twin"]) {
      workload(name, 2);
      node(name, { namespace: "shop", instance: "a" }, 3, 4);
      node(name, { namespace: "live", instance: "b" }, 80, 90);
    }
    sawOf("watched-twin", 4);
    test("namesake is told by the address or by what KEDA saw, and otherwise the user chooses", async () => {
      expect((await pull(rabbit("twin", { host: "amqp://me:hunter2@mq.live.svc:5672/" }))).levels("arrivals")).toEqual([
        80,
      ]);
      expect((await pull(rabbit("watched-twin"))).levels("arrivals")).toEqual([3]);
      const refused = await pull(rabbit("twin"));
      expect(refused.recording).toBeUndefined();
      expect(refused.said("several-readings")).toMatch(/namespace=live \(80 a second\).*namespace=shop \(3 a second\)/);
      expect((await pull(rabbit("twin"), { traffic: ["namespace=shop"] })).levels("backlog")).toEqual([4]);
    });

    workload("same-depth", 2);
    node("same-depth", { job: "old", instance: "a" }, 3, 1);
    node("same-depth", { job: "new", instance: "b" }, 80, 1);
    workload("one-job", 2);
    node("one-job", { pod: "old-0", instance: "a" }, 3, 4);
    node("one-job", { pod: "new-0", instance: "b" }, 80, 90);
    test("brokers are not added up, however little tells them apart", async () => {
      expect((await pull(rabbit("same-depth"))).said("several-readings")).toContain("--traffic job=old");
      expect((await pull(rabbit("one-job"))).codes).toContain("several-readings");
      expect((await pull(rabbit("one-job"), { traffic: ["pod=~old-.*"] })).levels("arrivals")).toEqual([3]);
    });

    workload("stranger", 2);
    node("stranger", {}, 80, 90);
    series("rabbitmq_queue_messages_ready", { queue: "stranger", vhost: "/" }, 70);
    sawOf("stranger", 4);
    test("only queue of that name is not used if the autoscaler saw another", async () => {
      const { load, said } = await pull(rabbit("stranger"));
      expect(load).toBe(null);
      expect(said("traffic-mismatch")).toContain("the autoscaler saw a mean of 4 messages, and this has 70");
    });

    workload("vhosts", 2);
    node("vhosts", { vhost: "test" }, 3, 4);
    node("vhosts", { vhost: "live" }, 80, 90);
    test("vhost is the address's, unless vhostName states it, and is never guessed", async () => {
      const host = "amqp://mq:5672/test";
      expect((await pull(rabbit("vhosts", { host }))).levels("arrivals")).toEqual([3]);
      expect((await pull(rabbit("vhosts", { host, vhostName: "live" }))).levels("arrivals")).toEqual([80]);
      expect((await pull(rabbit("vhosts"))).said("several-readings")).toContain("--traffic vhost=test");
      expect((await pull(rabbit("vhosts"), { traffic: ["vhost=test"] })).levels("arrivals")).toEqual([3]);
    });

    test("vhost, which the scenario's copy of the manifests lacks, is noted for verify", async () => {
      const { data } = await pull(rabbit("vhosts", { host: "amqp://me:hunter2@mq:5672/test" }));
      expect(data.pulled).toEqual({ traffic: { queue: "vhosts", vhost: "test" } });
    });

    workload("labelled", 2, { cluster: "east" });
    workload("elsewhere", 2, { cluster: "west" });
    separateExporter("labelled", { cluster: "rabbit@mq-0" }, 6, 6);
    separateExporter("labelled", { cluster: "west" }, 80, 90);
    test("own label `cluster` does not hide it", async () => {
      expect((await pull(rabbit("labelled"))).levels("arrivals")).toEqual([6]);
    });

    workload("both", 2);
    separateExporter("urgent", {}, 2, 3);
    separateExporter("bulk", {}, 20, 9);
    test("queues are added up if there is a trigger for each, and one that is not found stops a recommendation", async () => {
      const reading = (...queues) => [
        scaledObject({ triggers: queues.map((name) => ({ ...rabbit(name)[0].spec.triggers[0], name })) }, "both"),
      ];
      const { levels, data } = await pull(reading("urgent", "bulk"));
      expect([levels("arrivals"), data.metrics]).toEqual([[22], { urgent: { scale: 0.25 }, bulk: { scale: 0.75 } }]);
      expect((await pull(reading("urgent", "absent"))).codes).toEqual(
        expect.arrayContaining(["missing-queue", "no-metric-history"]),
      );
    });

    workload("channels", 2);
    for (const scraper of [{ job: "pods" }, { job: "monitor", endpoint: "metrics" }]) {
      const own = { ...scraper, queue: "channels", pod: "mq-0", instance: "mq-0" };
      series("rabbitmq_queue_messages", own, 1);
      series("rabbitmq_queue_messages_published_total", { ...own, channel: "lasting" }, at(4, 1e5));
      for (let from = 0; from < HOUR; from += 600)
        series(
          "rabbitmq_queue_messages_published_total",
          { ...own, channel: String(from) },
          (seconds) => seconds >= from && seconds <= from + 600 && 2 * (seconds - from),
        );
    }
    test("channels may come and go while two jobs scrape them", async () => {
      expect((await pull(rabbit("channels"))).levels("arrivals")).toEqual([6]);
    });

    workload("pattern", 2);
    for (const [queue, rate] of [
      ["pattern", 3],
      ["pattern-slow", 20],
      ["patterned", 80],
    ])
      separateExporter(queue, {}, rate, rate);
    test("queues count together if the trigger's query has a pattern", async () => {
      const query = 'sum(rabbitmq_queue_messages{queue=~"pattern(-slow)?"})';
      const { levels } = await pull(
        worker("pattern", "prometheus", { serverAddress: "http://p", query, threshold: "9" }),
      );
      expect([levels("arrivals"), levels("backlog")]).toEqual([[23], [23]]);
    });

    for (const [prometheus_replica, phase, depths] of [
      ["a", 3, [0, 40]],
      ["b", 9, [40, 0]],
    ]) {
      const swinging = (seconds) => depths[(seconds / 15) % 2];
      workload("pair", (seconds) => 2 + swinging(seconds) / 20, { prometheus_replica }, { phase });
      separateExporter("pair", { prometheus_replica }, 5, swinging, { phase });
    }
    test("depth is not raised by a second server that scrapes at other moments", async () => {
      const { values, levels } = await pull(rabbit("pair"));
      expect([mean(values("backlog")), mean(values("replicas")), levels("arrivals")]).toEqual([20, 3, [5]]);
    });
  });

  describe("Kafka's", () => {
    workload("late-commit", 2);
    topic("late-commit", "late-commit", 4, 2, {}, (partition, seconds) => partition > 0 || seconds > 900);
    test("first commit is not counted as completions", async () => {
      const { levels, codes } = await pull(kafka("late-commit"));
      expect([levels("arrivals"), codes]).toEqual([[8], []]);
    });

    workload("mirrored", 2);
    topic("mirrored", "mirrored", 2, 1, { job: "test" });
    topic("mirrored", "mirrored", 5, 30, { job: "live" });
    test("clusters with one topic are never mixed", async () => {
      expect((await pull(kafka("mirrored"))).codes).toContain("several-readings");
      const { levels, data } = await pull(kafka("mirrored"), { traffic: ["job=test"] });
      expect([levels("arrivals"), data.queue.partitions]).toEqual([[2], 2]);
    });

    workload("topics", 2);
    for (const name of ["left", "right"]) topic(name, "topics", 1, 3);
    test.each([{ topic: "left, right" }, { topic: undefined }])("topics count together, with %j", async (metadata) => {
      const { levels, data } = await pull(kafka("topics", metadata, "apache-kafka"));
      expect([levels("arrivals"), levels("backlog"), data.queue.partitions]).toEqual([[6], [8], 2]);
    });
  });

  describe("an exporter of CloudWatch", () => {
    workload("regions", 2, { region: "us-east-1" });
    copied({ dimension_QueueName: "regions", region: "eu-west-1", account_id: "123456789012" }, () => 240);
    copied({ dimension_QueueName: "regions", region: "eu-west-1", account_id: "999999999999" }, () => 9000);
    copied({ dimension_QueueName: "regions", region: "us-east-1", account_id: "123456789012" }, () => 9000);
    workload("snake", 2);
    copied({ dimension_queue_name: "snake" }, () => 240);
    test.each(["regions", "snake"])("is read for the trigger's own queue: %s", async (name) => {
      near(mean((await pull(onSqs(name))).values("arrivals")), 4, 0.01);
    });

    const stepped = (seconds) => (seconds < 1200 ? 120 : 1200);
    for (const name of ["stamped", "unstamped"]) workload(name, 2);
    copied({ queue_name: "stamped" }, stepped, 60, { phase: 0 });
    copied({ queue_name: "unstamped" }, (seconds) => stepped(seconds - 600));
    test.each([
      ["stamped", 0],
      ["unstamped", 10],
    ])("has a rise at its true time, if its samples are %s", async (name, slack) => {
      const rise = (await pull(onSqs(name))).rows("arrivals").find(({ value }) => value > 10);
      expect(Math.abs(rise.seconds - START - 1200)).toBeLessThanOrEqual(slack);
    });

    for (const name of ["refreshed", "sampled"]) {
      workload(name, 2);
      copied({ dimension_QueueName: name }, () => 900, 300);
    }
    series(
      "aws_sqs_approximate_number_of_messages_visible_sample_count",
      { dimension_QueueName: "sampled" },
      1,
      MINUTELY,
    );
    test("that refreshes every five minutes may still count for one", async () => {
      expect((await pull(onSqs("refreshed"))).said("several-readings")).toMatch(/period=1m \(15 a.*period=5m \(3 a/);
      near(mean((await pull(onSqs("refreshed"), { traffic: ["period=1m"] })).values("arrivals")), 15, 0.01);
      near(mean((await pull(onSqs("sampled"))).values("arrivals")), 15, 0.01);
    });
  });

  describe("requests", () => {
    onCpu("burst");
    ingress("burst", {}, at(2));
    ingress("burst", { status: "504" }, (seconds) => seconds >= 900 && 450);
    ingress("burst", { instance: "edge-1" }, (seconds) => seconds >= 1800 && 5e6);
    test("that fail in a burst are counted, but not an old counter that comes into view", async () => {
      const { risks, codes } = await pull(web("burst"));
      expect([risks.failedRequests, risks.requests]).toEqual([450, 2 * HOUR + 450]);
      expect(codes).toContain("counter-jump");
    });

    const fronted = (name) =>
      deployment({}, { template: { ...deployment().spec.template, metadata: { labels: { app: "front" } } } }, name);
    const front = {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "front" },
      spec: { selector: { app: "front" }, ports: [{ port: 80 }] },
    };
    onCpu("canary");
    workload("stable", 6);
    ingress("front", {}, at(40));
    onCpu("half");
    ingress("half", {}, at(40));
    for (const ip of ["a", "b", "c", "d"])
      series("kube_endpoint_address", { ...shop, endpoint: "half", ip, ready: "true" }, 1);
    test("to a shared Service are divided by the ready pods, with a warning", async () => {
      const listed = await pull([web("canary")[0], fronted("canary"), fronted("stable"), front]);
      expect([listed.levels("arrivals"), listed.codes]).toEqual([[10], ["shared-service"]]);
      expect((await pull(web("half"))).levels("arrivals")).toEqual([20]);
    });

    for (const [name, own] of [
      ["inner", 30],
      ["probed", 4.3],
    ]) {
      onCpu(name);
      ingress(name, {}, at(8));
      for (const id of "bc") podCounter(name, id, {}, at(own));
    }
    test("come from the pods if the ingress sees only a part, but not for the sake of probes", async () => {
      expect((await pull(web("inner"))).levels("arrivals")).toEqual([60]);
      expect((await pull(web("probed"))).levels("arrivals")).toEqual([8]);
    });

    for (const name of ["refused", "grpc", "ambient"]) onCpu(name);
    for (const reporter of ["source", "destination"]) {
      mesh("refused", { reporter, response_flags: "-" }, 9);
      mesh("refused", { reporter, response_flags: "-", response_code: "500" }, 1);
    }
    mesh("refused", { reporter: "source", response_code: "503", response_flags: "UF,URX" }, 2);
    const unplaced = {
      destination_service_name: "refused",
      destination_service_namespace: "shop",
      destination_workload_namespace: "unknown",
    };
    mesh("unknown", { ...unplaced, reporter: "source", response_code: "503", response_flags: "UH" }, 3);
    for (const [grpc_response_status, rate] of [
      ["0", 9],
      ["5", 1],
      ["14", 2],
    ])
      mesh("grpc", { grpc_response_status }, rate);
    mesh("ambient", { reporter: "waypoint" }, 9);
    test.each([
      ["refused", 15, 6],
      ["grpc", 12, 2],
      ["ambient", 9, 0],
    ])("in Istio are counted once, with their failures: %s", async (name, rate, failing) => {
      const { levels } = await pull(web(name));
      expect([levels("arrivals"), levels("failed")]).toEqual([[rate], [failing]]);
    });

    for (const name of ["headless", "ports", "processes", "balanced", "prefix", "otlp", "bare-otlp"]) onCpu(name);
    for (const id of "bc") {
      for (const service of ["headless", "headless-peers"]) podCounter("headless", id, { service }, at(6));
      podCounter("ports", id, {}, at(6));
      podCounter("ports", id, { instance: `${id}:9090` }, at(6, 42), { phase: 10 });
      podCounter("processes", id, {}, at(2));
      podCounter("processes", id, { instance: `${id}:9090` }, at(4));
      ingress("balanced", { job: id, instance: id, pod: `edge-${id}` }, at(6));
      podCounter("prefix", id, {}, at(6));
      series(
        "kube_pod_owner",
        { ...shop, pod: `prefix-7b9c-${id.repeat(5)}`, owner_kind: "ReplicaSet", owner_name: "prefix-7b9c" },
        1,
      );
      const otlp = "http_server_request_duration_seconds_count";
      series(otlp, { instance: id, k8s_namespace_name: "shop", k8s_pod_name: `otlp-7b9c-${id.repeat(5)}` }, at(6));
      for (const namespace of ["shop", "test"]) series(otlp, { instance: id, job: `${namespace}/bare-otlp` }, at(6));
    }
    for (const name of ["missed", "paused", "detour", "mixed", "two-kinds"]) onCpu(name);
    ingress("missed", {}, at(6));
    ingress("missed", { instance: "edge-1" }, (seconds) => (seconds < 900 || seconds > 1500) && 6 * seconds);
    ingress("detour", { job: "pods", pod: "edge-0" }, at(12));
    ingress("detour", { job: "static", instance: "edge.edge.svc" }, at(12));
    podCounter("mixed", "b", {}, at(12));
    series("http_request_duration_seconds_count", { ...shop, pod: "mixed-7b9c-bbbbb" }, at(0.2));
    ingress("two-kinds", {}, at(8));
    series("haproxy_backend_http_requests_total", { proxy: "shop_two-kinds_http" }, at(4));
    for (const monitor of ["a", "b"]) {
      workload("servers", 2, { monitor });
      ingress("servers", { monitor }, at(12));
    }
    hpaSeries("servers", "status_target_metric", { metric_name: "cpu", metric_target_type: "utilization" }, 50);
    for (const service of ["paused", "peers"])
      podCounter("paused", "b", { service }, (seconds) => 12 * Math.min(seconds, 600));
    test("count once in a pod that is scraped twice and is mostly idle", async () => {
      expect((await pull(web("paused"))).risks.requests).toBe(12 * 600);
    });

    podCounter("prefix", "d", { pod: "prefix-agent-q4x8z" }, at(70));
    series(
      "kube_pod_owner",
      { ...shop, pod: "prefix-agent-q4x8z", owner_kind: "DaemonSet", owner_name: "prefix-agent" },
      1,
    );
    test.each([
      ["through two Services", "headless"],
      ["on two ports", "ports"],
      ["by two controllers, of which one is not scraped for ten minutes", "missed"],
      ["by a second job that goes through a Service", "detour"],
      ["by two servers that add a label of their own", "servers"],
      ["beside a histogram of health checks", "mixed"],
      ["by two kinds of ingress", "two-kinds"],
      ["by two processes in each pod", "processes"],
      ["by two ingresses with equal totals", "balanced"],
      ["beside a DaemonSet whose name starts alike", "prefix"],
      ["by OpenTelemetry, with the pod's name", "otlp"],
      ["by OpenTelemetry, with only a job", "bare-otlp"],
    ])("have their true rate when counted %s", async (_, name) => {
      expect((await pull(web(name))).levels("arrivals")).toEqual([12]);
    });

    onCpu("unrelated", 50, { until: 3 * HOUR });
    const busy = (seconds) => 0.2 * seconds + 1.5 * Math.max(0, seconds - 1.5 * HOUR);
    series("container_cpu_usage_seconds_total", { ...shop, pod: "unrelated-7b9c-bbbbb", container: "app" }, busy, {
      until: 3 * HOUR,
    });
    series("health_checks_total", { app: "unrelated" }, at(3), { until: 3 * HOUR });
    test("that do not explain the CPU give no recommendation", async () => {
      const { objection } = await pull(web("unrelated"), { query: ["arrivals=health_checks_total"] }, 3 * HOUR);
      expect(objection).toContain("does not rise and fall with them");
    });
  });

  describe("over two weeks,", () => {
    onCpu("incident", 50, FORTNIGHT);
    podCounter("incident", "b", {}, at(5), FORTNIGHT);
    const from = 123 * HOUR + 600;
    podCounter(
      "incident",
      "c",
      { code: "500" },
      (seconds) => seconds >= from && seconds <= from + 1200 && 9 * (seconds - from),
      FORTNIGHT,
    );
    for (let day = 1; day <= 14; day++) {
      const [labels, born] = [{ ...shop, pod: `incident-7b9c-d${1000 + day}` }, day * 24 * HOUR - 600];
      const whileAlive = (value) => (seconds) => seconds >= born && seconds < born + 300 && value;
      series("kube_pod_created", labels, whileAlive(START + born - 40), FORTNIGHT);
      series("kube_pod_status_ready_time", labels, whileAlive(START + born), FORTNIGHT);
    }
    test("a pod that lived for minutes is seen, and a server that aligns each range to its step loses nothing", async () => {
      const aligning = await serve(async (reply, { start, end, ...rest }, _, { path }) => {
        const aligned = (time) => Math.floor(time / rest.step) * rest.step;
        const body = new URLSearchParams({ ...rest, ...(start && { start: aligned(start), end: aligned(end) }) });
        reply.end(await (await fetch(server.url + path, { method: "POST", body })).text());
      });
      const { risks, codes, values } = await pull(web("incident"), { prometheus: aligning.url }, FORTNIGHT.until);
      expect([risks.failedRequests, codes, values("startup")]).toEqual([9 * 1200, [], Array(14).fill(40)]);
    });

    workload("brief", 2, {}, FORTNIGHT);
    podCounter(
      "brief",
      "b",
      {},
      (seconds) => seconds >= from && seconds <= from + 600 && 9 * (seconds - from),
      FORTNIGHT,
    );
    series(
      "container_cpu_usage_seconds_total",
      { ...shop, pod: "brief-7b9c-bbbbb", container: "app" },
      (seconds) => seconds >= from && seconds <= from + 600 && seconds - from,
      FORTNIGHT,
    );
    test("a workload's only counter is found, however briefly it lived", async () => {
      expect((await pull(web("brief"), {}, FORTNIGHT.until)).risks.requests).toBe(9 * 600);
    });
  });

  describe("the pods", () => {
    workload("surge", 6);
    series("kube_deployment_status_replicas", { ...shop, deployment: "surge" }, 8);
    hpaSeries("surge", "status_current_replicas", {}, 6);
    hpaSeries("surge", "status_target_metric", { metric_name: "depth", metric_target_type: "average" }, 10);
    test("of a rollout's surge count in a metric's total", async () => {
      expect((await pull([hpa({ metrics: [averageValue(10)] }, "surge")])).levels("metric-depth")).toEqual([80]);
    });

    const rollout = (name) =>
      hpa({ scaleTargetRef: { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name } }, name);
    for (const name of ["argo", "argo-pods", "argo-alone"]) {
      hpaSeries(name, "status_desired_replicas", {}, (seconds) => (seconds < 900 ? 1 : 2));
      hpaSeries(name, "status_target_metric", { metric_name: "depth", metric_target_type: "average" }, 10);
    }
    series(
      "rollout_info_replicas_available",
      { namespace: "argo", exported_namespace: "shop", name: "argo" },
      (seconds) => (seconds < 1200 ? 1 : 2),
    );
    for (const [id, ready] of [
      ["bbbbb", 0],
      ["ccccc", 1200],
    ])
      series(
        "kube_pod_status_ready",
        { ...shop, pod: `argo-pods-7b9c-${id}`, condition: "true" },
        (seconds) => +(seconds >= ready),
      );
    test("of a Rollout are ready when Argo or they themselves say so, and otherwise that is said", async () => {
      for (const name of ["argo", "argo-pods"])
        expect((await pull([rollout(name)])).rows("ready").find(({ value }) => value === 2).seconds - START).toBe(1205);
      expect((await pull([rollout("argo-alone")])).codes).toContain("no-ready");
    });

    onCpu("evicted");
    for (const [id, request] of [
      ["bbbbb", 1],
      ["ccccc", 3],
    ])
      series(
        "kube_pod_container_resource_requests",
        { ...shop, pod: `evicted-7b9c-${id}`, container: "app", resource: "cpu" },
        request,
      );
    series("container_cpu_usage_seconds_total", { ...shop, pod: "evicted-7b9c-bbbbb", container: "app" }, at(0.4));
    test("that were evicted do not count with their old request", async () => {
      expect((await pull(web("evicted"))).policy.matchesManifest).toBe(true);
    });

    const scraped = { namespace: "monitoring", exported_namespace: "shop", pod: "state-0", container: "state" };
    workload("pushed", 3, scraped);
    const pushed = { ...scraped, exported_pod: "pushed-7b9c-bbbbb", exported_container: "app" };
    series("kube_pod_container_resource_requests", { ...pushed, resource: "cpu" }, 2);
    series("kube_pod_container_status_restarts_total", pushed, (seconds) => +(seconds > 900));
    series("container_cpu_usage_seconds_total", { ...shop, pod: pushed.exported_pod, container: "app" }, at(0.4));
    test("are found where the scrape has pushed their labels aside", async () => {
      const { levels, risks, said } = await pull(web("pushed"));
      expect([levels("replicas"), risks.restarts]).toEqual([[3], 1]);
      expect(said("policy-differs")).toContain("the CPU request of app is 1 in the manifests, and was 2");
    });

    for (const [job_name, owner_kind, from, to] of [
      ["batch-bbbbb", "ScaledJob", 0, 1500],
      ["batch-ccccc", "ScaledJob", 900, 1200],
      ["batch-ddddd", "ScaledJob", 3000, 4000],
      ["batch-night", "", 0, 4000],
    ]) {
      const whileKept = (valueAt) => (seconds) => seconds >= from && seconds < to + 300 && valueAt(seconds);
      series(
        "kube_job_status_active",
        { ...shop, job_name },
        whileKept((seconds) => +(seconds < to)),
      );
      series(
        "kube_job_owner",
        { ...shop, job_name, owner_kind },
        whileKept(() => 1),
      );
    }
    separateExporter("batch", {}, 0.01, 1);
    series(
      "container_cpu_usage_seconds_total",
      { ...shop, pod: "batch-ccccc-bbbbb", container: "app" },
      (seconds) => seconds >= 900 && seconds <= 930 && 0.5 * (seconds - 900),
    );
    test("of a ScaledJob are those of its own jobs", async () => {
      const { values, load, risks } = await pull([
        withMetadata(scaledJob(rabbit("batch")[0].spec.triggers), { name: "batch" }),
      ]);
      expect([
        [600, 1000, 1300, 2400, 3300].map((seconds) => values("replicas")[Math.floor(seconds / 15)]),
        load,
      ]).toEqual([[1, 2, 1, 0, 1], "arrivals"]);
      expect([values("cpuMean").filter(Number.isFinite).at(-1), risks.flaps]).toEqual([expect.closeTo(0.5), null]);
    });
  });
});
