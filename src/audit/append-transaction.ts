// Lock-free protocol by which processes agree on the next change to the log. A lock would not do, because a suspended
// process would keep it.
//
// Each state of the log (its inode and its last entry) is a slot, and a slot never recurs. A writer serializes its
// whole change to a temporary file and hard-links that file to the slot's name, which claims the slot: the first link
// wins. Any process that finds a claim applies it, so no process waits for the claim's owner. Applying a claim is
// idempotent, however late: it writes the same bytes at the same offset, or renames a file that no longer exists.
//
// A claim is removed only after its slot is obsolete, and a late writer may then claim that slot again. A claim is
// therefore valid only if the slot is observed to be current after the claim was linked or read.
import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { access, type FileHandle, link, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { acquireTempFile, type ReserveBudget, releaseTempFile } from './disk-reserve.ts';
import { getActiveLogPath, getArchivePath, ignoreErrorCode, tryIgnoringErrorCode } from './files.ts';
import { type LogTail, readBytesAt, readTail } from './tail.ts';

/** Either text to write, or the name of an empty file that replaces the active one. */
type AuditLogChange = { offset: number; text: string } | { successor: string };

export const getWorkDirectory = (directory: string): string => join(directory, 'audit.work');

const getSlotName = ({ head, inode }: LogTail): string => `claim-${inode}-${head.hash}`;

export class AppendTransaction {
  private readonly workDirectory: string;

  constructor(
    private readonly directory: string,
    private readonly file: FileHandle,
    private readonly tail: LogTail,
    private readonly reserveBudget: ReserveBudget,
  ) {
    this.workDirectory = getWorkDirectory(directory);
  }

  /** Advances the log by one change. Returns true if that change wrote `text`. */
  async writeText(text: string): Promise<boolean> {
    const change = { offset: this.tail.size, text };
    return (
      (await this.commitChange(change)) ||
      (await readBytesAt(this.file, change.offset, text.length)).toString() === text
    );
  }

  /** Advances the log by one change, which is a rotation unless another writer claimed the slot first. */
  async rotateLog(): Promise<void> {
    const successor = `successor-${randomUUID()}`;
    await writeFile(join(this.workDirectory, successor), '', { mode: 0o600 });
    await this.commitChange({ successor });
    await rm(join(this.workDirectory, successor), { force: true });
  }

  /** Returns true if this process applied `change`. If false, another process may still have applied it. */
  private async commitChange(change: AuditLogChange): Promise<boolean> {
    const slot = getSlotName(this.tail);
    const tempFile = await this.reserveBudget.retryOnDiskFull(() => acquireTempFile(this.workDirectory));
    let ownsClaim = false;
    try {
      // Overwrite without O_TRUNC, because truncating would free the file's reserved blocks.
      const flag = constants.O_WRONLY | constants.O_CREAT;
      const content = `${JSON.stringify({ slot, change })}\n`;
      await this.reserveBudget.retryOnDiskFull(() => writeFile(tempFile.path, content, { flag, mode: 0o600 }));
      // A power failure can leave an invalid claim. Removing it would be a race, so every writer skips it.
      for (let attempt = 0; ; attempt++) {
        const claimPath = join(this.workDirectory, `${slot}-${attempt}`);
        const isLinked = await ignoreErrorCode(
          'ENOENT',
          this.reserveBudget.retryOnDiskFull(() => tryIgnoringErrorCode('EEXIST', link(tempFile.path, claimPath))),
        );
        // Maintenance removed the temporary file while this process was suspended.
        if (isLinked === undefined) return false;
        ownsClaim = isLinked;
        const claimedChange = ownsClaim ? change : await this.readClaim(claimPath, slot);
        const isSlotCurrent = await this.isCurrent();
        if (isSlotCurrent && !claimedChange) continue;
        if (isSlotCurrent && claimedChange)
          await this.reserveBudget.retryOnDiskFull(() => this.applyChange(claimedChange));
        await rm(claimPath, { force: true });
        const wasApplied = ownsClaim && isSlotCurrent;
        ownsClaim = false;
        return wasApplied;
      }
    } finally {
      // A temporary file that is still linked as the claim must not return to the pool and be overwritten.
      await releaseTempFile(ownsClaim ? { path: tempFile.path } : tempFile);
    }
  }

  private async readClaim(claimPath: string, slot: string): Promise<AuditLogChange | undefined> {
    const content = (await ignoreErrorCode('ENOENT', readFile(claimPath))) ?? Buffer.alloc(0);
    let parsedClaim: { slot: string; change: AuditLogChange };
    try {
      parsedClaim = JSON.parse(content.toString('latin1', 0, content.indexOf('\n')));
    } catch {
      return undefined;
    }
    return parsedClaim?.slot === slot && (await this.canApplyChange(parsedClaim.change))
      ? parsedClaim.change
      : undefined;
  }

  /** Whether `change` can be applied without leaving a gap or altering an existing byte of the log. */
  private async canApplyChange(change: AuditLogChange): Promise<boolean> {
    if ('successor' in change)
      return tryIgnoringErrorCode('ENOENT', access(join(this.workDirectory, change.successor)));
    if (change.offset > (await this.file.stat()).size) return false;
    return change.text.startsWith((await readBytesAt(this.file, change.offset, change.text.length)).toString());
  }

  private async isCurrent(): Promise<boolean> {
    const { head } = await readTail(this.directory, this.file);
    const activeStats = await ignoreErrorCode('ENOENT', stat(getActiveLogPath(this.directory), { bigint: true }));
    return head.hash === this.tail.head.hash && activeStats?.ino === this.tail.inode;
  }

  private async applyChange(change: AuditLogChange): Promise<void> {
    if ('successor' in change) {
      const activePath = getActiveLogPath(this.directory);
      await this.file.datasync();
      await ignoreErrorCode('EEXIST', link(activePath, getArchivePath(this.directory, this.tail.head)));
      await ignoreErrorCode('ENOENT', rename(join(this.workDirectory, change.successor), activePath));
      return;
    }
    for (let bytesWritten = 0; bytesWritten < change.text.length; ) {
      bytesWritten += (await this.file.write(change.text.slice(bytesWritten), change.offset + bytesWritten))
        .bytesWritten;
    }
  }
}
