import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { parentPort } from 'node:worker_threads';
import { readSecret } from '../config/secrets.ts';
import { getKeyVariable, getProviderKeyringAccount } from './api-key.ts';
import { runCall } from './call-runner.ts';
import type { StreamEvent } from './client.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import { getAuthFix, toProviderError } from './errors.ts';
import { createOllamaClient } from './ollama-client.ts';
import { detectPortForwarding } from './port-forward-detection.ts';
import { ProviderError } from './provider.ts';
import { createSdkClient } from './sdk-client.ts';
import type { WorkerInboundMessage, WorkerRequest, WorkerResponse } from './worker-client.ts';

// This thread's output is never read, so library logging would accumulate in memory.
globalThis.console = new Console(new Writable({ write: (_chunk, _encoding, callback) => callback() }));

const activeRequests = new Map<number, AbortController>();

/** Reads the key from the keyring or a command. The main thread has already checked the environment. */
async function readApiKey(endpoint: ProviderEndpoint): Promise<string | undefined> {
  const { name, key: source } = endpoint;
  const variable = getKeyVariable(endpoint);
  const fix = getAuthFix(endpoint);
  if (variable) throw new ProviderError('auth', `${name} has no key: ${variable} is not set.`, fix);
  if (!source) return undefined;
  const key = await readSecret(source, getProviderKeyringAccount(name)).catch((error: Error) => {
    throw new ProviderError('auth', error.message, fix);
  });
  if (key?.trim()) return key.trim();
  const cause = source === 'keyring' ? 'the keyring holds none' : 'its command printed none';
  throw new ProviderError('auth', `${name} has no key: ${cause}.`, fix);
}

async function handleRequest({ id, endpoint: configuredEndpoint, call, key: cachedKey }: WorkerRequest): Promise<void> {
  const endpoint =
    call.method === 'describe' || call.method === 'listModels'
      ? detectPortForwarding(configuredEndpoint)
      : configuredEndpoint;
  const postResponse = (message: StreamEvent | WorkerResponse) => parentPort?.postMessage({ id, ...message });
  const abortController = new AbortController();
  activeRequests.set(id, abortController);
  try {
    const key = cachedKey ?? (await readApiKey(endpoint));
    if (key && !cachedKey) postResponse({ type: 'key', key });
    const createClient = endpoint.type === 'ollama' ? createOllamaClient : createSdkClient;
    postResponse({
      type: 'done',
      value: await runCall({
        endpoint,
        key,
        call,
        createClient,
        emitEvent: postResponse,
        signal: abortController.signal,
      }),
    });
  } catch (error) {
    const { kind, message, fix } = error instanceof ProviderError ? error : toProviderError(error, { endpoint });
    postResponse({ type: 'failed', kind, message, fix });
  } finally {
    activeRequests.delete(id);
  }
}

parentPort?.on('message', (message: WorkerInboundMessage) => {
  if ('cancel' in message) activeRequests.get(message.cancel)?.abort();
  else void handleRequest(message);
});
