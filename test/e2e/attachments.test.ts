import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { approveFile, attached, ON, overStdio } from '../mcp/support.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { createFakeToken, launchOpspilot, waitUntil } from '../support/terminal.ts';

async function attach(op, path) {
  await op.pressLeaderKey('f');
  await op.waitForText('Enter attach', 'pane');
  op.type(`${path}\r`);
}

/** The tools of the command that reads a file by proposal. */
const withFileTools = { env: { PATH: '/usr/bin:/bin' } };

async function enterShell(op, command) {
  op.type(`${command}\r`);
  await op.waitForText('prompt unidentified', 'bar');
  await op.pressLeaderKey('i');
  await op.waitForText('This prompt is');
  op.type('\r');
  await op.waitForTextGone('prompt unidentified', 'bar');
}

test('an attached file reaches the model redacted, with no command run', async () => {
  const secret = createFakeToken();
  const op = await launchOpspilot({ files: { 'my app.conf': `\ufeffport=81\r\nkey=${secret}\r\n` } });
  await attach(op, 'absent');
  await op.waitForText('absent is not attached. There is no such file.', 'pane');
  await attach(op, "'~/my app.conf' ");
  await op.waitForText('Attached ~/my app.conf', 'pane');
  op.server.reply({ note: 'Seen.' });
  await op.askQuestion('what is wrong?');
  expect(await op.waitForRequest(1)).toContain('my app.conf:\nport=81\nkey=[REDACTED:cloud_key#1]');
  expect(op.server.received()).not.toContain(secret);
  expect(op.shell).toBe('ready$');

  await op.pressLeaderKey('t');
  await op.waitForText('AI is off', 'pane');
  await attach(op, '.bashrc');
  await op.waitForText('Nothing was attached.', 'pane');
});

test('stores, protected paths, and whatever is not small text are refused, through links too', async () => {
  const { op, assistant, use } = await attached({
    files: {
      'op/profiles/safety/default.yaml': 'version: 1\nprotectedPaths: [~/db, "**/*.wal"]\ndeny: [{ pattern: payroll }]',
      ...Object.fromEntries(['.ssh/work', '.env', 'disk/rows', 'a.wal', 'payroll.csv'].map((name) => [name, 'hidden'])),
      big: 'x'.repeat(256 * 1024 + 1),
      full: 'x\n'.repeat(128 * 1024),
      binary: 'a\0b',
      latin: Buffer.from([0x63, 0x61, 0x66, 0xe9]),
      plain: 'shown',
      'data/rows': 'hidden',
    },
  });
  const links = { key: '.ssh/work', keys: '.ssh', own: 'op/settings.yaml', db: 'disk', log: 'a.wal', fine: 'plain' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(op.home, name));
  execFileSync('mkfifo', [join(op.home, 'pipe')]);
  const refusals = {
    'credential store': ['.ssh/work', '~/.env', 'key', 'keys/work', 'disk/../.ssh/work', 'op/audit.jsonl', 'own'],
    protects: ['db/rows', 'disk/rows', 'a.wal', 'log'],
    denies: ['payroll.csv'],
    '256 KiB': ['big'],
    'not UTF-8 text': ['binary', 'latin'],
    'not a regular file': ['data', 'pipe'],
    '/proc': ['/proc/self/cwd/plain'],
    'home directory is not known': ['~postgres/notes'],
    'control or invisible': ['a\nb'],
    placeholder: ['[REDACTED:password#1]'],
  };
  await Promise.all([use('read_file', { path: 'plain' }), approveFile(op, 'plain', 'Y')]);
  for (const [reason, paths] of Object.entries(refusals)) {
    for (const path of paths) expect((await use('read_file', { path })).refusal, path).toContain(reason);
  }
  expect(await use('read_file', { path: 'fine' })).toEqual({ status: 'finished', output: 'shown' });
  expect((await use('read_file', { path: 'full' })).output).toContain('131072 lines');
  expect(assistant.received).not.toContain('hidden');
  await op.waitForText(/plain\s+exit 0 · granted/, 'pane');
  expect(
    op
      .readAuditLog()
      .filter(({ tool }) => tool)
      .at(-2),
  ).toMatchObject({ tool: 'read_file', outcome: 'finished (fine)' });
});

test('in a nested shell a file takes a proposal, and a link is checked first', async () => {
  const secret = createFakeToken();
  const files = { "it's.conf": `key=${secret}\n`, '.ssh/work': 'hidden', binary: 'a\0b' };
  const { op, assistant, use } = await attached({ files, ...withFileTools });
  symlinkSync('.ssh/work', join(op.home, 'key'));
  symlinkSync("it's.conf", join(op.home, 'link'));
  await enterShell(op, 'sh');
  await waitUntil(async () => /sh on .* directory \//.test((await assistant.sessions())[0].target));
  const read = async (path, ...cards) => {
    const answer = use('read_file', { path });
    for (const card of cards) await op.approveCard(new RegExp(`╭.*${card}`));
    return answer;
  };
  expect(await read('link', '/link', 's.conf')).toMatchObject({ exitStatus: 0, output: 'key=[REDACTED:cloud_key#1]' });
  expect((await read('key', '/key')).refusal).toContain('credential store');
  expect((await read('binary', '/binary')).refusal).toContain('not text');
  expect(op.shell + assistant.received).not.toContain('hidden');

  await attach(op, "it's.conf");
  await op.waitForCard("from attachment it's.conf");
  expect(op.pane).not.toContain('run all');
  await op.pressLeaderKey('y');
  await op.waitForText("Attached it's.conf", 'pane');
  expect(op.readAuditLog().findLast(({ proposer }) => proposer).proposer).toEqual({
    kind: 'attachment',
    name: "it's.conf",
  });
  for (const command of ['pwd', 'id', 'echo 1', 'echo 2']) await op.runCommand(command);
  op.server.reply({ note: 'Seen.' });
  await op.askQuestion('well?');
  expect(await op.waitForRequest(1)).toMatch(/file \S+\/it's\.conf:\nkey=\[REDACTED:cloud_key#1\]/);

  await attach(op, 'binary');
  await op.waitForCard('from attachment binary');
  await op.pressLeaderKey('n');
  await op.waitForText(/binary\s+is\s+not\s+attached/, 'pane');
});

test('a path with .. names the file that the shell opens, after a link is repointed too', async () => {
  const files = { 'app/releases/42/index': '', 'app/releases/app.conf': 'physical', 'app/app.conf': 'logical' };
  const op = await launchOpspilot({
    files: { ...files, 'app/releases/old.conf': 'before the deploy', 'app/next/43/index': '' },
  });
  const link = join(op.home, 'app/current');
  symlinkSync('releases/42', link);
  await attach(op, 'app/current/../app.conf');
  await op.waitForText('Attached app/current', 'pane');
  await op.runCommand('cd app/current');
  rmSync(link);
  symlinkSync('next/43', link);
  await attach(op, '../old.conf');
  await op.waitForText('Attached ../old.conf', 'pane');
  op.server.reply({ note: 'Seen.' });
  await op.askQuestion('well?');
  expect(await op.waitForRequest(1)).toMatch(
    /app\/releases\/app\.conf:\nphysical[\s\S]*app\/releases\/old\.conf:\nbefore the deploy/,
  );
});

test('the one server block with another port reaches the model, from cat and from an attachment', async () => {
  const getBlock = (n) =>
    `server {\n  listen 80;\n  server_name site${n}.example.com;\n  location / {\n    proxy_pass http://127.0.0.1:${n === 17 ? 21080 : 21081};\n  }\n}\n`;
  const config = Array.from({ length: 40 }, (_, index) => getBlock(index + 1)).join('');
  const op = await launchOpspilot({ files: { 'sites.conf': config }, ...withFileTools });
  await op.runCommand('cat sites.conf');
  await attach(op, 'sites.conf');
  await op.waitForText('Attached sites.conf', 'pane');
  op.server.reply({ note: 'Seen.' });
  await op.askQuestion('which site is broken?');
  const request = await op.waitForRequest(1);
  expect(request.split(getBlock(17))).toHaveLength(3);
  expect(request).toContain('site{1..16,18..40}.example.com; [39 lines like this]');
});

describeWithPrograms(SSH_PROGRAMS, 'over ssh2', () => {
  test.runIf(process.platform === 'linux')("the endpoint's files are read directly", async () => {
    const remote = await startSshd();
    onTestFinished(() => remote.stop());
    writeFileSync(join(remote.home, 'notes'), 'from afar\n');
    writeFileSync(join(remote.home, '.env'), 'hidden\n');
    symlinkSync('.env', join(remote.home, 'link'));
    const connections = JSON.stringify({ connections: { far: { ...remote.connection, shell: true, ai: true } } });
    const op = await launchOpspilot({
      args: ['connect', 'far'],
      ready: 'far$',
      files: { ...ON, 'op/connections.yaml': connections },
    });
    const assistant = await overStdio(op.home);
    const { sessionId } = await waitUntil(async () =>
      (await assistant.sessions()).find(({ target }) => target.includes(remote.home)),
    );
    const read = (path) => assistant.call('read_file', { sessionId, path, waitSeconds: 0 });
    const card = await read('~/notes');
    expect(card.status).toBe('pending');
    await approveFile(op, 'notes', 'Y');
    expect((await assistant.call('get_proposal', { proposalId: card.proposalId })).output).toBe('from afar\n');
    expect(await read('~/notes')).toEqual({ status: 'finished', output: 'from afar\n' });
    expect((await read('link')).refusal).toContain('credential store');
    expect(await read('absent')).toEqual({ refusal: 'There is no such file.' });
    await enterShell(op, 'sh');
    await waitUntil(async () => (await read('notes')).status === 'pending');
  });
});
