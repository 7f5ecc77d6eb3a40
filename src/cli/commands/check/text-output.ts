import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import type { Assessment } from '../../../tiers/assessment.ts';
import { isHigherTier, type Tier } from '../../../tiers/tier.ts';

const TIER_SOURCE_LABELS = { analyser: 'the analyser', profile: 'a profile pattern', proposer: 'the proposer' };

/** Returns each line of `command` that contains a marked span, followed by a line of carets under the span. */
function formatMarkedLines(command: string, { marks }: Assessment): string[] {
  const lines = command.split('\n');
  const outputLines: string[] = [];
  let offset = 0;
  let markIndex = 0;
  for (const [index, line] of lines.entries()) {
    let carets = '';
    let column = 0;
    for (let mark = marks[markIndex]; mark && mark.start <= offset + line.length; mark = marks[++markIndex]) {
      const [start, end] = [Math.max(mark.start - offset, 0), mark.end - offset];
      carets +=
        escapeNonPrintable(line.slice(column, start)).replace(/[^\t]/gu, ' ') +
        escapeNonPrintable(line.slice(start, end)).replace(/[^\t]/gu, '^');
      column = end;
      if (end > line.length + 1) break;
    }
    const margin = lines.length > 1 ? `${String(index + 1).padStart(7)}  ` : ' '.repeat(9);
    if (carets) outputLines.push(margin + escapeNonPrintable(line), ' '.repeat(9) + carets);
    offset += line.length + 1;
  }
  return outputLines;
}

/** Formats `assessment` as human-readable text. */
export function formatAssessment(command: string, assessment: Assessment, maxTier: Tier): string {
  const formatRows = (label: string, texts: readonly (string | false | undefined)[]) =>
    texts
      .filter(Boolean)
      .map((text, index) => `${(index === 0 ? label : '').padEnd(9)}${escapeNonPrintable(String(text))}`);
  return [
    ...formatRows('tier', [`${assessment.tier}, set by ${TIER_SOURCE_LABELS[assessment.source]}`]),
    ...formatMarkedLines(command, assessment),
    ...formatRows('because', assessment.reasons),
    ...formatRows(
      'affects',
      assessment.effects.map(({ text }) => text),
    ),
    ...formatRows('warning', [
      ...assessment.warnings,
      assessment.incomplete && 'it is incomplete, and would be refused',
    ]),
    ...formatRows('denied', [assessment.denial]),
    ...formatRows('failed', [isHigherTier(assessment.tier, maxTier) && `above --max-tier ${maxTier}`]),
  ].join('\n');
}
