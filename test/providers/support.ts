import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config/config.ts';
import { openProvider } from '../../src/providers/open-provider.ts';
import { createTempDirectory, toConfigYaml } from '../support/cli.ts';

export const DIST_DIRECTORY = fileURLToPath(new URL('../../dist', import.meta.url));

export const SCHEMA = {
  type: 'object',
  properties: { note: { type: 'string', maxLength: 20 }, risk: { enum: ['read-only', 'low', 'high'] } },
  required: ['note', 'risk'],
  additionalProperties: false,
};
export const MESSAGES = [
  { role: 'system', content: 'You help with shells.' },
  { role: 'user', content: 'Why did nginx stop?' },
];

export const createFakeKey = () => `k-${randomBytes(16).toString('hex')}`;
export const createUnabortedSignal = () => new AbortController().signal;

/** Opens provider `p` with `settings`, read from a real file and served by the built worker. */
export function openTestProvider(settings, { policy = {}, bundles = DIST_DIRECTORY } = {}) {
  const directory = createTempDirectory({
    'settings.yaml': toConfigYaml({ providers: { p: settings } }),
    'system/policy.yaml': toConfigYaml(policy),
  });
  const provider = openProvider(loadConfig({ directory, systemDirectory: join(directory, 'system') }), 'p', bundles);
  onTestFinished(() => provider.close());
  return provider;
}

/** Runs one chat, and returns its result or `error`, with its text, chunks and retries. */
export async function collectChat(provider, model, { signal = createUnabortedSignal(), ...request } = {}) {
  const chunks = [];
  const retries = [];
  const events = {
    onText: (chunk) => chunks.push(chunk),
    onRetry: (cause, seconds) => retries.push({ cause, seconds }),
  };
  const result = await provider
    .streamChat({ model, messages: MESSAGES, expectLocal: false, ...request }, events, signal)
    .catch((error) => ({ error }));
  return { ...result, chunks, retries, text: chunks.join('') };
}
