// OpenSSH checks passwords against the machine's accounts, which a test must not change. This server is ssh2's.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory } from '../../support/cli.ts';
import { open } from './terminal.ts';

const hostKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
const password = randomUUID();
afterEach(() => vi.unstubAllEnvs());

async function logIn(keys, authenticate, { banner } = {}) {
  const typed = [];
  const server = new ssh2.Server({ hostKeys: [hostKey], banner }, (client) => {
    client.on('error', () => {}).on('authentication', authenticate);
    client.on('session', (accept) => {
      const session = accept().on('pty', (grant) => grant());
      session.on('shell', (start) =>
        start()
          .on('data', (data) => typed.push(String(data)))
          .write('switch# '),
      );
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const { port } = server.address();
  const known = `[127.0.0.1]:${port} ecdsa-sha2-nistp256 ${ssh2.utils.parseKey(hostKey).getPublicSSH().toString('base64')}`;
  const home = createTempDirectory({ known });
  vi.stubEnv('HOME', home);
  const target = { host: '127.0.0.1', port, user: 'ops', agent: false, knownHosts: join(home, 'known'), ...keys };
  return { ...(await open({ target })), typed };
}

const byPassword =
  (tried = []) =>
  (attempt) => {
    if (attempt.method === 'password') tried.push(attempt.password);
    if (attempt.password === password) attempt.accept();
    else attempt.reject(['password']);
  };

test('a stale stored password is sent once, then the user is asked without echo', async () => {
  const tried = [];
  const session = await logIn({ password: { command: "printf 'stale\\nuser: ops\\n'" } }, byPassword(tried));
  await session.answer("target: the stored password was refused.\r\ntarget: ops@127.0.0.1's password: ", password);
  await session.waitForText('switch# ');
  expect(tried).toEqual(['stale', password]);
  expect(session.output()).not.toContain(password);
  expect(session.secrets()).toEqual(tried);
});

test('a password typed too early reaches neither the screen nor the shell', async () => {
  vi.stubEnv('SWITCH_PASSWORD', password);
  const session = await logIn({ password: { env: 'SWITCH_PASSWORD' } }, byPassword());
  session.transport.write('typed-early\r');
  await session.answer('switch# ', 'show clock');
  await vi.waitFor(() => expect(session.typed).toEqual(['show clock\r']));
  expect(session.output()).toBe('switch# ');
});

test('three wrong passwords end with 255, and so does Ctrl-C', async () => {
  const session = await logIn({ password: { env: 'NOT_SET_HERE' } }, byPassword());
  await session.waitForText('no password in NOT_SET_HERE');
  for (const guess of ['a', 'b', 'c']) await session.answer('password: ', guess);
  expect(await session.exit).toBe(255);
  expect(session.output()).toContain('target: that password was refused.');
  expect(session.output()).toContain('permission denied for ops');
  const cancelled = await logIn({}, byPassword());
  await cancelled.answer('password: ', '\x03');
  expect(await cancelled.exit).toBe(255);
});

test("keyboard-interactive gives the stored password only to a password prompt, and the server's words stay text", async () => {
  vi.stubEnv('SWITCH_PASSWORD', password);
  const prompts = ['One-time password: ', 'Password: '].map((prompt) => ({ prompt, echo: false }));
  const session = await logIn(
    { password: { env: 'SWITCH_PASSWORD' } },
    (attempt) => {
      if (attempt.method !== 'keyboard-interactive') return attempt.reject(['keyboard-interactive']);
      attempt.prompt(prompts, (answers) =>
        answers.join() === `424242,${password}` ? attempt.accept() : attempt.reject(),
      );
    },
    { banner: 'Authorised use only\x1b[2J' },
  );
  await session.answer('(ops@127.0.0.1) One-time password: ', '424242');
  await session.waitForText('switch# ');
  expect(session.output()).toContain('Authorised use only^[[2J\r\n');
});
