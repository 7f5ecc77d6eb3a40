// Finds the files that an undo copies back, and records their checksums before and after the change.
import { quoteWord } from '../../../shell/quote.ts';
import type { ShellWord } from '../../../shell/word.ts';
import type { CommandInvocation } from '../../../tiers/command-invocation.ts';
import { isRemotePath, listCopyDestinations } from '../../../tiers/copy-destinations.ts';
import type { AnalysisFindings } from '../../../tiers/findings.ts';
import type { CommandChange, DerivedCheck } from './check.ts';
import { findSudoPrefix } from './client-prefix.ts';
import { buildFindCommand, EMPTY_CHECKSUM, FILE_PROGRAMS, UNDO_CHECK_LABEL } from './file-commands.ts';

/** One copy in an undo. A path is absolute, or undefined if it is known only when the undo runs. */
export interface FileRestore {
  readonly source: string | undefined;
  readonly destination: string | undefined;
  readonly isGlob: boolean;
  readonly mayBeDirectory: boolean;
}

const getBaseName = (path: string) => path.slice(path.lastIndexOf('/') + 1);

function resolveWord(call: CommandInvocation, word: ShellWord): string | undefined {
  if (word.certainty !== 'literal' || (call.name === 'rsync' && isRemotePath(word))) return undefined;
  // The last variant is the one that effects use as their name.
  const path = call.resolvePaths(word.globPattern).at(-1);
  return path?.startsWith('/') ? path : undefined;
}

function listCopies(call: CommandInvocation): FileRestore[] {
  const { name, operands, context } = call;
  const createRestore = (source: ShellWord, destination: ShellWord, mayBeDirectory: boolean): FileRestore => ({
    source: resolveWord(call, source),
    destination: resolveWord(call, destination),
    isGlob: Boolean(source.glob),
    mayBeDirectory,
  });
  if (name === 'cat' || name === 'tee') {
    const redirects = context.simpleCommand?.redirects ?? [];
    const input = context.input?.kind === 'file' ? [context.input.word] : [];
    const outputs = redirects.filter(({ mode }) => mode === 'write').map(({ target }) => target);
    const [source, ...otherSources] = name === 'cat' ? [...operands, ...input] : input;
    const destination = (name === 'cat' ? outputs : operands).find(({ text }) => !text.startsWith('/dev/'));
    return source && destination && otherSources.length === 0 ? [createRestore(source, destination, false)] : [];
  }
  if (!/^(cp|mv|install|rsync)$/.test(name)) return [];
  const targetDirectory = name === 'rsync' ? undefined : call.getOptionValue('-t --target-directory');
  const target = targetDirectory ?? operands.at(-1);
  const sources = targetDirectory ? operands : operands.slice(0, -1);
  if (!target) return [];
  const isRecursive = name === 'mv' || call.hasOption('-r -R -a --recursive --archive');
  const destinations = listCopyDestinations(sources, target, targetDirectory !== undefined);
  return sources.map((source, index) => {
    const copiesEntries = source.text.endsWith('/*') || (name === 'rsync' && source.text.endsWith('/'));
    if (!copiesEntries) return createRestore(source, destinations[index] ?? target, isRecursive);
    const restore = createRestore(source, target, true);
    return { ...restore, source: restore.source?.replace(/\/\*$/, ''), isGlob: false };
  });
}

/** A copy of a path that the undo later overwrites saves the failed version, and restores nothing. */
export function listRestores({ invocations }: AnalysisFindings): FileRestore[] {
  const copies = invocations.flatMap(({ call }) => (call.context.via ? [] : listCopies(call)));
  return copies.filter(
    ({ source }, index) => !source || !copies.slice(index + 1).some(({ destination }) => destination === source),
  );
}

/** The path that `restore` writes if its destination turns out to be a directory, as in `cp backup/app.conf conf`. */
export function getNestedDestination({ source, destination }: FileRestore): string {
  return `${destination}/${getBaseName(source ?? '')}`;
}

/** `selectChecksum` returns '' for a path with no readable file. */
function createChecksumCheck(
  command: string,
  paths: readonly string[],
  selectChecksum: (output: string, path: string) => string | undefined,
): DerivedCheck {
  return {
    command,
    label: UNDO_CHECK_LABEL,
    role: 'undo',
    coveredEffects: [],
    comparesContent: true,
    evaluate(result, baseline) {
      const checksums = paths.flatMap((path) => {
        const [before, after] = [baseline, result].map((run) =>
          run?.output === undefined ? undefined : selectChecksum(run.output, path),
        );
        return before === undefined || after === undefined ? [] : [[path, { before, after }] as const];
      });
      const alteredPaths = checksums.flatMap(([path, { before, after }]) => (before === after ? [] : [path]));
      const alterations = checksums.flatMap(([path, { before, after }]) => {
        const isAltered = alteredPaths.some((alteredPath) => `${alteredPath}/`.startsWith(`${path}/`));
        return before || after || isAltered ? [path, `${path}/*`].map((name) => [name, isAltered] as const) : [];
      });
      return { state: 'passed', checksumsByPath: new Map(checksums), alteredByPath: new Map(alterations) };
    },
  };
}

function selectFileChecksum(output: string, path: string): string {
  return [...output.matchAll(/^(\d+ \d+) (\/.*)$/gm)].find((match) => match[2] === path)?.[1] ?? '';
}

function selectTreeChecksum(output: string): string | undefined {
  return /^\d+ \d+$/m.exec(output)?.[0].replace(EMPTY_CHECKSUM, '');
}

/** A directory or a glob is reduced to one checksum, so that the output does not grow with its file count. */
export function deriveRestoreChecks(change: CommandChange, restores: readonly FileRestore[]): DerivedCheck[] {
  const sudo = findSudoPrefix(change.command, `${FILE_PROGRAMS}|rsync`);
  const quotePath = (path: string) => quoteWord(path, change.shell);
  const filePaths = new Set<string>();
  const treeChecks: DerivedCheck[] = [];
  for (const restore of restores) {
    const { source, destination, isGlob, mayBeDirectory } = restore;
    if (!source || !destination) continue;
    const isEditedFile = change.effects.some(({ verb, name }) => verb === 'edits' && name === destination);
    if (!isGlob && (isEditedFile || !mayBeDirectory)) {
      filePaths.add(source).add(destination);
      if (!isEditedFile && !getBaseName(source).includes(getBaseName(destination)))
        filePaths.add(getNestedDestination(restore));
      continue;
    }
    for (const path of [source, destination]) {
      const find = isGlob && /[*?[]/.test(path) ? buildFindCommand(path, change.shell) : `find -H ${quotePath(path)}`;
      const command = `${sudo}${find} -type f -exec cksum {} + | cut -d ' ' -f 1,2 | sort | cksum`;
      treeChecks.push(createChecksumCheck(command, [path], selectTreeChecksum));
    }
  }
  const paths = [...filePaths];
  const fileCommand = `${sudo}cksum ${paths.map(quotePath).join(' ')}`;
  return paths.length > 0 ? [createChecksumCheck(fileCommand, paths, selectFileChecksum), ...treeChecks] : treeChecks;
}
