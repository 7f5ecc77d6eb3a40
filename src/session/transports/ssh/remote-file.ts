import { promisify } from 'node:util';
import type { Client, SFTPWrapper } from 'ssh2';
import type { RemoteFile } from './messages.ts';

/** Not ssh2's read stream, whose late errors are uncaught and would end the session. */
async function readBytesUpToLimit(sftp: SFTPWrapper, path: string, limit: number): Promise<Buffer> {
  const handle = await new Promise<Buffer>((resolve, reject) =>
    sftp.open(path, 'r', (error, opened) => (error ? reject(error) : resolve(opened))),
  );
  const read = promisify(sftp.read.bind(sftp));
  const bytes = Buffer.alloc(limit);
  let filled = 0;
  while (filled < limit) {
    const count = await read(handle, bytes, filled, limit - filled, filled);
    if (!count) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

/** Reads over SFTP, as the user who logged in. A longer file is refused whole, since a cut could split a secret. */
export async function readRemoteFile(client: Client, path: string, maxBytes?: number): Promise<RemoteFile> {
  const sftp = await promisify(client.sftp.bind(client))();
  // The pending request receives the error too.
  sftp.on('error', () => {});
  try {
    const realPath = await promisify(sftp.realpath.bind(sftp))(path.replace(/^~(?=\/|$)/, '.'));
    if (maxBytes === undefined) return { realPath, bytes: new Uint8Array() };
    const stats = await promisify(sftp.stat.bind(sftp))(realPath);
    if (!stats.isFile()) throw new Error('not a regular file');
    // Files under /proc claim a size of 0, so the limit is checked on what arrives too.
    const bytes = stats.size > maxBytes ? undefined : await readBytesUpToLimit(sftp, realPath, maxBytes + 1);
    if (!bytes || bytes.length > maxBytes) throw new Error(`larger than the limit of ${maxBytes} bytes`);
    return { realPath, bytes: new Uint8Array(bytes) };
  } finally {
    // Ending the channel closes its files.
    sftp.end();
  }
}
