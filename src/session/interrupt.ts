import type { TerminalSession } from './session.ts';
import { writeToSession } from './session-writer.ts';

/** Sends Ctrl-C, and only while the command that was approved is still the one running. */
export function interruptApprovedCommand(session: TerminalSession): void {
  if (session.commandHistory.openBlock?.approved) writeToSession(session, '\x03');
}
