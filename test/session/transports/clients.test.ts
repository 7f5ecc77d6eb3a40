import { spawn } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { listConnectionChoices } from '../../../src/session/transports/open-connection.ts';
import { loadTestConfig } from '../../config/fixture.ts';
import { createTempDirectory } from '../../support/cli.ts';
import { describeWithPrograms, REQUIRES_ROOT } from '../../support/programs.ts';
import { findFreePort } from '../../support/sshd.ts';
import { open } from './terminal.ts';

afterEach(() => vi.unstubAllEnvs());

async function socat(ready, ...addresses) {
  const child = spawn('socat', ['-d', '-d', ...addresses], { env: { ...process.env, PS1: 'console$ ' } });
  onTestFinished(() => child.kill());
  await new Promise((resolve) => child.stderr.on('data', (text) => String(text).includes(ready) && resolve()));
}

async function serve(program) {
  const port = await findFreePort();
  await socat('listening', `TCP-LISTEN:${port},bind=127.0.0.1,reuseaddr`, `EXEC:${program},nofork`);
  return port;
}

describeWithPrograms(['socat', 'telnet', '/usr/sbin/telnetd'], 'telnet', () => {
  test('reaches a shell, resizes, and is marked unencrypted', async () => {
    const login = join(createTempDirectory(), 'login');
    writeFileSync(login, '#!/bin/sh\nPS1="far$ " exec sh -i\n');
    chmodSync(login, 0o700);
    const port = await serve(`/usr/sbin/telnetd -h -E ${login}`);
    const session = await open({ target: { type: 'telnet', host: '127.0.0.1', port } });
    expect(session.unencrypted).toBe(true);
    await session.answer('far$ ', 'stty size');
    await session.waitForText('24 80');
    await session.answer('far$ ', "echo '\x1d' | od -An -to1");
    await session.waitForText('035');
  });
});

// The server runs login(1), which only root may start.
describeWithPrograms(['socat', 'rlogin', '/usr/sbin/in.rlogind', REQUIRES_ROOT], 'rsh', () => {
  test('reaches the login of a real server, and is marked unencrypted', async () => {
    const port = await serve('/usr/sbin/in.rlogind');
    const session = await open({ target: { type: 'rsh', host: '127.0.0.1', port, user: 'nobody' } });
    expect(session.unencrypted).toBe(true);
    await session.waitForText('Password');
  });
});

describeWithPrograms(['socat', 'picocom'], 'serial', () => {
  test('reaches a shell on the other end of the line, and passes Ctrl-A on', async () => {
    const device = join(createTempDirectory(), 'tty');
    await socat('starting data transfer', `PTY,link=${device},rawer`, 'EXEC:sh -i,pty,stderr,setsid,ctty');
    const session = await open({ target: { type: 'serial', device, baud: 115200 } });
    // picocom drops what arrives before it has opened the line.
    await vi.waitFor(
      () => {
        session.transport.write("echo '\x01' | od -An -to1\r");
        expect(session.output()).toContain('001');
      },
      { timeout: 20_000, interval: 100 },
    );
  });
});

test('a command gets its arguments as they are, and its status comes back', async () => {
  const command = ['sh', '-c', 'echo "[$1]"; exit 4', 'sh', '$HOME; two words'];
  const session = await open({ target: { type: 'command', command, shell: true } });
  expect(await session.exit).toBe(4);
  expect(session.output()).toContain('[$HOME; two words]');
  expect(session).toMatchObject({ startsInShell: true, connection: 'target' });
});

test.each([
  [{ type: 'telnet', host: '127.0.0.1' }, /telnet is not installed.*install/],
  [{ type: 'mosh', host: '127.0.0.1' }, /mosh is not installed.*install mosh/],
  [{ type: 'rdp', host: '127.0.0.1' }, /xfreerdp is not installed.*freerdp/],
  [{ type: 'serial', device: 'absent' }, /picocom is not installed/],
  [{ type: 'command', command: ['tsh', 'ssh'] }, /tsh is not on your PATH/],
])('a missing client is named: %o', async (target, message) => {
  vi.stubEnv('PATH', createTempDirectory());
  await expect(open({ target })).rejects.toThrow(message);
});

test.each(['-oBatchMode=yes', 'a b', '-x@host', 'host:0', ''])('"%s" is refused as a destination', async (name) => {
  await expect(open({}, { name })).rejects.toThrow('is not a saved connection or [user@]host[:port]');
});

test('the picker gets saved connections, then aliases from every included file', async () => {
  const home = createTempDirectory({
    '.ssh/config':
      'Include conf.d/*.conf config\r\nHOST=web-01 "web-02" *.internal !x # old\r\n  User deploy\r\nHost db\r\n',
    '.ssh/conf.d/work.conf': 'Host bastion\n  HostName %h.example.com\nMatch all\n  User nobody\n',
  });
  vi.stubEnv('HOME', home);
  const config = loadTestConfig({
    'connections.yaml': { connections: { DB: { type: 'telnet', host: 'db', group: 'prod' } } },
  });
  expect((await listConnectionChoices(config)).slice(0, 4)).toEqual([
    { name: 'DB', detail: 'telnet db (unencrypted) · prod' },
    { name: 'bastion', detail: 'openssh bastion.example.com' },
    { name: 'web-01', detail: 'openssh deploy@web-01' },
    { name: 'web-02', detail: 'openssh deploy@web-02' },
  ]);
});
