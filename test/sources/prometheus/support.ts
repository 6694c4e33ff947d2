import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { savePulled } from "../../../src/commands/pull/files.js";
import { pullAutoscaler } from "../../../src/commands/pull/pull.js";
import { chooseAutoscalers } from "../../../src/draft/choose.js";
import { loadScenario } from "../../../src/index.js";
import { Problems } from "../../../src/messages/problems.js";
import { serverOf } from "../../../src/sources/prometheus/server.js";
import { objectsOf } from "../../lint/support.js";
import { folderWith, readCsv } from "../../support/index.js";

export { HAS_PROMETHEUS, startPrometheus } from "./server.mjs";

/** Pulls the first autoscaler of these manifests into a folder. */
export async function pullFrom(url, documents, [fromSeconds, toSeconds], options = {}) {
  const objects = objectsOf(...documents);
  const [chosen] = chooseAutoscalers(objects, [], new Problems());
  const server = serverOf({ prometheus: url, timeout: 30 }, {});
  const span = { fromSeconds, toSeconds };
  const pulled = await pullAutoscaler(chosen, objects, { server, span, labels: {}, queries: {}, set: {}, ...options });
  const codes = pulled.diagnostics.map(({ code }) => code);
  if (!pulled.recording) return { ...pulled, codes };
  const folder = folderWith();
  await savePulled(pulled, pulled.recording, folder);
  const path = join(folder, "scenario.yaml");
  const text = readFileSync(path, "utf8");
  const rows = (name) =>
    readCsv(join(folder, `${name}.csv`)).map(({ time, ...rest }) => ({
      seconds: Date.parse(time) / 1000,
      value: Number.parseFloat(Object.values(rest)[0]),
    }));
  return {
    ...pulled,
    ...pulled.recording,
    codes,
    path,
    text,
    data: parse(text),
    scenario: loadScenario(path),
    rows,
    values: (name) => rows(name).map(({ value }) => value),
    /** The keys whose line is marked as a guess. */
    guessed: [...text.matchAll(/^ *(\S+):.* # guess/gm)].map(([, key]) => key),
  };
}
