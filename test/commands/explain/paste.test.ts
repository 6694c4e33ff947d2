import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { explainDumps } from "../../../src/commands/explain/dump.js";
import { dumpLines } from "../../../src/commands/explain/text.js";
import { readPaste, viewOf } from "../../../src/input/kubectl/paste.js";
import { Problems } from "../../../src/messages/problems.js";
import { DEFAULT_CONTROLLER } from "../../../src/models/hpa/spec.js";
import { objectsOf } from "../../lint/support.js";
import { averageValue, cli, deployment, folderWith, hpa, utilization } from "../../support/index.js";

function explainAll(text, options = {}) {
  const problems = new Problems();
  return explainDumps(readPaste({ name: "paste.txt", text }, problems), DEFAULT_CONTROLLER, problems, options);
}
const explain = (text, options = {}) => explainAll(text, options)[0];
const explainObjects = (...documents) =>
  explainDumps(viewOf(objectsOf(...documents)), DEFAULT_CONTROLLER, new Problems())[0];
const lines = (...all) => all.join("\n");

const CPU = "resource cpu on pods  (as a percentage of request)";
const described = (metric, current, desired, ...rest) =>
  lines(
    "Name:                 shop",
    "Namespace:            default",
    "Labels:               <none>",
    "Reference:            Deployment/shop",
    "Metrics:              ( current / target )",
    `  ${metric}`,
    "Min replicas:         1",
    "Max replicas:         8",
    `Deployment pods:      ${current} current / ${desired} desired`,
    ...rest,
  );
const MEMORY = described(
  "resource memory on pods  (as a percentage of request):  52% (545259520) / 70%",
  3,
  3,
  "Events:  <none>",
);
const HEADER = "NAME   REFERENCE   TARGETS   MINPODS   MAXPODS   REPLICAS   AGE";

describe("kubectl describe hpa", () => {
  test.each([
    ["as it is printed", MEMORY],
    ["as the comments of a script", MEMORY.replace(/^/gm, "# ")],
    ["indented, with Windows line ends", MEMORY.replace(/^/gm, "    ").replaceAll("\n", "\r\n")],
    ["quoted", MEMORY.replace(/^/gm, "> ")],
    [
      "in a chat message",
      `Why is this at 3?\n\`\`\`console\nme@box:~$ kubectl describe hpa shop\n${MEMORY}\`\`\`\nThanks!`,
    ],
    ["with its spaces lost", MEMORY.replace(/ +/g, " ").replace(/^ /gm, "")],
    ["with no-break spaces and empty lines", MEMORY.replaceAll("  ", "\u00a0 ").replaceAll("\n", "\n\n")],
    ["on one line", MEMORY.replaceAll("\n", " ")],
    ["wrapped", MEMORY.replace("  52%", "\n52%")],
    ["without its start", `$ kubectl describe hpa shop | tail\n${MEMORY.slice(MEMORY.indexOf("Metrics"))}`],
  ])("%s", (_, text) => {
    // 52 / 70 x 3 is 2.23. Two pods are enough at 70 x 2 / 3, which is 46.7.
    expect(explainAll(text)).toMatchObject([
      {
        name: "shop",
        proposed: 3,
        desiredReplicas: 3,
        accountedFor: true,
        metrics: [{ name: "memory", scaleDownAt: { value: 46, replicas: 2 } }],
      },
    ]);
  });

  test.each([
    ['"s0-rabbitmq-orders" (target average value):  7500m / 5', { type: "External", total: 15 }],
    ['"queue" (target value):  9 / 6', { type: "External", targetType: "Value" }],
    ['"requests" on pods:  1500m / 1', { type: "Pods", perPod: 1.5 }],
    ['"hits" on Ingress/main (target value):  3k / 2k', { type: "Object", total: 3000 }],
    ['"hits" on Ingress/main (target average value):  15 / 10', { type: "Object", total: 30 }],
    ["resource memory on pods:  314572800 / 200Mi", { type: "Resource", targetType: "AverageValue" }],
    [
      'resource cpu of container "app" on pods  (as a percentage of request):  75% (150m) / 50%',
      { type: "ContainerResource" },
    ],
    ["Target CPU utilization:\t50%\nCurrent CPU utilization:\t75%", { name: "cpu" }],
  ])("%j is 1.5 times its target, so 2 pods become 3", (metric, expected) => {
    expect(explain(described(metric, 2, 3))).toMatchObject({ proposed: 3, accountedFor: true, metrics: [expected] });
  });

  test("reads the behavior, the conditions and the events", () => {
    const behavior = lines(
      "Behavior:",
      "  Scale Down:",
      "    Stabilization Window: 600 seconds",
      "    Select Policy: Max",
      "    Policies:",
      "      - Type: Pods  Value: 1  Period: 60 seconds",
      "Deployment pods:",
    );
    const explained = explain(
      described(
        `${CPU}:  10% (25m) / 50%`,
        6,
        6,
        "Conditions:",
        "  Type         Status  Reason               Message",
        "  AbleToScale  True    ScaleDownStabilized  recent recommendations were higher than current one",
        "Events:",
        "  Normal  SuccessfulRescale  4m2s (x3 over 2h)  horizontal-pod-autoscaler  New size: 6; reason: cpu above target",
      ).replace("Deployment pods:", behavior),
    );
    expect(explained).toMatchObject({
      proposed: 2,
      expectedReplicas: 5,
      accountedFor: true,
      events: [{ age: "4m2s", count: 3 }],
    });
    expect(explained.summary).toContain("10m scale-down window");
  });

  const failure = "failed to get cpu utilization: missing request for cpu in container istio-proxy of Pod shop-1";
  test.each([
    `  ScalingActive  False  FailedGetResourceMetric  the HPA was unable to compute the replica count: ${failure}`,
    `  Warning  FailedGetResourceMetric  3s (x8 over 2m)  horizontal-pod-autoscaler  ${failure}`,
    `  2m  3s  8  horizontal-pod-autoscaler  Warning  FailedGetResourceMetric  ${failure}`,
    `3s  Warning  FailedGetResourceMetric  horizontalpodautoscaler/shop  ${failure}`,
  ])("names the cause of a failure, even from one line: %s", (line) => {
    for (const text of [described(`${CPU}:  <unknown> / 50%`, 2, 0, line), line])
      expect(explain(text).summary).toContain("The container istio-proxy has no cpu request");
  });

  test("one that is cut before the count gives the ratio, and takes the count from elsewhere", () => {
    const cut = MEMORY.slice(0, MEMORY.indexOf("Deployment pods"));
    expect(explain(cut)).toMatchObject({
      currentReplicas: null,
      proposed: null,
      summary: expect.stringMatching(/74\.3%.*--replicas/),
    });
    expect(explain(cut, { replicas: 7 }).proposed).toBe(6);
    expect(explainAll(lines(HEADER, "shop Deployment/shop 52%/70% 1 8 7 9d", cut))).toMatchObject([
      { source: "describe", proposed: 6 },
    ]);
  });

  test("several are explained one by one", () => {
    expect(explainAll(`${MEMORY}\n\n${MEMORY.replaceAll("shop", "cart")}`).map(({ name }) => name)).toEqual([
      "shop",
      "cart",
    ]);
  });
});

describe("kubectl get hpa", () => {
  test.each([
    "shop   Deployment/shop   cpu: 90%/60%   1   8   2   9d",
    "shop   Deployment/shop   90% / 60%   1   8   2   9d   <- stuck here",
    "prod   shop   Deployment/shop   90%/60%, 10%/80%   1   8   2   9d",
    "horizontalpodautoscaler.autoscaling/shop   Deployment/shop   7500m/5 (avg)   1   8   2   9d   app=shop",
    "shop   StatefulSet/shop   300Mi/200Mi   <unset>   8   2",
  ])("%s asks for 3", (row) => {
    const explained = explain(row);
    expect(explained).toMatchObject({
      name: "shop",
      source: "get",
      currentReplicas: 2,
      desiredReplicas: null,
      proposed: 3,
    });
    expect(explained.summary).toMatch(/should go to 3.*does not show what the HPA chose/);
  });

  test("a watch is explained at its last row, and each namespace by itself", () => {
    const text = lines(
      `NAMESPACE ${HEADER}`,
      "a shop Deployment/shop 90%/60% 1 8 2 9d",
      "b shop Deployment/shop 60%/60% 1 8 5 9d",
      "a shop Deployment/shop 20%/60% 1 8 3 9d",
    );
    expect(explainAll(text)).toMatchObject([
      { namespace: "b", proposed: 5 },
      { namespace: "a", proposed: 1, rows: [{ replicas: 2 }, { replicas: 3 }] },
    ]);
    expect(explainAll(text, { target: "a/shop" })).toHaveLength(1);
  });

  test("says that metrics are hidden", () => {
    const explained = explain("shop Deployment/shop cpu: 60%/60%, memory: 1%/80% + 2 more... 1 8 2 9d");
    expect(dumpLines(explained).join("\n")).toContain("2 more metrics");
  });

  test("the oldest layout has no count", () => {
    expect(explain("shop Deployment/shop/scale 50% 305% 1 10 3m", { replicas: 1 }).proposed).toBe(7);
  });

  test("a manifest beside a row gives its behavior and its metric's name", () => {
    const manifest = hpa({ metrics: [averageValue(5)], behavior: { scaleDown: { selectPolicy: "Disabled" } } });
    const text = lines("My HPA:", "```yaml", stringify(manifest), "```", "app Deployment/app 1/5 (avg) 1 10 6 9d");
    expect(explainAll(text)).toMatchObject([{ proposed: 2, expectedReplicas: 6, metrics: [{ name: "depth" }] }]);
  });
});

describe("pods and workloads", () => {
  const stuck = described(`${CPU}:  95% (237m) / 60%`, 3, 3);
  const pods = (...states) => states.map((state, index) => `shop-7d9c8b6f5d-x2k9${index}  ${state}  0  5m`).join("\n");

  test("a pending pod explains why 95% against 60% stays at 3", () => {
    expect(explain(stuck).accountedFor).toBe(false);
    // With the third pod as idle, the average is 63%, which is within the tolerance.
    const explained = explain(
      lines(stuck, pods("1/1 Running", "1/1 Running", "0/1 Pending"), "shop-db-0 1/1 Running 0 5m"),
    );
    expect(explained).toMatchObject({ proposed: 3, accountedFor: true, pods: { ready: 2, pending: 1, foreign: [] } });
  });

  test("so does a pod that `kubectl top` does not list", () => {
    const top = "shop-7d9c8b6f5d-x2k90 237m 80Mi\nshop-7d9c8b6f5d-x2k91 237m 80Mi";
    expect(explain(lines(stuck, pods("1/1 Running", "1/1 Running", "1/1 Running"), top))).toMatchObject({
      accountedFor: true,
      pods: { withoutSample: 1 },
    });
  });

  test("pods that have changed since the sync do not spoil an answer that fits", () => {
    const text = lines(
      described(`${CPU}:  120% / 60%`, 2, 4),
      pods("1/1 Running", "1/1 Running", "1/1 Running", "1/1 Running"),
    );
    expect(explain(text)).toMatchObject({ proposed: 4, accountedFor: true });
  });

  const live = (currentReplicas, desiredReplicas, averageUtilization) => ({
    ...hpa({ metrics: [utilization("cpu", 60)] }),
    status: {
      currentReplicas,
      desiredReplicas,
      currentMetrics: [{ type: "Resource", resource: { name: "cpu", current: { averageUtilization } } }],
    },
  });
  test("an overlapping selector is named as the likely cause", () => {
    const canary = { ...deployment(), metadata: { name: "app-canary" } };
    const explained = explainObjects(live(3, 3, 95), deployment(), canary);
    expect(explained.summary).toMatch(/likely cause.*Deployment app-canary/);
    expect(explained.findings).toMatchObject([{ code: "selector-overlap" }]);
  });

  test("the selected pods of another workload count", () => {
    const pod = (name) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, labels: { app: "app" }, ownerReferences: [{ kind: "ReplicaSet" }] },
      status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
    });
    const all = ["app-7d9c8b6f5d-x2k9b", "app-7d9c8b6f5d-x2k9c", "app-canary-5f6d8c7b9-q8w7z"].map(pod);
    expect(explainObjects(live(2, 4, 80), deployment(), ...all)).toMatchObject({
      proposed: 4,
      accountedFor: true,
      pods: { foreign: [all[2].metadata.name] },
    });
  });

  test("a pod shows an injected sidecar with no request", () => {
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "x", ownerReferences: [{ kind: "ReplicaSet", name: "app-7d9c8b6f5d" }] },
      spec: { containers: [...deployment().spec.template.spec.containers, { name: "proxy" }] },
      status: { phase: "Running" },
    };
    expect(explainObjects(live(1, 0, undefined), pod).summary).toMatch(/In the pod x, .*proxy has no cpu request/);
  });

  test("a described Deployment shows the container with no request", () => {
    const workload = lines(
      "Name: shop",
      "Namespace: default",
      "Selector: app=shop",
      "Replicas: 2 desired | 2 updated | 2 total | 2 available | 0 unavailable",
      "StrategyType: RollingUpdate",
      "Pod Template:\n  Labels: app=shop\n  Containers:",
      "   main:\n    Image: shop\n    Requests:\n      cpu: 250m",
      "   logs:\n    Image: logs\n    Mounts: <none>\n  Volumes: <none>",
    );
    expect(explain(lines(workload, "shop Deployment/shop cpu: <unknown>/60% 1 8 2 9d")).summary).toMatch(
      /logs has no cpu request/,
    );
  });

  test("described pods are read as their manifests are", () => {
    const pod = (suffix, status, ready) =>
      `Name: shop-7d9c8b6f5d-${suffix}\nNamespace: default\nNode: a/10.0.0.1\nLabels: app=shop\nStatus: ${status}\nControlled By: ReplicaSet/shop-7d9c8b6f5d\n` +
      `Containers:\n  main:\n    Image: shop\n    Requests:\n      cpu: 250m\nConditions:\n  Ready ${ready}`;
    const text = lines(
      stuck,
      pod("x2k9b", "Running", "True"),
      pod("x2k9c", "Running", "True"),
      pod("x2k9d", "Running", "False"),
    );
    expect(explainAll(text)).toMatchObject([{ accountedFor: true, pods: { ready: 2, unready: 1 }, findings: [] }]);
  });

  test("a manifest beside a dump of the same HPA, and comments, add nothing", () => {
    const text = lines(
      "# horizontal-pod-autoscaler says: Warning FailedGetScale at times",
      "$ kubectl get hpa -o json",
      JSON.stringify(live(2, 2, 60)),
      "",
      "$ kubectl get hpa -o yaml",
      stringify(hpa()),
    );
    expect(explainAll(text)).toMatchObject([{ source: "object", proposed: 2, events: [] }]);
  });

  test("the command takes several files", () => {
    const cwd = folderWith({ "pods.txt": pods("1/1 Running", "1/1 Running", "0/1 Pending") });
    expect(cli(["explain", "-", "pods.txt"], { cwd, input: stuck })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("2 ready, 1 pending"),
    });
  });
});

test("an HPA that did not scale to 0 itself is off, and no metric starts it", () => {
  const conditions = [{ type: "ScalingActive", status: "False", reason: "ScalingDisabled" }];
  const explained = explainObjects({ ...hpa({ minReplicas: 0 }), status: { desiredReplicas: 0, conditions } });
  expect(explained.summary).toMatch(/off until someone raises the count/);
  expect(explained.metrics).toMatchObject([{ scaleUpAt: null }]);
});

test("a manifest's comment is not taken for kubectl's output", () => {
  const text = `# Max replicas: 20\n${stringify(hpa())}`;
  expect(readPaste({ name: "hpa.yaml", text }, new Problems())).toBeUndefined();
});
