// Folders as real repositories have them.
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { readObjects } from "../../src/input/manifest/read.js";
import { lintManifests } from "../../src/lint/lint.js";
import { Problems } from "../../src/messages/problems.js";
import { cli, deployment, folderWith, hpa, utilization } from "../support/index.js";
import { cron, scaledObject, withMetadata } from "./support.js";

const cpu = (name = "app") => withMetadata(hpa({ metrics: [utilization("cpu", 60)] }), { name });
const noRequests = deployment({ containers: [{ name: "app" }] });
const patch = (kind, spec) => ({ kind, metadata: { name: "app" }, spec });
const text = (...objects) => objects.map((object) => stringify(object)).join("---\n");
const withMax = (value) => text(hpa({}, "other")).replace("maxReplicas: 10", `maxReplicas: ${value}`);
const CHART = "apiVersion: v2\nname: chart\nversion: 0.1.0\n";

/** Lints a folder with these files. Paths in what it returns are relative to the folder. */
function lintFolder(files, ...paths) {
  const folder = folderWith(files);
  const problems = new Problems();
  const objects = readObjects(paths.length > 0 ? paths.map((path) => join(folder, path)) : [folder], problems);
  const report = problems.errors.length === 0 ? lintManifests(objects) : undefined;
  return {
    errors: problems.errors.map(({ code }) => code),
    findings: report?.findings.map(({ code }) => code),
    checked: report?.checked.map(({ name }) => name),
    skipped: problems.all.flatMap(({ files = [] }) => files.map((file) => relative(folder, file))),
    said: [...problems.all, ...(report?.skipped ?? [])].map(({ message }) => message.replaceAll(`${folder}/`, "")),
  };
}

describe("a file that has to be rendered", () => {
  const template = {
    apiVersion: "template.openshift.io/v1",
    kind: "Template",
    objects: [hpa({ maxReplicas: "$TOP" })],
  };
  const cases = [
    ["c/templates/hpa.yaml", withMax("{{ .Values.max }}"), "helm template c |", "helm-template"],
    ["c/charts/sub/templates/hpa.yaml", withMax('"{{ .Values.max }}"'), "helm template c |", "helm-template"],
    ["hpa.yaml", withMax("{{ top }}"), "jinja2 hpa.yaml", "placeholder"],
    ["hpa.yaml", `{% if on %}\n${withMax(3)}{% endif %}\n`, "jinja2 hpa.yaml", "placeholder"],
    ["hpa.yaml.j2", withMax("{{ top }}"), "jinja2 hpa.yaml.j2", "placeholder"],
    ["hpa.yaml", withMax("$TOP"), "envsubst < hpa.yaml |", "placeholder"],
    ["hpa.yaml", withMax(3).replace("type: External", "type: $TYPE"), "envsubst < hpa.yaml |", "placeholder"],
    ["hpa.yaml", withMax("#{TOP}#"), "deployment tool", "placeholder"],
    ["hpa.yaml", withMax("%TOP%"), "deployment tool", "placeholder"],
    ["so.yaml", scaledObject({ triggers: [cron({ start: "$START" })] }, "other"), "envsubst < so.yaml", "placeholder"],
    ["y/hpa.yaml", withMax("#@ data.values.max"), "ytt -f y |", "placeholder"],
    ["t.yaml", template, "oc process --local -f t.yaml | hpa-sim lint -", "no-autoscaler"],
  ];
  const chart = { "c/Chart.yaml": CHART, "c/charts/sub/Chart.yaml": CHART, "c/values.yaml": "maxReplicas: 3\n" };

  test.each(cases)("is counted with its command, and the rest is checked: %s (%#)", (name, contents, command) => {
    expect(lintFolder({ ...chart, [name]: contents, "k8s/hpa.yaml": cpu() })).toEqual({
      errors: [],
      findings: [],
      checked: ["app"],
      skipped: [name],
      said: [expect.stringContaining(command)],
    });
  });

  test.each(cases)("is an error if it has the only autoscaler: %s (%#)", (name, contents, command, code) => {
    expect(lintFolder({ ...chart, [name]: contents })).toMatchObject({
      errors: [code],
      said: [expect.stringContaining(command)],
    });
  });

  test("is an error when it is named, and an OpenShift Template then says how to render it", () => {
    const files = { "a.yaml": withMax("{{ .Values.max }}"), "t.yaml": template, "hpa.yaml": cpu() };
    expect(lintFolder(files, "a.yaml", "hpa.yaml").errors).toEqual(["helm-template"]);
    expect(lintFolder(files, "t.yaml").said[0]).toMatch(/describes a HorizontalPodAutoscaler.*oc process/);
  });

  test("is not one whose placeholders do no harm", () => {
    const files = { "all.yaml": text(cpu(), deployment({ nodeName: "$NODE" }, { replicas: 2 })) };
    expect(lintFolder(files)).toMatchObject({ findings: ["replicas-set"], skipped: [] });
  });
});

describe("a broken file", () => {
  const broken = (object) => `${text(object)}  - [\n`;

  test("is skipped if it is unrelated, as are files that are no manifests", () => {
    const files = {
      "hpa.yaml": cpu(),
      "db.yaml": broken(deployment({}, {}, "db")),
      "package.json": "{ // x\n}",
      "ci.yml": "on: push",
    };
    expect(lintFolder(files)).toMatchObject({
      errors: [],
      checked: ["app"],
      skipped: ["ci.yml", "package.json", "db.yaml"],
    });
  });

  test.each([
    ["an autoscaler", hpa({}, "other")],
    ["an autoscaler with braces in an annotation", withMetadata(hpa({}, "other"), { annotations: { a: "{{ .x }}" } })],
    ["the workload of one", deployment()],
  ])("is an error if it is %s", (_, object) => {
    expect(lintFolder({ "hpa.yaml": cpu(), "x.yaml": broken(object) }).errors).toEqual(["invalid-yaml"]);
  });

  test("does not hide the findings on the others", () => {
    const cwd = folderWith({ "a.yaml": text(cpu(), noRequests), "b.yaml": broken(hpa({}, "other")) });
    expect(cli(["lint", "."], { cwd })).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("missing-request"),
      stderr: expect.stringContaining("invalid-yaml"),
    });
  });
});

describe("with Kustomize,", () => {
  const base = { "base/all.yaml": text(cpu(), deployment()), "base/kustomization.yaml": { resources: ["all.yaml"] } };
  const overlay = (name, kustomization) => ({
    [`${name}/kustomization.yaml`]: { resources: ["../base"], ...kustomization },
  });
  const bigger = patch("HorizontalPodAutoscaler", { maxReplicas: 30 });

  test.each([
    [{ patches: [{ path: "p.yaml" }] }, bigger],
    [{ patchesStrategicMerge: ["p.yaml"] }, bigger],
    [
      { patchesJson6902: [{ path: "p.yaml", target: { name: "app" } }] },
      [{ op: "add", path: "/spec/minReplicas", value: 2 }],
    ],
  ])("a patch is skipped: %j", (kustomization, contents) => {
    expect(lintFolder({ ...base, ...overlay("prod", kustomization), "prod/p.yaml": contents })).toMatchObject({
      findings: [],
      checked: ["app"],
      skipped: ["prod/p.yaml"],
      said: [expect.stringContaining("kubectl kustomize prod | hpa-sim lint -")],
    });
  });

  test("a patch that no kustomization lists is skipped too", () => {
    expect(lintFolder({ ...base, "p.yaml": bigger })).toMatchObject({ findings: [], skipped: ["p.yaml"] });
  });

  test("an overlay by itself says how to build it", () => {
    const { errors, said } = lintFolder({ ...base, ...overlay("prod") }, "prod");
    expect([errors, said]).toEqual([["no-autoscaler"], [expect.stringContaining("kubectl kustomize prod")]]);
  });

  test("a request that a patch supplies is not missing", () => {
    const under = (spec) =>
      lintFolder({
        ...base,
        "base/all.yaml": text(cpu(), noRequests),
        ...overlay("prod", { patches: [{ patch: text(patch("Deployment", spec)) }] }),
      });
    expect(under({ template: deployment().spec.template })).toMatchObject({
      findings: [],
      said: expect.arrayContaining([expect.stringMatching(/no cpu request.*patch/)]),
    });
    expect(under({ minReadySeconds: 5 }).findings).toEqual(["missing-request"]);
  });

  test("two autoscalers clash only if one overlay builds both", () => {
    const keda = (kustomization) => ({
      ...base,
      "keda/so.yaml": scaledObject(),
      ...overlay("keda", { resources: ["../base", "so.yaml"], ...kustomization }),
    });
    const remove = { patches: [{ patch: text({ ...patch("HorizontalPodAutoscaler"), $patch: "delete" }) }] };
    expect(lintFolder(keda({})).findings).toEqual(["duplicate-autoscaler", "duplicate-autoscaler"]);
    expect(lintFolder(keda(remove)).findings).toEqual([]);
    expect(lintFolder({ ...base, "base/unlisted.yaml": scaledObject() }).findings).toEqual([]);
  });
});

describe("alternative setups", () => {
  test("that each have their own workload are checked apart", () => {
    const files = {
      "a/hpa.yaml": cpu("a"),
      "a/app.yaml": deployment(),
      "b/hpa/hpa.yaml": cpu("b"),
      "b/app/app.yaml": noRequests,
    };
    expect(lintFolder(files).findings).toEqual(["missing-request"]);
    expect(
      lintFolder({ "a.yaml": text(cpu("a"), deployment()), "b.yaml": text(cpu("b"), deployment()) }).findings,
    ).toEqual([]);
  });

  test("are not folders that sort one setup by kind", () => {
    const files = { "hpa/app.yaml": cpu(), "keda/so.yaml": scaledObject(), "workloads/app.yaml": deployment() };
    expect(lintFolder(files).findings).toEqual(["duplicate-autoscaler", "duplicate-autoscaler"]);
  });
});
