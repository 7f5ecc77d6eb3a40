import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { MIN_CARD_DISPLAY_MS } from '../../src/gate/approval/card-visibility.ts';
import { OPSPILOT_PATH } from '../support/cli.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

export const ON = { 'op/settings.yaml': 'mcp: { enabled: true }\n' };

export const buildEnvironment = (home, overrides = {}) => ({
  PATH: process.env.PATH,
  HOME: home,
  OPSPILOT_HOME: join(home, 'op'),
  ...overrides,
});

/** Runs `opspilot mcp ARGS` asynchronously, so that the emulator of a terminal under test is not blocked. */
export const mcp = async (home, ...args) =>
  (
    await promisify(execFile)(process.execPath, [OPSPILOT_PATH, 'mcp', ...args], { env: buildEnvironment(home) })
  ).stdout.trim();

export const auditOf = (home) =>
  readFileSync(join(home, 'op/audit.jsonl'), 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .filter(({ event }) => event === 'mcp-call');

/**
 * Connects the official SDK client. `call` returns the parsed result or `{ refusal }`, and `received` accumulates the
 * text of every result.
 */
export async function connect(transport, modern = false) {
  const client = new Client({ name: 'sdk', version: '1' }, modern ? { versionNegotiation: { mode: 'auto' } } : {});
  onTestFinished(() => client.close());
  await client.connect(transport);
  const assistant = {
    client,
    received: '',
    async call(name, input = {}, options = {}) {
      const { isError, content } = await client.callTool({ name, arguments: input }, options);
      assistant.received += content[0].text;
      return isError ? { refusal: content[0].text } : JSON.parse(content[0].text);
    },
    sessions: async (count = 1) =>
      waitUntil(async () => {
        const { sessions } = await assistant.call('list_sessions');
        return sessions?.length === count && sessions;
      }),
  };
  return assistant;
}

export function overStdio(home, { modern = false } = {}) {
  const serverOptions = {
    command: process.execPath,
    args: [OPSPILOT_PATH, 'mcp'],
    env: buildEnvironment(home),
    stderr: 'ignore',
  };
  return connect(new StdioClientTransport(serverOptions), modern);
}

export function connectOverHttp(url, token, { modern = false } = {}) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), modern);
}

/** Starts `opspilot mcp serve` on a free port, and returns its URL. */
export async function startHttpServer(home, ...args) {
  const child = spawn(process.execPath, [OPSPILOT_PATH, 'mcp', 'serve', '--port', '0', ...args], {
    env: buildEnvironment(home),
  });
  const exited = once(child, 'exit');
  onTestFinished(() => child.kill() && exited);
  const [url] = await once(child.stdout, 'data');
  return String(url).trim();
}

/** Launches a terminal with AI and MCP enabled, and connects a client. `use` calls a tool on the terminal's session. */
export async function attached({ transport = 'stdio', modern, files, tokenArgs = [], ...options } = {}) {
  const terminal = await launchOpspilot({ ...options, files: { ...ON, ...files } });
  const createToken = () => mcp(terminal.home, 'token', 'create', 'laptop', ...tokenArgs);
  const assistant =
    transport === 'stdio'
      ? await overStdio(terminal.home, { modern })
      : await connectOverHttp(...(await Promise.all([startHttpServer(terminal.home), createToken()])), { modern });
  const [{ sessionId }] = await assistant.sessions();
  const use = (tool, input = {}, callOptions = {}) => assistant.call(tool, { sessionId, ...input }, callOptions);
  const propose = (command, input = {}, callOptions = {}) =>
    use('propose_command', { command, reason: 'To see.', ...input }, callOptions);
  return { op: terminal, assistant, sessionId, use, propose };
}

/** Presses `key` after the card for a path that ends in `name` has been visible for `MIN_CARD_DISPLAY_MS`. */
export async function approveFile(terminal, name, key = 'y') {
  await waitUntil(() =>
    terminal
      .readAuditLog()
      .findLast(({ event }) => event === 'shown')
      ?.command.endsWith(name),
  );
  await terminal.waitForText('y send', 'pane');
  await sleep(MIN_CARD_DISPLAY_MS + 100);
  await terminal.pressLeaderKey(key);
}
