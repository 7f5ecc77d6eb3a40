import { createRequire } from 'node:module';
import { build, type Plugin } from 'esbuild';

/** Runs each `*.baked.ts` module now, and bundles only the JSON values that it exports. */
export const bakePlugin: Plugin = {
  name: 'bake',
  setup(bundler) {
    bundler.onLoad({ filter: /\.baked\.ts$/ }, async ({ path }) => {
      const { loader, external } = bundler.initialOptions;
      const { outputFiles } = await build({
        entryPoints: [path],
        bundle: true,
        platform: 'node',
        write: false,
        loader,
        external,
      });
      const module = { exports: {} };
      new Function('module', 'require', outputFiles[0]?.text ?? '')(module, createRequire(path));
      return { contents: JSON.stringify({ ...module.exports }), loader: 'json' };
    });
  },
};
