// npm run bench -- audit [ENTRIES]: verifying a long chain, and appending to it.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getActiveLogPath, getArchivePath } from '../src/audit/files.ts';
import { GENESIS_CHECKPOINT, parseChainLink, serializeHashedEntry } from '../src/audit/format.ts';
import { openAuditLog } from '../src/audit/log.ts';
import { createApprovalEvent, NO_FORWARDING, stampEvent } from '../test/audit/events.ts';

const ENTRY_COUNT = Number(process.argv[2] ?? 1_000_000);
const ENTRIES_PER_FILE = 60_000;
const APPEND_COUNT = 500;
const root = mkdtempSync(join(tmpdir(), 'op-bench-'));
const createEvent = (index: number) => createApprovalEvent(index, { reason: 'nginx holds a deleted log open' });

function writeLog(entryCount: number): string {
  const directory = join(root, `${entryCount}`);
  mkdirSync(directory);
  let head = GENESIS_CHECKPOINT;
  while (head.sequence < entryCount) {
    const lines = Array.from({ length: Math.min(ENTRIES_PER_FILE, entryCount - head.sequence) }, () => {
      const line = serializeHashedEntry(stampEvent(createEvent(head.sequence)), head);
      head = parseChainLink(line) ?? GENESIS_CHECKPOINT;
      return `${line}\n`;
    });
    writeFileSync(
      head.sequence < entryCount ? getArchivePath(directory, head) : getActiveLogPath(directory),
      lines.join(''),
      {
        flush: true,
      },
    );
  }
  return directory;
}

function timeProcess(program: string, args: string[], directory: string) {
  const start = performance.now();
  const result = spawnSync(program, args, {
    cwd: directory,
    env: { ...process.env, OPSPILOT_HOME: directory },
    encoding: 'utf8',
  });
  return { ...result, seconds: (performance.now() - start) / 1000 };
}

function measureVerify(entryCount: number, directory: string): void {
  const memoryReporter = 'data:text/javascript,process.on("exit",()=>console.error(process.memoryUsage.rss()))';
  const result = timeProcess(
    process.execPath,
    ['--import', memoryReporter, join(process.cwd(), 'bin/opspilot'), 'audit', 'verify', '--json'],
    directory,
  );
  if (result.status !== 0 || JSON.parse(result.stdout).entries !== entryCount)
    throw new Error(result.stdout + result.stderr);
  const baseline = timeProcess('sha256sum', readdirSync(directory), directory);
  const entriesPerSecond = Math.round(entryCount / result.seconds);
  console.log(
    `verify ${entryCount} entries: ${result.seconds.toFixed(2)} s, ${entriesPerSecond} a second, ` +
      `${(Number(result.stderr) / 2 ** 20).toFixed(0)} MiB resident, ${(result.seconds / baseline.seconds).toFixed(1)} times sha256sum`,
  );
  if (entryCount >= 1_000_000 && entriesPerSecond < 100_000) process.exitCode = 1;
}

/** Interleaves the three subjects, so that system noise affects them equally. */
async function measureAppend(fullLogDirectory: string): Promise<void> {
  const logs = [writeLog(0), fullLogDirectory].map((directory) => openAuditLog(NO_FORWARDING, directory));
  const plainFile = await open(join(root, 'plain'), 'a');
  const line = `${serializeHashedEntry(stampEvent(createEvent(0)), GENESIS_CHECKPOINT)}\n`;
  const subjects = [
    ...logs.map((log) => () => log.append(createEvent(0))),
    () => plainFile.write(line).then(() => plainFile.datasync()),
  ];
  const times = subjects.map((): number[] => []);
  for (let round = 0; round < APPEND_COUNT; round++) {
    for (const [index, subject] of subjects.entries()) {
      const start = performance.now();
      await subject();
      times[index].push(performance.now() - start);
    }
  }
  await Promise.all([plainFile, ...logs].map((handle) => handle.close()));
  const [emptyLogMs, fullLogMs, baselineMs] = times.map((samples) => samples.sort((a, b) => a - b)[APPEND_COUNT / 2]);
  console.log(
    `append, median: ${emptyLogMs.toFixed(2)} ms to an empty log, ${fullLogMs.toFixed(2)} ms after ${ENTRY_COUNT} entries ` +
      `(ratio ${(fullLogMs / emptyLogMs).toFixed(2)}); a bare write and fdatasync ${baselineMs.toFixed(2)} ms`,
  );
  if (fullLogMs / emptyLogMs > 1.5) process.exitCode = 1;
}

try {
  measureVerify(ENTRY_COUNT / 10, writeLog(ENTRY_COUNT / 10));
  const fullLogDirectory = writeLog(ENTRY_COUNT);
  measureVerify(ENTRY_COUNT, fullLogDirectory);
  await measureAppend(fullLogDirectory);
} finally {
  rmSync(root, { recursive: true });
}
