import { isFileRead } from '../gate/actions/file-read.ts';
import type { ApprovalGate } from '../gate/approval-gate.ts';
import type { Proposal } from '../gate/proposal.ts';
import { buildCardRows } from './card-rows.ts';
import { buildFileCardRows } from './file-card-rows.ts';
import type { KeyAction, KeyBindings } from './input/keymap.ts';
import type { CardView, KeyHint } from './pane/snapshot.ts';

const CLOSED_STATE_LABELS: Partial<Record<Proposal['state'], string>> = {
  stale: 'STALE',
  denied: 'DENIED',
  expired: 'EXPIRED',
  withdrawn: 'WITHDRAWN',
};

function listCardActions(gate: ApprovalGate, proposal: Proposal, isIdentified: boolean): [KeyAction, string][] {
  const dismissAction: [KeyAction, string] = ['dismiss', 'dismiss'];
  const modifyActions: [KeyAction, string][] = gate.isProposalEditable ? [['modify', 'modify']] : [];
  if (proposal.state === 'approved') return [['stop', 'stop']];
  if (!gate.isProposalPending) return [dismissAction];
  if (proposal.state === 'denied') return [dismissAction, ...modifyActions];
  if (proposal.state === 'stale')
    return [isIdentified ? ['retry', 'check again'] : ['identify', 'identify'], dismissAction, ...modifyActions];
  const [approveLabel, grantLabel] = isFileRead(proposal) ? ['send', 'allow directory'] : ['run', 'run all read-only'];
  const grantActions: [KeyAction, string][] =
    gate.isGrantable && proposal.assessment.tier === 'read-only' ? [['grant', grantLabel]] : [];
  if (proposal.proposer.kind === 'runbook') {
    return [['approve', 'run'], ['dismiss', 'skip'], ...modifyActions, ['runbook', 'jump'], ...grantActions];
  }
  return [['approve', approveLabel], dismissAction, ...modifyActions, ...grantActions, ['dismissWithWord', 'say why']];
}

/** Converts the gate's current proposal to plain view data. Makes no approval decisions. */
export function buildCardView(
  gate: ApprovalGate,
  keymap: KeyBindings,
  scrollOffset: number,
  environment: CardView['environment'],
): CardView | undefined {
  const { currentProposal: proposal } = gate;
  if (!proposal) return undefined;
  const isIdentified = gate.sessionSnapshot.target !== undefined;
  const isOnHold = proposal.state === 'stale' && gate.isProposalPending && !proposal.target && !isIdentified;
  const closedLabel = isOnHold ? 'ON HOLD' : CLOSED_STATE_LABELS[proposal.state];
  const closedReason = isOnHold ? 'Identify this prompt to run it here.' : proposal.rejection;
  const { kind, name } = proposal.proposer;
  const originLabel = [
    kind !== 'model' && `from ${kind} ${name}`,
    gate.queuedCount > 0 && `+${gate.queuedCount} waiting`,
  ]
    .filter(Boolean)
    .join(' · ');
  const actions = listCardActions(gate, proposal, isIdentified);
  return {
    id: proposal.id,
    tier: proposal.assessment.tier,
    originLabel,
    environment,
    command: proposal.command,
    marks: proposal.assessment.marks,
    rows: isFileRead(proposal)
      ? buildFileCardRows(proposal, gate.isGrantable ? keymap.getLabel('grant') : undefined)
      : buildCardRows(proposal),
    closedLabel,
    notice: closedLabel ? closedReason : (gate.blockingReason ?? gate.refusalReason),
    hints: actions.map(([action, description]): KeyHint => [keymap.getLabel(action), description]),
    scrollOffset,
    scrollKey: keymap.getLabel('scrollDown'),
  };
}
