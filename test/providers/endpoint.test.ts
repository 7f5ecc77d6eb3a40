import { expect, test } from 'vitest';
import { parseOllamaHost } from '../../src/providers/address.ts';
import { resolveEndpoint } from '../../src/providers/endpoint.ts';

test.each([
  ['', 'http://127.0.0.1:11434'],
  ['box', 'http://box:11434'],
  ['box:80', 'http://box'],
  ['http://box', 'http://box'],
  ['HTTPS://Box/ollama/', 'https://box/ollama'],
  [':9', 'http://127.0.0.1:9'],
  ['0.0.0.0', 'http://127.0.0.1:11434'],
  ['[::]:8', 'http://[::1]:8'],
  ['::1', 'http://[::1]:11434'],
  [' "localhost:5" ', 'http://localhost:5'],
])('OLLAMA_HOST=%j is %s', (variable, url) => expect(parseOllamaHost(variable)).toBe(url));

test.each(['unix:///run/ollama.sock', 'box:99999', 'two words', 'http://me:hunter2@box'])('refuses %s', (variable) => {
  expect(() => parseOllamaHost(variable)).toThrow(/^OLLAMA_HOST is not a plain address(?!.*hunter2)/);
});

test.each([
  [{ type: 'ollama', url: 'http://localhost:1' }, true],
  [{ type: 'llamacpp', url: 'http://[::1]:1' }, true],
  [{ type: 'openai-compatible', url: 'http://127.0.0.1:1', local: true }, true],
  [{ type: 'openai-compatible', url: 'http://127.0.0.1:1' }, false],
  [{ type: 'openai', url: 'http://127.0.0.1:1' }, false],
  [{ type: 'ollama', url: 'http://127.0.0.1:1', local: false }, false],
  [{ type: 'ollama', url: 'http://127.0.0.1:1', proxy: 'http://127.0.0.1:2' }, false],
  [{ type: 'ollama', url: 'http://192.0.2.7:11434' }, false],
  [{ type: 'ollama', url: 'http://127.0.0.1.example.com' }, false],
  [{ type: 'vllm', url: 'http://localhost.example.com' }, false],
])('%j is local: %s', (settings, local) => expect(resolveEndpoint('p', settings, '/').destination.local).toBe(local));

test.each([
  ['vllm', 'http://gpu:8000', 'http://gpu:8000/v1'],
  ['groq', 'https://api.groq.com/', 'https://api.groq.com/openai/v1'],
  ['openai-compatible', 'https://llm.example/api/v2/chat/completions', 'https://llm.example/api/v2'],
  ['azure', 'https://r.openai.azure.com/', 'https://r.openai.azure.com/openai/v1'],
  ['azure', 'https://r.openai.azure.com/openai/deployments/d/chat/completions', 'https://r.openai.azure.com/openai/v1'],
  ['ollama', 'http://gpu:11434/v1/', 'http://gpu:11434'],
])('%s normalizes %s to %s', (type, url, baseUrl) =>
  expect(resolveEndpoint('p', { type, url }, '/').url).toBe(baseUrl),
);

test.each([
  [{ type: 'azure' }, /needs a url/],
  [{ type: 'bedrock' }, /needs a region/],
  [{ type: 'vllm', url: 'http://gpu:8000', local: true }, /needs a loopback address/],
])('%j is refused', (settings, cause) => expect(() => resolveEndpoint('p', settings, '/')).toThrow(cause));
