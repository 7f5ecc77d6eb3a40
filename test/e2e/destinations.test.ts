import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot, toConfigYaml } from '../support/cli.ts';
import { startHttpServer } from '../support/http-server.ts';
import { identifyPrompt } from '../support/identify-prompt.ts';
import { startModelServer } from '../support/model-server.ts';
import { describeWithPrograms, findExecutable, REQUIRES_ROOT } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { findFreePort, SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { createToolDirectory, isProcessRunning, launchOpspilot, RC_FILES, waitUntil } from '../support/terminal.ts';

const AI_OFF = { ai: false };
const READ_ONLY = { safetyProfile: 'read-only' };
/** Its output differs from its text, so that the echo of a command is not mistaken for it. */
const PRINT_ROW = 'echo ledger-$((1+1))-row';
const MOCK_CLIENT = `#!/bin/sh\n${PRINT_ROW}\n`;

const createGroups = (rules) => ({
  'op/groups.yaml': toConfigYaml({ groups: { vault: { hosts: ['vault-*'], contexts: ['vault'], ...rules } } }),
});

/** A home directory whose `bin/` files are executable. */
function createHome(files) {
  const home = createTempDirectory({ ...RC_FILES, 'bin/.keep': '', ...files });
  for (const name of readdirSync(join(home, 'bin'))) chmodSync(join(home, 'bin', name), 0o700);
  return home;
}

/** Asks a question, skips any quarantined output, and returns all that the model has been sent. */
async function askAndGetRequests(terminal, question = 'now?') {
  const requestCount = terminal.server.chats.length;
  terminal.server.reply(finalReply(`Answered ${question}`));
  await terminal.askQuestion(question);
  await waitUntil(() => terminal.pane.includes('withheld') || terminal.pane.includes(`Answered ${question}`));
  if (terminal.server.chats.length === requestCount) await terminal.pressLeaderKey('r');
  await terminal.waitForText(`Answered ${question}`, 'pane');
  return terminal.server.received();
}

test('output of a client that is pointed at an AI-off host is not sent, and the pane says why', async () => {
  const files = { ...createGroups(AI_OFF), 'bin/psql': MOCK_CLIENT, 'bin/kubectl': MOCK_CLIENT };
  const terminal = await launchOpspilot({ home: createHome({ ...files, kubeconfig: 'current-context: vault\n' }) });
  await terminal.runCommand('kubectl --kubeconfig kubeconfig get pods');
  await terminal.runCommand('export PGHOST=vault-01');
  await terminal.runCommand('psql -c "select 1"');
  expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
  expect(terminal.pane).toMatch(/may have reached vault-01\. The group vault keeps AI off/);
  await terminal.runCommand('psql -h web-01 -c "select 1"');
  expect(await askAndGetRequests(terminal, 'and now?')).toContain('ledger-2');
});

test('a file or a variable that was filled from an AI-off host keeps its policy', async () => {
  const terminal = await launchOpspilot({ home: createHome({ ...createGroups(AI_OFF), 'bin/psql': MOCK_CLIENT }) });
  await terminal.runCommand('psql -h vault-01 -l >rows.txt; rows=$(psql -h vault-01 -l)');
  await terminal.runCommand('cp rows.txt copy.txt');
  for (const command of ['cat ./copy.txt', 'head row*', 'echo "${rows}"', 'echo unrelated-$((1+1))'])
    await terminal.runCommand(command);
  const requests = await askAndGetRequests(terminal);
  expect(requests).not.toContain('ledger-2');
  expect(requests).toContain('unrelated-2');
});

describeWithPrograms(['tar', 'gzip'], 'a copy from an AI-off host', () => {
  test('keeps its policy when it is compressed, unpacked, attached or read in another tab', async () => {
    const home = createHome({
      ...createGroups(AI_OFF),
      'bin/psql': MOCK_CLIENT,
      'bin/ssh': '#!/bin/sh\ncat archive\n',
    });
    for (const name of ['tar', 'gzip']) symlinkSync(findExecutable(name), join(home, 'bin', name));
    execFileSync('sh', ['-c', `${PRINT_ROW} >packed; tar cf archive packed; rm packed`], { cwd: home });
    const terminal = await launchOpspilot({ home });
    await terminal.runCommand('psql -h vault-01 -l | gzip >rows.gz; ssh vault-01 tar cf - . | tar xf -');
    await terminal.runCommand('gzip -d rows.gz');
    await terminal.pressLeaderKey('c');
    await terminal.waitForText(/2 local/, 'bar');
    await terminal.waitForText(/^ready\$$/, 'shell');
    await terminal.runCommand('cat rows');
    await terminal.runCommand('cat packed');
    await terminal.pressLeaderKey('f');
    await terminal.waitForText('Enter', 'pane');
    terminal.type('rows\r');
    await terminal.waitForText('copied from a host or cluster where AI is off', 'pane');
    terminal.type('\x1b');
    expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
  });
});

test('a host that is saved as a command connection keeps its policy when it is reached otherwise', async () => {
  const connections = { secrets: { type: 'command', command: ['ssh', '-p', '22', '-t', 'ops@db-7'], ai: false } };
  const home = createHome({ 'op/connections.yaml': toConfigYaml({ connections }), 'bin/psql': MOCK_CLIENT });
  const terminal = await launchOpspilot({ home });
  await terminal.runCommand('psql -h db-7 -l');
  expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
});

test('at an unidentified prompt, a background job keeps its policy and a finished command is no hop', async () => {
  const client = `#!/bin/sh\nuntil [ -e go ]; do sleep 0.02; done; ${PRINT_ROW}\n`;
  const home = createHome({ ...createGroups(AI_OFF), 'bin/psql': client, 'bin/ssh': '#!/bin/sh\n' });
  const terminal = await launchOpspilot({ home });
  for (const command of ['bash', 'psql -h vault-01 -l &', 'ssh vault-01 uptime', 'bash'])
    await terminal.runCommand(command);
  await identifyPrompt(terminal);
  terminal.type('touch go; read line\r');
  await terminal.waitForText('ledger-2-row', 'shell');
  await terminal.runCommand('done');
  expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
});

describeWithPrograms(['busybox'], 'in busybox ash', () => {
  test('a command is resolved whole when a space falls in the last column', async () => {
    const home = createHome({ ...createGroups(AI_OFF), 'bin/psql': MOCK_CLIENT });
    symlinkSync(findExecutable('busybox'), join(home, 'bin/ash'));
    const terminal = await launchOpspilot({ home, env: { SHELL: join(home, 'bin/ash') } });
    await terminal.runCommand(`${'psql -d '.padEnd(terminal.dividerColumn - 'ready$ '.length - 1, 'a')} -h vault-01`);
    expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
    expect(terminal.pane).toContain('may have reached vault-01');
  });
});

const OPAQUE_FILES = { '.bashrc': `PS1='ready$ '; fetch_row() { ${PRINT_ROW}; }\n` };

test('output of unknown origin is quarantined until it is previewed and shared', async () => {
  const terminal = await launchOpspilot({ files: { ...OPAQUE_FILES, ...createGroups(AI_OFF) } });
  await terminal.runCommand('fetch_row');
  terminal.server.reply(finalReply());
  await terminal.pressLeaderKey('e');
  await terminal.waitForText(/withheld.*fetch_row is a shell function/, 'pane');
  await terminal.pressLeaderKey('o');
  await terminal.waitForText(/Send this\?[\s\S]*ledger-2-row/);
  expect(terminal.server.received()).not.toContain('ledger-2');
  terminal.type('\r');
  expect(await terminal.waitForRequest(1)).toContain('ledger-2-row');
});

test('a group that is added while opspilot runs applies to output that was captured before', async () => {
  const terminal = await launchOpspilot({
    home: createHome({ ...OPAQUE_FILES, 'bin/psql': MOCK_CLIENT, 'op/.keep': '' }),
  });
  await terminal.runCommand('psql -h vault-01 -l');
  await terminal.runCommand('fetch_row');
  writeFileSync(join(terminal.home, 'op/groups.yaml'), createGroups(AI_OFF)['op/groups.yaml']);
  expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
});

test('with no stricter scope, nothing is quarantined or raised', async () => {
  const terminal = await launchOpspilot({ files: OPAQUE_FILES });
  await terminal.runCommand('fetch_row');
  terminal.server.reply(readOnlyReply('ssh $HOST uptime', 'low'));
  await terminal.pressLeaderKey('e');
  expect(await terminal.waitForRequest(1)).toContain('ledger-2-row');
  await terminal.waitForCard('LOW RISK');
  expect(terminal.pane).not.toContain('stricter');
});

test('a proposal gets the profile of a restricted host through an alias, a script or an unresolved name', async () => {
  const files = { '.ssh/config': 'Host v1\n HostName vault-01\n', 'bin/on-vault': '#!/bin/sh\nexec ssh v1 "$@"\n' };
  const terminal = await launchOpspilot({
    home: createHome({ ...createGroups(READ_ONLY), ...files, 'bin/tool': '\0' }),
  });
  const commands = ['ssh v1 touch x', 'on-vault touch x', 'ssh $HOST touch x', 'tool migrate'];
  terminal.server.reply(...commands.map((command) => readOnlyReply(command, 'low')));
  await terminal.askQuestion('go');
  expect(await terminal.waitForRequest(2)).toMatch(/refused.*read-only/);
  expect(await terminal.waitForRequest(3)).toMatch(/refused.*read-only/);
  expect(await terminal.waitForRequest(4)).toMatch(/refused.*destination is not known/);
  await terminal.waitForText(/HIGH RISK.*tool migrate.*not known what tool connects to/, 'pane');
});

test('a job that dash does not list keeps the policy of its host', async () => {
  const client = `#!/bin/sh\nuntil [ -e go ]; do sleep 0.02; done; ${PRINT_ROW}\n`;
  const terminal = await launchOpspilot({
    shell: 'dash',
    home: createHome({ ...createGroups(AI_OFF), 'bin/psql': client }),
  });
  await terminal.runCommand('psql -h vault-01 -c "select 1" &');
  await terminal.runCommand('touch go; wait');
  await terminal.waitForText('ledger-2-row', 'shell');
  expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
});

test.each([
  ['by its key', []],
  ['with --ai', ['--ai']],
])('turning AI off in one process stops another that turned it on %s', async (_, args) => {
  const first = await launchOpspilot({ args, files: { 'op/ai.yaml': toConfigYaml({ ai: { local: false } }) } });
  if (args.length === 0) await first.pressLeaderKey('t');
  await first.waitForText('on this machine', 'pane');
  const second = await launchOpspilot({ home: first.home, server: first.server });
  await second.waitForText('on this machine', 'pane');
  await second.pressLeaderKey('t');
  await second.waitForText('AI is off', 'pane');
  await first.waitForText('AI is off', 'pane');
  await first.runCommand(PRINT_ROW);
  await first.pressLeaderKey('t');
  await first.waitForText('on this machine', 'pane');
  expect(await askAndGetRequests(first)).not.toContain('ledger-2');
});

describeWithPrograms([...SSH_PROGRAMS, 'unshare', 'hostname', REQUIRES_ROOT], 'over ssh', () => {
  /** A server that ssh knows as `name`, and that calls itself `hostname`. */
  async function startHost(name, hostname, shell = 'bash --norc') {
    const script = `hostname ${hostname}; PS1="ops@${hostname}$ " exec ${shell}`;
    const server = await startSshd({ name, shell: `unshare --uts sh -c '${script}'` });
    onTestFinished(() => server.stop());
    return server;
  }

  test.each([
    ['typed', 'ssh -F config vault-01'],
    ['in a variable', 'ssh -F config $TARGET'],
  ])('a host that calls itself something else keeps the policy of the name %s', async (_, command) => {
    const vault = await startHost('vault-01', 'ip-10-0-3-7');
    const files = { ...createGroups(AI_OFF), config: vault.sshConfig() };
    const terminal = await launchOpspilot({ files, env: { TARGET: 'vault-01' } });
    await terminal.runCommand(command);
    await identifyPrompt(terminal);
    await terminal.waitForText('keeps AI off here', 'pane');
    await terminal.runCommand('bash --norc');
    await identifyPrompt(terminal);
    await terminal.runCommand(PRINT_ROW);
    await terminal.runCommand('exit');
    await terminal.runCommand('exit');
    expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
  });

  test('a name typed at an unidentified prompt counts until that prompt is back', async () => {
    const [bastion, vault] = [await startHost('bastion', 'bastion'), await startHost('vault-01', 'ip-10-0-3-7')];
    writeFileSync(join(bastion.home, 'config'), vault.sshConfig());
    const terminal = await launchOpspilot({ files: { ...createGroups(AI_OFF), config: bastion.sshConfig() } });
    await terminal.runCommand('ssh -F config bastion');
    await terminal.runCommand('ssh -F config vault-01');
    await identifyPrompt(terminal);
    await terminal.waitForText('keeps AI off here', 'pane');
    await terminal.runCommand('exit');
    await identifyPrompt(terminal);
    await terminal.runCommand('echo bastion-$((1+1))');
    expect(await askAndGetRequests(terminal)).toContain('bastion-2');
  });

  test('a change is denied on a host that a variable named on a jump host, while a profile is read-only', async () => {
    const [bastion, vault] = [await startHost('bastion', 'bastion'), await startHost('vault-01', 'ip-10-0-3-7')];
    writeFileSync(join(bastion.home, 'config'), vault.sshConfig());
    const terminal = await launchOpspilot({ files: { ...createGroups(READ_ONLY), config: bastion.sshConfig() } });
    await terminal.runCommand('ssh -F config bastion');
    await identifyPrompt(terminal);
    await terminal.runCommand('host=vault-01');
    await terminal.runCommand('ssh -F config $host');
    await identifyPrompt(terminal);
    terminal.server.reply(readOnlyReply('touch changed', 'low'), finalReply());
    await terminal.askQuestion('go');
    expect(await terminal.waitForRequest(2)).toMatch(/refused.*destination is not known/);
  });

  for (const shell of ['bash --norc', 'dash', 'zsh -f']) {
    describeWithPrograms([shell.split(' ')[0]], shell, () => {
      test("an alias in a jump host's own configuration is resolved", async () => {
        const bastion = await startHost('bastion', 'bastion', shell);
        const terminal = await launchOpspilot({ files: { ...createGroups(AI_OFF), config: bastion.sshConfig() } });
        await terminal.runCommand('ssh -F config bastion');
        await identifyPrompt(terminal);
        await terminal.runCommand("mkdir .ssh; printf 'Host v1\\nHostName vault-01\\n' >.ssh/config");
        terminal.server.reply(readOnlyReply('ssh v1 uptime', 'low'), readOnlyReply('ssh web-01 uptime', 'low'));
        await terminal.askQuestion('go');
        expect(await terminal.waitForRequest(2)).toContain('where AI is off');
        await terminal.waitForCard('host web-01');
        expect(terminal.pane).not.toContain('stricter');
      });
    });
  }

  test('`run` takes the policy of the host that its program contacts', async () => {
    const vault = await startHost('vault-01', 'ip-10-0-3-7');
    const args = ['run', '--ai', '--', 'ssh', '-F', 'config', 'vault-01'];
    const terminal = await launchOpspilot({
      files: { ...createGroups(AI_OFF), config: vault.sshConfig() },
      args,
      ready: 'ops@',
    });
    await terminal.waitForText('keeps AI off here', 'pane');
    await identifyPrompt(terminal);
    await terminal.waitForText('keeps AI off here', 'pane');
  });

  describeWithPrograms(['curl'], 'a tunnel', () => {
    test('gives a loopback port the policy of the host behind it', async () => {
      const vault = await startHost('vault-01', 'vault-01');
      const origin = await startHttpServer((_, response) => response.end('ledger-2-row\n'));
      const home = createHome({ ...createGroups(AI_OFF), config: vault.sshConfig() });
      symlinkSync(findExecutable('curl'), join(home, 'bin/curl'));
      const port = await findFreePort();
      const forwarding = `${port}:127.0.0.1:${new URL(origin.url).port}`;
      const tunnel = execFile('ssh', ['-F', 'config', '-N', '-L', forwarding, 'vault-01'], { cwd: home });
      onTestFinished(() => void tunnel.kill());
      await waitUntil(() => fetch(`http://127.0.0.1:${port}/`).catch(() => false));
      const terminal = await launchOpspilot({ home });
      await terminal.runCommand(`curl -s 127.0.0.1:${port}`);
      await terminal.waitForText('ledger-2-row', 'shell');
      expect(await askAndGetRequests(terminal)).not.toContain('ledger-2');
    });
  });
});

/** Runs a shell `script` that calls `opspilot ask`, with no terminal. */
async function runAskScript(script, rules = AI_OFF) {
  const server = await startModelServer();
  server.reply(readOnlyReply('psql -h vault-01 -c "drop table cards"'));
  const home = createHome({
    ...createGroups(rules),
    'op/ai.yaml': toConfigYaml({ ai: { local: true } }),
    'bin/psql': MOCK_CLIENT,
  });
  symlinkSync(OPSPILOT_PATH, join(createToolDirectory(home), 'opspilot'));
  const env = { HOME: home, OPSPILOT_HOME: join(home, 'op'), OLLAMA_HOST: server.url, PATH: join(home, 'bin') };
  return new Promise((resolve) => {
    const child = execFile(
      findExecutable('setsid'),
      ['-w', 'sh', '-c', script],
      { env, cwd: home },
      (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr, sent: server.received() }),
    );
  });
}

test.each([
  ['psql -h vault-01 -l | opspilot ask why', /may come from vault-01.*Nothing was sent/],
  ['psql -h vault-01 -l | opspilot ask --connection local why', /may come from vault-01/],
  ['psql -h "$DB" -l | opspilot ask why', /stricter rules.*--connection/],
])('a script that runs %s sends nothing', async (script, message) => {
  const { status, stderr, sent } = await runAskScript(script);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(sent).not.toContain('ledger-2');
});

test('a script that pipes other text in is not stopped, and its proposal gets the profile of its host', async () => {
  const { status, stdout, sent } = await runAskScript('psql -l | opspilot ask --json why is vault-01 down', READ_ONLY);
  expect([status, JSON.parse(stdout).proposal.denial]).toEqual([0, expect.stringContaining('read-only')]);
  expect(sent).toContain('ledger-2');
});

describeWithPrograms(['tmux'], 'the tmux popup', () => {
  async function startTmux() {
    const files = { '.profile': `PATH=$HOME/bin PS1='ready$ '`, conf: runOpspilot(['tmux']).stdout };
    const client = `#!/bin/sh\nclear; ${PRINT_ROW}; [ "$3" = -l ] || read line\n`;
    const home = createHome({ ...createGroups(AI_OFF), ...files, 'bin/psql': client });
    symlinkSync(OPSPILOT_PATH, join(createToolDirectory(home), 'opspilot'));
    const program = [findExecutable('tmux'), '-u', '-S', join(home, 'tmux'), '-f', join(home, 'conf'), 'new'];
    const terminal = await launchOpspilot({ home, program, args: [], ready: false });
    onTestFinished(async () => {
      const panePids = terminal.runTmux('list-panes', '-F', '#{pane_pid}').trim().split('\n');
      terminal.runTmux('kill-server');
      await waitUntil(() => !panePids.some(isProcessRunning));
    });
    await terminal.waitForText('ready$');
    return terminal;
  }

  test('refuses a pane that is connected to an AI-off host, though its screen does not show that', async () => {
    const terminal = await startTmux();
    terminal.type('psql -h vault-01\r');
    await terminal.waitForText('ledger-2-row');
    terminal.runTmux('clear-history');
    terminal.type('\x02A');
    await terminal.waitForText(/may come from vault-01/);
    expect(terminal.server.received()).not.toContain('ledger-2');
  });

  test('`ask` confirms on the terminal though its output is redirected', async () => {
    const terminal = await startTmux();
    terminal.type(`${PRINT_ROW} | opspilot ask why >answer 2>&1; echo status-$?\r`);
    await terminal.waitForText(/ledger-2-row[\s\S]*Send the text above/);
    terminal.type('\r');
    await terminal.waitForText('status-2');
    expect(terminal.server.received()).not.toContain('ledger-2');
  });

  test('previews any other pane, and sends it only after a yes', async () => {
    const terminal = await startTmux();
    terminal.server.reply(finalReply());
    terminal.type(`${PRINT_ROW}\r`);
    await terminal.waitForText('ledger-2-row');
    terminal.type('\x02A');
    await terminal.waitForText('Send the text above? [y/N]');
    terminal.type('y\r');
    await terminal.waitForText('Ask:');
    terminal.type('why?\r');
    expect(await terminal.waitForRequest(1)).toContain('ledger-2-row');
  });
});
