// Small clusters, drawn from seeds: workloads that meet a peak on one pool, as scenarios apart and as the stages of one.
import seedrandom from "seedrandom";
import { Together } from "../../../dist/commands/plan/cluster/together.js";
import { loadScenario, simulate } from "../../../dist/index.js";
import { Pool } from "../../../dist/trials/pool.js";
import { Runner } from "../../../dist/trials/runner.js";

const SECONDS = 1500;
const SEEDS = [0, 1, 2];

export function smallCluster(seed) {
  const random = seedrandom(`cluster ${seed}`);
  const pick = (...values) => values[Math.floor(random() * values.length)];
  const workloads = ["a", "b", "c"].map((name) => {
    const [isQueue, request, rate] = [random() < 0.3, pick(0.5, 1), pick(4, 8, 12)];
    const resources = { requests: { cpu: request, memory: "1Gi" }, limits: { cpu: request * pick(1, 2, 4) } };
    const template = { spec: { containers: [{ name: "app", resources }] } };
    const target = { type: "Utilization", averageUtilization: pick(40, 60, 80) };
    const spec = {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
      minReplicas: 3,
      maxReplicas: 80,
      metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
    };
    const ramp = { at: pick(240, 300, 480), for: pick(120, 300, 600), from: 0, to: rate * pick(2, 4, 7) };
    return {
      manifests: [
        { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec: { template } },
        { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name }, spec },
      ],
      stage: {
        name,
        load: [{ constant: rate }, { ramp }],
        ...(isQueue ? { queue: { visibilityTimeout: "none" } } : { service: { timeout: "30s" } }),
        work: { time: { lognormal: { mean: "200ms", cv: 0.5 } }, concurrency: 8, cpu: "500m" },
        pods: { startup: pick("15s", "45s") },
      },
    };
  });
  const nodes = { cpu: pick(4, 8), memory: "32Gi", max: pick(5, 40, 40), startup: pick("1m", "3m", "5m") };
  return { workloads, nodes, limitSeconds: 3 };
}

/** The peak of the nodes on each side, and whether each workload's p99 latency is within the limit on all seeds. The control is the exact run on other seeds. */
export async function bothWays({ workloads, nodes, limitSeconds }, { withControl = false } = {}) {
  const common = { duration: SECONDS, engine: "exact", expect: [`latency.p99 <= ${limitSeconds}s`] };
  const joint = (seed) =>
    loadScenario({
      ...common,
      seed,
      manifests: workloads.flatMap(({ manifests }) => manifests),
      stages: workloads.map(({ stage }) => stage),
      cluster: { nodes },
    });
  const entrants = workloads.map(({ manifests, stage }) => ({
    name: stage.name,
    offsetSeconds: 0,
    scenario: loadScenario({ ...common, manifests, stages: [stage] }),
  }));
  const sideOf = (runs) => {
    const p99 = workloads.map((_, index) => Math.max(...runs.map((run) => run.p99[index])));
    return { nodes: Math.max(...runs.map((run) => run.nodes)), p99, passes: p99.map((each) => each <= limitSeconds) };
  };
  const exactFrom = (first) =>
    SEEDS.map((seed) => simulate(joint(first + seed)).summary).map((summary) => ({
      nodes: summary.nodes.max,
      p99: workloads.map(({ stage }) => summary.stages[stage.name].latency.p99),
    }));
  const together = new Together(entrants, SECONDS, new Runner(new Pool(1)));
  const shared = (await together.run(SEEDS, { nodes: joint(1).cluster.nodes })).map(({ pool, trials }) => ({
    nodes: pool.nodes.max,
    p99: trials.map(({ figures }) => figures["latency.p99"]),
  }));
  const control = withControl ? sideOf(exactFrom(1 + SEEDS.length)) : undefined;
  return { exact: sideOf(exactFrom(1)), shared: sideOf(shared), control };
}
