// The what-if as the page runs it, but without a browser.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { keyFigures } from "../../../src/output/report/figures.js";
import { type Basis, whatIf } from "../../../src/output/report/what-if/scenario.js";
import { study } from "../../../src/trials/study.js";
import { cli, deployment, folderWith, hpa, ROOT } from "../../support/index.js";
import { argumentsOf, dataIn, reportOf, SPIKE, STEPS } from "./support.js";

const basisIn = (source: string) => dataIn<Basis>(source, "what-if-data");

function changed(basis: Basis, entries: Record<string, string>) {
  expect(basis.controls.map(({ key }) => key)).toEqual(expect.arrayContaining(Object.keys(entries)));
  return whatIf(
    basis,
    basis.controls.map(({ key, value }) => entries[key] ?? value),
  );
}

/** Checks that the command gives the page's figures, and that they are not the original's. */
function expectSameFigures(args: string[], entries: Record<string, string>, cwd = ROOT) {
  const out = folderWith();
  const flags = ["--out", out, "--jobs", "1", "--json", "--outputs"];
  const summaryOf = (words: string[], outputs: string) => {
    const { stdout, stderr } = cli([...words, ...flags, outputs], { cwd });
    const printed = JSON.parse(stdout || expect.unreachable(stderr));
    return printed.scenarios?.[0] ?? printed;
  };
  const original = summaryOf(args, "report");
  const answer = changed(basisIn(readFileSync(join(out, original.name, "report.html"), "utf8")), entries);
  const model = answer.model ?? expect.unreachable(answer.obstacle);
  const figures = keyFigures(study(model.scenario, model).summary);
  expect(keyFigures(summaryOf(argumentsOf(answer.command), "summary"))).toEqual(figures);
  expect(figures).not.toEqual(keyFigures(original));
  return answer;
}

describe("the command gives the page's figures", () => {
  test("for one of several targets, over an earlier --set of all", () => {
    const path = "scenarios/incidents/datadog-zones/datadog-zones-mended.yaml";
    const { manifests } = expectSameFigures(["run", path, "--set", "hpa.maxReplicas=3"], {
      "hpa.gateway-a.maxReplicas": "8",
    });
    expect(manifests.map(({ text }) => parse(text).spec.maxReplicas)).toEqual([8]);
  });

  test("for a ScaledJob", () => {
    expectSameFigures(["run", "scenarios/scaled-job/transcode.yaml"], { "hpa.scalingStrategy.strategy": "default" });
  });

  test("for a fixed fleet, with a base file, a part of a recording and plausible values", () => {
    const rows = Array.from({ length: 600 }, (_, minute) => `${60 * minute},${10 + (minute % 30)}`);
    const { duration: _, ...rest } = SPIKE;
    const cwd = folderWith({
      "base/common.yaml": { ...rest, load: { file: "load.csv", unit: "/min", from: "2h", to: "3h" } },
      "base/load.csv": `time (s),rate\n${rows.join("\n")}\n`,
      "s.yaml": {
        extends: "base/common.yaml",
        manifests: [hpa(), deployment({}, { replicas: 1 }, "static")],
        targets: ["app", "static"],
        plausible: [{ "pods.startup": "4m" }],
      },
    });
    expectSameFigures(["run", "s.yaml", "--seeds", "2"], { "targets[1].initialReplicas": "3", loadScale: "1.5x" }, cwd);
  });

  test("for a stress test, whose load follows from the settings", () => {
    const cwd = folderWith({ "s.yaml": SPIKE });
    expectSameFigures(["test", "s.yaml", "--stress", "step"], { loadScale: "0.5", "hpa.minReplicas": "4" }, cwd);
  });

  test("on the batched engine, where the exact one would take too long", () => {
    const scenario = { ...SPIKE, load: 20, work: { time: "10ms", concurrency: 100 } };
    const { model, original } = expectSameFigures(
      ["run", "s.yaml"],
      { loadScale: "2000x" },
      folderWith({ "s.yaml": scenario }),
    );
    expect(model && study(model.scenario, model).summary.engineCheck?.agrees).toBe(true);
    expect(original?.("batched")?.scenario.engine).toBe("batched");
  });
});

test("entries are read as people write them, and an error names its field", () => {
  const basis = basisIn(reportOf({ ...SPIKE, cluster: { version: "1.33" } }).source);
  const window = "hpa.behavior.scaleDown.stabilizationWindowSeconds";
  const { manifests, notes, command } = changed(basis, { [window]: "2m", loadScale: "2x" });
  expect(command).toBe(`hpa-sim run s.yaml --set ${window}=120 --set loadScale=2`);
  expect(notes[0]).toMatch(/had no `behavior`/);
  expect(manifests[0].text.split("\n")[manifests[0].changedLines.at(-1) ?? 0]).toMatch(
    /stabilizationWindowSeconds: 120/,
  );
  // A window that is only spelt another way must not give the HPA a behavior, which would change its algorithm.
  expect(changed(basis, { [window]: "300" }).changed).toBe(false);
  expect(() => changed(basis, { "pods.gracePeriod": "soon" })).toThrow('"Grace period" cannot be soon.');
  expect(() => changed(basis, { "hpa.target": "many" })).toThrow('"Target" cannot be many.');
  expect(() => changed(basis, { "hpa.minReplicas": "0" })).toThrow(/"Minimum replicas" cannot be 0.*HPAScaleToZero/);
  expect(changed({ ...basis, seeds: 5000 }, { loadScale: "2" }).obstacle).toMatch(/1,200,000 syncs/);
});

test("a report holds no Secret, no other workload, and no password from a trigger or a container", () => {
  const manifests = `apiVersion: v1
kind: Secret
metadata: { name: broker }
stringData: { password: hunter2-a }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: app
  annotations:
    team: ours
    kubectl.kubernetes.io/last-applied-configuration: '{"password":"hunter2-b"}'
spec:
  scaleTargetRef: { name: app } # ours
  triggers:
    - type: rabbitmq
      name: depth
      metadata: { host: "amqp://guest:hunter2-c@broker:5672/", password: hunter2-d, queueName: q, mode: QueueLength, value: "10" }
`;
  const containers = [{ name: "app", args: ["--pin", "hunter2-e"], env: [{ name: "PIN", value: "hunter2-f" }] }];
  const inline = [
    deployment({ containers }),
    deployment({}, {}, "hunter2-g"),
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app" }, data: { pin: "hunter2-h" } },
  ];
  const { source } = reportOf({ ...STEPS, manifests: ["m.yaml", ...inline] }, ["run"], { "m.yaml": manifests });
  const basis = basisIn(source);
  expect(source + JSON.stringify([basis, dataIn(source, "timeline-data")])).not.toContain("hunter2");
  const { model, manifests: shown } = changed(basis, { "hpa.target": "25" });
  expect(model).toBeDefined();
  expect(shown).toMatchObject([{ redacted: true, file: "m.yaml", text: expect.not.stringContaining("ours") }]);
  expect(parse(shown[0].text).spec.triggers[0].metadata).toMatchObject({
    host: "amqp://REDACTED",
    value: "25",
  });
});
