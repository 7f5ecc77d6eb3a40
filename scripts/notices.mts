import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';

/** node-pty's native addon is copied, not bundled. */
const packageDirectories = new Set(['node_modules/node-pty']);

/** Records each package that a build bundles code from. */
export const recordPackagesPlugin: Plugin = {
  name: 'record-packages',
  setup(bundler) {
    bundler.initialOptions.metafile = true;
    bundler.onEnd(({ metafile }) => {
      for (const input of Object.keys(metafile?.inputs ?? {})) {
        const directory = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
        if (directory) packageDirectories.add(directory);
      }
    });
  },
};

/**
 * Formats each bundled package's name, version and licence. The licences require it, and reviewers have no other list.
 */
export function formatPackageNotices(): string {
  const formatNotice = (directory: string) => {
    const { name, version, license = 'see below' } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'));
    const files = readdirSync(directory).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => readFileSync(`${directory}/${file}`, 'utf8').trim());
    return [`== ${name} ${version} (${license})`, ...texts].join('\n\n');
  };
  return `${[...new Set([...packageDirectories].map(formatNotice))].sort().join('\n\n')}\n`;
}

/** Locations of the licence in nodejs.org archives and Linux packages, relative to the parent of `bin`. */
const NODE_LICENCE_PATHS = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/licenses/nodejs/LICENSE'];

/** Returns Node's licence, which includes those of V8, OpenSSL and its other components. */
export function readNodeNotice(executable: string): string | undefined {
  const text = NODE_LICENCE_PATHS.map((path) => join(executable, '../..', path))
    .filter((file) => existsSync(file))
    .map((file) => readFileSync(file, 'utf8').trim())
    // A shared prefix such as /usr/local may contain another program's licence.
    .find((licence) => licence.startsWith('Node.js is licensed'));
  return text && `== Node.js ${process.versions.node} (MIT, and see below)\n\n${text}`;
}
