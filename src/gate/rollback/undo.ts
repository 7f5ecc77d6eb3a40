import type { ProposalResult } from '../proposal.ts';
import type { ProposalRequest } from '../proposal-request.ts';

/** The proposal that follows a change which altered something and failed its check. It needs its own approval. */
export function getUndoProposal(result: ProposalResult): Pick<ProposalRequest, 'command' | 'purpose'> | undefined {
  const { undo } = result.proposal;
  const isUndoable = result.type === 'finished' && result.isUndoable;
  return isUndoable && undo ? { command: undo, purpose: 'Undoes the change that failed its check.' } : undefined;
}
