// A stand-in for Kubernetes' API server: enough for kubectl to list objects, and to reach a Service.
import { serve } from "../support.js";

const BUILT_IN = {
  v1: ["Service", "Namespace", "ConfigMap", "Secret"],
  "apps/v1": ["Deployment", "StatefulSet"],
  "autoscaling/v2": ["HorizontalPodAutoscaler"],
  "policy/v1": ["PodDisruptionBudget"],
};
const pluralOf = (kind) => `${kind.toLowerCase()}s`;

/** `services` has the address behind each Service's name. `forbids` gets a request's path. */
export function apiServer(objects, { services = {}, forbids = () => false } = {}) {
  const kinds = structuredClone(BUILT_IN);
  for (const { apiVersion, kind } of objects) kinds[apiVersion] = [...new Set([...(kinds[apiVersion] ?? []), kind])];
  return serve(async (reply, _, __, { path, url, method }) => {
    const send = (body, status = 200) =>
      reply.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const refuse = (code, reason) =>
      send(
        { kind: "Status", apiVersion: "v1", status: "Failure", message: `${path} is ${reason}`, reason, code },
        code,
      );
    if (method !== "GET" || forbids(path)) return refuse(403, "Forbidden");
    const [, service, rest] = /\/services\/([^/:]+):\d+\/proxy(.*)/.exec(url) ?? [];
    if (service)
      return services[service] ? send(await (await fetch(services[service] + rest)).json()) : refuse(404, "NotFound");
    if (path === "/api") return send({ kind: "APIVersions", versions: ["v1"] });
    if (path === "/apis") {
      // The last is an extension that is down.
      const groups = [...Object.keys(kinds).slice(1), "external.metrics.k8s.io/v1beta1"].map((groupVersion) => {
        const [name, version] = groupVersion.split("/");
        return { name, versions: [{ groupVersion, version }], preferredVersion: { groupVersion, version } };
      });
      return send({ kind: "APIGroupList", apiVersion: "v1", groups });
    }
    const [, apiVersion, namespace, plural, name] =
      /^\/(?:api|apis)\/(v1|[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/.exec(path) ??
      [];
    if (!kinds[apiVersion]) return refuse(503, "ServiceUnavailable");
    if (!plural) {
      const resources = kinds[apiVersion].map((kind) => ({
        name: pluralOf(kind),
        kind,
        namespaced: kind !== "Namespace",
        verbs: ["get", "list"],
      }));
      return send({ kind: "APIResourceList", apiVersion: "v1", groupVersion: apiVersion, resources });
    }
    const kind = kinds[apiVersion].find((each) => pluralOf(each) === plural);
    const items = objects
      .filter((each) => each.kind === kind && [undefined, each.metadata.namespace].includes(namespace))
      .map((each) => ({ ...each, metadata: { ...each.metadata, uid: "1", resourceVersion: "1" } }));
    const named = items.find(({ metadata }) => metadata.name === name);
    if (name) return named ? send(named) : refuse(404, "NotFound");
    send({ kind: `${kind}List`, apiVersion, metadata: {}, items });
  });
}

export function kubeconfig(server, namespace = undefined) {
  return {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    clusters: [{ name: "test", cluster: { server } }],
    users: [{ name: "test", user: { token: "dummy-cluster-token" } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
  };
}
