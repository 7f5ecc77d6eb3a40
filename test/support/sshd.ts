import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';

/** sshd is in sbin, which an ordinary user's PATH may lack. */
export const SSHD_PATH = '/usr/sbin/sshd';
/** For describeWith. */
export const SSH_PROGRAMS = [SSHD_PATH, 'ssh', 'ssh-keygen', 'pgrep'];

const SFTP_SERVER_PATH = ['/usr/lib/openssh', '/usr/libexec/openssh', '/usr/libexec', '/usr/lib/ssh']
  .map((directory) => join(directory, 'sftp-server'))
  .find(existsSync);

export async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Writes a new key pair, and gives the public half. */
export function generateSshKey(file, { type = 'ed25519', passphrase = '' } = {}) {
  const size = type === 'rsa' ? ['-b', '2048'] : [];
  execFileSync('ssh-keygen', ['-q', '-t', type, ...size, '-a', '2', '-N', passphrase, '-C', '', '-f', file]);
  return readFileSync(`${file}.pub`, 'utf8').trim();
}

function killChildren(pid) {
  const children = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout.match(/\d+/g) ?? [];
  for (const child of children) {
    killChildren(child);
    spawnSync('kill', ['-KILL', child]);
  }
}

/**
 * A real OpenSSH server on loopback, which lets the current user in with `identityFile`. A session runs `shell` in an
 * empty `home`, with the prompt `NAME$ `. Start three for two jumps. Call `stop()` when done.
 */
export async function startSshd({
  name = 'far',
  shell = 'bash --noprofile --norc',
  hostKeyTypes = ['ed25519'],
  config = [],
} = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'op-sshd-'));
  const file = (base) => join(directory, base);
  const [port, user, home] = [await findFreePort(), userInfo().username, file('home')];
  mkdirSync(home);
  if (process.getuid() === 0 && process.platform === 'linux') mkdirSync('/run/sshd', { recursive: true });
  const hostKeys = hostKeyTypes.map((type) => generateSshKey(file(`host_${type}`), { type }));
  const knownHostsLines = hostKeys.map((key) => `[127.0.0.1]:${port} ${key}\n`);
  writeFileSync(file('known_hosts'), knownHostsLines.join(''));
  writeFileSync(file('authorized_keys'), `${generateSshKey(file('id'))}\n`);
  writeFileSync(
    file('session'),
    `cd "$HOME"; [ -n "$SSH_ORIGINAL_COMMAND" ] && exec sh -c "$SSH_ORIGINAL_COMMAND"\nPS1='${name}$ ' exec ${shell}\n`,
  );
  const lines = [
    ...config,
    `ListenAddress 127.0.0.1:${port}`,
    ...hostKeyTypes.map((type) => `HostKey ${file(`host_${type}`)}`),
    `AuthorizedKeysFile ${file('authorized_keys')}`,
    `ForceCommand exec sh ${file('session')}`,
    `SetEnv HOME=${home} PATH=/usr/bin:/bin HISTFILE=/dev/null LANG=C.UTF-8`,
    `Subsystem sftp ${SFTP_SERVER_PATH}`,
    'PermitOpen 127.0.0.1:*',
    'PidFile none',
    ...[
      'StrictModes',
      'PasswordAuthentication',
      'KbdInteractiveAuthentication',
      'PrintMotd',
      'PrintLastLog',
      'PermitUserRC',
    ].map((keyword) => `${keyword} no`),
  ];
  writeFileSync(file('sshd_config'), `${lines.join('\n')}\n`);
  const server = spawn(SSHD_PATH, ['-D', '-e', '-f', file('sshd_config')], { stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  await new Promise((resolve, reject) => {
    server.stderr.on('data', (text) => {
      log += text;
      if (log.includes('Server listening')) resolve();
    });
    server.on('close', () => reject(new Error(`sshd did not start: ${log}`)));
  });
  const access = { host: '127.0.0.1', port, user, identityFile: file('id'), knownHosts: file('known_hosts') };
  return {
    ...access,
    name,
    home,
    hostKeys,
    knownHostsLines,
    /** Its entry for connections.yaml. */
    connection: { ...access, agent: false },
    /** Its block for an OpenSSH configuration file. */
    sshConfig: (...more) =>
      [
        `Host ${name}`,
        'HostName 127.0.0.1',
        `Port ${port}`,
        `User ${user}`,
        `IdentityFile ${file('id')}`,
        'IdentitiesOnly yes',
        `UserKnownHostsFile ${file('known_hosts')}`,
        ...more,
      ]
        .map((line) => `${line}\n`)
        .join(''),
    authorize: (publicKey) => writeFileSync(file('authorized_keys'), `${publicKey}\n`, { flag: 'a' }),
    log: () => log,
    /** Cuts every open link, and keeps listening. */
    drop: () => killChildren(server.pid),
    async stop() {
      killChildren(server.pid);
      server.kill();
      await once(server, 'exit');
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
