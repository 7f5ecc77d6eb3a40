// Direct file readers for the local machine and for SFTP. The wrong reader would return another machine's file.
import { constants } from 'node:fs';
import { open, realpath, stat } from 'node:fs/promises';
import { hostname, userInfo } from 'node:os';
import { buffer } from 'node:stream/consumers';
import type { Config } from '../config/config.ts';
import { getErrorCode, getErrorMessage } from '../config/error.ts';
import { LOCAL_CONNECTION } from '../config/local-connection-name.ts';
import { findEntryByName } from '../config/names.ts';
import type { SessionTarget } from '../session/target.ts';
import type { RemoteFileReader } from '../session/transports/ssh/client.ts';
import type { TabSession } from './tab-session.ts';

/** Several times what a model is given of it. A longer file is refused whole, since a cut could split a secret. */
export const MAX_FILE_KIB = 256;
const MAX_FILE_BYTES = MAX_FILE_KIB * 1024;

export interface FileReader {
  /** Follows the links in `path` without opening it. */
  resolvePath(path: string): Promise<{ realPath: string; hasHardLinks?: boolean }>;
  /** Throws if `realPath` now leads to another file, because a part of it was replaced by a link. */
  readFile(realPath: string): Promise<Buffer>;
  tryResolvePath?(path: string): Promise<string>;
}

const READ_ERROR_MESSAGES: [RegExp, string][] = [
  [/^(ENOENT|ENOTDIR)|no such file/i, 'There is no such file.'],
  [/^(EACCES|EPERM)|permission denied/i, 'Permission is denied.'],
  [/^ENXIO|not a regular file/, 'It is not a regular file.'],
  [/larger than/, `It is larger than the limit of ${MAX_FILE_KIB} KiB. Use a command such as tail or grep.`],
];

/** The operating system's error messages contain the path, so they are replaced. */
function throwReadError(error: unknown): never {
  const cause = READ_ERROR_MESSAGES.find(([pattern]) =>
    pattern.test(getErrorCode(error) ?? getErrorMessage(error)),
  )?.[1];
  throw new Error(cause ?? `It cannot be read${getErrorCode(error) ? ` (${getErrorCode(error)})` : ''}.`);
}

async function readBytes(path: string): Promise<Buffer> {
  // A link put there since the check is not followed, and a named pipe does not hang.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    if (!(await file.stat()).isFile()) throw new Error('not a regular file');
    const bytes = await buffer(file.createReadStream({ end: MAX_FILE_BYTES, autoClose: false }));
    if (bytes.length > MAX_FILE_BYTES) throw new Error('larger than the limit');
    return bytes;
  } finally {
    await file.close();
  }
}

function requireSamePath(expected: string, actual: string): void {
  if (actual !== expected) throw new Error('The path has been replaced by a link since it was checked.');
}

const LOCAL_FILE_READER: FileReader = {
  async resolvePath(path) {
    const realPath = await realpath(path).catch(throwReadError);
    const stats = await stat(realPath).catch(throwReadError);
    return { realPath, hasHardLinks: stats.isFile() && stats.nlink > 1 };
  },
  async readFile(realPath) {
    const requireNoLink = async () => requireSamePath(realPath, await realpath(realPath).catch(throwReadError));
    await requireNoLink();
    const bytes = await readBytes(realPath).catch(throwReadError);
    await requireNoLink();
    return bytes;
  },
  tryResolvePath: async (path) => (path[0] === '/' ? realpath(path).catch(() => path) : path),
};

const createSftpReader = (readFile: RemoteFileReader): FileReader => ({
  resolvePath: (path) => readFile(path).catch(throwReadError),
  async readFile(realPath) {
    const file = await readFile(realPath, MAX_FILE_BYTES).catch(throwReadError);
    requireSamePath(realPath, file.realPath);
    return file.bytes;
  },
});

function getCurrentUsername(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no passwd entry.
    return undefined;
  }
}

/**
 * Only for the session's first shell: one inside it may be in a container that has the same user and host name. The
 * first to be identified can lie behind a hop or sudo too, so its user and host must be those that a reader gets.
 */
export async function findDirectReader(
  { session, connection }: TabSession,
  config: Config,
  target: SessionTarget,
): Promise<FileReader | undefined> {
  if (target.shell !== session.shellTracker.outermostTarget?.shell) return undefined;
  if (connection.connection === LOCAL_CONNECTION) {
    const own =
      connection.label === LOCAL_CONNECTION && target.host === hostname() && target.user === getCurrentUsername();
    return own ? LOCAL_FILE_READER : undefined;
  }
  const { readFile } = connection;
  const saved = findEntryByName(config.connections, connection.connection)?.[1];
  if (!readFile || saved?.type !== 'ssh' || target.user !== (saved.user ?? getCurrentUsername())) return undefined;
  const endpoint = await readFile('/proc/sys/kernel/hostname', 256).catch(() => undefined);
  return endpoint?.bytes.toString().trim() === target.host ? createSftpReader(readFile) : undefined;
}
