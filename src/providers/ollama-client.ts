import { type ModelResponse, Ollama, type ShowResponse } from 'ollama/browser';
import type { ModelDescription, ProviderClient } from './client.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import type { FetchFunction } from './http.ts';
import { PROVIDER_PRESETS } from './presets.ts';
import { type ChatRequest, ProviderError } from './provider.ts';

/** Allows for a model whose reasoning cannot be disabled, and bounds one that never stops. */
const MAX_REPLY_TOKENS = 2048;

/** Ollama forwards these names to its cloud without looking them up. */
const CLOUD_MODEL_PATTERN = /:(?:[^:/]*-)?cloud$/i;
const OLLAMA_CLOUD_URL = 'https://ollama.com';

type OllamaRemoteFields = { remote_host?: string; remote_model?: string };
type OllamaModelTag = ModelResponse & OllamaRemoteFields;
type OllamaModelTraits = OllamaRemoteFields & { supportsChat: boolean; maxTokens: number };

/** Keyed by model digest. Ollama reads the model's whole vocabulary for /api/show, which is too slow for every step. */
const traitsCache = new Map<string, OllamaModelTraits>();

const normalizeModelName = (name: string) => (/:[^/]*$/.test(name) ? name : `${name}:latest`).toLowerCase();

function parseModelTraits({
  capabilities,
  model_info,
  remote_host,
  remote_model,
}: ShowResponse & OllamaRemoteFields): OllamaModelTraits {
  const info: Record<string, unknown> = { ...model_info };
  const maxTokens = Number(info[`${info['general.architecture']}.context_length`]) || Number.POSITIVE_INFINITY;
  return { supportsChat: capabilities?.includes('completion') ?? true, maxTokens, remote_host, remote_model };
}

export function createOllamaClient(
  endpoint: ProviderEndpoint,
  fetch: FetchFunction,
  key: string | undefined,
): ProviderClient {
  const ollama = new Ollama({ host: endpoint.url, fetch, headers: key ? { authorization: `Bearer ${key}` } : {} });
  // The same in every request, since a change reloads the model.
  const contextTokens = endpoint.contextTokens ?? PROVIDER_PRESETS.ollama.contextTokens;

  function resolveDestination(name: string, remote: OllamaRemoteFields): Omit<ModelDescription, 'contextTokens'> {
    const forwardedTo =
      remote.remote_host ||
      (remote.remote_model || CLOUD_MODEL_PATTERN.test(name.trim()) ? OLLAMA_CLOUD_URL : undefined);
    if (!forwardedTo) return { destination: endpoint.destination };
    return { destination: { local: false, host: new URL(forwardedTo).host }, forwardedTo };
  }

  async function fetchTags(): Promise<OllamaModelTag[]> {
    const { models } = await ollama.list();
    if (Array.isArray(models)) return models;
    throw new ProviderError('broken', `${endpoint.url} does not answer as Ollama does.`, 'Check OLLAMA_HOST.');
  }

  async function fetchTraits(name: string, tag: OllamaModelTag | undefined): Promise<OllamaModelTraits> {
    // Asking about a forwarded model would make Ollama contact its cloud.
    if (resolveDestination(name, tag ?? {}).forwardedTo)
      return { ...tag, supportsChat: true, maxTokens: contextTokens };
    const traits = (tag && traitsCache.get(tag.digest)) ?? parseModelTraits(await ollama.show({ model: name }));
    if (tag) traitsCache.set(tag.digest, traits);
    return traits;
  }

  /** Without `truncate` and `shift`, Ollama drops the start of a long conversation and reports success. */
  const buildChatBody = ({ model, messages }: ChatRequest, maxReplyTokens: number) => ({
    model,
    messages: [...messages],
    stream: true as const,
    think: false,
    truncate: false,
    shift: false,
    options: { num_ctx: contextTokens, num_predict: maxReplyTokens, temperature: 0.2 },
  });

  return {
    async listModels() {
      const modelLists = (await fetchTags()).map(async (tag) => {
        // One corrupt model must not fail the whole list. Selecting it reports the error.
        const { supportsChat } = await fetchTraits(tag.name, tag).catch(() => ({ supportsChat: true }));
        const { destination, forwardedTo } = resolveDestination(tag.name, tag);
        return supportsChat ? [{ name: tag.name, destination, ...(forwardedTo ? {} : { bytes: tag.size }) }] : [];
      });
      return (await Promise.all(modelLists)).flat();
    },

    async describeModel(model) {
      const tag = (await fetchTags()).find(({ name }) => normalizeModelName(name) === normalizeModelName(model));
      const traits = await fetchTraits(model, tag);
      if (!traits.supportsChat)
        throw new ProviderError('other', `${model} is not a chat model.`, 'Choose another model.');
      return { ...resolveDestination(model, traits), contextTokens: Math.min(contextTokens, traits.maxTokens) };
    },

    async streamChat(request, onText) {
      let result = { isTruncated: true, promptTokens: 0 };
      for await (const part of await ollama.chat({
        ...buildChatBody(request, MAX_REPLY_TOKENS),
        format: request.schema,
      })) {
        onText(part.message?.content ?? '');
        result = { isTruncated: part.done_reason === 'length', promptTokens: part.prompt_eval_count };
      }
      return result;
    },

    async preloadModel(request) {
      // One token is the minimum: Ollama treats zero as unlimited.
      await ollama.chat({ ...buildChatBody(request, 1), stream: false });
    },

    async pullModel(model, onProgress) {
      // Ollama reports progress per layer; a progress bar needs the sum.
      const layers = new Map<string, { completed: number; total: number }>();
      for await (const { status, digest, completed = 0, total } of await ollama.pull({ model, stream: true })) {
        if (total) layers.set(digest, { completed, total });
        const sumLayers = (field: 'completed' | 'total') =>
          [...layers.values()].reduce((sum, layer) => sum + layer[field], 0);
        onProgress({ status, completed: sumLayers('completed'), total: sumLayers('total') });
      }
    },
  };
}
