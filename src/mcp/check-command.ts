// The analyser's messages quote arbitrary fragments of the command. If it received a restored placeholder or an alias
// expansion, a message could contain the value in a form that the redactor does not match, such as `x10.0.0.5`. So the
// tier and the denial decision come from the gate, and the messages come from a second analysis of only the text that
// the client already has.
import type { Proposal } from '../gate/proposal.ts';
import { PLACEHOLDER_PATTERN } from '../redact/placeholder.ts';
import { type Redacted, redacted } from '../redact/redacted.ts';
import { type Assessment, assessCommand } from '../tiers/assess.ts';
import type { Tier } from '../tiers/tier.ts';
import type { SharedSession } from './backend.ts';
import type { ToolResult } from './ipc-protocol.ts';
import { redactForClient } from './session-access.ts';

export const TIER_LABELS: Record<Tier, Redacted> = {
  'read-only': redacted`read-only`,
  low: redacted`low`,
  high: redacted`high`,
};

const MAX_LISTED_ITEMS = 10;

/** Rewrites placeholders without brackets, which the shell parser would treat as a glob pattern. */
const encodePlaceholders = (text: string) =>
  text.replace(PLACEHOLDER_PATTERN, (placeholder) => placeholder.slice(1, -1).replace('#', '+'));
const decodePlaceholders = (text: string) => text.replace(/REDACTED:(\w+)\+(\d+)/g, '[REDACTED:$1#$2]');

async function assessRedactedCommand(session: SharedSession, command: string): Promise<Assessment> {
  const { profiles, shell, dialect, remote, cwd, home, user } = session.getAnalysisContext();
  const redactAndEncode = async (text?: string) => text && encodePlaceholders(await redactForClient(session, text));
  const shellContext = {
    cwd: await redactAndEncode(cwd),
    home: await redactAndEncode(home),
    user: await redactAndEncode(user),
  };
  return assessCommand(encodePlaceholders(command), { profiles, shell, dialect, remote, ...shellContext });
}

function formatDenial(
  session: SharedSession,
  { assessment }: Proposal,
  denialReason: string,
  redactedAssessment: Assessment,
) {
  const denialText =
    denialReason === assessment.denial
      ? (redactedAssessment.denial ?? 'the profile denies what it would do in this shell')
      : denialReason;
  return redactForClient(session, decodePlaceholders(denialText));
}

/** Returns the redacted denial message. `clientCommand` is the command as received, with placeholders not restored. */
export async function explainDenial(
  session: SharedSession,
  clientCommand: string,
  proposal: Proposal,
  denialReason: string,
) {
  return formatDenial(session, proposal, denialReason, await assessRedactedCommand(session, clientCommand));
}

export async function checkCommand(session: SharedSession, command: string, clientName: string): Promise<ToolResult> {
  const proposal = session.previewProposal({ proposer: { kind: 'client', name: clientName }, command });
  const { assessment, rejection } = proposal;
  const redactedAssessment = await assessRedactedCommand(session, command);
  const redactItems = (texts: string[]) =>
    Promise.all(texts.slice(0, MAX_LISTED_ITEMS).map((text) => redactForClient(session, decodePlaceholders(text))));
  const isSameTier = redactedAssessment.tier === assessment.tier;
  return {
    tier: TIER_LABELS[assessment.tier],
    denied: rejection !== undefined,
    denial: rejection === undefined ? undefined : await formatDenial(session, proposal, rejection, redactedAssessment),
    reasons: isSameTier
      ? await redactItems(redactedAssessment.reasons)
      : [redacted`an alias, a function or a redacted value decides the tier`],
    effects: isSameTier ? await redactItems(redactedAssessment.effects.map(({ text }) => text)) : [],
    warnings: await redactItems(redactedAssessment.warnings),
  };
}
