import { execFile } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn as spawnInPty } from 'node-pty';
import { expect, test } from 'vitest';
import { createFakeKey } from '../providers/support.ts';
import { startVendorServer } from '../providers/vendors.ts';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';
import { startModelServer } from '../support/model-server.ts';
import { describeWithPrograms } from '../support/programs.ts';

/** Asynchronous, because the servers that `program` calls run in this process. */
function runProgram(program, args, env) {
  return new Promise((resolve) => {
    execFile(program, args, { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ).stdin.end();
  });
}

function createCliFixture(variables = {}, files = {}) {
  const home = createTempDirectory(files);
  const env = {
    PATH: `${home}/bin:${process.env.PATH}`,
    HOME: home,
    OPSPILOT_HOME: home,
    XDG_RUNTIME_DIR: home,
    ...variables,
  };
  const runProvider = (...args) => runProgram(process.execPath, [OPSPILOT_PATH, 'provider', ...args], env);
  const listProviders = async () => JSON.parse((await runProvider('list', '--json')).stdout);
  return {
    home,
    env,
    runProvider,
    listProviders,
    readSettings: () => readFileSync(join(home, 'settings.yaml'), 'utf8'),
  };
}

test('Ollama is available with no settings, at OLLAMA_HOST', async () => {
  const server = await startModelServer();
  const { runProvider } = createCliFixture({ OLLAMA_HOST: server.host });
  server.models.push('big:cloud', 'odd\x1b[2J');
  expect((await runProvider('list')).stdout).toMatch(/\* +ollama +ollama +- +this machine +none/);
  expect((await runProvider('models')).stdout).toMatch(/scripted +this machine.*\nbig:cloud +ollama.com.*\nodd\^\[/);
  server.reply({ note: 'ready' });
  expect(await runProvider('test', '--model', 'scripted')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('ready'),
  });

  server.reply((_, response) => void response.writeHead(400).end('not JSON'));
  const failed = await runProvider('test', '--model', 'scripted', '--json');
  expect([failed.status, failed.stderr, JSON.parse(failed.stdout).ok]).toEqual([1, '', false]);
  server.close();
  expect(await runProvider('models')).toMatchObject({ status: 1, stdout: expect.stringContaining('ollama serve') });
});

test('add, use, test, switch, clear and remove', async () => {
  const server = await startVendorServer('anthropic');
  const { runProvider, listProviders, readSettings } = createCliFixture(
    { WORK_KEY: server.key },
    { 'settings.yaml': '# mine\nmodel: small\n' },
  );
  const added = await runProvider('add', 'work', '--type', 'anthropic', '--url', server.url, '--key-env', 'WORK_KEY');
  expect(added.stdout).toContain(`Text goes to ${server.host}`);
  expect(server.requests).toEqual([]);
  await runProvider('use', 'work', 'm');
  expect(JSON.parse((await runProvider('test', '--json')).stdout)).toMatchObject({
    ok: true,
    model: 'm',
    contextTokens: 5000,
  });
  expect((await runProvider('use', 'ollama')).stdout).toBe('Using small from ollama.\n');
  expect((await runProvider('use', 'WORK')).stdout).toBe('Using m from work.\n');

  await runProvider('add', 'work', '--key-command', 'true');
  expect((await runProvider('add', 'work', '--url', 'http://127.0.0.1:1')).stderr).toContain('would go to 127.0.0.1:1');
  await runProvider('clear');
  expect(await listProviders()).toMatchObject([
    { name: 'work', inUse: false, key: 'command', url: `${server.url}/v1` },
    { name: 'ollama', inUse: true },
  ]);
  await runProvider('use', 'work');
  await runProvider('remove', 'work');
  expect(await listProviders()).toMatchObject([{ name: 'ollama', inUse: true }]);
  expect(readSettings()).toContain('# mine');
});

test("an AWS profile's credentials come from AWS's command line", async () => {
  const server = await startVendorServer('bedrock');
  const credentials = JSON.stringify(
    { Version: 1, AccessKeyId: server.key, SecretAccessKey: createFakeKey() },
    null,
    2,
  );
  const awsScript = `#!/bin/sh\n[ "$4" = "my ops" ] && echo '${credentials}'\n`;
  const { home, runProvider } = createCliFixture({}, { 'bin/aws': awsScript });
  chmodSync(join(home, 'bin/aws'), 0o755);
  server.accepts = ({ headers }) => headers.authorization.includes(`Credential=${server.key}/`);
  await runProvider('add', 'bedrock', '--region', 'eu-west-1', '--url', server.url, '--aws-profile', 'my ops');
  expect((await runProvider('test', 'bedrock', '--model', 'm')).status).toBe(0);
});

test('bad usage is rejected with its cause, and no key is saved or echoed', () => {
  const home = createTempDirectory();
  const key = createFakeKey().replace('-', '_');
  for (const [args, cause] of [
    [['add', 'antropic'], 'Did you mean "anthropic"'],
    [['add', 'azure'], 'needs a url'],
    [['add', 'vllm', '--url', `http://me:${key}@gpu`], '--url: must start with'],
    [['add', 'vllm', '--context-tokens', '8k'], '--context-tokens'],
    [['add', 'groq', '--key-env', key], 'never the key itself'],
    [['add', 'groq', '--keyring'], 'No key was given'],
    [['use', 'openai'], 'opspilot provider add openai'],
    [['remove', 'ollama'], 'built in'],
  ]) {
    const { status, stderr } = runOpspilot(['provider', ...args], { home });
    expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toContain(key);
  }
  expect(existsSync(join(home, 'settings.yaml'))).toBe(false);
});

test('a literal key in the settings is rejected and not echoed', () => {
  const key = createFakeKey();
  const home = createTempDirectory({ 'settings.yaml': `providers:\n  openai:\n    type: openai\n    key: ${key}\n` });
  const { status, stderr } = runOpspilot(['provider', 'list'], { home });
  expect([status, stderr]).toEqual([2, expect.stringContaining('never goes in a file')]);
  expect(stderr).not.toContain(key);
});

describeWithPrograms(['dbus-run-session', 'gnome-keyring-daemon'], 'a real keyring', () => {
  test('stores a typed key, which is never displayed or written to a configuration file', async () => {
    const server = await startVendorServer('openai');
    const { home, env } = createCliFixture({ NODE: process.execPath, OPSPILOT: OPSPILOT_PATH, URL: server.url });
    const script = `printf pw | gnome-keyring-daemon --unlock --components=secrets >/dev/null
      provider() { "$NODE" "$OPSPILOT" provider "$@"; }
      provider add openai --url "$URL" --model m; provider test openai; cp settings.yaml kept
      provider remove openai; cp kept settings.yaml; provider test openai`;
    const terminal = spawnInPty('dbus-run-session', ['--', 'sh', '-c', script], { env, cwd: home });
    let screen = '';
    terminal.onData((data) => {
      screen += data;
      if (screen.endsWith('(not shown): ')) terminal.write(`${server.key}\r`);
    });
    await new Promise((resolve) => terminal.onExit(resolve));
    expect(screen).toMatch(/m answered.*Removed openai.*the keyring holds none/s);
    const savedSettings = readFileSync(join(home, 'kept'), 'utf8');
    expect(savedSettings).toContain('key: keyring');
    expect(screen + savedSettings).not.toContain(server.key);
  });
});
