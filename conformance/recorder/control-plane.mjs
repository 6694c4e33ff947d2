// Starts real Kubernetes binaries on loopback. K8S_BIN and ETCD_BIN name their folders.
import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const binary = (folder, name) => {
  if (!process.env[folder]) throw new Error(`set ${folder} to the folder that holds ${name}`);
  return join(process.env[folder], name);
};

export const version = () =>
  execFileSync(binary("K8S_BIN", "kube-controller-manager"), ["--version"], { encoding: "utf8" }).match(/v(\S+)/)[1];
export const minor = () => Number(version().split(".")[1]);

const freePort = () =>
  new Promise((resolve) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });

// The empty environment keeps a binary from finding any cluster but ours.
function launch(path, args, dir) {
  const log = openSync(join(dir, `${path.split("/").at(-1)}.log`), "w");
  const child = spawn(path, args, { env: {}, stdio: ["ignore", log, log] });
  process.on("exit", () => child.kill("SIGKILL"));
  return child;
}
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const gateFlag = (gates) => {
  const pairs = Object.entries(gates).map(([name, on]) => `${name}=${on}`);
  return pairs.length ? [`--feature-gates=${pairs.join(",")}`] : [];
};

/** A real kube-apiserver over etcd. Resolves to { call, stop }. */
export async function startApiServer(gates = {}) {
  const dir = mkdtempSync(join(tmpdir(), "apiserver-"));
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const url = (p) => `http://127.0.0.1:${p}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(dir, "sa.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(join(dir, "tokens.csv"), `${token},admin,1,system:masters\n`);
  const etcd = launch(
    binary("ETCD_BIN", "etcd"),
    [
      `--data-dir=${dir}/etcd`,
      `--listen-client-urls=${url(client)}`,
      `--advertise-client-urls=${url(client)}`,
      `--listen-peer-urls=${url(peer)}`,
      `--initial-advertise-peer-urls=${url(peer)}`,
      `--initial-cluster=default=${url(peer)}`,
    ],
    dir,
  );
  const api = launch(
    binary("K8S_BIN", "kube-apiserver"),
    [
      `--etcd-servers=${url(client)}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      `--secure-port=${port}`,
      "--endpoint-reconciler-type=none",
      `--cert-dir=${dir}`,
      `--token-auth-file=${dir}/tokens.csv`,
      `--service-account-key-file=${dir}/sa.key`,
      `--service-account-signing-key-file=${dir}/sa.key`,
      "--service-account-issuer=https://127.0.0.1",
      "--service-cluster-ip-range=127.1.0.0/24",
      "--disable-admission-plugins=ServiceAccount",
      ...gateFlag(gates),
    ],
    dir,
  );

  const call = (method, path, body) =>
    new Promise((resolve, reject) => {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const ca = readFileSync(join(dir, "apiserver.crt"));
      request({ host: "127.0.0.1", port, method, path, headers, ca }, (reply) => {
        let text = "";
        reply.on("data", (chunk) => (text += chunk));
        reply.on("end", () =>
          resolve({ status: reply.statusCode, body: text.startsWith("{") ? JSON.parse(text) : text }),
        );
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });

  for (let tries = 0; ; tries++) {
    if ((await call("GET", "/api/v1/namespaces/default").catch(() => ({}))).status === 200) break;
    if (tries > 240) throw new Error(`kube-apiserver did not start; see ${dir}`);
    await sleep(500);
  }
  return {
    call,
    stop: () => {
      for (const child of [api, etcd]) child.kill("SIGKILL");
    },
  };
}

/** A real kube-controller-manager running one controller against the API on `port`. */
export function startController(name, port, gates = {}, flags = []) {
  const dir = mkdtempSync(join(tmpdir(), "controller-"));
  writeFileSync(
    join(dir, "kubeconfig"),
    JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      "current-context": "c",
      clusters: [{ name: "c", cluster: { server: `http://127.0.0.1:${port}` } }],
      contexts: [{ name: "c", context: { cluster: "c" } }],
    }),
  );
  launch(
    binary("K8S_BIN", "kube-controller-manager"),
    [
      `--kubeconfig=${dir}/kubeconfig`,
      `--controllers=${name}`,
      "--leader-elect=false",
      "--secure-port=0",
      "--kube-api-content-type=application/json",
      "--kube-api-qps=2000",
      "--kube-api-burst=2000",
      ...gateFlag(minor() >= 31 ? { ...gates, WatchListClient: false } : gates),
      ...flags,
    ],
    dir,
  );
  return dir;
}
