import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { chooseAutoscalers } from "../../src/analysis/draft/choose.js";
import { pullAutoscaler } from "../../src/analysis/pull/index.js";
import { loadScenario } from "../../src/index.js";
import { Problems } from "../../src/input/diagnostics.js";
import { serverOf } from "../../src/input/sources/server.js";
import { savePulled } from "../../src/output/pull/files.js";
import { objectsOf } from "../lint/support.js";
import { folderWith, readCsv } from "../support/index.js";

export const HAS_PROMETHEUS = ["prometheus", "promtool"].every((name) => spawnSync(name, ["--version"]).status === 0);

/** Serves these OpenMetrics texts from a real Prometheus on loopback. */
export async function startPrometheus(texts) {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-prometheus-"));
  for (const text of texts) {
    writeFileSync(join(folder, "dump"), text);
    const load = ["tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration=1000h", "dump", "data"];
    execFileSync("promtool", load, { cwd: folder });
  }
  writeFileSync(join(folder, "prometheus.yml"), "{}");
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y"];
  const child = spawn("prometheus", [...flags, "--web.listen-address=127.0.0.1:0"], { cwd: folder });
  let log = "";
  child.stderr.on("data", (piece) => {
    log += piece;
  });
  const address = () => /Listening on.* address=(127\.0\.0\.1:[1-9]\d*)/.exec(log)?.[1];
  while (!address() || !log.includes("Server is ready")) {
    if (child.exitCode !== null) throw new Error(log);
    await sleep(20);
  }
  const stop = async () => {
    child.kill("SIGKILL");
    await once(child, "exit");
    rmSync(folder, { recursive: true, force: true });
  };
  return { url: `http://${address()}`, stop };
}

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
