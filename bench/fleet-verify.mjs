// Ships good and bad changes in the made-up cluster, with the traffic as it was and moved by 30%, and judges `verify`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HAS_PROMETHEUS, startPrometheus } from "../test/sources/prometheus/server.mjs";
import { chance } from "./fleet/chance.mjs";
import { historyOf, START } from "./fleet/history.mjs";
import { harmsOf } from "./fleet/truth.mjs";
import { DAY, edited, workloadOf } from "./fleet/workloads.mjs";
import { live } from "./fleet/world.mjs";
import { verdict } from "./speed.mjs";

const BIN = join(import.meta.dirname, "../dist/bin/hpa-sim.js");
const DAYS = 2;
const MOST_POINTS = 5;

export async function benchFleetVerify() {
  if (!HAS_PROMETHEUS) return console.log("  Left out: it needs prometheus and promtool.");
  const first = Number(process.env.FIRST_SEED ?? 0);
  const rows = [];
  for (let seed = first; seed < first + 12; seed++) {
    const cwd = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
    try {
      rows.push(...(await rowsOf(workloadOf(seed), cwd)));
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
  const [shown, harmless] = [rows.filter(({ evident }) => evident), rows.filter(({ harms }) => harms.length === 0)];
  const hidden = rows.filter(({ evident, harms }) => !evident && harms.length > 0);
  const count = (some, outcome) => some.filter((row) => row.outcome === outcome).length;
  const misses = rows.map(({ miss }) => miss).filter(Number.isFinite);
  const met = [
    count(shown, "worse") === shown.length,
    count(harmless, "worse") === 0,
    Math.max(...misses) <= MOST_POINTS,
  ];
  console.log(
    `  ${count(shown, "worse")} of ${shown.length} harmful changes with recorded evidence are called worse: ${verdict(met[0])}`,
  );
  console.log(
    `  ${count(harmless, "worse")} of ${harmless.length} harmless ones are, and ${count(harmless, "held")} held: ${verdict(met[1])}`,
  );
  console.log(
    `  of ${hidden.length} with no latency recorded that do harm, ${count(hidden, "worse")} are worse and ${count(hidden, "held")} held`,
  );
  console.log(
    `  the worst saving is ${Math.max(...misses).toFixed(1)} points off; goal ${MOST_POINTS}: ${verdict(met[2])}`,
  );
  console.log(`  ${rows.length - misses.length} of ${rows.length} have no saving`);
  return met.every(Boolean);
}

/** Runs a command on the history of these days. */
async function answerOf(cwd, workload, days, words) {
  const server = await startPrometheus([historyOf(workload, days)]);
  const flags = ["--prometheus", server.url, "--to", String(START + days.toDay * DAY), "--json"];
  const { stdout } = spawnSync(process.execPath, [BIN, ...words, ...flags], { cwd, encoding: "utf8" });
  await server.stop();
  return JSON.parse(stdout).autoscalers[0];
}

/** What people ship when they want to save more than is safe. */
function recklessEdits({ queue, target, min, memory }, { today }, random) {
  const editOf = (kind, path, to) => [{ object: { kind }, path, to }];
  const scaler = queue ? "ScaledObject" : "HorizontalPodAutoscaler";
  const most = Math.max(min, Math.round(random.between(0.3, 0.6) * (today?.peakReplicas ?? 8)));
  return {
    target: queue
      ? editOf(scaler, "spec.triggers[0].metadata.value", String(target * random.pick(6, 12, 25)))
      : editOf(scaler, "spec.metrics[0].resource.target.averageUtilization", random.pick(95, 120, 160)),
    maximum: editOf(scaler, queue ? "spec.maxReplicaCount" : "spec.maxReplicas", most),
    memory: editOf(
      "Deployment",
      "spec.template.spec.containers.app.resources.requests.memory",
      `${Math.round(0.8 * memory)}Mi`,
    ),
  };
}

async function rowsOf(workload, cwd) {
  const save = (name, items) =>
    writeFileSync(join(cwd, name), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  save("old.json", workload.manifests);
  const entry = await answerOf(cwd, workload, { toDay: DAYS }, ["scan", "old.json", "--from", String(START)]);
  const random = chance(`${workload.name} verify`);
  const changes = [
    ...[0.7, 1, 1.3].map((load) => ["recommended", entry.edits, load]),
    ...Object.entries(recklessEdits(workload, entry, random)).map(([name, edits]) => [
      name,
      edits,
      random.pick(0.7, 1, 1.3),
    ]),
  ];
  const rows = [];
  for (const [name, edits, load] of changes.filter(([, edits]) => edits.length > 0)) {
    const shipped = edited(workload.manifests, edits);
    const days = { fromDay: DAYS, toDay: 2 * DAYS, loadAt: () => load };
    const [before, after] = [workload.manifests, shipped].map((own) =>
      live(workload, { ...days, manifestsAt: () => own }),
    );
    save("shipped.json", shipped);
    const words = ["verify", "out", ...(name === "recommended" ? [] : ["--manifest", "shipped.json"])];
    const { outcome, saving, reason } = await answerOf(cwd, workload, { ...days, manifestsAt: () => shipped }, words);
    const harms = harmsOf(before, after);
    const evident = harms.some(
      (harm) => harm.includes("request") || workload.recordsLatency || (workload.queue && harm.includes("latency")),
    );
    const truth = 1 - after.cost / before.cost;
    const isOdd = evident ? outcome !== "worse" : outcome !== "held";
    console.log(
      `  ${workload.name}, ${name}, load ${load}: ${outcome}; saves ${saving?.toFixed(3)}, truly ${truth.toFixed(3)}; latency ${(after.latency.mean / before.latency.mean).toFixed(2)} times` +
        `${harms.length > 0 ? `; harm: ${harms.join(", ")}` : ""}${isOdd ? `\n    ${reason}` : ""}`,
    );
    rows.push({ outcome, harms, evident, miss: saving === null ? Number.NaN : 100 * Math.abs(saving - truth) });
  }
  return rows;
}
