import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { spawnPty } from '../../src/session/transports/pty.ts';
import { watch } from '../session/transports/terminal.ts';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';
import { KEYRING_PROGRAMS, startKeyring } from '../support/keyring.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { findFreePort, generateSshKey, SSH_PROGRAMS, startSshd } from '../support/sshd.ts';

function createCliFixture(files, extraEnv = {}) {
  const home = createTempDirectory(files);
  // A nonexistent bus, so that no test reaches the developer's keyring.
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    OPSPILOT_HOME: home,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${home}/none`,
    ...extraEnv,
  };
  const runConnection = (line, input) => runOpspilot(['connection', ...line.split(' ')], { home, env, input });
  const spawnInTerminal = (line) =>
    watch(spawnPty(process.execPath, [OPSPILOT_PATH, 'connection', ...line.split(' ')], { cols: 200, rows: 24, env }));
  const readConnectionsFile = () => readFileSync(join(home, 'connections.yaml'), 'utf8');
  return {
    home,
    env,
    runConnection,
    spawnInTerminal,
    readConnectionsFile,
    listSaved: () => JSON.parse(runConnection('list --json').stdout),
  };
}

test('add, edit and remove change only their own lines', () => {
  const originalText = 'version: 1\nconnections:\n  # the way in\n  gate:\n    host: gate.test # moved in May\n';
  const { runConnection, readConnectionsFile } = createCliFixture({ 'connections.yaml': originalText });
  runConnection('add web ops@[::1]:2222 -J gate --password env:PW --environment production --ai on');
  expect(runConnection('list').stdout).toMatch(/web +ssh +ops@\[::1\]:2222 via gate +- +production +on/);
  expect(runConnection('remove gate')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('jump host of web'),
  });
  runConnection('edit WEB --password command:pass --unset port,jump --safety-profile lab');
  const shown = JSON.parse(runConnection('show web --json').stdout);
  expect(shown).toMatchObject({ jump: [], policy: { safety: ['lab'] } });
  expect([shown.password, shown.port]).toEqual([{ command: 'pass' }, undefined]);
  runConnection('remove web');
  expect(readConnectionsFile()).toBe(originalText);
});

test.each([
  ['add gate other', 'gate already exists'],
  ['add x', 'Give a name and a target'],
  ['add ops@h h', 'It comes before the address'],
  ['add x /dev/ttyUSB0', 'add --type serial'],
  ['add x h --type telnet -i key', '--identity-file is not for type telnet, only for ssh.'],
  ['add x h --ai maybe', '--ai takes on or off'],
  ['add x h --group prod', 'groups.yaml, as in "groups: { prod: {} }"'],
  ['add x h --port 99999', 'port must be at most 65535'],
  ['add x h --safety-profile labb', 'Did you mean "lab"?'],
  ['add x h --password opensesame', 'never the secret itself'],
  ['add x u:opensesame@h', 'A password does not go in an address'],
  ['add x h --password keyring', 'no keyring is available'],
  ['edit gaet --port 1', 'Did you mean "gate"?'],
  ['edit gate -J gate', 'circle'],
])('"%s" is refused and changes nothing', (line, message) => {
  const originalText = 'connections:\n  gate: { host: gate.test }\n';
  const { runConnection, readConnectionsFile } = createCliFixture({ 'connections.yaml': originalText });
  const { status, stderr } = runConnection(line, 'opensesame\n');
  expect([status, readConnectionsFile()]).toEqual([2, originalText]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain('opensesame');
});

test('a change of type lists the keys that the new type does not support', () => {
  const { runConnection, listSaved } = createCliFixture({
    'connections.yaml': 'connections:\n  a: { host: a, keep_alive: 5, jump: b }\n',
  });
  expect(runConnection('edit a --type telnet').stderr).toContain('Add: --unset jump,keepAlive\n');
  runConnection('edit a --type telnet --unset jump,keep_alive');
  expect(listSaved()).toMatchObject([{ type: 'telnet', host: 'a' }]);
});

test('eight concurrent adds all persist', async () => {
  const { env, listSaved } = createCliFixture();
  const names = [...'abcdefgh'];
  const buildAddArgs = (name) => [
    OPSPILOT_PATH,
    'connection',
    'add',
    name,
    '--type',
    'command',
    '--',
    'echo',
    '-n',
    name,
  ];
  await Promise.all(names.map((name) => promisify(execFile)(process.execPath, buildAddArgs(name), { env })));
  expect(
    listSaved()
      .map(({ command }) => command.join(' '))
      .sort(),
  ).toEqual(names.map((name) => `echo -n ${name}`));
});

test('on a terminal, add prompts, hides the password, and offers another source if there is no keyring', async () => {
  const { spawnInTerminal, listSaved } = createCliFixture();
  const terminal = spawnInTerminal('add');
  const answers = {
    Name: 'db',
    Type: '',
    Address: 'ops@db.test',
    Jump: '',
    'Key file': '',
    'Password from': 'keyring',
  };
  const laterAnswers = {
    Environment: 'stagign',
    'Did you mean "staging"': 'staging',
    'password for db': 'opensesame',
    'Use instead': 'env:DB_PW',
  };
  for (const [prompt, line] of Object.entries({ ...answers, ...laterAnswers })) await terminal.answer(prompt, line);
  expect(await terminal.exit).toBe(0);
  expect(terminal.output()).not.toContain('opensesame');
  expect(listSaved()).toMatchObject([{ name: 'db', user: 'ops', environment: 'staging', password: { env: 'DB_PW' } }]);
});

describeWithPrograms(SSH_PROGRAMS, 'connections to OpenSSH', () => {
  let remoteServer = {};
  beforeAll(async () => {
    remoteServer = await startSshd();
  });
  afterAll(() => remoteServer.stop());
  const getAddress = () => `${remoteServer.user}@127.0.0.1:${remoteServer.port}`;

  test('an imported alias still uses ssh, and policy applies to its resolved host name', () => {
    const { runConnection, listSaved } = createCliFixture({
      ssh: `${remoteServer.sshConfig()}Host other\n  HostName 127.0.0.1\nHost *\n  Compression no\n`,
      'groups.yaml': 'groups:\n  here: { hosts: "127.*", ai: off }\n',
    });
    expect(runConnection('import -F ssh --dry-run').stdout).toBe('far    would be saved\nother  would be saved\n');
    runConnection('import -F ssh f*');
    expect(runConnection('import -F ssh far').stdout).toContain('the name is taken');
    expect(listSaved()).toMatchObject([{ type: 'openssh', host: 'far', policy: { aiLocked: expect.any(String) } }]);
    expect(runConnection('test far')).toMatchObject({ status: 0, stdout: 'far: logged in.\n' });
  });

  test('each of many imported aliases gets its own host name, and a configuration that ssh refuses saves none', () => {
    const numbers = Array.from({ length: 20 }, (_, index) => index + 1);
    const ssh = numbers.map((number) => `Host h${number}\n  HostName 127.0.0.${number}\n`).join('');
    const { runConnection, listSaved } = createCliFixture({ ssh, bad: `${ssh}Host last\n  HostName %z\n` });
    expect(runConnection('import -F bad')).toMatchObject({ status: 2, stderr: expect.stringContaining('%z') });
    runConnection('import -F ssh');
    expect(listSaved()).toMatchObject(
      numbers.map((number) => ({ name: `h${number}`, hostnames: [`127.0.0.${number}`] })),
    );
  });

  test('test asks about a host key on a terminal, and fails without one', async () => {
    const { runConnection, spawnInTerminal } = createCliFixture();
    runConnection(`add far ${getAddress()} -i ${remoteServer.identityFile}`);
    expect(runConnection('test far')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('No terminal to ask on'),
    });
    const terminal = spawnInTerminal('test far');
    await terminal.answer('Trust this key', 'yes');
    expect(await terminal.exit).toBe(0);
    expect(JSON.parse(runConnection('test far --json').stdout)).toMatchObject({ ok: true });
    runConnection(`edit far --port ${await findFreePort()}`);
    expect(runConnection('test far')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('refused the connection'),
    });
  });

  describeWithPrograms(KEYRING_PROGRAMS, 'with a keyring', () => {
    test('an imported key and its passphrase log in, are stored in no file, and are removed with the connection', async () => {
      const keyring = await startKeyring();
      const { runConnection, home, readConnectionsFile } = createCliFixture({}, keyring.env);
      const [key, passphrase] = [join(createTempDirectory(), 'id'), randomUUID()];
      remoteServer.authorize(generateSshKey(key, { passphrase }));
      const addCommand = `add far ${getAddress()} --known-hosts ${remoteServer.knownHosts} --import-key ${key} --passphrase keyring`;
      expect(runConnection(addCommand, `${passphrase}\r\n`)).toMatchObject({ status: 0, stderr: '' });
      rmSync(key);
      expect(runConnection('test far').stdout).toBe('far: logged in.\n');
      expect(readdirSync(home)).toEqual(['connections.yaml']);
      expect(readConnectionsFile()).not.toMatch(new RegExp(`${passphrase}|PRIVATE KEY`));
      expect(keyring.count()).toBe(2);
      runConnection('edit far --passphrase ask');
      expect(keyring.count()).toBe(1);
      runConnection('remove far');
      expect(keyring.count()).toBe(0);
    });

    test('reports a locked keyring, and neither saves nor orphans a secret', async () => {
      const keyring = await startKeyring();
      const { runConnection, listSaved } = createCliFixture({}, keyring.env);
      runConnection('add a a.test --password keyring', 'one\n');
      keyring.lock();
      for (const line of ['add b b.test --password keyring', 'remove a']) {
        expect(runConnection(line, 'two\n')).toMatchObject({
          status: 2,
          stderr: expect.stringContaining('the keyring is locked'),
        });
      }
      expect(listSaved()).toMatchObject([{ name: 'a' }]);
      expect(runConnection('remove a --keep-secrets').status).toBe(0);
    });
  });
});

test('variables that turn on the YAML library’s tracing add nothing to the output', () => {
  const files = { 'connections.yaml': 'connections:\n  web: {host: web.test}\n' };
  expect(createCliFixture(files, { LOG_STREAM: 'app', LOG_TOKENS: '1' }).listSaved()).toMatchObject([{ name: 'web' }]);
});
