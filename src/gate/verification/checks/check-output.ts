import type { TerminalSession } from '../../../session/session.ts';
import type { CommandBlock } from '../../../session/shell-integration/command-block.ts';
import { hasUncapturedScreens } from '../../../session/shell-integration/omission-tracker.ts';

/** About 8 ms of reading on the main thread. */
const MAX_OUTPUT_ROWS = 2000;

/**
 * Returns all that a check printed, or undefined if part of it cannot be read. The text is only compared and never
 * sent, so it is read whether or not AI is on.
 */
export function readCheckOutput(
  { commandHistory, emulator: { markers } }: TerminalSession,
  block: CommandBlock,
): string | undefined {
  if (!block.endMarker || hasUncapturedScreens(block)) return undefined;
  const [from, to] = [markers.getRow(block.startMarker), markers.getRow(block.endMarker)];
  return from >= 0 && to - from <= MAX_OUTPUT_ROWS ? commandHistory.readOutput(block) : undefined;
}
