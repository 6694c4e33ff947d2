// Starts real Kubernetes binaries on loopback. K8S_BIN names their folder, and ETCD_BIN that of etcd if it is another.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text as textOf } from "node:stream/consumers";
import { folder, freePort, launch, waitFor, writeFile } from "./processes.mjs";

function binary(name, from = process.env.K8S_BIN) {
  if (!from) throw new Error(`Set K8S_BIN to the folder that holds ${name}.`);
  return join(from, name);
}

export const version = () =>
  execFileSync(binary("kube-controller-manager"), ["--version"], { encoding: "utf8" }).match(/v(\S+)/)[1];
export const minor = () => Number(version().split(".")[1]);

function gateFlag(gates) {
  const pairs = Object.entries(gates).map(([name, on]) => `${name}=${on}`);
  return pairs.length ? [`--feature-gates=${pairs.join(",")}`] : [];
}

/** A real kube-apiserver over etcd. `access` is what a controller needs to reach it. */
export async function startApiServer(gates = {}) {
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const url = (at) => `http://127.0.0.1:${at}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = writeFile("sa.key", privateKey.export({ type: "pkcs1", format: "pem" }));
  const certificate = join(folder, "apiserver.crt");
  const stopEtcd = launch(binary("etcd", process.env.ETCD_BIN), [
    `--data-dir=${folder}/etcd`,
    "--unsafe-no-fsync",
    `--listen-client-urls=${url(client)}`,
    `--advertise-client-urls=${url(client)}`,
    `--listen-peer-urls=${url(peer)}`,
    `--initial-advertise-peer-urls=${url(peer)}`,
    `--initial-cluster=default=${url(peer)}`,
  ]);
  const stopApi = launch(binary("kube-apiserver"), [
    `--etcd-servers=${url(client)}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    `--secure-port=${port}`,
    "--endpoint-reconciler-type=none",
    `--cert-dir=${folder}`,
    `--token-auth-file=${writeFile("tokens.csv", `${token},admin,1,system:masters\n`)}`,
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    "--service-account-issuer=https://127.0.0.1",
    "--service-cluster-ip-range=127.1.0.0/24",
    "--disable-admission-plugins=ServiceAccount",
    ...gateFlag(gates),
  ]);

  const agent = new Agent({ keepAlive: true });
  const send = (method, path, body) =>
    new Promise((resolve, reject) => {
      const text = body ? JSON.stringify(body) : "";
      const headers = {
        authorization: `Bearer ${token}`,
        "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
        "content-length": Buffer.byteLength(text),
      };
      request({ host: "127.0.0.1", port, method, path, headers, agent, ca: readFileSync(certificate) }, resolve)
        .on("error", reject)
        .end(text);
    });
  const call = async (method, path, body) => {
    const reply = await send(method, path, body);
    const text = await textOf(reply);
    return { status: reply.statusCode, body: text.startsWith("{") ? JSON.parse(text) : text };
  };
  /** Calls `onObject` with each version of each object in a collection. */
  const watch = async (path, onObject) => {
    const input = await send("GET", `${path}?watch=1&resourceVersion=0&timeoutSeconds=86400`);
    for await (const line of createInterface({ input })) {
      const { object } = JSON.parse(line);
      if (!object?.metadata.name) throw new Error(`Watching ${path}: ${line}`);
      onObject(object);
    }
  };
  await waitFor("kube-apiserver", async () => (await call("GET", "/api/v1/namespaces/default")).status === 200);
  const access = {
    cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": certificate },
    user: { token },
  };
  const stop = () => {
    stopApi();
    stopEtcd();
  };
  return { call, watch, access, stop };
}

/** The `access` of a stand-in for the API server, which asks for no credentials. */
export const stubAt = (port) => ({ cluster: { server: `http://127.0.0.1:${port}` }, user: {} });

/** A real kube-controller-manager that runs these controllers. Returns the folder that holds its log. */
export function startController(names, { cluster, user }, gates = {}, flags = []) {
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "c",
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u", user }],
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
  };
  launch(binary("kube-controller-manager"), [
    `--kubeconfig=${writeFile("kubeconfig", JSON.stringify(kubeconfig))}`,
    `--controllers=${names}`,
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-content-type=application/json",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
    ...gateFlag(minor() >= 31 ? { ...gates, WatchListClient: false } : gates),
    ...flags,
  ]);
  return folder;
}
