import { createHash } from 'node:crypto';
import { setImmediate as turn } from 'node:timers/promises';
import { sendJson, startHttpServer } from './http-server.ts';

const REPLY_CHUNK_COUNT = 4;
const formatJsonLine = (value) => `${JSON.stringify(value)}\n`;
const stripLatestTag = (name) => name.replace(/:latest$/, '');

/** One line of a chat stream, for a reply function that writes its own. */
export const formatChatLine = (content, rest = {}) =>
  formatJsonLine({ message: { role: 'assistant', content }, done: false, ...rest });

/**
 * A stand-in for Ollama, closed when the test ends.
 *
 * - `models`: names, or `{ name, size?, contextLength?, capabilities?, remote_host?, remote_model? }`.
 * - `reply(...replies)` queues an object (sent as JSON), a string, or `async (chat, response) => either`.
 *   A function that returns nothing has answered through `response` itself. With none queued a chat gets a 500.
 * - `chats`, `warmups` and `pulls` are parsed requests; `received()` is every raw body.
 * - `onPull` is awaited half way through a pull.
 */
export async function startModelServer() {
  const queue = [];
  const state = { models: [{ name: 'scripted' }], chats: [], warmups: [], pulls: [], onPull: async () => {} };
  const models = () => state.models.map((model) => (typeof model === 'string' ? { name: model } : model));

  function tags(response) {
    const listed = models().map(({ name, size = 1_000_000, remote_host, remote_model, ...rest }) => {
      const digest = createHash('sha256').update(JSON.stringify({ name, rest })).digest('hex');
      return { name, model: name, size, digest, remote_host, remote_model };
    });
    sendJson(response, 200, { models: listed });
  }

  function show({ capabilities = ['completion'], contextLength = 32768, remote_host, remote_model }, response) {
    const model_info = { 'general.architecture': 'llama', 'llama.context_length': contextLength };
    sendJson(response, 200, { capabilities, model_info, remote_host, remote_model });
  }

  async function chat(body, response) {
    const end = { done: true, prompt_eval_count: Math.ceil(JSON.stringify(body.messages).length / 4) };
    if (body.options?.num_predict === 1) {
      state.warmups.push(body);
      return response.end(formatChatLine('', { ...end, done_reason: 'length' }));
    }
    state.chats.push(body);
    if (queue.length === 0) return sendJson(response, 500, { error: 'the test queued no reply' });
    const next = queue.shift();
    const reply = typeof next === 'function' ? await next(body, response) : next;
    if (reply === undefined || reply === response) return;
    const characters = [...(typeof reply === 'string' ? reply : JSON.stringify(reply))];
    const size = Math.ceil(characters.length / REPLY_CHUNK_COUNT);
    response.writeHead(200, { 'content-type': 'application/x-ndjson' });
    for (let at = 0; at < characters.length; at += size) {
      response.write(formatChatLine(characters.slice(at, at + size).join('')));
      await turn();
    }
    response.end(formatChatLine('', { ...end, done_reason: 'stop' }));
  }

  async function pull(name, response) {
    const layer = { status: 'pulling 0123456789ab', digest: 'sha256:0123456789ab', total: 1_000_000 };
    state.pulls.push(name);
    response.write(
      formatJsonLine({ status: 'pulling manifest' }) +
        formatJsonLine(layer) +
        formatJsonLine({ ...layer, completed: 500_000 }),
    );
    await state.onPull(name, response);
    if (response.writableEnded) return;
    state.models.push({ name });
    response.end(formatJsonLine({ ...layer, completed: layer.total }) + formatJsonLine({ status: 'success' }));
  }

  const { url, host, requests, close } = await startHttpServer(({ url, body }, response) => {
    if (url === '/api/tags') return tags(response);
    if (url === '/api/pull') return pull(body.model ?? body.name, response);
    if (url !== '/api/show' && url !== '/api/chat') return response.writeHead(404).end('404 page not found');
    const model = models().find(({ name }) => stripLatestTag(name) === stripLatestTag(body.model));
    if (!model) return sendJson(response, 404, { error: `model '${body.model}' not found` });
    return url === '/api/show' ? show(model, response) : chat(body, response);
  });

  return Object.assign(state, {
    url,
    host,
    requests,
    close,
    reply: (...replies) => void queue.push(...replies),
    received: () => requests.map(({ raw }) => raw).join('\n'),
  });
}
