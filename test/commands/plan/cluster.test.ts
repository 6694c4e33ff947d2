// A plan for several workloads. Their loads are even, so the pods, the nodes and the money can be worked out by hand.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { averageValue, cli, deployment, folderWith, hpa, readJson } from "../../support/index.js";
import { steady } from "../../support/steady.js";
import { bothWays, smallCluster } from "./small-clusters.mjs";

const manifests = (name, spec = {}) => [
  hpa({ minReplicas: 2, maxReplicas: 6, metrics: [averageValue(1)], ...spec }, name),
  deployment({}, {}, name),
];
const workload = (name, more = {}) => steady({}, { name, manifests: manifests(name), ...more });
const fixed = (name, pods, more = {}) =>
  workload(name, { manifests: manifests(name, { minReplicas: pods, maxReplicas: pods }), load: 0.1, ...more });
/** It holds 2 pods, and 10 for five minutes. */
const raised = (name, at, more = {}) =>
  fixed(name, 2, {
    events: [{ at, for: "5m", setPolicy: { minReplicas: 10, maxReplicas: 10 } }],
    pods: { gracePeriod: "0s" },
    load: 0.01,
    ...more,
  });

function planned(scenarios, words = [], files = {}) {
  const own = Object.fromEntries(scenarios.map((each) => [`all/${each.name}.yaml`, each]));
  const cwd = folderWith({ ...own, ...files });
  const run = cli(["plan", "all", "--seeds", "1", "--outputs", "summary", ...words], { cwd });
  expect(run.status, run.stderr).toBe(0);
  return { ...run, cwd, plan: readJson(join(cwd, "out/cluster-plan/plan.json")) };
}

test.each([
  ["apart", "12m", 12],
  ["together", "2m", 20],
])("the peak is that of the sum, when the peaks come %s", (_, at, pods) => {
  const nodes = { cpu: 4, memory: "64Gi", max: 20, startup: "0s" };
  const { plan } = planned([raised("a", "2m", { cluster: { nodes } }), raised("b", at)]);
  expect(plan.totals.today).toMatchObject({ vcpu: pods, gib: pods, nodes: pods / 4 });
});

test("dated scenarios meet by their dates", () => {
  const starts = ["2026-03-02T10:00:00Z", "2026-03-02T10:10:00Z"];
  const { plan } = planned([raised("a", "12m", { start: starts[0] }), raised("b", "2m", { start: starts[1] })]);
  expect([plan.totals.today.vcpu, plan.durationSeconds]).toEqual([20, 1800]);
});

test("the cost is the pods' price, or the nodes', and each workload has its share", () => {
  const all = (more) => [fixed("a", 2, more), fixed("b", 6, more)];
  const byPods = planned(all({ price: { podHour: 3 } })).plan;
  expect(byPods.totals.today.cost).toBeCloseTo((8 * 3) / 3);
  const byNodes = planned(all({ price: { nodeHour: 9 }, cluster: { nodes: { cpu: 4, memory: "4Gi", max: 9 } } })).plan;
  expect(byNodes.totals.today.cost).toBeCloseTo((2 * 9) / 3);
  for (const { costs } of [byPods, byNodes]) expect(costs.shares.map(({ share }) => share)).toEqual([0.75, 0.25]);
});

test("each has its own factor, the first to break is named, and the edits go in and out of the repository", () => {
  const text = ["a", "b"].flatMap((name) => manifests(name).map((each) => stringify(each))).join("---\n");
  const all = ["a", "b"].map((name) => workload(name, { manifests: ["../k8s.yaml"], targets: [name] }));
  const { plan, stdout, cwd } = planned(all, ["--load", "2x", "--load", "b=5x"], { "k8s.yaml": text });
  // 2 pods' worth of work becomes 4 and 10, and the maximum is 6.
  expect(plan.workloads.map(({ load }) => [load.today.passed, load.needed.maxReplicas])).toEqual([
    [true, 6],
    [false, 10],
  ]);
  expect([plan.firstToBreak.name, plan.firstToBreak.binding]).toEqual(["b", ["maximum"]]);
  expect(stdout).toMatch(/2 to 5 times the highest load.*shared database/);
  const patched = (file) => {
    expect(
      cli(["patch", `out/cluster-plan/${file}`, "k8s.yaml", "--write", "--markdown", "pr.md"], { cwd }).status,
    ).toBe(0);
    return readFileSync(join(cwd, "k8s.yaml"), "utf8");
  };
  expect(patched("plan.json").match(/maxReplicas: \d+/g)).toEqual(["maxReplicas: 6", "maxReplicas: 10"]);
  expect(readFileSync(join(cwd, "pr.md"), "utf8")).toMatch(/b: Over 20m, the cost is .* at the planned load/);
  expect(patched("undo.json")).toBe(text);
  expect(cli(["plan", "all", "--seeds", "1"], { cwd }).status).toBe(0);
});

const sale = (name, nodes) =>
  workload(name, {
    manifests: manifests(name, { maxReplicas: 40 }),
    load: [{ constant: 0.05 }, { step: { at: "10m", value: 0.15 } }],
    cluster: { phases: "aligned", nodes: { cpu: 4, memory: "64Gi", ...nodes } },
  });

test("a pool that is too small, or too slow, is the first to give way, and the plan says what it needs", () => {
  const poolOf = (nodes) => planned([sale("a", nodes), sale("b", nodes)], ["--load", "4x"]).plan;
  // Each needs 8 pods at 4x, and a node holds 4.
  const small = poolOf({ max: 2, startup: "0s" });
  expect([small.firstToBreak.binding, small.nodes.max >= 4, small.nodes.ready]).toEqual([["nodes"], true, null]);
  const slow = poolOf({ max: 40, startup: "8m" });
  expect([slow.firstToBreak.binding, slow.nodes.max]).toEqual([["node-start-up"], null]);
  expect(slow.nodes.ready.nodes).toBeGreaterThanOrEqual(4);
  expect(slow.nodes.ready.bySeconds).toSatisfy((seconds) => seconds >= 480 && seconds <= 660);
  for (const { workloads } of [small, slow])
    expect(workloads.map(({ load }) => load.needed.passed)).toEqual([true, true]);
});

test("jobs that the removal of a node kills are lost in the plan too, and it keeps the nodes", () => {
  // Each pod has a node to itself and is always in a job of ten minutes, and both fit on one node.
  const nodes = { cpu: 4, memory: "64Gi", initial: 2, max: 4, autoscaler: "karpenter", unneededTime: "5m" };
  const more = { load: 1 / 500, work: { time: "10m", concurrency: 4 }, expect: ["work.interrupted == 0"] };
  const busy = (name) =>
    fixed(name, 1, { ...more, queue: { backlog: 1, visibilityTimeout: "none" }, cluster: { nodes } });
  const { plan } = planned(["a", "b"].map(busy), ["--load", "1x"]);
  expect(plan.workloads.filter(({ load }) => !load.today.passed)).toHaveLength(1);
  expect([plan.firstToBreak.binding, plan.nodes.ready.nodes >= 2]).toEqual([["node-removal"], true]);
});

test("--nodes takes the size from the pool's own Nodes, and the maximum from the NodePool", () => {
  const node = { apiVersion: "v1", kind: "Node", metadata: { name: "n" } };
  const items = [
    {
      ...node,
      metadata: { name: "own", labels: { "karpenter.sh/nodepool": "p" } },
      status: { allocatable: { cpu: "3920m", memory: "15Gi", pods: "58" } },
    },
    ...["x", "y"].map((name) => ({ ...node, metadata: { name }, status: { allocatable: { cpu: 2, memory: "8Gi" } } })),
    { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "p" }, spec: { limits: { cpu: 40 } } },
  ];
  const files = { "nodes.yaml": { apiVersion: "v1", kind: "List", items } };
  const { plan } = planned([fixed("a", 3), fixed("b", 6)], ["--nodes", "nodes.yaml", "--load", "1x"], files);
  expect([plan.totals.today.nodes, plan.nodes.todayMax]).toEqual([3, 10]);
});

test("--nodes gives the DaemonSets their room, and prices and counts the whole machines", () => {
  const daemons = (name, cpu, spec) => ({
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name },
    spec: { template: { spec: { containers: [{ name, resources: { requests: { cpu } } }], ...spec } } },
  });
  const nodeSelectorTerms = [{ matchExpressions: [{ key: "gpu", operator: "Exists" }] }];
  const items = [
    {
      apiVersion: "v1",
      kind: "Node",
      metadata: { name: "n", labels: { os: "linux" } },
      status: { capacity: { cpu: 4, memory: "16Gi" }, allocatable: { cpu: "3920m", memory: "15Gi" } },
    },
    daemons("logs", 1, { nodeSelector: { os: "linux" } }),
    daemons("windows", 1, { nodeSelector: { os: "windows" } }),
    daemons("gpu", 1, {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    }),
  ];
  const files = { "nodes.yaml": { apiVersion: "v1", kind: "List", items } };
  const { plan } = planned([fixed("a", 4), fixed("b", 6)], ["--nodes", "nodes.yaml", "--load", "1x"], files);
  // Two pods of one core fit in 2.92.
  expect([plan.totals.today.nodes, plan.quota]).toEqual([5, { vcpu: 24, gib: 96 }]);
  expect(plan.totals.today.cost).toBeCloseTo((5 * (4 * 0.031611 + 16 * 0.004237)) / 3, 4);
});

test("a workload that cannot be read or planned stops no other", () => {
  const replay = { name: "replay", manifests: manifests("replay"), duration: "20m", metrics: { depth: { replay: 3 } } };
  const broken = workload("broken", { work: { time: "soon" } });
  const { plan, stdout } = planned([fixed("a", 2), replay, broken], ["--load", "1x"]);
  expect(plan.workloads.map(({ name }) => name)).toEqual(["a"]);
  expect(plan.leftOut.map(({ inTotals }) => inTotals)).toEqual([false, true]);
  expect([plan.totals.planned.vcpu, stdout.split("\n")[0]]).toEqual([5, expect.stringContaining("2 more could not")]);
});

test("a long history is planned on its busiest days, and each workload on its own", () => {
  const week = (name, at, value) =>
    workload(name, {
      duration: "5d",
      cluster: { phases: "aligned", syncPeriod: "1m" },
      load: [{ constant: 0.01 }, { spike: { at, for: "1h", value } }],
      expect: ["wait.max <= 10m"],
    });
  const { plan } = planned([week("a", "30h", 0.49), week("b", "100h", 0.39)], ["--load", "2x"]);
  expect([plan.busiestDay, plan.durationSeconds]).toEqual([true, 86_400]);
  // They need 10 and 8 pods, less what ten minutes of waiting allow.
  expect(plan.workloads.map(({ load }) => load.needed.maxReplicas)).toEqual([
    expect.toBeOneOf([9, 10]),
    expect.toBeOneOf([7, 8]),
  ]);
  expect(plan.totals.planned.vcpu).toBe(plan.workloads[0].load.needed.maxReplicas + 2);
  const cwd = folderWith({ "a.yaml": { ...week("a", "30h", 0.49), expect: undefined } });
  const alone = JSON.parse(cli(["plan", "a.yaml", "--seeds", "1", "--json"], { cwd }).stdout);
  expect([alone.assumptions[0], alone.holding.peak.pods]).toEqual([expect.stringContaining("busiest day"), 6]);
});

test("a service that sheds its load does not pass for keeping its latency", () => {
  const shedding = fixed("a", 2, { queue: undefined, service: { queueLimit: 0 }, expect: undefined });
  const [{ holdsAt }] = planned([shedding]).plan.workloads;
  expect(holdsAt).toSatisfy((multiple) => multiple >= 1 && multiple < 2.5);
});

// In 8 the old nodes run short of CPU while the new ones start, and in 7 the pool is full. In 108, pods that are starting leave their CPU to others.
test.each([7, 8, 108])("the shared pool agrees with one exact run of cluster %i", async (seed) => {
  const { exact, shared } = await bothWays(smallCluster(seed));
  expect(shared.passes).toEqual(exact.passes);
  expect(Math.abs(shared.nodes / exact.nodes - 1)).toBeLessThanOrEqual(0.1);
});

test("the plan of one workload gives its money", () => {
  const cwd = folderWith({ "a.yaml": fixed("a", 2, { price: { podHour: 3 } }) });
  const { stdout } = cli(["plan", "a.yaml", "--load", "4x", "--seeds", "1"], { cwd });
  expect(stdout).toContain("Over 20m, the cost is 4.00 at the planned load, and 2.00 at today's.");
});
