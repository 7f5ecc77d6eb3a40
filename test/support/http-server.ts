import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A loopback server, closed when the test ends. `handle(request, response)` gets each request with its `raw` and
 * parsed `body`, and `closed`, which resolves when the exchange ends. `tls` is `{ key, cert }`.
 */
export async function startHttpServer(handle, tls = undefined) {
  const requests = [];
  const listener = async (incoming, response) => {
    const closed = new Promise((resolve) => response.once('close', resolve));
    const raw = await text(incoming).catch(() => undefined);
    if (raw === undefined) return;
    const { method, url, headers } = incoming;
    const request = { method, url, headers, raw, body: raw ? JSON.parse(raw) : undefined, closed };
    requests.push(request);
    await handle(request, response);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const host = `127.0.0.1:${server.address().port}`;
  return { url: `${tls ? 'https' : 'http'}://${host}`, host, requests, close, server };
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
