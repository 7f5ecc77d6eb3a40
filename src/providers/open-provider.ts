import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { getEndpointDenial } from '../config/endpoint-allowlist.ts';
import { isSameName } from '../config/names.ts';
import { escapeNonPrintable } from '../shell/non-printable.ts';
import { listKeySecrets, readKeyFromEnvironment } from './api-key.ts';
import type { ModelDescription, ProviderCall, StreamEvent } from './client.ts';
import { getProviderByName, resolveEndpoint } from './endpoint.ts';
import { type ChatResult, type ModelInfo, type ModelMetadata, type Provider, ProviderError } from './provider.ts';
import { ProviderWorkerClient } from './worker-client.ts';

/** The model suggested to a user who has none. docs/providers.md gives the reasons. */
export const SUGGESTED_MODEL = { name: 'qwen3:4b-instruct-2507-q4_K_M', size: '2.5 GB' };

/** The model last chosen for a provider. `settings.model` belongs to `settings.provider` alone. */
export function getConfiguredModel(config: Config, name = config.settings.provider): string | undefined {
  const [providerName, { model }] = getProviderByName(config, name);
  return (isSameName(providerName, config.settings.provider) && config.settings.model) || model;
}

/** Returns the model's name if the list has exactly one model and it is local. */
export const findOnlyLocalModel = ([firstModel, secondModel]: readonly ModelInfo[]): string | undefined =>
  firstModel?.destination.local && !secondModel ? firstModel.name : undefined;

/** Makes no network request until a method is called. `bundleDirectory` contains the built worker. */
export function openProvider(config: Config, name = config.settings.provider, bundleDirectory = __dirname): Provider {
  const endpoint = resolveEndpoint(...getProviderByName(config, name), config.directory);
  const denial = getEndpointDenial(config, endpoint.url);
  if (denial) throw new Error(denial);

  const workerClient = new ProviderWorkerClient(join(bundleDirectory, 'provider-worker.cjs'));
  // Cached here because the worker is restarted, and a key command may require a hardware key touch on each run.
  let key = readKeyFromEnvironment(endpoint);
  const secrets = new Set(key ? listKeySecrets(key) : []);

  async function callWorker<T>(
    call: ProviderCall,
    signal?: AbortSignal,
    onEvent?: (event: StreamEvent) => void,
  ): Promise<T> {
    const handleEvent = (event: StreamEvent) => {
      if (event.type !== 'key') return onEvent?.(event);
      key = event.key;
      for (const secret of listKeySecrets(key)) secrets.add(secret);
    };
    try {
      return (await workerClient.sendRequest({ endpoint, key, call }, handleEvent, signal)) as T;
    } catch (error) {
      // The next call reads the key again, as it may have been replaced or renewed.
      if (error instanceof ProviderError && error.kind === 'auth') key = readKeyFromEnvironment(endpoint);
      throw error;
    }
  }

  async function describeModel(model: string, signal?: AbortSignal): Promise<ModelMetadata> {
    const { forwardedTo, ...metadata } = await callWorker<ModelDescription>({ method: 'describe', model }, signal);
    const denial = forwardedTo && getEndpointDenial(config, forwardedTo);
    if (denial) throw new ProviderError('other', denial, 'Choose another model.');
    return metadata;
  }

  const provider: Provider = {
    name: endpoint.name,
    listModels: (signal) => callWorker<ModelInfo[]>({ method: 'listModels' }, signal),
    describeModel,
    async streamChat(request, events, signal) {
      // Checked before every request, because a model name can be reassigned to a remote model at any time.
      const { destination } = await describeModel(request.model, signal);
      if (request.expectLocal && !destination.local) {
        const cause = `${escapeNonPrintable(request.model)} runs at ${destination.host}, not on this machine. Nothing was sent.`;
        throw new ProviderError('other', cause, 'Choose the model again.');
      }
      return callWorker<ChatResult>({ method: 'chat', request }, signal, (event) => {
        if (event.type === 'text') events.onText(event.chunk);
        if (event.type === 'retry') events.onRetry?.(event.cause, event.seconds);
      });
    },
    retainWorker: () => workerClient.retainWorker(),
    listSecrets: () => [...secrets],
    close: () => workerClient.close(),
  };
  if (endpoint.type !== 'ollama') return provider;

  return {
    ...provider,
    async preloadModel(request, signal) {
      if (!endpoint.destination.local || !(await describeModel(request.model, signal)).destination.local) return;
      await callWorker({ method: 'warm', request }, signal);
    },
    pullModel: (model, onProgress, signal) =>
      callWorker({ method: 'pull', model }, signal, (event) => event.type === 'progress' && onProgress(event.progress)),
  };
}
