import { describe, expect, test } from "vitest";
import { hpa } from "../support/index.js";
import { observeAligned } from "./support.js";

describe("an HPA that has scaled to zero", () => {
  const raised = (cluster, { behavior, events = [], ...rest } = {}) =>
    observeAligned({
      manifests: [hpa({ minReplicas: 0, behavior })],
      cluster,
      duration: "20m",
      initialReplicas: 1,
      metrics: { depth: { replay: [{ points: { 0: 0, 720: 50 } }] } },
      events: [{ at: 600, setPolicy: { minReplicas: 2 } }, ...events],
      ...rest,
    });
  const gated = (version) => ({ version, featureGates: { HPAScaleToZero: true } });

  test.each([{ version: "1.37" }, {}, gated("1.36")])("goes to a raised minimum under %j", (cluster) => {
    expect(raised(cluster).at("desired", 585, 600, 900)).toEqual([0, 2, 5]);
  });

  test("stays off before 1.36", () => {
    expect(raised(gated("1.35")).at("desired", 585, 600, 900)).toEqual([0, 0, 0]);
  });

  test("passes a rate limit on the way", () => {
    const behavior = { scaleUp: { policies: [{ type: "Percent", value: 100, periodSeconds: 15 }] } };
    expect(raised({}, { behavior }).at("desired", 600)).toEqual([2]);
  });

  test("stays at zero while all its metrics fail", () => {
    expect(raised({}, { events: [{ at: 500, for: 160, metricOutage: {} }] }).at("desired", 645, 660)).toEqual([0, 2]);
  });

  test("differs from one that someone else set to zero", () => {
    expect(raised({}, { events: [{ at: 30, setReplicas: 0 }] }).summary.replicas.final).toBe(0);
  });
});

test("from 1.37, the gate for a tolerance cannot be turned off", () => {
  const final = (version) =>
    observeAligned({
      manifests: [hpa({ maxReplicas: 20, behavior: { scaleUp: { tolerance: 0.01 } } })],
      cluster: { version, featureGates: { HPAConfigurableTolerance: false } },
      duration: "1m",
      initialReplicas: 10,
      metrics: { depth: { replay: 105 } },
    }).summary.replicas.final;
  expect([final("1.36"), final("1.37")]).toEqual([10, 11]);
});

test.each([
  ["1.36", {}, 120],
  ["1.37", {}, 61],
  ["1.37", { HPAGeneration: false }, 120],
  [undefined, {}, 61],
])("under %s with the gates %j, a minimum raised at 61 s brings pods at %d s", (version, featureGates, seconds) => {
  const result = observeAligned({
    manifests: [hpa()],
    cluster: { version, featureGates, syncPeriod: 60, phases: "aligned" },
    duration: "4m",
    metrics: { depth: { replay: 10 } },
    events: [{ at: 61, setPolicy: { minReplicas: 5 } }],
  });
  expect(result.pods.map((pod) => pod.createdAtSeconds)).toEqual([0, ...Array(4).fill(seconds)]);
  expect(result.column("seconds")).toEqual([0, 60, 120, 180]);
});
