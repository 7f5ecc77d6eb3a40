import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll } from 'vitest';
import { GENESIS_CHECKPOINT, parseChainLink, serializeHashedEntry } from '../../src/audit/format.ts';
import { readChain } from '../../src/audit/line-reader.ts';
import { verifyAuditChain } from '../../src/audit/verify.ts';
import { stampEvent } from './events.ts';

export const verifyDirectory = (directory, checkpoints) => verifyAuditChain(readChain(directory), checkpoints);

/** Returns the lines of a valid chain of `events`. */
export function buildChainLines(events, head = GENESIS_CHECKPOINT) {
  return events.map((event) => {
    const line = serializeHashedEntry(stampEvent(event), head);
    head = parseChainLink(line);
    return line;
  });
}

export const joinLines = (lines) => lines.map((line) => `${line}\n`).join('');

/** Returns every entry in `directory`, without using the reader under test. */
export function readStoredEntries(directory) {
  return readdirSync(directory)
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .flatMap((name) => readFileSync(join(directory, name), 'utf8').split('\n').filter(Boolean))
    .filter((line) => !line.endsWith('<torn>'))
    .map((line) => JSON.parse(line));
}

/** Bundles writer.ts for the calling test file. The result's `path` is set before the first test. */
export function useWriter() {
  const directoryPrefix = join(tmpdir(), 'op-writer-');
  const writer = { path: '' };
  beforeAll(() => {
    writer.path = join(mkdtempSync(directoryPrefix), 'writer.cjs');
    const entryPoints = [fileURLToPath(new URL('writer.ts', import.meta.url))];
    buildSync({ entryPoints, outfile: writer.path, bundle: true, platform: 'node', loader: { '.yaml': 'text' } });
  });
  afterAll(() => rmSync(join(writer.path, '..'), { recursive: true }));
  return writer;
}

/** Runs `script` in new mount and network namespaces. Its `write` function runs `writer` on $LOG. */
export function runInNamespace(script, writer, directory) {
  const prelude = `set -e; write() { "${process.execPath}" "${writer.path}" "$LOG" "$@"; }`;
  return spawnSync('unshare', ['--map-root-user', '--mount', '--net', 'sh', '-c', `${prelude}\n${script}`], {
    cwd: directory,
    encoding: 'utf8',
    env: { PATH: process.env.PATH, LOG: join(directory, 'log') },
  });
}
