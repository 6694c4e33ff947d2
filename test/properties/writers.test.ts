// What hpa-sim writes, it reads back with the same meaning.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { calibratedText } from "../../src/commands/calibrate/calibrated-file.js";
import { changedManifest } from "../../src/commands/scan/files.js";
import { tunedManifest } from "../../src/commands/tune/manifest.js";
import { scenarioText } from "../../src/draft/scenario-text.js";
import { loadScenario } from "../../src/index.js";
import { essenceOf, withObjects } from "../../src/input/manifest/essence.js";
import { manifestText } from "../../src/input/manifest/write.js";
import { ScenarioSource } from "../../src/input/scenario/source.js";
import { Variants } from "../../src/trials/variants.js";
import * as calibration from "../commands/calibrate/support.js";
import { drafts } from "../commands/init/support.js";
import { objectsOf } from "../lint/support.js";
import { averageValue, cli, deployment, folderWith, hpa, utilization } from "../support/index.js";
import { scenarios } from "./scenarios.js";

const check = (numRuns, ...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns, includeErrorInReport: true });
/** From far below a millicore or a millisecond up to a large value, evenly by magnitude. */
const amounts = (mostExponent) =>
  fc.oneof(
    fc.constant(0),
    fc.integer({ min: -2000, max: 100 * mostExponent }).map((hundredths) => 10 ** (hundredths / 100)),
  );
const texts = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom(..."ab1 :#-,.'\"{}[]*&!|>%@`\n") }),
  fc.constantFrom("null", "no", "1e3", "0x1f", "012", "~", "1:30", "2026-01-01", "a: b", "- a", "a #b", "true"),
);
/** All that decides a run, and none of where it came from. */
const meaning = ({ inputs, warnings, ...rest }) =>
  JSON.parse(
    JSON.stringify(rest, (key, value) =>
      ["specDigest", "at", "place"].includes(key) && typeof value !== "number" ? undefined : value,
    ),
  );

test("calibrate's file holds any fitted values", async () => {
  const folder = calibration.project({
    "orders.yaml": calibration.scenarioText().replace("  concurrency: 2\n", "  concurrency: 2\n  idleCpu: 1m\n"),
  });
  const fitted = await calibration.calibrated(folder);
  const units = { "work.idleCpu": "millicores", "pods.startup": "seconds", "work.warmUp.for": "seconds" };
  const values = fc.record({ "work.idleCpu": amounts(2), "pods.startup": amounts(4) });
  const path = join(folder, "calibrated.yaml");
  check(40, values, values, (settings, other) => {
    const changes = { ...fitted.changes, units, settings, plausible: [other] };
    writeFileSync(path, calibratedText({ ...fitted, changes }, folder));
    const [plausible] = parse(readFileSync(path, "utf8")).plausible;
    for (const [set, given] of [
      [{}, settings],
      [plausible, other],
    ]) {
      const [{ worker, pods }] = loadScenario(path, { set }).targets;
      // A quantity is rounded up to a whole millicore, as Kubernetes rounds it.
      expect(Math.abs(worker.idle.cpuMillicores - 1000 * given["work.idleCpu"])).toBeLessThanOrEqual(1);
      expect(pods.startup.seconds).toBeCloseTo(given["pods.startup"], 1);
    }
  });
});

test("a stored calibration with a vanishing amount of CPU opens", () => {
  const folder = calibration.project({
    "orders.yaml": calibration.scenarioText({ more: "plausible:\n  - { work.idleCpu: 1.73e-15m }\n" }),
  });
  expect(cli(["run", "orders.yaml", "--seeds", "2", "--outputs", "summary"], { cwd: folder }).status).toBe(0);
});

test("the scenarios of init and pull hold any value, and keep each guess however long its line", () => {
  const values = fc.oneof(
    texts,
    amounts(25),
    fc.array(texts),
    fc.array(fc.dictionary(texts, texts, { noNullPrototype: true })),
    fc.dictionary(texts, amounts(3), { noNullPrototype: true }),
  );
  check(500, texts, values, texts, (key, value, comment) => {
    const entries = [
      { path: ["metrics", key], value, guess: true, remark: comment, above: [comment], below: [comment] },
    ];
    const text = scenarioText(entries, { schemaPath: "/schema.json", folder: ".", comments: [comment] });
    expect(parse(text)).toEqual({ metrics: { [key]: value } });
  });
  const long = `{ uniform: { min: 1s, max: 2s } }${" ".repeat(2000)}`;
  const text = `${stringify({ manifests: [hpa()], duration: "1m", metrics: { depth: { replay: 1 } } })}pods:\n  startup: ${long} # guess\n`;
  const { inputs } = loadScenario(join(folderWith({ "s.yaml": text }), "s.yaml"));
  expect(inputs.find(({ key }) => key === "pods.startup").guess).toBe(true);
});

test("init's scenario loads for any target, request and name of a metric", () => {
  const metrics = fc.oneof(
    fc.tuple(fc.constantFrom("cpu", "memory"), fc.integer({ min: 1, max: 400 })).map((pair) => utilization(...pair)),
    fc
      .tuple(fc.constantFrom("1m", "0.5", "3", "20k"), fc.constantFrom("1e3", "a.b|c", "sqs_depth", "http:rps"))
      .map((pair) => averageValue(...pair)),
  );
  const folder = folderWith();
  check(
    15,
    metrics,
    fc.constantFrom("1m", "0.25", "64"),
    fc.integer({ min: 1, max: 30 }),
    (metric, cpu, maxReplicas) => {
      const containers = [{ name: "app", resources: { requests: { cpu, memory: "1e9" } } }];
      const [{ text }] = drafts([hpa({ maxReplicas, metrics: [metric] }), deployment({ containers })]);
      writeFileSync(join(folder, "s.yaml"), text);
      expect(loadScenario(join(folder, "s.yaml")).targets[0].policy.hpa.maxReplicas).toBe(maxReplicas);
    },
  );
});

test("a copy of only the fields that are read gives the same run", () => {
  check(100, scenarios, (given) => {
    expect(meaning(loadScenario(withObjects(given, essenceOf)))).toEqual(meaning(loadScenario(given)));
  });
});

test("an object that is written anew reads as kubectl would read it", () => {
  const objectIn = (text) => objectsOf(text)[0];
  check(300, fc.oneof(texts, fc.constantFrom("on", "y", "NO", "1_000", "0755")), (team) => {
    const data = { ...hpa(), metadata: { name: "app", labels: { team } } };
    const object = objectIn(JSON.stringify({ apiVersion: "v1", kind: "List", items: [data] }));
    for (const text of [manifestText(object), changedManifest(object, object).text])
      expect(objectIn(text).field.value).toEqual(data);
  });
});

test("a tuned manifest gives the run that its settings gave, in any layout", () => {
  const layouts = fc.constantFrom(
    (object) => stringify(object),
    (object) => stringify(object, { collectionStyle: "flow" }),
    (object) =>
      stringify(object, { indent: 4, indentSeq: false, defaultStringType: "QUOTE_SINGLE" }).replaceAll("\n", "\r\n"),
    (object) => JSON.stringify(object, null, 2),
  );
  const changes = fc.record(
    {
      "hpa.target": fc.oneof(
        fc.integer({ min: 1, max: 1e9 }),
        fc.integer({ min: 1, max: 5000 }).map((milli) => milli / 1000),
      ),
      "hpa.minReplicas": fc.integer({ min: 1, max: 10 }),
      "hpa.behavior.scaleDown.stabilizationWindowSeconds": fc.integer({ min: 0, max: 3600 }),
      "hpa.behavior.scaleDown.policies": fc.constant([{ type: "Percent", value: 10, periodSeconds: 60 }]),
    },
    { requiredKeys: [] },
  );
  const trigger = {
    type: "prometheus",
    name: "depth",
    metadata: { serverAddress: "http://p", query: "q", threshold: "5" },
  };
  const keda = {
    apiVersion: "keda.sh/v1alpha1",
    kind: "ScaledObject",
    metadata: { name: "app" },
    spec: { scaleTargetRef: { name: "app" }, triggers: [trigger] },
  };
  const folder = folderWith({
    "s.yaml": { manifests: ["own.yaml"], duration: "1m", metrics: { depth: { replay: 1 } } },
  });
  const [scenario, own, tuned] = ["s.yaml", "own.yaml", "tuned.yaml"].map((name) => join(folder, name));
  check(100, fc.constantFrom(hpa(), keda), layouts, changes, (manifest, layout, settings) => {
    writeFileSync(own, layout(manifest));
    writeFileSync(tuned, tunedManifest(new Variants(ScenarioSource.fromFile(scenario)), settings).text);
    expect(meaning(loadScenario(scenario, { manifests: [tuned] }))).toEqual(
      meaning(loadScenario(scenario, { set: settings })),
    );
  });
});
