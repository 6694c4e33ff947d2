// `pull`, and the export commands of `init`, against a real Prometheus.
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse as parseCsv } from "csv-parse/sync";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { GOALS, labCases, median, predictionErrors } from "../../../bench/calibration/lab.mjs";
import { calibratedText } from "../../../src/commands/calibrate/calibrated-file.js";
import { loadScenario, simulate } from "../../../src/index.js";
import { parseDuration } from "../../../src/input/units.js";
import { mean, sum } from "../../../src/sim/statistics.js";
import { calibrated } from "../../commands/calibrate/support.js";
import { drafts } from "../../commands/init/support.js";
import { scaledObject, sqs } from "../../lint/support.js";
import { cli, deployment, folderWith, hpa, ROOT, utilization } from "../../support/index.js";
import { has } from "../../support/programs.js";
import { inShop, near, pullWith } from "../support.js";
import { LONG, LONG_NAME, MADE_UP, ODD_NAME } from "./made-up.js";
import { HOUR, START } from "./recorder.js";
import { startPrometheus } from "./server.mjs";

const RUNS = join(ROOT, "conformance/lab/runs");
const unzipped = (...path) => gunzipSync(readFileSync(join(RUNS, ...path)));

describe.skipIf(!has("prometheus", "promtool"))("a real Prometheus", () => {
  let server: { url: string; stop(): Promise<void> };
  beforeAll(async () => {
    server = await startPrometheus([
      unzipped("prometheus-queues.om.gz"),
      unzipped("prometheus-services.om.gz"),
      MADE_UP,
    ]);
  });
  afterAll(() => server?.stop());

  async function lab(name, set = {}) {
    const settings = JSON.parse(readFileSync(join(RUNS, name, "settings.json"), "utf8"));
    const start = Math.round(settings.startEpochSeconds);
    const manifests = readFileSync(join(RUNS, name, "manifests.yaml"), "utf8");
    const pulled = await pullWith([manifests], [start, start + 1800], { prometheus: server.url, set });
    const truth = (file) => parseCsv(unzipped(name, `${file}.csv.gz`), { columns: true, cast: true });
    return { ...pulled, start, truth };
  }
  const made = (documents, options = {}, seconds = HOUR) =>
    pullWith(documents.map(inShop), [START + 5, START + seconds], { prometheus: server.url, ...options });
  const onCpu = (name, podSpec = {}) => [
    hpa({ metrics: [utilization("cpu", 60)] }, name),
    deployment(podSpec, {}, name),
  ];

  test("a queue's arrivals, work time and start-up times are those that the lab logged", async () => {
    const { values, truth, data, guessed, scenario, kind } = await lab("orders-a", { "work.concurrency": 2 });
    const jobs = truth("jobs");
    expect(kind).toBe("queue");
    near(15 * sum(values("arrivals")), jobs.length, 0.005);
    near(parseDuration(data.work.time.lognormal.mean), mean(jobs.map(({ work }) => work)), 0.05);
    const started = truth("pods").filter(({ created, ready }) => created > 0 && ready);
    expect(values("startup")).toHaveLength(started.length);
    near(mean(values("startup")), mean(started.map(({ created, ready }) => ready - created)), 0.02);
    expect(data.metrics.rabbitmq_queue_messages).toMatchObject({ measure: "backlog", via: { period: "15s" } });
    expect(data.queue.prefetch).toBe(0);
    expect(guessed).toEqual(expect.arrayContaining(["cv", "delay"]));
    for (const key of ["concurrency", "mean", "period", "prefetch"]) expect(guessed).not.toContain(key);
    expect(Math.abs(simulate(scenario).summary.backtest.replicas.podHoursError)).toBeLessThan(0.1);
  });

  test("pull and calibrate on one policy predict the others of its family", async () => {
    const errors = [];
    for (const { name, stated, others } of labCases(RUNS).filter(({ name }) =>
      /^(orders|emails|renders)-a$/.test(name),
    )) {
      const folder = dirname((await lab(name, stated)).path);
      const path = join(folder, "calibrated.yaml");
      writeFileSync(path, calibratedText(await calibrated(folder, { names: ["scenario.yaml"] }), folder));
      errors.push(...others.map((other) => predictionErrors({ loadScenario, simulate }, path, other)));
    }
    expect(errors).toHaveLength(4);
    for (const [key, goal] of Object.entries(GOALS))
      expect(median(errors.map((error) => Math.abs(error[key]))), key).toBeLessThan(goal);
  });

  test("the metric that the HPA saw is the total that the lab served it", async () => {
    const { rows, truth, start } = await lab("orders-b");
    const syncs = truth("syncs");
    const seen = rows("metric-rabbitmq_queue_messages").filter(({ seconds }) => seconds > start + 30);
    const errors = seen.map(
      ({ seconds, value }) => value - syncs.findLast((sync) => sync.seconds < seconds - start - 1).value,
    );
    // The status holds the average for one pod, to a thousandth.
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.02);
  });

  test("what a pod holds gives its prefetch or its slots, when the other is stated", async () => {
    expect((await lab("emails-b", { "work.concurrency": 2 })).data.queue.prefetch).toBe(40);
    expect((await lab("emails-b", { "queue.prefetch": 40 })).data.work.concurrency).toBe(2);
    expect((await lab("emails-b")).guessed).toEqual(expect.arrayContaining(["concurrency", "prefetch", "time"]));
  });

  test("a service's requests and their CPU are those that the lab logged", async () => {
    const { values, truth, data, kind, risks } = await lab("api-a", {
      "service.balancing": "roundRobin",
      "queue.prefetch": 1,
    });
    const jobs = truth("jobs");
    expect([kind, data.service.balancing, data.queue]).toEqual(["service", "roundRobin", undefined]);
    near(15 * sum(values("arrivals")), jobs.length, 0.01);
    // The lab's new pods used 2.4 times as much, and that is left out.
    const cpuSeconds = (parseDuration(data.work.time.lognormal.mean) * Number.parseInt(data.work.cpu, 10)) / 1000;
    near(cpuSeconds, mean(jobs.map(({ work }) => work)), 0.1);
    expect(risks.failedRequests).toBe(sum(jobs.map(({ failed }) => failed)));
  });

  test("the command reads standard input, goes on past a failure, and its folders run anywhere", () => {
    const cwd = folderWith();
    const manifests = ["orders-b", "web-a"].map((name) => readFileSync(join(RUNS, name, "manifests.yaml"), "utf8"));
    const input = [stringify(hpa({}, "absent")), ...manifests].join("---\n");
    const args = ["pull", "-", "--prometheus", server.url, "--to", "2026-12-26T00:00:00Z", "--last", "14d", "--json"];
    const { status, stdout } = cli(args, { cwd, input });
    const { autoscalers } = JSON.parse(stdout);
    expect(status).toBe(2);
    expect(autoscalers.map(({ outcome }) => outcome)).toEqual(["failed", "pulled", "pulled"]);
    expect(autoscalers[1].diagnostics.map(({ code }) => code)).toEqual(["short-history"]);
    expect(readdirSync(join(cwd, "out"))).toEqual(["orders-b", "web-a"]);
    renameSync(join(cwd, "out/web-a"), join(cwd, "moved"));
    near(loadScenario(join(cwd, "moved/scenario.yaml")).durationSeconds, 1800, 0.02);

    writeFileSync(join(cwd, "out/orders-b/scenario.yaml"), "# my own notes\n", { flag: "a" });
    expect(cli([...args, "--target", "orders-b"], { cwd, input }).stderr).toContain("file-exists");
    expect(readFileSync(join(cwd, "out/orders-b/scenario.yaml"), "utf8")).toContain("my own notes");
  });

  test("resets, pods that come and go, a gap and duplicate scrapes leave the true rate", async () => {
    const { values, text } = await made(onCpu("checkout"));
    expect(new Set(values("arrivals"))).toEqual(new Set([10]));
    // Half a core for 10 requests a second. The stranger's 7 cores are left out.
    near(Number(/from ([\d.]+) ms of CPU/.exec(text)[1]), 50, 0.01);
  });

  test("several clusters are never mixed, and --query and --label pick one's own series", async () => {
    const refused = await made([hpa({}, "twin")]);
    expect(refused.diagnostics).toMatchObject([
      { code: "several-clusters", hint: expect.stringContaining("--label cluster=west") },
    ]);
    const query = ['arrivals=jobs_total{queue="$namespace/$name"}', "backlog=jobs_waiting{queue=~'.*/$name'}"];
    const { values, data } = await made([hpa({}, "twin")], { label: ["cluster=east"], query });
    expect(["replicas", "arrivals", "backlog"].map((name) => [...new Set(values(name))])).toEqual([[2], [2], [20]]);
    expect(data.metrics.depth.measure).toBe("backlog");
  });

  test("two days at 15 s come whole, with what was at risk and the change of policy", async () => {
    const { values, risks, policy, data, missingQuery, diagnostics } = await made([hpa({}, "long")], {}, LONG);
    expect(values("replicas")).toHaveLength(LONG / 15);
    expect(values("replicas")).not.toContain(Number.NaN);
    expect(values("metric-depth").slice(239, 241)).toEqual([40, 30]);
    expect(risks).toMatchObject({
      secondsAtMax: HOUR,
      secondsMetricFailed: HOUR,
      restarts: 3,
      flaps: 1,
      replicaChanges: 3,
    });
    expect(policy).toMatchObject({ matchesManifest: true, changes: [{ setting: "maxReplicas", from: 4, to: 10 }] });
    expect(data.observed.replicas.from).toMatch(/^2026-12-21T00:00:0/);
    expect([missingQuery, data.load]).toEqual(["arrivals", undefined]);
    expect(diagnostics.find(({ code }) => code === "no-arrivals").hint).toContain("--query 'arrivals=");
  });

  test("a manifest whose policy never ran is called so, until --set corrects it", async () => {
    expect((await made([hpa({}, "long")])).codes).toContain("policy-differs");
    const { codes, scenario } = await made([hpa({}, "long")], { set: { "hpa.maxReplicas": 4 } });
    expect(codes).not.toContain("policy-differs");
    expect(scenario.targets[0].policy.hpa.maxReplicas).toBe(4);
  });

  test("with no arrivals the load comes from CPU, unless the pods were at their limit", async () => {
    const { load, scenario } = await made(onCpu("plain"), { set: { "work.time": "200ms", "work.cpu": "500m" } });
    expect(load).toBe("cpu");
    // 0.6 cores on average, less 2 × 0.05 taken as idle, at 0.1 core-seconds each.
    near(simulate(scenario).summary.work.arrived, 5 * HOUR, 0.03);
    const containers = [{ name: "app", resources: { limits: { cpu: "500m" } } }];
    const saturated = await made(onCpu("throttled", { containers }));
    expect(saturated.load).toBe(null);
    expect(saturated.codes).toContain("saturated-cpu");
  });

  test.each([
    ["completions", { query: ['completions=jobs_done_total{queue="$name"}'] }],
    ["depth", { set: { "work.time": "500ms", "work.concurrency": 1 } }],
  ])("with no arrivals, the load follows from the backlog and the %s", async (basis, options) => {
    const { load, scenario } = await made([hpa({}, "drain")], options);
    expect(load).toBe(basis);
    near(simulate(scenario).summary.work.arrived, 100 + 5 * HOUR, 0.03);
  });

  test("a metric that is a rate stands in for the arrivals, and memory stays as it was", async () => {
    const pods = { metric: { name: "http_requests_per_second" }, target: { type: "AverageValue", averageValue: 15 } };
    const metrics = [{ type: "Pods", pods }, utilization("memory", 80)];
    const { values, data, codes } = await made([hpa({ metrics }, "rate"), deployment({}, {}, "rate")]);
    expect(new Set(values("arrivals"))).toEqual(new Set([30]));
    expect([data.work.idleMemory, data.metrics.http_requests_per_second.measure]).toEqual(["410Mi", "arrivalRate"]);
    expect(codes).toContain("inferred-load");
  });

  test("an injected sidecar, or a missing workload, gets its request from Prometheus", async () => {
    const set = { "work.time": "200ms", "work.cpu": "500m", "work.idleCpu": 0, "work.sidecars.proxy.cpu": 0 };
    const injected = await made(onCpu("sidecar"), { set });
    expect(injected.data.work.sidecars.proxy.requests).toEqual({ cpu: "1000m" });
    // The pod's two containers use one core together, at 0.1 core-seconds for each request.
    near(simulate(injected.scenario).summary.work.arrived, 10 * HOUR, 0.03);
    expect((await made(onCpu("sidecar").slice(0, 1))).data.pods.requests).toEqual({ cpu: "2000m" });
  });

  test("memory, throttling, restarts and OOM kills are recorded, and a pod gets only the cores that it has shown", async () => {
    const { data, values, risks, guessed } = await made(onCpu("heap"), { set: { "work.time": "100ms" } });
    expect([risks.restarts, risks.oomKilled]).toEqual([6, 2]);
    expect(Object.keys(data.observed)).toEqual(
      expect.arrayContaining(["memory", "throttled", "restarts", "oomKilled"]),
    );
    expect([values("memory")[5] / 2 ** 20, values("throttled")[10]]).toEqual([320, expect.closeTo(0.02)]);
    // A request a second keeps a tenth of a slot busy.
    near(Number.parseFloat(data.work.idleMemory), 300, 0.01);
    near(Number.parseFloat(data.work.memory), 20, 0.03);
    expect(data.work).toMatchObject({ memoryRelease: "0s", maxCpu: 2 });
    expect(guessed).toEqual(expect.arrayContaining(["memory", "maxCpu"]));
    expect((await made(onCpu("plain"))).data.work.maxCpu).toBe(1);
  });

  test("probes that outlived long waits do not wait in line", async () => {
    const probed = (timeoutSeconds) =>
      made(
        onCpu("patient", {
          containers: [{ name: "app", livenessProbe: { httpGet: { path: "/secret", port: 80 }, timeoutSeconds } }],
        }),
      );
    const [short, long] = [await probed(1), await probed(5)];
    expect([short.data.pods.probesWait, long.data.pods.probesWait]).toEqual([false, undefined]);
    expect([long.scenario.targets[0].pods.probes.liveness.timeoutSeconds, long.text.includes("/secret")]).toEqual([
      5,
      false,
    ]);
  });

  test("Istio counts each request once, in milliseconds", async () => {
    const { values, risks, data } = await made(onCpu("mesh"));
    // Half of the requests take up to 100 ms, and the rest up to 200 ms.
    expect(["mean", "p50", "p95"].map((key) => values(`latency-${key}`)[5])).toEqual([0.11, 0.1, 0.19]);
    expect(data.observed.latency.buckets).toEqual(["100ms", "200ms"]);
    expect(new Set(values("failed"))).toEqual(new Set([1]));
    expect(data.work.time.lognormal.mean).toBe("110ms");
    expect(new Set(values("arrivals"))).toEqual(new Set([20]));
    near(risks.failedRequests, HOUR, 0.01);
  });

  test("nginx ingress is found through the workload's Service, and its replicas are added up", async () => {
    const spec = { selector: { app: "site" }, ports: [{ port: 80 }] };
    const { values } = await made([
      ...onCpu("site"),
      { apiVersion: "v1", kind: "Service", metadata: { name: "site-http" }, spec },
    ]);
    expect(new Set(values("arrivals"))).toEqual(new Set([8]));
  });

  test("Kafka's offsets, lag and partitions count once, however many exporters report them", async () => {
    const triggers = [
      { type: "kafka", metadata: { bootstrapServers: "kafka:9092", topic: "clicks", consumerGroup: "events" } },
    ];
    const { values, data } = await made([scaledObject({ triggers }, "events")]);
    expect([new Set(values("arrivals")), new Set(values("backlog"))]).toEqual([new Set([6]), new Set([12])]);
    expect(data.queue.partitions).toBe(3);
  });

  test("CloudWatch's counts become rates, for the period that is stated", async () => {
    const { values, data } = await made([scaledObject({ triggers: [sqs()] }, "mail")], { traffic: ["period=5m"] });
    expect(new Set(values("arrivals"))).toEqual(new Set([2, 4]));
    near(parseDuration(data.work.time.lognormal.mean), 6 / 3, 0.1);
  });

  test("a name stays text inside a query", async () => {
    const query = ['arrivals=jobs_total{queue=~"shop/$name"}'];
    const triggers = [sqs({ queueURL: "https://sqs.eu-west-1.amazonaws.com/1/other" })];
    const { values } = await made([scaledObject({ triggers, scaleTargetRef: { name: ODD_NAME } })], { query });
    expect([new Set(values("replicas")), new Set(values("arrivals"))]).toEqual([new Set([3]), new Set([3])]);
  });

  const formula = scaledObject(
    {
      advanced: { scalingModifiers: { formula: "a * 10", target: "10" } },
      triggers: [{ type: "postgresql", name: "a", metadata: { query: "select 1", targetQueryValue: "5" } }],
    },
    "formula",
  );

  test("a KEDA trigger is replayed from the operator's own series", async () => {
    expect(new Set((await made([formula])).values("metric-a"))).toEqual(new Set([7]));
  });

  test.each([
    ["a native sidecar's request counts", onCpu("sidecar"), "cpu", 50],
    ["a Pending pod's request does not", onCpu("pending"), "cpu", 80],
    ["pods are found whose names Kubernetes cut short", onCpu(LONG_NAME), "cpu", 30],
    ["a trigger is not mixed with its formula or another namespace", [formula], "a", 7],
  ])("in init's exports, %s", async (_, documents, metric, expected) => {
    const { command } = drafts(documents.map(inShop))[0].exports.find(({ file }) => file.endsWith(`.${metric}.json`));
    const parameters = new URLSearchParams({ query: /'query=(.*)'/.exec(command)[1], time: START + 1800 });
    const { data } = await (await fetch(`${server.url}/api/v1/query?${parameters}`)).json();
    expect(data.result.map(({ value }) => Math.round(value[1]))).toEqual([expected]);
  });
});
