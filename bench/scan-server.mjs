// A small stand-in for Prometheus. It answers the queries that `pull` makes, from simulated histories that are
// scraped once a minute. It evaluates no PromQL: it goes by the series that a query names.
import { once } from "node:events";
import { createServer } from "node:http";

export const START = Date.parse("2026-03-02T00:00:00Z") / 1000;
export const QUERIES = ["arrivals=jobs_total", "backlog=jobs_open", "visible=jobs_waiting"].flatMap((query) => [
  "--query",
  `${query}{queue="$name"}`,
]);
const SCRAPE = 60;

/** `timelines` has a run with a sync every 15 s for each autoscaler, by the start of its name. */
export async function serveHistory(timelines) {
  const histories = Object.entries(timelines).map(([name, timeline]) => [`"${name}`, historyOf(timeline)]);
  const server = createServer(async (request, reply) => {
    const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
    const asked = Object.fromEntries([...new URL(request.url, "http://127.0.0.1").searchParams, ...form]);
    const found = histories.find(([name]) => asked.query === "vector(1)" || asked.query.includes(name));
    reply.end(JSON.stringify({ status: "success", data: { resultType: "matrix", result: found?.[1](asked) ?? [] } }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** Gives the function that answers a query about this run. */
function historyOf(timeline) {
  const rows = timeline.seconds.length;
  const rowAt = (time) => (Math.floor((time - START) / SCRAPE) * SCRAPE) / 15;
  const gauge = (column) => (time) => timeline[column][rowAt(time)];
  const totals = new Float64Array(rows);
  for (let row = 1; row < rows; row++) totals[row] = totals[row - 1] + Math.round(15 * timeline.arrivalRate[row]);
  const ofMetric = { metric_name: "backlog", metric_target_type: "average" };
  const series = {
    kube_deployment_spec_replicas: { read: gauge("desired") },
    kube_deployment_status_replicas_ready: { read: gauge("ready") },
    kube_horizontalpodautoscaler_status_target_metric: {
      labels: ofMetric,
      read: (time) => gauge("metric:backlog")(time) / gauge("desired")(time),
    },
    jobs_total: { read: (time) => totals[rowAt(time)] },
    jobs_open: { read: gauge("backlog") },
    jobs_waiting: { read: gauge("visible") },
  };
  const named = (query) => Object.entries(series).find(([name]) => query.includes(`${name}{`))?.[1];
  const sampled = (read, from, to, step) => {
    const values = [];
    for (let time = from; time <= to; time += step)
      if (Number.isFinite(read(time))) values.push([time, String(read(time))]);
    return values;
  };
  const range = (query, { start, end, step }) => {
    const { read, labels = {} } = query === "vector(1)" ? { read: () => 1 } : (named(query) ?? {});
    // The part of a counter's query that looks for resets finds none.
    if (!read || query.includes(" unless ")) return [];
    const value = /^\(*count/.test(query)
      ? (time) => read(time) * 0 + 1
      : query.includes(" offset ")
        ? (time) => read(time) - read(time - Number(step))
        : read;
    const values = sampled(value, Number(start), Number(end), Number(step));
    return values.length > 0 ? [{ metric: labels, values }] : [];
  };
  return ({ query, time, ...grid }) => {
    if (time !== undefined) {
      const last = START + rowAt(Number(time)) * 15;
      const found = named(query);
      return found ? [{ metric: found.labels ?? {}, values: sampled(found.read, last - 840, last, SCRAPE) }] : [];
    }
    const parts = [...query.matchAll(/label_replace\((.*?), "hpa_sim_part", "(\d+)", "", ""\)/g)];
    if (parts.length === 0) return range(query, grid);
    return parts.flatMap(([, part, index]) =>
      range(part, grid).map(({ metric, values }) => ({ metric: { ...metric, hpa_sim_part: index }, values })),
    );
  };
}
