import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { PROVIDER_TYPES } from '../../src/config/provider-schema.ts';
import { PROVIDER_PRESETS } from '../../src/providers/presets.ts';
import { createTempDirectory } from '../support/cli.ts';
import { collectChat, createFakeKey, MESSAGES, SCHEMA } from './support.ts';
import { encodeAwsFrame, formatSseEvent, PROMPT_TOKENS, REPLY_CHUNKS, startVendorServer } from './vendors.ts';

afterEach(() => vi.unstubAllEnvs());
const SHORT_RETRY_HEADERS = { 'retry-after': '0.01' };
const REPLY_TEXT = REPLY_CHUNKS.join('');

test.each(PROVIDER_TYPES.filter((type) => type !== 'ollama'))('%s: models, replies and errors', async (type) => {
  const server = await startVendorServer(type);
  const { vendor, queue, chats } = server;
  const provider = server.open();

  expect((await provider.listModels()).map(({ name }) => name)).toEqual(vendor.models ?? ['m']);
  expect(await provider.describeModel('m')).toEqual({
    destination: { local: ['vllm', 'llamacpp', 'lmstudio'].includes(type), host: server.host },
    contextTokens: JSON.stringify(vendor.lists).includes('5000') ? 5000 : PROVIDER_PRESETS[type].contextTokens,
  });
  expect(provider.listSecrets()).toEqual([server.key]);

  expect(await collectChat(provider, 'm')).toEqual({
    chunks: REPLY_CHUNKS,
    text: REPLY_TEXT,
    promptTokens: PROMPT_TOKENS,
    isTruncated: false,
    retries: [],
  });
  for (const { content } of MESSAGES) expect(JSON.stringify(chats[0])).toContain(content);
  expect(await collectChat(provider, 'm', { schema: SCHEMA })).toMatchObject({ text: REPLY_TEXT, isTruncated: false });
  expect(vendor.getSchema(chats[1])).toMatchObject({ required: SCHEMA.required });

  queue.push((body) => server.stream(body, true));
  expect((await collectChat(provider, 'm')).isTruncated).toBe(true);
  queue.push((body) => [...vendor.start(body), vendor.text('half', body)]);
  expect(await collectChat(provider, 'm')).toMatchObject({ text: 'half', error: { kind: 'broken' } });

  for (const kind of ['auth', 'missing-model', 'overflow']) {
    queue.push(vendor.errors[kind]);
    expect(await collectChat(provider, 'm')).toMatchObject({
      error: { kind, message: expect.stringMatching(/answered \d+: \w/) },
      retries: [],
    });
  }
  queue.push([...vendor.errors.busy, SHORT_RETRY_HEADERS]);
  expect(await collectChat(provider, 'm')).toMatchObject({ text: REPLY_TEXT, retries: [{ seconds: 1 }] });
});

test('OpenAI requests set store to false, and use strict mode only for a compatible schema', async () => {
  vi.stubEnv('OPENAI_BASE_URL', 'http://127.0.0.1:1/v1');
  const server = await startVendorServer('openai');
  const provider = server.open();
  await collectChat(provider, 'm', { schema: SCHEMA });
  await collectChat(provider, 'm', { schema: { ...SCHEMA, required: ['note'] } });
  expect(server.chats).toMatchObject([true, false].map((strict) => ({ store: false, text: { format: { strict } } })));
});

test.each([
  ['groq', { error: { message: 'This model does not support response format `json_schema`.' } }],
  ['bedrock', { message: "This model doesn't support the toolConfig.toolChoice.any field." }],
])('%s: after a model rejects a schema, later requests omit it', async (type, errorBody) => {
  const server = await startVendorServer(type);
  const provider = server.open();
  server.queue.push([400, errorBody]);
  for (const _ of [1, 2]) expect((await collectChat(provider, 'm', { schema: SCHEMA })).text).toBe(REPLY_TEXT);
  expect(server.chats.map((chat) => Boolean(server.vendor.getSchema(chat)))).toEqual([true, false, false]);
});

test.each([
  ['anthropic', formatSseEvent('error', { error: { type: 'overloaded_error', message: 'Overloaded' } })],
  ['bedrock', encodeAwsFrame('throttlingException', { message: 'Too many requests' }, 'exception')],
])('%s: overload inside a stream is retried only before any text', async (type, overload) => {
  const server = await startVendorServer(type);
  const provider = server.open();
  const { start, text } = server.vendor;
  server.queue.push(
    (body) => [...start(body), text('half', body), overload],
    (body) => [...start(body), overload],
  );
  expect(await collectChat(provider, 'm')).toMatchObject({
    text: 'half',
    retries: [],
    error: { fix: 'Wait, then ask again.' },
  });
  expect(await collectChat(provider, 'm')).toMatchObject({ text: REPLY_TEXT, retries: [{ seconds: 1 }] });
});

test('stops retrying after four retries, on a long delay, on exhausted credit, and on abort', async () => {
  const server = await startVendorServer('openai');
  const provider = server.open();
  const { busy } = server.vendor.errors;
  server.queue.push(...Array(5).fill([...busy, SHORT_RETRY_HEADERS]));
  expect(await collectChat(provider, 'm')).toMatchObject({
    retries: { length: 4 },
    error: { message: expect.stringContaining('Rate limit') },
  });

  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
  server.queue.push(
    [...busy, { 'retry-after': inAnHour }],
    [429, { error: { message: 'Quota', details: [{ retryDelay: '90s' }] } }],
    [429, { error: { message: 'You exceeded your current quota', code: 'insufficient_quota' } }],
  );
  for (const fix of [/in 3\d{3} s/, /in 90 s/, /credit/]) {
    expect(await collectChat(provider, 'm')).toMatchObject({ retries: [], error: { fix: expect.stringMatching(fix) } });
  }

  const abortController = new AbortController();
  server.queue.push([...busy, { 'retry-after': '59' }]);
  const events = { onText() {}, onRetry: () => abortController.abort('stopped') };
  await expect(provider.streamChat({ model: 'm', messages: MESSAGES }, events, abortController.signal)).rejects.toBe(
    'stopped',
  );
});

test('text redacted for this machine never reaches a gateway on a loopback address', async () => {
  const server = await startVendorServer('openai-compatible');
  expect((await collectChat(server.open(), 'm', { expectLocal: true })).error.message).toContain('Nothing was sent');
  expect(server.chats).toEqual([]);
});

test('reads a key once, again after an auth error, and never includes it in an error', async () => {
  const server = await startVendorServer('openai');
  const runLogPath = join(createTempDirectory(), 'runs');
  const provider = server.open({ key: { command: `printf x >> ${runLogPath}; echo ${server.key}` } });
  await collectChat(provider, 'm');
  provider.close();
  server.queue.push([401, { error: { message: `Incorrect API key provided: ${server.key}` } }]);
  expect((await collectChat(provider, 'm')).error.message).toMatch(/provided: \[key\]$/);
  expect(readFileSync(runLogPath, 'utf8')).toBe('x');
  expect((await collectChat(provider, 'm')).text).toBe(REPLY_TEXT);
  expect(readFileSync(runLogPath, 'utf8')).toBe('xx');
});

test("reads the key from the vendor's default variable, and sends nothing without a key", async () => {
  const server = await startVendorServer('anthropic');
  vi.stubEnv('ANTHROPIC_API_KEY', '');
  for (const [key, cause] of [
    [undefined, 'ANTHROPIC_API_KEY is not set'],
    [{ command: 'exit 3' }, 'status 3'],
  ]) {
    expect((await collectChat(server.open({ key }), 'm')).error).toMatchObject({
      kind: 'auth',
      message: expect.stringContaining(cause),
    });
  }
  expect(server.requests).toEqual([]);
  vi.stubEnv('ANTHROPIC_API_KEY', `${server.key}\r\n`);
  const provider = server.open({ key: undefined });
  expect(provider.listSecrets()).toEqual([server.key]);
  expect((await collectChat(provider, 'm')).text).toBe(REPLY_TEXT);
});

test('Bedrock signs with AWS credentials', async () => {
  const server = await startVendorServer('bedrock');
  const awsEnv = {
    AWS_ACCESS_KEY_ID: createFakeKey(),
    AWS_SECRET_ACCESS_KEY: createFakeKey(),
    AWS_SESSION_TOKEN: createFakeKey(),
  };
  for (const [name, value] of Object.entries({ ...awsEnv, AWS_BEARER_TOKEN_BEDROCK: '' })) vi.stubEnv(name, value);
  const signaturePattern = new RegExp(
    `^AWS4-HMAC-SHA256 Credential=${awsEnv.AWS_ACCESS_KEY_ID}/\\d{8}/eu-west-1/bedrock/aws4_request`,
  );
  server.accepts = ({ headers }) =>
    signaturePattern.test(headers.authorization) && headers['x-amz-security-token'] === awsEnv.AWS_SESSION_TOKEN;
  const provider = server.open({ key: undefined });
  expect(await provider.listModels()).toHaveLength(2);
  expect((await collectChat(provider, 'm')).text).toBe(REPLY_TEXT);
  expect(provider.listSecrets()).toEqual(Object.values(awsEnv));
  expect(JSON.stringify(server.requests)).not.toContain(awsEnv.AWS_SECRET_ACCESS_KEY);
});
