// npm run build:binary: one executable for this platform, made of the running Node and the built package.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { inject } from 'postject';
import { version } from '../package.json';
import { computeFilesDigest } from './digest.mts';
import { readNodeNotice } from './notices.mts';

/** Node looks for its application only once this marker in its executable has been flipped. */
const SEA_FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';
const PLATFORM = `${process.platform}-${process.arch}`;
const BINARY_NAME = `opspilot-${PLATFORM}`;
const WORK_DIRECTORY = 'release/work';
const NOTICES_PATH = 'dist/NOTICES.txt';

const listFiles = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .map((entry) => join(directory, entry))
    .filter((path) => statSync(path).isFile());

const isForThisPlatform = (path: string) => !path.startsWith('dist/native/') || path.includes(`/${PLATFORM}/`);
const isCache = (path: string) => path.endsWith('.cache');

function buildManifest() {
  const keyringPackages = readdirSync('node_modules/@napi-rs').filter((name) => /^keyring(?!.*-musl$)/.test(name));
  const directories = ['bin', 'dist', 'runbooks', ...keyringPackages.map((name) => `node_modules/@napi-rs/${name}`)];
  const paths = directories.flatMap(listFiles).filter((path) => isForThisPlatform(path) && !isCache(path));
  const files = [...['dist/terminal.cache', 'dist/cli.cache'].filter(existsSync), ...paths].map((path) => ({
    path,
    executable: /\.node$|\/spawn-helper$/.test(path),
  }));
  return { release: `${version}-${computeFilesDigest([...paths, process.execPath])}`, files };
}

if (process.config.variables.node_shared || !readFileSync(process.execPath).includes(SEA_FUSE)) {
  console.error(`${process.execPath} cannot become a single executable. Use a build of Node from nodejs.org.`);
  process.exit(2);
}

const nodeLicence = readNodeNotice(process.execPath);
if (!nodeLicence) {
  console.error(
    `Found no LICENSE for ${process.execPath}, and a copy of Node must carry it. Use a Node from nodejs.org.`,
  );
  process.exit(2);
}

const binaryPath = `release/${BINARY_NAME}`;
const noticesPath = `${binaryPath}.NOTICES.txt`;
const manifest = buildManifest();
mkdirSync(WORK_DIRECTORY, { recursive: true });
writeFileSync(noticesPath, `${nodeLicence}\n\n${readFileSync(NOTICES_PATH, 'utf8')}`);
await build({
  entryPoints: ['bin/binary.cjs'],
  outfile: `${WORK_DIRECTORY}/main.cjs`,
  bundle: true,
  platform: 'node',
  define: { MANIFEST: JSON.stringify(manifest) },
});
writeFileSync(
  `${WORK_DIRECTORY}/sea.json`,
  JSON.stringify({
    main: `${WORK_DIRECTORY}/main.cjs`,
    output: `${WORK_DIRECTORY}/blob`,
    disableExperimentalSEAWarning: true,
    assets: Object.fromEntries(manifest.files.map(({ path }) => [path, path === NOTICES_PATH ? noticesPath : path])),
  }),
);
execFileSync(process.execPath, ['--experimental-sea-config', `${WORK_DIRECTORY}/sea.json`], { stdio: 'pipe' });

const runCodesign = (...args: string[]) =>
  process.platform === 'darwin' && execFileSync('codesign', [...args, binaryPath]);
rmSync(binaryPath, { force: true });
copyFileSync(process.execPath, binaryPath);
chmodSync(binaryPath, 0o755);
runCodesign('--remove-signature');
await inject(binaryPath, 'NODE_SEA_BLOB', readFileSync(`${WORK_DIRECTORY}/blob`), {
  sentinelFuse: SEA_FUSE,
  machoSegmentName: 'NODE_SEA',
});
runCodesign('--sign', '-');
rmSync(WORK_DIRECTORY, { recursive: true });

writeFileSync(
  `${binaryPath}.sha256`,
  `${createHash('sha256').update(readFileSync(binaryPath)).digest('hex')}  ${BINARY_NAME}\n`,
);
console.log(binaryPath);
