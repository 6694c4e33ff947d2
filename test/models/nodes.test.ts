import { describe, expect, test } from "vitest";
import { deployment, refusal } from "../support/index.js";
import { budget, observe, steered } from "./support.js";

/** Pods of one core, on nodes of four. */
const scenario = (counts, nodes = {}, rest = {}) =>
  steered(counts, {
    manifests: [deployment()],
    duration: "1h",
    cluster: { nodes: { cpu: 4, memory: "16Gi", max: 10, ...nodes } },
    ...rest,
  });
const onNodes = (...given) => observe(scenario(...given));
const drains = ({ deleted }) => deleted.filter(({ cause }) => cause === "node-scale-down");

function annotated(annotations) {
  const manifest = deployment();
  manifest.spec.template.metadata.annotations = annotations;
  return [manifest];
}

describe("a pod that fits nowhere", () => {
  test("waits for cluster-autoscaler's scan, then the node, then its own start-up", () => {
    const { pods, steps, summary } = onNodes({ 0: 4, 60: 9 }, {}, { price: { nodeHour: 2 } });
    expect(pods.slice(4).map((pod) => pod.readyAtSeconds)).toEqual(Array(5).fill(70 + 180 + 30));
    expect([steps("pending"), steps("nodes")]).toEqual([
      { 0: 0, 60: 5, 255: 0 },
      { 0: 1, 75: 3 },
    ]);
    expect(summary.nodes.hours).toBeCloseTo(1 + (2 * 3530) / 3600, 5);
    expect(summary.cost).toBeCloseTo(2 * summary.nodes.hours, 5);
  });

  test("waits a second for Karpenter", () => {
    expect(onNodes({ 0: 4, 60: 5 }, { autoscaler: "karpenter" }).pods[4].readyAtSeconds).toBe(61 + 60 + 30);
  });

  test.each([
    [{ max: 2 }, 8],
    [{ max: 2, memory: "3Gi" }, 6],
    [{ max: 2, maxPods: 2 }, 4],
  ])("stays pending at the pool's maximum: %j holds %d", (nodes, room) => {
    const { at } = onNodes({ 0: 1, 60: 12 }, nodes);
    expect([at("ready", 3000), at("pending", 3000)]).toEqual([[room], [12 - room]]);
  });

  test("is the first to be scaled away", () => {
    expect(onNodes({ 0: 4, 60: 8, 120: 4 }, { max: 1 }).steps("ready")).toEqual({ 0: 4 });
  });

  test("is refused if it is larger than a node", () => {
    expect(refusal(scenario({ 0: 1 }, { cpu: "500m" }))[0].code).toBe("pod-too-large");
  });
});

describe("cluster-autoscaler, with one pod on each of two nodes,", () => {
  const spread = (nodes = {}, rest = {}) => onNodes({ 0: 2 }, { initial: 2, ...nodes }, rest);

  test("drains one after ten minutes, and the replacement starts only then", () => {
    const result = spread();
    expect([result.marksBy("nodes"), result.steps("ready")]).toEqual([[600], { 0: 2, 600: 1, 630: 2 }]);
    expect(result.at("nodes", 585, 615)).toEqual([2, 1]);
  });

  test("leaves nodes that are more than half full, and keeps its minimum", () => {
    expect([drains(spread({ cpu: 3, utilizationThreshold: 0.3 })), drains(spread({ min: 2 }))]).toEqual([[], []]);
  });

  test("removes nothing for ten minutes after it has added a node", () => {
    expect(onNodes({ 0: 4, 60: 5, 90: 4 }, { unneededTime: 60 }).steps("nodes")).toEqual({ 0: 1, 75: 2, 675: 1 });
  });

  test.each([
    ["safe-to-evict", annotated({ "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" }), 0],
    ["a disk-backed emptyDir", [deployment({ volumes: [{ name: "tmp", emptyDir: {} }] })], 0],
    ["a budget with nothing to spare", [deployment(), budget({ minAvailable: 2 })], 0],
    ["a budget with one to spare", [deployment(), budget({ maxUnavailable: 1 })], 1],
    ["Karpenter's annotation", annotated({ "karpenter.sh/do-not-disrupt": "true" }), 1],
  ])("under %s", (_, manifests, count) => {
    expect(drains(spread({}, { manifests }))).toHaveLength(count);
  });
});

describe("cluster-autoscaler, with two pods on each of four nodes,", () => {
  const spread = (nodes, rest = {}, version = undefined) =>
    onNodes(
      { 0: 8 },
      {},
      { cluster: { version, nodes: { cpu: 8, memory: "32Gi", max: 10, initial: 4, ...nodes } }, ...rest },
    );
  const oneAtATime = { manifests: [deployment(), budget({ maxUnavailable: 1 })], pods: { startup: 25 } };

  test("removes a node at exactly 50% from release 1.33", () => {
    expect(["1.32", "1.35", undefined].map((version) => spread({ cpu: 4 }, {}, version).at("nodes", 660)[0])).toEqual([
      4, 2, 2,
    ]);
  });

  test("drains with one disruption to spare, one node after another", () => {
    // The first node claims the budget until its second pod is replaced at 655 s. The next goes ten minutes later.
    const result = spread({ recheckTime: 0 }, oneAtATime);
    const times = drains(result).map((pod) => pod.deletedAtSeconds);
    expect(times.sort((a, b) => a - b).slice(0, 3)).toEqual([600, 630, 1260]);
    expect(result.at("nodes", 660, 1800)).toEqual([3, 2]);
  });

  test("leaves a node whose pods could not move alone for its recheck time", () => {
    // The budget is taken at 0, 300 and 600 s, so the second node is found unneeded only at 900 s.
    expect(spread({ recheckTime: "5m" }, oneAtATime).marksBy("nodes").slice(0, 2)).toEqual([600, 1500]);
  });

  test("gives up a drain after two minutes, and keeps the node", () => {
    const result = spread({}, { ...oneAtATime, pods: { startup: "5m" }, duration: "20m" });
    expect([drains(result).length, ...result.at("nodes", 1140)]).toEqual([1, 4]);
  });

  test.each([
    ["cache,tmp", true],
    ["cache", false],
  ])("with safe-to-evict-local-volumes: %s", (volumes, shrinks) => {
    const manifests = annotated({ "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": volumes });
    manifests[0].spec.template.spec.volumes = [{ name: "tmp", emptyDir: {} }];
    expect(spread({}, { manifests }).at("nodes", 1800)[0] <= 2).toBe(shrinks);
  });
});

describe("Karpenter, with two pods on each of two nodes,", () => {
  const spread = (nodes = {}, rest = {}) => onNodes({ 0: 4 }, { initial: 2, autoscaler: "karpenter", ...nodes }, rest);

  test("needs no threshold and no ten minutes, and does not cut the grace period", () => {
    const pods = { gracePeriod: 3000, shutdown: 2000 };
    expect(drains(spread({}, { pods }))).toMatchObject(
      Array(2).fill({ deletedAtSeconds: 20, goneAtSeconds: 2020, killed: false }),
    );
  });

  test("leaves nodes whose pods fit nowhere else", () => {
    expect(drains(spread({ cpu: 3 }))).toEqual([]);
  });

  test("evicts within the disruption budget", () => {
    const rest = { manifests: [deployment(), budget({ maxUnavailable: 1 })], pods: { startup: 25 } };
    expect(drains(spread({}, rest)).map((pod) => pod.deletedAtSeconds)).toEqual([20, 50]);
  });

  test("heeds do-not-disrupt, and counts a duration from the pod's start", () => {
    const under = (value) => spread({}, { manifests: annotated({ "karpenter.sh/do-not-disrupt": value }) });
    // The first pods are an hour old when the run starts.
    expect([drains(under("true")), drains(under("1h30m"))[0].deletedAtSeconds]).toEqual([[], 1820]);
  });
});

test("a reclaimed node takes its pods after the notice, and a new one is started", () => {
  const rest = { pods: { gracePeriod: 600, onSigterm: "ignore" }, events: [{ at: 65, spotReclaim: { nodes: 1 } }] };
  const { deleted, steps } = onNodes({ 0: 8 }, {}, rest);
  expect(deleted).toMatchObject(Array(4).fill({ cause: "spot-reclaim", goneAtSeconds: 185, killed: true }));
  expect(steps("ready")).toEqual({ 0: 8, 75: 4, 285: 8 });
});

test("a request for a GPU is named as not modelled", () => {
  const containers = [{ name: "app", resources: { limits: { cpu: 1, "nvidia.com/gpu": 1 } } }];
  const { summary } = onNodes({ 0: 1 }, {}, { manifests: [deployment({ containers })] });
  expect(summary.warnings[0].message).toContain("nvidia.com/gpu");
});
