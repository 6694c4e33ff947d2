// The commands that export one autoscaler's history. Everything from a manifest is quoted for the shell.

import { withoutCredentials } from "../../input/manifest/credentials.js";
import { formatInstant } from "../../messages/format.js";
import { safeText, shellQuote } from "../../messages/text.js";
import { DAY } from "../../sim/span.js";
import type { Request } from "../../sources/export-requests.js";

/** Datadog rolls a longer range up. */
const DATADOG_SECONDS = 4 * 3600;

/** Exports the last whole day in UTC before `nowSeconds` to the file. */
export function commandFor(request: Request, file: string, nowSeconds: number): string {
  const toSeconds = Math.floor(nowSeconds / DAY) * DAY;
  return `${partsOf(request, toSeconds).join(" \\\n  ")} > ${shellQuote(safeText(file))}`;
}

function partsOf(request: Request, toSeconds: number): string[] {
  const [from, to] = [toSeconds - DAY, toSeconds].map(formatInstant);
  switch (request.system) {
    case "prometheus": {
      // On one line, a comment would swallow the rest of the query.
      const bare = request.query.replace(/("(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`)|#.*/g, "$1").trim();
      return [
        'curl -sG "$PROMETHEUS/api/v1/query_range"',
        `--data-urlencode ${quoted(`query=${bare}`)}`,
        `-d start=${from} -d end=${to} -d step=15s`,
      ];
    }
    case "cloudwatch": {
      const { series, region, periodSeconds: Period, statistic: Stat } = request;
      const queries = series.map((Metric, index) => ({ Id: `m${index + 1}`, MetricStat: { Period, Stat, Metric } }));
      return [
        `aws cloudwatch get-metric-data --output json${region && /^[a-z\d-]+$/.test(region) ? ` --region ${region}` : ""}`,
        `--start-time ${from} --end-time ${to}`,
        `--metric-data-queries ${quoted(JSON.stringify(queries))}`,
      ];
    }
    case "datadog":
      return [
        // biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it
        'curl -sG "https://api.${DD_SITE:-datadoghq.com}/api/v1/query" -H "DD-API-KEY: $DD_API_KEY" -H "DD-APPLICATION-KEY: $DD_APP_KEY"',
        `--data-urlencode ${quoted(`query=${request.query}`)}`,
        `-d from=${toSeconds - DATADOG_SECONDS} -d to=${toSeconds}`,
      ];
    case "google":
      return [
        'curl -sG "https://monitoring.googleapis.com/v3/projects/$PROJECT/timeSeries"',
        '-H "Authorization: Bearer $(gcloud auth print-access-token)"',
        `--data-urlencode ${quoted(`filter=${request.filter}`)}`,
        `-d interval.startTime=${from} -d interval.endTime=${to}`,
      ];
  }
}

/** One line, so that it can be pasted. */
function quoted(text: string): string {
  return shellQuote(safeText(withoutCredentials("", text.replace(/\s*\n\s*/g, " ").trim())));
}
