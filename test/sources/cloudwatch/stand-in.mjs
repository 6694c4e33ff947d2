// A stand-in for CloudWatch, with what moto lacks: pages, retention and failures. The benchmarks use it too.
const DAY = 86_400;

/** `valueAt(metric, queue, seconds)` gives a minute's value, if it has one. */
export function cloudWatch(valueAt, { pagePoints = 100_800 } = {}) {
  return (reply, { StartTime, EndTime, MetricDataQueries, NextToken = "0" }) => {
    const age = (Date.now() / 1000 - StartTime) / DAY;
    const finest = age > 63 ? 3600 : age > 15 ? 300 : 60;
    const points = (MetricDataQueries ?? []).flatMap(({ Id, MetricStat: { Metric, Period, Stat } }) => {
      const own = [];
      for (let from = StartTime; from < EndTime && Period % finest === 0; from += Period) {
        const minutes = Array.from({ length: Period / 60 }, (_, index) =>
          valueAt(Metric.MetricName, Metric.Dimensions[0].Value, from + 60 * index),
        ).filter(Number.isFinite);
        const Sum = minutes.reduce((total, value) => total + value, 0);
        if (minutes.length > 0)
          own.push({ Id, from, value: { Sum, Average: Sum / minutes.length, Maximum: Math.max(...minutes) }[Stat] });
      }
      return own;
    });
    const end = Number(NextToken) + pagePoints;
    const MetricDataResults = MetricDataQueries?.map(({ Id }) => {
      const own = points.slice(Number(NextToken), end).filter((point) => point.Id === Id);
      const StatusCode = points.findLastIndex((point) => point.Id === Id) >= end ? "PartialData" : "Complete";
      return { Id, StatusCode, Timestamps: own.map(({ from }) => from), Values: own.map(({ value }) => value) };
    });
    const Metrics = [{ Dimensions: [{ Name: "QueueName", Value: "orders" }] }];
    answer(
      reply,
      MetricDataResults ? { MetricDataResults, NextToken: end < points.length ? String(end) : undefined } : { Metrics },
    );
  };
}

export function answer(reply, body, status = 200) {
  reply.writeHead(status, { "content-type": "application/x-amz-json-1.0" }).end(JSON.stringify(body));
}
