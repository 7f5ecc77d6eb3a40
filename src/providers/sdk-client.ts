import { join } from 'node:path';
import { parseAwsCredentials } from './api-key.ts';
import type { ProviderClient } from './client.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import { type FetchFunction, HttpError } from './http.ts';
import { listChatModels } from './model-list.ts';
import { PROVIDER_PRESETS } from './presets.ts';
import { type ChatRequest, type ChatResult, ProviderError } from './provider.ts';
import type * as Sdk from './sdk.ts';

/** Provider types whose model lists omit the context window. */
const TYPES_WITHOUT_CONTEXT_SIZE = ['openai', 'azure', 'bedrock', 'lmstudio'];
const SCHEMA_REJECTED_PATTERN =
  /response_?format|(json|response)[ _]?schema|text\.format|output_config|tool[ _]?(use|choice)/i;

/** Keyed by URL and model, for the lifetime of the worker. */
const contextTokensCache = new Map<string, number>();
const modelsWithoutSchemaSupport = new Set<string>();

/** Address and key are always given, so that no variable such as OPENAI_BASE_URL can send text elsewhere. */
function createLanguageModel(
  { type, url, region }: ProviderEndpoint,
  fetch: FetchFunction,
  apiKey: string | undefined,
  model: string,
) {
  const sdk: typeof Sdk = require(join(__dirname, 'provider-sdk.cjs'));
  const commonOptions = { baseURL: url, fetch, apiKey };
  switch (type) {
    case 'anthropic':
      return sdk.createAnthropic(commonOptions)(model);
    case 'openai':
      return sdk.createOpenAI(commonOptions).responses(model);
    case 'azure':
      return sdk.createAzure(commonOptions).chat(model);
    case 'gemini':
      return sdk.createGoogleGenerativeAI(commonOptions)(model);
    case 'bedrock': {
      const awsCredentials = parseAwsCredentials(apiKey ?? '');
      return sdk.createAmazonBedrock({
        ...commonOptions,
        region,
        ...(awsCredentials && { ...awsCredentials, apiKey: '' }),
      })(model);
    }
    default: {
      // Mistral always reports usage, and rejects the field that requests it.
      const includeUsage = type !== 'mistral';
      return sdk.createOpenAICompatible({
        ...commonOptions,
        name: 'service',
        includeUsage,
        supportsStructuredOutputs: true,
      })(model);
    }
  }
}

/** OpenAI enforces a schema only if each of its objects is closed and has no optional field, and refuses any other. */
function isStrictSchema(schema: unknown): boolean {
  if (typeof schema !== 'object' || schema === null) return true;
  const {
    type,
    properties = {},
    required = [],
    additionalProperties,
  } = schema as Record<string, object | boolean | string>;
  const isClosed = additionalProperties === false && Object.keys(properties).length === Object.keys(required).length;
  return (type !== 'object' || isClosed) && Object.values(schema).every(isStrictSchema);
}

export function createSdkClient(
  endpoint: ProviderEndpoint,
  fetch: FetchFunction,
  key: string | undefined,
): ProviderClient {
  const { type, url, destination } = endpoint;

  async function fetchContextTokens(model: string): Promise<number> {
    if (TYPES_WITHOUT_CONTEXT_SIZE.includes(type)) return PROVIDER_PRESETS[type].contextTokens;
    const models = await listChatModels(endpoint, fetch, key).catch((error) => {
      // A gateway may support chat but not model listing. If chat fails too, that call reports the error.
      if ((error instanceof HttpError && error.status !== 401) || error instanceof ProviderError) return [];
      throw error;
    });
    return models.find(({ name }) => name === model)?.contextTokens ?? PROVIDER_PRESETS[type].contextTokens;
  }

  function sendChatRequest({ model, messages }: ChatRequest, schema: object | undefined) {
    const strictJsonSchema = isStrictSchema(schema);
    return createLanguageModel(endpoint, fetch, key, model).doStream({
      prompt: messages.map(({ role, content }) =>
        role === 'system' ? { role, content } : { role, content: [{ type: 'text' as const, text: content }] },
      ),
      responseFormat: schema && { type: 'json', name: 'reply', schema },
      // OpenAI stores conversations unless `store` is false.
      providerOptions: { openai: { store: false, strictJsonSchema }, service: { strictJsonSchema } },
    });
  }

  /**
   * Many models reject a schema. The request is then repeated without one, and only the prompt specifies the format.
   */
  async function startStream(request: ChatRequest) {
    const cacheKey = `${url} ${request.model}`;
    if (!request.schema || modelsWithoutSchemaSupport.has(cacheKey)) return sendChatRequest(request, undefined);
    try {
      return await sendChatRequest(request, request.schema);
    } catch (error) {
      if (
        !(error instanceof HttpError && [400, 422].includes(error.status) && SCHEMA_REJECTED_PATTERN.test(error.body))
      )
        throw error;
      modelsWithoutSchemaSupport.add(cacheKey);
      return sendChatRequest(request, undefined);
    }
  }

  return {
    async listModels() {
      const names = new Set((await listChatModels(endpoint, fetch, key)).map(({ name }) => name));
      return [...names].map((name) => ({ name, destination }));
    },

    async describeModel(model) {
      const cacheKey = `${url} ${model}`;
      if (endpoint.contextTokens) return { destination, contextTokens: endpoint.contextTokens };
      const contextTokens = contextTokensCache.get(cacheKey) ?? (await fetchContextTokens(model));
      contextTokensCache.set(cacheKey, contextTokens);
      return { destination, contextTokens };
    },

    async streamChat(request, onText) {
      let result: ChatResult | undefined;
      for await (const part of (await startStream(request)).stream) {
        if (part.type === 'error') throw part.error;
        onText(part.type === 'text-delta' ? part.delta : '');
        if (part.type !== 'finish') continue;
        const { unified, raw } = part.finishReason;
        if (unified === 'content-filter') {
          throw new ProviderError(
            'other',
            `${endpoint.name} withheld the reply (${raw}).`,
            'Reword it, or change model.',
          );
        }
        // The SDK also reports a finish for a stream that merely stopped.
        const isFinished = unified !== 'error' && (unified !== 'other' || raw !== undefined);
        if (isFinished) result = { promptTokens: part.usage.inputTokens.total, isTruncated: unified === 'length' };
      }
      if (!result) throw new Error('the stream ended before the reply did');
      return result;
    },
  };
}
