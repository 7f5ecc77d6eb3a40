import { once } from 'node:events';
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { spawn } from 'node-pty';

/** Ink imports React's developer tools only when asked to debug. */
const stripDevtoolsPlugin: Plugin = {
  name: 'without-devtools',
  setup(bundler) {
    bundler.onResolve({ filter: /^(react-devtools-core|\.\/devtools\.js)$/ }, ({ path }) => ({
      path,
      namespace: 'none',
    }));
    bundler.onLoad({ filter: /./, namespace: 'none' }, () => ({ contents: 'export default {}' }));
  },
};

/**
 * Ink caches the size of every text that it lays out, without limit, and a streaming note is a new text in each frame.
 */
const stripTextCachesPlugin: Plugin = {
  name: 'without-text-caches',
  setup(bundler) {
    bundler.onLoad({ filter: /ink.build.(measure|wrap)-text\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const contents = source.replace(/cache\.set\(text, dimensions\);|cache\[cacheKey\] = wrappedText;/, '');
      if (contents === source) throw new Error(`${path} has changed. See whether its cache is still unbounded.`);
      return { contents };
    });
  },
};

/** One short run fills the code cache, so that a user's first start is as fast as their second. */
async function warmCache(): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'opspilot-build-'));
  const env = { PATH: process.env.PATH, HOME: home, SHELL: 'bash', TERM: 'xterm-256color', LANG: 'C.UTF-8' };
  // A provider that does not exist keeps the run from contacting any.
  const pty = spawn(process.execPath, ['bin/opspilot', '--provider', 'none'], { cols: 160, rows: 40, env });
  const events = new EventTarget();
  pty.onExit(() => events.dispatchEvent(new Event('done')));
  pty.onData((text) => text.includes('AI is off') && pty.write('\x1b[?62cseq 99; exit\r'));
  await Promise.race([once(events, 'done'), sleep(10_000, undefined, { ref: false }).then(() => pty.kill())]);
  rmSync(home, { recursive: true, force: true });
}

export async function buildTerminal(commonOptions: BuildOptions, scriptOptions: BuildOptions): Promise<void> {
  await Promise.all([
    build({
      ...scriptOptions,
      entryPoints: {
        terminal: 'src/tui/terminal.ts',
        doctor: 'src/cli/commands/doctor/action.ts',
        charsets: 'iconv-lite',
      },
      alias: {
        ...scriptOptions.alias,
        '@xterm/headless': './node_modules/@xterm/headless/lib-headless/xterm-headless.mjs',
      },
    }),
    build({
      ...commonOptions,
      entryPoints: { pane: 'src/tui/pane/worker.mts' },
      format: 'esm',
      outExtension: { '.js': '.mjs' },
      plugins: [stripDevtoolsPlugin, stripTextCachesPlugin],
      banner: { js: "import{createRequire}from'node:module';const require=createRequire(import.meta.url);" },
    }),
  ]);
  // esbuild leaves non-ASCII characters in regular expressions, and a single one doubles the source's size in memory.
  const escapeCodeUnit = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync('dist/terminal.cjs', readFileSync('dist/terminal.cjs', 'utf8').replace(/[^\0-\x7f]/g, escapeCodeUnit));
  cpSync('src/session/hooks', 'dist/hooks', { recursive: true });
  for (const platform of ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64']) {
    cpSync(`node_modules/node-pty/prebuilds/${platform}`, `dist/native/${platform}`, { recursive: true });
    if (platform.startsWith('darwin')) chmodSync(`dist/native/${platform}/spawn-helper`, 0o755);
  }
  await warmCache();
}
