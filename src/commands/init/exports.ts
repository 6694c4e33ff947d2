// The data that would replace a first scenario's guesses, and what each file of it is for.

import { isEqual } from "es-toolkit";
import { regionOf } from "../../input/manifest/queues.js";
import type { Setup } from "../../input/manifest/setup.js";
import {
  arrivalsRequest,
  metricRequest,
  type Request,
  replicasRequest,
  statusRequest,
} from "../../sources/export-requests.js";
import type { PrometheusNames } from "../../sources/prometheus/kubernetes.js";
import { subjectOf } from "../../sources/source.js";
import { exportFileOf, type FirstScenario, sourceOf } from "./sizing.js";

export interface Export {
  /** Relative to the scenario. */
  file: string;
  /** What the file holds, and where it goes in the scenario. */
  purpose: string;
  request: Request;
}

type System = Request["system"];

export const PULL_FLAGS: Record<System, string> = {
  prometheus: "--prometheus URL",
  google: "--prometheus URL",
  cloudwatch: "--cloudwatch",
  datadog: "--datadog",
};

function namesOf({ autoscaler }: Setup): PrometheusNames {
  return { ...subjectOf(autoscaler), scope: [] };
}

/** The system that has the pods, as far as the manifests show. Where they show none, it is the most usual one. */
export function systemOf(setup: Setup): System {
  const shown = setup.metrics.flatMap((each) => {
    const request =
      each.metric.spec.resource || each.metric.trigger?.cron ? undefined : metricRequest(each, namesOf(setup));
    return !request || (request.system === "prometheus" && request.basis === "keda") ? [] : request.system;
  });
  const marks = ["labels", "annotations"].flatMap((key) => setup.workload?.podField.get("metadata", key).keys ?? []);
  if (marks.some((key) => /^(tags|ad)\.datadoghq\.com\//.test(key))) shown.push("datadog");
  return (
    (["prometheus", "datadog", "cloudwatch", "google"] as const).find((system) => shown.includes(system)) ??
    "prometheus"
  );
}

export function arrivalsOf(plan: FirstScenario): Request | undefined {
  return plan.work && plan.metrics.map((metric) => arrivalsRequest(metric, namesOf(plan))).find(Boolean);
}

export function exportsFor(plan: FirstScenario): Export[] {
  const [subject, system] = [namesOf(plan), systemOf(plan)];
  const exportOf = (series: string, purpose: string, request: Request): Export => ({
    file: exportFileOf(plan.name, series),
    purpose: purpose + cautionFor(request),
    request,
  });
  const arrivals = arrivalsOf(plan);
  const unit = arrivals?.system === "cloudwatch" ? "in each minute" : "a second";
  const levels = plan.metrics
    .filter(({ metric }) => !metric.trigger?.cron)
    .map((each) => {
      const { name } = each.metric.spec;
      const use = sourceOf(each, plan) === "replay" ? "for its `replay`" : "to compare with the run";
      return exportOf(
        name,
        `${name}, ${use}`,
        (system === "datadog" && statusRequest(each, subject)) || metricRequest(each, subject),
      );
    });
  const replicas = replicasRequest(system, subject, plan.metrics.map(regionOf).find(Boolean));
  return [
    ...(arrivals ? [exportOf("arrivals", `Arrivals ${unit}, for \`load\``, arrivals)] : []),
    ...levels.filter(({ request }) => !isEqual(request, arrivals)),
    ...(replicas ? [exportOf("replicas", "The real count, to check the model against", replicas)] : []),
  ];
}

function cautionFor(request: Request): string {
  if (request.system === "cloudwatch") {
    const several = request.series.length > 1 ? ", with `sum: true`" : "";
    return several + (request.caution ? `. ${request.caution}` : "");
  }
  if (request.system !== "prometheus" || !request.basis) return "";
  return request.basis === "keda" ? ", as KEDA reports it" : ". An adapter may have renamed the series: check its name";
}
