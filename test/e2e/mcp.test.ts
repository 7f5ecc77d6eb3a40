import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MIN_CARD_DISPLAY_MS } from '../../src/gate/approval/card-visibility.ts';
import { HttpClientSession } from '../../src/mcp/relay/http-client-session.ts';
import { approveFile, attached, auditOf, connect, mcp, ON, overStdio } from '../mcp/support.ts';
import { createTempDirectory, OPSPILOT_PATH } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { createFakeToken, launchOpspilot, waitUntil } from '../support/terminal.ts';

/** Presses the approve key on a dead card, and shows that the shell took nothing from it. */
async function expectWithdrawn(op, file) {
  await op.waitForText('WITHDRAWN', 'pane');
  await sleep(MIN_CARD_DISPLAY_MS + 100);
  await op.pressLeaderKey('y');
  await op.pressLeaderKey('n');
  await op.waitForTextGone('WITHDRAWN', 'pane');
  await op.runCommand('true');
  expect(op.hasFile(file)).toBe(false);
}

test.for([
  ['stdio', false],
  ['stdio', true],
  ['http', false],
  ['http', true],
])('over %s (2026 protocol: %s) a client reads, proposes and waits for the key', async ([transport, modern]) => {
  const secret = createFakeToken();
  const { op, assistant, use, propose } = await attached({
    transport,
    modern,
    files: { 'app.conf': `key=${secret}\n` },
  });
  const name = transport === 'http' ? 'sdk via laptop' : 'sdk';
  await op.waitForText(`MCP: ${name}`, 'bar');
  await op.runCommand('cat app.conf');
  expect((await use('get_recent_output')).commands.at(-1)).toEqual({
    command: 'cat app.conf',
    output: 'key=[REDACTED:cloud_key#1]',
    exitStatus: 0,
  });

  const answer = propose('touch made; cat app.conf; false');
  await op.waitForCard(`from client ${name}`);
  expect(op.hasFile('made')).toBe(false);
  await op.pressLeaderKey('y');
  expect(await answer).toMatchObject({ status: 'finished', exitStatus: 1, output: 'key=[REDACTED:cloud_key#1]' });
  expect(op.hasFile('made')).toBe(true);

  const cancel = new AbortController();
  const cancelled = propose('touch cancelled', {}, { signal: cancel.signal }).catch(() => {});
  await op.waitForText('touch cancelled', 'pane');
  cancel.abort();
  await cancelled;
  await expectWithdrawn(op, 'cancelled');

  propose('touch abandoned').catch(() => {});
  await op.waitForText('touch abandoned', 'pane');
  await assistant.client.close();
  await op.waitForText('WITHDRAWN', 'pane');

  expect(assistant.received).not.toContain(secret);
  const calls = auditOf(op.home).filter(({ tool }) => tool !== 'list_sessions');
  expect(calls.slice(0, 3)).toMatchObject([
    { client: name, tool: 'get_recent_output', outcome: 'answered', session: 1 },
    { client: name, tool: 'propose_command', outcome: 'finished' },
    { client: name, tool: 'propose_command', outcome: 'cancelled' },
  ]);
});

test('pending proposals queue behind the card, have a limit, belong to their client, and go with it', async () => {
  const { op, assistant, propose } = await attached();
  const pending = [];
  for (const number of [1, 2, 3, 4, 5]) pending.push(await propose(`touch file${number}`, { waitSeconds: 0 }));
  expect(pending[0]).toMatchObject({ status: 'pending', waitingFor: 'the user' });
  expect((await propose('touch file6')).refusal).toMatch(/5 of your proposals/);
  await op.waitForText('+4 waiting', 'pane');
  expect(op.pane).toContain('touch file1');

  const { proposalId } = pending[0];
  const other = await overStdio(op.home);
  expect(await other.call('get_proposal', { proposalId })).toEqual({ refusal: 'No such proposal.' });
  await other.client.close();
  await op.approveCard('touch file1');
  expect(await assistant.call('get_proposal', { proposalId })).toMatchObject({ status: 'finished', exitStatus: 0 });

  await op.waitForText('touch file2', 'pane');
  await assistant.client.close();
  await op.waitForTextGone('MCP:', 'bar');
  await expectWithdrawn(op, 'file2');
  expect(op.pane).not.toContain('y run');
});

test('no answer gives back what the profile hides from a remote model', async () => {
  const secret = createFakeToken();
  const { op, assistant, use, propose } = await attached({
    files: {
      'op/connections.yaml': 'connections: { local: { type: local, dataProfile: d, safetyProfile: s } }',
      'op/profiles/data/d.yaml':
        'version: 1\ncategories: { ipv4: remote }\nwordLists: [{ name: customer, words: [zorgon], when: remote }]',
      'op/profiles/safety/s.yaml': 'version: 1\nprotectedPaths: [/srv]\ndisabledTools: [read_file]',
      'zorgon/hosts': '10.9.8.7\n',
      '.bashrc': "PS1='ready$ '\nalias tidy='rm -r /srv/hushhush'\n",
    },
  });
  await op.runCommand('cd zorgon; cat hosts');
  const ip = (await use('get_recent_output')).commands.at(-1).output;
  expect(ip).toBe('[REDACTED:ipv4#1]');
  expect((await assistant.sessions())[0].target).toContain('/[REDACTED:customer#1]');

  expect(await use('check_command', { command: 'ls' })).toMatchObject({ tier: 'read-only', denied: false });
  expect(await use('check_command', { command: 'tidy' })).toMatchObject({ denied: true });
  expect((await use('check_command', { command: `touch x${ip}x` })).effects.join()).toContain(`x${ip}x`);
  expect(await propose(`rm /srv/x${ip}x[REDACTED:customer#1]x`)).toMatchObject({
    status: 'denied',
    denial: expect.stringContaining('/srv is protected'),
  });
  expect((await use('read_file', { path: 'hosts' })).refusal).toMatch(/turns this tool off/);

  const dismissed = propose(`echo ${ip}`);
  await op.waitForCard('echo 10.9.8.7');
  await op.pressLeaderKey('N');
  await op.waitForText('Esc cancel', 'pane');
  op.type(`not zorgon, use ${secret}\r`);
  expect(await dismissed).toMatchObject({
    status: 'dismissed',
    userSaid: 'not [REDACTED:customer#1], use [REDACTED:cloud_key#1]',
  });

  const edited = propose('echo one');
  await op.waitForCard('echo one');
  await op.pressLeaderKey('m');
  await op.waitForText('Esc cancel', 'pane');
  op.type(' 10.9.8.7\r');
  await op.approveCard('echo one 10.9.8.7');
  expect(await edited).toMatchObject({ editedByUser: true, command: `echo one ${ip}`, output: `one ${ip}` });
  expect(assistant.received).not.toMatch(new RegExp(`10\\.9\\.8|zorgon|hushhush|${secret}`));
});

test('a read-only token reads and cannot propose, by any tool', async () => {
  const { op, assistant, use, propose } = await attached({ transport: 'http', tokenArgs: ['--read-only'] });
  const { tools } = await assistant.client.listTools();
  expect(tools.map(({ name }) => name).join()).not.toMatch(/propose_command|open_session/);
  const [file] = await Promise.all([use('read_file', { path: '.bashrc' }), approveFile(op, '.bashrc')]);
  expect(file.output).toContain('PS1');
  expect(await propose('ls')).toEqual({ refusal: 'This client is read-only.' });
  expect(await assistant.call('open_session', { connection: 'x' })).toEqual({ refusal: 'This client is read-only.' });
  await op.runCommand('sh');
  await op.waitForText('prompt unidentified', 'bar');
  await op.pressLeaderKey('i');
  await op.waitForText('This prompt is');
  op.type('\r');
  await waitUntil(async () => /client is read-only/.test((await use('read_file', { path: '.bashrc' })).refusal));
  expect(op.readAuditLog().filter(({ event }) => event === 'proposed')).toHaveLength(1);
});

test('revoking a token withdraws its proposal, and its client gets nothing more', async () => {
  const { op, use, propose } = await attached({ transport: 'http' });
  const answer = propose('touch made');
  await op.waitForText('touch made', 'pane');
  await mcp(op.home, 'token', 'revoke', 'laptop');
  await expect(use('get_recent_output')).rejects.toThrow(/revoked|401|Unauthorized/);
  expect((await answer).refusal).toMatch(/revoked/);
  await expectWithdrawn(op, 'made');
});

test('a 2025 client that leaves between polls loses its proposal', async () => {
  const { op, assistant, propose } = await attached({ transport: 'http' });
  await propose('touch made', { waitSeconds: 0 });
  await assistant.client.close();
  await op.waitForText('WITHDRAWN', 'pane');
  await op.waitForTextGone('MCP:', 'bar');
});

test('a 2025 client that ends its session loses its proposal, though its stream is still open', async () => {
  const { op, assistant, propose } = await attached({ transport: 'http' });
  await propose('touch made', { waitSeconds: 0 });
  await assistant.client.transport.terminateSession();
  await op.waitForText('WITHDRAWN', 'pane');
});

const post = () => Object.assign(new PassThrough(), { req: { method: 'POST' } });

test('a request whose client had hung up before it was read does not keep that client here', async () => {
  const guest = new HttpClientSession({ name: 'laptop', readOnly: false }, () => true);
  const response = post();
  await once(response.destroy(), 'close');
  guest.trackResponse(response);
  await setImmediate();
  expect(guest.isIdle).toBe(true);
});

test('a client with no stream loses its proposal after a silent minute, and is told so if it returns', async () => {
  const { op, sessionId } = await attached();
  vi.stubEnv('OPSPILOT_HOME', join(op.home, 'op'));
  const guest = new HttpClientSession({ name: 'laptop', readOnly: false }, () => true);
  onTestFinished(() => guest.disconnect());
  onTestFinished(() => void vi.unstubAllEnvs());
  async function callAndRest(tool, input, restMs) {
    const response = post();
    guest.trackResponse(response);
    const call = { tool, input: { ...input, waitSeconds: 0 } };
    const { answer } = await guest.getRouter('poller').routeCall(call, new AbortController().signal);
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    await once(response.destroy(), 'close');
    vi.advanceTimersByTime(restMs);
    vi.useRealTimers();
    return answer;
  }
  const { proposalId } = await callAndRest(
    'propose_command',
    { sessionId, command: 'touch made', reason: 'So.' },
    59_000,
  );
  expect(await callAndRest('get_proposal', { proposalId }, 60_000)).toMatchObject({ status: 'pending' });
  await op.waitForText('WITHDRAWN', 'pane');
  expect(await callAndRest('get_proposal', { proposalId }, 0)).toMatchObject({ status: 'withdrawn' });
});

test('making a token read-only in its file binds a client that is already in', async () => {
  const { op, propose } = await attached({ transport: 'http', modern: true });
  await propose('touch made', { waitSeconds: 0 });
  writeFileSync(
    join(op.home, 'op/tokens.yaml'),
    op.readFile('op/tokens.yaml').replace('readOnly: false', 'readOnly: true'),
  );
  await op.waitForText('WITHDRAWN', 'pane');
  expect(await propose('ls')).toEqual({ refusal: 'This client is read-only.' });
});

describeWithPrograms(SSH_PROGRAMS, 'from another machine', () => {
  test('it works as `ssh host opspilot mcp`, and --read-only holds', async () => {
    const [op, jump] = await Promise.all([launchOpspilot({ files: ON }), startSshd({ name: 'jump' })]);
    onTestFinished(() => jump.stop());
    const config = join(createTempDirectory({ config: jump.sshConfig() }), 'config');
    const remote = [`OPSPILOT_HOME=${op.home}/op`, process.execPath, OPSPILOT_PATH, 'mcp', '--read-only'];
    const assistant = await connect(
      new StdioClientTransport({ command: 'ssh', args: ['-F', config, 'jump', ...remote] }),
    );
    const [{ sessionId }] = await assistant.sessions();
    expect((await assistant.call('propose_command', { sessionId, command: 'ls', reason: 'To see.' })).refusal).toMatch(
      /read-only/,
    );
    await assistant.client.close();
    await op.waitForTextGone('MCP:', 'bar');
  });
});
