import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SECURITY_INVARIANTS } from '../../src/gate/security-invariants.ts';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';
import { KEYRING_PROGRAMS, startKeyring } from '../support/keyring.ts';
import { startModelServer } from '../support/model-server.ts';
import { describeWithPrograms, findExecutable } from '../support/programs.ts';
import { createToolDirectory, launchOpspilot, RC_FILES, waitUntil } from '../support/terminal.ts';

async function runDoctor({
  files = {},
  home = createTempDirectory({ ...RC_FILES, ...files }),
  env = {},
  server,
  json = true,
} = {}) {
  const modelServer = server ?? (await startModelServer());
  const baseEnv = {
    HOME: home,
    OPSPILOT_HOME: home,
    PATH: createToolDirectory(home),
    SHELL: findExecutable('bash'),
    LANG: 'C.UTF-8',
  };
  const options = { env: { ...baseEnv, TERM: 'xterm', OLLAMA_HOST: modelServer.url, ...env }, cwd: home };
  const { status, stdout } = await new Promise((resolve) =>
    execFile(process.execPath, [OPSPILOT_PATH, 'doctor', ...(json ? ['--json'] : [])], options, (error, stdout) =>
      resolve({ status: error?.code ?? 0, stdout }),
    ),
  );
  const findings = json ? JSON.parse(stdout).findings : [];
  const formatFindings = (check) =>
    findings
      .filter((finding) => finding.check === check)
      .map(({ status, message, fix }) => `${status}: ${message}${fix ? ` -> ${fix}` : ''}`)
      .join('\n');
  return { status, stdout, formatFindings, home, modelServer };
}

test('passes a valid setup, lists the rules, and sends the model no text', async () => {
  const { status, stdout, modelServer } = await runDoctor({ json: false });
  expect(stdout).not.toMatch(/^(warn|FAIL)/m);
  expect(stdout).toContain('scripted from ollama. Text goes to this machine. The window is 8192 tokens.');
  for (const rule of SECURITY_INVARIANTS) expect(stdout.split('Always enforced')[1]).toContain(rule);
  expect(new Set(modelServer.requests.map(({ url }) => url))).toEqual(new Set(['/api/tags', '/api/show']));
  expect(status).toBe(0);
});

test('reports every problem in one run, each with its fix', async () => {
  const server = await startModelServer();
  server.close();
  const files = {
    '.bashrc': 'exit',
    'settings.yaml': 'leader: ctrl-c',
    'connections.yaml': 'connections: {db: {host: db.example, password: keyring, group: nowhere}}',
    'profiles/safety/wrong.yaml': 'version: 1\nexamples: [{command: ls, tier: high}]',
    'profiles/data/empty.yaml': '',
  };
  const { status, formatFindings } = await runDoctor({ files, server, env: { TERM: 'dumb', LANG: 'C' } });
  expect(formatFindings('terminal')).toMatch(/^fail: TERM is dumb.*\nwarn: .* -> export LANG/);
  expect(formatFindings('shell')).toMatch(/^fail: .* ended before its first prompt. -> /);
  expect(formatFindings('settings')).toMatch(
    /^fail: leader.*\nfail: .*connections.yaml:1: no group is named "nowhere"/,
  );
  expect(formatFindings('profiles')).toMatch(/^fail: .*empty.yaml:1.*\nfail: Examples fail in safety\/wrong/);
  expect(formatFindings('keyring')).toMatch(/^fail: .*the secret of db\. -> /);
  expect(formatFindings('provider')).toMatch(/^fail: Cannot reach ollama.* -> .*ollama serve/);
  expect(status).toBe(1);
});

test('warns about a YAML file that is never read', async () => {
  const { formatFindings } = await runDoctor({ files: { 'group.yaml': 'groups: {}' } });
  expect(formatFindings('settings')).toMatch(/^warn: .*group.yaml is not read. -> .*Did you mean "groups"/);
});

test('with unreadable settings, checks the rest and contacts no provider', async () => {
  const { formatFindings, modelServer } = await runDoctor({ files: { 'settings.yaml': 'scrolback: 5' } });
  expect(formatFindings('settings')).toMatch(/^fail: .*settings.yaml:1: unknown key/);
  expect(formatFindings('provider')).toMatch(/^warn: Not checked/);
  expect(formatFindings('shell')).toMatch(/^ok/);
  expect(modelServer.requests).toEqual([]);
});

test('the suggested fix commands resolve their warnings', async () => {
  const server = await startModelServer();
  const home = createTempDirectory({
    ...RC_FILES,
    'settings.yaml': 'providers: {ollama: {type: ollama, contextTokens: 2048}}',
  });
  chmodSync(home, 0o755);
  const initialRun = await runDoctor({ home, server });
  expect(initialRun.status).toBe(0);
  execFileSync('sh', ['-c', /^warn: Other users can read .* -> (.*)/.exec(initialRun.formatFindings('files'))[1]]);
  runOpspilot(/warn: .*: opspilot (.*)/.exec(initialRun.formatFindings('provider'))[1].split(' '), { home });
  expect((await runDoctor({ home, server })).stdout).not.toContain('"warn"');
});

test('reports the connections and tokens available to MCP clients', async () => {
  const home = createTempDirectory({
    ...RC_FILES,
    'connections.yaml': 'connections: {web: {host: web.example, mcp: true}}',
  });
  runOpspilot(['mcp', 'enable', '--connections'], { home });
  runOpspilot(['mcp', 'token', 'create', 'laptop'], { home });
  const { formatFindings } = await runDoctor({ home });
  expect(formatFindings('assistants')).toMatch(
    /^ok: On.* open: 1\. Tokens for HTTP: 1\.\nwarn: These tokens never expire: laptop/,
  );
});

test('detects an edit in the audit log', async () => {
  const terminal = await launchOpspilot({ args: [] });
  await terminal.waitForText('turn AI on', 'pane');
  await terminal.pressLeaderKey('t');
  await waitUntil(() => terminal.readAuditLog().length > 0);
  await terminal.close();
  const home = join(terminal.home, 'op');
  expect((await runDoctor({ home })).formatFindings('audit')).toMatch(/^ok: The chain is intact/);
  writeFileSync(join(home, 'audit.jsonl'), readFileSync(join(home, 'audit.jsonl'), 'utf8').replace('ai-on', 'ai-off'));
  expect((await runDoctor({ home })).formatFindings('audit')).toMatch(/^fail: The chain breaks at entry \d \(edited\)/);
});

describeWithPrograms(['tmux'], 'inside tmux', () => {
  test('reports conflicting tmux options until they are changed', async () => {
    const socket = join(createTempDirectory(), 'tmux');
    const runTmux = (line) => execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...line.split(' ')]);
    runTmux('new -d cat ; set -g prefix C-g ; set -s escape-time 500 ; set -w synchronize-panes on');
    onTestFinished(() => runTmux('kill-server'));
    const env = { TMUX: `${socket},0,0`, TMUX_PANE: '%0' };
    expect((await runDoctor({ env })).formatFindings('tmux')).toMatch(
      /^fail: tmux takes C-g.*\nwarn: synchronize.*\nwarn: escape-time.* 500 ms/,
    );
    runTmux('set -g prefix C-b ; set -s escape-time 10 ; set -w synchronize-panes off');
    expect((await runDoctor({ env })).formatFindings('tmux')).toMatch(/^ok/);
  });
});

describeWithPrograms(KEYRING_PROGRAMS, 'with a keyring', () => {
  test('detects the keyring and stores nothing in it', async () => {
    const keyring = await startKeyring();
    expect((await runDoctor({ env: keyring.env })).formatFindings('keyring')).toBe('ok: Available.');
    expect(keyring.count()).toBe(0);
  });
});
