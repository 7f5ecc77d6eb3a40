// Recovers commands and their statuses from text that has no shell marks: an unidentified prompt, a screen or a pipe.
import type { OutputHandle } from './handles.ts';
import { COMMAND_NOT_FOUND_STATUS, MAX_PASSWORD_LENGTH } from './mistyped-password.ts';

const SYNTAX_ERROR_STATUS = 2;
/** Covers the notice of a background job, and one error for each part of a line that the shell split. */
const MAX_ERROR_LINES = 6;
/** A prompt and the command after it. The default theme of oh-my-zsh puts its sign before the directory. */
const ECHOED_COMMAND_PATTERN = new RegExp(
  String.raw`^(?:➜ +\S+ (?:git:\S+ )?(?:✗ )?|[^\n]{0,200}?[$#%>❯»λ] +)(\S[^\n]{0,${MAX_PASSWORD_LENGTH}})`,
  'gm',
);
/** The shell's name starts its errors in every language. Ubuntu's handler for a missing command omits it. */
const SHELL_ERROR_PATTERN =
  /^-?(?:\/[\w/]{1,20}\/)?(?:ba|da|a|k|z|fi)?sh: |: command not found$|^Command '.+' not found/;

export interface EchoedCommand {
  command: string;
  /** Inferred from the shell's error message, if there is one. */
  status: OutputHandle['status'];
  /** The range of the text that holds the first lines of its output. */
  outputStart: number;
  outputEnd: number;
}

function inferStatus(command: string, outputLines: readonly string[]): OutputHandle['status'] {
  const errors = outputLines.filter((line) => SHELL_ERROR_PATTERN.test(line));
  if (errors.length === 0) return 0;
  const program = command.split(/[\s;&|$]/, 1)[0] as string;
  const isNotFound = errors.some((line) => line.split(/[\s:']+/).includes(program));
  return isNotFound ? COMMAND_NOT_FOUND_STATUS : SYNTAX_ERROR_STATUS;
}

/** Yields each line of `text` that starts like a prompt, in order. */
export function* findEchoedCommands(text: string): Generator<EchoedCommand> {
  const matches = text.matchAll(ECHOED_COMMAND_PATTERN);
  for (let match = matches.next().value; match; ) {
    const nextMatch = matches.next().value;
    const command = (match[1] as string).trimEnd();
    const outputStart = match.index + match[0].length;
    const outputLines = text.slice(outputStart, nextMatch?.index).split('\n', MAX_ERROR_LINES + 1);
    const outputEnd = outputStart + outputLines.join('\n').length;
    yield { command, status: inferStatus(command, outputLines), outputStart, outputEnd };
    match = nextMatch;
  }
}
