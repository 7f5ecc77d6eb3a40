import { compareGlobs } from '../shell/glob.ts';
import { foldCase, resolvePath } from '../shell/path.ts';
import type { AnalysisContext, HighlightSpan } from './assessment.ts';
import { truncateLabel } from './effect.ts';
import type { AnalysisFindings } from './findings.ts';
import { compilePattern } from './pattern.ts';
import type { SafetyProfile } from './profile.ts';
import type { Tier } from './tier.ts';

export interface PolicyViolation {
  reason: string;
  mark?: HighlightSpan;
}

/** The first pattern that matches the line, or any command in it without its quotes, directory and wrappers. */
export function findFirstPatternMatch(
  patterns: SafetyProfile['deny'],
  command: string,
  findings: AnalysisFindings,
): PolicyViolation | undefined {
  for (const { pattern, reason = `matches ${truncateLabel(pattern, 60)}` } of patterns) {
    const compiled = compilePattern(pattern);
    const lineMatcher = compiled.matcher(command);
    if (lineMatcher.find()) return { reason, mark: { start: lineMatcher.start(), end: lineMatcher.end() } };
    const invocation = findings.invocations.find((call) =>
      call.getMatchTexts().some((text) => compiled.matcher(text).find()),
    );
    if (invocation) return { reason, mark: invocation.span };
  }
  return undefined;
}

function findProtectedPathViolation(
  { protectedPaths }: SafetyProfile,
  findings: AnalysisFindings,
  { home }: AnalysisContext,
): PolicyViolation | undefined {
  for (const glob of protectedPaths) {
    const resolved = glob[0] === '*' ? glob : resolvePath(glob, undefined, home);
    for (const { path, recursive, isUnresolved, span } of findings.changedPaths) {
      // Where the home directory is not known, it could be any.
      const expandHome = (text: string) =>
        text[0] === '~' ? ['/root', '/home/*', '/Users/*'].map((item) => item + text.slice(1)) : [text];
      const relations = expandHome(path).flatMap((item) =>
        expandHome(resolved).map((pattern) => compareGlobs(foldCase(item), foldCase(pattern))),
      );
      if (relations.includes('within') || (recursive && relations.includes('holds'))) {
        return { reason: `changes ${truncateLabel(path)}, and ${glob} is protected`, mark: span };
      }
      if (isUnresolved || !/^[/~]/.test(path)) {
        return {
          reason: 'paths are protected, and where this writes is not known; use an absolute path without ..',
          mark: span,
        };
      }
    }
  }
  return undefined;
}

/** A restriction cannot be checked against effects that are not known. */
function findUnknownEffectViolation(profile: SafetyProfile, findings: AnalysisFindings): PolicyViolation | undefined {
  const restricted = profile.noRoot || profile.protectedPaths.length > 0 || profile.disabledGroups.length > 0;
  const match = findings.items.find(({ category }) =>
    category === 'unknown'
      ? restricted
      : (category === 'externalCode' || category === 'obfuscatedCode') && (restricted || profile.deny.length > 0),
  );
  return (
    match && {
      reason: `the profile has restrictions, and the effects cannot be known (${match.reason})`,
      mark: match.marks[0],
    }
  );
}

/** Why a profile denies a command, if it does. */
export function findPolicyViolation(
  profile: SafetyProfile,
  command: string,
  tier: Tier,
  findings: AnalysisFindings,
  analysisContext: AnalysisContext,
): PolicyViolation | undefined {
  const violation = findFirstPatternMatch(profile.deny, command, findings);
  if (violation) return violation;
  if (profile.readOnly && tier !== 'read-only') return { reason: 'the profile allows only read-only commands' };
  if (profile.noRoot && analysisContext.user === 'root')
    return { reason: 'the profile forbids root, and this shell is root' };
  if (profile.noRoot && findings.elevation)
    return { reason: `the profile forbids root, so no ${findings.elevation.name}`, mark: findings.elevation.span };
  const disabledInvocation = findings.invocations.find(({ group }) => group && profile.disabledGroups.includes(group));
  if (disabledInvocation)
    return {
      reason: `${disabledInvocation.name} is in tool group ${disabledInvocation.group}, which the profile turns off`,
      mark: disabledInvocation.span,
    };
  return (
    findProtectedPathViolation(profile, findings, analysisContext) ?? findUnknownEffectViolation(profile, findings)
  );
}
