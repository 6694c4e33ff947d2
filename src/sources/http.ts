// Asks one server, and no other host: with retries, a limit on size, and no credential in any message.

import { attempt, pick } from "es-toolkit";
import ky, { TimeoutError } from "ky";
import * as z from "zod";
import { REDACTED } from "../input/manifest/credentials.js";
import { formatDuration } from "../messages/format.js";
import { InputError, inputError } from "../messages/problems.js";
import { invariant } from "../sim/invariant.js";

export interface Server {
  /** With its path prefix and its own parameters, but with no user or password. */
  url: string;
  /** What messages call it, if not by its address. */
  shown?: string;
  /** The credentials stay here, and nothing prints them. */
  headers: Record<string, string>;
  /** Struck out of whatever the server says, since a proxy may repeat the request. */
  secrets: string[];
  timeoutSeconds: number;
  /** What to do if the server does not let us in. */
  deniedHint: string;
  /** Gives the headers that sign a request. */
  sign?: (url: URL, body: string | undefined) => Promise<Record<string, string>>;
}

/** `retry`: the same request may work later. `split`: a shorter range may work. `slow`: likewise, after a long wait. */
export type Remedy = "retry" | "split" | "slow" | "none";

export class Failure extends InputError {
  constructor(
    code: string,
    message: string,
    hint: string,
    readonly remedy: Remedy = "none",
  ) {
    super([{ severity: "error", code, message, hint }]);
  }
}

export interface HttpReply {
  status: number;
  headers: Headers;
  /** Undefined if the body is not JSON. */
  json: unknown;
  text: string;
}

const MOST_REPLY_BYTES = 64 * 2 ** 20;
const MOST_REDIRECTS = 3;
const RETRY_SECONDS = [0.25, 1, 3];
const LONGEST_RETRY_SECONDS = 30;
const MESSAGE = z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)]);
/** The ways in which servers and their proxies say what is wrong. */
const REASON = z.union([
  z.object({ error: MESSAGE }).transform(({ error }) => error),
  z.object({ errors: z.array(MESSAGE) }).transform(({ errors }) => errors.join("; ")),
  MESSAGE,
]);

export function httpUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && ["http:", "https:"].includes(url.protocol) ? url : undefined;
}

export function withoutSecrets(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text).slice(0, 400);
}

export function checkHeaders(headers: Record<string, string>, what: string): void {
  if (Object.values(headers).every((value) => /^[ -~]*$/.test(value))) return;
  const message = `${what} has a line break, or another character that a header cannot contain.`;
  throw inputError("usage", message, "Give just the value, on one line.");
}

export class HttpClient {
  /** The server's address as messages show it. */
  readonly shown: string;
  private signature: string[] = [];

  /** The codes of its errors start with `system`. */
  constructor(
    private readonly system: string,
    private readonly server: Server,
  ) {
    const { origin, pathname } = new URL(server.url);
    this.shown = server.shown ?? origin + pathname.replace(/\/$/, "");
  }

  /** `read` turns the server's answer into a result. With `asForm`, the parameters go in the body of a POST. */
  async ask<T>(
    path: string,
    parameters: Record<string, string>,
    read: (answer: HttpReply) => T | Failure,
    asForm = false,
  ): Promise<T> {
    const url = new URL(this.server.url);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/${path}`;
    const body = asForm ? String(new URLSearchParams(parameters)) : undefined;
    if (!asForm) for (const [key, value] of Object.entries(parameters)) url.searchParams.set(key, value);
    // Not every server takes a plus for a space, and a signature must be of the same text.
    url.search = url.search.replaceAll("+", "%20");
    let outcome: T | InputError | undefined;
    // The body is read within each attempt, so that the timeout and the retries cover it too.
    const fetchWhole = async ({ signal }: Request): Promise<Response> => {
      outcome = undefined;
      const response = await this.send(url, body, signal);
      const { status, headers } = response;
      const text = await this.bodyOf(response);
      outcome = read({ status, headers, text, json: attempt(() => JSON.parse(text))[1] ?? undefined });
      return mayRetry(outcome) ? new Response(null, { status: 503, headers }) : new Response();
    };
    await ky(url, {
      fetch: (request) => fetchWhole(request as Request),
      timeout: Math.ceil(this.server.timeoutSeconds * 1000),
      retry: {
        limit: RETRY_SECONDS.length,
        delay: (count) => 1000 * RETRY_SECONDS[count - 1],
        maxRetryAfter: 1000 * LONGEST_RETRY_SECONDS,
        shouldRetry: ({ error }) => (outcome || mayRetry(this.unanswered(error)) ? undefined : false),
      },
    }).catch((error) => {
      outcome ??= this.unanswered(error);
    });
    invariant(outcome !== undefined, "a request has an outcome");
    if (outcome instanceof InputError) throw outcome;
    return outcome;
  }

  /** For an answer that is an error. `hint` and `remedy` are for one that is the request's own fault. */
  refusal({ status, json, text }: HttpReply, hint: string, remedy: Remedy = "none"): Failure {
    const reason = REASON.safeParse(json).data ?? (json === undefined && !text.includes("<") ? text : "");
    const said = this.clean(reason).trim().replace(/\s+/g, " ").replace(/\.$/, "");
    const message = `${this.shown} answered ${status}${said && `: ${said}`}.`;
    if (status === 401 || status === 403) return new Failure(`${this.system}-denied`, message, this.server.deniedHint);
    const code = `${this.system}-error`;
    if (remedy === "slow" || status === 504)
      return new Failure(code, message, "Pull a shorter range, or try again later.", "slow");
    if (status === 429 || status >= 500)
      return new Failure(code, message, `It was asked ${RETRY_SECONDS.length + 1} times. Try again later.`, "retry");
    return new Failure(code, message, hint, remedy);
  }

  /** For a success that is not what the API gives. */
  badReply({ json, text }: HttpReply, api: string): Failure {
    const cutShort = json === undefined && text.startsWith("{");
    return new Failure(
      `${this.system}-bad-reply`,
      `The reply from ${this.shown} is ${cutShort ? "incomplete" : `not the JSON of ${api}`}.`,
      "Check the address and its path prefix. A login page in front of the server gives this too.",
      cutShort ? "retry" : "none",
    );
  }

  clean(text: string): string {
    return withoutSecrets(text, [...this.server.secrets, ...this.signature]);
  }

  /** It follows a redirect only to the same scheme, host and port. */
  private async send(first: URL, body: string | undefined, signal: AbortSignal): Promise<Response> {
    for (let [url, redirects] = [first, 0]; ; redirects++) {
      const signed = await this.server.sign?.(url, body);
      this.signature = Object.values(pick(signed ?? {}, ["authorization", "x-amz-security-token"]));
      const form = body !== undefined && { "content-type": "application/x-www-form-urlencoded" };
      const headers = { ...this.server.headers, ...form, ...signed };
      const response = await fetch(url, { method: form ? "POST" : "GET", body, headers, signal, redirect: "manual" });
      const location = response.headers.get("location");
      if (response.status < 300 || response.status >= 400 || location === null) return response;
      await response.body?.cancel();
      url = new URL(location, url);
      if (url.origin === first.origin && redirects < MOST_REDIRECTS) continue;
      const where = `to ${url.hostname === first.hostname ? "" : "another host, "}${this.clean(url.origin)}`;
      throw new Failure(
        `${this.system}-redirect`,
        `${this.shown} redirects ${url.origin === first.origin ? "again and again" : where}.`,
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
      if (bytes <= MOST_REPLY_BYTES) continue;
      throw new Failure(
        `${this.system}-error`,
        `A reply from ${this.shown} is too large.`,
        "Pull a shorter range.",
        "split",
      );
    }
    return Buffer.concat(pieces).toString();
  }

  private unanswered(error: unknown): InputError {
    if (error instanceof InputError) return error;
    const { HTTPS_PROXY, https_proxy, HTTP_PROXY, http_proxy, NODE_USE_ENV_PROXY } = process.env;
    const proxy =
      (HTTPS_PROXY || https_proxy || HTTP_PROXY || http_proxy) && !NODE_USE_ENV_PROXY
        ? " Node uses your HTTPS_PROXY or HTTP_PROXY only with NODE_USE_ENV_PROXY=1, from versions 22.21 and 24."
        : "";
    if (error instanceof TimeoutError) {
      const message = `${this.shown} did not answer within ${formatDuration(this.server.timeoutSeconds)}.`;
      return new Failure(
        `${this.system}-timeout`,
        message,
        `Raise --timeout, or pull a shorter range.${proxy}`,
        "slow",
      );
    }
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    // What the system refuses has a code, and what fetch itself refuses has none.
    const hint =
      cause && !cause.code
        ? "Node refuses some ports, such as 6000 and 10080. If this is one, forward another port."
        : "Check the address, and any port-forward. For a private certificate authority, set NODE_EXTRA_CA_CERTS.";
    return new Failure(
      `${this.system}-unreachable`,
      `Cannot reach ${this.shown}: ${this.clean(cause?.code ?? cause?.message ?? "the connection failed")}.`,
      hint + proxy,
      /ENOTFOUND|CERT|SSL|TLS|SIGN/.test(cause?.code ?? "") ? "none" : "retry",
    );
  }
}

function mayRetry(outcome: unknown): boolean {
  return outcome instanceof Failure && outcome.remedy === "retry";
}
