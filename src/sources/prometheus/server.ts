// Where a Prometheus is, and how to be let in. Credentials stay in `headers`, which nothing prints.
import { unescape as unescapeUrl } from "node:querystring";
import { readTextFile } from "../../input/files/text.js";
import { isSecretKey } from "../../input/manifest/credentials.js";
import { inputError } from "../../messages/problems.js";

/** Plain data, so that it can be handed to a worker. */
export interface Server {
  /** With its path prefix and its own parameters, but with no user or password. */
  url: string;
  headers: Record<string, string>;
  /** Struck out of whatever the server says, since a proxy may repeat the request. */
  secrets: string[];
  timeoutSeconds: number;
}

export interface ServerOptions {
  prometheus: string;
  tenant?: string;
  tokenFile?: string;
  timeout: number;
}

export function serverOf(options: ServerOptions, environment: Record<string, string | undefined>): Server {
  const { prometheus, tenant, tokenFile, timeout } = options;
  const url = URL.canParse(prometheus) ? new URL(prometheus) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw inputError("usage", "--prometheus is not an http or https address.", "For example: http://localhost:9090");
  const [user, password] = url.username
    ? [url.username, url.password].map((text) => unescapeUrl(text))
    : [environment.PROMETHEUS_USERNAME, environment.PROMETHEUS_PASSWORD ?? ""];
  const token = (tokenFile === undefined ? environment.PROMETHEUS_TOKEN : readTextFile(tokenFile).text)?.trim();
  if (tokenFile !== undefined && !token)
    throw inputError("usage", "The token file is empty.", "Put the bearer token in it, and nothing else.", {
      file: tokenFile,
    });
  if (token && user)
    throw inputError(
      "usage",
      "Both a token and a user name are given for Prometheus.",
      "Keep the one that it expects.",
    );
  const basic = user && Buffer.from(`${user}:${password}`).toString("base64");
  const headers: Record<string, string> = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(basic && { authorization: `Basic ${basic}` }),
    ...(tenant && { "x-scope-orgid": tenant, "thanos-tenant": tenant }),
  };
  if (Object.values(headers).some((value) => /[^ -~]/.test(value))) {
    const message = "The token or the tenant has a line break, or another character that a header cannot contain.";
    throw inputError("usage", message, "Give just the value, on one line.");
  }
  [url.username, url.password, url.hash] = ["", "", ""];
  // People paste the address of the query page or of the API.
  url.pathname = url.pathname.replace(/(\/api\/v1(\/query(_range)?)?|\/graph|\/query)?\/*$/, "");
  const parameters = [...url.searchParams].filter(([key]) => isSecretKey(key)).map(([, value]) => value);
  const secrets = [token, basic, user && password, ...parameters].filter((secret): secret is string => Boolean(secret));
  return { url: url.href, headers, secrets, timeoutSeconds: timeout };
}
