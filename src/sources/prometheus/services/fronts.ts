import { compact, uniq } from "es-toolkit";
import type { Setup } from "../../../input/manifest/setup.js";
import type { Series } from "../../../input/recording/series.js";
import { clipped, joined, mapped, valueAt } from "../../../input/recording/series.js";
import { meanOfKnown, sum } from "../../../sim/statistics.js";
import type { Pods } from "../../history.js";
import { readyOf } from "../cluster.js";
import type { PrometheusNames } from "../kubernetes.js";
import { inNamespace } from "../kubernetes.js";
import type { Cadence, SeriesReader } from "../reader.js";
import { single } from "../reader.js";

// The Services in front of a workload, and its share of those that also send requests to other pods.

export interface Front {
  services: string[];
  /** Of the Service's ready pods, over time. Unset if they are all this workload's. */
  share?: Series;
}

/** The two cadence are taken at different moments, and a terminating pod leaves them at different times. */
const MOST_OWN_SHARE = 0.95;

/** The first has the Services that are the workload's alone, and may be empty. */
export async function frontsOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  { services, sharers }: Setup,
  pods: Pods,
): Promise<Front[]> {
  // A counter's first and last steps may lie just outside the counts of pods.
  const padded = {
    fromSeconds: pods.span.fromSeconds - pods.scrapeSeconds,
    toSeconds: pods.span.toSeconds + pods.scrapeSeconds,
  };
  const own = clipped(pods.ready ?? pods.replicas, padded);
  const cadence = { scrapeSeconds: pods.scrapeSeconds, phaseSeconds: pods.replicas.firstSeconds };
  const fronts: Front[] = [{ services: [] }];
  for (const service of uniq([subject.name, ...services])) {
    const others: Series[] = [];
    for (const { kind, name } of sharers.filter((each) => each.service === service))
      others.push(...compact([await readyOf(reader, { ...subject, kind, name, owners: undefined }, cadence)]));
    const all =
      others.length > 0
        ? joined([own, ...others.map((each) => clipped(each, padded))], sum)
        : await endpointsOf(reader, subject, service, cadence);
    const around = all && clipped(all, padded);
    const share = mapped(own, (count, seconds) =>
      valueAt(around, seconds) > count ? count / valueAt(around, seconds) : 1,
    );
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
