import { expect, test, vi } from 'vitest';
import { sendJson } from '../support/http-server.ts';
import { formatChatLine, startModelServer } from '../support/model-server.ts';
import { collectChat, createUnabortedSignal, MESSAGES, openTestProvider, SCHEMA } from './support.ts';

async function startProvider(settings = {}, options = {}) {
  const server = await startModelServer();
  return { server, provider: openTestProvider({ type: 'ollama', url: server.url, ...settings }, options) };
}

const ALIAS = { name: 'innocent', remote_host: 'https://models.example:443', remote_model: 'big' };

test('streams a reply with a schema, a fixed context window and truncation off', async () => {
  const { server, provider } = await startProvider();
  server.reply({ note: 'naïve 😀' });
  const reply = await collectChat(provider, 'scripted', { schema: SCHEMA, expectLocal: true });
  expect(reply).toMatchObject({ text: '{"note":"naïve 😀"}', isTruncated: false, promptTokens: expect.any(Number) });
  expect(reply.chunks.length).toBeGreaterThan(1);
  expect(server.chats).toMatchObject([
    { messages: MESSAGES, format: SCHEMA, truncate: false, shift: false, think: false, options: { num_ctx: 8192 } },
  ]);
});

test('lists chat models with their destinations', async () => {
  const { server, provider } = await startProvider();
  server.models.push({ name: 'vectors', capabilities: ['embedding'] }, 'big:120b-cloud', 'glm:cloud', ALIAS, 'cloud');
  expect((await provider.listModels()).map(({ name, destination }) => [name, destination])).toEqual([
    ['scripted', { local: true, host: server.host }],
    ['big:120b-cloud', { local: false, host: 'ollama.com' }],
    ['glm:cloud', { local: false, host: 'ollama.com' }],
    ['innocent', { local: false, host: 'models.example' }],
    ['cloud', { local: true, host: server.host }],
  ]);
  await expect(provider.describeModel('vectors')).rejects.toThrow('not a chat model');
});

test('text redacted for this machine reaches no other, even if the name is repointed', async () => {
  const { server, provider } = await startProvider();
  expect((await provider.describeModel('scripted')).destination.local).toBe(true);
  server.models = [{ ...ALIAS, name: 'scripted' }];
  for (const model of ['scripted', 'scripted:latest', 'unlisted:CLOUD']) {
    expect((await collectChat(provider, model, { expectLocal: true })).error.message).toContain('Nothing was sent');
    await provider.preloadModel({ model, messages: MESSAGES, expectLocal: false }, createUnabortedSignal());
  }
  expect(server.received()).not.toContain('nginx');
});

test('the system policy covers the server, and the host behind an alias', async () => {
  await expect(startProvider({}, { policy: { allowedEndpoints: ['llm.example'] } })).rejects.toThrow('does not allow');
  const { server, provider } = await startProvider({}, { policy: { allowedEndpoints: ['127.0.0.1'] } });
  server.models.push(ALIAS);
  expect((await collectChat(provider, 'innocent')).error.message).toContain(
    'does not allow a model at https://models.example',
  );
  expect(server.chats).toEqual([]);
});

test('a warm-up has the options of a chat, so that the model is not loaded twice', async () => {
  const { server, provider } = await startProvider({ contextTokens: 16384 });
  await provider.preloadModel({ model: 'scripted', messages: MESSAGES, expectLocal: true }, createUnabortedSignal());
  server.reply('ok');
  await collectChat(provider, 'scripted');
  expect(server.warmups).toEqual([
    { ...server.chats[0], stream: false, options: { ...server.chats[0].options, num_predict: 1 } },
  ]);
  expect(server.chats[0].options.num_ctx).toBe(16384);
});

test('aborting before the first byte closes the connection', async () => {
  const { server, provider } = await startProvider();
  const abortController = new AbortController();
  const reason = new Error('stopped');
  server.reply(() => abortController.abort(reason), 'again');
  expect((await collectChat(provider, 'scripted', { signal: abortController.signal })).error).toBe(reason);
  await server.requests.at(-1).closed;
  expect((await collectChat(provider, 'scripted', { signal: abortController.signal })).error).toBe(reason);
  expect((await collectChat(provider, 'scripted')).text).toBe('again');
});

function writeForever(response, chunk) {
  const writeNext = () => response.write(chunk, (error) => error || setImmediate(writeNext));
  writeNext();
}

test('each failure has its kind and cause, and the next chat works', async () => {
  const { server, provider } = await startProvider();
  const failures = [
    ['broken', 'was interrupted', (response) => response.end(formatChatLine('half'))],
    ['broken', 'was interrupted', (response) => response.write(formatChatLine('half'), () => response.destroy())],
    ['broken', 'runner died', (response) => response.end(`${formatChatLine('half')}{"error":"runner died"}\n`)],
    ['broken', 'was interrupted', (response) => response.end('<html>Sign in</html>')],
    ['broken', 'limit of 200000 characters', (response) => writeForever(response, formatChatLine('x'.repeat(5000)))],
    ['broken', '16 MiB', (response) => writeForever(response, `${JSON.stringify({ padding: 'x'.repeat(1 << 18) })}\n`)],
    [
      'other',
      'more system memory',
      (response) => sendJson(response, 500, { error: 'model requires more system memory' }),
    ],
    ['other', '^[[2J', (response) => response.writeHead(400).end('<b>\x1b[2J</b>')],
    ['other', 'redirects', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
  ];
  for (const [kind, cause, respond] of failures) {
    server.reply((_, response) => void respond(response));
    const { error, retries } = await collectChat(provider, 'scripted');
    expect([error.kind, error.message, retries]).toEqual([kind, expect.stringContaining(cause), []]);
  }
  expect(server.requests.map(({ url }) => url)).not.toContain('/elsewhere');
  server.reply('fine');
  expect((await collectChat(provider, 'scripted')).text).toBe('fine');
});

test('a chat times out when idle, before or after the first chunk', async () => {
  const { server, provider } = await startProvider({ timeoutSeconds: 1 });
  server.reply(
    () => {},
    (_, response) => void response.write(formatChatLine('half')),
  );
  const replies = await Promise.all([collectChat(provider, 'scripted'), collectChat(provider, 'scripted')]);
  expect(replies.map(({ error }) => error.kind)).toEqual(['stalled', 'stalled']);
});

test('an unreachable server is reported with its host and the command to start it', async () => {
  const { server, provider } = await startProvider();
  server.close();
  await expect(provider.listModels()).rejects.toMatchObject({
    kind: 'unreachable',
    message: expect.stringContaining(server.host),
    fix: expect.stringContaining('ollama serve'),
  });
});

test('a pull reports progress, and makes the model available', async () => {
  const { server, provider } = await startProvider();
  const onProgress = vi.fn();
  await provider.pullModel('fresh', onProgress, createUnabortedSignal());
  expect(onProgress.mock.calls.map(([{ completed }]) => completed)).toEqual([0, 0, 500_000, 1_000_000, 1_000_000]);
  expect((await provider.describeModel('fresh')).destination.local).toBe(true);
  server.onPull = (_, response) => response.end('{"error":"pull model manifest: file does not exist"}\n');
  await expect(provider.pullModel('typo', () => {}, createUnabortedSignal())).rejects.toMatchObject({
    kind: 'missing-model',
  });
});
