// Every credential in the fixture starts with DUMMY, and stands in another kind of place.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { inflateRawSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { QUERIES, START, serveHistory } from "../../bench/scan-server.mjs";
import { BIN, cli, folderWith, hpa, ROOT, run } from "../support/index.js";

const MANIFESTS = readFileSync(join(ROOT, "test/fixtures/credentials.yaml"), "utf8");
const OBJECTS = parseAllDocuments(MANIFESTS).map((document) => document.toJS());
const WORK = { duration: "20m", load: 5, work: { time: "1s", concurrency: 4 }, expect: ["wait.p99 <= 60s"] };

/** The text, and whatever is packed in it. */
function unpacked(text) {
  const packed = [...text.matchAll(/<script [^>]*>([A-Za-z0-9+/]+=*)</g)].map(([, each]) =>
    Buffer.from(each, "base64"),
  );
  return [text, ...packed.map((bytes) => inflateRawSync(bytes).toString("latin1"))].join("\n");
}

/** The files under `out` that hold a credential, and "terminal" if the command printed one. */
function leaks(cwd, { stdout, stderr }) {
  const out = join(cwd, "out");
  const files = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  const texts = [["terminal", stdout + stderr], ...files.map((name) => [name, readFileSync(join(out, name), "utf8")])];
  return texts.filter(([, text]) => unpacked(text).includes("DUMMY")).map(([name]) => name);
}

function project(scenario = {}) {
  const own = { manifests: ["k8s.yaml"], ...WORK, ...scenario };
  const other = MANIFESTS.replaceAll("DUMMY", "DUMMY-other").replace("maxReplicaCount: 60", "maxReplicaCount: 50");
  return folderWith({ "k8s.yaml": MANIFESTS, "other.yaml": other, "s.yaml": own, "out/.keep": "" });
}

test("the search finds what a report has packed", () => {
  const cwd = project({ description: "DUMMY" });
  const found = leaks(cwd, cli(["run", "s.yaml", "--outputs", "report"], { cwd }));
  const report = readFileSync(join(cwd, "out/s/report.html"), "utf8");
  expect([found, unpacked(report).slice(report.length)]).toEqual([
    ["s/report.html"],
    expect.stringContaining("rabbitmq"),
  ]);
});

test.each([
  ["run s.yaml", 0],
  ["test s.yaml --baseline other.yaml --junit out/junit.xml --markdown out/results.md", 0],
  ["compare s.yaml --with hpa.target=4 --seeds 2", 0],
  ["sweep s.yaml --vary hpa.target=2,4 --seeds 1 --jobs 1", 0],
  ["explain s.yaml --at 5m --json", 0],
  ["lint k8s.yaml", 0],
  ["diff k8s.yaml other.yaml --json", 1],
  ["init - --out out/", 0],
])("%s shows none", (command, status) => {
  const cwd = project();
  const result = cli(command.split(" "), { cwd, input: MANIFESTS });
  expect([result.status, leaks(cwd, result)]).toEqual([status, []]);
});

test("nor does a run whose manifests are written out in the scenario, or applied by an event", () => {
  const cwd = project({ manifests: OBJECTS, events: [{ at: "5m", apply: "other.yaml" }] });
  const result = cli(["run", "s.yaml"], { cwd });
  expect([result.status, leaks(cwd, result)]).toEqual([0, []]);
});

test("nor does the message for a manifest that cannot be read", () => {
  const cwd = project();
  for (const input of [
    MANIFESTS.replace("Bearer DUMMY08", "Bearer: {DUMMY08"),
    JSON.stringify({ ...OBJECTS[2], spec: 1 }),
  ]) {
    const result = cli(["run", "s.yaml", "--manifest", "-"], { cwd, input });
    expect([result.status, leaks(cwd, result)]).toEqual([2, []]);
  }
});

test("tune keeps them only in the manifest that is meant to be applied", () => {
  const cwd = project();
  const result = cli(["tune", "s.yaml", "--vary", "hpa.target=2,4", "--guards", "none", "--jobs", "1"], { cwd });
  expect(leaks(cwd, result)).toEqual(["s/tuned.yaml"]);
});

test("scan, with its pull and its calibration, shows none", async () => {
  const { timeline } = run({ ...WORK, manifests: OBJECTS, cluster: { syncPhase: 0 } });
  const server = await serveHistory({ one: { ...timeline, "metric:backlog": timeline.backlog } });
  onTestFinished(() => server.close());
  const cwd = project();
  const range = ["--from", String(START), "--to", String(START + 1200), ...QUERIES];
  const settings = ["--set", "work.concurrency=4", "--set", "expect=[wait.p99 <= 60s]", "--guards", "none"];
  const args = [BIN, "scan", "k8s.yaml", "--prometheus", server.url, ...range, ...settings];
  const result = await promisify(execFile)(process.execPath, args, { cwd });
  expect(readdirSync(join(cwd, "out/one"))).toContain("tuned.yaml");
  expect(leaks(cwd, result)).toEqual([]);
});

test("an HPA's status and its adapter's annotations show none", () => {
  const dump = (secret) => ({
    ...hpa(),
    metadata: { name: "app", annotations: { "metric-config.external.depth.influxdb/token": secret } },
    status: {
      currentReplicas: 1,
      desiredReplicas: 1,
      conditions: [
        {
          type: "ScalingActive",
          status: "False",
          reason: "FailedGetExternalMetric",
          message: `Get "https://u:${secret}@m.invalid/?X-Signature=${secret}"`,
        },
      ],
    },
  });
  const cwd = folderWith({ "a.yaml": dump("DUMMY1"), "b.yaml": dump("DUMMY2"), "out/.keep": "" });
  for (const [command, shown] of [
    ["explain a.yaml --json", "m.invalid"],
    ["diff a.yaml b.yaml", "influxdb/token"],
  ]) {
    const result = cli(command.split(" "), { cwd });
    expect([result.stdout, leaks(cwd, result)]).toEqual([expect.stringContaining(shown), []]);
  }
});
