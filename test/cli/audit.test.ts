import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { marked } from 'marked';
import { expect, onTestFinished, test } from 'vitest';
import { ChainWriter } from '../../src/audit/chain-writer.ts';
import { createEntryMatcher, parseTime } from '../../src/audit/filter.ts';
import { createApprovalEvent, stampEvent, TARGET } from '../audit/events.ts';
import { buildChainLines, joinLines } from '../audit/support.ts';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';

const DB_FIELDS = {
  target: { ...TARGET, connection: 'db', host: 'db-01' },
  tier: 'high',
  command: 'rm -r /var/lib/old',
};
const LATER_TIME = { time: '2026-03-02T08:00:00.000Z' };
const REQUEST_FIELDS = { provider: 'ollama', model: 'qwen3:8b', destination: '127.0.0.1:11434', local: true };
const LINES = buildChainLines([
  { event: 'ai-on', connection: 'web' },
  { event: 'model-request', ...REQUEST_FIELDS, bytes: 912, redactions: { password: 2 } },
  createApprovalEvent(1, { event: 'proposed' }),
  createApprovalEvent(1, { event: 'dismissed' }),
  createApprovalEvent(2, { ...DB_FIELDS, reason: 'the disk is full' }),
  createApprovalEvent(2, { ...DB_FIELDS, ...LATER_TIME, event: 'finished', status: 0 }),
  createApprovalEvent(2, { ...DB_FIELDS, ...LATER_TIME, event: 'verified', verdict: 'verified' }),
  { event: 'mcp-call', client: 'editor', tool: 'read_screen', outcome: 'ok', ...LATER_TIME },
]);
const HEAD = `8:${JSON.parse(LINES[7]).hash}`;

const runAudit = (args, lines = LINES) =>
  runOpspilot(['audit', ...args], { home: createTempDirectory({ 'audit.jsonl': joinLines(lines) }) });

test('list shows a row for each entry, and --json the stored lines', () => {
  const rows = runAudit(['list']).stdout.trimEnd().split('\n');
  expect(rows).toHaveLength(9);
  expect(rows[2]).toMatch(/model-request +127.0.0.1:11434 +qwen3:8b · 912 bytes · 2 redacted$/);
  expect(rows[6]).toMatch(/^ +6 +2026-03-02T08:00:00Z +finished +high +deploy@db-01 +rm -r \/var\/lib\/old · exit 0$/);
  expect(runAudit(['list', '--json', '--host', 'db-01', '--event', 'approved']).stdout).toBe(`${LINES[4]}\n`);
});

test.each([
  [{ host: 'WEB' }, [1, 3, 4]],
  [{ host: 'db-*' }, [5, 6, 7]],
  [{ host: 'db.01' }, []],
  [{ tier: 'low' }, [3, 4]],
  [{ proposer: 'model', until: '2026-03-01T12:00Z' }, [3, 4, 5]],
  [{ proposer: 'editor' }, [8]],
  [{ since: '90m' }, [6, 7, 8]],
])('the filter %j', (filter, expectedSequences) => {
  const entries = LINES.map((line) => JSON.parse(line)).filter(
    createEntryMatcher(filter, Date.parse('2026-03-02T09:00Z')),
  );
  expect(entries.map((entry) => entry.sequence)).toEqual(expectedSequences);
});

test('a time is local unless it names a zone, and a bare date covers its day', () => {
  expect(parseTime('2026-03-01 14:30', 0, 'start')).toBe(new Date(2026, 2, 1, 14, 30).getTime());
  expect(parseTime('2026-03-01', 0, 'start')).toBe(new Date(2026, 2, 1).getTime());
  expect(parseTime('2026-03-01', 0, 'end')).toBe(new Date(2026, 2, 2).getTime() - 1);
  expect(parseTime('2026-03-01T14:30:05+02:00', 0, 'end')).toBe(Date.UTC(2026, 2, 1, 12, 30, 5, 999));
  for (const text of ['', '5', '03/01/2026', '2026-02-30', '2026-13-01', '2026-03-01 25:00']) {
    expect(() => parseTime(text, 0, 'start')).toThrow('is not a time');
  }
});

test('bad usage exits 2 and names the cause', () => {
  for (const [args, cause] of [
    [['list', '--since', 'lately'], 'is not a time'],
    [['list', '--event', 'aproved'], 'Allowed choices'],
    [['show', '99'], 'no entry 99'],
    [['verify', '--head', ''], 'is not a checkpoint'],
    [['verify', 'missing.jsonl'], 'missing.jsonl: no such file'],
    [['verify', '.'], 'is a directory'],
  ]) {
    expect(runAudit(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
  }
});

test('reports a UTF-16 copy as an encoding error, not as tampering', () => {
  const home = createTempDirectory({ copy: Buffer.from(`\ufeff${joinLines(LINES)}`, 'utf16le') });
  expect(runOpspilot(['audit', 'verify', 'copy'], { home })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('is UTF-16'),
  });
});

test('with no log, verify reports no entries, and fails against a checkpoint', () => {
  expect(runOpspilot(['audit', 'verify'])).toMatchObject({ status: 0, stdout: 'The audit log has no entries.\n' });
  expect(runOpspilot(['audit', 'verify', '--head', HEAD]).status).toBe(1);
});

test('show prints every member', () => {
  expect(runAudit(['show', '5']).stdout).toMatch(/^target\.host +db-01$.*^reason +the disk is full$/ms);
});

test('verify reports the first error, and --head detects truncation', () => {
  expect(runAudit(['head']).stdout).toBe(`${HEAD}\n`);
  expect(runAudit(['verify', '--head', HEAD])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('8 entries'),
  });
  const edited = runAudit(['verify'], LINES.with(4, LINES[4].replace('high', 'low')));
  expect(edited).toMatchObject({ status: 1, stdout: expect.stringMatching(/^Entry 5 was edited \(.*line 5\)/) });
  const truncated = runAudit(['verify', '--json', '--head', HEAD], LINES.slice(0, 6));
  expect([truncated.status, JSON.parse(truncated.stdout)]).toMatchObject([
    1,
    { ok: false, fault: { kind: 'removed', entry: 7 } },
  ]);
});

test('verify reports a torn line, and export omits only that line', () => {
  const home = createTempDirectory({ 'audit.jsonl': `${joinLines(LINES)}{"version":1,"seq` });
  expect(runOpspilot(['audit', 'verify'], { home })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('line 9 is torn'),
  });
  const { stdout } = runOpspilot(['audit', 'export'], { home });
  expect(stdout).toBe(joinLines(LINES));
  writeFileSync(join(home, 'copy.jsonl'), stdout);
  expect(runOpspilot(['audit', 'verify', '--head', HEAD, 'copy.jsonl'], { home }).status).toBe(0);
});

test('list reports a corrupt line and continues', () => {
  const result = runAudit(['list', '--json'], LINES.toSpliced(2, 0, 'a note'));
  expect(result).toMatchObject({
    status: 1,
    stdout: joinLines(LINES),
    stderr: expect.stringContaining('line 3 is not an entry'),
  });
});

test('logged text cannot inject escape sequences or forge a row', () => {
  const text = 'ls\x1b]0;title\x07\x9b2J\u202e\r\n     9  forged';
  const [line] = buildChainLines([
    createApprovalEvent(1, { command: text, reason: text, target: { ...TARGET, host: text } }),
  ]);
  const lines = [line.replaceAll('\\u009b', '\x9b')];
  for (const args of [['list'], ['list', '--json'], ['show', '1'], ['export', '--format', 'csv'], ['report']]) {
    const { stdout } = runAudit(args, lines);
    expect(stdout).toContain('forged');
    expect(stdout).not.toMatch(/[\x07\x1b\x9b\u202e]|\r\n +9/);
    if (args[0] === 'list') expect(stdout).not.toMatch(/^ +9/m);
  }
});

test('CSV export escapes spreadsheet formulas', () => {
  const commands = ['=1+1', '+1', '-rf', '@SUM(A1)', ' =1', '\t=1', '＝1', "'a'"];
  const lines = buildChainLines(
    [...commands, 'echo "a,b"\nls;=1\n@b'].map((command) => createApprovalEvent(1, { command })),
  );
  const { stdout } = runAudit(['export', '--format', 'csv'], lines);
  for (const command of commands) expect(stdout).toContain(`,"'${command}",`);
  expect(stdout).toContain(`,"echo ""a,b""\nls;'=1\n'@b",`);
  expect(stdout.split('\r\n')).toHaveLength(11);
});

test('a report contains complete proposals and the head checkpoint', () => {
  const { stdout, status } = runAudit(['report', '--since', '2026-03-02T00:00Z']);
  expect(status).toBe(0);
  for (const part of [
    HEAD,
    'deploy@db-01:/srv',
    'reason `the disk is full`',
    'finished: exit 0',
    'not a session recording',
  ]) {
    expect(stdout).toContain(part);
  }
  expect(stdout).not.toContain('nginx');
  expect(JSON.parse(runAudit(['report', '--json']).stdout).proposals.map((entries) => entries.length)).toEqual([2, 3]);
  expect(runAudit(['report'], LINES.toSpliced(3, 1))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('broken at entry 4'),
  });
});

test('a report escapes Markdown and HTML in logged text', () => {
  const text = '`` ![a](b) <img>\n```\n# heading\n[a](b) `';
  const lines = buildChainLines([
    createApprovalEvent(1, { command: text, reason: text, target: { ...TARGET, directory: text } }),
  ]);
  const html = marked.parse(runAudit(['report'], lines).stdout);
  expect(html).toContain('# heading');
  expect(html).not.toMatch(/<img|<a |<h1>heading/);
});

test('--follow lists each entry once, from before the log exists and across rotations', async () => {
  const home = createTempDirectory();
  const child = spawn(process.execPath, [OPSPILOT_PATH, 'audit', 'list', '--follow'], { env: { OPSPILOT_HOME: home } });
  onTestFinished(() => child.kill());
  const rows = createInterface(child.stdout)[Symbol.asyncIterator]();
  await rows.next();
  const chainWriter = new ChainWriter(home, 800);
  let sequence = 0;
  for (const burstSize of [1, 1, 7, 1]) {
    for (let index = 0; index < burstSize; index++)
      await chainWriter.appendEntry(stampEvent(createApprovalEvent(index)));
    for (let index = 0; index < burstSize; index++)
      expect(Number.parseInt((await rows.next()).value, 10)).toBe(++sequence);
  }
  await chainWriter.pendingMaintenance;
});
