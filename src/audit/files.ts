import { readdir } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { getErrorCode } from '../config/error.ts';
import type { Checkpoint } from './format.ts';

export const getActiveLogPath = (directory: string): string => join(directory, 'audit.jsonl');

/** A rotated file is named after its last entry, so names sort in chain order and never collide. */
export function getArchivePath(directory: string, lastEntry: Checkpoint): string {
  return join(directory, `audit-${String(lastEntry.sequence).padStart(12, '0')}-${lastEntry.hash.slice(0, 8)}.jsonl`);
}

/** Returns the paths of the rotated files, oldest first. */
export async function listArchivePaths(directory: string): Promise<string[]> {
  const names = (await ignoreErrorCode('ENOENT', readdir(directory))) ?? [];
  return names
    .filter((name) => /^audit-\d{12}-[0-9a-f]{8}\.jsonl$/.test(name))
    .sort()
    .map((name) => join(directory, name));
}

/** Node 20 has no error code for EDQUOT, so it is detected by errno. */
export function isDiskFullError(error: unknown): boolean {
  return getErrorCode(error) === 'ENOSPC' || (error as NodeJS.ErrnoException).errno === -constants.errno.EDQUOT;
}

/** Resolves to the result of `operation`, or to undefined if it fails with `code`. */
export function ignoreErrorCode<T>(code: 'ENOENT' | 'EEXIST', operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((error) => {
    if (getErrorCode(error) !== code) throw error;
    return undefined;
  });
}

/** Resolves to true if `operation` succeeds, and to false if it fails with `code`. */
export async function tryIgnoringErrorCode(code: 'ENOENT' | 'EEXIST', operation: Promise<unknown>): Promise<boolean> {
  return (
    (await ignoreErrorCode(
      code,
      operation.then(() => true),
    )) ?? false
  );
}
