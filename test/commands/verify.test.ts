// `verify` on the made-up cluster, whose truth is known. One Prometheus holds a cluster for each thing that may have been shipped.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { historyOf, START } from "../../bench/fleet/history.mjs";
import { DAY, edited, workloadOf } from "../../bench/fleet/workloads.mjs";
import { live } from "../../bench/fleet/world.mjs";
import { startPrometheus } from "../sources/prometheus/server.mjs";
import { cli, folderWith, readJson } from "../support/index.js";
import { has } from "../support/programs.js";

const WEB = { ...workloadOf(0), recordsLatency: true };
const object = {
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  name: WEB.name,
  namespace: WEB.manifests[1].metadata.namespace,
};
const targetOf = (to) => [{ object, path: "spec.metrics[0].resource.target.averageUtilization", from: WEB.target, to }];
const [SOUND, RECKLESS] = [targetOf(WEB.target + 15), targetOf(170)];
const SHIPPED_AT = 1.05 * DAY;
const SINCE = { fromDay: 1, toDay: 2.2 };
/** By the value of the label `cluster`. */
const FUTURES = { quiet: [SOUND, 0.7], busy: [SOUND, 1.3], reckless: [RECKLESS, 0.7], untouched: [[], 1] };
const futureOf = ([edits, load]) => {
  const shipped = edited(WEB.manifests, edits);
  return { ...SINCE, loadAt: () => load, manifestsAt: (now) => (now < SHIPPED_AT ? WEB.manifests : shipped) };
};
const textOf = (objects) => objects.map((each) => stringify(each)).join("---\n");

describe.skipIf(!has("prometheus", "promtool"))("verify", () => {
  let [server, before] = [];
  beforeAll(async () => {
    const labelled = (cluster, days) => historyOf(WEB, days).toString().replaceAll("{", `{cluster="${cluster}",`);
    server = await startPrometheus([
      labelled("before", { toDay: 1 }),
      ...Object.entries(FUTURES).map(([name, each]) => labelled(name, futureOf(each))),
      // Its latency is recorded only until soon after the change.
      labelled("blind", futureOf(FUTURES.quiet)).replace(/^\w*duration.* (\d+)\n/gm, (line, at) =>
        at - START > SHIPPED_AT + 1800 ? "" : line,
      ),
    ]);
    before = mkdtempSync(join(tmpdir(), "hpa-sim-"));
    writeFileSync(join(before, "old.yaml"), textOf(WEB.manifests));
    cli(["pull", "old.yaml", "--prometheus", server.url, "--from", String(START), "--to", String(START + DAY - 60)], {
      cwd: before,
    });
  });
  afterAll(async () => {
    await server?.stop();
    rmSync(before, { recursive: true, force: true });
  });

  function verify(cluster, edits, days = SINCE.toDay, ...flags) {
    const cwd = folderWith({
      "out/scan.json": JSON.stringify({ autoscalers: [{ name: WEB.name, folder: WEB.name, saving: 0.2, edits }] }),
    });
    cpSync(before, cwd, { recursive: true });
    writeFileSync(join(cwd, "shipped.yaml"), textOf(edited(WEB.manifests, edits)));
    const outcome = cli(
      [
        "verify",
        "out",
        "--prometheus",
        server.url,
        "--to",
        String(START + days * DAY),
        "--label",
        `cluster=${cluster}`,
        ...flags,
      ],
      { cwd },
    );
    return { ...outcome, cwd, ...readJson(join(cwd, "out/verify.json")).autoscalers[0] };
  }

  test.each(["quiet", "busy"])("takes a %s week for neither a saving nor a harm", (cluster) => {
    const { status, outcome, saving, predictedSaving, from } = verify(cluster, SOUND);
    const days = { ...futureOf(FUTURES[cluster]), fromDay: 1.05 };
    const [was, is] = [WEB.manifests, edited(WEB.manifests, SOUND)].map(
      (own) => live(WEB, { ...days, manifestsAt: () => own }).cost,
    );
    expect([status, outcome, predictedSaving]).toEqual([0, "held", 0.2]);
    expect(Math.abs(saving - (1 - is / was))).toBeLessThan(0.05);
    // It found the moment of the change, and left out the ten minutes after it.
    expect(Math.abs(Date.parse(from) / 1000 - START - SHIPPED_AT - 600)).toBeLessThan(120);
  });

  test("calls a harmful change worse although the traffic fell, and its edits go back", () => {
    const { status, outcome, reason, cwd, predictedSaving } = verify(
      "reckless",
      RECKLESS,
      SINCE.toDay,
      "--manifest",
      "shipped.yaml",
    );
    expect([status, outcome, reason, predictedSaving > 0.4]).toEqual([
      1,
      "worse",
      expect.stringContaining("The mean latency is"),
      true,
    ]);
    expect(parse(readFileSync(join(cwd, "out", WEB.name, "revert.yaml"), "utf8")).spec.metrics).toEqual(
      WEB.manifests[1].spec.metrics,
    );
    expect(readFileSync(join(cwd, "out/verify.html"), "utf8")).toMatch(/<svg.*since the change/s);
    cli(["patch", "out/verify.json", "shipped.yaml", "--write"], { cwd });
    expect(readFileSync(join(cwd, "shipped.yaml"), "utf8")).toBe(textOf(WEB.manifests));
  });

  test("says when a change was not shipped, when it is too early, and when another was", () => {
    expect(verify("untouched", SOUND, 1.2)).toMatchObject({ status: 0, outcome: "notShipped", saving: null });
    expect(verify("quiet", SOUND, 1.2)).toMatchObject({
      status: 0,
      outcome: "unknown",
      reason: expect.stringContaining("too early"),
    });
    expect(verify("reckless", SOUND, 1.7)).toMatchObject({
      status: 1,
      saving: null,
      reason: expect.stringContaining("neither the old"),
    });
  });

  test("judges a replay by what its pods used", () => {
    const cwd = folderWith({ "shipped.yaml": textOf(edited(WEB.manifests, RECKLESS)) });
    cpSync(join(before, "out", WEB.name), cwd, { recursive: true });
    const { start, duration, manifests, observed } = parse(readFileSync(join(cwd, "scenario.yaml"), "utf8"));
    const metrics = { cpu: { replay: observed.metrics.cpu, recordedReplicas: observed.ready } };
    const replay = {
      start,
      duration,
      manifests,
      metrics,
      observed: { replicas: observed.replicas, cpu: observed.cpu },
    };
    writeFileSync(join(cwd, "scenario.yaml"), stringify(replay));
    const range = ["--prometheus", server.url, "--to", String(START + 1.7 * DAY), "--label", "cluster=reckless"];
    const { status } = cli(["verify", "scenario.yaml", "--manifest", "shipped.yaml", ...range], { cwd });
    const [{ reason, saving }] = readJson(join(cwd, "out/verify.json")).autoscalers;
    expect([status, saving, reason]).toEqual([1, null, expect.stringContaining("above the CPU request")]);
  });

  test("does not say that a change held on latency that stopped being recorded", () => {
    expect(verify("blind", SOUND)).toMatchObject({
      outcome: "unknown",
      reason: expect.stringContaining("recorded for only"),
    });
  });

  test("does not claim that a change which leaves no trace was shipped", () => {
    const window = [{ object, path: "spec.behavior.scaleDown.stabilizationWindowSeconds", from: null, to: 600 }];
    expect(verify("untouched", window, 1.2)).toMatchObject({
      outcome: "unknown",
      reason: expect.stringContaining("--from"),
    });
  });
});
