// Where a Prometheus is, and how to be let in.

import { unescape as unescapeUrl } from "node:querystring";
import { readTextFile } from "../../input/files/text.js";
import { isSecretKey } from "../../input/manifest/credentials.js";
import { inputError } from "../../messages/problems.js";
import { signerFor } from "../cloudwatch/aws.js";
import { checkHeaders, httpUrl, type Server } from "../http.js";

export interface PrometheusServer extends Server {
  /** Through the API server, a POST needs the right to create. */
  getOnly?: boolean;
}

export interface ServerOptions {
  prometheus: string;
  tenant?: string;
  tokenFile?: string;
  sigv4?: boolean;
  timeout: number;
}

export function serverOf(options: ServerOptions, environment: Record<string, string | undefined>): PrometheusServer {
  const { prometheus, tenant, tokenFile, timeout } = options;
  const url = httpUrl(prometheus);
  if (!url)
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
  checkHeaders(headers, "The token or the tenant");
  const region = /(?:^|\.)aps-workspaces\.([a-z\d-]+)\.(?:vpce\.)?(?:amazonaws\.com(?:\.cn)?|api\.aws)$/.exec(
    url.hostname,
  )?.[1];
  const isSigned = options.sigv4 || region !== undefined;
  [url.username, url.password, url.hash] = ["", "", ""];
  // People paste the address of the query page or of the API.
  url.pathname = url.pathname.replace(/(\/api\/v1(\/query(_range)?)?|\/graph|\/query)?\/*$/, "");
  const parameters = [...url.searchParams].filter(([key]) => isSecretKey(key)).map(([, value]) => value);
  const secrets = [token, basic, user && password, ...parameters].filter((secret): secret is string => Boolean(secret));
  const deniedHint = isSigned
    ? "Check the AWS profile and region, and that it is allowed aps:QueryMetrics on this workspace."
    : "Set PROMETHEUS_TOKEN, or PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD. Mimir also needs --tenant. Amazon's managed Prometheus needs --sigv4, or a signing proxy.";
  const sign = isSigned ? signerFor("aps", region) : undefined;
  return { url: url.href, headers, secrets, timeoutSeconds: timeout, deniedHint, sign };
}
