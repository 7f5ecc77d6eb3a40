// Extracts the package embedded in the single executable. Workers, shell scripts and native addons must be real files.
const { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { ensurePrivateDirectory } = require('./private-directory.cjs');
const { replaceFile } = require('./replace-file.cjs');

/** A code cache is rewritten at run time. Any other difference means corruption, or removal by a temp file cleaner. */
const isFileIntact = (root, { path, executable }, getContent) => {
  const file = join(root, path);
  if (path.endsWith('.cache')) return true;
  return existsSync(file) && readFileSync(file).equals(getContent(path)) && (!executable || isExecutable(file));
};

function writeFiles(root, files, getContent) {
  const createdFiles = [];
  try {
    for (const { path, executable } of files) {
      const file = join(root, path);
      if (!existsSync(file)) createdFiles.push(file);
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      replaceFile(file, getContent(path), executable ? 0o700 : 0o600);
      if (executable && !isExecutable(file)) throw new Error('it is mounted noexec');
    }
  } catch (error) {
    for (const file of createdFiles) rmSync(file, { force: true });
    throw error;
  }
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Extracts `files` into the first usable one of `directories`, and returns the release's root directory. */
exports.unpackRelease = ({ release, files }, getContent, directories) => {
  // Prefer an existing copy, so that a full home directory is not retried at every start.
  const existingCopies = directories.filter((directory) => existsSync(join(directory, release, files.at(-1).path)));
  const failures = [];
  for (const directory of new Set([...existingCopies, ...directories])) {
    try {
      const root = join(ensurePrivateDirectory(directory), release);
      if (!files.every((file) => isFileIntact(root, file, getContent))) writeFiles(root, files, getContent);
      return root;
    } catch (error) {
      failures.push(`  ${directory}: ${error.message}\n`);
    }
  }
  throw new Error(
    `found no private directory to unpack into.\n${failures.join('')}` +
      'Set XDG_CACHE_HOME to a directory that you own, which has 15 MB free and is not mounted noexec.',
  );
};
