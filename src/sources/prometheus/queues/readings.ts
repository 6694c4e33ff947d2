// A queue's traffic, once for each broker that has a queue of its name.

import { compact, omit, omitBy, partition } from "es-toolkit";
import { type BrokerQueue, literal, type Matcher } from "../../../input/manifest/queues.js";
import { severalReadings } from "../../choose-reading.js";
import { type Inquiry, OTHER_CHOICES, type Reading } from "../../source.js";
import type { Labels } from "../client.js";
import { type PrometheusNames, replicaSeries } from "../kubernetes.js";
import type { Located } from "../locate.js";
import { like, loosely, promql, selector, unlike } from "../promql.js";
import type { SeriesReader } from "../reader.js";
import { type FoundSeries, lookFor, trafficOf } from "../traffic.js";
import { type Broker, EXPORTERS } from "./exporters.js";
import { namesakesIn } from "./namesakes.js";
import { inPeriods } from "./periods.js";

const ROLES = ["backlog", "visible", "arrivals", "completions", "inFlight", "partitions"] as const;
/** More namesakes than this are not fetched. */
const MOST_READINGS = 6;
/** A query may name the one exporter's pod that runs today. */
const PASSING_LABELS = ["instance", "pod"];

/** A queue that the manifests do not name may be called as its workload is. */
export async function queueReadings(reader: SeriesReader, located: Located, inquiry: Inquiry): Promise<Reading[]> {
  const { broker, name } = inquiry.queue ?? {};
  for (const each of broker ? [broker] : (["rabbitmq", "sqs"] as const)) {
    const queue = { ...inquiry.queue, broker: each, name: each === "kafka" ? name : (name ?? located.subject.name) };
    const readings = await readingsIn(reader, located, queue, inquiry, located.looseScope);
    if (readings.length > 0) return readings;
    const wider = await widerScope(reader, located, EXPORTERS[each].clashing);
    const others = wider ? await readingsIn(reader, located, queue, inquiry, wider) : [];
    if (others.length > 0) return others;
  }
  return [];
}

/** Where the label is the exporter's own, it can have any value but that of another Kubernetes cluster. */
async function widerScope(
  reader: SeriesReader,
  { subject, looseScope }: Located,
  clashing: string | undefined,
): Promise<Matcher[] | undefined> {
  const [[own], rest] = partition(looseScope, ({ label }) => label === clashing);
  if (!own) return undefined;
  const anyWorkload = promql(selector(replicaSeries(subject)[0].name));
  const [clusters] = await reader.together([`count by (${own.label}) (${anyWorkload})`], reader.overview(4));
  const names = clusters.map(({ labels }) => labels[own.label] ?? "");
  return [...rest, unlike(own.label, literal(...names))];
}

async function readingsIn(
  reader: SeriesReader,
  { subject }: Located,
  queue: BrokerQueue & { broker: Broker },
  inquiry: Inquiry,
  clusterScope: Matcher[],
): Promise<Reading[]> {
  const choices = omitBy(inquiry.choices, (_, key) => OTHER_CHOICES.includes(key)) as Labels;
  const find = async (own: BrokerQueue, chosen: Matcher[]): Promise<FoundSeries[]> => {
    const stated = [...(queue.matchers ?? []).filter(({ label }) => !PASSING_LABELS.includes(label)), ...chosen];
    const scope = [...stated, ...clusterScope.filter(({ label }) => stated.every((each) => each.label !== label))];
    const all: FoundSeries[] = [];
    for (const role of ROLES) {
      all.push(...compact([await lookFor(reader, role, EXPORTERS[queue.broker].seriesOf(own), scope)]));
      if (role === "completions" && all.length === 0) break;
    }
    return all;
  };
  const given = Object.entries(choices).map(([label, value]) =>
    value.startsWith("~") ? like(label, `${value.slice(1)}|`) : loosely(label, value),
  );
  const anywhere = await find(queue, given);
  if (anywhere.length === 0) return [];
  const { places, isSeparable } = await namesakesIn(reader, anywhere);
  const wanted = places.filter(({ choice }) =>
    Object.entries(choice).every(([label, value]) => value !== "" || !choices[label]),
  );
  const addressed = wanted.filter(({ choice }) => isAddressed(choice, queue, subject));
  const fetched = wanted.length > MOST_READINGS && addressed.length > 0 ? addressed : wanted;
  if (fetched.length > MOST_READINGS || !isSeparable) throw severalReadings("Prometheus", wanted);

  const readings: Reading[] = [];
  for (const place of fetched) {
    const { vhost = queue.vhost, ...labels } = place.choice;
    // A consumer group with no topic named reads all those that it has offsets for.
    const topics = queue.name === undefined && { name: literal(...place.topics), isPattern: true };
    const found = await find({ ...queue, ...topics, vhost }, [...given, ...selector("", labels).matchers]);
    const reading: Reading = {
      ...(await trafficOf(reader, found)),
      kind: "queue",
      queue: inquiry.queue?.name === undefined ? omit(queue, ["name"]) : queue,
      choice: place.choice,
      addressed: addressed.includes(place),
    };
    readings.push(
      ...(queue.broker === "sqs" ? await inPeriods(reader, reading, found, inquiry.choices.period) : [reading]),
    );
  }
  return readings;
}

/** A Service's name is NAME, NAME.NAMESPACE or NAME.NAMESPACE.svc. */
function isAddressed(choice: Labels, { host }: BrokerQueue, subject: PrometheusNames): boolean {
  const [service, namespace = subject.namespace] = host?.split(".") ?? [];
  const stated = Object.entries({ namespace, service, job: service }).filter(([label]) => label in choice);
  return host !== undefined && stated.length > 0 && stated.every(([label, value]) => choice[label] === value);
}
