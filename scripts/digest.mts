import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

/** Returns a short hash of `paths` and the contents of their files. */
export function computeFilesDigest(paths: string[]): string {
  const hash = createHash('sha256');
  for (const path of paths.toSorted()) hash.update(`${path}\0`).update(readFileSync(path));
  return hash.digest('hex').slice(0, 16);
}
