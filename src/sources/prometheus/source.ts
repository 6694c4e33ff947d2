// Prometheus as a source: the pods from kube-state-metrics and cAdvisor, and the traffic from the exporters.

import { pick } from "es-toolkit";
import { Problems } from "../../messages/problems.js";
import { invariant } from "../../sim/invariant.js";
import type { Span } from "../../sim/span.js";
import type { Pods } from "../history.js";
import { countedSpan, type Inquiry, type Records, type Source, subjectOf } from "../source.js";
import { Prometheus } from "./client.js";
import { countsOf, hpaHistoryOf, seenOf, startupsOf } from "./cluster.js";
import type { PrometheusNames } from "./kubernetes.js";
import { locate, ownersOf, unlocated } from "./locate.js";
import { queueReadings } from "./queues/readings.js";
import { SeriesReader } from "./reader.js";
import type { PrometheusServer } from "./server.js";
import { serviceReading } from "./services/reading.js";
import { statedTraffic } from "./stated.js";
import { restartsOf, usageOf } from "./usage.js";

export class PrometheusSource implements Source {
  readonly name = "Prometheus";

  constructor(private readonly server: PrometheusServer) {}

  get identity(): string {
    return this.server.shown ?? this.server.url;
  }

  prepare({ toSeconds }: Span): Promise<void> {
    return new Prometheus(this.server, new Problems()).check(toSeconds);
  }

  recordsOf(inquiry: Inquiry): Records {
    const { setup, span, labels, queries, problems } = inquiry;
    const prometheus = new Prometheus(this.server, problems);
    const readerOf = (pods: Pods | undefined): SeriesReader =>
      new SeriesReader(prometheus, pods?.span ?? span, problems);
    // Until the workload is found, and if it never is, only what the user states narrows the series.
    let located = unlocated(subjectOf(setup.autoscaler), labels, span);
    return {
      pods: async () => {
        located = await locate(readerOf(undefined), located);
        const whole = new SeriesReader(prometheus, located.span, problems);
        located.subject.owners = await ownersOf(whole, located.subject);
        return podsIn(whole, located.subject, inquiry);
      },
      stated: (pods) => statedTraffic(readerOf(pods), located, queries),
      readings: async (pods, asked) => {
        const isWorker = (setup.kind.pulls && setup.kind.certain) || queries.backlog || queries.visible;
        const requests = pods && !isWorker && (await serviceReading(readerOf(pods), located, setup, pods));
        return requests ? [requests] : queueReadings(readerOf(pods), located, asked);
      },
    };
  }
}

async function podsIn(whole: SeriesReader, subject: PrometheusNames, inquiry: Inquiry): Promise<Pods> {
  const counts = await countsOf(whole, subject);
  const span = countedSpan("Prometheus", counts?.replicas, inquiry.span);
  invariant(counts !== undefined, "a span has counts");
  const reader = new SeriesReader(whole.prometheus, span, whole.problems);
  const hpa = await hpaHistoryOf(reader, subject, counts);
  return {
    ...pick(counts, ["replicas", "ready", "scrapeSeconds"]),
    span,
    namespace: subject.namespace,
    hpa,
    seen: await seenOf(reader, subject, inquiry.setup, counts, hpa),
    usage: await usageOf(reader, subject, counts),
    startupSeconds: await startupsOf(reader, subject),
    ...(await restartsOf(reader, subject, counts)),
  };
}
