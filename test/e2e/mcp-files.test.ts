import { linkSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { approveFile, attached, overStdio } from '../mcp/support.ts';
import { waitUntil } from '../support/terminal.ts';

const files = {
  'app/a.conf': 'first',
  'app/b.conf': 'second',
  'app/sub/c.conf': 'third',
  'app/.history': 'hidden',
  'app/server.key': 'hidden',
  'app-private/notes': 'hidden',
  notes: 'at home',
};

async function start(options = {}) {
  const {
    op: terminal,
    assistant,
    sessionId,
    use,
  } = await attached({ ...options, files: { ...files, ...options.files } });
  const request = (path) => use('read_file', { path, waitSeconds: 0 });
  const poll = ({ proposalId }) => assistant.call('get_proposal', { proposalId });
  const read = async (path, key, name = path) => {
    const pending = await request(path);
    expect(pending.status, path).toBe('pending');
    await approveFile(terminal, name, key);
    return poll(pending);
  };
  const expectCard = async (path, requestFile = request) => {
    const countDismissed = () => terminal.readAuditLog().filter(({ event }) => event === 'dismissed').length;
    const expectedCount = countDismissed() + 1;
    expect((await requestFile(path)).status, path).toBe('pending');
    await terminal.pressLeaderKey('n');
    await waitUntil(() => countDismissed() === expectedCount);
  };
  const waitForGrantEnd = (detail) =>
    waitUntil(() => terminal.readAuditLog().some((entry) => entry.event === 'grant-ended' && entry.detail === detail));
  return { terminal, assistant, sessionId, request, poll, read, expectCard, waitForGrantEnd };
}

test('a file is sent only after its card is approved, once, and without a command', async () => {
  const { terminal, assistant, request, poll, read, expectCard } = await start();
  symlinkSync('app/a.conf', join(terminal.home, 'link'));
  const pending = await request('link');
  await terminal.waitForText(/from client sdk[\s\S]*asked\s+link/, 'pane');
  await terminal.pressLeaderKey('m');
  await terminal.waitForText('cannot be modified', 'bar');
  expect(assistant.received).not.toContain('first');
  await approveFile(terminal, '/app/a.conf');
  expect(await poll(pending)).toMatchObject({ status: 'finished', output: 'first' });
  expect(terminal.readAuditLog().flatMap(({ event, tier }) => (tier ? `${event} ${tier}` : []))).toEqual(
    ['proposed', 'shown', 'approved', 'finished'].map((event) => `${event} read-only`),
  );
  expect(terminal.shell).toBe('ready$');
  await expectCard('link');
  expect(await read('absent')).toEqual({ refusal: 'There is no such file.' });
});

test('a card goes stale after a command, and never reads through a link that appeared later', async () => {
  const { terminal, assistant, request, poll } = await start();
  const pending = await request('app/sub/c.conf');
  await terminal.runCommand('true');
  await terminal.waitForText('STALE', 'pane');
  await terminal.pressLeaderKey('r');
  renameSync(join(terminal.home, 'app/sub'), join(terminal.home, 'app/old'));
  writeFileSync(join(terminal.home, 'app-private/c.conf'), 'hidden');
  symlinkSync('../app-private', join(terminal.home, 'app/sub'));
  await approveFile(terminal, 'c.conf');
  expect((await poll(pending)).refusal).toContain('replaced by a link');
  expect(assistant.received).not.toContain('hidden');
});

test('the grant key allows one directory, for one connection, until it disconnects', async () => {
  const { terminal, assistant, sessionId, request, poll, expectCard, waitForGrantEnd } = await start();
  symlinkSync('../app-private/notes', join(terminal.home, 'app/link'));
  linkSync(join(terminal.home, 'app-private/notes'), join(terminal.home, 'app/hard-link'));
  const [first, queued] = [await request('app/a.conf'), await request('app/b.conf')];
  await approveFile(terminal, 'a.conf', 'Y');
  expect([(await poll(first)).output, (await poll(queued)).output]).toEqual(['first', 'second']);
  await terminal.waitForText('may read app/', 'bar');
  await terminal.runCommand('cd app/sub');
  expect(await request('c.conf')).toEqual({ status: 'finished', output: 'third' });
  expect(await request('~/app/absent')).toEqual({ refusal: 'There is no such file.' });
  expect((await request('~/app/server.key')).refusal).toContain('credential store');
  for (const path of [
    '../notes',
    '../app-private/notes',
    'link',
    'hard-link',
    '.history',
    '../app-private/../app/a.conf',
  ]) {
    await expectCard(`~/app/${path}`);
  }
  expect(assistant.received).not.toContain('hidden');

  const namesake = await overStdio(terminal.home);
  await expectCard('~/app/a.conf', (path) => namesake.call('read_file', { sessionId, path, waitSeconds: 0 }));
  expect(terminal.readAuditLog().findLast(({ proposer }) => proposer).proposer.name).toBe('sdk #2');
  await assistant.client.close();
  await waitForGrantEnd('the client disconnected');
});

test('a grant for the home directory covers no subdirectory, and the stop key and AI off end it', async () => {
  const { terminal, request, read, expectCard, waitForGrantEnd } = await start({ transport: 'http' });
  await read('notes', 'Y');
  expect((await request('notes')).output).toBe('at home');
  await expectCard('app/a.conf');
  await expectCard('.bashrc');
  await terminal.pressLeaderKey('s');
  await waitForGrantEnd('the user stopped it');
  await read('notes', 'Y');
  await terminal.pressLeaderKey('t');
  await waitForGrantEnd('the policy changed');
});

test.each([
  [
    'a profile forbids standing grants',
    { files: { 'op/profiles/safety/default.yaml': 'version: 1\nstandingGrants: false' } },
  ],
  ['an HTTP client has no session', { transport: 'http', modern: true }],
])('no directory can be allowed where %s', async (_, options) => {
  const { terminal, request, poll } = await start(options);
  const pending = await request('app/a.conf');
  await approveFile(terminal, 'a.conf', 'Y');
  await terminal.waitForText(/No\s+standing\s+grant/, 'pane');
  await approveFile(terminal, 'a.conf');
  expect((await poll(pending)).output).toBe('first');
  expect((await request('app/b.conf')).status).toBe('pending');
});

test('a client is told that output is quarantined, and gets it once the user has shared it', async () => {
  const {
    op: terminal,
    assistant,
    use,
    propose,
  } = await attached({
    env: { PATH: '/usr/bin:/bin' },
    files: { 'op/connections.yaml': 'connections: { vault: { type: ssh, host: vault.invalid, ai: false } }' },
  });
  // The job only names the host: its connection is never attempted.
  await terminal.runCommand('(sleep 60; false && ssh vault.invalid) & true');
  const [result] = await Promise.all([propose("sh -c 'echo mar''ker; exit 7'"), terminal.approveCard('exit 7')]);
  const quarantined = { quarantined: true, output: expect.stringContaining('quarantined') };
  expect(result).toEqual({ proposalId: result.proposalId, status: 'finished', ...quarantined });
  expect((await use('get_recent_output', { commands: 1 })).commands).toEqual([quarantined]);
  await terminal.waitForText('quarantined: ^G o', 'bar');
  await terminal.pressLeaderKey('o');
  await terminal.waitForText(/Share this with sdk[\s\S]*marker/);
  terminal.type('\r');
  await terminal.waitForTextGone('quarantined', 'bar');
  const shared = await assistant.call('get_proposal', { proposalId: result.proposalId });
  expect(shared).toMatchObject({ output: 'marker', exitStatus: 7 });

  terminal.type('echo part$((1 + 1)); read\r');
  await terminal.waitForText('part2', 'shell');
  expect((await use('get_recent_output', { commands: 1 })).commands).toEqual([quarantined]);
  await terminal.pressLeaderKey('o');
  await terminal.waitForText(/Share this with sdk[\s\S]*part2/);
  terminal.type('\r');
  await waitUntil(async () => JSON.stringify(await use('get_recent_output')).includes('part2'));
});
