import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoteWord } from '../../shell/quote.ts';
import { listProgramNames } from '../../tiers/registry.ts';
import { listCredentialPathPatterns } from '../../tiers/secret-paths.ts';

export const HOOKS_DIRECTORY = join(__dirname, 'hooks');

/** A terminal in canonical mode truncates a line at 1,024 bytes on macOS, so long values are wrapped. */
const wrapLines = (items: string[], separator: string) =>
  Array.from({ length: Math.ceil(items.length / 30) }, (_, index) =>
    items.slice(index * 30, (index + 1) * 30).join(separator),
  ).join('\n');

/**
 * The values of a hook's `__op_inspect`, the script that resolves a command's paths, and `__op_programs`, the names
 * that hook.sh tests for being functions. `kind` is the hook's file extension.
 */
export function getHookParameters(kind: string): { inspect: string; programs: string } {
  const script = readFileSync(join(HOOKS_DIRECTORY, 'inspect.sh'), 'utf8').replace(/^ *(#.*\n)?/gm, '');
  return {
    inspect: `candidates=${quoteWord(wrapLines(listCredentialPathPatterns(), '|'), 'sh')}\n${script}`,
    programs: kind === 'sh' ? wrapLines(listProgramNames(), ' ') : '',
  };
}
