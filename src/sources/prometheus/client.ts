// Reads from Prometheus' HTTP API.

import * as z from "zod";
import type { Problems } from "../../messages/problems.js";
import { Failure, HttpClient, type HttpReply } from "../http.js";
import type { PrometheusServer } from "./server.js";

export type Labels = Record<string, string>;

export function keyOf(labels: Labels): string {
  return JSON.stringify(Object.entries(labels).sort());
}

/** Evenly spaced instants, in epoch seconds. */
export interface TimeGrid {
  firstSeconds: number;
  stepSeconds: number;
  points: number;
}

export interface RangeResult {
  labels: Labels;
  /** One for each instant of the grid. NaN where there is none. */
  values: Float64Array;
}

export interface RawResult {
  labels: Labels;
  /** Of a native histogram, they are its count. */
  samples: [seconds: number, value: number][];
  native: boolean;
}

/** Prometheus refuses more than 11,000. */
const MOST_POINTS = 10_000;
const FEWEST_POINTS = 10;
const MOST_SPLITS = 6;
/** Proxies refuse an address of much more than this, so a longer query goes as a form. */
const LONGEST_URL = 4000;

const REPLY = z.object({
  status: z.enum(["success", "error"]),
  errorType: z.string().optional(),
  isPartial: z.boolean().optional(),
  warnings: z.array(z.string()).nullish(),
  data: z.unknown().optional(),
});
const MATRIX = z.object({
  resultType: z.literal("matrix"),
  result: z
    .array(
      z.object({
        metric: z.record(z.string(), z.string()).default({}),
        values: z
          .custom<[number, string][]>((points) => Array.isArray(points) && points.every(Array.isArray))
          .default([]),
        histograms: z.array(z.tuple([z.number(), z.object({ count: z.string() })])).optional(),
      }),
    )
    .nullish(),
});
type Matrix = NonNullable<z.output<typeof MATRIX>["result"]>;

interface Reply {
  matrix: Matrix;
  warnings: string[];
}

export class Prometheus {
  private readonly http: HttpClient;

  /** `problems` hears of replies that the server says are incomplete. */
  constructor(
    private readonly server: PrometheusServer,
    private readonly problems: Problems,
  ) {
    this.http = new HttpClient("prometheus", server);
  }

  /** Throws if the server cannot be reached, or does not answer as a Prometheus. */
  async check(atSeconds: number): Promise<void> {
    await this.range("vector(1)", { firstSeconds: atSeconds, stepSeconds: 60, points: 1 });
  }

  /** The query at each instant of the grid, fetched in as many parts as the server needs. */
  async range(query: string, { firstSeconds, stepSeconds, points }: TimeGrid): Promise<RangeResult[]> {
    const results = new Map<string, RangeResult>();
    let [size, splits, slow] = [Math.min(points, MOST_POINTS), 0, false];
    for (let from = 0; from < points; ) {
      const to = Math.min(points, from + size);
      const [start, end] = [from, to - 1].map((index) => String(firstSeconds + index * stepSeconds));
      try {
        for (const { metric, values } of await this.ask("query_range", {
          query,
          start,
          end,
          step: String(stepSeconds),
        })) {
          const key = keyOf(metric);
          const result = results.get(key) ?? { labels: metric, values: new Float64Array(points).fill(Number.NaN) };
          results.set(key, result);
          for (const [seconds, text] of values)
            if (Number.isFinite(Number(text)))
              result.values[Math.round((seconds - firstSeconds) / stepSeconds)] = Number(text);
        }
        [from, slow] = [to, false];
      } catch (error) {
        const remedy = error instanceof Failure ? error.remedy : "none";
        const helps = remedy === "split" || (remedy === "slow" && !slow);
        if (!helps || size <= FEWEST_POINTS || ++splits > MOST_SPLITS) throw error;
        [size, slow] = [Math.ceil(size / 4), remedy === "slow"];
      }
    }
    return [...results.values()];
  }

  /** The samples as they were scraped, within the window that ends at this time. */
  async raw(selector: string, windowSeconds: number, atSeconds: number): Promise<RawResult[]> {
    const matrix = await this.ask("query", { query: `${selector}[${windowSeconds}s]`, time: String(atSeconds) });
    return matrix.map(({ metric, values, histograms }) => ({
      labels: metric,
      samples:
        histograms?.map(([seconds, { count }]) => [seconds, Number(count)]) ??
        values.map(([seconds, text]) => [seconds, Number(text)]),
      native: histograms !== undefined,
    }));
  }

  private async ask(endpoint: string, parameters: Record<string, string>): Promise<Matrix> {
    const first = await this.answerTo(endpoint, parameters);
    // A store that did not answer often does a moment later.
    const { matrix, warnings } = first.warnings.length > 0 ? await this.answerTo(endpoint, parameters) : first;
    const hint = "Some data may be missing. Pull again when the server is healthy.";
    for (const warning of warnings)
      this.problems.warn("partial-data", `Prometheus warns: ${this.http.clean(warning)}`, hint);
    return matrix;
  }

  private answerTo(endpoint: string, parameters: Record<string, string>): Promise<Reply> {
    const asForm = !this.server.getOnly && String(new URLSearchParams(parameters)).length > LONGEST_URL;
    return this.http.ask(`api/v1/${endpoint}`, parameters, (answer) => this.replyIn(answer), asForm);
  }

  private replyIn(answer: HttpReply): Reply | Failure {
    const { status, json } = answer;
    const reply = REPLY.safeParse(json).data;
    if (status === 404) return this.http.refusal(answer, "Check the path prefix. Mimir's is usually /prometheus.");
    if (status >= 300 || reply?.status === "error") {
      // Servers state their limits on samples, points and days in many ways, but all with these codes.
      const remedy = reply?.errorType === "timeout" ? "slow" : [400, 413, 422].includes(status) ? "split" : "none";
      return this.http.refusal(answer, "Check any --query and --label, or pull a shorter range.", remedy);
    }
    const data = MATRIX.safeParse(reply?.data).data;
    if (!data) return this.http.badReply(answer, "Prometheus' API");
    // VictoriaMetrics has a mark of its own.
    const partial = reply?.isPartial ? ["the reply is partial, since a storage node did not answer"] : [];
    return { matrix: data.result ?? [], warnings: [...(reply?.warnings ?? []), ...partial] };
  }
}
