import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildTinyModel } from './gguf.ts';

const CHAT_TEMPLATE = '{{ range .Messages }}{{ .Role }}: {{ .Content }}\n{{ end }}assistant:';

function waitForListening(server) {
  return new Promise((resolve, reject) => {
    let log = '';
    server.stderr.on('data', (data) => {
      log = (log + data).slice(-10_000);
      const host = log.match(/Listening on (127\.0\.0\.1:\d+) /)?.[1];
      if (host) resolve(host);
    });
    server.on('error', reject).on('exit', () => reject(new Error(`ollama serve ended:\n${log}`)));
  });
}

/**
 * The `ollama` on PATH, serving on a free loopback port with its cloud off. Call `stop()` when done.
 * It starts with the model `noise`, which obeys any schema. `scripted(name, reply)` adds one that always gives
 * `reply`, a string or an object; under a schema, its keys must be in the schema's order. A byte is about a token.
 */
export async function startOllama() {
  const home = mkdtempSync(join(tmpdir(), 'op-ollama-'));
  const env = { PATH: process.env.PATH, HOME: home, OLLAMA_HOST: '127.0.0.1:0', OLLAMA_NO_CLOUD: '1' };
  const server = spawn('ollama', ['serve'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = new Promise((resolve) => server.once('exit', resolve));
  const host = await waitForListening(server);
  const url = `http://${host}`;

  async function post(path, body) {
    const response = await fetch(url + path, { method: 'POST', body });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  }

  const create = (model, rest) => post('/api/create', JSON.stringify({ model, stream: false, ...rest }));

  async function generated(name, options = {}) {
    const file = buildTinyModel(options);
    const digest = `sha256:${createHash('sha256').update(file).digest('hex')}`;
    await post(`/api/blobs/${digest}`, file);
    // More threads only fight over a model this small.
    await create(name, { files: { 'model.gguf': digest }, template: CHAT_TEMPLATE, parameters: { num_thread: 1 } });
  }

  async function stop() {
    server.kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  }

  await generated('noise').catch((error) => stop().then(() => Promise.reject(error)));
  const scripted = (name, reply) =>
    generated(name, { reply: typeof reply === 'string' ? reply : JSON.stringify(reply) });
  return { url, host, create, generated, scripted, stop };
}
