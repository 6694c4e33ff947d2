// `scan`, against a small server of our own that serves simulated histories.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { QUERIES, START, serveHistory } from "../../../bench/scan-server.mjs";
import { loadScenario, simulate } from "../../../src/index.js";
import { RandomStream } from "../../../src/sim/random.js";
import { sqs } from "../../lint/support.js";
import { scaledJob } from "../../models/support.js";
import { averageValue, BIN, cli, hpa, ROOT, readCsv, readJson } from "../../support/index.js";

const TOKEN = "s3cr3t-t0ken";
const SECONDS = 1800;
const policy = (name, spec) => hpa({ minReplicas: 2, metrics: [averageValue(3, "backlog")], ...spec }, name);
// The load needs two or three pods, so a minimum of 10 is waste.
const WASTEFUL = policy("wasteful", { minReplicas: 10, maxReplicas: 30 });
const NONSENSE = policy("nonsense", { maxReplicas: 30 });
const TRUTH = {
  duration: SECONDS,
  cluster: { syncPhase: 0 },
  load: [{ sine: { mean: 2, amplitude: 0.5, period: "30m" } }],
  work: { time: { lognormal: { mean: "2s", cv: 0.5 } }, concurrency: 4 },
  metrics: { backlog: { measure: "backlog" } },
};
const runOf = (manifest, seed) => simulate(loadScenario({ ...TRUTH, manifests: [manifest] }), { seed });

let [server, cwd, first] = [];
const scan = (...flags) =>
  new Promise((resolve) => {
    const range = ["--from", String(START), "--to", String(START + SECONDS), ...QUERIES];
    const args = [
      BIN,
      "scan",
      "all.yaml",
      "--prometheus",
      server.url,
      ...range,
      "--set",
      "work.concurrency=4",
      ...flags,
    ];
    const env = { ...process.env, PROMETHEUS_TOKEN: TOKEN };
    execFile(process.execPath, args, { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
const entries = (folder = "out") => readJson(join(cwd, folder, "scan.json")).autoscalers;
const entry = (name) => entries().find((each) => each.name === name);

beforeAll(async () => {
  const [wasteful, nonsense] = [WASTEFUL, NONSENSE].map((manifest) => runOf(manifest, 99).targets[0].timeline);
  const random = new RandomStream(1, "nonsense");
  nonsense.desired = nonsense.ready = nonsense.desired.map(() => Math.min(30, 10 + random.below(30)));
  server = await serveHistory({ wasteful, nonsense });
  cwd = mkdtempSync(join(tmpdir(), "hpa-sim-"));
  const manifests = [policy("absent"), WASTEFUL, scaledJob([sqs()]), NONSENSE];
  writeFileSync(join(cwd, "all.yaml"), manifests.map((each) => stringify(each)).join("---\n"));
  first = await scan("--jobs", "2");
});
afterAll(() => {
  server?.close();
  rmSync(cwd, { recursive: true, force: true });
});

describe("scan", () => {
  test("judges every autoscaler that it can, and ranks those at risk first, and then the savings", () => {
    expect(first.status).toBe(0);
    expect(entries().map(({ name, outcome, fit }) => [name, outcome, fit])).toEqual([
      ["nonsense", "unknown", "poor"],
      ["wasteful", "change", "good"],
      ["absent", "unknown", null],
      ["app", "unknown", null],
    ]);
    // Its counts are drawn at random, and its metric asks for three pods. So the maximum held nothing back.
    expect(entry("nonsense").risks).toMatchObject([
      { kind: "atMax", serious: false },
      { kind: "flapping", serious: true },
    ]);
    expect(entry("absent").reason).toContain("Prometheus has no");
    expect(readCsv(join(cwd, "out/scan.csv")).map(({ name }) => name)).toEqual(entries().map(({ name }) => name));
  });

  test("recommends nothing from a poor fit", () => {
    expect(entry("nonsense")).toMatchObject({ saving: null, changes: [], manifest: null, trust: "none" });
    expect(existsSync(join(cwd, "out/nonsense/tuned.yaml"))).toBe(false);
  });

  test("writes a manifest that saves what it says in the hidden cluster, with service no worse", () => {
    const tuned = parse(readFileSync(join(cwd, "out/wasteful/tuned.yaml"), "utf8"));
    const [before, after] = [WASTEFUL, tuned].map((manifest) => runOf(manifest, 7).summary);
    expect(entry("wasteful").saving).toBeGreaterThan(0.3);
    expect(Math.abs(1 - after.pods.hours / before.pods.hours - entry("wasteful").saving)).toBeLessThan(0.1);
    expect(after.latency.p95).toBeLessThan(1.1 * before.latency.p95);
  });

  test("writes the credential nowhere", () => {
    const paths = readdirSync(join(cwd, "out"), { recursive: true }).map((name) => join(cwd, "out", name));
    const texts = paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "utf8"));
    expect(texts.length).toBeGreaterThan(10);
    expect([first.stdout, first.stderr, ...texts].filter((text) => text.includes(TOKEN))).toEqual([]);
  });

  test("has every key of an autoscaler described", () => {
    const page = readFileSync(join(ROOT, "docs/reference/scan.md"), "utf8");
    expect(Object.keys(entry("wasteful")).filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
  });

  test("takes what is finished from an earlier scan, and tries a failed one again", async () => {
    const before = entries();
    expect((await scan()).stderr).toContain("2 of 4 autoscalers came from an earlier scan");
    expect(entries()).toEqual(before);
  });

  test("gives the same from shards on one thread, and merge refuses an incomplete set", async () => {
    const names = ["nonsense", "absent"];
    const shard = (index) =>
      scan(
        "--shard",
        `${index}/2`,
        "--jobs",
        "1",
        "--out",
        `parts/${index}`,
        ...names.flatMap((name) => ["--target", name]),
      );
    await shard(1);
    expect(cli(["merge", "parts", "--out", "merged"], { cwd }).stderr).toContain("incomplete-scan");
    await shard(2);
    expect(cli(["merge", "parts", "--out", "merged"], { cwd }).status).toBe(0);
    const answer = ({ name, outcome, reason, risks }) => ({ name, outcome, reason, risks });
    expect(entries("merged").map(answer)).toEqual(names.map(entry).map(answer));
    const links = [...readFileSync(join(cwd, "merged/index.html"), "utf8").matchAll(/href="(\.\/[^"]+)"/g)];
    expect(links).toHaveLength(2);
    expect(links.filter(([, path]) => !existsSync(join(cwd, "merged", path)))).toEqual([]);
  });
});
