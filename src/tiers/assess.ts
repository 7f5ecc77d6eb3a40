import { analyzeCommand } from './analyze.ts';
import type { AnalysisContext, Assessment, CommandEffect, HighlightSpan } from './assessment.ts';
import { buildUnknownEffect } from './effect.ts';
import { isInspectable, needsListing } from './file-reads.ts';
import type { RiskFinding } from './findings.ts';
import { findFirstPatternMatch, findPolicyViolation, type PolicyViolation } from './policy.ts';
import { RISK_CATEGORIES } from './risk-category.ts';
import { getHighestTier, isHigherTier, type Tier } from './tier.ts';
import { createWarmUpTasks } from './warm-up.ts';

export type { AnalysisContext as Setting, Assessment } from './assessment.ts';

const UNKNOWN_EFFECT = buildUnknownEffect('effects unknown');
const NO_CHANGE_FOUND_EFFECT: CommandEffect = {
  ...buildUnknownEffect('no change found by the analyser'),
  operation: 'none',
};
const DISCONNECTION_EFFECT = {
  risk: 'connectivityLoss',
  operation: 'disconnect',
  resource: 'connection',
  recursive: false,
  verb: 'cuts',
  kind: 'connection',
} as const;

function collectEffects(findings: readonly RiskFinding[], { remote }: AnalysisContext): CommandEffect[] {
  const effects = new Map<string, CommandEffect>();
  const add = (effect: CommandEffect) => effects.has(effect.text) || effects.set(effect.text, effect);
  for (const { category, effect = UNKNOWN_EFFECT } of findings) {
    add(effect);
    if (category === 'connectivityLoss') {
      const connections = remote && !effect.via ? 'this SSH connection' : 'SSH connections';
      add({ ...DISCONNECTION_EFFECT, text: `may cut ${connections}` });
    }
    if ((category === 'externalCode' || category === 'obfuscatedCode') && effect.resource !== 'unknown')
      add(UNKNOWN_EFFECT);
  }
  return [...effects.values()];
}

/** In order, within the command, and with none overlapping. */
function normalizeMarks(marks: readonly HighlightSpan[], length: number): HighlightSpan[] {
  const merged: HighlightSpan[] = [];
  for (const mark of marks.toSorted((a, b) => a.start - b.start)) {
    const end = Math.min(mark.end, length);
    const last = merged.at(-1);
    if (last && mark.start <= last.end) last.end = Math.max(last.end, end);
    else if (mark.start < end) merged.push({ start: mark.start, end });
  }
  return merged;
}

/** Does the one-time work of the first `assessCommand` in short tasks, between which the event loop runs. */
export async function warmUpAnalyzer(): Promise<void> {
  for (const task of createWarmUpTasks(assessCommand)) {
    await new Promise((resolve) => setImmediate(resolve));
    task();
  }
}

/** Tiers a command and applies policy to it. Does no I/O, and never throws. */
export function assessCommand(command: string, analysisContext: AnalysisContext = {}): Assessment {
  const { findings, expansions } = analyzeCommand(command, analysisContext);
  const { profiles = [], proposerTier } = analysisContext;
  const ofTier = (tier: Tier) => findings.items.filter(({ category }) => RISK_CATEGORIES[category].tier === tier);
  const [high, low] = [ofTier('high'), ofTier('low')];
  const orderedFindings = [...high, ...low];
  const analyzedTier: Tier = high.length > 0 ? 'high' : low.length > 0 ? 'low' : 'read-only';

  let tier: Tier = analyzedTier;
  let source: Assessment['source'] = 'analyser';
  let marks: HighlightSpan[] = [];
  for (const finding of high.length > 0 ? high : low) marks.push(...finding.marks);
  const reasons = orderedFindings.map((finding) => finding.reason);
  for (const raisedTier of ['high', 'low'] as const) {
    const match =
      isHigherTier(raisedTier, tier) &&
      profiles.length > 0 &&
      findFirstPatternMatch(
        profiles.flatMap((profile) => profile[raisedTier]),
        command,
        findings,
      );
    if (!match) continue;
    [tier, source, marks] = [raisedTier, 'profile', match.mark ? [match.mark] : []];
    reasons.unshift(match.reason);
  }
  if (getHighestTier(tier, proposerTier) !== tier) {
    [tier, source] = [getHighestTier(proposerTier), 'proposer'];
    reasons.unshift(`the proposer rates it ${tier}`);
  }

  let violation: PolicyViolation | undefined;
  for (const profile of profiles) violation ??= findPolicyViolation(profile, command, tier, findings, analysisContext);
  const readOnly = tier === 'read-only';
  return {
    tier,
    source,
    reasons: readOnly ? ['only looks'] : [...new Set(reasons)],
    effects:
      !readOnly && orderedFindings.length === 0
        ? [NO_CHANGE_FOUND_EFFECT]
        : collectEffects(orderedFindings, analysisContext),
    marks: normalizeMarks(violation?.mark ? [...marks, violation.mark] : marks, command.length),
    denial: violation?.reason,
    warnings: [...findings.warnings],
    expansions,
    incomplete: findings.incomplete,
    grantable:
      readOnly &&
      !violation &&
      !findings.ungrantable &&
      !(findings.stripsLabels && findings.printsFileContents) &&
      !findings.reads.some((read) => !isInspectable(read) && needsListing(read, findings)),
  };
}
