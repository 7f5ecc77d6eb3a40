// Finds a directory for code that opspilot will run: one that no other user can write to or replace.
const { existsSync, lstatSync, mkdirSync, realpathSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { basename, dirname, isAbsolute, join } = require('node:path');

const uid = process.geteuid();
const STICKY_BIT = 0o1000;

/** Returns candidate directories in order of preference. Later ones serve a read-only, full or foreign-owned home. */
exports.listCacheDirectories = ({ HOME = '', XDG_CACHE_HOME = '', XDG_RUNTIME_DIR = '' } = process.env) =>
  [
    join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME, '.cache'), 'opspilot'),
    join(XDG_RUNTIME_DIR, 'opspilot'),
    join(tmpdir(), `opspilot-${uid}`),
    `/var/tmp/opspilot-${uid}`,
  ].filter(isAbsolute);

/** Creates `directory` if needed and returns its real path. Throws if another user controls it or an ancestor. */
function ensureTrustedDirectory(directory) {
  if (!existsSync(directory))
    mkdirSync(join(ensureTrustedDirectory(dirname(directory)), basename(directory)), { recursive: true, mode: 0o700 });
  const realPath = realpathSync.native(directory);
  for (let ancestor = realPath; ancestor !== '/'; ancestor = dirname(ancestor)) {
    const { uid: owner, mode } = lstatSync(ancestor);
    if (owner !== uid && owner !== 0) throw new Error(`${ancestor} belongs to another user`);
    if (mode & 0o022 && !(mode & STICKY_BIT)) throw new Error(`other users can write to ${ancestor}`);
  }
  return realPath;
}

/** Creates `path` if needed and returns its real path. Throws unless only this user can access it. */
exports.ensurePrivateDirectory = (path) => {
  const directory = join(ensureTrustedDirectory(dirname(path)), basename(path));
  if (!lstatSync(directory, { throwIfNoEntry: false })) mkdirSync(directory, { recursive: true, mode: 0o700 });
  const stats = lstatSync(directory);
  if (stats.isDirectory() && stats.uid === uid && (stats.mode & 0o077) === 0) return directory;
  throw new Error('it is not a directory that you own with mode 700');
};
