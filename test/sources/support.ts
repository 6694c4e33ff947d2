import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { savePulled } from "../../src/commands/pull/files.js";
import { pullOptionsOf } from "../../src/commands/pull/flags.js";
import { pullAutoscaler } from "../../src/commands/pull/pull.js";
import { chooseAutoscalers } from "../../src/draft/choose.js";
import { loadScenario } from "../../src/index.js";
import { objectsOf, withMetadata } from "../lint/support.js";
import { folderWith, readCsv } from "../support/index.js";
import { listen } from "./serve.mjs";

export const inShop = (object) => withMetadata(object, { namespace: "shop" });
export const near = (actual, expected, share) => expect(Math.abs(actual / expected - 1)).toBeLessThan(share);

/** A server that ends with the test. */
export async function serve(answer) {
  const server = await listen(answer);
  onTestFinished(server.close);
  return server;
}

/** Pulls the first autoscaler of these manifests into a folder. `flags` are the command's, but `set` is an object. */
export async function pullWith(documents, [from, to], { set = {}, ...flags }) {
  const objects = objectsOf(...documents);
  const [chosen] = chooseAutoscalers(objects, []);
  const pulled = await pullAutoscaler(chosen, objects, { ...pullOptionsOf({ from, to, timeout: 30, ...flags }), set });
  const codes = pulled.diagnostics.map(({ code }) => code);
  const said = (code) =>
    pulled.diagnostics.flatMap((each) => (each.code === code ? `${each.message} ${each.hint}` : [])).join("\n");
  if (!pulled.recording) return { ...pulled, codes, said };
  const folder = folderWith();
  await savePulled(pulled, pulled.recording, folder);
  const path = join(folder, "scenario.yaml");
  const text = readFileSync(path, "utf8");
  const rows = (name) =>
    readCsv(join(folder, `${name}.csv`)).map(({ time, ...rest }) => ({
      seconds: Date.parse(time) / 1000,
      value: Number.parseFloat(Object.values(rest)[0]),
    }));
  const values = (name) => rows(name).map(({ value }) => value);
  return {
    ...pulled,
    ...pulled.recording,
    codes,
    said,
    path,
    text,
    data: parse(text),
    scenario: loadScenario(path),
    rows,
    values,
    /** The values that a file has, each once and in order of appearance. */
    levels: (name) => [...new Set(values(name))],
    /** The keys whose line is marked as a guess. */
    guessed: [...text.matchAll(/^ *(\S+):.* # guess/gm)].map(([, key]) => key),
  };
}
