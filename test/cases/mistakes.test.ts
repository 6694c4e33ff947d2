// Files of the kinds that people have reported, through the command line.
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { cron, lint, scaledObject } from "../lint/support.js";
import { cli, deployment, external, folderWith, hpa, utilization } from "../support/index.js";

const textOf = (...objects) => objects.map((each) => stringify(each)).join("---\n");
const said = (objects, rule) => lint(objects).findings.flatMap(({ code, message }) => (code === rule ? message : []));
const onCpu = hpa({ metrics: [utilization("cpu", 60)] });
const bare = deployment({ containers: [{ name: "app" }] });

describe("lint", () => {
  test("an HPA whose metrics all fail never scales", () => {
    const both = hpa({ metrics: [utilization("cpu", 50), utilization("memory", 50)] });
    expect(said([both, bare], "missing-request")).toEqual(Array(2).fill(expect.stringContaining("never scales")));
  });

  test.each([
    ["10 * * * *", "10 * * * * ", /always active/],
    ["0 8 * * *", "00 08 * * *", /always active/],
    ["* 8 * * *", "0 18 * * *", /only from the last of them, at 08:59/],
    ["0 8 * * *", "* 18 * * *", /until the last of them, at 18:59/],
    ["0 9 * * 1-5", "0 17 * * *", /starts on Friday lasts 2d8h/],
    ["0 9 * * 1-5", "0 17 * * 1-5", undefined],
    ["0 6 * * 1", "0 20 * * 5", undefined],
    ["0 8,14 * * *", "0 12,18 * * *", undefined],
    ["0,30 * * * *", "15,45 * * * *", undefined],
    ["0 0 28 * *", "0 0 2 * *", undefined],
  ])("a cron window from %j to %j", (start, end, message) => {
    const found = said([scaledObject({ triggers: [cron({ start, end })] })], "keda-cron-window");
    expect(found).toEqual(message ? [expect.stringMatching(message)] : []);
  });

  test.each([
    ["avg(rate(http_requests_total[1m]))", true],
    ["100 * avg by (app) (busy_workers / max_workers)", true],
    ["histogram_quantile(0.95, sum(rate(duration_bucket[5m])) by (le))", true],
    ['sum(rate(http_requests_total[1m])) / count(up{job="app"})', true],
    ["max(gpu_utilization)", true],
    ["sum(rate(http_requests_total[1m]))", false],
    ["avg(rabbitmq_queue_messages_ready)", false],
    ['sum(sessions{tier="p99"})', false],
  ])("%s is divided again: %s", (query, isFound) => {
    const trigger = (more) => ({ type: "prometheus", metadata: { query, threshold: "50" }, ...more });
    const counts = [{}, { metricType: "Value" }].map(
      (more) => said([scaledObject({ triggers: [trigger(more)] })], "mean-divided-again").length,
    );
    expect(counts).toEqual([+isFound, 0]);
  });

  test("a namespace can turn an injector on, and a pod can turn it off", () => {
    const annotations = { "linkerd.io/inject": "enabled" };
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop", annotations } };
    const inShop = (object) => ({ ...object, metadata: { ...object.metadata, namespace: "shop" } });
    const off = deployment();
    off.spec.template.metadata.annotations = { "linkerd.io/inject": "disabled" };
    const counts = [deployment(), off].map(
      (own) => said([namespace, inShop(onCpu), inShop(own)], "injected-sidecar-request").length,
    );
    expect(counts).toEqual([1, 0]);
  });

  test("it says nothing that a status contradicts", () => {
    const live = (object, status) => ({ ...object, metadata: { name: "app", uid: "1", resourceVersion: "2" }, status });
    const status = {
      currentReplicas: 2,
      conditions: [{ type: "AbleToScale", status: "True", reason: "SucceededGetScale" }],
      currentMetrics: [{ type: "Resource", resource: { name: "cpu", current: { averageUtilization: 40 } } }],
    };
    const old = hpa({ scaleTargetRef: { apiVersion: "extensions/v1beta1", kind: "Deployment", name: "app" } });
    expect(said([live(old, status)], "target-not-scalable")).toEqual([expect.stringMatching(/from Kubernetes 1\.16/)]);
    expect(said([live(onCpu, status), live(bare, {})], "missing-request")).toEqual([]);
    expect(said([live(onCpu, status), bare], "missing-request")).toHaveLength(1);
  });

  test("a schedule of one pod has no others to stop", () => {
    const scaled = scaledObject({ minReplicaCount: 0, triggers: [cron({ desiredReplicas: "1" })] });
    expect(said([scaled, deployment({}, { replicas: 1 })], "replicas-set")).toEqual([
      expect.stringContaining("starts 1 pod"),
    ]);
  });
});

describe("explain", () => {
  const explained = (input) => cli(["explain", "-"], { input }).stdout;

  test.each([
    ["missing request for memory in container agent", /container agent has no memory request/],
    [
      "failed to get cpu utilization: unable to get metrics for resource cpu: no metrics\nreturned from resource metrics API",
      /metrics-server/,
    ],
  ])("an error by itself: %j", (text, advice) => {
    expect(explained(text)).toMatch(advice);
  });

  test.each([
    "web-5d4f7b9c8d-abcde 0/1 Running 0 1m\nweb-5d4f7b9c8d-fghij 1/1 Running 0 9h",
    "NAME READY UP-TO-DATE AVAILABLE AGE\nweb 1/2 2 1 9d",
  ])("pods that are not ready, from a second table: %j", (table) => {
    expect(explained(`web Deployment/web 90%/60% 2 9 2 9d\n\n${table}\n`)).toMatch(
      /1 is not ready\. If the metric is CPU.* keep the count at 2/,
    );
  });
});

describe("files", () => {
  test.each([
    ["2.1", (from, to) => `Buy\t7\tREQUEST\t\thome\t${from}\t${from + 1}\t${to - 1}\t${to}\tOK\t `],
    ["2.3", (from, to) => `REQUEST\tBuy\t7\t\thome\t${from}\t${to}\tOK\t `],
    ["3.0", (from, to) => `REQUEST\t7\tcart\thome\t${from}\t${to}\tOK\t \r`],
    ["3.9", (from, to) => `REQUEST\t\thome\t${from}\t${to}\tOK\t \nUSER\tBuy\tEND\t${to}`],
  ])("the log of Gatling %s gives the load and the work times", (_, row) => {
    const start = 1_767_225_600_000;
    const rows = Array.from({ length: 40 }, (_, index) => row(start + 500 * index, start + 500 * index + 250));
    const cwd = folderWith({
      "simulation.log": `RUN\tshop.Buy\tbuy\t${start}\t \t3.9.5\n${rows.join("\n")}\n`,
      "s.yaml": {
        manifests: [onCpu, deployment()],
        duration: "1m",
        service: {},
        load: { file: "simulation.log", unit: "events" },
        work: { time: { file: "simulation.log" }, cpu: "100m" },
      },
    });
    const { work, latency } = JSON.parse(cli(["run", "s.yaml", "--json", "--outputs", "summary"], { cwd }).stdout);
    expect([work.arrived, latency.mean]).toEqual([40, expect.closeTo(0.25, 2)]);
  });

  test.each([
    [["load:", "load:", "cooling off:"], 0],
    [["warmup", "warmup", "peak"], 0],
    [["shop", "mail", "shop", "mail"], 2],
  ])("a watch with %j in front", (words, status) => {
    const rows = words.map(
      (word, at) => `[2026-01-05T10:0${at}:00] ${word} app Deployment/app cpu: 9%/60% 2 10 4 ${at + 1}m`,
    );
    const cwd = folderWith({ "hpa.log": rows.join("\n"), "k8s.yaml": textOf(onCpu, deployment()) });
    const flags = ["--manifest", "k8s.yaml", "--metric", "hpa.log", "--outputs", "summary"];
    expect(cli(["run", ...flags], { cwd }).status).toBe(status);
  });

  test("a template with an autoscaler is named, whatever its ending", () => {
    const cwd = folderWith({ "deploy/production.tmpl": textOf(onCpu), "deploy/mail.tmpl": "Dear {{ name }}" });
    const { stderr } = cli(["lint", "deploy"], { cwd });
    expect([/production\.tmpl.*describes an autoscaler/.test(stderr), stderr.includes("mail")]).toEqual([true, false]);
  });

  test.each([
    ["beside a templated Ingress", `${textOf(onCpu, deployment())}---\nkind: Ingress\nspec: {{ rules|join(",") }}\n`],
    [
      "with a Value target",
      textOf(deployment(), hpa({ minReplicas: 4, metrics: [external("backlog", { type: "Value", value: "12" })] })),
    ],
  ])("init writes a scenario that scales: %s", (_, text) => {
    const cwd = folderWith({ "app.yaml": text });
    expect(cli(["init", ".", "--out", "first.yaml"], { cwd }).status).toBe(0);
    const { replicas } = JSON.parse(cli(["run", "first.yaml", "--json", "--outputs", "summary"], { cwd }).stdout);
    expect(replicas.max).toBeGreaterThan(replicas.min);
  });
});
