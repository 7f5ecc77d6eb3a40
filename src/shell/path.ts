import { posix } from 'node:path';

const DOT_SEGMENT_PATTERN = /\/\/|(^|\/)\.\.?(\/|$)/;

const joinPath = (path: string, cwd: string | undefined) =>
  /^[/~]/.test(path) || cwd === undefined ? path : `${cwd}/${path}`;

const trimTrailingSlash = (path: string) => (path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path);

/**
 * A path without `.`, `..` or doubled slashes, made absolute as far as `cwd` and `home` are known.
 * Otherwise it stays relative, or starts with `~`. It is lexical: after a symbolic link, `..` leads elsewhere.
 */
export function resolvePath(path: string, cwd: string | undefined, home: string | undefined): string {
  let fullPath = joinPath(path, cwd);
  if (fullPath[0] === '~') {
    fullPath = fullPath.replace(/^~([^/]*)/, (_, user) =>
      user === 'root' ? '/root' : user ? `/home/${user}` : (home ?? '~'),
    );
    // The parent of any home directory is assumed to be /home.
    if (fullPath[0] === '~' && fullPath.includes('..')) fullPath = `/home/*${fullPath.slice(1)}`;
  }
  if (DOT_SEGMENT_PATTERN.test(fullPath)) fullPath = posix.normalize(fullPath);
  // /proc/PID/root leads to the root, and macOS keeps /etc and /var under /private.
  if (/^\/pr/i.test(fullPath))
    fullPath = fullPath.replace(/^(\/proc\/[^/]+\/root|\/private(?=\/(etc|var|tmp)\b))+(\/|$)/i, '/');
  return trimTrailingSlash(fullPath);
}

/**
 * The shortest name that is certain to mean the same file as `path` in `cwd`. A `..` is collapsed only within
 * `physicalDirectory`, which is known to contain no symbolic link; `link/../x` and `~user` stay as they are.
 */
export function qualifyPath(path: string, cwd: string | undefined, home: string | undefined, physicalDirectory = '') {
  let fullPath = joinPath(path, cwd);
  if (fullPath[0] === '~')
    fullPath = fullPath.replace(/^~(root)?(?=\/|$)/, (_, user) => (user ? '/root' : (home ?? '~')));
  if (!DOT_SEGMENT_PATTERN.test(fullPath)) return trimTrailingSlash(fullPath);
  const isAbsolute = fullPath[0] === '/';
  const physicalSegments = physicalDirectory.split('/').filter(Boolean);
  const segments: string[] = [];
  for (const segment of fullPath.split('/')) {
    if (segment === '..' && isAbsolute && segments.every((name, index) => name === physicalSegments[index]))
      segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return (isAbsolute ? '/' : '') + segments.join('/') || '.';
}

export const hasParentSegment = (path: string): boolean => /(^|\/)\.\.(\/|$)/.test(path);

/** `path` as a case-insensitive file system compares it, such as the default on macOS. */
export function foldCase(path: string): string {
  return (/[^\0-~]/.test(path) ? path.normalize('NFKC') : path).toLowerCase();
}
