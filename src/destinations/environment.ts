import { homedir } from 'node:os';
import { type FileReader, LOCAL_FILES } from '../config/file-reader.ts';
import { matchesPattern } from '../config/patterns.ts';
import { REPORTED_FILES, REPORTED_VARIABLES } from '../session/shell-integration/reported-settings.ts';
import { isShell, type SessionTarget, type ShellEnvironment } from '../session/target.ts';
import type { AnalysisContext } from '../tiers/assessment.ts';
import { readProcessEnvironment, readProcessLink } from '../util/processes.ts';
import type { CommandDestinations } from './destinations.ts';

/** Everything besides its text that decides where a command connects. */
export interface CommandEnvironment
  extends Pick<AnalysisContext, 'shell' | 'cwd' | 'home' | 'aliases' | 'globalAliases' | 'functions'> {
  /** Those of REPORTED_VARIABLES that are set. */
  variables: ReadonlyMap<string, string>;
  files: FileReader;
  /** The current Kubernetes context, if the shell reported one. */
  context?: string;
  /** Returns where the loopback `port` is forwarded to, if it is known to be. */
  findTunnel?(port: number): CommandDestinations | undefined;
}

const NULL_FILE_READER: FileReader = { readFile: () => undefined, expandGlob: () => undefined };

/** For a command line of which nothing else is known, such as one typed at an unidentified prompt. */
export const UNKNOWN_ENVIRONMENT: CommandEnvironment = { variables: new Map(), files: NULL_FILE_READER };

function createReportedFileReader({ files, home }: ShellEnvironment): FileReader {
  if (!files) return NULL_FILE_READER;
  const isReported = (path: string) =>
    REPORTED_FILES.some((glob) =>
      matchesPattern(
        glob.replace('~', () => home),
        path,
      ),
    );
  return {
    readFile: (path) => (isReported(path) || path === '/dev/null' ? (files.get(path) ?? '') : undefined),
    expandGlob: (pattern) =>
      isReported(pattern) ? [...files.keys()].filter((path) => matchesPattern(pattern, path)) : undefined,
  };
}

/** `isOwnShell` says that the shell runs on this machine as this user, so that its files can be read directly. */
export function createShellEnvironment(
  target: SessionTarget,
  environment: ShellEnvironment,
  isOwnShell: boolean,
): CommandEnvironment {
  const { aliases, globalAliases, functions, variables } = environment;
  return {
    shell: isShell(target.kind) ? target.kind : undefined,
    cwd: target.directory,
    home: environment.home || undefined,
    aliases,
    globalAliases,
    functions,
    variables,
    context: target.context,
    files: isOwnShell ? LOCAL_FILES : createReportedFileReader(environment),
  };
}

/** Returns the environment of process `pid` on this machine, or of this process. */
export function createProcessEnvironment(pid?: number): CommandEnvironment {
  const all = pid === undefined ? new Map(Object.entries(process.env)) : readProcessEnvironment(pid);
  return {
    cwd: readProcessLink(pid ?? process.pid, 'cwd') || process.env.PWD,
    home: all.get('HOME') ?? homedir(),
    variables: new Map(REPORTED_VARIABLES.flatMap((name) => (all.get(name) ? [[name, all.get(name) as string]] : []))),
    files: LOCAL_FILES,
  };
}
