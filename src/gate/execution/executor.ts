// The only module that writes a proposed command to a session (rule 1).
import { getErrorMessage } from '../../config/error.ts';
import type { TerminalSession } from '../../session/session.ts';
import { writeToSession } from '../../session/session-writer.ts';
import { isShell } from '../../session/target.ts';
import { SHELL_RESPONSE_TIMEOUT_MS, waitForEvent } from '../../session/wait-for-event.ts';
import type { Approval } from '../approval/approval.ts';
import { awaitAcknowledgement, type ShellAcknowledgement } from './acknowledgement.ts';
import { encodeCommand } from './command-encoding.ts';
import { getBlockingReason, getStaleReason } from './preconditions.ts';

/** A prompt with no hook can check nothing, so Enter follows only once it has echoed exactly the command. */
async function sendEnterAfterEcho(session: TerminalSession, command: string): Promise<boolean> {
  const { shellTracker } = session;
  shellTracker.handleKeys(command);
  const echoed = await waitForEvent(
    session,
    'output',
    SHELL_RESPONSE_TIMEOUT_MS,
    () => shellTracker.promptLine.isCommandEchoed(command) || undefined,
  );
  if (!echoed || shellTracker.expectedCommand !== command) return false;
  writeToSession(session, '\r');
  shellTracker.handleKeys('\r');
  return true;
}

/**
 * In order: consumes the approval, awaits `recordApproval`, checks prompt and target again, and writes in the same tick.
 * If `recordApproval` throws, nothing is written. `onWritten` is called right after the write.
 */
export async function executeCommand(
  session: TerminalSession,
  approval: Approval,
  command: string,
  steps: { recordApproval(): Promise<void>; onWritten(): void },
): Promise<ShellAcknowledgement> {
  approval.consume(command);
  return session.runWithKeysDeferred(async () => {
    try {
      await steps.recordApproval();
    } catch (error) {
      return { type: 'refused', reason: getErrorMessage(error) };
    }
    const reason = getStaleReason(session, approval) ?? getBlockingReason(session);
    if (reason) return { type: 'refused', reason };
    const { kind } = approval.target;
    session.shellTracker.expectedCommand = command;
    writeToSession(session, encodeCommand(command, kind, session.shellTracker.promptId, approval.delivery));
    steps.onWritten();
    if (!isShell(kind) && !(await sendEnterAfterEcho(session, command))) {
      session.shellTracker.expectedCommand = undefined;
      return { type: 'refused', reason: 'The prompt did not echo it exactly, so Enter was not sent. Clear the line.' };
    }
    return await awaitAcknowledgement(session);
  });
}
