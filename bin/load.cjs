// Runs a bundle from dist/ with a V8 code cache, which is a third of the time to the first prompt.
const { accessSync, constants, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const distDirectory = join(__dirname, '..', 'dist');

/** The code cache is only an optimization, so an error in `operation` must not fail the run. */
function ignoreErrors(operation) {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

function getDistCachePrefix() {
  accessSync(distDirectory, constants.W_OK);
  return `${distDirectory}/`;
}

/** V8 validates a code cache only by source length, so the file name includes the build hash. */
function getUserCachePrefix() {
  const { ensurePrivateDirectory, listCacheDirectories } = require('./private-directory.cjs');
  const buildHash = readFileSync(join(distDirectory, 'built'), 'utf8');
  return join(ensurePrivateDirectory(listCacheDirectories()[0]), `${buildHash}-${process.version}-${process.arch}-`);
}

const cachePrefix = ignoreErrors(getDistCachePrefix) ?? ignoreErrors(getUserCachePrefix);

/** A cache contains only the functions that one run compiled, so each subcommand has its own `cacheName`. */
function loadBundle(bundle, cacheName = bundle) {
  const filename = join(distDirectory, `${bundle}.cjs`);
  const cacheFile = cachePrefix && `${cachePrefix}${cacheName}.cache`;
  const cachedData = cacheFile && ignoreErrors(() => readFileSync(cacheFile));
  const source = `(function(module,exports,require,__dirname,loadBundle){${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (cacheFile && (!cachedData || script.cachedDataRejected)) {
    const saveCache = () => require('./replace-file.cjs').replaceFile(cacheFile, script.createCachedData(), 0o644);
    process.once('exit', (status) => status < 2 && ignoreErrors(saveCache));
  }
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, require, distDirectory, loadBundle);
  return module.exports;
}

exports.start = ([subcommand]) => {
  if (subcommand === undefined) loadBundle('terminal').openTerminal({});
  else loadBundle('cli', /^[a-z]+$/.test(subcommand) ? `cli-${subcommand}` : 'cli');
};
