// The Services in front of a workload, and its share of those that also send requests to other pods.

import { compact, uniq } from "es-toolkit";
import type { Setup } from "../../../input/manifest/setup.js";
import { mapped, type Series, valueAt } from "../../../input/recording/series.js";
import { meanOfKnown } from "../../../sim/statistics.js";
import type { Pods } from "../../history.js";
import { shareAmong } from "../../shared-service.js";
import { readyOf } from "../cluster.js";
import { inNamespace, type PrometheusNames } from "../kubernetes.js";
import { type Cadence, type SeriesReader, single } from "../reader.js";

export interface Front {
  services: string[];
  /** Of the Service's ready pods, over time. Unset if they are all this workload's. */
  share?: Series;
}

/** The two counts are taken at different moments, and a terminating pod leaves them at different times. */
const MOST_OWN_SHARE = 0.95;

/** The first has the Services that are the workload's alone, and may be empty. */
export async function frontsOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  { services, sharers }: Setup,
  pods: Pods,
): Promise<Front[]> {
  const cadence = { scrapeSeconds: pods.scrapeSeconds, phaseSeconds: pods.replicas.firstSeconds };
  const fronts: Front[] = [{ services: [] }];
  for (const service of uniq([subject.name, ...services])) {
    const others: Series[] = [];
    for (const { kind, name } of sharers.filter((each) => each.service === service))
      others.push(...compact([await readyOf(reader, { ...subject, kind, name, owners: undefined }, cadence)]));
    const all = others.length > 0 ? undefined : await endpointsOf(reader, subject, service, cadence);
    const own = pods.ready ?? pods.replicas;
    const share = shareAmong(pods, all ? [mapped(all, (count, seconds) => count - valueAt(own, seconds))] : others);
    const isShared = meanOfKnown(share.values) < (others.length > 0 ? 1 : MOST_OWN_SHARE);
    if (isShared) fronts.push({ services: [service], share });
    else fronts[0].services.push(service);
  }
  return fronts;
}

/** The other workloads need not be among the manifests. */
async function endpointsOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  endpoint: string,
  cadence: Cadence,
): Promise<Series | undefined> {
  const addresses = single(inNamespace(subject, "kube_endpoint_address", { endpoint, ready: "true" }), "max", "ip");
  return (await reader.levels(cadence, (seconds) => `count(${addresses(seconds)})`))[0].at(0);
}
