import { setTimeout as sleep } from 'node:timers/promises';
import { escapeNonPrintable } from '../shell/non-printable.ts';
import type { ProviderCall, ProviderClient, StreamEvent } from './client.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import { type ErrorContext, getRetryAfterSeconds, toProviderError } from './errors.ts';
import { createFetch, type FetchFunction } from './http.ts';
import { ProviderError } from './provider.ts';

/**
 * Seconds without data after which a call is aborted. A model may take minutes to load and process the prompt before
 * its first token, and Ollama sends nothing while it verifies a download.
 */
const IDLE_TIMEOUT_SECONDS = { listModels: 20, describe: 20, chat: 600, warm: 600, pull: 600, nextChunk: 90 };
/** These limits abort a reply that never terminates. A typical reply has a few hundred characters. */
const MAX_REPLY_SECONDS = 1800;
const MAX_REPLY_CHARACTERS = 200_000;
/** The delay before each retry, unless the service specifies one. */
const BACKOFF_SECONDS = [1, 2, 4, 8];
/** If the service requests a longer delay, the call fails instead of waiting. */
const MAX_RETRY_DELAY_SECONDS = 60;

export type ProviderJob = {
  endpoint: ProviderEndpoint;
  key: string | undefined;
  call: ProviderCall;
  createClient(endpoint: ProviderEndpoint, fetch: FetchFunction, key: string | undefined): ProviderClient;
  emitEvent(event: StreamEvent): void;
  signal: AbortSignal;
};

function dispatchCall(
  { call, endpoint, emitEvent }: ProviderJob,
  client: ProviderClient,
  resetIdleTimeout: (seconds: number) => void,
): Promise<unknown> {
  const createLimitError = (limit: string) =>
    new ProviderError(
      'broken',
      `Reply from ${endpoint.name} exceeded the limit of ${limit}.`,
      'Ask again, or change model.',
    );
  const deadline = Date.now() + MAX_REPLY_SECONDS * 1000;
  let characterCount = 0;
  switch (call.method) {
    case 'listModels':
      return client.listModels();
    case 'describe':
      return client.describeModel(call.model);
    case 'warm':
      return Promise.resolve(client.preloadModel?.(call.request));
    case 'pull':
      return Promise.resolve(
        client.pullModel?.(call.model, (progress) => {
          resetIdleTimeout(IDLE_TIMEOUT_SECONDS.pull);
          emitEvent({ type: 'progress', progress: { ...progress, status: escapeNonPrintable(progress.status) } });
        }),
      );
    case 'chat':
      return client.streamChat(call.request, (chunk) => {
        characterCount += chunk.length;
        if (characterCount > MAX_REPLY_CHARACTERS) throw createLimitError(`${MAX_REPLY_CHARACTERS} characters`);
        if (Date.now() > deadline) throw createLimitError(`${MAX_REPLY_SECONDS} s`);
        resetIdleTimeout(characterCount > 0 ? IDLE_TIMEOUT_SECONDS.nextChunk : IDLE_TIMEOUT_SECONDS.chat);
        if (chunk) emitEvent({ type: 'text', chunk });
      });
  }
}

/** Makes one attempt on new connections, and aborts it on an idle timeout. */
async function attemptCall(job: ProviderJob): Promise<unknown> {
  const { endpoint, call } = job;
  const abortController = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const resetIdleTimeout = (defaultSeconds: number) => {
    const seconds = endpoint.timeoutSeconds ?? defaultSeconds;
    const fix = 'Ask again. If the model is only slow, raise timeoutSeconds for this provider.';
    const createTimeoutError = () =>
      new ProviderError('stalled', `${endpoint.name} sent nothing for ${seconds} s.`, fix);
    clearTimeout(timer);
    timer = setTimeout(() => abortController.abort(createTimeoutError()), seconds * 1000);
  };
  const signal = AbortSignal.any([job.signal, abortController.signal]);
  const fetch = createFetch(endpoint, signal, call.method === 'pull' ? Number.POSITIVE_INFINITY : undefined);
  try {
    resetIdleTimeout(IDLE_TIMEOUT_SECONDS[call.method]);
    return await dispatchCall(job, job.createClient(endpoint, fetch, job.key), resetIdleTimeout);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    abortController.abort();
  }
}

/** Runs `job.call` to completion. Retries a chat after a rate limit or overload, unless text was already emitted. */
export async function runCall(job: ProviderJob): Promise<unknown> {
  const { endpoint, key, call } = job;
  const model = 'request' in call ? call.request.model : 'model' in call ? call.model : undefined;
  const errorContext: ErrorContext = { endpoint, key, model, isPull: call.method === 'pull' };
  let hasEmittedEvent = false;
  const emitEvent = (event: StreamEvent) => {
    hasEmittedEvent = true;
    job.emitEvent(event);
  };
  for (let retryCount = 0; ; retryCount++) {
    try {
      return await attemptCall({ ...job, emitEvent });
    } catch (error) {
      const providerError = toProviderError(error, errorContext);
      const retryAfterSeconds =
        call.method === 'chat' && !hasEmittedEvent ? getRetryAfterSeconds(error, endpoint) : undefined;
      const backoffSeconds = BACKOFF_SECONDS[retryCount];
      if (retryAfterSeconds === undefined || backoffSeconds === undefined) throw providerError;
      const seconds = retryAfterSeconds || backoffSeconds;
      if (seconds > MAX_RETRY_DELAY_SECONDS) {
        throw new ProviderError(providerError.kind, providerError.message, `Ask again in ${Math.ceil(seconds)} s.`);
      }
      job.emitEvent({ type: 'retry', cause: providerError.message, seconds: Math.ceil(seconds) });
      await sleep(seconds * 1000, undefined, { signal: job.signal });
    }
  }
}
