import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { doubtAboutRest } from "../../../src/commands/patch/rest.js";
import { cli, folderWith, hpa, ROOT, readJson, utilization } from "../../support/index.js";
import { CPU, DEPLOYMENT, GRACE, HPA, ofDeployment, ofHpa, repository, TARGET, WINDOW } from "./support.js";

const EDITS = [
  ofHpa("spec.minReplicas", 2, 3),
  ofHpa(TARGET, 50, 70),
  ofDeployment(CPU, "1000m", "600m"),
  ofDeployment(GRACE, 30, 90),
];
const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: { name: web }\nstringData: { key: hunter2 }\n";
const WHOLE = `# The shop's front.\n${[SECRET, HPA, DEPLOYMENT].join("---\n")}`;
const PATCHED = `${WHOLE.replace("minReplicas: 2", "minReplicas: 3").replace("averageUtilization: 50", "averageUtilization: 70").replace('cpu: "1" #', 'cpu: "600m" #')}      terminationGracePeriodSeconds: 90\n`;

test.each([
  ["as it is", (text) => text],
  ["from Windows", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
])("a file %s changes only with --write, and then only in the edited values", (_, saved) => {
  const { patch } = repository({ "k8s/web.yaml": saved(WHOLE) }, EDITS);
  const { status, stdout, changed } = patch("k8s");
  expect([status, changed]).toEqual([0, {}]);
  expect(stdout).toMatch(/^- {2}minReplicas: 2 .*\n\+ {2}minReplicas: 3 /m);
  expect(stdout).not.toContain("hunter2");
  expect(patch("k8s", "--write").changed).toEqual({ "k8s/web.yaml": saved(PATCHED) });
  expect(patch("k8s", "--write")).toMatchObject({ status: 0, changed: {}, stdout: expect.stringContaining("already") });
});

test("a value that has changed since stops everything", () => {
  const { patch } = repository({ "k8s/web.yaml": WHOLE.replace("minReplicas: 2", "minReplicas: 6") }, EDITS);
  expect(patch("k8s", "--write")).toMatchObject({
    status: 2,
    changed: {},
    stderr: expect.stringContaining("from 2 to 3, but here it is 6"),
  });
});

test("a metric is known by what it is, in whatever order the cluster listed it, and goes without its neighbour's comment", () => {
  const edits = [ofHpa(TARGET.replace("0", "1"), 50, 70), ofHpa("spec.metrics[0]", utilization("memory", 50), null)];
  const files = { "hpa.yaml": HPA, "out/web/patch.yaml": hpa({ metrics: [utilization("cpu", 70)] }, "web") };
  expect(repository(files, edits).patch("hpa.yaml", "--write").changed["hpa.yaml"]).toBe(
    `${HPA.split("\n").slice(0, -5).join("\n").replace("50 }", "70 }")}\n`,
  );
});

test("JSON stays JSON, and autoscaling/v1 gets its own field", () => {
  const old = {
    apiVersion: "autoscaling/v1",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec: { targetCPUUtilizationPercentage: 50 },
  };
  const text = JSON.stringify({ kind: "List", items: [parse(DEPLOYMENT), old] }, null, 4);
  expect(repository({ "all.json": text }, [EDITS[1]]).patch("all.json", "--write").changed).toEqual({
    "all.json": text.replace(": 50", ": 70"),
  });
});

test("a field that an anchor shares is not edited, and two copies of an object are not chosen between", () => {
  const shared = DEPLOYMENT.replace('resources: { requests: { cpu: "1" } }', "name2: x").replace(
    "resources:\n",
    "resources: &size\n",
  );
  const anchored = repository({ "web.yaml": `${shared}        - { name: twin, resources: *size }\n` }, [
    EDITS[2],
  ]).patch("web.yaml", "--write");
  expect(anchored).toMatchObject({ status: 1, changed: {}, stdout: expect.stringContaining("an anchor") });
  const twice = repository({ "k8s/live/hpa.yaml": HPA, "k8s/test/hpa.yaml": HPA }, [EDITS[0]]).patch("k8s", "--write");
  expect(twice).toMatchObject({ status: 2, changed: {} });
});

test("another repository's autoscalers are left out, but not a half of one", () => {
  const { patch } = repository({ "hpa.yaml": HPA }, EDITS, [ofHpa("spec.minReplicas", 2, 3, "mail")]);
  const { status, changed, stdout } = patch("hpa.yaml", "--write", "--partial");
  expect([status, changed]).toEqual([1, {}]);
  expect(stdout).toMatch(/Cannot change containers.app.resources.requests.cpu.*not safe by itself.*Left out.*mail/s);
});

const [lower, higher] = [ofHpa("spec.minReplicas", 4, 2), ofHpa("spec.minReplicas", 2, 4)];
const memory = ofDeployment(CPU.replace(".cpu", ".memory"), "1Gi", "300Mi");
test.each([
  ["a higher target that counted on a smaller request", [EDITS[1]], [EDITS[2]], false],
  ["a higher target that counted on a higher minimum", [EDITS[1]], [higher], false],
  ["a lower minimum that counted on a longer window", [lower], [ofHpa(WINDOW, null, 600)], false],
  ["a smaller request with today's lower target", [EDITS[2]], [EDITS[1]], true],
  ["a higher minimum", [higher], [EDITS[1], EDITS[2]], true],
  ["a higher target without a shorter window", [EDITS[1]], [ofHpa(WINDOW, null, 120)], true],
  ["memory alone", [memory], [EDITS[1], EDITS[2]], true],
])("whether %s is safe", (_, made, missed, isSafe) => {
  expect(doubtAboutRest(made, missed) === undefined).toBe(isSafe);
});

test.each([
  [
    "tune",
    ["--vary", "hpa.target=8,10", "--guards", "none", "--set", "expect=[wait.p99 <= 1h]"],
    "tune.json",
    ({ best }) => best.edits,
  ],
  ["plan", ["--load", "3x"], "plan.json", ({ edits }) => edits],
])(
  "the answer of %s reaches the manifest, and the pull request's text has its figures",
  (command, flags, file, editsOf) => {
    const cwd = folderWith();
    cpSync(join(ROOT, "scenarios/orders"), cwd, { recursive: true });
    cli([command, "orders.yaml", ...flags, "--seeds", "2", "--outputs", "summary"], { cwd });
    const edits = editsOf(readJson(join(cwd, "out/orders", file)));
    expect(cli(["patch", "out", "hpa.yaml", "--write", "--markdown", "pr.md"], { cwd }).status).toBe(0);
    expect(edits.length).toBeGreaterThan(0);
    const written = stringify(parse(readFileSync(join(cwd, "hpa.yaml"), "utf8")));
    for (const { path, to } of edits) expect(written).toMatch(new RegExp(`${path.split(".").at(-1)}: "?${to}`));
    expect(readFileSync(join(cwd, "pr.md"), "utf8")).toMatch(
      /^## hpa-sim: orders changes.*### What changes.*Peak pods.*→/s,
    );
  },
);

test("no credential on a changed line is printed", () => {
  const { stdout } = repository({ "k8s/app.json": JSON.stringify(parse(DEPLOYMENT)) }, [
    ofDeployment(CPU, "1", "750m"),
  ]).patch("k8s");
  expect([stdout.includes('"cpu":"750m"'), stdout.includes("hunter2")]).toEqual([true, false]);
});

test("a request is not raised past a limit that only the repository has", () => {
  const files = { "k8s/app.yaml": `${DEPLOYMENT}            limits: { cpu: 1200m }\n` };
  const { status, changed, stderr } = repository(files, [ofDeployment(CPU, "1", "2")]).patch("k8s", "--write");
  expect([status, changed]).toEqual([2, {}]);
  expect(stderr).toContain("requests.cpu (2) would be above limits.cpu (1200m)");
});

test("limits that repeat the requests by an anchor change with them", () => {
  const files = { "k8s/app.yaml": `${DEPLOYMENT.replace("requests:\n", "requests: &r\n")}            limits: *r\n` };
  const edits = [CPU, CPU.replace("requests", "limits")].map((path) => ofDeployment(path, "1", "2"));
  const { changed } = repository(files, edits).patch("k8s", "--write");
  expect(parse(changed["k8s/app.yaml"]).spec.template.spec.containers[1].resources).toEqual({
    requests: { cpu: "2" },
    limits: { cpu: "2" },
  });
});

test("an item leaves a flow list, and a map's only key goes, with the other comments kept", () => {
  const [cpu, memory] = ["cpu", "memory"].map((name) => ({ type: "Resource", resource: { name } }));
  const [head, gone] = [
    `${HPA.split("  metrics:")[0]}  metrics: [\n    ${JSON.stringify(cpu)}, # Stays.\n`,
    `    ${JSON.stringify(memory)}\n`,
  ];
  const files = { "k8s/hpa.yaml": `${head}${gone}  ]\n  behavior:\n    scaleDown: { selectPolicy: Min }\n` };
  const edits = [
    ofHpa("spec.metrics[1]", memory, null),
    ofHpa("spec.behavior.scaleDown", { selectPolicy: "Min" }, null),
  ];
  expect(repository(files, edits).patch("k8s", "--write").changed).toEqual({
    "k8s/hpa.yaml": `${head}  ]\n  behavior: {}\n`,
  });
});
