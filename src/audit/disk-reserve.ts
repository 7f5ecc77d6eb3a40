// Disk space reserved for logging on a full disk. Freeing space rarely helps: the process that filled the disk takes
// it, and if root filled the disk, other users cannot allocate it. The reserve is therefore overwritten in place, and
// released only as a last resort.
import { execFile } from 'node:child_process';
import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { readdir, rename, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ignoreErrorCode, isDiskFullError, tryIgnoringErrorCode } from './files.ts';

/** Each half of the reserve holds about 3,000 entries. */
const RESERVE_BYTES = 2 << 20;
const SPARE_FILE_BYTES = 32 << 10;
const SPARE_FILE_COUNT = RESERVE_BYTES / SPARE_FILE_BYTES;

/** This many spare files are never released, because each concurrent append needs one. */
const MIN_SPARE_FILES = 4;

/** Enough for a large entry, but an append that cannot succeed does not exhaust the reserve. */
const MAX_RELEASES_PER_APPEND = 8;

/** The reserve is not refilled when free space is below this value. */
const MIN_FREE_BYTES = 3 * RESERVE_BYTES;

/** A temporary file that one process owns. */
export interface TempFile {
  path: string;
  /** The file's path in the pool of spare files, if it was taken from the pool. */
  sparePath?: string;
}

async function listSpareFiles(workDirectory: string): Promise<string[]> {
  return (await readdir(workDirectory))
    .filter((name) => name.startsWith('spare-'))
    .map((name) => join(workDirectory, name));
}

export async function hasFreeSpace(directory: string): Promise<boolean> {
  const { bavail, bsize } = await statfs(directory);
  return bavail * bsize >= MIN_FREE_BYTES;
}

/** Takes a spare file for exclusive use, or returns a path for a new file if the pool is empty. */
export async function acquireTempFile(workDirectory: string): Promise<TempFile> {
  const path = join(workDirectory, `draft-${randomUUID()}`);
  const sparePaths = await listSpareFiles(workDirectory);
  while (sparePaths.length > 0) {
    const [sparePath = ''] = sparePaths.splice(randomInt(sparePaths.length), 1);
    if (await tryIgnoringErrorCode('ENOENT', rename(sparePath, path))) return { path, sparePath };
  }
  return { path };
}

export async function releaseTempFile({ path, sparePath }: TempFile): Promise<void> {
  await (sparePath ? ignoreErrorCode('ENOENT', rename(path, sparePath)) : rm(path, { force: true }));
}

/** Limits the number of spare files that one append may release. */
export class ReserveBudget {
  private remainingReleases = MAX_RELEASES_PER_APPEND;

  constructor(private readonly workDirectory: string) {}

  /** Runs the idempotent `operation`. After each disk-full error, deletes one spare file and retries. */
  async retryOnDiskFull<T>(operation: () => Promise<T>): Promise<T> {
    try {
      return await operation();
    } catch (error) {
      if (!isDiskFullError(error) || this.remainingReleases-- <= 0) throw error;
      const sparePath = (await listSpareFiles(this.workDirectory))[MIN_SPARE_FILES];
      if (!sparePath) throw error;
      await rm(sparePath, { force: true });
      return this.retryOnDiskFull(operation);
    }
  }
}

/** Restores the pool of spare files, and the blocks allocated beyond the end of the log. */
export async function refillReserve(workDirectory: string, logPath: string): Promise<void> {
  if (!(await hasFreeSpace(workDirectory))) return;
  const { size, blocks } = await stat(logPath);
  if (process.platform === 'linux' && blocks * 512 - size < RESERVE_BYTES / 2) {
    // Node has no fallocate(2). Where the program or the file system lacks it, the spare files are the whole reserve.
    const rangeArgs = ['--offset', `${size}`, '--length', `${RESERVE_BYTES}`];
    await promisify(execFile)('fallocate', ['--keep-size', ...rangeArgs, logPath]).catch(() => {});
  }
  while ((await listSpareFiles(workDirectory)).length < SPARE_FILE_COUNT) {
    const id = randomUUID();
    const tempFile = { path: join(workDirectory, `draft-${id}`), sparePath: join(workDirectory, `spare-${id}`) };
    // Random content, because a compressing file system would not allocate blocks for zeros.
    await writeFile(tempFile.path, randomBytes(SPARE_FILE_BYTES), { mode: 0o600 });
    await releaseTempFile(tempFile);
  }
}
