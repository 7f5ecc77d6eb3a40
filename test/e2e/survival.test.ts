import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MIN_CARD_DISPLAY_MS } from '../../src/gate/approval/card-visibility.ts';
import { attached, overStdio } from '../mcp/support.ts';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';
import { formatChatLine } from '../support/model-server.ts';
import { describeWithPrograms, findExecutable, REQUIRES_ROOT } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { createFakeToken, isProcessRunning, LEADER, launchOpspilot, waitUntil } from '../support/terminal.ts';

test("the shell outlives a crash of every worker, and the pane and the model's client come back", async () => {
  const killer = `const all = []; process.on('worker', (worker) => all.push(worker));
    process.on('SIGUSR2', () => all.splice(0).forEach((worker) => worker.terminate()))`;
  const t = await launchOpspilot({ files: { 'killer.cjs': killer }, env: { NODE_OPTIONS: '-r ./killer.cjs' } });
  t.server.reply(() => {}, readOnlyReply('touch ran', 'low'), finalReply());
  await t.askQuestion('go');
  await t.waitForRequest(1);
  await t.runCommand('kill -USR2 $PPID; echo alive');
  await t.waitForText('The conversation is kept', 'pane');
  await t.pressLeaderKey('r');
  await t.approveCard();
  await waitUntil(() => t.hasFile('ran'));
});

function streamsForEver(lines) {
  return (response) => {
    const more = setInterval(() => response.write(lines), 1);
    response.on('close', () => clearInterval(more));
  };
}

const IMPATIENT = { 'op/settings.yaml': 'providers: { ollama: { type: ollama, timeoutSeconds: 2 } }' };

test.each([
  ['dies', 'was interrupted', (response) => response.write(formatChatLine('{"note": "Half'), () => response.destroy())],
  ['stalls', 'sent nothing for 2 s', (response) => response.write(formatChatLine('{"note": "Half')), IMPATIENT],
  ['streams for ever', 'exceeded the limit', streamsForEver(formatChatLine('and on '.repeat(2000)))],
  ['streams one word for ever', 'exceeded the limit', streamsForEver(formatChatLine('a'.repeat(20)).repeat(100))],
])('a model server that %s leaves the shell and the conversation', async (_, cause, misbehave, files) => {
  const t = await launchOpspilot({ files });
  t.server.reply((_chat, response) => void misbehave(response), finalReply());
  await t.askQuestion('first question');
  await t.waitForText('The conversation is kept', 'pane');
  expect(t.pane).toContain(cause);
  await t.runCommand('echo alive');
  await t.pressLeaderKey('r');
  await t.waitForText('All done.', 'pane');
  expect(JSON.stringify(t.server.chats[1])).toContain('first question');
});

test('an MCP client that is killed loses its card, and the next one is served', async () => {
  const { op, assistant, sessionId, propose } = await attached();
  propose('touch first').catch(() => {});
  await op.waitForText('touch first', 'pane');
  process.kill(assistant.client.transport.pid, 'SIGKILL');
  await op.waitForText('WITHDRAWN', 'pane');
  await op.waitForTextGone('MCP:', 'bar');
  await op.runCommand('echo alive');
  const next = await overStdio(op.home);
  expect((await next.call('get_recent_output', { sessionId })).commands.at(-1).output).toBe('alive');
});

test('settings that break while it runs are named, and once they are mended the model answers', async () => {
  const t = await launchOpspilot({ cols: 200, files: { 'op/settings.yaml': 'version: 1\n' } });
  writeFileSync(join(t.home, 'op/settings.yaml'), 'version: 1\nscrollback: [\n');
  await t.pressLeaderKey('e');
  await t.waitForText(/settings\.yaml:\d/, 'pane');
  await t.runCommand('echo alive');
  expect(t.server.chats).toEqual([]);
  writeFileSync(join(t.home, 'op/settings.yaml'), 'version: 1\n');
  await t.pressLeaderKey('t');
  await t.waitForText('AI is on.', 'pane');
  t.server.reply(finalReply());
  await t.askQuestion('go');
  await t.waitForText('All done.', 'pane');
});

test('inside another opspilot, a doubled leader drives the inner one, and the outer one continues after it', async () => {
  const t = await launchOpspilot({ cols: 260, rows: 50 });
  t.type(`node ${OPSPILOT_PATH} --ai\r`);
  await t.waitForText(/help.*help.*ready\$/s);
  const inner = async (key) => {
    await t.pressLeaderKey(LEADER);
    t.type(key);
  };
  t.server.reply(
    readOnlyReply('touch inner', 'low'),
    finalReply('Inner done.'),
    readOnlyReply('touch outer', 'low'),
    finalReply(),
  );
  await inner('a');
  await t.waitForText('Enter send');
  t.type('go\r');
  await t.waitForText('y run');
  await sleep(MIN_CARD_DISPLAY_MS + 100);
  await t.pressLeaderKey('y');
  await sleep(MIN_CARD_DISPLAY_MS + 100);
  expect(t.hasFile('inner')).toBe(false);
  await inner('y');
  await t.waitForText('Inner done.');
  expect(t.hasFile('inner')).toBe(true);
  t.type('exit\r');
  await t.waitForTextGone('Inner done.');
  await t.runCommand('echo alive');
  await t.askQuestion('go');
  await t.approveCard('touch outer');
  await waitUntil(() => t.hasFile('outer'));
  expect(runOpspilot(['audit', 'verify'], { home: join(t.home, 'op') }).status).toBe(0);
});

test.each([
  ['CRLF and a BOM', 'default.yaml', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['other letter case', 'Default.YML', (text) => text.replace(/^\w+/gm, (key) => key.toUpperCase())],
])('profiles saved with %s still bind', (_, name, saved) => {
  const home = createTempDirectory({
    [`profiles/data/${name}`]: saved('version: 1\nwordLists:\n  - name: customer\n    words:\n      - zorgon\n'),
    [`profiles/safety/${name}`]: saved('version: 1\nprotectedPaths:\n  - /srv\n'),
  });
  expect(runOpspilot(['redact'], { home, input: 'for zorgon\n' }).stdout).toBe('for [REDACTED:customer#1]\n');
  expect(JSON.parse(runOpspilot(['check', '--json', '--', 'touch /srv/a'], { home }).stdout).denied).toBe(true);
});

test('an empty profile is named, and nothing is let through without it', () => {
  const home = createTempDirectory({ 'profiles/data/default.yaml': '', 'profiles/safety/default.yaml': '' });
  const refused = { status: 2, stdout: '', stderr: expect.stringContaining('default.yaml:1: is empty') };
  expect(runOpspilot(['redact'], { home, input: createFakeToken() })).toMatchObject(refused);
  expect(runOpspilot(['check', '--', 'ls'], { home })).toMatchObject(refused);
});

test('twenty tabs open, and their shells end with the program', async () => {
  const t = await launchOpspilot({ cols: 120, rows: 24, files: { '.bashrc': "PS1='ready$ '; echo $$ >>~/pids" } });
  const pids = () => t.readFile('pids').trim().split('\n');
  for (let tab = 2; tab <= 20; tab++) {
    await t.pressLeaderKey('c');
    await waitUntil(() => pids().length === tab);
  }
  await t.waitForText('20 local', 'bar');
  await t.close();
  await waitUntil(() => !pids().some(isProcessRunning));
});

test('with 1,000 saved connections the picker finds one', async () => {
  const entries = Array.from(
    { length: 1000 },
    (_, n) => `  web-${n}:\n    host: 127.0.0.1\n    port: ${1 + (n % 9)}\n`,
  );
  const t = await launchOpspilot({ files: { 'op/connections.yaml': `version: 1\nconnections:\n${entries.join('')}` } });
  await t.pressLeaderKey('C');
  await t.waitForText('Connect to', 'pane');
  t.type('web-987');
  await t.waitForText('› web-987', 'pane');
});

describeWithPrograms(['unshare', 'mount', REQUIRES_ROOT], 'a home that cannot be written', () => {
  test.each([
    ['read-only', 'ro', /read-only/i],
    ['full', 'size=4k', /full|space/i],
  ])('when it is %s, the shell and the model work, and a card says why it cannot run', async (_, option, cause) => {
    const mount = `${findExecutable('mount')} -t tmpfs -o ${option} none op; head -c 9999 /dev/zero 2>/dev/null >op/filler; exec "$@"`;
    const t = await launchOpspilot({
      args: [],
      files: { 'op/none': '' },
      around: ['unshare', '-m', 'sh', '-c', mount, 'sh'],
      cols: 200,
    });
    await t.waitForText('with scripted', 'pane');
    await t.pressLeaderKey('t');
    await t.waitForText('^G e explain', 'pane');
    t.server.reply(readOnlyReply('touch ran', 'low'));
    await t.askQuestion('go');
    await t.approveCard();
    await t.waitForText('Not run.', 'pane');
    expect(t.pane.split('Not run.')[1]).toMatch(cause);
    await t.runCommand('echo alive');
    expect(t.hasFile('ran')).toBe(false);
  });
});

describeWithPrograms(['strace'], 'under strace', () => {
  test('a whole session connects only to loopback, and writes no terminal text to a file', async () => {
    const calls = 'trace=connect,sendto,sendmsg,sendmmsg,write,pwrite64,writev,pwritev';
    const t = await launchOpspilot({
      around: ['strace', '-f', '-qq', '-y', '-s', '100000', '-e', calls, '-o', 'trace'],
      env: { HISTFILE: '/dev/null' },
    });
    await t.runCommand('echo printed-$((40+2))');
    t.server.reply(readOnlyReply('echo result-$((40+3))'), finalReply('concluded-44'));
    await t.askQuestion('asked-45');
    await t.approveCard();
    await t.waitForText('concluded-44', 'pane');
    t.type('exit\r');
    await t.waitForExit();
    const lines = t.readFile('trace').split('\n');
    const addresses = lines.flatMap((line) => /AF_INET6?, .*?"([^"]+)"/.exec(line)?.[1] ?? []);
    expect(new Set(addresses)).toEqual(new Set(['127.0.0.1']));
    const toFiles = lines.filter((line) => /write\w*\(\d+<\/(?!dev\/)/.test(line)).join('\n');
    expect(toFiles).toContain('result-$((40+3))');
    expect(toFiles).not.toMatch(/printed-42|result-43|concluded-44|asked-45/);
  });
});

describeWithPrograms(['/proc/self/exe'], 'a soak', () => {
  test('1,000 approvals, with floods among them, leave memory flat and leak no process or descriptor', async () => {
    const safety = 'version: 1\nstepBudget: 1000\n';
    const t = await launchOpspilot({ files: { 'op/profiles/safety/default.yaml': safety } });
    const proc = `/proc/${t.pty.pid}`;
    const usage = () => ({
      memory: Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`${proc}/status`, 'utf8'))[1]) / 1024,
      descriptors: readdirSync(`${proc}/fd`).length,
      children: readFileSync(`${proc}/task/${t.pty.pid}/children`, 'utf8').trim().split(' ').length,
    });
    writeFileSync(join(t.home, 'flood'), 'a line of a log that is about as long as they come\n'.repeat(100_000));
    const samples = [];
    for (let n = 1; n <= 1000; n++) {
      t.server.reply(() => {
        if (n === 400 || n === 1000) samples.push(usage());
        t.server.requests.length = 0;
        t.raw = '';
        return readOnlyReply(n % 100 === 50 ? `tail -n ${100_000 + n} flood` : `echo ${n}`);
      });
    }
    await t.askQuestion('go');
    await t.approveCard('echo 1', 'Y');
    for (let n = 10; n <= 1000; n += 10) await t.waitForRequest(n);
    await t.waitForText('Paused after 1000 steps', 'pane');
    const [early, late] = samples;
    expect(late.memory).toBeLessThan(early.memory * 1.2);
    expect(late.descriptors).toBeLessThanOrEqual(early.descriptors + 2);
    expect(late.children).toBe(1);
    await waitUntil(() => t.readAuditLog().filter(({ event }) => event === 'finished').length === 1000);
  }, 240_000);
});
