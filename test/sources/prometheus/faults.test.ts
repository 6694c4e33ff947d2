// What real servers and their proxies do wrong, from a small server of the test's own.
import { createHash, createHmac } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { pullOptionsOf } from "../../../src/commands/pull/flags.js";
import { Problems } from "../../../src/messages/problems.js";
import { Prometheus } from "../../../src/sources/prometheus/client.js";
import { parseSelector, promql } from "../../../src/sources/prometheus/promql.js";
import { serverOf } from "../../../src/sources/prometheus/server.js";
import { folderWith, hpa } from "../../support/index.js";
import { pullWith, serve } from "../support.js";

/** Each point's value is its time. */
function matrix({ start, end, step }, more = {}) {
  const values = [];
  for (let at = Number(start); at <= Number(end); at += Number(step)) values.push([at, String(at)]);
  return JSON.stringify({
    status: "success",
    data: { resultType: "matrix", result: [{ metric: {}, values }] },
    ...more,
  });
}
const failure = (errorType, error) => JSON.stringify({ status: "error", errorType, error });

async function ask(url, { points = 3, query = "up", environment = {}, ...flags } = {}) {
  const problems = new Problems();
  const prometheus = new Prometheus(serverOf({ prometheus: url, timeout: 20, ...flags }, environment), problems);
  try {
    const [{ values }] = await prometheus.range(query, { firstSeconds: 0, stepSeconds: 1, points });
    return { values: [...values], warnings: problems.all };
  } catch (error) {
    if (!error.diagnostics) throw error;
    return error.diagnostics[0];
  }
}

test("a server that keeps failing is asked four times", async () => {
  const { url, requests } = await serve((reply) => reply.writeHead(502).end("<html>Bad gateway</html>"));
  expect(await ask(url)).toMatchObject({ code: "prometheus-error", message: expect.stringContaining("502") });
  expect(requests).toHaveLength(4);
});

test("429 is retried no sooner than Retry-After says", async () => {
  const { url, requests } = await serve((reply, parameters, before) =>
    before === 0 ? reply.writeHead(429, { "retry-after": "1" }).end() : reply.end(matrix(parameters)),
  );
  expect((await ask(url)).values).toEqual([0, 1, 2]);
  expect(requests[1].at - requests[0].at).toBeGreaterThan(950);
});

test.each([
  ["a connection that is cut", (reply) => reply.destroy()],
  ["half a reply", (reply) => reply.end('{"status":"success","data":{"resu')],
  ["a warning", (reply, parameters) => reply.end(matrix({ ...parameters, end: 0 }, { warnings: ["a store is down"] }))],
])("%s is asked for again", async (_, fault) => {
  const { url } = await serve((reply, parameters, before) =>
    before === 0 ? fault(reply, parameters) : reply.end(matrix(parameters)),
  );
  expect(await ask(url)).toEqual({ values: [0, 1, 2], warnings: [] });
});

test("a reply that stays partial is used, with its warning", async () => {
  const { url } = await serve((reply, parameters) =>
    reply.end(matrix({ ...parameters, end: 1 }, { warnings: ["a store is down"] })),
  );
  expect(await ask(url)).toMatchObject({ values: [0, 1, Number.NaN], warnings: [{ code: "partial-data" }] });
});

test("a range with too many samples is split until it fits, and no point is lost or doubled", async () => {
  const { url } = await serve((reply, parameters) =>
    parameters.end - parameters.start > 700
      ? reply.writeHead(422).end(failure("execution", "too many samples"))
      : reply.end(matrix(parameters)),
  );
  expect((await ask(url, { points: 12_001 })).values).toEqual(Array.from({ length: 12_001 }, (_, index) => index));
});

test("a server that never answers gets one more try, with a shorter range", async () => {
  const { url, requests } = await serve(() => {});
  expect((await ask(url, { timeout: 0.5, points: 1000 })).code).toBe("prometheus-timeout");
  expect(requests.map(({ parameters }) => parameters.end)).toEqual(["999", "249"]);
});

test.each([
  ["a login page", "prometheus-bad-reply", (reply) => reply.end("<html>Sign in</html>")],
  ["other JSON", "prometheus-bad-reply", (reply) => reply.end('{"status":"success","data":[1]}')],
  ["401", "prometheus-denied", (reply) => reply.writeHead(401).end("no org id")],
  ["404", "prometheus-error", (reply) => reply.writeHead(404).end()],
])("%s fails at once, and is returned as the autoscaler's own failure", async (_, code, fault) => {
  const { url, requests } = await serve(fault);
  expect(await pullWith([hpa()], [0, 3600], { prometheus: url })).toMatchObject({ codes: [code] });
  expect(requests).toHaveLength(1);
});

test("a redirect is followed on the same host, and never to another", async () => {
  const other = await serve((reply, parameters) => reply.end(matrix(parameters)));
  const { url } = await serve((reply, parameters, _, request) => {
    if (request.url.startsWith("/new")) return reply.end(matrix(parameters));
    reply
      .writeHead(307, { location: request.url.startsWith("/away") ? other.url + request.url : `/new${request.url}` })
      .end();
  });
  expect((await ask(url)).values).toEqual([0, 1, 2]);
  expect((await ask(`${url}/away`, { environment: { PROMETHEUS_TOKEN: "hunter2" } })).code).toBe("prometheus-redirect");
  expect(other.requests).toEqual([]);
});

test("the prefix, the tenant and the token reach the server, and a long query goes as a form", async () => {
  const { url, requests } = await serve((reply, parameters) => reply.end(matrix(parameters)));
  const tokenFile = join(folderWith({ token: "\ufeffhunter2\r\n" }), "token");
  const query = `up{a="${"x".repeat(5000)}"}`;
  await ask(`${url}/prometheus/api/v1/`, { tenant: "shop", tokenFile, query });
  const headers = { authorization: "Bearer hunter2", "x-scope-orgid": "shop" };
  expect(requests).toMatchObject([
    { path: "/prometheus/api/v1/query_range", method: "POST", headers, parameters: { query } },
  ]);
});

test.each([
  [(url) => url, { PROMETHEUS_TOKEN: "hunter2" }],
  [(url) => url, { PROMETHEUS_USERNAME: "me", PROMETHEUS_PASSWORD: "hunter2" }],
  [(url) => `${url.replace("//", "//me:hunter2@")}?token=hunter2`, {}],
])("a credential that the server repeats is not shown", async (addressOf, environment) => {
  const { url } = await serve((reply, _, __, { headers }) =>
    reply.writeHead(403).end(failure("denied", `refused ${headers.authorization}, that is hunter2`)),
  );
  const shown = JSON.stringify(await ask(addressOf(url), { environment }));
  expect(shown).toMatch(/refused \w+ REDACTED/);
  expect(shown).not.toContain("hunter2");
});

test.each([
  [{ prometheus: "localhost:9090" }, /not an http/],
  [{ from: 20, to: 10 }, /not before its end/],
  [{ from: 20, last: 10 }, /both say/],
  [{ query: ["arivals=x_total"] }, /Did you mean "arrivals"/],
  [{ query: ["arrivals=sum(rate(x_total[1m]))"] }, /not a series selector/],
  [{ query: ["latency=x_seconds"] }, /_bucket/],
  [{ prometheus: undefined, cloudwatch: true, query: ["arrivals=x"] }, /not among the sources/],
  [{ prometheus: undefined, tokenFile: "token" }, /only to a Prometheus that you name/],
  [{ datadog: "k8s/" }, /not an http/],
  [{ set: ["work.concurency=2"] }, /Did you mean "concurrency"/],
])("%j is refused before anything is fetched", (flags, message) => {
  expect(() => pullOptionsOf({ prometheus: "http://127.0.0.1", timeout: 1, ...flags })).toThrow(message);
});

test("a selector is read in each of PromQL's quotes", () => {
  expect(promql(parseSelector(` x_total { a = 'it\\'s', b=~\`\\d+\`, c!="},\\"", } `))).toBe(
    `x_total{a="it's",b=~"\\\\d+",c!="},\\""}`,
  );
});

test("names with dots are taken, in the quotes that Prometheus 3 has for them", async () => {
  expect(
    ['{"a.b"}', '{"a.b", "c.d"=~"e"}', 'x{"k8s.namespace.name"="shop"}'].map((text) => promql(parseSelector(text))),
  ).toEqual(['{__name__="a.b"}', '{__name__="a.b","c.d"=~"e"}', 'x{"k8s.namespace.name"="shop"}']);
  const { url, requests } = await serve((reply) => reply.end('{"status":"success","data":{"resultType":"matrix"}}'));
  await pullWith([hpa()], [0, 3600], { prometheus: url, label: ["k8s.cluster.name=east"] });
  expect(requests[0].parameters.query).toContain('"k8s.cluster.name"="east"');
});

test("VictoriaMetrics' mark for a partial reply is read", async () => {
  const { url, requests } = await serve((reply, parameters) => reply.end(matrix(parameters, { isPartial: true })));
  expect(await ask(url)).toMatchObject({ warnings: [{ code: "partial-data" }] });
  expect(requests).toHaveLength(2);
});

test.each(["quota used up", '{"message":"quota used up"}', '{"error":{"code":403,"message":"quota used up"}}'])(
  "the reason in %s is shown",
  async (body) => {
    const { url } = await serve((reply) => reply.writeHead(403).end(body));
    expect(await ask(url)).toMatchObject({
      message: expect.stringContaining("403: quota used up"),
      hint: expect.stringContaining("--sigv4"),
    });
  },
);

test("a port that Node refuses, and a proxy that it ignores, are named", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("HTTPS_PROXY", (await serve(() => {})).url);
  vi.stubEnv("NODE_USE_ENV_PROXY", "");
  // Node refuses before it connects.
  const { hint } = await ask("http://127.0.0.1:10080");
  expect(hint).toMatch(/forward another port.*NODE_USE_ENV_PROXY=1/);
});

test("a redirect to https is not called another host", async () => {
  const { url } = await serve((reply, _, __, { headers }) =>
    reply.writeHead(308, { location: `https://${headers.host}/` }).end(),
  );
  expect((await ask(url)).message).toMatch(/redirects to https:\/\/127/);
});

test.each([
  ["GET", 'up{a="b c+d"}'],
  ["POST", `up{a="${"x".repeat(5000)}"}`],
])("a %s for Amazon's service is signed as AWS specifies", async (_, query) => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("AWS_REGION", "eu-west-1");
  const { url, requests } = await serve((reply, parameters) => reply.end(matrix(parameters)));
  await ask(`${url}/workspaces/ws-1`, { sigv4: true, query });
  const [{ method, path, headers, body, parameters }] = requests;
  const [, scope, names, signature] = /Credential=dummy-key-id\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
    headers.authorization,
  );
  const hash = (text) => createHash("sha256").update(text).digest("hex");
  const mac = (key, text) => createHmac("sha256", key).update(text).digest();
  const pairs = (body ? [] : Object.entries(parameters)).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, pairs.sort().join("&"), lines.join(""), names, hash(body)].join("\n");
  const key = scope.split("/").reduce(mac, `AWS4${process.env.AWS_SECRET_ACCESS_KEY}`);
  expect(scope).toMatch(/^\d{8}\/eu-west-1\/aps\/aws4_request$/);
  expect(signature).toBe(
    mac(key, ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n")).toString("hex"),
  );
});
