import { posix } from 'node:path';
import type { ShellWord } from '../shell/word.ts';
import type { CommandInvocation } from './command-invocation.ts';
import type { AnalysisFindings } from './findings.ts';

/** How output names the file that each part of it came from: before each line, or in the header of a diff. */
export type LabelFormat = 'line' | 'revision-line' | 'header';

export interface FileReadOptions {
  /** It reads every file under a directory. */
  recursive?: boolean;
  /** It also descends into symbolic links to directories. */
  followsLinks?: boolean;
  /** Globs, one of which the name of a file under a directory must match. */
  namePatterns?: readonly string[];
  labelFormat?: LabelFormat;
  /** It prints no contents, only names or counts. */
  silent?: boolean;
  /** The contents come from a repository's history, not from the files at the path. */
  fromHistory?: boolean;
}

/** A read whose path names no credential store. Only the host can resolve its links and wildcards. */
export interface FileRead extends FileReadOptions {
  /** A glob, as `qualifyPath` returns it. */
  path: string;
  invocation: CommandInvocation;
}

/** The root and the extent of a read. The results of find, and the shell's `**`, count as a recursive search. */
export function getTraversal(
  { globPattern, searchRoot }: ShellWord,
  options: FileReadOptions,
): FileReadOptions & { root: string } {
  const globstarIndex = globPattern.search(/(?<=^|\/)\*\*+(\/|$)/);
  if (searchRoot === undefined && globstarIndex < 0) return { ...options, root: globPattern };
  const root = searchRoot ?? (globPattern.slice(0, globstarIndex) || '.');
  const name =
    searchRoot === undefined || posix.dirname(globPattern) === searchRoot ? posix.basename(globPattern) : '*';
  // A recursive program reads everything under each match.
  const namePatterns = options.recursive ? options.namePatterns : [name];
  const labelFormat = searchRoot === undefined ? undefined : options.labelFormat;
  return { root, recursive: true, followsLinks: true, namePatterns, labelFormat };
}

/** Whether the file names in a read's output reach the terminal along with the contents. */
export function hasFileNameLabels(
  { labelFormat, invocation: call }: FileRead,
  { invocations, stripsLabels }: AnalysisFindings,
): boolean {
  if (!labelFormat || stripsLabels) return false;
  if (!call.context.captured) return true;
  const preserves = labelFormat === 'header' ? /^(head|cat|wc|less)$/ : /^(head|cat|wc|less|tail|sort|uniq|[ef]?grep)$/;
  const consumers = invocations.filter((invocation) => invocation.call.context.input?.kind === 'pipe');
  return consumers.length > 0 && consumers.every(({ name }) => preserves.test(name));
}

/** Whether the shell that receives the command can list the files that a read covers. */
export const isInspectable = ({ invocation: call, fromHistory }: FileRead): boolean =>
  !call.context.via && !fromHistory;

const LOG_OR_CONFIG_FILE_PATTERN = /\.(log|conf|service|txt)(\.?\*|\.gz)?$/;

/**
 * Whether only a listing of its files can show that a read prints no credential store. That is so for a search or a
 * wildcard, unless its output names each file, or it is confined to logs or configuration.
 */
export function needsListing(read: FileRead, findings: AnalysisFindings): boolean {
  if (/^\/var\/log(\/|$)(?!.*\.\.)/.test(read.path)) return false;
  if (!read.recursive) return /[*?[]/.test(read.path) && !LOG_OR_CONFIG_FILE_PATTERN.test(read.path);
  return (
    !hasFileNameLabels(read, findings) &&
    !read.namePatterns?.every((pattern) => LOG_OR_CONFIG_FILE_PATTERN.test(pattern))
  );
}
