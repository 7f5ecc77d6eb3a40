import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode } from './error.ts';
import { matchesPattern } from './patterns.ts';

/** The files of one machine. Undefined always means that the answer is not known. */
export interface FileReader {
  /** Returns '' for a file that does not exist. */
  readFile(path: string): string | undefined;
  /** Returns the paths that match the absolute `pattern`, in which `*` and `?` are wildcards. */
  expandGlob(pattern: string): string[] | undefined;
}

/** Client configuration files are far smaller, and these reads are synchronous. */
const MAX_FILE_BYTES = 4 << 20;

function listMatches(directory: string, pattern: string): string[] {
  if (!/[*?]/.test(pattern)) return [join(directory, pattern)];
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(directory)
    .filter((entry) => (pattern.startsWith('.') || !entry.startsWith('.')) && matchesPattern(pattern, entry))
    .map((entry) => join(directory, entry));
}

export const LOCAL_FILES: FileReader = {
  readFile(path) {
    try {
      const stats = statSync(path);
      if (stats.isFile()) return stats.size > MAX_FILE_BYTES ? undefined : readFileSync(path, 'utf8');
      return path === '/dev/null' || stats.isDirectory() ? '' : undefined;
    } catch (error) {
      return getErrorCode(error) === 'ENOENT' || getErrorCode(error) === 'ENOTDIR' ? '' : undefined;
    }
  },
  expandGlob(pattern) {
    try {
      const expandSegment = (paths: string[], segment: string) => paths.flatMap((path) => listMatches(path, segment));
      return pattern.split('/').reduce(expandSegment, ['/']).sort();
    } catch {
      return undefined;
    }
  },
};
