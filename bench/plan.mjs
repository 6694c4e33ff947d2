// A plan for a whole cluster: its time, and its shared pool against one exact run of all the workloads.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { bothWays, smallCluster } from "../test/commands/plan/small-clusters.mjs";
import { chance } from "./fleet/chance.mjs";
import { BIN, bareSeconds, peakOf, verdict } from "./speed.mjs";

const GOALS = { loops: 120, growth: 11, megabytes: 1000, nodes: 0.1, verdicts: 0.95 };

/** A day at 200 requests a second on average. */
export function serviceOf(index, count) {
  const { between, pick } = chance(`planned service ${index}`);
  const name = `service-${index}`;
  const resources = { requests: { cpu: pick(0.5, 1), memory: pick("512Mi", "2Gi") }, limits: { cpu: pick(1, 2) } };
  const template = { spec: { containers: [{ name: "app", resources, readinessProbe: { httpGet: { port: 80 } } }] } };
  const target = { type: "Utilization", averageUtilization: pick(50, 60, 70) };
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas: 3,
    maxReplicas: 24,
    metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
  };
  const sine = { mean: 200, amplitude: Math.round(between(60, 140)), period: "24h" };
  return {
    manifests: [
      { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec: { template } },
      { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name }, spec },
    ],
    duration: "24h",
    initialReplicas: 12,
    cluster: { nodes: { cpu: 16, memory: "64Gi", max: 2 * count, startup: "2m" } },
    load: { sine, shift: pick("0h", "-1h", "-3h"), noise: { cv: 0.05, every: "10m" } },
    pods: { startup: pick("20s", "60s") },
    service: { timeout: "5s" },
    work: { time: { p50: `${pick(40, 60)}ms`, p99: "400ms" }, cpu: pick("150m", "250m"), concurrency: 32 },
    expect: ["latency.p99 <= 1s", "work.failed <= 1000"],
  };
}

function planOf(count) {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  try {
    for (let index = 0; index < count; index++)
      writeFileSync(join(folder, `service-${index}.yaml`), stringify(serviceOf(index, count)));
    const run = peakOf([BIN, "plan", folder, "--load", "5x", "--json", "--out", join(folder, "out")]);
    const { workloads, totals } = JSON.parse(run.stdout);
    const sized = workloads.filter(({ load }) => load.needed?.passed).length;
    console.log(
      `  ${count} services: ${run.cpuSeconds.toFixed(0)} s of CPU, ${run.megabytes.toFixed(0)} MB; ${sized} pass when sized, on ${totals.planned.nodes} nodes`,
    );
    return run;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function benchPlan() {
  const [small, large] = [12, 120].map(planOf);
  const figures = {
    loops: [small.cpuSeconds / bareSeconds(), "bare loops for 12 services"],
    growth: [large.cpuSeconds / small.cpuSeconds, "times as long for 120"],
    megabytes: [Math.max(small.megabytes, large.megabytes), "MB at the most"],
  };
  return Object.entries(figures)
    .map(([key, [value, what]]) => {
      console.log(`  ${value.toFixed(1)} ${what}; goal at most ${GOALS[key]}: ${verdict(value <= GOALS[key])}`);
      return value <= GOALS[key];
    })
    .every(Boolean);
}

function agreementOf(all, side) {
  const gaps = all.map((each) => ({ gap: Math.abs(each[side].nodes - each.exact.nodes), of: each.exact.nodes }));
  const verdicts = all.flatMap((each) => each.exact.passes.map((own, index) => [own, each[side].passes[index]]));
  const near = gaps.filter(({ gap, of }) => gap <= GOALS.nodes * of).length;
  const same = verdicts.filter(([exact, other]) => exact === other).length;
  const hopeful = verdicts.filter(([exact, other]) => !exact && other).length;
  return {
    text:
      `the nodes are within 10% in ${near} of ${all.length}, and at most ${Math.max(...gaps.map(({ gap }) => gap))} off; ` +
      `${same} of ${verdicts.length} verdicts are the same, and ${hopeful} are false passes`,
    // In a pool of a few nodes, one node is more than a tenth.
    isMet:
      gaps.every(({ gap, of }) => gap <= Math.max(1, GOALS.nodes * of)) && same >= GOALS.verdicts * verdicts.length,
  };
}

/** The replay was developed on the clusters below 300. */
export async function benchSharedPool() {
  const all = [];
  for (let seed = 300; seed < 360; seed++) all.push(await bothWays(smallCluster(seed), { withControl: true }));
  const { text, isMet } = agreementOf(all, "shared");
  console.log(`  replay: ${text}; goal 10% or one node, and ${100 * GOALS.verdicts}%: ${verdict(isMet)}`);
  console.log(`  the exact run on other seeds: ${agreementOf(all, "control").text}`);
  return isMet;
}
