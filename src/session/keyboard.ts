import type { TerminalSession } from './session.ts';
import { writeToSession } from './session-writer.ts';

/** Forwards what the user typed or pasted. */
export function forwardKeys(session: TerminalSession, keys: string): void {
  const forward = () => {
    writeToSession(session, keys);
    session.handleForwardedKeys(keys);
  };
  if (session.deferredKeys) session.deferredKeys.push(forward);
  else forward();
}

/** Tells the program that its window gained or lost focus, if it asked to know. */
export function reportFocus(session: TerminalSession, focused: boolean): void {
  if (session.emulator.modes.sendFocusMode) writeToSession(session, focused ? '\x1b[I' : '\x1b[O');
}
