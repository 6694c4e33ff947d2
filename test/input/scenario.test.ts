import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { loadScenario } from "../../src/index.js";
import { averageValue, deployment, folderWith, hpa, refusal, run } from "../support/index.js";

const base = { manifests: [hpa()], duration: "10m", metrics: { depth: { replay: [{ constant: 50 }] } } };
const closed = { ...base, load: 1, work: { time: "1s" } };
const withManifest = (text, more = {}) =>
  join(folderWith({ "k8s.yaml": text, "s.yaml": { ...base, manifests: ["k8s.yaml"], ...more } }), "s.yaml");
const inputOf = (scenario, key) => scenario.inputs.find((input) => input.key === key);

describe("bad input", () => {
  test("gives every problem at once, each with its line and its mend", () => {
    const scenario = "manifests: [k8s.yaml]\nduration: soon\npods:\n  startupp: 30s\n  onSigterm: drian\n";
    const folder = folderWith({ "s.yaml": scenario, "k8s.yaml": hpa({ maxReplicas: "ten" }) });
    const problems = refusal(join(folder, "s.yaml"));
    expect(problems.map(({ at }) => at.excerpt.trim()).sort()).toEqual([
      "duration: soon",
      "maxReplicas: ten",
      "onSigterm: drian",
      "startupp: 30s",
    ]);
    expect(problems.find(({ code }) => code === "unknown-key")).toMatchObject({
      hint: 'Did you mean "startup"?',
      at: { line: 4, column: 3 },
    });
    expect(problems.every(({ hint }) => hint)).toBe(true);
  });

  test("one bad section does not hide the others' problems, nor cause false ones", () => {
    const codesOf = (change) => refusal({ ...base, ...change }).map(({ code }) => code);
    expect(codesOf({ pods: { startupp: 1 }, metrics: { depth: { replay: { file: "absent.csv" } } } })).toEqual([
      "unknown-key",
      "unreadable-file",
    ]);
    expect(codesOf({ seed: -1, metrics: {} })).toEqual(["invalid-value", "missing-source"]);
    expect(codesOf({ metrics: undefined, metric: base.metrics })).toEqual(["unknown-key"]);
    expect(codesOf({ events: [{ at: 0, setReplica: 1 }] })).toEqual(["unknown-key"]);
  });

  test.each([
    [{ metrics: {} }, "The metric depth has no source"],
    [{ duration: undefined }, "needs a `duration`"],
    [{ load: 1 }, "how long one message takes"],
    [{ version: 3 }, "version must be 1 or 2"],
    [{ name: "../up" }, "cannot be a scenario's name"],
    [{ name: ".." }, "cannot be a scenario's name"],
    [{ targets: ["ap"] }, "no autoscaler or workload named ap"],
    [{ manifests: [hpa({}, "a"), hpa({}, "b")] }, "hold 2 autoscalers: a, b"],
    [{ manifests: [deployment()] }, "hold no autoscaler"],
    [{ manifests: [{ apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob", metadata: { name: "j" } }] }, "ScaledJob"],
    [{ metrics: { depth: { replay: [{ constant: 1, step: { at: 0, value: 1 } }] } } }, "has both constant and step"],
    [{ metrics: { depth: { replay: [{ sine: { mean: 1, amplitude: 1 } }] } } }, "sine.period is required"],
    [{ metrics: { depth: { replay: [{ burst: { at: 0, count: 1 } }] } } }, "only a load"],
    [{ metrics: { depth: { replay: [{ file: "absent.csv" }] } } }, "there is no such file"],
    [{ metrics: { depth: { replay: 1, via: "datadogg" } } }, 'cannot be "datadogg"'],
    [{ metrics: { depth: { replay: 1, via: { dealy: 1 } } } }, '"dealy" is not a key'],
    [{ metrics: { depth: { measure: "visible" } } }, "needs a closed loop"],
    [{ pods: { startup: { lognormal: { mean: "1s" } } } }, "cv is required"],
    [{ pods: { startup: "fast" } }, "must be a duration"],
    [{ timezone: "Mars/Olympus" }, "not a time zone"],
    [{ ...closed, queue: {}, service: {} }, "not both"],
  ])("%j is refused", (change, message) => {
    expect(
      refusal({ ...base, ...change })
        .map((problem) => problem.message)
        .join("\n"),
    ).toContain(message);
  });

  test.each([
    [{ duration: "3000d" }, "would last"],
    [{ duration: "700d", cluster: { syncPeriod: "1s" } }, "syncs"],
    [{ ...closed, load: 1e9, engine: "exact" }, "messages"],
    [{ ...closed, engine: "exact", load: [{ burst: { at: 0, count: 1e9 } }] }, "waiting at once"],
    [{ manifests: [hpa({ minReplicas: 1e6, maxReplicas: 1e6 })] }, "initial pods"],
  ])("%j is past a limit", (change, message) => {
    expect(refusal({ ...base, ...change })).toMatchObject([
      { code: "limit", message: expect.stringContaining(message) },
    ]);
  });

  test("a run that outgrows the limit on pods stops", () => {
    const scenario = { ...base, manifests: [hpa({ maxReplicas: 1e9 })], metrics: { depth: { replay: 1e12 } } };
    expect(() => run(scenario)).toThrow(/limit of 20,?000 pods/);
  });

  const bomb = [
    "a0: &a0 [x, x]",
    ...Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`),
  ].join("\n");
  test.each([
    ["aliases", bomb, "limit"],
    ["nesting", `a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, "limit"],
    ["a cycle", "a: &a { b: *a }", "invalid-yaml"],
    ["a repeated key", "kind: A\nkind: B\n", "invalid-yaml"],
    ["a gzip bomb", gzipSync(Buffer.alloc(257 * 2 ** 20), { level: 1 }), "limit"],
    ["a Helm condition", `{{- if .Values.enabled }}\n${stringify(hpa())}{{- end }}\n`, "helm-template"],
    [
      "a lone Helm value",
      stringify(hpa()).replace("maxReplicas: 10", "maxReplicas: {{ .Values.max }}"),
      "helm-template",
    ],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is envsubst's syntax
    ["a placeholder in a limit", stringify(hpa({ maxReplicas: "${MAX}" })), "placeholder"],
  ])("a manifest with %s", (_, text, code) => {
    expect(refusal(withManifest(text)).map((problem) => problem.code)).toEqual([code]);
  });

  test.each([
    "kind: Secret\nstringData:\n  password: hunter2: [\n",
    "stringData:\n  password: *hunter2\nkind: Secret\n",
    JSON.stringify({ kind: "List", items: [{ kind: "Secret", data: { a: "hunter2" } }, hpa({ maxReplicas: 0 })] }),
  ])("never shows a Secret's contents", (text) => {
    expect(JSON.stringify(refusal(withManifest(text)))).not.toContain("hunter2");
  });
});

describe("manifests as people have them", () => {
  const plain = stringify(hpa({ maxReplicas: 7 }));
  const { apiVersion: _, kind, ...bare } = hpa({ maxReplicas: 7 });
  test.each([
    ["many documents", `--- \n# Source: x\n---\nkind: Secret\n---\n${plain}---\n`],
    ["a BOM and CRLF", `\ufeff${plain.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${plain}`, "utf16le")],
    ["a List", stringify({ items: [hpa({ maxReplicas: 7 })], kind: "List" })],
    [
      "a typed list in JSON with tabs",
      JSON.stringify({ apiVersion: "autoscaling/v2", kind: `${kind}List`, items: [bare] }, null, "\t"),
    ],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is envsubst's syntax
    ["a placeholder that does not matter", plain.replace("metadata:", "metadata:\n  namespace: ${NS}")],
  ])("%s", (_, text) => {
    expect(loadScenario(withManifest(text)).targets[0].policy.hpa.maxReplicas).toBe(7);
  });

  test("initial replicas come from the scenario, the status, the workload, or the minimum", () => {
    const dump = { ...hpa({ minReplicas: 2 }), status: { currentReplicas: 5, desiredReplicas: 5 } };
    const initial = (manifests, more) => loadScenario({ ...base, manifests, ...more }).targets[0].initialReplicas;
    const workload = deployment({}, { replicas: 3 });
    expect([
      initial([dump, workload], { initialReplicas: 9 }),
      initial([dump, workload]),
      initial([hpa(), workload]),
      initial([hpa({ minReplicas: 2 })]),
    ]).toEqual([9, 5, 3, 2]);
  });

  test("each input is listed with its origin, and guesses are marked", () => {
    const containers = [{ name: "app", lifecycle: { preStop: { exec: { command: ["/bin/sh", "-c", "sleep 15"] } } } }];
    const manifests = [hpa(), deployment({ terminationGracePeriodSeconds: 90, containers })];
    const scenario = loadScenario({ ...base, manifests }, { set: { "pods.shutdown": "5s", "hpa.maxReplicas": 20 } });
    expect(
      ["pods.gracePeriod", "pods.preStop", "pods.startup", "pods.shutdown", "hpa.maxReplicas", "duration"].map((key) =>
        inputOf(scenario, key),
      ),
    ).toMatchObject([
      { value: "1m30s", origin: "manifest" },
      { value: "15s", origin: "manifest" },
      { value: "30s", origin: "default", guess: true },
      { value: "5s", origin: "flag" },
      { value: "20", origin: "flag" },
      { value: "10m", origin: "scenario" },
    ]);
  });

  test("a key that the API server drops is warned of, and has no effect", () => {
    const { warnings, targets } = loadScenario({
      ...base,
      manifests: [hpa({ behavior: { scaleDown: { stabilizationWindowSecond: 30 } } })],
    });
    expect(warnings).toMatchObject([{ code: "dropped-field", hint: 'Did you mean "stabilizationWindowSeconds"?' }]);
    expect(targets[0].policy.hpa.behavior.scaleDown.stabilizationWindowSeconds).toBeUndefined();
  });

  test("an unquoted 1.30 is 1.30", () => {
    const folder = folderWith({ "s.yaml": `${stringify(base)}cluster: { version: 1.30 }\n` });
    expect(loadScenario(join(folder, "s.yaml")).cluster.minor).toBe(30);
  });
});

describe("settings", () => {
  const old = (apiVersion, spec, annotations) => ({
    ...hpa({ metrics: undefined, ...spec }),
    apiVersion,
    metadata: { name: "app", annotations },
  });
  const flat = [{ type: "External", external: { metricName: "depth", targetAverageValue: 10 } }];
  test.each([
    ["v2", hpa()],
    ["v2beta1", old("autoscaling/v2beta1", { metrics: flat })],
    ["v1", old("autoscaling/v1", {}, { "autoscaling.alpha.kubernetes.io/metrics": JSON.stringify(flat) })],
  ])("hpa. keys reach a manifest in %s", (_, manifest) => {
    const set = {
      "hpa.minReplicas": 20,
      "hpa.maxReplicas": 30,
      "hpa.target": 2.5,
      "hpa.behavior.scaleDown.stabilizationWindowSeconds": 60,
    };
    expect(loadScenario({ ...base, manifests: [manifest] }, { set }).targets[0].policy.hpa).toMatchObject({
      minReplicas: 20,
      maxReplicas: 30,
      metrics: [{ targetMilli: 2500 }],
      behavior: { scaleDown: { stabilizationWindowSeconds: 60 }, scaleUp: { selectPolicy: "Max" } },
    });
  });

  test("with several metrics the target must be named, in quotes if it has dots", () => {
    const scenario = {
      ...base,
      manifests: [hpa({ metrics: [averageValue(10), averageValue(10, "a.b")] })],
      metrics: { ...base.metrics, "a.b": { replay: 1, via: "datadog" } },
    };
    expect(refusal(scenario, { "hpa.target": 5 })[0].hint).toContain('hpa.target["a.b"]');
    const [{ policy, sources }] = loadScenario(scenario, {
      set: { 'hpa.target["a.b"]': 5, 'metrics["a.b"].via.maxAge': "15m" },
    }).targets;
    expect(policy.hpa.metrics.map(({ targetMilli }) => targetMilli)).toEqual([10_000, 5000]);
    expect(sources[1].pipeline).toMatchObject({ periodSeconds: 30, maxAgeSeconds: 900 });
  });

  test.each([
    "hpa.maxReplica",
    "hpa.behavior.scaleDown.window",
    "pod.startup",
    "manifests[4].kind",
    "__proto__.polluted",
  ])("%s is refused", (key) => {
    expect(refusal(base, { [key]: 1 })[0]).toMatchObject({ code: "unknown-key", at: { file: "--set" } });
    expect({}.polluted).toBeUndefined();
  });
});
