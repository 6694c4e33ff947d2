import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { has } from "../../support/programs.js";
import { CPU, DEPLOYMENT, HPA, ofDeployment, ofHpa, repository, TARGET, WINDOW } from "./support.js";

const FILES = {
  "base/kustomization.yaml": "resources: [web.yaml]\n",
  "base/web.yaml": `${HPA}---\n${DEPLOYMENT}`,
  "overlays/test/kustomization.yaml": "resources: [../../base]\n",
  "overlays/live/kustomization.yaml": `# Production.
namespace: shop
namePrefix: live-
nameSuffix: -eu
resources:
- ../../base
patches:
- path: size.yaml # since the sale
- target: { kind: HorizontalPodAutoscaler }
  patch: |-
    - { op: replace, path: /spec/maxReplicas, value: 8 }
    - op: replace
      path: /spec/minReplicas
      value: 8
`,
  "overlays/live/size.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  template:
    spec:
      containers:
      - { name: proxy, resources: { requests: { cpu: 800m } } }
      - name: app
        resources: { requests: { cpu: 800m } } # doubled
`,
};
const NAME = "live-web-eu";
const EDITS = [
  ofHpa("spec.minReplicas", 8, 4, NAME),
  ofHpa(TARGET, 50, 70, NAME),
  ofHpa(WINDOW, null, 600, NAME),
  ofDeployment(CPU, "800m", "500m", NAME),
];
const built = (cwd, folder) =>
  parseAllDocuments(execFileSync("kustomize", ["build", folder], { cwd, encoding: "utf8" })).map((each) => each.toJS());

describe.skipIf(!has("kustomize"))("with Kustomize,", () => {
  test("a value that the overlay sets changes there, the rest gets a patch, and the base stays", () => {
    const { patch, cwd } = repository(FILES, EDITS);
    const [workload, scaler] = built(cwd, "overlays/live");
    expect(patch("overlays/live")).toMatchObject({ status: 0, changed: {} });
    const { changed } = patch("overlays/live", "--write");
    expect(changed).toEqual({
      "overlays/live/size.yaml": FILES["overlays/live/size.yaml"].replace("800m } } #", "500m } } #"),
      "overlays/live/kustomization.yaml": expect.stringContaining(
        FILES["overlays/live/kustomization.yaml"].replace("value: 8\n", "value: 4\n"),
      ),
      "overlays/live/web-horizontalpodautoscaler.patch.yaml": expect.stringContaining("op: test"),
    });
    workload.spec.template.spec.containers.find(({ name }) => name === "app").resources.requests.cpu = "500m";
    scaler.spec.metrics[0].resource.target.averageUtilization = 70;
    Object.assign(scaler.spec, { minReplicas: 4, behavior: { scaleDown: { stabilizationWindowSeconds: 600 } } });
    expect(built(cwd, "overlays/live")).toEqual([workload, scaler]);
  });

  test("a patch that several objects share is not edited", () => {
    const files = { ...FILES, "base/web.yaml": `${FILES["base/web.yaml"]}---\n${HPA.replaceAll("web", "mail")}` };
    const { patch, cwd } = repository(files, [EDITS[0]]);
    patch("overlays/live", "--write");
    expect(built(cwd, "overlays/live").flatMap(({ spec }) => spec.minReplicas ?? [])).toEqual([8, 4]);
  });

  test.each(["base", "base/web.yaml", "."])("a shared base is refused, given as %s", (path) => {
    const outcome = repository(FILES, [ofHpa("spec.minReplicas", 2, 4)]).patch(path, "--write");
    expect(outcome).toMatchObject({ status: 2, changed: {}, stderr: expect.stringContaining("shared-base") });
  });

  test("an overlay that the one beside it builds on is refused", () => {
    const files = { ...FILES, "overlays/next/kustomization.yaml": "resources: [../live]\n" };
    expect(repository(files, EDITS).patch("overlays/live", "--write")).toMatchObject({ status: 2, changed: {} });
  });

  test("an overlay that does not build, or that has moved on, stays as it was", () => {
    const broken = repository({ ...FILES, "overlays/live/size.yaml": "kind: [" }, EDITS).patch(
      "overlays/live",
      "--write",
    );
    expect(broken).toMatchObject({ status: 2, changed: {}, stderr: expect.stringContaining("render-failed") });
    const stale = repository(FILES, [ofHpa("spec.minReplicas", 2, 4, NAME)]).patch("overlays/live", "--write");
    expect(stale).toMatchObject({ status: 2, changed: {}, stderr: expect.stringContaining("here it is 8") });
  });
});
