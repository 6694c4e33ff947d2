import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { explainDumps } from "../../../src/commands/explain/dump.js";
import { explainQuantity } from "../../../src/commands/explain/quantity.js";
import { explainSyncs, secondsAt } from "../../../src/commands/explain/sync.js";
import { dumpLines, syncLines } from "../../../src/commands/explain/text.js";
import { loadScenario, simulate } from "../../../src/index.js";
import { viewOf } from "../../../src/input/kubectl/paste.js";
import { Problems } from "../../../src/messages/problems.js";
import { DEFAULT_CONTROLLER } from "../../../src/models/hpa/spec.js";
import { objectsOf, scaledObject, withMetadata } from "../../lint/support.js";
import { averageValue, cli, external, folderWith, hpa, utilization } from "../../support/index.js";

const explainAll = (...documents) => explainDumps(viewOf(objectsOf(...documents)), DEFAULT_CONTROLLER, new Problems());
const explain = (document) => explainAll(document)[0];
const textOf = (explained) => dumpLines(explained).join("\n");
const condition = (type, status, reason) => ({ type, status, reason });
const share = (value, name = "depth") => ({
  type: "External",
  external: { metric: { name }, current: { averageValue: value } },
});
const percent = (name, averageUtilization) => ({
  type: "Resource",
  resource: { name, current: { averageUtilization } },
});

function dump(spec, [currentReplicas, desiredReplicas], currentMetrics, ...conditions) {
  return {
    ...hpa({ maxReplicas: 100, ...spec }),
    status: { currentReplicas, desiredReplicas, currentMetrics, conditions },
  };
}

describe("a dump", () => {
  test("2500m on 2 replicas is a total of 5, and stays at 2", () => {
    const explained = explain(dump({ metrics: [averageValue(3)] }, [2, 2], [share("2500m")]));
    // Up above 3 x 2 x 1.1, and down once one pod is enough.
    const next = { scaleUpAt: { value: 6.601, replicas: 3 }, scaleDownAt: { value: 3, replicas: 1 } };
    expect(explained).toMatchObject({ proposed: 2, accountedFor: true, metrics: [{ total: 5, perPod: 2.5, ...next }] });
  });

  const flatSpec = [{ type: "External", external: { metricName: "depth", targetAverageValue: "40" } }];
  const flatStatus = [
    { type: "External", external: { metricName: "depth", currentValue: "0", currentAverageValue: "18556m" } },
  ];
  const held = [condition("AbleToScale", "True", "ScaleDownStabilized")];
  const annotations = Object.fromEntries(
    Object.entries({ metrics: flatSpec, "current-metrics": flatStatus, conditions: held }).map(([key, value]) => [
      `autoscaling.alpha.kubernetes.io/${key}`,
      JSON.stringify(value),
    ]),
  );
  test.each([
    ["autoscaling/v2beta1", dump({ metrics: flatSpec }, [9, 9], flatStatus, ...held)],
    [
      "autoscaling/v1",
      {
        ...withMetadata(hpa({ metrics: undefined }), { annotations }),
        status: { currentReplicas: 9, desiredReplicas: 9 },
      },
    ],
  ])("18556m against 40 is 46% of the target, and will shrink: %s", (apiVersion, object) => {
    const explained = explain({ ...object, apiVersion });
    expect(explained).toMatchObject({ proposed: 5, accountedFor: true, metrics: [{ perPod: 18.556, total: 167 }] });
    expect(textOf(explained)).toMatch(/5m scale-down window.*goes to 5.*currentValue: 0, .* does not use.*46\.4%/s);
  });

  test("23m on 5 replicas against 0.001 proposes about 115, and is held at 5", () => {
    const limited = condition("ScalingLimited", "True", "TooManyReplicas");
    const explained = explain(
      dump({ maxReplicas: 5, metrics: [averageValue(0.001)] }, [5, 5], [share("23m")], limited),
    );
    expect(explained).toMatchObject({ proposed: 115, expectedReplicas: 5, metrics: [{ scaleUpAt: null }] });
    expect(textOf(explained)).toMatch(/maxReplicas is 5.*between 111 and 115/s);
  });

  const failed = condition("ScalingActive", "False", "FailedGetExternalMetric");
  test.each([[null], [[{ type: "" }]], [[share("500")]]])(
    "a failed metric stays at 1, whatever is left in the status: %j",
    (left) => {
      const explained = explain(dump({}, [1, 0], left, failed));
      expect(explained).toMatchObject({
        proposed: null,
        expectedReplicas: 1,
        nextFromReplicas: 1,
        metrics: [{ total: null }],
      });
      expect(explained.summary).toMatch(/^Stayed at 1.*FailedGetExternalMetric.*not mean that the HPA wants 0 pods/);
    },
  );

  test("CPU proposes 1 and a second metric fails: stays at 3", () => {
    const metrics = [averageValue(10), utilization("cpu", 60)];
    const explained = explain(dump({ metrics }, [3, 3], [{ type: "" }, percent("cpu", 10)], failed));
    expect(explained).toMatchObject({
      proposed: 1,
      expectedReplicas: 3,
      summary: expect.stringContaining("depth failed"),
    });
  });

  test("25 pods at 28% against 50% give 15, by floating point", () => {
    const explained = explain(dump({ metrics: [utilization("cpu", 50)] }, [25, 15], [percent("cpu", 28)]));
    expect(explained.proposed).toBe(15);
    expect(textOf(explained)).toContain("14.000000000000002 in floating point");
  });

  test("memory at 87% against 80% holds at 48, and 89% gives 54; 68% holds at 4", () => {
    const at = (pods, level) =>
      explain(dump({ metrics: [utilization("memory", 80)] }, [pods, pods], [percent("memory", level)]));
    expect(at(48, 87)).toMatchObject({ proposed: 48, metrics: [{ scaleUpAt: { value: 89, replicas: 54 } }] });
    expect(at(4, 68)).toMatchObject({ proposed: 4, metrics: [{ scaleDownAt: { value: 60, replicas: 3 } }] });
  });

  test("KEDA's 3047620m on 63 pods is 192,000, and stays at 63", () => {
    const explained = explain(dump({ metrics: [averageValue("3k")] }, [63, 63], [share("3047620m")]));
    expect(explained).toMatchObject({ proposed: 63, metrics: [{ total: 192_000 }] });
  });

  test("a Value of 5 against 6 sticks at 5", () => {
    const current = { type: "External", external: { metric: { name: "depth" }, current: { value: "5" } } };
    const explained = explain(dump({ metrics: [external("depth", { type: "Value", value: 6 })] }, [5, 5], [current]));
    expect(explained).toMatchObject({
      proposed: 5,
      metrics: [{ total: 5, perPod: null, scaleDownAt: { value: 4.8 } }],
    });
  });

  test("the share is of currentReplicas, and the next change starts from desiredReplicas", () => {
    const explained = explain(dump({ metrics: [averageValue(100)] }, [4, 8], [share("194500m")]));
    expect(explained).toMatchObject({
      accountedFor: true,
      nextFromReplicas: 8,
      metrics: [{ total: 778, scaleDownAt: { value: 700 } }],
    });
    expect(textOf(explained)).toContain("calculated for 4");
  });

  test("a count that the status does not lead to is called unexplained", () => {
    const ready = condition("AbleToScale", "True", "ReadyForNewScale");
    expect(explain(dump({}, [4, 4], [share("30")], ready))).toMatchObject({ expectedReplicas: 8, accountedFor: false });
  });

  test("so is a limit that the conditions deny", () => {
    const free = [
      condition("AbleToScale", "True", "ReadyForNewScale"),
      condition("ScalingLimited", "False", "DesiredWithinRange"),
    ];
    const explained = explain(dump({ maxReplicas: 4 }, [4, 4], [share("30")], ...free));
    expect(explained).toMatchObject({ expectedReplicas: 4, accountedFor: false });
  });

  test("two series of one name are told apart by their selectors", () => {
    const of = (entry, queue) => {
      entry.external.metric.selector = { matchLabels: { queue } };
      return entry;
    };
    const metrics = [of(averageValue(10), "a"), of(averageValue(10), "b")];
    expect(explain(dump({ metrics }, [2, 4], [of(share("20"), "b")])).metrics).toMatchObject([
      { total: null },
      { total: 40 },
    ]);
  });

  test("v1's CPU percentage, a List, and objects with no status", () => {
    const v1 = { ...hpa({ metrics: undefined, targetCPUUtilizationPercentage: 50 }), apiVersion: "autoscaling/v1" };
    const status = { currentReplicas: 2, desiredReplicas: 4, currentCPUUtilizationPercentage: 100 };
    expect(explainAll({ kind: "List", items: [{ ...v1, status }, hpa({}, "new")] })).toMatchObject([{ proposed: 4 }]);
    expect(() => explain({ ...v1, status: { currentReplicas: 0, desiredReplicas: 0 } })).toThrow("has no status");
    expect(() => explain(scaledObject())).toThrow("kubectl get hpa keda-hpa-app");
  });
});

describe("a scenario", () => {
  const replay = {
    manifests: [hpa()],
    duration: "20m",
    cluster: { phases: "aligned" },
    initialReplicas: 8,
    metrics: { depth: { replay: { points: { "0s": 80, "5m": 20 } } } },
  };
  const at = (data, time) => {
    const scenario = loadScenario(data);
    return explainSyncs(scenario, simulate(scenario), secondsAt(time, scenario))[0];
  };

  test("walks through the last sync at or before the time", () => {
    const explained = at(replay, "6m10s");
    // The last proposal of 8 is made at 4m45s, and leaves the window 5m later.
    expect(explained).toMatchObject({
      seconds: 360,
      proposed: 2,
      stabilized: 8,
      desiredReplicas: 8,
      nextChange: { seconds: 585, to: 2 },
    });
    expect(syncLines(explained).join("\n")).toContain("made at 4m45s, and keeps it until 9m45s");
  });

  test("takes a date, and refuses a time outside the run", () => {
    expect(at({ ...replay, start: "2026-03-02T09:00:00Z" }, "2026-03-02T10:06:00+01:00").seconds).toBe(360);
    for (const time of ["21m", "-1s", "noon", "2026-03-02T09:06:00Z"]) expect(() => at(replay, time)).toThrow("--at");
  });

  test("shows what KEDA did", () => {
    const metrics = { "aws-sqs-queue": { replay: { points: { "0s": 5, "1m": 0 } } } };
    const explained = at({ manifests: [scaledObject()], duration: "1h", metrics }, "50m");
    expect(explained).toMatchObject({
      desiredReplicas: 0,
      marks: [{ by: "keda", text: expect.stringContaining("from 1 to 0") }],
    });
  });

  test("takes --set on the command line, and needs --at", () => {
    const cwd = folderWith({ "s.yaml": replay });
    const { stdout } = cli(
      ["explain", "s.yaml", "--at", "0", "--set", "hpa.target=8", "--set", "cluster=null", "--json"],
      { cwd },
    );
    expect(JSON.parse(stdout).autoscalers[0].desiredReplicas).toBe(10);
    expect(cli(["explain", "s.yaml"], { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining("--at") });
  });
});

test.each([
  ["18556m", 18.556],
  ["1.5Gi", 1_610_612_736],
  ["1k", 1000],
  ["1e3", 1000],
  ["17445521n", 0.018],
  ["1K", undefined],
])("the quantity %s is %s", (text, value) => {
  expect(explainQuantity(text)?.value).toBe(value);
});

test("the command reads a quantity, and a dump from standard input", () => {
  expect(cli(["explain", "18556m", "--replicas", "9"]).stdout).toMatch(/18\.556.*the total is 167/);
  const input = stringify(dump({}, [2, 2], [share("10")]));
  expect(cli(["explain", "-"], { input })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("the total is 20"),
  });
  expect(cli(["explain", "-", "--seed", "2"], { input }).status).toBe(2);
});
