import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { utilization } from "../../support/index.js";
import { has } from "../../support/programs.js";
import { CPU, GRACE, ofDeployment, ofHpa, repository, TARGET, WINDOW } from "./support.js";

const TEMPLATE = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: {{ .Release.Name }}-{{ .Chart.Name }} }
spec:
  minReplicas: {{ .Values.herd.floor }}
  maxReplicas: {{ .Values.herd.roof }}
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ .Values.herd.busy }} } } }
  {{- with .Values.herd.manners }}
  behavior: {{ toJson . }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }}-{{ .Chart.Name }} }
spec:
  template:
    spec:
      containers:
        - name: app
          env: [{ name: THREADS, value: "{{ .Values.minThreads }}" }, { name: SALT, value: "{{ randAlphaNum 8 }}" }]
          resources: { requests: { cpu: {{ .Values.millicores }}m } }
`;
const VALUES = `# Defaults.
minThreads: 2
averageUtilization: 50
herd:
  floor: 2
  roof: 50
  busy: 50
  manners: {}
millicores: 800
`;
const chart = (folder, name, template = TEMPLATE) => ({
  [`${folder}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`,
  [`${folder}/values.yaml`]: VALUES,
  [`${folder}/templates/all.yaml`]: template,
});
const NAME = "live-web";
const EDITS = [
  ofHpa("spec.minReplicas", 2, 4, NAME),
  ofHpa(TARGET, 50, 70, NAME),
  ofHpa(WINDOW, null, 600, NAME),
  ofDeployment(CPU, "800m", "500m", NAME),
];
const HERD = { floor: 4, busy: 70, manners: { scaleDown: { stabilizationWindowSeconds: 600 } } };

describe.skipIf(!has("helm"))("with Helm,", () => {
  test("keys are found whatever their names, among equal values, and the last file gets them", () => {
    const files = {
      ...chart("chart", "web"),
      "all.yaml": "herd:\n  floor: 2\n",
      "live.yaml": "# Production.\nherd:\n  busy: 50 # since May\npassword: hunter2\n",
    };
    const { patch } = repository(files, EDITS);
    const flags = ["chart", "--values", "all.yaml", "--values", "live.yaml"];
    const shown = patch(...flags);
    expect([shown.status, shown.changed, shown.stdout.includes("hunter2")]).toEqual([0, {}, false]);
    const { changed } = patch(...flags, "--write");
    expect(Object.keys(changed)).toEqual(["live.yaml"]);
    expect(changed["live.yaml"]).toMatch(/^# Production.\nherd:\n {2}busy: 70 # since May\n/);
    expect(parse(changed["live.yaml"])).toEqual({ herd: HERD, password: "hunter2", millicores: 500 });
  });

  test("a subchart's key is set under its name, and its twin stays", () => {
    const files = {
      ...chart("chart", "shop"),
      ...chart("chart/charts/web", "web"),
      ...chart("chart/charts/mail", "mail"),
      "live.yaml": "",
    };
    const { changed } = repository(files, EDITS).patch("chart", "--values", "live.yaml", "--write");
    expect(parse(changed["live.yaml"])).toEqual({ web: { herd: HERD, millicores: 500 } });
  });

  test("Helm's own starter chart gets requests where it had none, and loses its memory metric", () => {
    const values = "autoscaling: { enabled: true, targetMemoryUtilizationPercentage: 80 }\n";
    const edits = [
      ofHpa(TARGET, 80, 60, "web"),
      ofHpa("spec.metrics[1]", utilization("memory", 80), null, "web"),
      ofDeployment(CPU.replace("app", "web"), null, "250m", "web"),
    ];
    const { patch, cwd } = repository({ "live.yaml": values }, edits);
    execFileSync("helm", ["create", "web"], { cwd });
    expect(parse(patch("web", "--values", "live.yaml", "--write").changed["live.yaml"])).toEqual({
      autoscaling: { enabled: true, targetMemoryUtilizationPercentage: null, targetCPUUtilizationPercentage: 60 },
      resources: { requests: { cpu: "250m" } },
    });
  });

  test("a list that only the chart has is copied whole", () => {
    const template = TEMPLATE.replace(/ {2}metrics:\n.*\n/, "  metrics: {{ toJson .Values.gauges }}\n");
    const gauges = [utilization("cpu", 50), utilization("memory", 50)];
    const files = {
      ...chart("chart", "web", template),
      "chart/values.yaml": `${VALUES}gauges: ${JSON.stringify(gauges)}\n`,
      "live.yaml": "# Nothing yet.\n",
    };
    const { changed } = repository(files, [EDITS[1]]).patch("chart", "--values", "live.yaml", "--write");
    expect([changed["live.yaml"].split("\n")[0], parse(changed["live.yaml"])]).toEqual([
      "# Nothing yet.",
      { gauges: [utilization("cpu", 70), gauges[1]] },
    ]);
  });

  test("a field with no value is named, and the rest is written only if it is safe and asked for", () => {
    const { patch } = repository(chart("chart", "web"), [EDITS[0], ofDeployment(GRACE, 30, 90, NAME)]);
    const refused = patch("chart", "--write");
    expect([refused.status, refused.changed]).toEqual([1, {}]);
    expect(refused.stdout).toMatch(
      /terminationGracePeriodSeconds of Deployment live-web.*no value for it.*rest is safe/s,
    );
    expect(patch("chart", "--write", "--partial").changed).toEqual({
      "chart/values.yaml": VALUES.replace("floor: 2", "floor: 4"),
    });

    const tied = chart("chart", "web", TEMPLATE.replace(".Values.minThreads", ".Values.millicores"));
    const unsafe = repository(tied, [EDITS[1], EDITS[3]]).patch("chart", "--write", "--partial");
    expect([unsafe.status, unsafe.changed]).toEqual([1, {}]);
    expect(unsafe.stdout).toMatch(/millicores would also change .*env\[0\].value.*not safe by itself/s);
  });

  test("a chart that many services share needs to be told which this is", () => {
    const both = ["a", "b"].map((release) => [ofHpa("spec.minReplicas", 2, release === "a" ? 3 : 4, `${release}-web`)]);
    const { patch } = repository({ ...chart("chart", "web"), "live.yaml": "", "b.yaml": "" }, ...both);
    expect(patch("chart", "--values", "live.yaml", "--write")).toMatchObject({
      status: 2,
      changed: {},
      stderr: expect.stringContaining("--release"),
    });
    expect(parse(patch("chart", "--values", "live.yaml", "--release", "a", "--write").changed["live.yaml"])).toEqual({
      herd: { floor: 3 },
    });
    expect(parse(patch("chart", "--values", "b.yaml", "--write").changed["b.yaml"])).toEqual({ herd: { floor: 4 } });
  });

  test("a chart that does not render, before or after, leaves every file as it was", () => {
    const broken = repository(chart("chart", "web", "{{ .Values.herd.floor"), EDITS).patch("chart", "--write");
    expect(broken).toMatchObject({ status: 2, changed: {}, stderr: expect.stringContaining("render-failed") });
    const guarded = `{{ if gt (int .Values.herd.floor) 3 }}{{ fail "too many" }}{{ end }}${TEMPLATE}`;
    expect(repository(chart("chart", "web", guarded), [EDITS[0]]).patch("chart", "--write")).toMatchObject({
      status: 1,
      changed: {},
    });
  });
});

describe.skipIf(!has("helm"))("with a chart as people keep them,", () => {
  const files = { ...chart("chart", "web"), "live.yaml": "" };
  const withTemplate = (template) => ({ ...files, "chart/templates/all.yaml": template });
  const WRITE = ["chart", "--values", "live.yaml", "--write"];

  test("nothing from a file of secrets is copied or printed", () => {
    const template = TEMPLATE.replace(/ {2}metrics:\n.*\n/, "  metrics: {{ toJson .Values.gauges }}\n");
    const secrets = JSON.stringify({ gauges: [{ ...utilization("cpu", 50), host: "amqp://app:hunter2@mq" }] });
    const { patch } = repository({ ...withTemplate(template), "secrets.yaml": secrets }, [EDITS[1]]);
    const { status, changed, stdout } = patch("chart", "--values", "secrets.yaml", ...WRITE.slice(1));
    expect([status, changed, stdout.includes("hunter2")]).toEqual([1, {}, false]);
    expect(stdout).toContain("values from secrets.yaml");
    const failing = { ...withTemplate("{{ fail .Values.db.password }}"), "live.yaml": "db: { password: hunter2 }" };
    expect(repository(failing, EDITS).patch(...WRITE).stderr).toMatch(/render-failed(?!.*hunter2)/s);
  });

  test("another service's values do not get the only recommendation", () => {
    const { patch } = repository({ ...files, "billing.yaml": "" }, EDITS);
    expect(patch("chart", "--values", "billing.yaml", "--write")).toMatchObject({ status: 2, changed: {} });
  });

  test("a minimum is not raised past a maximum that cannot be", () => {
    const edits = [ofHpa("spec.minReplicas", 2, 60, NAME), ofHpa("spec.maxReplicas", 50, 90, NAME)];
    const { patch } = repository(withTemplate(TEMPLATE.replace("{{ .Values.herd.roof }}", "50")), edits);
    const { status, changed, stdout } = patch(...WRITE, "--partial");
    expect([status, changed]).toEqual([1, {}]);
    expect(stdout).toContain("minReplicas (60) would be above maxReplicas (50)");
  });

  test("the time, a random name, a check for the kind and a broken link are no obstacle", () => {
    const hook = "---\nkind: Job\nmetadata: { name: m-{{ randAlphaNum 8 }}, annotations: { at: {{ now | quote }} } }\n";
    const template = `{{ if .Capabilities.APIVersions.Has "autoscaling/v2/HorizontalPodAutoscaler" }}${TEMPLATE}{{ end }}${hook}`;
    const { patch, cwd } = repository(withTemplate(template), [EDITS[0]]);
    symlinkSync("nowhere", join(cwd, "chart/LICENSE"));
    expect(patch(...WRITE)).toMatchObject({ stderr: "", changed: { "live.yaml": "herd:\n  floor: 4\n" } });
  });

  test("a block that one value brought in is taken out again", () => {
    const block = "{{- with .Values.calm }}\n  behavior: { scaleDown: { stabilizationWindowSeconds: {{ . }} } }";
    const template = TEMPLATE.replace(/\{\{- with .*\n.*/, block);
    const back = ofHpa("spec.behavior", { scaleDown: { stabilizationWindowSeconds: 600 } }, null, NAME);
    const { patch } = repository({ ...withTemplate(template), "live.yaml": "calm: 600\n" }, [back]);
    expect(patch(...WRITE).changed).toEqual({ "live.yaml": "calm: null\n" });
  });
});
