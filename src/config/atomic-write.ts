import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorCode } from './error.ts';

/** An edit takes milliseconds. An older temporary file belongs to a suspended process or to another machine. */
const STALE_TEMP_FILE_AGE_MS = 5000;

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) === 'EPERM';
  }
}

/** Whether another writer has a temporary file with `prefix`. Removes those of writers that exited or stalled. */
async function hasConcurrentWriter(prefix: string, ownTempPath: string): Promise<boolean> {
  const directory = dirname(ownTempPath);
  let hasOtherWriter = false;
  for (const entry of await readdir(directory)) {
    if (!entry.startsWith(prefix) || entry === basename(ownTempPath)) continue;
    const [writerHostname, pid] = entry.slice(prefix.length).split('+');
    const tempPath = join(directory, entry);
    const ageMs = await stat(tempPath).then(
      (stats) => Math.abs(Date.now() - stats.mtimeMs),
      () => 0,
    );
    if (ageMs > STALE_TEMP_FILE_AGE_MS || (writerHostname === hostname() && !isProcessRunning(Number(pid))))
      await rm(tempPath, { force: true });
    else hasOtherWriter = true;
  }
  return hasOtherWriter;
}

async function tryRewriteFile(file: string, produceContent: () => string): Promise<boolean> {
  const prefix = `.${basename(file)}.draft+`;
  const tempPath = join(dirname(file), `${prefix}${hostname()}+${process.pid}+${randomUUID()}`);
  const handle = await open(tempPath, 'wx', 0o600);
  try {
    if (await hasConcurrentWriter(prefix, tempPath)) return false;
    await handle.writeFile(produceContent());
    await handle.sync();
    return await rename(tempPath, file).then(
      () => true,
      (error) => (getErrorCode(error) === 'ENOENT' ? false : Promise.reject(error)),
    );
  } finally {
    await handle.close();
    await rm(tempPath, { force: true });
  }
}

/**
 * Replaces `file` with the result of `produceContent`, excluding other opspilot processes. The temporary file is also
 * the lock: a writer proceeds only if no other exists, and a writer whose file was removed fails to rename it and
 * retries.
 */
export async function rewriteFileAtomically(file: string, produceContent: () => string): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  // Write to the target of a symbolic link, so that a link into a dotfiles checkout is preserved.
  const realPath = await realpath(file).catch(() => file);
  for (let attempt = 1; !(await tryRewriteFile(realPath, produceContent)); attempt++)
    await sleep(Math.random() * Math.min(attempt * 10, 200));
}
