import type { OutputHandle } from './handles.ts';

const QUARANTINE_DESCRIPTIONS: Record<NonNullable<OutputHandle['quarantineReason']>, string> = {
  credential: 'This is withheld: a file that the command read is, or may be, a credential store.',
  unresolved: 'This is withheld: it may come from a host or cluster with stricter rules.',
  job: 'This is withheld: a background job, which may reach a host with stricter rules, may have printed in it.',
  preview: "A multiplexer's borders can cut through secrets, so its screen is sent only after a preview.",
  unidentified: 'Text from a prompt on an unknown host is withheld: that host may have stricter rules.',
};

/** Returns why an output is quarantined. The text may quote the command, so it is shown only to the user. */
export function describeQuarantine({ quarantineReason = 'unidentified', unresolvedCause }: OutputHandle): string {
  return (
    QUARANTINE_DESCRIPTIONS[quarantineReason] + (unresolvedCause ? ` Its origin is unknown: ${unresolvedCause}.` : '')
  );
}
