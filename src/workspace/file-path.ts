import { posix } from 'node:path';
import type { SessionTarget } from '../session/target.ts';

function expandTilde(path: string, { user }: SessionTarget, home: string | undefined): string {
  return path.replace(/^~([^/]*)/, (_, name) => {
    if (home && (name === '' || name === user)) return home;
    throw new Error('That home directory is not known. Give an absolute path.');
  });
}

/**
 * The absolute path that the shell of `target` would open for `requestedPath`. The kernel applies `..` after following links,
 * so it is kept, except at the start of a relative path whose physical working directory is known.
 */
export function toAbsolutePath(requestedPath: string, target: SessionTarget, home: string | undefined): string {
  const expanded = expandTilde(requestedPath, target, home);
  const splitNames = (path: string) => path.split('/').filter((name) => name !== '' && name !== '.');
  const names = splitNames(expanded);
  if (posix.isAbsolute(expanded)) return `/${names.join('/')}`;
  const base = splitNames(target.physicalDirectory ?? target.directory);
  while (target.physicalDirectory && names[0] === '..') {
    names.shift();
    base.pop();
  }
  return `/${[...base, ...names].join('/')}`;
}
