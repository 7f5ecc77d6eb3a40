import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { CREDENTIALS_ONLY_POLICY } from '../../src/redact/policy.ts';
import { Redactor } from '../../src/redact/redactor.ts';
import { fill, generator, TEMPLATES } from '../redact/cases.ts';
import { createTempDirectory, OPSPILOT_PATH } from '../support/cli.ts';

const draw = generator(8);
const secret = draw('lower14');
const FILES = {
  'first.log': `login rejected for ${secret}\n${'request served\n'.repeat(20_000)}`,
  'last.env': `DB_PASSWORD=${secret}\n${Array.from({ length: 3000 }, () => `token=${draw('alnum20')}\n`).join('')}`,
};

test.each([
  'cat first.log last.env > all; redact all',
  'cat first.log last.env > all; redact < all',
  'redact first.log last.env',
  'cat first.log last.env | redact',
  'cat last.env | redact first.log -',
  'cat first.log | redact /dev/stdin last.env',
  '(echo skipped; cat first.log last.env) > all; (read line; redact) < all',
])('masks a secret before the line that labels it: %s', (script) => {
  const home = createTempDirectory(FILES);
  const output = execFileSync(
    'sh',
    ['-c', `redact() { "${process.execPath}" "${OPSPILOT_PATH}" redact "$@"; }; ${script}`],
    {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, OPSPILOT_HOME: home },
      encoding: 'utf8',
    },
  );
  expect(output.startsWith(FILES['first.log'].replace(secret, '[REDACTED:password#1]'))).toBe(true);
  expect(output.split('\n')).toHaveLength(23_003);
});

test('writes while a pipe that never pauses stays open', async () => {
  const home = createTempDirectory();
  const child = spawn(process.execPath, [OPSPILOT_PATH, 'redact'], { env: { HOME: home, OPSPILOT_HOME: home } });
  const writer = setInterval(() => child.stdin.write('request served\n'), 5);
  onTestFinished(() => {
    clearInterval(writer);
    child.kill();
  });
  expect(String(await once(child.stdout, 'data'))).toMatch(/^request served\n/);
});

function redactInTwoPasses(firstPass, secondPass) {
  const stream = new Redactor().createStream(CREDENTIALS_ONLY_POLICY);
  for (const chunk of firstPass) stream.prescan(chunk);
  stream.endPrescan();
  return secondPass.map(stream.write).join('') + stream.end();
}

test('the second pass gives what redacting the whole text gives', () => {
  for (const template of TEMPLATES) {
    const { text } = fill(`quiet line\n${template}\nquiet line`, 1);
    const chunks = text.match(/.{1,90}/gs);
    expect(redactInTwoPasses(chunks, chunks)).toBe(new Redactor().redactText(text, CREDENTIALS_ONLY_POLICY).text);
  }
});

test('a file that changes between the passes is scanned again', () => {
  const text = `a\npassword=${secret}\nb\n`;
  expect(redactInTwoPasses([text.replace(/\w/g, 'x')], [text])).not.toContain(secret);
});
