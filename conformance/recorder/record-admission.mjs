// Adds one API server's verdict on each manifest: the spec that it stores, as autoscaling/v2, or why it refuses.
// node record-admission.mjs FILE.jsonl   (each line holds { name, manifest } and gains verdicts[version])
import { readFileSync, writeFileSync } from "node:fs";
import { minor, startApiServer, version } from "./control-plane.mjs";

const file = process.argv[2];
const cases = readFileSync(file, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const [kubernetes, newest] = [version(), minor() >= 23 ? "autoscaling/v2" : "autoscaling/v2beta2"];
const api = await startApiServer();
const path = (apiVersion) => `/apis/${apiVersion}/namespaces/default/horizontalpodautoscalers`;
for (const c of cases) {
  const { status, body } = await api.call("POST", path(c.manifest.apiVersion), c.manifest);
  const stored = `${path(newest)}/${c.manifest.metadata.name}`;
  c.verdicts ??= {};
  c.verdicts[kubernetes] =
    status === 201
      ? { spec: (await api.call("GET", stored)).body.spec }
      : status === 404
        ? { refused: `${c.manifest.apiVersion} is not served` }
        : { refused: body.message };
  if (status === 201) await api.call("DELETE", stored);
}
writeFileSync(file, `${cases.map((c) => JSON.stringify(c)).join("\n")}\n`);
process.exit(0);
