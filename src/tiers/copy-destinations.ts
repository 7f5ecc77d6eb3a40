import { joinWords, type ShellWord, sliceWord } from '../shell/word.ts';
import type { CommandInvocation } from './command-invocation.ts';

const DIRECTORY_PATTERN = /\/\.?$|^(\.\.?|~|\/(etc|tmp|root|boot|usr\/s?bin|s?bin))$/;

const getBasename = (path: string) => path.split('/').findLast(Boolean) ?? '';

/** The paths that a copy writes: `target`, or each source's name inside it if it is known to be a directory. */
export function listCopyDestinations(
  sources: readonly ShellWord[],
  target: ShellWord,
  isDirectory = false,
): ShellWord[] {
  if (!isDirectory && sources.length === 1 && !DIRECTORY_PATTERN.test(target.text)) return [target];
  return sources.map((source) => {
    const name = {
      ...source,
      text: getBasename(source.text),
      globPattern: getBasename(source.globPattern),
      searchRoot: undefined,
    };
    return { ...joinWords([target, name], '/'), start: target.start, end: target.end };
  });
}

/** Whether a word has the form `host:path` or `container:path`. */
export const isRemotePath = ({ text }: ShellWord) => /^[^/]*:/.test(text);

export const stripHostPrefix = (word: ShellWord) =>
  isRemotePath(word) ? sliceWord(word, word.text.indexOf(':') + 1) : word;

/** Reports each critical path that a transfer to or from a host, a container or an object store overwrites or moves. */
export function analyzeTransferredPaths(call: CommandInvocation): void {
  const target = call.operands.at(-1);
  const sources = call.operands.slice(0, -1);
  if (call.subcommand === 'mv')
    for (const source of sources) if (!isRemotePath(source)) call.reportCriticalChange('move', source);
  if (!target || sources.length === 0 || target.text.includes('://')) return;
  for (const path of listCopyDestinations(sources.map(stripHostPrefix), stripHostPrefix(target)))
    call.reportCriticalChange('overwrite', path);
}
