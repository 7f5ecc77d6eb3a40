import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import type { AccessToken } from '../tokens.ts';
import { InstanceRouter } from './instance-router.ts';
import type { RelayClient } from './server.ts';

/** Time in ms that a client has to reopen a closed event stream. The SDK's client retries after one second. */
const RECONNECT_TIMEOUT_MS = 3000;
/**
 * Without an event stream, inactivity is the only sign of a disconnect. A client that is waiting for a proposal polls
 * again within seconds.
 */
const CLIENT_IDLE_TIMEOUT_MS = 60_000;
/** Time in ms after the idle timeout during which the client can still poll the results of its proposals. */
const RESULT_RETENTION_MS = 5 * 60_000;
/** Sessionless clients that share a token are distinguished by name. This limits the names per token. */
const MAX_CLIENT_NAMES = 16;

/** The client of one HTTP session, or of one token if the protocol has no sessions. */
export class HttpClientSession implements RelayClient {
  readonly token: AccessToken;
  readonly readOnly: boolean;
  readonly isAuthorized: () => boolean;
  readonly #isSessionless: boolean;
  readonly #routers = new Map<string, InstanceRouter>();
  readonly #openResponses = new Set<ServerResponse>();
  #hasOpenedStream = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(token: AccessToken, isAuthorized: () => boolean, isSessionless: boolean) {
    this.#isSessionless = isSessionless;
    this.token = token;
    this.readOnly = token.readOnly;
    this.isAuthorized = isAuthorized;
  }

  get isIdle(): boolean {
    return this.#openResponses.size === 0;
  }

  getRouter(clientName: string): InstanceRouter {
    const name = this.#routers.has(clientName) || this.#routers.size < MAX_CLIENT_NAMES ? clientName : 'unnamed';
    const client = {
      name: `${name} via ${this.token.name}`,
      readOnly: this.readOnly,
      sessionless: this.#isSessionless,
    };
    const router = this.#routers.get(name) ?? new InstanceRouter(client);
    this.#routers.set(name, router);
    return router;
  }

  /** Counts the client as connected while `response` is open. The idle timer starts when its last response ends. */
  trackResponse(response: ServerResponse): void {
    clearTimeout(this.#idleTimer);
    this.#hasOpenedStream ||= response.req.method === 'GET';
    this.#openResponses.add(response);
    // Unlike the `close` event, `finished` also reports a client that disconnected while its request was being read.
    finished(response, () => {
      this.#openResponses.delete(response);
      if (!this.isIdle) return;
      if (this.#hasOpenedStream) this.#startIdleTimer(RECONNECT_TIMEOUT_MS, () => this.disconnect());
      else this.#startIdleTimer(CLIENT_IDLE_TIMEOUT_MS, () => this.#handleIdleTimeout());
    });
  }

  #startIdleTimer(timeoutMs: number, onTimeout: () => void): void {
    this.#idleTimer = setTimeout(onTimeout, timeoutMs).unref();
  }

  #handleIdleTimeout(): void {
    for (const router of this.#routers.values()) router.withdrawProposals();
    this.#startIdleTimer(RESULT_RETENTION_MS, () => this.disconnect());
  }

  /** Detaches the client from every instance, which withdraws its proposals. */
  disconnect(): void {
    this.#hasOpenedStream = false;
    for (const router of this.#routers.values()) router.detachClient();
  }
}
