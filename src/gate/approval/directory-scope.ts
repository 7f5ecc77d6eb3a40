import { posix } from 'node:path';

/** The files that a directory grant covers. Names that start with a dot are never among them. */
export interface DirectoryScope {
  readonly directory: string;
  readonly recursive: boolean;
}

/** The root, a top-level directory or a home directory. */
const BROAD_DIRECTORY_PATTERN = /^(\/[^/]*|\/(home|Users|private)\/[^/]+)$/;

/** The scope for the directory of `realPath`. A broad directory, or one that contains `home`, is not recursive. */
export function getDirectoryScope(realPath: string, home: string | undefined): DirectoryScope {
  const directory = posix.dirname(realPath);
  return { directory, recursive: !BROAD_DIRECTORY_PATTERN.test(directory) && !`${home}/`.startsWith(`${directory}/`) };
}

export function describeScope({ directory, recursive }: DirectoryScope): string {
  return `files in ${directory}${recursive ? ' and below' : ''}, except dotfiles and credentials`;
}

export function isInScope(realPath: string, { directory, recursive }: DirectoryScope): boolean {
  // A path outside `directory` starts with `..`, so the test for a leading dot excludes it too.
  const names = posix.relative(directory, realPath).split('/');
  return (recursive || names.length === 1) && !names.some((name) => name.startsWith('.'));
}
