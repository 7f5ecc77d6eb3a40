// Keeps a check or an undo referring to the same paths when the change itself runs `cd`.
import { guardDirectoryChanges } from '../../shell/cd-guard.ts';
import { resolvePath } from '../../shell/path.ts';
import { quoteWord } from '../../shell/quote.ts';
import { analyzeCommand } from '../../tiers/analyze.ts';
import type { AnalysisContext } from '../../tiers/assessment.ts';
import type { InvocationRecord } from '../../tiers/findings.ts';

/** Their operands are not files, unless they are spelled as relative paths or given to a file option. */
const SERVICE_CLIENT_PATTERN =
  /^(curl|systemctl|service|journalctl|kubectl|oc|ss|pgrep|pidof|ps|nc|ping|dig|getent|sleep|sudo|pg_isready|redis-cli)$/;
const RELATIVE_OPTION_PATTERN = /(^| )(\.\.?\/|--(kubeconfig|cacert|cert|key|config|filename)[= ][^/~])/;

export interface DirectoryChange {
  readonly initialDirectory: string;
  /** Undefined if it is known only when the command runs. */
  readonly finalDirectory: string | undefined;
  /** The `cd` commands that lead to the final directory from any other. Undefined if there are none. */
  readonly entryCommand: string | undefined;
  readonly changedPaths: readonly string[];
}

const isWithin = (path: string, directory: string) => `${path}/`.startsWith(`${directory.replace(/\/$/, '')}/`);
const formatCd = (directory: string, { shell = 'bash' }: AnalysisContext) => `cd ${quoteWord(directory, shell)}`;

/** Returns undefined unless `command` changes the working directory of the shell itself. */
export function findDirectoryChange(command: string, context: AnalysisContext): DirectoryChange | undefined {
  const { findings } = analyzeCommand(command, context);
  const calls = findings.invocations
    .map(({ call }) => call)
    .filter(
      ({ name, context }) => /^(cd|pushd|popd)$/.test(name) && !context.depth && !context.simpleCommand?.subshell,
    );
  const [lastCall, initialDirectory] = [calls.at(-1), context.cwd];
  if (!lastCall || !initialDirectory) return undefined;
  const { directories, simpleCommand } = lastCall.context;
  const destination = simpleCommand && directories.candidatesByGuard.get(simpleCommand)?.at(-1);
  const returns = calls.length === 2 && (lastCall.name === 'popd' || lastCall.operandText === '-');
  const finalDirectory = returns ? initialDirectory : destination?.isUnresolved ? undefined : destination?.logicalPath;
  // `cd "$APP"` leads to the same directory each time, provided that nothing runs before it.
  const repeatableCd =
    calls.length === 1 && /^cd +("[^"(`]+"|[\w$/{}.~][\w$/{}.~-]*)(?= *(&&|\|\|))/.exec(command)?.[0];
  const entryCommand = finalDirectory?.startsWith('/')
    ? formatCd(finalDirectory, context)
    : repeatableCd
      ? `${formatCd(initialDirectory, context)} && ${repeatableCd}`
      : undefined;
  return {
    initialDirectory,
    finalDirectory,
    entryCommand,
    changedPaths: findings.changedPaths.map(({ path }) => path),
  };
}

function usesWorkingDirectory({ name, call }: InvocationRecord): boolean {
  if (call.context.simpleCommand?.redirects.some(({ target }) => !/^[/~]/.test(target.text))) return true;
  if (SERVICE_CLIENT_PATTERN.test(name)) return RELATIVE_OPTION_PATTERN.test(call.argumentText);
  if (/^(docker|podman)$/.test(name)) return /\bcompose\b/.test(call.argumentText);
  const hasPatternOperand = /^([ef]?grep|jq|awk|sed)$/.test(name) && !call.hasOption('-e -f');
  const paths = call.operands.slice(hasPatternOperand ? 1 : 0);
  return paths.length === 0 ? !call.context.input : paths.some(({ text }) => !/^[/~]/.test(text));
}

/** True only if `command` is known to mean the same in every working directory. */
export function isDirectoryIndependent(command: string, context: AnalysisContext): boolean {
  return !analyzeCommand(command, context).findings.invocations.some(usesWorkingDirectory);
}

/** After `cd etc && sed -i … app.conf`, `etc/app.conf` is relative to the initial directory, and `app.conf` is not. */
function isRelativeToInitialDirectory(
  command: string,
  { initialDirectory, finalDirectory, changedPaths }: DirectoryChange,
  context: AnalysisContext,
): boolean {
  const calls = analyzeCommand(command, context).findings.invocations.map(({ call }) => call);
  // The paths after the command's own `cd` are relative to that.
  const cdIndex = calls.findIndex(({ name }) => name === 'cd');
  const words = calls.slice(0, cdIndex < 0 ? undefined : cdIndex + 1).flatMap(({ args }) => args);
  const relativePaths = words.map(({ text }) => text).filter((text) => !/^[/~]/.test(text));
  const namesChangedPath = (directory: string | undefined) =>
    relativePaths.some((path) => changedPaths.includes(resolvePath(path, directory, context.home)));
  if (namesChangedPath(finalDirectory)) return false;
  if (namesChangedPath(initialDirectory)) return true;
  return (
    finalDirectory !== undefined &&
    !isWithin(initialDirectory, finalDirectory) &&
    relativePaths.some((path) => isWithin(resolvePath(path, initialDirectory, context.home), finalDirectory))
  );
}

/** Returns a check command that means the same before and after `change`, or undefined if there is none. */
export function pinCheckDirectory(
  command: string,
  change: DirectoryChange,
  context: AnalysisContext,
): string | undefined {
  const entryCommand = isRelativeToInitialDirectory(command, change, context)
    ? formatCd(change.initialDirectory, context)
    : change.entryCommand;
  const script = entryCommand && guardDirectoryChanges(`${entryCommand}; ${command.trim()}`, 'bash');
  // fish has no subshell.
  return script && (context.shell === 'fish' ? `sh -c ${quoteWord(script, 'fish')}` : `(${script})`);
}

/** An undo runs where `command` leaves the shell, so one that is relative to the initial directory returns there first. */
export function pinUndoDirectory(undo: string, command: string, context: AnalysisContext): string {
  const change = findDirectoryChange(command, context);
  return change && isRelativeToInitialDirectory(undo, change, context)
    ? guardDirectoryChanges(`${formatCd(change.initialDirectory, context)}; ${undo.trim()}`, context.shell ?? 'bash')
    : undo;
}
