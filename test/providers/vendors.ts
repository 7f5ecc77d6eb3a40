// Fakes of hosted services. Each defines its paths, its key header, and its replies and errors in its own format.
import { crc32 } from 'node:zlib';
import { sendJson, startHttpServer } from '../support/http-server.ts';
import { createFakeKey, openTestProvider } from './support.ts';

const formatSseData = (value) => `data: ${JSON.stringify(value)}\n\n`;
export const formatSseEvent = (type, rest) => `event: ${type}\n${formatSseData({ type, ...rest })}`;
const getBearerToken = ({ authorization }) => authorization?.replace(/^Bearer /, '');
const buildModelList = (...models) => ({ object: 'list', data: models });
export const PROMPT_TOKENS = 21;

const buildOpenAiError = (status, code, message) => [
  status,
  { error: { message, type: 'invalid_request_error', code } },
];
const openAiErrors = {
  auth: buildOpenAiError(401, 'invalid_api_key', 'Incorrect API key provided.'),
  'missing-model': buildOpenAiError(404, 'model_not_found', 'The model `m` does not exist'),
  overflow: buildOpenAiError(400, 'context_length_exceeded', "This model's maximum context length is 8192 tokens."),
  busy: buildOpenAiError(429, 'rate_limit_exceeded', 'Rate limit reached'),
};

const formatCompletionChunk = (choices, rest) =>
  formatSseData({ id: 'c1', object: 'chat.completion.chunk', created: 1, choices, ...rest });
const createCompatibleVendor = (model, errors = {}) => ({
  chatPath: '/v1/chat/completions',
  getKey: getBearerToken,
  lists: { '/v1/models': buildModelList({ id: 'm', ...model }, { id: 'text-embedding-3-small' }) },
  getSchema: (body) => body.response_format?.json_schema.schema,
  start: () => [formatCompletionChunk([{ index: 0, delta: { role: 'assistant', content: '' }, finish_reason: null }])],
  text: (content) => formatCompletionChunk([{ index: 0, delta: { content }, finish_reason: null }]),
  end: (isTruncated) => [
    formatCompletionChunk([{ index: 0, delta: {}, finish_reason: isTruncated ? 'length' : 'stop' }]),
    formatCompletionChunk([], { usage: { prompt_tokens: PROMPT_TOKENS, completion_tokens: 2, total_tokens: 23 } }),
    'data: [DONE]\n\n',
  ],
  errors: { ...openAiErrors, ...errors },
});

const OUTPUT_ITEM = { id: 'msg_1', type: 'message', role: 'assistant' };
const openai = {
  ...createCompatibleVendor(),
  chatPath: '/v1/responses',
  getSchema: (body) => body.text?.format.schema,
  start: () => [
    formatSseEvent('response.created', { response: { id: 'resp_1', created_at: 1, model: 'm' } }),
    formatSseEvent('response.output_item.added', { output_index: 0, item: OUTPUT_ITEM }),
  ],
  text: (delta) =>
    formatSseEvent('response.output_text.delta', { item_id: OUTPUT_ITEM.id, output_index: 0, content_index: 0, delta }),
  end: (isTruncated) => [
    formatSseEvent('response.output_item.done', { output_index: 0, item: OUTPUT_ITEM }),
    formatSseEvent(isTruncated ? 'response.incomplete' : 'response.completed', {
      response: {
        incomplete_details: isTruncated ? { reason: 'max_output_tokens' } : null,
        usage: { input_tokens: PROMPT_TOKENS, output_tokens: 2 },
      },
    }),
  ],
};

const azure = {
  ...createCompatibleVendor(
    {},
    {
      auth: [401, { error: { code: '401', message: 'Access denied due to invalid subscription key.' } }],
      'missing-model': [404, { error: { code: 'DeploymentNotFound', message: 'The API deployment does not exist.' } }],
    },
  ),
  chatPath: '/openai/v1/chat/completions',
  getKey: (headers) => headers['api-key'],
  lists: { '/openai/deployments?api-version=2022-12-01': buildModelList({ id: 'm', model: 'gpt-4o' }) },
  start: () => [formatCompletionChunk([], { id: '', created: 0, prompt_filter_results: [] })],
};

const buildAnthropicError = (status, type, message) => [status, { type: 'error', error: { type, message } }];
const anthropic = {
  chatPath: '/v1/messages',
  getKey: (headers) => headers['anthropic-version'] && headers['x-api-key'],
  lists: {
    '/v1/models?limit=1000': { data: [], has_more: true, last_id: 'a' },
    '/v1/models?limit=1000&after_id=a': { data: [{ id: 'm', max_input_tokens: 5000 }], has_more: false, last_id: 'm' },
  },
  getSchema: (body) => body.output_config?.format?.schema ?? body.tools?.[0].input_schema,
  start: ({ tools }) => [
    formatSseEvent('message_start', {
      message: { id: 'msg_1', role: 'assistant', usage: { input_tokens: PROMPT_TOKENS } },
    }),
    formatSseEvent('content_block_start', {
      index: 0,
      content_block: tools
        ? { type: 'tool_use', id: 't1', name: tools[0].name, input: {} }
        : { type: 'text', text: '' },
    }),
    formatSseEvent('ping'),
  ],
  text: (text, { tools }) =>
    formatSseEvent('content_block_delta', {
      index: 0,
      delta: tools ? { type: 'input_json_delta', partial_json: text } : { type: 'text_delta', text },
    }),
  end: (isTruncated, { tools }) => [
    formatSseEvent('content_block_stop', { index: 0 }),
    formatSseEvent('message_delta', {
      delta: { stop_reason: isTruncated ? 'max_tokens' : tools ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 2 },
    }),
    formatSseEvent('message_stop'),
  ],
  errors: {
    auth: buildAnthropicError(401, 'authentication_error', 'invalid x-api-key'),
    'missing-model': buildAnthropicError(404, 'not_found_error', 'model: m'),
    overflow: buildAnthropicError(400, 'invalid_request_error', 'prompt is too long: 200001 tokens > 200000 maximum'),
    busy: buildAnthropicError(529, 'overloaded_error', 'Overloaded'),
  },
};

const buildGoogleError = (code, status, message) => [code, { error: { code, message, status } }];
const buildCandidates = (text, rest) => [{ content: { role: 'model', parts: [{ text }] }, ...rest }];
const gemini = {
  chatPath: '/v1beta/models/m:streamGenerateContent?alt=sse',
  getKey: (headers) => headers['x-goog-api-key'],
  lists: {
    '/v1beta/models?pageSize=1000': {
      models: [{ name: 'models/aqa', supportedGenerationMethods: ['generateAnswer'] }],
      nextPageToken: 'a',
    },
    '/v1beta/models?pageSize=1000&pageToken=a': {
      models: [{ name: 'models/m', inputTokenLimit: 5000, supportedGenerationMethods: ['generateContent'] }],
    },
  },
  getSchema: ({ generationConfig }) => generationConfig.responseJsonSchema ?? generationConfig.responseSchema,
  start: () => [],
  text: (text) => formatSseData({ candidates: buildCandidates(text) }),
  end: (isTruncated) => [
    formatSseData({
      candidates: buildCandidates('', { finishReason: isTruncated ? 'MAX_TOKENS' : 'STOP' }),
      usageMetadata: { promptTokenCount: PROMPT_TOKENS, candidatesTokenCount: 2 },
    }),
  ],
  errors: {
    auth: buildGoogleError(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.'),
    'missing-model': buildGoogleError(404, 'NOT_FOUND', 'models/m is not found for API version v1beta'),
    overflow: buildGoogleError(
      400,
      'INVALID_ARGUMENT',
      'The input token count (9) exceeds the maximum number of tokens',
    ),
    busy: buildGoogleError(429, 'RESOURCE_EXHAUSTED', 'Resource has been exhausted (e.g. check quota).'),
  },
};

const encodeUint32 = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
const appendChecksum = (...parts) => Buffer.concat([...parts, encodeUint32(crc32(Buffer.concat(parts)))]);

/** One message of AWS's binary event stream. */
export function encodeAwsFrame(name, payload, type = 'event') {
  const encodeHeader = (key, value) =>
    String.fromCharCode(key.length) + key + String.fromCharCode(7, 0, value.length) + value;
  const headers = Buffer.from(encodeHeader(':message-type', type) + encodeHeader(`:${type}-type`, name));
  const body = Buffer.from(JSON.stringify(payload));
  return appendChecksum(
    appendChecksum(encodeUint32(16 + headers.length + body.length), encodeUint32(headers.length)),
    headers,
    body,
  );
}

const buildModelSummary = (modelId, type) => ({
  modelId,
  responseStreamingSupported: true,
  inferenceTypesSupported: [type],
});
const bedrock = {
  settings: { region: 'eu-west-1' },
  chatPath: '/model/m/converse-stream',
  contentType: 'application/vnd.amazon.eventstream',
  getKey: getBearerToken,
  models: ['eu.new', 'm'],
  lists: {
    '/foundation-models?byOutputModality=TEXT': {
      modelSummaries: [buildModelSummary('m', 'ON_DEMAND'), buildModelSummary('new', 'INFERENCE_PROFILE')],
    },
    '/inference-profiles?maxResults=1000': {
      inferenceProfileSummaries: [{ inferenceProfileId: 'eu.new' }, { inferenceProfileId: 'eu.paints' }],
    },
  },
  getSchema: (body) => body.toolConfig?.tools[0].toolSpec.inputSchema.json,
  start: ({ toolConfig }) => [
    encodeAwsFrame('messageStart', { role: 'assistant' }),
    toolConfig
      ? encodeAwsFrame('contentBlockStart', {
          contentBlockIndex: 0,
          start: { toolUse: { toolUseId: 't', name: 'json' } },
        })
      : '',
  ],
  text: (text, { toolConfig }) =>
    encodeAwsFrame('contentBlockDelta', {
      contentBlockIndex: 0,
      delta: toolConfig ? { toolUse: { input: text } } : { text },
    }),
  end: (isTruncated, { toolConfig }) => [
    encodeAwsFrame('contentBlockStop', { contentBlockIndex: 0 }),
    encodeAwsFrame('messageStop', { stopReason: isTruncated ? 'max_tokens' : toolConfig ? 'tool_use' : 'end_turn' }),
    encodeAwsFrame('metadata', { usage: { inputTokens: PROMPT_TOKENS, outputTokens: 2, totalTokens: 23 } }),
  ],
  errors: {
    auth: [403, { Message: 'The security token included in the request is expired' }],
    'missing-model': [400, { message: 'The provided model identifier is invalid.' }],
    overflow: [400, { message: 'Input is too long for requested model.' }],
    busy: [429, { message: 'Too many requests, please wait before trying again.' }],
  },
};

export const VENDORS = {
  anthropic,
  openai,
  azure,
  gemini,
  bedrock,
  groq: {
    ...createCompatibleVendor({ context_window: 5000 }),
    chatPath: '/openai/v1/chat/completions',
    lists: { '/openai/v1/models': buildModelList({ id: 'm', context_window: 5000 }, { id: 'whisper-large-v3' }) },
  },
  mistral: createCompatibleVendor(
    { max_context_length: 5000 },
    {
      auth: [401, { detail: 'Unauthorized' }],
      'missing-model': [400, { object: 'error', message: 'Invalid model: m', type: 'invalid_model' }],
    },
  ),
  openrouter: {
    ...createCompatibleVendor(
      {},
      { 'missing-model': [400, { error: { code: 400, message: 'm is not a valid model ID' } }] },
    ),
    chatPath: '/api/v1/chat/completions',
    lists: { '/api/v1/models': { data: [{ id: 'm', context_length: 5000 }] } },
    start: () => [': OPENROUTER PROCESSING\n\n'],
  },
  vllm: createCompatibleVendor({ max_model_len: 5000 }, { auth: [401, { error: 'Unauthorized' }] }),
  llamacpp: createCompatibleVendor(
    { meta: { n_ctx: 5000, n_ctx_train: 131072 } },
    {
      overflow: [400, { error: { code: 400, message: 'the request exceeds the available context size' } }],
      busy: [503, { error: { code: 503, message: 'Loading model', type: 'unavailable_error' } }],
    },
  ),
  lmstudio: createCompatibleVendor(),
  'openai-compatible': createCompatibleVendor(),
};

export const REPLY_CHUNKS = ['{"note":"é",', '"risk":"low"}'];

/**
 * A server for one vendor, which checks the key. A chat gets the next entry of `queue`, or else REPLY_CHUNKS. An entry is
 * `[status, body, headers]`, or a function from the request's body to the chunks of a stream.
 */
export async function startVendorServer(type, tls = undefined) {
  const vendor = VENDORS[type];
  const key = createFakeKey();
  const stream = (body, isTruncated = false) => [
    ...vendor.start(body),
    ...REPLY_CHUNKS.map((replyChunk) => vendor.text(replyChunk, body)),
    ...vendor.end(isTruncated, body),
  ];
  const state = { vendor, key, stream, queue: [], chats: [], accepts: ({ headers }) => vendor.getKey(headers) === key };
  const server = await startHttpServer((request, response) => {
    if (!state.accepts(request)) return sendJson(response, ...vendor.errors.auth);
    if (request.url in vendor.lists) return sendJson(response, 200, vendor.lists[request.url]);
    if (request.url !== vendor.chatPath) return response.writeHead(418).end(`unexpected path ${request.url}`);
    state.chats.push(request.body);
    const next = state.queue.shift() ?? stream;
    if (Array.isArray(next)) return sendJson(response, ...next);
    response.writeHead(200, { 'content-type': vendor.contentType ?? 'text/event-stream' });
    for (const part of next(request.body)) response.write(part);
    response.end();
  }, tls);
  const settings = { type, url: server.url, key: { command: `echo ${key}` }, ...vendor.settings };
  return Object.assign(state, server, { open: (overrides = {}) => openTestProvider({ ...settings, ...overrides }) });
}
