import { AwsV4Signer } from 'aws4fetch';
import * as z from 'zod';
import { parseAwsCredentials } from './api-key.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import type { FetchFunction } from './http.ts';
import { ProviderError } from './provider.ts';

export type ListedModel = { name: string; contextTokens?: number };

/** Most model lists omit capabilities, so non-chat models are recognized by name. */
const NON_CHAT_MODEL_PATTERN =
  /embed|rerank|whisper|transcribe|\btts\b|dall-e|gpt-image|-image\b|imagen|moderation|realtime|-audio|^sora|^(babbage|davinci)|turbo-instruct|\bocr\b/i;
/** Bounds pagination that never terminates. A page has up to 1,000 models. */
const MAX_PAGES = 20;

const tokenCountSchema = z.number().nullish();
const cursorSchema = z.string().nullish();

/** A page of OpenAI's or Anthropic's model list, with each service's field name for the context window. */
const openAiPageSchema = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        max_input_tokens: tokenCountSchema,
        context_window: tokenCountSchema,
        context_length: tokenCountSchema,
        max_context_length: tokenCountSchema,
        max_model_len: tokenCountSchema,
        meta: z.object({ n_ctx: tokenCountSchema }).nullish(),
      }),
    )
    .nullable(),
  has_more: z.boolean().nullish(),
  last_id: cursorSchema,
});

const geminiPageSchema = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      inputTokenLimit: tokenCountSchema,
      supportedGenerationMethods: z.array(z.string()).optional(),
    }),
  ),
  nextPageToken: cursorSchema,
});

const foundationModelsSchema = z.object({
  modelSummaries: z.array(
    z.object({
      modelId: z.string(),
      responseStreamingSupported: z.boolean().nullish(),
      inferenceTypesSupported: z.array(z.string()).optional(),
    }),
  ),
});

const inferenceProfilesSchema = z.object({
  inferenceProfileSummaries: z.array(z.object({ inferenceProfileId: z.string() })),
  nextToken: cursorSchema,
});

type ModelListPage = { models: ListedModel[]; nextCursor?: string | null };
type JsonFetcher = <T>(url: string, schema: z.ZodType<T>) => Promise<T>;

async function fetchAllPages(
  url: string,
  cursorParameter: string,
  fetchPage: (url: string) => Promise<ModelListPage>,
): Promise<ListedModel[]> {
  const allModels: ListedModel[] = [];
  const pageUrl = new URL(url);
  for (let page = 0; page < MAX_PAGES; page++) {
    const { models, nextCursor } = await fetchPage(pageUrl.href);
    allModels.push(...models);
    if (!nextCursor) return allModels;
    pageUrl.searchParams.set(cursorParameter, nextCursor);
  }
  throw new ProviderError(
    'broken',
    `The list of models exceeded the limit of ${MAX_PAGES} pages.`,
    'Check the address.',
  );
}

function listOpenAiModels(url: string, cursorParameter: string, fetchJson: JsonFetcher): Promise<ListedModel[]> {
  return fetchAllPages(url, cursorParameter, async (url) => {
    const { data, has_more, last_id } = await fetchJson(url, openAiPageSchema);
    const models = (data ?? []).map(({ id, meta, ...contextSizes }) => ({
      name: id,
      contextTokens: [meta?.n_ctx, ...Object.values(contextSizes)].find(Boolean) ?? undefined,
    }));
    return { models, nextCursor: has_more ? last_id : undefined };
  });
}

function listGeminiModels(baseUrl: string, fetchJson: JsonFetcher): Promise<ListedModel[]> {
  return fetchAllPages(`${baseUrl}/models?pageSize=1000`, 'pageToken', async (url) => {
    const page = await fetchJson(url, geminiPageSchema);
    const models = page.models
      .filter((model) => model.supportedGenerationMethods?.includes('generateContent'))
      .map((model) => ({
        name: model.name.replace(/^models\//, ''),
        contextTokens: model.inputTokenLimit ?? undefined,
      }));
    return { models, nextCursor: page.nextPageToken };
  });
}

/** Newer models are called only through an inference profile, whose id is the model id with a region prefix. */
async function listBedrockModels(runtimeUrl: string, fetchJson: JsonFetcher): Promise<ListedModel[]> {
  const baseUrl = runtimeUrl.replace('//bedrock-runtime', '//bedrock');
  const { modelSummaries } = await fetchJson(
    `${baseUrl}/foundation-models?byOutputModality=TEXT`,
    foundationModelsSchema,
  );
  const streamingModels = modelSummaries.filter((model) => model.responseStreamingSupported);
  const profiles = await fetchAllPages(`${baseUrl}/inference-profiles?maxResults=1000`, 'nextToken', async (url) => {
    const page = await fetchJson(url, inferenceProfilesSchema);
    return {
      models: page.inferenceProfileSummaries.map((profile) => ({ name: profile.inferenceProfileId })),
      nextCursor: page.nextToken,
    };
  });
  return [
    ...profiles.filter(({ name }) => streamingModels.some(({ modelId }) => name.endsWith(`.${modelId}`))),
    ...streamingModels.flatMap((model) =>
      model.inferenceTypesSupported?.includes('ON_DEMAND') ? { name: model.modelId } : [],
    ),
  ];
}

async function buildAuthHeaders(
  { type, region }: ProviderEndpoint,
  key: string | undefined,
  url: string,
): Promise<[string, string][]> {
  if (!key) return [];
  if (type === 'anthropic') return Object.entries({ 'x-api-key': key, 'anthropic-version': '2023-06-01' });
  if (type === 'gemini') return [['x-goog-api-key', key]];
  if (type === 'azure') return [['api-key', key]];
  const awsCredentials = type === 'bedrock' && parseAwsCredentials(key);
  if (!awsCredentials) return [['authorization', `Bearer ${key}`]];
  return [...(await new AwsV4Signer({ url, region, service: 'bedrock', ...awsCredentials }).sign()).headers];
}

function listAllModels({ type, url }: ProviderEndpoint, fetchJson: JsonFetcher): Promise<ListedModel[]> {
  if (type === 'gemini') return listGeminiModels(url, fetchJson);
  if (type === 'bedrock') return listBedrockModels(url, fetchJson);
  if (type === 'anthropic') return listOpenAiModels(`${url}/models?limit=1000`, 'after_id', fetchJson);
  // A request to Azure names a deployment, and only this old version of its API lists those to a key.
  if (type === 'azure')
    return listOpenAiModels(url.replace(/v1$/, 'deployments?api-version=2022-12-01'), 'after', fetchJson);
  return listOpenAiModels(`${url}/models`, 'after', fetchJson);
}

/** The chat models that a service offers now. The AI SDK has no call for this. */
export async function listChatModels(
  endpoint: ProviderEndpoint,
  fetch: FetchFunction,
  key: string | undefined,
): Promise<ListedModel[]> {
  const models = await listAllModels(endpoint, async (url, schema) => {
    const response = await fetch(url, { headers: await buildAuthHeaders(endpoint, key, url) });
    const page = schema.safeParse(await response.json());
    if (page.success) return page.data;
    throw new ProviderError('broken', `${url} did not return a list of models.`, "Check the provider's url and type.");
  });
  return models.filter(({ name }) => !NON_CHAT_MODEL_PATTERN.test(name));
}
