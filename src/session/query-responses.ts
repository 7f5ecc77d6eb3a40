import type { TerminalEmulator } from './emulator/emulator.ts';
import { TerminalRequestHandler } from './emulator/terminal-request-handler.ts';
import { writeToSession } from './session-writer.ts';

/** Sends the emulator's answers and mouse reports to the program. None of them repeats text that a program chose. */
export function connectQueryResponses(session: object, { terminal }: TerminalEmulator): TerminalRequestHandler {
  const reply = (text: string) => writeToSession(session, text);
  terminal.onData(reply);
  terminal.onBinary((bytes) => writeToSession(session, Buffer.from(bytes, 'latin1')));
  return new TerminalRequestHandler(terminal, reply);
}
