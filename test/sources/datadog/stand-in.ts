// A stand-in for Datadog's query API, written from its documentation. It has a point each minute.
const sum = (values) => values.reduce((total, value) => total + value, 0);
const JOINS = { sum, max: (values) => Math.max(...values), avg: (values) => sum(values) / values.length };
const STEPS = [60, 120, 300, 600, 1800, 3600, 7200];

/** Each of `all` is a metric, its tags, and a value or a function of time. A percentile's metric starts with its name. */
export function datadog(all, { mostPoints = 1500, headers = () => ({}) } = {}) {
  return (reply, { query, from, to }) => {
    const [, across, metric, filter, by = "", over = "avg", asked = 60] =
      /^(\w+):([\w.]+)\{([^{}]*)\}(?: by \{([\w,]+)\})?(?:\.as_count\(\))?(?:\.rollup\((\w+), (\d+)\))?$/.exec(query);
    const step = [Number(asked), ...STEPS].find((each) => each >= asked && (to - from) / each <= mostPoints);
    const wanted = filter === "*" ? [] : filter.split(",").map((tag) => tag.split(":"));
    const matching = all.filter(
      ([name, tags]) =>
        name === (across in JOINS ? metric : `${across}:${metric}`) &&
        wanted.every(([key, value]) => tags[key] === value),
    );
    const tagsOf = ([, tags]) => by.split(",").flatMap((key) => (key ? `${key}:${tags[key] ?? "N/A"}` : []));
    const series = [...new Set(matching.map((each) => tagsOf(each).join()))].map((key) => {
      const own = matching.filter((each) => tagsOf(each).join() === key);
      const pointlist = [];
      for (let start = Math.floor(from / step) * step; start <= to; start += step) {
        const times = Array.from({ length: step / 60 }, (_, index) => start + 60 * index).filter(
          (time) => time >= from && time <= to,
        );
        const values = own.flatMap(([, , value]) => {
          const known = times
            .map((time) => (typeof value === "function" ? value(time) : value))
            .filter(Number.isFinite);
          return known.length > 0 ? JOINS[over](known) : [];
        });
        if (values.length > 0) pointlist.push([1000 * start, (JOINS[across] ?? JOINS.max)(values)]);
      }
      return { tag_set: tagsOf(own[0]), interval: step, pointlist };
    });
    reply.writeHead(200, headers()).end(JSON.stringify({ status: "ok", series }));
  };
}
