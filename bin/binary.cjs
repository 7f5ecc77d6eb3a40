// Entry point of the single executable. scripts/build-binary.mts bundles it and defines MANIFEST.
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { getRawAsset } = require('node:sea');
const { listCacheDirectories } = require('./private-directory.cjs');
const { unpackRelease } = require('./unpack.cjs');

let root;
try {
  root = unpackRelease(MANIFEST, (path) => new Uint8Array(getRawAsset(path)), listCacheDirectories());
} catch (error) {
  process.stderr.write(`opspilot: ${error.message}\n`);
  process.exit(2);
}
const loader = join(root, 'bin', 'load.cjs');
createRequire(loader)(loader).start(process.argv.slice(2));
