import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { admissionPair, chooseVictims, decide, readRecording, resultOf } from "../../conformance/replay.mjs";
import { parseQuantityMilli } from "../../src/input/units.js";
import { cli, folderWith, ROOT, readCsv } from "../support/index.js";

const recording = (name) => readRecording(join(ROOT, "conformance", name));
const files = readdirSync(join(ROOT, "conformance/decisions")).map((name) => [name, recording(`decisions/${name}`)]);
const cases = files.flatMap(([, recorded]) => recorded);

describe("the real controller", () => {
  test("at least 32,000 decisions are recorded", () => {
    expect(cases.flatMap(({ syncs }) => syncs).length).toBeGreaterThanOrEqual(32_000);
  });

  test.each(files)("%s: replicas and conditions match at every sync", (_, recorded) => {
    for (const each of recorded) {
      const real = each.syncs.map(({ result: { replicas, conditions } }) => ({ replicas, conditions }));
      expect(decide(each).map(resultOf), each.name).toEqual(real);
    }
  });

  test.each(files)("%s: the value behind each proposal is the one in the status", (_, recorded) => {
    for (const each of recorded) {
      decide(each).forEach(({ path, proposals }, index) => {
        const { scale, result } = each.syncs[index];
        if (path !== "computed" || scale.status === 0) return;
        const ours = proposals.map(({ basis, metric, averageMilli, value }) => {
          if (basis === "failed") return null;
          const total = Math.round(value * 1000);
          return averageMilli ?? (metric.targetType === "Value" ? total : Math.ceil(total / scale.status));
        });
        const real = result.currentMetrics.map(
          (current) => current && parseQuantityMilli(current.averageValue ?? current.value),
        );
        if (JSON.stringify(ours) !== JSON.stringify(real)) expect(ours, `${each.name}, sync ${index}`).toEqual(real);
      });
    }
  });

  test("every recorded curve comes out of `run`, but for one sync that jitter decided", () => {
    const replays = cases.filter(({ replay }) => replay);
    expect(replays.length).toBeGreaterThanOrEqual(30);
    const inputs = replays.flatMap(({ kubernetes, controller, hpa, replay, syncs }, index) => [
      [`${index}.csv`, `seconds,value\n${replay.series.map((value, minute) => `${minute * 60},${value}\n`).join("")}`],
      [
        `${index}.yaml`,
        {
          manifests: [hpa],
          cluster: {
            version: kubernetes,
            tolerance: controller.tolerance,
            downscaleStabilization: controller.downscaleStabilizationSeconds,
            featureGates: controller.featureGates,
          },
          duration: syncs.length * 15,
          initialReplicas: replay.initialReplicas,
          pods: { startup: replay.startupSeconds },
          metrics: { m0: { replay: [{ file: `${index}.csv` }] } },
        },
      ],
    ]);
    const cwd = folderWith(Object.fromEntries(inputs));
    expect(cli(["run", ".", "--outputs", "timeline"], { cwd }).status).toBe(0);
    const differences = replays.flatMap(({ kubernetes, name, syncs }, index) => {
      const desired = readCsv(join(cwd, `out/${index}/timeline.csv`)).map((row) => Number(row.desired));
      expect(desired).toHaveLength(syncs.length);
      return syncs.flatMap(({ at, result }, sync) => {
        const gap = (at - syncs[sync - 1]?.at).toFixed(3);
        return desired[sync] === result.replicas
          ? []
          : [`${kubernetes} ${name}, sync ${sync}, ${gap} s after the last`];
      });
    });
    // That one real sync came early, while the last change was still inside a 15 s policy. `run` has no jitter.
    expect(differences).toEqual(["1.33.4 replay-9, sync 21, 14.989 s after the last"]);
  });
});

test("the ReplicaSet's 120 choices of whom to delete", () => {
  const recorded = recording("scale-down.jsonl");
  expect(recorded).toHaveLength(120);
  expect(recorded.map(chooseVictims)).toEqual(recorded.map(({ deleted }) => deleted));
});

test("each API server's verdict on 94 manifests", () => {
  const recorded = recording("admission.jsonl");
  expect(recorded).toHaveLength(94);
  for (const { name, manifest, verdicts } of recorded) {
    for (const [version, verdict] of Object.entries(verdicts)) {
      const [ours, real] = admissionPair(manifest, version, verdict);
      expect(ours, `${name} on ${version}`).toEqual(real);
    }
  }
});

test("the conformance command prints results with none recorded, and fails on a mismatch", () => {
  const [first] = cases;
  const blind = { ...first, syncs: first.syncs.map(({ result: _, ...sync }) => sync) };
  const wrong = structuredClone(first);
  wrong.syncs[3].result.replicas++;
  const cwd = folderWith({ "blind.jsonl": JSON.stringify(blind), "wrong.jsonl": JSON.stringify(wrong) });
  const conformance = (...args) =>
    spawnSync(process.execPath, [join(ROOT, "conformance/run.mjs"), ...args], { encoding: "utf8" });
  const printed = JSON.parse(conformance("--print", join(cwd, "blind.jsonl")).stdout);
  expect(printed.results.map(({ replicas }) => replicas)).toEqual(first.syncs.map(({ result }) => result.replicas));
  expect(conformance(join(cwd, "wrong.jsonl"))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("79 of 80"),
  });
});
