// The hooks' reports, as docs/hooks.md describes them: OSC 7770 ; nonce ; shell id ; letter ; fields.
import { posix } from 'node:path';
import { SHELL_NAMES, type ShellName } from '../../shell/quote.ts';
import type { ShellEnvironment } from '../target.ts';
import { parseFileReport } from './reported-settings.ts';

export const SHELL_INTEGRATION_OSC = 7770;

const REFUSAL_CODES = ['elsewhere', 'typed', 'syntax', 'moved', 'protected', 'unchecked'] as const;

export type ShellRefusalCode = (typeof REFUSAL_CODES)[number];

/** The files that an approved command reads and whose names could be those of a credential store. */
export interface PathReport {
  /** `path` is physical. `label` is the last component of the name by which the command reaches it, or `/`. */
  files: { path: string; label: string }[];
  /** False if a directory could not be listed, or the list was truncated. */
  isComplete: boolean;
}

type ShellEventPayload =
  | { type: 'hello'; kind: ShellName; user: string; host: string; home: string; os: string }
  | { type: 'facts'; facts: Omit<ShellEnvironment, 'home' | 'os'>; context: string | undefined }
  | { type: 'prompt'; number: number; directory: string; physicalDirectory: string | undefined }
  | { type: 'ready' }
  | { type: 'continuation'; edge: 'start' | 'end' }
  | { type: 'started'; command: string }
  | ({ type: 'paths' } & PathReport)
  | { type: 'finished'; status: number }
  | { type: 'accepted' }
  | { type: 'refused'; reason: ShellRefusalCode };

export type ShellIntegrationEvent = ShellEventPayload & { shell: string };

const decodePercentEscapes = (text: string) =>
  text.replace(/%(25|3B|0A|09)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

/** Undoes the quoting in the output of `alias`. */
const unquoteAliasValue = (text: string) => text.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, (_, a, b, c) => a ?? b ?? c);

function parseEnvironmentReport(text: string): ShellEventPayload {
  // A job can have several lines, so the jobs come last, under a heading.
  const [listed = '', ...jobs] = text.split(/^jobs$/m);
  const facts = {
    aliases: new Map<string, string>(),
    globalAliases: new Map<string, string>(),
    functions: new Set<string>(),
    variables: new Map<string, string>(),
    files: parseFileReport(listed),
    jobs: jobs.join('').trim(),
  };
  let context: string | undefined;
  for (const line of listed.split('\n')) {
    const [, kind, name = '', value = ''] = /^(\S+) +([^=]*)=?(.*)$/.exec(line) ?? [];
    if (kind === 'alias') facts.aliases.set(name, value);
    else if (kind === 'quoted') facts.aliases.set(name, unquoteAliasValue(value));
    else if (kind === 'global') facts.globalAliases.set(name, value);
    else if (kind === 'function') facts.functions.add(name);
    else if (kind === 'variable' && value) facts.variables.set(name, value);
    else if (kind === 'current-context:') context ||= unquoteAliasValue(line.slice(kind.length).trim()) || undefined;
  }
  return { type: 'facts', facts, context };
}

/** Each line is a path, a tab and a label. The path `!` stands for what could not be listed, and `.` ends the list. */
function parsePathReport(text: string): ShellEventPayload {
  const files = text.split('\n').flatMap((line) => {
    const [path, label] = line.split('\t');
    return path ? [{ path, label: label || posix.basename(path) }] : [];
  });
  const isComplete = files.at(-1)?.path === '.' && !files.some(({ path }) => path === '!');
  return { type: 'paths', files: files.filter(({ path }) => path !== '.' && path !== '!'), isComplete };
}

function parseEventPayload(
  letter: string | undefined,
  first: string,
  second: string,
  third: string,
): ShellEventPayload | undefined {
  const number = /^\d{1,9}$/.test(first) ? Number(first) : undefined;
  switch (letter) {
    case 'H': {
      const kind = SHELL_NAMES.find((known) => known === first);
      const [user = '', host = '', home = '', os = ''] = second.split('\n');
      return kind && { type: 'hello', kind, user, host, home, os };
    }
    case 'F':
      return parseEnvironmentReport(first);
    case 'A':
      return number === undefined
        ? undefined
        : { type: 'prompt', number, directory: second, physicalDirectory: third || undefined };
    case 'B':
      return { type: 'ready' };
    case 'S':
    case 'E':
      return { type: 'continuation', edge: letter === 'S' ? 'start' : 'end' };
    case 'C':
      return { type: 'started', command: first };
    case 'D':
      return number === undefined ? undefined : { type: 'finished', status: number };
    case 'P':
      // An empty report means that inspect.sh failed.
      return first ? parsePathReport(first) : undefined;
    case 'X':
      return { type: 'accepted' };
    case 'R': {
      const reason = REFUSAL_CODES.find((known) => known === first);
      return reason && { type: 'refused', reason };
    }
    default:
      return undefined;
  }
}

/** Anything without the nonce is ordinary output, and means nothing. */
export function parseShellEvent(data: string, nonce: string): ShellIntegrationEvent | undefined {
  const [given, shell = '', letter, first = '', second = '', third = ''] = data.split(';', 6);
  if (given !== nonce || !/^\d{12}$/.test(shell)) return undefined;
  const report = parseEventPayload(
    letter,
    decodePercentEscapes(first),
    decodePercentEscapes(second),
    decodePercentEscapes(third),
  );
  return report && { ...report, shell };
}
