// Finds and reads the shell scripts that a command runs on this machine.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { LOCAL_FILES } from '../config/file-reader.ts';
import { quoteWord } from '../shell/quote.ts';
import type { ShellWord } from '../shell/word.ts';

/** Analysing this much takes a few tens of milliseconds. */
const MAX_SCRIPT_BYTES = 64 << 10;
const SHELL_SHEBANG_PATTERN = /^#! *\S*\/(env +(-S +)?)?(ba|da|k|z|a)?sh\b/;

function isExecutableFile(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

/** Returns the path of program `name` in the colon-separated `searchPath`. */
export function findOnPath(name: string, searchPath: string, cwd = '/'): string | undefined {
  const paths = searchPath.split(':').map((directory) => join(directory.startsWith('/') ? '' : cwd, directory, name));
  return paths.find(isExecutableFile);
}

/** Returns the text of the shell script at `path`, or undefined for any other file. */
export function readShellScript(path: string): string | undefined {
  try {
    if (statSync(path).size > MAX_SCRIPT_BYTES) return undefined;
  } catch {
    return undefined;
  }
  const text = LOCAL_FILES.readFile(path);
  const isShellScript = text && (text.startsWith('#!') ? SHELL_SHEBANG_PATTERN.test(text) : !text.includes('\0'));
  return isShellScript ? text : undefined;
}

/** Writes `args` into a script in place of its positional parameters, unless the script may change those. */
export function substituteArguments(script: string, args: readonly ShellWord[]): string {
  if (
    /\bshift\b|\bset +(-\S* +)*(--|[^-+\s]\S*)(?<!pipefail|errexit|nounset|xtrace)(\s|$)|\(\s*\)\s*[{(]|\bfunction\s/.test(
      script,
    )
  )
    return script;
  const spellUnknown = ({ text }: ShellWord) =>
    /^\$\w+$/.test(text) && !script.includes(text.slice(1)) ? `"${text}"` : '"$ARGUMENT"';
  const spell = (word: ShellWord | undefined) =>
    !word ? "''" : word.certainty === 'literal' ? quoteWord(word.text, 'sh') : spellUnknown(word);
  return script.replace(
    /"\$(?:([1-9@])|\{([1-9@])\})"|\$(?:([1-9@*])|\{([1-9@*])\})/g,
    (parameter, ...groups: (string | undefined)[]) => {
      const name = groups.slice(0, 4).find(Boolean) ?? '';
      const spelled = (/\d/.test(name) ? [args[Number(name) - 1]] : args).map(spell).join(' ');
      // Outside quotes of its own it may stand inside other quotes, where only plain words keep their meaning.
      return parameter[0] === '"' || !/['"\\]/.test(spelled) ? spelled : parameter;
    },
  );
}
