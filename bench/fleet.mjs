// Scans a made-up cluster, and tries each recommendation there.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { HAS_PROMETHEUS, startPrometheus } from "../test/sources/prometheus/server.mjs";
import { historyOf, START } from "./fleet/history.mjs";
import { truthOf } from "./fleet/truth.mjs";
import { DAY, edited, workloadOf } from "./fleet/workloads.mjs";
import { BIN, bareSeconds, median, peakOf, verdict } from "./speed.mjs";

const GOALS = { usable: 0.9, points: 0.1, medianLoops: 10, worstLoops: 30, fortnightTune: 30 };
const percent = (share) => `${(100 * share).toFixed(0)}%`;
const total = (values) => values.reduce((all, value) => all + value, 0);

/** `FIRST_SEED` draws other workloads. */
export function benchFleet() {
  const first = Number(process.env.FIRST_SEED ?? 0);
  return withHistory(
    Array.from({ length: 36 }, (_, index) => first + index),
    2,
    (scans) => {
      const rows = scans.map((scan) => tried(scan, 2));
      return [judgeAdvice(rows), judgeTime(scans, 1)].every(Boolean);
    },
  );
}

/** One workload of each of the first kinds, with two weeks of history. */
export function benchFleetWeeks() {
  return withHistory([0, 1, 4, 5, 10], 14, (scans) =>
    [judgeAdvice(scans.map((scan) => tried(scan, 14))), judgeTime(scans, 2)].every(Boolean),
  );
}

export function benchFortnightTune() {
  const out = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  const expect = "expect=[latency.p99 <= 600ms, work.failed <= 1000]";
  const { stdout, cpuSeconds } = peakOf([
    BIN,
    "tune",
    join(import.meta.dirname, "service.yaml"),
    "--set",
    expect,
    "--json",
    "--out",
    out,
  ]);
  rmSync(out, { recursive: true });
  const loops = cpuSeconds / bareSeconds();
  const met = loops <= GOALS.fortnightTune;
  console.log(
    `  ${loops.toFixed(0)} bare loops, to save ${percent(JSON.parse(stdout).best.saving)}; goal at most ${GOALS.fortnightTune}: ${verdict(met)}`,
  );
  return met;
}

/** Each workload is scanned by a command of its own, so its time includes starting Node. */
export async function withHistory(seeds, days, judge) {
  if (!HAS_PROMETHEUS) return console.log("  Left out: it needs prometheus and promtool.");
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  const scans = [];
  try {
    for (const workload of seeds.map(workloadOf)) {
      const server = await startPrometheus([historyOf(workload, { toDay: days })]);
      try {
        const [path, out] = [join(folder, `${workload.name}.json`), join(folder, workload.name)];
        writeFileSync(path, JSON.stringify({ apiVersion: "v1", kind: "List", items: workload.manifests }));
        const range = ["--from", String(START), "--to", String(START + days * DAY)];
        const { stdout, cpuSeconds } = peakOf([
          BIN,
          "scan",
          path,
          "--prometheus",
          server.url,
          ...range,
          "--jobs",
          "1",
          "--json",
          "--out",
          out,
        ]);
        scans.push({ workload, out, cpuSeconds, entry: JSON.parse(stdout).autoscalers[0] });
      } finally {
        await server.stop();
      }
    }
    return judge(scans);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A schedule that is offered beside the recommendation is tried too. */
export function tried({ workload, entry, out }, fromDay) {
  const manifests = edited(workload.manifests, entry.edits);
  const offers = [{ ...entry, manifests }];
  if (entry.scheduled) {
    const scheduled = parse(readFileSync(join(out, entry.folder, "scheduled.yaml"), "utf8"));
    offers.push({ ...entry.scheduled, manifests: [manifests[0], scheduled] });
  }
  const truths = offers.map(({ manifests: own, saving }) => {
    const truth = truthOf(workload, own, fromDay);
    return { ...truth, miss: Math.abs(truth.saving - (saving ?? 0)) };
  });
  const [{ before, after, saving }] = truths;
  const harms = truths.flatMap((truth) => truth.harms);
  console.log(
    `  ${workload.name}: ${entry.outcome}, fit ${entry.fit}; said ${percent(entry.saving ?? 0)}, true ${percent(saving)}` +
      `${truths[1] ? ` (scheduled: ${percent(entry.scheduled.saving)}, ${percent(truths[1].saving)})` : ""}; latency ${(after.latency.mean / before.latency.mean).toFixed(2)} times;` +
      ` lost ${before.failed.toFixed(0)} to ${after.failed.toFixed(0)}${harms.length > 0 ? `; HARM: ${harms.join(", ")}` : ""}`,
  );
  return { entry, before, after, harms, miss: Math.max(...truths.map(({ miss }) => miss)) };
}

export function judgeAdvice(rows) {
  const harmful = rows.filter(({ harms }) => harms.length > 0).length;
  const usable = rows.filter(
    ({ entry }) =>
      entry.outcome === "change" || (entry.outcome === "keep" && entry.risks.every(({ serious }) => !serious)),
  ).length;
  const miss = Math.max(...rows.map((row) => row.miss));
  const saved = 1 - total(rows.map(({ after }) => after.cost)) / total(rows.map(({ before }) => before.cost));
  const met = [harmful === 0, usable >= GOALS.usable * rows.length, miss <= GOALS.points];
  console.log(`  ${harmful} of ${rows.length} do harm: ${verdict(met[0])}`);
  console.log(`  ${usable} get a usable answer; goal ${percent(GOALS.usable)}: ${verdict(met[1])}`);
  console.log(
    `  the worst stated saving is ${(100 * miss).toFixed(1)} points off; goal ${100 * GOALS.points}: ${verdict(met[2])}`,
  );
  console.log(`  ${percent(saved)} of the whole cost is saved`);
  return met.every(Boolean);
}

function judgeTime(scans, factor) {
  const bare = bareSeconds();
  const loops = scans.map(({ cpuSeconds }) => cpuSeconds / bare);
  const figures = { medianLoops: median(loops), worstLoops: Math.max(...loops) };
  const met = Object.entries(figures).map(([key, value]) => {
    const isMet = value <= factor * GOALS[key];
    console.log(
      `  ${key === "medianLoops" ? "the median" : "the slowest"} scan: ${value.toFixed(1)} bare loops; goal at most ${factor * GOALS[key]}: ${verdict(isMet)}`,
    );
    return isMet;
  });
  return met.every(Boolean);
}
