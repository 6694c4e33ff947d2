import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadScenario } from "../../src/index.js";
import { deployment, folderWith, hpa } from "../support/index.js";

function saidOf(swapped, more = {}) {
  const file = join(folderWith({ "k8s.yaml": swapped.map((object) => stringify(object)).join("---\n") }), "k8s.yaml");
  const scenario = {
    manifests: [hpa()],
    duration: "1m",
    load: 1,
    work: { time: 1 },
    metrics: { depth: { measure: "backlog" } },
    ...more,
  };
  try {
    return loadScenario(scenario, { manifests: [file] })
      .warnings.map(({ message }) => message)
      .join("\n");
  } catch (error) {
    return error.message;
  }
}

test.each([
  ["one other autoscaler", [hpa({}, "other")], /app is gone .* other runs in its place/],
  ["several others", [hpa({}, "a"), hpa({}, "b")], /app is gone .* They hold a, b/],
  ["only its workload", [deployment(), hpa({}, "other")], /app is gone .* fixed fleet/, { targets: ["app"] }],
])("a scenario says that its autoscaler is gone when the manifests hold %s", (_, swapped, message, more) => {
  expect(saidOf(swapped, more)).toMatch(message);
});

test("another autoscaler for the same workload is a swap, and needs no word", () => {
  expect(saidOf([{ ...hpa(), metadata: { name: "app-v2" } }])).not.toContain("gone");
});
