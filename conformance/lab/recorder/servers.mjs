// The real broker, load balancer and monitoring system, from Debian's packages.
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { folder, freePort, launch, waitFor, writeFile } from "../../recorder/processes.mjs";

const KEPT_SERIES = [
  "(kube|container|http)_.*",
  "rabbitmq_(queue_messages(_ready|_unacked|_published_total)?|queue_consumers|channel_messages_acked_total)",
  "haproxy_backend_(http_requests_total|http_responses_total|current_sessions)",
];

export async function startRabbit() {
  const [port, metricsPort, epmd, dist] = [await freePort(), await freePort(), await freePort(), await freePort()];
  launch("/usr/bin/epmd", ["-address", "127.0.0.1", "-port", String(epmd)]);
  await sleep(1000);
  launch("/usr/lib/rabbitmq/bin/rabbitmq-server", [], {
    HOME: folder,
    PATH: "/usr/bin:/bin",
    LANG: "C.UTF-8",
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: String(epmd),
    RABBITMQ_NODENAME: "lab@localhost",
    RABBITMQ_DIST_PORT: String(dist),
    RABBITMQ_MNESIA_BASE: join(folder, "rabbit"),
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "-kernel inet_dist_use_interface {127,0,0,1}",
    RABBITMQ_ENABLED_PLUGINS_FILE: writeFile("plugins", "[rabbitmq_prometheus]."),
    RABBITMQ_CONFIG_FILE: writeFile(
      "rabbitmq.conf",
      [
        `listeners.tcp.1 = 127.0.0.1:${port}`,
        "prometheus.tcp.ip = 127.0.0.1",
        `prometheus.tcp.port = ${metricsPort}`,
        "prometheus.return_per_object_metrics = true",
        "",
      ].join("\n"),
    ),
  });
  await waitFor("RabbitMQ", async () => (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).ok);
  return { url: `amqp://127.0.0.1:${port}`, metricsPort };
}

/** One frontend and one empty backend for each service; pods join and leave through the runtime API. */
export async function startHaproxy(services) {
  const socket = join(folder, "haproxy.sock");
  const metricsPort = await freePort();
  launch("/usr/sbin/haproxy", [
    "-db",
    "-f",
    writeFile(
      "haproxy.cfg",
      [
        `global\n  nbthread 1\n  stats socket ${socket} level admin`,
        "defaults\n  mode http\n  retries 0\n  http-reuse always\n  timeout connect 5s\n  timeout client 60s\n  timeout server 10s",
        `frontend metrics\n  bind 127.0.0.1:${metricsPort}\n  http-request use-service prometheus-exporter`,
        ...services.map(
          ({ name, port }) =>
            `frontend in-${name}\n  bind 127.0.0.1:${port}\n  default_backend ${name}\nbackend ${name}\n  balance roundrobin`,
        ),
        "",
      ].join("\n"),
    ),
  ]);
  await waitFor("HAProxy", async () => (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).ok);
  return { metricsPort, command: (line) => connect(socket).on("error", console.error).resume().end(`${line}\n`) };
}

/** `jobs` maps a job's name to its port. Resolves to a function that runs an instant query. */
export async function startPrometheus(jobs, scrapeSeconds) {
  const port = await freePort();
  const scrape_configs = Object.entries(jobs).map(([job_name, at]) => ({
    job_name,
    honor_labels: true,
    static_configs: [{ targets: [`127.0.0.1:${at}`] }],
    metric_relabel_configs: [{ source_labels: ["__name__"], action: "keep", regex: KEPT_SERIES.join("|") }],
  }));
  launch("/usr/bin/prometheus", [
    `--config.file=${writeFile("prometheus.yml", JSON.stringify({ global: { scrape_interval: `${scrapeSeconds}s` }, scrape_configs }))}`,
    `--storage.tsdb.path=${folder}/tsdb`,
    `--web.listen-address=127.0.0.1:${port}`,
  ]);
  await waitFor("Prometheus", async () => (await fetch(`http://127.0.0.1:${port}/-/ready`)).ok);
  return async (query) =>
    (await (await fetch(`http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data.result;
}
