import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport as SessionTransport,
} from '@modelcontextprotocol/server';
import type { AccessToken } from '../tokens.ts';
import { HttpClientSession } from './http-client-session.ts';
import { createMcpServer, type RelayDependencies } from './server.ts';

const MAX_BODY_BYTES = 64 * 1024;
const MAX_SESSIONS = 100;
/** Maximum delay before the proposals of a revoked or expired token are withdrawn. Its requests fail immediately. */
const REVOCATION_POLL_MS = 250;

export const buildErrorBody = (message: string) => ({ jsonrpc: '2.0', id: null, error: { code: -32_000, message } });

/**
 * Serves authenticated requests. A client of a 2025 protocol version gets a session, because otherwise its cancellation
 * would never reach the call, and the user could approve a proposal that no client is waiting for.
 */
export class HttpSessionManager {
  readonly #dependencies: RelayDependencies;
  readonly #isTokenValid: (token: AccessToken) => boolean;
  /** Ordered from least to most recently used. */
  readonly #sessions = new Map<string, { clientSession: HttpClientSession; transport: SessionTransport }>();
  readonly #sessionlessClients = new Map<string, HttpClientSession>();
  readonly #sessionlessHandler = createMcpHandler(
    ({ authInfo }) => createMcpServer(authInfo?.extra?.clientSession as HttpClientSession, this.#dependencies),
    { legacy: 'reject' },
  );
  readonly #revocationTimer = setInterval(
    () => this.#disconnectClients((clientSession) => !clientSession.isAuthorized()),
    REVOCATION_POLL_MS,
  ).unref();

  constructor(dependencies: RelayDependencies, isTokenValid: (token: AccessToken) => boolean) {
    this.#dependencies = dependencies;
    this.#isTokenValid = isTokenValid;
  }

  handleRequest(request: IncomingMessage, response: ServerResponse, token: AccessToken): Promise<void> {
    const disconnectController = new AbortController();
    response.on('close', () => response.writableFinished || disconnectController.abort());
    const trackRequest = (clientSession: HttpClientSession) => {
      clientSession.trackResponse(response);
      return {
        authInfo: {
          token: '',
          clientId: token.name,
          scopes: [],
          extra: { clientSession, disconnectSignal: disconnectController.signal },
        },
      };
    };
    const fetch = async (webRequest: Request): Promise<Response> => {
      if (!(await isLegacyRequest(webRequest))) {
        const clientSession =
          this.#sessionlessClients.get(token.hash) ?? this.#createClientSession(token, { sessionless: true });
        this.#sessionlessClients.set(token.hash, clientSession);
        return this.#sessionlessHandler.fetch(webRequest, trackRequest(clientSession));
      }
      const sessionId = webRequest.headers.get('mcp-session-id');
      const session = sessionId === null ? await this.#createSession(token) : this.#resumeSession(sessionId, token);
      if (session) return session.transport.handleRequest(webRequest, trackRequest(session.clientSession));
      return sessionId === null
        ? Response.json(buildErrorBody(`${MAX_SESSIONS} sessions are in use already.`), { status: 503 })
        : Response.json(buildErrorBody('No such session. Initialize again.'), { status: 404 });
    };
    return toNodeHandler({ fetch }, { maxRequestBodySize: MAX_BODY_BYTES })(request, response);
  }

  #createClientSession(token: AccessToken, { sessionless = false } = {}): HttpClientSession {
    return new HttpClientSession(token, () => this.#isTokenValid(token), sessionless);
  }

  #resumeSession(sessionId: string, token: AccessToken) {
    const session = this.#sessions.get(sessionId);
    if (session?.clientSession.token.hash !== token.hash) return undefined;
    this.#sessions.delete(sessionId);
    this.#sessions.set(sessionId, session);
    return session;
  }

  async #createSession(token: AccessToken) {
    if (this.#sessions.size >= MAX_SESSIONS) {
      const oldestIdle = [...this.#sessions.values()].find(({ clientSession }) => clientSession.isIdle);
      if (!oldestIdle) return undefined;
      await oldestIdle.transport.close();
    }
    const clientSession = this.#createClientSession(token);
    const transport: SessionTransport = new SessionTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (sessionId) => void this.#sessions.set(sessionId, { clientSession, transport }),
    });
    const server = createMcpServer(clientSession, this.#dependencies);
    server.onclose = () => {
      clientSession.disconnect();
      this.#sessions.delete(transport.sessionId ?? '');
    };
    await server.connect(transport);
    return { clientSession, transport };
  }

  #disconnectClients(shouldDisconnect: (clientSession: HttpClientSession) => boolean): void {
    for (const { clientSession, transport } of this.#sessions.values()) {
      if (!shouldDisconnect(clientSession)) continue;
      clientSession.disconnect();
      // The delay lets open calls return their error before the stream closes.
      setTimeout(() => transport.close(), REVOCATION_POLL_MS).unref();
    }
    for (const [hash, clientSession] of this.#sessionlessClients) {
      if (!shouldDisconnect(clientSession)) continue;
      clientSession.disconnect();
      this.#sessionlessClients.delete(hash);
    }
  }

  close(): void {
    clearInterval(this.#revocationTimer);
    this.#disconnectClients(() => true);
  }
}
