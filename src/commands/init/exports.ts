// The data that would replace a first scenario's guesses, and what each file of it is for.

import { isEqual } from "es-toolkit";
import { arrivalsRequest, metricRequest, type Request } from "../../sources/export-requests.js";
import { replicaSeries, subjectOf } from "../../sources/prometheus/kubernetes.js";
import { promql } from "../../sources/prometheus/promql.js";
import { exportFileOf, type FirstScenario, sourceOf } from "./sizing.js";

export interface Export {
  /** Relative to the scenario. */
  file: string;
  /** What the file holds, and where it goes in the scenario. */
  purpose: string;
  request: Request;
}

export function arrivalsOf({ metrics, autoscaler, work }: FirstScenario): Request | undefined {
  return work && metrics.map((metric) => arrivalsRequest(metric, subjectOf(autoscaler))).find(Boolean);
}

export function exportsFor(plan: FirstScenario): Export[] {
  const subject = subjectOf(plan.autoscaler);
  const exportOf = (series: string, purpose: string, request: Request): Export => ({
    file: exportFileOf(plan, series),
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
      return exportOf(name, `${name}, ${use}`, metricRequest(each, subject));
    });
  return [
    ...(arrivals ? [exportOf("arrivals", `Arrivals ${unit}, for \`load\``, arrivals)] : []),
    ...levels.filter(({ request }) => !isEqual(request, arrivals)),
    // A ScaledJob has no series of replicas.
    ...(plan.autoscaler.policy.job
      ? []
      : [
          exportOf(
            "replicas",
            `The real count, to check the model against: observed: { replicas: [{ file: ${exportFileOf(plan, "replicas")} }] }`,
            { system: "prometheus", query: `max(${promql(replicaSeries(subject)[0])})` },
          ),
        ]),
  ];
}

function cautionFor(request: Request): string {
  if (request.system === "cloudwatch") {
    const several = request.series.length > 1 ? ", with `sum: true`" : "";
    return several + (request.unnamedQueue ? ". Put the queue's name in place of QUEUE" : "");
  }
  if (request.system !== "prometheus" || !request.basis) return "";
  return request.basis === "keda" ? ", as KEDA reports it" : ". An adapter may have renamed the series: check its name";
}
