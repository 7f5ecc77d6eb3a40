import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { bakePlugin } from './bake.mts';
import { buildTerminal } from './build-terminal.mts';
import { computeFilesDigest } from './digest.mts';
import { formatPackageNotices, recordPackagesPlugin } from './notices.mts';

const commonOptions: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  minify: true,
  logLevel: 'warning',
  define: { 'process.env.NODE_ENV': '"production"' },
  // The library's build for Node prints what it parses whenever LOG_STREAM or LOG_TOKENS is set.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  loader: { '.yaml': 'text' },
  plugins: [bakePlugin, recordPackagesPlugin],
};

const workerOptions: BuildOptions = {
  ...commonOptions,
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  external: ['@napi-rs/keyring'],
};

/** For bin/load.cjs, inside whose vm.Script import() throws. */
const scriptOptions: BuildOptions = {
  ...workerOptions,
  supported: { 'dynamic-import': false },
};

rmSync('dist', { recursive: true, force: true });

await Promise.all([
  build({ ...scriptOptions, entryPoints: { cli: 'src/cli/main.ts', mcp: 'src/cli/commands/mcp/relay-actions.ts' } }),
  build({
    ...workerOptions,
    entryPoints: { 'provider-worker': 'src/providers/worker.ts', 'provider-sdk': 'src/providers/sdk.ts' },
  }),
  // ssh2 runs without these optional addons, on Node's own ciphers.
  build({
    ...workerOptions,
    entryPoints: { ssh: 'src/session/transports/ssh/worker.ts' },
    external: ['cpu-features', '*.node'],
  }),
]);
await buildTerminal(commonOptions, scriptOptions);

writeFileSync('dist/NOTICES.txt', formatPackageNotices());
const bundles = readdirSync('dist').filter((name) => name.endsWith('.cjs'));
writeFileSync('dist/built', computeFilesDigest(bundles.map((name) => `dist/${name}`)));
