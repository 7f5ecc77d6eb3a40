import { randomUUID } from 'node:crypto';
import { userInfo } from 'node:os';
import { getAppDirectories } from '../config/directories.ts';
import { getErrorCode, getErrorMessage } from '../config/error.ts';
import { ChainWriter } from './chain-writer.ts';
import type { AuditEvent } from './event.ts';
import { getActiveLogPath, isDiskFullError } from './files.ts';
import { formatCheckpoint } from './format.ts';
import { AuditForwarder, type LogCollector } from './forwarder.ts';
import { readHead } from './tail.ts';

export interface AuditLog {
  /**
   * Resolves once the entry is durable, or rejects within two seconds with the cause. Entries keep their order, and one
   * that timed out is still written if the disk recovers.
   */
  append(event: AuditEvent): Promise<void>;
  /** The checkpoint of the chain, after every append made so far. */
  readHeadCheckpoint(): Promise<string | undefined>;
  /** Waits up to two seconds for queued entries. */
  close(): Promise<void>;
}

export interface AuditConfig {
  settings: { audit: { forward: LogCollector | 'off' } };
  system: { auditForward?: LogCollector | 'off' };
}

/** Slightly under two seconds, so that `append` meets its deadline even if the timer fires late. */
const WRITE_TIMEOUT_MS = 1900;

/** Bounds memory while the disk hangs. */
const MAX_QUEUED_ENTRIES = 10_000;

const ERROR_CODE_MESSAGES: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'the operation is not permitted',
  EROFS: 'the file system is read-only',
  EISDIR: 'it is a directory',
  ENOTDIR: 'a component of its path is not a directory',
  EFBIG: 'the file size limit is reached',
  EIO: 'the disk reported an I/O error',
};

function describeWriteError(error: unknown): string {
  if (isDiskFullError(error)) return 'the disk is full and no reserve is left';
  return ERROR_CODE_MESSAGES[getErrorCode(error) ?? ''] ?? getErrorMessage(error);
}

function awaitWithTimeout<T>(promise: Promise<T>, createTimeoutError: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(createTimeoutError()), WRITE_TIMEOUT_MS);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function getLocalUsername(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no passwd entry.
    return `uid ${process.getuid?.()}`;
  }
}

/** Accesses no file until the first append. */
export function openAuditLog({ settings, system }: AuditConfig, directory = getAppDirectories().state): AuditLog {
  const requiredCollector = system.auditForward === 'off' ? undefined : system.auditForward;
  const collector = requiredCollector ?? settings.audit.forward;
  const forwarder = collector === 'off' ? undefined : new AuditForwarder(collector);
  const chainWriter = new ChainWriter(directory);
  const user = getLocalUsername();
  const run = randomUUID().slice(-12);
  let writeQueue: Promise<unknown> = Promise.resolve();
  let lastForward: Promise<unknown> = writeQueue;
  let queuedCount = 0;

  // The cause precedes the path, because a narrow card may truncate the message.
  const createWriteError = (cause: string) =>
    new Error(`Cannot write the audit log: ${cause} (${getActiveLogPath(directory)}).`);
  const createForwardError = (cause: string) =>
    new Error(`Cannot forward the audit log to ${collector}, as system policy requires: ${cause}.`);
  const createWriteTimeoutError = () => createWriteError('the disk did not answer within two seconds');

  return {
    async append(event) {
      if (queuedCount >= MAX_QUEUED_ENTRIES)
        throw createWriteError(`the write queue has reached its limit of ${MAX_QUEUED_ENTRIES} entries`);
      const stampedEvent = { time: new Date().toISOString(), user, run, ...event };
      let createTimeoutError = createWriteTimeoutError;
      queuedCount++;
      const pendingWrite = writeQueue.then(() => chainWriter.appendEntry(stampedEvent)).finally(() => queuedCount--);
      writeQueue = pendingWrite.catch(() => {});
      const pendingRecord = pendingWrite.then(
        async (line) => {
          if (!forwarder) return;
          createTimeoutError = () => createForwardError('no answer within two seconds');
          const pendingForward = forwarder.sendLine(line);
          lastForward = pendingForward.catch(() => {});
          if (requiredCollector)
            await pendingForward.catch((error: Error) => Promise.reject(createForwardError(error.message)));
        },
        (error) => Promise.reject(createWriteError(describeWriteError(error))),
      );
      return awaitWithTimeout(pendingRecord, () => createTimeoutError());
    },

    async readHeadCheckpoint() {
      const head = await awaitWithTimeout(
        writeQueue.then(() => readHead(directory)),
        createWriteTimeoutError,
      );
      return head && formatCheckpoint(head);
    },

    async close() {
      const pendingFlush = writeQueue.then(() => chainWriter.pendingMaintenance).then(() => lastForward);
      await awaitWithTimeout(pendingFlush, createWriteTimeoutError).catch(() => {});
      forwarder?.close();
    },
  };
}
