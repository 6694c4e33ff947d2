// A real Prometheus on loopback. It is plain JavaScript, because the benchmarks use it too.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const HAS_PROMETHEUS = ["prometheus", "promtool"].every((name) => spawnSync(name, ["--version"]).status === 0);

/** Serves these OpenMetrics texts from a real Prometheus on loopback. */
export async function startPrometheus(texts, moreFlags = []) {
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-prometheus-"));
  for (const text of texts) {
    writeFileSync(join(folder, "dump"), text);
    const load = ["tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration=1000h", "dump", "data"];
    execFileSync("promtool", load, { cwd: folder });
  }
  writeFileSync(join(folder, "prometheus.yml"), "{}");
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y"];
  const child = spawn("prometheus", [...flags, ...moreFlags, "--web.listen-address=127.0.0.1:0"], { cwd: folder });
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
