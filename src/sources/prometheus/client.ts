// Reads from Prometheus' HTTP API, and from no other host.

import { attempt } from "es-toolkit";
import ky, { TimeoutError } from "ky";
import * as z from "zod";
import { REDACTED } from "../../input/manifest/credentials.js";
import { formatDuration } from "../../messages/format.js";
import { InputError, type Problems } from "../../messages/problems.js";
import { invariant } from "../../sim/invariant.js";
import type { Server } from "./server.js";

export type Labels = Record<string, string>;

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
  samples: [seconds: number, value: number][];
}

/** Prometheus refuses more than 11,000. */
const MOST_POINTS = 10_000;
const FEWEST_POINTS = 10;
const MOST_SPLITS = 6;
const MOST_REPLY_BYTES = 64 * 2 ** 20;
const MOST_REDIRECTS = 3;
/** Proxies refuse an address of much more than this, so a longer query goes as a form. */
const LONGEST_URL = 4000;
const RETRY_SECONDS = [0.25, 1, 3];
const LONGEST_RETRY_SECONDS = 30;

const REPLY = z.object({
  status: z.enum(["success", "error"]),
  errorType: z.string().optional(),
  error: z.string().optional(),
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
      }),
    )
    .nullish(),
});
type Matrix = NonNullable<z.output<typeof MATRIX>["result"]>;

interface Reply {
  matrix: Matrix;
  warnings: string[];
}

/** `retry`: the same request may work later. `split`: a shorter range may work. `slow`: likewise, after a long wait. */
type Remedy = "retry" | "split" | "slow" | "none";

class Failure extends InputError {
  constructor(
    code: string,
    message: string,
    hint: string,
    readonly remedy: Remedy = "none",
  ) {
    super([{ severity: "error", code, message, hint }]);
  }
}

export class Prometheus {
  /** The server's address as messages show it. */
  private readonly shown: string;

  /** `problems` hears of replies that the server says are incomplete. */
  constructor(
    private readonly server: Server,
    private readonly problems: Problems,
  ) {
    const { origin, pathname } = new URL(server.url);
    this.shown = origin + pathname.replace(/\/$/, "");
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
          const key = JSON.stringify(Object.entries(metric).sort());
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
    return matrix.map(({ metric, values }) => ({
      labels: metric,
      samples: values.map(([seconds, text]) => [seconds, Number(text)]),
    }));
  }

  private async ask(endpoint: string, parameters: Record<string, string>): Promise<Matrix> {
    const first = await this.answerTo(endpoint, parameters);
    // A store that did not answer often does a moment later.
    const { matrix, warnings } = first.warnings.length > 0 ? await this.answerTo(endpoint, parameters) : first;
    const hint = "Some data may be missing. Pull again when the server is healthy.";
    for (const warning of warnings)
      this.problems.warn("partial-data", `Prometheus warns: ${this.clean(warning)}`, hint);
    return matrix;
  }

  private async answerTo(endpoint: string, parameters: Record<string, string>): Promise<Reply> {
    const url = new URL(this.server.url);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/api/v1/${endpoint}`;
    const form = new URLSearchParams(parameters);
    const body = String(form).length > LONGEST_URL ? form : undefined;
    if (!body) for (const [key, value] of form) url.searchParams.set(key, value);
    let outcome: Reply | Failure | undefined;
    // The body is read within each attempt, so that the timeout and the retries cover it too.
    const fetchWhole = async ({ method, signal }: Request): Promise<Response> => {
      outcome = undefined;
      const response = await this.send(url, { method, body, headers: this.server.headers, signal });
      outcome = this.replyIn(response, await this.bodyOf(response));
      if (!(outcome instanceof Failure) || outcome.remedy !== "retry") return new Response();
      return new Response(null, { status: 503, headers: response.headers });
    };
    await ky(url, {
      method: body ? "post" : "get",
      fetch: (request) => fetchWhole(request as Request),
      timeout: Math.ceil(this.server.timeoutSeconds * 1000),
      retry: {
        limit: RETRY_SECONDS.length,
        methods: ["get", "post"],
        delay: (count) => 1000 * RETRY_SECONDS[count - 1],
        maxRetryAfter: 1000 * LONGEST_RETRY_SECONDS,
        shouldRetry: ({ error }) => (outcome || this.unanswered(error).remedy === "retry" ? undefined : false),
      },
    }).catch((error) => {
      outcome ??= this.unanswered(error);
    });
    invariant(outcome !== undefined, "a request has an outcome");
    if (outcome instanceof Failure) throw outcome;
    return outcome;
  }

  private replyIn(response: Response, text: string): Reply | Failure {
    const reply = REPLY.safeParse(attempt(() => JSON.parse(text))[1]).data;
    if (!response.ok || reply?.status === "error") return this.refusal(response, reply);
    const data = MATRIX.safeParse(reply?.data).data;
    if (data) return { matrix: data.result ?? [], warnings: reply?.warnings ?? [] };
    const cutShort = !reply && text.startsWith("{");
    return new Failure(
      "prometheus-bad-reply",
      `The reply from ${this.shown} is ${cutShort ? "incomplete" : "not the JSON of Prometheus' API"}.`,
      "Check the address and its path prefix. A login page in front of the server gives this too.",
      cutShort ? "retry" : "none",
    );
  }

  /** It follows a redirect only within the host. */
  private async send(first: URL, request: RequestInit): Promise<Response> {
    for (let [url, redirects] = [first, 0]; ; redirects++) {
      const response = await fetch(url, { ...request, redirect: "manual" });
      const location = response.headers.get("location");
      if (response.status < 300 || response.status >= 400 || location === null) return response;
      await response.body?.cancel();
      url = new URL(location, url);
      if (url.origin === first.origin && redirects < MOST_REDIRECTS) continue;
      throw new Failure(
        "prometheus-redirect",
        `${this.shown} redirects ${url.origin === first.origin ? "again and again" : `to another host, ${this.clean(url.origin)}`}.`,
        "hpa-sim reads only from the address that you give. Give the final address, or credentials if this is a login page.",
      );
    }
  }

  private async bodyOf({ body }: Response): Promise<string> {
    const pieces: Uint8Array[] = [];
    let bytes = 0;
    for await (const piece of body ?? []) {
      pieces.push(piece);
      bytes += piece.length;
      if (bytes > MOST_REPLY_BYTES)
        throw new Failure(
          "prometheus-error",
          `A reply from ${this.shown} is too large.`,
          "Pull a shorter range.",
          "split",
        );
    }
    return Buffer.concat(pieces).toString();
  }

  private unanswered(error: unknown): Failure {
    if (error instanceof Failure) return error;
    if (error instanceof TimeoutError) {
      const message = `${this.shown} did not answer within ${formatDuration(this.server.timeoutSeconds)}.`;
      return new Failure("prometheus-timeout", message, "Raise --timeout, or pull a shorter range.", "slow");
    }
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    const lasting = /ENOTFOUND|CERT|SSL|TLS|SIGN/.test(cause?.code ?? "");
    return new Failure(
      "prometheus-unreachable",
      `Cannot reach ${this.shown}: ${this.clean(cause?.code ?? cause?.message ?? "the connection failed")}.`,
      "Check the address, and any port-forward. For a private certificate authority, set NODE_EXTRA_CA_CERTS.",
      lasting ? "none" : "retry",
    );
  }

  private refusal({ status }: Response, reply: z.output<typeof REPLY> | undefined): Failure {
    const message = `${this.shown} answered ${status}${reply?.error ? `: ${this.clean(reply.error)}` : ""}.`;
    const fail = (hint: string, remedy?: Remedy): Failure => new Failure("prometheus-error", message, hint, remedy);
    if (status === 401 || status === 403) {
      const hint = "Set PROMETHEUS_TOKEN, or PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD. Mimir also needs --tenant.";
      return new Failure("prometheus-denied", message, hint);
    }
    if (status === 404) return fail("Check the path prefix. Mimir's is usually /prometheus.");
    if (reply?.errorType === "timeout" || status === 504)
      return fail("Pull a shorter range, or try again later.", "slow");
    if (status === 429 || status >= 500)
      return fail(`It was asked ${RETRY_SECONDS.length + 1} times. Try again later.`, "retry");
    // Servers state their limits on samples, points and days in many ways, but all with these codes.
    return fail(
      "Check any --query and --label, or pull a shorter range.",
      [400, 413, 422].includes(status) ? "split" : "none",
    );
  }

  private clean(text: string): string {
    return this.server.secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text).slice(0, 400);
  }
}
