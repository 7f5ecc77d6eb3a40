// The plan that inspect.sh follows on the target, as docs/hooks.md describes it.
import { posix } from 'node:path';
import { analyzeCommand } from '../../tiers/analyze.ts';
import type { AnalysisContext } from '../../tiers/assessment.ts';
import { type FileRead, isInspectable } from '../../tiers/file-reads.ts';
import type { AnalysisFindings } from '../../tiers/findings.ts';

/** The lines of a plan, and the letters that tell the hook when to run it. */
export interface PathInspectionPlan {
  flags: string;
  entries: string[];
}

const escapeExtendedRegex = (text: string) => text.replace(/[.+(){}|^$\\]/g, '\\$&');

/** An extended regular expression for the paths in or under a glob that contains `**`. */
function convertGlobToRegex(glob: string): string {
  const expression = escapeExtendedRegex(glob.replace(/^~[^/]*|\/\*\*$/g, ''))
    .replaceAll('[!', '[^')
    .replace(/\*\*\/|\*+|\?/g, (wildcard) => (wildcard === '**/' ? '(.*/)?' : wildcard === '?' ? '[^/]' : '[^/]*'));
  return `${glob[0] === '~' ? '' : '^'}${expression}(/|$)`;
}

/** What must hold before a change runs: its directory has not moved, and no link takes it into a protected path. */
function listChangeEntries(
  { changedPaths }: AnalysisFindings,
  { physicalCwd, profiles = [] }: AnalysisContext,
): string[] {
  const changes = changedPaths.filter(({ qualifiedPath }) => qualifiedPath !== undefined);
  if (changes.length === 0) return [];
  // A mark has `?` in place of a control character, so such a directory cannot be compared.
  const directory = physicalCwd && !physicalCwd.includes('?') ? [`d${physicalCwd}`] : [];
  const globs = profiles.flatMap(({ protectedPaths }) => protectedPaths);
  if (globs.length === 0) return directory;
  const floating = globs.filter((glob) => glob.includes('**'));
  const entries = changes.map(({ qualifiedPath, followsLink, recursive }) => {
    const kind = followsLink ? 'w' : 'c';
    return (recursive ? kind.toUpperCase() : kind) + qualifiedPath;
  });
  return [
    ...directory,
    ...new Set(globs.map((glob) => `p${glob.replace(/\/\*\*$/, '')}`).filter((entry) => !entry.includes('**'))),
    ...(floating.length > 0 ? [`e${floating.map(convertGlobToRegex).join('|')}`] : []),
    ...new Set(entries),
  ];
}

function listReadEntries(reads: readonly FileRead[], { appDirectories = [], remote }: AnalysisContext): string[] {
  const groups = reads.flatMap(({ path, recursive, followsLinks, namePatterns = ['*'] }) =>
    recursive ? namePatterns.map((name) => `n${name}\0${followsLinks ? 'T' : 't'}${path}`) : [`r${path}`],
  );
  const ownNames = remote ? [] : [...new Set(appDirectories.map((directory) => posix.basename(directory)))];
  const ownPattern = ownNames.map((name) => `/${escapeExtendedRegex(name).replace(/[[*?]/g, '.')}/`).join('|');
  return [...(ownPattern ? [`k${ownPattern}`] : []), ...[...new Set(groups)].flatMap((group) => group.split('\0'))];
}

/** What the receiving shell must find out about the paths in `command`. */
export function planPathInspection(command: string, analysisContext: AnalysisContext): PathInspectionPlan {
  const { findings } = analyzeCommand(command, analysisContext);
  const changeEntries = listChangeEntries(findings, analysisContext);
  const reads = findings.reads.filter(isInspectable);
  const readFlags = reads.length === 0 ? '' : findings.elevation ? 'rs' : 'r';
  const entries = [...changeEntries, ...(readFlags ? listReadEntries(reads, analysisContext) : [])];
  return {
    flags: (changeEntries.length > 0 ? 'c' : '') + readFlags,
    // Each entry is one line, and `?` matches the character that it replaces.
    entries: entries.map((entry) => entry.replace(/[\0-\x1f]/g, '?')),
  };
}
