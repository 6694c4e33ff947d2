// What a run takes from the manifests in place of a guess.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadScenario } from "../../src/index.js";
import { fixed, observe, observeAligned, steered } from "../models/support.js";
import { deployment, folderWith, hpa, utilization } from "../support/index.js";

const [APP] = deployment().spec.template.spec.containers;
const app = (container, podSpec = {}) => deployment({ containers: [{ ...APP, ...container }], ...podSpec });
const withPodMetadata = (metadata) => {
  const workload = deployment();
  Object.assign(workload.spec.template.metadata, metadata);
  return workload;
};
/** One pod that is busy half the time at one core, so it uses 500m. */
const halfBusy = (manifests, rest = {}) =>
  observe(
    fixed(1, {
      manifests,
      metrics: [utilization("cpu", 60)],
      load: "5/s",
      arrivals: "even",
      work: { time: "100ms", cpu: 1 },
      ...rest,
    }),
  );
const cpuOf = (result) => result.column("metric:cpu").at(-1);

describe("a probe's initial delay", () => {
  const manifests = [app({ readinessProbe: { initialDelaySeconds: 60 }, startupProbe: { initialDelaySeconds: 45 } })];
  const started = (rest) => {
    const { pods, codes } = observe(steered({ 0: 1, 60: 2 }, { manifests, ...rest }));
    return [Math.round(pods[1].readyAtSeconds - pods[1].createdAtSeconds), codes.includes("startup-too-short")];
  };

  test.each([
    [{}, [60, false]],
    [{ pods: { startup: 10 } }, [60, true]],
    [{ pods: { startup: 90 } }, [90, false]],
  ])("with %j gives the start-up time and the warning %j", (rest, expected) => {
    expect(started(rest)).toEqual(expected);
  });
});

test("an exec probe gets a note under a CPU limit, until work.idleCpu is stated", () => {
  const probe = { livenessProbe: { exec: { command: ["check"] } } };
  const limited = [app({ ...probe, resources: { limits: { cpu: 1 } } })];
  const runs = [
    halfBusy(limited),
    halfBusy([app(probe)]),
    halfBusy(limited, { work: { time: "100ms", idleCpu: "20m" } }),
  ];
  expect(runs.map(({ codes }) => codes.includes("exec-probe"))).toEqual([true, false, false]);
});

test("a pod-level limit is the request, unless the scenario states one", () => {
  const manifests = [app({ resources: undefined }, { resources: { limits: { cpu: 2 } } })];
  expect(cpuOf(halfBusy(manifests))).toBeCloseTo(25, -0.5);
  expect(cpuOf(halfBusy(manifests, { pods: { requests: { cpu: 1 } } }))).toBeCloseTo(50, -0.5);
});

describe("Istio's proxy", () => {
  const sized = [withPodMetadata({ annotations: { "sidecar.istio.io/proxyCPU": "1" } })];
  const labelled = [withPodMetadata({ labels: { app: "app", "sidecar.istio.io/inject": "true" } })];
  const inMesh = [
    { ...deployment(), metadata: { name: "app", namespace: "shop" } },
    { kind: "Namespace", metadata: { name: "shop", labels: { "istio-injection": "enabled" } } },
  ];
  const stated = (name) => ({ work: { time: "100ms", cpu: 1, sidecars: { [name]: { requests: { cpu: 3 } } } } });

  test.each([
    ["an annotated request", sized, {}, 500 / 2000],
    ["the default request", labelled, {}, 500 / 1100],
    ["a namespace's label", inMesh, {}, 500 / 1100],
    ["the scenario's request", sized, stated("istio-proxy"), 500 / 4000],
  ])("counts in utilization by %s", (_, manifests, rest, share) => {
    const result = halfBusy(manifests, rest);
    expect(cpuOf(result)).toBeCloseTo(100 * share, -0.5);
    expect(result.codes.includes("injected-sidecar")).toBe(!("work" in rest));
  });
});

describe("a NodePool", () => {
  const pool = (spec) => ({ apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "default" }, spec });
  const nodes = { cpu: 4, memory: "16Gi", max: 10, autoscaler: "karpenter" };
  const under = (spec, counts, own = {}, set = {}) =>
    observe(
      steered(counts, {
        manifests: [deployment(), pool(spec)],
        duration: "30m",
        cluster: { nodes: { ...nodes, ...own } },
      }),
      set,
    );
  const drainsUnder = (disruption) => under({ disruption }, { 0: 4 }, { initial: 2 }).marksBy("nodes");

  test("stops the pool at its limits, unless a flag sets the maximum", () => {
    const most = (limits, set) => under({ limits }, { 0: 1, 60: 40 }, {}, set).summary.nodes.max;
    expect([most({ cpu: 14 }), most({ memory: "32Gi" }), most({ cpu: 14 }, { "cluster.nodes.max": 8 })]).toEqual([
      3, 2, 8,
    ]);
  });

  test("sets when a node goes, and which", () => {
    expect(drainsUnder({ consolidateAfter: "10m" })).toEqual([620]);
    expect(drainsUnder({ consolidateAfter: "Never" })).toEqual([]);
    expect(drainsUnder({ consolidationPolicy: "WhenEmpty" })).toEqual([]);
    const oneEmpty = under({ disruption: { consolidationPolicy: "WhenEmpty" } }, { 0: 1 }, { initial: 2 });
    expect(oneEmpty.at("nodes", 15, 30)).toEqual([2, 1]);
  });

  test("has budgets, each for its own reasons", () => {
    expect(drainsUnder({ budgets: [{ nodes: "0" }] })).toEqual([]);
    expect(drainsUnder({ budgets: [{ nodes: "0", reasons: ["Drifted"] }] })).toEqual([20]);
  });

  test("does not count a starting node against the budget", () => {
    const rest = { manifests: [deployment()], duration: "5m" };
    const cluster = { nodes: { ...nodes, initial: 1, min: 0, startup: 100 } };
    const counts = { 0: 4, 15: 5, 105: 9, 135: 1 };
    const { at } = observe(steered(counts, { ...rest, cluster }));
    // The third node starts at 106 s and is ready at 206 s. One of the first two is empty from 135 s.
    expect(at("nodes", 120, 195)).toEqual([3, 2]);
  });

  test("is never ignored in silence", () => {
    const said = (rest) =>
      observeAligned(steered({ 0: 1 }, { manifests: [deployment(), pool({})], ...rest })).summary.warnings.filter(
        ({ code }) => code === "not-modelled",
      );
    const cluster = { nodes: { ...nodes, autoscaler: undefined } };
    expect(said({})).toMatchObject([{ message: expect.stringContaining("no cluster.nodes") }]);
    expect(said({ cluster: { nodes: { ...nodes, autoscaler: "cluster-autoscaler" } } })).toMatchObject([
      { message: expect.stringContaining("cluster-autoscaler") },
    ]);
    expect(said({ cluster })).toEqual([]);
  });
});

test("lint.ignore hides the warning about a dropped field", () => {
  const scenario = { manifests: [hpa({ extra: 1 })], duration: "1m", metrics: { depth: { replay: 1 } } };
  expect(observe(scenario).codes).toContain("dropped-field");
  expect(observe({ ...scenario, lint: { ignore: ["dropped-field"] } }).codes).not.toContain("dropped-field");
});

test("a scenario's folder may hold templates, but its own workload needs its values", () => {
  const load = (workload) => {
    const scenario = { manifests: ["."], duration: "1m", metrics: { depth: { replay: 1 } } };
    const files = {
      "s.yaml": scenario,
      "hpa.yaml": hpa(),
      "app.yaml": workload,
      "c/Chart.yaml": "name: c",
      "c/templates/a.yaml": "a: {{ .X }}",
    };
    return loadScenario(join(folderWith(files), "s.yaml"));
  };
  expect(load(deployment()).warnings.map(({ code }) => code)).toContain("skipped-file");
  expect(() => load(app({ resources: { requests: { cpu: "$CPU" } } }))).toThrow("placeholder $CPU");
});
