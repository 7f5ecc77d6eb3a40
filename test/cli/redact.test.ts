import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { generator } from '../redact/cases.ts';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';

const secret = generator(5)('alnum16');
const input = `password=${secret} on 10.1.2.3\n`;
const output = 'password=[REDACTED:password#1] on 10.1.2.3\n';

test('filters files and standard input, with one set of placeholders', () => {
  const home = createTempDirectory({ 'a.env': input, '.vault-token': generator(6)('alnum24') });
  const run = runOpspilot(['redact', 'a.env', '-', '.vault-token'], { home, input: `got ${secret}\n` });
  expect(run).toMatchObject({
    status: 0,
    stderr: '',
    stdout: `${output}got [REDACTED:password#1]\n[REDACTED:password#2]`,
  });
});

test('counts and checks', () => {
  expect(runOpspilot(['redact', '--check', '--stats'], { input })).toMatchObject({
    status: 1,
    stdout: output,
    stderr: '      1 password\n      1 total\n',
  });
  expect(runOpspilot(['redact', '--check'], { input: 'all well\n' }).status).toBe(0);
  const { stderr } = runOpspilot(['redact', '--json', '--profile', 'production'], { input });
  expect(JSON.parse(stderr)).toEqual({ total: 2, counts: { password: 1, ipv4: 1 } });
});

test.each([['--profile', 'absent'], ['--connection', 'absent'], ['absent']])('writes nothing for %s', (...args) => {
  expect(runOpspilot(['redact', ...args], { input })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('absent'),
  });
});

test('finds a secret with a stray byte in it', () => {
  const bytes = Buffer.from(`pass\xe9word=${secret.slice(0, 8)}\xff${secret.slice(8)}\r\n`, 'latin1');
  expect(runOpspilot(['redact'], { input: bytes }).stdout).toBe('pass\ufffdword=[REDACTED:password#1]\r\n');
});

test.each([
  ['UTF-16', Buffer.from(`\ufeff${input}`, 'utf16le')],
  ['UTF-16', Buffer.from(input, 'utf16le').swap16()],
  ['binary', gzipSync(input)],
])('refuses %s', (cause, bytes) => {
  expect(runOpspilot(['redact'], { input: bytes })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test('reads a log with the run of NULs that a crash leaves', () => {
  const hole = '\0'.repeat(100);
  expect(runOpspilot(['redact'], { input: hole + input }).stdout).toBe(hole + output);
});

test('passes a line on while its input is still open', async () => {
  const home = createTempDirectory();
  const child = spawn(process.execPath, [OPSPILOT_PATH, 'redact'], { env: { HOME: home, OPSPILOT_HOME: home } });
  onTestFinished(() => void child.kill());
  child.stdin.write(input);
  expect(String(await once(child.stdout, 'data'))).toBe(output);
});
