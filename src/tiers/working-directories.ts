import { hasParentSegment, qualifyPath, resolvePath } from '../shell/path.ts';
import type { SimpleCommand } from '../shell/simple-command.ts';
import type { CommandInvocation } from './command-invocation.ts';

/** One directory that a shell may be in. */
export interface DirectoryCandidate {
  /** What relative operands are joined to. Undefined if the directory is unknown. */
  readonly path: string | undefined;
  /** The shell's `$PWD`, which `cd` starts from. */
  readonly logicalPath: string | undefined;
  /** It is known only when the command runs. */
  readonly isUnresolved: boolean;
}

export interface DirectoryState {
  /** Every directory that the shell may be in, latest last: a `cd` may have failed, or may not have run. */
  candidates: readonly DirectoryCandidate[];
  /** The directories that it may be in, given that one `cd` succeeded. */
  readonly candidatesByGuard: Map<SimpleCommand, readonly DirectoryCandidate[]>;
}

/** Maximum number of tracked candidates for the current directory, and of guarding `cd`s. */
const MAX_DIRECTORY_COUNT = 16;

export const createDirectoryState = (candidates: readonly DirectoryCandidate[]): DirectoryState => ({
  candidates,
  candidatesByGuard: new Map(),
});

export const createInitialDirectoryState = (cwd?: string, physicalCwd = cwd): DirectoryState =>
  createDirectoryState([{ path: physicalCwd, logicalPath: cwd, isUnresolved: false }]);

function mergeDirectories(
  earlier: readonly DirectoryCandidate[],
  later: readonly DirectoryCandidate[],
): DirectoryCandidate[] {
  const byKey = new Map<string, DirectoryCandidate>();
  for (const directory of [...earlier, ...later]) {
    const key = `${directory.isUnresolved} ${directory.path}\0${directory.logicalPath}`;
    byKey.delete(key);
    byKey.set(key, directory);
  }
  const merged = [...byKey.values()];
  if (merged.length <= MAX_DIRECTORY_COUNT) return merged;
  return [{ path: undefined, logicalPath: undefined, isUnresolved: true }, ...merged.slice(1 - MAX_DIRECTORY_COUNT)];
}

/** Where `cd operand` can lead from one directory, the likeliest last. */
function getDestinations(call: CommandInvocation, from: DirectoryCandidate, operand: string): string[] {
  const { home, simpleCommand, via } = call.context;
  const { physicalCwd, cdPath } = call.analysis.analysisContext;
  const physical = qualifyPath(operand, from.path, home, via ? undefined : physicalCwd);
  if (call.hasOption('-P')) return [physical];

  const searchPath =
    simpleCommand?.assignments.findLast(({ name }) => name === 'CDPATH')?.value.globPattern ?? (via ? '' : cdPath);
  const isSearched = searchPath && !/^([/~]|\.\.?(\/|$))/.test(operand);
  const prefixes = isSearched ? searchPath.split(':').filter(Boolean) : [];
  const logical = [...prefixes.map((prefix) => `${prefix}/${operand}`), operand].map((path) =>
    hasParentSegment(path) ? resolvePath(path, from.logicalPath, home) : qualifyPath(path, from.logicalPath, home),
  );
  // bash and zsh try the physical path where the logical one does not exist. An ancestor always exists.
  return hasParentSegment(operand) && /[^./]/.test(operand) ? [physical, ...logical] : logical;
}

/** Analyses `cd`, `pushd` and `popd`. */
export function analyzeDirectoryChange(call: CommandInvocation): void {
  const { directories, simpleCommand } = call.context;
  const [to = call.createImpliedWord('~')] = call.operands;
  const isRelative = !/^[/~]/.test(to.globPattern);
  const usesStack = call.name === 'popd' || (call.name === 'pushd' && call.operands.length === 0);
  const isUnknown =
    to.certainty === 'unconstrained' || /^[-+]|^~[-+\d]/.test(to.text) || usesStack || call.operands.length > 1;
  const destinations = mergeDirectories(
    [],
    call.getDirectories().flatMap((from) => {
      const isUnresolved = isUnknown || (isRelative && (from.isUnresolved || simpleCommand?.repeats === true));
      return getDestinations(call, from, to.globPattern).map((path) => ({ path, logicalPath: path, isUnresolved }));
    }),
  );
  call.analysis.consumeBudget(destinations.length);
  const { candidatesByGuard } = directories;
  directories.candidates = mergeDirectories(directories.candidates, destinations);
  for (const [guard, candidates] of candidatesByGuard)
    candidatesByGuard.set(guard, mergeDirectories(candidates, destinations));
  if (simpleCommand) candidatesByGuard.set(simpleCommand, destinations);
  if (candidatesByGuard.size > MAX_DIRECTORY_COUNT)
    candidatesByGuard.delete(candidatesByGuard.keys().next().value as SimpleCommand);
  // Commands earlier in the loop run there too, on the next iteration.
  if (simpleCommand?.repeats && !to.glob) call.reportUnknown('changes directory in a loop');
}
