// Builds the commands with which checks read the files that a command names.
import { quoteWord, type ShellName } from '../../../shell/quote.ts';
import type { CommandEffect } from '../../../tiers/assessment.ts';
import type { CommandChange } from './check.ts';
import { findSudoPrefix } from './client-prefix.ts';

export const FILE_PROGRAMS = 'sed|perl|tee|cp|mv|install|rm|rmdir|unlink|shred|truncate|find|journalctl|sh|bash';
/** What `cksum` prints for an empty file and, in older versions, for a directory. */
export const EMPTY_CHECKSUM = '4294967295 0';
export const UNDO_CHECK_LABEL = 'shows whether there is anything to undo';

export type PathEffect = CommandEffect & { name: string };

export const isGlob = ({ name, isLiteral }: PathEffect) => !isLiteral && /[*?[]/.test(name);
const quoteNames = (effects: readonly PathEffect[], shell: ShellName) =>
  [...new Set(effects.map(({ name }) => quoteWord(name, shell)))].join(' ');

/** The effects on absolute paths whose verb matches `verbs`. Devices and kernel interfaces have no stable content. */
export function selectPathEffects(effects: readonly CommandEffect[], verbs: RegExp): PathEffect[] {
  return effects.filter(
    (effect): effect is PathEffect =>
      effect.kind === 'path' && verbs.test(effect.verb) && /^\/(?!(dev|proc|sys)\/)/.test(effect.name ?? ''),
  );
}

/** A `find` that matches what a shell expands `glob` to. Unlike a glob, it behaves alike in all shells with no match. */
export function buildFindCommand(glob: string, shell: ShellName): string {
  const root = glob.replace(/\/[^/]*[*?[].*$/s, '');
  const depth = glob.slice(root.length).split('/').length - 1;
  const hidden = /\/\.[^/]*$/.test(glob) ? '' : " ! -name '.*'";
  return `find -H ${quoteWord(root || '/', shell)} -mindepth ${depth} -maxdepth ${depth} -path ${quoteWord(glob, shell)}${hidden}`;
}

/** One command that runs `program` on the literal paths, and one for each glob. */
export function buildFileCommands(program: string, effects: readonly PathEffect[], { command, shell }: CommandChange) {
  const sudo = findSudoPrefix(command, FILE_PROGRAMS);
  const literals = effects.filter((effect) => !isGlob(effect));
  return [
    ...(literals.length > 0
      ? [{ command: `${sudo}${program} ${quoteNames(literals, shell)}`, coveredEffects: literals }]
      : []),
    ...effects.filter(isGlob).map((effect) => ({
      command: `${sudo}${buildFindCommand(effect.name, shell)} -exec ${program} {} +`,
      coveredEffects: [effect],
    })),
  ];
}
