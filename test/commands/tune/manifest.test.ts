import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { tunedManifest } from "../../../src/commands/tune/manifest.js";
import { ScenarioSource } from "../../../src/input/scenario/source.js";
import { Variants } from "../../../src/trials/variants.js";
import { folderWith, hpa } from "../../support/index.js";

const WINDOW = "hpa.behavior.scaleDown.stabilizationWindowSeconds";

/** Also checks that what is written means what was simulated. */
function written(text, settings, metric = "depth") {
  const metrics = { [metric]: { replay: 1, ...(metric === "cpu" && { recordedReplicas: 1 }) } };
  const folder = folderWith({ "in.yaml": text, "app.yaml": { manifests: ["in.yaml"], duration: "1m", metrics } });
  const source = ScenarioSource.fromFile(join(folder, "app.yaml"));
  const variants = new Variants(source);
  const manifest = tunedManifest(variants, settings);
  const again = source.load({ manifests: [join(folderWith({ "out.yaml": manifest.text }), "out.yaml")] });
  expect(again.autoscalers[0].policy).toEqual(variants.with(settings).targets[0].policy);
  return manifest.text;
}

const HEAD =
  "kind: HorizontalPodAutoscaler\nmetadata:\n  name: app\nspec:\n  scaleTargetRef: {kind: Deployment,   name: app}\n";
const V2 = `# top
apiVersion: autoscaling/v2
${HEAD}  minReplicas: 2    # why two

  maxReplicas: 10
  metrics:
  - type: External
    external:
      metric: {name: depth}
      target: {type: AverageValue, averageValue: '10'} # each
# the end
`;
const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\ndata: {key: aHVudGVyMg==}\n";
const SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: app}\n";

describe("the tuned manifest", () => {
  test("differs only in the values", () => {
    expect(written(V2, { "hpa.minReplicas": 3, "hpa.target": 25 })).toBe(
      V2.replace(": 2 ", ": 3 ").replace("'10'", "'25'"),
    );
  });

  test("gains a behavior in the file's own style", () => {
    const policies = [{ type: "Pods", value: 1, periodSeconds: 60 }];
    const behavior = `  behavior:\n    scaleDown:\n      stabilizationWindowSeconds: 60\n      policies:\n      - type: Pods\n        value: 1\n        periodSeconds: 60\n`;
    expect(written(V2, { [WINDOW]: 60, "hpa.behavior.scaleDown.policies": policies })).toBe(
      V2.replace("# the end", `${behavior}# the end`),
    );
  });

  test("replaces a list of another length, and removes a key", () => {
    const two =
      "      policies:\n      - {type: Pods, value: 4, periodSeconds: 15}\n      - {type: Pods, value: 9, periodSeconds: 60}\n";
    const text = V2.replace("  metrics:", `  behavior:\n    scaleDown:\n${two}    # up is left alone\n  metrics:`);
    const one = "      policies:\n      - type: Pods\n        value: 1\n        periodSeconds: 60\n";
    expect(written(text, { "hpa.behavior.scaleDown.policies": [{ type: "Pods", value: 1, periodSeconds: 60 }] })).toBe(
      text.replace(two, one),
    );
    expect(written(V2, { "hpa.minReplicas": null })).toBe(V2.replace("  minReplicas: 2    # why two\n", ""));
  });

  test("keeps the other documents of the file, and its line ends", () => {
    const text = `${SERVICE}---\n${V2}---\n# last\n${SERVICE}`.replaceAll("\n", "\r\n");
    expect(written(text, { "hpa.maxReplicas": 12 })).toBe(text.replace("maxReplicas: 10", "maxReplicas: 12"));
  });

  test("never holds a Secret", () => {
    expect(written(`${SECRET}---\n${V2}`, { "hpa.maxReplicas": 12 })).toBe(
      V2.replace("maxReplicas: 10", "maxReplicas: 12"),
    );
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items: [parse(SECRET), hpa()] });
    expect(parse(written(list, { "hpa.maxReplicas": 12 }))).toEqual(hpa({ maxReplicas: 12 }));
  });

  test("stays JSON, and a List", () => {
    const list = (spec) =>
      `${JSON.stringify({ apiVersion: "v1", kind: "List", items: [parse(SERVICE), hpa(spec)] }, null, 4)}\n`;
    expect(written(list({}), { "hpa.minReplicas": 2, [WINDOW]: 60 })).toBe(
      list({ minReplicas: 2, behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } }),
    );
    expect(written(JSON.stringify(hpa()), { [WINDOW]: 60 })).toBe(
      JSON.stringify(hpa({ behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } })),
    );
  });

  test("keeps an old API version", () => {
    const v1 = `apiVersion: autoscaling/v1\n${HEAD}  maxReplicas: 10 # cap\n`;
    expect(written(v1, { "hpa.target": 60 }, "cpu")).toBe(`${v1}  targetCPUUtilizationPercentage: 60\n`);
    expect(written(v1, { [WINDOW]: 60 }, "cpu")).toMatch(
      /^apiVersion: autoscaling\/v1\n.*autoscaling.alpha.kubernetes.io\/behavior.*# cap\n$/s,
    );
    const beta = `apiVersion: autoscaling/v2beta1\n${HEAD}  maxReplicas: 10\n  metrics:\n    - type: External\n      external: {metricName: depth, targetAverageValue: 40} # each\n`;
    expect(written(beta, { "hpa.target": 20 })).toBe(beta.replace("40", "20"));
  });

  test("of a ScaledObject has KEDA's keys, and its strings", () => {
    const text = `apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: app}\nspec:\n  scaleTargetRef: {name: app}\n  triggers:\n    - type: aws-sqs-queue\n      name: depth\n      metadata:\n        queueURL: q\n        queueLength: "5" # each\n`;
    const more =
      "  minReplicaCount: 1\n  advanced:\n    horizontalPodAutoscalerConfig:\n      behavior:\n        scaleDown:\n          stabilizationWindowSeconds: 60\n";
    expect(written(text, { "hpa.target": 8, "hpa.minReplicas": 1, [WINDOW]: 60 })).toBe(
      text.replace('"5"', '"8"') + more,
    );
  });

  test("does not change a value that shares an anchor", () => {
    const text = V2.replace(": 2 ", ": &n 2 ").replace("maxReplicas: 10", "maxReplicas: *n");
    expect(parse(written(text, { "hpa.minReplicas": 1 })).spec).toMatchObject({ minReplicas: 1, maxReplicas: 2 });
  });
});
