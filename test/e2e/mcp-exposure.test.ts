import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attached, mcp, ON, overStdio } from '../mcp/support.ts';
import { createTempDirectory } from '../support/cli.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

test('a session is absent while its AI is off, and what it printed then stays hidden', async () => {
  const { op, assistant, sessionId, use, propose } = await attached();
  const { proposalId } = await propose('touch made', { waitSeconds: 0 });
  await op.pressLeaderKey('t');
  await op.waitForText('touch made withdrawn', 'pane');
  await op.runCommand('echo private');
  const unknown = await use('get_recent_output', { sessionId: `${sessionId}9` });
  expect(unknown.refusal).toMatch(/No such session/);
  expect((await assistant.call('list_sessions')).sessions).toEqual([]);
  expect(await use('get_recent_output')).toEqual(unknown);
  expect(await use('check_command', { command: 'ls' })).toEqual(unknown);
  expect(await use('read_file', { path: '.bashrc' })).toEqual(unknown);
  expect(await propose('ls')).toEqual(unknown);
  expect(await assistant.call('get_proposal', { proposalId })).toEqual({ refusal: 'No such proposal.' });

  await op.pressLeaderKey('t');
  await assistant.sessions();
  await op.runCommand('echo shared');
  await use('get_recent_output');
  expect(assistant.received).toContain('echo shared');
  expect(assistant.received).not.toContain('private');
});

test('a profile that comes to require a local model hides the session at the next call', async () => {
  const { op, assistant, use } = await attached();
  mkdirSync(join(op.home, 'op/profiles/data'), { recursive: true });
  writeFileSync(join(op.home, 'op/profiles/data/default.yaml'), 'version: 1\nrequireLocalModel: true\n');
  expect((await use('get_recent_output')).refusal).toMatch(/No such session/);
  expect((await assistant.call('list_sessions')).sessions).toEqual([]);
});

test('assistants are off until turned on, and running opspilots follow the setting', async () => {
  const op = await launchOpspilot();
  const assistant = await overStdio(op.home);
  const sockets = () => readdirSync(join(op.home, 'op/run'));
  expect((await assistant.call('list_sessions')).refusal).toMatch(/Assistants are off/);
  expect(op.hasFile('op/run')).toBe(false);

  await mcp(op.home, 'enable');
  const [{ sessionId }] = await assistant.sessions();
  expect(statSync(join(op.home, 'op/run')).mode & 0o777).toBe(0o700);
  await assistant.call('propose_command', { sessionId, command: 'touch made', reason: 'To see.', waitSeconds: 0 });
  await mcp(op.home, 'disable');
  await op.waitForText('WITHDRAWN', 'pane');
  expect((await assistant.call('get_recent_output', { sessionId })).refusal).toMatch(/Assistants are off/);
  expect(sockets()).toEqual([]);

  await op.pressLeaderKey(':');
  await op.waitForText('Actions');
  op.type('outside assistants');
  await op.waitForText(/outside assistants[\s\S]*outside assistants \(MCP\)/);
  op.type('\r');
  await op.waitForText('MCP: sdk', 'bar');

  const second = await launchOpspilot({ home: op.home });
  await assistant.sessions(2);
  second.pty.kill('SIGKILL');
  await assistant.sessions(1);
  await op.close();
  await waitUntil(async () => (await assistant.call('list_sessions')).refusal === 'No opspilot is running.');
  await waitUntil(() => sockets().length === 0);
});

test('a settings directory too deep for a socket still works', async () => {
  const deep = 'd'.repeat(100);
  const home = join(
    createTempDirectory({ [`${deep}/op/settings.yaml`]: ON['op/settings.yaml'], [`${deep}/.bashrc`]: "PS1='ready$ '" }),
    deep,
  );
  await launchOpspilot({ home });
  expect(await (await overStdio(home)).sessions()).toHaveLength(1);
});

test('connections need both settings and AI, and open behind the active tab', async () => {
  const connection = (more) => `{ type: command, command: [sh], shell: true, ${more} }`;
  const { op, assistant } = await attached({
    files: {
      'op/connections.yaml': `connections:
        marked: ${connection('mcp: true, ai: true')}
        unmarked: ${connection('ai: true')}
        dark: ${connection('mcp: true')}`,
    },
  });
  const open = (name) => assistant.call('open_session', { connection: name });
  expect((await assistant.call('list_connections')).refusal).toMatch(/not shared/);
  expect((await open('marked')).refusal).toMatch(/not shared/);
  await mcp(op.home, 'enable', '--connections');
  expect(await assistant.call('list_connections')).toEqual({ connections: [{ name: 'marked', type: 'command' }] });
  for (const name of ['unmarked', 'dark', 'local', 'absent'])
    expect((await open(name)).refusal).toMatch(/No such connection/);

  const [first, second] = await Promise.all([open('marked'), open('marked')]);
  expect(first).toMatchObject({ label: 'marked', inFront: false, sessionId: second.sessionId });
  await op.waitForText('sdk opened marked in tab 2', 'pane');
  await op.runCommand('echo still-here');
  const [local] = await assistant.sessions(2);
  expect(JSON.stringify(await assistant.call('get_recent_output', { sessionId: local.sessionId }))).toContain(
    'still-here',
  );
});

test('a running command can be polled, without its unfinished line', async () => {
  const { op, use } = await attached();
  op.type('printf "whole %s\\nhalf %s" 1 2; read\r');
  await op.waitForText('half 2', 'shell');
  for (const _ of [1, 2]) {
    expect(JSON.stringify(await use('get_recent_output'))).toContain('"output":"whole 1","exitStatus":"still running"');
  }
});
