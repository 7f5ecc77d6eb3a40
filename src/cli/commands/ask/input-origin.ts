// Where the standard input of `opspilot ask` may come from.
import { stripPrompt } from '../../../context/route-tracker.ts';
import { type CommandDestinations, mergeDestinations } from '../../../destinations/destinations.ts';
import { createProcessEnvironment } from '../../../destinations/environment.ts';
import { resolveProcessDestinations } from '../../../destinations/processes.ts';
import { resolveDestinations } from '../../../destinations/resolve.ts';
import { listDescendants, listPipeWriters, readProcessArguments } from '../../../util/processes.ts';

/** A popup sends a screen and 200 lines. */
const MAX_SCANNED_LINES = 1000;
const PROMPT_HOST_PATTERN = /^[^$#%>]{0,40}?[\w.-]+@([\w.-]+)[^$#%>]*[$#%>](\s|$)/;
const SHELL_NAME_PATTERN = /(^|\/)(ba|da|k|z|a)?sh$/;

/** Keeps what a command is known to contact, and drops what it only might. */
function filterCertainDestinations({ hosts, unresolved, ...rest }: CommandDestinations): CommandDestinations {
  return {
    ...rest,
    hosts: hosts.filter(({ isGuess }) => !isGuess),
    unresolved: unresolved.filter(({ kind }) => kind === 'host' || kind === 'cluster'),
  };
}

/** The programs that are writing to standard input now. Call it before reading, while they may still be running. */
export function resolvePipeWriters(): CommandDestinations {
  return filterCertainDestinations(mergeDestinations(...listPipeWriters(process.pid).map(resolveProcessDestinations)));
}

/**
 * Resolves the `sh -c` line, and with `includesScriptFile` the script, that started this process. It also shows the
 * programs that have already ended.
 */
export function resolveParentScript(includesScriptFile: boolean): CommandDestinations {
  const [program = '', ...args] = readProcessArguments(process.ppid);
  const isScript =
    SHELL_NAME_PATTERN.test(program) && args.some((text) => !text.startsWith('-')) && !args.includes('--rcfile');
  const isCommandLine = args.some((text) => /^-\w*c$/.test(text));
  return isScript && (includesScriptFile || isCommandLine)
    ? filterCertainDestinations(resolveProcessDestinations(process.ppid))
    : mergeDestinations();
}

/** The clients that are running below the terminal's shell `pid`. */
export function resolveTerminalProcesses(pid: number): CommandDestinations {
  return filterCertainDestinations(
    mergeDestinations(...[pid, ...listDescendants(pid, 'all')].map(resolveProcessDestinations)),
  );
}

/** The hosts in the prompts of a terminal's `text`, and those that the commands typed there contact. */
export function resolveTerminalText(text: string): CommandDestinations {
  const environment = createProcessEnvironment();
  const promptLines = text
    .split('\n')
    .slice(-MAX_SCANNED_LINES)
    .filter((line) => stripPrompt(line) !== line);
  const promptHosts = promptLines
    .flatMap((line) => PROMPT_HOST_PATTERN.exec(line)?.[1] ?? [])
    .map((name) => ({ names: [name] }));
  const commands = [...new Set(promptLines.map(stripPrompt))].map((command) =>
    resolveDestinations(command, environment),
  );
  return filterCertainDestinations(mergeDestinations({ ...mergeDestinations(), hosts: promptHosts }, ...commands));
}
