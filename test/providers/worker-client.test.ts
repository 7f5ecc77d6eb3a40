import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';
import { startModelServer } from '../support/model-server.ts';
import { collectChat, DIST_DIRECTORY, openTestProvider } from './support.ts';

afterEach(() => vi.useRealTimers());

/** Copies the built worker, prefixed with `prelude`, to a directory that lacks the SDK bundle. */
const copyWorkerBundle = (prelude = '') =>
  createTempDirectory({ 'provider-worker.cjs': prelude + readFileSync(join(DIST_DIRECTORY, 'provider-worker.cjs')) });

test('a crash fails the call, and the next call starts a new worker', async () => {
  const server = await startModelServer();
  const bundleDirectory = copyWorkerBundle('throw new Error("boom");');
  const provider = openTestProvider({ type: 'ollama', url: server.url }, { bundles: bundleDirectory });
  await expect(provider.listModels()).rejects.toMatchObject({
    kind: 'broken',
    message: expect.stringContaining('boom'),
  });
  writeFileSync(
    join(bundleDirectory, 'provider-worker.cjs'),
    readFileSync(join(DIST_DIRECTORY, 'provider-worker.cjs')),
  );
  server.reply('alive');
  expect((await collectChat(provider, 'scripted')).text).toBe('alive');
});

test('the worker exits 1 s after a model listing, and 30 s after a chat', async () => {
  const server = await startModelServer();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const onWorkerStart = vi.fn();
  process.on('worker', onWorkerStart);
  const provider = openTestProvider({ type: 'ollama', url: server.url });
  const countStartsAfter = async (idleMs) => {
    vi.advanceTimersByTime(idleMs);
    await provider.listModels();
    return onWorkerStart.mock.calls.length;
  };
  expect([await countStartsAfter(0), await countStartsAfter(900), await countStartsAfter(1100)]).toEqual([1, 1, 2]);
  server.reply('ok');
  await collectChat(provider, 'scripted');
  expect([await countStartsAfter(10_000), await countStartsAfter(10_000), await countStartsAfter(10_100)]).toEqual([
    2, 2, 3,
  ]);
  process.off('worker', onWorkerStart);
});

test('closing the provider aborts a chat in progress', async () => {
  const server = await startModelServer();
  const provider = openTestProvider({ type: 'ollama', url: server.url });
  server.reply(() => provider.close());
  expect((await collectChat(provider, 'scripted')).error.message).toContain('closed');
  await server.requests.at(-1).closed;
});
