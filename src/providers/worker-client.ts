import { Worker } from 'node:worker_threads';
import type { ProviderCall, StreamEvent } from './client.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import { ProviderError, type ProviderErrorKind } from './provider.ts';

export type WorkerRequest = { id: number; endpoint: ProviderEndpoint; key: string | undefined; call: ProviderCall };
export type WorkerInboundMessage = WorkerRequest | { cancel: number };
export type WorkerResponse =
  { type: 'done'; value: unknown } | { type: 'failed'; kind: ProviderErrorKind; message: string; fix: string };

/** A worker uses tens of megabytes. After a metadata call it stays just long enough for a chat that follows at once. */
const IDLE_TIMEOUT_MS = 1000;
/** After a chat it stays while the user reads the answer, which spares the next question a start of about 100 ms. */
const IDLE_TIMEOUT_AFTER_CHAT_MS = 30_000;

/** Streaming allocates many short-lived objects, for which V8 would grow the young generation to 48 MB. */
const WORKER_RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 3 };

type PendingWorkerRequest = {
  onEvent(event: StreamEvent): void;
  resolve(value: unknown): void;
  reject(reason: unknown): void;
};

/** The worker thread that does all network work, started on demand and ended when idle. */
export class ProviderWorkerClient {
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #keepAliveUntil = 0;
  #retainCount = 0;
  #lastRequestId = 0;
  readonly #pendingRequests = new Map<number, PendingWorkerRequest>();

  constructor(private readonly file: string) {}

  async sendRequest(
    request: Omit<WorkerRequest, 'id'>,
    onEvent: PendingWorkerRequest['onEvent'],
    signal?: AbortSignal,
  ): Promise<unknown> {
    signal?.throwIfAborted();
    clearTimeout(this.#idleTimer);
    this.#worker ??= this.#startWorker();
    const worker = this.#worker;
    const id = ++this.#lastRequestId;
    const handleAbort = () => this.#takePendingRequest(id)?.reject(signal?.reason);
    signal?.addEventListener('abort', handleAbort);
    try {
      return await new Promise((resolve, reject) => {
        this.#pendingRequests.set(id, { onEvent, resolve, reject });
        worker.ref();
        worker.postMessage({ id, ...request } satisfies WorkerInboundMessage);
      });
    } finally {
      signal?.removeEventListener('abort', handleAbort);
      this.#takePendingRequest(id);
      worker.postMessage({ cancel: id } satisfies WorkerInboundMessage);
      this.#scheduleIdleShutdown(
        request.call.method === 'chat' || request.call.method === 'warm' ? IDLE_TIMEOUT_AFTER_CHAT_MS : IDLE_TIMEOUT_MS,
      );
    }
  }

  /** Keeps a running worker until the returned function is called. */
  retainWorker(): () => void {
    this.#retainCount++;
    clearTimeout(this.#idleTimer);
    return () => {
      this.#retainCount--;
      this.#scheduleIdleShutdown(IDLE_TIMEOUT_MS);
    };
  }

  close(cause = 'The model client was closed.'): void {
    clearTimeout(this.#idleTimer);
    void this.#worker?.terminate();
    this.#worker = undefined;
    for (const id of this.#pendingRequests.keys())
      this.#takePendingRequest(id)?.reject(new ProviderError('broken', cause, 'Ask again.'));
  }

  #startWorker(): Worker {
    // The worker's stdout and stderr are captured and never read, so library output cannot reach the screen.
    const worker = new Worker(this.file, {
      stdout: true,
      stderr: true,
      execArgv: [],
      resourceLimits: WORKER_RESOURCE_LIMITS,
    });
    const handleCrash = (reason: string) =>
      worker === this.#worker && this.close(`The model client stopped: ${reason}`);
    worker.on('error', (error) => handleCrash(error.message));
    worker.on('exit', (status) => handleCrash(`exit status ${status}`));
    worker.on('message', ({ id, ...message }: { id: number } & (StreamEvent | WorkerResponse)) => {
      if (message.type === 'done') this.#takePendingRequest(id)?.resolve(message.value);
      else if (message.type === 'failed') {
        this.#takePendingRequest(id)?.reject(new ProviderError(message.kind, message.message, message.fix));
      } else this.#dispatchEvent(id, message);
    });
    return worker;
  }

  #dispatchEvent(id: number, event: StreamEvent): void {
    try {
      this.#pendingRequests.get(id)?.onEvent(event);
    } catch (error) {
      this.#takePendingRequest(id)?.reject(error);
    }
  }

  #takePendingRequest(id: number): PendingWorkerRequest | undefined {
    const pending = this.#pendingRequests.get(id);
    this.#pendingRequests.delete(id);
    return pending;
  }

  #scheduleIdleShutdown(idleTimeoutMs: number): void {
    this.#keepAliveUntil = Math.max(this.#keepAliveUntil, performance.now() + idleTimeoutMs);
    if (this.#pendingRequests.size > 0 || !this.#worker) return;
    this.#worker.unref();
    clearTimeout(this.#idleTimer);
    if (this.#retainCount > 0) return;
    this.#idleTimer = setTimeout(() => this.close(), this.#keepAliveUntil - performance.now()).unref();
  }
}
