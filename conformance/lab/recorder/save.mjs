// Writes what a recording saw.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import { MINUTES } from "./cases.mjs";

/** `common` holds the settings that all runs share. */
export function saveRun(out, run, common) {
  const folder = join(out, run.name);
  const since = (time) => (time === undefined ? "" : (time - run.startedAt).toFixed(3));
  const csv = (name, header, rows) => writeFileSync(join(folder, name), gzipSync([header, ...rows, ""].join("\n")));
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "manifests.yaml"),
    run.manifests.map((manifest) => stringify(manifest, { aliasDuplicateObjects: false })).join("---\n"),
  );
  writeFileSync(
    join(folder, "settings.json"),
    `${JSON.stringify({ ...common, startEpochSeconds: run.startedAt, durationSeconds: MINUTES * 60, ...run.lab })}\n`,
  );
  csv("replicas.csv.gz", "seconds,desired,starting,ready,terminating", run.rows);
  csv(
    "syncs.csv.gz",
    "seconds,value",
    run.syncs.map(({ at, value }) => [since(at), value]),
  );
  csv(
    "pods.csv.gz",
    "pod,created,ready,deleted,gone,killed",
    run.pods.map((pod) => [
      pod.name,
      ...[pod.createdAt, pod.readyAt, pod.deletedAt, pod.goneAt].map(since),
      pod.killed ? 1 : 0,
    ]),
  );
  if (run.jobs.length)
    csv(
      "jobs.csv.gz",
      "arrived,work,started,done,attempts,failed",
      run.jobs
        .filter((job) => job.arrivedAt)
        .map((job) => [
          since(job.arrivedAt),
          job.seconds.toFixed(4),
          since(job.startedAt),
          since(job.doneAt),
          job.attempts,
          job.failed ? 1 : 0,
        ]),
    );
}

/** Everything that Prometheus stored, in the form that `promtool tsdb create-blocks-from openmetrics` loads. */
export async function savePrometheus(path, query) {
  const stored = (await query(`{__name__=~"(kube|container|http|rabbitmq|haproxy)_.*"}[${MINUTES + 3}m]`)).sort(
    (a, b) => a.metric.__name__.localeCompare(b.metric.__name__),
  );
  const lines = stored.flatMap(({ metric: { __name__, instance, ...labels }, values }) =>
    values.map(
      ([at, value]) =>
        `${__name__}{${Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`)}} ${value} ${at}\n`,
    ),
  );
  writeFileSync(path, gzipSync(`${lines.join("")}# EOF\n`));
}
