// The comment that `test --baseline` and `compare` write for a pull request.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { cli, deployment, folderWith, hpa } from "../support/index.js";

const workload = (name, memory = "1Gi", value = "hunter2") =>
  deployment(
    { containers: [{ name: "app", env: [{ name: "DSN", value }], resources: { requests: { cpu: "1", memory } } }] },
    {},
    name,
  );
const fixed = (name, more = {}) => hpa({ minReplicas: 4, maxReplicas: 4, ...more }, name);
const textOf = (objects) => objects.map((each) => stringify(each)).join("---\n");
const scenario = (name) => ({
  manifests: ["../base.yaml"],
  targets: [name],
  duration: "10m",
  load: 1,
  work: { time: { lognormal: { mean: "1s", cv: 1 } } },
  metrics: { depth: { measure: "backlog" } },
  expect: ["wait.p99 <= 1m"],
});

function comment(names, head, ...words) {
  const cwd = folderWith({
    "base.yaml": textOf(names.flatMap((name) => [fixed(name), workload(name)])),
    "head.yaml": textOf(names.flatMap(head)),
    ...Object.fromEntries(names.map((name) => [`tests/${name}.yaml`, scenario(name)])),
  });
  const args = words.length > 0 ? words : ["test", "tests", "--manifest", "head.yaml", "--baseline", "base.yaml"];
  expect(cli([...args, "--markdown", "pr.md", "--outputs", "summary"], { cwd }).status).toBe(0);
  return readFileSync(join(cwd, "pr.md"), "utf8");
}

test.each([[[]], [["compare", "tests/web.yaml", "--manifest", "head.yaml"]]])(
  "eight times the memory leads the comment, with its price: %j",
  (words) => {
    const text = comment(["web"], (name) => [fixed(name), workload(name, "8Gi", "hunter3")], ...words);
    // Four pods, with 7 GiB more each, for 730 hours.
    expect(text).toContain(`## hpa-sim: web changes, and costs \\$${Math.round(4 * 7 * 0.004237 * 730)} a month more`);
    expect(text).toMatch(
      /### What changes.*requests\.memory \| 1Gi \| 8Gi.*### Before and after.*\*\*\\\$105 → \\\$191\*\* \(\+82.7%\)/s,
    );
    expect(text).not.toContain("hunter");
  },
);

test("a difference that the seeds do not settle is marked", () => {
  const text = comment(
    ["web"],
    (name) => [fixed(name), workload(name)],
    "compare",
    "tests/web.yaml",
    "--with",
    "work.time.lognormal.cv=0.99",
  );
  expect(text).toMatch(/cv \| .* \| 0\.99.*wait\.p99 [^|]*→[^|]*\(may be chance\)/s);
});

test("of 50 autoscalers it shows those that changed, and fits in a comment even if all did", () => {
  const names = Array.from({ length: 50 }, (_, index) => `service-${index + 10}`);
  const one = comment(names, (name) => [fixed(name), workload(name, name === "service-17" ? "2Gi" : "1Gi")]);
  expect([one.split("\n")[0], [...new Set(one.match(/(?<=\| )service-\d+/g))]]).toEqual([
    expect.stringMatching(/1 of 50 scenarios changes.*50 expectations passed/),
    ["service-17"],
  ]);
  const all = comment(names, (name) => [fixed(name, { maxReplicas: 9 }), workload(name, "2Gi")]);
  expect([new Set(all.match(/service-\d+/g)).size, all.length < 30_000]).toEqual([50, true]);
});

test("two scenarios of one workload count its cost once, and a new autoscaler is called new", () => {
  const cwd = folderWith({
    "base.yaml": textOf([fixed("web"), workload("web")]),
    "head.yaml": textOf([fixed("web"), workload("web", "8Gi"), fixed("mail"), workload("mail")]),
    "tests/web.yaml": scenario("web"),
    "tests/again.yaml": scenario("web"),
    "tests/mail.yaml": { ...scenario("mail"), manifests: ["../head.yaml"] },
  });
  const flags = ["--manifest", "head.yaml", "--baseline", "base.yaml", "--markdown", "-", "--outputs", "summary"];
  const { status, stdout } = cli(["test", "tests", ...flags], { cwd });
  expect([status, stdout.includes("mail: It is new")]).toEqual([0, true]);
  expect(stdout).toContain(`cost \\$${Math.round(4 * 7 * 0.004237 * 730)} a month more`);
});
