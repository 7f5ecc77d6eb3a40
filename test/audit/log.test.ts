import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ChainWriter } from '../../src/audit/chain-writer.ts';
import { parseChainLink, TORN_LINE_SUFFIX } from '../../src/audit/format.ts';
import { openAuditLog } from '../../src/audit/log.ts';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { createApprovalEvent, NO_FORWARDING, stampEvent } from './events.ts';
import { buildChainLines, joinLines, readStoredEntries, verifyDirectory } from './support.ts';

function openTestLog(directory) {
  const log = openAuditLog(NO_FORWARDING, directory);
  onTestFinished(() => log.close());
  return log;
}
const readProposalIds = (directory) => readStoredEntries(directory).map((entry) => entry.proposal);
const getFileMode = (path) => statSync(path).mode & 0o777;

test('creates no file until the first append, and then one that only its owner can read', async () => {
  const home = createTempDirectory();
  const directory = join(home, 'state');
  const log = openTestLog(directory);
  expect(await log.readHeadCheckpoint()).toBeUndefined();
  expect(readdirSync(home)).toEqual([]);
  await log.append(createApprovalEvent(1));
  const [entry] = readStoredEntries(directory);
  expect(entry).toMatchObject({ version: 1, sequence: 1, user: userInfo().username, ...createApprovalEvent(1) });
  expect(await log.readHeadCheckpoint()).toBe(`1:${entry.hash}`);
  expect([getFileMode(directory), getFileMode(join(directory, 'audit.jsonl'))]).toEqual([0o700, 0o600]);
});

test('resets the mode of a world-readable log to 600', async () => {
  const directory = createTempDirectory({ 'audit.jsonl': '' });
  chmodSync(join(directory, 'audit.jsonl'), 0o644);
  await openTestLog(directory).append(createApprovalEvent(1));
  expect(getFileMode(join(directory, 'audit.jsonl'))).toBe(0o600);
});

test('appends keep their order, and close waits for them', async () => {
  const directory = createTempDirectory();
  const log = openTestLog(directory);
  const expectedIds = Array.from({ length: 20 }, (_, index) => `${index}`);
  for (const id of expectedIds) log.append(createApprovalEvent(id));
  await log.close();
  expect(readProposalIds(directory)).toEqual(expectedIds);
});

test('an unwritable log rejects with the cause, and recovers once it is writable', async () => {
  const directory = createTempDirectory({ 'audit.jsonl/file': '' });
  const log = openTestLog(directory);
  await expect(log.append(createApprovalEvent(1))).rejects.toThrow(
    /^Cannot write the audit log: it is a directory \(.*audit\.jsonl\)/,
  );
  rmSync(join(directory, 'audit.jsonl'), { recursive: true });
  await log.append(createApprovalEvent(2));
  expect(readProposalIds(directory)).toEqual(['2']);
});

test('a disk that hangs fails every waiting append and close within two seconds', async () => {
  vi.useFakeTimers();
  vi.spyOn(ChainWriter.prototype, 'appendEntry').mockReturnValue(new Promise(() => {}));
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const log = openAuditLog(NO_FORWARDING, createTempDirectory());
  const settled = Promise.allSettled([
    log.append(createApprovalEvent(1)),
    log.append(createApprovalEvent(2)),
    log.close(),
  ]);
  await vi.advanceTimersByTimeAsync(1999);
  const timeoutRejection = { reason: { message: expect.stringContaining('did not answer within two seconds') } };
  expect(await settled).toMatchObject([timeoutRejection, timeoutRejection, { status: 'fulfilled' }]);
});

test('stores a long entry intact, and rejects one over 1 MiB', async () => {
  const directory = createTempDirectory();
  const log = openTestLog(directory);
  await log.append(createApprovalEvent(1, { command: 'x'.repeat(900_000) }));
  await expect(log.append(createApprovalEvent(2, { command: 'x'.repeat(1 << 20) }))).rejects.toThrow(
    'larger than 1 MiB',
  );
  await log.append(createApprovalEvent(3));
  expect(await verifyDirectory(directory)).toMatchObject({ entries: 2, fault: undefined });
});

test('marks a partial write at any offset as torn, even repeatedly, and alters no existing byte', async () => {
  const [first, second] = buildChainLines([createApprovalEvent(1), createApprovalEvent(2)]);
  const directory = createTempDirectory();
  const path = join(directory, 'audit.jsonl');
  const log = openTestLog(directory);
  const appendAfter = async (text) => {
    writeFileSync(path, text);
    expect((await verifyDirectory(directory)).fault).toBeUndefined();
    await log.append(createApprovalEvent('next'));
    const updatedText = readFileSync(path, 'utf8');
    expect(updatedText.slice(0, text.length)).toBe(text);
    expect(await verifyDirectory(directory)).toMatchObject({ entries: 2, fault: undefined });
    expect((await verifyDirectory(directory)).torn[0]).toEqual({ file: path, line: 2 });
    return updatedText;
  };
  for (const fragment of [second.slice(0, 1), second.slice(0, 200), second.slice(0, -1), '\0'.repeat(5000)]) {
    const text = `${first}\n${fragment}`;
    const repairedText = await appendAfter(text);
    for (const extraLength of [3, TORN_LINE_SUFFIX.length, TORN_LINE_SUFFIX.length + 1, 50])
      await appendAfter(repairedText.slice(0, text.length + extraLength));
  }
});

test('an entry that lacks only its newline is kept', async () => {
  const directory = createTempDirectory({ 'audit.jsonl': buildChainLines([createApprovalEvent(1)])[0] });
  await openTestLog(directory).append(createApprovalEvent(2));
  expect(await verifyDirectory(directory)).toMatchObject({ entries: 2, torn: [], fault: undefined });
});

test('appending does not hide an edit of the last entry', async () => {
  const [first, second] = buildChainLines([createApprovalEvent(1), createApprovalEvent(2)]);
  for (const edited of [second.replace('nginx', 'sshd'), second.slice(0, 100)]) {
    const directory = createTempDirectory({ 'audit.jsonl': joinLines([first, edited]) });
    await openTestLog(directory).append(createApprovalEvent(3));
    expect((await verifyDirectory(directory)).fault).toMatchObject({ line: 2 });
  }
});

test('skips invalid claims left by a power failure', async () => {
  const [line] = buildChainLines([createApprovalEvent(1)]);
  const directory = createTempDirectory({ 'audit.jsonl': `${line}\n`, 'audit.work/other': '' });
  const slot = `claim-${statSync(join(directory, 'audit.jsonl'), { bigint: true }).ino}-${parseChainLink(line).hash}`;
  const changes = [{ offset: 99_999, text: 'x' }, { offset: 0, text: 'x' }, { successor: 'gone' }];
  const claims = [
    '',
    '\0\0\0',
    '{"slot":"older"}\n',
    ...changes.map((change) => `${JSON.stringify({ slot, change })}\n`),
  ];
  for (const [attempt, claim] of claims.entries())
    appendFileSync(join(directory, 'audit.work', `${slot}-${attempt}`), claim);
  await openTestLog(directory).append(createApprovalEvent(2));
  expect(await verifyDirectory(directory)).toMatchObject({ entries: 2, torn: [], fault: undefined });
});

test('rotation continues the chain, and verification detects a missing file', async () => {
  const directory = createTempDirectory();
  const chainWriter = new ChainWriter(directory, 1000);
  for (let index = 0; index < 10; index++) await chainWriter.appendEntry(stampEvent(createApprovalEvent(index)));
  await chainWriter.pendingMaintenance;
  const archives = readdirSync(directory).filter((name) => name.startsWith('audit-'));
  expect(archives.map((name) => getFileMode(join(directory, name)))).toEqual([0o600, 0o600, 0o600]);
  expect(await verifyDirectory(directory)).toMatchObject({ entries: 10, fault: undefined });
  rmSync(join(directory, archives[1]));
  expect((await verifyDirectory(directory)).fault).toMatchObject({ kind: 'removed', entry: 4 });
});

describeWithPrograms(['jq', 'sha256sum'], 'the canonical form', () => {
  const script = /```sh\n(previous=[^`]+)```/.exec(readFileSync('docs/audit.md', 'utf8'))[1];
  const runVerifyScript = (lines) =>
    execFileSync('sh', ['-c', script], { cwd: createTempDirectory({ 'audit.jsonl': joinLines(lines) }) }).toString();

  test('the script in docs/audit.md agrees with verify for arbitrary text', () => {
    const texts = fc.sample(fc.string({ unit: 'binary', minLength: 50 }), { seed: 8, numRuns: 3 });
    const allCharacters = String.fromCharCode(...Array(0x180).keys());
    const lines = buildChainLines(
      [allCharacters, 'half \ud83d a \udc00 pair \u2028', ...texts].map((command) =>
        createApprovalEvent(1, { command }),
      ),
    );
    expect(lines.join('')).toMatch(/^[ -~]+$/);
    expect(runVerifyScript(lines)).toBe('');
    expect(runVerifyScript(lines.with(1, lines[1].replace('half', 'HALF')))).toBe('broken at entry 2\n');
    expect(runVerifyScript(lines.toSpliced(1, 1))).toBe('broken at entry 3\n');
  });
});

test('version 1 of the format stays as released', () => {
  expect(buildChainLines([{ event: 'ai-on', connection: 'café' }])).toMatchInlineSnapshot(`
    [
      "{"version":1,"sequence":1,"time":"2026-03-01T12:00:00.000Z","user":"ana","run":"a1","event":"ai-on","connection":"caf\\u00e9","previous":"0000000000000000000000000000000000000000000000000000000000000000","hash":"4aeeda598dc2724a1a2342c1e203b8705b2faddad6a602dc78379da96f9a3e8b"}",
    ]
  `);
});
