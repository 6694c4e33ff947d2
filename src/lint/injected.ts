// Sidecars that a mesh or a runtime adds to each pod, with no request unless someone has set one.

import type { Field } from "../input/files/field.js";
import { isOff } from "../input/manifest/istio.js";
import { indexOf } from "../input/manifest/object-index.js";
import { listed } from "../messages/format.js";
import { findRequest } from "../models/pods/template.js";
import { readsMetric } from "./live-status.js";
import type { Finding, Subject } from "./rule.js";
import { hasDefaultRequest } from "./workload.js";

interface Injector {
  name: string;
  container: string;
  /** The annotation that turns it on, and whether a Namespace can have that. */
  annotation: string;
  onNamespace?: boolean;
  /** The annotation that gives a resource's request or limit. Unset if only its installation can. */
  sizedBy?: (resource: string, kind: string) => string;
}

/** Istio's proxy has requests by default, and is a part of the model. */
const INJECTORS: Injector[] = [
  {
    name: "Dapr",
    container: "daprd",
    annotation: "dapr.io/enabled",
    sizedBy: (resource, kind) => `dapr.io/sidecar-${resource}-${kind}`,
  },
  {
    name: "Linkerd",
    container: "linkerd-proxy",
    annotation: "linkerd.io/inject",
    onNamespace: true,
    sizedBy: (resource, kind) => `config.linkerd.io/proxy-${resource}-${kind}`,
  },
  {
    name: "Consul",
    container: "consul-dataplane",
    annotation: "consul.hashicorp.com/connect-inject",
    sizedBy: (resource, kind) => `consul.hashicorp.com/sidecar-proxy-${resource}-${kind}`,
  },
  {
    name: "Open Service Mesh",
    container: "envoy",
    annotation: "openservicemesh.io/sidecar-injection",
    onNamespace: true,
  },
  {
    name: "The OpenTelemetry Operator",
    container: "otc-container",
    annotation: "sidecar.opentelemetry.io/inject",
    onNamespace: true,
  },
  {
    name: "The Jaeger Operator",
    container: "jaeger-agent",
    annotation: "sidecar.jaegertracing.io/inject",
    onNamespace: true,
  },
];

export function injectedWithoutRequest(subject: Subject): Finding[] {
  const { autoscaler, workload, objects, settings } = subject;
  if (!workload) return [];
  const { object, podField, spec } = workload;
  const namespace = object.namespace ? indexOf(objects).find("Namespace", object.namespace, object) : undefined;
  // Jaeger's annotation stands on the workload itself.
  const annotationOf = ({ container, onNamespace }: Injector, key: string): Field | undefined =>
    [podField, container === "jaeger-agent" && object.field, onNamespace && namespace?.field]
      .flatMap((holder) => (holder ? holder.get("metadata", "annotations", key) : []))
      .find(({ present }) => present);
  return INJECTORS.flatMap((injector) => {
    const { name, container, annotation, sizedBy } = injector;
    const field = annotationOf(injector, annotation);
    if (!field || isOff(field) || spec.template.containers.some((own) => own.name === container)) return [];
    const bare = { name: container, nativeSidecar: false, requestsMilli: {}, limitsMilli: {} };
    const template = { ...spec.template, containers: [...spec.template.containers, bare] };
    const failing = autoscaler.policy.hpa.metrics.filter((metric, index) => {
      const { resource = "", targetType } = metric;
      const isSized = sizedBy && ["request", "limit"].some((kind) => annotationOf(injector, sizedBy(resource, kind)));
      const gap = targetType === "Utilization" && !isSized ? findRequest(template, metric, settings) : 0;
      const lacks = typeof gap !== "number" && gap.kind === "no-request" && gap.container === container;
      return lacks && !hasDefaultRequest(resource, object, objects) && !readsMetric(subject, index);
    });
    const resources = failing.map(({ resource = "" }) => resource);
    if (failing.length === 0) return [];
    const annotate = sizedBy
      ? `Add the annotation ${listed(resources.map((each) => sizedBy(each, "request")))}`
      : "Give it requests where it is installed";
    return {
      field,
      message: `${name} injects the container ${container}, which has no ${resources.join(" or ")} request unless its installation sets one. Without one, the utilization cannot be computed, and the metric always fails (FailedGetResourceMetric).`,
      hint: `${annotate}, or target your own container with a ContainerResource metric.`,
    };
  });
}
