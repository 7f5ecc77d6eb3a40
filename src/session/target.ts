import { SHELL_NAMES, type ShellName } from '../shell/quote.ts';

/** Prompts that cannot carry a hook. */
export type NonShellPromptKind = 'sql' | 'redis' | 'network';

/** Where a command would run. */
export interface SessionTarget {
  readonly session: number;
  /** Names one shell process; a nested or restarted shell has another. */
  readonly shell: string;
  readonly kind: ShellName | NonShellPromptKind;
  readonly user: string;
  readonly host: string;
  /** The hosts of the shells that led here, the nearest first. */
  readonly parentHosts?: readonly string[];
  /** The shell's `$PWD`, which may run through symbolic links. */
  readonly directory: string;
  /** The same directory without symbolic links: `..` in an operand is its parent. Absent if it has been deleted. */
  readonly physicalDirectory?: string;
  /** The current Kubernetes context, if there is one. */
  readonly context?: string;
}

/** What a shell's hook has told us about it. */
export interface ShellEnvironment {
  readonly home: string;
  readonly os: string;
  readonly aliases: ReadonlyMap<string, string>;
  readonly globalAliases: ReadonlyMap<string, string>;
  readonly functions: ReadonlySet<string>;
  /** Those of REPORTED_VARIABLES that are set. */
  readonly variables: ReadonlyMap<string, string>;
  /** The lines of REPORTED_FILES that name hosts, by path. Undefined if they were not requested, or were truncated. */
  readonly files: ReadonlyMap<string, string> | undefined;
  /** The command lines that are running in the background. */
  readonly jobs: string;
}

export const isShell = (kind: SessionTarget['kind']): kind is ShellName => SHELL_NAMES.some((shell) => shell === kind);

export function isSameTarget(a: SessionTarget | undefined, b: SessionTarget | undefined): boolean {
  const keys = ['session', 'shell', 'kind', 'user', 'host', 'directory', 'physicalDirectory', 'context'] as const;
  return a !== undefined && b !== undefined && keys.every((key) => a[key] === b[key]);
}

export function describeTarget(target: SessionTarget | undefined): string {
  if (!target) return 'an unidentified prompt';
  const { kind, user, host, directory } = target;
  return isShell(kind) ? `${user}@${host}:${directory}` : `${kind} prompt ${directory}`;
}
