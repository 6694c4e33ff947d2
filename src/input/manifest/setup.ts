// What the manifests say of one autoscaler: its workload, its metrics, and whether its pods pull their work.

import { uniqBy } from "es-toolkit";
import { metricsOf } from "../../engine/policy.js";
import type { Problems } from "../../messages/problems.js";
import type { Measure } from "../../models/metrics/feed.js";
import { Field } from "../files/field.js";
import { parseNumber } from "../units.js";
import type { AnyAutoscaler } from "./autoscaler.js";
import { environmentOf } from "./environment.js";
import { definitionOf, likelyMeasure } from "./meaning.js";
import { nodePoolsIn } from "./node-pool.js";
import { indexOf } from "./object-index.js";
import type { KubeObject } from "./objects.js";
import { type DefinedMetric, queueOf } from "./queues.js";
import { findWorkload, readWorkload, type WorkloadManifest } from "./workload.js";

export interface MetricSetup extends DefinedMetric {
  measure?: Measure;
  /** The level to aim for, in the metric's unit. */
  target: number;
  /** For a trigger whose type is not modelled: its target is read from the likeliest key, as is its activation. */
  unknown?: { activation?: number };
}

export interface Kind {
  /** Whether pods pull from a queue, or are sent requests. */
  pulls: boolean;
  evidence: string;
  /** The evidence is so strong that a worker's HTTP series, which may be its health checks, cannot outweigh it. */
  certain?: boolean;
}

export interface Setup {
  autoscaler: AnyAutoscaler;
  workload?: WorkloadManifest;
  metrics: MetricSetup[];
  /** The names of the Services that send requests to the pods. */
  services: string[];
  /** The other workloads that such a Service sends requests to, as a canary's does. */
  sharers: { service: string; kind: string; name: string }[];
  kind: Kind;
  /** The objects that a scenario needs. */
  objects: KubeObject[];
}

export const NEWEST = { featureGates: {} };

const SCALABLE = ["Deployment", "StatefulSet", "Rollout"];
/** Ports and paths that are there to be monitored, which workers have too. */
const MONITORING = /metric|prom|health|admin|debug|pprof|jmx|monitor|telemetry|probe/i;
const WORKER_WORDS =
  /(?<![a-z])(worker|consumer?|sidekiq|resque|shoryuken|dramatiq|huey|rq|rqworker|horizon|queue:(work|listen))(?![a-z])/i;
const SERVER_WORDS =
  /(?<![a-z])(gunicorn|uvicorn|hypercorn|daphne|uwsgi|puma|unicorn|nginx|httpd|php-fpm|runserver|server?)(?![a-z])/i;
const SERVICE_NAME = /(?<![a-z])(web|api|frontend|gateway|proxy|apache|http)(?![a-z])/i;

export function setupOf(autoscaler: AnyAutoscaler, objects: KubeObject[], problems: Problems): Setup {
  const object = findWorkload(autoscaler, objects);
  const workload = object && readWorkload(object, objects, NEWEST, problems);
  const index = indexOf(objects);
  const environment = environmentOf(autoscaler.object, object, index);
  const metrics = uniqBy(autoscaler.metrics, ({ spec }) => spec.name).map((metric) =>
    describe({ metric, environment, definition: definitionOf(metric, autoscaler, objects) }, autoscaler),
  );
  const serving = index
    .ofKind("Service", autoscaler.object.namespace)
    .filter((service) => workload && serves(service, workload));
  const services = serving.map(({ name }) => name);
  const sharers = serving.flatMap((service) => {
    const { value, origin } = service.field.get("spec", "selector");
    return index
      .selectedBy(new Field({ matchLabels: value }, origin), service)
      .filter((other) => other.object.name !== object?.name && SCALABLE.includes(other.object.kind))
      .map(({ object: { kind, name } }) => ({ service: service.name, kind, name }));
  });
  const [kind = "", name = ""] = ["kind", "name"].map((key) => object?.field.get("spec", "workloadRef", key).text);
  const lender = index.find(kind, name, autoscaler.object);
  const meshed =
    workload?.injected && object?.namespace ? index.find("Namespace", object.namespace, object) : undefined;
  const pools = nodePoolsIn(index).filter(({ kind }) => kind === "NodePool");
  const related = [
    autoscaler.object,
    object,
    lender,
    workload?.budget,
    meshed,
    ...pools,
    ...metrics.map(({ definition }) => definition),
  ];
  return {
    autoscaler,
    workload,
    metrics,
    services,
    sharers,
    kind:
      (autoscaler.policy.job && { pulls: true, evidence: "it is a ScaledJob", certain: true }) ??
      kindByMetrics(metrics) ??
      kindByWorkload(workload, services),
    objects: [...new Set(related)].filter((each) => each !== undefined),
  };
}

function describe(defined: DefinedMetric, autoscaler: AnyAutoscaler): MetricSetup {
  const { metric, definition } = defined;
  const { spec, trigger, field } = metric;
  const scaled = metricsOf(autoscaler.policy);
  // Under a formula, only the result has a target. Each trigger is given an equal part of it.
  const composite = scaled[scaled.length - 1].targetMilli / autoscaler.metrics.length;
  const target = (scaled.includes(spec) ? spec.targetMilli : composite) / 1000;
  // Whatever a ScaledJob reads stands for work that is to be done.
  const usual = autoscaler.policy.job && !trigger?.cron ? "backlog" : undefined;
  const setup: MetricSetup = { ...defined, measure: likelyMeasure(metric, definition) ?? usual, target };
  if (!trigger?.lacksTarget || !scaled.includes(spec)) return setup;

  const numberAt = (key = ""): number | undefined => parseNumber(field.get("metadata", key).value);
  const keys = field.get("metadata").keys.filter((key) => (numberAt(key) ?? 0) >= 0.001);
  const plain = keys.filter((key) => !/^activation/.test(key));
  const targetKey = [/^target|threshold/i, /length|value|count|size|lag/i]
    .map((pattern) => plain.find((key) => pattern.test(key)))
    .find(Boolean);
  const measure = setup.measure ?? (/queue|lag|message|pending|list/i.test(targetKey ?? "") ? "backlog" : undefined);
  const activation = numberAt(keys.find((key) => /^activation/.test(key)));
  return { ...setup, measure, target: numberAt(targetKey) ?? 10, unknown: { activation } };
}

function isForRequests(port: Field): boolean {
  return !["name", "targetPort"].some((key) => MONITORING.test(port.get(key).text ?? ""));
}

function serves(service: KubeObject, { object, podField }: WorkloadManifest): boolean {
  const [wanted, labels] = [service.field.get("spec", "selector"), podField.get("metadata", "labels")];
  return (
    wanted.keys.length > 0 &&
    wanted.keys.every((key) => wanted.get(key).value === labels.get(key).value) &&
    !MONITORING.test(service.name.replace(object.name, "")) &&
    service.field.get("spec", "ports").items.some(isForRequests)
  );
}

function kindByMetrics(metrics: MetricSetup[]): Kind | undefined {
  if (metrics.some((each) => queueOf(each) || (each.measure && each.measure !== "arrivalRate")))
    return { pulls: true, evidence: "the autoscaler reads a queue", certain: true };
  if (metrics.some(({ measure }) => measure)) return { pulls: false, evidence: "the autoscaler reads a request rate" };
  return undefined;
}

/** The first piece of evidence that is present decides. */
function kindByWorkload(workload: WorkloadManifest | undefined, services: string[]): Kind {
  if (!workload) return { pulls: false, evidence: "the workload's manifest was not given, and most are services" };
  const containers = workload.podField
    .get("spec", "containers")
    .items.filter((container) => workload.mainContainers.includes(container.get("name").text ?? ""));
  // A server's flags, such as --worker-class, say nothing of what the process is.
  const command = containers
    .flatMap((container) => [...container.get("command").items, ...container.get("args").items])
    .map(({ value }) => String(value))
    .join(" ")
    .replace(/(^|\s)-\S+/g, " ");
  if (WORKER_WORDS.test(command) && !SERVER_WORDS.test(command))
    return { pulls: true, evidence: "the pods' command starts a worker", certain: true };
  const ports = containers.flatMap((container) => container.get("ports").items);
  const probes = containers.flatMap((container) =>
    ["httpGet", "tcpSocket", "grpc"]
      .map((kind) => container.get("readinessProbe", kind))
      .filter(({ present }) => present),
  );
  const probesRequests = probes.some((probe) => {
    const { value } = probe.get("port");
    const port = ports.find((each) => [each.get("name").value, each.get("containerPort").value].includes(value));
    return !port || isForRequests(port);
  });
  const { name } = workload.object;
  const evidence: [found: boolean, pulls: boolean, evidence: string][] = [
    [services.length > 0, false, "a Service selects the pods"],
    [SERVER_WORDS.test(command), false, "the pods' command starts a server"],
    [ports.some(isForRequests), false, "the pods have a port for requests"],
    [WORKER_WORDS.test(name), true, "the workload is named as a worker, and has no port for requests"],
    [probesRequests, false, "the pods have a readiness probe on a port"],
    [SERVICE_NAME.test(name), false, "the workload is named as a service"],
  ];
  const [, pulls, text] = evidence.find(([found]) => found) ?? [
    true,
    true,
    "the pods have no port for requests and no Service",
  ];
  return { pulls, evidence: text };
}
