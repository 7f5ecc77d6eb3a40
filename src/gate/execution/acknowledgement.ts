// The shell's response to a command that has been written to it: it starts the command, or reports why not.

import type { TerminalSession } from '../../session/session.ts';
import type { ShellIntegrationEvent, ShellRefusalCode } from '../../session/shell-integration/shell-events.ts';
import { SHELL_RESPONSE_TIMEOUT_MS, waitForEvent } from '../../session/wait-for-event.ts';
import { REFUSAL_MESSAGES } from './preconditions.ts';

type ShellResponse = { type: 'started' } | { type: 'refused'; reason: string };

/** `pending`: there was no response within SHELL_RESPONSE_TIMEOUT_MS. `response` is undefined if none can come. */
export type ShellAcknowledgement = ShellResponse | { type: 'pending'; response: Promise<ShellResponse | undefined> };

/** Call it in the same tick as the write. */
export async function awaitAcknowledgement(session: TerminalSession): Promise<ShellAcknowledgement> {
  const { commandHistory, shellTracker } = session;
  const findApprovedBlock = () => commandHistory.blocks.findLast(({ approved }) => approved);
  const [previousBlock, command, shell] = [
    findApprovedBlock(),
    shellTracker.expectedCommand,
    shellTracker.target?.shell,
  ];
  let refusal: ShellRefusalCode | undefined;
  let hasOutput = false;
  const recordRefusal = (mark: ShellIntegrationEvent) => {
    if (mark.type === 'refused' && mark.shell === shell) refusal ??= mark.reason;
  };
  const getResponse = (): ShellResponse | undefined => {
    hasOutput = true;
    const block = findApprovedBlock();
    if (block && block !== previousBlock) return { type: 'started' };
    return refusal && { type: 'refused', reason: REFUSAL_MESSAGES[refusal] };
  };
  /** A stalled link can deliver the command at any time, until the session ends or the shell moves to another prompt. */
  const awaitLateResponse = async () => {
    const isObsolete = () => shellTracker.state === 'closed' || shellTracker.expectedCommand !== command;
    if (isObsolete()) return undefined;
    const response = await waitForEvent(
      session,
      'output',
      undefined,
      () => getResponse() ?? (isObsolete() || undefined),
    );
    return response === true ? undefined : response;
  };

  session.on('mark', recordRefusal);
  const early = await waitForEvent(session, 'output', SHELL_RESPONSE_TIMEOUT_MS, getResponse);
  // Output without a mark means that the link is up, and that something other than the hook may be reading it.
  if (!early && hasOutput) {
    shellTracker.markUnidentified();
    session.emitStateIfChanged();
  }
  const response = (early ? Promise.resolve(early) : awaitLateResponse()).finally(() =>
    session.off('mark', recordRefusal),
  );
  return early ?? { type: 'pending', response };
}
