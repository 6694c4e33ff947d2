// A service's requests, from the exporter that sees the most of them.

import { compact, mapValues, maxBy, pick, uniq } from "es-toolkit";
import type { Matcher } from "../../../input/manifest/queues.js";
import type { Setup } from "../../../input/manifest/setup.js";
import { joined, mapped, pairedMeans, type Series, totalOf, valueAt } from "../../../input/recording/series.js";
import { formatNumber } from "../../../messages/format.js";
import type { Problems } from "../../../messages/problems.js";
import { meanOfKnown, sum } from "../../../sim/statistics.js";
import { describedTraffic } from "../../choose-reading.js";
import type { Pods, Traffic } from "../../history.js";
import { warnOfShare } from "../../shared-service.js";
import type { Reading } from "../../source.js";
import type { Located } from "../locate.js";
import type { SeriesReader } from "../reader.js";
import { type ExporterSeries, lookFor, trafficOf } from "../traffic.js";
import { application, haproxyIngress, istio, nginx, plainHaproxy } from "./exporters.js";
import { type Front, frontsOf } from "./fronts.js";

/** One exporter's series for some of the workload's Services. */
interface Part extends Front {
  series: ExporterSeries[];
}

interface Counted extends Traffic {
  arrivals: Series;
  parts: Part[];
  shared: Part[];
}

/** The pods also count their probes and scrapes, and an ingress does not. */
const MOST_EXTRA = { share: 0.25, perPodSecond: 0.5 };

export async function serviceReading(
  reader: SeriesReader,
  { subject, looseScope }: Located,
  setup: Setup,
  pods: Pods,
): Promise<Reading | undefined> {
  const fronts = await frontsOf(reader, subject, setup, pods);
  const [{ services }] = fronts;
  // The proxies come first. They see the time that a request waits for a pod, which the application does not.
  const exporters: Part[][] = [
    [{ services, series: istio(subject, services) }],
    // Two kinds of ingress each get their own requests.
    ...[[nginx, haproxyIngress], [plainHaproxy]].map((ingresses) =>
      fronts
        .filter((front) => front.services.length > 0)
        .flatMap((front) => ingresses.map((ingress) => ({ ...front, series: ingress(subject, front.services) }))),
    ),
    ...application(subject, services).map((series) => [{ services, series }]),
  ];
  const all: Counted[] = [];
  for (const parts of exporters) all.push(...compact([await requestsIn(reader, parts, looseScope)]));
  const chosen = fullestOf(all, pods, reader.problems);
  for (const { services, share } of chosen?.shared ?? []) if (share) warnOfShare(services[0], share, reader.problems);
  const histograms = [...(chosen?.parts ?? []), ...exporters.flat()].flatMap(({ series }) => series);
  const latency = await trafficOf(reader, compact([await lookFor(reader, "latency", uniq(histograms), looseScope)]));
  if (!chosen && !latency.latency) return undefined;
  // A request that no pod answered shows only at a proxy.
  const failing = maxBy(compact([chosen, ...all]), ({ failed }) => (failed ? totalOf(failed) : -1));
  return {
    kind: "service",
    arrivals: chosen?.arrivals,
    scrapeSeconds: chosen?.scrapeSeconds,
    failed: failing?.failed,
    latency: latency.latency,
    origins: {
      ...pick(chosen?.origins ?? {}, ["arrivals"]),
      ...pick(failing?.origins ?? {}, ["failed"]),
      ...latency.origins,
    },
  };
}

async function requestsIn(reader: SeriesReader, parts: Part[], scope: Matcher[]): Promise<Counted | undefined> {
  const counted: (Traffic & { part: Part })[] = [];
  for (const part of parts) {
    const found = await lookFor(reader, "arrivals", part.series, scope);
    if (found) counted.push({ ...(await trafficOf(reader, [found])), part });
  }
  const [arrivals, failed] = (["arrivals", "failed"] as const).map((role) =>
    joined(
      counted.flatMap(({ [role]: rates, part: { share } }) =>
        rates && share ? mapped(rates, (rate, seconds) => rate * valueAt(share, seconds)) : (rates ?? []),
      ),
      sum,
    ),
  );
  const shared = counted.map(({ part }) => part).filter(({ share }) => share);
  const origins = mapValues(
    counted.at(0)?.origins ?? {},
    (origin, role) =>
      origin && { ...origin, query: compact(counted.map((each) => each.origins[role]?.query)).join(" + ") },
  );
  return arrivals && { ...counted[0], arrivals, failed, origins, parts, shared };
}

/** Calls from inside the cluster do not pass an ingress, and a mesh does not see every port. */
function fullestOf(all: Counted[], { replicas }: Pods, problems: Problems): Counted | undefined {
  let chosen = all.at(0);
  for (const other of all.slice(1)) {
    if (!chosen) break;
    // Compared over the times that both have, since either may have been set up later.
    const pairs = pairedMeans(chosen.arrivals, other.arrivals, chosen.arrivals.stepSeconds * 20);
    const [has, could] = [0, 1].map((side) => meanOfKnown(pairs.map((pair) => pair[side])));
    if (!(could > (1 + MOST_EXTRA.share) * has + MOST_EXTRA.perPodSecond * meanOfKnown(replicas.values))) continue;
    problems.note(
      "traffic-chosen",
      `${describedTraffic(other)} is used, since it counts ${formatNumber(could)} requests a second, and ${describedTraffic(chosen)} only ${formatNumber(has)}.`,
      "If it counts more than the workload's requests, name the right counter with --query arrivals=SELECTOR.",
    );
    chosen = other;
  }
  return chosen;
}
