import type { Assessment, CommandEffect } from '../../tiers/assessment.ts';

/** Effects that raise a command's tier because of what it reads, validates or contacts, and the absence of any. */
const READ_EFFECT_PATTERN =
  /^(reads|could read|prints|searches|captures|uses|connects|contacts|asks|checks|tests (a|its) configuration|rehearses|probes|goes|logs in|lists remote|no change found)\b/;

/** The effects that alter something or may do so, whatever tier a profile or the proposer has set. */
export function listWriteEffects({ effects }: Assessment): CommandEffect[] {
  return effects.filter(({ text }) => !READ_EFFECT_PATTERN.test(text));
}

/** Only a change gets checks, a verdict and an undo. */
export const hasWriteEffects = (assessment: Assessment): boolean => listWriteEffects(assessment).length > 0;
