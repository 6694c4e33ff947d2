import { parseClock } from "../cells/dates.js";
import { parseElapsed } from "../cells/units.js";
import type { SeriesInput, Source, Track } from "../source.js";
import { judgeStatistic } from "../statistics.js";
import { errorReply, type Fields, fields, labelled, list, secondsIn, text, toPoints } from "./fields.js";

const STATISTICS = ["average", "maximum", "minimum", "total", "count"];

/** The metrics API and `az monitor metrics list`: a series for each metric, dimension value and statistic. */
export function azureMonitor(input: SeriesInput, reply: Fields): Source {
  // PT1M from the API, 0:01:00 from the CLI.
  const interval = text(reply.interval);
  const stepSeconds = parseClock(interval) ?? parseElapsed(interval.replace(/[PT]/g, "").toLowerCase());
  const tracks = list(reply.value).flatMap((entry) => {
    const { name, errorCode, errorMessage, timeseries, unit } = fields(entry);
    if (errorCode && text(errorCode).toLowerCase() !== "success")
      throw errorReply(input, "Azure Monitor", `${text(errorCode)} ${text(errorMessage)}`.trim());
    const metric = text(fields(name).value);
    return list(timeseries)
      .flatMap((series) => tracksOf(input, metric, fields(series), stepSeconds))
      .map((track) => ({ ...track, unitSeconds: secondsIn(unit) }));
  });
  return { format: "Azure Monitor", tracks, isRolledUp: true };
}

function tracksOf(input: SeriesInput, metric: string, series: Fields, stepSeconds?: number): Track[] {
  const dimensions = list(series.metadatavalues).map(fields);
  const labels = Object.fromEntries(dimensions.map(({ name, value }) => [text(fields(name).value), value]));
  const { name, aliases } = labelled(metric, labels);
  const points = list(series.data).map(fields);
  // The CLI writes every statistic, as null unless it was asked for.
  const present = STATISTICS.filter((statistic) => points.some((point) => text(point[statistic]) !== ""));
  return present.map((statistic) => {
    const { kind, check } = judgeStatistic(input, metric, statistic);
    const load: Track["load"] = () => {
      check();
      const times = points.map((point) => point.timeStamp ?? point.timestamp ?? point.time_stamp);
      const values = points.map((point) => point[statistic]);
      return toPoints(input, times, values, stepSeconds);
    };
    return { name: `${name} ${statistic}`, aliases: [...aliases, statistic], statistic, kind, load };
  });
}
