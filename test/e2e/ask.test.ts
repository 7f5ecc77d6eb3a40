import { execFile } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';
import { formatChatLine, startModelServer } from '../support/model-server.ts';
import { describeWithPrograms, findExecutable } from '../support/programs.ts';
import {
  createFakeToken,
  createToolDirectory,
  isProcessRunning,
  launchOpspilot,
  RC_FILES,
  waitUntil,
} from '../support/terminal.ts';

const FAR = { name: 'far', remote_host: 'https://models.example', remote_model: 'far' };

async function ask(args, { input = 'it failed\n', replies = [], files = {}, models, onOutput } = {}) {
  const server = await startModelServer();
  server.reply(...replies);
  server.models = models ?? server.models;
  const home = createTempDirectory(files);
  const env = { HOME: home, OPSPILOT_HOME: join(home, 'op'), OLLAMA_HOST: server.url };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [OPSPILOT_PATH, 'ask', ...args], { env, cwd: home }, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr, server, home }),
    );
    if (onOutput) child.stdout.on('data', onOutput);
    child.stdin.on('error', () => {}).end(input);
  });
}

test('answers about redacted input, prints the proposal with our own tier, runs nothing, and logs the request', async () => {
  const [piped, typed] = [createFakeToken(), createFakeToken()];
  const { status, stdout, stderr, server, home } = await ask([`why ${typed}?`], {
    input: `\x1b[31mbind failed\x1b[0m with ${piped.slice(0, 9)}\x1b[1m${piped.slice(9)}\r\n`,
    replies: [{ note: 'It is stale.', command: 'rm -rf data', risk: 'read-only' }],
    files: { 'data/keep': '' },
  });
  expect([status, stderr]).toEqual([0, 'Asking scripted on this machine; 2 redacted.\n']);
  expect(stdout).toMatch(/^It is stale.\n\nProposed, not run \(high risk\):\ncommand {2}rm -rf data\naffects /);
  expect(existsSync(join(home, 'data/keep'))).toBe(true);
  expect(server.chats[0].messages[1].content).toMatch(
    /^<terminal>\nbind failed with \[REDACTED:\w+#\d\]\n<\/terminal>\nQuestion: why \[REDACTED:\w+#\d\]\?$/,
  );
  const logged = JSON.parse(readFileSync(join(home, 'op/audit.jsonl'), 'utf8'));
  expect(logged).toMatchObject({ event: 'model-request', model: 'scripted', local: true });
});

test('the answer is printed as it arrives', async () => {
  let finish = () => {};
  const reply = (_, response) => {
    response.write(formatChatLine('{"note": "First'));
    finish = () => response.writableEnded || response.end(formatChatLine(' and last."}', { done: true }));
  };
  expect((await ask([], { replies: [reply], onOutput: () => finish() })).stdout).toBe('First and last.\n');
});

test.each([[[]], [['--json']]])("the model's text cannot drive the terminal (%j)", async (flags) => {
  const hostile = '\x1b]52;c;eA==\x07\x9b2J\r\u202e';
  const { stdout } = await ask([...flags, 'q'], {
    replies: [{ note: `a${hostile}b`, command: `touch ${hostile}x`, undo: hostile }],
  });
  expect(stdout).toContain('control or invisible character');
  expect(stdout).toMatch(/^[\n -~]+$/);
});

test('text is redacted for its destination, and addresses come back in the proposal', async () => {
  const { stdout, server } = await ask(['--json', '--profile', 'production', '--model', 'far', 'q'], {
    input: 'no route to 10.20.30.40',
    models: [FAR],
    replies: [{ note: 'Try it.', command: 'ping -c 1 [REDACTED:ipv4#1]', risk: 'read-only' }],
  });
  expect(server.received()).not.toContain('10.20.30.40');
  expect(JSON.parse(stdout)).toMatchObject({
    note: 'Try it.',
    proposal: { command: 'ping -c 1 10.20.30.40', tier: 'low', denied: false },
    destination: { local: false, host: 'models.example' },
    redactions: { ipv4: 1 },
  });
});

const CONNECTIONS = {
  'op/connections.yaml': 'version: 1\nconnections:\n  web:\n    type: ssh\n    host: web.example\n',
};
const LOCAL_ONLY = { 'op/profiles/data/default.yaml': 'version: 1\nrequireLocalModel: true\n' };

test.each([
  [/requires a model on this machine/, ['--model', 'far'], { files: LOCAL_ONLY, models: [FAR] }],
  [/AI is off for web/, ['--connection', 'web'], { files: CONNECTIONS }],
  [
    /keeps AI off here/,
    [],
    { files: { 'op/groups.yaml': 'version: 1\ngroups:\n  all: { hosts: ["*"], ai: false }\n' } },
  ],
  [/Cannot write the audit log/, [], { files: { 'op/audit.jsonl/x': '' } }],
  [/No model is chosen/, [], { models: ['a', 'b'] }],
  [/UTF-16/, [], { input: Buffer.from('password=hunter2-hunter2', 'utf16le') }],
  [/Give a question or some input/, [], { input: '' }],
])('sends nothing and says why: %s', async (message, args, options) => {
  const { status, stderr, server } = await ask(args, options);
  expect([status, stderr, server.chats]).toEqual([2, expect.stringMatching(message), []]);
});

describeWithPrograms(['tmux'], 'in tmux', () => {
  const snippet = (...args) => runOpspilot(['tmux', ...args]).stdout;

  /** A plain tmux, with opspilot on its PATH and `conf` as its configuration. */
  async function tmux(conf, env = {}, installed = true) {
    const home = createTempDirectory({ ...RC_FILES, '.profile': `PATH=$HOME/bin PS1='ready$ '`, conf });
    if (installed) symlinkSync(OPSPILOT_PATH, join(createToolDirectory(home), 'opspilot'));
    const program = [findExecutable('tmux'), '-u', '-S', join(home, 'tmux'), '-f', join(home, 'conf'), 'new'];
    const op = await launchOpspilot({ home, program, args: [], ready: false, env });
    onTestFinished(async () => {
      const panes = op.runTmux('list-panes', '-F', '#{pane_pid}').trim().split('\n');
      op.runTmux('kill-server');
      await waitUntil(() => !panes.some(isProcessRunning));
    });
    await op.waitForText('ready$');
    return Object.assign(op, { commands: () => op.runTmux('list-panes', '-F', '#{pane_current_command}').trim() });
  }

  test('the binding asks about the current pane in a popup', async () => {
    const op = await tmux(snippet());
    const token = createFakeToken();
    op.server.reply({ note: 'The directory is missing.', command: 'ls -la', risk: 'read-only' });
    op.type('echo other-$((1+1))\r');
    await op.waitForText('other-2');
    op.runTmux('split-window');
    op.type(`ls nowhere ${token}\r`);
    await op.waitForText('No such file');
    op.type('\x02A');
    await op.waitForText(/goes to scripted on this machine[\s\S]*Ask:/);
    expect(op.server.chats).toEqual([]);
    op.type('why?\r');
    await op.waitForText(/The directory is missing[\s\S]*not run \(read-only\)/);
    expect(await op.waitForRequest(1)).toMatch(/No such file[\s\S]*Question: why\?$/);
    expect(op.server.received()).not.toMatch(new RegExp(`${token}|other-2`));
  });

  test('every new pane starts opspilot once, and such a pane is not captured', async () => {
    const op = await tmux(snippet() + snippet('--every-pane'));
    op.type('\x02"');
    await waitUntil(() => op.commands() === 'opspilot\nopspilot');
    op.type('\x02A');
    await op.waitForText('This pane runs opspilot');
  });

  test.each([
    ['inside opspilot', { OPSPILOT: '1' }, true],
    ['where opspilot is missing', {}, false],
  ])('%s, a pane gets a plain shell', async (_, env, installed) => {
    expect((await tmux(snippet('--every-pane'), env, installed)).commands()).toBe('bash');
  });
});
