// A server on loopback. It is plain JavaScript, because the benchmarks use it too.
import { once } from "node:events";
import { createServer } from "node:http";

/** `answer` gets the reply, the request's parameters, how many requests came before, and the request. */
export async function listen(answer) {
  const requests = [];
  const server = createServer(async (request, reply) => {
    const { method, headers } = request;
    const url = new URL(request.url, "http://127.0.0.1");
    const body = Buffer.concat(await request.toArray()).toString();
    const stated = body.startsWith("{") ? Object.entries(JSON.parse(body)) : new URLSearchParams(body);
    const parameters = Object.fromEntries([...url.searchParams, ...stated]);
    requests.push({ url: request.url, path: url.pathname, method, headers, parameters, body, at: Date.now() });
    answer(reply, parameters, requests.length - 1, requests.at(-1));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
