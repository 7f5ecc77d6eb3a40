import { type IncomingMessage, request as plainRequest } from 'node:http';
import { type RequestOptions, request as secureRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { ReadableStream } from 'node:stream/web';
import type { ProviderEndpoint } from './endpoint.ts';
import { ProviderError } from './provider.ts';
import { buildRequestOptions } from './proxy.ts';

export type FetchFunction = typeof globalThis.fetch;

/** Far above any reply or model list. Bounds an endless response, even one with no line break. */
const MAX_BODY_BYTES = 16 << 20;
const MAX_ERROR_BYTES = 1 << 20;
const CONNECT_TIMEOUT_SECONDS = 15;

/** A status other than 2xx. Thrown before a client library sees it, so that all services' errors are handled alike. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly body: string,
    readonly retryAfter: string | undefined,
  ) {
    super(`HTTP ${status}`);
  }
}

function createProxyError({ host }: URL, status: number): ProviderError {
  const fix = status === 407 ? "Put USER:PASSWORD@ in the proxy's variable." : 'Have the proxy allow that host.';
  return new ProviderError('unreachable', `The proxy answered ${status} for ${host}.`, fix);
}

function sendRequest(url: URL, options: RequestOptions, body: unknown): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? secureRequest : plainRequest)(url, options, resolve);
    const handleConnectTimeout = () =>
      reject(Object.assign(new Error(`no connection in ${CONNECT_TIMEOUT_SECONDS} s`), { code: 'ETIMEDOUT' }));
    const timer = setTimeout(handleConnectTimeout, CONNECT_TIMEOUT_SECONDS * 1000);
    // `finish` comes once the request has been handed to a connected socket.
    for (const event of ['finish', 'response', 'close']) request.once(event, () => clearTimeout(timer));
    // Otherwise a proxy's error status would be attributed to the service.
    request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) reject(createProxyError(url, statusCode));
    });
    request.on('error', reject).end(body);
  });
}

async function* limitBodySize(body: IncomingMessage, maxBytes: number): AsyncGenerator<Uint8Array> {
  let remainingBytes = maxBytes;
  for await (const chunk of body) {
    remainingBytes -= chunk.length;
    if (remainingBytes < 0)
      throw new ProviderError('broken', `The reply exceeded the limit of ${maxBytes >> 20} MiB.`, 'Check the address.');
    yield chunk;
  }
}

/**
 * Creates a fetch function that aborts with `signal` and follows no redirect, which would send text to an unconfigured
 * host. Node's fetch supports no proxy, times out on a slow model after five minutes, and uses 30 MiB to compile its
 * parser.
 */
export function createFetch(endpoint: ProviderEndpoint, signal: AbortSignal, maxBytes = MAX_BODY_BYTES): FetchFunction {
  return async (address, { method, headers, body } = {}) => {
    const url = new URL(String(address));
    const requestOptions = await buildRequestOptions(url, endpoint, signal);
    const response = await sendRequest(
      url,
      { ...requestOptions, method, headers: Object.fromEntries(new Headers(headers)) },
      body,
    );
    const { statusCode = 0, headers: responseHeaders } = response;
    if (statusCode === 407) throw createProxyError(url, statusCode);
    if (statusCode >= 300) {
      throw new HttpError(
        statusCode,
        await text(limitBodySize(response, MAX_ERROR_BYTES)),
        responseHeaders['retry-after'],
      );
    }
    // Given the generator itself, Response throws an uncaught error when its reader cancels early.
    const stream = ReadableStream.from(limitBodySize(response, maxBytes));
    return new Response(stream, { headers: { 'content-type': responseHeaders['content-type'] ?? '' } });
  };
}
