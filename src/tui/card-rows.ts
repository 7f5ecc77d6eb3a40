import { hasWriteEffects } from '../gate/actions/write-effects.ts';
import type { Proposal } from '../gate/proposal.ts';
import { MAX_CHECK_RUNS } from '../gate/verification/verifier.ts';
import { describeTarget } from '../session/target.ts';
import type { Assessment } from '../tiers/assessment.ts';
import type { CardView } from './pane/snapshot.ts';

const TIER_SOURCE_LABELS = { analyser: 'analyser', profile: 'profile pattern', proposer: 'the proposer' };
const MAX_DISPLAYED_REASONS = 3;

/** Each reason has the form "program: explanation". Programs with the same explanation are grouped. */
function groupReasons(reasons: readonly string[]): string[] {
  const programsByExplanation = new Map<string, string[]>();
  for (const reason of reasons) {
    const [, program, explanation = reason] = /^(.+?): (.+)$/s.exec(reason) ?? [];
    programsByExplanation.set(explanation, [
      ...(programsByExplanation.get(explanation) ?? []),
      ...(program ? [program] : []),
    ]);
  }
  return [...programsByExplanation].map(([explanation, names]) =>
    names.length > 0 ? `${names.join(', ')}: ${explanation}` : explanation,
  );
}

function formatTierReasons({ source, reasons }: Assessment, effectTexts: readonly string[]): string {
  const summary = groupReasons(reasons.filter((reason) => !effectTexts.includes(reason)))
    .slice(0, MAX_DISPLAYED_REASONS)
    .join('; ');
  if (!summary) return `set by ${TIER_SOURCE_LABELS[source]}`;
  // A proposer's reason already names its source.
  return source === 'proposer' ? summary : `${summary} (${TIER_SOURCE_LABELS[source]})`;
}

function listChecks({ checks, checkRefused }: Proposal): string[] {
  const refusalText = "the proposer's is not safe to run unasked";
  if (checks.length === 0) return [`no check: ${checkRefused ? refusalText : 'it will be unverified'}`];
  const scheduleText = `${checks.length > 1 ? 'each runs' : 'runs'} before, and up to ${MAX_CHECK_RUNS} times after`;
  const descriptions = checks.map(({ command, label, source, role }, index) => {
    const notes = [
      source === 'proposer' && "the proposer's check",
      role === 'wait' && 'after only, with no timeout',
      index === checks.length - 1 && scheduleText,
    ].filter(Boolean);
    return `${command} → ${label}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
  });
  return checkRefused ? [...descriptions, `cannot be verified: ${refusalText}`] : descriptions;
}

export function buildCardRows(proposal: Proposal): CardView['rows'] {
  const { assessment, target, destinationLabels, undo, purpose } = proposal;
  const { tier, effects, warnings, expansions } = assessment;
  const effectTexts = [...new Set(effects.map(({ text }) => text))];
  const hasWrites = hasWriteEffects(assessment);
  const buildLabelledRows = (label: string, texts: readonly string[], tone?: 'warn'): CardView['rows'] =>
    texts.map((text, index) => [index === 0 ? label : '', text, tone]);
  return [
    ...buildLabelledRows(
      'alias',
      expansions.map(({ name, value }) => `${name} = ${value}`),
    ),
    ...buildLabelledRows('on', [describeTarget(target), ...destinationLabels]),
    ['affects', effectTexts.join('; ') || `nothing: it only reads (${TIER_SOURCE_LABELS.analyser})`],
    ...buildLabelledRows('tier', tier !== 'read-only' ? [formatTierReasons(assessment, effectTexts)] : []),
    ...buildLabelledRows('beware', warnings, 'warn'),
    ...buildLabelledRows('verify', hasWrites ? listChecks(proposal) : []),
    ...buildLabelledRows('undo', hasWrites && undo ? [undo] : []),
    ...buildLabelledRows('purpose', purpose ? [purpose] : []),
  ];
}
