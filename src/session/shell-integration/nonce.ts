import { closeSync, openSync, readSync } from 'node:fs';

/** 80 random bits. Loading node:crypto for them would delay the first prompt. */
export function createNonce(): string {
  const bytes = Buffer.alloc(10);
  const source = openSync('/dev/urandom', 'r');
  readSync(source, bytes);
  closeSync(source);
  return bytes.toString('hex');
}
