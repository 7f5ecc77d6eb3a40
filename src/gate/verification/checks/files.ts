// Checks that compare files before and after the change.
import type { CommandEffect } from '../../../tiers/assessment.ts';
import type { AnalysisFindings } from '../../../tiers/findings.ts';
import type { CheckObservation, CommandChange, DerivedCheck } from './check.ts';
import {
  buildFileCommands,
  EMPTY_CHECKSUM,
  isGlob,
  type PathEffect,
  selectPathEffects,
  UNDO_CHECK_LABEL,
} from './file-commands.ts';
import { deriveRestoreChecks, type FileRestore } from './restores.ts';

const BACKUP_NAME_PATTERN = /(\.(bak|backup|orig|old|save)|~)$/;

const CONTENT_VERB_PATTERN = /^(overwrites|edits|empties|discards)$/;

export const isBackupPath = (path: string): boolean => BACKUP_NAME_PATTERN.test(path);

/** Whether `effect` replaces what a file contains. */
export const isContentWrite = ({ verb }: CommandEffect): boolean => CONTENT_VERB_PATTERN.test(verb);

/** The paths that the command writes and then copies or moves elsewhere, such as `app.conf.new`. */
export function listStagingPaths({ invocations, changedPaths }: AnalysisFindings): string[] {
  return invocations.flatMap(({ name, call }) => {
    const isCopy = /^(cp|mv|install|rsync)$/.test(name) && !isBackupPath(call.operands.at(-1)?.text ?? '');
    const sources = isCopy ? call.operands.slice(0, -1) : name === 'cat' && call.context.captured ? call.operands : [];
    return sources
      .flatMap((source) => call.resolvePaths(source.globPattern))
      .filter((source) => changedPaths.some(({ path, span }) => path === source && span.end <= call.program.start));
  });
}

/** Omits each path for which `selectState` finds nothing in either run. An unreadable run shows no alteration. */
function comparePaths(
  effects: readonly PathEffect[],
  selectState: (effect: PathEffect, output: string) => string,
  after: string | undefined,
  before: string | undefined,
): Map<string, boolean> {
  return new Map(
    effects.flatMap((effect): [string, boolean][] => {
      if (before === undefined || after === undefined) return [[effect.name, false]];
      const [oldState, newState] = [selectState(effect, before), selectState(effect, after)];
      return oldState || newState ? [[effect.name, oldState !== newState]] : [];
    }),
  );
}

/** The `cksum` lines of the files that `effect` names, in a stable order. Empty if there is no readable file. */
function selectChecksums(effect: PathEffect, output: string): string {
  const lines: string[] = output.match(/^\d+ \d+ \/.*$/gm) ?? [];
  return lines
    .filter((line) => isGlob(effect) || line.slice(line.indexOf('/')) === effect.name)
    .sort()
    .join('\n');
}

function evaluateContent(effects: readonly PathEffect[], after: string | undefined, before?: string): CheckObservation {
  if (before === undefined || after === undefined) return { state: 'unknown' };
  const comparisons = effects.map((effect) => ({
    effect,
    checksums: selectChecksums(effect, after),
    isEqual: selectChecksums(effect, after) === selectChecksums(effect, before),
  }));
  const altered = comparisons.some(({ isEqual }) => !isEqual);
  const unchanged = comparisons.find(({ isEqual }) => isEqual);
  if (!unchanged) return { state: 'passed', altered };
  const { effect, checksums } = unchanged;
  // The destination of `cp` or `mv` may be a directory, which has no checksum.
  if (effect.verb === 'overwrites' && (!checksums || checksums.startsWith(EMPTY_CHECKSUM))) return { state: 'passed' };
  return checksums
    ? { state: 'no-op', altered, reason: `${effect.name} is unchanged` }
    : { state: 'unknown', reason: `${effect.name} could not be read` };
}

/** Compares every file that is edited in place, or else the last one written. Backups and staging files are left out. */
export function deriveContentChecks(change: CommandChange): DerivedCheck[] {
  const effects = change.effects.filter(({ name = '' }) => !change.stagingPaths.includes(name));
  const edits = selectPathEffects(effects, /^edits$/);
  // The output of a background job is a log, and `ln` writes no content.
  const hasOtherWrites = effects.some(({ kind }) => kind === 'job') || /\bln /.test(change.command);
  const writes = hasOtherWrites
    ? []
    : selectPathEffects(effects, /^(overwrites|appends)$/).filter(({ name }) => !isBackupPath(name));
  const getPosition = ({ name }: PathEffect) => findLastMention(change.command, name);
  const lastWrite = writes.toSorted((a, b) => getPosition(a) - getPosition(b)).slice(-1);
  return buildFileCommands('cksum', edits.length > 0 ? edits : lastWrite, change).map(
    ({ command, coveredEffects }) => ({
      command,
      label: 'changes',
      role: 'content',
      coveredEffects,
      comparesContent: true,
      evaluate: (result, baseline) => ({
        ...evaluateContent(coveredEffects, result.output, baseline?.output),
        alteredByPath: comparePaths(coveredEffects, selectChecksums, result.output, baseline?.output),
      }),
    }),
  );
}

/** The offset of the last word of `command` that ends in the base name of `path`. Effects are not in command order. */
function findLastMention(command: string, path: string): number {
  const getBaseName = (text: string) => text.slice(text.lastIndexOf('/') + 1);
  const words = [...command.matchAll(/[^\s;&|<>'"]+/g)];
  return words.findLast(([word]) => getBaseName(word) === getBaseName(path))?.index ?? -1;
}

/** The mode, owner and link target from the `ls -ldn` lines of the files that `effect` names. */
function selectMetadata(effect: PathEffect, output: string): string {
  return [...output.matchAll(/^(\S{10,11}) +\d+ +(\d+ +\d+) [^/\n]*(\/.*)$/gm)]
    .filter(([, , , path = '']) => isGlob(effect) || path.replace(/['"]?([*/@]| -> .*)?$/, '') === effect.name)
    .map(([, mode, owner = '', path]) => `${mode} ${owner.replace(/ +/, ' ')} ${path}`)
    .sort()
    .join('\n');
}

/** Compares what the undo would overwrite, and the existence, mode, owner and link target of other paths. */
export function deriveUndoChecks(
  change: CommandChange,
  undo: CommandChange,
  restores: readonly FileRestore[],
): DerivedCheck[] {
  const listMetadataEffects = ({ command, effects }: CommandChange, verbs: RegExp) =>
    selectPathEffects(effects, verbs).filter(
      ({ verb, text }) => !text.includes('recursively') && (verb !== 'overwrites' || /\bln /.test(command)),
    );
  const undoneMetadata = listMetadataEffects(undo, /^(sets|overwrites)$/);
  const metadata = listMetadataEffects(change, /^(creates|touches|sets|moves|overwrites)$/).filter(
    ({ name }) => !change.stagingPaths.includes(name),
  );
  // A directory's own metadata does not show an edit inside it.
  const deletions = selectPathEffects(undo.effects, /^(deletes|removes)$/).filter(
    ({ name }) => !isBackupPath(name) && !change.effects.some((effect) => effect.name?.startsWith(`${name}/`)),
  );
  const comparedNames = deriveContentChecks(change).flatMap(({ coveredEffects }) =>
    coveredEffects.map(({ name }) => name),
  );
  comparedNames.push(...restores.flatMap(({ source, destination }) => (source && destination) ?? []));
  const contents = selectPathEffects(undo.effects, CONTENT_VERB_PATTERN).filter(
    (effect) => !comparedNames.includes(effect.name) && !undoneMetadata.includes(effect),
  );
  const createChecks = (program: string, effects: PathEffect[], selectState: typeof selectMetadata) =>
    buildFileCommands(program, effects, change).map(
      ({ command, coveredEffects }): DerivedCheck => ({
        command,
        label: UNDO_CHECK_LABEL,
        role: 'undo',
        coveredEffects: [],
        comparesContent: program === 'cksum' || undoneMetadata.some(isContentWrite),
        evaluate(result, baseline) {
          const alteredByPath = comparePaths(coveredEffects, selectState, result.output, baseline?.output);
          const ownEffects = coveredEffects.filter((effect) => metadata.includes(effect));
          const isKnown = ownEffects.length > 0 && result.output !== undefined && baseline?.output !== undefined;
          const altered = isKnown ? ownEffects.some(({ name }) => alteredByPath.get(name)) : undefined;
          return { state: 'passed', altered, alteredByPath };
        },
      }),
    );
  return [
    ...deriveRestoreChecks(change, restores),
    ...createChecks('cksum', contents, selectChecksums),
    ...createChecks('ls -ldn', [...metadata, ...undoneMetadata, ...deletions], selectMetadata),
  ];
}
