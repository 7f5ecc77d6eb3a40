import { execFile, spawnSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listCacheDirectories } from '../../bin/private-directory.cjs';
import { unpackRelease } from '../../bin/unpack.cjs';
import { readNodeNotice } from '../../scripts/notices.mts';
import { createTempDirectory, OPSPILOT_PATH } from '../support/cli.ts';
import { startHttpServer } from '../support/http-server.ts';
import { KEYRING_PROGRAMS, startKeyring } from '../support/keyring.ts';
import { describeWithPrograms, findExecutable, REQUIRES_ROOT } from '../support/programs.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';

const PROGRAM = process.env.OPSPILOT_TEST_PROGRAM ?? OPSPILOT_PATH;
const NOBODY = 65534;

// .ci/install runs this on each kind of installation. Between them the steps load every part that is a file of its own.
describeWithPrograms([...KEYRING_PROGRAMS, ...SSH_PROGRAMS], 'an installation', () => {
  test('finds its runbooks, workers, hooks and native parts, and names itself to an MCP client', async () => {
    const [keyring, sshd] = await Promise.all([startKeyring(), startSshd()]);
    onTestFinished(() => sshd.stop());
    const service = await startHttpServer((_, response) => response.writeHead(400).end());
    const home = createTempDirectory({
      'settings.yaml': `provider: gpu\nproviders: {gpu: {type: vllm, url: "${service.url}", model: m}}`,
      'connections.yaml': JSON.stringify({ connections: { far: sshd.connection } }),
    });
    const PATH = dirname(process.execPath);
    const env = {
      ...keyring.env,
      PATH,
      HOME: home,
      OPSPILOT_HOME: home,
      SHELL: findExecutable('bash'),
      LANG: 'C.ISO-8859-1',
    };
    const run = (line) => promisify(execFile)(PROGRAM, line.split(' '), { env, cwd: home });

    // All at once, as the first start in several tmux panes would be.
    const [doctor, runbooks, , config] = await Promise.all([
      run('doctor'),
      run('runbook'),
      run('connection test far'),
      run('mcp config cursor'),
      run('provider test').catch(() => {}),
    ]);
    expect(doctor.stdout).toMatch(/^ok +shell.*^ok +keyring +Available/ms);
    expect(runbooks.stdout).toContain('disk-full');
    expect(service.requests.map(({ url }) => url)).toContain('/v1/chat/completions');

    const { command, args } = JSON.parse(config.stdout).mcpServers.opspilot;
    await run('mcp enable');
    const client = promisify(execFile)(command, args, { env: { HOME: home, OPSPILOT_HOME: home }, cwd: '/' });
    const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    client.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
    client.child.stdout.once('data', () => client.child.stdin.end());
    expect(JSON.parse((await client).stdout).result.serverInfo.name).toBe('opspilot');
  });
});

test("the executable's notices take Node's licence, and no other program's", () => {
  const licence = 'Node.js is licensed for use as follows: …';
  const noticeIn = (files) => readNodeNotice(join(createTempDirectory(files), 'bin/node'));
  expect(noticeIn({ LICENSE: licence })).toContain(licence);
  expect(noticeIn({ LICENSE: 'Another', 'share/doc/nodejs/LICENSE': licence })).toContain(licence);
  expect(noticeIn({ LICENSE: 'Another' })).toBeUndefined();
});

const MANIFEST = {
  release: 'r1',
  files: [{ path: 'dist/cli.cjs' }, { path: 'dist/native/pty.node', executable: true }],
};
const CONTENT = 'x'.repeat(20_000);
const unpackInto = (...directories) => unpackRelease(MANIFEST, () => Buffer.from(CONTENT), directories);

describe('unpacking', () => {
  test('is private, happens once, and mends a file that was removed, cut short or changed', () => {
    const location = join(createTempDirectory(), 'a/b');
    const root = unpackInto(location);
    const [script, native] = MANIFEST.files.map(({ path }) => join(root, path));
    expect([location, root, script, native].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o700, 0o700, 0o600, 0o700,
    ]);
    const { ino } = statSync(native);
    expect(unpackInto(join(createTempDirectory(), 'better'), location)).toBe(root);
    expect(statSync(native).ino).toBe(ino);
    const alter = (file) => () => writeFileSync(file, `${CONTENT.slice(1)}y`);
    for (const damage of [() => rmSync(native), () => writeFileSync(script, ''), alter(native), alter(script)]) {
      damage();
      unpackInto(location);
      expect([script, native].map((file) => readFileSync(file, 'utf8'))).toEqual([CONTENT, CONTENT]);
    }
  });

  test.each([
    ['is open to others', 'mode 700', (location) => mkdirSync(location) ?? chmodSync(location, 0o755)],
    ['is a link', 'mode 700', (location) => symlinkSync(createTempDirectory(), location)],
    [
      'is in a directory that others can write to',
      'other users can write',
      (location) => chmodSync(dirname(location), 0o777),
    ],
  ])('passes over a place that %s', (_, cause, prepare) => {
    const [bad, good] = [join(createTempDirectory(), 'op'), join(createTempDirectory(), 'op')];
    prepare(bad);
    expect(() => unpackInto(bad)).toThrow(new RegExp(`${bad}: .*${cause}.*XDG_CACHE_HOME`, 's'));
    expect(unpackInto(bad, good)).toContain(good);
    expect(existsSync(join(bad, 'r1'))).toBe(false);
  });

  test('never goes to a relative path', () => {
    expect(listCacheDirectories({ XDG_CACHE_HOME: 'here', XDG_RUNTIME_DIR: '' })).toHaveLength(2);
  });
});

describeWithPrograms(['unshare', 'mount'], 'unpacking, on a real mount,', () => {
  test.each(['ro', 'size=24k', 'noexec'])('leaves nothing in a home that is %s, and continues', (option) => {
    const directory = createTempDirectory();
    const script = `console.log(require('${join(dirname(OPSPILOT_PATH), 'unpack.cjs')}').unpackRelease(${JSON.stringify(MANIFEST)}, () => Buffer.alloc(20000), ['${directory}/home/op', '${directory}/spare']))`;
    const shell = `mkdir home; mount -t tmpfs -o mode=700,${option} home home && "$0" -e "$1" && find home -type f`;
    const { stdout, stderr } = spawnSync('unshare', ['-rm', 'sh', '-c', shell, process.execPath, script], {
      cwd: directory,
      encoding: 'utf8',
    });
    expect(stdout, stderr).toBe(`${directory}/spare/r1\n`);
  });
});

describeWithPrograms([REQUIRES_ROOT], 'with another user', () => {
  test("root makes nothing in that user's home, as under sudo -E", () => {
    const home = createTempDirectory();
    chownSync(home, NOBODY, NOBODY);
    expect(() => unpackInto(join(home, '.cache/opspilot'))).toThrow('belongs to another user');
    expect(readdirSync(home)).toEqual([]);
  });

  test('an installation that they cannot write to keeps its code cache in their home, and then reuses it', () => {
    const [root, home] = [createTempDirectory(), createTempDirectory()];
    for (const path of ['bin', 'dist/cli.cjs', 'dist/built']) cpSync(path, join(root, path), { recursive: true });
    chmodSync(root, 0o755);
    chownSync(home, NOBODY, NOBODY);
    const caches = () => {
      const options = { uid: NOBODY, gid: NOBODY, cwd: home, env: { HOME: home } };
      expect(spawnSync(process.execPath, [join(root, 'bin/opspilot'), '--version'], options).status).toBe(0);
      const directory = join(home, '.cache/opspilot');
      return readdirSync(directory).map((name) => statSync(join(directory, name)).ino);
    };
    const first = caches();
    expect(first).toHaveLength(1);
    expect(caches()).toEqual(first);
  });
});
