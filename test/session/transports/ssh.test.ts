import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory } from '../../support/cli.ts';
import { describeWithPrograms } from '../../support/programs.ts';
import { findFreePort, generateSshKey, SSH_PROGRAMS, startSshd } from '../../support/sshd.ts';
import { open } from './terminal.ts';

describeWithPrograms([...SSH_PROGRAMS, 'ssh-agent', 'ssh-add'], 'SSH against OpenSSH', () => {
  let [outer, inner, remote] = [];
  beforeAll(async () => {
    outer = await startSshd({ name: 'outer' });
    inner = await startSshd({ name: 'inner' });
    remote = await startSshd({ hostKeyTypes: ['ed25519', 'ecdsa', 'rsa'], config: ['RekeyLimit 1M'] });
  });
  afterAll(() => Promise.all([outer, inner, remote].map((server) => server.stop())));
  beforeEach(() => {
    vi.stubEnv('HOME', createTempDirectory());
    vi.stubEnv('SSH_AUTH_SOCK', '');
  });
  afterEach(() => vi.unstubAllEnvs());

  const direct = (more = {}) => open({ target: { ...remote.connection, ...more } });
  const knowing = (text) => ({ knownHosts: join(createTempDirectory({ hosts: text }), 'hosts') });
  const behindTwoJumps = (innerKeys = {}) =>
    open({
      outer: outer.connection,
      inner: { ...inner.connection, jump: 'outer', ...innerKeys },
      target: { ...remote.connection, jump: 'inner' },
    });
  const ownServer = async (options) => {
    const server = await startSshd(options);
    onTestFinished(server.stop);
    return server;
  };

  test('a shell behind two jumps has a size, passes UTF-8, gives its status and leaves no file', async () => {
    const session = await behindTwoJumps();
    await session.answer('far$ ', 'stty size; echo é$((6*7))');
    await session.waitForText('24 80\r\né42');
    session.transport.resize(100, 30);
    await session.answer('far$ ', 'stty size; exit 7');
    expect(await session.exit).toBe(7);
    expect(session.output()).toContain('30 100');
    for (const server of [outer, inner]) expect(server.log()).toContain('Accepted publickey');
    expect(readdirSync(remote.home)).toEqual([]);
  });

  test('input larger than every window passes two jumps whole, across new session keys', async () => {
    const session = await behindTwoJumps();
    await session.answer('far$ ', 'stty raw -echo; echo raw-$((1+1)); head -c 5000000 | wc -c');
    await session.waitForText('raw-2');
    session.transport.write('x'.repeat(5_000_000));
    await session.waitForText('5000000');
  });

  test('a flood arrives whole before the exit, across new session keys, with one question', async () => {
    const session = await direct(knowing(''));
    await session.answer('Trust this key', 'yes');
    await session.answer('far$ ', 'exec seq 400000 # lines');
    expect(await session.exit).toBe(0);
    expect(session.output().match(/\d+\r\n/g)).toHaveLength(400_000);
  });

  test.each([
    ['outer', () => outer],
    ['inner', () => inner],
  ])('a link that drops at %s ends with 255, and says where on a line of its own', async (name, server) => {
    const session = await behindTwoJumps();
    await session.waitForText('far$ ');
    server().drop();
    expect(await session.exit).toBe(255);
    expect(session.output()).toMatch(new RegExp(`\r\n${name}: .*(connection was closed|ECONNRESET)`));
  });

  test('an unknown key shows the fingerprint that ssh-keygen gives, and is saved only on yes', async () => {
    const keys = knowing('other.example ssh-ed25519 AAAA');
    const refused = await direct(keys);
    await refused.waitForText('target: the host [127.0.0.1]');
    await refused.answer('Trust this key', 'y');
    await refused.waitForText('Type yes, no or');
    await refused.answer('Trust this key', 'no');
    expect(await refused.exit).toBe(255);
    const listed = execFileSync('ssh-keygen', ['-lf', '-'], { input: remote.hostKeys[0], encoding: 'utf8' });
    expect(refused.output()).toContain(listed.split(' ')[1]);
    const accepted = await direct(keys);
    await accepted.answer('Trust this key', 'yes');
    await accepted.waitForText('far$ ');
    expect(readFileSync(keys.knownHosts, 'utf8')).toBe(`other.example ssh-ed25519 AAAA\n${remote.knownHostsLines[0]}`);
  });

  test('hashed lines are read, and written so that OpenSSH reads them', async () => {
    const keys = knowing(outer.knownHostsLines[0]);
    execFileSync('ssh-keygen', ['-Hf', keys.knownHosts], { stdio: 'ignore' });
    await (await open({ target: { ...outer.connection, ...keys } })).waitForText('outer$ ');
    const session = await direct(keys);
    await session.answer('Trust this key', 'yes');
    await session.waitForText('far$ ');
    const found = execFileSync('ssh-keygen', ['-F', `[127.0.0.1]:${remote.port}`, '-f', keys.knownHosts]);
    expect(String(found)).toMatch(/^\|1\|/m);
  });

  test.each([
    ['only its ECDSA key', () => remote.knownHostsLines[1]],
    ['only its RSA key', () => remote.knownHostsLines[2]],
    ['a wildcard, CRLF and a BOM', () => `\ufeffa,[127.0.0.?]:* ${remote.hostKeys[0]}\r\n`],
  ])('a host known by %s needs no question', async (_, text) => {
    await (await direct(knowing(text()))).waitForText('far$ ');
  });

  test.each([
    ['changed', () => `# note\n[127.0.0.1]:${inner.port} ${outer.hostKeys[0]}\n`],
    ['is revoked', () => `${inner.knownHostsLines[0]}@revoked * ${inner.hostKeys[0]}\n`],
  ])("a jump host's key that %s is refused before any login", async (fault, text) => {
    const logins = () => inner.log().split('Accepted').length;
    const before = logins();
    const session = await behindTwoJumps(knowing(text()));
    expect(await session.exit).toBe(255);
    expect(session.output()).toMatch(new RegExp(`inner: host key ${fault} \\(.*hosts line 2\\)\\. Not connecting`));
    expect(logins()).toBe(before);
  });

  test('a passphrase is asked without echo, or read from its source', async () => {
    const [identityFile, passphrase] = [join(createTempDirectory(), 'id'), randomUUID()];
    remote.authorize(generateSshKey(identityFile, { passphrase, type: 'rsa' }));
    const asked = await direct({ identityFile });
    await asked.answer('Passphrase for', 'wrong');
    await asked.answer('Passphrase for', `\x1b[200~${passphrase}x\x1b[201~\x7f`);
    await asked.waitForText('far$ ');
    expect(asked.output()).not.toContain(passphrase);
    expect(asked.secrets()).toContain(passphrase);
    vi.stubEnv('KEY_PHRASE', passphrase);
    const stored = await direct({ identityFile, passphrase: { env: 'KEY_PHRASE' } });
    await stored.waitForText('far$ ');
    expect(stored.secrets()).toEqual([passphrase]);
  });

  test('the agent is used, and one that is gone is passed over', async () => {
    const socket = join(createTempDirectory(), 'agent');
    vi.stubEnv('SSH_AUTH_SOCK', socket);
    const gone = await direct({ agent: true, identityFile: undefined });
    expect(await gone.exit).toBe(255);
    expect(gone.output()).toContain(`permission denied for ${remote.user}. The server accepts: publickey.`);
    const agent = spawn('ssh-agent', ['-D', '-a', socket]);
    onTestFinished(() => agent.kill());
    await once(agent.stdout, 'data');
    execFileSync('ssh-add', ['-q', remote.identityFile]);
    await (await direct({ agent: true, identityFile: undefined })).waitForText('far$ ');
  });

  test.each([
    ['KexAlgorithms diffie-hellman-group14-sha1', 'Ciphers aes128-cbc', 'MACs hmac-md5'],
    ['HostKeyAlgorithms ssh-rsa'],
  ])('old algorithms need the opt-in: %s', async (...config) => {
    const old = await ownServer({ config, hostKeyTypes: ['rsa'] });
    const refused = await open({ target: old.connection });
    expect(await refused.exit).toBe(255);
    expect(refused.output()).toContain('legacyAlgorithms: true');
    await (await open({ target: { ...old.connection, legacyAlgorithms: true } })).waitForText('far$ ');
  });

  test('failures name their cause', async () => {
    const port = await findFreePort();
    await (await direct({ port })).waitForText(`target: 127.0.0.1 port ${port} refused the connection`);
    const jumped = await open({ outer: outer.connection, target: { ...remote.connection, port, jump: 'outer' } });
    await jumped.waitForText('target: the jump host cannot reach');
    await (await direct({ identityFile: 'absent' })).waitForText('cannot use');
    const circle = { a: { ...remote.connection, jump: 'target' }, target: { ...remote.connection, jump: 'a' } };
    await expect(open(circle)).rejects.toThrow('go round in a circle');
  });

  test('readFile resolves links, and refuses what is too long or not a file', async () => {
    const directory = realpathSync(
      createTempDirectory({ 'app.conf': 'listen 80\n', empty: '', long: 'line\n'.repeat(100_000) }),
    );
    symlinkSync('app.conf', join(directory, 'link'));
    const session = await direct();
    await expect(session.readFile('/', 10)).rejects.toThrow('not connected');
    await session.waitForText('far$ ');
    expect(await session.readFile(join(directory, 'link'), 10)).toEqual({
      realPath: join(directory, 'app.conf'),
      bytes: Buffer.from('listen 80\n'),
    });
    expect((await session.readFile(join(directory, 'empty'), 10)).bytes).toHaveLength(0);
    await expect(session.readFile(join(directory, 'link'), 9)).rejects.toThrow('limit of 9 bytes');
    expect(String((await session.readFile(join(directory, 'long'), 1e6)).bytes)).toBe('line\n'.repeat(100_000));
    await expect(session.readFile(directory, 10)).rejects.toThrow('not a regular file');
    await expect(session.readFile(join(directory, 'absent'), 10)).rejects.toThrow('No such file');
  });

  test("an alias goes through the system's ssh, with -F and -J, under a key that names its real host", async () => {
    const sshConfigFile = join(createTempDirectory(), 'config');
    writeFileSync(sshConfigFile, [outer, inner, remote].map((server) => server.sshConfig()).join(''));
    const session = await open({}, { name: 'far', sshConfigFile, jump: 'outer,inner' });
    expect(session).toMatchObject({ label: 'far', connection: 'far/127.0.0.1', unencrypted: false });
    await session.answer('far$ ', 'exit 3');
    expect(await session.exit).toBe(3);
  });

  test('with no ssh on the machine, an unsaved host goes through ssh2', async () => {
    const home = createTempDirectory({
      '.ssh/known_hosts': remote.knownHostsLines[0],
      '.ssh/id_ed25519': readFileSync(remote.identityFile),
    });
    vi.stubEnv('HOME', home);
    vi.stubEnv('PATH', home);
    await (await open({}, { name: `${remote.user}@127.0.0.1:${remote.port}` })).waitForText('far$ ');
  });
});
