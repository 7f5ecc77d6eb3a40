// Runs the built program in a PTY, with a relay to Ollama that observes each request and reply.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseOllamaHost } from '../../src/providers/address.ts';
import { PtyDriver } from './pty-driver.mts';

export const OLLAMA_URL = parseOllamaHost(process.env.OLLAMA_HOST);
/** The uid and gid of `nobody` if the benchmark runs as root, and otherwise empty. */
export const UNPRIVILEGED_IDS = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

export const formatChatLine = (content: string, done = false) => `${JSON.stringify({ message: { content }, done })}\n`;

export const postChat = (body: object, signal?: AbortSignal) =>
  fetch(`${OLLAMA_URL}/api/chat`, { method: 'POST', body: JSON.stringify(body), signal });

/** Yields each parsed JSON line of an Ollama stream. */
export async function* readStreamParts(response: Response) {
  let partialLine = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (partialLine + chunk).split('\n');
    partialLine = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
  if (partialLine) yield JSON.parse(partialLine);
}

/** The only programs on the shell's PATH: no network, cluster or cloud client, and no sudo. */
const TOOLS = `sh bash ls cat cp mv rm rmdir ln mkdir touch chmod head tail seq sleep stty tr sed awk grep cut sort uniq wc env
  id uname date test printf base64 od hostname dirname basename df du find stat file namei readlink ps ss tee diff nl jq openssl
  cksum pgrep`;

function createToolDirectory(root: string): string {
  const toolDirectory = join(root, 'bin');
  mkdirSync(toolDirectory);
  for (const tool of TOOLS.split(/\s+/)) {
    const path = ['/usr/bin', '/bin', '/usr/sbin'].map((directory) => join(directory, tool)).find(existsSync);
    if (path) symlinkSync(path, join(toolDirectory, tool));
  }
  return toolDirectory;
}

/** `onChat(body, response, signal)` handles each chat request except a warm-up. Other requests are forwarded. */
export async function startHarness(model: string, files: Record<string, string>, onChat) {
  const relay = createServer(async (request, response) => {
    const rawBody = await text(request);
    const abortController = new AbortController();
    response.on('close', () => abortController.abort());
    const body = request.url === '/api/chat' && JSON.parse(rawBody);
    try {
      if (body && body.options.num_predict !== 1) return await onChat(body, response, abortController.signal);
      const upstreamResponse = await fetch(OLLAMA_URL + request.url, {
        method: request.method,
        body: rawBody || undefined,
        signal: abortController.signal,
      });
      response
        .writeHead(upstreamResponse.status, { 'content-type': 'application/json' })
        .end(await upstreamResponse.text());
    } catch (error) {
      if (!abortController.signal.aborted) throw error;
    }
  });
  await new Promise((onListening) => relay.listen(0, '127.0.0.1', onListening));

  const root = mkdtempSync(join(tmpdir(), 'op-'));
  const workDirectory = join(root, 'site');
  mkdirSync(workDirectory);
  for (const [name, content] of Object.entries({ '../.bashrc': "PS1='ready$ '\n", ...files })) {
    mkdirSync(dirname(join(workDirectory, name)), { recursive: true });
    writeFileSync(join(workDirectory, name), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
  const env = {
    HOME: root,
    OPSPILOT_HOME: join(root, 'op'),
    PATH: createToolDirectory(root),
    SHELL: '/bin/bash',
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
    OLLAMA_HOST: `127.0.0.1:${relay.address().port}`,
  };
  if (UNPRIVILEGED_IDS.uid) execFileSync('chown', ['-hR', `${UNPRIVILEGED_IDS.uid}:${UNPRIVILEGED_IDS.gid}`, root]);
  const args = [resolve('bin/opspilot'), '--ai', '--model', model];
  const terminal = new PtyDriver(args, { env, cwd: workDirectory, ...UNPRIVILEGED_IDS });
  await terminal.waitForText(/ready\$/);
  await terminal.waitForText(/on this machine/);
  async function close() {
    await terminal.close();
    relay.closeAllConnections();
    relay.close();
    execFileSync('chmod', ['-R', 'u+rwX', root]);
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
  return { terminal, root, workDirectory, env, close };
}
