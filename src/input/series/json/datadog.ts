import type { SeriesInput, Source, Track } from "../source.js";
import { type Fields, fields, list, secondsIn, text, toPoints } from "./fields.js";

/** `/api/v1/query`. */
export function datadogV1(input: SeriesInput, reply: Fields): Source {
  const tracks = list(reply.series).map((entry): Track => {
    const { metric, scope, expression, tag_set: tags, interval, pointlist, unit } = fields(entry);
    const name = text(expression) || (metric || scope ? `${text(metric)}{${text(scope)}}` : "value");
    const load: Track["load"] = () => {
      const stepSeconds = Number(text(interval)) || undefined;
      if (stepSeconds && stepSeconds > 60 && stepSeconds < 10_000 && !name.includes(".rollup(")) {
        const message = `Datadog rolled the series up to one point in ${stepSeconds} s, which flattens peaks.`;
        const hint = "Export shorter ranges and give all of the files.";
        input.problems.warn("rolled-up", message, hint, { file: input.file.name });
      }
      const pairs = list(pointlist).map(list);
      return toPoints(
        input,
        pairs.map(([time]) => time),
        pairs.map(([, value]) => value),
        stepSeconds,
      );
    };
    const aliases = [text(metric), ...tagAliases([...list(tags), ...text(scope).split(",")])];
    const kind = name.includes(".as_count()") ? "count" : undefined;
    return { name, aliases, kind, unitSeconds: secondsIn(fields(list(unit)[0]).name), load };
  });
  return { format: "Datadog v1 query", tracks, isRolledUp: true };
}

/** `/api/v2/query/timeseries`, whose series share one list of times. */
export function datadogV2(input: SeriesInput, reply: Fields): Source {
  const { series, times, values } = fields(fields(reply.data).attributes);
  const tracks = list(series).map((entry, index): Track => {
    const { group_tags: tags, query_index: queryIndex, unit } = fields(entry);
    const query = `query ${text(queryIndex) || 0}`;
    return {
      name: `${query} ${list(tags).map(text).join(",")}`.trim(),
      aliases: [query, ...tagAliases(list(tags))],
      unitSeconds: secondsIn(fields(list(unit)[0]).name),
      load: () => toPoints(input, list(times), list(list(values)[index])),
    };
  });
  return { format: "Datadog v2 timeseries", tracks, isRolledUp: true };
}

function tagAliases(tags: unknown[]): string[] {
  return tags.map(text).flatMap((tag) => [tag, tag.slice(tag.indexOf(":") + 1)]);
}
