// The socket paths of running instances. MCP clients strip the environment, so TMPDIR and XDG_RUNTIME_DIR are not used.
import { createHash } from 'node:crypto';
import { lstat, mkdir, readdir } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { getAppDirectories } from '../config/directories.ts';
import { getErrorCode } from '../config/error.ts';

/** macOS limits a socket path to 103 bytes and silently truncates a longer one. The file name needs 21 bytes. */
const MAX_DIRECTORY_PATH_BYTES = 82;

const computeShortHash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

function getSocketDirectory(): string {
  const defaultDirectory = join(getAppDirectories().state, 'run');
  return Buffer.byteLength(defaultDirectory) <= MAX_DIRECTORY_PATH_BYTES
    ? defaultDirectory
    : `/tmp/opspilot-${process.getuid?.()}-${computeShortHash(defaultDirectory)}`;
}

async function assertPrivateDirectory(directory: string): Promise<void> {
  const stats = await lstat(directory);
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return;
  throw new Error(`${directory} must be a directory of your own with mode 700. Assistants cannot attach until it is.`);
}

/** `instanceId` is the six-digit prefix of the instance's session and proposal ids. */
export async function createSocketPath(instanceId: number): Promise<string> {
  const directory = getSocketDirectory();
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await assertPrivateDirectory(directory);
  return join(directory, `${computeShortHash(hostname())}-${instanceId}.sock`);
}

/** `isOwnHost` is false for a socket created by another machine that shares the home directory. */
export async function listSockets(): Promise<{ instanceId: string; path: string; isOwnHost: boolean }[]> {
  const directory = getSocketDirectory();
  try {
    await assertPrivateDirectory(directory);
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return [];
    throw error;
  }
  return (await readdir(directory)).flatMap((fileName) => {
    const [, hostHash, instanceId] = /^(\w{8})-(\d{6})\.sock$/.exec(fileName) ?? [];
    return instanceId
      ? [{ instanceId, path: join(directory, fileName), isOwnHost: hostHash === computeShortHash(hostname()) }]
      : [];
  });
}
