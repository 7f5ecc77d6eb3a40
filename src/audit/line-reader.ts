import { type FileHandle, open, stat } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { getActiveLogPath, ignoreErrorCode, listArchivePaths } from './files.ts';
import { MAX_LINE_BYTES } from './format.ts';

/** Consecutive lines of one file. Batched because a promise per line would cost more than hashing the line. */
export interface LineBatch {
  path: string;
  /** The line number of `lines[0]`. */
  firstLineNumber: number;
  lines: string[];
  /** The file ends in this line, without a newline. */
  isUnterminated?: true;
}

const CHUNK_BYTES = 1 << 18;

/** Polling also works on network file systems, and a delay of this length is barely noticeable. */
const FOLLOW_POLL_INTERVAL_MS = 200;

/** How an entry starts after Windows PowerShell's `>`, when read as UTF-8. */
const UTF_16_ENTRY_PATTERN = /^\ufffd{0,2}\0?\{\0"\0v/;

/** Strips a byte order mark and a carriage return, so that a copy made on Windows has the same canonical form. */
export function decodeLine(line: string): string {
  return line.slice(line.startsWith('\ufeff') ? 1 : 0, line.endsWith('\r') ? -1 : undefined);
}

/** Reads to the end of `file`, then continues for as long as `waitForGrowth` resolves to true. */
async function* readLineBatches(
  file: FileHandle,
  path: string,
  waitForGrowth?: () => Promise<boolean>,
): AsyncGenerator<LineBatch> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const decoder = new StringDecoder();
  let firstLineNumber = 1;
  let partialLine = '';
  for (let pollForGrowth = waitForGrowth; ; ) {
    const { bytesRead } = await file.read(buffer, 0, CHUNK_BYTES, null);
    if (bytesRead === 0) {
      if (!pollForGrowth) break;
      if (!(await pollForGrowth())) pollForGrowth = undefined;
      continue;
    }
    const lines = decoder.write(buffer.subarray(0, bytesRead)).split('\n');
    // Discard the start of a line that exceeds MAX_LINE_BYTES. It remains a single invalid line.
    lines[0] = partialLine.length > MAX_LINE_BYTES + 2 ? `\0${lines[0]}` : partialLine + lines[0];
    partialLine = lines.pop() ?? '';
    yield { path, firstLineNumber, lines: lines.map(decodeLine) };
    firstLineNumber += lines.length;
  }
  partialLine += decoder.end();
  if (partialLine) yield { path, firstLineNumber, lines: [decodeLine(partialLine)], isUnterminated: true };
}

/** Reads user-supplied `paths`. A missing file, a directory or UTF-16 text throws, and is not reported as tampering. */
export async function* readLogCopies(paths: readonly string[]): AsyncGenerator<LineBatch> {
  for (const path of paths) {
    const stats = await ignoreErrorCode('ENOENT', stat(path));
    if (!stats) throw new Error(`${path}: no such file.`);
    if (stats.isDirectory()) throw new Error(`${path} is a directory. Give the log's files, oldest first.`);
    for await (const batch of readLogFiles([path])) {
      if (batch.firstLineNumber === 1 && UTF_16_ENTRY_PATTERN.test(batch.lines[0] ?? ''))
        throw new Error(`${path} is UTF-16. Save it as UTF-8.`);
      yield batch;
    }
  }
}

export async function* readLogFiles(paths: readonly string[]): AsyncGenerator<LineBatch> {
  for (const path of paths) {
    const file = await open(path);
    try {
      yield* readLineBatches(file, path);
    } finally {
      await file.close();
    }
  }
}

/** Reads the whole chain in order, tolerating concurrent appends and rotation. With `follow`, never returns. */
export async function* readChain(directory: string, follow = false): AsyncGenerator<LineBatch> {
  const path = getActiveLogPath(directory);
  const getInode = async (name: string) => (await ignoreErrorCode('ENOENT', stat(name, { bigint: true })))?.ino;
  const visitedArchives = new Set<string>();
  let lastReadInode: bigint | undefined;
  do {
    // Opened before the listing, so that a rotation in between leaves no gap.
    const file = await ignoreErrorCode('ENOENT', open(path));
    try {
      const activeInode = (await file?.stat({ bigint: true }))?.ino;
      for (const archivePath of await listArchivePaths(directory)) {
        if (visitedArchives.has(archivePath)) continue;
        const inode = await getInode(archivePath);
        if (inode === activeInode) break;
        visitedArchives.add(archivePath);
        if (inode !== lastReadInode) yield* readLogFiles([archivePath]);
        lastReadInode = inode;
      }
      const pollIsActive = () =>
        sleep(FOLLOW_POLL_INTERVAL_MS).then(async () => (await getInode(path)) === activeInode);
      if (file) {
        yield* readLineBatches(file, path, follow ? pollIsActive : undefined);
        lastReadInode = activeInode;
      } else if (follow) await sleep(FOLLOW_POLL_INTERVAL_MS);
    } finally {
      await file?.close();
    }
  } while (follow);
}
