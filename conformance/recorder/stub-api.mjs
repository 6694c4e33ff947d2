// The API that the real controller talks to: discovery, list and watch, and the caller's routes.
// Standing in for the API server lets a recording fix every pod timestamp and metric sample.
import { createServer } from "node:http";

const resource = (name, kind, extra) => ({
  name,
  kind,
  namespaced: true,
  verbs: ["get", "list", "watch", "update"],
  ...extra,
});
const GROUPS = {
  "apps/v1": [
    resource("deployments", "Deployment"),
    resource("deployments/scale", "Scale", { group: "autoscaling", version: "v1" }),
    resource("replicasets", "ReplicaSet"),
  ],
  "autoscaling/v2": [resource("horizontalpodautoscalers", "HorizontalPodAutoscaler")],
  "autoscaling/v1": [resource("horizontalpodautoscalers", "HorizontalPodAutoscaler")],
  "metrics.k8s.io/v1beta1": [resource("pods", "PodMetrics")],
  "custom.metrics.k8s.io/v1beta2": [resource("pods/any", "MetricValueList")],
  "external.metrics.k8s.io/v1beta1": [resource("any", "ExternalMetricValueList")],
};

function discovery(path) {
  if (path === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (path === "/api/v1")
    return {
      kind: "APIResourceList",
      groupVersion: "v1",
      resources: [resource("pods", "Pod"), resource("services", "Service")],
    };
  if (path === "/apis") {
    const groups = new Map();
    for (const groupVersion of Object.keys(GROUPS)) {
      const [name, version] = groupVersion.split("/");
      if (!groups.has(name)) groups.set(name, { name, versions: [], preferredVersion: { groupVersion, version } });
      groups.get(name).versions.push({ groupVersion, version });
    }
    return { kind: "APIGroupList", apiVersion: "v1", groups: [...groups.values()] };
  }
  const groupVersion = path.slice("/apis/".length);
  return (
    GROUPS[groupVersion] && { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources: GROUPS[groupVersion] }
  );
}

export const failure = (code, message) => ({ kind: "Status", apiVersion: "v1", status: "Failure", code, message });

/** Objects of one kind, served to an informer. */
export class Collection {
  #objects = new Map();
  #watchers = new Set();
  #revision = 1;
  constructor(path, apiVersion, kind) {
    Object.assign(this, { path, apiVersion, kind });
  }
  get watched() {
    return this.#watchers.size > 0;
  }
  #key = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
  #emit(type, object) {
    object.metadata.resourceVersion = String(++this.#revision);
    for (const watcher of this.#watchers) watcher.write(`${JSON.stringify({ type, object })}\n`);
  }
  put(object) {
    const type = this.#objects.has(this.#key(object)) ? "MODIFIED" : "ADDED";
    this.#objects.set(this.#key(object), object);
    this.#emit(type, object);
    return object;
  }
  remove(object) {
    if (this.#objects.delete(this.#key(object))) this.#emit("DELETED", object);
  }
  list() {
    return {
      kind: `${this.kind}List`,
      apiVersion: this.apiVersion,
      metadata: { resourceVersion: String(this.#revision) },
      items: [...this.#objects.values()],
    };
  }
  watch(reply) {
    reply.writeHead(200, { "content-type": "application/json" }).flushHeaders();
    this.#watchers.add(reply);
    reply.on("close", () => this.#watchers.delete(reply));
  }
}

/** `routes` holds [method, pattern, handler(matches, body)]. Resolves to the port. */
export function serve(collections, routes) {
  const server = createServer((request, reply) => {
    let text = "";
    request
      .on("data", (chunk) => (text += chunk))
      .on("end", () => {
        const url = new URL(request.url, "http://127.0.0.1");
        const path = decodeURIComponent(url.pathname);
        if (path === "/healthz") return reply.end("ok");
        const collection = collections.find((c) => c.path === path);
        if (collection && url.searchParams.get("watch")) return collection.watch(reply);
        const route = routes.find(([method, pattern]) => method === request.method && pattern.test(path));
        const body =
          collection?.list() ??
          route?.[2](path.match(route[1]).slice(1), text && JSON.parse(text)) ??
          (path.includes("/events") ? { kind: "Event", apiVersion: "v1", metadata: { name: "e" } } : discovery(path)) ??
          failure(404, `no route for ${request.method} ${path}`);
        if (body.code === 404) console.error(body.message);
        reply.writeHead(body.code ?? 200, { "content-type": "application/json" }).end(JSON.stringify(body));
      });
  });
  server.keepAliveTimeout = server.requestTimeout = 0;
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.address().port)));
}
