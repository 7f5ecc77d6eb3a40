import { afterAll, beforeAll, expect, test } from 'vitest';
import { startModelServer } from '../support/model-server.ts';
import { startOllama } from '../support/ollama.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { collectChat, createUnabortedSignal, MESSAGES, openTestProvider, SCHEMA } from './support.ts';

describeWithPrograms(['ollama'], 'a real Ollama server', () => {
  const REPLY = { note: 'port 80 is taken', risk: 'low' };
  let ollama = null;
  beforeAll(async () => {
    ollama = await startOllama();
    await ollama.scripted('says', REPLY);
    await ollama.generated('narrow', { contextLength: 512 });
  });
  afterAll(() => ollama?.stop());
  const openNativeProvider = () => openTestProvider({ type: 'ollama', url: ollama.url });

  test('lists, preloads and chats', async () => {
    const provider = openNativeProvider();
    expect(await provider.listModels()).toContainEqual({
      name: 'says:latest',
      destination: { local: true, host: ollama.host },
      bytes: expect.any(Number),
    });
    await provider.preloadModel({ model: 'says', messages: MESSAGES, expectLocal: true }, createUnabortedSignal());
    const { models } = await (await fetch(`${ollama.url}/api/ps`)).json();
    expect(models).toMatchObject([
      { name: 'says:latest', context_length: (await provider.describeModel('says')).contextTokens },
    ]);
    const reply = await collectChat(provider, 'says', { schema: SCHEMA, expectLocal: true });
    expect([JSON.parse(reply.text), reply.isTruncated]).toEqual([REPLY, false]);
  });

  test("uses a model's smaller context window, and reports overflow instead of truncating", async () => {
    const provider = openNativeProvider();
    expect((await provider.describeModel('narrow')).contextTokens).toBe(512);
    const longMessages = [...MESSAGES, { role: 'assistant', content: 'x'.repeat(600) }, MESSAGES[1]];
    expect((await collectChat(provider, 'narrow', { messages: longMessages })).error.kind).toBe('overflow');
    expect((await collectChat(provider, 'narrow')).isTruncated).toBe(true);
  });

  test("a missing model's error includes the pull command", async () => {
    expect((await collectChat(openNativeProvider(), 'absent')).error).toMatchObject({
      kind: 'missing-model',
      fix: 'Run: ollama pull absent',
    });
  });

  test('an alias for a remote model is not local, in any spelling', async () => {
    const remoteServer = await startModelServer();
    await ollama.create('alias', { from: 'scripted', remote_host: remoteServer.url });
    const provider = openNativeProvider();
    for (const model of ['alias', 'ALIAS:latest', 'registry.ollama.ai/library/alias']) {
      expect((await collectChat(provider, model, { expectLocal: true })).error.message).toMatch(
        /Nothing was sent|cloud is disabled/,
      );
    }
    expect((await provider.describeModel('alias')).destination).toEqual({ local: false, host: remoteServer.host });
    expect(remoteServer.requests).toEqual([]);
  });

  test.each([
    ['ollama', ''],
    ['openai-compatible', '/v1'],
  ])('as %s, the schema constrains an untrained model', async (type, path) => {
    const provider = openTestProvider({ type, url: ollama.url + path });
    expect((await provider.listModels()).map(({ name }) => name)).toContain('noise:latest');
    const reply = await collectChat(provider, 'noise', { schema: SCHEMA });
    expect(SCHEMA.properties.risk.enum).toContain(JSON.parse(reply.text).risk);
    expect(reply.promptTokens).toBeGreaterThan(40);
    expect((await collectChat(provider, 'absent')).error.kind).toBe('missing-model');
  });
});
