// How the time of lint, the node pool and the load balancer grows with the job. Each run is a process of its own, timed in CPU time.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";

const SELF = fileURLToPath(import.meta.url);
/** Ten times the job may take this many times as long. */
const GOAL = 12;

const hpa = (name, maxReplicas, metric) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, maxReplicas, metrics: [metric] },
});
const CPU = { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 60 } } };
const DEPTH = {
  type: "External",
  external: { metric: { name: "depth" }, target: { type: "AverageValue", averageValue: 1 } },
};

function application(name) {
  const labels = { team: "shop", app: name };
  const selector = { matchLabels: labels };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: "app", resources: { requests: { cpu: 1 } } }] },
  };
  return [
    hpa(name, 10, CPU),
    hpa(`${name}-worker`, 10, DEPTH),
    { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec: { replicas: 2, selector, template } },
    { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name }, spec: { selector, maxUnavailable: 1 } },
  ];
}

/** Eight pods fill a node. The pool grows to its maximum, and after 20 minutes shrinks to a tenth. */
const nodesCase = (autoscaler) => ({
  sizes: [100, 1000],
  unit: "nodes",
  write: (max) =>
    stringify({
      manifests: [hpa("app", 8 * max, DEPTH)],
      duration: "1h",
      metrics: { depth: { replay: { points: { "0s": 8 * max, "20m": 0.8 * max } } } },
      cluster: { nodes: { cpu: 4, memory: "16Gi", max, autoscaler } },
      pods: { requests: { cpu: "500m", memory: "512Mi" } },
    }),
  async load() {
    const { loadScenario, simulate } = await import("../dist/index.js");
    return (path) => `${simulate(loadScenario(path), { detail: false }).summary.nodes.hours} node-hours`;
  },
});

/** Each pod has ten slots, of which seven are busy on average. */
const leastBusyCase = {
  sizes: [200, 2000],
  unit: "pods",
  write(pods) {
    const autoscaler = hpa("app", pods, DEPTH);
    autoscaler.spec.minReplicas = pods;
    return stringify({
      manifests: [autoscaler],
      duration: "100s",
      engine: "exact",
      load: 7 * pods,
      service: { balancing: "leastBusy" },
      work: { time: { exponential: { mean: "1s" } }, concurrency: 10 },
      metrics: { depth: { measure: "backlog" } },
    });
  },
  async load() {
    const { loadScenario, simulate } = await import("../dist/index.js");
    return (path) => `${simulate(loadScenario(path), { detail: false }).summary.work.completed} requests`;
  },
};

const CASES = {
  lint: {
    sizes: [1000, 10_000],
    unit: "objects",
    write: (count) =>
      Array.from({ length: count / 4 }, (_, index) => application(`app-${index}`))
        .flat()
        .map((object) => stringify(object, { aliasDuplicateObjects: false }))
        .join("---\n"),
    async load() {
      const { lintManifests } = await import("../dist/lint/lint.js");
      const { Problems } = await import("../dist/messages/problems.js");
      const { readObjects } = await import("../dist/input/manifest/read.js");
      return (path) => `${lintManifests(readObjects([path], new Problems())).findings.length} findings`;
    },
  },
  "cluster-autoscaler": nodesCase("cluster-autoscaler"),
  karpenter: nodesCase("karpenter"),
  "least-busy": leastBusyCase,
};

export function benchGrowth() {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  try {
    const ratios = Object.entries(CASES).map(([name, { sizes, unit, write }]) => {
      const paths = sizes.map((size) => join(folder, `${size}.yaml`));
      for (const [index, path] of paths.entries()) writeFileSync(path, write(sizes[index]));
      const [small, large] = paths.map((path) =>
        JSON.parse(execFileSync(process.execPath, [SELF, name, paths[0], path], { encoding: "utf8" })),
      );
      const ratio = large.seconds / small.seconds;
      console.log(
        `${name}: ${sizes[1]} ${unit} in ${large.seconds.toFixed(2)} s (${large.result}), ` +
          `${ratio.toFixed(1)}x the time of ${sizes[0]}; the goal is at most ${GOAL}x`,
      );
      return ratio;
    });
    return ratios.every((ratio) => ratio <= GOAL);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function measure(name, smallPath, path) {
  const run = await CASES[name].load();
  // Without this, compiling the code would be most of the small job's time, and would flatter the ratio.
  for (let round = 0; round < 3; round++) run(smallPath);
  const before = process.cpuUsage();
  const result = run(path);
  const { user, system } = process.cpuUsage(before);
  console.log(JSON.stringify({ seconds: (user + system) / 1e6, result }));
}

if (process.argv[1] === SELF) await (process.argv[2] ? measure(...process.argv.slice(2)) : benchGrowth());
