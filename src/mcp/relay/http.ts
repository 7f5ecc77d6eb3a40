import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIPv6 } from 'node:net';
import { validateHostHeader } from '@modelcontextprotocol/server';
import { getErrorMessage } from '../../config/error.ts';
import { isLoopbackAddress } from '../../providers/address.ts';
import { type AccessToken, hashToken, isTokenExpired } from '../tokens.ts';
import { buildErrorBody, HttpSessionManager } from './http-session-manager.ts';
import type { RelayDependencies } from './server.ts';
import { TokenBucket } from './token-bucket.ts';

/** Limit per token. A typical client makes a few calls per second. */
const REQUEST_RATE_LIMIT = { perSecond: 50, burst: 200 };
/** Anyone who can reach the port can cause rejections, and must not be able to fill the disk with their log entries. */
const REJECTION_LOG_RATE_LIMIT = { perSecond: 1 / 60, burst: 20 };
const MAX_CONNECTIONS = 512;

export interface HttpRelayOptions {
  address: string;
  port: number;
  tls?: { cert: Buffer; key: Buffer };
  /** Host header values allowed in addition to the loopback names and `address`. */
  hosts: readonly string[];
  origins: readonly string[];
  /** Called for every request. */
  listTokens(): readonly AccessToken[];
}

interface HttpRejection {
  status: number;
  reason: string;
  token?: AccessToken;
}

const formatUrlHost = (address: string) => (isIPv6(address) ? `[${address}]` : address.toLowerCase());

/** The Host and Origin checks block web pages, including DNS rebinding. Only the token authenticates the caller. */
function authenticateRequest(
  { headers }: IncomingMessage,
  { address, hosts, origins, listTokens }: HttpRelayOptions,
): AccessToken | HttpRejection {
  if (!validateHostHeader(headers.host, ['localhost', '127.0.0.1', '::1', address, ...hosts].map(formatUrlHost)).ok) {
    return { status: 403, reason: 'This Host is not allowed. Add it to mcp.hosts in the settings.' };
  }
  if (headers.origin !== undefined && !origins.includes(headers.origin)) {
    return { status: 403, reason: 'This Origin is not allowed. Add it to mcp.origins in the settings.' };
  }
  const secret = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (!secret) return { status: 401, reason: 'A token is needed. Make one with: opspilot mcp token create NAME' };
  // Hashes are compared, so the comparison time reveals nothing about the token.
  const hash = hashToken(secret);
  const token = listTokens().find((storedToken) => storedToken.hash === hash);
  if (!token) return { status: 401, reason: 'The token is unknown or revoked.' };
  return isTokenExpired(token) ? { status: 401, reason: 'The token has expired.', token } : token;
}

export async function startHttpRelay(
  options: HttpRelayOptions,
  dependencies: RelayDependencies,
): Promise<{ url: string; close(): void }> {
  const { address, port, tls } = options;
  if (!tls && !isLoopbackAddress(address)) {
    throw new Error(`${address} is not a loopback address, so it needs --cert and --key. Using SSH is simpler.`);
  }
  const sessionManager = new HttpSessionManager(dependencies, ({ hash, readOnly }) =>
    options
      .listTokens()
      .some(
        (storedToken) => storedToken.hash === hash && storedToken.readOnly === readOnly && !isTokenExpired(storedToken),
      ),
  );
  const rateLimiters = new Map<string, TokenBucket>();
  const rejectionLogLimiter = new TokenBucket(REJECTION_LOG_RATE_LIMIT.perSecond, REJECTION_LOG_RATE_LIMIT.burst);

  function authorizeRequest(request: IncomingMessage): AccessToken | HttpRejection {
    const token = authenticateRequest(request, options);
    if ('status' in token) return token;
    const rateLimiter =
      rateLimiters.get(token.hash) ?? new TokenBucket(REQUEST_RATE_LIMIT.perSecond, REQUEST_RATE_LIMIT.burst);
    rateLimiters.set(token.hash, rateLimiter);
    if (!rateLimiter.consumeToken())
      return { status: 429, reason: `The limit is ${REQUEST_RATE_LIMIT.perSecond} requests a second.`, token };
    return request.url?.split('?')[0] === '/mcp' ? token : { status: 404, reason: 'The endpoint is /mcp.', token };
  }

  async function handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const authorization = authorizeRequest(request);
    if (!('status' in authorization)) return sessionManager.handleRequest(request, response, authorization);
    const { status, reason, token } = authorization;
    if (rejectionLogLimiter.consumeToken())
      await dependencies.recordCall(token?.name ?? `${request.socket.remoteAddress}`, 'http', `refused: ${reason}`);
    if (status === 401) response.setHeader('www-authenticate', 'Bearer realm="opspilot"');
    if (status === 429) response.setHeader('retry-after', '1');
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(buildErrorBody(reason)));
  }

  const listener = (request: IncomingMessage, response: ServerResponse) =>
    void handleRequest(request, response).catch(() => response.destroy());
  try {
    const server = tls ? createTlsServer(tls, listener) : createServer(listener);
    server.maxConnections = MAX_CONNECTIONS;
    await once(server.listen(port, address), 'listening');
    return {
      url: `${tls ? 'https' : 'http'}://${formatUrlHost(address)}:${(server.address() as AddressInfo).port}/mcp`,
      close() {
        sessionManager.close();
        server.close().closeAllConnections();
      },
    };
  } catch (error) {
    throw new Error(
      `Cannot serve on ${formatUrlHost(address)}:${port}${tls ? ' with this certificate and key' : ''}: ${getErrorMessage(error)}`,
    );
  }
}
