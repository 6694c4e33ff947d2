// node record.mjs OUT SEED SET...   Runs the cases in real time, all at once, and writes a folder for each.
import { readFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "amqplib";
import { parseAllDocuments } from "yaml";
import { startApiServer, startController, version } from "../../recorder/control-plane.mjs";
import { freePort, waitFor } from "../../recorder/processes.mjs";
import { random } from "../../recorder/random.mjs";
import { MINUTES, SETS } from "./cases.mjs";
import { livePods, now } from "./clock.mjs";
import { serveExporter } from "./exporter.mjs";
import { startKubelet } from "./kubelet.mjs";
import { serveMetricApis } from "./metric-apis.mjs";
import { savePrometheus, saveRun } from "./save.mjs";
import { startHaproxy, startPrometheus, startRabbit } from "./servers.mjs";

const SCRAPE_SECONDS = 15;
const [out, seed, ...sets] = process.argv.slice(2);
/** LAB_MANIFESTS names an earlier recording, whose manifests may have been edited. */
const manifestsOf = ({ name, manifests }, folder = process.env.LAB_MANIFESTS) =>
  folder
    ? parseAllDocuments(readFileSync(join(folder, name, "manifests.yaml"), "utf8")).map((each) => each.toJS())
    : manifests;
const runs = new Map(
  sets
    .flatMap((set) => SETS[set](`${seed}/${set}`))
    .map((run) => [
      run.name,
      {
        ...run,
        manifests: manifestsOf(run),
        jobs: run.jobs.map((job) => ({ ...job, attempts: 0 })),
        chance: random(`${seed}/${run.name}`),
        pods: [],
        syncs: [],
        rows: [],
      },
    ]),
);
const all = [...runs.values()];
const services = all.filter(({ lab }) => lab.service);
const queues = all.filter(({ lab }) => lab.process && !lab.service);
for (const run of services) run.port = await freePort();

const kubernetes = await startApiServer();
const common = { kubernetes: `v${version()}`, scrapeSeconds: SCRAPE_SECONDS };
const rabbit = queues.length ? await startRabbit() : undefined;
const haproxy = services.length ? await startHaproxy(services) : undefined;
const query = await startPrometheus(
  {
    "kube-state-metrics": await serveExporter(runs),
    ...(rabbit && { rabbitmq: rabbit.metricsPort }),
    ...(haproxy && { haproxy: haproxy.metricsPort }),
  },
  SCRAPE_SECONDS,
);
const channel = rabbit && (await (await connect(rabbit.url)).createChannel());
for (const { name } of queues) await channel.assertQueue(name, { durable: false });
await kubernetes.call("POST", "/api/v1/namespaces", { metadata: { name: "lab" } });
await serveMetricApis(kubernetes, runs, query);
startController("horizontalpodautoscaling,deployment,replicaset,statefulset", kubernetes.access);
startKubelet(kubernetes, runs, { rabbit, haproxy });

const collection = ({ apiVersion, kind }) => `/apis/${apiVersion}/namespaces/lab/${kind.toLowerCase()}s`;
const create = async (manifest) => {
  const { status, body } = await kubernetes.call("POST", collection(manifest), manifest);
  if (status !== 201) throw new Error(body.message);
};
for (const path of new Set(all.flatMap((run) => run.manifests.map(collection))))
  kubernetes.watch(path, (object) => {
    runs.get(object.metadata.name)[object.kind === "HorizontalPodAutoscaler" ? "hpa" : "workload"] = object;
  });
for (const run of all) await create(run.manifests[0]);
await waitFor("The first pods", async () =>
  all.every(({ workload }) => workload.status.availableReplicas === workload.spec.replicas),
);
await sleep(3 * SCRAPE_SECONDS * 1000);

const agent = new Agent({ keepAlive: true });
function send(run, job, id) {
  job.arrivedAt = now();
  if (!run.lab.service) return channel.sendToQueue(run.name, Buffer.from(JSON.stringify({ id, seconds: job.seconds })));
  const end = (ok) => Object.assign(job, { endedAt: now() }, ok ? { doneAt: now() } : { failed: true });
  get({ host: "127.0.0.1", port: run.port, path: `/${job.seconds}`, agent }, (reply) =>
    reply.resume().on("end", () => end(reply.statusCode === 200)),
  ).on("error", () => end(false));
}

async function play(run) {
  const at = (seconds) => sleep(Math.max(0, (run.startedAt + seconds - now()) * 1000));
  run.startedAt = now();
  await create(run.manifests[1]);
  for (const seconds of run.lab.rollouts ?? [])
    at(seconds).then(() =>
      kubernetes.call("PATCH", `${collection(run.manifests[0])}/${run.name}`, {
        spec: { template: { metadata: { annotations: { revision: String(seconds) } } } },
      }),
    );
  const sendAll = async () => {
    for (const [id, job] of run.jobs.entries()) {
      await at(job.at);
      send(run, job, id);
    }
  };
  sendAll();
  for (let second = 0; second <= MINUTES * 60; second++) {
    await at(second);
    const live = livePods(run);
    const terminating = live.filter((pod) => pod.deletedAt).length;
    const ready = live.filter((pod) => pod.readyAt && !pod.deletedAt).length;
    run.rows.push([second, run.workload.spec.replicas, live.length - ready - terminating, ready, terminating]);
  }
  saveRun(out, run, common);
}

const plays = [];
for (const run of all) {
  plays.push(play(run));
  await sleep(400);
}
console.log(`recording ${all.length} runs for ${MINUTES} minutes`);
await Promise.all(plays);

await savePrometheus(join(out, `prometheus-${sets[0]}.om.gz`), query);
for (const run of all) for (const pod of run.pods) pod.child?.kill("SIGKILL");
await sleep(2000);
process.exit(0);
