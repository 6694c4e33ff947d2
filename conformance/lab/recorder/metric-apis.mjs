// Stands in for metrics-server and for the adapter that serves External metrics.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { folder, freePort, waitFor } from "../../recorder/processes.mjs";
import { livePods, now } from "./clock.mjs";

const iso = (seconds) => new Date(seconds * 1000).toISOString();

function certificate() {
  const [key, cert] = [join(folder, "metrics.key"), join(folder, "metrics.crt")];
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"];
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

/** Registers both metric APIs with the API server's aggregator. `query` asks Prometheus. */
export async function serveMetricApis(kubernetes, runs, query) {
  // Like cAdvisor, read each counter every 10 to 15 s; like metrics-server, keep the last two readings, 15 s apart.
  setInterval(() => {
    for (const run of runs.values()) {
      for (const pod of livePods(run)) {
        if (!pod.cpuSeconds || now() < (pod.nextReading ?? 0) || pod.exitedAt) continue;
        pod.reading = { at: now(), seconds: pod.cpuSeconds() };
        pod.nextReading = now() + 10 + 5 * run.chance.next();
      }
    }
  }, 500).unref();
  setInterval(() => {
    for (const pod of [...runs.values()].flatMap(livePods))
      if (pod.reading !== pod.last) [pod.previous, pod.last] = [pod.last, pod.reading];
  }, 15000).unref();

  async function answer(url) {
    const [, , group, version, , , name] = url.pathname.split("/");
    const apiVersion = `${group}/${version}`;
    if (!name)
      return (
        version && {
          kind: "APIResourceList",
          apiVersion: "v1",
          groupVersion: apiVersion,
          resources: [
            {
              name: group.startsWith("external") ? "any" : "pods",
              singularName: "",
              kind: "Metrics",
              namespaced: true,
              verbs: ["get", "list"],
            },
          ],
        }
      );
    const run = runs.get(url.searchParams.get("labelSelector").split("=")[1]);
    const sync = { at: now() };
    run.syncs.push(sync);
    if (name === "pods")
      return {
        kind: "PodMetricsList",
        apiVersion,
        metadata: {},
        items: livePods(run)
          .filter((pod) => pod.previous)
          .map(({ name, last, previous }) => ({
            metadata: { name, namespace: "lab" },
            timestamp: iso(last.at),
            window: `${(last.at - previous.at).toFixed(3)}s`,
            containers: [
              {
                name: "app",
                usage: { cpu: `${Math.round((1e9 * (last.seconds - previous.seconds)) / (last.at - previous.at))}n` },
              },
            ],
          })),
      };
    const { series } = run.lab;
    sync.value = series
      ? series[Math.min(series.length - 1, Math.floor((sync.at - run.startedAt) / 60))]
      : Number((await query(`${name}{queue="${run.name}"}`))[0]?.value[1]);
    return {
      kind: "ExternalMetricValueList",
      apiVersion,
      metadata: {},
      items: Number.isNaN(sync.value)
        ? []
        : [{ metricName: name, metricLabels: {}, timestamp: iso(sync.at), value: String(sync.value) }],
    };
  }

  const port = await freePort();
  createServer(certificate(), async (request, reply) => {
    const body = await answer(new URL(request.url, "https://localhost"));
    reply.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body ?? {}));
  }).listen(port, "127.0.0.1");
  await kubernetes.call("POST", "/api/v1/namespaces/default/services", {
    metadata: { name: "metrics" },
    spec: { type: "ExternalName", externalName: "localhost" },
  });
  for (const group of ["metrics.k8s.io", "external.metrics.k8s.io"]) {
    await kubernetes.call("POST", "/apis/apiregistration.k8s.io/v1/apiservices", {
      metadata: { name: `v1beta1.${group}` },
      spec: {
        group,
        version: "v1beta1",
        groupPriorityMinimum: 100,
        versionPriority: 100,
        insecureSkipTLSVerify: true,
        service: { namespace: "default", name: "metrics", port },
      },
    });
    await waitFor(group, async () => (await kubernetes.call("GET", `/apis/${group}/v1beta1`)).status === 200);
  }
}
