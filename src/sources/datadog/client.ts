// Asks version 1 of Datadog's query API, and leaves half of the rate limit to the organisation's autoscalers.

import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { formatDuration } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { checkHeaders, type Failure, HttpClient, type HttpReply, httpUrl, type Server } from "../http.js";

/** One series of a reply, with only the points that have a value. */
export interface Points {
  tags: Record<string, string>;
  points: [seconds: number, value: number][];
  /** As the reply states it, which may be in seconds or in milliseconds. */
  interval?: number;
}

const REPLY = z.object({
  status: z.string().optional(),
  error: z.unknown().optional(),
  errors: z.array(z.unknown()).nullish(),
  series: z
    .array(
      z.object({
        pointlist: z.array(z.tuple([z.number(), z.number().nullable()])).default([]),
        tag_set: z.array(z.string()).nullish(),
        interval: z.number().nullish(),
        unit: z
          .array(z.object({ family: z.string().nullish(), scale_factor: z.number().nullish() }).nullable())
          .nullish(),
      }),
    )
    .nullish(),
});
const LONGEST_WAIT_SECONDS = 300;
const MOST_REFUSALS = 3;

export function datadogServer(address: string | true, timeoutSeconds: number, environment: NodeJS.ProcessEnv): Server {
  const [key, appKey] = [environment.DD_API_KEY?.trim(), environment.DD_APP_KEY?.trim()];
  if (!key || !appKey)
    throw inputError(
      "usage",
      `--datadog needs the variable ${key ? "DD_APP_KEY" : "DD_API_KEY"}.`,
      "Set DD_API_KEY and DD_APP_KEY, and DD_SITE if it is not datadoghq.com.",
    );
  // People also give the address of the web page.
  const site = (environment.DD_SITE?.trim() || "datadoghq.com").replace(/^(https:\/\/)?((app|api)\.)?|\/$/g, "");
  if (address === true && !/^[a-z\d-]+(\.[a-z\d-]+)+$/i.test(site))
    throw inputError("usage", "DD_SITE is not the name of a site.", "For example: datadoghq.eu");
  const url = httpUrl(address === true ? `https://api.${site}` : address);
  if (!url)
    throw inputError(
      "usage",
      "What follows --datadog is not an http or https address.",
      "If it is a manifest, put it before --datadog.",
    );
  const headers = { "dd-api-key": key, "dd-application-key": appKey };
  checkHeaders(headers, "DD_API_KEY or DD_APP_KEY");
  return {
    url: url.origin + url.pathname.replace(/(\/api(\/v1(\/query)?)?)?\/*$/, ""),
    headers,
    secrets: [key, appKey],
    timeoutSeconds,
    deniedHint: "Check DD_API_KEY, DD_APP_KEY and DD_SITE. A scoped key needs timeseries_query.",
  };
}

export class Datadog {
  private readonly http: HttpClient;
  /** In epoch milliseconds. */
  private notBefore = 0;

  constructor(server: Server) {
    this.http = new HttpClient("datadog", server);
  }

  async query(query: string, { fromSeconds, toSeconds }: Span): Promise<Points[]> {
    const parameters = { query, from: String(fromSeconds), to: String(toSeconds - 1) };
    for (let refusals = 0; refusals < MOST_REFUSALS; refusals++) {
      const waitSeconds = (this.notBefore - Date.now()) / 1000;
      if (waitSeconds > LONGEST_WAIT_SECONDS) break;
      if (waitSeconds > 0) await sleep(1000 * waitSeconds);
      const found = await this.http.ask("api/v1/query", parameters, (reply) => this.pointsIn(reply));
      if (found !== "refused") return found;
    }
    throw inputError(
      "datadog-rate-limit",
      "Half or more of Datadog's rate limit is used, and the rest is left for your autoscalers and dashboards.",
      `Run the command again in ${formatDuration(Math.ceil(Math.max(1, (this.notBefore - Date.now()) / 60_000)) * 60)}. A scan goes on from where it stopped, and a shorter range needs fewer calls.`,
    );
  }

  private pointsIn(reply: HttpReply): Points[] | "refused" | Failure {
    const [limit, remaining, reset] = ["limit", "remaining", "reset"].map((name) =>
      Number(reply.headers.get(`x-ratelimit-${name}`) ?? Number.NaN),
    );
    if (reply.status === 429 || remaining <= (limit / 2 || 10))
      this.notBefore = Date.now() + 1000 * Math.max(1, reset || 0);
    if (reply.status === 429) return "refused";
    const { status, error, errors, series } = REPLY.safeParse(reply.json).data ?? {};
    if (reply.status >= 300 || status === "error" || error || errors?.length)
      return this.http.refusal(reply, "Check any --label and --traffic, or try again later.");
    if (!status && !series) return this.http.badReply(reply, "Datadog's API");
    return (series ?? []).map(({ pointlist, tag_set, interval, unit }) => {
      const scale = (unit?.[0]?.family === "time" && unit[0].scale_factor) || 1;
      const tags = (tag_set ?? []).map((tag) => tag.split(/:(.*)/s, 2)).filter(([, value]) => value !== "N/A");
      return {
        tags: Object.fromEntries(tags),
        interval: interval ?? undefined,
        points: pointlist.flatMap(([time, value]): Points["points"] =>
          value === null ? [] : [[time / 1000, value * scale]],
        ),
      };
    });
  }
}
