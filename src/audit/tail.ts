import { type FileHandle, open } from 'node:fs/promises';
import { getActiveLogPath, ignoreErrorCode, listArchivePaths } from './files.ts';
import { type Checkpoint, GENESIS_CHECKPOINT, parseChainLink, TORN_LINE_SUFFIX, updateTornDigest } from './format.ts';
import { decodeLine } from './line-reader.ts';

/** The state of the end of a log file, which a writer needs in order to append. */
export interface LogTail {
  inode: bigint;
  size: number;
  head: Checkpoint;
  /** The text to write before the next entry, so that it starts on a new line. */
  lineTerminator: string;
  /** The digest of the torn lines after `head`, once they are terminated. */
  tornDigest?: string;
}

/** Nearly always contains the last entry. Otherwise the window grows until it does. */
const INITIAL_WINDOW_BYTES = 4096;

export async function readBytesAt(file: FileHandle, offset: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}

async function readFileTail(file: FileHandle): Promise<LogTail> {
  const stats = await file.stat({ bigint: true });
  const size = Number(stats.size);
  for (let windowBytes = INITIAL_WINDOW_BYTES; ; windowBytes *= 4) {
    const start = Math.max(0, size - windowBytes);
    const lines = (await readBytesAt(file, start, size - start)).toString('utf8').split('\n').map(decodeLine);
    if (start > 0) lines.shift();
    const headIndex = lines.findLastIndex(parseChainLink);
    if (headIndex < 0 && start > 0) continue;

    const head = parseChainLink(lines[headIndex] ?? '') ?? GENESIS_CHECKPOINT;
    const linesAfterHead = lines.slice(headIndex + 1);
    const unterminatedLine = linesAfterHead.pop();
    const tornSuffix = unterminatedLine && !unterminatedLine.endsWith(TORN_LINE_SUFFIX) ? TORN_LINE_SUFFIX : '';
    const tornLines = [...linesAfterHead, (unterminatedLine ?? '') + tornSuffix].filter((line) =>
      line.endsWith(TORN_LINE_SUFFIX),
    );
    const lineTerminator = unterminatedLine === '' ? '' : `${tornSuffix}\n`;
    return {
      inode: stats.ino,
      size,
      head,
      lineTerminator,
      tornDigest: tornLines.reduce<string | undefined>(updateTornDigest, undefined),
    };
  }
}

async function readFileHead(path: string): Promise<Checkpoint> {
  const file = await ignoreErrorCode('ENOENT', open(path));
  return file ? (await readFileTail(file).finally(() => file.close())).head : GENESIS_CHECKPOINT;
}

async function readArchivedHead(directory: string): Promise<Checkpoint> {
  const newestArchive = (await listArchivePaths(directory)).at(-1);
  return newestArchive ? readFileHead(newestArchive) : GENESIS_CHECKPOINT;
}

/** Reads the tail of the active `file`. If it has no entry yet, `head` comes from the newest rotated file. */
export async function readTail(directory: string, file: FileHandle): Promise<LogTail> {
  const tail = await readFileTail(file);
  return tail.head === GENESIS_CHECKPOINT ? { ...tail, head: await readArchivedHead(directory) } : tail;
}

/** The last entry of the chain, if there is one. */
export async function readHead(directory: string): Promise<Checkpoint | undefined> {
  const activeHead = await readFileHead(getActiveLogPath(directory));
  const head = activeHead === GENESIS_CHECKPOINT ? await readArchivedHead(directory) : activeHead;
  return head === GENESIS_CHECKPOINT ? undefined : head;
}
