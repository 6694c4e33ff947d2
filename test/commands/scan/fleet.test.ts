// `scan` on a made-up cluster that shares no code with the simulator. Each recommendation is then tried there.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { historyOf, START } from "../../../bench/fleet/history.mjs";
import { truthOf } from "../../../bench/fleet/truth.mjs";
import { DAY, edited, workloadOf } from "../../../bench/fleet/workloads.mjs";
import { startPrometheus } from "../../sources/prometheus/server.mjs";
import { BIN, cli, readJson } from "../../support/index.js";
import { commandsOn, refusalOf } from "../../support/printed.js";
import { has } from "../../support/programs.js";

const [ONE_THREAD, JVM, SHORT_OF_MEMORY, LONG_JOBS] = [1, 4, 7, 11].map(workloadOf);
const ALL = [ONE_THREAD, JVM, SHORT_OF_MEMORY, LONG_JOBS];

describe.skipIf(!has("prometheus", "promtool"))("a scan of ordinary workloads", () => {
  let [cwd, server, found] = [];
  const scan = (items, ...flags) => {
    writeFileSync(join(cwd, "all.json"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const range = ["--from", String(START), "--to", String(START + DAY)];
    const args = [BIN, "scan", "all.json", "--prometheus", server.url, ...range, ...flags];
    return promisify(execFile)(process.execPath, args, { cwd });
  };
  const entryOf = ({ name }) => found.autoscalers.find((entry) => entry.name === name);
  const fileOf = (workload, name) => readFileSync(join(cwd, "out", entryOf(workload).folder, name), "utf8");
  const fixOf = (workload, kind) => entryOf(workload).risks.find((risk) => risk.kind === kind).fix;

  beforeAll(async () => {
    cwd = mkdtempSync(join(tmpdir(), "hpa-sim-"));
    server = await startPrometheus(ALL.map((workload) => historyOf(workload, { toDay: 1 })));
    const items = structuredClone(ALL.flatMap(({ manifests }) => manifests));
    items[0].spec.template.spec.containers[0].env = [{ name: "DSN", value: "hunter2" }];
    await scan(items);
    found = readJson(join(cwd, "out/scan.json"));
  }, 180_000);
  afterAll(async () => {
    await server?.stop();
    rmSync(cwd, { recursive: true, force: true });
  });

  test("draws each recommendation beside today's policy, and its replay runs", () => {
    for (const workload of ALL) expect(fileOf(workload, "report.html")).toMatch(/Over time.*today.*recommended/s);
    const commands = commandsOn(join(cwd, "out", entryOf(JVM).folder, "report.html"));
    expect(commands.map((command) => refusalOf(command, cwd))).toEqual([undefined]);
  });

  test.each(ALL)("does $name no harm, and saves what it says", (workload) => {
    const { outcome, edits, saving } = entryOf(workload);
    const truth = truthOf(workload, edited(workload.manifests, edits), 1);
    expect([outcome, truth.harms]).toEqual(["change", []]);
    expect(Math.abs(truth.saving - saving)).toBeLessThan(0.1);
  });

  test("names each risk with its fix", () => {
    expect(fixOf(JVM, "pinnedByMemory").changes).toContainEqual({ key: "hpa.metrics.memory", from: 70, to: null });
    // A large request takes the process to 550 MiB.
    const limit = fixOf(SHORT_OF_MEMORY, "oomKilled").changes.find(({ key }) => key === "pods.limits.memory");
    expect(Number.parseInt(limit.to, 10)).toBeGreaterThan(550);
    expect(fixOf(LONG_JOBS, "killedWork").changes[0].to).toBeGreaterThan(2 * LONG_JOBS.queue.seconds);
  });

  test("claims nothing about a latency that was not recorded", () => {
    const { reason, today, tuned, trust, findings } = entryOf(ONE_THREAD);
    expect(reason).not.toContain("no worse");
    expect([today.wait, tuned.wait, trust]).toEqual([null, null, "low"]);
    expect(findings.map(({ kind }) => kind)).toContain("cpuRequestUnused");
  });

  test("gives a month's cost at list prices, and adds it up", () => {
    // Memory holds it at its maximum, with one core and 2 GiB for each pod.
    expect(entryOf(JVM).costPerMonth).toBeCloseTo(JVM.max * (0.031611 + 2 * 0.004237) * 730, 0);
    const saved = found.autoscalers.reduce((total, { savingPerMonth }) => total + savingPerMonth, 0);
    expect(found.totals.savingPerMonth).toBeCloseTo(saved, 2);
  });

  test("writes a patch with only the changed fields, and a tuned.yaml that is safe without it", () => {
    const [, workload] = parseAllDocuments(fileOf(ONE_THREAD, "patch.yaml")).map((each) => each.toJS());
    expect(Object.keys(workload.spec.template.spec.containers[0])).toEqual(["name", "resources"]);
    const text = fileOf(ONE_THREAD, "tuned.yaml");
    expect(text + fileOf(ONE_THREAD, "patch.yaml")).not.toContain("hunter2");
    expect(truthOf(ONE_THREAD, [ONE_THREAD.manifests[0], parse(text)], 1).harms).toEqual([]);
  });

  test("leaves a scenario on which plan runs, although it has no expect", () => {
    const path = join("out", entryOf(LONG_JOBS).folder, "calibrated.yaml");
    const { stdout } = cli(["plan", path, "--set", "duration=2h", "--seeds", "1", "--json", "--out", "plan"], { cwd });
    expect(JSON.parse(stdout).objectivesStated).toBe(false);
  });

  test("when it is run again, uses the manifests given then", async () => {
    const items = structuredClone(ONE_THREAD.manifests);
    items[1].metadata.labels = { team: "payments" };
    await scan(items);
    expect(parse(fileOf(ONE_THREAD, "tuned.yaml")).metadata.labels).toEqual({ team: "payments" });
  });
});
