import { constants } from 'node:fs';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AppendTransaction, getWorkDirectory } from './append-transaction.ts';
import { hasFreeSpace, ReserveBudget, refillReserve } from './disk-reserve.ts';
import { getActiveLogPath, ignoreErrorCode } from './files.ts';
import { GENESIS_CHECKPOINT, type StampedAuditEvent, serializeHashedEntry } from './format.ts';
import { readTail } from './tail.ts';

/** About 50,000 entries, which an editor or `jq` still opens at once. */
const ROTATION_THRESHOLD_BYTES = 32 << 20;

/** Bytes appended between checks of the disk reserve: a small fraction of the reserve's size. */
const MAINTENANCE_INTERVAL_BYTES = 256 << 10;

/** No running process keeps a temporary file this long. A process that was suspended restarts its append. */
const STALE_TEMP_FILE_AGE_MS = 60_000;

/** Writers that retry immediately mostly duplicate work. The delay shrinks with each conflict to prevent starvation. */
const MAX_BACKOFF_MS = 60;

/** Appends to the shared hash chain for one process. Calls to `appendEntry` must not overlap. */
export class ChainWriter {
  private readonly workDirectory: string;
  private syncedInode?: bigint;
  private bytesSinceMaintenance = MAINTENANCE_INTERVAL_BYTES;
  /** Runs concurrently with appends, so that it never delays an approval. Never rejects. */
  pendingMaintenance: Promise<void> = Promise.resolve();

  constructor(
    private readonly directory: string,
    private readonly rotationThresholdBytes = ROTATION_THRESHOLD_BYTES,
  ) {
    this.workDirectory = getWorkDirectory(directory);
  }

  /** Resolves to the entry's line once it is on disk. */
  async appendEntry(event: StampedAuditEvent): Promise<string> {
    // A recursive mkdir reports every failure as ENOENT. A non-recursive one reports the cause, such as EROFS.
    await mkdir(this.workDirectory, { recursive: true, mode: 0o700 }).catch(() =>
      mkdir(this.workDirectory, { mode: 0o700 }),
    );
    const existingNames =
      this.bytesSinceMaintenance >= MAINTENANCE_INTERVAL_BYTES ? await readdir(this.workDirectory) : undefined;
    const reserveBudget = new ReserveBudget(this.workDirectory);
    let line = await this.tryAppendEntry(event, reserveBudget);
    for (let conflictCount = 1; !line; conflictCount++) {
      await sleep((Math.random() * MAX_BACKOFF_MS) / conflictCount);
      line = await this.tryAppendEntry(event, reserveBudget);
    }
    this.bytesSinceMaintenance += line.length;
    if (existingNames) {
      this.bytesSinceMaintenance = 0;
      // If maintenance fails, the reserve stays smaller until the next maintenance run.
      this.pendingMaintenance = this.pendingMaintenance.then(() => this.runMaintenance(existingNames)).catch(() => {});
    }
    return line;
  }

  /** Returns the written line, or undefined if a different change advanced the log. */
  private async tryAppendEntry(event: StampedAuditEvent, reserveBudget: ReserveBudget): Promise<string | undefined> {
    const file = await reserveBudget.retryOnDiskFull(() =>
      open(getActiveLogPath(this.directory), constants.O_RDWR | constants.O_CREAT, 0o600),
    );
    try {
      const tail = await readTail(this.directory, file);
      const transaction = new AppendTransaction(this.directory, file, tail, reserveBudget);
      // Rotation would abandon the preallocated blocks, and a torn line must stay with the entry that follows it.
      if (
        tail.size >= this.rotationThresholdBytes &&
        !tail.lineTerminator &&
        !tail.tornDigest &&
        tail.head !== GENESIS_CHECKPOINT &&
        (await hasFreeSpace(this.directory))
      ) {
        await transaction.rotateLog();
        return undefined;
      }
      const line = serializeHashedEntry(event, tail.head, tail.tornDigest);
      if (!(await transaction.writeText(`${tail.lineTerminator}${line}\n`))) return undefined;
      await file.datasync();
      if (this.syncedInode !== tail.inode) {
        await file.chmod(0o600);
        const directoryHandle = await open(this.directory);
        await directoryHandle.sync().finally(() => directoryHandle.close());
        if (this.syncedInode !== undefined) this.bytesSinceMaintenance = MAINTENANCE_INTERVAL_BYTES;
        this.syncedInode = tail.inode;
      }
      return line;
    } finally {
      await file.close();
    }
  }

  /** `existingNames` was listed before a successful append, so every claim in it is for an obsolete slot. */
  private async runMaintenance(existingNames: string[]): Promise<void> {
    for (const name of existingNames.filter((name) => !name.startsWith('spare-'))) {
      const path = join(this.workDirectory, name);
      const stats = await ignoreErrorCode('ENOENT', stat(path));
      if (stats && Date.now() - stats.ctimeMs > STALE_TEMP_FILE_AGE_MS) await rm(path, { force: true });
    }
    await refillReserve(this.workDirectory, getActiveLogPath(this.directory));
  }
}
