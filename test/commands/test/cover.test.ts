import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { coverageOf } from "../../../src/commands/test/coverage.js";
import { objectsOf, withMetadata } from "../../lint/support.js";
import { cli, folderWith, hpa } from "../../support/index.js";

const scenario = (manifest) => ({
  manifests: [manifest],
  duration: "1m",
  metrics: { depth: { replay: 10 } },
  expect: ["replicas.max == 1"],
});

test("an autoscaler with no scenario fails in every format, and a scenario whose autoscaler is gone says so", () => {
  const cwd = folderWith({
    "k8s/prod/a.yaml": hpa({}, "a"),
    "k8s/staging/a.yaml": hpa({}, "a"),
    "k8s/b.yaml": hpa({}, "b"),
    "tests/a.yaml": scenario("../k8s/prod/a.yaml"),
    "tests/old.yaml": scenario(hpa({}, "old")),
  });
  const args = ["test", "tests", "--outputs", "summary", "--cover"];
  const { status, stdout, stderr } = cli([...args, "k8s", "--junit", "j.xml", "--markdown", "m.md"], { cwd });
  expect(status).toBe(1);
  expect(stdout).toMatch(/FAIL +No scenario tests HorizontalPodAutoscaler b .*FAIL .*staging.*3 passed, 2 failed/s);
  expect(stderr).toMatch(/old\.yaml: warning \[autoscaler-gone\].* old, which is gone/);
  const [junit, markdown] = ["j.xml", "m.md"].map((file) => readFileSync(join(cwd, file), "utf8"));
  expect(junit).toMatch(
    /<testsuites name="hpa-sim" tests="5" failures="2".*<failure message="No scenario tests.*autoscaler-gone/s,
  );
  expect(markdown).toMatch(/2 of 5 .*\*\*FAIL\*\* \| coverage \| HorizontalPodAutoscaler b has.*autoscaler-gone/s);

  const covered = cli([...args, "k8s/prod", "--json"], { cwd });
  expect(covered.status).toBe(0);
  expect(JSON.parse(covered.stdout).coverage).toMatchObject({
    autoscalers: [{ name: "a", covered: true, scenarios: [join("tests", "a.yaml")] }],
    warnings: [{ code: "autoscaler-gone" }],
  });
});

test("a scenario covers its own namespace, and one that has lost its autoscaler covers nothing", () => {
  const autoscalers = objectsOf(...["shop", "staging"].map((namespace) => withMetadata(hpa(), { namespace })));
  const tested = new Map([
    ["shop.yaml", objectsOf(withMetadata(hpa(), { namespace: "shop" }))],
    ["fixed.yaml", []],
  ]);
  expect(coverageOf(autoscalers, tested)).toMatchObject({
    autoscalers: [{ scenarios: ["shop.yaml"] }, { scenarios: [] }],
    gone: [{ at: { file: "fixed.yaml" } }],
  });
});
