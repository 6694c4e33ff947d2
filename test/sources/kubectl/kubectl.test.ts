// `pull` and `scan` with no arguments: a real kubectl and a real Prometheus, with a stand-in API server between them.
import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { scaledObject, withMetadata } from "../../lint/support.js";
import { BIN, cli, cliLater, deployment, folderWith, hpa, readJson, textIn, utilization } from "../../support/index.js";
import { has } from "../../support/programs.js";
import { HOUR, recorder, START } from "../prometheus/recorder.js";
import { startPrometheus } from "../prometheus/server.mjs";
import { inShop, serve } from "../support.js";
import { apiServer, kubeconfig } from "./api-server.js";

const RANGE = ["--from", String(START + 5), "--to", String(START + HOUR)];
const onCpu = (name) => hpa({ metrics: [utilization("cpu", 60)] }, name);
const serviceOf = (name, labels) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name, namespace: "monitoring", labels },
  spec: {
    ports: [
      { name: "reloader", port: 8080 },
      { name: "http-web", port: 9090 },
    ],
  },
});
const PLAIN = [
  ...[onCpu("web"), deployment({}, {}, "web"), onCpu("orphan")].map(inShop),
  withMetadata(onCpu("other"), { namespace: "test" }),
  serviceOf("stack", { app: "kube-prometheus-stack-prometheus" }),
];
const metadata = { queueNameFromEnv: "QUEUE", hostFromEnv: "AMQP", mode: "QueueLength", value: "20", protocol: "amqp" };
const envFrom = [{ configMapRef: { name: "settings" } }, { secretRef: { name: "broker" } }];
const WITH_KEDA = [
  scaledObject({ triggers: [{ type: "rabbitmq", metadata }] }, "mail"),
  hpa({ scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "mail" } }, "keda-hpa-mail"),
  deployment({ containers: [{ name: "app", envFrom }] }, {}, "mail"),
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { QUEUE: "outbox", DSN: "hunter2" } },
  hpa(
    { ...onCpu().spec, scaleTargetRef: { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "argo" } },
    "argo",
  ),
  { ...deployment({}, {}, "argo"), apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" },
].map(inShop);

test("with no kubectl, the way on is named", () => {
  const { status, stderr } = cli(["scan"], { cwd: folderWith(), env: { PATH: folderWith() } });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/not on the path.*--cloudwatch/s)]);
});

describe.skipIf(!has("kubectl", "prometheus", "promtool"))("with kubectl,", () => {
  let prometheus: { url: string; stop(): Promise<void> };
  beforeAll(async () => {
    const { series, workload, hpaSeries, onCpu: recorded, text } = recorder();
    recorded("web");
    workload("mail", 2);
    series("rabbitmq_queue_messages_published_total", { queue: "outbox" }, (seconds) => 3 * seconds);
    series("rabbitmq_queue_messages", { queue: "outbox" }, 5);
    hpaSeries("argo", "status_desired_replicas", {}, 2);
    hpaSeries("argo", "status_target_metric", { metric_name: "cpu", metric_target_type: "utilization" }, 50);
    prometheus = await startPrometheus([text()]);
  });
  afterAll(() => prometheus?.stop());

  async function cluster(objects, { namespace = undefined, services = {}, ...options } = {}) {
    const { url, requests } = await apiServer(objects, {
      services: { stack: prometheus.url, ...services },
      ...options,
    });
    const cwd = folderWith({ config: kubeconfig(url, namespace) });
    const env = { KUBECONFIG: join(cwd, "config"), KUBECACHEDIR: join(cwd, "cache"), PROMETHEUS_TOKEN: "dummy-token" };
    return { cwd, env, requests, run: (...words) => cliLater([...words, ...RANGE], { cwd, env }) };
  }
  const outcomes = ({ stdout }) =>
    Object.fromEntries(JSON.parse(stdout).autoscalers.map(({ name, outcome, load }) => [name, load ?? outcome]));
  /** A Service of this name is only in one test's cluster, and so marks its processes. */
  const processesFor = (name) =>
    spawnSync("ps", ["-A", "-ww", "-o", "args"], { encoding: "utf8" })
      .stdout.split("\n")
      .filter((line) => line.includes(`/services/${name}:`));

  test("a scan needs no arguments, says what it chose, only reads, and leaves nothing running", async () => {
    const mark = `empty-${process.pid}`;
    const empty = await serve((reply) => reply.end('{"status":"success","data":{"resultType":"matrix","result":[]}}'));
    const decoys = [serviceOf(mark, { app: "thanos-query" }), serviceOf("down", { app: "vmselect" })];
    const { run, cwd, requests } = await cluster([...PLAIN, ...decoys], { services: { [mark]: empty.url } });
    const { status, stderr } = await run("scan");
    expect([status, stderr]).toEqual([
      0,
      expect.stringMatching(/3 autoscalers in the context test.*Service monitoring\/stack, and not/s),
    ]);
    const { autoscalers } = readJson(join(cwd, "out/scan.json"));
    expect(autoscalers.find(({ name }) => name === "web").reached).toBe("tune");
    expect(autoscalers.find(({ name }) => name === "orphan").reason).toContain("Deployment orphan does not exist");
    expect(
      requests.filter(
        ({ method, path, headers }) =>
          method !== "GET" || path.includes("secrets") || headers.authorization?.includes("dummy-token"),
      ),
    ).toEqual([]);
    expect(processesFor(mark)).toEqual([]);
    expect((await run("scan")).stderr).toContain("1 of 3 autoscalers came from an earlier scan");
  });

  test("KEDA's and Argo's objects are read where they exist, and a queue's name from its ConfigMap", async () => {
    const { run, cwd } = await cluster([...PLAIN, ...WITH_KEDA]);
    const pulled = await run("pull", "--namespace", "shop", "--context", "test", "--json");
    expect(outcomes(pulled)).toEqual({ web: "cpu", orphan: "failed", argo: "cpu", mail: "arrivals" });
    expect(pulled.stdout + pulled.stderr + textIn(join(cwd, "out"))).not.toMatch(/hunter2|dummy-/);
  });

  test("someone who may read one namespace gets that one, and is told what else was refused", async () => {
    const forbids = (path) =>
      /\/(horizontalpodautoscalers|services|deployments)$/.test(path) && !/shop\/(horizontal|services)/.test(path);
    const { run } = await cluster(PLAIN, { namespace: "shop", forbids });
    expect((await run("pull")).stderr).toMatch(
      /Only the namespace shop.*deployments.apps are left out.*No Prometheus.*--prometheus URL/s,
    );
    const named = await run("pull", "--prometheus", prometheus.url, "--target", "web");
    expect([named.status, named.stderr]).toEqual([0, expect.stringContaining("is not among the manifests")]);
  });

  test("a context that does not exist, and a Prometheus that may not be reached, are said plainly", async () => {
    const { run } = await cluster(PLAIN, { forbids: (path) => path.includes("/proxy") });
    expect((await run("pull", "--context", "live")).stderr).toMatch(/no cluster to ask.*live/);
    expect((await run("pull")).stderr).toMatch(/Service monitoring\/stack answered 403.*services\/proxy/s);
  });

  test("the proxy ends even if hpa-sim is killed outright", async () => {
    const mark = `silent-${process.pid}`;
    const { cwd, env } = await cluster([...PLAIN, serviceOf(mark, { app: "thanos-query" })], {
      forbids: (path) => path.includes(`${mark}:`) && child.kill("SIGKILL"),
    });
    const child = spawn(process.execPath, [BIN, "pull", ...RANGE], {
      cwd,
      env: { ...process.env, ...env },
      stdio: "ignore",
    });
    await vi.waitFor(() => expect([child.signalCode, processesFor(mark)]).toEqual(["SIGKILL", []]), {
      timeout: 60_000,
      interval: 200,
    });
  });
});
