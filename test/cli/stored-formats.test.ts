// test/fixtures/format-v1/home was written by release 0.1.0, and expected.json contains what that release printed for it.
// Neither may be regenerated: every later release must open these files without loss.
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { computeSha256, GENESIS_CHECKPOINT, parseChainLink, serializeHashedEntry } from '../../src/audit/format.ts';
import { loadConfig } from '../../src/config/config.ts';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';

const FIXTURE = join(import.meta.dirname, '../fixtures/format-v1');
const EXPECTED = JSON.parse(readFileSync(join(FIXTURE, 'expected.json'), 'utf8'));
const AUDIT_LINES = readFileSync(join(FIXTURE, 'home/audit.jsonl'), 'utf8').trimEnd().split('\n');

function copyHome() {
  const home = createTempDirectory();
  cpSync(join(FIXTURE, 'home'), home, { recursive: true });
  return home;
}

test.each(Object.entries(EXPECTED))('`%s` prints what release 0.1.0 printed', (command, expected) => {
  const home = copyHome();
  const { status, stdout } = runOpspilot(command.split(' '), { home });
  const output = stdout.replaceAll(home, '$HOME');
  expect(status).toBe(0);
  expect(command.endsWith('--json') ? JSON.parse(output) : output.split('\r\n')).toEqual(expected);
});

test('loads every setting and AI toggle', () => {
  const { settings, aiToggles } = loadConfig({ directory: copyHome(), systemDirectory: '/nonexistent' });
  expect(settings).toMatchObject({
    keys: { dismissWithWord: 'w' },
    leader: 'ctrl-a',
    scrollback: 5000,
    mouse: false,
    paneWidth: 60,
  });
  expect(aiToggles).toEqual({ local: true, 'lab-1/192.0.2.9': false });
});

test('each kind of audit event is written byte for byte as release 0.1.0 wrote it', () => {
  const rewritten = AUDIT_LINES.map((line, index) =>
    serializeHashedEntry(
      { ...JSON.parse(line), internalProperty: 1 },
      index === 0 ? GENESIS_CHECKPOINT : parseChainLink(AUDIT_LINES[index - 1]),
    ),
  );
  expect(rewritten).toEqual(AUDIT_LINES);
});

test('an audit entry of a later version is reported', () => {
  const home = copyHome();
  const { sequence, hash, previous, version, ...members } = JSON.parse(AUDIT_LINES.at(-1));
  const body = JSON.stringify({ version: 2, sequence: sequence + 1, ...members, previous: hash });
  appendFileSync(join(home, 'audit.jsonl'), `${body.slice(0, -1)},"hash":"${computeSha256(body)}"}\n`);
  const message = expect.stringContaining(`Entry ${sequence + 1} has format version 2`);
  expect(runOpspilot(['audit', 'verify'], { home })).toMatchObject({ status: 1, stdout: message });
  expect(runOpspilot(['audit', 'list'], { home })).toMatchObject({ status: 1, stderr: message });
  const result = JSON.parse(runOpspilot(['audit', 'verify', '--json'], { home }).stdout);
  expect(result).toMatchObject({ ok: false, newerVersion: { entry: sequence + 1, version: 2 } });
});

test('`check --json` has exactly its documented members', () => {
  const command = 'ssh web-01 kubectl -n shop delete deployment api';
  const result = JSON.parse(runOpspilot(['check', '--json', '--profile', 'read-only', '--', command]).stdout);
  expect(Object.keys(result).join(' ')).toBe(
    'tier denied reasons effects denial resources source marks warnings incomplete grantable',
  );
  expect(Object.keys(result.resources[0]).join(' ')).toBe('text verb kind name via namespace');
  expect(Object.keys(result.marks[0])).toEqual(['start', 'end']);
});
